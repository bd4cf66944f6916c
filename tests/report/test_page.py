"""What a chapter shows: guarded passages, tables and verdicts."""

import html
import re

import pytest
from markdown_it import MarkdownIt

from pclip import PclipError
from pclip.report import page as module
from pclip.report import verdicts
from pclip.report.page import NO_ROWS, OTHER_RUN, STRICT, Page, split
from pclip.report.prose import fill
from pclip.report.tables import table
from pclip.study.claims import claim
from pclip.study.results import AVERAGE, as_table, one

NAMES = ["`cat` **dog** _x_", "<script>alert(1)</script>", "[a](b) $x$ {index} &amp;", "a\n\n# b"]


def rows(*changes):
    row = {"table": "6", "dataset": "imagenet", "protocol": "standard", "method": "PerceptionCLIP", "factor": AVERAGE}
    row |= {"metric": "gain", "value": 0.36, "low": -0.21, "high": 0.94, "n": 2500, "origin": "computed"}
    return as_table(row | each for each in changes or [{}])


@pytest.fixture
def shown(monkeypatch):
    texts = []
    monkeypatch.setattr(module, "display", lambda output, **_: texts.append(output.data))
    monkeypatch.delenv(STRICT, raising=False)
    return texts


@pytest.mark.parametrize("name", NAMES)
def test_a_name_in_a_sentence_stays_text(name):
    rendered = MarkdownIt().render(fill("It is **{name}**.", name=name))
    assert re.findall(r"<(\w+)", rendered) == ["p", "strong"]
    assert " ".join(name.split()) in html.unescape(rendered)


def test_a_name_in_a_table_stays_text():
    text = table(rows({"method": NAMES[1], "factor": '"><b>'}), across="factor", under="method", fold=NAMES[1]).data
    assert "<script>" not in text
    assert "<b>" not in text


def test_a_list_of_names_is_read_as_the_commands_read_it():
    assert split('cat, "dog, small", cat') == ["cat", "dog, small"]


def test_a_failed_check_marks_its_passage_and_is_an_error_in_the_default_run(shown, monkeypatch):
    page, gain = Page(), one(rows())
    page.say("It gains {gain}.", gain.value > 0, gain=gain)
    page.say("It gains {gain:size}.", gain.low > 0, gain=gain)
    page.say("It gains {gain}.", gain=one(rows(), method="absent"))
    page.check(rows().low > -1)
    page.check(rows()[:0].low > -1)
    assert shown[1:] == ["It gains +0.4.", f"{OTHER_RUN}\n\nIt gains 0.4.", NO_ROWS, OTHER_RUN]
    monkeypatch.setenv(STRICT, "1")
    with pytest.raises(PclipError, match="Check 2 on “It gains"):
        page.say("It gains.", True, gain.low > 0)


def test_running_a_cell_again_replaces_its_rows_but_the_default_run_allows_no_clash(shown, monkeypatch):
    page = Page()
    page.keep(rows())
    page.keep(rows({"value": 0.5}))
    assert page.rows["value"].tolist() == [0.5]
    monkeypatch.setenv(STRICT, "1")
    page.keep(rows({"value": 0.5}))
    with pytest.raises(PclipError, match="same description"):
        page.keep(rows())


def test_a_table_gives_the_interval_the_sample_and_the_sources_figure():
    text = table(rows({"published": 0.7}, {"method": "slow", "origin": "recorded", "published": 1.25})).data
    for part in "+0.4<br><small>−0.2 to +0.9", "source: +0.7 ✓", "+0.4†", "source: +1.25<", "on 2,500 images":
        assert part in text


def test_cannot_tell_says_what_is_ruled_out_and_what_would_settle_it():
    text = verdicts.statement(claim("T1"), rows({"published": 0.5}))
    assert "cannot tell" in text
    assert "below −0.2 and above &#43;0.9" in text
    assert f"about {round(2500 * (2.8016 * 1.15 / 3.92 / 0.5) ** 2, -2):,.0f} images" in text


def test_the_scoreboard_prints_a_number_as_its_chapter_does():
    (cell,) = re.findall(r'data-column="ours">(.+?)</td>', verdicts.evidence_table(claim("T1"), rows()).data)
    board = verdicts.scoreboard(rows()).data
    assert cell in board
    assert 'href="tables.html#claim-t1"' in board
