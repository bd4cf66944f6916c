# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   pclip:
#     model: ViT-B-32
#     datasets: [waterbirds]
#     library:
#       [Bootstrap, bootstrap, worst_group_gain, worst_group_accuracy]
# ---

# %% [markdown]
# # Assignment 4: Worst-group accuracy, and what a protocol changes
#
# **Goals.** Measure a classifier by its worst group, put an interval on a gain in it, and see how far choices that a
# paper leaves unstated can move it.
#
# **Prerequisites.** NumPy's boolean indexing. Read the book's chapters "The method" and "Does it resist spurious cues?"
# first, and the appendix "Paired intervals and the bootstrap".

# %%
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np

import pclip

rng = np.random.default_rng(seed)
others = ["a picture of a {class}.", "an image of a {class}.", "a {class}.", "a snapshot of a {class}."]
stems = ["a photo of a {class}.", others[rng.integers(len(others))]]

data = {name: pclip.load_data("waterbirds", "ViT-B-32", preprocessing=name) for name in ("clip", "authors-waterbirds")}
rows = np.sort(rng.choice(len(data["clip"].embeddings), 4000, replace=False))
clip, labels, groups = data["clip"].clip, data["clip"].labels[rows], data["clip"].groups[rows]
background = pclip.Factor("background", ["on land", "on water"])


def outcomes(preprocessing, stem, factor=None):
    """Whether each image is classified correctly."""
    classifier = pclip.Classifier(clip, ["landbird", "waterbird"], factor, templates=stem)
    return classifier.infer(data[preprocessing].embeddings[rows]).predictions.numpy() == labels


print(stems, *np.unique(groups, return_counts=True), sep="\n")

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 1

# %% [markdown]
# ## 1. Accuracy by group (1 point)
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
def test_two_groups(group_accuracies, close):
    """Group a has one right of two, and group b one of one. Give each in per cent, under its name."""
    found = group_accuracies(np.array([True, False, True]), np.array(["a", "a", "b"]))
    assert close([found["a"], found["b"]], [50, 100])


# %%
# HIDDEN
def test_each_group_has_its_own_denominator(group_accuracies, close):
    """Divide by the size of the group, and not by the number of all images."""
    found = group_accuracies(np.array([1, 0, 1, 1, 0, 1], bool), np.array(list("xyxxxz")))
    assert len(found) == 3 and close([found[name] for name in "xyz"], [75, 0, 100])


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 1

# %% [markdown]
# ## 2. Whose average? (1 point)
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
def test_a_large_group_counts_more(reweighted_average, close):
    """With three images of group a for each one of b, the average should be nearer to a's accuracy."""
    assert close(reweighted_average({"a": 40, "b": 80}, {"a": 3, "b": 1}), 50)


# %%
# HIDDEN
def test_sizes_go_by_name(reweighted_average, close):
    """The two dictionaries may list the groups in different orders."""
    assert close(reweighted_average({"a": 40, "b": 80}, {"b": 9, "a": 1}), 76)
    assert close(reweighted_average({"a": 10, "b": 20, "c": 90}, {"c": 2, "a": 1, "b": 1}), 52.5)


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 6

# %% [markdown]
# ## 3. An interval for a gain in the worst group (6 points)
#
# Return the first method's worst-group accuracy minus the second's, and the ends of its 95% percentile interval, in
# points. Draw 1,000 resamples. In each, resample the images *within* each group, score *both* methods on that same
# resample, and find each one's worst group *afresh*. There is a hidden test for each of those three words.

# %% [raw]
# # BEGIN SOLUTION


# %%
def worst_group_gain(first, second, groups):
    # BEGIN SOLUTION
    generator, pair = np.random.default_rng(0), 100.0 * np.stack([first, second])
    members = [np.flatnonzero(groups == name) for name in np.unique(groups)]
    observed = np.array([pair[:, each].mean(1) for each in members])  # [groups, methods]
    resampled = np.array([pair[:, generator.choice(each, (1000, len(each)))].mean(2) for each in members])
    worst, again = observed.min(0), resampled.min(0)
    return worst[0] - worst[1], *np.percentile(again[0] - again[1], [2.5, 97.5])
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_each_method_has_its_own_worst_group(worst_group_gain, close):
    """The first method's worst group has 50% and the second's has 0%, and they are different groups."""
    first, second = np.array([1, 0, 1, 1] * 9, bool), np.array([1, 1, 0, 0] * 9, bool)
    gain, low, high = worst_group_gain(first, second, np.array(list("aabb" * 9)))
    assert close(gain, 50) and low < gain < high


