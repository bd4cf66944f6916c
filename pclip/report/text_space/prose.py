"""The chapter's sentences about results. Both their numbers and their verdicts come from the rows."""

from typing import Any

import pandas as pd

from pclip.report.page import estimate, listing, number
from pclip.report.wording import counts, decided, fine, matched, signs, verdict
from pclip.study import analogies
from pclip.study.class_scores import CONSISTENCY, CONSISTENCY_COSINE, NEAREST
from pclip.study.groups import PLAIN
from pclip.study.results import distinct, one, select
from pclip.study.text_space import CEILING, CENTRAL, COMMONEST, DISTINCT, ERRORS, OFFSET, OWN_NAME, SWAPPED, Trial


def span(rows: pd.DataFrame, digits: int = 2) -> str:
    """The least and the greatest of some results."""
    least, most = (choose(rows.itertuples(), key=lambda row: row.value) for choose in (min, max))
    ends = estimate(least, digits), estimate(most, digits)
    return ends[0] if ends[0] == ends[1] else "between {} and {}".format(*ends)


def each_model(rows: pd.DataFrame, digits: int = 2) -> str:
    return listing(f"{estimate(row, digits)} for {row.model}" for row in rows.itertuples())


def correlated(rows: pd.DataFrame) -> str:
    return signs(rows, above="above zero", below="below zero").replace("not clearly different", "not clear of zero")


