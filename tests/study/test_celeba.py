import numpy as np
import pandas as pd
import pytest

import pclip
from pclip import controls, paths
from pclip.datasets.celeba import CLASSES, GROUPS
from pclip.study import embeddings, records, results
from pclip.study.results import one, select
from pclip.study.slow import recorded_counts

SAMPLE = dict(zip(GROUPS, (2, 1, 2, 2), strict=True))


@pytest.fixture(scope="module")
def table():
    return select(results.read(paths.DATA / "expected.csv"), table="8")


def test_every_cell_of_table_8_is_recorded(table, published_cells):
    assert set(table["origin"]) == {"recorded"}
    for protocol in "standard", "authors' scripts":
        assert published_cells("8") <= published_cells("8", select(table, protocol=protocol))


def test_the_average_is_weighted_back_and_near_the_reference(table):
    rows = select(table, model="ViT-B-32", protocol="authors' scripts", metric="accuracy")
    plain, real = select(rows, method="plain CLIP"), select(rows, method="PerceptionCLIP", factor="gender + age + race")
    assert [one(plain).value, one(real).value] == pytest.approx([82.6, 82.2], abs=2.5)  # on another sample of the split
    each = [one(plain, group=group) for group in GROUPS]
    assert [row.n for row in each] == [1000, 1000, 1000, 176]
    expected = np.average([row.value for row in each], weights=[9585, 7396, 2443, 176])
    assert one(plain).value == pytest.approx(expected, abs=0.01)


def test_nothing_about_a_single_face_is_stored():
    assert not (paths.DATA / "embeddings" / "celeba").exists()
    found = [records.read(path).arrays for path in paths.DATA.glob("results/*celeba*")]
    assert {frozenset(arrays) for arrays in found} == {frozenset(["patterns", "counts", "population"])}
    for arrays in found:  # sorted, so the faces' order is lost
        assert np.array_equal(arrays["patterns"], np.unique(arrays["patterns"], axis=1))


def test_counts_keep_every_pairing_and_name_no_file(toy_celeba, own_data, load_tiny):
    def methods(clip):
        real = pclip.Classifier(clip, CLASSES, {"gender": ["female", "male"]})
        return {"plain": real.with_factors([]), "real": real, "gibberish": controls.gibberish(real, 3)}

    toy_celeba("csv")
    each = {clip: methods(clip) for clip in (load_tiny(), load_tiny("tiny-gelu", seed=1))}
    fresh, stored = (recorded_counts("celeba", [*each.values()], SAMPLE, recompute=again) for again in (True, False))
    direct = {pclip.load_data("celeba", clip, images=SAMPLE): own for clip, own in each.items()}
    fresh, stored, direct = (pclip.compare_backbones(found, by_group=True) for found in (fresh, stored, direct))
    assert (set(fresh["origin"]), set(stored["origin"])) == ({"computed"}, {"recorded"})
    pd.testing.assert_frame_equal(fresh.drop(columns="origin"), stored.drop(columns="origin"))
    pd.testing.assert_frame_equal(fresh, direct, atol=1.5)  # simulated bounds depend a little on the images' order
    assert fresh["value"].tolist() == pytest.approx(direct["value"].tolist())
    (path,) = records.folder().iterdir()
    assert ".jpg" not in str(records.read(path))


def test_a_readers_copy_cannot_be_exported(toy_celeba, own_data, tiny_backbones):
    toy_celeba("csv")
    with pytest.raises(ValueError, match="terms"):
        embeddings.encode_split(embeddings.key_for("celeba", None, "RN50"), export_from="mine")
    assert not own_data.exists()
