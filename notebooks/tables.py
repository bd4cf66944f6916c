# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does it help on ordinary photographs?
#
# From here on nobody alters the images or tells CLIP their context. This is the paper's main experiment, its Tables 6
# and 9: PerceptionCLIP infers a context from a vocabulary of factors, and classifies ImageNet's photographs given that.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The factors
#
# You can change the values below in the notebook, or with `pclip book tables -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-16"
dataset = "imagenet"  # or your own folder of class folders, or table
images = 2500  # at most this many, in a fixed random sample
vocabulary = "general"  # the paper's Table 5, or a TOML file
factors = ""  # such as "art, tool"; empty for all
temperature = 5.0
draws = 20  # of each random control
seed = 0
source = "bundle"  # or "images", to encode your own copy
copies = ""  # other columns to encode from your own copies, such as "imagenet-r"
recompute = False  # True redoes the recorded rows; "missing" adds those with no record

# %%
import numpy as np
import torch

import pclip
from pclip import controls, inference, stats
from pclip.datasets.vocabularies import read_vocabulary
from pclip.factors import prompts
from pclip.report import figures
from pclip.report.page import split
from pclip.report.tables import table, vocabulary_table
from pclip.study import published
from pclip.study.comparison import measured
from pclip.study.loading import is_bundled
from pclip.study.results import AVERAGE, matches, one, select
from pclip.study.slow import recorded_predictions, recorded_rule

data = pclip.load_data(dataset, model, images=images, source=source)
chosen = read_vocabulary(vocabulary, split(factors))
vocabulary_table(chosen)

# %% jupyter={"source_hidden": true}
if vocabulary != "general":
    page.without_published()
elif factors:
    page.without_published(factor=AVERAGE)

# %% [markdown]
# ## The experiment
#
# The paper tries each factor alone, and then *composes* its best two, three and four, so that a context is one value of
# each. Its rivals are plain CLIP, which has a single template, and OpenAI's 80 templates.
#
# We choose nothing by our own results. Factors are composed in the order of the *paper's* results, and the temperature
# is the one that its Table 9 states. Composing multiplies the prompts: four factors make 1,152 for each of 1,000
# classes. So the largest rows come from *records*, which an earlier run of this cell saved. If you change a setting
# that they depend on, they read "not run" until you set `recompute = "missing"`.


# %%
slow = None if data.folder else 10_000  # prompts; larger methods have records


def perception(data, factors):
    return data.classifier(factors, temperature=temperature)


# %%
def table_6(data, best, recompute=recompute, slow=slow):
    """Each method's outcomes. To add a method, add a line."""
    methods = {
        "plain CLIP": data.classifier(),
        "80 templates": data.classifier(templates=pclip.imagenet_templates()),
    }
    for name, factor in chosen.items():
        methods["PerceptionCLIP", name] = perception(data, factor)
    found = {name: pclip.score(data, each) for name, each in methods.items()}
    found["PerceptionCLIP", AVERAGE] = pclip.pool(
        found["PerceptionCLIP", name] for name in chosen
    )
    for count in range(2, len(best) + 1):
        composed = pclip.recorded(data, perception(data, best[:count]), recompute, slow)
        found["PerceptionCLIP", composed.factor] = composed
    return found


# %% [markdown]
# Besides each gain over plain CLIP, the paper's claims need the gain from each added factor, and the gain over the 80
# templates.


# %%
def steps(best):
    names = [" + ".join(f.name for f in best[:n]) for n in range(len(best) + 1)]
    row, pairs = [("PerceptionCLIP", name) for name in names], {}
    for n in range(2, len(best) + 1):
        pairs[f"{n} factors over {n - 1}"] = row[n], row[n - 1]
        pairs[f"{n} factors over 80 templates"] = row[n], "80 templates"
        if n > 2:
            pairs[f"{n} factors over the best one"] = row[n], row[1]
    return pairs


names = ["plain CLIP", "80 templates"]
best = published.best_first(chosen.values(), data.name)[:4]
outcomes, pairs = table_6(data, best), steps(best)
options = {"metrics": ["accuracy", "smoothed_accuracy"], "seed": seed}
rows = page.keep(pclip.compare(data, outcomes, pairs, table="6", **options))

# %%
main = select(rows[~rows["method"].isin(pairs)], metric=["accuracy", "gain"])
table(main, ["method", "factor"])

# %% [markdown]
# ## Does the method beat plain CLIP?


