import pytest
import scipy.stats

from pclip.datasets.descriptions import read_descriptions
from pclip.encode import bundle
from pclip.study import results, text_space
from pclip.study.class_scores import CONSISTENCY, NEAREST
from pclip.study.results import one


@pytest.fixture(scope="module")
def trial():
    """One description a species, and no scenes, to be quick."""
    few = {name: texts[:1] for name, texts in read_descriptions("model-written").items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pclip.study.class_scores.SCENES", [])
        trial = text_space.trial("cub", "ViT-B-32", text_space.Settings(descriptions={"few": few}))
        assert trial.scores
    return trial


def test_the_reference_values(trial):
    table = results.as_table(trial.correlations())
    assert one(table, method="CLIP").value == pytest.approx(46.8, abs=0.5)
    assert one(table, method=NEAREST, metric="spearman").value == pytest.approx(0.43, abs=0.03)
    assert one(table, method=text_space.CONFIDENCE, metric="spearman").value == pytest.approx(0.91, abs=0.02)
    assert one(table, method=text_space.CEILING).value == pytest.approx(0.97, abs=0.01)
    row = one(table, method=CONSISTENCY, factor="few, with the name", metric="pearson")
    assert (row.claim, row.published, row.n) == ("S4", 0.3, 200)
    assert row.value == pytest.approx(scipy.stats.pearsonr(trial.scores[row.method, row.factor], trial.accuracy)[0])


def test_errors_that_go_to_the_nearest_class_by_hand(trial):
    nearest = (trial.space.plain @ trial.space.plain.T).argsort(1)[:, -2].numpy()
    wrong = trial.predictions != trial.labels
    expected = 100 * (trial.predictions == nearest[trial.labels])[wrong].mean()
    assert one(results.as_table(trial.confusions()), method=text_space.ERRORS).value == pytest.approx(expected)


def test_waterbirds_has_the_same_species(trial):
    birds = text_space.by_species(bundle.read(bundle.Key("waterbirds", "test", "ViT-B-32")))
    assert birds.labels.classes == trial.data.labels.classes
