# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does knowing the context help?
#
# PerceptionCLIP rests on a simple idea: CLIP should classify an upside-down photograph better if its prompts say
# "upside-down". This chapter tests that idea where the context is certain, as the paper does in its Figure 3 and Table
# 3.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## Making the context known
#
# ImageNet's photographs are labelled with one of 1,000 classes, but not with their lighting or orientation. So the
# paper alters every image in one known way, which we call a *transform*. The embeddings of the altered images come with
# the project. You can change the values below in the notebook, or with `pclip book gains -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-16"
dataset = "imagenet"  # or your own folder of class folders, or table
images = 2500  # at most this many, in a fixed random sample
vocabulary = "transforms"  # the authors' descriptions, or a TOML file
factors = ""  # such as "blur, fog"; empty for all
temperature = 1.0
draws = 20  # of each random control
seed = 0
source = "bundle"  # or "images", to encode your own copy
recompute = False  # True redoes the recorded rows; "missing" adds those with no record

# %%
import numpy as np
import torch

import pclip
from pclip import controls, stats
from pclip.datasets.transforms import ANGLES, CORRUPTIONS, Transform, crop
from pclip.datasets.vocabularies import read_transform_factors
from pclip.report import figures, photos
from pclip.report.page import split
from pclip.report.tables import table
from pclip.study import saliency
from pclip.study.comparison import measured
from pclip.study.results import AVERAGE, MEAN, matches, one, select


def load(transform, images=images):
    return pclip.load_data(
        dataset, model, images=images, source=source, transform=transform
    )


chosen = read_transform_factors(vocabulary, split(factors))
unaltered = load("none")
altered = {name: load(name) for name in chosen}

# %% jupyter={"source_hidden": true}
if vocabulary != "transforms":
    page.without_published()
elif factors:
    page.without_published(factor=AVERAGE)
photo, credit = photos.photograph("coffee")
gallery = {"unaltered": crop(photo)}
for name in read_transform_factors():
    if name not in CORRUPTIONS:
        gallery[name] = Transform(name)(photo)
gallery |= photos.corrupted("coffee", recompute)
figures.pictures(gallery, "A cup of coffee under 13 transforms", 5)
page.say(
    """
    These are the paper's 13 transforms. We make the last five by the recipe of
    [ImageNet-C](https://github.com/hendrycks/robustness), at its greatest severity. The photograph: {credit}
    """,
    credit=credit,
)

# %% [markdown]
# ## Seven things that a prompt can say
#
# Each transform is a factor with two values, such as upright and upside-down. Every image here is altered, so the first
# value is *wrong* and the second is *correct*. We can tell CLIP either one, tell it nothing, or let it infer the value,
# as in [the primer](primer.py).
#
# A gain over plain CLIP does not yet show that the context did the work, because any change to a prompt might help. So
# we add three *controls*, each of which takes one ingredient away. The whole book uses the same three.
#
# - **No inference** keeps the prompts, but gives every value the same weight whatever the image shows. A gain that
#   survives this does not come from looking at the image's context.
# - **Gibberish** replaces each word of a description with as many random characters. The paper takes this control from
#   Roth et al. (2023), and calls it random text.
# - **Irrelevant words** replace each description with English that says nothing about the picture. This is the fairer
#   test, because beating gibberish may only show that CLIP prefers English.
#
# The last two are random, so we average each over several *draws*. The paper has only gibberish here. We added the
# other two controls after seeing our first results.


# %%
def methods_for(data, factor):
    wrong, correct = factor.values.values()
    guessing = data.classifier(factor, temperature=temperature)
    told = data.classifier({factor.name: {"told": correct}})
    return {
        "plain CLIP": data.classifier(),
        "correct": told,
        "wrong": data.classifier({factor.name: {"told": wrong}}),
        "self-inferred": guessing,
        "no inference": controls.no_inference(guessing),
        "irrelevant words": controls.irrelevant(told, draws, seed),
        "gibberish": controls.gibberish(told, draws, seed),
    }


