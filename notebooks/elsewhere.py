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
from pclip.study.results import AVERAGE, MEAN, one, select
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
# records. A prompt costs SigLIP 2 far more than it costs CLIP, so we record more of its methods.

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
def found_for(data, method, metric="gain", **columns):
    where = {"dataset": data.name, "model": str(data.clip.id), "metric": metric}
    return one(page.rows, method=method, **where | columns)


land, flower, bird = (found_for(data, "PerceptionCLIP", table="long-5") for data in domains)
baselines = select(long, method=["plain CLIP", "general template"], metric="accuracy")
page.say(
    """
    **Yes, on all three.** Factors gain {land:size} points on satellite images, {flower:size} on flowers and {bird:size}
    on birds. The gain on flowers matches the paper's, and the one on satellite images is smaller than its
    {land:paper}. But the same prompts do just as well with no inference, on every set. So the longer prompts earn
    the gain, and step one does not.

    Our baselines on satellite images and flowers agree with the paper's. Those on birds are far lower, and our birds
    are cropped where the authors' are not.
    """,
    [row.low > 0 for row in (land, flower, bird)],
    flower.low < flower.published < flower.high,
    land.high < land.published,
    select(long, method="PerceptionCLIP over no inference").eval("low < 0 < high"),
    baselines.eval("(abs(value - published) < 1.5) == (dataset != 'cub')"),
    land=land,
    flower=flower,
    bird=bird,
)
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
spread = swept.groupby("dataset")["value"].agg(np.ptp)
page.check(spread < 1, swept["value"] > 0)

# %% [markdown]
# The temperature moves each gain by less than a point. At the highest temperature nothing is inferred, and the gains
# are still there.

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
average, worst = (found_for(birds, "plain CLIP", metric) for metric in metrics[:2])
separation = select(cue, metric="roc_area_gain")
long_list = one(separation, method="PerceptionCLIP", factor="long list")
short_list = one(
    cue, method="PerceptionCLIP", factor="short list", metric="worst_group_gain"
)
page.say(
    """
    **Yes, and inferring the background still helps.** With one template, SigLIP 2 is right on {average}% of the images,
    but on only {worst}% of its worst group. The long list of backgrounds raises the ROC area by {long_list:size}
    points. For both lists, neither irrelevant words nor the same prompts without inference come close to that gain.

    The worst group is again a poor guide. The short list separates the birds at least as well as the long one, yet it
    does not raise the worst group at all.
    """,
    worst.high < average.low - 10,
    select(separation, method=[f"PerceptionCLIP over {fake}" for fake in fakes]).low > 5,
    one(separation, method="PerceptionCLIP", factor="short list").value > long_list.value,
    short_list.value < 0,
    average=average,
    worst=worst,
    long_list=long_list,
)

# %% [markdown]
# ## Does the method still help a stronger model?
#
# Next SigLIP 2 classifies the satellite images and the flowers.

# %%
newer_domains = [load(name, newer) for name in ("eurosat", "flowers102")]
newer_long = page.keep(*map(table_5, newer_domains))
table(newer_long, "method", "dataset", "metric")

# %% [markdown]
# On ImageNet it gets the 80 templates, and each of the paper's 11 factors alone.


# %%
def average_factor(data, change=lambda real: real):
    """The mean over a set's single factors, or over a control of each."""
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
newer_land, newer_flower = (
    found_for(data, "PerceptionCLIP", table="long-5") for data in newer_domains
)
single = one(on_objects, method="plain CLIP", metric="accuracy")
ensemble = one(on_objects, method="80 templates", metric="accuracy")
factors = select(on_objects, method="PerceptionCLIP", metric="gain")
page.say(
    """
    **Not on these sets.** On satellite images, the factors that helped CLIP make SigLIP 2 *worse* by {newer_land:size}
    points. On flowers, where SigLIP 2 is far more accurate than CLIP to begin with, they change its accuracy by
    {newer_flower}. The authors wrote these factors for CLIP, and a good wording for one model need not suit another.

    On ImageNet, one template gives {single}% and the 80 templates give {ensemble}%, which agrees with the model's
    published {ensemble:paper}%. No single factor clearly helps or hurts there, and the average one changes the
    accuracy by {typical} points.
    """,
    newer_land.high < 0,
    newer_flower.low < 0 < newer_flower.high < flower.low,
    ensemble.low < ensemble.published < ensemble.high,
    factors.eval("low < 0 < high"),
    newer_land=newer_land,
    newer_flower=newer_flower,
    single=single,
    ensemble=ensemble,
    typical=one(factors, factor=AVERAGE),
)

# %% [markdown]
# ## What do all the sets say together?
#
# Three questions decide how much of the paper's account stands on ordinary images. Does a factor beat one template?
# Does it beat irrelevant words? Does inferring it beat using the same prompts with no inference?
#
# Twenty draws of a whole composition would take hundreds of thousands of prompts on flowers or birds. So, as [on
# ImageNet](tables.py#is-the-context-the-reason), we put these questions to the *average single factor*. To keep SigLIP
# 2's prompts affordable, we give it no gibberish, and no irrelevant words on ImageNet. If you change a parameter, a
# method that loses its record is left out.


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
def over(rival, dataset="these sets", model=MEAN):
    return one(pooled, method=f"PerceptionCLIP over {rival}", dataset=dataset, model=model)


