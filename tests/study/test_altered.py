"""The two chapters on altered images."""

import numpy as np
import pytest
import torch

import pclip
from pclip import Factor, PclipError
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode import bundle
from pclip.study import altered, angles, embeddings, factor_inference, gains
from pclip.study.altered import Settings
from pclip.study.results import one, select
from pclip.study.sheet import AVERAGE


def settings(*names, **changes):
    return Settings(factors=read_vocabulary("transforms", names), **changes)


@pytest.mark.slow
def test_colour_inversion_gives_the_independent_reference_values():
    invert = settings("invert")
    data = altered.load(invert, ["invert"], 2500)["invert"]
    _, outcomes = gains.measure(invert.factors["invert"], data, invert)
    ours = [100 * outcomes[name].values.mean() for name in ("no factor", "wrong", "correct", "self-inferred")]
    assert ours == pytest.approx([35.3, 35.6, 36.4, 36.4], abs=0.7)
    inferred = factor_inference.run(factor_inference.log_odds(invert), invert)
    assert select(inferred, claim="I1", factor="invert")["value"].tolist() == pytest.approx([79.8, 80.5], abs=0.7)


def test_table_3_is_what_the_public_classifier_gives(toy_bundle, tiny):
    chosen = settings("blur", temperature=2.0)
    factor, data = chosen.factors["blur"], altered.load(chosen, ["blur"], 60)["blur"]
    scores, outcomes = gains.measure(factor, data, chosen)
    classifier, labels = pclip.Classifier(tiny, data.labels.classes, factor, temperature=2.0), data.labels.labels
    for method, known in {"wrong": {"blur": "clear"}, "correct": {"blur": "blurred"}, "self-inferred": None}.items():
        assert np.array_equal(
            outcomes[method].values, classifier.infer(data.embeddings, known).predictions.numpy() == labels
        )
    tables = list(zip(classifier.scores(data.embeddings).numpy(), labels, strict=True))
    assert scores["correct"].values == pytest.approx([table[y, 1] for table, y in tables], abs=1e-4)
    assert outcomes[gains.HOLDS].values.tolist() == [(table[y, 1] >= table).all() for table, y in tables]
    assert outcomes[gains.HOLDS_GIVEN_CLASS].values.tolist() == [table[y, 1] >= table[y, 0] for table, y in tables]


def test_the_average_is_over_factors_on_shared_images(toy_bundle):
    results = gains.run(settings("blur", "fog", images=40))
    rows = select(results, table="3", method="correct", metric="gain").set_index("factor")
    assert rows.loc[AVERAGE, "value"] == pytest.approx(rows.loc[["blur", "fog"], "value"].mean())
    assert set(rows["n"]) == {40}
    assert rows["published"].tolist() == pytest.approx([1.06, 1.70, np.nan], nan_ok=True)
    assert set(select(results, claim=["G3", "G7"])["origin"]) == {"not run"}


def test_the_oddest_random_text_is_left_out_and_decides_nothing(toy_bundle):
    toy_bundle(transform="snow")
    results = gains.run(settings("blur", "fog", "snow"))
    each = select(results, method="random", metric="gain").set_index("factor")["value"].drop(AVERAGE)
    rest = one(results, method="random" + gains.LEFT_OUT)
    assert abs(each[rest.factor] - each.median()) == pytest.approx((each - each.median()).abs().max())
    assert (rest.value, rest.claim) == (pytest.approx(each.drop(rest.factor).mean()), "")


def test_every_cell_of_tables_3_and_4_has_a_row(toy_bundle, published_cells):
    for name in read_vocabulary("transforms"):
        toy_bundle(transform=name)
    papers = Settings()
    assert published_cells("3") <= published_cells("3", gains.run(papers))
    assert published_cells("4") <= published_cells("4", factor_inference.run(factor_inference.log_odds(papers), papers))


def test_other_descriptions_have_no_published_figure(toy_bundle):
    mine = Settings(factors={"Blur": Factor("Blur", ["sharp", "fuzzy"])})
    assert gains.run(mine)["published"].isna().all()


def test_bias_and_separation_are_told_apart():
    odds = {
        ("blur", "with y"): np.array([[1.0] * 20, [2.0] * 20]),
        ("blur", "without y"): np.array([[-1.0] * 20, [2.0] * 20]),
    }
    results = select(factor_inference.run(odds, settings("blur")), factor="blur")
    for method, expected in {"with y": [50, 100, 50], "without y": [100, 100, 0]}.items():
        assert [one(results, method=method, metric=m).value for m in ("accuracy", "roc_area", "bias")] == pytest.approx(
            expected
        )


def test_each_draw_alters_another_half():
    draws = factor_inference.halves(100, 0, "blur")
    assert draws.sum(1).tolist() == [50] * 5
    assert len(np.unique([*draws, *factor_inference.halves(100, 1, "blur")], axis=0)) == 10


def test_an_image_plays_no_part_in_reading_its_own_angle():
    noise = torch.randn(5, 30, 512, generator=torch.Generator().manual_seed(0))
    truth = torch.arange(5)[:, None]
    assert (angles.nearest_mean(noise) == truth).float().mean() < 0.35
    assert (angles.nearest_mean(noise + 30 * torch.eye(5, 512)[:, None]) == truth).all()


def test_a_model_that_is_not_bundled_says_what_to_download():
    with pytest.raises(
        PclipError, match=r"no imagenet embeddings for RN50.*pclip data download imagenet.*source to images"
    ):
        gains.run(Settings(model="RN50"))


def test_files_that_cannot_be_paired_are_refused(toy_bundle):
    key = settings().key("fog")
    bundle.write(key, embeddings.embeddings_for(key, "bundle", 30))
    with pytest.raises(PclipError, match=r"other images for blur \(60\) than for fog \(30\)"):
        gains.run(settings("blur", "fog"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"factors": {"blurr": Factor("blurr", ["a", "b"])}}, "Did you mean 'blur'"),
        ({"factors": {"blur": Factor("blur", ["a", "b", "c"])}}, "needs two values"),
        ({"images": 3}, "10 or more"),
        ({"temperature": 0.0}, "positive number"),
        ({"dataset": "imagnet"}, "Did you mean 'imagenet'"),
    ],
)
def test_bad_settings(changes, message):
    with pytest.raises(PclipError, match=message):
        Settings(**changes)
