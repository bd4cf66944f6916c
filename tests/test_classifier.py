import numpy as np
import pytest
import torch
from PIL import Image

from pclip import Classifier, Factor, PclipError, inference, prompts
from pclip.datasets.vocabularies import read_vocabulary

CLASSES = ["cat", "cup of coffee", "rocket"]
LIGHT = Factor("light", ["", "bright", "dark"])
POSE = Factor("pose", {"up": ["", "upright"], "down": ["upside-down"]})


@pytest.fixture(scope="module")
def images(b32, photos):
    return b32.encode_images(photos)


@pytest.fixture(scope="module")
def composed(b32):
    return Classifier(b32, CLASSES, [LIGHT, POSE])


def test_predict_names_real_photographs(b32, photos):
    table = Classifier(b32, CLASSES, factors=["background"]).predict(photos)
    assert list(table.columns) == ["path", "label", "probability", "background"]
    assert table["path"].tolist() == list(map(str, photos))
    assert table["label"].tolist() == CLASSES
    assert table["probability"].between(0.9, 1).all()
    assert set(table["background"]) <= set(read_vocabulary()["background"].values)


def test_predict_takes_one_path_a_pil_image_or_nothing(composed, photos):
    assert composed.predict(str(photos[0]))["label"].tolist() == ["cat"]
    assert composed.predict(Image.open(photos[2]))["label"].tolist() == ["rocket"]
    assert composed.predict([], {"pose": "up"}).shape == (0, 5)


def test_without_y_and_with_temperature_by_hand(b32, images):
    def scores(name):
        texts = [[f"a photo of a {name}.", f"a photo of a {name}, upright."], [f"a photo of a {name}, upside-down."]]
        means = torch.stack([b32.encode_text(each).mean(0) for each in texts])
        return 100 * images @ (means / means.norm(dim=1, keepdim=True)).T

    names = ["thing", "animal"]
    context = (scores("object") / 3).softmax(1)
    expected = (torch.stack([scores(name) for name in names], 1).softmax(1) * context[:, None]).sum(2)
    posterior = Classifier(b32, names, POSE, temperature=3, generic="object").infer(images)
    assert torch.allclose(posterior.log_context.exp(), context, atol=1e-4)
    assert torch.allclose(posterior.log_class.exp(), expected, atol=1e-4)


def test_one_step_agrees_with_two(b32, composed, images):
    one_step = Classifier(b32, CLASSES, [LIGHT, POSE], method="one-step")
    assert torch.allclose(one_step.infer(images).log_class, composed.infer(images).log_class, atol=1e-4)


def test_fixing_every_factor_conditions_on_that_context(composed, images):
    known = np.array(["dark", "bright", "unspecified"])
    columns = [composed.contexts.index((value, "down")) for value in known]
    expected = composed.scores(images)[range(3), :, columns].log_softmax(1)
    assert torch.allclose(composed.infer(images, {"light": known, "pose": "down"}).log_class, expected, atol=1e-5)


def test_reweighting_one_factor(composed, images):
    before = composed.infer(images).log_factor("light").exp() * torch.tensor([1, 0, 4])
    after = composed.infer(images, {"light": {"bright": 0, "dark": 4}}).log_factor("light").exp()
    assert torch.allclose(after, before / before.sum(1, keepdim=True), atol=1e-5)


def test_truncation_never_removes_a_fixed_value(b32, images):
    for value in LIGHT.values:
        posterior = Classifier(b32, CLASSES, [LIGHT, POSE], top_k=1).infer(images, {"light": value})
        assert posterior.log_context.isfinite().sum(1).tolist() == [1, 1, 1]
        assert posterior.log_factor("light").argmax(1).tolist() == [LIGHT.index(value)] * 3


def test_results_do_not_depend_on_block_sizes(b32, composed, images, monkeypatch):
    known = {"light": list(LIGHT.values)}
    whole = composed.infer(images, known)
    monkeypatch.setattr(inference, "BLOCK_SIZE", 1)
    monkeypatch.setattr(prompts, "PROMPTS_AT_ONCE", 1)
    blocked = Classifier(b32, CLASSES, [LIGHT, POSE]).infer(images, known)
    assert torch.allclose(blocked.log_class, whole.log_class, atol=1e-4)


