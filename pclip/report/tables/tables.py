"""The chapter's tables."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd
from IPython.display import HTML
from markupsafe import Markup

from pclip.factors import Factor
from pclip.report.page import TICK, Rows, above_published, beside_published, cell, head, number, table
from pclip.report.tables.rows import composed, lines, main
from pclip.report.wording import sample
from pclip.study import ablations
from pclip.study.claims import STAND_INS
from pclip.study.groups import PERCEPTION, SINGLE
from pclip.study.results import distinct, one, select
from pclip.study.sheet import over
from pclip.study.tables import PAPERS_SETS, SOFTENED_WITH_Y, SOFTENED_WITHOUT_Y, UNSOFTENED


def vocabulary(factors: dict[str, Factor]) -> HTML:
    rows = [[name, ", ".join(factor.values), str(len(factor.values))] for name, factor in factors.items()]
    contexts = math.prod(len(factor.values) for factor in factors.values())
    caption = (
        f"“Unspecified” adds nothing to the prompt. All of these together would make {contexts:,} contexts a class."
    )
    return table(["Factor", "Values", "Count"], rows, caption, labels=2)


def table_6(results: pd.DataFrame) -> HTML:
    """The chapter's own column, with each line's gain."""
    column, rows = main(results), Rows()
    for label, columns in lines(column).items():
        accuracy = one(column, metric="accuracy", **columns)
        gain = ["", ""] if label == SINGLE else beside_published(one(column, metric="gain", **columns), 2)
        named = (
            Markup("{}<br><small>{}</small>").format(label, accuracy.factor)
            if accuracy.factor in composed(column)
            else label
        )
        rows.append([named, *beside_published(accuracy), *gain])
    heads = [head(x, y) for x in ("accuracy", "gain") for y in ("paper", "ours")]
    caption = (
        f"Table 6: accuracy (%), and paired gains over the single template, with 95% intervals on {sample(column)}."
    )
    return table(["", *heads], rows, f"{caption} {TICK}")


def side_by_side(results: pd.DataFrame, datasets: list[str], show: Callable[[pd.DataFrame], str], caption: str) -> HTML:
    """Table 6's lines for several data sets. `show` makes a cell from a line's rows."""
    columns = [main(results, dataset=name) for name in datasets]
    rows = [[label, *(show(select(each, **lines(each)[label])) for each in columns)] for label in lines(columns[0])]
    sizes = [
        Markup("<br><small>{:,} images</small>").format(each["n"].max()) if each["n"].count() else ""
        for each in columns
    ]
    orders = "; ".join(
        f"{name}, {order}" for name, each in zip(datasets, columns, strict=True) for order in composed(each)[-1:]
    )
    heads = [Markup("{}{}").format(*pair) for pair in zip(datasets, sizes, strict=True)]
    return table(["", *heads], rows, caption + f" Factors are composed in these orders: {orders}." * bool(orders))


def shifts(results: pd.DataFrame) -> HTML:
    """The paper's other columns."""
    others = [name for name in PAPERS_SETS if name != results["dataset"].iloc[0]]
    caption = "The rest of Table 6: accuracy (%), with 95% intervals."
    return side_by_side(results, others, lambda rows: above_published(one(rows, metric="accuracy")), caption)


def stand_in(results: pd.DataFrame) -> HTML:
    """PACS's four domains."""

    def show(rows: pd.DataFrame) -> str:
        return cell(one(rows, metric="accuracy" if SINGLE in set(rows["method"]) else "gain"))

    caption = "The single template's accuracy (%), then each method's paired gain over it (points), with 95% intervals."
    return side_by_side(results, list(STAND_INS), show, caption)


def table_9(results: pd.DataFrame) -> HTML:
    found = select(results, table="9", model=results["model"].iloc[0])
    methods, rows = [UNSOFTENED, SOFTENED_WITH_Y, SOFTENED_WITHOUT_Y], Rows()
    for dataset in distinct(select(found, method=UNSOFTENED), "dataset"):
        rows.append([dataset, *(above_published(one(found, dataset=dataset, method=method)) for method in methods)])
    own = main(found, method=SOFTENED_WITH_Y).iloc[0]
    heads = ["temperature 1", *(f"temperature {own['temperature']:g}, {way} y" for way in ("with", "without"))]
    caption = f"Table 9: accuracy (%) with each set's best factors, and 95% intervals ({sample(results)})."
    return table(["", *heads], rows, caption)


def variants(results: pd.DataFrame) -> HTML:
    """Other ways to use the same prompts."""
    column = main(results, metric=["accuracy", "gain"])
    names = [*(f"top {k}" for k in ablations.TOP_K), ablations.ONE_STEP, ablations.AVERAGED]
    factor = one(column, method=ablations.ONE_STEP).factor
    full = one(column, method=PERCEPTION, factor=factor, metric="accuracy")
    rows: Rows = [[f"two-step, temperature {full.temperature:g}", cell(full), ""]]
    for name in names:
        label = f"{name}, which has no temperature" if name == ablations.ONE_STEP else name
        rows.append([label, cell(one(column, method=name)), cell(one(column, method=over(name, PERCEPTION)), digits=2)])
    caption = f"With the prompts of {factor}. Paired differences, with 95% intervals on {sample(column)}."
    return table(["", "Accuracy (%)", "Against the first line"], rows, caption)


def controls(results: pd.DataFrame) -> HTML:
    column, methods = (
        main(results, metric="gain"),
        [PERCEPTION, ablations.MEANINGLESS, over(PERCEPTION, ablations.MEANINGLESS)],
    )
    rows = [
        [factor, *(cell(one(column, method=method, factor=factor), digits=2) for method in methods)]
        for factor in distinct(select(column, method=ablations.MEANINGLESS), "factor")
    ]
    caption = f"Points gained over the single template, paired, with 95% intervals on {sample(column)}."
    return table(["", "Real values", "Meaningless suffixes", "Difference"], rows, caption)


def described(row: Any) -> str:
    """A comparison in words."""
    method = row.method if " over " in row.method else over(row.method, SINGLE)
    return method.replace(PERCEPTION, row.factor)


def resolution(results: pd.DataFrame) -> HTML:
    """For the paper's main differences: what our interval is, and the sample that they would need."""
    column, rows = main(results), Rows()
    for needed in select(column, metric="images_needed").itertuples():
        gain = one(column, table=needed.table, method=needed.method, factor=needed.factor, metric="gain")
        low, value, high = (f"{float(f'{x:.2g}'):,.0f}" for x in (needed.low, needed.value, needed.high))
        sizes = Markup("{}<br><small>{} to {}</small>").format(value, low, high)
        rows.append([described(gain), number(gain.published, "gain", 2), cell(gain, digits=2), sizes])
    caption = (
        "The images needed to show the paper's difference four times in five, if the two methods disagree as often as "
        f"they do on our {sample(column)}. Intervals are 95%."
    )
    return table(["Comparison", "Paper", "Ours", "Images needed"], rows, caption)
