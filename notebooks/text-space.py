# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can text alone predict accuracy?
#
# Can you tell which classes CLIP will get wrong before it has seen an image? [A post by Yu Wu
# (2024)](../book/references.md) looks for the answer among the embeddings of the prompts. This chapter tests the post's
# five claims.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The set-up
#
# The post names no model or data set, and has no code. Its prompts are about birds, so we use the test split of
# CUB-200-2011, which has 200 species. Our copy is **cropped to the bird**, so its accuracies are not comparable with
# published ones on whole photographs.
#
# A *plain* prompt is "a photo of a Blue Jay". A *descriptive* one adds "with" and a description of the species' looks.
# The post's descriptions came from ChatGPT and are not published, so we use two sets of our own.
#
# - The **model-written** set has eight for each species, written by a language model (Claude) that saw no image and no
#   accuracy.
# - The **attributes** set has twelve for each species, which each name three of its strongest colours. People labelled
#   those for CUB's authors: Wah, Branson, Welinder, Perona and Belongie.
#
# You can change the values below in the notebook, or with `pclip book text-space -p NAME VALUE`.

# %% tags=["parameters"]
models = "ViT-B-32, RN50"  # the figures show the first
descriptions = "model-written, attributes"  # or TOML files
template = "a photo of a {class}"  # the post's has no full stop
k = 5  # the best and worst classes to draw
seed = 0
source = "bundle"  # or "images", to encode your own copy of CUB
own_data = ""  # a folder of ten or more class folders, or a table, to add

# %%
from itertools import product
from pathlib import Path

import numpy as np
import torch

import pclip
from pclip import stats, textspace
from pclip.datasets.descriptions import for_classes, read_descriptions
from pclip.datasets.splits import own_path
from pclip.factors import prompt
from pclip.report import figures
from pclip.report.page import split
from pclip.report.tables import table
from pclip.study.class_scores import Space, listed
from pclip.study.comparison import measured
from pclip.study.loading import is_bundled
from pclip.study.ranking import class_accuracy, correlate
from pclip.study.results import MEAN, one, select

birds = [pclip.load_data("cub", name, source=source) for name in split(models)]
sets = {Path(name).stem: read_descriptions(name) for name in split(descriptions)}

# %% [markdown]
# A `Space` holds one model's prompts for a list of classes. With its plain prompts we classify the images, which gives
# each species' real accuracy. That is what the post's scores try to predict.

# %%
spaces, accuracy, where = {}, {}, {"table": "text-space"}


def prepare(data):
    spaces[data] = Space(data.clip, data.classes, data.prompting.generic, template)
    plain = spaces[data].plain  # [classes, width]
    accuracy[data] = class_accuracy(data, plain)
    return page.keep(
        pclip.compare(
            data, {"plain CLIP": lambda x: x @ plain.T}, metrics="accuracy", **where
        )
    )


first = birds[0]
table(page.keep(*map(prepare, birds)), "model")

# %% [markdown]
# ## Is the plain prompt the centre?
#
# The post begins by assuming that a class's prompts form a cloud of their own, and that "ideally" the plain prompt is
# its centre. It draws the clouds of the most and least accurate classes. Here is our version, projected onto the two
# directions of greatest variance.

# %% tags=["hide-input"]
described = spaces[first].described(next(iter(sets.values())))
order = np.argsort(accuracy[first], kind="stable")
sides = {f"the {k} most accurate": order[-k:], f"the {k} least accurate": order[:k]}
drawn = np.concatenate([*sides.values()])
points = torch.cat([described[y] for y in drawn])
plane = torch.linalg.eigh(points.T.cov()).eigenvectors[:, -2:]
with figures.panels("Prompts of the best and worst species", height=4) as (axes,):
    for (label, some), (colour, mark) in zip(sides.items(), figures.MARKS, strict=False):
        cloud = torch.cat([described[y] for y in some]) @ plane
        axes.scatter(*cloud.T, 16, colour, marker=mark, label=label)
    centres = spaces[first].plain[drawn] @ plane
    axes.scatter(*centres.T, 70, "black", marker="+", label="plain prompt")
    axes.set(xticks=[], yticks=[], xlabel="the two principal directions")

