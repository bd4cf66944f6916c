import math

import pytest

from pclip.stats import Estimate
from pclip.study import results
from pclip.study.claims import claims, direction, verdicts


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.1, 2, "supported"), (-2, -0.1, "contradicted"), (0, 2, "inconclusive"), (math.nan, math.nan, "not run")],
)
def test_direction(low, high, verdict):
    assert direction(low, high) == verdict


def test_within_means_on_both_sides():
    ends = [(-0.2, 0.2), (0.1, 0.4), (-0.4, 0), (0.35, 0.5), (-0.5, -0.35)]
    assert [direction(*each, 0.3, "within")[:3] for each in ends] == ["sup", "inc", "inc", "con", "con"]


def decide(claim, metric, published, **intervals):
    rows = [
        results.row("computed", ends and Estimate(sum(ends) / 2, *ends, 9), claim=claim, metric=metric, protocol=name)
        | {"published": published}
        for name, ends in intervals.items()
    ]
    (row,) = verdicts(results.as_table(rows), claims()[claim]).itertuples()
    return row.direction, row.figure


def test_a_fitted_protocol_explains_a_figure_but_sets_no_direction():
    assert decide("R2", "gain", 5, standard=(-1, 1), inferred=(4, 6)) == ("inconclusive", "inferred")
    assert decide("R2", "gain", 5, standard=(1, 6), inferred=(4, 6)) == ("supported", "standard and inferred")
    assert decide("R2", "gain", 5, standard=(-3, -1), inferred=(1, 2)) == ("contradicted", "missed")
    assert decide("R2", "gain", None, standard=(1, 2)) == ("supported", "none published")
    assert decide("R2", "gain", 5, standard=None, inferred=None) == ("not run", "not run")


def test_far_below_means_more_than_ten_points():
    assert decide("R1", "gap", None, standard=(2, 8))[0] == "contradicted"
    assert decide("R1", "gap", None, standard=(11, 14))[0] == "supported"


def test_a_claim_of_inability_lies_below_its_threshold():
    assert [decide("G3", "accuracy", None, standard=ends)[0] for ends in [(18, 25), (25, 35), (31, 40)]] == [
        "supported",
        "inconclusive",
        "contradicted",
    ]
