"""The chapter's sentences about results. Both their numbers and their verdicts come from the rows."""

from typing import Any

import pandas as pd

from pclip.report.page import estimate, listing
from pclip.report.wording import by_sign, fine, matched, sample, signs, verdict, versus
from pclip.study import angles as turned
from pclip.study.claims import covers
from pclip.study.contexts import CORRECT, NONE, RANDOM, WRONG
from pclip.study.gains import HOLDS, HOLDS_GIVEN_CLASS, INFERRED, LEFT_OUT, METHODS, RANDOM_SHARE
from pclip.study.results import NOT_RUN, distinct, one, select
from pclip.study.saliency import AREA
from pclip.study.sheet import AVERAGE, over


def mean(results: pd.DataFrame, method: str, metric: str = "gain") -> Any:
    return one(results, factor=AVERAGE, method=method, metric=metric)


def each(results: pd.DataFrame, method: str | list[str], metric: str = "gain") -> pd.DataFrame:
    """A row for each factor."""
    rows = select(results, table=["fig3", "3"], method=method, metric=metric)
    return rows[rows["factor"] != AVERAGE]


def answer(results: pd.DataFrame) -> str:
    return (
        f"{verdict(results, 'G2')} The correct description raises the true class's score by "
        f"{fine(mean(results, over(CORRECT, NONE), 'score_gain'))} over none. But Eq. 4.2, read image by image, "
        f"holds for {estimate(mean(results, HOLDS, 'share'))} per cent of images.\n\n"
        f"{verdict(results, 'G4')} Stating the correct value changes accuracy by {versus(mean(results, CORRECT))}. "
        f"Stating the wrong one changes it by {fine(mean(results, WRONG))}.\n\n"
        f"{verdict(results, 'G5')} That tests whether random text earns less, not whether it earns half. It changes "
        f"accuracy by {versus(mean(results, RANDOM))}, and the correct description leads it by "
        f"{fine(mean(results, over(CORRECT, RANDOM)))}. {fragility(results)}\n\n"
        f"{verdict(results, 'G6')} Inferring the value differs from being told it by "
        f"{fine(mean(results, over(INFERRED, CORRECT)))}.\n\n"
        f"{verdict(results, 'G3')} {naming(results)}\n\n"
        f"{verdict(results, 'G7')} {moved(results, CORRECT, NONE, 'The correct background')}\n\n"
        f"Brackets hold 95% intervals. Gains are points of accuracy, averaged over {len(each(results, CORRECT))} "
        f"factors, on {sample(each(results, CORRECT))}."
    )


def scores(results: pd.DataFrame) -> str:
    leads = {name: over(CORRECT, name) for name in (NONE, WRONG, RANDOM)}
    names = {NONE: "no description", WRONG: "the wrong one", RANDOM: "random text"}
    averages = listing(f"{names[name]} by {fine(mean(results, lead, 'score_gain'))}" for name, lead in leads.items())
    rows = each(results, list(leads.values()), "score_gain")
    lower = [
        f"{names[name]} for {listing(factors)}"
        for name, lead in leads.items()
        if (factors := distinct(select(rows[rows["high"] < 0], method=lead), "factor"))
    ]
    return (
        f"Averaged over factors, the correct description leads {averages}. {verdict(results, 'G2')} Factor by factor, "
        f"it is {signs(rows, above='higher', below='lower')}."
        + f" It loses to {'; and to '.join(lower)}."
        * bool(lower)
    )


def equation(results: pd.DataFrame) -> str:
    given = each(results, HOLDS_GIVEN_CLASS, "share").sort_values("value")
    least, most = (next(rows.itertuples()) for rows in (given, given[::-1]))
    span = f", from {estimate(least)} for {least.factor} to {estimate(most)} for {most.factor}" * (len(given) > 1)
    return (
        f"As stated, Eq. 4.2 holds for **{estimate(mean(results, HOLDS, 'share'))} per cent** of the altered images. "
        "It cannot hold more often than CLIP finds the class, so here is the kinder reading too. With the true class "
        f"given, the correct value beats the wrong one for {estimate(mean(results, HOLDS_GIVEN_CLASS, 'share'))} per "
        f"cent{span}. So the equation describes a tendency, not a law."
    )


def gains(results: pd.DataFrame) -> str:
    return (
        f"**Correct against none.** The average gain is {versus(mean(results, CORRECT))}. Taken one at a time, it is "
        f"{signs(each(results, CORRECT), 'factor')}.\n\n"
        f"**Correct against wrong.** The wrong value gains {versus(mean(results, WRONG))}. The correct one leads it by "
        f"{fine(mean(results, over(CORRECT, WRONG)))}. {verdict(results, 'G4')}\n\n"
        f"**Inferred against correct.** The inferred value gains {versus(mean(results, INFERRED))}. It differs from "
        f"the correct one by {fine(mean(results, over(INFERRED, CORRECT)))}. {verdict(results, 'G6')}"
    )


