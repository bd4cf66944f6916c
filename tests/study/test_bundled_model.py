"""A model whose prompts are bundled gives the real one's results, and loads it only for what it lacks."""

from copy import copy

import numpy as np
import pytest
import torch

import pclip
from pclip.encode.models import ModelId
from pclip.errors import NotAtHand
from pclip.study import bundled_model
from pclip.study.bundled_model import BundledModel

NAME = "ViT-B-16"


@pytest.fixture
def loads(toy_bundle, tiny, monkeypatch):
    """The names that were loaded."""
    names = []

    def load(name, **_):
        names.append(name)
        clip = copy(tiny)
        clip.id = ModelId(name)
        return clip

    monkeypatch.setattr(bundled_model, "load", load)
    return names


def experiment(model, recompute=False):
    data = pclip.load_data("imagenet", model)
    methods = data.classifier(), data.classifier("art")
    return [pclip.recorded(data, method, recompute, slow=20) for method in methods]


@pytest.fixture
def first_run(loads):
    model = BundledModel(NAME, recompute=True)
    found = experiment(model, recompute=True)
    model.save()
    loads.clear()
    return found


def test_a_second_run_needs_no_weights_and_bundles_no_recorded_prompts(first_run, loads):
    model = BundledModel(NAME)
    plain, slow = experiment(model)
    assert (plain.origin, slow.origin, loads) == ("computed", "recorded", [])
    assert np.array_equal(plain.margins, first_run[0].margins)
    assert np.array_equal(slow.correct, first_run[1].correct)
    assert "5 prompts" in repr(model)


def test_a_new_prompt_loads_the_weights_and_is_not_saved(first_run, loads, tiny):
    model, texts = BundledModel(NAME), ["a photo of a cat.", "something new", "a photo of a dog."]
    before = model.path.read_bytes()
    assert torch.allclose(model.encode_text(texts), tiny.encode_text(texts), atol=1e-3)
    model.save()
    assert (loads, model.path.read_bytes()) == ([NAME], before)


def test_other_weights_are_never_mixed_with_the_bundled_prompts(first_run, load_tiny, monkeypatch):
    monkeypatch.setattr(bundled_model, "load", lambda *_, **__: load_tiny(seed=1))
    with pytest.raises(pclip.PclipError, match="other weights"):
        BundledModel(NAME).encode_text("something new")


def test_recomputing_without_the_extra_keeps_what_is_shipped(first_run, monkeypatch, capsys):
    def refuse(*_, **__):
        raise NotAtHand("It needs the transformers extra.")

    monkeypatch.setattr(bundled_model, "load", refuse)
    assert [each.origin for each in experiment(BundledModel(NAME, True), True)] == ["computed", "recorded"]
    assert capsys.readouterr().err.count("Not recomputed") == 2
