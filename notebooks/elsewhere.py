# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does it hold elsewhere, and on a newer model?
#
# So far, the evidence on ordinary photographs comes from one small sample of ImageNet, and every model dates from 2021.
# This chapter adds satellite images, flowers and birds, and repeats the main experiments on SigLIP 2, a model of 2025.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The plan
#
# We fixed this chapter's comparisons and settings before we measured any of them. The paper's long version tests other
# domains with ViT-B/16, and we take its templates and factors from the authors' code. It states no temperature, so we
# keep the one that we used on ImageNet.
#
# - **EuroSAT** has satellite images of ten kinds of land. We use a fixed random sample.
# - **Flowers102** has 102 kinds of flower. We use its whole test split.
# - **CUB** has 200 species of bird. Our copy of its test split is cropped to the bird, and the authors' is not.
#
# You can change the values below in the notebook, or with `pclip book elsewhere -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-16"
newer_model = "ViT-B-16-SigLIP2"
temperature = 5.0
draws = 20  # of each random control
seed = 0
source = "bundle"  # or "images", to encode your own copies
recompute = False  # True redoes the recorded rows; "missing" adds those with no record

# %%
from dataclasses import replace
from functools import partial

import numpy as np

import pclip
from pclip import controls, stats, textspace
from pclip.datasets.descriptions import read_descriptions
from pclip.datasets.registry import Prompting
from pclip.report import figures
from pclip.report.tables import table, vocabulary_table
from pclip.study import records
from pclip.study.class_scores import Space
from pclip.study.comparison import measured
from pclip.study.ranking import class_accuracy, correlate
from pclip.study.results import AVERAGE, MEAN, select
from pclip.study.slow import code_of


def load(name, clip):
    images = {"eurosat": 5000, "imagenet": 2500}.get(name)
    data = pclip.load_data(name, clip, images=images, source=source)
    if name == "cub":  # the other chapters follow the post's template
        birds = Prompting("a photo of a {class}, a type of bird.", "bird", "cub")
        return replace(data, prompting=birds)
    return data


# %%
domains = [load(name, model) for name in ("eurosat", "flowers102", "cub")]
for data in domains:
    print(data.prompting.template)
vocabulary_table(
    {
        f"{data.name}: {name}": each
        for data in domains
        for name, each in data.vocabulary.items()
    }
)

# %% [markdown]
# ## Do factors help in other domains?
#
# In this chapter *plain CLIP* has the domain's own template, as printed above, and the *general template* is "a photo
# of a {class}.". PerceptionCLIP composes all of a domain's factors. As before, methods with many prompts come from
# records. A prompt costs SigLIP 2 about thirty times as much as it costs CLIP, so we record more of its methods.

# %%
objects = load("imagenet", newer_model)
newer = objects.clip


def run(data, method):
    slow = 300 if data.clip is newer else 1_500  # prompts
    return pclip.recorded(data, method, recompute, slow)


def perception(data, factors=None):
    return data.classifier(factors or list(data.vocabulary), temperature=temperature)


# %%
def table_5(data):
    methods = {
        "plain CLIP": data.classifier(),
        "general template": data.classifier(templates="a photo of a {class}."),
        "80 templates": data.classifier(templates=pclip.imagenet_templates()),
        "PerceptionCLIP": perception(data),
        "no inference": controls.no_inference(perception(data)),
    }
    found = {name: run(data, method) for name, method in methods.items()}
    pairs = [("PerceptionCLIP", name) for name in ("80 templates", "no inference")]
    return page.keep(pclip.compare(data, found, pairs, table="long-5", seed=seed))


long = page.keep(*map(table_5, domains))
table(long, "method", "dataset", "metric")

# %% jupyter={"source_hidden": true}
# ANSWER domains
page.verdict("L1")

# %% [markdown]
# The authors' scripts try several temperatures on the images that they report. Here is what that could have changed.

# %%
for data in domains:
    base = perception(data)
    sweep = {"plain CLIP": data.classifier()} | {
        f"temperature {t}": run(data, base.with_options(temperature=t))
        for t in (1, 2, 3, 5, 10, 1000)
    }
    page.keep(pclip.compare(data, sweep, table="long-5-sweep"))
swept = select(page.rows, table="long-5-sweep", metric="gain")
figures.forest(swept, "gain in accuracy over plain CLIP (points)", "method", "dataset")

# %% jupyter={"source_hidden": true}
# ANSWER sweep

# %% [markdown]
# ## Does a stronger model still lean on the background?
#
# SigLIP 2 is a CLIP-like model that was trained on far more data, with a different loss. We use its version that has
# the size of ViT-B/16. Its image embeddings and its smaller sets of prompts come with the project, so the default build
# does not download it. First we repeat [the experiment on Waterbirds](robustness.py), with the three controls.

