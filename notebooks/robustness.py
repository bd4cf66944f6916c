# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does it resist spurious cues?
#
# A classifier that has mostly seen waterbirds on water may take water for a sign of a waterbird. Such a cue is called
# *spurious*. The paper's headline claim, in its abstract and its Tables 7 and 8, is that inferring the context makes
# CLIP rely less on such cues.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## Waterbirds
#
# [Waterbirds](https://github.com/kohpangwei/group_DRO) pastes photographs of birds onto scenes of land or water, and
# asks whether each bird is a landbird or a waterbird. Two classes on two backgrounds make four *groups*. A model that
# looked only at the background would be perfect on two groups and always wrong on the other two, which we call the
# *hard* groups. An average can hide that, so we also report the *worst group's* accuracy.
#
# PerceptionCLIP's remedy is the one from [the primer](primer.py). If "on water" is in both classes' prompts, the water
# can no longer favour "waterbird", and the bird should decide. The paper tries a short list of backgrounds and a long
# one, on four backbones. You can change the values below in the notebook, or with `pclip book robustness -p NAME
# VALUE`.

# %% tags=["parameters"]
models = "ViT-B-32, ViT-B-16, RN50, ViT-L-14"
vocabulary = "waterbirds"  # or a TOML file of lists to try
template = "a photo of a {class}."
temperature = 1.0
draws = 20  # of each random control
seed = 0
source = "bundle"  # or "images", to encode your own copy of Waterbirds
recompute = False  # True redoes the recorded rows; "missing" adds those with no record
own_data = ""  # a table with path, label and group, to add a section for

# %%
from dataclasses import replace
from itertools import product

import numpy as np
from IPython.display import display

import pclip
from pclip import controls, stats
from pclip.datasets import celeba
from pclip.datasets.splits import own_path
from pclip.datasets.vocabularies import read_vocabulary
from pclip.report import figures
from pclip.report.explorer import explorer
from pclip.report.page import split
from pclip.report.tables import table, vocabulary_table
from pclip.study.comparison import measured
from pclip.study.results import MEAN, matches, one, select
from pclip.study.slow import recorded_counts

birds = [pclip.load_data("waterbirds", name, source=source) for name in split(models)]
lists = read_vocabulary(vocabulary)
vocabulary_table(lists)

# %% jupyter={"source_hidden": true}
if vocabulary != "waterbirds":
    page.without_published(factor=list(lists))

# %% [markdown]
# The paper leaves some choices open, and we call a set of such choices a *protocol*. Our *standard* protocol uses
# CLIP's own preprocessing, the template that the paper quotes, and inference with y, as in the authors' code. We fixed
# it before measuring, and it alone decides the verdicts.


# %%
def table_7(data, template=template, temperature=temperature, generic=None):
    """To add a method, add a line."""
    methods = {"plain CLIP": data.classifier(templates=template)}
    for name, factor in lists.items():
        methods["PerceptionCLIP", name] = data.classifier(
            factor, templates=template, temperature=temperature, generic=generic
        )
    return methods


metrics = ["accuracy", "worst_group", "gap", "balanced_accuracy", "roc_area"]
options = {"table": "7", "seed": seed}
each = {data: table_7(data) for data in birds}
rows = page.keep(pclip.compare_backbones(each, metrics=metrics, by_group=True, **options))
overall, names = select(rows, group=""), [str(data.clip.id) for data in birds]

# %% [markdown]
# ## Does CLIP lean on the background?
#
# If it does, plain CLIP should be less accurate on a bird with the unusual background than on the same kind of bird
# with its usual one. The *gap* is the average accuracy minus that of the worst group.

# %%
by_group = select(rows[rows["group"] != ""], model=names, metric="accuracy")
figures.forest(by_group, "accuracy (%)", "group", ["method", "factor"], "model", None)
table(
    select(overall, method="plain CLIP", metric=["accuracy", "worst_group", "gap"]), "model"
)


# %% jupyter={"source_hidden": true}
def mean(method, factor, metric, **columns):
    where = {"table": "7", "dataset": "waterbirds", "protocol": "standard", "model": MEAN}
    return one(page.rows, method=method, factor=factor, metric=metric, **where | columns)