def test_a_mapping_gives_its_own_factors_not_the_built_in_ones(tiny):
    factors = {"background": ["on land."], "light": LIGHT}
    assert Classifier(tiny, CLASSES, factors).factors == [Factor("background", ["on land"]), LIGHT]


def test_embeddings_may_be_any_array_of_any_length(composed, images):
    expected = composed.infer(images).log_class
    assert torch.allclose(composed.infer(7 * images.double().numpy()).log_class, expected, atol=1e-4)
    with pytest.raises(PclipError, match=r"needs \[images, 512\]"):
        composed.infer(images[0])


def test_duplicate_names_are_kept_apart_when_allowed(tiny):
    assert len(Classifier(tiny, ["missile", "cat", "missile"], allow_duplicates=True).prompt_embeddings) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": "cat,dog"}, "two or more"),
        ({"classes": ["cat", " "]}, "none of them empty"),
        ({"classes": ["cat", "Cat "]}, "'cat' is given twice"),
        ({"classes": ["cat", "very " * 80]}, "at most 77"),
        ({"factors": ["backgruond"]}, "Did you mean 'background'"),
        ({"factors": ["art", "art"]}, "'art' is taken"),
        ({"factors": [Factor("label", ["a"])]}, "'label' is taken"),
        ({"factors": list(read_vocabulary())}, "limit is 5,000,000"),
        ({"templates": []}, "at least one template"),
        ({"temperature": 0}, "positive"),
        ({"temperature": float("nan")}, "positive"),
        ({"top_k": 0}, "top_k"),
        ({"method": "one step"}, "Did you mean 'one-step'"),
        ({"method": "one-step", "temperature": 2}, "takes no temperature"),
    ],
)
def test_bad_settings_are_named(tiny, options, message):
    with pytest.raises(PclipError, match=message):
        Classifier(tiny, **{"classes": CLASSES} | options)


@pytest.mark.parametrize(
    ("intervene", "message"),
    [
        ({"lihgt": "dark"}, "Did you mean 'light'"),
        ({"light": "drak"}, "Did you mean 'dark'"),
        ({"light": ["dark"]}, "3 images, but 1"),
        ({"pose": {"up": 0, "down": 0}}, "not all 0"),
        ({"pose": {"up": -1}}, "0 or more"),
    ],
)
def test_bad_interventions_are_named(composed, images, intervene, message):
    with pytest.raises(PclipError, match=message):
        composed.infer(images, intervene)


@pytest.mark.parametrize("changes", [{"temperature": 4.0}, {"top_k": 2, "generic": "object"}, {"method": "one-step"}])
def test_other_options_equal_a_new_classifier_and_leave_the_old(b32, composed, images, changes):
    before, changed = composed.infer(images).log_class, composed.with_options(**changes)
    assert torch.equal(
        changed.infer(images).log_class, Classifier(b32, CLASSES, [LIGHT, POSE], **changes).infer(images).log_class
    )
    assert torch.equal(composed.infer(images).log_class, before)
    with pytest.raises(PclipError, match="Did you mean 'temperature'"):
        composed.with_options(temprature=2)


def test_prompts_are_encoded_on_first_use_and_only_once(tiny, monkeypatch):
    encoded, encode, vectors = [], tiny.encode_text, torch.eye(3, 16)
    monkeypatch.setattr(tiny, "encode_text", lambda texts, *_: encoded.extend(texts) or encode(texts))
    lazy = Classifier(tiny, CLASSES, [LIGHT, POSE])
    warmer = lazy.with_options(temperature=2)
    assert (lazy.prompt_count, encoded) == (27, [])
    lazy.infer(vectors)
    warmer.infer(vectors)
    assert len(encoded) == 27


def test_other_factors_equal_a_new_classifier_and_leave_the_old(tiny):
    options, vectors = {"templates": "a {class}", "temperature": 3, "generic": "thing"}, torch.eye(3, 16)
    first = Classifier(tiny, CLASSES, LIGHT, **options)
    before, expected = first.infer(vectors).log_class, Classifier(tiny, CLASSES, POSE, **options).infer(vectors)
    assert torch.equal(first.with_factors(POSE).infer(vectors).log_class, expected.log_class)
    assert torch.equal(first.infer(vectors).log_class, before)
