# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can we do better?
#
# This chapter is our own work, and tests no claim of the paper or the post. It asks how far their results can be beaten
# on their own terms: with no labels, no training and the same weights. We set each of our methods beside its best rival
# on the same images.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The rules
#
# Trying many ideas on the test images and reporting the best would prove nothing. So we chose every setting on separate
# *development* data, fixed it, and then measured once. For Waterbirds that was the validation split, without ViT-L/14.
# For ImageNet it was `imagenet-dev`, which has one other image of each class. For ranking classes it was a random half
# of CUB's species.
#
# **The test was not wholly blind.** Rough trials on the reported data had suggested several of the ideas: most of the
# Waterbirds recipe on ViT-B/32 and RN50, adding up the factors, balancing, and the margin and confidence scores. So the
# cleanest tests are ViT-B/16 and ViT-L/14 on Waterbirds, and captions and crops on ImageNet.
#
# You can change the values below in the notebook, or with `pclip book beyond -p NAME VALUE`.

# %% tags=["parameters"]
models = "ViT-B-32, ViT-B-16, RN50, ViT-L-14"  # for the worst group
subclasses = "waterbirds"  # or a TOML file of landbirds and waterbirds
ignore = ""  # scenes, with commas; empty for our twenty
descriptions = "imagenet-captions"  # or a TOML file for ImageNet's classes
images = 2500  # of ImageNet's validation split
draws = 20  # of each random control
seed = 0
source = "bundle"  # or "images", to encode your own copy of ImageNet
recompute = False  # True redoes the recorded rows; "missing" adds those with no record

# %%
from dataclasses import replace

import numpy as np

import pclip
from pclip import controls, stats, textspace
from pclip.datasets import celeba
from pclip.datasets.descriptions import read_descriptions, read_subclasses
from pclip.datasets.vocabularies import ignored
from pclip.encode import pixels
from pclip.report import figures, photos
from pclip.report.page import split
from pclip.report.tables import table
from pclip.study import published
from pclip.study.class_scores import Space
from pclip.study.comparison import measured
from pclip.study.loading import is_bundled
from pclip.study.ranking import class_accuracy, correlate
from pclip.study.results import MEAN, one, select
from pclip.study.slow import recorded_counts

where, eighty = {"table": "beyond", "seed": seed}, pclip.imagenet_templates()

# %% [markdown]
# ## Can we raise the worst group further?
#
# [The chapter on spurious cues](robustness.py) found that inferring the background helps unevenly. We add two steps to
# it.
#
# **We name the species.** "Waterbird" is a vague word, and half of it is the name of a background. "Herring gull" is
# neither. Following [Novack et al.](https://github.com/acmi-lab/CHILS), we score each class through its *subclasses*.
# The list of species is real extra knowledge, which the paper does not use, so we also give our best recipe without it.
#
# **We ignore the scene.** The embeddings of "a photo of a forest" and "a photo of a lake" differ along some direction.
# We remove from the image every direction in which twenty such prompts differ, as [Chuang et
# al.](https://github.com/chingyaoc/debias_vl) do to the class prompts.

# %%
species, scenes = read_subclasses(subclasses), split(ignore) or ignored("waterbirds")


def recipes(data):
    ours = {"factors": "short list", "subclasses": species, "ignore": scenes}
    return {
        "plain CLIP": data.classifier(),
        "PerceptionCLIP": data.classifier("long list"),
        "ours without species": data.classifier(
            "short list", templates=eighty, ignore=scenes
        ),
        "ours": data.classifier(**ours),
        "without subclasses": data.classifier(**ours | {"subclasses": None}),
        "without ignoring": data.classifier(**ours | {"ignore": None}),
        "without inferring": data.classifier(**ours | {"factors": None}),
    }


# %%
birds = [pclip.load_data("waterbirds", name, source="bundle") for name in split(models)]
chosen_on = [
    pclip.load_data("waterbirds-val", data.clip)
    for data in birds
    if is_bundled("waterbirds-val", data.clip)
]
names = list(recipes(birds[0]))
pairs = [(name, "ours") for name in names if name != "ours"]
metrics = ["accuracy", "worst_group", "roc_area"]
for sets in filter(None, [birds, chosen_on]):
    each = {data: recipes(data) for data in sets}
    page.keep(pclip.compare_backbones(each, pairs, metrics=metrics, by_group=True, **where))

