# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 5: Invent a text-space score
#
# **Goals.** Predict each class's accuracy from its prompts alone, and test your idea on classes that played no part in
# choosing it.
#
# **Prerequisites.** Cosine similarity, ranks and correlation. Read the book's chapters "The method" and "Can text
# alone predict accuracy?" first.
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
# points: 3

# %% [markdown]
# ## 1. The baseline (3 points)
#
# Given unit rows, [classes, width], return for each class one minus its cosine to the nearest *other* class.

# %% [raw]
# # BEGIN SOLUTION


# %%
def nearest_distance(plain):
    # BEGIN SOLUTION
    return 1 - (plain @ plain.T).fill_diagonal_(-1).amax(1)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_class_is_not_its_own_neighbour(nearest_distance, torch):
    assert torch.allclose(nearest_distance(torch.eye(3)), torch.ones(3))


test_a_class_is_not_its_own_neighbour(nearest_distance, torch)  # IGNORE


# %%
# HIDDEN
def test_neighbours_may_be_opposite_or_identical(nearest_distance, torch):
    rows = torch.tensor([[1.0, 0], [-0.6, 0.8], [-0.6, 0.8], [-0.6, -0.8]])
    assert torch.allclose(nearest_distance(rows), torch.tensor([1.6, 0, 0, 1.28]), atol=1e-5)


test_neighbours_may_be_opposite_or_identical(nearest_distance, torch)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 3

# %% [markdown]
# ## 2. Spearman's correlation (3 points)
#
# Return Pearson's correlation of the ranks of two NumPy arrays. Many species have the same accuracy, so values that tie
# must share their mean rank. Do not call SciPy.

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
def test_only_the_order_matters(spearman, np):
    assert np.isclose(spearman(np.array([1.0, 2, 30]), np.array([5.0, 4, -9])), -1)


test_only_the_order_matters(spearman, np)  # IGNORE


# %%
# HIDDEN
def test_ties(spearman, np):
    from scipy.stats import spearmanr

    x, y = np.random.default_rng(0).integers(0, 4, (2, 30)).astype(float)
    assert np.isclose(spearman(x, y), spearmanr(x, y).statistic)


test_ties(spearman, np)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 5

# %% [markdown]
# ## 3. Your score (5 points)
#
# Invent a score that is higher for easier classes. It gets `plain` and `described` for any number of classes, and
# nothing else: no image and no accuracy. Return a tensor, [classes]. Try ideas against `accuracy[design]` only.
#
# The hidden tests ask for a Spearman correlation above 0.2 on the unseen species, and for a ranking that is not just
# the baseline's: their correlation must be under 0.97.

# %% [raw]
# # BEGIN SOLUTION


# %%
def my_score(plain, described):
    # BEGIN SOLUTION
    cosines = described @ plain.T  # each description, classified as if it were an image
    own = torch.eye(len(plain), dtype=torch.bool)[:, None]
    return ((cosines * own).sum(2) - cosines.masked_fill(own, -1).amax(2)).mean(1)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_it_uses_only_its_arguments(my_score, plain, described, torch):
    forwards, backwards = my_score(plain[:30], described[:30]), my_score(plain[:30].flip(0), described[:30].flip(0))
    assert forwards.shape == (30,)
    assert forwards.std() > 0
    assert torch.allclose(forwards, backwards.flip(0), atol=1e-4)


test_it_uses_only_its_arguments(my_score, plain, described, torch)  # IGNORE


# %%
# HIDDEN
def test_it_predicts_unseen_species(my_score, plain, described, accuracy, unseen):
    from scipy.stats import spearmanr

    score = my_score(plain.flip(0), described.flip(0)).flip(0).numpy()
    assert spearmanr(score[unseen], accuracy[unseen]).statistic > 0.2


test_it_predicts_unseen_species(my_score, plain, described, accuracy, unseen)  # IGNORE


# %%
# HIDDEN
def test_it_is_new(my_score, plain, described):
    from scipy.stats import spearmanr

    from pclip.textspace import nearest_distance

    assert abs(spearmanr(my_score(plain, described), nearest_distance(plain)).statistic) < 0.97


test_it_is_new(my_score, plain, described)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q4
# points: 3

# %% [markdown]
# ## 4. The experiment (3 points)
#
# Compute both scores over all 200 species, since any of them can be a neighbour. Then find three Spearman correlations
# with accuracy. Look at the unseen species only now.

# %% [raw]
# # BEGIN SOLUTION

# %%
mine, baseline = my_score(plain, described).numpy(), nearest_distance(plain).numpy()
mine_on_design = spearman(mine[design], accuracy[design])  # SOLUTION
mine_on_unseen = spearman(mine[unseen], accuracy[unseen])  # SOLUTION
baseline_on_unseen = spearman(baseline[unseen], accuracy[unseen])  # SOLUTION

print(mine_on_design, mine_on_unseen, baseline_on_unseen)
print("With its interval:", stats.correlation(mine[unseen], accuracy[unseen], ranks=True))
print("Beyond the baseline:", stats.correlation(mine[unseen], accuracy[unseen], ranks=True, given=baseline[unseen]))

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_they_are_correlations(mine_on_design, mine_on_unseen, baseline_on_unseen):
    assert all(-1 <= value <= 1 for value in (mine_on_design, mine_on_unseen, baseline_on_unseen))


test_they_are_correlations(mine_on_design, mine_on_unseen, baseline_on_unseen)  # IGNORE


# %%
# HIDDEN
def test_against_scipy(mine_on_unseen, baseline_on_unseen, my_score, plain, described, accuracy, unseen):
    from scipy.stats import spearmanr

    from pclip.textspace import nearest_distance

    for found, score in (mine_on_unseen, my_score(plain, described)), (baseline_on_unseen, nearest_distance(plain)):
        assert abs(found - spearmanr(score.numpy()[unseen], accuracy[unseen]).statistic) < 0.002


test_against_scipy(mine_on_unseen, baseline_on_unseen, my_score, plain, described, accuracy, unseen)  # IGNORE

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
# In at most 250 words, explain the idea behind your score, and whether you have shown that it beats the baseline. Name
# one kind of class on which it must fail.
#
# | Points | Rubric |
# |---|---|
# | 2 | Motivates the score by how a zero-shot classifier errs, and says how many ideas were tried. |
# | 2 | Judges the comparison by the unseen species and an interval, and not by two point values. |
# | 2 | Names a failure that follows from using text alone. |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A classifier errs when some other prompt is nearer, so the margin treats each description as a stand-in image and
# measures its lead over the best rival.
#
# With 100 species, a correlation is uncertain by about 0.15, so a small lead over the baseline proves little. The
# partial correlation asks the better question: whether the score knows anything that the baseline does not.
#
# Any text score fails on a name that is distinctive but that CLIP never learnt to see, such as a Latin genus: it is far
# from all other prompts, and from its own images too.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
