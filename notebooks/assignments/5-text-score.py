# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   pclip:
#     model: ViT-B-32
#     datasets: [cub]
#     library:
#       [textspace, nearest_distance, nearest_class, margin, recognition, agreement, consistency, compactness,
#       familiarity, spearmanr, rankdata]
# ---

# %% [markdown]
# # Assignment 5: Invent a text-space score
#
# **Goals.** Predict each class's accuracy from its prompts alone, and show that your idea knows something that the
# obvious one does not.
#
# **Prerequisites.** Cosine similarity, ranks and correlation. Read the book's chapters "The method" and "Can text alone
# predict accuracy?" first.

# %%
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import torch

import pclip
from pclip import stats
from pclip.datasets.descriptions import read_descriptions
from pclip.study.class_scores import Space

data = pclip.load_data("cub", "ViT-B-32")
space = Space(data.clip, data.classes, "bird")
plain = space.plain  # [species, width]: "a photo of a Blue Jay"
described = torch.stack(space.described(read_descriptions("model-written")))  # [species, 8, width]: "... with a crest"

right = (data.embeddings @ plain.T).argmax(1).numpy() == data.labels
accuracy = np.bincount(data.labels, right) / np.bincount(data.labels)  # of each species
design, unseen = np.split(np.random.default_rng(seed).permutation(len(plain)), 2)  # indices of species
print(f"{len(design)} species to design with, and {len(unseen)} to test on. The descriptions are model-written.")

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 2

# %% [markdown]
# ## 1. The baseline (2 points)
#
# Given unit rows, [classes, width], return for each class one minus its cosine to the nearest *other* class.

# %% [raw]
# # BEGIN SOLUTION


# %%
def nearest_distance(plain):
    # BEGIN SOLUTION
    cosines = np.asarray(plain @ plain.T)
    return 1 - np.where(np.eye(len(plain)), -np.inf, cosines).max(1)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_class_is_not_its_own_neighbour(nearest_distance, close):
    """Every class has a cosine of 1 with itself, which must not count."""
    assert close(nearest_distance(np.array([[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]])), [0.4, 0.2, 0.2])


# %%
# HIDDEN
def test_neighbours_may_be_opposite_or_identical(nearest_distance, close):
    """Leave a class out by its position. A cosine may be negative, and two classes may have the same prompt."""
    rows = np.array([[1.0, 0], [-0.6, 0.8], [-0.6, 0.8], [-0.6, -0.8]])
    assert close(nearest_distance(rows), [1.6, 0, 0, 1.28])


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 2

# %% [markdown]
# ## 2. Spearman's correlation (2 points)
#
# Return Pearson's correlation of the ranks of two arrays. Many species have the same accuracy, so values that tie must
# share their mean rank. Do not call SciPy or pandas.

# %% [raw]
# # BEGIN SOLUTION


# %%
def spearman(x, y):
    # BEGIN SOLUTION
    ranks = [np.sign(np.subtract.outer(values, values)).sum(1) for values in (x, y)]  # up to a shift and a scale
    return float(np.corrcoef(*ranks)[0, 1])
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_only_the_order_matters(spearman, close):
    """One of these rises whenever the other falls, so the result is −1, however uneven the steps."""
    assert close(spearman(np.array([1.0, 2, 30]), np.array([5.0, 4, -9])), -1)


# %%
def test_a_tie(spearman, close):
    """The ranks of 7, 7 and 9 are 1.5, 1.5 and 3. Sorting twice would break the tie by position."""
    assert close(spearman(np.array([7.0, 7, 9]), np.array([1.0, 2, 3])), 0.866, 1e-3)


# %%
# HIDDEN
def test_many_ties(spearman, close):
    """Give tied values their mean rank, in both arrays, and then take Pearson's correlation."""
    from scipy.stats import spearmanr

    for x, y in np.random.default_rng(0).integers(0, 4, (2, 2, 30)) ** 3.0:
        assert close(spearman(x, y), spearmanr(x, y).statistic)


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 4

# %% [markdown]
# ## 3. Your score (4 points)
#
# Invent a score that is higher for easier classes, and return it as [classes]. It gets `plain` and `described` for any
# number of classes, and nothing else: no image and no accuracy. Try ideas against `accuracy[design]` only.
#
# No single coordinate of an embedding means anything, since rotating all embeddings together leaves CLIP's answers as
# they are. So your score must not change under such a rotation. Anything built from dot products and lengths will do.
#
# Your score may resemble the baseline as closely as you like, but it must add to it. The measure is the *partial*
# correlation with accuracy, with the baseline held fixed. `stats.correlation(score, accuracy, ranks=True,
# given=baseline)` gives it. The hidden test asks for over 0.2 on all 200 species, and for a plain Spearman correlation
# over 0.2 on the unseen ones.

