# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 1: Conditioning, and paired tests
#
# **Goals.** Build a zero-shot classifier from embeddings, tell it how an image was altered, and decide with a paired
# interval whether that helped.
#
# **Prerequisites.** Dot products, the softmax, and the standard error of a mean. Read the book's chapters "The method"
# and "Does knowing the context help?" first.
#
# **How to work.** Allow about two hours. Replace each `...`, using NumPy and torch but not `pclip`'s own version of
# what you are asked to write. The `grader.check` cells run a few public tests, and hidden ones follow when you hand
# this notebook in. Code earns 14 points and the written question 6. You need no data set, and the first run downloads
# one model.
#
# The seed chooses your cohort's variant. Leave it as it is.

# %%
seed = 0

# %%
import numpy as np
import torch

import pclip
from pclip.datasets.vocabularies import read_vocabulary

rng = np.random.default_rng(seed)
factor = list(read_vocabulary("transforms").values())[rng.integers(13)]
wrong_text, correct_text = (descriptions[1] for descriptions in factor.values.values())

data = pclip.load_data("imagenet", "ViT-B-16", transform=factor.name)
rows = rng.choice(len(data), 2000, replace=False)
clip, images, labels, names = data.clip, data.embeddings[rows], data.labels[rows], data.classes
print(f"Your {len(images):,} images were altered by {factor.name}. Correct: {correct_text!r}. Wrong: {wrong_text!r}.")

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 2

# %% [markdown]
# ## 1. Prompts (2 points)
#
# A prompt is `a photo of a`, the class's name, a comma and the description if there is one, and a full stop.

# %% [raw]
# # BEGIN SOLUTION


# %%
def make_prompt(name, description):
    # BEGIN SOLUTION
    return f"a photo of a {name}, {description}." if description else f"a photo of a {name}."
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_description(make_prompt):
    assert make_prompt("cat", "blurred") == "a photo of a cat, blurred."


test_a_description(make_prompt)  # IGNORE


# %%
# HIDDEN
def test_no_description_leaves_no_comma(make_prompt):
    assert make_prompt("sea lion", "") == "a photo of a sea lion."


test_no_description_leaves_no_comma(make_prompt)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 4

# %% [markdown]
# ## 2. The class given the context (4 points)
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
def test_each_image_has_a_distribution(class_probabilities, torch):
    found = class_probabilities(torch.eye(3)[:2], torch.eye(3), 100.0)
    assert torch.allclose(found.sum(1), torch.ones(2))


test_each_image_has_a_distribution(class_probabilities, torch)  # IGNORE


# %%
# HIDDEN
def test_against_the_library(class_probabilities, images, torch):
    from pclip import inference

    for scale in 100.0, 7.0:
        scores = inference.clip_scores(images[:9], images[9:18, None], scale)
        expected = inference.log_class_given_context(scores)[..., 0].exp()
        assert torch.allclose(class_probabilities(images[:9], images[9:18], scale), expected, atol=1e-4)


test_against_the_library(class_probabilities, images, torch)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 4

# %% [markdown]
# ## 3. A paired interval (4 points)
#
# `first` and `second` are arrays of booleans: whether each of two methods was right on each of the *same* images. Take
# the difference on each image, which is −1, 0 or 1. Return its mean and the ends of its 95% interval, the mean ± 1.96
# standard errors, all in percentage points. Use the sample standard deviation.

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
def test_the_mean_is_in_points(paired_gain, np):
    gain, low, high = paired_gain(np.array([True, True, False, True]), np.array([True, False, False, False]))
    assert low < gain == 50 < high


test_the_mean_is_in_points(paired_gain, np)  # IGNORE


# %%
# HIDDEN
def test_the_interval_is_paired(paired_gain, np):
    from scipy.stats import ttest_rel

    generator = np.random.default_rng(1)
    first = generator.random(3000) < 0.6
    second = first ^ (generator.random(3000) < 0.05)
    expected = ttest_rel(100.0 * first, 100.0 * second).confidence_interval()
    assert np.allclose(paired_gain(first, second)[1:], expected, atol=0.005)


test_the_interval_is_paired(paired_gain, np)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q4
# points: 4

# %% [markdown]
# ## 4. The experiment (4 points)
#
# Classify `images` three times: with no description, with `wrong_text` and with `correct_text`. `clip.encode_text`
# takes a list of prompts, and `clip.logit_scale` is the scale. Set each variable to a result of `paired_gain`.

# %% [raw]
# # BEGIN SOLUTION


# %%
# BEGIN SOLUTION NO PROMPT
def outcomes(description):
    prompts = clip.encode_text([make_prompt(name, description) for name in names])
    return class_probabilities(images, prompts, clip.logit_scale).argmax(1).numpy() == labels


# END SOLUTION
correct_over_none = paired_gain(outcomes(correct_text), outcomes(""))  # SOLUTION
wrong_over_none = paired_gain(outcomes(wrong_text), outcomes(""))  # SOLUTION
correct_over_wrong = paired_gain(outcomes(correct_text), outcomes(wrong_text))  # SOLUTION
print(correct_over_none, wrong_over_none, correct_over_wrong, sep="\n")

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_the_gains_add_up(correct_over_none, wrong_over_none, correct_over_wrong):
    assert abs(correct_over_none[0] - wrong_over_none[0] - correct_over_wrong[0]) < 1e-3


test_the_gains_add_up(correct_over_none, wrong_over_none, correct_over_wrong)  # IGNORE


# %%
# HIDDEN
def test_the_gains(correct_over_none, wrong_over_none, clip, names, images, labels, factor):
    from pclip import Classifier, stats

    wrong, correct = (descriptions[1] for descriptions in factor.values.values())
    classifier = Classifier(clip, names, {"said": ["", correct, wrong]}, allow_duplicates=True)
    none, *others = classifier.scores(images).argmax(1).T.numpy() == labels
    for found, outcomes in zip((correct_over_none, wrong_over_none), others, strict=True):
        expected = stats.paired_gain(outcomes, none)
        assert all(abs(ours - theirs) < 0.12 for ours, theirs in zip(found, expected[:3], strict=True))


test_the_gains(correct_over_none, wrong_over_none, clip, names, images, labels, factor)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q5
# manual: true
# points: 6

# %% [markdown]
# ## 5. Written question (6 points)
#
# A colleague says: "The correct description raised accuracy, so CLIP uses what the description means." Answer in at
# most 250 words, from your own three results. Say also how wide your first interval would be if the two methods had
# been scored on different images.
#
# | Points | Rubric |
# |---|---|
# | 2 | States the three gains with their intervals and sample size, and reads each correctly. |
# | 2 | Says which comparison bears on meaning, and proposes one more control. |
# | 2 | Works out the unpaired width, and explains why pairing narrows it. |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A gain over no description shows only that the longer prompt helped. Meaning is tested by the correct description
# against the wrong one, and only if that interval excludes zero. An interval that includes zero is no proof of no
# effect. Random text of the same length would be a further control.
#
# Unpaired, the half-width is 196 × √(2p(1 − p)/2,000) points, which is about 3 for an accuracy p near a half. Pairing
# removes the images' own difficulty: only those on which the methods differ add variance.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
