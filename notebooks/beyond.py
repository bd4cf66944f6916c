# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Beyond the sources
#
# **This chapter is our own work, and tests no claim of the paper or the post.** It asks how far their results can be
# beaten on their own terms: no labels, no training, and the same weights.

# %% tags=["remove-input"]
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The rules
#
# Trying many ideas on the test images and reporting the best would prove nothing. So we set a target for each
# question, chose every setting on *development* data, fixed it, and then measured once.
#
# | Question | Chosen on | Measured on |
# |---|---|---|
# | The worst group | Waterbirds' validation split, without ViT-L/14 | Its test split, on all four backbones |
# | Accuracy on ImageNet | `imagenet-dev`: an image of each class, not from the validation split | The book's sample |
# | Ranking the classes | A random half of CUB's species | The other half, and all |
#
# **The test was not wholly blind.** Before any of this, rough trials on the reported data had suggested several of the
# ideas, and the targets were set a little above what those trials reached. They covered most of the Waterbirds recipe
# on ViT-B/32 and RN50, adding up the factors, balancing, and the margin and confidence scores. So the cleanest tests
# are ViT-B/16 and ViT-L/14 on Waterbirds, and captions and crops on ImageNet.
#
# Change these values in the notebook, or with `pclip book beyond -p NAME VALUE`.

# %% tags=["parameters"]
bird_models = "ViT-B-32, ViT-B-16, RN50, ViT-L-14"  # for the worst group
subclasses = "waterbirds"  # or a TOML file of landbirds and waterbirds
scenes = ""  # names to ignore, with commas; empty for our twenty
captions = "imagenet-captions"  # or a TOML file for ImageNet's classes
images = 2500  # of ImageNet's validation split
seed = 0  # for the resampling
source = "bundle"  # or "images", to encode your own copy of ImageNet
recompute = False  # redo the recorded rows

# %%
import torch

import pclip
from pclip import stats
from pclip.datasets.descriptions import read_descriptions, read_subclasses
from pclip.encode import bundle
from pclip.report import headlines
from pclip.report.beyond import figures, prose, tables
from pclip.report.page import say, split
from pclip.report.photos import credits, photograph
from pclip.study.beyond import additive, chapter
from pclip.study.beyond.settings import Settings, ignored
from pclip.study.groups import exact_model

settings = Settings(
    backbones=split(bird_models),
    species=read_subclasses(subclasses),
    scenes=split(scenes) or ignored("waterbirds"),
    captions=read_descriptions(captions),
    images=images,
    seed=seed,
    source=source,
    recompute=recompute,
)
results = chapter.run(settings)
headlines.targets(results)

# %% [markdown]
# ## The worst group
#
# [The robustness chapter](robustness.ipynb) found that inferring the background helps unevenly. We add two steps.
#
# **Name the species.** "Waterbird" is a vague word, and half of it is the name of a background. "Herring gull" is
# neither. Following {cite:t}`novack2023chils`, we score each class through its *subclasses*. We take the mean of their
# $e^{\text{score}}$, since a sum would favour the class with the longer list.
#
# **Ignore the scene.** The embeddings of "a photo of a forest" and "a photo of a lake" differ along some direction. We
# remove from the image every direction in which twenty such prompts differ, as {cite:t}`chuang2023debiasing` do to the
# class prompts.
#
# Then the paper's method runs as before, on "on land" and "on water". **What it sees:** each image alone, the species
# of each class, and the scene names. The species list is real extra knowledge, which the paper does not use.

# %%
clip = exact_model("ViT-B-32")
classifier = pclip.Classifier(
    clip,
    ["landbird", "waterbird"],
    factors={"background": ["on land", "on water"]},
    subclasses=settings.species,
    ignore=settings.scenes,
)
for name, kinds in settings.species.items():
    print(f"{name}: {len(kinds)} species, such as {kinds[-1]}")
print("ignored:", ", ".join(classifier.ignore))

# %% [markdown]
# We also chose a best recipe *without* the species. It has the 80 templates in their place.

# %% mystnb={"image": {"alt": "Worst-group and average accuracy of four methods, by backbone"}} tags=["remove-input"]
figures.worst_groups(results)

# %% tags=["remove-input"]
say(prose.groups(results))

# %% mystnb={"code_prompt_show": "Show the numbers behind this figure"} tags=["hide-cell"]
tables.groups(results, "waterbirds")

# %% mystnb={"code_prompt_show": "Show our recipe on each group"} tags=["hide-cell"]
tables.each_group(results)

