"""`compare`, `score` and `pool`, against counts made by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import torch

import pclip
from pclip import PclipError, controls, stats
from pclip.study import results
from pclip.study.results import MEAN, one, select


def leaning(weight):
    """A method that follows the bird, and the ground by this weight."""

    def method(embeddings):
        evidence = embeddings[:, 0] + weight * embeddings[:, 1]
        return torch.stack([-evidence, evidence], 1)

    return method


METHODS = {"biased": leaning(1), "fair": leaning(0), "contrary": leaning(-0.5)}


def right(data, weight):
    return leaning(weight)(data.embeddings).argmax(1).numpy() == data.labels


def by_group(data, weight):
    return 100 * pd.Series(right(data, weight)).groupby(data.groups).mean()


def numbers(row):
    return pytest.approx((row.value, row.low, row.high, row.n))


@pytest.fixture
def birds(toy_birds):
    return toy_birds()


def test_each_method_has_its_levels_and_its_gains_over_the_first(birds):
    rows = pclip.compare(birds, METHODS)
    assert list(rows.columns) == results.COLUMNS
    assert rows.groupby("metric").size().to_dict() == {
        "accuracy": 3,
        "gain": 2,
        "worst_group": 3,
        "worst_group_gain": 2,
    }
    assert set(zip(rows["dataset"], rows["model"], rows["origin"], strict=True)) == {
        ("waterbirds", "ViT-B-32", "computed")
    }
    fair = select(rows, method="fair")
    assert stats.accuracy(right(birds, 0)) == numbers(one(fair, metric="accuracy"))
    assert stats.paired_gain(right(birds, 0), right(birds, 1)) == numbers(one(fair, metric="gain"))
    assert one(fair, metric="worst_group").value == pytest.approx(by_group(birds, 0).min())
    gain = by_group(birds, 0).min() - by_group(birds, 1).min()
    assert one(fair, metric="worst_group_gain").value == pytest.approx(gain)


def test_a_set_without_groups_has_no_worst_group_until_it_is_grouped(toy):
    assert pclip.compare(toy, {"plain": toy.classifier()})["metric"].tolist() == ["accuracy"]
    assert pclip.compare(toy.grouped(), {"plain": toy.classifier()})["metric"].tolist() == ["accuracy", "worst_group"]


def test_a_classifier_a_function_a_numpy_function_and_outcomes_give_one_result(toy):
    classifier = toy.classifier()
    weights = classifier.prompt_embeddings[:, 0]
    methods = {
        "classifier": classifier,
        "torch": lambda embeddings: embeddings @ weights.T,
        "numpy": lambda embeddings: np.asarray(embeddings.numpy(), float) @ weights.numpy().T,
        "outcomes": pclip.score(toy, classifier),
    }
    rows = pclip.compare(toy, methods)
    expected = 100 * np.mean((toy.embeddings @ weights.T).argmax(1).numpy() == toy.labels)
    assert select(rows, metric="accuracy")["value"].tolist() == pytest.approx([expected] * 4)
    assert select(rows, metric="gain")["value"].tolist() == [0] * 3


def test_a_function_cannot_change_what_the_next_one_sees(birds):
    rows = pclip.compare(birds, {"careless": lambda embeddings: embeddings.zero_()[:, :2], "fair": leaning(0)})
    assert one(rows, method="fair", metric="accuracy").value > 75


def test_draws_are_averaged_and_are_no_larger_sample(birds):
    weights = [-1, 0, 2]
    rows = pclip.compare(birds, {"fair": leaning(0), "draws": [*map(leaning, weights)], "copies": [leaning(0)] * 5})
    draws, copies, fair = (one(rows, method=name, metric="accuracy") for name in ("draws", "copies", "fair"))
    assert draws.value == pytest.approx(100 * np.mean([right(birds, each) for each in weights]))
    worst = np.mean([by_group(birds, each).min() for each in weights])
    assert one(rows, method="draws", metric="worst_group").value == pytest.approx(worst)
    assert set(rows["n"]) == {200}
    assert copies.high - copies.low == pytest.approx(fair.high - fair.low, rel=0.05)
    assert draws.high - draws.low > 1.5 * (fair.high - fair.low)


def test_pairs_add_gains_under_their_own_names_or_yours(birds):
    expected = stats.paired_gain(right(birds, 0), right(birds, -0.5))
    for pairs, name in ([("fair", "contrary")], "fair over contrary"), ({"lead": ("fair", "contrary")}, "lead"):
        rows = select(pclip.compare(birds, METHODS, pairs), method=name)
        assert rows["metric"].tolist() == ["gain", "worst_group_gain"]
        assert expected == numbers(one(rows, metric="gain"))


def test_names_settings_and_options_fill_the_columns(birds):
    real = birds.classifier("short list", temperature=3)
    methods = {"plain": birds.classifier(), "real": real, ("real", "mine"): real, "flat": controls.no_inference(real)}
    rows = pclip.compare(birds, methods, metrics="accuracy", protocol="other", table="x")
    rows = select(rows, metric="accuracy", protocol="other", table="x")
    assert rows["factor"].tolist() == ["", "short list", "mine", "short list"]
    assert rows["temperature"].tolist() == pytest.approx([np.nan, 3, 3, np.nan], nan_ok=True)


def test_by_group_adds_each_groups_accuracy_and_gain(birds):
    rows = select(pclip.compare(birds, METHODS, by_group=True), method="fair")
    levels, gains = (select(rows[rows["group"] != ""], metric=each).set_index("group") for each in ("accuracy", "gain"))
    assert levels["value"].to_dict() == pytest.approx(by_group(birds, 0).to_dict())
    assert gains["value"].to_dict() == pytest.approx((by_group(birds, 0) - by_group(birds, 1)).to_dict())
    assert levels["n"].tolist() == [80, 60, 20, 40]


def test_the_other_metrics_by_hand(birds):
    rows = pclip.compare(birds, METHODS, metrics=["gap", "balanced_accuracy", "roc_area", "smoothed_accuracy"])

    def area(weight):
        evidence = leaning(weight)(birds.embeddings)[:, 1].numpy()
        hard = [evidence[birds.groups == group] for group in ("waterbird on land", "landbird on water")]
        return 100 * scipy.stats.mannwhitneyu(*hard).statistic / (20 * 60)

    margins = 2 * birds.embeddings[:, 0].numpy() * (2 * birds.labels - 1)
    expected = {
        "gap": 100 * right(birds, 0).mean() - by_group(birds, 0).min(),
        "balanced_accuracy": by_group(birds, 0).mean(),
        "balanced_gain": by_group(birds, 0).mean() - by_group(birds, 1).mean(),
        "roc_area": area(0),
        "roc_area_gain": area(0) - area(1),
        "smoothed_accuracy": 100 * scipy.stats.norm.cdf(margins / 0.25).mean(),
    }
    assert {name: one(rows, method="fair", metric=name).value for name in expected} == pytest.approx(expected, abs=1e-4)


def test_the_score_is_the_true_classs_and_a_function_has_none(toy):
    plain = toy.classifier()
    rows = pclip.compare(toy, {"plain": plain, "mine": lambda embeddings: embeddings[:, :5]}, metrics="score")
    expected = plain.scores(toy.embeddings)[range(60), toy.labels, 0].mean().item()
    assert one(rows, method="plain").value == pytest.approx(expected, abs=1e-4)
    assert select(rows, method="mine").empty


def test_a_sample_of_each_group_is_weighted_back(toy_birds):
    some = toy_birds(images={"landbird on land": 10, "waterbird on land": 20})
    rows = pclip.compare(some, {"biased": leaning(1)}, metrics=["accuracy", "gap"])
    expected = np.average(by_group(some, 1), weights=[80, 20])
    assert rows["value"].tolist() == pytest.approx([expected, expected - by_group(some, 1).min()])


def test_backbones_have_their_own_rows_and_a_mean_on_no_more_images(toy_birds):
    each = {toy_birds(model): METHODS for model in ("ViT-B-32", "RN50")}
    rows = pclip.compare_backbones(each, [("fair", "contrary")])
    values = rows.pivot(index=["method", "metric"], columns="model", values="value")
    assert values[MEAN].tolist() == pytest.approx(values[["ViT-B-32", "RN50"]].mean(axis=1).tolist())
    assert (len(values), set(rows["n"])) == (12, {200})
    only_mean = pclip.compare_backbones(each, [("fair", "contrary")], only_mean=True)
    pd.testing.assert_frame_equal(only_mean, select(rows, model=MEAN).reset_index(drop=True))


def test_every_backbone_gets_pairs_that_can_be_read_only_once(toy_birds):
    each = {toy_birds(model): METHODS for model in ("ViT-B-32", "RN50")}
    rows = pclip.compare_backbones(each, (("fair", rival) for rival in ["contrary"]))
    assert set(select(rows, method="fair over contrary")["model"]) == {"ViT-B-32", "RN50", MEAN}


def test_a_pool_of_copies_adds_no_evidence_and_its_members_are_no_draws(birds):
    fair, wrong = pclip.score(birds, leaning(0)), pclip.score(birds, lambda x: -leaning(0)(x))
    rows = pclip.compare(
        birds, {"once": fair, "copies": pclip.pool([fair] * 4), "opposites": pclip.pool([fair, wrong])}
    )
    once = one(rows, method="once", metric="worst_group")
    assert (once.value, once.low, once.high, once.n) == numbers(one(rows, method="copies", metric="worst_group"))
    copies, opposites = (one(rows, method=name, metric="accuracy") for name in ("copies", "opposites"))
    assert (copies.value, copies.low, copies.high, 200) == pytest.approx(stats.accuracy(right(birds, 0)), abs=1)
    assert (opposites.value, opposites.low, opposites.high) == pytest.approx((50, 50, 50), abs=1.5)


def test_what_is_made_from_a_record_or_from_nothing_says_so(birds):
    fair = pclip.score(birds, leaning(0))
    stored, absent = replace(fair, origin="recorded"), pclip.Outcomes(fair.sample, origin="not run")
    methods = {"fair": fair, "stored": pclip.pool([fair, stored]), "absent": pclip.pool([fair, absent])}
    rows = pclip.compare(birds, methods, by_group=True)
    origins = {"fair": {"computed"}, "stored": {"recorded"}, "absent": {"not run"}}
    assert rows.groupby("method")["origin"].agg(set).to_dict() == origins
    assert rows["value"].isna().tolist() == (rows["method"] == "absent").tolist()


def test_only_like_outcomes_are_pooled(birds):
    fair = pclip.score(birds, leaning(0))
    mistakes = {
        "nothing to pool": [],
        "same images": [fair, pclip.score(birds.select(np.roll(range(200), 1)), leaning(0))],
        "same number of draws": [fair, pclip.score(birds, [leaning(0)] * 2)],
    }
    for message, members in mistakes.items():
        with pytest.raises(PclipError, match=message):
            pclip.pool(members)


def test_rows_of_a_table_carry_the_papers_figures(birds):
    methods = {
        "plain CLIP": leaning(1),
        **{("PerceptionCLIP", f"{each} list"): leaning(0) for each in ("short", "long")},
    }

    def figure(model, factor, metric, **options):
        rows = pclip.compare(birds, methods, metrics=["accuracy", "worst_group", "gap"], model=model, **options)
        return one(rows, factor=factor, metric=metric).published

    assert figure("ViT-B-16", "short list", "worst_group_gain", table="7") == -10.28
    assert figure("ViT-B-32", "", "gap", table="7") == 22.18
    assert figure("ViT-L-14", "long list", "gain", table="7") == 3.3
    assert np.isnan(figure("ViT-B-32", "", "accuracy"))


def test_another_models_prompts_are_refused_and_another_copy_of_its_own_is_not(toy, load_tiny):
    pclip.score(toy, pclip.Classifier(load_tiny(), toy.classes, templates="a {class}"))
    other = pclip.Classifier(load_tiny(seed=1), toy.classes, templates="a {class}")
    for method in other, [toy.classifier(), other]:
        with pytest.raises(PclipError, match=r"encoded by ViT-B-16.*data\.clip"):
            pclip.compare(toy, {"other": method})


@pytest.mark.parametrize(
    "classes",
    [["waterbird", "landbird"], ["Waterbird", "Landbird"], ["duck", "landbird"], ["landbird", "waterbird", "bat"]],
)
def test_classes_in_another_order_or_number_are_refused(birds, classes):
    with pytest.raises(PclipError, match="in their order"):
        pclip.score(birds, pclip.Classifier(birds.clip, classes, templates="a {class}"))


def test_classes_may_be_worded_differently_but_crops_must_be_encoded(birds):
    reworded = pclip.Classifier(birds.clip, ["land bird", "water bird"], templates="a {class}")
    assert pclip.score(birds, reworded).correct.shape == (200,)
    with pytest.raises(PclipError, match="crops=2"):
        pclip.score(birds, reworded.with_options(crops=2))


def test_outcomes_on_other_images_are_refused(birds):
    first = birds.select(slice(100))
    for other in (
        birds.select(slice(100, 200)),
        birds.select(np.roll(range(100), 1)),
        replace(first, labels=1 - first.labels),
    ):
        with pytest.raises(PclipError, match="cannot be paired"):
            pclip.compare(first, {"here": leaning(0), "there": pclip.score(other, leaning(0))})


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ({"mine": lambda x: x[:, :2].argmax(1)}, {}, r"\[200, 2\], and not \[200\]"),
        ({"mine": lambda x: x[:, :2].T}, {}, r"not \[2, 200\]"),
        ({"mine": lambda x: x[:, :2].log()}, {}, "not numbers"),
        ({"mine": "plain CLIP"}, {}, "must be a Classifier"),
        ({"mine": []}, {}, "must be a Classifier"),
        ({"two": [leaning(0)] * 2, "three": [leaning(0)] * 3}, {}, "as many"),
        ([leaning(0)], {}, "by name"),
        ({}, {}, "by name"),
        (METHODS, {"pairs": [("fair", "biassed")]}, "Did you mean 'biased'"),
        (METHODS, {"metrics": "worst group"}, "Did you mean 'worst_group'"),
        (METHODS, {"by_groups": True}, "Did you mean 'by_group'"),
        (METHODS, {"seed": -1}, "0 or more"),
    ],
)
def test_mistakes_are_named(birds, methods, options, message):
    with pytest.raises(PclipError, match=message):
        pclip.compare(birds, methods, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "gap"}, "needs groups"),
        ({"by_group": True}, "needs groups"),
        ({"metrics": "roc_area"}, "hard groups"),
    ],
)
def test_metrics_that_a_set_cannot_have_are_named(toy, options, message):
    with pytest.raises(PclipError, match=message):
        pclip.compare(toy, {"plain": toy.classifier()}, **options)


def test_rows_survive_a_file(birds, tmp_path):
    rows = pclip.compare(birds, METHODS, by_group=True, table="7")
    rows.to_csv(tmp_path / "results.csv", index=False)
    pd.testing.assert_frame_equal(results.read(tmp_path / "results.csv"), rows)
