import math

import pytest

from pclip import PclipError
from pclip.study import results
from pclip.study.claims import Claim, Part, claim, claims, labelled

UP, DOWN, ACROSS = (1, 2), (-2, -1), (-1, 1)


def row(ends, **columns):
    """`ends` is an interval, or None for a row that was not run."""
    found = {"low": ends[0], "high": ends[1], "value": sum(ends) / 2, "n": 100, "origin": "computed"} if ends else {}
    return {"protocol": "standard", "origin": "not run"} | found | columns


def verdict(*each, extra=(), **bounds):
    parts = [Part("gain", {"method": str(i)}, **bounds or {"above": 0}) for i in range(len(each))]
    rows = results.as_table([*(row(ends, method=str(i)) for i, ends in enumerate(each)), *extra])
    return Claim("X", "It helps.", "here", "gains", parts).verdict(rows)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([UP], "holds"),
        ([DOWN], "does not hold"),
        ([ACROSS], "cannot tell"),
        ([(0, 2)], "cannot tell"),
        ([(-2, 0)], "cannot tell"),
        ([None], "not run"),
        ([], "not run"),
        ([UP, UP], "holds"),
        ([UP, ACROSS], "holds in part"),
        ([DOWN, UP], "holds in part"),
        ([UP, None], "holds in part"),
        ([ACROSS, DOWN], "does not hold"),
        ([None, DOWN], "does not hold"),
        ([None, ACROSS], "cannot tell"),
    ],
)
def test_one_verdict_from_the_parts(parts, expected):
    assert verdict(*parts) == expected


def test_two_bounds_must_both_be_cleared():
    ends = [(-0.2, 0.2), (0.1, 0.4), (-0.4, 0), (-1, 1), (0.35, 0.5), (-0.5, -0.35)]
    expected = ["holds"] + ["cannot tell"] * 3 + ["does not hold"] * 2
    assert [verdict(each, above=-0.3, below=0.3) for each in ends] == expected


def test_a_claim_of_inability_lies_below_its_bound():
    assert [verdict(ends, below=30) for ends in [(18, 25), (25, 35), (31, 40)]] == [
        "holds",
        "cannot tell",
        "does not hold",
    ]


def test_a_fitted_protocol_a_single_group_or_a_matching_figure_decides_nothing():
    extra = [row(UP, method="0", protocol="inferred", published=1.5), row(UP, method="0", group="landbird on land")]
    assert [verdict(ends, extra=extra) for ends in (ACROSS, DOWN, None)] == ["cannot tell", "does not hold", "not run"]


def test_far_below_means_more_than_ten_points():
    (part,) = (far := claim("R1")).parts
    assert far.verdict(results.as_table([row((2, 8), **part.where)])) == "does not hold"
    assert far.verdict(results.as_table([row((11, 14), **part.where)])) == "holds"


def test_the_sample_needed_is_for_the_sources_figure_or_else_ours():
    rows = results.as_table([row((-0.96, 2.96), published=figure) for figure in (0.5, None, 0)])
    needed = [Part("gain", {}, above=0).sample_needed(each) for each in rows.itertuples()]
    assert needed == pytest.approx([100 * (2.8016 / 0.5) ** 2, 100 * 2.8016**2, math.inf], rel=1e-3)


def test_only_the_rows_that_decide_a_claim_get_its_id():
    where = claim("R1").parts[0].where
    rows = results.as_table([row(UP, **where), row(UP, **where, protocol="inferred"), row(UP, method="mine")])
    assert labelled(rows)["claim"].tolist() == ["R1", "", ""]


def test_every_part_has_a_bound_and_names_real_columns():
    for part in (part for each in claims().values() for part in each.parts):
        assert part.above < part.below
        assert math.isfinite(part.above) or math.isfinite(part.below)
        assert part.where.keys() <= set(results.KEYS)


def test_an_unknown_claim_is_named():
    with pytest.raises(PclipError, match="Unknown claim 'R9'"):
        claim("R9")
