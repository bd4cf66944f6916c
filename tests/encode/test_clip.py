"""The tuned encoders against stock open_clip."""

import os

import open_clip
import pytest
import torch
from PIL import Image
from torch.nn.functional import cosine_similarity

import pclip
from pclip.encode import hardware, models
from pclip.encode.text import SharedPrefixTower, StockTextTower

PROMPTS = [
    "a photo of a waterbird, on land.",
    "a photo of a waterbird.",
    "a photo of a landbird, on land, low resolution.",
    "",
    "Crème brûlée &amp; 寿司",
    "a photo of a waterbird.",
    "long " * 75,
]
LARGE = pytest.param("ViT-L-14", marks=pytest.mark.skipif("CI" not in os.environ, reason="1.7 GB; set CI=true"))


def lowest_cosines(clip, model, preprocess, photos):
    with torch.no_grad():
        text = model.encode_text(open_clip.tokenize(PROMPTS))
        images = model.encode_image(torch.stack([preprocess(Image.open(path)) for path in photos]))
    pairs = (clip.encode_text(PROMPTS), text), (clip.encode_images(photos), images)
    return [cosine_similarity(*pair).min().item() for pair in pairs]


@pytest.mark.parametrize("name", ["ViT-B-32", "ViT-B-16", "RN50", LARGE])
def test_defaults_are_faithful_to_stock_float32(name, photos):
    model, _, preprocess = open_clip.create_model_and_transforms(f"{name}-quickgelu", pretrained="openai")
    clip = pclip.load(name, cache=False)
    assert min(lowest_cosines(clip, model.eval(), preprocess, photos[:2])) >= 0.9995
    assert clip.logit_scale == pytest.approx(100)
    assert isinstance(clip._text_tower, SharedPrefixTower)


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_other_hardwares_precisions_are_faithful(precision, photos):
    clip = pclip.load("ViT-B-32", precision=precision, device="cpu", cache=False)
    assert min(lowest_cosines(clip, clip.model, clip.preprocess, photos)) >= 0.9995


@pytest.mark.parametrize(
    ("name", "tower"),
    [
        ("tiny-gelu", SharedPrefixTower),
        ("tiny-bidirectional", StockTextTower),
        ("tiny-scaled", StockTextTower),
        ("tiny-custom", StockTextTower),
    ],
)
def test_other_architectures_take_a_path_that_is_right_for_them(load_tiny, photos, name, tower):
    clip = load_tiny(name)
    assert isinstance(clip._text_tower, tower)
    assert min(lowest_cosines(clip, clip.model, clip.preprocess, photos)) >= 0.99999
    with pytest.raises(pclip.PclipError, match="78 tokens"):
        clip.encode_text(["fine", "long " * 76])


def test_rows_are_float32_units_whatever_else_is_in_the_batch(b32, photos, monkeypatch):
    monkeypatch.setattr(b32, "cache", None)
    for encode, inputs in (b32.encode_text, PROMPTS), (b32.encode_images, photos):
        together = encode(inputs)
        assert together.dtype == torch.float32
        assert torch.allclose(together.norm(dim=1), torch.ones(len(inputs)))
        assert cosine_similarity(together, torch.cat([encode(each) for each in inputs])).min() >= 0.9995
        assert encode([]).shape == (0, 512)


def test_reduced_precision_is_the_default_only_where_it_was_checked(tiny, monkeypatch):
    monkeypatch.setattr(hardware, "fastest_precision", lambda device: "bfloat16")
    monkeypatch.setattr(pclip.Clip, "_facts", tiny._facts)

    def precisions(*args, **options):
        clip = pclip.load(*args, **options)
        return clip.text_precision, clip.image_precision

    assert precisions("ViT-B/16") == ("bfloat16", "bfloat16")
    assert precisions("RN50") == ("bfloat16", "float32")
    assert precisions("ViT-B-16", pretrained="laion2b_s34b_b88k") == ("float32", "float32")


def test_the_architecture_follows_the_weights():
    assert models.architecture_for(models.canonical_name("vit-b/32"), "openai") == "ViT-B-32-quickgelu"
    assert models.architecture_for("ViT-B-32-quickgelu", "openai") == "ViT-B-32-quickgelu"
    assert models.architecture_for("ViT-B-32", "laion2b_s34b_b79k") == "ViT-B-32"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "ViT-B32"}, "Did you mean 'ViT-B-32'"),
        ({"pretrained": "opneai"}, "Did you mean 'openai'"),
        ({"precision": "bf16"}, "Choose from: float32, bfloat16"),
        ({"device": "abacus"}, "'abacus' cannot be used"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pclip.PclipError, match=message):
        pclip.load(**options)