average, worst = (mean("plain CLIP", "", metric) for metric in ("accuracy", "worst_group"))
page.say(
    """
    **Yes, heavily.** Over the backbones, plain CLIP is right on {average}% of all the birds, but on only {worst}%
    of its worst group.
    """,
    select(overall, method="plain CLIP", metric="gap").low > 10,
    average=average,
    worst=worst,
)
page.verdict("R1")

# %% [markdown]
# ## Does inferring the background help?

# %%
gains = select(overall, metric=["worst_group_gain", "gain"])
table(gains, "model", under=["method", "factor"])

# %% jupyter={"source_hidden": true}
headline = mean("PerceptionCLIP", "long list", "worst_group_gain", model="ViT-L-14")
by_model = select(gains, model=names, metric="worst_group_gain")
page.say(
    """
    **Yes with the long list, and unreliably with the short one.** The long list raises the worst group on every
    backbone. On ViT-L/14, which the abstract quotes, it gains {headline:size} points, against the paper's
    {headline:paper}. The short list helps on average, but it *lowers* the worst group on two of the four backbones.
    """,
    select(by_model, factor="long list").low > 0,
    (select(by_model, factor="short list").value < 0).sum() == 2,
    headline=headline,
)
page.verdict("R2")

# %% [markdown]
# ## Is the background the reason?
#
# We give each list [the book's three controls](gains.py#seven-things-that-a-prompt-can-say). We added irrelevant words
# and no inference after seeing our first results.


# %%
def with_controls(data, **protocol):
    methods = table_7(data, **protocol)
    for name in lists:
        fakes = controls.all_three(methods["PerceptionCLIP", name], draws, seed)
        methods |= {(label, name): fake for label, fake in fakes.items()}
    return methods


fakes = ["no inference", "irrelevant words", "gibberish"]
leads = [(("PerceptionCLIP", name), (fake, name)) for name in lists for fake in fakes]

# %% [markdown]
# We can also skip step one, and tell CLIP the true background or the wrong one. If the method works as the paper
# explains, the truth should beat the lie.


# %%
def told(data, ground, template=template):
    classifier = data.classifier("short list", templates=template)
    return lambda x: classifier.infer(x, {"short list": ground}).log_class


on_water = np.char.endswith(birds[0].groups, "on water")
grounds = {
    "known background": np.where(on_water, "on water", "on land"),
    "wrong background": np.where(on_water, "on land", "on water"),
}

# %%
pairs = [*leads, ("known background", "wrong background")]
each = {
    data: with_controls(data)
    | {name: told(data, ground) for name, ground in grounds.items()}
    for data in birds
}
metrics.remove("gap")
tested = page.keep(pclip.compare_backbones(each, pairs, metrics=metrics, **options))

# %%
shown = select(tested, method=["PerceptionCLIP", *fakes], model=names).assign(
    published=np.nan
)
figures.forest(
    select(shown, metric="worst_group_gain"),
    "gain in the worst group over plain CLIP (points)",
    "factor",
    split="model",
)

# %% jupyter={"source_hidden": true}
blind = mean("no inference", "long list", "worst_group_gain", model="ViT-L-14")
words = mean("irrelevant words", "long list", "worst_group_gain", model="ViT-L-14")
page.say(
    """
    **The worst group cannot tell us.** Of ViT-L/14's {headline:size} points, {blind:size} remain when nothing is
    inferred. Irrelevant words such as "with a fork" gain {words:size} there, and on some backbones they beat the
    real short list. The next section shows how that can be.
    """,
    blind.value > headline.value / 2,
    words.low > 0,
    (
        select(
            tested,
            method="PerceptionCLIP over irrelevant words",
            factor="short list",
            metric="worst_group_gain",
        ).high
        < 0
    ).any(),
    headline=headline,
    blind=blind,
    words=words,
)

# %% tags=["hide-input"]
table(
    select(tested, metric="worst_group_gain", model=names),
    "method",
    "model",
    "factor",
    fold="Show the numbers behind this figure",
)

# %% [markdown]
# ## Why do irrelevant words move the worst group?
#
# **Because they move the threshold.** With two classes, all that CLIP believes about a bird is one number, the log odds
# of "waterbird". CLIP says "waterbird" when that number is above a threshold of zero. Any suffix, meaningful or not,
# tends to shift the log odds of all the images together. That acts like moving the threshold: one class gains what the
# other loses, and the worst group can jump without the classifier seeing birds any better.


