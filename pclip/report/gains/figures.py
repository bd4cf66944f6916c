"""The chapter's figures."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from pclip.datasets.transforms import CORRUPTIONS, Transform, crop
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.clip import Clip
from pclip.report.figures import BLUE, GREEN, GREY, ORANGE, RED, forest, heatmap, panels, picture, shared_legend
from pclip.report.photos import photograph
from pclip.study import angles, saliency
from pclip.study.contexts import CONTEXTS, CORRECT, NONE, RANDOM, WRONG
from pclip.study.gains import INFERRED, METHODS
from pclip.study.recorded import Outcomes, recorded
from pclip.study.results import NOT_RUN, select
from pclip.study.sheet import over

STYLES: dict[str, dict[str, Any]] = {
    NONE: {"color": GREY, "marker": "o"},
    RANDOM: {"color": ORANGE, "marker": "^"},
    WRONG: {"color": RED, "marker": "v"},
    CORRECT: {"color": BLUE, "marker": "s"},
    INFERRED: {"color": GREEN, "marker": "D"},
}
GALLERY_PHOTO = "coffee"

# Model-written: each photograph's class, a rival that its surroundings suggest, and those surroundings.
SCENES = {
    "rocket": (["rocket", "lighthouse"], "at dusk"),
    "coffee": (["cup", "bowl"], "on a wooden table"),
    "chelsea": (["cat", "dog"], "at home"),
}


def gallery(recompute: bool) -> None:
    """One photograph under the 13 transforms. The corruptions need an extra, so those five pictures are recorded."""
    photo = photograph(GALLERY_PHOTO)[0]

    def compute() -> tuple[Outcomes, dict[str, Any]]:
        return {name: np.asarray(Transform(name)(photo)) for name in CORRUPTIONS}, {
            "credit": photograph(GALLERY_PHOTO)[1]
        }

    corrupted, _ = recorded(
        "gallery", {"photo": GALLERY_PHOTO}, compute, recompute and bool(find_spec("imagecorruptions"))
    )
    pictures: dict[str, Any] = {"unaltered": crop(photo)}
    pictures |= {name: Transform(name)(photo) for name in read_vocabulary("transforms") if name not in CORRUPTIONS}
    with panels(2, 7, 2.75) as (_, grid):
        for axes, (name, each) in zip(grid.flat, (pictures | (corrupted or {})).items(), strict=False):
            picture(axes, each, name)


def figure_3(results: pd.DataFrame) -> None:
    """Mean scores, and the paired differences that their overlapping intervals hide."""
    rows = select(results, table="fig3")
    with panels(1, 2, 1.4 + 0.42 * rows["factor"].nunique(), sharey=True) as (figure, ((left, right),)):
        forest(left, {name: (select(rows, method=name), STYLES[name]) for name in CONTEXTS}, None)
        forest(right, {name: (select(rows, method=over(CORRECT, name)), STYLES[name]) for name in CONTEXTS[:-1]})
        left.set(title="The true class's score", xlabel="mean score (100 × cosine)")
        right.set(title="The correct description's lead", xlabel="paired difference in score")
        shared_legend(figure, left)


def table_3(results: pd.DataFrame) -> None:
    """Each column's gain over no factor."""
    rows = select(results, table="3", metric="gain", method=METHODS)
    with panels(1, 1, 1.2 + 0.5 * rows["factor"].nunique()) as (figure, ((axes,),)):
        forest(axes, {name: (select(rows, method=name), STYLES[name]) for name in METHODS[1:]})
        axes.set_xlabel("gain in accuracy over no factor (points)")
        shared_legend(figure, axes, 5)


def named_angles(results: pd.DataFrame) -> None:
    """Which angle the text names, for each true one."""
    rows, values = select(results, factor=angles.FACTOR.name, metric="share"), list(angles.FACTOR.values)
    if len(rows := rows[rows["origin"] != NOT_RUN]):
        title = f"The angle that CLIP names (% of {rows['n'].max()} images in each row)"
        shares = rows["value"].to_numpy().reshape(len(values), -1)
        heatmap(shares, [f"turned by {x}°" for x in values], [f"names {x}°" for x in values], title)


def grad_cam(clip: Clip, seed: int) -> None:
    """Each photograph beside its maps with no context, a random one and the correct one."""
    with panels(len(SCENES), 4, 2.3 * len(SCENES)) as (_, grid):
        for (first, *others), (name, (classes, context)) in zip(grid, SCENES.items(), strict=True):
            photo = photograph(name)[0]
            maps = saliency.maps(clip, photo, classes, 0, "", context, seed)
            picture(first, crop(photo), " or ".join(classes) + "?")
            titles = {NONE: "no context", RANDOM: "random text", CORRECT: f"“{context}”"}
            for axes, (kind, title) in zip(others, titles.items(), strict=True):
                picture(axes, crop(photo).convert("L").convert("RGB"), title)
                axes.imshow(
                    maps[CONTEXTS.index(kind)].numpy(),
                    cmap="inferno",
                    alpha=0.6,
                    vmin=0,
                    extent=axes.images[0].get_extent(),
                )
