# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The method
#
# You recognise a photographic negative of a cup by first noticing that its colours are inverted. PerceptionCLIP ([An et
# al., 2023](../book/references.md)) asks CLIP to do the same: infer the context, and then classify given it. This
# chapter builds zero-shot CLIP and then PerceptionCLIP by hand, on one photograph. You need to know dot products, the
# softmax and conditional probability.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The set-up
#
# We picked this photograph, this alteration and these classes *because* the method mends CLIP's mistake on them. On
# most of the combinations that we tried, it changed nothing. You can change the values below in the notebook, or with
# `pclip book primer -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-32"
photo = "coffee"  # or chelsea, which is a cat, or rocket
classes = "cup of coffee, glass of water, petri dish, crystal ball, fountain"
transform = "invert"  # or grayscale, or none
temperature = 1.0

# %%
import torch

import pclip
from pclip import inference
from pclip.datasets.transforms import Transform, crop
from pclip.report import figures
from pclip.report.page import split
from pclip.report.photos import photograph

clip = pclip.load(model, precision="float32")
names = split(classes)
original, credit = photograph(photo)
cropped = crop(original, clip.frame)
picture = cropped if transform == "none" else Transform(transform)(original, clip.frame)

shown = {"the photograph": cropped, "what CLIP is shown": picture}
figures.pictures(shown, "A photograph, before and after it is altered", 2)

# %% jupyter={"source_hidden": true}
page.say("The photograph: {credit}", credit=credit)

# %% [markdown]
# ## Zero-shot CLIP
#
# [CLIP](https://github.com/openai/CLIP) is a pair of networks. One turns an image into a vector, and the other turns a
# sentence into a vector of the same size. They were trained together on captioned images, so that a picture and its
# caption point the same way. These vectors are called *embeddings*. We scale them to length one, so the dot product of
# two is the *cosine* of their angle. CLIP comes in several versions, or *backbones*, which are named after the image
# network. ViT-B/32 is a vision transformer, and RN50 is a convolutional ResNet.
#
# That is enough to classify with no further training, or *zero-shot*. Write a caption, called a *prompt*, for each
# class, and see which is closest to the image. The book calls this *plain CLIP*.

# %%
image = clip.encode_images([picture])[0]
texts = clip.encode_text([f"a photo of a {name}." for name in names])
cosines = texts @ image

plain = (clip.logit_scale * cosines).softmax(0)
figures.probabilities(names, {"Plain CLIP": plain})

# %% jupyter={"source_hidden": true}
page.say(
    """
    Plain CLIP chooses **{choice}**, with a probability of {top:.1%}. Yet the cosines run only from {low:.3f} to
    {high:.3f}. It takes a large factor to turn such small differences into a decision. That factor is the model's
    *logit scale*, which is {scale:.0f}.
    """,
    choice=names[plain.argmax()],
    top=plain.max(),
    low=cosines.min(),
    high=cosines.max(),
    scale=clip.logit_scale,
)

# %% [markdown]
# In symbols, let $x$ be the image's embedding, $t_y$ that of the prompt for class $y$, and $s$ the logit scale. The
# *score* of the paper's Eq. 3.1 is
#
# $$
# \mathrm{CLIP}(y; x) = s \; x \cdot t_y .
# $$
#
# The paper's equations leave $s$ out, but [its code](https://github.com/umd-huang-lab/perceptionCLIP) multiplies by it,
# and so do we.
#
# ## Describing the context
#
# A caption often says more than the class. The paper calls each further thing about an image a *factor*, such as its
# colouring or its background. A factor takes one of a few *values* $z$, and that value is the image's *context*. A
# value can be put in several ways, which are its *descriptions*. One of them may be empty, since people seldom mention
# that a photograph's colours are normal.

# %%
colouring = {
    "normal": ["", "normal"],
    "inverted": ["color-inverted", "the photo is color-inverted"],
    "grey": ["grayscale", "the photo is in black and white"],
}


def prompt(name, description):
    suffix = f", {description}" if description else ""
    return f"a photo of a {name}{suffix}."


for description in colouring["inverted"]:
    print(prompt(names[0], description))

# %% [markdown]
# To get one vector $t_{y,z}$ for a class and a value, we average the embeddings of its prompts, and scale the mean back
# to length one. That gives a score for every class in every context (Eq. 4.1):
#
# $$
# \mathrm{CLIP}(y, z; x) = s \; x \cdot t_{y,z} .
# $$


# %%
def embed(name, descriptions):
    texts = [prompt(name, description) for description in descriptions]
    mean = clip.encode_text(texts).mean(0)
    return mean / mean.norm()


def embed_values(name):
    return torch.stack([embed(name, each) for each in colouring.values()])


values = list(colouring)
vectors = torch.stack([embed_values(name) for name in names])
scores = clip.logit_scale * vectors @ image  # [classes, values]
figures.heatmap(scores, names, values, "Scores by class and colouring")

# %% [markdown]
# All of PerceptionCLIP is arithmetic on this table. Treat each score as a log probability, up to a constant. A softmax
# over the whole table then gives $p(y, z \mid x)$. A softmax down one column gives $p(y \mid x, z)$, which is the class
# given the context.
#
# ## Step one: infer the context
#
# To decide which column to believe, we sum the classes out of the table (Eq. 5.2). A *temperature* $t$ above one evens
# the result out, which is a way of distrusting it.
#
# $$
# p(z \mid x) \propto \sum_y e^{\mathrm{CLIP}(y, z; x) / t} .
# $$
#
# The paper calls this inference *with y*. It also offers a shortcut *without y* (Eq. 5.3), which puts a generic word
# such as "object" in the class's place.

