import pytest
import torch
from torch.nn import functional as F

from pclip import Classifier, Factor, PclipError, controls
from pclip.datasets.imagenet import imagenet_classes

CLASSES = ["cat", "cup", "rocket"]
LIGHT = Factor("light", ["", "very bright", "dark"])
POSE = Factor("pose", {"up": ["", "upright"], "down": ["upside-down", "the photo is upside-down"]})
IMAGES = F.normalize(torch.randn(12, 16, generator=torch.Generator().manual_seed(0)))
RANDOM = pytest.mark.parametrize("control", [controls.gibberish, controls.irrelevant])


@pytest.fixture
def real(tiny):
    return Classifier(tiny, CLASSES, [LIGHT, POSE], templates="a {class}", temperature=3, generic="thing", top_k=4)


def words(classifier):
    return [text for factor in classifier.factors for texts in factor.values.values() for text in texts]


@RANDOM
@pytest.mark.parametrize("additive", [False, True])
def test_a_control_changes_the_words_and_nothing_else(real, control, additive):
    real = Classifier(real.clip, CLASSES, real.factors, method="additive") if additive else real
    draws = control(real)
    assert len(draws) == len({tuple(words(draw)) for draw in draws}) == 20
    for draw in draws:
        assert draw.settings() | {"descriptions": None} == real.settings() | {"descriptions": None}
        assert (draw.prompt_count, draw.contexts) == (real.prompt_count, real.contexts)
        assert [bool(text) for text in words(draw)] == [bool(text) for text in words(real)]
        assert set(words(draw)) & set(words(real)) == {""}
    assert not torch.allclose(draws[0].infer(IMAGES).log_class, real.infer(IMAGES).log_class, atol=1e-3)


@RANDOM
def test_draws_are_seeded_and_more_of_them_keep_the_first(real, control):
    few, more, other = ([*map(words, control(real, *each))] for each in [(2, 0), (5, 0), (5, 1)])
    assert few == more[:2]
    assert not any(each in more for each in other)


@RANDOM
def test_factors_of_one_shape_get_different_words(tiny, control):
    draws = control(Classifier(tiny, CLASSES, {"light": ["dark", "pale"], "size": ["tiny", "huge"]}), 5)
    assert all(words(draw)[:2] != words(draw)[2:] for draw in draws)


def test_gibberish_keeps_the_length_of_each_word(real):
    for draw in controls.gibberish(real, 2):
        assert [[*map(len, text.split())] for text in words(draw)] == [
            [*map(len, text.split())] for text in words(real)
        ]


def test_a_phrase_is_used_twice_only_if_there_are_too_few(tiny):
    phrases = controls.phrases()
    for count in len(phrases), len(phrases) + 1:
        draw, _ = controls.irrelevant(Classifier(tiny, CLASSES, {"n": [*map(str, range(count))]}), 2)
        assert len(words(draw)) == count
        assert set(words(draw)) <= set(phrases)
        assert count > len(phrases) or len(set(words(draw))) == count


def test_no_phrase_names_a_class_of_imagenet():
    names = [f" {name.lower()} " for name in imagenet_classes().values()]
    assert [phrase for phrase in controls.phrases() if any(name in f" {phrase.lower()} " for name in names)] == []


@pytest.mark.parametrize(
    "options", [{}, {"generic": None}, {"method": "one-step", "temperature": 1, "generic": None, "top_k": None}]
)
def test_without_inference_every_context_weighs_the_same(real, options):
    posterior = controls.no_inference(real.with_options(**options)).infer(IMAGES)
    assert torch.allclose(posterior.log_context.exp(), torch.full((12, 6), 1 / 6))
    assert torch.allclose(posterior.log_class.exp(), real.scores(IMAGES).softmax(1).mean(2), atol=1e-6)
    assert (real.temperature, real.top_k) == (3, 4)


def test_without_inference_the_additive_methods_prompts_are_averaged(tiny):
    flat = controls.no_inference(Classifier(tiny, CLASSES, [LIGHT, POSE], method="additive"))
    ends = ["", ", very bright", ", dark", ", upright", ", upside-down", ", the photo is upside-down"]
    expected = torch.stack(
        [tiny.encode_text([f"a photo of a {name}{end}." for end in ends]).mean(0) for name in CLASSES]
    )
    assert torch.allclose(
        flat.infer(IMAGES).log_class, (tiny.logit_scale * IMAGES @ F.normalize(expected).T).log_softmax(1), atol=1e-3
    )


def test_all_three_have_the_books_names_and_the_seed(real):
    found = controls.all_three(real, 3, seed=4)
    assert list(found) == ["no inference", "irrelevant words", "gibberish"]
    for name, control in ("irrelevant words", controls.irrelevant), ("gibberish", controls.gibberish):
        assert [*map(words, found[name])] == [*map(words, control(real, 3, 4))]


@pytest.mark.parametrize("control", [controls.gibberish, controls.irrelevant, controls.no_inference])
def test_a_classifier_without_factors_has_no_control(tiny, control):
    with pytest.raises(PclipError, match="has none"):
        control(Classifier(tiny, CLASSES))


@RANDOM
@pytest.mark.parametrize("draws", [1, 1001])
def test_too_few_or_too_many_draws_are_refused(real, control, draws):
    with pytest.raises(PclipError, match="from 2 to 1,000"):
        control(real, draws)
