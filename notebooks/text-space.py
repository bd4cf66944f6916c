# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Reading accuracy from text
#
# **The claims.** Can you tell which classes CLIP will get wrong before it has seen an image? A post by
# {cite:t}`wu2024text` looks for the answer among the prompts' embeddings. It takes a class's plain prompt to be the
# centre of its more detailed ones (**S1**). It says that the shape of that cloud tells us little about accuracy
# (**S2**), and that the distance to the nearest class (**S3**) and a *consistency score* (**S4**) do predict it. In a
# comment, its author adds that word analogies fail in CLIP (**S5**).

# %% tags=["remove-input"]
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## How we test it
#
# The post names no model or data set, and has no code. Its prompts are about birds, so we use the test split of
# CUB-200-2011, which has 200 species. Our copy is **cropped to the bird**, so its accuracies are not comparable with
# published ones on whole photographs.
#
# A *plain* prompt is "a photo of a Blue Jay". A *descriptive* one adds "with" and a description, which here is of the
# species' looks and not of a context. The post's descriptions came from ChatGPT and are not published, so we use two
# sets of our own:
#
# - **Model-written:** eight for each species, written by a language model (Claude) with no sight of an image or an
#   accuracy.
# - **Attributes:** twelve for each, which name three of the species' eight strongest colour attributes. These were
#   labelled by people, for CUB's authors: Wah, Branson, Welinder, Perona and Belongie.
#
# The post does not say whether the descriptions in its consistency score keep the species' name. We try them with the
# name, and with "bird" in its place.
#
# The tests were fixed before measuring. Each uses a 95% interval, over the species for all but S5. The correlations are
# between a species' score and CLIP's accuracy on it, with the plain prompts. Pearson's correlation compares the values,
# and Spearman's their ranks.
#
# | Claim | It holds if the whole interval shows that |
# |---|---|
# | S1 | for over half of the species, the plain prompt is the most central of its prompts |
# | S2 | Spearman's correlation is within 0.3 of zero, which is the size that the post calls promising |
# | S3, S4 | the correlation is above zero |
# | S5 | an analogy gives the expected word in under half of the trials |
#
# Change these values in the notebook, or with `pclip book text-space -p NAME VALUE`.

# %% tags=["parameters"]
backbones = "ViT-B-32, RN50"  # the figures show the first
description_sets = "model-written, attributes"  # or TOML files
stem = "a photo of a {class}"
k = 5  # the best and worst classes to draw
seed = 0  # for the resampling and the shuffles
source = "bundle"  # or "images", to encode your own copy of CUB
own_data = ""  # a folder of ten or more class folders, or a table, to add

# %%
from pathlib import Path

import numpy as np
import torch

from pclip import textspace
from pclip.datasets.descriptions import read_descriptions
from pclip.report.page import say, split
from pclip.report.text_space import figures, prose, tables
from pclip.study import text_space
from pclip.study.class_scores import (
    COMPACTNESS,
    CONSISTENCY,
    CONSISTENCY_COSINE,
    MARGIN,
    NEAREST,
    SCENES,
)

sets = {Path(n).stem: read_descriptions(n) for n in split(description_sets)}
settings = text_space.Settings(
    split(backbones), sets, stem, seed, source, own_data
)
results, trial = text_space.run(settings)

# %% tags=["remove-input"]
say(prose.accuracy(results, trial))

# %% [markdown]
# ## Is the plain prompt the centre?
#
# The post begins with a picture of the prompts of the best and worst classes. Here is ours. We project the embeddings
# onto their two directions of greatest variance, so the centre of a cloud stays its centre on the page. Where species
# tie in accuracy, their order in CUB decides.

# %% mystnb={"image": {"alt": "Prompts of the best and worst species, close up and among all"}} tags=["remove-input"]
figures.clouds(trial, k)

# %% [markdown]
# A plain prompt may look central here and still lie far off in the hundreds of directions that the page leaves out. So
# we measure in the full space. The most central prompt is the one with the highest mean cosine to the others.

# %% tags=["remove-input"]
tables.centres(results)

# %% tags=["remove-input"]
say(prose.centre(results))

# %% [markdown]
# ## Does a class's own structure matter?
#
# The post tries three scores that look at one class alone, and reports that all fail.
#
# - **Compactness** is minus the variance of the class's descriptive prompts.
# - **Day and night** takes "a Blue Jay at daytime" minus "a Blue Jay at nighttime", and the same for "a bird". The
#   score is the dot product of the two differences.
# - **16 scenes** does the same with the post's list of scenes. The post takes a maximum over the differences between
#   scenes, without saying how vectors are compared. We take the longest, as the earlier scene minus the later. If a
#   species' longest comes from a different pair of scenes than that of "bird", it can be an outlier.
#
# Each dot below is a species, and the furthest above and below each fitted line are named.

# %% mystnb={"image": {"alt": "Three scores of a class's own structure against accuracy"}} tags=["remove-input"]
figures.own_structure(trial, results)

# %% tags=["remove-input"]
say(prose.own_structure(results))

# %% mystnb={"code_prompt_show": "Show these correlations"} tags=["hide-cell"]
tables.correlations(results, [COMPACTNESS, *SCENES])

# %% [markdown]
# ## Does the nearest class matter?
#
# A classifier errs by preferring another class, so the post turns to pairs. Let $n_1$ be the embedding of a class's
# plain prompt and $n_2$ the nearest other one. The **distance** is one minus their cosine. With $d_1$ and $d_2$ the
# normalised means of the two classes' descriptive prompts,
#
# $$
# \text{consistency} = (n_1 - n_2) \cdot (d_1 - d_2) .
# $$
#
# It is large when the names differ a lot, and in the same direction as the descriptions. We also try it *as a cosine*,
# which keeps only the direction.

