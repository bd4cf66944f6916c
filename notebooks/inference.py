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
# Step one of PerceptionCLIP guesses an image's context from the image alone. This chapter asks how good that guess is:
# first on images that we altered ourselves, as in the paper's Table 4, and then on natural ones.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The set-up
#
# We take the transforms of [the last chapter](gains.py). You can change the values below in the notebook, or with
# `pclip book inference -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-16"
dataset = "imagenet"  # or your own folder of class folders, or table
images = 2500  # at most this many, in a fixed random sample
vocabulary = "transforms"  # the authors' descriptions, or a TOML file
factors = ""  # such as "blur, fog"; empty for all
temperature = 1.0
seed = 0
source = "bundle"  # or "images", to encode your own copy
recompute = False  # True redoes the recorded rows; "missing" adds those with no record

# %%
import zlib

import numpy as np
import torch

import pclip
from pclip import stats
from pclip.datasets.imagenet import imagenet_x
from pclip.datasets.transforms import Transform, crop
from pclip.datasets.vocabularies import read_transform_factors
from pclip.report import figures, photos
from pclip.report.page import split
from pclip.report.tables import table
from pclip.study import records, slow
from pclip.study.comparison import measured
from pclip.study.results import AVERAGE, matches, one, select


def load(transform):
    return pclip.load_data(
        dataset, model, images=images, source=source, transform=transform
    )


chosen = read_transform_factors(vocabulary, split(factors))
unaltered = load("none")

# %% jupyter={"source_hidden": true}
if vocabulary != "transforms":
    page.without_published()
elif factors:
    page.without_published(factor=AVERAGE)

# %% [markdown]
# The paper has two ways to infer a context, and calls the class $y$. *With y*, it scores every class with each value of
# the factor, and sums over the classes. *Without y*, it scores each value once, with a generic word such as "object" in
# the class's place.
#
# Each factor here has two values, so all that CLIP believes about an image $x$ is one number, the *log odds*
#
# $$
# \log \frac{p(\text{altered} \mid x)}{p(\text{unaltered} \mid x)} .
# $$
#
# CLIP answers "altered" when the log odds are above zero. We compute them for both versions of every image.

# %%
ways = {"with y": None, "without y": unaltered.prompting.generic}
odds = {way: {} for way in ways}  # each [unaltered and altered, images]
for name, factor in chosen.items():
    both = torch.cat([unaltered.embeddings, load(name).embeddings])
    classifier = unaltered.classifier(factor, temperature=temperature)
    for way, generic in ways.items():
        belief = classifier.with_options(generic=generic).infer(both)
        odds[way][name] = belief.log_context.diff().view(2, -1).numpy()

# %% [markdown]
# ## Can CLIP tell that an image was altered?
#
# As the paper does, we alter a random half of the images, ask CLIP which ones they are, and average over five such
# *draws* of the half. A coin would be right half of the time. The draws share their images, so they are not five times
# the evidence, and the 95% intervals allow for that.


# %%
def is_right(odds, name):
    """[draws, images]"""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    half = np.arange(odds.shape[1]) < odds.shape[1] // 2
    is_altered = rng.permuted(np.tile(half, (5, 1)), axis=1)
    return np.where(is_altered, odds[1] > 0, odds[0] <= 0)


def for_each(measure):
    """A value for each image, by way and factor, and averaged over factors."""
    found = {}
    for way, each in odds.items():
        values = {(way, name): measure(each[name], name) for name in each}
        found |= values | {(way, AVERAGE): np.mean([*values.values()], 0)}
    return found


# %%
where = {"table": "4", "temperature": temperature}
right = for_each(is_right)
estimates = {key: stats.mean_accuracy(right[key], seed) for key in right}
accuracies = page.keep(measured(unaltered, "accuracy", estimates, **where))
figures.forest(accuracies, "accuracy (%), where a coin gets 50", reference=50)

# %% tags=["hide-input"]
# Every factor is above chance if the lowest of all the lower bounds is.
lowest = stats.Estimate(*np.min([*estimates.values()], 0))
leads = {
    ("without y over with y", name): stats.mean_gain(
        right["without y", name], right["with y", name], seed
    )
    for name in [*chosen, AVERAGE]
}
page.keep(measured(unaltered, "accuracy", {"the weakest": lowest}, **where))
leads = page.keep(measured(unaltered, "gain", leads, **where))
table(
    select(page.rows, method=[*ways, "without y over with y"]),
    "factor",
    "method",
    fold="Show the numbers behind this figure",
)

