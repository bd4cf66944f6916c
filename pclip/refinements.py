"""What this project adds to the paper's equations, as functions of tensors. The `beyond` chapter tests each.

Shapes and scores are as in `pclip.inference`.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

BALANCING_ROUNDS = 30


def without_differences(images: Tensor, prompts: Tensor) -> Tensor:
    """Images less every direction in which the prompts differ, as unit rows. [X, D] and [prompts, D] to [X, D].

    What the prompts have in common stays, since it is much of what they have in common with any caption.
    """
    _, lengths, directions = torch.linalg.svd(prompts[1:] - prompts[0], full_matrices=False)
    basis = directions[lengths > 1e-4]
    return F.normalize(images - images @ basis.T @ basis, dim=-1)


def pooled_scores(scores: Tensor, counts: Sequence[int]) -> Tensor:
    """Each class's score as the log of its subclasses' mean exp(score). [X, sum(counts), Z] to [X, len(counts), Z].

    With a sum in place of the mean, a class would gain from merely having more subclasses.
    """
    return torch.stack([each.logsumexp(1) - math.log(each.shape[1]) for each in scores.split(list(counts), 1)], 1)


def log_additive(plain: Tensor, by_factor: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
    """log p(y | x) and each log p(z_i | x), if each factor's value only shifts the plain prompt's score.

    Eq. 6.2's sum over all contexts is then a product of one short sum for each factor. Suffixes have much in common, so
    n shifts count for 2 / (n + 1) each, which leaves a single factor exact. [X, Y] and each [X, Y, values] to [X, Y]
    and each [X, values].
    """
    shift = sum(scores.logsumexp(2) - plain for scores in by_factor)
    log_class = (plain + 2 / (len(by_factor) + 1) * shift).log_softmax(1)
    return log_class, [(log_class[..., None] + scores.log_softmax(2)).logsumexp(1) for scores in by_factor]


def log_balanced(scores: Tensor, strength: float) -> Tensor:
    """log p(y | x) with a bias for each class that evens out the classes' shares of these images. [X, Y] to [X, Y].

    At strength 1 this is Sinkhorn's scaling, and the shares tend to be equal. At 0.5, a class's bias is minus the log
    of the share that it ends with. At 0 nothing changes.
    """
    return (scores + balancing_bias(lambda: [scores], strength)).log_softmax(1)


def balancing_bias(blocks: Callable[[], Iterable[Tensor]], strength: float) -> Tensor:
    """The bias of `log_balanced`, [Y], from a function that gives the scores again for each round, in blocks."""
    bias = torch.zeros(())
    for _ in range(BALANCING_ROUNDS):
        log_shares = torch.tensor(-math.inf)
        for scores in blocks():
            log_shares = log_shares.logaddexp((scores + bias).log_softmax(1).logsumexp(0))
        bias = strength * (bias - log_shares)
    return bias
