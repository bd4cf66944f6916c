"""Oxford's 102 flowers, in the layout that torchvision gives them."""

from pathlib import Path

import numpy as np

from pclip.datasets.labels import Labels
from pclip.datasets.source import Source
from pclip.errors import NotAtHand

SPLITS = {"train": "trnid", "val": "valid", "test": "tstid"}
_OXFORD = "https://www.robots.ox.ac.uk/~vgg/data/flowers/102"
SOURCE = Source(
    "flowers-102",
    {
        f"{_OXFORD}/imagelabels.mat": "md5:e0620be6f572b9609742df49c70aed4d",
        f"{_OXFORD}/setid.mat": "md5:a5357ecc9cb78c4bef273ce3793fc85c",
        f"{_OXFORD}/102flowers.tgz": "md5:52808999861908f626f3c1f4e79d11fa",
    },
    into="flowers-102",
    gigabytes=0.4,
)
RESPELT = {"pink-yellow dahlia?": "pink-yellow dahlia", "lotus": "lotus lotus"}  # as the paper's authors have them


def classes() -> tuple[str, ...]:
    from torchvision.datasets import Flowers102

    return tuple(RESPELT.get(name, name) for name in Flowers102.classes)


def read(folder: Path, split: str) -> Labels:
    """The images of the split that the copy has, in the order of their numbers."""
    from scipy.io.matlab import MatReadError, loadmat

    try:
        numbers = np.sort(loadmat(folder / "setid.mat")[SPLITS[split]].ravel()).astype(int)
        labels = loadmat(folder / "imagelabels.mat")["labels"].ravel()[numbers - 1].astype(int) - 1
    except (OSError, ValueError, LookupError, MatReadError) as error:
        raise NotAtHand(f"Cannot read Flowers102's labels: {error}. {SOURCE.how_to_get('flowers102')}") from error
    files = np.array([f"jpg/image_{number:05}.jpg" for number in numbers])
    whole = Labels(classes(), files, labels, np.full(len(files), ""))
    return whole.select(np.array([(folder / file).exists() for file in files]))
