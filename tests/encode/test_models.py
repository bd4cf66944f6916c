"""Names, weights and devices: each gives the right model, or says why not."""

import json
import time

import open_clip
import pytest
import torch
from open_clip.pretrained import _PRETRAINED
from PIL import Image
from safetensors.torch import save_file

import pclip
from pclip import PclipError, progress
from pclip.datasets.transforms import Frame, Transform
from pclip.encode import bundle, hardware, hub
from pclip.encode.models import ModelId
from pclip.encode.text import UnmaskedTower
from pclip.encode.vision import TimmVitTower
from pclip.errors import PclipWarning
from pclip.study import embeddings

SQUASHED = {"mean": (0.5,) * 3, "std": (0.5,) * 3, "interpolation": "bilinear", "resize_mode": "squash"}


@pytest.fixture
def checkpoint(load_tiny, tmp_path):
    save_file(load_tiny("tiny-gelu").model.state_dict(), tmp_path / "open_clip_model.safetensors")
    return tmp_path / "open_clip_model.safetensors"


def assert_is_stock(clip, checkpoint, photo):
    settings = {f"image_{name}": value for name, value in SQUASHED.items()}
    model, _, preprocess = open_clip.create_model_and_transforms("tiny-gelu", str(checkpoint), **settings)
    expected = model.eval().encode_image(preprocess(Image.open(photo))[None], normalize=True)
    assert torch.allclose(clip.encode_images(photo), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("vit-b/32", "ViT-B-32"),
        ("ViT-B-16-SigLIP2", "ViT-B-16-SigLIP2+webli"),
        ("ViT-B-32+LAION2B-s34b-b79k", "ViT-B-32+laion2b_s34b_b79k"),
        ("hf-hub:a/b", "hf-hub:a/b"),
    ],
)
def test_a_name_finds_its_weights_and_one_bundled_file(typed, text):
    assert str(ModelId.parse(typed)) == text
    assert ModelId.parse(text) == ModelId.parse(typed)
    assert embeddings.key_for("cub", None, typed).path.parent == bundle.Key("cub", "test", "RN50").path.parent


@pytest.mark.parametrize(
    ("name", "pretrained", "message"),
    [
        ("ViT-g-14", "default", "several sets of weights"),
        ("hf-hub:a/b", "laion2b", "brings its own weights"),
        ("ViT-B-32", "gone.pt", "no checkpoint file"),
        ("ViT-B-32+openai", "laion2b_e16", "already names its weights"),
        ("ViT-B-32", __file__, r"activation and preprocessing.*ViT-B-32\+openai"),
    ],
)
def test_ambiguous_weights_are_refused(name, pretrained, message):
    with pytest.raises(PclipError, match=message):
        ModelId.parse(name, pretrained)


def test_a_checkpoint_takes_the_settings_of_its_tag(checkpoint, photos, monkeypatch):
    monkeypatch.setitem(_PRETRAINED, "tiny-gelu", {"a": {"hf_hub": "a/a/"}, "b": {"hf_hub": "b/b/", **SQUASHED}})
    clip = pclip.load("tiny-gelu+b", pretrained=checkpoint, cache=False)
    assert_is_stock(clip, checkpoint, photos[0])
    assert ModelId.parse(str(clip.id)) == clip.id
    monkeypatch.setattr(hub, "fetch", lambda *_: str(checkpoint))
    assert_is_stock(pclip.load("tiny-gelu", pretrained="b", cache=False), checkpoint, photos[0])
    checkpoint.write_bytes(b"cut short")
    with pytest.raises(PclipError, match="Cannot load") as raised:
        pclip.load("tiny-gelu+b", pretrained=checkpoint)
    assert "network" not in str(raised.value)


def test_a_folder_brings_its_settings_and_transforms_follow_them(checkpoint, photos):
    config = {"model_cfg": open_clip.get_model_config("tiny-gelu"), "preprocess_cfg": SQUASHED}
    checkpoint.with_name("open_clip_config.json").write_text(json.dumps(config))
    clip, photo = pclip.load(f"local-dir:{checkpoint.parent}", cache=False), Image.open(photos[0])
    assert_is_stock(clip, checkpoint, photos[0])
    assert "openai" not in clip.provenance()["weights"]
    flipped = clip.encode_images(photo.transpose(Image.Transpose.FLIP_TOP_BOTTOM))
    assert torch.allclose(clip.encode_images(photo, transform="vflip"), flipped, atol=2e-3)
    assert {Transform(name)(photo, Frame(336)).size for name in ("blur", "angle-30")} == {(336, 336)}


def test_a_folder_that_was_trained_since_is_loaded_again(checkpoint, load_tiny):
    config = {"model_cfg": open_clip.get_model_config("tiny-gelu")}
    checkpoint.with_name("open_clip_config.json").write_text(json.dumps(config))
    before = embeddings.model(f"local-dir:{checkpoint.parent}", "float32").weights_digest
    save_file(load_tiny("tiny-gelu", seed=1).model.state_dict(), checkpoint)
    assert embeddings.model(f"local-dir:{checkpoint.parent}", "float32").weights_digest != before


def test_downloads_wait_for_transformers_and_fail_in_one_line(monkeypatch):
    def dropped(*_):
        raise RuntimeError("peer closed\nthe connection")

    monkeypatch.setattr(hub, "find_spec", lambda _: None)
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(hub, "hf_hub_download", dropped)
    with pytest.raises(PclipError, match=r"pip install '.\[transformers\]'"):
        pclip.load("ViT-B-16-SigLIP2")
    with pytest.raises(PclipError, match="did not finish: peer closed the connection"):
        pclip.load("ViT-B-32", cache=False)


def test_a_gpu_without_kernels(monkeypatch):
    def no_kernels(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nfor execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernels)
    with pytest.warns(PclipWarning, match="no kernel image"):
        assert hardware.choose_device().type == "cpu"
    with pytest.raises(PclipError, match="no kernel image"):
        hardware.choose_device("cuda")


def test_slow_prompts_are_forecast(monkeypatch, capsys):
    monkeypatch.setattr(time, "monotonic", iter([0, 6]).__next__)
    assert len(list(progress.forecast([(range(64), None)] * 3, 6400, "prompts"))) == 3
    monkeypatch.undo()
    assert capsys.readouterr().err == "6,400 prompts will take about 10 minutes here.\n"


def test_towers_like_siglips_are_tuned_and_give_stock_values(load_tiny, photos):
    clip, texts = load_tiny("tiny-unmasked"), ["a cat", "a photo of a small dog, on grass."]
    assert (type(clip._text_tower), type(clip._image_tower)) == (UnmaskedTower, TimmVitTower)
    pixels = torch.stack([clip.preprocess(Image.open(photo)) for photo in photos])
    assert torch.allclose(clip.encode_images(photos), clip.model.encode_image(pixels, normalize=True), atol=1e-3)
    expected = clip.model.encode_text(open_clip.tokenize(texts), normalize=True)
    assert torch.allclose(clip.encode_text(texts), expected, atol=1e-3)
