# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What to believe
#
# This chapter draws the others together. It runs no experiment, and takes every number from their results.

# %% jupyter={"source_hidden": true}
import pandas as pd

from pclip.report.page import Page
from pclip.report.tables import table
from pclip.study.results import AVERAGE, MEAN, matches, one, select

page = Page(whole_book=True)


def find(**columns):
    return one(page.rows, **{"protocol": "standard"} | columns)


def show(lines, **options):
    """Rows from any chapter, each under a description of its own."""
    rows = pd.DataFrame(lines.values()).astype(page.rows.dtypes)
    return table(rows.assign(method=list(lines), group="result"), across="group", **options)


# %% [markdown]
# ## Does PerceptionCLIP work?

# %% jupyter={"source_hidden": true}
on_birds = {"table": "7", "dataset": "waterbirds", "factor": "long list"}
on_photos = {"table": "6", "dataset": "imagenet", "metric": "gain"}
altered = {"table": "3", "factor": AVERAGE, "metric": "gain"}
told = find(method="correct", **altered)
three = find(
    method="PerceptionCLIP", factor="condition + quality + perspective", **on_photos
)
large = {"model": "ViT-L-14", "metric": "worst_group_gain", **on_birds}
headline = find(method="PerceptionCLIP", **large)
page.say(
    """
    **Yes. All three of the paper's main gains are real, and about as large as it says.** Telling CLIP how an image
    was altered gains about a point. Inferring three factors on ImageNet gains a little more. Inferring the
    background on Waterbirds raises the worst group a great deal.
    """,
    [row.low > 0 and row.low < row.published < row.high for row in (told, three, headline)],
    told=told,
    three=three,
    headline=headline,
)
show(
    {
        "Gain from being told the alteration": told,
        "Gain from three factors on ImageNet": three,
        "Gain in Waterbirds' worst group, on ViT-L/14": headline,
    }
)

# %% [markdown]
# ## Is context the reason?

# %% jupyter={"source_hidden": true}
separation = {"model": MEAN, "metric": "roc_area_gain", **on_birds}
leads = {
    "Altered images: the correct description over irrelevant words": find(
        method="correct over irrelevant words", **altered
    ),
    "ImageNet: the average factor over irrelevant words": find(
        method="PerceptionCLIP over irrelevant words", factor=AVERAGE, **on_photos
    ),
    "ImageNet: the average factor over no inference": find(
        method="PerceptionCLIP over no inference", factor=AVERAGE, **on_photos
    ),
    "Waterbirds' ROC area: the long list over irrelevant words": find(
        method="PerceptionCLIP over irrelevant words", **separation
    ),
    "Waterbirds' ROC area: the long list over no inference": find(
        method="PerceptionCLIP over no inference", **separation
    ),
    "Waterbirds' worst group on ViT-L/14: the gain with no inference": find(
        method="no inference", **large
    ),
}
strong, words, blind, birds, inferring, uniform = leads.values()
page.say(
    """
    **Only where the context is strong.** When an image is severely altered, or its background points to the wrong
    class, true words beat irrelevant ones. On Waterbirds, inferring the background separates the birds much better
    than the same prompts do without inference.

    On ordinary photographs we find no such sign. Irrelevant words do about as well as the paper's factors, and so
    does skipping the inference. The simplest explanation there is that pooling several prompts evens out the quirks
    of any one.

    Even on Waterbirds, the headline number is a poor measure of the idea. With two classes, a change of prompt
    moves the decision threshold, and most of the headline gain remains when nothing is inferred.
    """,
    min(strong.low, birds.low, inferring.low) > 0,
    max(words.low, blind.low) < 0,
    uniform.value > headline.value / 2,
    birds=birds,
    words=words,
    strong=strong,
)
show(leads)

# %% jupyter={"source_hidden": true}
subtle = find(table="natural", factor=AVERAGE, metric="balanced_accuracy")
page.check(
    subtle.low < 50,
    find(table="natural", factor="background", metric="balanced_accuracy").high < 80,
)

# %% [markdown]
# Nor should you take the inferred context as an explanation of a prediction. It is [often
# wrong](inference.py#is-the-guess-true-of-natural-images) even about land and water, and on average no better than
# guessing about subtler things.
#
# ## Does it hold elsewhere?

# %% jupyter={"source_hidden": true}
everywhere = {"table": "pooled", "dataset": "these sets"}
newer = {"model": "ViT-B-16-SigLIP2+webli", "method": "PerceptionCLIP"}
further = {
    f"Four sets: the average factor over {rival}": find(
        method=f"PerceptionCLIP over {rival}", **everywhere
    )
    for rival in ("plain CLIP", "irrelevant words", "no inference")
} | {
    "SigLIP 2: gain in Waterbirds' ROC area from the long list": find(
        factor="long list", metric="roc_area_gain", **newer
    ),
    "SigLIP 2: the average factor's gain on ImageNet": find(
        table="elsewhere", factor=AVERAGE, metric="gain", **newer
    ),
    "SigLIP 2: gain on satellite images": find(
        table="long-5", dataset="eurosat", metric="gain", **newer
    ),
}
helps, meaning, stepwise, newer_birds, newer_photos, newer_land = further.values()
page.say(
    """
    **The same picture holds on more data.** We [pooled](elsewhere.py#what-do-all-the-sets-say-together) ImageNet
    with satellite images, flowers and birds. There the average factor gains very little, irrelevant words gain as
    much, and inference adds almost nothing. Satellite images are the exception. On those, the paper's words help CLIP
    clearly more than irrelevant ones do, though still with little need of inference. They do the opposite for
    the newer model below, so the two effects cancel in the pooled figure.

    A newer model, SigLIP 2, leans on backgrounds too, and inferring them helps it as it helps CLIP. But the average
    factor does not help it on ImageNet, and the factors for satellite images make it worse. So test any vocabulary on
    the model that you will use.
    """,
    0 < helps.value < 0.5,
    meaning.low < 0 < meaning.high,
    stepwise.high < 0.3,
    newer_land.high < 0 < newer_birds.low,
    newer_photos.low < 0,
    helps=helps,
    newer_land=newer_land,
)
show(further)