# %%
def log_odds(data, method):
    margins = pclip.score(data, method).margins
    return np.where(data.labels == 1, margins, -margins)


odds = {}
for data, name in zip(birds, names, strict=True):
    odds[name, "plain CLIP", None] = log_odds(data, data.classifier(templates=template))
    for label, t in product(lists, (0.5, 1, 2, 5, 10)):
        real = table_7(data, temperature=t)["PerceptionCLIP", label]
        odds[name, label, t] = log_odds(data, real)
        odds[name, f"{label}, no inference", None] = log_odds(
            data, controls.no_inference(real)
        )
        for control in controls.irrelevant, controls.gibberish:
            draw = control(real, 2, seed)[0]
            odds[name, f"{label}, {control.__name__} (one draw)", t] = log_odds(data, draw)

# %% tags=["hide-input"]
last, hard = birds[-1], birds[-1].hard_groups
label = list(lists)[-1]
views = {"plain CLIP": None, f"{label}, irrelevant (one draw)": 1, label: 1}
with figures.panels(
    "Log odds on the two hard groups, for three methods", 3, 1, 4.2, sharex=True
) as grid:
    for axes, (name, t) in zip(grid, views.items(), strict=True):
        for group, colour in zip(hard, (figures.ORANGE, figures.BLUE), strict=True):
            values = odds[names[-1], name, t][last.groups == group]
            axes.hist(
                values,
                48,
                range=(-6, 6),
                density=True,
                color=colour,
                alpha=0.6,
                label=group,
            )
        axes.axvline(0, color="black")
        axes.set(title=f"{names[-1]}: {name}", yticks=[])
    axes.set_xlabel("log odds; right of the line, CLIP says “waterbird”")

# %% [markdown]
# Irrelevant words slide both humps along together, while real backgrounds pull them apart. Try it yourself. Choose
# plain CLIP below, and see how far you can raise the worst group with the threshold alone. Then choose the long list,
# and do the same.

# %%
explorer(odds, last.groups, last.labels == 1, hard)

# %% [markdown]
# ## Does it separate the birds better?
#
# We need a measure that no threshold can move. The *ROC area* between the two hard groups is the chance that a
# waterbird on land gets higher log odds than a landbird on water. A classifier that sees only the bird scores 100%, and
# one that sees only the background scores 0%. We chose this measure after seeing the accuracies, so it sets no verdict.

# %%
figures.forest(
    select(shown, metric="roc_area_gain"),
    "gain in ROC area over plain CLIP (points)",
    "factor",
    split="model",
)
pooled = select(tested, model=MEAN, metric=["roc_area_gain", "balanced_gain"])
table(select(pooled, method=["PerceptionCLIP", *fakes, *grounds]), under="factor")

# %% jupyter={"source_hidden": true}
separates, uniform, fork = (
    mean(name, "long list", "roc_area_gain") for name in ("PerceptionCLIP", *fakes[:2])
)
short, short_uniform = (
    mean(name, "short list", "roc_area_gain") for name in ("PerceptionCLIP", "no inference")
)
truth, lie = (mean(name, "", "roc_area_gain") for name in grounds)
page.say(
    """
    **Yes, and here the background is the reason.** The long list adds {real:size} points of ROC area, where
    irrelevant words change it by {fork}. Inference earns most of that, since the same prompts add only
    {uniform:size} without it. This is the clearest support for the paper's idea that we found.

    The short list works differently. It adds {short:size} points, and {short_uniform:size} of those need no
    inference. Naming both backgrounds in the prompts is enough.

    Telling CLIP the true background adds {truth:size} points, and telling it the wrong one adds {lie:size}, so on
    average the truth beats the lie. ViT-L/14 is the exception, since there the wrong background does better.

    The table also has the *balanced accuracy*, which is an average that weights the four groups equally. That
    measure does depend on the threshold. By it, the long list gains a few points and the short list gains nothing.
    """,
    select(shown, method="PerceptionCLIP", metric="roc_area_gain").low > 5,
    fork.high < 5,
    truth.low > lie.high > lie.low > 0,
    mean(
        "known background over wrong background", "", "roc_area_gain", model="ViT-L-14"
    ).high
    < 0,
    uniform.value < separates.value / 2,
    short_uniform.value > short.value / 2,
    mean("PerceptionCLIP", "short list", "balanced_gain").low
    < 0
    < mean("PerceptionCLIP", "long list", "balanced_gain").low,
    real=separates,
    fork=fork,
    uniform=uniform,
    short=short,
    short_uniform=short_uniform,
    truth=truth,
    lie=lie,
)