# %% [markdown]
# A plain prompt may look central here, and still lie far off in the hundreds of directions that the page leaves out. So
# we measure in the full space. The *offset* is the plain prompt's distance from the mean description, in units of a
# typical description's distance. An offset below 1 puts it inside its cloud. As a stricter test, we also ask whether it
# is the most central of all its class's prompts.

# %%
found = {}
for data, name in product(birds, sets):
    plain, described = spaces[data].plain, spaces[data].described(sets[name])
    nearest_name = (textspace.centres(described) @ plain.T).argmax(1)
    found[data, name] = {
        "plain prompt's offset": textspace.plain_offset(plain, described),
        "centre is nearest its own name": nearest_name == torch.arange(len(plain)),
        "plain prompt is the most central": textspace.plain_is_central(plain, described),
    }

# %% tags=["hide-input"]
for label in found[first, name]:
    is_offset = label == "plain prompt's offset"
    metric, rule = ("ratio", stats.t_mean) if is_offset else ("share", stats.accuracy)
    for (data, name), each in found.items():
        page.keep(
            measured(
                data,
                metric,
                {label: rule(each[label])},
                factor=f"{name}, with the name",
                **where,
            )
        )
    values = np.mean([each[label].numpy() for each in found.values()], 0)
    pooled = stats.t_mean(values) if is_offset else stats.mean_accuracy(values, seed)
    page.keep(measured(first, metric, {label: pooled}, model=MEAN, **where))
clouds = select(page.rows, metric=["ratio", "share"])
table(
    clouds,
    ["model", "factor"],
    "method",
    caption="Shares are in per cent.",
    sampled="species",
)

# %% jupyter={"source_hidden": true}
page.check(
    one(clouds, model=MEAN, metric="ratio").low > 1,
    one(clouds, model=MEAN, method="centre is nearest its own name").low > 90,
    one(clouds, model=MEAN, method="plain prompt is the most central").high < 50,
)

# %% [markdown]
# **No.** Each class's prompts do form a cloud of their own, which lies nearer to its own plain prompt than to any
# other. But the plain prompt sits at the edge of that cloud or outside it, and is seldom its most central member.

# %% jupyter={"source_hidden": true}
page.verdict("S1")

# %% [markdown]
# ## Does a class's own structure predict its accuracy?
#
# The post tries three scores that look at one class alone, and reports that they all fail.
#
# - **Compactness** is minus the variance of the class's descriptive prompts. The post does not say whether those keep
#   the species' name, so we try them with the name and with "bird" in its place.
# - **Day and night** subtracts "a Blue Jay at nighttime" from "a Blue Jay at daytime", and does the same for "a bird".
#   The score is the dot product of the two differences.
# - **16 scenes** does the same with the post's list of scenes. The post takes a maximum over the differences between
#   scenes without saying how, and we take the longest difference.
#
# We correlate each score with the species' accuracies. *Pearson's* correlation compares the values, and *Spearman's*
# compares their ranks. We take "fails" to mean within 0.3 of zero, which is the size that the post elsewhere calls
# promising.


# %%
def variants(data):
    """Each set of descriptions, with the species' name and without it."""
    for name, named in product(
        sets if data.classes == first.classes else [], (True, False)
    ):
        label = f"{name}, {'with' if named else 'without'} the name"
        yield label, spaces[data].described(sets[name], named)


def own_structure(data):
    space, scores = spaces[data], {}
    for label, described in variants(data):
        scores["compactness", label] = textspace.compactness(described)
    for name in "day and night", "16 scenes":
        scenes = space.embed(listed(name), [*space.classes, space.generic])
        scores[name, ""] = textspace.scene_agreement(scenes[:-1], scenes[-1])
    return scores


# %%
def try_scores(score, datasets=birds):
    """Each score's correlations, and their mean over backbones and variants."""
    found = {data: score(data) for data in datasets}
    for data, scores in found.items():
        page.keep(correlate(data, accuracy[data], scores, seed=seed, **where))
    for name, metric in product(dict(list(found[data])), ["pearson", "spearman"]):
        each = [
            (values, accuracy[data])
            for data in found
            for key, values in found[data].items()
            if key[0] == name
        ]
        mean = stats.mean_correlation(each, metric == "spearman", seed)
        page.keep(measured(data, metric, {name: mean}, model=MEAN, **where))
    return found


