"""The CUDA path against stock open_clip on the CPU. Random weights are enough, and need no download."""

import pytest
import torch
from PIL import Image

import pclip
from pclip.encode import hardware, loader
from pclip.encode.cache import Cache
from pclip.encode.saliency import grad_cam

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

TEXTS = [f"a photo of a {name}, {'very ' * i}old." for name in ("cat", "sea lion", "猫") for i in range(60)]


def load(name, device, **options):
    """With the same weights on either device."""
    torch.manual_seed(0)
    return pclip.load(name, pretrained=None, device=device, **{"cache": False} | options)


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("name", ["ViT-B-32-quickgelu", "ViT-B-16-quickgelu", "RN50-quickgelu", "ViT-L-14-quickgelu"])
def test_both_towers(name, precision, photos):
    clip, stock = load(name, "cuda", precision=precision), load(name, "cpu")
    texts = stock.model.encode_text(stock.tokenizer(TEXTS))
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


def test_float32_convolutions_are_not_rounded_to_tf32(photos):
    ours, stock = (load("RN50-quickgelu", device, precision="float32") for device in ("cuda", "cpu"))
    pixels = torch.stack([stock.preprocess(Image.open(path)) for path in photos])
    exact = stock.model.encode_image(pixels)
    assert (ours._image_tower(pixels.cuda()).cpu() - exact).norm() / exact.norm() < 1e-5


def test_worker_processes_give_the_same_embeddings_and_errors(photos, tmp_path, monkeypatch):
    clip, files = load("ViT-B-32", "cuda"), [tmp_path / f"{i}.jpg" for i in range(600)]
    for i, path in enumerate(files):
        path.write_bytes(photos[i % 3].read_bytes()[: 2000 if i in (0, 300) else None] + bytes(i))
    found = []
    for fewest in 1, 10**6:
        monkeypatch.setattr(loader, "FEWEST_CORES", fewest)
        found.append((*clip.encode_readable(files, (bad := []).append), [*map(str, bad)]))
    assert torch.equal(found[0][0], found[1][0])
    assert found[0][1:] == found[1][1:]
    assert len(found[0][2]) == 2


def test_saliency(photos):
    clips = [load("ViT-B-32", device) for device in ("cuda", "cpu")]
    prompts = clips[1].encode_text(TEXTS[::45]).unflatten(0, (2, 2))
    ours, theirs = (grad_cam(clip, Image.open(photos[0]), prompts, 0) for clip in clips)
    assert torch.allclose(ours, theirs, atol=0.02 * float(theirs.max()))