# %% jupyter={"source_hidden": true}
def gain(method, factor=None, metric="gain", **columns):
    columns |= {} if factor is None else {"factor": factor}
    return one(
        page.rows,
        dataset=data.name,
        method=method,
        metric=metric,
        **{"model": str(data.clip.id)} | columns,
    )


three = " + ".join(factor.name for factor in best[:3])
single, composed = gain("PerceptionCLIP", AVERAGE), gain("PerceptionCLIP", three)
held, count = matches(
    select(main, metric="accuracy", origin=["computed", "recorded"]).query(
        "factor != @AVERAGE"
    )
)
page.say(
    """
    **Yes, a little.** Three factors gain {composed:size} points, close to the paper's {composed:paper}, though two or
    four gain less. The average single factor gains {single:size}, which our sample cannot tell from nothing. Our
    intervals hold {held} of the paper's {count} accuracies, but they are wide enough to make that an easy test.
    """,
    composed.low > 0,
    single.low < 0 < single.value,
    gain("3 factors over 2").value > 0 > gain("4 factors over 3").value,
    composed=composed,
    single=single,
    held=held,
    count=count,
)
page.verdict("T1")

# %% [markdown]
# ## Do 80 templates beat one?
#
# The paper starts from this observation. It gives its figures as ViT-B/32's, but they fit ViT-B/16, so we measure both
# backbones and their mean.

# %%
each = {data: {name: outcomes[name] for name in names}}
if data.name == "imagenet" and str(data.clip.id) != "ViT-B-32" and len(data) <= 2500:
    other = pclip.load_data("imagenet", "ViT-B-32", images=len(data))
    ensemble = other.classifier(templates=pclip.imagenet_templates())
    each[other] = {
        "plain CLIP": other.classifier(),
        "80 templates": pclip.recorded(other, ensemble, recompute),
    }
backbones = page.keep(pclip.compare_backbones(each, table="6", seed=seed))
table(backbones, "model", ["method", "metric"])

# %% jupyter={"source_hidden": true}
page.check(select(backbones, metric="gain").low > 0)

# %% [markdown]
# **Yes, on both backbones.** ViT-B/32 is also several points less accurate than the paper says, which confirms that the
# paper names the wrong backbone.

# %% jupyter={"source_hidden": true}
page.verdict("G1")

# %% [markdown]
# ## Do more factors help?
#
# The paper says that accuracy grows with the number of factors, and that three factors beat the 80 templates.

# %%
table(select(rows, method=list(pairs), metric="gain"))

# %% jupyter={"source_hidden": true}
grows, wins = gain("4 factors over the best one"), gain("3 factors over 80 templates")
page.check(grows.low < 0 < grows.high, wins.low < 0 < wins.high)

# %% [markdown]
# **We cannot tell.** The paper's own differences are a fifth of a point, and its accuracy falls slightly when it adds a
# fourth factor. Differences that small are far below what our sample can resolve.

# %% jupyter={"source_hidden": true}
page.verdict("T3")
page.verdict("T4")

# %% [markdown]
# ## Is the context the reason?
#
# The paper explains its gains by perception: CLIP sees the context, and allows for it. There is a duller explanation.
# Any single prompt has quirks, and pooling several prompts evens them out, whatever they say. Table 6 has no row that
# tells the two explanations apart, so we give each factor [the book's three
# controls](gains.py#seven-things-that-a-prompt-can-say). We added irrelevant words and no inference after seeing our
# first results.

# %%
tested = {}
for name, factor in chosen.items():
    fakes = controls.all_three(perception(data, factor), draws, seed)
    tested[name] = {
        "plain CLIP": outcomes["plain CLIP"],
        "PerceptionCLIP": outcomes["PerceptionCLIP", name],
    } | {label: pclip.recorded(data, fake, recompute) for label, fake in fakes.items()}
tested[AVERAGE] = {
    label: pclip.pool(tested[name][label] for name in chosen) for label in tested[name]
}

leads = [("PerceptionCLIP", label) for label in fakes]
for name, found in tested.items():
    result = pclip.compare(data, found, leads, table="6", factor=name, **options)
    page.keep(result[~result["method"].isin(["plain CLIP", "PerceptionCLIP"])])
table(select(page.rows, factor=AVERAGE, metric="gain"))

