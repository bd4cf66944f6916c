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
# **The idea.** You recognise an upside-down cat by first noticing that the picture is upside-down. PerceptionCLIP
# {cite:p}`an2023context` asks CLIP to do the same: infer the context, then classify given it. This chapter builds
# zero-shot CLIP and then PerceptionCLIP by hand on one photograph, and checks the result against the library that the
# rest of the book uses. You need to know dot products, the softmax and conditional probability.

# %% tags=["remove-input"]
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## Set-up
#
# Change these values in the notebook, or with `pclip book primer -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-32"
photo = "chelsea"  # or coffee, or rocket
classes = "cat, dog, fox, lynx, rabbit"
upside_down = True  # turn the photograph over, so that we know its context
temperature = 1.0

# %%
import torch
from PIL import ImageOps

import pclip
from pclip import inference
from pclip.report import figures
from pclip.report.page import say, split
from pclip.report.photos import photograph

clip = pclip.load(model)
names = split(classes)
picture, credit = photograph(photo)
if upside_down:
    picture = ImageOps.flip(picture)

# %% [markdown]
# ## Zero-shot CLIP
#
# CLIP {cite:p}`openai2021clip` is a pair of networks. One turns an image into a vector, and the other turns a sentence
# into a vector of the same size. They were trained together on captioned images, so that a picture and its caption
# point the same way. These vectors are called *embeddings*. We scale them to length one, so the dot product of two is
# the *cosine* of their angle. CLIP comes in several versions, or *backbones*, named after the image network: ViT-B/32
# is a vision transformer, and RN50 is a convolutional ResNet.
#
# That is enough to classify with no further training, or *zero-shot*. Write a caption, called a *prompt*, for each
# class, and see which is closest to the image.

# %% mystnb={"image": {"alt": "The photograph, and the probability of each class"}}
image = clip.encode_images([picture])[0]
texts = clip.encode_text([f"a photo of a {name}." for name in names])
cosines = texts @ image

plain = (clip.logit_scale * cosines).softmax(0)
figures.probabilities(picture, names, {"Zero-shot CLIP": plain})

# %% tags=["remove-input"]
say(
    f"The photograph: {credit}\n\n"
    f"CLIP's choice is **{names[plain.argmax()]}**, at {plain.max():.1%}. Yet the cosines run only from "
    f"{cosines.min():.3f} to {cosines.max():.3f}. It takes the model's **logit scale**, {clip.logit_scale:.0f}, to "
    "turn such small differences into a decision."
)

# %% [markdown]
# In symbols, with $x$ the image, $\phi_I$ and $\phi_T$ the image and text networks, $\alpha(y)$ the prompt for class
# $y$ and $s$ the logit scale, the *score* of the paper's Eq. 3.1 is
#
# $$
# \mathrm{CLIP}(y; x) = s \, \langle \phi_I(x), \phi_T(\alpha(y)) \rangle .
# $$
#
# The paper's equations leave $s$ out, but its code {cite:p}`an2023code` multiplies by it, and so do we.
#
# ## Describing the context
#
# A caption often says more than the class. The paper calls each further thing about an image a *factor*, such as its
# orientation. A factor takes one of a few *values* $z$, and that value is the image's *context*. A value can be put in
# several ways, its *descriptions*. One of them may be empty, since people seldom mention that a photograph is the right
# way up.

# %%
orientation = {
    "upright": ["", "upright"],
    "upside-down": ["upside-down", "the photo is upside-down"],
    "rotated": ["rotated", "the photo is rotated"],
}


def prompt(name, description):
    suffix = f", {description}" if description else ""
    return f"a photo of a {name}{suffix}."


for value, descriptions in orientation.items():
    for description in descriptions:
        print(f"{value:13}", prompt(names[0], description))

