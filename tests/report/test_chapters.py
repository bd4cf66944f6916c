"""The ImageNet chapters' own cells, run in this process on a toy bundle, with parameters that leave gaps."""

import re

import pytest
from PIL import Image

from pclip.datasets.transforms import ANGLES
from pclip.report import chapters, figures, page, scoreboard
from pclip.study import robustness, text_space
from pclip.study.column import Column
from pclip.study.results import as_table, select

NAME = "<b>$x$"


@pytest.fixture
def execute(toy_bundle, monkeypatch):
    """Runs a chapter, and returns its rows and all that it said."""
    said = []

    class Place:
        def update(self, html, **_):
            said.append(html.data)

    monkeypatch.setattr(page, "display", lambda html, **_: said.append(html.data) or Place())
    monkeypatch.setattr(figures, "display", lambda _: None)
    monkeypatch.setattr(figures, "DPI", 20)

    def run(name, **parameters):
        notebook, names = chapters.source(name), {}
        for cell in notebook.cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
            if cell in chapters.tagged(notebook, "parameters"):
                assert parameters.keys() <= names.keys()
                names.update(parameters)
        text = " ".join([*said, scoreboard.page(names["results"], {})])
        assert not re.findall(r"\bnan\b|&lt;NA&gt;|\bNone\b|of none|\b0 of 0\b|(?:by|on|gains?|is) not run", text)
        return names["results"], text

    return run


@pytest.mark.parametrize("chapter", ["gains", "inference"])
def test_other_descriptions_and_another_temperature(execute, toy_bundle, tmp_path, chapter):
    for degrees in ANGLES:
        toy_bundle(transform=f"angle-{degrees}")
    (tmp_path / "mine.toml").write_text(f'blur = ["sharp", "{NAME}"]')
    results, text = execute(chapter, descriptions=str(tmp_path / "mine.toml"), temperature=2.0)
    assert set(results["temperature"].dropna()) == {2}
    assert "60 images of imagenet" in text
    assert NAME not in text


@pytest.mark.parametrize("others", ["", 'light = ["", "dark"]\nart = ["", "drawn"]'])
def test_another_vocabulary_and_temperature(execute, toy_bundle, tmp_path, others):
    if others:
        toy_bundle("pacs-sketch")
    (tmp_path / "mine.toml").write_text(f'"{NAME}" = ["", "wet"]\n{others}')
    results, text = execute("tables", vocabulary=str(tmp_path / "mine.toml"), temperature=2.0, draws=2)
    ours = select(results, method="PerceptionCLIP")
    assert set(ours["temperature"]) == {2}
    assert ours["published"].isna().all()
    assert "&lt;b&gt;$x$" in text
    assert NAME not in text


def test_a_stand_in_as_the_data_set_with_slow_rows_unrecorded(execute, toy_bundle, monkeypatch):
    toy_bundle("pacs-sketch")
    monkeypatch.setattr(Column.__init__, "__defaults__", (400,))
    parameters = {"dataset": "PACS-sketch", "factors": "art, quality", "temperature": 1.0, "draws": 2}
    results, text = execute("tables", **parameters)
    assert "art + quality have no record" in text
    assert "T5" not in set(results["claim"])


@pytest.fixture
def own_table(tmp_path, photos):
    """Twenty rows in ten classes and two groups. For plumbing only."""
    lines = ["path,label,group"]
    for i in range(20):
        Image.open(photos[i % 3]).resize((40, 30 + i)).save(tmp_path / f"{i}.png")
        lines.append(f"{i}.png,{NAME if i < 2 else f'thing {i // 2}'},{'odd' if i % 2 else 'even'}")
    (tmp_path / "mine.csv").write_text("\n".join(lines))
    return str(tmp_path / "mine.csv")


@pytest.mark.parametrize(
    ("chapter", "parameters"),
    [
        ("gains", {"transforms": "invert"}),
        ("inference", {"transforms": "invert"}),
        ("tables", {"factors": "art, quality", "draws": 2}),
    ],
)
def test_own_images_in_imagenets_place(execute, own_table, own_data, chapter, parameters):
    results, text = execute(chapter, dataset=own_table, **parameters)
    assert select(results, dataset=own_table, metric="accuracy")["n"].max() == 20
    assert NAME not in text
    assert not (own_data / "results").exists()


def test_own_images_beside_waterbirds_and_cub(toy_bundle, own_table):
    rows = as_table(robustness.own_rows("ViT-B-16", robustness.Settings(draws=2, own_data=own_table)))
    assert set(select(rows, metric="accuracy", method="CLIP")["group"]) == {"", "odd", "even"}
    assert (select(rows, metric="worst_group_gain").eval("high - low") > 20).all()
    trial = text_space.trial(own_table, "ViT-B-16", text_space.Settings())
    assert select(as_table(trial.correlations()), metric="spearman")["n"].tolist() == [10] * 4
