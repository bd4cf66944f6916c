"""The chapter's sentences about results. Both their numbers and their verdicts come from the rows."""

from typing import Any

import pandas as pd

from pclip.report.page import estimate, listing, number
from pclip.report.tables.rows import composed, main, singles
from pclip.report.wording import by_sign, decided, fine, if_run, matched, sample, signs, verdict, versus
from pclip.study import ablations
from pclip.study.claims import STAND_INS, claims, direction
from pclip.study.groups import ENSEMBLE, MEANINGLESS, PERCEPTION, SINGLE
from pclip.study.interventions import Change
from pclip.study.results import NOT_RUN, distinct, one, select
from pclip.study.sheet import AVERAGE, over
from pclip.study.tables import (
    OVER_ENSEMBLE,
    OVER_FEWER,
    OVER_OTHERS,
    PAPERS_SETS,
    SOFTENED_WITH_Y,
    SOFTENED_WITHOUT_Y,
    UNSOFTENED,
)

OVER_CONTROL = over(PERCEPTION, MEANINGLESS)


def mean(results: pd.DataFrame, method: str) -> Any:
    """A gain, averaged over the single factors."""
    return one(main(results), method=method, factor=AVERAGE, metric="gain")


def each(results: pd.DataFrame, method: str) -> pd.DataFrame:
    """A gain for each single factor."""
    return main(results, method=method, factor=singles(main(results)), metric="gain")


def absent(results: pd.DataFrame) -> list[str]:
    return distinct(main(results, dataset=PAPERS_SETS, method=SINGLE, origin=NOT_RUN), "dataset")


def judged(results: pd.DataFrame, *names: str) -> str:
    """Verdicts on the chapter's own data set, whose numbers stand beside them."""
    own = select(results, dataset=results["dataset"].iloc[0])
    return " ".join(verdict(own, name, "backbone" if name == "G1" else "comparison") for name in names)


def unrecorded(rows: pd.DataFrame) -> str:
    """Which of these rows were too slow to compute."""
    names = distinct(select(rows, origin=NOT_RUN), "factor")
    return f" Some rows of {listing(names)} have no record for these settings, and `--recompute` computes them." * bool(
        names
    )


def answer(results: pd.DataFrame) -> str:
    missing = f"Not run: {listing(absent(results))}." * bool(absent(results)) + unrecorded(main(results))
    return (
        f"{judged(results, 'G1')} The 80 templates gain {fine(one(main(results), method=ENSEMBLE, metric='gain'))} "
        f"points over one. {judged(results, 'T1')} The average single factor gains "
        f"{fine(mean(results, PERCEPTION))}. {too_small(results)} An “inconclusive” is no evidence against the "
        "paper.\n\n"
        f"**Meaningless suffixes gain {fine(mean(results, MEANINGLESS))}.** {explanation(results)}.\n\n"
        f"On more factors and on temperature: {judged(results, 'T3', 'T4', 'T5')}\n\n"
        f"{judged(results, 'T6')} The ensemble and the one-step method agree on {estimate(agreement(results))} per "
        f"cent of images, where our test asks for {claims()['T6'].threshold:g}.\n\n{verdict(results, 'T2')} "
        f"{best_factor(results)}\n\n"
        f"{missing} Brackets hold 95% intervals, on {sample(results)} unless stated."
    )


def explanation(results: pd.DataFrame) -> str:
    lead = mean(results, OVER_CONTROL)
    return f"Real values differ from meaningless ones by {fine(lead)}, " + by_sign(
        lead,
        "so what the words mean does add something",
        "so what the words mean is not what earns the gain",
        f"so for the average single factor here, meaning adds at most about {lead.high:.2f} points, and perhaps "
        "nothing",
    )


def baselines(results: pd.DataFrame) -> str:
    rows = select(results, dataset=results["dataset"].iloc[0], method=ENSEMBLE, metric="gain")
    gains = listing(
        f"{fine(row)} with {row.model} ({row.n:,} images)" for row in rows.dropna(subset="value").itertuples()
    )
    text = f"**The 80 templates** gain {gains}. {judged(results, 'G1')}"
    quoted = select(results, model="ViT-B-32", method=[SINGLE, ENSEMBLE], metric="accuracy").dropna(
        subset=["value", "published"]
    )
    if len(quoted):
        ours, theirs = listing(map(estimate, quoted.itertuples())), listing(map(number, quoted["published"]))
        text += (
            f" The paper's §3 gives {theirs} as ViT-B/32's two accuracies. We measure {ours} for that model, and our "
            f"intervals hold {matched(quoted)}. Its own Table 6 suggests that §3's figures are ViT-B/16's."
        )
    return text


