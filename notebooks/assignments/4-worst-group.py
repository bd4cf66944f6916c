# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 4: Worst-group accuracy, and what a protocol changes
#
# **Goals.** Measure a classifier by its worst group, put an interval on a gain in it, and see how far choices that a
# paper leaves unstated can move it.
#
# **Prerequisites.** NumPy's boolean indexing, and the idea of the bootstrap. Read the book's chapters "The method" and
# "Does it resist spurious cues?" first.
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

import pclip

rng = np.random.default_rng(seed)
model = ["ViT-B-32", "ViT-B-16"][rng.integers(2)]
others = ["a picture of a {class}.", "an image of a {class}.", "a {class}.", "a snapshot of a {class}."]
stems = ["a photo of a {class}.", others[rng.integers(len(others))]]

data = {name: pclip.load_data("waterbirds", model, preprocessing=name) for name in ("clip", "authors-waterbirds")}
rows = np.sort(rng.choice(len(data["clip"].embeddings), 4000, replace=False))
clip, labels, groups = data["clip"].clip, data["clip"].labels[rows], data["clip"].groups[rows]
background = pclip.Factor("background", ["on land", "on water"])


def outcomes(preprocessing, stem, factor=None):
    """Whether each image is classified correctly."""
    classifier = pclip.Classifier(clip, ["landbird", "waterbird"], factor, templates=stem)
    return classifier.infer(data[preprocessing].embeddings[rows]).predictions.numpy() == labels


print(model, stems, *np.unique(groups, return_counts=True), sep="\n")

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 3

# %% [markdown]
# ## 1. Accuracy by group (3 points)
#
# `correct` holds a boolean for each image, and `groups` its group's name. Return a dictionary from each group that
# occurs to its accuracy in per cent.

# %% [raw]
# # BEGIN SOLUTION


# %%
def group_accuracies(correct, groups):
    # BEGIN SOLUTION
    return {str(name): 100 * float(correct[groups == name].mean()) for name in np.unique(groups)}
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_one_group(group_accuracies, np):
    assert group_accuracies(np.array([True, False]), np.array(["a", "a"])) == {"a": 50}


test_one_group(group_accuracies, np)  # IGNORE


# %%
# HIDDEN
def test_each_group_has_its_own_denominator(group_accuracies, np):
    found = group_accuracies(np.array([1, 0, 1, 1, 0, 1], bool), np.array(list("abaaac")))
    assert found == {"a": 75, "b": 0, "c": 100}


test_each_group_has_its_own_denominator(group_accuracies, np)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 2

# %% [markdown]
# ## 2. Whose average? (2 points)
#
# Waterbirds' makers report the average that a model would get if the groups were as common as in the *training* split.
# Given the groups' accuracies, and a dictionary of their sizes in some other set, return that set's average.

# %% [raw]
# # BEGIN SOLUTION


# %%
def reweighted_average(accuracies, sizes):
    # BEGIN SOLUTION
    return sum(accuracies[name] * size for name, size in sizes.items()) / sum(sizes.values())
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_equal_sizes(reweighted_average):
    assert reweighted_average({"a": 40, "b": 80}, {"a": 5, "b": 5}) == 60


test_equal_sizes(reweighted_average)  # IGNORE


# %%
# HIDDEN
def test_sizes_go_by_name(reweighted_average):
    assert abs(reweighted_average({"a": 40, "b": 80}, {"b": 9, "a": 1}) - 76) < 1e-6


test_sizes_go_by_name(reweighted_average)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 5

# %% [markdown]
# ## 3. An interval for a gain in the worst group (5 points)
#
# Return the first method's worst-group accuracy minus the second's, and the ends of its 95% percentile interval, in
# points. Draw 1,000 resamples. In each, resample the images *within* each group, score *both* methods on that same
# resample, and find each one's worst group afresh.

# %% [raw]
# # BEGIN SOLUTION


# %%
def worst_group_gain(first, second, groups, rng):
    # BEGIN SOLUTION
    pair, members = 100.0 * np.stack([first, second]), [np.flatnonzero(groups == name) for name in np.unique(groups)]
    worst = np.min([pair[:, each].mean(1) for each in members], axis=0)
    again = np.min([pair[:, rng.choice(each, (1000, len(each)))].mean(2) for each in members], axis=0)
    return worst[0] - worst[1], *np.percentile(again[0] - again[1], [2.5, 97.5])
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_the_worst_group_may_change(worst_group_gain, np):
    first, second = np.array([1, 0, 1, 1], bool), np.array([1, 1, 0, 0], bool)
    assert worst_group_gain(first, second, np.array(list("aabb")), np.random.default_rng(0))[0] == 50


test_the_worst_group_may_change(worst_group_gain, np)  # IGNORE


# %%
# HIDDEN
def test_against_the_library(worst_group_gain, np):
    from pclip import stats

    generator, names = np.random.default_rng(0), np.repeat(["big", "small"], [900, 300])
    second = generator.random(1200) < np.where(names == "big", 0.9, 0.5)
    first = second | (generator.random(1200) < 0.1)
    expected = stats.Bootstrap(first, second, names).gain(stats.worst_group)
    assert np.allclose(worst_group_gain(first, second, names, generator), expected[:3], atol=0.7)


test_against_the_library(worst_group_gain, np)  # IGNORE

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
# Two preprocessings and two stems make four protocols. For each, compare the `background` factor with plain CLIP.
# `gains` maps each pair `(preprocessing, stem)` to a result of `worst_group_gain`.

# %% [raw]
# # BEGIN SOLUTION

# %%
gains = {}
# BEGIN SOLUTION
for name in data:
    for stem in stems:
        gains[name, stem] = worst_group_gain(outcomes(name, stem, background), outcomes(name, stem), groups, rng)
# END SOLUTION

for protocol, gain in gains.items():
    print(protocol, np.round(gain, 1))
training = {"landbird on land": 3498, "landbird on water": 184, "waterbird on land": 56, "waterbird on water": 1057}
plain = outcomes("clip", stems[0])
print("Plain CLIP's averages:", 100 * plain.mean(), reweighted_average(group_accuracies(plain, groups), training))

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_four_protocols(gains, data, stems):
    assert set(gains) == {(name, stem) for name in data for stem in stems}


test_four_protocols(gains, data, stems)  # IGNORE


# %%
# HIDDEN
def test_against_the_library(gains, outcomes, background, groups, np):
    from pclip import stats

    assert len(gains) == 4
    for protocol, found in gains.items():
        expected = stats.Bootstrap(outcomes(*protocol, background), outcomes(*protocol), groups).gain(stats.worst_group)
        assert abs(found[0] - expected.value) < 0.01
        assert np.allclose(found[1:], expected[1:3], atol=1.2)


test_against_the_library(gains, outcomes, background, groups, np)  # IGNORE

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
# A paper reports one of your four gains, with its interval, and does not state its protocol. In at most 250 words, say
# what a reader may conclude. Which of plain CLIP's two averages would you report, and why do they differ?
#
# | Points | Rubric |
# |---|---|
# | 2 | Compares the spread between protocols with the width of one interval, using the numbers. |
# | 2 | Says what the bootstrap does and does not cover, and whether the sign is safe. |
# | 2 | Explains the two averages by the groups' shares, and defends a choice. |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A bootstrap interval covers the choice of images under one protocol. Where the four gains differ by more than an
# interval's width, the unstated protocol is the larger uncertainty. The reader may trust the sign only if it is the
# same in all four, and the size not at all.
#
# The training split is nearly all birds on their usual background, which CLIP finds easy, so its weights give the
# higher average. Either is fair if it is named, and reported with the worst group.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
