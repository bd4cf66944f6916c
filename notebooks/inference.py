# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can CLIP infer the context?
#
# **The claim.** CLIP can tell from an image alone which value a factor has, better than chance (**I1**). Step one of
# PerceptionCLIP rests on this. It is §5.2 and Table 4 of {cite:t}`an2023context`.

# %% tags=["remove-input"]
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The question
#
# Take [the last chapter's](gains.ipynb) transforms, apply one to a random half of the images, and ask CLIP which images
# those are. A coin would be right half of the time. There are two ways to ask.
#
# - **With y** (Eq. 5.2). Score every class with each of the two values, and sum the classes out.
# - **Without y** (Eq. 5.3). Score just the two values, with "object" in the class's place.
#
# Change these values in the notebook, or with `pclip book inference -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-16"
dataset = "imagenet"  # or your own folder of class folders, or table
images = 2500  # at most this many, in a fixed random sample
transforms = ""  # such as "blur, fog"; empty for all
descriptions = "transforms"  # the vocabulary: this one, or a TOML file
temperature = 1.0  # in the sum over classes
seed = 0  # for the halves and the resampling
source = "bundle"  # or "images", to encode your own copy

# %%
import numpy as np

from pclip import stats
from pclip.datasets.vocabularies import read_vocabulary
from pclip.report.inference import figures, prose, tables
from pclip.report.page import say, split
from pclip.study import factor_inference

settings = factor_inference.Settings(
    model=model,
    dataset=dataset,
    images=images,
    factors=read_vocabulary(descriptions, split(transforms)),
    temperature=temperature,
    seed=seed,
    source=source,
)

# %% [markdown]
# With two values, all that CLIP believes about an image is one number, the *log odds*
#
# $$
# \ell(x) = \log p(\text{altered} \mid x) - \log p(\text{unaltered} \mid x) ,
# $$
#
# and it answers "altered" when $\ell(x) > 0$. We compute that for both versions of every image. Here is the experiment
# by hand, for the first factor and one random *draw* of the half to alter.

# %%
odds = factor_inference.log_odds(settings)

factor = next(iter(settings.factors))
unaltered, altered = odds[factor, "with y"]  # each [images]
n = len(altered)

is_altered = np.random.default_rng(seed).permutation(n) < n // 2
shown = np.where(is_altered, altered, unaltered)
right = stats.accuracy((shown > 0) == is_altered)
print(f"{factor}: {right.value:.1f}%, {right.low:.1f} to {right.high:.1f}")

# %% [markdown]
# ## Table 4
#
# Like the paper, we average five such draws. They share their images, so five draws are not five times the evidence,
# and the 95% intervals resample both the images and the draws. The test was fixed before measuring: I1 holds for a
# factor, or for their average, if the interval lies wholly above 50%.

# %%
results = factor_inference.run(odds, settings)

# %% mystnb={"image": {"alt": "Accuracy of inferring each factor, beside the paper's"}} tags=["remove-input"]
figures.table_4(results)

# %% tags=["remove-input"]
say(prose.accuracy(results))

# %% mystnb={"code_prompt_show": "Show the numbers behind this figure"} tags=["hide-cell"]
tables.table_4(results)

# %% [markdown]
# ## What accuracy hides
#
# An accuracy of 60% can mean that CLIP hardly sees the alteration. It can also mean that CLIP sees it well, but likes
# one description so much that it nearly always gives the same answer. The log odds tell these apart: in the first case
# the two humps below overlap, and in the second they are separate but the line at zero misses the gap between them.

# %% mystnb={"image": {"alt": "Histograms of log odds on unaltered and altered images"}} tags=["remove-input"]
figures.distributions(odds, "with y")

# %% mystnb={"code_prompt_show": "Show them without y", "image": {"alt": "Log odds without y"}} tags=["hide-cell"]
figures.distributions(odds, "without y")

# %% [markdown]
# Two numbers sum this up.
#
# - The **ROC area** is the chance that a random altered image has higher odds than a random unaltered one. It ignores
#   where the line is: 50% is no separation, and 100% is complete.
# - The **bias** is the share of images called altered, minus the true 50%. At −50 or +50, CLIP always gives the same
#   answer.

# %% mystnb={"image": {"alt": "ROC area and bias for each factor, with and without y"}} tags=["remove-input"]
figures.hidden(results)

# %% tags=["remove-input"]
say(prose.hidden(results))

# %% mystnb={"code_prompt_show": "Show the numbers behind this figure"} tags=["hide-cell"]
tables.hidden(results)

# %% [markdown]
# Bias matters for the method, because step two weights the contexts by $p(z \mid x)$. Where the bias is strong, those
# weights reflect which *words* CLIP prefers, as well as what is in the image.
#
# ## Limits
#
# - "Unaltered" means that we did not alter the image. Some photographs are grey, blurred or snowy already, and CLIP is
#   marked wrong for saying so. Nor is an ordinary photograph "dark", which is the unaltered value of `bright`.
# - Each factor has two values here, one of them extreme. The factors of [the next chapter](tables.ipynb) mostly have
#   more values, and subtler ones, and nobody has labelled the true one.
# - The intervals cover the choice of images and halves, not of wording. Without y, a few prompts decide every answer,
#   so wording weighs most there. We follow the authors' code, down to its "a photo of a object", and cannot explain the
#   published figures that our intervals miss.
#
# ## Exercises
#
# **1. Move the line.** Suppose that you know half of the images are altered, though not which. Put the line at the
# median of the log odds, and measure the first factor again. Is this still zero-shot?

# %% tags=["solution"]
moved = stats.accuracy((shown > np.median(shown)) == is_altered)
say(
    f"For {factor}, accuracy goes from {right.value:.1f}% to "
    f"{moved.value:.1f}% ({moved.low:.1f} to {moved.high:.1f}, on "
    f"{n:,} images). No label was used. But each answer now depends on "
    "the other images, and on knowing the share that is altered."
)

# %% [markdown]
# **2. The same photograph twice.** How often do the odds rise when an image is altered? Compare that with the ROC area,
# and explain the difference.

# %% tags=["solution"]
rises = stats.accuracy(altered > unaltered)
area = stats.t_mean(stats.roc_influence(altered, unaltered))
say(
    f"They rise for {rises.value:.1f}% ({rises.low:.1f} to "
    f"{rises.high:.1f}) of {n:,} images, and the ROC area is "
    f"{area.value:.1f}% ({area.low:.1f} to {area.high:.1f}). The area "
    "compares different photographs, whose content moves the odds too. "
    "Comparing a photograph with itself takes that away."
)

# %% tags=["remove-cell"]
page.finish(prose.answer(results), results)