# %% [raw]
# # BEGIN SOLUTION


# %%
def my_score(plain, described):
    # BEGIN SOLUTION
    logits = 20 * np.asarray(described @ plain.T)  # each description, classified as if it were an image
    own = logits[np.arange(len(plain)), :, np.arange(len(plain))]
    return (own - np.log(np.exp(logits).sum(2))).mean(1)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_it_depends_only_on_the_geometry(my_score, close):
    """Reordering the classes should only reorder the scores, and a rotation should change nothing."""
    generator = np.random.default_rng(0)
    vectors = 2 + generator.normal(size=(40, 1, 16)) + 0.3 * generator.normal(size=(40, 9, 16))
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    turned = vectors[::-1] @ np.linalg.qr(generator.normal(size=(16, 16))).Q
    first, second = (np.asarray(my_score(each[:, 0], each[:, 1:]), float) for each in (vectors, turned))
    assert first.shape == (40,) and first.std() > 0 and close(second[::-1], first, 0.02 * first.std())


# %%
# HIDDEN
def test_it_adds_to_the_baseline(my_score, plain, described, accuracy, unseen, close):
    """The score must survive a rotation, and predict what the nearest class does not. What else makes a class hard?"""
    from pclip import stats, textspace

    generator = np.random.default_rng(0)
    order, turn = generator.permutation(len(plain)), np.linalg.qr(generator.normal(size=(plain.shape[1],) * 2)).Q
    vectors = plain.double().numpy(), described.double().numpy()
    score = np.asarray(my_score(*vectors), float)
    assert close(my_score(*(each[order] @ turn for each in vectors)), score[order], 0.02 * score.std())
    assert stats.correlation(score, accuracy, ranks=True, given=textspace.nearest_distance(plain)).value > 0.2
    assert stats.correlation(score[unseen], accuracy[unseen], ranks=True).value > 0.2


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q4
# points: 2

# %% [markdown]
# ## 4. The experiment (2 points)
#
# Find three Spearman correlations with accuracy. Look at the unseen species only now.

# %% [raw]
# # BEGIN SOLUTION

# %%
mine, baseline = np.asarray(my_score(plain, described)), np.asarray(nearest_distance(plain))
mine_on_design = spearman(mine[design], accuracy[design])  # SOLUTION
mine_on_unseen = spearman(mine[unseen], accuracy[unseen])  # SOLUTION
baseline_on_unseen = spearman(baseline[unseen], accuracy[unseen])  # SOLUTION

print(np.round([mine_on_design, mine_on_unseen, baseline_on_unseen], 3))
beyond = stats.correlation(mine[unseen], accuracy[unseen], ranks=True, given=baseline[unseen])
print(f"Beyond the baseline, on the unseen species: {beyond.value:.2f} ({beyond.low:.2f} to {beyond.high:.2f})")

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_they_are_three_correlations(mine_on_design, mine_on_unseen, baseline_on_unseen):
    """Each is one number from −1 to 1. The first two use different species, so they should differ."""
    assert all(-1 <= value <= 1 for value in (mine_on_design, mine_on_unseen, baseline_on_unseen))
    assert mine_on_design != mine_on_unseen


# %%
# HIDDEN
def test_the_three(mine_on_design, mine_on_unseen, baseline_on_unseen, mine, plain, accuracy, design, unseen, close):
    """Take the same species from the score and from the accuracies."""
    from scipy.stats import spearmanr

    from pclip.textspace import nearest_distance

    cases = (mine, design), (mine, unseen), (nearest_distance(plain), unseen)
    expected = [spearmanr(np.asarray(score)[some], accuracy[some]).statistic for score, some in cases]
    assert close([mine_on_design, mine_on_unseen, baseline_on_unseen], expected, 0.005)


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
# A colleague checks how well the baseline ranks some of the species, whose positions are `chosen`. `plain` and
# `accuracy` cover all the species, and each accuracy was measured with all of them on offer. Their analysis has two
# separate flaws. Find them, and write a version without them.


# %%
def colleagues_check(plain, accuracy, chosen):
    distances, shares = np.asarray(nearest_distance(plain[chosen])), accuracy[chosen]
    usable = shares > 0  # a species that is never right must be mislabelled
    return spearman(distances[usable], shares[usable])


# %% [raw]
# # BEGIN SOLUTION


# %%
def mended_check(plain, accuracy, chosen):
    # BEGIN SOLUTION
    # A species that was not chosen can still be the nearest rival. And the failures are what we set out to predict.
    return spearman(nearest_distance(plain)[chosen], accuracy[chosen])
    # END SOLUTION