def table_6(results: pd.DataFrame) -> str:
    column = main(results, table="6")
    steps = zip(
        select(column, method=OVER_FEWER, metric="gain").itertuples(), ("second", "third", "fourth"), strict=False
    )
    added = [f"{fine(row)} for the {nth}" for row, nth in steps if row.origin != NOT_RUN]
    three = select(column, method=OVER_ENSEMBLE, factor=composed(column)[1:2], metric="gain").dropna(subset="value")
    accuracies = select(column, metric="accuracy")
    parts = [
        baselines(results),
        f"**A single factor** is {signs(each(results, PERCEPTION), 'factor')}, against the single template. Their "
        f"average, which counts as one more comparison, gains {fine(mean(results, PERCEPTION))}. "
        f"{judged(results, 'T1')}",
        f"**Adding a factor** changes accuracy by {listing(added)}. {judged(results, 'T3')}" * bool(added),
        *(
            f"**Three factors against the 80 templates** is {versus(x)}. {judged(results, 'T4')}"
            for x in three.itertuples()
        ),
        f"Our intervals hold {matched(accuracies)} of the published accuracies that we measured."
        * bool(accuracies["published"].count())
        + unrecorded(accuracies),
    ]
    return "\n\n".join(parts)


def controls(results: pd.DataFrame) -> str:
    words = one(main(results), method=ablations.UNRELATED, metric="gain")
    real, control, lead = (mean(results, method) for method in (PERCEPTION, MEANINGLESS, OVER_CONTROL))
    if lead.low > 0:
        consequence = "The paper's account may hold for that part of the gain."
    elif control.value >= max(real.value, 0):
        consequence = (
            "Here the single factors do no better than suffixes that describe nothing, so their gains are no evidence "
            "that CLIP perceived a context. That does not show that context never helps. The gains chapter tests it "
            "on images that are known to have one."
        )
    else:
        consequence = "These rows therefore do not establish the paper's account."
    return (
        f"Averaged over factors, real values gain {fine(real)} and meaningless suffixes {fine(control)}. Against their "
        f"controls, the real values are {signs(each(results, OVER_CONTROL), 'factor')}. Real words that say nothing of "
        f"the image (“hello”, “world” and “!”, with the empty suffix) gain {fine(words)}.\n\n"
        "**What this does to the paper's explanation.** If perception earned the gain, real values would beat the "
        f"control. {explanation(results)}. {consequence}"
    )


def temperature(results: pd.DataFrame) -> str:
    methods = {"with y": SOFTENED_WITH_Y, "without y": SOFTENED_WITHOUT_Y}
    gains = {way: one(main(results), method=over(name, UNSOFTENED), metric="gain") for way, name in methods.items()}
    sentences = [if_run(row, f"Softening {way} changes accuracy by {versus(row)}.") for way, row in gains.items()]
    return " ".join([*sentences, judged(results, "T5")]) + unrecorded(main(results, method=list(methods.values())))


def uniform(results: pd.DataFrame) -> str:
    """What is left at the sweep's end."""
    column = main(results, method=ablations.SWEEP_OVER_1, temperature=max(ablations.TEMPERATURES))
    ends = [f"{fine(row)} with {row.factor}" for row in column.dropna(subset="value").itertuples()]
    text = f"Ignoring the inference, in place of trusting it fully, changes accuracy by {listing(ends)}."
    return text * bool(ends) + unrecorded(column)


def agreement(results: pd.DataFrame) -> Any:
    return one(main(results), method=ablations.ONE_STEP_TEMPLATES, metric="agreement")


def variants(results: pd.DataFrame) -> str:
    column = main(results)
    same = one(column, method=ablations.ONE_STEP, metric="agreement")
    hard, averaged = (one(column, method=over(name, PERCEPTION)) for name in ("top 1", ablations.AVERAGED))
    return unrecorded(select(column, method=ablations.ONE_STEP)) or (
        f"At temperature 1 the one-step and two-step methods should be one method, and they agree on {estimate(same)} "
        f"per cent of images. Committing to the likeliest context changes accuracy by {fine(hard)}. Averaging the "
        f"same prompts, which infers nothing and costs one vector a class, changes it by {fine(averaged)}."
    )


