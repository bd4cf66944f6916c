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
#       [mean_embeddings, log_context_with_y, log_context_without_y, infer, roc_values, roc_placements,
#       mannwhitneyu, roc_auc_score, balanced_accuracy_score]
# ---

# %% [markdown]
# # Assignment 2: Inferring a factor
#
# **Goals.** Ask CLIP whether an image was altered, with the class and without it, and see what accuracy hides about the
# answer.
#
# **Prerequisites.** Marginal probability, the softmax, and the axes of an array. Read the book's chapters "The method"
# and "Can CLIP infer the context?" first.

# %%
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import torch

import pclip
import pclip.stats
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
# points: 2

# %% [markdown]
# ## 1. One vector for a value (2 points)
#
# A value has several descriptions. Given their prompts' embeddings, [descriptions, width], return the one vector that
# stands for the value (Eq. 4.1). Its dot product with an image must still be a cosine.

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
def test_descriptions_that_disagree(value_embedding, close):
    """The mean of two different unit vectors is shorter than either. That would lower all of this value's scores."""
    assert close(np.linalg.norm(value_embedding(np.eye(3)[:2])), 1)


# %%
# HIDDEN
def test_the_mean_is_normalised(value_embedding, close):
    """Average over the descriptions first, and then scale the mean to length one."""
    assert close(value_embedding(np.eye(4)[[0, 0, 3]]), np.array([2, 0, 0, 1]) / 5**0.5)
    assert close(value_embedding(np.array([[0.6, 0.8], [0.6, -0.8]])), [1, 0])


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 2

# %% [markdown]
# ## 2. With y (2 points)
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
def test_probabilities_are_summed(context_with_y, close):
    """Here e^score is 1 and 5 for one value, and 2 and 2 for the other. Sum those, and not the scores themselves."""
    assert close(context_with_y(np.log([[[1.0, 2.0], [5.0, 2.0]]]), 1.0), [[0.6, 0.4]])


# %%
# HIDDEN
def test_at_two_temperatures(context_with_y, close):
    """Divide by the temperature before you exponentiate. Then sum over the classes, and normalise over the values."""
    from scipy.special import softmax

    table = 25 + 3 * np.random.default_rng(0).normal(size=(4, 3, 3))
    for temperature in 1.0, 5.0:
        assert close(context_with_y(table, temperature), softmax(table / temperature, (1, 2)).sum(1))


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 2

# %% [markdown]
# ## 3. The ROC area (2 points)
#
# Given an array of evidence for the altered images and one for the others, return the probability that a random altered
# image has more evidence than a random unaltered one. A tie counts as a half. Do not call SciPy or scikit-learn.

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
def test_perfect_order_and_none(roc_area, close):
    """Perfect separation gives 1. If all the evidence is equal, every pair ties, which gives a half."""
    assert close([roc_area(np.array([3.0, 4.0]), np.arange(3.0)), roc_area(np.ones(2), np.ones(3))], [1, 0.5])


# %%
# HIDDEN
def test_many_ties(roc_area, close):
    """Compare every positive with every negative. A win counts 1, and a tie counts a half."""
    from scipy.stats import mannwhitneyu

    generator = np.random.default_rng(0)
    for shift in 1, -2:
        positive, negative = 1.0 * generator.integers(0, 5, 40) + shift, 1.0 * generator.integers(0, 5, 30)
        assert close(roc_area(positive, negative), mannwhitneyu(positive, negative).statistic / 1200)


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
# Find each image's probability of being altered, in two ways. *With y*, use `scores`. *Without y* (Eq. 5.3), use one
# vector for each value, made from prompts such as `a photo of a object, blurred.` The empty description gives `a photo
# of a object.` You will need `clip.encode_text` and `clip.logit_scale`. The cell after yours reports on both.

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION NO PROMPT
texts = [[f"a photo of a object{', ' + d if d else ''}." for d in each] for each in factor.values.values()]
generic = torch.stack([value_embedding(clip.encode_text(each)) for each in texts])
# END SOLUTION
with_y = context_with_y(scores)[:, 1].numpy()  # SOLUTION
without_y = (clip.logit_scale * images @ generic.T).softmax(1)[:, 1].numpy()  # SOLUTION

# %%
for name, p in ("with y", np.asarray(with_y)), ("without y", np.asarray(without_y)):
    area = roc_area(p[altered], p[~altered])
    print(f"{name}: right {np.mean((p > 0.5) == altered):.1%}, says altered {np.mean(p > 0.5):.1%}, area {area:.3f}")

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_probability_for_each_image(with_y, without_y):
    """Each should hold one probability for each image: that of the value "altered"."""
    assert np.shape(with_y) == np.shape(without_y) == (len(with_y),)
    assert 0 <= np.min([with_y, without_y]) < np.max([with_y, without_y]) <= 1


# %%
def test_without_y_is_not_flat(without_y):
    """Your probabilities are all close to a half. Cosines differ very little until they are scaled."""
    assert np.ptp(without_y) > 0.05


# %%
# HIDDEN
def test_with_y(with_y, classifier, images, close):
    """Take the column of the value "altered" from p(z | x), at temperature 1."""
    assert close(with_y, classifier.infer(images).log_context[:, 1].exp(), 0.01)


# %%
# HIDDEN
def test_without_y(without_y, classifier, images, close):
    """Average all of a value's prompts, scale the cosines, and take a softmax over the two values."""
    assert close(without_y, classifier.with_options(generic="object").infer(images).log_context[:, 1].exp(), 0.01)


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
# A colleague screens an archive in which about one image in ten is altered. Every image must get an answer, which is
# "altered" if its probability `p` is over a half. They want to report how far that answer is above chance, in points.
# Any answer that ignores the image should get 0, and a perfect one 50, whatever share of the archive is altered. Their
# analysis has two separate flaws. Find them, and write a version without them.


