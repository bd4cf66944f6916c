# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 3: The two-step method, and a factor of your own
#
# **Goals.** Write PerceptionCLIP in log space, then design a factor and test it against a control that has no meaning.
#
# **Prerequisites.** Conditional probability, logarithms, and torch's broadcasting. Read the book's chapters "The
# method" and "Does it help on ordinary photographs?" first.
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
from pclip.encode import bundle

birds = pclip.load_data("waterbirds", "ViT-B-32")
data = bundle.read(bundle.Key("waterbirds", "test", "ViT-B-32"))  # the same images, as the hidden tests read them
clip, names, labels = birds.clip, birds.classes, birds.labels
design, held_out = np.split(np.random.default_rng(seed).permutation(len(labels)), 2)  # rows of the images


def scores_for(factor, rows):
    """[images, classes, values], with the logit scale in."""
    return pclip.Classifier(clip, names, [factor]).scores(birds.embeddings[rows])


print(f"Tell {' from '.join(names)}, on {len(design):,} images to design with and {len(held_out):,} to test on.")

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 3

# %% [markdown]
# ## 1. Sums in log space (3 points)
#
# In float32, $e^{89}$ overflows. Return $\log \sum e^x$ along an axis, which the result drops, so that it works for
# numbers of any size. Do not call `torch.logsumexp`.

# %% [raw]
# # BEGIN SOLUTION


# %%
def log_sum_exp(x, axis):
    # BEGIN SOLUTION
    top = x.amax(axis, keepdim=True)
    return top.squeeze(axis) + (x - top).exp().sum(axis).log()
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_small_numbers(log_sum_exp, torch):
    assert torch.allclose(log_sum_exp(torch.zeros(2, 4), 1), torch.full((2,), 4.0).log())


test_small_numbers(log_sum_exp, torch)  # IGNORE


# %%
# HIDDEN
def test_numbers_of_any_size(log_sum_exp, torch):
    x = 900 * torch.randn(3, 4, 5, generator=torch.Generator().manual_seed(0))
    for axis in range(3):
        assert torch.allclose(log_sum_exp(x, axis), x.logsumexp(axis))


test_numbers_of_any_size(log_sum_exp, torch)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 5

# %% [markdown]
# ## 2. The two steps (5 points)
#
# From `scores`, [images, classes, contexts], return $\log p(y \mid x)$ as [images, classes]:
#
# $$
# p(y \mid x) = \sum_z p(y \mid x, z) \, p(z \mid x).
# $$
#
# Infer the context with y. The temperature divides the scores in $p(z \mid x)$, and nowhere else.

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
def test_one_context_is_plain_clip(log_two_step, torch):
    table = torch.tensor([[[1.0], [3.0], [2.0]]])
    assert torch.allclose(log_two_step(table), table[..., 0].log_softmax(1), atol=1e-5)


test_one_context_is_plain_clip(log_two_step, torch)  # IGNORE


# %%
# HIDDEN
def test_against_the_library(log_two_step, torch):
    from pclip.inference import log_class_two_step, log_context_with_y

    table = 120 + 5 * torch.randn(6, 4, 4, generator=torch.Generator().manual_seed(0))
    for t in 1.0, 5.0:
        expected = log_class_two_step(table, log_context_with_y(table, t))
        assert torch.allclose(log_two_step(table, t), expected, atol=1e-3)


test_against_the_library(log_two_step, torch)  # IGNORE

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 3

# %% [markdown]
# ## 3. Design a factor (3 points)
#
# Write from 2 to 12 descriptions, none of which contains "land" or "water". Your factor should beat its control,
# `factor.scrambled(i)`, which has as many values and no meaning. Try ideas on the `design` rows only. The hidden test
# asks for a lead of over one point in accuracy on the held-out rows, against the mean of the controls for `i` from 0 to
# 9.

# %% [raw]
# # BEGIN SOLUTION

# %%
descriptions = ["in a forest", "among bamboo", "at the ocean", "on a lake"]  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_the_rules(descriptions):
    assert 2 <= len(set(descriptions)) <= 12
    assert not any(word in text.lower() for text in descriptions for word in ("land", "water"))


test_the_rules(descriptions)  # IGNORE


# %%
# HIDDEN
def test_it_beats_its_control(descriptions, clip, data, held_out, np):
    from pclip import Classifier, Factor

    def accuracy(factor):
        predictions = Classifier(clip, data.labels.classes, [factor]).infer(data.embeddings[held_out]).predictions
        return 100 * np.mean(predictions.numpy() == data.labels.labels[held_out])

    assert not any(word in text.lower() for text in descriptions for word in ("land", "water"))
    mine = Factor("mine", descriptions)
    assert accuracy(mine) > np.mean([accuracy(mine.scrambled(i)) for i in range(10)]) + 1


test_it_beats_its_control(descriptions, clip, data, held_out, np)  # IGNORE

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
# Now score the `held_out` rows, once, at temperature 1. `real` holds whether your factor was right on each image, as
# booleans. `controls` holds the same for the ten controls, [10, images].

# %% [raw]
# # BEGIN SOLUTION

# %%
factor = pclip.Factor("mine", descriptions)
# BEGIN SOLUTION NO PROMPT
tables = [scores_for(each, held_out) for each in [factor, *map(factor.scrambled, range(10))]]
outcomes = np.stack([log_two_step(table).argmax(1).numpy() == labels[held_out] for table in tables])
# END SOLUTION
real = outcomes[0]  # SOLUTION
controls = outcomes[1:]  # SOLUTION

tested = birds.select(held_out)
methods = {
    "controls": pclip.Outcomes(tested.sample_digest(), np.asarray(controls)),
    "mine": pclip.Outcomes(tested.sample_digest(), np.asarray(real)),
}
results = pclip.compare(tested, methods, metrics="accuracy")  # the gain is your lead, in points
print(results[["method", "metric", "value", "low", "high", "n"]])
print("The controls' accuracies:", np.round(100 * controls.mean(1), 1))

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_the_shapes(real, controls, held_out):
    assert real.shape == held_out.shape
    assert controls.shape == (10, len(held_out))


test_the_shapes(real, controls, held_out)  # IGNORE


# %%
# HIDDEN
def test_against_the_classifier(real, controls, descriptions, clip, data, held_out, np):
    from pclip import Classifier, Factor

    mine = Factor("mine", descriptions)
    for found, factor in (real, mine), (controls[7], mine.scrambled(7)):
        predictions = Classifier(clip, data.labels.classes, [factor]).infer(data.embeddings[held_out]).predictions
        assert np.mean(found == (predictions.numpy() == data.labels.labels[held_out])) > 0.998


test_against_the_classifier(real, controls, descriptions, clip, data, held_out, np)  # IGNORE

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
# In at most 250 words, report what you tried and what you found. Why did you need held-out rows, when nothing was
# trained? What does the spread of the ten controls say about a paper that reports one prompt and no control?
#
# | Points | Rubric |
# |---|---|
# | 2 | Reports the lead with its interval and sample size, and how many designs were tried. |
# | 2 | Explains that choosing words by their accuracy is a kind of fitting. |
# | 2 | Uses the controls' spread to separate noise from images and noise from wording. |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# Each design that is kept for its score uses the labels, so the best of several is optimistic on the rows that chose
# it. The held-out rows give one honest estimate, provided that they are used once.
#
# The controls differ by more than sampling the images would explain, although none means anything. So a change of
# wording alone can move accuracy by points, and one prompt's gain over plain CLIP cannot be credited to its meaning
# until it beats such a control.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