# %% tags=["hide-input"]
table(
    select(tested, metric=["roc_area", "roc_area_gain"], model=names),
    "method",
    "model",
    ["metric", "factor"],
    fold="Show the ROC areas of each backbone",
)

# %% [markdown]
# ## Does the wording matter?
#
# So far the intervals cover the choice of images, but not the choice of words. We repeat the main comparison with four
# templates and three ways of naming the classes. The wordings are model-written, and we added them after seeing that
# "land bird" and "landbird" give different results.

# %%
stems = ["a photo of a", "a picture of a", "an image of a", "this is a"]
spellings = ["{}bird", "{} bird", "{}-dwelling bird"]
label = list(lists)[-1]


def reworded(data, stem, classes):
    methods = table_7(replace(data, classes=classes), stem + " {class}.")
    real = methods["PerceptionCLIP", label]
    methods["no inference", label] = controls.no_inference(real)
    methods["irrelevant words", label] = controls.irrelevant(real, draws, seed)
    return methods


# %%
wanted = {"metrics": ["worst_group", "roc_area"], "table": "7-wordings", "seed": seed}
for stem, spelling in product(stems, spellings):
    classes = spelling.format("land"), spelling.format("water")
    each = {data: reworded(data, stem, classes) for data in birds}
    name = f"{stem} {classes[0]}"
    page.keep(pclip.compare_backbones(each, only_mean=True, protocol=name, **wanted))

# %% tags=["hide-input"]
worded = select(page.rows, table="7-wordings")
some = select(worded, factor=label, metric=["worst_group_gain", "roc_area_gain"])
figures.forest(
    some,
    f"gain over plain CLIP with the {label}, as a mean over the backbones (points)",
    "protocol",
    split="metric",
    same_scale=False,
)
table(
    select(worded, metric=["worst_group", "roc_area"]),
    "protocol",
    ["method", "factor"],
    "metric",
    fold="Show the results of each wording",
)

# %% jupyter={"source_hidden": true}
plain = select(worded, method="plain CLIP", metric="worst_group")["value"]
separated = select(some, method="PerceptionCLIP", metric="roc_area_gain")
raised = select(some, method="PerceptionCLIP", metric="worst_group_gain")
page.say(
    """
    **Yes, a great deal, although the long list always helps.** Wording alone moves plain CLIP's worst group from
    {low:.1f}% to {high:.1f}%, even as a mean over the backbones. It moves the ROC area by more than the method does.
    Yet the long list clearly raises the worst group under {raised} of the {count} wordings, and clearly raises the ROC
    area under {separated} of them.
    """,
    plain.max() - plain.min() > 10,
    np.ptp(select(worded, method="plain CLIP", metric="roc_area")["value"])
    > separates.value,
    separated.low > 0,
    low=plain.min(),
    high=plain.max(),
    count=len(plain),
    raised=(raised.low > 0).sum(),
    separated=(separated.low > 0).sum(),
)

# %% [markdown]
# ## Can we get the paper's numbers?
#
# Our results mostly point the same way as Table 7, but most of its figures lie outside our intervals. We found three
# changes that close most of the gap.
#
# 1. **Preprocessing.** [The authors' code](https://github.com/umd-huang-lab/perceptionCLIP) squashes each image to a
#    square. It then subtracts ImageNet's mean colour and divides by that *mean*, where a standard deviation belongs. So
#    CLIP sees much less contrast than it was trained on.
# 2. **The template.** Of six that we tried on ViT-B/32's first row, "a picture of a" was the one that fitted.
# 3. **Inference without y**, with "bird" as the generic word, then fitted most other figures of ViT-B/32 and RN50.
#
# The first change is a fact about the code. The other two are guesses, which we chose *because* they match. We call all
# three together the *inferred* protocol. It can explain a figure, but it can never support a claim.

