# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The PerceptionCLIP tables
#
# **The claims.** On unaltered images, 80 templates beat one (**G1**), and so does PerceptionCLIP with almost any single
# factor (**T1**). Which factor is best depends on the data (**T2**). More factors do better (**T3**), three beat the 80
# templates (**T4**), and a temperature helps (**T5**). A template ensemble is a special case of the method (**T6**).
# These are §3, §6, §7.1 and Tables 6 and 9 of {cite:t}`an2023context`.

# %% tags=["remove-input"]
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The factors
#
# From here on nobody tells CLIP the context. It infers one from the values below, which are the paper's Table 5, and
# classifies given that. Change these values in the notebook, or with `pclip book tables -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-16"
dataset = "imagenet"  # or your own folder of class folders, or table
images = 2500  # at most this many, in a fixed random sample
vocabulary = "general"  # the paper's Table 5, or a TOML file
factors = ""  # such as "art, tool"; empty for all
temperature = 5.0
draws = 5  # sets of meaningless suffixes
seed = 0  # for those, and for the resampling
source = "bundle"  # or "images", to encode your own copy of the data set
recompute = False  # redo its rows of over 100,000 prompts, which is slow

# %%
import pclip
from pclip import stats
from pclip.datasets.layouts import imagenet_classes
from pclip.datasets.vocabularies import read_vocabulary
from pclip.report.page import number, say, split
from pclip.report.photos import CREDITS, credits
from pclip.report.tables import figures, prose, tables
from pclip.study import embeddings, interventions
from pclip.study import tables as study

chosen = read_vocabulary(vocabulary, split(factors))
tables.vocabulary(chosen)

# %% [markdown]
# ## How we test it
#
# Composing factors multiplies their values: on ImageNet, the paper's best two, three and four make 36, 144 and 1,152
# contexts for each of 1,000 classes. We keep every context, with no top-k. Rows of over 100,000 prompts are slow, so
# they are *recorded* by an earlier run of the same code. Under other settings they read "not run", unless you set
# `recompute`. G1's two rows for ViT-B/32 are recorded too, to save loading a second model.
#
# We choose nothing by our own results. Factors are composed best first by the *paper's* results, and inferred with y.
# The temperature is the one that Table 9 states, although the authors' scripts {cite:p}`an2023code` try several on the
# evaluated data. The tests were fixed before measuring. T6 holds if the ensemble and the one-step method (Eq. 6.2)
# nearly always predict the same class: the 95% interval of their agreement must lie wholly above 99%. The others hold
# where the interval of a paired gain lies wholly above zero.

# %%
settings = study.Settings(
    model=model,
    dataset=dataset,
    images=images,
    factors=chosen,
    temperature=temperature,
    draws=draws,
    seed=seed,
    source=source,
    recompute=recompute,
)
results = study.run(settings)

# %% [markdown]
# ## Table 6

# %% tags=["remove-input"]
tables.table_6(results)

# %% tags=["remove-input"]
say(prose.table_6(results))

# %% [markdown]
# ## Is the context the reason?
#
# The paper explains these gains by perception: CLIP sees the context, and allows for it. There is a duller explanation.
# Any single prompt has quirks, and pooling several evens them out, whatever they say. Table 6 has no row that tells the
# two apart, so we add one.
#
# Each factor gets a *control* with as many values, including the empty one. Its descriptions are *meaningless suffixes*
# of random letters and digits, as in `a photo of a dog, k3x9q.` They come from one pool that all factors share. We
# average over several draws from it, and the intervals allow for the draws.

# %% mystnb={"image": {"alt": "Each factor's gain beside that of meaningless suffixes"}} tags=["remove-input"]
figures.controls(results)

# %% tags=["remove-input"]
say(prose.controls(results))

# %% mystnb={"code_prompt_show": "Show the numbers behind this figure"} tags=["hide-cell"]
tables.controls(results)

# %% [markdown]
# ## Does step one matter?
#
# ### Temperature
#
# Table 9's "intervention" fixes no value. It is a temperature above 1, which softens $p(z \mid x)$, and is tried on the
# best three factors together.

# %% tags=["remove-input"]
tables.table_9(results)

# %% tags=["remove-input"]
say(prose.temperature(results))

# %% [markdown]
# A sweep of temperatures says more. At its right-hand end, $p(z \mid x)$ is almost uniform, so in effect nothing is
# inferred. If inference earned the gain, accuracy would fall there.

# %% mystnb={"image": {"alt": "Gain over temperature 1 as the temperature rises"}} tags=["remove-input"]
figures.sweep(results)

# %% tags=["remove-input"]
say(prose.uniform(results))

# %% [markdown]
# ### Top-k, one step, and no step
#
# The paper's §6 keeps only the *k* likeliest contexts, which its code does not do. It also offers a one-step method,
# which ranks classes by $\sum_z e^{\mathrm{CLIP}(y, z; x)}$ (Eq. 6.2). We add the simplest use of the same prompts:
# average them, as the 80 templates are averaged.

# %% tags=["remove-input"]
tables.variants(results)

# %% tags=["remove-input"]
say(prose.variants(results))

# %% [markdown]
# ### Is an ensemble a special case?
#
# Treat each template as a context $z$. The one-step method then ranks classes by the left-hand side below, and the
# ensemble by the right-hand one, where $m_y$ is the mean of the class's prompt embeddings and $|\mathcal{Z}|$ is the
# number of templates.
#
# $$
# \log \sum_z e^{\mathrm{CLIP}(y, z; x)}
# \qquad \text{against} \qquad
# \frac{1}{\lVert m_y \rVert} \cdot \frac{1}{|\mathcal{Z}|} \sum_z \mathrm{CLIP}(y, z; x)
# $$
#
# The first is a soft maximum, ruled by the best-matching templates. The second is a mean, rescaled for each class. They
# are relatives, but not the same function. How far do they agree?

