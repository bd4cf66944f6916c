# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Group robustness
#
# **The claims.** On Waterbirds, plain CLIP does far worse on its worst group of images than on average (**R1**), and
# inferring the background raises both the worst group and the average (**R2**). On CelebA's faces, inferring gender,
# age and race raises the worst group too (**R3**). They are §7.2 and Tables 7 and 8 of {cite:t}`an2023context`, whose
# abstract promises 24.8 points for Waterbirds' worst group and 3.3 for its average.

# %% tags=["remove-input"]
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The question
#
# Waterbirds {cite:p}`sagawa2020waterbirds` pastes photographs of birds onto scenes of land or water, and asks whether
# each bird is a landbird or a waterbird. The background is no part of the answer, but a model that has seen mostly
# waterbirds on water may lean on it. Such a cue is called *spurious*.
#
# Two classes on two backgrounds make four *groups*. A model that looked only at the background would be perfect on two
# of them and always wrong on the others. Where most birds are on their usual background, its average would hide that.
# So we also report the *worst-group accuracy*, the lowest of the four, on a test split that has each class on both
# backgrounds equally often.
#
# PerceptionCLIP's remedy is the one from [the primer](primer.ipynb). If "on water" is in both prompts, the water can no
# longer favour "waterbird", and the bird should decide. The paper tries a short list of backgrounds and a long one,
# on four sizes of CLIP, or *backbones*.
#
# ## How we test it
#
# The paper leaves some choices open, and a set of answers to them is a *protocol*. We run two. The standard one
# takes its stem and temperature from the parameters below, and is shown here with their defaults.
#
# | | Standard | Inferred |
# |---|---|---|
# | Preprocessing | CLIP's own | that of the authors' code |
# | Stem of the prompt | `a photo of a {class}`, as §7.2 quotes it | `a picture of a {class}` |
# | Inferring the background | with y, as in the authors' code | without y, using the word "bird" |
# | Temperature | 1 | 1 |
# | What it is for | deciding whether a claim holds | explaining Table 7's figures |
#
# The tests were fixed before measuring. R1 holds for a backbone if the 95% interval of its average minus its worst
# group lies wholly above 10 points. R2 holds where the interval of a gain lies wholly above zero. Gains are *paired*:
# we resample the images within each group, and score both methods on the same resample.
#
# Change these values in the notebook, or with `pclip book robustness -p NAME VALUE`.

# %% tags=["parameters"]
models = "ViT-B-32, ViT-B-16, RN50, ViT-L-14"
vocabulary = "waterbirds"  # or a TOML file of lists to try
template = "a photo of a {class}."  # the standard protocol's stem
temperature = 1.0  # and its temperature
draws = 20  # sets of meaningless suffixes
seed = 0  # for those, and for the resampling
source = "bundle"  # or "images", to encode your own copy of Waterbirds
recompute = False  # redo the recorded rows from your own copies
own_data = ""  # a table with path, label and group, to add a section for

# %%
import numpy as np
from IPython.display import display

import pclip
from pclip import stats
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Key
from pclip.report.page import say, split
from pclip.report.robustness import by_set, celeba, figures, prose, tables
from pclip.study import embeddings, robustness
from pclip.study.groups import exact_model

factors = read_vocabulary(vocabulary)
for factor in factors.values():
    print(f"{factor.name}: {', '.join(factor.values)}")

# %% [markdown]
# The embeddings of the test split's images come with the project, so only the prompts need encoding. One call makes
# every measurement in this chapter, as a table with one row each.

# %%
settings = robustness.Settings(
    split(models),
    factors,
    template,
    temperature,
    draws,
    seed,
    source,
    recompute,
    own_data,
)
results = robustness.run(settings)
birds, check, faces = by_set(results)

# %% [markdown]
# ## Does CLIP lean on the background?
#
# If it does, its grey points should be lower in the shaded rows, where the bird and the background disagree, than for
# the same bird on its usual background. Lines in every figure are 95% intervals.

# %% mystnb={"image": {"alt": "Accuracy on each of the four groups, for each backbone"}} tags=["remove-input"]
figures.groups(birds)

# %% tags=["remove-input"]
say(prose.gaps(birds))

# %% tags=["remove-input"]
tables.groups(birds, "standard")

# %% [markdown]
# ## Does inferring the background help?
#
# In the figure above, the method helps a group where a coloured point lies to the right of the grey one. These are its
# gains on the two summaries that the claim is about.

# %% tags=["remove-input"]
tables.gains(birds)

# %% tags=["remove-input"]
say(prose.gains(birds))

