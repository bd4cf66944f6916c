"""The chapter's tables."""

import pandas as pd
from IPython.display import HTML
from markupsafe import Markup

from pclip.report.page import TICK, Rows, badge, beside_published, cell, head, listing, number, table
from pclip.report.robustness.rows import by_group, lines, measured, protocols
from pclip.report.scoreboard import METRIC_NAMES
from pclip.study.claims import STANDARD, direction
from pclip.study.groups import LEVELS, MEANINGLESS, OVER_CONTROL, PERCEPTION, PLAIN
from pclip.study.results import GAINS, NOT_RUN, distinct, one, select
from pclip.study.robustness import KNOWN, KNOWN_OVER_WRONG, WRONG
from pclip.study.waterbirds import MINORITY


def sample(results: pd.DataFrame) -> str:
    return f"{results['n'].max():,} test images, with 95% intervals"


def beside_paper(results: pd.DataFrame) -> HTML:
    """Table 7 or 8 three times over: as published, under the standard protocol, and under the one meant to match."""
    (standard, other), rows = (name for name in distinct(results, "protocol") if " + " not in name), Rows()
    for model in distinct(results, "model"):
        rows.append(model)
        for label, columns in lines(results).items():
            row = [label]
            for metric in LEVELS:
                first, second = (
                    beside_published(one(results, model=model, protocol=protocol, metric=metric, **columns))
                    for protocol in (standard, other)
                )
                row += [*first, second[1]]
            rows.append(row)
    heads = [
        head(METRIC_NAMES[metric], source)
        for metric in LEVELS
        for source in ("paper", standard, other.removesuffix(" scripts"))
    ]
    return table(["", *heads], rows, f"Accuracy (%) on {sample(results)}. {TICK}")


def groups(results: pd.DataFrame, protocol: str) -> HTML:
    """Each group's accuracy."""
    found = by_group(results, protocol=protocol, metric="accuracy")
    sizes, rows = found.groupby("group")["n"].first(), Rows()
    for model in distinct(found, "model"):
        rows.append(model)
        for label, columns in lines(results).items():
            rows.append([label, *(cell(one(found, model=model, group=group, **columns)) for group in sizes.index)])
    heads = [Markup("{}<br><small>{:,} images</small>").format(group, n) for group, n in sizes.items()]
    return table(["", *heads], rows, f"Accuracy (%) under the {protocol} protocol, with 95% intervals.")


def gains(results: pd.DataFrame) -> HTML:
    """PerceptionCLIP's gains, each with its direction."""
    rows = Rows()
    for (model, factor), same in measured(results, method=PERCEPTION, metric=GAINS).groupby(
        ["model", "factor"], sort=False
    ):
        pair = [one(same, metric=metric) for metric in GAINS]
        rows.append(
            [f"{model}, {factor}", *(part for row in pair for part in (cell(row), badge(direction(row.low, row.high))))]
        )
    caption = f"Points gained over plain CLIP under the standard protocol, paired on {sample(results)}."
    return table(["", "Gain in average", "", "Gain in worst group", ""], rows, caption)


def controls(results: pd.DataFrame, protocol: str) -> HTML:
    """Every control's gains, and PerceptionCLIP's lead over meaningless suffixes."""
    found, rows = measured(results, protocol=protocol, metric=GAINS), Rows()
    models = distinct(found, "model")
    kinds = [(method, "") for method in (KNOWN, WRONG, KNOWN_OVER_WRONG) if method in found["method"].to_numpy()]
    kinds += [(method, f) for f in distinct(found, "factor") for method in (PERCEPTION, MEANINGLESS, OVER_CONTROL)]
    for metric in GAINS:
        rows.append(METRIC_NAMES[metric].capitalize())
        for method, factor in kinds:
            same = select(found, method=method, factor=factor, metric=metric)
            label = ": ".join(filter(None, [factor, method]))
            rows.append([label, *(cell(one(same, model=model)) for model in models)])
    caption = (
        f"Points gained, over plain CLIP unless stated, under the {protocol} protocol, paired on {sample(results)}."
    )
    return table(["", *models], rows, caption)


def changes(results: pd.DataFrame) -> HTML:
    """The worst group under each single change of protocol."""
    found, rows = measured(results, protocol=protocols(results), metric="worst_group"), Rows()
    for model in distinct(found, "model"):
        rows.append(model)
        for label, columns in lines(results).items():
            same = select(found, model=model, **columns)
            ours = {row.protocol: beside_published(row) for row in same.itertuples()}
            rows.append(
                [label, ours[STANDARD][0], *(ours[name][1] if name in ours else "–" for name in protocols(results))]
            )
    heads = [protocol.removeprefix("standard + ") for protocol in protocols(results)]
    return table(
        ["", "paper", *heads],
        rows,
        f"Worst-group accuracy (%) on {sample(results)}. The middle columns each make one change.",
    )


def scripts(found: pd.DataFrame) -> HTML:
    """The check against the authors' scripts."""
    rows = Rows()
    for label, columns in lines(found).items():
        each = [one(found, group=group, **columns) for group in MINORITY]
        worst = one(found, metric="worst_group", **columns)
        rows.append([label, *map(cell, each), number(worst.value, digits=2), number(worst.published, digits=2)])
    sizes = listing(f"{one(found, group=group, method=PLAIN).n} of {group}" for group in MINORITY)
    caption = f"ViT-B-32's accuracy (%) on training images ({sizes}), with 95% intervals."
    if (found["origin"] == NOT_RUN).any():
        caption += " These settings have no record: with the images, `--recompute` fills the missing rows."
    return table(["", *MINORITY, "The lower", "Published"], rows, caption)
