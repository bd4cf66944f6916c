"""A model whose prompts are bundled gives the real one's results, and loads it only for what it lacks."""

import numpy as np
import pytest
import torch

import pclip
from pclip.encode import network
from pclip.errors import NotAtHand
from pclip.study.bundled_model import BundledModel, bundling

NAME = "ViT-L-14"


@pytest.fixture(scope="module")
def other(load_tiny):
    return load_tiny(seed=1)


@pytest.fixture
def loads(toy_bundle, tiny, monkeypatch, tmp_path):
    """The names that were loaded. The tiny model stands in for each."""
    names = []
    toy_bundle(model=NAME)
    monkeypatch.setenv("PCLIP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(network, "Network", lambda model, _: names.append(model.name) or tiny._network)
    return names


def experiment(model, recompute=False):
    data = pclip.load_data("imagenet", model)
    methods = data.classifier(), data.classifier("art")
    return [pclip.recorded(data, method, recompute, slow=20) for method in methods]


@pytest.fixture
def first_run(loads):
    with bundling():
        found = experiment(BundledModel(NAME), recompute=True)
    loads.clear()
    return found


def test_a_second_run_needs_no_weights_and_bundles_no_recorded_prompts(first_run, loads):
    model = BundledModel(NAME)
    plain, slow = experiment(model)
    assert (plain.origin, slow.origin, loads) == ("computed", "recorded", [])
    assert np.array_equal(plain.margins, first_run[0].margins)
    assert np.array_equal(slow.correct, first_run[1].correct)
    assert "5 prompts" in repr(model)


def test_a_new_prompt_loads_the_weights(first_run, loads, tiny):
    texts = ["a photo of a cat.", "something new"]
    assert torch.allclose(BundledModel(NAME).encode_text(texts), tiny.encode_text(texts), atol=1e-3)
    assert loads == [NAME]


def test_other_weights_are_never_mixed_with_the_bundled_prompts(first_run, other, monkeypatch, photos):
    monkeypatch.setattr(network, "Network", lambda *_: other._network)
    with pytest.raises(pclip.PclipError, match="other weights"):
        BundledModel(NAME).encode_text("something new")
    with pytest.raises(pclip.PclipError, match="other weights"):
        BundledModel(NAME).encode_images(photos)


def test_a_small_model_bundles_only_its_ensembles_and_they_change_nothing(loads):
    def embedded():
        clip = BundledModel("ViT-B-32")
        return [pclip.Classifier(clip, ["cat", "dog"], factors).prompt_embeddings for factors in (None, "art")]

    with bundling():
        before = embedded()
    assert "2 prompts" in repr(BundledModel("ViT-B-32"))
    assert all(map(torch.equal, before, embedded()))


def test_recomputing_without_the_extra_keeps_what_is_shipped(first_run, monkeypatch, capsys):
    def refuse(*_, **__):
        raise NotAtHand("It needs the transformers extra.")

    monkeypatch.setattr(network, "Network", refuse)
    assert [each.origin for each in experiment(BundledModel(NAME), True)] == ["computed", "recorded"]
    assert capsys.readouterr().err.count("Not recomputed") == 1
