"""Against counts and accuracies from an independent implementation, which are used nowhere else."""

import pytest

from pclip import Factor, PclipError, stats
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode import bundle
from pclip.study import groups, results, waterbirds
from pclip.study.groups import Protocol
from pclip.study.waterbirds import INFERRED

LISTS = list(read_vocabulary("waterbirds").values())
EXACT = [87, 40, 124, 37, 111, 47]  # no factor, short list, long list; landbird on water, then waterbird on land


def check(recompute, temperature=1.0):
    return results.as_table(waterbirds.scripts_check(LISTS, temperature, recompute))


def counts(table):
    rows = results.select(table, metric="accuracy")
    assert rows["n"].tolist() == [184, 56] * 3
    return (rows["value"] * rows["n"] / 100).round().tolist()


def test_the_exact_check_from_images(sample, own_data):
    sample("waterbirds", "train")
    table = check(recompute=True)
    assert set(table["origin"]) == {"computed"}
    assert counts(table) == pytest.approx(EXACT, abs=1)
    assert counts(check(recompute=False)) == counts(table)


def test_a_partial_copy_is_not_recorded(miniature, own_data):
    with pytest.raises(PclipError, match="0 images of landbird on water, and should have 184"):
        check(recompute=True)
    assert not own_data.exists()


def test_parameters_leave_the_inferred_protocol_alone():
    standard, *_, inferred = waterbirds.protocols("a {class}", 5)
    assert (standard.template, standard.temperature) == ("a {class}", 5)
    assert inferred == Protocol("inferred", "authors-waterbirds", "a picture of a {class}.", "bird", 1)


def test_the_exact_check_as_recorded():
    table = check(recompute=False)
    assert set(table["origin"]) == {"recorded"}
    assert counts(table) == pytest.approx(EXACT, abs=1)


def test_another_temperature_has_no_record_except_where_it_plays_no_part():
    origins = check(recompute=False, temperature=2.0).groupby("method")["origin"].agg(set)
    assert origins.to_dict() == {"CLIP": {"recorded"}, "PerceptionCLIP": {"not run"}}


@pytest.mark.parametrize(
    ("model", "protocol", "expected"),
    [
        ("RN50", INFERRED, [78.94, 27.88, 82.40, 33.18, 82.17, 38.79]),
        ("ViT-B-32", INFERRED, [72.3, 50.4, 81.1, 65.3, 75.1, 65.7]),
        ("ViT-B-32", Protocol("", "authors-waterbirds", generic="bird"), [69.3, 43.6, 80.2, 66.8, 73.1, 62.1]),
        ("ViT-B-32", Protocol("", generic="bird"), [70.5, 45.0, 80.1, 68.1, 72.6, 61.4]),
    ],
)
def test_the_test_split_is_within_a_point_of_the_reference(model, protocol, expected):
    data = bundle.read(bundle.Key("waterbirds", "test", model, protocol.preprocessing))
    outcomes = [groups.outcomes(model, data, protocol, factor) for factor in (None, *LISTS)]
    pairs = [(stats.accuracy(each), stats.worst_group_accuracy(each, data.labels.groups)) for each in outcomes]
    ours = [estimate.value for pair in pairs for estimate in pair]
    assert ours == pytest.approx(expected, abs=1)


def test_published_figures_belong_to_the_papers_own_lists():
    short, long = LISTS
    assert waterbirds.published("waterbirds", "ViT-B-16", short, "worst_group_gain") == -10.28
    assert waterbirds.published("waterbirds", "ViT-B-32", None, "gap") == 22.18
    assert waterbirds.published("waterbirds", "ViT-L-14", long, "gain") == 3.3
    assert waterbirds.published("waterbirds", "ViT-B-32", Factor(short.name, ["on ice"]), "accuracy") is None
