# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does knowing the context help?
#
# **The claims.** Tell CLIP what was done to an image, and the true caption scores higher (**G2**) and accuracy rises
# (**G4**). Random text earns only about half as much (**G5**), CLIP's own guess does as well as the truth (**G6**), and
# CLIP looks more at the object (**G7**). Continuous values are said not to work (**G3**). These are §2, §4 and §5.1,
# Figures 1, 3 and 4, and Table 3 of {cite:t}`an2023context`.

# %% tags=["remove-input"]
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## Making the context known
#
# ImageNet's photographs are labelled with one of 1,000 classes, but not with their lighting or orientation. The paper's
# way round this is to alter every image in one known way, so that the factor's value is certain. Change these values in
# the notebook, or with `pclip book gains -p NAME VALUE`.

# %% tags=["parameters"]
model = "ViT-B-16"
dataset = "imagenet"  # or your own folder of class folders, or table
images = 2500  # at most this many, in a fixed random sample
transforms = ""  # such as "blur, fog"; empty for all
descriptions = "transforms"  # the vocabulary: this one, or a TOML file
temperature = 1.0  # of self-inference
seed = 0  # for the random text and the resampling
source = "bundle"  # or "images", to encode your own copy
recompute = False  # redo the saliency rows from Waterbirds and CUB

# %%
import pclip
from pclip import stats
from pclip.datasets.vocabularies import read_vocabulary
from pclip.factors import SINGLE_TEMPLATE, prompts
from pclip.report.gains import figures, prose, tables
from pclip.report.page import number, say, split
from pclip.report.photos import credits
from pclip.study import embeddings, gains

settings = gains.Settings(
    model=model,
    dataset=dataset,
    images=images,
    factors=read_vocabulary(descriptions, split(transforms)),
    temperature=temperature,
    seed=seed,
    source=source,
    recompute=recompute,
)

# %% [markdown]
# Here are the 13 transforms. The first eight are applied after CLIP has cropped the image to a square. The last five
# come from ImageNet-C, a corrupted copy of ImageNet, at its greatest severity. The authors load that set's ready-made
# files, and we regenerate them by its recipe {cite:p}`hendrycks2019robustness`, so our noise, snow, frost and fog are
# different random draws from theirs. Each image has its own fixed seed.

# %% mystnb={"image": {"alt": "A cup of coffee under each of the 13 transforms"}} tags=["remove-input"]
figures.gallery(recompute)
say(credits([figures.GALLERY_PHOTO]))

# %% [markdown]
# Each transform is a factor with two values, such as upright and upside-down. Every image here is altered, so the first
# is *wrong* and the second is *correct*. A value's prompts are averaged, as in [the primer](primer.ipynb). The *random*
# description replaces each word of the correct one with as many random characters.

# %%
factor = next(iter(settings.factors.values()))
contexts = gains.contexts_of(factor, seed)
texts = prompts([SINGLE_TEMPLATE], "dog", [contexts])
for name, averaged in zip(contexts.values, texts, strict=True):
    print(f"{name}:", *averaged, sep="\n  ")

# %% [markdown]
# ## How we test it
#
# These tests were fixed before measuring. Each uses a 95% *interval*: the range of true values that our sample of
# images leaves plausible. For all but G3 it is that of a *paired* difference, which compares two methods image by
# image. For G2 and G4 to G6 it is averaged over the factors. The factors share their images, so we average within each
# image first, and then ask how much the images vary.
#
# | Claim | Supported if the interval of | lies wholly |
# |---|---|---|
# | G2 | the correct description's score, minus that of none, the wrong one and the random one | above 0 |
# | G4 | accuracy given the correct value, minus that with none, and with the wrong one | above 0 |
# | G5 | accuracy given the correct value, minus that with random text | above 0 |
# | G6 | accuracy with the inferred value, minus that with the correct one | above −0.3, a quarter of the claimed gain |
# | G3 | the accuracy of naming one of five angles | below 30%, where chance is 20% |
# | G7 | saliency on the object with the correct context, minus that with none, and with random text | above 0 |
#
# Each subtraction is one *comparison*, with its own verdict. G5's verdict is on whether random text earns *less*, and
# G7's on whether it moves *saliency*, or where CLIP looks, less. Whether it earns half, or moves nothing, we report
# beside them.
#
# The altered images' embeddings come with the project, so only the prompts need encoding. One call makes every
# measurement.

# %%
results = gains.run(settings)

# %% [markdown]
# ## Does CLIP notice?
#
# If CLIP understands "upside-down", adding it should bring the true class's prompt closer to a flipped image. The left
# panel is our version of the paper's Figure 3. The right one takes the differences image by image, which removes most
# of the noise. Lines in every figure are 95% intervals.

# %% mystnb={"image": {"alt": "Mean scores and their differences, for each factor"}} tags=["remove-input"]
figures.figure_3(results)

# %% tags=["remove-input"]
say(prose.scores(results))

# %% [markdown]
# The paper's evidence is these averages, but its Eq. 4.2 is about a single image, and names no exceptions. It says that
# the true class $y^*$ with the true value $z^*$ scores at least as high as every other pair:
#
# $$
# \mathrm{CLIP}(y^*, z^*; x) \ge \mathrm{CLIP}(y, z; x) \quad \text{for all } y \text{ and } z .
# $$

# %% tags=["remove-input"]
say(prose.equation(results))

# %% mystnb={"code_prompt_show": "Show how often it holds for each factor"} tags=["hide-cell"]
tables.equation(results)

# %% [markdown]
# ## Does accuracy rise?
#
# A higher score need not help. The description goes on *every* class's prompt, and if it raised them all alike, no
# prediction would change. So Table 3 measures accuracy in five ways: with no factor; given the random, the wrong or the
# correct description; and with the value *self-inferred* by the two-step method.

