import numpy as np
import pytest

from pclip import PclipError
from pclip.encode import bundle
from pclip.study import robustness
from pclip.study.groups import MEANINGLESS, OVER_CONTROL, exact_model
from pclip.study.results import one, select


@pytest.fixture(scope="module")
def table():
    return select(robustness.run(robustness.Settings(["ViT-B/32", "ViT-H-14"], draws=2)), dataset="waterbirds")


def test_rows_agree_with_each_other(table):
    rows = select(table, model="ViT-B-32", protocol="standard")
    plain, long = select(rows, method="CLIP"), select(rows, method="PerceptionCLIP", factor="long list")
    groups = select(long[long["group"] != ""], metric="accuracy")
    assert one(long, metric="worst_group").value == pytest.approx(groups["value"].min())
    assert one(long, metric="accuracy").value == pytest.approx(np.average(groups["value"], weights=groups["n"]))
    gain, control, lead = (
        one(rows, method=method, factor="long list", metric="worst_group_gain").value
        for method in ("PerceptionCLIP", MEANINGLESS, OVER_CONTROL)
    )
    assert gain == pytest.approx(one(long, metric="worst_group").value - one(plain, metric="worst_group").value)
    assert lead == pytest.approx(gain - control)


def test_the_known_background_control_by_hand(table):
    data, clip = bundle.read(bundle.Key("waterbirds", "test", "ViT-B-32")), exact_model("ViT-B-32")
    correct = 0
    for ground in "land", "water":
        texts = clip.encode_text([f"a photo of a {bird}, on {ground}." for bird in ("landbird", "waterbird")])
        right = (data.embeddings @ texts.T).argmax(1).numpy() == data.labels.labels
        correct += right[np.isin(data.labels.groups, [f"landbird on {ground}", f"waterbird on {ground}"])].sum()
    ours = one(table, protocol="standard", method=robustness.KNOWN, metric="accuracy")
    assert ours.value == pytest.approx(100 * correct / 5794, abs=0.04)


def test_every_measurement_has_an_interval_and_the_rest_read_not_run(table):
    measured, absent = select(table, model="ViT-B-32"), select(table, model="ViT-H-14")
    assert measured[["value", "low", "high", "n"]].notna().all(axis=None)
    assert set(absent["origin"]) == {"not run"}
    assert absent["value"].isna().all()


def test_with_nothing_to_run_on_the_error_says_what_to_download():
    with pytest.raises(PclipError, match=r"ViT-H-14.*pclip data download waterbirds.*https://downloads.cs.stanford"):
        robustness.run(robustness.Settings(["ViT-H-14"]))