# %% mystnb={"code_prompt_show": "Show the validation split, on which we chose"} tags=["hide-cell"]
tables.groups(results, "waterbirds-val")

# %% [markdown]
# An *ablation* leaves out one part at a time, to see whether each earns its place.

# %% tags=["remove-input"]
tables.ablation(results)

# %% tags=["remove-input"]
say(prose.ablation(results))

# %% [markdown]
# **Does it carry over to faces?** We ran the recipe without species on CelebA, with nothing chosen there. It infers
# gender in place of the background, and ignores ten words such as "man" and "woman" in place of the scenes.
# [The note on such prompts](robustness.ipynb#faces-celeba) applies here too.

# %% tags=["remove-input"]
tables.groups(results, "celeba")

# %% tags=["remove-input"]
say(prose.faces(results))

# %% [markdown]
# ## All 11 factors at once
#
# The paper stops at four factors, because contexts multiply: all 11 would make 25 million for each class. But suppose
# that a value $z_i$ only *shifts* the plain prompt's score $s(y)$ by some $\Delta_i(y, z_i)$, whatever the other values
# are. One prompt measures each shift. The sum over contexts in Eq. 6.2 is then a product of 11 short sums:
#
# $$
# \sum_z e^{s(y) + \sum_i \Delta_i(y, z_i)} = e^{s(y)} \prod_i \sum_{z_i} e^{\Delta_i(y, z_i)}.
# $$
#
# Shifts do not really add up, since any two suffixes have much in common. So with $n$ factors we raise the product to
# the power $2 / (n + 1)$, which leaves one factor exact. **What it sees:** each image alone, and the paper's Table 5.
# It also guesses each factor's value, though we have no labels to check those against.

# %%
photo, _ = photograph("rocket")
names = ["cat", "cup of coffee", "rocket"]
all_eleven = pclip.Classifier(clip, names, "all", method="additive")
guesses = all_eleven.predict([photo]).iloc[0].drop(["path", "probability"])
print(guesses.to_string())

# %% [markdown]
# Some of those guesses are plainly wrong, so do not take them as a description. Do they help to classify? The rival is
# the paper's largest row. The controls are one draw of meaningless suffixes, and a plain average of the same prompts.

# %% tags=["remove-input"]
tables.additive(results, additive.prompt_counts())

# %% tags=["remove-input"]
say(prose.additive(results))

# %% [markdown]
# ## More accuracy on ImageNet
#
# Three known ideas, in order of what they ask for.
#
# **Captions.** As in {cite:t}`pratt2023cupl`, a language model describes each class. Ours are model-written, eight for
# a class, from its name and dictionary definition, with no sight of an image. Their mean embedding gets the same weight
# as the 80 templates' mean. **What it sees:** each image alone, and that text.

# %%
name, texts = next(iter(settings.captions.items()))
print(f"{name}:", *texts[::2], sep="\n  ")

# %% [markdown]
# **Crops.** CLIP sees only the middle square of a photograph. {cite:t}`li2024wca` compare many crops with many
# descriptions. We simply average the embeddings of four fixed views, of which the last is mirrored. **What it sees:**
# the same, at four times the cost.

# %% mystnb={"image": {"alt": "Four views of a photograph of a rocket"}} tags=["remove-input"]
figures.crops(photo)
say(f"The photograph: {credits(['rocket'])}")

# %% [markdown]
# **Balancing.** Some prompts attract more images than they should. Given a batch, we lower each class's score by the
# log of its share of that batch, and repeat until the shares settle. {cite:t}`qian2023inmap` also adapt CLIP to
# unlabelled images. **What it sees:** the whole batch, and the assumption that classes are about equally common. That
# is an easier task than the paper's, so we report it apart.

# %% tags=["remove-input"]
tables.steps(results)

# %% tags=["remove-input"]
say(prose.steps(results))

# %% [markdown]
# ## The default
#
# What should `pclip classify` do, given nothing but class names? On the development images, no method that needs
# only those and one encoding clearly beat OpenAI's 80 templates, so **they are the default**. Captions, subclasses,
# ignoring, crops and balancing are [options](commands.md#refinements). Here is that choice on each of the book's
# sets. `cub-unbalanced` keeps from all to a tenth of each species' images, and CelebA's table is above.

# %% tags=["remove-input"]
tables.elsewhere(results)

# %% tags=["remove-input"]
say(prose.elsewhere(results))