own = try_scores(own_structure)


# %% tags=["hide-input"]
def scatter(scores, names):
    with figures.panels(
        "Each species' score against its accuracy", len(names), 3, 2.6, sharey=True
    ) as grid:
        for axes, name in zip(grid, names, strict=True):
            values = next(v for key, v in scores[first].items() if key[0] == name)
            axes.scatter(
                values, 100 * accuracy[first], 8, figures.BLUE, alpha=0.6, linewidths=0
            )
            axes.set(xlabel=name, xticks=[])
        grid[0].set_ylabel(f"accuracy of {first.clip.name} (%)")


def correlations(names, **options):
    rows = select(page.rows, dataset="cub", method=names, metric=["pearson", "spearman"])
    return table(
        select(rows, **options), ["method", "factor"], under="model", sampled="species"
    )


structure = ["compactness", "day and night", "16 scenes"]
scatter(own, structure)
correlations(structure, model=MEAN)

# %% jupyter={"source_hidden": true}
page.check(
    select(page.rows, model=MEAN, method=structure, metric="spearman")[["low", "high"]]
    .abs()
    .max(axis=1)
    < 0.3
)

# %% [markdown]
# **No, as the post says.** Each dot above is a species, and higher scores lie to the right. None of the three scores
# has more than a weak relation to accuracy.

# %% jupyter={"source_hidden": true}
page.verdict("S2")

# %% [markdown]
# ## Does the nearest class predict it?
#
# A classifier errs by preferring another class, so the post turns to pairs of classes. Let $n_1$ be the embedding of a
# class's plain prompt, and $n_2$ the nearest other one. The *distance* is one minus their cosine. With $d_1$ and $d_2$
# as the normalised means of the two classes' descriptive prompts, the post's main score is
#
# $$
# \text{consistency} = (n_1 - n_2) \cdot (d_1 - d_2) .
# $$
#
# It is large when the names differ a lot, and in the same direction as the descriptions. We also try it as a cosine,
# which keeps only the direction.


# %%
def consistency(plain, described):
    nearest = (plain @ plain.T).fill_diagonal_(-1).argmax(1)
    means = textspace.centres(described)
    return ((plain - plain[nearest]) * (means - means[nearest])).sum(1)


def relations(data):
    plain = spaces[data].plain
    scores = {(distance, ""): textspace.nearest_distance(plain)}
    for label, described in variants(data):
        scores["consistency", label] = consistency(plain, described)
        scores["consistency as a cosine", label] = textspace.consistency(
            plain, described, cosine=True
        )
    return scores


# %%
distance = "distance to the nearest class"
related = try_scores(relations)
scatter(related, [distance, "consistency"])
correlations([distance, "consistency"])


# %% jupyter={"source_hidden": true}
def pooled(name):
    return one(page.rows, dataset="cub", model=MEAN, method=name, metric="spearman")


near, consistent = pooled(distance), pooled("consistency")
nameless = select(page.rows, method="consistency", metric="spearman").query(
    "factor.str.endswith('without the name')"
)
page.say(
    """
    **Yes, moderately.** Over the backbones and descriptions, consistency ranks the species at a Spearman
    correlation of {consistent}. The post reports {consistent:paper}, and a Pearson correlation of {pearson:paper}.
    Descriptions without the species' name come closest to those figures. The plain distance needs no descriptions,
    and does about as well, at {near}.
    """,
    consistent.low > 0,
    abs(near.value - consistent.value) < 0.1,
    (nameless["value"] - nameless["published"]).abs() < 0.12,
    consistent=consistent,
    near=near,
    pearson=one(page.rows, model=MEAN, method="consistency", metric="pearson"),
)
page.verdict("S4")