# %%
birds, fakes = load("waterbirds", newer), ["no inference", "irrelevant words", "gibberish"]
methods = {"plain CLIP": birds.classifier()}
for name in birds.vocabulary:
    real = birds.classifier(name)
    found = {"PerceptionCLIP": real, **controls.all_three(real, draws, seed)}
    methods |= {(label, name): run(birds, each) for label, each in found.items()}
leads = [
    (("PerceptionCLIP", name), (fake, name)) for name in birds.vocabulary for fake in fakes
]
metrics = ["accuracy", "worst_group", "roc_area"]
where = {"table": "elsewhere", "seed": seed}
cue = page.keep(pclip.compare(birds, methods, leads, metrics=metrics, **where))
table(select(cue, metric=metrics), under="factor")

# %%
table(select(cue, metric=["worst_group_gain", "roc_area_gain"]), under="factor")

# %% jupyter={"source_hidden": true}
# ANSWER birds

# %% [markdown]
# ## Does the method still help a stronger model?
#
# Next SigLIP 2 classifies the satellite images and the flowers.

# %%
newer_domains = [load(name, newer) for name in ("eurosat", "flowers102")]
newer_long = page.keep(*map(table_5, newer_domains))
table(newer_long, "method", "dataset", "metric")

# %% [markdown]
# On ImageNet we run the 80 templates, and each of the paper's 11 factors alone.


# %%
def average_factor(data, change=lambda real: real):
    """The mean over a set's factors, each taken alone, and perhaps changed into a control."""
    return pclip.pool(run(data, change(perception(data, name))) for name in data.vocabulary)


methods = {
    "plain CLIP": objects.classifier(),
    "80 templates": run(objects, objects.classifier(templates=pclip.imagenet_templates())),
    ("PerceptionCLIP", AVERAGE): average_factor(objects),
}
methods |= {
    ("PerceptionCLIP", name): run(objects, perception(objects, name))
    for name in objects.vocabulary
}
on_objects = page.keep(pclip.compare(objects, methods, **where))
table(on_objects, ["method", "factor"])

# %% jupyter={"source_hidden": true}
# ANSWER newer

# %% [markdown]
# ## What do all the sets say together?
#
# Three questions decide how much of the paper's account stands on ordinary images. Does a factor beat one template?
# Does it beat irrelevant words? Does inferring it beat using the same prompts with no inference?
#
# Twenty draws of a whole composition would take a million prompts for each set. So, as [on
# ImageNet](tables.py#is-the-context-the-reason), we put these questions to the *average single factor*. To keep SigLIP
# 2's prompts affordable, we give it no gibberish, and no irrelevant words on ImageNet.


# %%
def with_controls(data):
    changes = {"PerceptionCLIP": lambda real: real, "no inference": controls.no_inference}
    if data is not objects:
        changes["irrelevant words"] = lambda real: controls.irrelevant(real, draws, seed)
    if data.clip is not newer:
        changes["gibberish"] = lambda real: controls.gibberish(real, draws, seed)
    found = {name: average_factor(data, change) for name, change in changes.items()}
    found = {name: each for name, each in found.items() if each.origin != "not run"}
    return {"plain CLIP": pclip.score(data, data.classifier())} | found


older_objects = load("imagenet", model)
tested = {
    data: with_controls(data) for data in [older_objects, *domains, objects, *newer_domains]
}

# %% [markdown]
# Two models that see the same images are not independent evidence. So we first average the models on each set, image by
# image, and then give every set the same weight. We give the result two intervals. The first is for *these sets*, and
# covers only the choice of images and draws. The second is for *such sets* in general, and also covers how much the
# sets differ.


# %%
def lead(sets, rival, **columns):
    """PerceptionCLIP's gain over a rival, averaged over these models of one set."""
    both = {
        name: pclip.pool(tested[data][name] for data in sets)
        for name in (rival, "PerceptionCLIP")
    }
    rows = pclip.compare(
        sets[0], both, table="pooled", factor=AVERAGE, seed=seed, **columns
    )
    return select(rows, metric="gain").assign(method=f"PerceptionCLIP over {rival}")


# %%
def over_sets(means):
    rules = {"these sets": stats.over_these_sets, "such sets": stats.over_such_sets}
    for name, rule in rules.items():
        pooled = {(means["method"].iloc[0], AVERAGE): rule(list(means.itertuples()))}
        columns = {"dataset": name, "model": MEAN, "origin": means["origin"].max()}
        page.keep(measured(objects, "gain", pooled, table="pooled", **columns))


# %%
for rival in "plain CLIP", *fakes:
    by_set = {}
    for data, found in tested.items():
        if {rival, "PerceptionCLIP"} <= found.keys():
            page.keep(lead([data], rival))
            by_set.setdefault(data.name, []).append(data)
    if len(by_set) > 1:
        over_sets(page.keep(*(lead(sets, rival, model=MEAN) for sets in by_set.values())))

