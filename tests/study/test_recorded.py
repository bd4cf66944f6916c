import numpy as np

from pclip.study.recorded import recorded


def run(settings, outcome=None):
    found, origin = recorded("x", settings, lambda: ({"correct": np.array([outcome])}, {}), outcome is not None)
    return found and found["correct"].item(), origin


def test_a_record_answers_only_for_its_exact_settings(own_data):
    assert run({"t": 1, "list": ["a", "b"]}) == (None, "not run")
    assert run({"t": 1, "list": ["a", "b"]}, True) == (True, "computed")
    assert run({"list": ("a", "b"), "t": 1.0}) == (True, "recorded")
    assert run({"t": 1.01, "list": ["a", "b"]}) == (None, "not run")
    assert run({"t": 1, "list": ["b", "a"]}) == (None, "not run")


def test_recomputing_uses_the_fresh_outcomes_and_keeps_the_record(own_data):
    run({}, True)
    assert run({}, False) == (False, "computed")
    assert run({}) == (True, "recorded")