# %%
tested = select(page.rows, dataset="waterbirds", group="")
figures.forest(
    select(tested, method=names[:4], metric="worst_group"),
    "accuracy on Waterbirds' worst group (%)",
    "model",
    reference=None,
)
table(
    select(tested, model=MEAN, method=names, metric=metrics),
    caption="Means over the backbones.",
)


# %% jupyter={"source_hidden": true}
def on_birds(method, metric="worst_group"):
    return one(tested, model=MEAN, method=method, metric=metric)


ours, nameless, theirs = (
    on_birds(name) for name in ("ours", "ours without species", "PerceptionCLIP")
)
page.say(
    """
    **Yes, by a wide margin, if we may name the species.** Our recipe's worst group averages {ours}%, where the
    paper's method reaches {theirs}% in our hands. (The paper's own Table 7 averages {printed:.1f}%, under another
    protocol.) The ROC area rises too, so this is not just a moved threshold. Our recipe without species has the 80
    templates in their place. It averages {nameless}%, but loses to the paper's method on ViT-L/14.

    The last three lines leave out one part at a time. On average each part helps, and the species matter most.
    """,
    on_birds("PerceptionCLIP over ours", "roc_area_gain").high < 0,
    [on_birds(f"{name} over ours", "worst_group_gain").value < 0 for name in names[4:]],
    select(tested, model="ViT-L-14", method=names[1:3], metric="worst_group")["value"]
    .diff()
    .dropna()
    < 0,
    on_birds("without subclasses").high < on_birds("without ignoring").low,
    ours=ours,
    theirs=theirs,
    nameless=nameless,
    printed=published.figure(
        {
            "table": "7",
            "dataset": "waterbirds",
            "model": MEAN,
            "method": "PerceptionCLIP",
            "factor": "long list",
            "metric": "worst_group",
        }
    ),
)

# %% tags=["hide-input"]
table(
    select(page.rows, group="", metric="worst_group"),
    "method",
    "model",
    "dataset",
    fold="Show each backbone, and the validation split on which we chose",
)

# %% [markdown]
# ## Does that carry over to faces?
#
# We ran the recipe without species on CelebA, with nothing chosen there. It infers gender in place of the background,
# and ignores ten words such as "man" and "woman" in place of the scenes. [The note on such
# prompts](robustness.py#does-it-work-on-faces) applies here too.


# %%
def on_faces(clip):
    classes = [f"celebrity with {name}" for name in celeba.CLASSES]
    gender = {"gender": ["female", "male"]}
    return {
        "plain CLIP": pclip.Classifier(clip, classes, templates="a photo of a {class}."),
        "80 templates": pclip.Classifier(clip, classes, templates=eighty),
        "ours without species": pclip.Classifier(
            clip, classes, gender, templates=eighty, ignore=ignored("celeba")
        ),
    }


# %%
each = [on_faces(data.clip) for data in birds if data.clip.name != "ViT-L-14"]
if each:
    found = recorded_counts("celeba", each, celeba.SAMPLE, recompute=recompute)
    page.keep(pclip.compare_backbones(found, **where))
faces = select(page.rows, dataset="celeba")
table(
    select(faces, metric="worst_group"),
    "model",
    "method",
    caption="The worst group's accuracy.",
)

# %% jupyter={"source_hidden": true}
page.check(
    one(faces, model=MEAN, method="ours without species", metric="worst_group_gain").value
    < 0
)

# %% [markdown]
# **No.** On average it is worse than plain CLIP. A recipe that was chosen for one spurious cue need not suit another.
#
# ## Can we use all 11 factors at once?
#
# The paper stops at four factors, because contexts multiply: all 11 would make 25 million for each class. But suppose
# that a value $z_i$ only *shifts* the plain prompt's score $s$ by some $\Delta_i(z_i)$, whatever the other values are.
# One prompt measures each shift, and the sum over all contexts becomes a product of 11 short sums:
#
# $$
# \sum_z e^{s + \sum_i \Delta_i(z_i)} = e^{s} \prod_i \sum_{z_i} e^{\Delta_i(z_i)} .
# $$
#
# Shifts do not really add up, since any two suffixes have much in common. So with $n$ factors we raise the product to
# the power $2 / (n + 1)$, which leaves one factor exact. We call this the *additive* method. It needs 49 different
# prompts a class, where the paper's four factors need 1,152. Its control with no inference simply averages those
# prompts.

