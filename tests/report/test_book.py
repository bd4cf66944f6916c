"""One real build, with other parameters and awkward names."""

import re
from importlib.metadata import version

import nbformat
import pandas as pd
import pytest

from pclip import PclipError
from pclip.report import book, chapters, notebooks

NAME = "=<script>alert($x$)</script>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    (folder / "mine.toml").write_text(f'"{NAME}" = ["on land", "at sea"]')
    typed = {"models": "vit-b/32", "vocabulary": str(folder / "mine.toml"), "temperature": "2", "draws": "2"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PCLIP_REPOSITORY", "https://me:secret@github.com/some-one/pclip.git")
        return book.build(["robustness"], list(typed.items()), out=folder / "site")


@pytest.fixture(scope="module")
def results(site):
    return pd.read_csv(site / "results.csv", dtype={"table": str})


def text(site, page):
    return (site / f"{page}.html").read_text(encoding="utf-8")


def test_results_have_the_documented_columns_and_follow_the_parameters(results):
    columns = "claim table dataset model protocol method factor group temperature metric value low high n published"
    assert list(results.columns) == [*columns.split(), "origin"]
    ours = results.query("method == 'PerceptionCLIP' and dataset != 'celeba' and table == '7'")
    assert ours.groupby("protocol")["temperature"].agg(set)[["standard", "inferred"]].tolist() == [{2}, {1}]
    assert ours["published"].isna().all()
    assert ours.groupby("dataset")["origin"].agg(set).tolist() == [{"computed"}, {"not run"}]


def test_the_scoreboard_quotes_the_results_and_says_what_was_changed(site, results):
    (gap,) = results.query("claim == 'R1'")["value"]
    for page in "robustness", "index":
        assert f'data-column="ours">{gap:.1f}<' in text(site, page)
    assert "temperature = 2.0" in text(site, "index")


def test_passages_that_the_parameters_outdate_are_marked(site):
    assert "A passage is left out here" in text(site, "robustness")


def test_the_parameters_cell_shows_the_values_used_once(site):
    notebook = nbformat.read(site / "notebooks" / "robustness.ipynb", 4)
    assert chapters.defaults(notebook)["temperature"] == 2
    assert not chapters.tagged(notebook, "injected-parameters")


def test_users_names_stay_text(site, results):
    assert set(results.query("dataset != 'celeba'")["factor"].dropna()) == {f"'{NAME}"}
    assert "&lt;script&gt;alert" in text(site, "robustness")
    for page in "index", "robustness":
        assert "<script>alert" not in text(site, page)


def test_the_site_loads_nothing_from_elsewhere(site):
    for page in site.glob("*.html"):
        assert not re.findall(r'<(?:script|link|img)[^>]+(?:src|href)="(?:https?:)?//', text(site, page.stem))
    assert (site / re.search(r'src="(_static/mathjax/[^"?]+)', text(site, "primer"))[1]).exists()
    assert "waterbird" in (site / "searchindex.js").read_text(encoding="utf-8")


def test_with_a_repository_a_chapter_opens_in_colab_and_installs_itself(site):
    page = text(site, "robustness")
    assert "colab.research.google.com/github/some-one/pclip/blob/gh-pages/notebooks/robustness.ipynb" in page
    assert "mybinder.org/v2/gh/some-one/pclip/" in page
    assert "%pip" not in page
    notebook = nbformat.read(site / "notebooks" / "robustness.ipynb", 4)
    (cell,) = chapters.tagged(notebooks.for_download(notebook, "a/b", "c0ffee"), "install")
    assert '"pclip[book] @ git+https://github.com/a/b@c0ffee"' in cell.source
    assert "https://some-one.github.io/pclip/primer.html" in nbformat.writes(notebook)
    assert "secret" not in page + nbformat.writes(notebook)
    assert "Colab" not in notebooks.buttons("robustness", None, "")


def test_the_site_says_how_it_was_built_and_documents_the_library(site):
    assert f"torch {version('torch')}" in text(site, "notes")
    assert 'id="pclip.Classifier.predict"' in text(site, "api")


def test_a_chapter_that_was_not_run_says_so(site):
    assert "has not been run" in text(site, "primer")


def test_a_failed_chapter_gives_its_own_message_and_leaves_the_site(site):
    before = text(site, "index")
    with pytest.raises(PclipError, match=r"^Unknown model 'ViT-B32'"):
        book.build(["primer"], [("model", "ViT-B32")], out=site)
    assert text(site, "index") == before


def test_someone_elses_folder_is_not_written_over(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(PclipError, match="holds other files"):
        book.build(out=tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"
