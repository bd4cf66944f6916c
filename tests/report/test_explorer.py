"""The threshold figure, on made-up scores."""

import base64
import json
import re
import zlib
from itertools import product

import numpy as np
import pytest

from pclip.errors import PclipError
from pclip.report.explorer import FALLBACK, THRESHOLDS, explorer

NAMES = ["landbird on land", "landbird on water", "waterbird on land", "waterbird on water"]
GROUP = np.random.default_rng(0).permutation(np.repeat(range(4), [2255, 2255, 642, 642]))
GROUPS, WATERBIRD, HARD = np.array(NAMES)[GROUP], GROUP > 1, NAMES[1:3]
HOSTILE = '</script><!--<script><img src="data:," onerror="window.ran = true">'


def scores(seed):
    """Scores with some on every edge, and some beyond the slider's range."""
    random = np.random.default_rng(seed)
    values = random.normal(np.array([-4, -0.5, 0.3, 3.5])[GROUP] + random.normal(0, 0.5), 2)
    special = [*THRESHOLDS, -30, 30, -np.inf, np.inf]
    values[: len(special)] = special
    return values


METHODS = [("plain CLIP", None), *product(["backgrounds", HOSTILE], [0.5, 1.0, 3.0])]
ODDS = {(name, *method): scores(seed) for seed, (name, method) in enumerate(product(["RN50", "ViT-B/16"], METHODS))}


def html(odds=ODDS):
    return explorer(odds, GROUPS, WATERBIRD, HARD).data


def payload(page):
    return json.loads(re.search('<script type="application/json">(.*?)</script>', page)[1])


def accuracies(values, threshold):
    right = (values > threshold) == WATERBIRD
    return [100 * right[group].mean() for group in (name == GROUPS for name in NAMES)]


def area(values):
    positive, negative = values[GROUP == 2, None], values[GROUP == 1]
    return 100 * ((positive > negative).mean() + (positive == negative).mean() / 2)


def test_the_counts_give_exact_accuracies_at_every_step():
    data = payload(html())
    counts = np.frombuffer(zlib.decompress(base64.b64decode(data["counts"])), "<u4").reshape(len(ODDS), 4, -1)
    assert 0 in data["thresholds"]
    assert data["areas"] == [f"{area(values):.1f}" for values in ODDS.values()]
    for i in 0, -1:
        for step, threshold in enumerate(data["thresholds"]):
            shares = [
                (each[step + 1 :] if group["waterbird"] else each[: step + 1]).sum() / group["size"]
                for each, group in zip(counts[i], data["groups"], strict=True)
            ]
            assert [100 * share for share in shares] == accuracies(list(ODDS.values())[i], threshold)


def test_a_name_stays_text():
    page = html()
    assert "<img" not in page and "<!--" not in page and page.count("</script>") == 2
    assert ["RN50", HOSTILE, "1"] in payload(page)["settings"]


def test_a_whole_chapter_of_settings_is_small():
    keys = product("abcd", map(str, range(9)), [0.5, 1, 3, 5, 10])
    assert len(html({key: scores(seed) for seed, key in enumerate(keys)}).encode()) < 150_000


@pytest.mark.parametrize(
    "change",
    [
        {"odds": {}},
        {"odds": {("a", "b", None): np.zeros(3)}},
        {"odds": {("a", "b", None): np.full(len(GROUP), np.nan)}},
        {"is_waterbird": np.roll(WATERBIRD, 1)},
        {"hard_groups": NAMES[:2]},
    ],
)
def test_bad_input_is_refused(change):
    with pytest.raises(PclipError):
        explorer(**{"odds": ODDS, "groups": GROUPS, "is_waterbird": WATERBIRD, "hard_groups": HARD} | change)


@pytest.mark.slow
def test_the_figure_by_keyboard_and_pointer(browser):
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.route("**/*", lambda route: (faults.append(route.request.url), route.abort()))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.set_content("<!doctype html>" + html() + html({("other", "plain CLIP", None): scores(99)}))
    first, second = page.locator(".pclip-explorer").all()

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def check(values, threshold, figure=first):
        figure.locator(".totals b").first.wait_for()
        each = accuracies(values, threshold)
        totals = min(each), 100 * ((values > threshold) == WATERBIRD).mean(), area(values)
        shown = figure.locator(".accuracy, .totals b").all_text_contents()
        assert [text.strip() for text in shown] == [f"{value:.1f}%" for value in (*each, *totals)]
        assert [mark.is_visible() for mark in figure.locator(".worst").all()] == [one == min(each) for one in each]

    check(ODDS["RN50", "plain CLIP", None], 0)
    assert first.get_by_label("Temperature").is_disabled()
    press("Tab", "ArrowDown", "Tab", "ArrowDown")
    check(ODDS["ViT-B/16", "backgrounds", 1], 0)
    press("Tab", "ArrowDown", "Shift+Tab", "Home", "End")  # The temperature outlasts a method that has none.
    values = ODDS["ViT-B/16", HOSTILE, 3]
    check(values, 0)
    assert first.locator("option:checked").all_text_contents() == ["ViT-B/16", HOSTILE, "3"]
    press("Tab", "Tab")
    for keys, threshold in (["ArrowRight"] * 3, 0.3), (["Home"], -8), (["End"], 8), (["Tab", "Enter"], 0):
        press(*keys)
        check(values, threshold)

    box = first.locator(".plot").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 101 / 162, box["y"] + 10)
    check(values, 2)
    page.mouse.up()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    check(values, 2)
    check(scores(99), 0, second)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("window.ran") is None and faults == []


@pytest.mark.slow
def test_without_javascript_there_is_one_sentence(browser):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(html())
    assert page.locator("body").inner_text().strip() == FALLBACK