def special_case(results: pd.DataFrame) -> str:
    lead = one(main(results), method=over(ablations.ONE_STEP_TEMPLATES, ENSEMBLE))
    return (
        f"On the 80 templates, the two make the same prediction for {estimate(agreement(results))} per cent of images. "
        f"{judged(results, 'T6')} The one-step method's accuracy differs from the ensemble's by {fine(lead)} points."
    )


def intervention(titles: list[str], changes: list[Change], shown: Change) -> str:
    before, after = (shown.classes[int(each.argmax())] for each in (shown.before, shown.after))
    effect = (
        f"changes the answer from **{before}** to **{after}**" if shown.flips else f"leaves the answer at **{before}**"
    )
    return (
        f"For the picture “{titles[shown.image]}”, fixing {shown.factor} at “{shown.value}” {effect}. This is a chosen "
        f"example: we tried every value on every picture, and {sum(each.flips for each in changes)} of those "
        f"{len(changes)} interventions changed a prediction. It shows that the lever works, and not that it helps."
    )


def fill_in(results: pd.DataFrame) -> str:
    """The commands that fill the columns that were not run."""
    model = results["model"].iloc[0]
    each_set = [
        f"pclip data download {name}\npclip embed {name} --model {model} --images 2500 --export\n"
        f"pclip book tables -p dataset {name} -p model {model} --recompute"
        for name in absent(results)
    ]
    return "\n\n".join([*each_set, f"pclip book tables -p model {model}  # then, all columns together"])


def best_factor(results: pd.DataFrame) -> str:
    return " ".join(
        f"On {row.dataset}{', a stand-in' * (row.dataset in STAND_INS)} ({row.n:,} images), the accuracy with "
        f"{row.factor} minus that with the best other factor is {estimate(row)}."
        for row in decided(results, "T2").itertuples()
    )


def stand_in(results: pd.DataFrame) -> str:
    found = main(results, dataset=list(STAND_INS), metric="gain").dropna(subset="value")
    if not len(found):
        return "The bundle has no PACS embeddings for this model."
    alone = select(found, method=PERCEPTION, factor=singles(main(results))).sort_values(
        "value", ascending=False, kind="stable"
    )
    text = ""
    for lead in select(found, method=OVER_OTHERS).itertuples():
        sketches = select(alone, dataset=lead.dataset)
        rank = 1 + (sketches["value"] > one(sketches, factor=lead.factor).value).sum()
        reply = {"supported": "Yes", "contradicted": "No"}.get(direction(lead.low, lead.high), "This sample cannot say")
        top = listing(f"{row.factor} at {estimate(row)}" for row in sketches.head(3).itertuples())
        text = (
            f"**Is `art` the best factor on sketches? {reply}.** It ranks {rank} of {len(sketches)}. The largest "
            f"gains are {top}. {best_factor(results)} {verdict(results, 'T2')}\n\n"
        )
    return f"{text}The average single factor is {signs(select(found, method=PERCEPTION, factor=AVERAGE), 'domain')}."


def too_small(results: pd.DataFrame) -> str:
    needed = main(results, metric="images_needed")
    if not len(needed):
        return ""
    return (
        f"Our sample has a four-in-five chance or better of showing {(needed['value'] <= needed['n']).sum()} of the "
        f"{len(needed)} differences that we take from the paper. With 50,000 images, that would be "
        f"{(needed['value'] <= 50_000).sum()}."
    )


def resolution(results: pd.DataFrame) -> str:
    gains, averaged = each(results, PERCEPTION), mean(results, PERCEPTION)
    half, step = ((gains["high"] - gains["low"]) / 2).median(), gains["value"].sort_values().diff().median()
    order = f" Neighbours in the ranking are about {step:.1f} points apart, so read little into their order."
    return (
        f"A single factor's gain is known to about ±{half:.1f} points here, and the average over factors to "
        f"±{(averaged.high - averaged.low) / 2:.1f}.{order * bool(step < half)} {too_small(results)} An “inconclusive” "
        "on a difference that is too small for the sample is no evidence against the paper."
    )
