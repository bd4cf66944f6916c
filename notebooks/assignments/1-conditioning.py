# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   pclip:
#     model: ViT-B-16
#     datasets: [imagenet]
#     library:
#       [paired_gain, mean_gain, t_mean, images_needed, ttest_rel, log_class_given_context, clip_scores, Classifier,
#       classifier]
# ---

# %% [markdown]
# # Assignment 1: Conditioning, and paired tests
#
# **Goals.** Tell CLIP how an image was altered, decide with a paired interval whether that helped, and work out how
# many images such a decision needs.
#
# **Prerequisites.** Dot products, the softmax, and the standard error of a mean. Read the book's chapters "The method"
# and "Does knowing the context help?" first, and the appendix "Paired intervals and the bootstrap".

# %%
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np

import pclip
from pclip.datasets.vocabularies import read_vocabulary

rng = np.random.default_rng(seed)
factor = list(read_vocabulary("transforms").values())[rng.integers(13)]
wrong_text, correct_text = (descriptions[1] for descriptions in factor.values.values())

data = pclip.load_data("imagenet", "ViT-B-16", transform=factor.name)
rows = rng.choice(len(data), 2000, replace=False)
clip, images, labels = data.clip, data.embeddings[rows], data.labels[rows]


def prompts_for(description):
    """The embedding of `a photo of a NAME, DESCRIPTION.` for each class, as a tensor of [classes, width]."""
    suffix = f", {description}" if description else ""
    return clip.encode_text([f"a photo of a {name}{suffix}." for name in data.classes])


print(f"Your {len(images):,} images were altered by {factor.name}. Correct: {correct_text!r}. Wrong: {wrong_text!r}.")

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 2

# %% [markdown]
# ## 1. The class given the context (2 points)
#
# `images` is [images, width], and `prompts` is [classes, width], with one prompt for each class in one context. Both
# have unit rows. Return $p(y \mid x, z)$ as [images, classes]. The paper's Eq. 5.1 leaves out one thing that CLIP
# needs.

# %% [raw]
# # BEGIN SOLUTION


# %%
def class_probabilities(images, prompts, logit_scale):
    # BEGIN SOLUTION
    return (logit_scale * images @ prompts.T).softmax(1)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_each_image_has_a_distribution(class_probabilities, close):
    """Two images and three classes should give two rows, each of which adds up to one. Check the softmax's axis."""
    assert close(np.sum(class_probabilities(np.eye(3)[:2], np.eye(3), 5.0), 1), [1, 1])


# %%
def test_the_scale_sharpens_it(class_probabilities, close):
    """With cosines of 0.8 and 0.6 and a scale of 10, the odds should be e² to 1. Where does the scale come in?"""
    assert close(class_probabilities(np.array([[0.8, 0.6]]), np.eye(2), 10.0), [[0.881, 0.119]], 1e-3)


# %%
# HIDDEN
def test_real_embeddings_at_two_scales(class_probabilities, images, prompts_for, close):
    """Multiply the cosines by the scale that is passed in, and then take a softmax over the classes."""
    from scipy.special import softmax

    some, prompts = images[:9].double().numpy(), prompts_for("")[:12].double().numpy()
    for scale in 100.0, 7.0:
        assert close(class_probabilities(some, prompts, scale), softmax(scale * some @ prompts.T, 1))


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 2

# %% [markdown]
# ## 2. A paired interval (2 points)
#
# `first` and `second` are arrays of booleans: whether each of two methods was right on each of the *same* images.
# Return the first method's gain in accuracy, and the two ends of its 95% interval, all in percentage points. Use the
# mean ± 1.96 standard errors, with the sample standard deviation. Decide first what it is the standard deviation of.

# %% [raw]
# # BEGIN SOLUTION


