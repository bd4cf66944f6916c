"""A model is loaded only when something is missing from the cache, and never stands for other weights."""

import subprocess
import sys

import pytest
import torch
from open_clip.pretrained import _PRETRAINED
from safetensors.torch import save_file

import pclip
from pclip.encode import hub
from pclip.encode.cache import Cache


@pytest.fixture
def publish(load_tiny, tmp_path, monkeypatch):
    """Writes the checkpoint of a tag, and returns a way to load that through a cache."""
    monkeypatch.setitem(_PRETRAINED, "tiny-gelu", {"a": {"hf_hub": "a/a/"}})
    monkeypatch.setattr(hub, "fetch", lambda *_: str(tmp_path / "weights.safetensors"))

    def write(seed):
        save_file(load_tiny("tiny-gelu", seed).model.state_dict(), tmp_path / "weights.safetensors")
        return lambda: pclip.load("tiny-gelu+a", cache=Cache(tmp_path))

    return write


def test_only_a_miss_loads_the_network(publish, photos):
    load = publish(0)
    first, second = load(), load()
    assert torch.equal(first.encode_images(photos), second.encode_images(photos))
    assert (second.weights_digest, second.frame) == (first.weights_digest, first.frame)
    assert "_network" not in vars(second)
    second.encode_text("new")
    assert {"_network", "_text_tower", "_image_tower"} & vars(second).keys() == {"_network", "_text_tower"}


def test_a_checkpoint_that_changes_is_noticed(publish, load_tiny):
    load = publish(0)
    load().encode_text("a")
    waiting = load()
    publish(1)
    with pytest.raises(pclip.PclipError, match="have changed"):
        waiting.encode_text("b")
    publish(2)
    assert torch.equal(load().encode_text("a"), load_tiny("tiny-gelu", 2).encode_text("a"))


def test_a_first_use_in_inference_mode_spoils_no_later_one(photos, tmp_path):
    pclip.load("RN50", cache=Cache(tmp_path))
    clip = pclip.load("RN50", cache=Cache(tmp_path))
    with torch.inference_mode():
        clip.encode_text("a cat")
    assert clip.encode_images(photos[0]) @ clip.encode_text(["a cat", "a rocket"]).diff(dim=0).T < 0
    assert not any(weight.is_inference() for weight in clip.model.state_dict().values())


def test_a_repeated_classify_imports_nothing_that_runs_a_model(photos):
    code = "import sys; from pclip.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, "classify", photos[0], "--classes", "cat,dog", "--factors", "background"]
    first, again = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert " cat " in again.stdout == first.stdout
    assert not {"open_clip", "timm", "torchvision", "huggingface_hub", "scipy"} & set(again.stderr.split())
