"""The paper's equations, as functions of tensors.

Shapes use X for images, Y for classes, Z for contexts and D for the embedding's width. A *score* is a cosine times
the model's logit scale, which the paper's equations leave out and its code includes. Probabilities are logarithms.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

PRODUCT_SIZE, FEWEST_ROWS = 1 << 23, 64  # the scores and images in one matrix product, which are enough to be fast
BLOCK_SIZE = 1 << 20  # scores handed on at once: few enough to stay in the processor's cache


def mean_embeddings(embeddings: Tensor, counts: Sequence[int]) -> Tensor:
    """The normalised mean of each run of `counts` rows (Eqs. 3.3 and 4.1). [sum(counts), D] to [len(counts), D]."""
    owner = torch.repeat_interleave(torch.tensor(counts))
    return F.normalize(embeddings.new_zeros(len(counts), embeddings.shape[1]).index_add_(0, owner, embeddings), dim=-1)


def clip_scores(images: Tensor, prompts: Tensor, logit_scale: float) -> Tensor:
    """CLIP(y, z; x) of Eqs. 3.1 and 4.1. [X, D] and [..., D] to [X, ...]."""
    return torch.inner(images, prompts).mul_(logit_scale)


def score_blocks(images: Tensor, prompts: Tensor, logit_scale: float) -> Iterator[tuple[slice, Tensor]]:
    """`clip_scores` a few images at a time, each block with its rows, so that [X, Y, Z] never exists whole."""
    pairs = prompts.shape[:-1].numel()
    many, few = max(FEWEST_ROWS, PRODUCT_SIZE // pairs), max(1, BLOCK_SIZE // pairs)
    for first in range(0, len(images), many):
        start = first
        for block in clip_scores(images[first : first + many], prompts, logit_scale).split(few):
            yield slice(start, start + len(block)), block
            start += len(block)


def log_joint(scores: Tensor) -> Tensor:
    """log p(y, z | x), Table 2, first row. [X, Y, Z] to [X, Y, Z]."""
    return scores.flatten(1).log_softmax(1).view(scores.shape)


def log_class_given_context(scores: Tensor) -> Tensor:
    """log p(y | x, z), Table 2, second row, and Eq. 5.1. [X, Y, Z] to [X, Y, Z]."""
    return scores.log_softmax(1)


def log_context_with_y(scores: Tensor, temperature: float = 1.0) -> Tensor:
    """log p(z | x) by summing over the classes, Eq. 5.2, with the temperature of §7.1. [X, Y, Z] to [X, Z]."""
    return (scores / temperature).logsumexp(1).log_softmax(1)


def log_context_without_y(generic_scores: Tensor, temperature: float = 1.0) -> Tensor:
    """log p(z | x) from prompts with a generic word for the class, Eq. 5.3. [X, Z] to [X, Z]."""
    return (generic_scores / temperature).log_softmax(1)


def log_reweighted(log_context: Tensor, log_weights: Tensor) -> Tensor:
    """p(z | x) times a user's weights, renormalised: the intervention of §6. [X, Z] and [X or 1, Z] to [X, Z]."""
    return (log_context + log_weights).log_softmax(1)


def log_top_k(log_context: Tensor, k: int) -> Tensor:
    """The k likeliest contexts, renormalised (§6, step one). [X, Z] to [X, Z]."""
    top = log_context.topk(min(k, log_context.shape[1]))
    return torch.full_like(log_context, -torch.inf).scatter(1, top.indices, top.values.log_softmax(1))


def log_class_two_step(scores: Tensor, log_context: Tensor) -> Tensor:
    """log Σ_z p(y | x, z) p̂(z | x), Eq. 6.1. [X, Y, Z] and [X, Z] to [X, Y]."""
    return (log_class_given_context(scores) + log_context[:, None]).logsumexp(2)


def log_class_one_step(scores: Tensor) -> Tensor:
    """log Σ_z p(y, z | x), Eq. 6.2. [X, Y, Z] to [X, Y]."""
    return log_joint(scores).logsumexp(2)


def log_factor(log_context: Tensor, sizes: Sequence[int], factor: int) -> Tensor:
    """log p(z_i | x) for one of several composed factors with `sizes` values. [X, Z] to [X, sizes[factor]]."""
    grid = log_context.unflatten(1, sizes).movedim(1 + factor, 1)
    return grid.unsqueeze(-1).flatten(2).logsumexp(2)
