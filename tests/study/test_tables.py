from dataclasses import replace

import numpy as np
import pytest

import pclip
from pclip import Factor, PclipError
from pclip.datasets.vocabularies import read_vocabulary
from pclip.study import ablations, tables
from pclip.study.column import Column, Settings, label
from pclip.study.results import select

GENERAL = read_vocabulary()


def test_the_independent_reference_values():
    column = Column(Settings(temperature=3.0))
    ours = [
        100 * column.measure("", factors).values.mean() for factors in ([], [GENERAL["condition"]], [ablations.HELLO])
    ]
    assert ours == pytest.approx([66.6, 68.1, 68.0], abs=0.7)


def test_factors_are_composed_in_the_authors_order():
    assert label(Column(Settings()).ranked()[:4]) == "condition + quality + perspective + background"


def test_the_slow_rows_are_recorded_for_the_bundled_images():
    column = Column(Settings())
    for count, options in (3, {}), (3, {"temperature": 1.0}), (3, {"generic": "object"}), (4, {}):
        found = column.measure("", column.ranked()[:count], **options)
        assert (found.origin, found.values.shape) == ("recorded", (2500,))


def test_every_cell_of_tables_6_and_9_has_a_row(toy_bundle, published_cells):
    results = tables.run(Settings(draws=2))
    for table in "6", "9":
        assert published_cells(table) <= published_cells(table, results)
    assert set(select(results, dataset="imagenet", model="ViT-B-16")["origin"]) == {"computed"}
    assert set(select(results, dataset=tables.PAPERS_SETS[1:])["origin"]) == {"not run"}


def test_an_exported_set_fills_its_column_and_a_stand_in_decides_only_t2(toy_bundle):
    toy_bundle("imagenet-sketch")
    toy_bundle("pacs-sketch")
    results = tables.run(Settings(factors=read_vocabulary(only=["art", "condition", "quality"]), draws=2))
    assert set(select(results, dataset="imagenet-sketch")["origin"]) == {"computed"}
    assert set(select(results, dataset="imagenet-sketch")["claim"]) == {"", "T1", "T2", "T3", "T4", "T5"}
    assert set(select(results, dataset="pacs-sketch")["claim"]) == {"", "T2"}


def test_a_record_serves_only_its_own_settings(toy_bundle, tiny):
    settings, tool = Settings(), [GENERAL["tool"]]

    def measure(factors=tool, **changes):
        return Column(replace(settings, **changes), most_prompts=0).measure("", factors)

    assert measure().origin == "not run"
    fresh, again, data = measure(recompute=True), measure(seed=7), Column(settings).data
    assert (fresh.origin, again.origin) == ("computed", "recorded")
    predictions = pclip.Classifier(tiny, data.labels.classes, tool, temperature=5).infer(data.embeddings).predictions
    assert np.array_equal(again.values, predictions.numpy() == data.labels.labels)
    others = [measure(temperature=2.0), measure(images=30), measure([Factor("tool", ["", "with chalk"])])]
    assert {each.origin for each in others} == {"not run"}


@pytest.mark.parametrize("factor", [GENERAL["art"], Factor("side", ["left", "right"])])
def test_a_control_matches_its_factor_in_size_and_in_having_an_empty_value(factor):
    pool = ablations.pool(20, 0)
    control = ablations.matched(factor, pool)
    assert len(control.values) == len(factor.values)
    assert set(control.values) - set(pool) == set(factor.values) & {"unspecified"}


def test_the_one_step_method_over_one_template_is_plain_clip(toy_bundle, tiny):
    column = Column(Settings())
    summed = ablations.one_step_on_templates(tiny, column.data, ["a photo of a {class}."] * 2)
    assert np.array_equal(summed, column.predictions()[0])


def test_a_model_that_is_not_bundled_says_what_to_download():
    with pytest.raises(PclipError, match=r"no imagenet embeddings for RN50.*pclip data download imagenet"):
        tables.run(Settings(model="RN50"))
