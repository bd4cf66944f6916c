import numpy as np
import pytest
import torch
from PIL import Image

from pclip import PclipError
from pclip.encode import files, pixels


def prepared(name, image, own=None):
    steps = pixels.preprocessing(name, own, 224)
    return steps.scale(torch.tensor(np.asarray(steps.fit(image)))[None])[0]


def test_eight_bit_pixels_give_exactly_the_models_own_input(tiny, photos):
    for image in map(Image.open, photos):
        assert torch.equal(prepared("clip", image, tiny.preprocess), tiny.preprocess(image))


def test_the_authors_preprocessing_by_hand(photos):
    image, mean = Image.open(photos[0]), np.array([0.485, 0.456, 0.406])
    cropped = np.asarray(image.resize((256, 256), Image.Resampling.BILINEAR))[16:240, 16:240] / 255
    ours = prepared("authors-waterbirds", image)
    assert np.allclose(ours.permute(1, 2, 0), (cropped - mean) / mean, atol=1e-5)


@pytest.mark.parametrize("length", [None, 0, 2000])
def test_missing_empty_and_truncated_files_are_named(tiny, photos, tmp_path, length):
    if length is not None:
        (tmp_path / "bad.jpg").write_bytes(photos[0].read_bytes()[:length])
    with pytest.raises(PclipError, match=r"bad\.jpg"):
        tiny.encode_images([photos[0], tmp_path / "bad.jpg"])


def test_a_file_that_changes_midway_is_refused(photos):
    with pytest.raises(PclipError, match="changed while"):
        files.decode(photos[0], digest=files.content_digest(photos[1]))


def test_the_authors_celeba_preprocessing_by_hand(photos):
    face = Image.open(photos[0]).resize((178, 218))
    square = np.asarray(face.crop((0, 20, 178, 198)).resize((224, 224), Image.Resampling.BILINEAR)) / 255
    ours = prepared("authors-celeba", face).permute(1, 2, 0)
    assert np.allclose(ours, (square - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], atol=1e-5)