# %%
def colleagues_lead(p, truth):
    clear = np.abs(p - 0.5) > 0.1  # a value near a half is only noise
    return 100 * np.mean((p[clear] > 0.5) == truth[clear]) - 50


# %% [raw]
# # BEGIN SOLUTION


# %%
def mended_lead(p, truth):
    # BEGIN SOLUTION
    # The hard images must not be dropped. And plain accuracy rewards always giving the common answer.
    right = (p > 0.5) == truth
    return 50 * (right[truth].mean() + right[~truth].mean()) - 50
    # END SOLUTION


# %%
archive = ~altered | (np.arange(len(altered)) % 9 == 0)
screened = np.asarray(with_y)[archive], altered[archive]
print(f"Your colleague's lead is {colleagues_lead(*screened):.1f}, and yours is {mended_lead(*screened):.1f}.")

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_lazy_answer(mended_lead, close):
    """Calling every image unaltered should get 0, and a perfect answer 50. How could both kinds count equally?"""
    truth = np.arange(20) < 2
    assert close([mended_lead(np.full(20, 0.01), truth), mended_lead(0.01 + 0.98 * truth, truth)], [0, 50])


# %%
def test_hesitant_mistakes(mended_lead):
    """Half of these answers are hesitant and wrong, so the lead cannot be perfect. Which images are being scored?"""
    assert mended_lead(np.array([0.9, 0.45, 0.1, 0.55]), np.array([True, True, False, False])) < 49


# %%
# HIDDEN
def test_rare_and_common_count_equally(mended_lead, close):
    """Chance is 50% only for balanced accuracy: the mean of the accuracies on altered and on unaltered images."""
    truth = np.arange(100) < 10
    for found, false_alarms in (6, 9), (10, 45), (0, 0):
        said = (np.arange(100) < found) | (np.arange(100) >= 100 - false_alarms)
        assert close(mended_lead(0.02 + 0.96 * said, truth), 50 * (found / 10 - false_alarms / 90), 0.01)


# %%
# HIDDEN
def test_no_image_is_dropped(mended_lead, close):
    """Leaving out the images near a half leaves out most of the mistakes."""
    generator, truth = np.random.default_rng(0), np.arange(400) % 2 == 0
    for shift in 0.1, 0.3:
        p = (0.5 + shift * (truth - 0.5) + 0.15 * generator.normal(size=400)).clip(0.01, 0.99)
        assert close(mended_lead(p, truth), 100 * np.mean((p > 0.5) == truth) - 50, 0.01)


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
# For each of the two ways, plot a histogram of the probabilities of the altered images over one of the unaltered
# images, and mark the threshold.
#
# In at most 150 words, say what in the plot decides the ROC area, and what else decides the accuracy. For each way, are
# its mistakes mostly due to the order of the images or to the place of the threshold?
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | The plot shows what was asked, with labelled axes and units. | It has the right data, but a part or a label is missing. |
# | 1 | Ties the ROC area to the overlap, and the accuracy also to the threshold. | Explains only one of the two. |
# | 1 | Diagnoses both ways from the plot and the share called altered. | Diagnoses one, or does not use the plot. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
figure, panels = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
for axes, name, p in zip(panels, ("with y", "without y"), (with_y, without_y), strict=True):
    axes.hist(p[altered], np.linspace(0, 1, 41), alpha=0.6, label="altered")
    axes.hist(p[~altered], np.linspace(0, 1, 41), alpha=0.6, label="unaltered")
    axes.axvline(0.5, color="black", label="threshold")
    axes.set(title=name, xlabel="probability of being altered", ylabel="images")
    best = max(np.mean((p > threshold) == altered) for threshold in np.quantile(p, np.linspace(0, 1, 101)))
    print(f"{name}: right {np.mean((p > 0.5) == altered):.1%}, and {best:.1%} at the best threshold")
panels[0].legend()
plt.show()
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# The ROC area depends only on how far the two histograms overlap. Accuracy also needs the threshold to lie between
# them. A description that is a likelier caption for any image moves both histograms the same way, which shows as a
# share called altered that is far from a half. The gap between each pair of accuracies above is due to the threshold,
# and the mistakes that remain at the best threshold are due to the order.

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
# Propose a way to make the inference more accurate that uses no labels. You might move the threshold, or reword the
# descriptions. Name the assumption that it rests on. Test it on these images, and also on a set that you make so that
# the assumption fails. You may use `pclip.stats.paired_gain`.
#
# Write down your prediction before you run it. Then report, in at most 200 words, what you did and what you found. A
# refuted prediction earns as much as a confirmed one.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | States a prediction, and the result that would refute it. | States a prediction that nothing could refute. |
# | 1 | Uses no labels, and is also tested where its assumption fails. | Uses no labels, but is tested only where it should work. |
# | 1 | Reports an interval and the sample size, and claims no more than they show. | Gives the numbers, but overstates them. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
for name, kept in ("half are altered", np.ones(len(altered), bool)), ("a tenth are altered", archive):
    p, truth = without_y[kept], altered[kept]
    gain = pclip.stats.paired_gain((p > np.median(p)) == truth, (p > 0.5) == truth)
    print(f"When {name}, the median gains {gain.value:.1f} ({gain.low:.1f} to {gain.high:.1f}) on {gain.n:,} images.")
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# This is one design of many. Putting the threshold at the median needs no labels, but assumes that half of the images
# are altered. The prediction is that it raises accuracy when that is so, and an interval below zero would refute it.
# When a tenth are altered it must still call half of them altered, so its accuracy cannot exceed about 60%. It can then
# gain only if the usual threshold was worse still. It also makes each answer depend on the other images.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