def cub(results: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    return select(results, dataset="cub", **columns)


def accuracy(results: pd.DataFrame, trial: Trial) -> str:
    rows, wrong = cub(results, method=PLAIN), (trial.accuracy == 0).sum()
    return (
        f"On {rows['n'].max():,} images, accuracy in per cent is {each_model(rows, 1)}. The average hides a great "
        f"deal: {trial.sheet.model} is never right on {wrong} of the {len(trial.accuracy)} species, and right at "
        f"least nine times in ten on {(trial.accuracy >= 0.9).sum()}.\n\n"
        f"A species has about {trial.images.mean():.0f} images, so its accuracy is itself noisy. Even a perfect "
        "predictor would correlate with the measured accuracies at no more than "
        f"{each_model(cub(results, method=CEILING))}. That is the **ceiling** for any score made from text."
    )


def centre(results: pd.DataFrame) -> str:
    return (
        f"{verdict(results, 'S1')} The share of species whose plain prompt is the most central is "
        f"{span(select(results, method=CENTRAL), 1)} per cent. Its distance from the mean is "
        f"{span(select(results, method=OFFSET))} times a description's. A weaker reading is that the descriptions' "
        "mean is nearer to its own species' plain prompt than to any other. That holds for "
        f"{span(select(results, method=OWN_NAME), 1)} per cent."
    )


def own_structure(results: pd.DataFrame) -> str:
    rows = decided(results, "S2")
    strongest = max(rows.itertuples(), key=lambda row: abs(row.value))
    used = f" ({strongest.factor})" * bool(strongest.factor)
    return (
        f"{verdict(results, 'S2')} Little is not nothing: the correlation is {correlated(rows)}. The strongest is "
        f"{fine(strongest)}, for {strongest.model}'s “{strongest.method}”{used}."
    )


def by_naming(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    named = rows["factor"].str.endswith("with the name")
    return rows[named], rows[~named]


def relations(results: pd.DataFrame) -> str:
    named, nameless = by_naming(cub(results, method=CONSISTENCY, metric=["pearson", "spearman"]))
    text = (
        f"{verdict(results, 'S3', 'backbone')} Spearman's correlation is {each_model(decided(results, 'S3'))}.\n\n"
        f"{verdict(results, 'S4')} With the name in the descriptions, Spearman's is "
        f"{span(select(named, metric='spearman'))}. Without it, it is {span(select(nameless, metric='spearman'))}. "
        f"As a cosine, it is {span(cub(results, method=CONSISTENCY_COSINE, metric='spearman'))}."
    )
    if named["published"].count():
        text += (
            f"\n\n**The post's figures** lie within {matched(nameless)} of ViT-B-32's intervals without the name, and "
            f"{matched(named)} with it. The intervals are wide and its descriptions were others, so a match may be "
            "luck."
        )
    return text


def partial(results: pd.DataFrame) -> str:
    named, nameless = by_naming(cub(results, method=CONSISTENCY, metric="partial_spearman"))
    swapped = cub(results, method=SWAPPED, metric="spearman")
    own = cub(results, method=CONSISTENCY, factor=swapped["factor"].iloc[0], metric="spearman")
    return (
        f"Once the distance is allowed for, the dot product's correlation is {span(named)} with the name, which is "
        f"{correlated(named)}. Without the name it is {span(nameless)}, which is {correlated(nameless)}.\n\n"
        f"As a control, we gave each species another's descriptions, and kept its name. Spearman's correlation is then "
        f"{each_model(swapped)}, against {each_model(own)} with its own. Whatever survives that swap comes from the "
        "names alone."
    )


def confusions(results: pd.DataFrame, trial: Trial) -> str:
    return (
        "On CUB, the per cent of species whose commonest error is the nearest class is "
        f"{each_model(cub(results, method=COMMONEST), 1)}. That class draws {span(cub(results, method=ERRORS), 1)} per "
        "cent of all errors, where a class "
        f"picked at random would draw {number(100 / (len(trial.accuracy) - 1))}."
    )


def conclusions(results: pd.DataFrame) -> str:
    errors = cub(results, method=ERRORS)
    elsewhere = " Yet most errors go to some other class." if (errors["high"] < 50).all() else ""
    return (
        f"**1. A class's own structure has minimal impact.** As S2, this is {counts(decided(results, 'S2'))}.\n\n"
        "**2. The relation between nearest classes is crucial.** As S3 and S4, it is "
        f"{counts(pd.concat([decided(results, 'S3'), decided(results, 'S4')]))}.{elsewhere} The best of the post's "
        f"own scores reaches a Spearman correlation of {fine(best(results))}."
    )


def best(results: pd.DataFrame) -> Any:
    return max(cub(results, claim=["S3", "S4"], metric="spearman").itertuples(), key=lambda row: row.value)


def bare(results: pd.DataFrame) -> str:
    """What the comment itself did."""
    allowed, excluded = (
        select(results, metric="rank", factor=rule)["value"] == 1
        for rule in (analogies.WITH_QUERY, analogies.WITHOUT_QUERY)
    )
    return (
        f"In the analogies, with bare words, the expected word wins in {allowed.sum()} of {len(allowed)} trials if "
        f"the query words may win, and in {excluded.sum()} if they may "
        f"not.{' So the comment reproduces as it stands.' * (not allowed.any())}"
    )


def analogy(results: pd.DataFrame) -> str:
    allowed, excluded = (
        select(decided(results, "S5"), factor=rule) for rule in (analogies.WITH_QUERY, analogies.WITHOUT_QUERY)
    )
    return (
        f"{bare(results)} **Inside a sentence, S5 is {counts(allowed)}** if the query words may win, and "
        f"{counts(excluded)} if they may not."
    )


def elsewhere(results: pd.DataFrame) -> str:
    parts = []
    for dataset in distinct(select(results, method=NEAREST), "dataset")[1:]:
        rows, model = select(results, dataset=dataset), select(results, dataset=dataset)["model"].iloc[0]
        distance = select(rows, method=NEAREST, factor="", metric="spearman")
        text = (
            f"**On {dataset},** {model} is right on {estimate(one(rows, model=model, method=PLAIN))} per cent of "
            f"{rows['n'].max():,} images, and the ceiling is {fine(one(rows, model=model, method=CEILING))}. For the "
            f"distance, Spearman's correlation is {each_model(distance)}."
        )
        if len(agreeing := select(rows, method=CONSISTENCY, metric="spearman")):
            text += f" For consistency, it is {correlated(agreeing)}."
        for row in select(rows, model=model, factor=DISTINCT).itertuples():
            text += f" Leaving out the {distance['n'].max() - row.n} classes that share a name gives {fine(row)}."
        parts.append(text)
    return "\n\n".join(parts) or "No other set is bundled for these backbones."


def answer(results: pd.DataFrame) -> str:
    named, nameless = by_naming(cub(results, method=CONSISTENCY, metric="spearman"))
    return (
        f"{verdict(results, 'S1')} The plain prompt is the most central of its class's for "
        f"{span(select(results, method=CENTRAL), 1)} per cent of species.\n\n{own_structure(results)}\n\n"
        f"{verdict(results, 'S3', 'backbone')} The distance's Spearman correlation with accuracy is "
        f"{each_model(decided(results, 'S3'))}.\n\n"
        f"{verdict(results, 'S4')} Its Spearman correlation is {span(named)} if the descriptions hold the species' "
        f"name, and {span(nameless)} if not. The post has 0.28. With the name and another species' "
        f"descriptions, it is {span(cub(results, method=SWAPPED, metric='spearman'))}.\n\n"
        f"{analogy(results)}\n\nBrackets hold 95% intervals, over {named['n'].max()} species."
    )