# %% jupyter={"source_hidden": true}
words, noise, blind = (
    gain(label, AVERAGE) for label in ("irrelevant words", "gibberish", "no inference")
)
page.say(
    """
    **Not for single factors.** The average factor gains {single:size} points, but irrelevant words in place of its
    values gain {words:size}, and gibberish gains {noise:size}. So the paper's words do slightly *worse* than words that
    mean nothing here. Inference hardly matters either, since the same prompts gain {blind:size} without it. On these
    photographs, the gain looks like the gain from pooling prompts.
    """,
    [gain(f"PerceptionCLIP over {label}", AVERAGE).value < 0 for label in list(fakes)[1:]],
    gain("PerceptionCLIP over irrelevant words", AVERAGE).high < 0,
    gain("PerceptionCLIP over no inference", AVERAGE).high < 0.3,
    min(words.value, noise.value, blind.value) > 0,
    single=single,
    words=words,
    noise=noise,
    blind=blind,
)

# %%
compared = select(
    page.rows, factor=list(chosen), method=["PerceptionCLIP", *fakes], metric="gain"
)
figures.forest(compared, "gain in accuracy over plain CLIP (points)")

# %% [markdown]
# A reader of the authors' repository once reported the same thing with the words "hello", "world" and "!". Here is that
# row.

# %%
hello = perception(data, {"hello, world, !": ["", "hello", "world", "!"]})
methods = {"plain CLIP": outcomes["plain CLIP"], "unrelated words": hello}
table(page.keep(pclip.compare(data, methods, table="6")))

# %% [markdown]
# ## Does the temperature help?
#
# A temperature above 1 softens the inferred context, which the paper's Table 9 calls an "intervention". It is tried on
# the best three factors, both with y and without y.


# %%
def table_9(data, best, recompute=recompute):
    softened = perception(data, best[:3])
    methods = {
        "no intervention": softened.with_options(temperature=1.0),
        "intervention with y": softened,
        "intervention without y": softened.with_options(generic=data.prompting.generic),
    }
    found = {
        name: pclip.recorded(data, method, recompute) for name, method in methods.items()
    }
    return page.keep(pclip.compare(data, found, table="9", **options))


table(select(table_9(data, best), metric=["accuracy", "gain"]))

# %% jupyter={"source_hidden": true}
softer = select(page.rows, table="9", metric="gain")
page.check(softer.low < 0, softer.value > 0)

# %% [markdown]
# **We cannot tell.** Both gains are positive, as in the paper, but their intervals include zero.

# %% jupyter={"source_hidden": true}
page.verdict("T5")

# %% [markdown]
# A sweep of temperatures says more. At its far end every context is almost equally likely, so in effect nothing is
# inferred. If inference earned the method's gain, accuracy would fall there.

# %%
for some in best[:2], best[:3]:
    base = perception(data, some)
    sweep = {
        f"temperature {t}": pclip.recorded(
            data, base.with_options(temperature=t), recompute, slow
        )
        for t in (1, 2, 3, 5, 10, 1000)
    }
    page.keep(pclip.compare(data, sweep, table="9-sweep"))
swept = select(page.rows, table="9-sweep", metric="gain")
figures.forest(
    swept, "gain in accuracy over temperature 1 (points)", "method", (), "factor"
)

# %% jupyter={"source_hidden": true}
page.check(select(swept, temperature=1000).high > 0)

# %% [markdown]
# Accuracy does not clearly fall. Once more, we see no sign that step one matters on these photographs.
#
# ## Does the way of combining the prompts matter?
#
# The paper's §6 describes two variants that its tables do not use. One keeps only the *k* likeliest contexts. The other
# is a *one-step* method, which ranks the classes by the sum of $e^{\text{score}}$ over the contexts. We add the
# simplest use of the same prompts, which is to average them as the 80 templates are averaged.

# %%
full = perception(data, best[:2])
texts = prompts(full.templates, "{class}", best[:2])
one_step = full.with_options(method="one-step", temperature=1.0)
variants = {
    **{f"top {k}": full.with_options(top_k=k) for k in (1, 3, 10)},
    "one-step": one_step,
    "averaged prompts": data.classifier(
        templates=[text for each in texts for text in each]
    ),
}
methods = {"plain CLIP": outcomes["plain CLIP"]} | {
    name: pclip.recorded(data, method, recompute, slow)
    for name, method in ({"PerceptionCLIP": full} | variants).items()
}
against = [(name, "PerceptionCLIP") for name in variants]
ways = page.keep(pclip.compare(data, methods, against, table="6"))
table(select(ways, method=[f"{name} over PerceptionCLIP" for name in variants]))