# %% [markdown]
# To get one vector for a class and a value, average the embeddings of its prompts and scale the mean back to length one
# (Eq. 4.1). Here $\alpha(z)$ is a description of $z$, $\oplus$ appends it after a comma, and $\mathbb{E}$ is the mean
# over the descriptions.
#
# $$
# \mathrm{CLIP}(y, z; x) = s \, \Big\langle \phi_I(x), \frac{m}{\lVert m \rVert} \Big\rangle ,
# \qquad m = \mathbb{E} \, \phi_T\big(\alpha(y) \oplus \alpha(z)\big) .
# $$


# %% mystnb={"image": {"alt": "A table of scores, by class and orientation"}}
def embed(name, descriptions):
    texts = [prompt(name, description) for description in descriptions]
    mean = clip.encode_text(texts).mean(0)
    return mean / mean.norm()


def embed_values(name):
    return torch.stack([embed(name, each) for each in orientation.values()])


values = list(orientation)
vectors = torch.stack([embed_values(name) for name in names])
scores = clip.logit_scale * vectors @ image  # [classes, values]
figures.heatmap(scores, names, values, "Scores by class and orientation")

# %% [markdown]
# All of PerceptionCLIP is arithmetic on this table. Treat each score as a log probability, up to a constant. A softmax
# over the whole table then gives $p(y, z \mid x)$, and a softmax down one column gives $p(y \mid x, z)$, the class
# given the context.
#
# ## Step one: infer the context
#
# Which column should we believe? Sum the classes out of the table (Eq. 5.2). A *temperature* $t$ above one evens the
# result out, which is a way of distrusting it.
#
# $$
# p(z \mid x) = \frac{\sum_y e^{\mathrm{CLIP}(y, z; x) / t}}{\sum_{z'} \sum_y e^{\mathrm{CLIP}(y, z'; x) / t}} .
# $$
#
# The paper calls this inference *with y*. It also offers a shortcut *without y* (Eq. 5.3), which puts a generic word
# such as "object" in the class's place.

# %% mystnb={"image": {"alt": "The probability of each orientation, with and without y"}}
with_y = (scores / temperature).logsumexp(0).softmax(0)

generic = clip.logit_scale * embed_values("object") @ image
without_y = (generic / temperature).softmax(0)

bars = {"With y": with_y, "Without y": without_y}
figures.probabilities(picture, values, bars)

# %% tags=["remove-input"]
truth = "upside-down" if upside_down else "upright"
say(
    f"The photograph is {truth}. With y, CLIP gives that value {with_y[values.index(truth)]:.1%} and chooses "
    f"**{values[with_y.argmax()]}**. Without y, it gives it {without_y[values.index(truth)]:.1%} and chooses "
    f"**{values[without_y.argmax()]}**. The inference can be wrong, so the next step keeps the whole distribution."
)

# %% [markdown]
# ## Step two: classify given the context
#
# Classify within each column, then average the columns, weighting each by how likely its context is (Eq. 6.1).
#
# $$
# p(y \mid x) = \sum_z p(y \mid x, z) \, p(z \mid x) .
# $$

# %% mystnb={"image": {"alt": "The probability of each class under both methods"}}
given_context = scores.softmax(0)  # each column sums to one
two_step = given_context @ with_y

bars = {"Zero-shot CLIP": plain, "PerceptionCLIP": two_step}
figures.probabilities(picture, names, bars)

# %% tags=["remove-input"]
best = two_step.argmax()
say(
    f"PerceptionCLIP's choice is **{names[best]}**, at {two_step[best]:.1%}, where zero-shot CLIP gave that class "
    f"{plain[best]:.1%}. One photograph shows how the method works, and nothing about whether it helps."
)

# %% [markdown]
# ## The same through the library
#
# `Classifier` takes the classes and the factors, and does all of the above.

# %%
factor = pclip.Factor("orientation", orientation)
classifier = pclip.Classifier(clip, names, [factor], temperature=temperature)
classifier.predict([picture]).drop(columns="path")

# %% [markdown]
# `infer` returns the whole distributions, as logarithms. They should be the ones we built by hand.

