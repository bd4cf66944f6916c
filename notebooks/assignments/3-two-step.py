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
#       [logsumexp, logaddexp, log_class_two_step, log_class_one_step, log_context_with_y, log_class_given_context,
#       log_joint, infer]
# ---

# %% [markdown]
# # Assignment 3: The two-step method, and a factor of your own
#
# **Goals.** Write PerceptionCLIP in log space. Then design a factor, and show against three controls that its meaning
# is what helps.
#
# **Prerequisites.** Conditional probability, logarithms, broadcasting, and the ROC area of assignment 2. Read the
# book's chapters "The method" and "Does it help on ordinary photographs?" first.

# %%
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np

import pclip
from pclip import controls

birds = pclip.load_data("waterbirds", "ViT-B-32")
design, held_out = map(birds.select, np.split(np.random.default_rng(seed).permutation(len(birds)), 2))


def leads(data, descriptions):
    """A factor's gain in ROC area over each control, in points, with its 95% interval."""
    mine = data.classifier({"mine": list(descriptions)})
    fakes = controls.all_three(mine)
    rows = pclip.compare(data, {"mine": mine, **fakes}, {name: ("mine", name) for name in fakes}, metrics="roc_area")
    return rows.tail(len(fakes)).set_index("method")[["value", "low", "high"]]


print(
    f"Tell {' from '.join(birds.classes)}, on {len(design):,} images to design with and {len(held_out):,} to test on."
)

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 2

# %% [markdown]
# ## 1. Sums in log space (2 points)
#
# In float32, $e^{89}$ overflows. Return $\log \sum e^x$ along an axis, which the result drops, so that it works for
# numbers of any size. Do not call a library's `logsumexp`.

# %% [raw]
# # BEGIN SOLUTION


# %%
def log_sum_exp(x, axis):
    # BEGIN SOLUTION
    x = np.asarray(x)
    top = x.max(axis, keepdims=True)
    return top.squeeze(axis) + np.log(np.exp(x - top).sum(axis))
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_small_numbers(log_sum_exp, close):
    """Four zeros should give log 4, and the axis that is summed should be gone."""
    assert close(log_sum_exp(np.zeros((2, 4)), 1), np.log([4, 4]))


# %%
def test_large_numbers(log_sum_exp, close):
    """e^1000 overflows, and e^-1000 is zero. What can you take out of each row's sum before you exponentiate?"""
    assert close(log_sum_exp(np.array([[1000.0, 1000.0], [-1000.0, -1000.0]]), 1), [1000.693, -999.307], 0.01)


# %%
# HIDDEN
def test_numbers_of_any_size(log_sum_exp, close):
    """Subtract the largest number along the given axis, and not the largest of all. Add it back afterwards."""
    from scipy.special import logsumexp

    for size in 1, 900:
        x = size * np.random.default_rng(0).normal(size=(3, 4, 5))
        assert all(close(log_sum_exp(x, axis), logsumexp(x, axis), 0.01) for axis in range(3))


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 4

# %% [markdown]
# ## 2. The two steps (4 points)
#
# From `scores`, [images, classes, contexts], return $\log p(y \mid x)$ as [images, classes]:
#
# $$
# p(y \mid x) = \sum_z p(y \mid x, z) \, p(z \mid x).
# $$
#
# Infer the context with y. The temperature divides the scores in $p(z \mid x)$, and nowhere else. The scores may be in
# the hundreds, so stay in log space, with your own `log_sum_exp`.

# %% [raw]
# # BEGIN SOLUTION


# %%
def log_two_step(scores, temperature=1.0):
    # BEGIN SOLUTION
    given_context = scores - log_sum_exp(scores, 1)[:, None]
    evidence = log_sum_exp(scores / temperature, 1)
    context = evidence - log_sum_exp(evidence, 1)[:, None]
    return log_sum_exp(given_context + context[:, None], 2)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_one_context_is_plain_clip(log_two_step, close):
    """With one context the result is the log softmax of the scores, whatever the temperature."""
    for temperature in 1.0, 3.0:
        assert close(log_two_step(np.log([[[1.0], [3.0], [4.0]]]), temperature), np.log([[1 / 8, 3 / 8, 4 / 8]]))


# %%
def test_the_likelier_context_counts_more(log_two_step, close):
    """Here p(z | x) is 0.8 and 0.2, and the first class has 0.75 and 0.5 within them. Weight, and then sum."""
    assert close(np.exp(log_two_step(np.log([[[6.0, 1.0], [2.0, 1.0]]]), 1.0)), [[0.7, 0.3]])


# %%
# HIDDEN
def test_large_scores(log_two_step, close):
    """Normalise p(y | x, z) over the classes, and p(z | x) over the contexts, without leaving log space."""
    from scipy.special import logsumexp

    for level in 20, 800:
        table = level + 5 * np.random.default_rng(level).normal(size=(6, 4, 4))
        assert close(log_two_step(table, 1.0), logsumexp(table, 2) - logsumexp(table, (1, 2))[:, None], 1e-3)


