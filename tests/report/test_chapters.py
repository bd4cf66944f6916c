"""The chapters' own cells, run in this process on a toy bundle, with parameters that leave gaps."""

import ast
import linecache
import re

import pytest
from IPython.display import HTML, Markdown
from PIL import Image

import pclip
from pclip.datasets.transforms import ANGLES
from pclip.report import chapters, figures, page, verdicts
from pclip.report.notebooks import LINK
from pclip.study import slow
from pclip.study.results import select

NAME = "<b>$x$"


@pytest.fixture
def execute(toy_bundle, tiny, monkeypatch):
    """Runs a chapter up to a heading, and returns its rows and all that it showed, tables included."""
    said = []

    class Place:
        def update(self, output, **_):
            said.append(output.data)

    monkeypatch.setattr(page, "display", lambda output, **_: said.append(output.data) or Place())
    monkeypatch.setattr(figures, "display", lambda _: None)
    monkeypatch.setattr(figures, "DPI", 20)
    toy_bundle(model="ViT-B-32")
    monkeypatch.setattr(pclip, "load", lambda *_, **__: tiny, raising=False)

    def run(name, until="no such heading", **parameters):
        notebook, names = chapters.source(name), {}
        for cell in notebook.cells:
            if until in cell.source:
                break
            if cell.cell_type == "code":
                tree = ast.parse(cell.source)
                monkeypatch.setitem(linecache.cache, name, (0, None, cell.source.splitlines(True), name))  # as IPython
                last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.parse("None").body[0].value
                exec(compile(tree, name, "exec"), names)
                if isinstance(value := eval(compile(ast.Expression(last), name, "eval"), names), HTML | Markdown):
                    said.append(value.data)
            if cell in chapters.tagged(notebook, "parameters"):
                assert parameters.keys() <= names.keys()
                names.update(parameters)
        text = " ".join([*said, verdicts.scoreboard(names["page"].rows).data])
        assert text.count("<table>") > 2
        assert not re.findall(r"\bnan\b|&lt;NA&gt;|\bNone\b|\{\w+\}", text)
        assert NAME not in text
        return names["page"].rows, text

    return run


def test_gains_with_other_descriptions_and_another_temperature(execute, toy_bundle, tmp_path):
    for degrees in ANGLES:
        toy_bundle(transform=f"angle-{degrees}")
    (tmp_path / "mine.toml").write_text(f'Blur = ["sharp", "{NAME}"]')
    results, text = execute("gains", vocabulary=str(tmp_path / "mine.toml"), temperature=2.0, draws=2)
    assert set(results["temperature"].dropna()) == {2}
    assert "on 60 images" in text
    assert page.OTHER_RUN in text


def test_inference_averages_over_factors_on_shared_images(execute):
    results, _ = execute("inference", "## Is the guess true", factors="blur, fog", images=40)
    rows = select(results, method="with y", metric="accuracy", group="").set_index("factor")
    assert rows.loc["average over factors", "value"] == pytest.approx(rows.loc[["blur", "fog"], "value"].mean())
    assert set(rows["n"]) == {40}


@pytest.mark.parametrize("others", ["", 'light = ["", "dark"]\nart = ["", "drawn"]'])
def test_tables_with_another_vocabulary(execute, toy_bundle, tmp_path, others):
    (tmp_path / "mine.toml").write_text(f'"{NAME}" = ["", "wet"]\n{others}')
    toy_bundle("imagenet-sketch")
    parameters = {"vocabulary": str(tmp_path / "mine.toml"), "temperature": 2.0, "draws": 2}
    results, text = execute("tables", "## Can we get more", **parameters)
    assert set(select(results, method="PerceptionCLIP", origin="computed")["temperature"]) == {2}
    assert set(select(results, dataset="imagenet-sketch")["origin"]) == {"computed"}
    assert set(select(results, dataset="imagenet-r")["origin"]) == {"not run"}
    assert "&lt;b&gt;$x$" in text


def test_slow_rows_without_a_record_are_not_run_and_their_passages_are_left_out(execute, monkeypatch):
    monkeypatch.setattr(slow, "SLOW", 100)
    results, text = execute("tables", "## Can we get more", factors="art, quality, tool", draws=2)
    assert set(select(results, table="9", dataset="imagenet")["origin"]) == {"not run"}
    assert page.NO_ROWS in text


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
    ("chapter", "until", "parameters"),
    [
        ("gains", "no such heading", {"factors": "invert", "draws": 2}),
        ("inference", "## Is the guess true", {"factors": "invert"}),
        ("tables", "## Can we get more", {"factors": "art, quality", "draws": 2}),
    ],
)
def test_own_images_in_imagenets_place(execute, own_table, own_data, chapter, until, parameters):
    results, _ = execute(chapter, until, dataset=own_table, **parameters)
    assert select(results, dataset=own_table, metric="accuracy")["n"].max() == 20
    assert not (own_data / "results").exists()


def test_a_parameter_has_one_name_and_one_type_in_every_chapter():
    kinds = {}
    for name in chapters.names():
        for parameter, value in chapters.defaults(chapters.source(name)).items():
            assert kinds.setdefault(parameter, type(value)) is type(value)
    assert not kinds.keys() & {"backbones", "bird_models", "stem", "transforms", "context", "description_sets"}


@pytest.mark.parametrize("name", [*chapters.names(), *chapters.summaries()])
def test_a_chapter_reads_in_jupyterlab_as_it_is(name):
    """No Sphinx roles, and links that lead to a file of the clone."""
    text = "\n".join(cell.source for cell in chapters.source(name).cells)
    assert not re.findall(r"\{cite|```\{|\.ipynb", text)
    for link in LINK.finditer(text):
        assert (chapters.PROJECT / ("notebooks" if link[3] == "py" else "book") / f"{link[2]}.{link[3]}").exists()