# %% [markdown]
# Here is what four of those methods put after "a photo of a dog" for the first factor. As in the authors' code, each
# value also has an empty description, and its prompts are averaged.

# %%
first = next(iter(chosen))
example = methods_for(altered[first], chosen[first])
for name in "correct", "wrong":
    print(name, example[name].factors[0].values["told"])
for name in "irrelevant words", "gibberish":
    print(name, example[name][0].factors[0].values["told"])

# %% [markdown]
# Now we run the experiment. `pclip.recorded` classifies every image, and keeps what happened to each one. It computes
# the quick methods now. The random controls need half a million prompts, so it takes their outcomes from a *record*,
# which an earlier run of this very cell saved. Last, `pclip.pool` averages each method over the factors.

# %%
outcomes = {}
for name, data in altered.items():
    outcomes[name] = {
        label: pclip.recorded(data, method, recompute)
        for label, method in methods_for(data, chosen[name]).items()
    }
outcomes[AVERAGE] = {
    label: pclip.pool(outcomes[name][label] for name in chosen) for label in example
}

# %% [markdown]
# `pclip.compare` turns outcomes into rows of results. Each row has a 95% *interval*, which is the range of true values
# that our sample of images and draws leaves plausible. A *gain* is a difference from plain CLIP, in percentage points.
# Gains are *paired*: they compare two methods image by image, which makes their intervals much narrower than those of
# the accuracies.

# %%
rivals = ["wrong", "irrelevant words", "gibberish"]
pairs = [("correct", rival) for rival in rivals]
pairs.append(("self-inferred", "correct"))
options = {"metrics": ["accuracy", "score"], "seed": seed, "table": "3"}

rows = page.keep(
    *(
        pclip.compare(unaltered, found, pairs, factor=name, **options)
        for name, found in outcomes.items()
    )
)
average = select(rows, factor=AVERAGE)

# %% [markdown]
# ## Does CLIP notice the description?
#
# If CLIP understands "upside-down", that word should bring the true class's prompt closer to a flipped image. We
# measure closeness by the true class's *score*, which is its cosine with the image times 100.

# %%
told = ["plain CLIP", "correct", *rivals]
table(select(average, method=told, metric=["score", "score_gain"]))

# %% jupyter={"source_hidden": true}
leads = select(
    average, metric="score_gain", method=["correct", *(f"correct over {r}" for r in rivals)]
)
page.check(leads.low > 0, select(average, metric="score_gain", method=rivals).low > 0)

# %% [markdown]
# **Yes.** The correct description raises the true class's score more than any other text does. But notice that any text
# after the class's name, which we call a *suffix*, raises it. Even gibberish does. A higher score alone is therefore
# weak evidence of understanding.

# %% jupyter={"source_hidden": true}
page.verdict("G2")

# %% [markdown]
# The paper's Eq. 4.2 says something stronger: in every image, the true class with the true value scores at least as
# high as any other pair of a class and a value. We count how often that is so. We also count how often the true value
# beats the wrong one when the class is given.

# %%
holds = {"Eq. 4.2": {}, "Eq. 4.2, given the class": {}}
for name, data in altered.items():
    scores = data.classifier(chosen[name]).scores(data.embeddings)
    wrong, correct = scores[np.arange(len(data)), data.labels].T
    holds["Eq. 4.2"][name] = (correct >= scores.amax((1, 2))).numpy()
    holds["Eq. 4.2, given the class"][name] = (correct >= wrong).numpy()

shares = {}
for kind, each in holds.items():
    shares |= {(kind, name): stats.accuracy(each[name]) for name in each}
    shares[kind, AVERAGE] = stats.mean_accuracy(np.mean([*each.values()], 0), seed)
equation = page.keep(measured(unaltered, "share", shares, table="3"))
table(select(equation, factor=AVERAGE))