# %% tags=["hide-input"]
pooled = select(page.rows, table="pooled")
shown = pooled[(pooled["model"] != MEAN) | pooled["dataset"].str.endswith("sets")]
for rival in "plain CLIP", "irrelevant words", "no inference":
    figures.forest(
        select(shown, method=f"PerceptionCLIP over {rival}"),
        f"the average factor's gain over {rival} (points)",
        "dataset",
        "model",
    )
table(select(pooled, model=MEAN), "dataset", "method", caption="Means over the models.")

# %% jupyter={"source_hidden": true}
# ANSWER pooled

# %% [markdown]
# ## Does the post's score work beyond birds?
#
# [The last chapter](text-space.py) found that the post's consistency score ranks bird species by their accuracy. We try
# it on flowers and on ImageNet, and on birds with SigLIP 2. The descriptions are model-written, with no sight of an
# image or an accuracy. Beside it are the plain distance, and the three scores of `pclip audit`, which [the next
# chapter](beyond.py#which-classes-will-be-hard) explains.


# %%
def from_descriptions(space, texts):
    plain = space.plain
    named, nameless = space.described(texts), space.described(texts, False)
    scores = {
        "consistency, with the name": textspace.consistency(plain, named),
        "consistency, without the name": textspace.consistency(plain, nameless),
        "audit, from descriptions": textspace.familiarity(plain, named, nameless),
    }
    return {name: np.asarray(each) for name, each in scores.items()}, {}


def without_descriptions(data, plain):
    scores = data.clip.logit_scale * data.embeddings @ plain.T
    return {
        "distance to the nearest class": textspace.nearest_distance(plain),
        "audit, from names with --rank-all": textspace.recognition(plain, plain.split(1)),
        "audit, from unlabelled images": textspace.expected_recall(scores),
    }


# %% [markdown]
# The descriptions are slow to encode for ImageNet and for SigLIP 2, so those scores come from records.

# %%
described = {
    domains[1]: "flowers102",
    older_objects: "imagenet-captions",
    load("cub", newer): "model-written",
}


def scores_from(data, space, texts):
    compute = partial(from_descriptions, space, texts)
    if data is domains[1]:
        return compute()[0], "computed"
    decisive = [code_of(from_descriptions), data.classes, space.generic, texts]
    settings = {"weights": data.clip.weights_digest, "inputs": records.digest(decisive)}
    return records.use("class-scores", settings, compute, recompute)


# %%
for data, name in described.items():
    space = Space(data.clip, data.classes, data.prompting.generic)
    rank = partial(correlate, data, class_accuracy(data, space.plain), **where)
    scores, origin = scores_from(data, space, read_descriptions(name))
    page.keep(rank(scores or {}, ["spearman"], origin=origin))
    page.keep(rank(without_descriptions(data, space.plain), ["spearman"]))
ranks = select(page.rows, metric="spearman")
table(
    ranks,
    "method",
    ["dataset", "model"],
    caption="Spearman's correlation with each class's accuracy.",
    sampled="classes",
)

# %% jupyter={"source_hidden": true}
# ANSWER ranks

# %% [markdown]
# ## What can names alone tell us?
#
# We looked for a better score from names alone. We tried twenty on a random half of ImageNet's classes, and none did
# much better. But on that half, the few classes whose prompt lies very close to another's were clearly harder than the
# rest. So by default `pclip audit` scores only classes that have such a *close neighbour*.
#
# Common words such as "cat" and "dog" lie close together without being confused. So we subtract the prompt for "object"
# from each class's prompt, and call two classes close if the cosine between what is left is above 0.85. We added this
# section after that search, and test the rule on classes that played no part in it. The exception is CUB, half of which
# we had seen with another model.

# %%
chose = np.isin(range(1000), np.random.default_rng(0).permutation(1000)[:500])
for data in described:
    space = Space(data.clip, data.classes, "object")
    accuracy = 100 * class_accuracy(data, space.plain)
    close = (textspace.nearest_distance(space.specific) < textspace.CLOSE).numpy()
    fair = ~np.isnan(accuracy) & (~chose if data is older_objects else True)
    sides = {"with a close neighbour": fair & close, "without one": fair & ~close}
    means = {name: stats.t_mean(accuracy[s]) for name, s in sides.items() if s.sum() > 1}
    page.keep(measured(data, "accuracy", means, table="neighbours"))
neighbours = select(page.rows, table="neighbours")
table(
    neighbours,
    ["dataset", "model"],
    "method",
    caption="The classes' mean accuracy.",
    sampled="classes",
)

# %% jupyter={"source_hidden": true}
# ANSWER neighbours