def random_text(results: pd.DataFrame) -> str:
    lead = mean(results, over(CORRECT, RANDOM))
    text = (
        f"**{by_sign(lead, 'Yes, on average', 'No, it loses', 'We cannot tell')}.** Random text gains "
        f"{versus(mean(results, RANDOM))}. The correct description leads it by {versus(lead)}. "
        f"{verdict(results, 'G5')} Taken one at a time, it is {signs(each(results, over(CORRECT, RANDOM)), 'factor')}."
    )
    every, rest = (about_half(results, method) for method in (RANDOM_SHARE, RANDOM_SHARE + LEFT_OUT))
    return f"{text}{every}\n\n{fragility(results)}{rest}"


def about_half(results: pd.DataFrame, method: str) -> str:
    return "".join(
        f" Random text then earns {estimate(share, 0)} per cent of the correct description's gain, an interval that "
        f"{'holds' if share.low <= 50 <= share.high else 'misses'} the paper's “about half”."
        for share in select(results, method=method).itertuples()
    )


def fragility(results: pd.DataFrame) -> str:
    return "".join(
        f"**How much rests on one random string?** The most unusual is {rest.factor}'s, which changes accuracy by "
        f"{fine(one(results, table='3', method=RANDOM, factor=rest.factor, metric='gain'))}. Leaving that factor out, "
        f"a choice made after seeing it, random text gains {fine(rest)} and the correct description leads by "
        f"{fine(one(results, method=over(CORRECT, RANDOM) + LEFT_OUT))}."
        for rest in select(results, method=RANDOM + LEFT_OUT).itertuples()
    )


def figures(results: pd.DataFrame) -> str:
    rows = each(results, METHODS, "accuracy").dropna(subset="published")
    if not len(rows):
        return "The paper has no figures for these settings."
    missed = rows.assign(distance=rows["value"] - rows["published"])[~covers(rows)]
    where = listing(
        f"{factor} ({len(some)} of them, off by {some['distance'].mean():+.1f} points on average)".replace("-", "−")
        for factor, some in missed.groupby("factor", sort=False)
    )
    return (
        f"Our intervals hold **{matched(rows)}** of Table 3's accuracies, and {matched(each(results, METHODS))} of its "
        "gains." + f" The accuracies that they miss are those of {where}." * bool(len(missed))
    )


def naming(results: pd.DataFrame) -> str:
    named = one(results, method=turned.NAMED)
    if named.origin == NOT_RUN:
        return "The bundle has no turned images for this model and data set."
    return (
        f"CLIP names the angle of a turned image in {estimate(named)} per cent of cases ({named.n} images at each of "
        f"{len(turned.ANGLES)} angles), where chance is {100 / len(turned.ANGLES):.0f}."
    )


def angles(results: pd.DataFrame) -> str:
    read, gain = (one(results, method=x) for x in (turned.READ_OUT, over(turned.RIGHT_ANGLE, turned.OTHER_ANGLES)))
    text = f"{naming(results)} {verdict(results, 'G3')}"
    if read.origin == NOT_RUN:
        return text
    held = read.low > one(results, method=turned.NAMED).high
    return (
        f"{text} Stating the true angle in place of another changes classification accuracy by {estimate(gain)} points."
        "\n\nIs the angle in the image's embedding at all? Matching each image to the nearest of the angles' "
        f"mean embeddings, made from the other images, finds it in {estimate(read)} per cent of cases."
        + " So the embedding keeps more of the angle than these descriptions can reach."
        * held
    )


def moved(results: pd.DataFrame, method: str, baseline: str, subject: str) -> str:
    rows = select(results, table="fig4", method=over(method, baseline)).dropna(subset="value")
    if not len(rows):
        return "Saliency has no record for these settings."
    by_model = listing(f"{estimate(row)} points for {row.model}" for row in rows.itertuples())
    return f"{subject} changes the share of saliency on the bird by {by_model} ({rows['n'].max()} images)."


def saliency(results: pd.DataFrame) -> str:
    rows = select(results, table="fig4").dropna(subset="value")
    if not len(rows):
        return verdict(results, "G7")
    leads, focus = (select(rows, method=over(*pair)) for pair in ((CORRECT, RANDOM), (NONE, AREA)))
    by_model = listing(f"{estimate(row)} for {row.model}" for row in leads.itertuples())
    outside = listing(f"{100 - row.value:.0f}% for {row.model}" for row in select(rows, method=CORRECT).itertuples())
    above = listing(f"{estimate(row)} points for {row.model}" for row in focus.itertuples())
    return (
        f"First, do the maps find the bird at all? With no context, the share inside the box differs from a uniform "
        f"map's by {above}.\n\n"
        f"{moved(results, CORRECT, NONE, 'The correct background')} {moved(results, RANDOM, NONE, 'Random text')} "
        f"The correct background leads random text by {by_model}. {verdict(results, 'G7')}\n\n"
        "Against the wrong background, the correct one is "
        f"{signs(select(rows, method=over(CORRECT, WRONG)), 'backbone')}. For scale, the share that still lies outside "
        f"the box is {outside}."
    )