# %% jupyter={"source_hidden": true}
with_y, without_y = (one(accuracies, method=way, factor=AVERAGE) for way in ways)
held = [matches(select(accuracies, method=way, factor=list(chosen))) for way in ways]
page.say(
    """
    **Yes, about three times in four.** The average accuracy is {with_y}% with y and {without_y}% without y. Neither
    way is better overall, although they differ widely for single factors.

    Our intervals hold {held[0][0]} of the paper's {held[0][1]} figures with y, and {held[1][0]} of its {held[1][1]}
    figures without y. We follow the authors' code, down to its "a photo of a object", and cannot explain the
    figures that we miss.
    """,
    70 < with_y.value < 80,
    one(leads, factor=AVERAGE).low < 0 < one(leads, factor=AVERAGE).high,
    with_y=with_y,
    without_y=without_y,
    held=held,
)
page.verdict("I1")

# %% [markdown]
# ## Why is it not more accurate?
#
# A low accuracy can mean that CLIP hardly sees the alteration. It can also mean that CLIP sees it well, but likes one
# description so much that it nearly always gives the same answer. The log odds tell these cases apart. In the first
# case the two humps below overlap. In the second they are separate, but the line at zero misses the gap between them.

# %% tags=["hide-input"]
shown, height = odds["with y"], 0.9 + 1.0 * -(-len(chosen) // 3)
with figures.panels(
    "Log odds on unaltered and altered images", len(shown), 3, height
) as grid:
    for axes, (name, both) in zip(grid, shown.items(), strict=True):
        edges = np.histogram_bin_edges(both, 40)
        axes.hist(both[0], edges, color=figures.GREY, alpha=0.6, label="unaltered")
        axes.hist(both[1], edges, color=figures.RED, alpha=0.6, label="altered")
        axes.axvline(0, color="black", linewidth=1)
        axes.set(title=name, yticks=[])
        axes.spines["left"].set_visible(False)
    axes.figure.supxlabel("log odds with y; right of the line, CLIP says “altered”")

# %% [markdown]
# Two numbers sum this up. The *ROC area* is the chance that a random altered image has higher odds than a random
# unaltered one. It ignores where the line is, so 50% means no separation and 100% means a complete one. The *bias* is
# the share of images that CLIP calls altered, minus the true 50%.

# %%
areas = for_each(lambda odds, _: stats.roc_influence(odds[1], odds[0]))
leans = for_each(lambda odds, _: 100 * (odds > 0).mean(0) - 50)
for metric, values in {"roc_area": areas, "bias": leans}.items():
    estimates = {key: stats.mean(values[key], seed) for key in values}
    page.keep(measured(unaltered, metric, estimates, **where))

hidden = select(page.rows, metric=["roc_area", "bias"])
table(select(hidden, factor=AVERAGE))

# %% tags=["hide-input"]
kinds = {
    "unaltered": for_each(lambda odds, _: odds[0] <= 0),
    "altered": for_each(lambda odds, _: odds[1] > 0),
}
for group, values in kinds.items():
    estimates = {
        key: (stats.mean_accuracy if key[1] == AVERAGE else stats.accuracy)(each)
        for key, each in values.items()
    }
    page.keep(measured(unaltered, "accuracy", estimates, **where, group=group))
table(hidden, "factor", "metric", "method", fold="Show these for each factor")

# %% jupyter={"source_hidden": true}
area, bias = (
    one(hidden, method="with y", factor=AVERAGE, metric=metric)
    for metric in ("roc_area", "bias")
)
page.say(
    """
    **Partly because CLIP leans towards one answer.** With y, it separates the two kinds of image well, at an
    average ROC area of {area}%, but it says "altered" too often. This matters for the method, because step two
    weights each context by its probability. Those weights reflect which *words* CLIP prefers, as well as what is in
    the image.
    """,
    area.low > 85,
    bias.low > 10,
    area=area,
)

# %% [markdown]
# ## Is the guess true of natural images?
#
# The paper's abstract says that the method is more interpretable than plain CLIP, because it tells you what context it
# assumed. That is useful only if what it tells you is true. Here is what it says about four pictures, three of which we
# altered.

# %%
cat, cup, rocket = (photos.photograph(name)[0] for name in photos.CREDITS)
pictures = {
    "rocket": crop(rocket),
    "cat, flipped": Transform("vflip")(cat),
    "cup, in grey": Transform("grayscale")(cup),
    "cat, blurred": Transform("blur")(cat),
}
figures.pictures(pictures, "A rocket, two altered cats and a grey cup")

asked = ["orientation", "quality", "background"]
classifier = pclip.Classifier(unaltered.clip, ["cat", "cup", "rocket"], asked)
classifier.predict(pictures.values()).set_axis(list(pictures))[asked]

# %% jupyter={"source_hidden": true}
page.say("The photographs: {credits}", credits=photos.credits(photos.CREDITS))

# %% [markdown]
# The method names a likeliest value whether or not any applies, so a readable answer need not be a true one. The paper
# does not measure this, so we added a test after seeing our other results. It uses three sets whose context is known,
# always with ViT-B/16 and at temperature 1. Waterbirds has birds on land and on water. PACS has photographs, paintings,
# cartoons and sketches, for which we offer the four nearest values of the paper's `art` factor.


# %%
def beliefs(data, factor):
    return data.classifier(factor).infer(data.embeddings).log_context.numpy()


birds = pclip.load_data("waterbirds", "ViT-B-16")
on_water = np.char.endswith(birds.groups, "on water")
ground_odds = np.diff(beliefs(birds, "short list"))[:, 0]
ground_is_right = (ground_odds > 0) == on_water

styles = {"photo": "", "art_painting": "art", "cartoon": "cartoon", "sketch": "sketch"}
style_is_right = [
    beliefs(pclip.load_data(f"pacs-{name}", birds.clip), {"style": styles}).argmax(1) == i
    for i, name in enumerate(styles)
]

# %% [markdown]
# The third set is harder. For ImageNet-X, Idrissi et al. had people mark how each ImageNet photograph differs from
# typical ones of its class. We pair six of their labels with values from the paper's vocabulary. A seventh, "brighter",
# is on too few of our images to measure. Few images have each label, so we report the *balanced accuracy*: the mean of
# the accuracy on the images with the label and on those without it. Guessing scores 50%. The labels are not ours to
# ship, so these rows are recorded.

# %%
imagenet = pclip.load_data("imagenet", birds.clip)
questions = {  # people's label: the factor, and the values that say so
    "darker": ("illumination", ["dark"]),
    "smaller": ("quantity", ["small"]),
    "larger": ("quantity", ["large"]),
    "multiple_objects": ("quantity", ["many"]),
    "partial_view": ("perspective", ["cropped"]),
    "style": ("art", list(imagenet.vocabulary["art"].values)[1:]),
}
asking = {name: imagenet.classifier(name) for name, _ in questions.values()}


# %%
def against_people():
    people = imagenet_x().reindex([f.split("/")[-1] for f in imagenet.files])
    seen, found = imagenet.select(people["darker"].notna()), {}
    for label, (name, values) in questions.items():
        truth = people[label].dropna().to_numpy(bool)
        belief = asking[name].infer(seen.embeddings).log_context
        wanted = [asking[name].factors[0].index(value) for value in values]
        agrees = np.isin(belief.argmax(1), wanted) == truth
        ranks = stats.roc_values(belief[:, wanted].logsumexp(1), truth)
        both = stats.mean_accuracy(agrees, 0, truth), stats.mean(ranks, 0, truth)
        found[label] = np.array(both)
    return found, imagenet.provenance


settings = slow.settings_of([*asking.values()], imagenet) | questions
people, origin = records.use("imagenet-x", settings, against_people, recompute)


# %% tags=["hide-input"]
def keep(data, metric, factor, estimate, **columns):
    estimates = {("with y", factor): stats.Estimate(*estimate)}
    page.keep(measured(data, metric, estimates, table="natural", **columns))


keep(birds, "balanced_accuracy", "background", stats.accuracy(ground_is_right))
keep(
    birds,
    "roc_area",
    "background",
    stats.mean(stats.roc_values(ground_odds, on_water), seed, on_water),
)
keep(
    birds,
    "balanced_accuracy",
    "style",
    stats.accuracy(np.concatenate(style_is_right)),
    dataset="pacs",
)
if people:  # the mean of the bounds is valid however the labels overlap
    people[AVERAGE] = np.mean([*people.values()], 0)
    for label, (balanced, area_under) in people.items():
        keep(imagenet, "balanced_accuracy", label, balanced, origin=origin)
        keep(imagenet, "roc_area", label, area_under, origin=origin)
natural = select(page.rows, table="natural")
table(natural, "factor", under="dataset")

# %% jupyter={"source_hidden": true}
balanced = select(natural, metric="balanced_accuracy")
ground, style = (one(balanced, dataset=name) for name in ("waterbirds", "pacs"))
subtle, ranked = (
    one(balanced, factor=AVERAGE),
    one(natural, factor="background", metric="roc_area"),
)
page.say(
    """
    **Not reliably.** We ask for a balanced accuracy that is halfway from guessing to perfection. That is 75% with two
    values, and 62.5% with PACS's four. The guess passes on PACS's styles, at {style}%. But it is right about land or
    water for only {ground}% of the birds. On the subtler labels of ImageNet-X it averages {subtle}%, which we cannot
    tell from guessing.

    The probabilities know more than the guess does. They rank the birds' backgrounds at a ROC area of {ranked}%,
    and they find dark pictures and drawings too. But a user is shown only the likeliest value, and that follows
    CLIP's taste in words.
    """,
    ground.high < 75,
    style.low > 62.5,
    subtle.low < 50,
    ranked.low > 80,
    select(natural, factor=["darker", "style"], metric="roc_area").low > 60,
    ground=ground,
    style=style,
    subtle=subtle,
    ranked=ranked,
)
page.verdict("A1")

# %% [markdown]
# ## Limits
#
# - "Unaltered" means that we did not alter the image. Some photographs are grey, blurred or snowy already, and CLIP is
#   marked wrong for saying so.
# - The intervals cover the choice of images and of halves, but not of wording. Without y, a few prompts decide every
#   answer, so wording matters most there.
# - ImageNet-X says that an image is darker or smaller *than usual for its class*, which is not quite what "dark" or
#   "small" says. The pairing of labels and values is ours, and few images have the rarer labels.
# - Waterbirds and PACS offer CLIP only the values that occur. The paper's longer lists give it more ways to be wrong.
#
# ## Exercises
#
# **1. Move the line.** Suppose that you know half of the images are altered, but not which. For the first factor, put
# the line at the median of the log odds, and measure again. Is this still zero-shot?

# %% tags=["solution"]
first = next(iter(chosen))
both = odds["with y"][first]
lines = {"line at zero": both, "line at the median": both - np.median(both)}
moved = {
    name: stats.mean_accuracy(is_right(values, first)) for name, values in lines.items()
}
page.say("""
    No label was used. But each answer now depends on the other images, and on knowing the
    share that is altered.
    """)
table(measured(unaltered, "accuracy", moved))

# %% [markdown]
# **2. The same photograph twice.** How often do the odds rise when an image is altered? Compare that with the ROC area,
# and explain the difference.

# %% tags=["solution"]
before, after = odds["with y"][first]
shares = {
    "the odds rise": stats.accuracy(after > before),
    "ROC area": stats.mean(stats.roc_influence(after, before)),
}
page.say("""
    The ROC area compares different photographs, whose content moves the odds too.
    Comparing a photograph with itself takes that away.
    """)
table(measured(unaltered, "share", shares))

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **Better than chance, but not well enough to trust.** CLIP tells altered images from unaltered ones {with_y}% of
    the time, as the paper reports. It would do better if it did not lean towards saying "altered". On natural
    images it tells land from water {ground}% of the time. Over subtler factors that people have labelled, such as an
    object's size, it averages {subtle}%, which is about what a coin gets. So do not read the inferred context as a
    description of the image.
    """,
    bias.low > 0,
    subtle.low < 50,
    with_y=with_y,
    ground=ground,
    subtle=subtle,
)