# %% jupyter={"source_hidden": true}
whole, given = (one(equation, method=kind, factor=AVERAGE) for kind in holds)
page.say(
    """
    The equation describes a tendency, and not a law. It holds for only {whole}% of the altered images, mainly
    because CLIP often gets their class wrong. Given the class, the true value wins for {given}% of them.
    """,
    whole.high < 50 < given.low,
    whole=whole,
    given=given,
)

# %% [markdown]
# ## Does accuracy rise?
#
# A higher score need not help. The description goes on *every* class's prompt, and if it raised them all alike, no
# prediction would change. So the paper's Table 3 measures accuracy.

# %%
table(select(average, method=list(example), metric=["accuracy", "gain"]))


# %% jupyter={"source_hidden": true}
def gain(method):
    return one(average, method=method, metric="gain")


page.say(
    """
    **Yes, by about a point.** The correct description gains {correct:size} points, where the paper reports
    {correct:paper}. But the wrong description gains {wrong:size}, so only part of the gain comes from saying
    something true.
    """,
    gain("wrong").low > 0,
    gain("correct over wrong").low > 0,
    0.5 < gain("correct").value < 1.5,
    correct=gain("correct"),
    wrong=gain("wrong"),
)
page.verdict("G4")

# %% [markdown]
# The average hides large differences between the factors, and our sample is too small to rank them.

# %%
single = select(rows, factor=list(chosen))
figures.forest(
    select(single, method=["correct", *rivals], metric="gain"),
    "gain in accuracy over plain CLIP (points)",
)

# %% jupyter={"source_hidden": true}
levels = select(single, metric="accuracy")
held, count = matches(levels)
page.say(
    """
    Our intervals hold {held} of the {count} accuracies that Table 3 prints for these factors.
    """,
    held=held,
    count=count,
)

# %% tags=["hide-input"]
table(levels, "factor", "method", fold="Show every accuracy of Table 3")

# %% [markdown]
# ## Does random text give half of the gain?
#
# The paper argues that meaning matters because random text earns only about half as much as the correct description. We
# divide one gain by the other, and take "about half" to mean between a quarter and three quarters.


# %%
def gain_on_each_image(name):
    found = outcomes[AVERAGE]
    return found[name].correct.mean(0) - found["plain CLIP"].correct.mean(0)


correct, shares = gain_on_each_image("correct")[0], {}
for name in "gibberish", "irrelevant words":
    if outcomes[AVERAGE][name].correct is not None and gain("correct").low > 0:
        shares[f"{name} as a share of correct"] = stats.ratio(
            gain_on_each_image(name), correct, seed
        )
origin = outcomes[AVERAGE]["gibberish"].origin
shares = page.keep(
    measured(unaltered, "share", shares, table="3", factor=AVERAGE, origin=origin)
)
table(shares)

# %%
leads = [f"correct over {rival}" for rival in rivals]
table(select(average, method=leads, metric="gain"))

# %% jupyter={"source_hidden": true}
share = one(shares, method="gibberish as a share of correct")
english = one(shares, method="irrelevant words as a share of correct")
page.say(
    """
    **Probably, but our sample cannot pin the share down.** Gibberish earns {share}% of the correct description's
    gain, and irrelevant English earns {english}%. The correct description clearly beats both, so its meaning does
    matter.
    """,
    select(average, method=leads, metric="gain").low > 0,
    share.low < 50 < 75 < share.high,
    share=share,
    english=english,
)
page.verdict("G5")

# %% [markdown]
# ## Is CLIP's own guess as good as the truth?
#
# In the table of accuracies above, inferring the value does as well as being told it. But that test can hardly fail.
# Every image there is altered, so a method that always answers "altered" ties with the truth. A fair test needs images
# of both kinds, so we run each method on the altered and the unaltered version of every photograph. We chose this test
# after seeing the first one. We take "as good" to mean within 0.3 points, which is a quarter of the gain.

