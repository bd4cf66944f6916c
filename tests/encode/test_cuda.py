"""The CUDA path against stock open_clip on the CPU. Random weights are enough, and need no download."""

import pytest
import torch
from PIL import Image

import pclip
from pclip.encode import hardware
from pclip.encode.cache import Cache
from pclip.encode.saliency import grad_cam

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

TEXTS = [f"a photo of a {name}, {'very ' * i}old." for name in ("cat", "sea lion", "猫") for i in range(60)]


def load(name, device, **options):
    """With the same weights on either device."""
    torch.manual_seed(0)
    clip = pclip.load(name, pretrained=None, device="cpu", **{"cache": False} | options)
    clip.model.to(device)
    clip.device = hardware.choose_device(device)
    return clip


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("name", ["ViT-B-32-quickgelu", "ViT-B-16-quickgelu", "RN50-quickgelu", "ViT-L-14-quickgelu"])
def test_both_towers(name, precision, photos):
    clip, stock = load(name, "cuda", precision=precision), load(name, "cpu")
    texts = stock.model.encode_text(stock._tokenizer(TEXTS))
    images = stock.model.encode_image(torch.stack([stock.preprocess(Image.open(path)) for path in photos]))
    for ours, theirs in (clip.encode_text(TEXTS), texts), (clip.encode_images(photos), images):
        assert (ours.device.type, ours.dtype) == ("cpu", torch.float32)
        assert torch.cosine_similarity(ours, theirs).min() > 0.9995


def test_cuda_is_the_default_and_classifies_through_the_cache(photos, tmp_path):
    clip = pclip.load("ViT-B-32", pretrained=None, precision="float16", cache=Cache(tmp_path))
    assert (clip.device.type, hardware.fastest_precision(clip.device)) == ("cuda", "float16")
    classifier, bad = pclip.Classifier(clip, ["cat", "dog"], ["background"]), []
    first = classifier.predict([*photos, tmp_path / "missing.jpg"], on_error=bad.append)
    clip._image_tower = None
    assert first.equals(classifier.predict(photos))
    assert len(bad) == 1


def test_saliency(photos):
    clips = [load("ViT-B-32", device) for device in ("cuda", "cpu")]
    prompts = clips[1].encode_text(TEXTS[::45]).unflatten(0, (2, 2))
    ours, theirs = (grad_cam(clip, Image.open(photos[0]), prompts, 0) for clip in clips)
    assert torch.allclose(ours, theirs, atol=0.02 * float(theirs.max()))