# %%
# HIDDEN
def test_the_temperature(log_two_step, close):
    """The temperature divides the scores before the classes are summed out, and only in p(z | x)."""
    from scipy.special import softmax

    table = 20 + 5 * np.random.default_rng(1).normal(size=(6, 4, 4))
    for temperature in 0.5, 5.0:
        context = softmax(table / temperature, (1, 2)).sum(1, keepdims=True)
        assert close(log_two_step(table, temperature), np.log((softmax(table, 1) * context).sum(2)), 1e-3)


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 4

# %% [markdown]
# ## 3. Design a factor (4 points)
#
# Waterbirds is hard where a bird is on the other kind's background. Write from 2 to 12 descriptions that help there,
# without the words "land" and "water" or a class's name.
#
# With two classes, almost any added words move the threshold between them, which can raise accuracy by luck. So your
# factor is judged by the ROC area between the two hard groups, which has no threshold. It must beat three controls: the
# same prompts with *no inference*, *irrelevant words* such as "with a fork", and *gibberish*.
#
# Try ideas with `leads(design, descriptions)`, and never on `held_out`. The hidden tests use `held_out`. They ask that
# the whole interval of your lead is above 5 points, first for the two random controls and then for no inference.

# %% [raw]
# # BEGIN SOLUTION

# %%
descriptions = ["in a forest", "among bamboo", "at the ocean", "on a lake"]  # SOLUTION
print(leads(design, descriptions).round(1))

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_the_rules(descriptions):
    """Give from 2 to 12 different descriptions, without "land", "water", "landbird" or "waterbird"."""
    import re

    assert 2 <= len(set(descriptions)) == len(descriptions) <= 12
    assert not re.search(r"(?i)\b(land|water)(bird)?s?\b", " ".join(descriptions))


# %%
# HIDDEN
def test_it_beats_words_without_meaning(descriptions, leads, held_out):
    """Keep to the rules, and describe what misleads CLIP in these pictures, so that it can be explained away."""
    import re

    assert 2 <= len(descriptions) <= 12 and not re.search(r"(?i)\b(land|water)(bird)?s?\b", " ".join(descriptions))
    assert leads(held_out, descriptions).loc[["irrelevant words", "gibberish"], "low"].min() > 5


# %%
# HIDDEN
def test_inferring_it_is_what_helps(descriptions, leads, held_out):
    """Keep to the rules. Inference helps only if the values tell apart the settings in which these birds appear."""
    import re

    assert 2 <= len(descriptions) <= 12 and not re.search(r"(?i)\b(land|water)(bird)?s?\b", " ".join(descriptions))
    assert leads(held_out, descriptions).loc["no inference", "low"] > 5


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
# Now use `held_out`, with your own `log_two_step` at temperature 1. `held_out.classifier({"mine": descriptions})` is a
# classifier, whose `scores(held_out.embeddings)` is the table that you need. Set `log_odds` to each image's $\log
# p(\text{waterbird} \mid x) - \log p(\text{landbird} \mid x)$.

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION NO PROMPT
log_class = log_two_step(held_out.classifier({"mine": descriptions}).scores(held_out.embeddings).numpy())
# END SOLUTION
log_odds = log_class[:, 1] - log_class[:, 0]  # SOLUTION
print(f"The accuracy is {np.mean((np.asarray(log_odds) > 0) == held_out.labels):.1%}.")
print(leads(held_out, descriptions).round(1))

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_one_number_for_each_image(log_odds):
    """There should be one number for each image. Most birds are landbirds, so most of the numbers are negative."""
    assert np.ndim(log_odds) == 1 and np.median(log_odds) < 0 < np.max(log_odds)


# %%
# HIDDEN
def test_the_log_odds(log_odds, descriptions, held_out, close):
    """Use your final descriptions on `held_out`. The waterbird is class 1."""
    expected = held_out.classifier({"mine": list(descriptions)}).infer(held_out.embeddings).log_class
    assert close(log_odds, expected[:, 1] - expected[:, 0], 0.02)


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q5
# points: 2

# %% [markdown]
# ## 5. Mend an analysis (2 points)
#
# A colleague tried many factors. `gains` holds each one's gain over plain CLIP on each image, [factors, images], as −1,
# 0 or 1. They want to choose a factor, and to estimate the mean gain that it will have on new images. They know that
# this needs held-out images. Yet below, where no factor does anything, they find a gain on average. Find the flaw, and
# write a version that returns the chosen factor's position and an honest estimate.