# %%
imagenet = pclip.load_data("imagenet", "ViT-B-16", images=images, source=source)
additive = imagenet.classifier("all", method="additive")
best = published.best_first(imagenet.vocabulary.values(), "imagenet")[:4]
rivals = {
    "four factors exactly": pclip.recorded(
        imagenet, imagenet.classifier(best, temperature=5)
    ),
    "no inference": controls.no_inference(additive),
    "irrelevant words": pclip.recorded(
        imagenet, controls.irrelevant(additive, draws), recompute
    ),
    "gibberish": pclip.recorded(imagenet, controls.gibberish(additive, draws), recompute),
}
methods = {"plain CLIP": imagenet.classifier(), "additive": additive} | rivals
pairs = [("additive", name) for name in rivals]
added = page.keep(
    pclip.compare(imagenet, methods, pairs, factor="", temperature=None, **where)
)
table(select(added, metric="gain"))


# %% jupyter={"source_hidden": true}
def lead(name):
    return one(added, method=f"additive over {name}")


gained = one(added, method="additive", metric="gain")
page.say(
    """
    **Yes, but context is not why it helps.** The additive method gains {gained:size} points, and cannot be told from
    the paper's four factors. Yet the same sum over irrelevant words does as well, and so does simply averaging the
    prompts.

    Only gibberish fails here. It is the same control as in the earlier chapters, where it gained a little. There, one
    factor's gibberish was pooled with the plain prompt. Here the shifts from all 11 factors' gibberish are added up.
    """,
    gained.low > 0,
    [lead(name).low < 0 < lead(name).high for name in list(rivals)[:3]],
    lead("gibberish").low > 0,
    gained=gained,
)

# %% [markdown]
# ## Can we gain more on ImageNet?
#
# We try three known ideas, in order of what they ask for.
#
# **Captions.** As in [Pratt et al.](https://github.com/sarahpratt/CuPL), a language model describes each class. Our
# captions are model-written, eight for a class, from its name and its dictionary definition. Their mean embedding gets
# the same weight as the mean of the 80 templates.
#
# **Crops.** CLIP sees only the middle square of a photograph. [Li et al.](https://github.com/tmlr-group/wca) compare
# many crops with many descriptions. We simply average the embeddings of four fixed views, which costs four times as
# much.
#
# **Balancing.** Some prompts attract more images than they should. Given a batch of images, we lower each class's score
# by the log of its share of that batch, and repeat until the shares settle. [Qian et
# al.](https://github.com/idstcv/InMaP) also adapt CLIP to unlabelled images. Balancing sees the whole batch and assumes
# that the classes are about equally common, so its task is easier than the paper's.

# %% tags=["hide-input"]
photo, credit = photos.photograph("rocket")
views = {"CLIP's own": pixels.zoomed(photo, 224, 1.0)}
views |= {name: view(photo, 224) for name, view in pixels.VIEWS.items()}
figures.pictures(views, "Four views of a photograph of a rocket")
page.say("These are the four views. The photograph: {credit}", credit=credit)

# %%
cropped = pclip.load_data("imagenet", imagenet.clip, images=images, source=source, crops=4)
captions = read_descriptions(descriptions)
captioned = imagenet.classifier(templates=eighty, descriptions=captions)
ensemble = imagenet.classifier(templates=eighty)
balanced = captioned.with_options(balance=True)
steps = {
    "captions": captioned,
    "captions and crops": pclip.score(cropped, captioned),
    "captions, crops and balancing": pclip.score(cropped, balanced),
}
lacking = {
    "without the 80 templates": pclip.score(
        cropped, imagenet.classifier(descriptions=captions, balance=True)
    ),
    "without captions": pclip.score(cropped, ensemble.with_options(balance=True)),
    "without crops": balanced,
    "without balancing": steps["captions and crops"],
}

# %%
methods = {"plain CLIP": imagenet.classifier(), "80 templates": ensemble}
pairs = {f"{name} over 80 templates": (name, "80 templates") for name in steps}
pairs |= {f"{name} over all of it": (name, list(steps)[-1]) for name in lacking}
more = page.keep(pclip.compare(imagenet, methods | steps | lacking, pairs, **where))
table(select(more, method=[*methods, *steps, *pairs]))