# %%
loading = {"source": source, "preprocessing": "authors-waterbirds"}
theirs = [pclip.load_data("waterbirds", data.clip, **loading) for data in birds]
picture = "a picture of a {class}."
protocols = {
    "standard + preprocessing": (theirs, {}),
    "standard + stem": (birds, {"template": picture}),
    "standard + without y": (birds, {"generic": "bird"}),
    "inferred": (theirs, {"template": picture, "generic": "bird", "temperature": 1.0}),
}
wanted = {"metrics": ["accuracy", "worst_group", "gap"], "by_group": True}
for name, (sets, changes) in protocols.items():
    each = {data: table_7(data, **changes) for data in sets}
    page.keep(pclip.compare_backbones(each, protocol=name, **wanted, **options))

# %% tags=["hide-input"]
each = {
    data: with_controls(data, **changes)
    | {name: told(data, ground, picture) for name, ground in grounds.items()}
    for data in theirs
}
page.keep(pclip.compare_backbones(each, pairs, protocol="inferred", **options))

cells = select(
    page.rows, table="7", model=names, metric=["accuracy", "worst_group"]
).dropna(subset="published")
with figures.panels("How far each protocol is from Table 7", height=3.2) as (axes,):
    for i, (name, some) in enumerate(cells.groupby("protocol", sort=False)):
        errors = some["value"] - some["published"]
        axes.scatter(errors, [name] * len(some), color=figures.BLUE, alpha=0.5)
        note = "{} of {} match".format(*matches(some))
        axes.text(1, i - 0.22, note, transform=axes.get_yaxis_transform(), ha="right")
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlabel="ours minus the paper's (points)", ylim=(4.5, -0.7))
table(
    select(cells, metric="worst_group"),
    ["method", "factor"],
    "model",
    "protocol",
    fold="Show the worst group under each protocol",
)

# %% jupyter={"source_hidden": true}
standard, inferred = (
    matches(select(cells, protocol=name)) for name in ("standard", "inferred")
)
slip, fitted = (
    mean("PerceptionCLIP", "long list", "worst_group_gain", model="ViT-L-14", protocol=name)
    for name in ("standard + preprocessing", "inferred")
)
page.say(
    """
    **Only by changing the protocol.** Each dot is one figure of Table 7, and it matches if our interval holds it.
    We match {standard[0]} of the {standard[1]} figures under the standard protocol, and {inferred[0]} under the
    inferred one.

    The inferred protocol does not explain the headline, however. On ViT-L/14, which played no part in fitting it,
    the long list gains {fitted:size} points and not {fitted:paper}. With the authors' preprocessing alone, the gain
    is {slip:size}. We noticed that near match afterwards, so it may be luck.
    """,
    standard[0] < standard[1] / 2 < inferred[0],
    fitted.high < fitted.published,
    abs(slip.value - slip.published) < 1,
    standard=standard,
    inferred=inferred,
    fitted=fitted,
    slip=slip,
)

# %% tags=["hide-input"]
table(
    select(
        page.rows,
        table="7",
        model=names[-1],
        method="PerceptionCLIP",
        factor=label,
        metric="worst_group_gain",
    ),
    "protocol",
    ["model", "factor", "metric"],
)

# %% [markdown]
# ## Could the difference be our bug?
#
# The authors' scripts, as published, score the *training* split, and the paper's long version reports those results. So
# here nothing needs guessing. We run their settings on the two hard groups of that split. These rows need the
# photographs, so they come from a *record* that an earlier run of this cell saved.

# %%
small = [data for data in birds if data.clip.name == "ViT-B-32"]
if small:
    methods = {"plain CLIP": small[0].classifier()}
    methods |= {
        ("PerceptionCLIP", name): small[0].classifier(lists[name]) for name in lists
    }
    sizes = {"landbird on water": 184, "waterbird on land": 56}
    found = recorded_counts(
        "waterbirds-train", [methods], sizes, "authors-waterbirds", recompute
    )
    for train, outcomes in found.items():
        check = pclip.compare(
            train, outcomes, by_group=True, metrics="worst_group", **options
        )
        page.keep(check.assign(protocol="authors' scripts"))
check = select(page.rows, dataset="waterbirds-train", metric="worst_group")
table(check, ["method", "factor"])

# %% jupyter={"source_hidden": true}
page.check((check["value"] - check["published"]).abs() < 0.01)