# %%
mixed = {}
for name, factor in chosen.items():
    methods = methods_for(unaltered, factor)
    clean = {
        label: pclip.score(unaltered, methods[label])
        for label in ["plain CLIP", "correct", "wrong", "self-inferred", "no inference"]
    }
    changed = outcomes[name]
    for label in "plain CLIP", "self-inferred", "no inference":
        mixed.setdefault(label, []).extend([clean[label], changed[label]])
    # On an unaltered image, the value that we called wrong is the true one.
    mixed.setdefault("correct", []).extend([clean["wrong"], changed["correct"]])
    mixed.setdefault("always “altered”", []).extend([clean["correct"], changed["correct"]])
    mixed.setdefault("wrong", []).extend([clean["correct"], changed["wrong"]])

# %%
guesses = ["self-inferred", "no inference", "always “altered”", "wrong"]
mix = page.keep(
    pclip.compare(
        unaltered,
        {label: pclip.pool(each) for label, each in mixed.items()},
        [(label, "correct") for label in guesses],
        metrics="accuracy",
        seed=seed,
        table="3-mixed",
        factor=AVERAGE,
    )
)
table(select(mix, method=[f"{label} over correct" for label in guesses]))

# %% jupyter={"source_hidden": true}
guess, blind, always, opposite = (
    one(mix, method=f"{label} over correct") for label in guesses
)
page.say(
    """
    **Yes, but the guess is not what earns this.** Inferring the value does as well as being told it. So does using
    both values with no inference at all. Not every method passes. Always answering "altered" now costs {always:size}
    points, and being told the wrong value costs {opposite:size}.
    """,
    guess.low > -0.3,
    blind.low > -0.3,
    max(always.high, opposite.high) < 0,
    always=always,
    opposite=opposite,
)
page.verdict("G6")

# %% [markdown]
# ## Can CLIP use a continuous value?
#
# The paper keeps to discrete values, and says without an experiment that CLIP cannot encode continuous ones. We turn
# some images by each of five angles, crop them so that no blank corner gives the angle away, and let CLIP choose among
# "rotated by 30 degrees", "rotated by 60 degrees" and so on.

# %%
turned = [load(f"angle-{angle}", min(images, 100)) for angle in ANGLES]
angle = {str(a): f"rotated by {a} degrees" for a in ANGLES}
naming = unaltered.classifier({"angle": angle})

named = np.stack([naming.infer(data.embeddings).log_context.argmax(1) for data in turned])
truth = np.arange(len(ANGLES))
figures.heatmap(
    100 * (named[:, None] == truth[:, None]).mean(2),
    [f"turned by {a}°" for a in ANGLES],
    [f"{a}°" for a in ANGLES],
    f"The angle that CLIP names (% of {named.shape[1]} images)",
)

# %% [markdown]
# If CLIP could tell the angle, the diagonal would be dark. Two more measurements show where the failure lies. The first
# asks whether the embedding holds the angle at all, by matching each image to the nearest of the angles' mean
# embeddings, made from the other images. The second asks whether stating the true angle helps to classify.

# %%
vectors = torch.stack([data.embeddings for data in turned], 1)
means = (vectors.sum(0) - vectors) / (len(vectors) - 1)
read = torch.cdist(vectors, means).argmin(2).T.numpy()

# [true angle, stated angle, image]
right = np.stack(
    [naming.scores(data.embeddings).argmax(1).T.numpy() == data.labels for data in turned]
)
same = np.eye(len(ANGLES), dtype=bool)