# %% jupyter={"source_hidden": true}
page.check(
    gain("top 1 over PerceptionCLIP").value < -0.5,
    gain("averaged prompts over PerceptionCLIP").high > 0,
)

# %% [markdown]
# **Hardly, as long as all the prompts are used.** Simply averaging them does as well as the two steps. Trusting the
# single likeliest context does worse, which is the opposite of what we would expect if that context were the point.
#
# ## Is the template ensemble a special case?
#
# The paper says that the one-step method "recovers" OpenAI's template ensemble, and so explains why the ensemble works.
# To test that, we treat each of the 80 templates as a context, and write the sum out. It needs all 80,000 prompts one
# by one, so its predictions come from a record.


# %%
def summed(images, prompts, scale):
    blocks = inference.score_blocks(images, prompts.unflatten(0, (-1, 80)), scale)
    return torch.cat([scores.logsumexp(2).argmax(1) for _, scores in blocks])


templates, name = pclip.imagenet_templates(), "one-step on the 80 templates"
texts = [t.replace("{class}", each) for each in data.classes for t in templates]
by_sum, outcome = recorded_rule(data, summed, texts, recompute)
methods = {key: outcomes[key] for key in names} | {name: outcome}
table(page.keep(pclip.compare(data, methods, [(name, "80 templates")], table="6")))


# %%
def agreement_of(name, first, second, origin):
    share = None if first is None or second is None else stats.accuracy(first == second)
    return page.keep(measured(data, "agreement", {name: share}, table="6", origin=origin))


two_step = full.with_options(temperature=1.0)
(by_one, known), (by_two, _) = (
    recorded_predictions(data, each, recompute, slow) for each in (one_step, two_step)
)
agreement_of("one-step", by_one, by_two, known.origin)
by_mean = data.classifier(templates=templates).infer(data.embeddings).predictions
agreement = agreement_of(name, by_sum, by_mean.numpy(), outcome.origin)
table(agreement)

# %% jupyter={"source_hidden": true}
agrees = one(agreement, method=name)
page.say(
    """
    **It is a close relative, but not the same function.** The two are about equally accurate, and they predict the
    same class for {agrees}% of the images. They differ because the one-step sum is ruled by the best-matching
    templates, while the ensemble gives every template the same weight.
    """,
    90 < agrees.value < 99,
    abs(gain(f"{name} over 80 templates").value) < 1,
    agrees=agrees,
)
page.verdict("T6")

# %% [markdown]
# ## Does the best factor depend on the data?
#
# Table 6 has four more columns, for ImageNetV2, ImageNet-R, ImageNet-A and ImageNet-Sketch. The paper says that `art`
# is the best factor for sketches, and `quality` for ImageNet-A. The project has none of those sets, but the cell below
# fills their columns when you run [the full study](../book/running.md#the-full-study).
#
# As a stand-in we measure PACS, which has seven classes in four styles. Each style composes the factors of the paper's
# nearest column.

# %%
shifted = ["imagenet", "imagenetv2", "imagenet-r", "imagenet-a", "imagenet-sketch"]
columns = {name: name for name in shifted} | {
    "pacs-photo": "imagenet",
    "pacs-art_painting": "imagenet-r",
    "pacs-cartoon": "imagenet-r",
    "pacs-sketch": "imagenet-sketch",
}
found, again = {data: outcomes}, data.name == "imagenet" and recompute
for name, column in columns.items():
    own = "images" if name in split(copies) else None
    if name != data.name and (own or is_bundled(name, data.clip)):
        other = pclip.load_data(name, data.clip, images=images, source=own)
        order = published.best_first(chosen.values(), column)[:4]
        found[other] = table_6(other, order, again, slow=1_500)  # prompts
        page.keep(pclip.compare(other, found[other], steps(order), table="6", seed=seed))
        if name in shifted:
            table_9(other, order, again)
    elif name != data.name:
        page.keep(published.not_run(table=["6", "9"], dataset=name))

# %%
said = {"imagenet-a": "quality", "imagenet-sketch": "art", "pacs-sketch": "art"}
for other, results in found.items():
    correct = {name: results["PerceptionCLIP", name].correct for name in chosen}
    if (factor := said.get(other.name)) in correct and len(correct) > 1:
        lead = stats.lead(correct.pop(factor), list(correct.values()))
        label = "PerceptionCLIP over the best other factor", factor
        page.keep(
            measured(other, "gain", {label: lead}, table="6", temperature=temperature)
        )

