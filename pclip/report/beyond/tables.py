"""The chapter's tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from IPython.display import HTML
from markupsafe import Markup

from pclip.report.page import Rows, cell, head, listing, table
from pclip.study.beyond import default, imagenet, predictors, worst_group
from pclip.study.beyond.additive import SAME_PROMPTS
from pclip.study.beyond.targets import (
    ADDITIVE,
    ALL_FACTORS,
    BATCH,
    CHOSEN,
    CROPPED,
    DESCRIBED,
    EXACT,
    HELD_OUT,
    IMAGES,
    LOWEST,
    MEAN,
    NAMES,
    ONCE,
    OURS,
)
from pclip.study.groups import ENSEMBLE, MEANINGLESS, PERCEPTION, PLAIN, SINGLE
from pclip.study.results import distinct, select
from pclip.study.sheet import over

Selection = Mapping[str, Any]
METHODS = {
    PLAIN: "plain CLIP",
    PERCEPTION: "PerceptionCLIP, long list",
    worst_group.NO_SPECIES: "ours, no species",
    OURS: "ours",
}
STEPS = {
    SINGLE: {"method": SINGLE},
    ENSEMBLE: {"method": ENSEMBLE},
    "+ captions": {"method": OURS, "factor": ONCE},
    "+ four crops": {"method": OURS, "factor": CROPPED},
    "+ balancing": {"method": OURS, "factor": BATCH},
}


def _cell(results: pd.DataFrame, digits: int, *selections: Selection) -> str:
    """The one row that the selections leave, or a dash."""
    columns = {"group": ""} | {name: value for each in selections for name, value in each.items()}
    found = list(select(results, **columns).itertuples())
    if len(found) > 1:
        raise AssertionError(f"several rows have {columns}")
    return cell(found[0], digits=digits) if found else "–"


def _grid(
    results: pd.DataFrame,
    lines: Mapping[str, Selection | None],
    columns: Mapping[str, Selection],
    caption: str,
    digits: int = 1,
) -> HTML:
    """A cell for each line and column. A line that selects nothing is a heading."""
    rows = Rows(
        label if line is None else [label.strip(), *(_cell(results, digits, line, each) for each in columns.values())]
        for label, line in lines.items()
    )
    return table(["", *columns], rows, caption)


def _sizes(rows: pd.DataFrame, unit: str = "images") -> str:
    return listing(f"{same['n'].max():,} {unit} of {name}" for name, same in rows.groupby("dataset", sort=False))


def backbones(rows: pd.DataFrame) -> list[str]:
    return [model for model in distinct(select(rows, metric="worst_group"), "model") if model not in (MEAN, LOWEST)]


def groups(results: pd.DataFrame, dataset: str) -> HTML:
    """The worst group and the average, for each method and backbone."""
    rows, lines = select(results, dataset=dataset, metric=["worst_group", "accuracy"]), dict[str, Selection | None]()
    ran = distinct(select(rows, metric="worst_group"), "method")
    labels = {name: label for name, label in ({PLAIN: "", ENSEMBLE: ENSEMBLE} | METHODS).items() if name in ran}
    for space, (heading, metric) in enumerate([("Worst group", "worst_group"), ("Average", "accuracy")]):
        lines[heading] = None
        lines |= {label + " " * space: {"method": name, "metric": metric} for name, label in labels.items()}
    columns = {model: {"model": model} for model in backbones(rows)}
    columns |= {"Mean": {"model": MEAN}} if MEAN in set(rows["model"]) else {}
    weighted = " Averages are weighted by the groups' full sizes." * (dataset == "celeba")
    return _grid(rows, lines, columns, f"In per cent of {_sizes(rows)}, with 95% intervals.{weighted}")


def each_group(results: pd.DataFrame) -> HTML:
    rows = select(results, dataset="waterbirds", method=OURS, metric="accuracy", group=distinct(results, "group"))
    columns = {
        head(f"{n:,} images", group): {"group": group} for group, n in rows.groupby("group")["n"].first().items()
    }
    lines = {model: {"model": model} for model in distinct(rows, "model")}
    return _grid(rows, lines, columns, "Our recipe's accuracy on each group, in per cent, with 95% intervals.")


def ablation(results: pd.DataFrame) -> HTML:
    rows = select(results, dataset="waterbirds", metric=["worst_group", "worst_group_gain", "gain"])
    rows = rows[(rows["model"] == MEAN) != (rows["metric"] == "worst_group")]
    models = backbones(rows)
    body = [
        [
            name.replace(OURS, "the whole recipe"),
            *(
                _cell(results, 1, {"dataset": "waterbirds", "model": model, "method": name, "metric": "worst_group"})
                for model in models
            ),
            *(
                _cell(rows, 1, {"model": MEAN, "method": over(name, OURS), "metric": metric})
                for metric in ("worst_group_gain", "gain")
            ),
        ]
        for name in (OURS, *worst_group.ABLATIONS)
    ]
    header = ["", *models, head("mean change in", "worst group"), head("mean change in", "average")]
    return table(header, body, f"The worst group on each backbone, and paired changes, on {_sizes(rows)}.")


def additive(results: pd.DataFrame, prompts: Mapping[str, int]) -> HTML:
    rows, ours = select(results, dataset="imagenet"), {"method": ADDITIVE, "factor": ALL_FACTORS}
    labels = {SINGLE: SINGLE, EXACT: EXACT, ADDITIVE: "all 11, additive", MEANINGLESS: f"all 11, {MEANINGLESS}"}
    body = [
        [
            label,
            f"{prompts[name]:,}",
            *(
                _cell(rows, 2, ours if name == ADDITIVE else {"method": name}, {"metric": metric})
                for metric in ("accuracy", "gain")
            ),
            _cell(rows, 2, ours, {"method": over(ADDITIVE, name), "metric": "gain"}),
        ]
        for name, label in (labels | {name: name for name in (SAME_PROMPTS, ENSEMBLE)}).items()
    ]
    header = ["", "Prompts a class", "Accuracy", "Gain over one template", "Additive's lead"]
    return table(header, body, f"In per cent of {_sizes(rows)}, with 95% intervals. Differences are paired.")


def steps(results: pd.DataFrame) -> HTML:
    rows = select(results, dataset=["imagenet", imagenet.DEVELOPMENT], metric=["accuracy", "gain"])
    *each_image, (last, batch) = STEPS.items()
    lines: dict[str, Selection | None] = {"Each image alone, encoded once": None, **dict(each_image[:-1])}
    lines |= {"Each image alone, encoded four times": None, **dict(each_image[-1:])}
    lines |= {"The whole unlabelled batch, each image encoded four times": None, last: batch}
    lines |= {name: {"method": name} for name in imagenet.WITHOUT}
    columns = {
        "Accuracy": {"dataset": "imagenet", "metric": "accuracy"},
        "Gain over one template": {"dataset": "imagenet", "metric": "gain"},
        "Gain on the development set": {"dataset": imagenet.DEVELOPMENT, "metric": "gain"},
    }
    caption = f"In per cent of {_sizes(rows)}. The last three lines each leave one part out of the whole recipe."
    return _grid(rows, lines, columns, caption, 2)


def elsewhere(results: pd.DataFrame) -> HTML:
    sets = select(results, method=over(default.BALANCED, ENSEMBLE)).query(f"dataset != '{imagenet.DEVELOPMENT}'")
    note = Markup("{}<br><small>{}, n = {:,}</small>")
    lines: dict[str, Selection] = {
        note.format(row.dataset, row.model, row.n): {"dataset": row.dataset, "model": row.model}
        for row in sets.itertuples()
    }
    columns = {
        head("accuracy of", ENSEMBLE): {"method": ENSEMBLE, "metric": "accuracy"},
        head("their gain over", "one template"): {"method": ENSEMBLE, "metric": "gain"},
        head("gain over them of", "additive"): {"method": over(ADDITIVE, ENSEMBLE)},
        head("gain over them of", "balancing"): {"method": over(default.BALANCED, ENSEMBLE)},
    }
    return _grid(results, lines, columns, "In percentage points, with 95% intervals. Differences are paired.")


def _scores(variants: bool = False) -> dict[str, Selection | None]:
    lines: dict[str, Selection | None] = {}
    for sees, ours in (NAMES, "recognition"), (DESCRIBED, "familiarity"), (IMAGES, "expected recall"):
        labels = {
            predictors.BEFORE[sees]: predictors.BEFORE[sees].removesuffix(f" on {IMAGES}"),
            OURS: Markup("<b>{}</b>").format(ours),
        }
        labels |= {predictors.RECOGNITION: "its first term alone"} if sees == DESCRIBED else {}
        lines[f"From {sees}"] = None
        lines |= {label: {"method": name, "factor": sees} for name, label in labels.items()}
        if variants and sees == DESCRIBED:
            lines |= {
                f"familiarity, {each} only": {"method": OURS, "factor": f"{sees}, {each}"} for each in predictors.SETS
            }
    return lines


def ranking(results: pd.DataFrame) -> HTML:
    rows, (first, second) = select(results, dataset="cub", metric="spearman"), predictors.MODELS
    parts = {CHOSEN: "chosen on", HELD_OUT: "other half", "": "all"}
    columns = {head(first, label): {"model": first, "group": part} for part, label in parts.items()}
    columns |= {head(second, parts[part]): {"model": second, "group": part} for part in list(parts)[1:]}
    caption = f"Spearman's correlation with accuracy over {_sizes(rows, 'species')}, or half of them. Ours are in bold."
    return _grid(rows, _scores(variants=True), columns, caption, 2)


def ranking_elsewhere(results: pd.DataFrame) -> HTML:
    names = {
        default.UNBALANCED: ("cub", "unbalanced"),
        predictors.APART: ("cub", "other images"),
        "waterbirds": ("waterbirds", "species"),
        "imagenet": ("imagenet", "classes"),
    }
    rows = select(results, dataset=list(names), model=predictors.MODELS[0], metric="spearman")
    columns = {head(*label): {"dataset": name} for name, label in names.items()}
    return _grid(rows, _scores(), columns, f"The same for {predictors.MODELS[0]}, over {_sizes(rows, 'classes')}.", 2)