# %% tags=["hide-input"]
options = {"table": "3", "factor": "angle"}
accuracies = {
    name: stats.mean_accuracy((found == truth[:, None]).mean(0), seed)
    for name, found in [
        ("angle named by text", named),
        ("angle read from labelled images", read),
    ]
}
stated = stats.mean_gain(right[same].mean(0), right[~same].mean(0), seed)
angles = page.keep(
    measured(unaltered, "accuracy", accuracies, **options),
    measured(unaltered, "gain", {"correct angle over other angles": stated}, **options),
)
for true, answers in zip(angle, named, strict=True):
    counts = {f"named {said}": stats.accuracy(answers == i) for i, said in enumerate(angle)}
    page.keep(measured(unaltered, "share", counts, group=true, **options))
table(angles)

# %% jupyter={"source_hidden": true}
by_text, by_images = (one(angles, method=name) for name in accuracies)
page.say(
    """
    **No, at least not an angle.** CLIP names the right angle {by_text}% of the time, where chance is 20%, and
    stating the angle gives no clear gain. The image's embedding does keep some of the angle, but these descriptions
    cannot reach it.
    """,
    by_text.high < 30,
    by_images.low > by_text.high,
    stated.low < 0 < stated.high,
    by_text=by_text,
)
page.verdict("G3")

# %% [markdown]
# ## Does context make CLIP look at the object?
#
# The paper shows *saliency maps*, which mark the parts of an image that raise a class's probability. Its code makes
# them by Grad-CAM. A late layer of the image network holds a grid for each feature that it detects. Grad-CAM weights
# each grid by how much it raises the probability, adds the grids up, and keeps what is positive. In the maps below,
# bright regions speak for the first of the two classes. The rival classes and the contexts are model-written.

# %% tags=["hide-input"]
scenes = {
    "rocket": (["rocket", "lighthouse"], "at dusk"),
    "coffee": (["cup", "bowl"], "on a table"),
    "chelsea": (["cat", "dog"], "at home"),
}
with figures.panels("Saliency maps with three kinds of context", 12, 4, 4.6) as grid:
    cells, frame = iter(grid), unaltered.clip.frame
    for name, (classes, context) in scenes.items():
        photo = photos.photograph(name)[0]
        noise = pclip.Factor("", {"": context}).scrambled(seed).values[""][0]
        maps = saliency.maps(unaltered.clip, photo, classes, 0, ["", noise, context])
        figures.picture(next(cells), crop(photo, frame), " or\n".join(classes))
        for title, heat in zip(
            ["no context", "gibberish", f"“{context}”"], maps, strict=True
        ):
            axes = next(cells)
            figures.picture(axes, crop(photo, frame).convert("L").convert("RGB"), title)
            axes.imshow(
                heat, cmap="inferno", alpha=0.6, vmin=0, extent=axes.images[0].get_extent()
            )
page.say("The photographs: {credits}", credits=photos.credits(scenes))

# %% [markdown]
# A few pictures can be found to show almost anything, so we also measure. Each image of [Waterbirds](robustness.py) has
# a known background, "on land" or "on water", and a box around its bird. We ask what share of the true class's map lies
# inside that box. We measure RN50 as well, since Grad-CAM was designed for convolutional networks. These rows need the
# photographs, so they are recorded.


# %%
def suffixes(correct, wrong, number):
    """Each image has its own gibberish, so the intervals cover that choice."""
    noise = pclip.Factor("", {"": correct}).scrambled(number).values[""]
    return ["", *noise, wrong, correct]


inside, blank = {}, {}
for clip in unaltered.clip, pclip.load("RN50", precision="float32"):
    found, origin = saliency.on_the_bird(clip, suffixes, recompute)
    if found:
        inside[clip.name] = 100 * np.column_stack([found["area"], found["inside"]]).T
        blank[clip.name] = found["blank"].any(1)
if inside:
    inside[MEAN] = np.mean([*inside.values()], 0)

