"""The chapter's figures."""

import pandas as pd
from PIL.Image import Image
from torch import Tensor

from pclip.classifier import Classifier
from pclip.datasets.transforms import Transform, crop
from pclip.report.figures import BLUE, GREY, ORANGE, forest, intervals, panels, picture, probabilities, shared_legend
from pclip.report.photos import photograph
from pclip.report.tables.rows import main, singles
from pclip.study.ablations import SWEEP_OVER_1
from pclip.study.groups import ENSEMBLE, MEANINGLESS, PERCEPTION
from pclip.study.interventions import Change
from pclip.study.results import distinct, one, select
from pclip.study.sheet import AVERAGE


def controls(results: pd.DataFrame) -> None:
    """Each factor's gain beside that of as many meaningless suffixes."""
    factors = [*singles(main(results)), AVERAGE]
    rows = main(results, metric="gain", factor=factors)
    series = {
        "real values": (select(rows, method=PERCEPTION), {"color": BLUE, "marker": "s"}),
        MEANINGLESS: (select(rows, method=MEANINGLESS), {"color": ORANGE, "marker": "^"}),
    }
    with panels(1, 1, 1.3 + 0.32 * len(factors)) as (figure, ((axes,),)):
        forest(axes, series)
        axes.axvline(
            one(main(results), method=ENSEMBLE, metric="gain").value, color=GREY, linestyle="--", label=ENSEMBLE
        )
        axes.set_xlabel("gain in accuracy over the single template (points)")
        shared_legend(figure, axes)


def sweep(results: pd.DataFrame) -> None:
    """The gain over temperature 1."""
    found = main(results, method=SWEEP_OVER_1).dropna(subset="value")
    if not (factors := distinct(found, "factor")[::-1]):
        return
    with panels(1, len(factors), 2.8, sharey=True) as (_, (grid,)):
        for axes, factor in zip(grid, factors, strict=True):
            rows = select(found, factor=factor)
            intervals(axes, rows, rows["temperature"], vertical=True, color=BLUE, linestyle="-")
            axes.axhline(0, color="black", linewidth=0.8)
            axes.set(title=factor, xscale="log", xlabel="temperature")
            axes.set_xticks(rows["temperature"], [f"{t:g}" for t in rows["temperature"]])
            axes.minorticks_off()
            axes.grid(axis="y")
        grid[0].set_ylabel("gain over temperature 1\n(points)")


def examples() -> dict[str, Image]:
    """Four pictures, three of them altered so that we know something of their context."""
    cat, cup, rocket = (photograph(name)[0] for name in ("chelsea", "coffee", "rocket"))
    return {
        "rocket": crop(rocket),
        "cat, flipped": Transform("vflip")(cat),
        "cup, in grey": Transform("grayscale")(cup),
        "cat, blurred": Transform("blur")(cat),
    }


def inferred(pictures: dict[str, Image], vectors: Tensor, classifiers: dict[str, Classifier]) -> None:
    """Under each picture, every factor's likeliest value and its probability."""
    best = {name: each.infer(vectors).log_context.exp().max(1) for name, each in classifiers.items()}
    ratios = {"height_ratios": [1.7, 0.3 + 0.26 * len(best)]}
    with panels(2, len(pictures), 0.6 + sum(ratios["height_ratios"]), **ratios) as (figure, (top, bottom)):
        for i, (title, photo) in enumerate(pictures.items()):
            picture(top[i], photo, title)
            bottom[i].barh(range(len(best)), [100 * float(each.values[i]) for each in best.values()], color="#b9dcf2")
            for line, (name, each) in enumerate(best.items()):
                bottom[i].text(2, line, classifiers[name].contexts[int(each.indices[i])][0], va="center", fontsize=9)
            bottom[i].set_yticks(range(len(best)), [] if i else list(best))
            bottom[i].set(xlim=(0, 100), ylim=(len(best) - 0.5, -0.5), xticks=[0, 50, 100])
        figure.supxlabel("probability of the likeliest value (%)", fontsize=10)


def intervention(pictures: dict[str, Image], change: Change) -> None:
    """The likeliest classes before and after."""
    shown = list(dict.fromkeys(i for each in (change.before, change.after) for i in each.topk(3).indices.tolist()))
    bars = {"As inferred": change.before[shown], f"Told “{change.value}”": change.after[shown]}
    probabilities(list(pictures.values())[change.image], [change.classes[i] for i in shown], bars)
