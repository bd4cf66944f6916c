"""The chapter's sentences about results. Both their numbers and their verdicts come from the rows."""

from typing import Any

import pandas as pd

from pclip.report.page import estimate, listing
from pclip.report.wording import by_sign, fine, if_run, signs
from pclip.study.beyond import default, imagenet, predictors, worst_group
from pclip.study.beyond.additive import SAME_PROMPTS
from pclip.study.beyond.targets import (
    ADDITIVE,
    ALL_FACTORS,
    BATCH,
    CROPPED,
    DESCRIBED,
    EACH_BACKBONE,
    EXACT,
    HELD_OUT,
    IMAGES,
    LOWEST,
    MEAN,
    NAMES,
    ONCE,
    OURS,
    answered,
    outcome,
)
from pclip.study.groups import ENSEMBLE, MEANINGLESS, PERCEPTION, PLAIN
from pclip.study.results import NOT_RUN, distinct, one, select
from pclip.study.sheet import over


def _birds(results: pd.DataFrame, method: str, metric: str = "worst_group") -> Any:
    return one(results, dataset="waterbirds", model=MEAN, method=method, metric=metric)


def _backbones(results: pd.DataFrame, method: str, metric: str, dataset: str = "waterbirds") -> pd.DataFrame:
    rows = select(results, dataset=dataset, method=method, metric=metric, group="")
    return rows[~rows["model"].isin([MEAN, LOWEST])]


def _imagenet(results: pd.DataFrame, method: str, factor: str = "") -> Any:
    return one(results, dataset="imagenet", method=method, factor=factor, metric="gain")


def _cub(results: pd.DataFrame, sees: str, method: str = OURS, **columns: str) -> Any:
    return one(results, **{"dataset": "cub", "model": predictors.MODELS[0], "method": method, "factor": sees} | columns)


def answer(results: pd.DataFrame) -> str:
    missed = [
        f"{target.question}, {target.measure}"
        for target, row in answered(results)
        if outcome(row, target.least) == "missed"
    ]
    exact = _imagenet(results, over(ADDITIVE, EXACT), ALL_FACTORS)
    text, images = (fine(_cub(results, sees, group=HELD_OUT)) for sees in (DESCRIBED, IMAGES))
    once, cropped, batch = (estimate(_imagenet(results, OURS, name)) for name in (ONCE, CROPPED, BATCH))
    return (
        f"**Waterbirds' worst group** is {estimate(_birds(results, OURS))} per cent over the backbones, against "
        f"{estimate(_birds(results, PERCEPTION))} for the paper's method. That takes a list of species. Without it, we "
        f"reach {estimate(_birds(results, worst_group.NO_SPECIES))}.\n\n"
        f"**On ImageNet,** captions and templates gain {once} points over one template, with four crops {cropped}, and "
        f"with the unlabelled batch {batch}. "
        + if_run(exact, f"All 11 factors, added up, differ from the paper's four by {estimate(exact)}.")
        + f"\n\n**The accuracy of CUB's held-out species** is ranked at {text} from text, and at {images} from "
        "unlabelled images.\n\n"
        + (
            f"**We miss {len(missed)} of our targets** ({'; '.join(missed)})."
            if missed
            else "No estimate misses its target, but see the table below for the intervals."
        )
        + " Brackets hold 95% intervals."
    )


def groups(results: pd.DataFrame) -> str:
    each, mean = _backbones(results, OURS, "worst_group"), _birds(results, OURS)
    lowest = min(each.itertuples(), key=lambda row: row.value)
    bare = _backbones(results, worst_group.NO_SPECIES, "gain")
    pairs = zip(
        *(_backbones(results, method, "worst_group").itertuples() for method in (worst_group.NO_SPECIES, PERCEPTION)),
        strict=True,
    )
    behind = [
        f"on {ours.model}, at {estimate(ours)} against {estimate(theirs)}"
        for ours, theirs in pairs
        if ours.value < theirs.value
    ]
    return (
        f"The worst group's mean is {estimate(mean)}, against {estimate(_birds(results, PLAIN))} for plain CLIP. It is "
        f"lowest on {lowest.model}, at {estimate(lowest)}, so the target of {EACH_BACKBONE:g} on each backbone is "
        f"**{outcome(lowest, EACH_BACKBONE)}**. Against plain CLIP, the average is "
        f"{signs(_backbones(results, OURS, 'gain'), 'backbone')}.\n\n"
        f"**Without the species list,** the worst group's mean is {estimate(_birds(results, worst_group.NO_SPECIES))}, "
        f"and the average is {signs(bare, 'backbone')}."
        + f" That recipe's worst group is behind the paper's method {'; and '.join(behind)}."
        * bool(behind)
    )


