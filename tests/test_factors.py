import pytest
from hypothesis import given
from hypothesis import strategies as st

from pclip import Factor, PclipError
from pclip.factors import SINGLE_TEMPLATE, contexts, prompt, prompts, prompts_a_class

LIGHT = Factor("light", ["", "dark"])
POSE = Factor("pose", {"up": ["", "upright"], "down": "upside-down"})


def test_a_prompt_is_stem_descriptions_and_one_full_stop():
    assert prompt(SINGLE_TEMPLATE, "dog", ["cool", "", "blurry"]) == "a photo of a dog, cool, blurry."
    assert prompt("a photo of a {class}", "dog", [""]) == "a photo of a dog."


def test_braces_in_a_name_stay_text():
    assert prompt(SINGLE_TEMPLATE, "{class} {0} {") == "a photo of a {class} {0} {."


def test_a_template_must_have_a_place_for_the_class():
    with pytest.raises(PclipError, match=r"must contain \{class\}"):
        prompt("a photo of a {}", "dog")


def test_composition_follows_the_order_of_contexts():
    assert contexts([LIGHT, POSE]) == [("unspecified", "up"), ("unspecified", "down"), ("dark", "up"), ("dark", "down")]
    assert prompts(["{class}"], "x", [LIGHT, POSE]) == [
        ["x.", "x, upright."],
        ["x, upside-down."],
        ["x, dark.", "x, dark, upright."],
        ["x, dark, upside-down."],
    ]


def test_no_factors_give_one_context():
    assert prompts(["a {class}.", "the {class}."], "x", []) == [["a x.", "the x."]]


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=3), max_size=3), st.integers(1, 3))
def test_the_count_of_prompts_is_right(shapes, templates):
    factors = [Factor("f", {str(i): ["d"] * n for i, n in enumerate(shape)}) for shape in shapes]
    stems = ["{class}"] * templates
    assert prompts_a_class(stems, factors) == sum(map(len, prompts(stems, "x", factors)))


def test_scrambling_keeps_the_shape_and_loses_the_words():
    factor = Factor("place", ["", "on a branch"])
    empty, (text,) = factor.scrambled(1).values.values()
    assert empty == ("",)
    assert [len(word) for word in text.split()] == [2, 1, 6]
    assert "branch" not in text
    assert factor.scrambled(1) == factor.scrambled(1) != factor.scrambled(2)


@pytest.mark.parametrize("values", [[], {}, "dark", ["dark", "Dark"], ["", " "], [1], {"a": []}, {"a": {"b": "c"}}, 3])
def test_malformed_factors_are_refused_by_name(values):
    with pytest.raises(PclipError, match="'light'"):
        Factor("light", values)