# %%
plain = trial.space.plain  # [species, width]
described = trial.space.described(next(iter(sets.values())))

nearest = (plain @ plain.T).fill_diagonal_(-1).argmax(1)
means = torch.stack(
    [each.mean(0) / each.mean(0).norm() for each in described]
)
score = ((plain - plain[nearest]) * (means - means[nearest])).sum(1)

assert torch.allclose(
    score, textspace.consistency(plain, described), atol=1e-5
)

# %% mystnb={"image": {"alt": "Distance and consistency against accuracy"}} tags=["remove-input"]
figures.relations(trial, results)

# %% tags=["remove-input"]
tables.correlations(results, [NEAREST, CONSISTENCY, CONSISTENCY_COSINE])

# %% tags=["remove-input"]
say(prose.relations(results))

# %% [markdown]
# ### Does consistency add anything?
#
# The dot product grows with the length of $n_1 - n_2$, which is the distance over again. If the descriptions keep the
# name, $d_1 - d_2$ repeats it once more. A *partial* correlation removes whatever the distance explains from both the
# score and the accuracy, and correlates what is left.

# %% tags=["remove-input"]
say(prose.partial(results))

# %% mystnb={"code_prompt_show": "Show the partial correlations"} tags=["hide-cell"]
tables.partial(results)

# %% [markdown]
# ### Is the nearest class the one that images are taken for?
#
# The post's reasoning needs this, and does not check it.

# %% tags=["remove-input"]
say(prose.confusions(results, trial))

# %% mystnb={"code_prompt_show": "Show this for every data set"} tags=["hide-cell"]
tables.confusions(results)

# %% [markdown]
# ### The post's two conclusions

# %% tags=["remove-input"]
say(prose.conclusions(results))

# %% [markdown]
# ## Do analogies fail?
#
# If embeddings captured analogies, man + queen − king would be nearest to "woman". The author finds it nearer to "man",
# and woman + king − queen fails likewise. Here are our cosines, for bare words. Nothing is sampled, so they have no
# interval.

# %% mystnb={"image": {"alt": "Cosines of two analogies to man, woman, king and queen"}} tags=["remove-input"]
figures.analogy(results)

# %% [markdown]
# A sum may stay nearest to its own terms, so we also ask which *other* word is nearest. We add twenty model-written
# rivals, such as "boy", "mother" and "princess", and try it with the sum's three terms, the *query words*, allowed to
# win and excluded. CLIP learnt from captions and not from bare words, so we then repeat the analogy inside each of
# OpenAI's 80 templates. That gives an interval, and decides the verdict.

# %% tags=["remove-input"]
tables.analogies(results)

# %% tags=["remove-input"]
say(prose.analogy(results))

# %% [markdown]
# ## Does it hold elsewhere?
#
# Waterbirds has CUB's birds on new backgrounds, uncropped, and its file names give their species. It changes the images
# and keeps the classes. ImageNet changes both, and there we use only the scores that need no descriptions. Our sample
# has only a few images of each of its classes, so the ceiling is lower, and we leave out classes with fewer than two. A
# name that ImageNet uses twice has a distance of zero, and the second class with it can never win.

# %% tags=["remove-input"]
tables.elsewhere(results, [NEAREST, CONSISTENCY, COMPACTNESS, *SCENES])

# %% tags=["remove-input"]
say(prose.elsewhere(results))

# %% [markdown]
# ## Limits
#
# - The model, the data and the descriptions are our guesses at the post's. No ornithologist has checked the
#   model-written descriptions, and some will be wrong.
# - S1's test is our own, and strict. The post says only that the plain prompt should "ideally" be the centre.
# - The intervals treat species as independent, although two are often each other's nearest. They do not cover the
#   wording, and are not widened for the number of comparisons.
# - CUB's names are used as spelt in its folders, such as "Artic Tern", and some are ambiguous, such as "Cardinal".
# - The 80 templates are a convenient set of trials for the analogies, and not a random sample of anything.
#
# ## Exercises
#
# **1. Empty descriptions.** Suppose that each class's only description adds nothing to its plain prompt. Show that
# consistency is then twice the distance, and check it in code.

# %% tags=["solution"]
bare = textspace.consistency(plain, plain[:, None])
assert torch.allclose(bare, 2 * textspace.nearest_distance(plain), atol=1e-5)
say(
    "With d = n, the score is the squared length of n₁ − n₂, which for "
    "unit vectors is 2 − 2 cos. So consistency starts out as the "
    "distance, and descriptions that keep the name can only adjust it."
)

# %% [markdown]
# **2. Never right.** Find the species on which CLIP is never right, and what it takes them for. Do the names give a
# hint?

# %% tags=["solution"]
names = trial.space.classes
for y in np.flatnonzero(trial.accuracy == 0)[:6]:
    taken_for = np.bincount(trial.predictions[trial.labels == y]).argmax()
    print(f"{names[y]} is taken for {names[taken_for]}")

# %% [markdown]
# **3. Do better.** The post compares each class with one neighbour. Treat each description as if it were an image, and
# measure by how much its own class beats the best of *all* the others. And if you had images, but no labels?
# [The next chapter](beyond.ipynb#which-classes-will-be-hard) develops both ideas into the scores of `pclip audit`.

# %% tags=["solution"]
say(
    "The first is `textspace.margin`. The second is `textspace.confidence`: "
    "a class that CLIP knows wins its share of the images with high "
    "probability. It assumes that the classes are equally common."
)
tables.elsewhere(results, [MARGIN, text_space.CONFIDENCE])

# %% tags=["remove-cell"]
page.finish(prose.answer(results), results)