# %%
def paired_gain(first, second):
    # BEGIN SOLUTION
    differences = 100 * (np.asarray(first, float) - np.asarray(second, float))
    half = 1.96 * differences.std(ddof=1) / np.sqrt(len(differences))
    return differences.mean(), differences.mean() - half, differences.mean() + half
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_the_gain_is_in_points(paired_gain, close):
    """Three right of four, against one of four, is a gain of 50. Booleans must become numbers before you subtract."""
    gain, low, high = paired_gain(np.array([True, True, False, True]), np.array([True, False, False, False]))
    assert close(gain, 50) and low < gain < high


# %%
def test_methods_that_always_agree(paired_gain, close):
    """If two methods agree on every image, every difference is zero, and so is the width. Is your interval paired?"""
    outcomes = np.array([True, False] * 10)
    assert close(paired_gain(outcomes, outcomes), [0, 0, 0])


# %%
# HIDDEN
def test_the_interval_is_paired(paired_gain, close):
    """The standard error is that of the differences on each image, and not that of two separate accuracies."""
    from scipy.stats import ttest_rel

    generator = np.random.default_rng(1)
    for share in 0.05, 0.4:
        first = generator.random(3000) < 0.6
        second = first ^ (generator.random(3000) < share)
        expected = ttest_rel(100.0 * first, 100.0 * second).confidence_interval()
        assert close(paired_gain(first, second), [np.mean(expected), *expected], 0.01)


# %%
# HIDDEN
def test_a_small_sample(paired_gain, close):
    """The sample standard deviation divides by n − 1. A loss is a difference of −1."""
    first, second = np.array([1, 1, 0, 0, 1], bool), np.array([0, 0, 1, 0, 1], bool)
    half = 196 * np.sqrt(0.7 / 5)
    assert close(paired_gain(first, second), [20, 20 - half, 20 + half], 0.05)
    assert close(paired_gain(second, first), [-20, -20 - half, -20 + half], 0.05)


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 3

# %% [markdown]
# ## 3. The experiment (3 points)
#
# Classify `images` three times: with no description, with `wrong_text` and with `correct_text`. The scale is
# `clip.logit_scale`. Set each variable to a result of `paired_gain`.

# %% [raw]
# # BEGIN SOLUTION


# %%
def outcomes(description):
    """Whether each image is classified correctly, as a NumPy array of booleans."""
    # BEGIN SOLUTION
    return class_probabilities(images, prompts_for(description), clip.logit_scale).argmax(1).numpy() == labels
    # END SOLUTION


correct_over_none = paired_gain(outcomes(correct_text), outcomes(""))  # SOLUTION
wrong_over_none = paired_gain(outcomes(wrong_text), outcomes(""))  # SOLUTION
correct_over_wrong = paired_gain(outcomes(correct_text), outcomes(wrong_text))  # SOLUTION
print(np.round([correct_over_none, wrong_over_none, correct_over_wrong], 2))

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_the_gains_add_up(correct_over_none, wrong_over_none, correct_over_wrong, close):
    """The third gain should be the first minus the second. Check which method comes first in each pair."""
    assert close(correct_over_none[0] - wrong_over_none[0], correct_over_wrong[0], 0.02)
    assert correct_over_wrong[1] < correct_over_wrong[2]


# %%
# HIDDEN
def test_the_three_gains(correct_over_none, wrong_over_none, correct_over_wrong, factor, prompts_for, images, labels):
    """Each result is the gain and interval of the first-named description over the second, on all of `images`."""
    from pclip import stats

    texts = ["", *(descriptions[1] for descriptions in factor.values.values())]
    none, wrong, correct = ((images @ prompts_for(text).T).argmax(1).numpy() == labels for text in texts)
    pairs = (correct, none), (wrong, none), (correct, wrong)
    for found, pair in zip((correct_over_none, wrong_over_none, correct_over_wrong), pairs, strict=True):
        assert np.allclose(np.asarray(found, float), stats.paired_gain(*pair)[:3], rtol=0, atol=0.16)


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q4
# points: 3