# %% jupyter={"source_hidden": true}
over_eighty = [one(more, method=f"{name} over 80 templates") for name in steps]
page.say(
    """
    **Yes, by more than any of the paper's factors.** The rival here is the 80 templates, which those factors do not
    clearly beat. Captions beat it by {first:size} points. With crops the lead is {second:size}, and with balancing too
    it is {third:size}. The parts overlap, however: once all the others are in, only the captions clearly earn their
    place.
    """,
    over_eighty[0].low > 0,
    [
        (one(more, method=f"{name} over all of it").high < -0.05)
        == (name == "without captions")
        for name in lacking
    ],
    first=over_eighty[0],
    second=over_eighty[1],
    third=over_eighty[2],
)

# %% [markdown]
# ## What should the default be?
#
# What should `pclip classify` do when it is given nothing but class names? We chose on `imagenet-dev`, and here we show
# that choice on each of the book's sets. `cub-unbalanced` keeps from all to a tenth of each species' images.

# %%
cub = pclip.load_data("cub", "ViT-B-32")
rng = np.random.default_rng(1)
share = 0.1 ** rng.permutation(np.linspace(0, 1, len(cub.classes)))
long_tail = share[cub.labels] > rng.random(len(cub))

names = [
    "imagenet-dev",
    "pacs-photo",
    "pacs-art_painting",
    "pacs-cartoon",
    "pacs-sketch",
    "waterbirds",
]
sets = [imagenet, *(pclip.load_data(name, imagenet.clip) for name in names)]
sets += [cub, replace(cub.select(long_tail), name="cub-unbalanced")]

# %%
for data in sets:
    default = data.classifier(templates=eighty)
    methods = {
        "plain CLIP": data.classifier(),
        "80 templates": default,
        "additive": data.classifier("all", method="additive"),
        "80 templates, balanced": default.with_options(balance=True),
    }
    methods |= {"captions": captioned} if data.name == "imagenet-dev" else {}
    pairs = [(name, "80 templates") for name in list(methods)[2:4]]
    page.keep(pclip.compare(data, methods, pairs, metrics="accuracy", factor="", **where))

# %%
choices = select(page.rows, method=list(methods)[1:], metric="gain", group="").query(
    "dataset != 'celeba'"
)
table(
    choices,
    "dataset",
    "method",
    caption="Gains in accuracy over plain CLIP. CUB is by ViT-B/32, and the rest by ViT-B/16.",
)

# %% jupyter={"source_hidden": true}
page.check(
    one(page.rows, dataset="imagenet-dev", method="additive over 80 templates").low < 0,
    one(choices, dataset="waterbirds", method="80 templates").high < 0,
)

# %% [markdown]
# **OpenAI's 80 templates.** On the development images, no method that needs only class names and one image at a time
# clearly beat them. They are not the best everywhere, since they lose to plain CLIP on CelebA, and with ViT-B/16 on
# Waterbirds. Captions, subclasses, ignoring, crops and balancing are [options](../book/commands.md#refinements).
#
# ## Which classes will be hard?
#
# The post compares a class with its one nearest neighbour, but an image can be lost to any rival. `pclip audit` has a
# score for each kind of evidence that you may have.
#
# - From **names** alone, it classifies each class's own prompt as if it were an image, and takes the log probability of
#   being right. We call that *recognition*. The command prints it only with `--rank-all`.
# - From **descriptions**, it adds two terms to the recognition of the descriptions. They ask whether the name points
#   the way that its descriptions do. We call that *familiarity*.
# - From **unlabelled images**, it balances the probabilities fully, treats them as the truth, and scores plain CLIP's
#   predictions against them. We call that *expected recall*.
#
# Each has a simple rival from [the chapter on the post](text-space.py). For names it is the distance to the nearest
# class. For descriptions it is the *margin*, which is how much closer they lie to their own class's prompt than to any
# other. For images it is *confidence*, the mean of a class's highest probabilities.
#
# These scores use the post's template, which has no full stop. That one character changes plain CLIP's accuracy on CUB
# by about a point, so the two chapters differ in `results.csv`.