# %% [markdown]
# ### Where it hurts
#
# With two classes, a change of prompt can simply move the boundary between them. One class then gains what the other
# loses. Landbirds far outnumber waterbirds, so the average rewards a move towards "landbird" even if the worst group
# pays for it.

# %% tags=["remove-input"]
say(prose.harm(birds))

# %% [markdown]
# ## Is the background the reason?
#
# The paper's explanation makes predictions that it does not test on this data set. We add three controls.
#
# - **Known background.** Skip step one, and condition on the true "on land" or "on water". This is what the short list
#   would give if its inference were perfect.
# - **Wrong background.** Condition on the opposite. If the method works as explained, the truth should beat this.
# - **Meaningless suffixes.** Replace each word of a list by random letters and digits, keeping the number of values,
#   and run the method unchanged. A gain that survives this owes nothing to what the words mean. We average over
#   several random lists, and the interval allows for that choice too.

# %% mystnb={"image": {"alt": "Gains of PerceptionCLIP and its controls, for each backbone"}} tags=["remove-input"]
figures.controls(birds)

# %% tags=["remove-input"]
say(prose.controls(birds))

# %% mystnb={"code_prompt_show": "Show the numbers behind this figure"} tags=["hide-cell"]
tables.controls(birds, "standard")

# %% [markdown]
# ## Can we get the paper's numbers?
#
# Here is Table 7 as published, beside our two protocols.

# %% tags=["remove-input"]
tables.beside_paper(birds)

# %% [markdown]
# At the default parameters, the protocols differ in three ways.
#
# 1. **Preprocessing.** CLIP resizes an image keeping its shape. The authors' code {cite:p}`an2023code` squashes it to
#    256 by 256 pixels and crops the middle 224. It then subtracts ImageNet's mean colour and divides by that *mean*,
#    where a standard deviation belongs, so CLIP sees much less contrast than it was trained on.
# 2. **The stem.** Of six stems tried on ViT-B/32's first row, "a picture of a" was the one that fitted.
# 3. **Inference without y**, which then fitted most of the other figures of ViT-B/32 and RN50.
#
# The first is a fact about the code. The other two are our guesses, chosen *because* they match, which is why they
# cannot support a claim. The other backbones played no part in the choice, so they are a fair test of it. The figure
# makes each change alone, and then all three.

# %% mystnb={"image": {"alt": "Distance of our results from Table 7 under five protocols"}} tags=["remove-input"]
figures.distance_to_paper(birds)

# %% tags=["remove-input"]
say(prose.protocol(birds))

# %% mystnb={"code_prompt_show": "Show the worst group under each change"} tags=["hide-cell"]
tables.changes(birds)

# %% mystnb={"code_prompt_show": "Show each group under the inferred protocol"} tags=["hide-cell"]
tables.groups(birds, "inferred")

# %% mystnb={"code_prompt_show": "Show the controls under the inferred protocol"} tags=["hide-cell"]
tables.controls(birds, "inferred")

# %% [markdown]
# ### A check on our own code
#
# Could a difference be our bug? The authors' scripts, as published, score the *training* split, with their
# preprocessing, the "photo" stem and inference with y. The paper's long version reports the results, so here nothing
# needs guessing. We run those settings on the two groups where bird and background disagree. These rows need the
# images, so they are *recorded* by an earlier run unless you ask to recompute them.

# %% tags=["remove-input"]
tables.scripts(check)

# %% tags=["remove-input"]
say(prose.scripts(check))

# %% [markdown]
# ## Faces: CelebA
#
# The paper's second test asks whether a celebrity in CelebA has blond hair, with the prompts "a photo of a celebrity
# with blond hair" and "... with dark hair". The spurious cue is gender: the set has very few blond men. The groups are
# its labels for blond hair and for "male". PerceptionCLIP infers either gender alone, or gender, age and race together.
#
# ```{admonition} What it means to prompt for gender and race
# :class: warning
# CLIP cannot see anyone's gender or race. It scores how well a face fits a word, as captions on the web used that word,
# so it returns a stereotype about appearance. The paper's lists know two genders, and put two skin tones beside the
# word "asian" as if these were one scale. Wrong guesses will not fall evenly, and the same prompts could be used to
# sort or profile people who never agreed to it. We use them only to test the claim. We keep no guess about any person,
# and these factors are not among the general ones that `pclip` offers by name.
# ```
#
# Our copy has 19,600 of the 19,962 test images. We score a fixed random sample of 1,000 from each group, and all of the
# blond men. Averages are weighted back by the groups' full sizes. CelebA's terms cover derived data, so the project
# keeps only counts, and these rows are *recorded* unless you have the set and ask to recompute them. The shaded row is
# the rare group.