# %%
posterior = classifier.infer(image[None])
difference = (posterior.log_class[0].exp() - two_step).abs().max()
assert difference < 1e-4
assert torch.allclose(posterior.log_context[0].exp(), with_y, atol=1e-4)

# %% [markdown]
# The library also has the method's other parts. You can **intervene**, by fixing a value that you know. You can keep
# only the **top k** likeliest contexts. You can **compose** factors, so that a context is one value of each. The
# factors of the paper's Table 5, such as `background`, are built in.
#
# A *template* is a prompt with a gap for the class. The usual rival to the paper's single one is OpenAI's ensemble of
# **80 templates**, which averages the embeddings of prompts such as "a blurry photo of a cat" (Eq. 3.3) and infers
# nothing. It is also [what `Classifier` uses](beyond.ipynb#the-default) when given no factors.

# %%
factors = [factor, "background", "perspective"]
composed = pclip.Classifier(clip, names, factors, top_k=5)
known = {"orientation": "upside-down" if upside_down else "upright"}
composed.predict([picture], intervene=known).drop(columns="path")

# %%
ensemble = pclip.Classifier(clip, names, templates=pclip.imagenet_templates())
ensemble.predict([picture]).drop(columns="path")

# %% [markdown]
# ## Limits
#
# - The numbers here describe one photograph. They are illustrations, so they have no intervals and are not in
#   `results.csv`. [The next chapter](gains.ipynb) measures the method on thousands of images.
# - The probabilities are relative to the names offered. CLIP must choose one, even if none is right.
# - Each added factor multiplies the number of prompts by its number of descriptions.
#
# ## Exercises
#
# **1. Break it.** Compute the two-step result with the logit scale left out, as the paper's equations are printed.
# What happens to $p(z \mid x)$?

# %% tags=["solution"]
unscaled = vectors @ image
flat = unscaled.logsumexp(0).softmax(0)
broken = unscaled.softmax(0) @ flat
say(
    f"The contexts get from {flat.min():.1%} to {flat.max():.1%}, and the "
    f"best class only {broken.max():.1%}. Cosines differ so little that "
    "every softmax is almost flat, so step one infers nothing."
)

# %% [markdown]
# **2. One step.** Show that at $t = 1$, with y, the two steps collapse into one:
# $p(y \mid x) \propto \sum_z e^{\mathrm{CLIP}(y, z; x)}$ (Eq. 6.2). Check it in code. Does it still hold at $t = 5$?

# %% tags=["solution"]
table = classifier.scores(image[None])
one_step = inference.log_class_one_step(table)
gaps = {}
for t in 1, 5:
    log_context = inference.log_context_with_y(table, t)
    two_steps = inference.log_class_two_step(table, log_context)
    gaps[t] = (two_steps - one_step).abs().max()
say(
    "At t = 1, the denominator of p(y | x, z) is the numerator of "
    "p(z | x), so they cancel and leave p(y, z | x). The log "
    f"probabilities differ by at most {gaps[1]:.5f}. At t = 5 nothing "
    f"cancels, and they differ by up to {gaps[5]:.5f}."
)

# %% [markdown]
# **3. Mislead it.** Fix the orientation to each value in turn. Which part of the score table does each result use?

# %% tags=["solution"]
for value in orientation:
    row = classifier.predict([picture], {"orientation": value}).iloc[0]
    say(f"Told {value}: **{row.label}**, at {row.probability:.1%}.")
say(
    "Each is the softmax of one column (Eq. 5.1). Only the differences "
    "within that column matter, not its overall level."
)

# %% tags=["remove-cell"]
page.finish(
    f"**The result.** On one {truth} photograph, PerceptionCLIP infers that it is **{values[with_y.argmax()]}** "
    f"({with_y.max():.1%}) and that its class is **{names[best]}** ({two_step[best]:.1%}, against zero-shot CLIP's "
    f"{plain[best]:.1%}). Our few lines and the library differ by {difference:.1e} at most."
)