# %%
def test_a_method_against_itself(worst_group_gain, close):
    """On any one resample, a method gains nothing over itself. Do both methods see the same resample?"""
    outcomes = np.arange(60) % 3 > 0
    assert close(worst_group_gain(outcomes, outcomes, np.array(list("ab" * 30))), [0, 0, 0])


# %%
def test_a_group_of_one(worst_group_gain, close):
    """The only mistake is a group of one image. It should be in every resample, so the interval has no width."""
    assert close(worst_group_gain(np.ones(30, bool), np.arange(30) > 0, np.array(["a"] + ["b"] * 29)), [100] * 3)


# %%
# HIDDEN
def test_both_methods_see_one_resample(worst_group_gain, close):
    """Draw the positions once, and use them for both methods. Take the 2.5th and 97.5th percentiles of the gains."""
    from pclip import stats

    generator, names = np.random.default_rng(0), np.repeat(["big", "small"], [900, 600])
    for share in 0.1, 0.5:
        second = generator.random(1500) < np.where(names == "big", 0.9, 0.4)
        first = second | (generator.random(1500) < share)
        expected = stats.Bootstrap(first, second, names).gain(stats.worst_group)
        gain, low, high = worst_group_gain(first, second, names)
        assert close(gain, expected.value, 0.01) and close([low, high], expected[1:3], 0.85)


# %%
# HIDDEN
def test_the_worst_group_is_found_afresh(worst_group_gain, close):
    """Where groups are close, a different one is worst in each resample. Take the minimum within every resample."""
    from pclip import stats

    names, tied, never = np.repeat(list("abcdefgh"), 100), np.arange(800) % 2 == 0, np.zeros(800, bool)
    for pair in (tied, never), (never, tied):
        expected = stats.Bootstrap(*pair, names).gain(stats.worst_group)
        assert close(worst_group_gain(*pair, names), expected[:3], 2.1)


# %%
# HIDDEN
def test_groups_keep_their_sizes(worst_group_gain, close):
    """Resample each group on its own. Resampling all images together lets a small group shrink or vanish."""
    # With one mistake in each of ten groups of six, the worst has at most two right in 8% of resamples, and one in 0.7%.
    names, good, never = np.repeat(list("abcdefghij"), 6), np.arange(60) % 6 > 0, np.zeros(60, bool)
    assert close(worst_group_gain(good, never, names)[:2], [500 / 6, 200 / 6], 1)
    assert close(worst_group_gain(never, good, names)[::2], [-500 / 6, -200 / 6], 1)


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
# Two preprocessings and two stems make four protocols. For each, compare the `background` factor with plain CLIP.
# `gains` maps each pair `(preprocessing, stem)` to a result of `worst_group_gain`.

# %% [raw]
# # BEGIN SOLUTION

# %%
gains = {}
# BEGIN SOLUTION
for name in data:
    for stem in stems:
        gains[name, stem] = worst_group_gain(outcomes(name, stem, background), outcomes(name, stem), groups)
# END SOLUTION

for protocol, gain in gains.items():
    print(protocol, np.round(gain, 1))

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_four_protocols(gains):
    """There should be four keys, each a pair such as ("clip", stems[0]), and each with a gain and its two bounds."""
    assert len(gains) == 4 and all(len(key) == 2 and len(each) == 3 for key, each in gains.items())


# %%
# HIDDEN
def test_the_four_gains(gains, data, stems, outcomes, background, groups, close):
    """In each protocol, plain CLIP must have the same preprocessing and stem as the factor that is compared with it."""
    from pclip import stats

    for protocol in [(name, stem) for name in data for stem in stems]:
        expected = stats.Bootstrap(outcomes(*protocol, background), outcomes(*protocol), groups).gain(stats.worst_group)
        assert close(gains[protocol][0], expected.value, 0.3) and close(gains[protocol], expected[:3], 1.3)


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
# A reader will follow one of several protocols, at random. A colleague wants the worst-group accuracy that this reader
# can expect, in per cent. `correct` is [protocols, images]. `birds` and `places` are 0 or 1 for each image, for land or
# water. Their analysis has two separate flaws, and both flatter the method. Find them, and write a version without
# them.


# %%
def colleagues_worst(correct, birds, places):
    codes, typical = birds + places, correct.mean(0)
    return 100 * min(typical[codes == code].mean() for code in np.unique(codes))


# %% [raw]
# # BEGIN SOLUTION


# %%
def mended_worst(correct, birds, places):
    # BEGIN SOLUTION
    # A sum gives the two hard groups one code. And each protocol has a worst group of its own, so average last.
    codes = 2 * birds + places
    return 100 * np.min([correct[:, codes == code].mean(1) for code in np.unique(codes)], axis=0).mean()
    # END SOLUTION