# %% [markdown]
# ## 4. How many images? (3 points)
#
# Suppose that the first method alone is right on a share `wins` of all images, and the second alone on a share
# `losses`. Derive the variance of one image's difference. Then return the number of images at which the interval of
# question 2 would just reach zero, if the sample showed exactly those shares. You need not round it.

# %% [raw]
# # BEGIN SOLUTION


# %%
def images_to_detect(wins, losses):
    # BEGIN SOLUTION
    gain = wins - losses
    return 1.96**2 * (wins + losses - gain**2) / gain**2
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_disagreement_is_noise(images_to_detect):
    """Both of these gains are one point. The methods that disagree more often should need more images."""
    assert images_to_detect(0.11, 0.10) > 5 * images_to_detect(0.02, 0.01) > 0


# %%
# HIDDEN
def test_small_and_large_gains(images_to_detect):
    """A difference has the mean wins − losses, and its square has the mean wins + losses. Set 1.96 SE to the gain."""
    for wins, losses in (0.03, 0.02), (0.1, 0.12), (0.3, 0.0):
        differences = np.repeat([1, -1, 0], np.rint(1000 * np.array([wins, losses, 1 - wins - losses])).astype(int))
        assert -0.6 < images_to_detect(wins, losses) - 1.96**2 * differences.var() / differences.mean() ** 2 < 2.1


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q5
# points: 4

# %% [markdown]
# ## 5. Mend an analysis (4 points)
#
# A colleague wants the gain over plain CLIP that someone can expect on images like these, if they pick one of several
# correct wordings at random. `wordings` holds the outcomes of each wording, [wordings, images], and `plain` those of
# plain CLIP. The result below looks splendid. The analysis has two separate flaws. Find them, and write a version that
# returns the gain and the ends of its 95% interval, in points.


# %%
def colleagues_gain(wordings, plain):
    room = ~plain  # where there is room to improve
    differences = 100 * (1.0 * wordings[:, room] - plain[room]).ravel()
    half = 1.96 * differences.std(ddof=1) / np.sqrt(differences.size)
    return differences.mean(), differences.mean() - half, differences.mean() + half


# %% [raw]
# # BEGIN SOLUTION


# %%
def mended_gain(wordings, plain):
    # BEGIN SOLUTION
    # Choosing images by plain CLIP's mistakes hides every loss. And an image counts once, however many wordings saw it.
    return paired_gain(wordings.mean(0), plain)
    # END SOLUTION


# %%
wordings = np.array([outcomes(text) for text in list(factor.values.values())[1][1:]])
print("Your colleague's:", np.round(colleagues_gain(wordings, outcomes("")), 2))
print("Yours:", np.round(mended_gain(wordings, outcomes("")), 2))

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_change_can_do_harm(mended_gain):
    """These wordings break two images and mend one, so the gain is negative. Could your colleague's ever be?"""
    wordings, plain = np.array([[0, 0, 1, 0]] * 2, bool), np.array([1, 1, 0, 0], bool)
    assert mended_gain(wordings, plain)[0] < 0


# %%
def test_copies_are_not_evidence(mended_gain, close):
    """Listing the same wordings twice adds no evidence, so it should not narrow the interval. What was sampled?"""
    outcomes = np.random.default_rng(0).random((3, 400)) < 0.5
    once, twice = (mended_gain(outcomes[some], outcomes[0]) for some in ([1, 2], [1, 2, 1, 2]))
    assert once[1] < once[2] and close(twice, once, 1)


# %%
# HIDDEN
def test_every_image_counts(mended_gain, close):
    """Keeping only the images that plain CLIP got wrong hides every loss. Average over all images and wordings."""
    generator = np.random.default_rng(2)
    for share in 0.3, 0.7:
        plain = generator.random(900) < share
        wordings = plain ^ (generator.random((4, 900)) < np.array([[0.05], [0.1], [0.2], [0.4]]))
        assert close(mended_gain(wordings, plain)[0], 100 * (wordings.mean() - plain.mean()), 0.02)