# %%
kinds = ["box area", "plain CLIP", "gibberish", "wrong", "correct"]
pairs = [
    ("plain CLIP", "box area"),
    ("gibberish", "plain CLIP"),
    ("correct", "plain CLIP"),
    ("correct", "gibberish"),
    ("correct", "wrong"),
]
for name, values in inside.items():
    share = dict(zip(kinds, values, strict=True))
    levels = {kind: stats.t_mean(share[kind]) for kind in kinds}
    if name in blank:
        levels["with a blank map"] = stats.accuracy(blank[name])
    moves = {f"{a} over {b}": stats.t_mean(share[a] - share[b]) for a, b in pairs}
    where = {"table": "fig4", "dataset": "waterbirds", "model": name, "origin": origin}
    page.keep(
        measured(unaltered, "share", levels, **where),
        measured(unaltered, "saliency_gain", moves, **where),
    )

# %%
maps = select(page.rows, table="fig4")
table(maps, across="model", under="metric")


# %% jupyter={"source_hidden": true}
def on_bird(method):
    return one(maps, model=MEAN, method=method)


page.say(
    """
    **Yes, slightly.** The correct background moves {moved:size} points of the map into the box, and gibberish moves
    none there. But the maps hardly find the bird in the first place. The box covers {area}% of the picture, and
    even with the correct background it holds only {inside}% of the map.
    """,
    on_bird("correct over plain CLIP").low > 0,
    on_bird("gibberish over plain CLIP").value < 0,
    on_bird("correct").high < 60,
    moved=on_bird("correct over plain CLIP"),
    area=on_bird("box area"),
    inside=on_bird("correct"),
)
page.verdict("G7")

# %% [markdown]
# ## Limits
#
# - The paper scores all 50,000 of ImageNet's validation images, and we score a sample. The intervals for single factors
#   are wide, and are not widened for the number of comparisons.
# - Every value's descriptions include the empty one. So every method except plain CLIP is also a small average of
#   prompts, which may help whatever the words are.
# - These alterations are far more severe than most real contexts.
# - Our noise, snow, frost and fog are other random draws than the authors'. Our altered images are also rounded to
#   eight bits, and theirs are not, which may matter for `blur`.
# - The prompts about angles do not say which way the image was turned.
# - Grad-CAM is one of many saliency methods, the layer is our choice, and a box holds some background too.
#
# ## Exercises
#
# **1. Why pair?** For the first factor, find the interval of the correct description's gain twice: from the difference
# on each image, and from the two accuracies as if they came from separate samples. Why is one so much narrower?

# %% tags=["solution"]
plain, told = (outcomes[first][name].correct for name in ("plain CLIP", "correct"))
paired = stats.paired_gain(told, plain)
half = 196 * ((told.var() + plain.var()) / len(plain)) ** 0.5
apart = paired._replace(low=paired.value - half, high=paired.value + half)
page.say(
    """
    The two methods differ on only {count} images. The other images add noise to each
    accuracy, and none to the difference.
    """,
    count=(told != plain).sum(),
)
table(measured(unaltered, "gain", {"paired": paired, "unpaired": apart}))

# %% [markdown]
# **2. Take the average away.** State the correct value with one description, in place of the mean of several. How much
# of the gain is left? Try the other factors before you conclude anything.

# %% tags=["solution"]
data = altered[first]
_, descriptions = chosen[first].values.values()
methods = {
    "plain CLIP": data.classifier(),
    "all descriptions": data.classifier({first: {"told": descriptions}}),
    "the last alone": data.classifier({first: descriptions[-1:]}),
}
table(pclip.compare(data, methods))

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **Yes, by about one point of accuracy.** Telling CLIP how an image was altered gains {correct:size} points, much
    as the paper reports. Only part of that comes from meaning, since irrelevant words gain {words:size} and the
    wrong description gains {wrong:size}. CLIP's own guess at the context does as well as the truth, but so does
    using every description with no guess at all. Context also makes the prediction depend slightly more on the object.
    CLIP cannot name an angle of rotation.
    """,
    gain("correct over irrelevant words").low > 0,
    blind.low > -0.3,
    correct=gain("correct"),
    words=gain("irrelevant words"),
    wrong=gain("wrong"),
)
