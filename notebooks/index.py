# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # PerceptionCLIP, claim by claim
#
# CLIP classifies an image by comparing it with sentences such as "a photo of a waterbird". The PerceptionCLIP paper
# says that it does better if it first infers the image's context, such as its background. We tested that.

# %% jupyter={"source_hidden": true}
from collections import defaultdict

import pandas as pd

from pclip.report import figures, verdicts
from pclip.report.page import Page
from pclip.study.results import AVERAGE, MEAN, one, select

page = Page(whole_book=True)

# %% jupyter={"source_hidden": true}
methods = ["PerceptionCLIP", "no inference", "irrelevant words"]
birds = select(
    page.rows,
    table="7",
    protocol="standard",
    model=MEAN,
    factor="long list",
    metric="roc_area_gain",
    method=methods,
)
photos = select(
    page.rows, table="6", dataset="imagenet", factor=AVERAGE, metric="gain", method=methods
)
rows = pd.concat(
    [
        birds.assign(group="Misleading backgrounds (ROC area)"),
        photos.assign(group="Ordinary photographs (accuracy)"),
    ]
)
figures.forest(
    rows.assign(published=None),
    "gain over plain CLIP (points)",
    "method",
    "method",
    "group",
    same_scale=False,
)
page.say(
    """
    The lines are 95% intervals. The left panel is on {birds:,} hard images of
    [Waterbirds](robustness.py#does-it-separate-the-birds-better), over four sizes of CLIP. The right one is the
    average factor on {photos:,} images of [ImageNet](tables.py#is-the-context-the-reason).
    """,
    birds=birds["n"].max(),
    photos=photos["n"].max(),
)

# %% [markdown]
# We also tried [satellite images, flowers, birds and a newer model](elsewhere.py). Averaged over the sets and both
# models, a single factor gains very little, irrelevant words gain as much, and inferring the context adds almost
# nothing.
#
# If you are new to CLIP, start with [the method](primer.py). If you want to know what to believe, go to [the
# conclusion](conclusion.py). Every experiment is a notebook that you can [run and change](../book/running.md), with
# real weights and real photographs.
#
# ## Scoreboard
#
# The scoreboard has the claims of the paper, and those of a post on predicting each class's accuracy from CLIP's text
# alone. Both are in [the references](../book/references.md).

# %% jupyter={"source_hidden": true}
verdicts.scoreboard(page.rows)

# %% [markdown]
# One rule gives every verdict. A claim has one or more parts, and each part names a measurement and the range that it
# must lie in. A part holds if our whole interval lies in that range, and is refuted if our whole interval lies outside
# it. A claim *holds* if all its parts do, and *holds in part* if only some do. If none holds, the claim *does not hold*
# when a part is refuted, and otherwise we *cannot tell*.
#
# We chose this rule after seeing our first results. Matching the source's own number is a separate question, which sets
# no verdict. [Results and verdicts](../book/results.md) has the details, and <a href="results.csv">results.csv</a> has
# every measurement.

# %% jupyter={"source_hidden": true}
real, fork = (one(birds, method=name) for name in methods[::2])
lead = one(
    page.rows,
    table="6",
    factor=AVERAGE,
    method="PerceptionCLIP over irrelevant words",
    metric="gain",
)
pooled = defaultdict(
    float, select(page.rows, dataset="these sets")[["method", "value"]].values
)
page.finish(
    """
    **Context helps when the context misleads.** Inferring the background does help CLIP to tell birds apart on
    unusual backgrounds. On ordinary photographs the gain is small, and irrelevant words do about as well. The
    paper's main numbers reproduce, but its explanation holds only in part.
    """,
    real.low > fork.high,
    lead.low < 0,
    pooled["PerceptionCLIP over plain CLIP"] > 0,
    abs(pooled["PerceptionCLIP over irrelevant words"]) < 0.2,
    abs(pooled["PerceptionCLIP over no inference"]) < 0.2,
)