# %%
with_y = (scores / temperature).logsumexp(0).softmax(0)

generic = clip.logit_scale * embed_values("object") @ image
without_y = (generic / temperature).softmax(0)

figures.probabilities(values, {"With y": with_y, "Without y": without_y})

# %% jupyter={"source_hidden": true}
page.say(
    """
    With y, CLIP infers that the colouring is **{value}**, with a probability of {top:.1%}. The inference can be
    wrong, so the next step keeps the whole distribution.
    """,
    value=values[with_y.argmax()],
    top=with_y.max(),
)

# %% [markdown]
# ## Step two: classify given the context
#
# We classify within each column, and then average the columns, weighting each by how likely its context is (Eq. 6.1).
#
# $$
# p(y \mid x) = \sum_z p(y \mid x, z) \, p(z \mid x) .
# $$

# %%
given_context = scores.softmax(0)  # each column sums to one
two_step = given_context @ with_y

figures.probabilities(names, {"Plain CLIP": plain, "PerceptionCLIP": two_step})

# %% jupyter={"source_hidden": true}
best = two_step.argmax()
page.say(
    """
    PerceptionCLIP chooses **{choice}**, at {after:.1%}, where plain CLIP gave that class {before:.1%}. Once the
    prompts allow for the odd colours, those colours no longer count as much for another class. One photograph shows
    how the method works, and nothing about whether it helps.
    """,
    bool(best == 0),
    bool(plain.argmax() != 0),
    choice=names[best],
    after=two_step[best],
    before=plain[best],
)

# %% [markdown]
# ## The same through the library
#
# `Classifier` takes the classes and the factors, and does all of the above.

# %%
factor = pclip.Factor("colouring", colouring)
classifier = pclip.Classifier(clip, names, [factor], temperature=temperature)
classifier.predict([picture]).drop(columns="path")

# %% [markdown]
# `infer` returns the whole distributions, as logarithms. They should be the ones that we built by hand.

# %%
posterior = classifier.infer(image[None])
assert torch.allclose(posterior.log_class[0].exp(), two_step, atol=1e-4)
assert torch.allclose(posterior.log_context[0].exp(), with_y, atol=1e-4)

# %% [markdown]
# The library also has the method's other parts. You can *intervene*, by fixing a value that you know. You can keep only
# the *top k* likeliest contexts. You can *compose* factors, so that a context is one value of each. The factors of the
# paper's Table 5, such as `background`, are built in.

# %%
composed = pclip.Classifier(clip, names, [factor, "background"], top_k=5)
known = {"colouring": "inverted"}
composed.predict([picture], intervene=known).drop(columns="path")

# %% [markdown]
# A *template* is a prompt with a gap for the class. The paper's usual rival is OpenAI's ensemble of *80 templates*. It
# averages the embeddings of prompts such as "a blurry photo of a cat", and infers nothing. It is also [what
# `Classifier` uses](beyond.py#what-should-the-default-be) when it is given no factors.

# %%
ensemble = pclip.Classifier(clip, names, templates=pclip.imagenet_templates())
ensemble.predict([picture]).drop(columns="path")

# %% [markdown]
# ## Limits
#
# - The numbers here describe one picked photograph, so they have no intervals and are not in `results.csv`. [The next
#   chapter](gains.py) measures the method on thousands of images.
# - The probabilities are relative to the names offered. CLIP must choose one, even if none is right.
# - Each added factor multiplies the number of prompts by its number of descriptions.
#
# ## Exercises
#
# **1. Break it.** Compute the two-step result with the logit scale left out, as the paper's equations are printed. What
# happens to $p(z \mid x)$?

# %% tags=["solution"]
unscaled = vectors @ image
flat = unscaled.logsumexp(0).softmax(0)
figures.probabilities(values, {"With the scale": with_y, "Without it": flat})
page.say("""
    Cosines differ so little that every softmax is almost flat. So step one infers
    nothing.
    """)

# %% [markdown]
# **2. One step.** Show that at $t = 1$, with y, the two steps collapse into one: $p(y \mid x) \propto \sum_z
# e^{\mathrm{CLIP}(y, z; x)}$ (Eq. 6.2). Check it in code. Does it still hold at $t = 5$?

# %% tags=["solution"]
table = classifier.scores(image[None])
one_step = inference.log_class_one_step(table)
for t in 1, 5:
    log_context = inference.log_context_with_y(table, t)
    two_steps = inference.log_class_two_step(table, log_context)
    print(f"t = {t}: they differ by {(two_steps - one_step).abs().max():.5f}")
page.say("""
    At t = 1, the denominator of p(y | x, z) is the numerator of p(z | x), so they cancel.
    At t = 5 nothing cancels.
    """)

# %% [markdown]
# **3. Mislead it.** Fix the colouring to each value in turn. Which part of the table of scores does each result use?

# %% tags=["solution"]
for value in colouring:
    row = classifier.predict([picture], {"colouring": value}).iloc[0]
    print(f"told {value}: {row.label}, at {row.probability:.1%}")
page.say("""
    Each result is the softmax of one column (Eq. 5.1). Only the differences within that
    column matter, and not its overall level.
    """)

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **In one picked example, inferring the context mends a mistake.** Plain CLIP takes the altered photograph for a
    {wrong}. PerceptionCLIP first infers that its colouring is {value}, and then chooses {right}. The whole method
    is two softmaxes over one table of scores.
    """,
    bool(best == 0),
    bool(plain.argmax() != 0),
    wrong=names[plain.argmax()],
    value=values[with_y.argmax()],
    right=names[best],
)
