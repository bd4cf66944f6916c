# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 2: Inferring a factor
#
# **Goals.** Ask CLIP whether an image was altered, with the class and without it, and see what accuracy hides about the
# answer.
#
# **Prerequisites.** Marginal probability, the softmax, and torch's axes. Read the book's chapters "The method" and "Can
# CLIP infer the context?" first.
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
plain, changed = (pclip.load_data("imagenet", "ViT-B-16", transform=t) for t in ("none", factor.name))
clip = plain.clip

altered = rng.permutation(len(plain.embeddings)) % 2 == 1  # the truth, for each image
images = torch.where(torch.tensor(altered)[:, None], changed.embeddings, plain.embeddings)

classifier = pclip.Classifier(clip, plain.classes, [factor], allow_duplicates=True)
scores = classifier.scores(images)  # [images, classes, 2], with the logit scale in. Value 1 is "altered".
print(f"Half of your {len(images):,} images were altered by {factor.name}.", *factor.values.values(), sep="\n")

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 3

# %% [markdown]
# ## 1. One vector for a value (3 points)
#
# A value has several descriptions. Given their prompts' embeddings, [descriptions, width], return the one unit vector
# that stands for the value (Eq. 4.1).

# %% [raw]
# # BEGIN SOLUTION


# %%
def value_embedding(embeddings):
    # BEGIN SOLUTION
    return embeddings.mean(0) / embeddings.mean(0).norm()
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_one_description_stands_for_itself(value_embedding, torch):
    assert torch.allclose(value_embedding(torch.tensor([[0.6, 0.8]])), torch.tensor([0.6, 0.8]))


test_one_description_stands_for_itself(value_embedding, torch)  # IGNORE


# %%
# HIDDEN
def test_the_mean_is_normalised(value_embedding, torch):
    assert torch.allclose(value_embedding(torch.eye(4)[[0, 0, 3]]), torch.tensor([2.0, 0, 0, 1]) / 5**0.5)


test_the_mean_is_normalised(value_embedding, torch)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 4

# %% [markdown]
# ## 2. With y (4 points)
#
# From `scores`, [images, classes, values], return $p(z \mid x)$ as [images, values], by summing the classes out (Eq.
# 5.2). Divide the scores by the temperature first.

# %% [raw]
# # BEGIN SOLUTION


# %%
def context_with_y(scores, temperature=1.0):
    # BEGIN SOLUTION
    return (scores / temperature).logsumexp(1).softmax(1)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_equal_scores_say_nothing(context_with_y, torch):
    assert torch.allclose(context_with_y(torch.zeros(5, 2, 2)), torch.full((5, 2), 0.5))


test_equal_scores_say_nothing(context_with_y, torch)  # IGNORE


# %%
# HIDDEN
def test_against_the_library(context_with_y, torch):
    from pclip.inference import log_context_with_y

    table = 25 + 3 * torch.randn(4, 3, 3, generator=torch.Generator().manual_seed(0))
    for t in 1.0, 5.0:
        assert torch.allclose(context_with_y(table, t), log_context_with_y(table, t).exp(), atol=1e-5)


test_against_the_library(context_with_y, torch)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 3

# %% [markdown]
# ## 3. The ROC area (3 points)
#
# Given an array of evidence for the altered images and one for the others, return the probability that a random altered
# image has more evidence than a random unaltered one. A tie counts as a half.

# %% [raw]
# # BEGIN SOLUTION


# %%
def roc_area(positive, negative):
    # BEGIN SOLUTION
    return float((np.sign(np.subtract.outer(positive, negative)).mean() + 1) / 2)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_perfect_separation(roc_area, np):
    assert roc_area(np.array([3.0, 4.0]), np.array([0.0, 1.0, 2.0])) == 1


test_perfect_separation(roc_area, np)  # IGNORE


# %%
# HIDDEN
def test_against_mann_and_whitney(roc_area, np):
    from scipy.stats import mannwhitneyu

    generator = np.random.default_rng(0)
    positive, negative = generator.integers(1, 6, 40).astype(float), generator.integers(0, 5, 30).astype(float)
    assert np.isclose(roc_area(positive, negative), mannwhitneyu(positive, negative).statistic / 1200)


test_against_mann_and_whitney(roc_area, np)  # IGNORE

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
# Find each image's probability of being altered, as a NumPy array, in two ways. *With y*, use `scores`. *Without y*
# (Eq. 5.3), use one vector for each value, made from prompts such as `a photo of a object, blurred.` The empty
# description gives `a photo of a object.` The lines below then report on both.

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION NO PROMPT
texts = [[f"a photo of a object{', ' * bool(d)}{d}." for d in each] for each in factor.values.values()]
generic = torch.stack([value_embedding(clip.encode_text(each)) for each in texts])
# END SOLUTION
with_y = context_with_y(scores)[:, 1].numpy()  # SOLUTION
without_y = (clip.logit_scale * images @ generic.T).softmax(1)[:, 1].numpy()  # SOLUTION

for name, p in ("with y", with_y), ("without y", without_y):
    area = roc_area(p[altered], p[~altered])
    print(f"{name}: right {np.mean((p > 0.5) == altered):.1%}, says altered {np.mean(p > 0.5):.1%}, area {area:.3f}")

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_probability_for_each_image(with_y, without_y, altered):
    assert with_y.shape == without_y.shape == altered.shape
    assert 0 <= min(with_y.min(), without_y.min()) <= max(with_y.max(), without_y.max()) <= 1


test_a_probability_for_each_image(with_y, without_y, altered)  # IGNORE


# %%
# HIDDEN
def test_against_the_classifier(with_y, without_y, classifier, images, np):
    for found, generic in (with_y, None), (without_y, "object"):
        expected = classifier.with_options(generic=generic).infer(images).log_context[:, 1].exp()
        assert np.allclose(found, expected.numpy(), atol=0.01)


test_against_the_classifier(with_y, without_y, classifier, images, np)  # IGNORE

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
# Does CLIP perceive your factor? Answer in at most 250 words, with an interval for each accuracy. Explain how a method
# can have a high ROC area and a poor accuracy, and whether it happened to you. Could you repair that without labels?
#
# | Points | Rubric |
# |---|---|
# | 2 | Gives both accuracies with intervals and the sample size, and compares them with chance. |
# | 2 | Tells ranking from calibration, using the ROC area and the share called altered. |
# | 2 | Proposes a repair, and names the assumption that it needs. |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# On 2,500 images an accuracy is uncertain by at most 2 points, and chance is 50%. The ROC area asks only whether
# altered images rank higher. Accuracy also needs the threshold in the right place, and a description that is a likelier
# caption for any image shifts it. A share called altered that is far from a half shows this.
#
# Thresholding at the median would repair it with no labels, but assumes that half of the images are altered, and makes
# each answer depend on the other images.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