# %%
theirs, yours = colleagues_check(plain, accuracy, unseen), mended_check(plain, accuracy, unseen)
print(f"Your colleague finds {theirs:.2f}, and you find {yours:.2f}.")

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_rival_that_was_not_chosen(mended_check, close):
    """The first of these classes is hard because of the last, which was not chosen. Who can be a neighbour?"""
    angles = np.array([0.0, 1.0, 1.4, 2.2, 0.1])
    plain = np.column_stack([np.cos(angles), np.sin(angles)])
    assert close(mended_check(plain, np.array([0.1, 0.5, 0.5, 0.9, 0.1]), np.array([0, 1, 3])), 1)


# %%
def test_a_surprising_failure(mended_check):
    """The most distinctive of these classes is never right, which should count against the baseline."""
    angles = np.array([0.0, 0.1, 0.4, 0.9, 2.5])
    plain = np.column_stack([np.cos(angles), np.sin(angles)])
    assert mended_check(plain, np.array([0.2, 0.2, 0.5, 0.9, 0.0]), np.arange(5)) < 0.5


# %%
# HIDDEN
def test_all_species_are_neighbours(mended_check, plain, accuracy, close):
    """Find the distances among all the species, and choose the rows afterwards."""
    from scipy.stats import spearmanr

    from pclip.textspace import nearest_distance

    for chosen in np.arange(0, 200, 4), np.arange(1, 200, 7):
        expected = spearmanr(nearest_distance(plain).numpy()[chosen], accuracy[chosen]).statistic
        assert close(mended_check(plain.double().numpy(), 0.2 + accuracy / 2, chosen), expected, 0.02)


# %%
# HIDDEN
def test_no_species_is_dropped(mended_check, plain, accuracy, close):
    """Choosing species by their accuracy changes the very correlation that is being measured."""
    from scipy.stats import spearmanr

    from pclip.textspace import nearest_distance

    distances = nearest_distance(plain).numpy()
    for failed in distances > np.quantile(distances, 0.8), distances < np.quantile(distances, 0.3):
        shares = np.where(failed, 0, accuracy)
        expected = spearmanr(distances, shares).statistic
        assert close(mended_check(plain.double().numpy(), shares, np.arange(200)), expected, 0.01)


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
# For the unseen species, plot accuracy against your score. Write the names, from `data.classes`, of the three species
# that your score overrates most.
#
# In at most 150 words, explain the idea behind your score, and say whether you have shown that it adds to the baseline.
# What could make those three species hard, that text alone cannot see?
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | The plot shows what was asked, with labelled axes and units. | It has the right data, but a part or a label is missing. |
# | 1 | Motivates the score, and judges it by an interval on the unseen species. | Compares two values without an interval. |
# | 1 | Gives a cause of failure that fits the named species. | Gives a cause without regard to the plot. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
overrated = mine[unseen].argsort().argsort() - accuracy[unseen].argsort().argsort()
plt.scatter(mine[unseen], 100 * accuracy[unseen], s=12)
for i in unseen[overrated.argsort()[-3:]]:
    plt.scatter(mine[i], 100 * accuracy[i], label=data.classes[i])
plt.legend(title="most overrated")
plt.gca().set(xlabel="mean log probability of the right class, for descriptions", ylabel="accuracy (%)")
plt.show()
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A classifier errs when other prompts are nearer, so this score treats each description as a stand-in image, and counts
# every rival and not only the nearest. It adds to the baseline if the interval of the partial correlation in question 4
# is above zero. An overrated species has a distinctive name. It can still be hard if CLIP never learnt what that name
# looks like, or if the bird looks like one with a quite different name. Neither shows in the text.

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
# Why does your score work? Name the ingredient that you believe matters. Design a control that removes only that
# ingredient, and compare the two on the unseen species. `stats.spearman_gain` gives a paired interval. Say how many
# scores you tried in question 3.
#
# Write down your prediction before you run it. Then report, in at most 200 words, what you did and what you found. A
# refuted prediction earns as much as a confirmed one.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | States a prediction, and the result that would refute it. | States a prediction that nothing could refute. |
# | 1 | The control removes one ingredient, and is paired on the unseen species. | The control changes several things, or uses the design species. |
# | 1 | Reports an interval and the sample size, and claims no more than they show. | Gives the numbers, but overstates them. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
bare = my_score(plain, plain[:, None])  # the same formula, with each name as its own only description
gain = stats.spearman_gain(mine[unseen], bare[unseen], accuracy[unseen])
print(f"The descriptions add {gain.value:.2f} ({gain.low:.2f} to {gain.high:.2f}), on {gain.n} species.")
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# This is one design of many. The score differs from the baseline in two ways: it counts all rivals, and it uses
# descriptions. The control keeps the first and removes the second. If the descriptions matter, the paired gain should
# be positive, and an interval that ends near zero or below would refute that. The interval above is from resampling 100
# species. It does not cover the choice of descriptions, which one model wrote.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