def ablation(results: pd.DataFrame) -> str:
    losses = [_birds(results, over(name, OURS), "worst_group_gain") for name in worst_group.ABLATIONS]
    parts = [
        name.removeprefix("without ") for name, row in zip(worst_group.ABLATIONS, losses, strict=True) if row.high < 0
    ]
    return f"Of the three parts, these clearly raise the mean worst group: {listing(parts)}."


def faces(results: pd.DataFrame) -> str:
    worst, average = (
        _backbones(results, worst_group.NO_SPECIES, metric, "celeba") for metric in ("worst_group_gain", "gain")
    )
    if not len(worst):
        return "CelebA has no record for these backbones."
    verdict = "It carries over." if (worst["low"] > 0).all() else "It does not carry over."
    return (
        f"**{verdict}** Against plain CLIP, the worst group is {signs(worst, 'backbone')}. The average is "
        f"{signs(average, 'backbone')}."
    )


def additive(results: pd.DataFrame) -> str:
    rivals = {
        EXACT: "the exact four-factor row",
        MEANINGLESS: MEANINGLESS,
        SAME_PROMPTS: "the plain average of its own prompts",
    }
    verbs: dict[str, list[str]] = {}
    for name, label in (rivals | {ENSEMBLE: f"the {ENSEMBLE}"}).items():
        if (row := _imagenet(results, over(ADDITIVE, name), ALL_FACTORS)).origin != NOT_RUN:
            verbs.setdefault(by_sign(row, "beats", "loses to", "cannot be told from"), []).append(label)
    sentences = (f"It **{verb}** {listing(labels)}." for verb, labels in verbs.items())
    gain = fine(_imagenet(results, ADDITIVE, ALL_FACTORS))
    return " ".join([f"The additive method gains {gain} points over one template.", *sentences])


def steps(results: pd.DataFrame) -> str:
    changes = [
        f"{fine(_imagenet(results, over(name, OURS)))} {name}"
        for name in [*imagenet.WITHOUT, imagenet.WITHOUT_BALANCING]
    ]
    return (
        f"Captions add {fine(_imagenet(results, over(OURS, ENSEMBLE), ONCE))} points to the {ENSEMBLE}, at no cost for "
        f"each image. The whole recipe's accuracy changes by {listing(changes)}."
    )


def elsewhere(results: pd.DataFrame) -> str:
    rows = select(results[results["dataset"] != imagenet.DEVELOPMENT], metric="gain", group="")
    ours, added, balanced = (
        select(rows, method=name) for name in (ENSEMBLE, over(ADDITIVE, ENSEMBLE), over(default.BALANCED, ENSEMBLE))
    )
    chosen_on = one(results, dataset=imagenet.DEVELOPMENT, method=over(ADDITIVE, ENSEMBLE))
    losses = distinct(ours[ours["high"] < 0], "dataset")
    return (
        f"Against one template, and counting CelebA's backbones, the default is {signs(ours)}."
        + f" It loses on {listing(losses)}, so measure on your own images if you can." * bool(losses)
        + f"\n\nAgainst the default, the additive method is {signs(added)}. On the development images, which made the "
        f"choice, it was at {estimate(chosen_on)}. Balancing is {signs(balanced)}."
    )


def ranking(results: pd.DataFrame) -> str:
    def lead(sees: str) -> str:
        row = _cub(results, sees, over(OURS, predictors.BEFORE[sees]), group=HELD_OUT)
        return f"{fine(row)} from {sees}"

    whole, first = (_cub(results, DESCRIBED, name, group=HELD_OUT) for name in (OURS, predictors.RECOGNITION))
    overfit = (
        f" There, familiarity's first term alone scores {fine(first)}, above the whole. So the other two terms may "
        "have fitted the half that chose them. We keep what was chosen, since switching now would be tuning on the "
        "test."
    )
    return (
        f"On the other half, which played no part in the choice, familiarity scores {fine(whole)} and expected recall "
        f"{fine(_cub(results, IMAGES, group=HELD_OUT))}.{overfit * (first.value > whole.value)}\n\n"
        f"On that half, our paired gains over the earlier scores are {listing(map(lead, (NAMES, DESCRIBED, IMAGES)))}."
    )


def ranking_elsewhere(results: pd.DataFrame) -> str:
    unbalanced, apart = (_cub(results, IMAGES, dataset=name) for name in (default.UNBALANCED, predictors.APART))
    names = _cub(results, NAMES, dataset="imagenet", metric="spearman")
    return (
        f"Expected recall scores {fine(unbalanced)} on unbalanced classes, and {fine(apart)} for images that it has "
        "not seen. On ImageNet, names alone give "
        f"{fine(names)}{by_sign(names, '', '', ', which **cannot be told from guessing**')}."
    )