# %% mystnb={"image": {"alt": "Accuracy on each of CelebA's four groups, for each backbone"}} tags=["remove-input"]
celeba.groups(faces)

# %% [markdown]
# R3 holds for a backbone if the interval of the worst group's gain, with all three factors, lies wholly above zero. The
# control is the same as before, over eight draws.

# %% tags=["remove-input"]
celeba.gains(faces)

# %% [markdown]
# Last, the figures. The authors' protocol differs here only in its preprocessing: a central square, and ImageNet's
# colour statistics in place of CLIP's. Their scripts score the *training* split, and Table 8 seems to come from it. We
# have only the test split, so some differences are to be expected. Their script for three factors also leaves a full
# stop in the middle of each prompt, which we do not.

# %% tags=["remove-input"]
celeba.figures_of_paper(faces)

# %% tags=["remove-input"]
if own_data:
    mine = results[results["dataset"] == settings.own_data]
    say(f"**On {own_data},** with the lists of `vocabulary`:")
    display(
        tables.groups(mine, "standard"), tables.controls(mine, "standard")
    )

# %% [markdown]
# ## Limits
#
# - The intervals cover the choice of images, and treat them as independent although many show the same species. They
#   do not cover the choice of wording, and they are not widened for the number of comparisons.
# - Where two groups nearly tie for worst, the intervals of gaps and worst-group gains are somewhat too narrow.
# - An interval that holds the published figure is a lenient test, since the paper seems to score the same images.
# - The birds are pasted in, and "landbird" and "waterbird" are unusual words. Natural photographs may differ.
# - On Waterbirds, our average is the plain mean over images, as in the authors' code. The data set's makers weight the
#   groups as in the training split, so their averages are not comparable.
# - The bundled embeddings are rounded to eight bits, and ViT-L/14's were encoded in bfloat16. Either can flip an image
#   that lies on the boundary.
# - CelebA's test split has few blond men, so that group's interval is wide, and its labels have errors of their own.
#
# ## Exercises
#
# The solutions use the first backbone that ran.

# %%
model = birds.query("origin != 'not run'")["model"].iloc[0]
clip = exact_model(model)
data = embeddings.embeddings_for(Key("waterbirds", "test", model), source)
labels, groups = data.labels.labels, data.labels.groups

# %% [markdown]
# **1. How good is step one?** Measure how often the likelier of "on land" and "on water" is the true background.

# %% tags=["solution"]
ground = pclip.Factor("background", ["on land", "on water"])
names = data.labels.classes
classifier = pclip.Classifier(clip, names, [ground], templates=template)
log_context = classifier.infer(data.embeddings).log_context
says_water = log_context.argmax(1).numpy() == 1
right = stats.accuracy(says_water == np.char.endswith(groups, "on water"))
say(
    f"{model} is right on {right.value:.1f}% ({right.low:.1f} to "
    f"{right.high:.1f}) of {right.n:,} images, where a coin would get "
    "half. The known-background control shows what the errors cost."
)

# %% [markdown]
# **2. One space.** Keep plain CLIP, and write the classes as "land bird" and "water bird". How far does the worst group
# move? Compare that with PerceptionCLIP's gain.


# %% tags=["solution"]
def correct(names):
    classifier = pclip.Classifier(clip, names, templates=template)
    return classifier.infer(data.embeddings).predictions.numpy() == labels


joined = correct(["landbird", "waterbird"])
spaced = correct(["land bird", "water bird"])
change = stats.Bootstrap(spaced, joined, groups, seed).gain(stats.worst_group)
say(
    f"A space changes {model}'s worst group by {change.value:+.1f} "
    f"points ({change.low:+.1f} to {change.high:+.1f}, on {change.n:,} "
    "images). No interval in this chapter covers the choice of wording."
)

# %% [markdown]
# **3. Temperature.** As the temperature grows, $p(z \mid x)$ becomes uniform. Predict what that does to the gains if
# inference is what earns them, then look at a sweep. Why would it be wrong to report the sweep's best point?

# %% mystnb={"image": {"alt": "Gains against temperature, for each backbone"}} tags=["solution"]
figures.sweep(birds)
say(
    "At the right-hand end the method infers almost nothing, and just "
    "averages over the list. Whatever gain remains there does not come "
    "from inference. The best point is chosen with the test labels, so "
    "its gain would be optimistic, and the method no longer zero-shot."
)

# %% tags=["remove-cell"]
page.finish(f"{prose.answer(birds)}\n\n{celeba.answer(faces)}", results)
