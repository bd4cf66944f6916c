"""The photographs that the book may show: openly licensed ones that scikit-image ships."""

from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import skimage.data
from PIL import Image

from pclip.datasets.transforms import CORRUPTIONS, Transform
from pclip.errors import unknown
from pclip.study import records
from pclip.study.records import Arrays, Recompute

CREDITS = {
    "chelsea": "Chelsea the cat, by Stefan van der Walt (CC0)",
    "coffee": "A cup of coffee, by Rachel Michetti (CC0)",
    "rocket": "A Falcon 9 launch, by SpaceX (public domain)",
}


def photograph(name: str) -> tuple[Image.Image, str]:
    """The picture and its credit."""
    if name not in CREDITS:
        raise unknown("photograph", name, CREDITS)
    return Image.fromarray(getattr(skimage.data, name)()), credits([name])


def credits(names: Iterable[str]) -> str:
    """A line that credits several."""
    return f"{'; '.join(CREDITS[name] for name in names)}, as shipped with scikit-image."


@contextmanager
def in_a_folder() -> Iterator[None]:
    """Work in a scratch folder whose `photos` holds the book's photographs."""
    with TemporaryDirectory(prefix="pclip-") as scratch, chdir(scratch):
        Path("photos").mkdir()
        for name in CREDITS:
            photograph(name)[0].save(f"photos/{name}.jpg", quality=95)
        yield


def corrupted(name: str, recompute: Recompute = False) -> Arrays:
    """A photograph under each of ImageNet-C's corruptions. They need an extra, so the pictures are recorded."""

    def compute() -> tuple[Arrays, dict[str, Any]]:
        photo, credit = photograph(name)
        return {kind: np.asarray(Transform(kind)(photo)) for kind in CORRUPTIONS}, {"credit": credit}

    return records.use("gallery", {"photo": name}, compute, recompute)[0] or {}