# %% [markdown]
# **No.** With the authors' exact settings, all three worst-group accuracies equal theirs to the last digit. So on
# ViT-B/32 our code computes what theirs does, which points to the protocol as the cause of the differences above.
#
# ## Does it work on faces?
#
# The paper's second test asks whether a celebrity in CelebA has blond hair. The spurious cue is gender, because the set
# has very few blond men. PerceptionCLIP infers either gender alone, or gender, age and race together.
#
# > **What it means to prompt for gender and race.** CLIP cannot see anyone's gender or race. It scores how well a face
# > fits a word, as captions on the web used that word, so it returns a stereotype about appearance. The paper's lists
# > know two genders, and put two skin tones beside the word "asian" as if these were one scale. Wrong guesses will not
# > fall evenly, and the same prompts could be used to profile people who never agreed to it. We use them only to test
# > the claim, and we keep no guess about any person.
#
# We score a fixed random sample of each group from the test split, and weight the averages back by the groups' full
# sizes. CelebA's terms cover derived data, so the record holds only counts.


# %%
def table_8(clip, temperature):
    stem, words = "a photo of a celebrity with {class}.", read_vocabulary("celeba")
    methods = {"plain CLIP": pclip.Classifier(clip, celeba.CLASSES, templates=stem)}
    for name, some in face_lists.items():
        real = (
            methods["plain CLIP"]
            .with_factors([words[each] for each in some])
            .with_options(temperature=temperature)
        )
        found = {"PerceptionCLIP": real, **controls.all_three(real, draws)}
        methods |= {(label, name): each for label, each in found.items()}
    return methods


face_lists = {"gender": ["gender alone"], "gender + age + race": ["gender", "age", "race"]}
clips = [data.clip for data in birds if data.clip.name != "ViT-L-14"]
pairs = [(("PerceptionCLIP", name), (fake, name)) for name in face_lists for fake in fakes]

# %%
settings = {"standard": ("clip", temperature), "authors' scripts": ("authors-celeba", 1.0)}
for name, (preprocessing, t) in settings.items() if clips else ():
    each = [table_8(clip, t) for clip in clips]
    found = recorded_counts("celeba", each, celeba.SAMPLE, preprocessing, recompute)
    page.keep(
        pclip.compare_backbones(found, pairs, table="8", protocol=name, seed=seed, **wanted)
    )

# %%
faces = select(page.rows, table="8", protocol="standard", group="")
shown = select(faces, method=["PerceptionCLIP", *fakes], metric="worst_group_gain")
table(shown, "method", "model", "factor")


# %% jupyter={"source_hidden": true}
def on_faces(method):
    return one(
        faces,
        model=MEAN,
        method=method,
        factor="gender + age + race",
        metric="worst_group_gain",
    )


face_gain, face_words = on_faces("PerceptionCLIP"), on_faces("irrelevant words")
cells = select(page.rows, table="8", model=names, metric=["accuracy", "worst_group"])
standard_8, scripts_8 = (matches(select(cells, protocol=name)) for name in settings)
page.say(
    """
    **On average yes, but by much less than on birds, and not on every backbone.** The three factors raise the worst
    group by {gain:size} points over the backbones. Irrelevant words change it by {words}, but we cannot tell the real
    words from gibberish. Nor does inference matter, since the same prompts gain {blind:size} without it. This too is a
    task with two classes, so some of any gain may be a moved threshold.

    Our intervals hold {standard[0]} of Table 8's {standard[1]} figures, and {scripts[0]} with the authors'
    preprocessing. Table 8 seems to come from the training split, which we do not have, so some differences are to
    be expected.
    """,
    0 < face_gain.low < 10,
    (select(shown, method="PerceptionCLIP", factor="gender + age + race").low < 0).any(),
    face_words.value < 0,
    on_faces("PerceptionCLIP over gibberish").low < 0,
    abs(on_faces("no inference").value - face_gain.value) < 1,
    blind=on_faces("no inference"),
    gain=face_gain,
    words=face_words,
    standard=standard_8,
    scripts=scripts_8,
)
page.verdict("R3")

# %% tags=["hide-input"]
table(
    select(cells, group="", method=["plain CLIP", "PerceptionCLIP"]),
    ["method", "factor"],
    "model",
    ["protocol", "metric"],
    fold="Show Table 8 beside ours",
)

