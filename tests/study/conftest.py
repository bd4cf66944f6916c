import numpy as np
import pytest
import torch

import pclip
from pclip.datasets.labels import Labels
from pclip.encode import bundle


@pytest.fixture
def toy(toy_bundle):
    """Sixty images of five classes, with no groups."""
    return pclip.load_data("imagenet", "ViT-B-16")


@pytest.fixture
def toy_birds(own_data, tiny_backbones):
    """Loads 200 images in Waterbirds' four groups. Axis 0 of an embedding hints at the bird, and 1 at the ground."""
    sizes = [80, 60, 20, 40]
    bird, ground = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], sizes, axis=1)
    groups = np.repeat([f"{y}bird on {z}" for y in ("land", "water") for z in ("land", "water")], sizes)
    labels = Labels(("landbird", "waterbird"), np.array([f"{i}.jpg" for i in range(200)]), bird, groups)
    for seed, model in enumerate(["ViT-B-32", "RN50"]):
        vectors = torch.randn(200, 16, generator=torch.Generator().manual_seed(seed))
        vectors[:, :2] += torch.tensor(np.stack([bird, ground], 1)) * 2 - 1
        embedded = bundle.Embedded(labels, torch.nn.functional.normalize(vectors))
        bundle.write(bundle.Key("waterbirds", "test", model), embedded)
    return lambda model="ViT-B-32", **options: pclip.load_data("waterbirds", model, **options)
