# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Paired intervals and the bootstrap
#
# Every accuracy in this book was measured on a sample of images, and another sample would give another number. This
# appendix builds by hand the two tools that say how far off it may be. You need to know the mean and the standard
# deviation.

# %% jupyter={"source_hidden": true}
from pclip.report.page import Page

page = Page()

# %% [markdown]
# ## The set-up
#
# We classify Waterbirds with plain CLIP and with PerceptionCLIP, and note whether each was right on each image. To
# check our intervals, we treat the whole test split as the world, and pretend that we could afford only a sample of it.

# %% tags=["parameters"]
model = "ViT-B-32"
sample_size = 1000
seed = 0

# %%
import numpy as np

import pclip
from pclip import stats
from pclip.report import figures

data = pclip.load_data("waterbirds", model)
methods = data.classifier("short list"), data.classifier()
world = 100.0 * np.array([pclip.score(data, each).correct for each in methods])

rng = np.random.default_rng(seed)
sample = rng.choice(len(data), sample_size)
ours, plain = world[:, sample]  # 100 where the method was right, and 0 where not

# %% [markdown]
# ## An interval for one accuracy
#
# An accuracy is a mean. From one sample of $n$ images to the next, a mean varies by its *standard error*, which is the
# standard deviation of the images' outcomes divided by $\sqrt{n}$. A mean is also close to normally distributed. So the
# mean ± 1.96 standard errors holds the true value in about 95% of samples, and we call that range a *95% interval*.


# %%
def half_width(values):
    return 1.96 * values.std(-1, ddof=1) / np.sqrt(values.shape[-1])


for name, outcomes in ("PerceptionCLIP", ours), ("plain CLIP", plain):
    print(f"{name}: {outcomes.mean():.1f} ± {half_width(outcomes):.1f}")

# %% [markdown]
# ## Pairing
#
# It is tempting to judge a gain by those two intervals. But both methods saw the *same* images, and an image that is
# hard for one is usually hard for the other. A lucky sample raises both accuracies, and leaves their difference almost
# alone. So take the difference on each image first, and put an interval on its mean. That is a *paired* interval.

# %%
differences = ours - plain
paired = half_width(differences)
unpaired = np.hypot(half_width(ours), half_width(plain))  # as if on other images
print(f"The gain is {differences.mean():.1f} ± {paired:.1f} paired.")
print(f"It is {differences.mean():.1f} ± {unpaired:.1f} unpaired.")

# %% jupyter={"source_hidden": true}
page.say(
    """
    The methods agree on {agree:.0%} of the images, whose difference is zero. Only the others add noise, so the paired
    interval is narrower. Without pairing we would need {times:.1f} times as many images for the same width.
    """,
    paired < unpaired,
    agree=np.mean(differences == 0),
    times=(unpaired / paired) ** 2,
)

# %% [markdown]
# ## Does it hold the truth?
#
# The 95% is a promise about the recipe, and not about any one interval. Here we know the world's gain, so we can draw
# many samples and count how often the promise is kept.

# %%
truth = (world[0] - world[1]).mean()
samples = rng.choice(world[0] - world[1], (2000, sample_size))
gains, halves = samples.mean(1), half_width(samples)
holds = np.abs(gains - truth) <= halves

with figures.panels("Sixty samples' intervals around the true gain") as (axes,):
    for i in range(60):
        colour = figures.BLUE if holds[i] else figures.RED
        axes.errorbar(i + 1, gains[i], halves[i], fmt=".", color=colour)
    axes.axhline(truth, color="black", label="the true gain")
    axes.set(xlabel="sample", ylabel="gain in accuracy (points)")

# %% jupyter={"source_hidden": true}
page.say(
    """
    Of {count:,} intervals, {coverage:.1%} hold the true gain. The figure shows the first sixty, with any misses in
    red. Nothing about a miss gives it away, so one interval in twenty will mislead you. Our own sample's interval
    {verdict} the true gain, which is {truth:.1f} points.
    """,
    0.93 < holds.mean() < 0.97,
    count=len(holds),
    coverage=holds.mean(),
    verdict="holds" if abs(differences.mean() - truth) <= paired else "misses",
    truth=truth,
)

# %% [markdown]
# ## The bootstrap
#
# Many measures are not means, and have no simple standard error. We cannot draw more samples from the real world, but
# our sample is a fair likeness of that world. The *bootstrap* draws new samples from the sample itself, of the same
# size and with replacement. The middle 95% of the results is the *percentile interval*.
#
# As an example, take the share of plain CLIP's mistakes that PerceptionCLIP saves overall, which is a ratio. Both
# methods are scored on each resample, so the interval is still paired.


# %%
def saved(ours, plain):
    return 100 * (ours - plain).mean(-1) / (100 - plain).mean(-1)


resamples = rng.integers(sample_size, size=(4000, sample_size))
again = saved(ours[resamples], plain[resamples])
low, high = np.percentile(again, [2.5, 97.5])

with figures.panels("A histogram of the resampled ratios", height=2.6) as (axes,):
    axes.hist(again, 40, color=figures.SKY)
    axes.axvspan(low, high, color=figures.GREY, alpha=0.2, label="the interval")
    axes.axvline(saved(*world), color="black", label="the true share")
    axes.set(xlabel="share of mistakes saved (%)", ylabel="resamples")

# %% [markdown]
# The histogram is centred on our sample's value, and not on the truth. The bootstrap cannot remove a sample's error. It
# only shows how large that error is likely to be.
#
# A resample should imitate all of the real study. If each group's size was fixed beforehand, resample within each
# group. If the measure involves a choice, such as which group is the worst, make that choice again in every resample.
#
# ## The same through the library
#
# The simple recipes fail at the edges. If two methods never differ in a small sample, both recipes give an interval of
# no width, which claims certainty. The percentile interval is also too narrow when groups nearly tie for worst. So
# `pclip.compare` uses [rules that stay valid there](../book/results.md#intervals), and that agree with ours elsewhere.

# %%
cases = {"our sample": (ours > 0, plain > 0), "20 equal outcomes": ([True] * 20,) * 2}
for name, pair in cases.items():
    gain = stats.paired_gain(*pair)
    print(f"{name}: {gain.value:.1f}, from {gain.low:.1f} to {gain.high:.1f}")

# %% [markdown]
# ## Limits
#
# - An interval covers the choice of images. It does not cover the wording, the backbone or the preprocessing.
# - An interval that includes zero does not show that there is no gain. Read its ends to see which gains it rules out.
# - The best of many methods is partly lucky, and its interval does not allow for that. Choose on some images, and
#   measure on others.
# - Several outcomes on one image are not several images. Average them within each image first.

# %% jupyter={"source_hidden": true}
page.finish(
    """
    **Compare two methods image by image.** An image that is hard for one is usually hard for the other, so their
    difference is less noisy than either accuracy. On {images:,} images, pairing narrows the interval of a gain from
    ±{unpaired:.1f} points to ±{paired:.1f}. For a measure that is not a mean, the bootstrap gets an interval by
    resampling the images.
    """,
    paired < min(half_width(ours), half_width(plain)),
    images=sample_size,
    unpaired=unpaired,
    paired=paired,
)