# %% jupyter={"source_hidden": true}
filled = select(page.rows, table="6", dataset=shifted[1:], metric="accuracy").dropna(
    subset="value"
)
table(filled, ["method", "factor"], "dataset") if len(filled) else None

# %%
pacs = select(
    page.rows, dataset=[name for name in columns if name not in shifted], metric="gain"
)
figures.forest(
    select(pacs, method="PerceptionCLIP", factor=list(chosen)),
    "gain in accuracy over plain CLIP (points)",
    by=(),
    split="dataset",
)
table(
    select(pacs, method="PerceptionCLIP over the best other factor"),
    ["method", "factor"],
    "dataset",
)

# %% jupyter={"source_hidden": true}
art = one(pacs, method="PerceptionCLIP over the best other factor")
if len(filled):
    page.say("The verdict below is on the shifted sets that you have added.")
else:
    page.say(
        """
        **We could not test this on the paper's sets.** On PACS's sketches `art` does help, but it is not the best
        factor there, and it cannot be told from the one that is. A stand-in decides nothing about the paper's claim.
        """,
        art.value < 0 < art.high,
        one(pacs, dataset="pacs-sketch", method="PerceptionCLIP", factor="art").low > 0,
    )
page.verdict("T2")

# %% [markdown]
# ## Can we get more from the same images?
#
# Counting right answers throws information away, because a narrow miss counts the same as a hopeless one. Let an
# image's *margin* be the true class's log probability minus that of its best rival. A *smoothed* accuracy gives part
# marks to margins near zero, by the normal curve $\Phi(\text{margin} / h)$. A larger width $h$ removes more noise, but
# it also measures something further from accuracy.
#
# We added this after seeing how little the counts decide, so it is a second opinion and sets no verdict. An interval is
# honest only if it holds the true value 95 times in 100, which is called its *coverage*. We check that on another data
# set, by treating all of CUB's test images as the truth and drawing samples from them.

# %%
cub = pclip.load_data("cub", "ViT-B-32")
plain = pclip.score(cub, cub.classifier())
each = [pclip.score(cub, perception(cub, name)) for name in cub.vocabulary]
counted = np.array([found.correct for found in each]) - 1.0 * plain.correct
rng = np.random.default_rng(seed)
samples = rng.integers(len(cub), size=(400, 2500))

# %%
for h in 0.15, 0.25, 0.5:
    gains = stats.smoothed([found.margins for found in each], h) - stats.smoothed(
        plain.margins, h
    )
    some = gains[:, samples]  # [factors, samples, images]
    error = abs(some.mean(2) - counted.mean(1, keepdims=True))
    covered = error < 1.96 * some.std(2) / 2500**0.5
    worth = 2500 * counted.var(1).mean() / some.var(2).mean(0)
    for metric, values in {
        "coverage": 100 * covered.mean(0),
        "images_worth": worth,
    }.items():
        page.keep(
            measured(cub, metric, {f"width {h}": stats.t_mean(values)}, table="smoothing")
        )
table(select(page.rows, table="smoothing"), sampled="samples of 2,500 images")

# %% jupyter={"source_hidden": true}
narrow, wide = (one(page.rows, method=f"width {h}", metric="coverage") for h in (0.15, 0.5))
worth = one(page.rows, method="width 0.15", metric="images_worth")
page.say(
    """
    **Somewhat more.** At the narrowest width the intervals keep their coverage, and 2,500 images are as precise as
    {worth} counted ones. Wider ones are more precise still, but their intervals stop being honest. At the widest they
    hold the truth only {wide}% of the time. So we use the narrowest. Here it is beside the count, for the comparisons
    that the count left open.
    """,
    narrow.high > 94.5,
    one(page.rows, method="width 0.25", metric="coverage").high < 95,
    worth=worth,
    wide=wide,
)

# %%
both = select(
    page.rows, dataset=data.name, table=["6", "9"], metric=["gain", "smoothed_gain"]
)
wanted = [
    "3 factors over the best one",
    "3 factors over 80 templates",
    "intervention with y",
    "intervention without y",
]
table(
    both[(both["factor"] == AVERAGE) | both["method"].isin(wanted)],
    caption="PerceptionCLIP and its controls are for the average factor.",
)