helps, meaning, inferring = map(over, ["plain CLIP", "irrelevant words", "no inference"])
gains = select(pooled, method="PerceptionCLIP over plain CLIP")
before, after = (
    over("irrelevant words", "eurosat", str(clip.id)) for clip in (domains[0].clip, newer)
)
page.say(
    """
    **Does a factor beat one template? Barely, and it depends on the model.** Over these sets, the average factor gains
    {helps:size} points. That is too little to count on in a new set. It clearly helps CLIP on satellite images and on
    flowers, but there is no set on which it clearly helps SigLIP 2.

    **Does it beat irrelevant words? Not on average.** Its lead is {meaning}, and for these sets the interval is narrow.
    But this average hides a real difference between models. On satellite images, CLIP does {before:size} points
    *better* with the paper's words than with irrelevant ones, and SigLIP 2 does {after:size} points *worse*. On the
    three sets of ordinary photographs, the difference is under half a point either way.

    **Does inferring beat the same prompts without inference? Hardly.** The lead is {inferring}, and it is small on
    every set and for both models. This is the firmest of the three answers.

    Gibberish is the least stable control. It does better than the real factors on photographs, and far worse on
    satellite images.
    """,
    0 < helps.value < helps.high < 0.5,
    over("plain CLIP", "such sets").low < 0,
    select(gains, model=model, dataset=["eurosat", "flowers102"]).low > 0,
    select(gains, model=str(newer.id)).low < 0,
    -0.3 < meaning.low < 0 < meaning.high < 0.3,
    before.low > 1 > -1 > after.high,
    select(pooled, method="PerceptionCLIP over irrelevant words")
    .query("dataset != 'eurosat'")["value"]
    .abs()
    < 0.5,
    select(pooled, method="PerceptionCLIP over no inference")["value"].abs() < 0.35,
    select(pooled, method="PerceptionCLIP over gibberish", model=model).eval(
        "(value > 0) == (dataset == 'eurosat')"
    ),
    helps=helps,
    meaning=meaning,
    inferring=inferring,
    before=before,
    after=after,
)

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
on_flowers, on_imagenet, on_birds = (
    found_for(data, "consistency, with the name", "spearman") for data in described
)
page.say(
    """
    **Only weakly.** Consistency still ranks birds on the newer model, at {on_birds}. On flowers it reaches
    {on_flowers}, and on ImageNet {on_imagenet}. No score from text is of much use on ImageNet. On every set, unlabelled
    images tell you far more than any text does.
    """,
    on_birds.low > 0.3 > max(on_flowers.value, on_imagenet.value),
    select(ranks, dataset="imagenet").query("~method.str.endswith('images')").high < 0.3,
    select(ranks, method="audit, from unlabelled images")["value"] > 0.7,
    on_birds=on_birds,
    on_flowers=on_flowers,
    on_imagenet=on_imagenet,
)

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
sides = neighbours.pivot(index="dataset", columns="method")
apart = sides["high"]["with a close neighbour"] < sides["low"]["without one"]
page.check(
    sides["value"]["with a close neighbour"] < sides["value"]["without one"],
    apart == (apart.index == "cub"),
)

# %% [markdown]
# **Only that a class with a close neighbour tends to be harder.** That is clear on birds. ImageNet points the same way,
# but few of its classes have such a neighbour, so the intervals overlap. The flowers have too few to tell.
#
# ## Limits
#
# - Four sets are a small sample of all domains, so the intervals for *such sets* are rough. They also leave out how
#   much models differ, and on satellite images the two models' effects cancel.
# - SigLIP 2 is one newer model, at one size. It enters the pooled results on every set but the birds, and the
#   comparison with irrelevant words only on satellite images and flowers.
# - The random controls cover single factors. A whole composition might beat irrelevant words where its parts do not.
# - SigLIP 2 was trained with a sigmoid loss, so a softmax over its scores is our use of it, and not its makers'.
# - We do not know whether these test images were among either model's training data.
#
# ## Exercises
#
# **1. Which word does the work?** On satellite images, CLIP gains more from the real factors than from irrelevant
# words. Put each value on every prompt, with nothing to infer. Does the gain need the *right* context for each image?

# %% tags=["solution"]
data = domains[0]
words = [text for factor in data.vocabulary.values() for (text,) in factor.values.values()]
fixed = {text: data.classifier({"told": [text]}) for text in words if text}
rows = pclip.compare(data, {"plain CLIP": data.classifier()} | fixed)
page.say(
    """
    It does not. Some fixed suffixes gain as much as the whole method does. So the method
    has found a better template for this set, and need not know anything about each image.
    """,
    select(rows, metric="gain")["value"].max() > land.value,
)
table(select(rows, metric="gain"))

# %% [markdown]
# **2. Leave one set out.** Pool the average factor's gain over plain CLIP again, without each set in turn. Does the
# answer rest on any one of them?

# %% tags=["solution"]
means = select(pooled, method="PerceptionCLIP over plain CLIP", model=MEAN)
each = [row for row in means.itertuples() if not row.dataset.endswith("sets")]
without = {
    f"without {left.dataset}": stats.over_these_sets(
        [row for row in each if row is not left]
    )
    for left in (each if len(each) > 2 else [])
}
rows = measured(objects, "gain", without)
page.say(
    """
    The gain stays small whichever set is left out. But its interval then
    sometimes includes zero, so the evidence for any gain at all is thin.
    """,
    rows["value"].between(0, 0.5),
    rows["low"].min() < 0,
)
table(rows)

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **The gains carry over to other domains, but not reliably to a newer model.** Factors help CLIP on satellite
    images, flowers and birds. Over four sets the average factor gains only {helps:size} points, which is no more than
    irrelevant words gain, and inferring the context adds almost nothing. SigLIP 2 still leans on misleading
    backgrounds, and inferring them still helps it. But on satellite images, the factors that gain CLIP {land:size}
    points make SigLIP 2 worse by {newer_land:size}.
    """,
    0 < helps.value < 0.5,
    meaning.low < 0,
    inferring.high < 0.3,
    newer_land.high < 0 < land.low,
    helps=helps,
    land=land,
    newer_land=newer_land,
)