# %%
def colleagues_choice(gains):
    generator, images = np.random.default_rng(0), gains.shape[1]
    choosing = generator.choice(images, images // 2, replace=False)
    testing = generator.choice(images, images // 2, replace=False)
    best = gains[:, choosing].mean(1).argmax()
    return best, gains[best, testing].mean()


useless = 1.0 * np.random.default_rng(seed).integers(-1, 2, (200, 30, 400))
print(f"Over 200 studies they claim {100 * np.mean([colleagues_choice(each)[1] for each in useless]):.1f} points.")

# %% [raw]
# # BEGIN SOLUTION


# %%
def mended_choice(gains):
    # BEGIN SOLUTION
    # Two independent draws overlap, so some of the images that chose the winner also tested it.
    choosing, testing = np.array_split(np.random.default_rng(0).permutation(gains.shape[1]), 2)
    best = gains[:, choosing].mean(1).argmax()
    return best, gains[best, testing].mean()
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_a_clear_winner(mended_choice, close):
    """The last of these factors gains 1 on every image. Return its position, and then its mean gain."""
    assert close(mended_choice(np.repeat([[0.0], [-1.0], [1.0]], 40, 1)), [2, 1])


# %%
def test_useless_factors(mended_choice):
    """None of these factors does anything, yet your estimates are positive. Does any image both choose and test?"""
    generator = np.random.default_rng(0)
    found = [mended_choice(1.0 * generator.integers(-1, 2, (100, 60)))[1] for _ in range(100)]
    assert np.mean(found) <= 4.5 * np.std(found) / 10


# %%
# HIDDEN
def test_the_estimate_is_honest(mended_choice):
    """Choose on some images, and estimate on others that share none with them."""
    generator = np.random.default_rng(1)
    found = [mended_choice(1.0 * generator.integers(-1, 2, (100, 60)))[1] for _ in range(144)]
    assert abs(np.mean(found)) <= 4.5 * np.std(found) / 12
    for winner, share in (3, 0.4), (8, 0.7):
        table = 1.0 * generator.integers(-1, 2, (10, 4000))
        table[winner] = generator.random(4000) < share
        best, estimate = mended_choice(table)
        assert best == winner and abs(estimate - share) < 0.08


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
# On `held_out`, plot accuracy against ROC area. Draw one point for plain CLIP, one for your factor, and one for each
# draw of `controls.irrelevant` and `controls.gibberish`. `pclip.compare(held_out, methods, metrics=["accuracy",
# "roc_area"])` measures them, if you give each draw a name of its own.
#
# In at most 150 words, say how far words without meaning move each measure, and why. What would you conclude from a
# paper that reports one prompt's gain in accuracy?
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | The plot shows what was asked, with labelled axes and units. | It has the right data, but a part or a label is missing. |
# | 1 | Compares the controls' spread on both axes with the factor's lead. | Describes one axis only. |
# | 1 | Explains the spread in accuracy by the threshold, and judges the paper by it. | Does only one of the two. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
mine = held_out.classifier({"mine": descriptions})
kinds = {"plain CLIP": [held_out.classifier()], "my factor": [mine]}
kinds |= {"irrelevant words": controls.irrelevant(mine), "gibberish": controls.gibberish(mine)}
for name, draws in kinds.items():
    rows = pclip.compare(held_out, {str(i): each for i, each in enumerate(draws)}, metrics=["accuracy", "roc_area"])
    areas, accuracies = (rows["value"][rows["metric"] == metric] for metric in ("roc_area", "accuracy"))
    plt.scatter(areas, accuracies, label=name)
    print(
        f"{name}: area {areas.min():.1f} to {areas.max():.1f}, accuracy {accuracies.min():.1f} to {accuracies.max():.1f}"
    )
plt.gca().set(xlabel="ROC area between the hard groups (%)", ylabel="accuracy (%)")
plt.legend()
plt.show()
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# The controls spread widely in accuracy, although none of them means anything. Added words favour one class's prompt
# over the other's, which moves the threshold, and most birds are landbirds. In ROC area the controls stay near plain
# CLIP, and the factor stands far from all of them, so it orders the images better. One prompt's gain in accuracy could
# be any point of that vertical spread. It says nothing about meaning until it is compared with such controls.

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
# Why does your factor work? Choose one thing about it or about the method, such as a value, the number of values or the
# temperature. Design an experiment that shows whether that thing matters. Say how many factors you tried in question 3,
# and which images you use now.
#
# Write down your prediction before you run it. Then report, in at most 200 words, what you did and what you found. A
# refuted prediction earns as much as a confirmed one.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 1 | States a prediction, and the result that would refute it. | States a prediction that nothing could refute. |
# | 1 | Changes one thing, is paired, and uses a measure without a threshold. | Changes several things at once, or uses accuracy alone. |
# | 1 | Reports an interval and the sample size, and claims no more than they show. | Gives the numbers, but overstates them. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
methods = {"all four": descriptions, "no woods": descriptions[2:], "no sea or lake": descriptions[:2]}
methods = {name: held_out.classifier({"mine": each}) for name, each in methods.items()}
print(pclip.compare(held_out, methods, metrics="roc_area")[["method", "metric", "value", "low", "high", "n"]].round(1))
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# This is one design of many. If the factor works by explaining the background away, it needs a value for each kind of
# background. So dropping either kind should lose much of its ROC area, and an interval near zero would refute that. The
# paired gains above are over the whole factor. They use the held-out images, which is fair only because nothing is
# chosen by them. The smaller factors also have fewer values, which a further control could rule out as the cause.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