# %%
# HIDDEN
def test_each_image_counts_once(mended_gain):
    """Outcomes on one image are not independent. Average over the wordings within each image, and then take the SE."""
    generator = np.random.default_rng(3)
    for shared, own in (0.2, 0.02), (0.02, 0.2):
        plain = generator.random(900) < 0.5
        wordings = plain ^ (generator.random(900) < shared) ^ (generator.random((6, 900)) < own)
        _, low, high = mended_gain(wordings, plain)
        assert 0.87 < (high - low) / (2 * 196 * (wordings.mean(0) - plain).std() / 30) < 1.13


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q6
# manual: true
# points: 3

# %% [markdown]
# ## 6. Plot it, and read it (3 points)
#
# Take the correct description against none. For the first n images, with n from 100 to 2,000, plot the half-width of
# the paired interval. Add the half-width that you would have if each method had been scored on n images of its own, and
# a line at the size of your gain. Use logarithmic axes.
#
# In at most 150 words, say what the slopes and the distance between the curves mean. About how many images would each
# design need to show your gain?
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | The plot shows what was asked, with labelled axes and units. | It has the right data, but a part or a label is missing. |
# | 1 | Explains the slope, and why pairing narrows the interval. | Explains only one of the two. |
# | 1 | Gives the number of images for each design, extending a line if need be. | Gives it for one design only. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
told, untold, sizes = outcomes(correct_text), outcomes(""), np.geomspace(100, 2000, 12).astype(int)
paired = np.array([np.ptp(paired_gain(told[:n], untold[:n])) / 2 for n in sizes])
unpaired = np.array([196 * np.sqrt((told[:n].var() + untold[:n].var()) / n) for n in sizes])
size = max(abs(correct_over_none[0]), 0.05)  # one image's worth, at least
plt.loglog(sizes, paired, "o-", label="paired")
plt.loglog(sizes, unpaired, "s-", label="unpaired")
plt.axhline(size, color="grey", label="the size of the gain")
plt.gca().set(xlabel="images", ylabel="half-width of the 95% interval (points)")
plt.legend()
for design, half in ("paired", paired[-1]), ("unpaired", unpaired[-1]):
    print(f"The {design} half-width is {half:.2f}, and the design needs about {2000 * (half / size) ** 2:,.0f} images.")
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# Both curves have a slope of −½, because a standard error falls with the square root of the sample. So halving an
# interval takes four times the images. The paired curve is lower by a constant factor. Pairing removes the images' own
# difficulty, so that only those on which the methods differ add variance. Each design shows the gain where its curve
# crosses the grey line, at the sizes printed above. Those sizes are rough, since the gain is itself an estimate.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q7
# manual: true
# points: 3

# %% [markdown]
# ## 7. An experiment of your own (3 points)
#
# Your colleague now says: "If the correct description raises accuracy, then CLIP uses what the description means."
# Think of a rival explanation, and design an experiment whose result would differ between the two. Each new description
# takes several seconds, so use at most six.
#
# Write down your prediction before you run it. Then report, in at most 200 words, what you did and what you found. A
# refuted prediction earns as much as a confirmed one.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | States a prediction, and the result that would refute it. | States a prediction that nothing could refute. |
# | 1 | The control differs from the correct description only in meaning, and is paired. | The control also differs in something else, such as length. |
# | 1 | Reports an interval and the sample size, and claims no more than they show. | Gives the numbers, but overstates them. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
controls = ["indeed", "anyway"]
for text in controls:
    print(f"{correct_text!r} over {text!r}:", np.round(paired_gain(outcomes(correct_text), outcomes(text)), 2))
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# This is one design of many. The rival explanation is that any word after the comma helps. If meaning matters, the
# correct description should beat each English word that says nothing about the picture. An interval wholly below zero
# would refute that, and one that includes zero leaves it open. The intervals above are paired, on 2,000 images. Two
# words are a small sample of all words, so the result does not cover the choice of control.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
