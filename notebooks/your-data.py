# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own method and data
#
# The earlier chapters found gains that depend on the data, the model and the wording. So do not assume that a method
# helps: measure it. This chapter puts a method of your own into the paper's tables, and then runs the three commands
# that work on your own photographs.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# You can change the values below in the notebook, or with `pclip book your-data -p NAME VALUE`.

# %% tags=["parameters"]
own_data = ""  # a folder of class folders, or a table; empty for Waterbirds
factors = ""  # names or a TOML file; empty for the paper's choice

# %%
from contextlib import redirect_stderr
from io import StringIO

import pclip
from pclip.cli import main
from pclip.datasets.vocabularies import read_factors
from pclip.report import photos
from pclip.report.tables import table
from pclip.study.evaluation import evaluate
from pclip.study.results import one, select

# %% [markdown]
# ## A method of your own
#
# A method is any function from image embeddings to a score for each class. Here is a small idea to try. All of CLIP's
# image embeddings have much in common, so perhaps we should subtract the average image before we compare an image with
# the prompts.


# %%
def centred(data):
    prompts = data.clip.encode_text(f"a photo of a {name}." for name in data.classes)
    return lambda embeddings: (embeddings - embeddings.mean(0)) @ prompts.T


# %% [markdown]
# `pclip.compare` gives that function a row beside the paper's methods in Table 6. The paper's best row takes 144,000
# prompts, but its record holds the outcome on every image. So your method is paired with it, image by image, at no
# cost.

# %%
data = pclip.load_data("imagenet", "ViT-B-16")
three = data.classifier(["condition", "quality", "perspective"], temperature=5)
methods = {
    "plain CLIP": data.classifier(),
    "PerceptionCLIP": pclip.recorded(data, three),
    "mine": centred(data),
}
table_6 = pclip.compare(data, methods, [("mine", "PerceptionCLIP")], table="6")
table(table_6)

# %% [markdown]
# Table 7 takes the same few lines. This set has groups, so the worst group is reported too. We ask for the ROC area as
# well, because [a moved threshold](robustness.py#why-do-irrelevant-words-move-the-worst-group) can flatter the worst
# group.

# %%
data = pclip.load_data("waterbirds", "ViT-B-32")
methods = {
    "plain CLIP": data.classifier(),
    "PerceptionCLIP": data.classifier("short list"),
    "mine": centred(data),
}
metrics = ["accuracy", "worst_group", "roc_area"]
table_7 = pclip.compare(data, methods, metrics=metrics, table="7")
table(select(table_7, metric=metrics))

# %% jupyter={"source_hidden": true}
page.keep(table_6.assign(table="your-method"), table_7.assign(table="your-method"))
page.check(
    abs(one(table_7, method="mine", metric="roc_area_gain").value) < 0.1,
    abs(one(table_7, method="mine", metric="worst_group_gain").value) > 2,
)

# %% [markdown]
# Our idea changes the accuracies on Waterbirds, but leaves the ROC area where it was. With two classes, subtracting the
# same vector from every image does nothing but move the threshold. Now write a better function. If it uses words, give
# it [controls](../book/library.md#controls) before you credit their meaning. Try your ideas on `waterbirds-val` and
# `imagenet-dev`, and keep the test images for the end.
#
# ## Label some photographs
#
# `pclip classify` takes files or folders, and your classes. Here is a folder with three photographs. With `--factors`,
# the command also reports the context that it inferred. [The commands](../book/commands.md) lists all the options, and
# the files that they read.


# %%
def run(arguments):
    """The same as typing `pclip` and these arguments in a terminal."""
    with photos.in_a_folder(), redirect_stderr(StringIO()) as notes:
        assert main([*arguments.split(), "--precision", "float32"]) == 0, notes.getvalue()


run("classify photos --classes cat,coffee,rocket --factors background")

# %% jupyter={"source_hidden": true}
page.say(
    """
    A probability is only among the classes that you offered, and CLIP must choose one even if none is right. The
    photographs: {credits}
    """,
    credits=photos.credits(photos.CREDITS),
)

# %% [markdown]
# ## Find the hard classes first
#
# Before you label anything, `pclip audit` finds the classes whose names CLIP can hardly tell apart, and names the one
# that each is nearest to.

# %%
run("audit --classes crow,raven,robin,penguin,submarine")

# %% [markdown]
# Only classes with a close neighbour get a score, because names alone [say little about the
# rest](elsewhere.py#what-can-names-alone-tell-us). With `--images` and a folder of unlabelled photographs, the command
# ranks every class, and ranks them well.
#
# ## Does the method help on your images?
#
# **Only labels can tell you.** Put your images in a folder for each class, or list them in a table with the columns
# `path` and `label`. Add a column `group` to find out whether some kind of image does worse than the rest.
#
# ```bash
# pclip evaluate my-photos --factors background
# ```
#
# The command runs PerceptionCLIP, its two rivals and its three controls. It calls plain CLIP the `single template`, and
# gibberish `meaningless suffixes`. Below is the same call from Python. It uses Waterbirds and the paper's short list of
# backgrounds, unless you have set the parameters.

# %%
chosen = read_factors(factors) if factors else None
results, _ = evaluate(own_data or "waterbirds", "ViT-B-32", chosen, precision="float32")
overall = select(page.keep(results.assign(table="your-data")), group="")
table(select(overall, metric=metrics))

# %%
table(overall[overall["metric"].str.endswith("gain")])


# %% jupyter={"source_hidden": true}
def over(rival, metric):
    return one(overall, method=f"PerceptionCLIP over {rival}", metric=metric)


average, worst = (
    over("single template", "gain"),
    over("single template", "worst_group_gain"),
)
page.say(
    """
    On {name}, PerceptionCLIP changes the average accuracy by {average} points against the single template. Read the
    lines for the controls before you credit the context for that. If you try several factors and keep the best,
    test it again on images that played no part in the choice.
    """,
    name=own_data or "Waterbirds",
    average=average,
)
if worst.origin != "not run":
    page.say("It changes the worst group's accuracy by {worst} points.", worst=worst)

# %% [markdown]
# ## Run a whole chapter on your images
#
# ```bash
# pclip book tables -p dataset my-photos
# pclip book gains inference -p dataset my-photos -p factors "blur, invert"
# pclip book robustness -p own_data labels.csv -p models ViT-B-32
# pclip book text-space -p own_data my-photos
# ```
#
# The first two commands use your images in ImageNet's place. Five of the transforms need [an extra
# package](../book/storage.md#transforms). The third command adds a section for your groups, with Waterbirds'
# backgrounds unless you set `vocabulary`. The last adds a column, and needs ten classes or more. Add `--out mine` to
# keep the book's own site as it is.

# %% jupyter={"source_hidden": true}
page.finish("""
    **A method of your own takes about ten lines to test.** Write a function from embeddings to scores, and
    `pclip.compare` sets it beside the paper's methods, with paired intervals. For your own photographs, `pclip
    classify` labels them, `pclip audit` guesses which classes will be hard, and `pclip evaluate` tells you whether
    inferring a context helps.
    """)
