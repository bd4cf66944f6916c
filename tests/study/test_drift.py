"""Shipped records and embeddings against the code as it is now."""

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image

import pclip
from pclip import controls


@pytest.mark.slow
def test_the_two_factor_record():
    data = pclip.load_data("imagenet", "ViT-B-16")
    method = data.classifier(["condition", "quality"], temperature=5)
    stored = pclip.recorded(data, method, slow=1)
    assert stored.origin == "recorded"
    now = pclip.score(data, method)
    assert np.mean(now.correct == stored.correct) >= 0.998  # another processor moves a few that lie on a boundary
    assert np.abs(now.margins - stored.margins).max() < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("control", [controls.gibberish, controls.irrelevant])
def test_the_last_draw_of_a_recorded_control(control):
    data = pclip.load_data("imagenet", "ViT-B-16")
    draws = control(data.classifier("illumination", temperature=5))
    stored = pclip.recorded(data, draws)
    assert stored.origin == "recorded"
    assert np.abs(pclip.score(data, draws[-1]).margins - stored.margins[-1]).max() < 0.05


@pytest.mark.slow
def test_siglips_bundled_images_are_stock_open_clips(sample):
    folder, labels = sample("imagenet", "val")
    data = pclip.load_data("imagenet", "ViT-B-16-SigLIP2", images=8)
    assert list(data.files) == list(labels.files[:8])
    model, _, preprocess = open_clip.create_model_and_transforms("ViT-B-16-SigLIP2", "webli")
    pixels = torch.stack([preprocess(Image.open(folder / file)) for file in data.files])
    with torch.no_grad():
        assert (model.eval().encode_image(pixels, normalize=True) * data.embeddings).sum(1).min() > 0.999