# %% mystnb={"image": {"alt": "Four gains in accuracy for each factor, beside the paper's"}} tags=["remove-input"]
figures.table_3(results)

# %% tags=["remove-input"]
say(prose.gains(results))

# %% mystnb={"code_prompt_show": "Show the numbers behind this figure"} tags=["hide-cell"]
tables.gains(results)

# %% [markdown]
# ### Does the correct description beat the random one?

# %% tags=["remove-input"]
say(prose.random_text(results))

# %% mystnb={"code_prompt_show": "Show the paired differences for each factor"} tags=["hide-cell"]
tables.leads(results)

# %% [markdown]
# ### Can we get the paper's numbers?

# %% tags=["remove-input"]
say(prose.figures(results))

# %% tags=["remove-input"]
tables.accuracies(results)

# %% [markdown]
# ## Continuous values
#
# The paper keeps to discrete values, saying that CLIP cannot effectively encode descriptions of continuous ones, and
# shows no experiment. We turn some of the images by each of five angles, crop them so that no blank corner gives the
# angle away, and let CLIP choose among "rotated by 30 degrees", "rotated by 60 degrees" and so on. If it could tell,
# the diagonal below would be dark.

# %% mystnb={"image": {"alt": "How often each angle is named, for each true angle"}} tags=["remove-input"]
figures.named_angles(results)

# %% tags=["remove-input"]
say(prose.angles(results))

# %% [markdown]
# ## Where does CLIP look?
#
# The paper's Figures 1 and 4 show *saliency maps*, which mark the parts of an image that raise a class's probability.
# Its code {cite:p}`an2023code` makes them by Grad-CAM. A late layer of the image network holds a grid for each feature
# that it detects. Weight each grid by how much it raises the probability (its mean gradient), add them up, and keep
# what is positive. Our layer is the input to a transformer's last attention, or a ResNet's last stage.
#
# Here are three photographs, each with a model-written rival class and description of the scene. Bright regions speak
# for the first class.

# %% mystnb={"image": {"alt": "Grad-CAM maps with no, random and correct context"}} tags=["remove-input"]
clip = embeddings.model(settings.model)
figures.grad_cam(clip, seed)
say(credits(figures.SCENES))

# %% [markdown]
# A few pictures can be found to show almost anything, so we also measure. Each image in [Waterbirds](robustness.ipynb)
# has a known background, "on land" or "on water", and a box around its bird, from the CUB-200-2011 data set. On equal
# numbers of landbirds and waterbirds on each background, we take the true class's map under each context, and ask what
# share of it lies inside the box. A map that ignored the picture would score the box's share of the area. We measure
# RN50 too, since Grad-CAM was designed for convolutional networks. These rows need the images, which the project does
# not hold, so they are *recorded*: saved by an earlier run of the same code.

# %% tags=["remove-input"]
tables.saliency(results)

# %% tags=["remove-input"]
say(prose.saliency(results))

# %% [markdown]
# ## Limits
#
# - The paper scores all of ImageNet's validation images, and we score a sample, so our intervals for single factors are
#   wide. They are not widened for the number of comparisons.
# - Each factor's random text is drawn once, as in the authors' code. The intervals cover the choice of images, and not
#   of that text. A random string can resemble a word by accident. Another `seed` draws it again.
# - Every value's descriptions include the empty one, as in the authors' code. So every method but "no factor" is also a
#   small ensemble of prompts, which may raise scores and accuracy whatever the words are.
# - Our altered images are rounded to eight bits, as a saved photograph is. The authors' code keeps fractions, which
#   CLIP can tell from rounded values in a smooth image. That may be part of any difference for `blur`.
# - These alterations are far more severe than most real contexts.
# - G3 is tested on angles alone, and its prompts do not say which way the image was turned.
# - Grad-CAM is one of many saliency methods, the layer is our choice, and a box holds some background too.
#
# ## Exercises
#
# The solutions use the first factor.

# %%
key = settings.key(factor.name)
data = embeddings.embeddings_for(key, source, images)
names, labels = data.labels.classes, data.labels.labels


def outcomes(*suffixes):
    """Whether each image is right, given one value put in these ways."""
    known = {"known": {"value": suffixes}}
    classifier = pclip.Classifier(clip, names, known, allow_duplicates=True)
    return classifier.infer(data.embeddings).predictions.numpy() == labels


# %% [markdown]
# **1. Why pair?** Find the interval of the correct value's gain twice: from the difference on each image, and from the
# two accuracies as if they came from separate samples. Why is one so much narrower?

# %% tags=["solution"]
_, true_value = factor.values.values()
plain, told = outcomes(""), outcomes(*true_value)
paired = stats.paired_gain(told, plain)
apart = 196 * ((told.var() + plain.var()) / len(labels)) ** 0.5
say(
    f"The gain is {paired.value:+.2f} points on {paired.n:,} images. "
    f"Paired, it is known to ±{(paired.high - paired.low) / 2:.2f}, and "
    f"unpaired to ±{apart:.2f}. The methods differ on only "
    f"{(told != plain).sum()} images. The rest add noise to each "
    "accuracy, and none to the difference."
)

# %% [markdown]
# **2. Take the ensemble away.** State the correct value with one description, in place of the mean of several. How much
# of the gain is left?

# %% tags=["solution"]
text = next(filter(None, true_value), "")
alone = stats.paired_gain(outcomes(text), plain)
value, low, high = (number(x, "gain", 2) for x in alone[:3])
say(
    f"With `{text}` alone, the gain is {value} points "
    f"({low} to {high}, on {alone.n:,} images). "
    "One factor is too noisy to settle this. Try them all."
)

# %% tags=["remove-cell"]
page.finish(prose.answer(results), results)
