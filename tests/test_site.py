"""The site that `make book` wrote, in Chromium, served from loopback."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urldefrag

import pandas as pd
import pytest

from pclip import paths
from pclip.report import chapters
from pclip.study.claims import claims

SITE = paths.PROJECT / "book" / "_build" / "html"
PAGES = sorted({path.stem for path in (paths.PROJECT / "book").glob("*.md")} | set(chapters.names()))
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not SITE.exists(), reason="needs make book")]


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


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
    for image in tab.locator("article img").all():
        assert len(image.get_attribute("alt").split()) >= 3, image.get_attribute("src")
        assert image.evaluate("e => getComputedStyle(e).filter") in ("none", "brightness(0.8) contrast(1.2)")
    for link in set(tab.eval_on_selector_all("a[href]", "links => links.map(each => each.href)")):
        if link.startswith(address):
            file, anchor = map(unquote, urldefrag(link.removeprefix(address)))
            assert (SITE / file).is_file(), link
            assert not anchor or f'id="{anchor}"' in (SITE / file).read_text(encoding="utf-8"), link


def test_search_finds_a_chapter(tab, address):
    tab.goto(f"{address}search.html?q=analogies")
    tab.wait_for_selector("#search-results a[href*='text-space.html']")


def test_every_claim_and_published_figure_has_a_row(published_cells):
    results = pd.read_csv(SITE / "results.csv", dtype={"table": str}).fillna({"factor": "", "claim": ""})
    assert set(results["claim"]) == {"", *claims()}
    for table in "3", "4", "6", "7", "8", "9":
        assert published_cells(table) <= published_cells(table, results)
    assert results.query("table in ['7', '8']")["value"].notna().all()
    assert set(results.query("claim == 'S4'")["published"].dropna()) == {0.3, 0.28}


def test_no_assignment_reaches_the_site():
    for path in SITE.rglob("*"):
        if path.suffix in (".html", ".ipynb", ".md", ".py", ".js", ".txt"):
            assert not any(mark in path.read_text(encoding="utf-8") for mark in ("BEGIN SOLUTION", "@test_case"))