# %% [markdown]
# ## Which classes will be hard?
#
# The post compares a class with its one nearest neighbour, but an image can be lost to any rival. `pclip audit` has a
# score for each kind of evidence.
#
# - **Recognition,** from names. Classify each class's own prompt as if it were an image, and take the log probability
#   of being right. We scale cosines by 20 and not 100, so that every near rival counts.
# - **Familiarity,** from descriptions. Its first term is the recognition of the descriptions. The other two ask whether
#   the name points the way that its descriptions do: with the name in them, which counts four times, and without.
# - **Expected recall,** from unlabelled images. Balance the probabilities fully, treat them as the truth, and score
#   plain CLIP's predictions against them. A class whose images mostly go elsewhere comes out low.
#
# Each is set beside a score of its kind from [the text-space chapter](text-space.ipynb). We use that chapter's two sets
# of descriptions together. One comes from people's notes on CUB's own photographs, so each is also shown alone. The
# best published figure from text that we know of is [0.55](https://github.com/ywugwu/ms-thesis). That is on uncropped
# birds, so it is only a rough guide.

# %% tags=["remove-input"]
tables.ranking(results)

# %% tags=["remove-input"]
say(prose.ranking(results))

# %% [markdown]
# Expected recall has two advantages here that it may not have in use: CUB's classes are balanced, and it sees the very
# images that are scored. The first two columns take those away. In the second, it sees half of each species' images,
# and accuracy comes from the rest, so both sides are noisier too. The three bird columns use all the species,
# including those that we chose on.

# %% tags=["remove-input"]
tables.ranking_elsewhere(results)

# %% tags=["remove-input"]
say(prose.ranking_elsewhere(results))

# %% [markdown]
# ## What we tried and dropped
#
# All of this was on development data, and none of it is in the package.
#
# - **Waterbirds:** about 170 combinations, among them fewer scenes, removing the scenes' whole span, and summing over
#   the species.
# - **ImageNet:** whitening or centring the class embeddings, penalising classes with close neighbours, and adding the
#   factors' shifts to the 80 templates. The last was ahead by too little to tell, and behind on Waterbirds with RN50.
#   The crops are the best three of six, chosen with ViT-B/32.
# - **Ranking:** about a hundred scores. Neither combining two backbones nor smoothing over similar images helped
#   consistently.
#
# ## Limits
#
# - No method sees a label, but labels chose the settings. On a new problem you may have none to choose with.
# - The species list is the data set's own, and so includes its slips: it calls the Eastern Towhee a waterbird. The
#   scenes were written knowing what its backgrounds are. A list of your own may do less well.
# - A language model has read about ImageNet, so its captions may know how the set's photographs tend to look.
# - `imagenet-dev` has exactly one image of each class, which flatters balancing. We chose its strength on resamples.
# - Familiarity was tested on birds alone.
# - The intervals do not cover wording, and are not widened for the number of comparisons.
#
# ## Exercises
#
# Both use ViT-B/32 on the validation split, which is the place for trying things.

# %%
data = bundle.read(bundle.Key("waterbirds", "val", "ViT-B-32"))
labels, groups = data.labels.labels, data.labels.groups


def report(what, predictions):
    worst = stats.worst_group_accuracy(predictions.numpy() == labels, groups)
    say(
        f"{what}, the worst group is {worst.value:.1f}% ({worst.low:.1f} "
        f"to {worst.high:.1f}), on {worst.n:,} images."
    )


report("With our recipe", classifier.infer(data.embeddings).predictions)

# %% [markdown]
# **1. Break it.** Sum over the subclasses, where we took their mean. Which class gains, and by how much on the scale of
# the scores?

# %% tags=["solution"]
counts = torch.tensor([len(each) for each in settings.species.values()])
means = classifier.scores(data.embeddings).logsumexp(2)
report("With the sum", (means + counts.log()).argmax(1))
say(
    "The sum adds the log of each list's length, so the class with more "
    f"names gains {counts.log().diff().abs().item():.1f}. Whether that helps "
    "is luck: it depends on which way the backbone already leans."
)

# %% [markdown]
# **2. Ignore the wrong thing.** Put the waterbirds' own species in the scenes' place. Predict the result first.

# %% tags=["solution"]
waterbirds = read_subclasses("waterbirds")["waterbird"]
blind = classifier.with_options(ignore=waterbirds)
report("Ignoring those", blind.infer(data.embeddings).predictions)
say(
    "This removes what tells one waterbird from another, and the scene "
    "is back. Ignoring is only as good as your guess at what is spurious."
)

# %% tags=["remove-cell"]
page.finish(prose.answer(results), results)
