from importlib.util import find_spec

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn.functional import cosine_similarity
from torchvision.transforms import functional as F

import pclip
from pclip import PclipError
from pclip.datasets import transforms
from pclip.datasets.transforms import ANGLES, CORRUPTIONS, Transform
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.cache import Cache
from pclip.report.photos import photograph

PHOTO = photograph("coffee")[0]
NEEDS_EXTRA = pytest.mark.skipif(not find_spec("imagecorruptions"), reason="needs the corruptions extra")
PAPERS = [
    pytest.param(name, marks=NEEDS_EXTRA) if name in CORRUPTIONS else name for name in read_vocabulary("transforms")
]
ON_TENSORS = {
    "vflip": lambda x: x.flip(1),
    "rotation": lambda x: x.rot90(1, (1, 2)),
    "invert": lambda x: 1 - x,
    "solarize": lambda x: torch.where(x >= 0.6, 1 - x, x),
    "blur": lambda x: F.gaussian_blur(x, 17),
    "grayscale": lambda x: F.rgb_to_grayscale(x, 3),
    "bright": lambda x: (2 * x).clamp(max=1),
}


@pytest.mark.parametrize("name", ON_TENSORS)
def test_a_transform_acts_between_clips_crop_and_its_normalisation(tiny, name):
    *to_tensor, normalise = tiny.preprocess.transforms
    pixels = PHOTO
    for step in to_tensor:
        pixels = step(pixels)
    one_level = 1 / 255 / 0.26
    assert (tiny.preprocess(Transform(name)(PHOTO)) - normalise(ON_TENSORS[name](pixels))).abs().max() < one_level


@pytest.mark.parametrize("name", PAPERS)
def test_randomness_is_the_seeds_alone_and_leaves_the_users(name):
    before = torch.get_rng_state(), np.random.get_state()[1].copy()
    first, again, other = (Transform(name, seed)(PHOTO).tobytes() for seed in (0, 0, 1))
    assert first == again
    assert (first != other) == (name in ("elastic", "noise", "snow", "frost", "fog"))
    assert torch.equal(before[0], torch.get_rng_state())
    assert np.array_equal(before[1], np.random.get_state()[1])


@pytest.mark.parametrize("degrees", ANGLES)
def test_no_blank_corner_gives_an_angle_away(degrees):
    assert np.asarray(Transform(f"angle-{degrees}")(Image.new("RGB", (333, 200), "white"))).min() == 255


def test_the_cache_tells_transforms_and_seeds_apart(load_tiny, tmp_path, photos):
    cached, fresh = load_tiny(cache=Cache(tmp_path)), load_tiny()
    each = [None, "invert", Transform("elastic"), Transform("elastic", 1)]
    vectors = [cached.encode_images(photos, transform=transform) for transform in each]
    assert len({vector.numpy().tobytes() for vector in vectors}) == 4
    for transform, vector in zip(each, vectors, strict=True):
        assert torch.allclose(fresh.encode_images(photos[::-1], transform=transform).flip(0), vector, atol=1e-3)


def test_mistakes_are_named(monkeypatch):
    with pytest.raises(PclipError, match="Did you mean 'grayscale'"):
        Transform("greyscale")
    monkeypatch.setattr(transforms, "find_spec", lambda name: None)
    with pytest.raises(PclipError, match="corruptions"):
        Transform("fog")


@pytest.mark.parametrize("name", [*PAPERS, "angle-60"])
def test_the_bundle_is_what_the_transforms_give_now(sample, name):
    sample("imagenet", "val")
    options = {"transform": name, "images": 1}
    bundled, fresh = (pclip.load_data("imagenet", "ViT-B-16", source=each, **options) for each in ("bundle", "images"))
    assert bundled.files.tolist() == fresh.files.tolist()
    assert cosine_similarity(bundled.embeddings, fresh.embeddings).min() > 0.999