# %% tags=["remove-input"]
say(prose.special_case(results))

# %% [markdown]
# ## Reading and steering the inference
#
# Unlike an ensemble, the two-step method says what context it assumed. Here it is on four pictures, with ImageNet's
# classes, one factor at a time, and at temperature 1, so that nothing is softened.

# %% mystnb={"image": {"alt": "Four pictures, each above the value inferred for every factor"}}
clip = embeddings.model(settings.model)
names = list(imagenet_classes().values())
classifiers = {
    name: pclip.Classifier(clip, names, [factor], allow_duplicates=True)
    for name, factor in chosen.items()
}
pictures = figures.examples()
vectors = clip.encode_images(pictures.values())
figures.inferred(pictures, vectors, classifiers)

# %% tags=["remove-input"]
say(credits(CREDITS))

# %% [markdown]
# We altered three of these pictures, so check the inferred values against their titles. The method names a likeliest
# value whether or not any applies, so a readable answer need not be a true one.
#
# A user who knows better can overrule step one, with `classifier.predict(images, intervene={factor: value})`.

# %% mystnb={"image": {"alt": "A picture's likeliest classes before and after an intervention"}} tags=["remove-input"]
changes = list(interventions.every_change(classifiers.values(), vectors))
largest = max(changes, key=lambda change: (change.flips, change.size))
figures.intervention(pictures, largest)
say(prose.intervention(list(pictures), changes, largest))

# %% [markdown]
# ## Other kinds of image
#
# Table 6 has four more columns: ImageNetV2 (new photographs), -R (renditions), -A (hard photographs) and -Sketch. The
# project bundles none of them, so until you add them every verdict but T2's rests on ImageNet alone. These commands
# fill in each one, in Table 9 as well, and later builds keep it.

# %% tags=["remove-input"]
print(prose.fill_in(results))

# %% mystnb={"code_prompt_show": "Show the paper's figures for those columns"} tags=["hide-cell"]
tables.shifts(results)

# %% [markdown]
# As a **stand-in**, we measure PACS, which has seven classes in four styles: photographs, paintings, cartoons and
# sketches. Seven classes are far easier than a thousand, so its accuracies cannot be set beside the paper's. But it can
# test the reasoning of §7.1, that `art` is the factor for sketches because it describes how they were made.

# %% tags=["remove-input"]
tables.stand_in(results)

# %% tags=["remove-input"]
say(prose.stand_in(results))

# %% [markdown]
# ## What this sample can resolve
#
# The paper has no error bars, since its method is deterministic. But its images are a sample too. Suppose that the true
# gain is $g$, and that just one of the two methods is right on a share $d$ of the images. For the 95% interval to clear
# zero in four samples out of five, we need about $7.85 \, d / g^2$ images. Both are shares, so a gain of one point is
# $g = 0.01$.

# %% tags=["remove-input"]
say(prose.resolution(results))

# %% mystnb={"code_prompt_show": "Show the images needed for each comparison"} tags=["hide-cell"]
tables.resolution(results)

# %% [markdown]
# ## Limits
#
# - The intervals are not widened for the number of comparisons, except where `art` is set against the best of the rest.
# - The paper ranked its factors on all the validation images, which include ours, so the compositions may be slightly
#   flattered.
# - We stop at four factors, as the paper does. [A later chapter](beyond.ipynb#all-11-factors-at-once) uses all of them,
#   by an approximation.
# - The control's draws share one pool of suffixes. Another `seed` makes another pool.
# - Two names occur twice among ImageNet's classes ("missile" and "sunglasses"), so no method can tell such a pair
#   apart.
# - PACS is a stand-in, and leaves little room above the single template.
#
# ## Exercises

# %%
data = embeddings.embeddings_for(settings.key(), source, images)


def outcomes(factors=None, **options):
    classes, labels = data.labels.classes, data.labels.labels
    classifier = pclip.Classifier(
        clip, classes, factors, allow_duplicates=True, **options
    )
    return classifier.infer(data.embeddings).predictions.numpy() == labels


plain = outcomes(templates="a photo of a {class}.")


def describe(correct, rows=slice(None)):
    gain = stats.paired_gain(correct[rows], plain[rows])
    value, low, high = (number(x, "gain", 2) for x in gain[:3])
    return f"{value} points ({low} to {high}, on {gain.n:,} images)"


# %% [markdown]
# **1. A factor of your own.** Invent a factor that Table 5 lacks, and measure its gain. What else must you measure
# before you credit its meaning?

# %% tags=["solution"]
season = pclip.Factor("season", ["", "in summer", "in winter"])
real = outcomes([season], temperature=temperature)
fake = outcomes([season.scrambled(seed)], temperature=temperature)
say(
    f"The season gains {describe(real)}. Its control, the same factor "
    f"scrambled, gains {describe(fake)}."
)

# %% [markdown]
# **2. The winner's curse.** Split the images in two. Pick the best single factor on one half, and measure its gain on
# the other. Why is the best figure of a column an optimistic one?

# %% tags=["solution"]
correct = {
    name: outcomes([factor], temperature=temperature)
    for name, factor in chosen.items()
}
seen, unseen = slice(0, None, 2), slice(1, None, 2)
best = max(correct, key=lambda name: correct[name][seen].mean())
say(
    f"The best on one half is {best}, at {describe(correct[best], seen)}. "
    f"On the other it gains {describe(correct[best], unseen)}. A winner "
    "is chosen partly for its luck, which does not carry over. That "
    "holds on average, and one split can go either way."
)

# %% tags=["remove-cell"]
page.finish(prose.answer(results), results)
