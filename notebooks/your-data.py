# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own data
#
# **The question.** Does any of this help on *your* photographs? The earlier chapters found gains that depend on the
# data, the model and the wording, so do not assume it: measure it. Three commands do that, and this page runs each of
# them. [The commands](commands.md) lists their options, and the files that they read.

# %% tags=["remove-input"]
from pclip.report.page import Page

page = Page()

# %% [markdown]
# Change these values in the notebook, or with `pclip book your-data -p NAME VALUE`.

# %% tags=["parameters"]
own_data = ""  # a folder of class folders, or a table; empty for Waterbirds
context = "background"  # the factors to infer: names, or a TOML file

# %%
from pclip.cli import main
from pclip.datasets.vocabularies import read_factors
from pclip.report import your_data
from pclip.report.page import say
from pclip.report.photos import CREDITS, credits
from pclip.study.evaluation import evaluate


def run(arguments):
    """The same as typing `pclip` and these arguments in a terminal."""
    with your_data.sample_photos():
        assert main(arguments.split()) == 0


# %% [markdown]
# ## Label some photographs
#
# `pclip classify` takes files or folders, and your classes. Here is a folder with three photographs. With `--factors`,
# it also reports the context that it inferred. `--report sheet.html` would add a contact sheet to look through.
# Without factors it averages the 80 templates, and [its refinements](commands.md#refinements) can do better still.

# %%
run("classify photos --classes cat,coffee,rocket --factors background")

# %% tags=["remove-input"]
say(
    "A probability is only among the classes that you offered, and CLIP must choose one even if none is right. "
    f"The photographs: {credits(CREDITS)}"
)

# %% [markdown]
# ## Find the hard classes first
#
# Before you label anything, `pclip audit` ranks your classes from the hardest to the easiest, and names the one that
# each is nearest to.

# %%
run("audit --classes crow,raven,robin,penguin,submarine")

# %% [markdown]
# The score ranks the classes, and is no estimate of accuracy.
# [The previous chapter](beyond.ipynb#which-classes-will-be-hard)
# measures how far to trust it. It does better with `--descriptions`, and far better with `--images` and a folder of
# unlabelled photographs.
#
# ## Does the method help?
#
# For that you need labels: a folder for each class, or a table with the columns `path` and `label`. Add a column
# `group` to find out whether some kind of image does worse than the rest.
#
# ```bash
# pclip evaluate my-photos --factors background
# ```
#
# It runs the four methods that the book compares. Below is the same call from Python, on Waterbirds unless you have
# set `own_data`. The built-in `background` is the general list of the paper's Table 5, and not one of the two lists
# that [the robustness chapter](robustness.ipynb) used, so the results differ from that chapter's.

# %%
results = evaluate(
    own_data or "waterbirds", "ViT-B-32", read_factors(context)
)
your_data.comparison(results)

# %% tags=["remove-input"]
say(your_data.reading(results))

# %% [markdown]
# Read the lower rows first. A gain over the single template says little by itself, because the 80 templates need no
# inference, and meaningless suffixes need no meaning. If you try several factors and keep the best, test it again on
# images that played no part in the choice.
#
# ## Run a whole chapter on it
#
# ```bash
# pclip book tables -p dataset my-photos
# pclip book gains inference -p dataset my-photos -p transforms "blur, invert"
# pclip book robustness -p own_data labels.csv -p models ViT-B-32
# pclip book text-space -p own_data my-photos
# ```
#
# The first two commands use your images in ImageNet's place. Five of the transforms need
# [an extra](storage.md#transforms). The third adds a section for your groups, with Waterbirds' backgrounds unless you
# set `vocabulary`. The last adds a column, and needs ten classes or more. Add `--out mine` to keep the book's own site.

# %% tags=["remove-cell"]
page.finish(your_data.reading(results), results)