# %%
def from_images(space, data):
    scores = data.clip.logit_scale * data.embeddings @ space.plain.T
    return {
        ("ours", "unlabelled images"): textspace.expected_recall(scores),
        ("confidence", "unlabelled images"): textspace.confidence(scores.softmax(1)),
    }


written = {name: read_descriptions(name) for name in ("model-written", "attributes")}
both = {
    name: [*texts, *written["attributes"][name]]
    for name, texts in written["model-written"].items()
}
texts = {"descriptions": both} | {
    f"descriptions, {name}": each for name, each in written.items()
}


# %%
def from_text(space, texts):
    plain = space.plain
    scores = {
        ("ours", "names"): textspace.recognition(plain, plain.split(1)),
        ("distance to the nearest class", "names"): textspace.nearest_distance(plain),
    }
    for name, each in texts.items():
        named, nameless = space.described(each), space.described(each, False)
        scores["ours", name] = textspace.familiarity(plain, named, nameless)
        scores["margin", name] = textspace.margin(plain, named)
        scores["recognition alone", name] = textspace.recognition(plain, named)
    return scores


# %%
def rank(data, space, scores, within=True, **columns):
    """Each score's correlation, and the paired lead of ours over its rival."""
    accuracy = np.where(within, class_accuracy(data, space.plain), np.nan)
    page.keep(correlate(data, accuracy, scores, ["spearman"], **where, **columns))
    known = ~np.isnan(accuracy)
    for seen, rival in rivals.items():
        if ("ours", seen) in scores:
            a, b = scores["ours", seen][known], scores[rival, seen][known]
            gain = {
                (f"ours over {rival}", seen): stats.spearman_gain(
                    a, b, accuracy[known], seed
                )
            }
            page.keep(measured(data, "spearman_gain", gain, table="beyond", **columns))


# %% [markdown]
# We measure on each half of CUB's species, and on all of them.

# %%
rivals = {
    "names": "distance to the nearest class",
    "descriptions": "margin",
    "unlabelled images": "confidence",
}
chose = np.isin(range(200), np.random.default_rng(0).permutation(200)[:100])
parts = {"": True, "half used to choose": chose, "other half": ~chose}
spaces, text_scores = {}, {}
for data in cub, pclip.load_data("cub", "RN50"):
    space = spaces[data] = Space(data.clip, data.classes, "object")
    text_scores[data] = from_text(space, texts)
    for name, within in parts.items():
        rank(data, space, text_scores[data] | from_images(space, data), within, group=name)
held_out = select(page.rows, group="other half", factor=list(rivals))
table(
    held_out,
    "method",
    "model",
    "factor",
    caption="Spearman's correlation with accuracy, on the species that played no part in our choices.",
    sampled="species",
)


# %% jupyter={"source_hidden": true}
def ranked(method, seen, dataset="cub", group="other half"):
    return one(
        page.rows,
        dataset=dataset,
        model="ViT-B-32",
        method=method,
        factor=seen,
        group=group,
    )


text, margin, unlabelled = (
    ranked("ours", "descriptions"),
    ranked("margin", "descriptions"),
    ranked("ours", "unlabelled images"),
)
page.say(
    """
    **Unlabelled images tell you, and text gives a rough guide.** On ViT-B/32, expected recall ranks the held-out
    species at {unlabelled}. From descriptions we reach {text}, but the simple margin reaches {margin}, and the two
    cannot be told apart. The two terms that we added to recognition did not carry over to the held-out species
    either.
    """,
    ranked("ours over margin", "descriptions").low < 0,
    ranked("recognition alone", "descriptions").value > text.value,
    unlabelled=unlabelled,
    text=text,
    margin=margin,
)

# %% [markdown]
# Expected recall has two advantages here that it may not have in use: CUB's classes are equally common, and it sees the
# very images that are scored. We take each advantage away in turn, and then try other data sets.

# %%
for data, space in spaces.items():
    rank(data, space, from_images(space, data.select(long_tail)), dataset="cub-unbalanced")
    seen = np.argsort(np.argsort(data.labels, kind="stable")) % 2 == 0
    rank(
        data.select(~seen),
        space,
        from_images(space, data.select(seen)),
        dataset="cub-other-images",
    )
    other = pclip.load_data("waterbirds", data.clip).by_folder()
    rank(other, space, text_scores[data] | from_images(space, other))

