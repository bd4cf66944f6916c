import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pclip import paths
from pclip.datasets.celeba import GROUPS
from pclip.study import celeba, embeddings, results
from pclip.study.results import one, select


@pytest.fixture(scope="module")
def table():
    return results.as_table(celeba.rows(celeba.MODELS, 1.0, 0, recompute=False))


@given(st.integers(0, 999))
def test_counts_keep_every_pairing_and_nothing_else(seed):
    rng = np.random.default_rng(seed)
    outcomes, groups = rng.random((3, 40)) < 0.7, rng.choice(GROUPS, 40)
    again, regrouped = celeba.from_counts(celeba.to_counts(outcomes, groups))
    assert sorted(zip(regrouped, *again, strict=True)) == sorted(zip(groups, *outcomes, strict=True))


def test_every_cell_of_table_8_is_recorded(table, published_cells):
    assert set(table["origin"]) == {"recorded"}
    for protocol in "standard", celeba.AUTHORS.name:
        assert published_cells("8") <= published_cells("8", select(table, protocol=protocol))


def test_the_average_is_weighted_back_and_near_the_reference(table):
    rows = select(table, model="ViT-B-32", protocol=celeba.AUTHORS.name, metric="accuracy")
    each = [one(rows, factor="", group=group) for group in GROUPS]
    assert [row.n for row in each] == [1000, 1000, 1000, 176]
    expected = np.average([row.value for row in each], weights=[9585, 7396, 2443, 176])
    assert one(rows, factor="").value == pytest.approx(expected)
    for factor, reference in ("", 82.6), (celeba.ALL_THREE, 82.2):  # on another sample of the same split
        assert one(rows, factor=factor, method=["CLIP", "PerceptionCLIP"]).value == pytest.approx(reference, abs=2.5)


def test_nothing_about_a_single_face_is_stored():
    assert not (paths.DATA / "embeddings" / "celeba").exists()
    assert {frozenset(np.load(path)) for path in paths.DATA.glob("results/celeba*")} == {
        frozenset(["counts", "population", "header"])
    }


def test_a_readers_copy_fills_other_settings_and_cannot_be_exported(toy_celeba, own_data, tiny, monkeypatch):
    monkeypatch.setattr(embeddings, "model", lambda *_: tiny)
    assert set(results.as_table(celeba.rows(["RN50"], 2.0, 0, recompute=True))["origin"]) == {"not run"}
    toy_celeba("csv")
    fresh, stored = (results.as_table(celeba.rows(["RN50"], 2.0, 0, recompute)) for recompute in (True, False))
    celeba.encoded.cache_clear()
    assert set(fresh["origin"]) == {"computed"}
    assert fresh["value"].tolist() == stored["value"].tolist()
    with pytest.raises(ValueError, match="terms"):
        embeddings.encode_split(embeddings.key_for("celeba", None, "RN50"), export_from="mine")
