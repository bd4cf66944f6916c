"""The photographs that the book may show: openly licensed ones that scikit-image ships."""

from collections.abc import Iterable

import skimage.data
from PIL import Image

from pclip.errors import unknown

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
