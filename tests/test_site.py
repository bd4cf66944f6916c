"""The site that `make book` wrote, in Chromium, served from loopback."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urldefrag

import pytest

from pclip import paths
from pclip.report import book, chapters, numbers
from pclip.study import results
from pclip.study.claims import claims

SITE = paths.PROJECT / "book" / "_build" / "html"
PAGES = sorted(
    {path.stem for path in (paths.PROJECT / "book").glob("*.md")} | {*chapters.names(), *chapters.summaries()}
)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not SITE.exists(), reason="needs make book")]


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def tab(browser, address):
    """At a phone's width, in dark mode. A request to another host is stopped, and fails the test, as does an error."""
    page, faults = browser.new_page(viewport={"width": 375, "height": 800}, color_scheme="dark"), []
    page.route(lambda url: not url.startswith(address), lambda route: (faults.append(route.request.url), route.abort()))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on(
        "response", lambda response: response.status < 400 or "favicon" in response.url or faults.append(response.url)
    )
    yield page
    page.close()
    assert faults == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page(tab, address, name):
    tab.goto(f"{address}{name}.html", wait_until="networkidle")
    equations = tab.locator("article .math")
    if equations.count():
        tab.wait_for_function(
            "[...document.querySelectorAll('article .math')].every(e => e.querySelector('mjx-container'))"
        )
    assert not tab.locator("mjx-merror").count()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    cut_off = "all => all.filter(e => e.scrollWidth > e.clientWidth + 2).map(e => e.textContent.slice(0, 80))"
    assert tab.eval_on_selector_all(".pclip-table, article div.math, article div.math mjx-container", cut_off) == []
    for image in tab.locator("article img").all():
        assert image.evaluate("e => e.closest('a').href == e.src")
        assert len(image.get_attribute("alt").split()) >= 3, image.get_attribute("src")
        assert image.evaluate("e => getComputedStyle(e).filter") in ("none", "brightness(0.8) contrast(1.2)")
    for link in set(tab.eval_on_selector_all("a[href]", "links => links.map(each => each.href)")):
        if link.startswith(address):
            file, anchor = map(unquote, urldefrag(link.removeprefix(address)))
            assert (SITE / file).is_file(), link
            assert not anchor or f'id="{anchor}"' in (SITE / file).read_text(encoding="utf-8"), link


def test_the_first_screen_of_a_phone_has_the_answer(tab, address):
    tab.goto(f"{address}index.html")
    assert tab.locator(".pclip-answer").evaluate("e => e.getBoundingClientRect().bottom") < 800
    assert tab.locator("article img").evaluate("e => e.getBoundingClientRect().bottom") < 800


def test_every_claim_is_on_the_scoreboard_and_has_its_evidence_in_its_chapter(tab, address):
    tab.goto(f"{address}index.html")
    assert tab.locator(".pclip-scoreboard .pclip-badge").count() == len(claims())
    tab.goto(f"{address}gains.html")
    parts = sum(len(claim.parts) for claim in claims().values() if claim.chapter == "gains")
    assert tab.locator(".pclip-table .pclip-badge").count() == parts


def test_search_finds_a_word_a_claim_and_a_headline_number(tab, address):
    _, headline = claims()["R2"].evidence(results.read(SITE / "results.csv"))[0]
    figure = numbers.number(headline.value)
    for query, page in ("analogies", "text-space"), ("G5", "gains"), (figure, "robustness"):
        tab.goto(f"{address}search.html?q={query}")
        tab.wait_for_selector(f"#search-results a[href*='{page}.html']")


@pytest.mark.parametrize("name", chapters.names())
def test_a_chapter_opens_with_a_short_answer_and_downloads_whole(name):
    (answer,) = re.findall(
        r'class="pclip-answer[^>]*>(.+?)</div>', (SITE / f"{name}.html").read_text("utf-8"), re.DOTALL
    )
    words = re.sub(r"<.+?>", "", answer).split()
    assert len(words) <= 105
    assert sum(bool(re.match(r"[+−]?\d", word)) for word in words) <= 6
    assert not re.findall(
        r"\{cite|\]\([\w./-]+\.(?:md|py|ipynb)", (SITE / "notebooks" / f"{name}.ipynb").read_text("utf-8")
    )


def test_the_threshold_can_be_moved_by_keyboard(tab, address):
    tab.goto(f"{address}robustness.html", wait_until="networkidle")
    summary = tab.locator(".pclip-explorer [aria-live]")
    before = summary.inner_text()
    tab.locator(".pclip-explorer input[type=range]").last.press("PageUp")
    assert summary.inner_text() != before


def test_a_build_that_downloads_its_weights_loads_nothing_from_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.delenv("HF_HUB_DISABLE_PROGRESS_BARS", raising=False)
    site = book.build(["primer"], out=tmp_path / "site")
    assert any((tmp_path / "hub").rglob("*.safetensors"))
    assert not re.findall(r'<script[^>]+src="(?:https?:)?//|jupyter.widget', (site / "primer.html").read_text("utf-8"))


def test_no_assignment_reaches_the_site():
    for path in SITE.rglob("*"):
        if path.suffix in (".html", ".ipynb", ".md", ".py", ".js", ".txt"):
            assert not any(mark in path.read_text(encoding="utf-8") for mark in ("BEGIN SOLUTION", "@test_case"))
