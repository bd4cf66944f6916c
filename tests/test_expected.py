"""`data/expected.csv` is the default build's results. The README is held to it, and so is a fresh build."""

import re

import pytest

from pclip import paths
from pclip.report import numbers
from pclip.study import results
from pclip.study.claims import claims
from pclip.study.results import KEYS, one

BUILT = paths.PROJECT / "book" / "_build" / "html" / "results.csv"


@pytest.fixture(scope="module")
def expected():
    return results.read(paths.DATA / "expected.csv")


def printed(row):
    return f"{numbers.number(row.value, row.metric)} ({numbers.interval(row)})"


def test_the_readmes_findings_are_the_expected_ones(expected):
    standard = results.select(expected, protocol="standard")
    birds = {"table": "7", "dataset": "waterbirds", "factor": "long list"}
    separation = birds | {"model": results.MEAN, "metric": "roc_area_gain"}
    newer = results.select(standard, model="ViT-B-16-SigLIP2+webli")
    rows = {name: claims()[name].evidence(expected)[0][1] for name in ("G4", "T1", "R2", "S4")}
    wanted = [
        (numbers.published(rows["G4"]), printed(rows["G4"])),
        (printed(one(standard, table="3", factor=results.AVERAGE, method="irrelevant words", metric="gain")),),
        (numbers.published(rows["T1"]), printed(rows["T1"])),
        (printed(one(standard, table="6", factor=results.AVERAGE, method="irrelevant words", metric="gain")),),
        (numbers.published(rows["R2"]), printed(rows["R2"])),
        (printed(one(standard, model="ViT-L-14", method="no inference", metric="worst_group_gain", **birds)),),
        (printed(one(standard, method="PerceptionCLIP", **separation)),),
        (printed(one(standard, method="irrelevant words", **separation)),),
        (numbers.published(rows["S4"]), printed(rows["S4"])),
        (
            printed(
                one(
                    standard,
                    dataset="cub",
                    model=results.MEAN,
                    method="distance to the nearest class",
                    metric="spearman",
                )
            ),
        ),
        *(
            (printed(one(standard, dataset="these sets", method=f"PerceptionCLIP over {rival}")),)
            for rival in ("plain CLIP", "irrelevant words")
        ),
        (printed(one(newer, table="long-5", dataset="eurosat", method="PerceptionCLIP", metric="gain")),),
    ]
    findings = (paths.PROJECT / "README.md").read_text(encoding="utf-8").split("## Findings")[1].split("\n## ")[0]
    figure = r"[+−]?\d+\.\d+"
    assert re.findall(rf"{figure}(?: \({figure} to {figure}\))?", findings) == [
        text for each in wanted for text in each
    ]


def test_every_part_of_every_claim_has_a_row_unless_its_data_is_not_bundled(expected):
    for claim in claims().values():
        assert len(claim.evidence(expected)) == (0 if claim.id == "T2" else len(claim.parts)), claim.id
    assert set(expected["claim"]) == {"", *claims()} - {"T2"}


def test_every_published_figure_has_a_row(expected, published_cells):
    for table in "3", "4", "6", "7", "8", "9":
        assert published_cells(table) <= published_cells(table, expected)


def test_only_the_shifted_sets_are_not_run_and_every_measurement_has_its_interval(expected):
    absent = expected["origin"] == results.NOT_RUN
    assert set(expected["dataset"][absent]) == {"imagenetv2", "imagenet-r", "imagenet-a", "imagenet-sketch"}
    assert expected[~absent].eval("low - 1e-3 <= value <= high + 1e-3 and n > 0").all()
    assert not expected.duplicated(KEYS).any()


@pytest.mark.slow
@pytest.mark.skipif(not BUILT.exists(), reason="needs make book")
def test_the_build_gives_the_expected_results(expected):
    """Another processor's rounding can move an image that lies on a boundary, and so a little of an interval."""
    built = results.read(BUILT)
    both = expected.merge(built, "outer", on=[*KEYS, "claim", "origin"], suffixes=("", "_built"), indicator=True)
    assert both.query("_merge != 'both'")[KEYS].to_dict("records") == []
    allowed = ((both["high"] - both["low"]) / 10).clip(lower=0.01)
    assert both[(both["value"] - both["value_built"]).abs() > allowed].to_dict("records") == []
    assert [claim.verdict(built) for claim in claims().values()] == [
        each.verdict(expected) for each in claims().values()
    ]