# %% jupyter={"source_hidden": true}
if own_data:
    sets = [pclip.load_data(own_path(own_data), data.clip).grouped() for data in birds]
    each = {data: with_controls(data) for data in sets}
    mine = page.keep(pclip.compare_backbones(each, leads, by_group=True, **options))
    page.say("**On {name},** the same lists and controls give:", name=own_data)
    display(table(select(mine, group=""), ["method", "factor"], under="model"))
    display(
        table(
            select(mine, metric="accuracy", method=["plain CLIP", "PerceptionCLIP"]),
            "group",
            ["method", "factor"],
            "model",
        )
    )

# %% [markdown]
# ## Limits
#
# - The intervals treat images as independent, although many show the same species. They are not widened for the number
#   of comparisons.
# - An interval that holds the published figure is a lenient test, since the paper seems to score the same images.
# - The birds are pasted in, and "landbird" and "waterbird" are unusual words. Natural photographs may differ.
# - Our average on Waterbirds is the plain mean over images, as in the authors' code. The data set's makers weight the
#   groups as in the training split, so their averages are not comparable.
# - The bundled embeddings are rounded to eight bits, and ViT-L/14's were encoded in bfloat16. Either can flip an image
#   that lies on the boundary.
# - CelebA's test split has few blond men, and its labels have errors of their own. The authors' script for three
#   factors leaves a full stop in the middle of each prompt, which we do not.
#
# ## Exercises
#
# **1. How good is step one?** Measure how often the likelier of "on land" and "on water" is the true background.

# %% tags=["solution"]
for data in birds:
    belief = data.classifier("short list", templates=template).infer(data.embeddings)
    right = stats.accuracy(belief.log_context.argmax(1).numpy() == on_water)
    page.keep(measured(data, "accuracy", {"background inference": right}, table="7"))
table(select(page.rows, method="background inference"), "model")

# %% [markdown]
# **2. One space.** Keep plain CLIP, and write the classes as "land bird" and "water bird". How far does the worst group
# move, and how far does the ROC area?

# %% tags=["solution"]
name, spaced = "plain CLIP, names with a space", ["land bird", "water bird"]
each = {
    data: {
        "plain CLIP": data.classifier(templates=template),
        name: pclip.Classifier(data.clip, spaced, templates=template),
    }
    for data in birds
}
moved = page.keep(
    pclip.compare_backbones(
        each, metrics=["accuracy", "worst_group", "roc_area"], **options
    )
)
page.say(
    """
    The worst group moves either way, but the ROC area falls on every backbone. So the
    space does more than move the threshold. As words of their own, "land" and "water"
    match the background more strongly.
    """,
    select(moved, metric="roc_area_gain").high < 0,
)
table(select(moved, metric=["worst_group_gain", "roc_area_gain"]), "model")

# %% [markdown]
# **3. Temperature.** As the temperature grows, the inferred context becomes uniform. Predict what that does to the
# worst group, and then sweep it. Why would it be wrong to report the sweep's best point?

# %% tags=["solution"]
for t in 0.5, 1, 2, 5, 10, 100:
    each = {data: table_7(data, temperature=t) for data in birds}
    page.keep(pclip.compare_backbones(each, table="7-sweep", seed=seed))
swept = select(page.rows, table="7-sweep", model=names, metric="worst_group_gain")
figures.forest(
    swept,
    "gain in the worst group over plain CLIP (points)",
    "temperature",
    "factor",
    "model",
)
page.say("""
    The best point is chosen with the test labels. So its gain would be optimistic, and
    the method would no longer be zero-shot.
    """)

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **Yes, but the headline number overstates what context does.** We test birds pasted onto misleading backgrounds.
    Inferring the background raises the largest CLIP's accuracy on the hardest kind by {headline:size} points, against
    the paper's {headline:paper}. Yet the same prompts gain {blind:size} with no inference, and a prompt can gain just
    by favouring one class. By a measure that such favouring cannot move, the idea does work: a long list of backgrounds
    adds {real:size} points, and irrelevant words change it by {fork}. On faces the gain is much smaller.
    """,
    blind.value > headline.value / 2,
    separates.low > fork.high,
    face_gain.value < headline.value / 2,
    headline=headline,
    blind=blind,
    real=separates,
    fork=fork,
)