# %%
other = pclip.load_data("imagenet", cub.clip)
space = Space(other.clip, other.classes, "object")
rank(other, space, from_text(space, {}) | from_images(space, other))
elsewhere = select(
    page.rows, model="ViT-B-32", method="ours", factor=list(rivals), group=""
)
table(
    elsewhere,
    "dataset",
    "factor",
    caption="Spearman's correlation of our scores with accuracy, for ViT-B/32, on all the classes.",
    sampled="classes",
)

# %% jupyter={"source_hidden": true}
by_name = ranked("ours", "names", "imagenet", "")
page.say(
    """
    The score from images weakens but still works. The score from names does not carry over to ImageNet, where it
    reaches only {by_name} and is hardly better than guessing.
    """,
    by_name.high < 0.2,
    select(elsewhere, factor="unlabelled images").low > 0.6,
    by_name=by_name,
)

# %% [markdown]
# ## What we tried and dropped
#
# All of this was on development data, and none of it is in the package.
#
# - On Waterbirds we tried about 170 combinations. Among them were fewer scenes, removing the scenes' whole span, and
#   summing over the species.
# - On ImageNet we tried whitening or centring the class embeddings, penalising classes with close neighbours, and
#   adding the factors' shifts to the 80 templates. The crops are the best three of six, chosen with ViT-B/32.
# - For ranking we tried about a hundred scores. Neither combining two backbones nor smoothing over similar images
#   helped consistently.
#
# ## Limits
#
# - No method sees a label, but labels chose the settings. On a new problem you may have none to choose with.
# - The list of species is the data set's own, and includes its slips: it calls the Eastern Towhee a waterbird. The
#   scenes were written knowing what its backgrounds are.
# - A language model has read about ImageNet, so its captions may know how the set's photographs tend to look.
# - `imagenet-dev` has exactly one image of each class, which flatters balancing. We chose its strength on resamples.
# - Familiarity was tested on birds alone, and half of its descriptions come from people's notes on CUB's own
#   photographs. `results.csv` has each set of descriptions alone.
# - The intervals do not cover wording, and are not widened for the number of comparisons.
#
# ## Exercises
#
# Both use ViT-B/32 on the validation split, which is the place for trying things.
#
# **1. Break it.** Our recipe takes the mean of $e^{\text{score}}$ over a class's species. Take the sum instead. Which
# class gains?

# %% tags=["solution"]
data = pclip.load_data("waterbirds-val", cub.clip)
recipe = recipes(data)["ours"]
counts = np.array([len(species.get(name, [name])) for name in data.classes])
methods = {
    "mean": recipe,
    "sum": lambda x: recipe.infer(x).log_class.numpy() + np.log(counts),
}
page.say("""
    The sum adds the log of each list's length, so the class with more species gains. That
    only moves the threshold, and whether it helps is luck.
    """)
table(pclip.compare(data, methods, metrics=["worst_group", "roc_area"]), "metric", "method")

# %% [markdown]
# **2. Ignore the wrong thing.** Put the waterbirds' own species in the scenes' place. Predict the result first.

# %% tags=["solution"]
wrong = read_subclasses("waterbirds")["waterbird"]
methods = {"scenes": recipe, "species": recipe.with_options(ignore=wrong)}
page.say("""
    This removes what tells one waterbird from another, and the scene is back. Ignoring is
    only as good as your guess at what is spurious.
    """)
table(pclip.compare(data, methods), "metric", "method")

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **Yes, mostly by telling CLIP more about the classes, and not about the context.** Adding species' names and
    ignoring the scene raises PerceptionCLIP's worst group on Waterbirds from {theirs}% to {ours}%. A version without
    species does not carry over to faces. On ImageNet, model-written captions beat the 80 templates by {captions:size}
    points. We can also predict which bird species will be hard. A score from unlabelled images has a rank correlation
    of {unlabelled} with their accuracy. One from text has {text}, which is no clear gain over a simple rival.
    """,
    ours.low > theirs.high,
    over_eighty[0].low > 0,
    ours=ours,
    theirs=theirs,
    captions=over_eighty[0],
    unlabelled=unlabelled,
    text=text,
)
