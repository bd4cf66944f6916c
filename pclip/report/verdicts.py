"""A claim's verdict as its chapter shows it, and the scoreboard of them all."""

import math
from typing import Any

import pandas as pd
from IPython.display import HTML
from markupsafe import Markup

from pclip.report import numbers
from pclip.report.prose import fill
from pclip.report.tables import cell, grid
from pclip.study.claims import CANNOT_TELL, Claim, Part, claims

HEADINGS = {
    "gains": "Telling CLIP the context",
    "inference": "Inferring the context",
    "tables": "Accuracy on ordinary photographs",
    "robustness": "Spurious cues",
    "text-space": "Reading accuracy from text",
    "elsewhere": "Other domains",
}


def badge(verdict: str) -> Markup:
    return Markup('<span class="pclip-badge {}">{}</span>').format(verdict.replace(" ", "-"), verdict)


def statement(claim: Claim, results: pd.DataFrame) -> str:
    """In Markdown. Where a part is open, it says what the data rule out, and what sample would settle it."""
    verdict = claim.verdict(results)
    text = fill("**Verdict: {verdict}.** Claim {c.id} ({c.source}): {c.says} {c.note}", verdict=verdict, c=claim)
    if open_parts := [(part, row) for part, row in claim.evidence(results) if part.verdict(row) == CANNOT_TELL]:
        part, row = open_parts[0]
        needed = part.sample_needed(row)
        text += fill(
            "For the {measure}, our data rule out values below {low} and above {high}.",
            measure=part.measure,
            low=numbers.bound(row.low, row.metric),
            high=numbers.bound(row.high, row.metric),
        ).join(["\n\n", " "])
        if math.isfinite(needed):
            text += fill(
                "If {whose} is right, it would take about {needed:,.0f} {sampled} to settle this.",
                whose="our estimate" if math.isnan(row.published) else "the source's figure",
                needed=float(f"{needed:.2g}"),
                sampled=claim.sampled,
            )
    return text


def evidence_table(claim: Claim, results: pd.DataFrame) -> HTML:
    lines = [
        [_measure(claim, part, row), _test(part), numbers.published(row), _ours(row), badge(part.verdict(row))]
        for part, row in claim.evidence(results)
    ]
    caption = f"Ranges are 95% intervals, on n {claim.sampled}." if any("<small>" in line[3] for line in lines) else ""
    return HTML(grid(["", "must be", "source", "ours", "this part"], lines, caption) if lines else "<p></p>")


def search_terms(claim: Claim, results: pd.DataFrame) -> list[str]:
    """The claim's id and its numbers, which the site's search would not find in a table."""
    figures = [(numbers.number(row.value, row.metric), numbers.published(row)) for _, row in claim.evidence(results)]
    return list(dict.fromkeys([claim.id, *(text.lstrip("+−") for pair in figures for text in pair if text)]))


def scoreboard(results: pd.DataFrame) -> HTML:
    """A line for each claim, with the numbers of its first part and a link to its evidence."""
    lines: list[Any] = []
    for chapter in dict.fromkeys(claim.chapter for claim in claims().values()):
        lines.append(HEADINGS.get(chapter, chapter))
        for claim in (claim for claim in claims().values() if claim.chapter == chapter):
            says = Markup('<a href="{}.html#claim-{}">{}</a>').format(chapter, claim.id.lower(), claim.says)
            small, figures = claim.note, ["", ""]
            for part, row in claim.evidence(results)[:1]:
                small, figures = f"Shown: the {part.measure}. {claim.note}", [numbers.published(row), _ours(row)]
            name = Markup("{}<br><small>{}. {}</small>").format(says, claim.id, small)
            lines.append([name, badge(claim.verdict(results)), *figures])
            for part, row in claim.evidence(results):
                if part.headline:
                    also = Markup("<small>{}. Also: the {}.</small>").format(claim.id, part.measure)
                    lines.append([also, "", numbers.published(row), _ours(row)])
    caption = (
        "Ranges are 95% intervals, on n images or, for the post's claims, n classes. Accuracies and shares are in per "
        "cent, and gains are in points. A dagger marks a recorded result. Follow a claim's link for all its parts."
    )
    return HTML(grid(["Claim", "verdict", "source", "ours"], lines, caption, "pclip-scoreboard"))


def _ours(row: Any) -> Markup:
    return cell(row, with_size=row.low != row.high, with_published=False)


def _measure(claim: Claim, part: Part, row: Any) -> str:
    """A part that is tested on several data sets names each."""
    words = part.measure[0].upper() + part.measure[1:]
    return f"{words}, on {row.dataset}" if isinstance(part.where.get("dataset"), list) else words


def _test(part: Part) -> str:
    above, below = (f"{bound:g}".replace("-", "−") for bound in (part.above, part.below))
    if math.isinf(part.above):
        return f"below {below}"
    return f"above {above}" if math.isinf(part.below) else f"{above} to {below}"