# %% jupyter={"source_hidden": true}
page.check(
    gain("PerceptionCLIP", AVERAGE, "smoothed_gain").value > 0,
    gain("PerceptionCLIP over irrelevant words", AVERAGE, "smoothed_gain").high < 0,
    select(both, method=wanted, metric="smoothed_gain").eval("abs(value) < 0.2 < high"),
)

# %% [markdown]
# The second opinion comes close to showing that the average factor helps, and agrees that irrelevant words help more.
# It puts the gains from more factors and from the temperature near zero, but cannot rule out gains as small as the
# paper's. [A later chapter](elsewhere.py#what-do-all-the-sets-say-together) adds other data sets.
#
# What remains open needs more images. Suppose that the true gain is $g$, and that exactly one of the two methods is
# right on a share $d$ of the images. For the interval to clear zero in four samples out of five, we need about $7.85 \,
# d / g^2$ images, where a gain of one point is $g = 0.01$.

# %%
comparisons = {name: (name, "plain CLIP") for name in outcomes if name != "plain CLIP"}
needed = {}
for name, (first, second) in (comparisons | pairs).items():
    row = gain(*name, table="6") if isinstance(name, tuple) else gain(name, table="6")
    a, b = outcomes[first].correct, outcomes[second].correct
    if abs(row.published) > 0 and row.origin != "not run" and a.ndim == 1:
        needed[row.method, row.factor] = stats.images_needed(a, b, row.published)
needed = page.keep(measured(data, "images_needed", needed, table="6"))
table(
    needed,
    ["method", "factor"],
    fold="Show the images that each of the paper's gains needs",
)

# %% [markdown]
# ## Limits
#
# - The intervals are not widened for the number of comparisons, except where `art` is set against the best of the rest.
# - The paper ranked its factors on all the validation images, which include ours, so the compositions may be slightly
#   flattered.
# - The random controls cover single factors, and not their compositions. [A later
#   chapter](beyond.py#can-we-use-all-11-factors-at-once) runs them on all 11 factors together.
# - Two names occur twice among ImageNet's classes, "missile" and "sunglasses", so no method can tell such a pair apart.
# - Seven classes are far easier than a thousand, so PACS leaves little room above plain CLIP.
#
# ## Exercises
#
# **1. A factor of your own.** Invent a factor that Table 5 lacks, and measure its gain. What else must you measure
# before you credit its meaning?

# %% tags=["solution"]
season = perception(data, {"season": ["", "in summer", "in winter"]})
methods = {
    "plain CLIP": outcomes["plain CLIP"],
    "season": season,
    "no inference": controls.no_inference(season),
    "irrelevant words": controls.irrelevant(season, draws=3),
}
page.say("""
    You need its controls. We take few draws here to be quick, and the interval is wide
    because of that.
    """)
table(pclip.compare(data, methods))

# %% [markdown]
# **2. The winner's curse.** Split the images in two. Pick the best single factor on one half, and measure its gain on
# the other. Why is the best figure of a column an optimistic one?

# %% tags=["solution"]
correct = np.array([outcomes["PerceptionCLIP", name].correct for name in chosen])
gains = 100.0 * correct - 100.0 * outcomes["plain CLIP"].correct
sides = {"half that chose": [], "other half": []}
for _ in range(200):
    first, second = np.array_split(rng.permutation(len(data)), 2)
    winner = gains[:, first].mean(1).argmax()
    sides["half that chose"].append(gains[winner, first].mean())
    sides["other half"].append(gains[winner, second].mean())
page.say("""
    One split can go either way, so we average over many. The winner is chosen partly for
    its luck, which does not carry over.
    """)
means = {name: stats.t_mean(values) for name, values in sides.items()}
table(measured(data, "gain", means), sampled="splits of these images")

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **A little, and we find no sign that context is why.** Three factors gain {composed:size} points over plain
    CLIP, as the paper reports. But the average single factor gains {single:size}, and irrelevant words in its place
    gain more, at {words:size}. Skipping the inference altogether does about as well as making it. Our {count:,} images
    are too few to check the paper's finer claims: that more factors are better, that three of them beat OpenAI's 80
    templates, and that a temperature helps.
    """,
    composed.low > 0,
    words.value > single.value,
    composed=composed,
    single=single,
    words=words,
    count=len(data),
)