# %% [markdown]
# ## Can text predict which classes will be hard?

# %% jupyter={"source_hidden": true}
text = {"table": "text-space", "metric": "spearman"}
ranks = {
    "Consistency, on bird species": find(
        dataset="cub", model=MEAN, method="consistency", **text
    ),
    "Distance to the nearest class, on bird species": find(
        dataset="cub", model=MEAN, method="distance to the nearest class", **text
    ),
    "The same distance, on ImageNet": find(
        dataset="imagenet",
        model="ViT-B-32",
        method="distance to the nearest class",
        factor="",
        **text,
    ),
    "Our score from unlabelled images, on ImageNet": find(
        table="beyond",
        dataset="imagenet",
        method="ours",
        factor="unlabelled images",
        metric="spearman",
    ),
}
consistency, near, objects, unlabelled = ranks.values()
page.say(
    """
    **Roughly, and only among similar classes.** The post's score works on bird species, but the plain distance to
    the nearest class does about as well. On ImageNet that distance is of almost no use. If you have unlabelled
    images, they tell you far more than any text does.
    """,
    abs(consistency.value - near.value) < 0.1,
    objects.high < 0.2 < 0.6 < unlabelled.low,
    near=near,
    unlabelled=unlabelled,
)
show(ranks, caption="Spearman's correlation with each class's accuracy.", sampled="classes")

# %% [markdown]
# ## What we discovered about the paper

# %% jupyter={"source_hidden": true}
cells = select(
    page.rows, table="7", dataset="waterbirds", metric=["accuracy", "worst_group"]
).query("model != @MEAN")
standard, inferred = (
    matches(select(cells, protocol=name)) for name in ("standard", "inferred")
)
exact = select(page.rows, dataset="waterbirds-train", metric="worst_group")
page.say(
    """
    **Its Waterbirds code has a slip in its normalisation.** It divides each image by ImageNet's mean colour, where
    the standard deviation belongs. With CLIP's usual preprocessing, we match only {standard[0]} of Table 7's
    {standard[1]} figures. With that slip and two guesses about the prompts, [we match
    {inferred[0]}](robustness.py#can-we-get-the-papers-numbers).

    **Its published scripts score the training split,** while Table 7 is on the test split. So the scripts as they
    stand do not give the table.

    **With the scripts' own settings, we match the authors exactly.** All three worst-group accuracies of the
    paper's long version [come out the same](robustness.py#could-the-difference-be-our-bug), to the last digit. That
    is our best evidence that this book computes what the authors computed.

    We also found that the paper's equations leave out the logit scale, without which step one infers nothing. And
    the accuracies that its §3 gives for ViT-B/32 are those of ViT-B/16.
    """,
    (exact["value"] - exact["published"]).abs() < 0.01,
    standard[0] < standard[1] / 2 < inferred[0],
    standard=standard,
    inferred=inferred,
)

# %% [markdown]
# ## What was easy, and what was hard
#
# The method was easy to build. It is a few lines of arithmetic on one table of scores, and it needs no training. The
# authors' code is public, and it settled most of what the paper leaves open. Once the images are encoded, most
# experiments take seconds.
#
# It was hard to tell a small gain from noise. The paper's finer claims rest on a few tenths of a point, which takes
# tens of thousands of images to see. It was also hard to design fair controls. Our first control was gibberish alone,
# which flatters any English phrase. And the post names no model, data or descriptions, so our test of it rests on
# guesses.
#
# ## What this study leaves out
#
# This is a partial replication.
#
# - We use a sample of ImageNet, and none of its four shifted sets. So we cannot tell whether more factors help, whether
#   they beat the 80 templates, or whether a temperature helps.
# - We use a sample of CelebA's test split, where the paper seems to use the training split.
# - We test three of the six other domains in the paper's long version, and one newer model.
# - We added several analyses after seeing results, among them two of the three controls and the ROC area. [The
#   reproduction notes](../book/notes.md) list them, and every other difference from the sources.
#
# ## What to do in practice
#
# Start with the 80 templates, or with one template that names your domain, which [did better on
# flowers](elsewhere.py#do-factors-help-in-other-domains). If you know a cue that misleads your classifier, name its
# values and let PerceptionCLIP infer them. Judge the result by a measure that a moved threshold cannot flatter, and set
# it beside irrelevant words. If you can say more about the classes themselves, [that helped us more](beyond.py) than
# any context did. [The next chapter](your-data.py) shows how to run these tests on your own images.

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **Believe the paper's gains, and half of its explanation.** Its main results reproduce. Context is the reason
    for them when a strong cue misleads CLIP, as backgrounds do on Waterbirds. On ordinary photographs we find no
    sign that context matters, because irrelevant words help about as much. A newer model shows the same pattern on
    Waterbirds. The post's score ranks bird species by
    their accuracy, but a simpler score does as well, and that one fails on ImageNet.
    """,
    birds.low > 0,
    words.low < 0,
)