# %%
protocols = np.array([outcomes(name, stem, background) for name in data for stem in stems])
facts = protocols, labels, np.char.endswith(groups, "water").astype(int)
print(f"Your colleague finds {colleagues_worst(*facts):.1f}%, and you find {mended_worst(*facts):.1f}%.")

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_one_group_fails(mended_worst, close):
    """This protocol is wrong on every waterbird on land, so its worst group has 0%. How many groups do you find?"""
    birds, places = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    assert close(mended_worst(np.array([[1, 1, 0, 1]], bool), birds, places), 0)


# %%
def test_protocols_that_fail_differently(mended_worst, close):
    """Each of these protocols fails one group entirely. What does the reader get, whichever they follow?"""
    birds, places = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    assert close(mended_worst(np.array([[0, 1, 1, 1], [1, 1, 1, 0]], bool), birds, places), 0)


# %%
# HIDDEN
def test_there_are_four_groups(mended_worst, close):
    """Adding the two codes merges landbirds on water with waterbirds on land."""
    birds, places = np.repeat([0, 0, 1, 1], 10), np.repeat([0, 1, 0, 1], 10)
    for right in [9, 8, 3, 9], [9, 2, 7, 8]:
        correct = np.concatenate([np.arange(10) < each for each in right])
        assert close(mended_worst(np.stack([correct, correct]), birds, places), 10 * min(right), 0.01)


# %%
# HIDDEN
def test_the_average_comes_last(mended_worst, close):
    """Find each protocol's own worst group, and then average. The worst of the averages is higher."""
    birds, places = np.repeat([0, 0, 1, 1], 10), np.repeat([0, 1, 0, 1], 10)
    for table in [[2, 9, 9, 8], [8, 9, 9, 4]], [[1, 9, 9, 9], [9, 9, 9, 2], [6, 9, 9, 9], [9, 9, 9, 7]]:
        correct = np.array([np.concatenate([np.arange(10) < each for each in right]) for right in table])
        assert close(mended_worst(correct, birds, places), 10 * np.min(table, 1).mean(), 0.01)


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
# Plot your four gains with their intervals, one protocol to a line, and mark zero.
#
# A paper reports one of these gains with its interval, and does not state its protocol. In at most 150 words, say what
# a reader may conclude about the sign of the gain and about its size.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | The plot shows what was asked, with labelled axes and units. | It has the right data, but a part or a label is missing. |
# | 1 | Compares the spread between protocols with the width of one interval. | Notes that they differ, without numbers. |
# | 1 | Says what the bootstrap leaves out, and whether the sign is safe. | Does only one of the two. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
values, lows, highs = np.array(list(gains.values())).T
plt.errorbar(values, [", ".join(protocol) for protocol in gains], xerr=[values - lows, highs - values], fmt="o")
plt.axvline(0, color="black")
plt.xlabel("gain in worst-group accuracy (points), with its 95% interval")
print(f"The gains span {np.ptp(values):.1f} points, and an interval is {np.mean(highs - lows):.1f} wide on average.")
print(f"{np.sum(lows > 0)} of the 4 intervals are above zero, and {np.sum(highs < 0)} are below it.")
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A bootstrap interval covers the choice of images under one protocol, and not the choice of protocol. Where the four
# gains span more than an interval's width, the unstated protocol is the larger uncertainty. The reader may trust the
# sign only if all four intervals are on one side of zero, and may trust the size only to within that span.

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
# Choose one thing that a paper might leave unstated, and that question 4 did not vary. It could be the classes' names,
# the factor's wording, or the weights of the average. (The training split has 3,498 landbirds on land and 184 on water,
# and 56 waterbirds on land and 1,057 on water.) Design an experiment that shows whether it could change the paper's
# conclusion.
#
# Write down your prediction before you run it. Then report, in at most 200 words, what you did and what you found. A
# refuted prediction earns as much as a confirmed one.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | States a prediction, and the result that would refute it. | States a prediction that nothing could refute. |
# | 1 | Varies one thing, over choices that were fixed beforehand, and reports them all. | Varies several things at once, or reports only some. |
# | 1 | Reports an interval and the sample size, and claims no more than they show. | Gives the numbers, but overstates them. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
wordings = [["on land", "on water"], ["on the ground", "on the sea"], ["in a forest", "at the ocean"]]
for wording in wordings:
    told = outcomes("clip", stems[0], pclip.Factor("background", wording))
    print(wording, np.round(worst_group_gain(told, outcomes("clip", stems[0]), groups), 1))
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# This is one design of many. It fixes three wordings of the same factor beforehand, and holds the stem and the
# preprocessing still. If only the idea of a background matters, the three gains should lie within an interval's width
# of each other, and a wider span refutes that. Each interval above is paired with plain CLIP on 4,000 images. Three
# wordings show how far the gain can move, but not how far it usually does.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
