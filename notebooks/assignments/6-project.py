# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   pclip:
#     model: ViT-B-32
#     datasets: [waterbirds]
# ---

# %% [markdown]
# # Final project: Test a claim of your own
#
# **Goals.** Ask one new question, answer it with `pclip.compare` and fair controls, and report it in one page.
#
# **Prerequisites.** The five assignments, the book's last chapter, and its page "The library".
#
# Allow about ten hours, and choose one of these:
#
# - **A new method.** Any function from embeddings to scores will do. Compare it with plain CLIP and PerceptionCLIP.
# - **A new model.** Give `load_data` any open_clip name, with your own copy of a data set. Does one of the book's
#   claims hold for it?
# - **A new data set.** Give `load_data` a folder of class folders, or a table with groups. Design a factor for it.
#
# The project earns 20 points, and your instructor marks all of it. It is not run again, so **run it from the top, and
# hand it in with its outputs**. Keep the headings, and write each part under its own. A null result earns as much as a
# positive one. The cell below shows the shape of an experiment, and you may replace it.

# %%
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np

import pclip
from pclip import controls

data = pclip.load_data("waterbirds", "ViT-B-32")
design, held_out = map(data.select, np.split(np.random.default_rng(seed).permutation(len(data)), 2))

real = data.classifier("short list")
fakes = controls.all_three(real, draws=5)
rows = pclip.compare(
    design, {"plain CLIP": data.classifier(), "real": real, **fakes}, [("real", name) for name in fakes]
)
print(rows[["method", "metric", "value", "low", "high"]].round(1))

# %% [raw]
# # BEGIN QUESTION
# name: q1
# manual: true
# points: 4

# %% [markdown]
# ## 1. The plan (4 points)
#
# Write this before you look at any test images. State your claim, the one measure that will decide it, and the result
# that would refute it. Say which images you will design on, and why the rest are enough.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 2 | The claim is new to the book, and one stated result would refute it. | The claim is new, but too vague to refute. |
# | 2 | Names the measure and the split, and estimates the images needed. | Names them, without an estimate. |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# This is a short example. The claim is that projecting the direction from "a forest" to "the sea" out of each image
# helps on Waterbirds, because of what those words mean. The measure is the ROC area between the hard groups, on the
# held-out half. The claim is refuted if the interval of the gain over the control is below 2 points. Nothing is tuned.
# That half has about 320 waterbirds on land, and assignment 3 showed that these give a paired gain to within about 2
# points.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2
# manual: true
# points: 8

# %% [markdown]
# ## 2. The experiment (8 points)
#
# Run it here with `pclip.compare`. Include plain CLIP, the strongest rival that you know, and a control that removes
# only the ingredient that you claim matters. Draw one plot.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 3 | The control removes only that ingredient, and has several draws if it is random. | The control also changes something else. |
# | 2 | The gains are paired, over plain CLIP and a strong rival. | There is no rival but plain CLIP. |
# | 2 | Nothing was chosen on the test images, and the code shows it. | Something was, and the report admits it. |
# | 1 | One labelled plot shows the result with its intervals. | The plot has no intervals, or no labels. |

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION
prompts = data.clip.encode_text([f"a photo of a {name}." for name in data.classes])


def without(first, second):
    ends = data.clip.encode_text([f"a photo {first}.", f"a photo {second}."])
    direction = (ends[0] - ends[1]) / (ends[0] - ends[1]).norm()
    return lambda images: data.clip.logit_scale * (images - (images @ direction)[:, None] * direction) @ prompts.T


draws = np.random.default_rng(seed).choice(controls.phrases(), (20, 2), replace=False)
methods = {"plain CLIP": data.classifier(), "PerceptionCLIP": real, "mine": without("of a forest", "of the sea")}
methods["irrelevant directions"] = [without(*pair) for pair in draws]
rows = pclip.compare(
    held_out, methods, [("mine", "irrelevant directions"), ("mine", "PerceptionCLIP")], metrics="roc_area"
)
print(rows[["method", "metric", "value", "low", "high", "n"]].round(1))

gains = rows[rows["metric"] == "roc_area_gain"]
plt.errorbar(
    gains["value"], gains["method"], xerr=[gains["value"] - gains["low"], gains["high"] - gains["value"]], fmt="o"
)
plt.axvline(0, color="black")
plt.xlabel("gain in ROC area (points), over plain CLIP unless another method is named")
plt.show()
# END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# The control projects out the direction between two irrelevant phrases, in 20 draws. It keeps the projection, and
# removes only the meaning.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q3
# manual: true
# points: 8

# %% [markdown]
# ## 3. The report (8 points)
#
# Write one page, of at most 500 words, for a classmate who has read the book. Give the finding in words first. Then
# give the evidence, all that you tried, and what the result does not show.
#
# | Points | Full credit | Half credit |
# |---|---|---|
# | 3 | The conclusion follows from the intervals, and open results are called open. | The numbers are right, but the conclusion overstates them. |
# | 2 | Reports all that was tried, and each departure from the plan. | Says how much was tried, but not what. |
# | 2 | Names a rival explanation that remains, and a test of it. | Names only general limits. |
# | 1 | The finding comes first, and the report fits one page. | It does only one of the two. |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A full report would open with the verdict of the row "mine over irrelevant directions", judged against the plan's 2
# points. It would then say whether the method matches PerceptionCLIP, and that one pair of words was tried. A rival
# explanation remains. The direction from forest to sea may lie close to the one between the two classes' prompts, so
# that removing any such direction would do as well. Random directions at the same angle to the classes would test that.
# The result is for one backbone, and for images whose backgrounds were pasted in.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