# %% [markdown]
# ## Do the descriptions add anything?
#
# The dot product grows with the length of $n_1 - n_2$, which is the distance over again. A *partial* correlation
# removes whatever the distance explains from both the score and the accuracy, and correlates what is left. As a
# control, we let each species keep its name but take the descriptions of another species.

# %%
name, swapped = next(iter(sets)), "consistency with another species' descriptions"
for data in birds:
    texts = for_classes(sets[name], data.classes)
    others = dict(zip(data.classes, texts[len(texts) // 2 :] + texts, strict=False))
    scores = dict(related[data])
    given = scores.pop((distance, ""))
    control = {
        (swapped, f"{name}, with the name"): consistency(
            spaces[data].plain, spaces[data].described(others)
        )
    }
    page.keep(
        correlate(data, accuracy[data], control, ["spearman"], seed=seed, **where),
        correlate(
            data,
            accuracy[data],
            scores | control,
            ["partial_spearman"],
            given,
            seed,
            **where,
        ),
    )

# %%
partial = select(page.rows, metric="partial_spearman", method=["consistency", swapped])
table(partial, "factor", "model", "method", sampled="species")

# %% jupyter={"source_hidden": true}
true, false = (
    select(partial, factor=f"{name}, with the name", method=m)["value"].to_numpy()
    for m in ("consistency", swapped)
)
page.check(select(partial, method="consistency").value > 0, false > true / 2)

# %% [markdown]
# **A little, and not only through what they say.** The partial correlations are positive, so the score is more than the
# distance. But when the prompts keep the name, another species' descriptions give over half as much. So that version of
# the score partly measures how well a name holds its own beside any added words.
#
# ## Is the nearest class the one that CLIP confuses?
#
# The post's reasoning needs this, and the post does not check it.


# %%
def confusions(data):
    plain = spaces[data].plain
    errors = np.zeros((len(plain), len(plain)), int)
    np.add.at(errors, (data.labels, (data.embeddings @ plain.T).argmax(1)), 1)
    np.fill_diagonal(errors, 0)
    to_nearest = errors[range(len(plain)), textspace.nearest_class(plain)]
    erring = errors.any(1)
    shares = erring.any() and {
        "commonest error is the nearest class": stats.accuracy(
            (to_nearest == errors.max(1))[erring]
        ),
        "errors that go to the nearest class": stats.ratio(
            to_nearest[erring], errors.sum(1)[erring], seed
        ),
    }
    return page.keep(measured(data, "share", shares or {}, **where))


# %%
confused = page.keep(*map(confusions, birds))
table(confused, across="model", caption="In per cent.", sampled="species with an error")

# %% jupyter={"source_hidden": true}
page.check(confused.high < 50)

# %% [markdown]
# **Usually not.** Most errors go to some other class. A score that looks at all the rivals should therefore do better,
# and [a later chapter](beyond.py#which-classes-will-be-hard) builds one.
#
# ## Do the scores work elsewhere?
#
# Waterbirds has CUB's birds on new backgrounds, and its file names give their species. So it changes the images and
# keeps the classes. ImageNet changes both. We have no descriptions of this kind for ImageNet, and only a few images of
# each class, so we leave out the classes with fewer than two.

# %%
others = []
for data, name in product(birds, ["waterbirds", "imagenet"]):
    if is_bundled(name, data.clip):
        other = pclip.load_data(name, data.clip)
        others.append(other.by_folder() if name == "waterbirds" else other)
others += [pclip.load_data(own_path(own_data), data.clip) for data in birds if own_data]

for data in others:
    prepare(data)
    confusions(data)
    related[data] = relations(data)
    page.keep(
        correlate(
            data, accuracy[data], own_structure(data) | related[data], seed=seed, **where
        )
    )

# %% tags=["hide-input"]
for data in [*birds, *others]:
    sizes, known = (
        np.bincount(data.labels, minlength=len(data.classes)),
        ~np.isnan(accuracy[data]),
    )
    ceiling = stats.noise_ceiling(accuracy[data][known], sizes[known], seed)
    page.keep(measured(data, "pearson", {"noise ceiling": ceiling}, **where))
    scores = dict(related[data])
    given = scores.pop((distance, ""))
    page.keep(
        correlate(data, accuracy[data], scores, ["partial_spearman"], given, seed, **where)
    )
    if not given.all():  # ImageNet has two names twice
        distinct = np.where(given > 0, accuracy[data], np.nan)
        scores = {(distance, "without duplicate names"): given}
        page.keep(correlate(data, distinct, scores, ["spearman"], seed=seed, **where))

shown = select(
    page.rows, model=str(first.clip.id), factor=["", f"{next(iter(sets))}, with the name"]
)
shown = shown[
    shown["method"].isin([distance, "consistency", *structure])
    & (shown["metric"] == "spearman")
    | (shown["method"] == "noise ceiling")
]
table(
    shown,
    across="dataset",
    caption=f"Spearman's correlation for {first.clip.name}, and Pearson's for the ceiling.",
    sampled="classes",
)

# %% jupyter={"source_hidden": true}
objects = one(
    page.rows,
    dataset="imagenet",
    model=str(first.clip.id),
    method=distance,
    factor="",
    metric="spearman",
)
page.say(
    """
    **Distance and consistency still work when the same birds get new backgrounds, but distance barely works on
    ImageNet.** There the distance to the nearest class correlates with accuracy at only {objects}. That is above zero,
    but too weak to be of use. Noise is not the whole reason: the *noise ceiling* is far higher. That is roughly the
    best Pearson correlation that so few images allow, for a score that does not see them.
    """,
    0 < objects.low < objects.high < 0.2,
    select(page.rows, dataset="waterbirds", method=distance, metric="spearman").low > 0.2,
    objects=objects,
)
page.verdict("S3")

# %% [markdown]
# ## Do word analogies fail?
#
# If embeddings captured analogies, man + queen − king would be nearest to "woman". In a comment, the post's author
# finds it nearer to "man", and finds that woman + king − queen fails likewise. We try the same bare words. Nothing is
# sampled, so these numbers have no intervals.

# %%
words = ["man", "woman", "king", "queen", *listed("rivals")]
analogies = {  # positions in words: start, plus, minus, and the answer
    "man + queen − king": (0, 3, 2, 1),
    "woman + king − queen": (1, 2, 3, 0),
}
cosines = {
    (data, name): 100 * textspace.analogy(data.clip.encode_text(words), *sum_of)
    for data in birds
    for name, (*sum_of, _) in analogies.items()
}
figures.heatmap(
    [cosines[first, name][:4] for name in analogies],
    list(analogies),
    words[:4],
    f"Cosine × 100, for {first.clip.name}",
)

# %% [markdown]
# A sum tends to stay nearest to its own terms, so tests of analogies often exclude those *query words*. We try that
# too, with twenty model-written rivals such as "boy" and "princess". CLIP learnt from captions and not from bare words,
# so we also repeat each analogy inside each of OpenAI's 80 templates. These are our own tests, and they set no verdict.


# %%
def places(cosines, *query, answer):
    """The answer's place among the words, from 1, under each rule."""
    ahead = cosines > cosines[..., answer, None]
    return {
        "query words allowed": 1 + ahead.sum(-1),
        "query words excluded": 1 + ahead.sum(-1) - ahead[..., query].sum(-1),
    }


# %%
on_words = where | {"dataset": "words"}
texts = [prompt(each, word) for each in pclip.imagenet_templates() for word in words]
for data, (name, (*query, answer)) in product(birds, analogies.items()):
    vectors = data.clip.encode_text(texts).unflatten(0, (-1, len(words)))
    found = places(textspace.analogy(vectors, *query), *query, answer=answer)
    solved = {(name, rule): stats.accuracy(found[rule] == 1) for rule in found}
    page.keep(measured(data, "solved", solved, **on_words))
solved = select(page.rows, metric="solved")
table(
    solved,
    ["method", "factor"],
    "model",
    caption="The per cent of templates in which the answer wins.",
    sampled="templates",
)


# %% tags=["hide-input"]
def keep_exact(data, metric, name, values, **columns):
    exact = {
        (name, key): stats.Estimate(*[float(value)] * 3, 1) for key, value in values.items()
    }
    page.keep(measured(data, metric, exact, **on_words, **columns))


for name, (*query, answer) in analogies.items():
    for data in birds:
        keep_exact(
            data, "score", name, dict(zip(words[:4], cosines[data, name], strict=False))
        )
        keep_exact(data, "rank", name, places(cosines[data, name], *query, answer=answer))
    lead = np.mean(
        [cosines[data, name][answer] - cosines[data, name][query[0]] for data in birds]
    )
    keep_exact(first, "score_gain", name, {"": lead}, model=MEAN)

# %% jupyter={"source_hidden": true}
page.check(
    select(page.rows, dataset="words", metric="score_gain").value < 0,
    select(solved, factor="query words excluded").low > 50,
)

# %% [markdown]
# **Yes for bare words, but not inside sentences.** With bare words, each sum stays nearer to its first word than to the
# expected answer, just as the post's author found. Inside a template, and with the query words excluded, the expected
# answer nearly always wins.

# %% jupyter={"source_hidden": true}
page.verdict("S5")

# %% [markdown]
# ## Limits
#
# - The model, the data and the descriptions are our guesses at the post's. No ornithologist has checked the
#   model-written descriptions, and some will be wrong.
# - The intervals treat species as independent, although two are often each other's nearest. They do not cover the
#   wording.
# - CUB's names are used as spelt in its folders, such as "Artic Tern", and some are ambiguous, such as "Cardinal".
# - The 80 templates are a convenient set of trials for the analogies, and not a random sample of anything.
#
# ## Exercises
#
# **1. Empty descriptions.** Suppose that each class's only description adds nothing to its plain prompt. Show that
# consistency is then twice the distance, and check it in code.

# %% tags=["solution"]
plain = spaces[first].plain
bare = consistency(plain, plain[:, None])
assert torch.allclose(bare, 2 * textspace.nearest_distance(plain), atol=1e-5)
page.say("""
    With d = n, the score is the squared length of n₁ − n₂, which for unit vectors is 2 −
    2 cos. So consistency starts out as the distance, and descriptions that keep the name
    can only adjust it.
    """)

# %% [markdown]
# **2. Never right.** Find the species on which CLIP is never right, and what it takes them for. Do the names give a
# hint?

# %% tags=["solution"]
predictions = (first.embeddings @ plain.T).argmax(1).numpy()
for y in np.flatnonzero(accuracy[first] == 0):
    taken_for = np.bincount(predictions[first.labels == y]).argmax()
    print(f"{first.classes[y]} -> {first.classes[taken_for]}")

# %% [markdown]
# **3. Do better.** Treat each description as if it were an image, and measure by how much its own class beats the best
# of *all* the others. Then suppose that you had images, but no labels. What would you measure?

# %% tags=["solution"]
for data in [*birds, *others]:
    plain = spaces[data].plain
    beliefs = (data.clip.logit_scale * data.embeddings @ plain.T).softmax(1)
    scores = {"confidence on unlabelled images": textspace.confidence(beliefs)}
    for label, described in list(variants(data))[::2]:
        scores["margin", label] = textspace.margin(plain, described)
    page.keep(correlate(data, accuracy[data], scores, seed=seed, **where))
page.say("""
    The first is `textspace.margin`. The second is `textspace.confidence`: a class that
    CLIP knows wins its share of the images with high probability.
    """)
better = select(
    page.rows, method=["margin", "confidence on unlabelled images"], metric="spearman"
)
table(better, ["method", "factor"], "dataset", "model", sampled="classes")

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **Roughly, among similar classes.** The post's score compares a class's prompts with those of its nearest rival. On
    bird species it has a rank correlation of {consistent} with accuracy, against the post's {consistent:paper}. The
    distance to the nearest class is simpler and does about as well, at {near}. On ImageNet's varied classes that
    distance reaches only {objects}, which is too weak to use. As the post says, the shape of a class's own prompts
    tells us little, and analogies between bare words fail. The plain prompt is not the centre of its class's
    descriptions.
    """,
    consistent.low > 0,
    objects.high < 0.2,
    consistent=consistent,
    near=near,
    objects=objects,
)
