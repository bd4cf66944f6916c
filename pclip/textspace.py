"""Scores that guess from embeddings how easy each class will be. Every one is meant to be higher for easier classes.

Shapes use Y for classes and D for the embedding's width, and all embeddings are unit rows. `plain` is each class's
plain prompt, [Y, D]. `described` holds each class's descriptive prompts, [descriptions, D], of which classes may have
different numbers.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from pclip import inference, refinements

TEXT_SCALE = 20.0  # in the logit scale's place, since cosines between texts spread more than those with an image
CLOSE = (
    0.15  # two classes whose `Space.specific` lie within this distance are close; chosen on half of ImageNet's classes
)
NAMED_WEIGHT = 4.0  # this and the scale were chosen on half of CUB's species


def nearest_class(plain: Tensor) -> Tensor:
    """The index of each class's most similar other class. [Y]."""
    return (plain @ plain.T).fill_diagonal_(-torch.inf).argmax(1)


def nearest_distance(plain: Tensor) -> Tensor:
    """One minus the cosine to the nearest class, which is exactly 0 where two classes have one name. [Y]."""
    return (plain - plain[nearest_class(plain)]).square().sum(1) / 2


def centres(described: Sequence[Tensor]) -> Tensor:
    """The normalised mean of each class's descriptions. [Y, D]."""
    return F.normalize(torch.stack([each.mean(0) for each in described]), dim=-1)


def compactness(described: Sequence[Tensor]) -> Tensor:
    """Minus the variance of each class's descriptions, summed over the dimensions. [Y]."""
    return -torch.stack([each.var(0, correction=0).sum() for each in described])


def consistency(plain: Tensor, described: Sequence[Tensor], cosine: bool = False) -> Tensor:
    """The post's (name 1 − name 2) · (description 1 − description 2), where class 2 is the nearest. [Y].

    As a cosine it ignores the two lengths, and is 0 where either difference is.
    """
    nearest, descriptions = nearest_class(plain), centres(described)
    names, looks = plain - plain[nearest], descriptions - descriptions[nearest]
    return F.cosine_similarity(names, looks) if cosine else torch.linalg.vecdot(names, looks)


def longest_difference(scenes: Tensor) -> Tensor:
    """Of all pairs of scenes, the earlier minus the later one that are furthest apart. [..., scenes, D] to [..., D]."""
    first, second = torch.triu_indices(scenes.shape[-2], scenes.shape[-2], offset=1)
    pair = (scenes @ scenes.mT)[..., first, second].argmin(-1)[..., None, None]
    return (scenes.take_along_dim(first[pair], -2) - scenes.take_along_dim(second[pair], -2)).squeeze(-2)


def scene_agreement(scenes: Tensor, generic: Tensor) -> Tensor:
    """Both scores of the post's appendix: does a change of scene move a class as it moves a generic word?

    [Y, scenes, D] and [scenes, D] to [Y]. With two scenes, day and night, this is the first score.
    """
    return longest_difference(scenes) @ longest_difference(generic)


def plain_is_central(plain: Tensor, described: Sequence[Tensor]) -> Tensor:
    """Whether, of all a class's prompts, the plain one is the most similar to the rest. [Y]."""
    clouds = (torch.cat([prompt[None], each]) for prompt, each in zip(plain, described, strict=True))
    return torch.stack([(cloud @ cloud.sum(0)).argmax() == 0 for cloud in clouds])


def plain_offset(plain: Tensor, described: Sequence[Tensor]) -> Tensor:
    """The plain prompt's distance from the mean description, in root-mean-square distances of a description. [Y]."""
    means = torch.stack([each.mean(0) for each in described])
    return (plain - means).norm(dim=1) / (-compactness(described)).sqrt()


def margin(plain: Tensor, described: Sequence[Tensor]) -> Tensor:
    """With each description classified as if an image, the mean of its own class's cosine minus the best other. [Y]."""

    def of_class(y: int) -> Tensor:
        cosines = described[y] @ plain.T
        return (cosines[:, y] - cosines.index_fill(1, torch.tensor(y), -torch.inf).amax(1)).mean()

    return torch.stack([of_class(y) for y in range(len(plain))])


def confidence(probabilities: Tensor) -> Tensor:
    """From unlabelled images: the mean of a class's highest probabilities, over its share of the images. [X, Y] to [Y].

    That share assumes that the classes are equally common.
    """
    images, classes = probabilities.shape
    return probabilities.topk(max(1, round(images / classes)), dim=0).values.mean(0)


def recognition(plain: Tensor, described: Sequence[Tensor]) -> Tensor:
    """With each description classified as if an image, the mean log probability of its own class. [Y].

    Where `margin` sees only the nearest rival, this counts them all. With no descriptions, give each plain prompt.
    """
    counts = torch.tensor([len(each) for each in described])
    owners = torch.repeat_interleave(counts)
    blocks = inference.score_blocks(torch.cat(list(described)), plain, TEXT_SCALE)
    own = torch.cat([scores.log_softmax(1).gather(1, owners[rows, None])[:, 0] for rows, scores in blocks])
    return torch.zeros(len(plain)).index_add_(0, owners, own) / counts


def agreement(plain: Tensor, described: Sequence[Tensor]) -> Tensor:
    """The cosine between how a class's name differs from the mean name, and its descriptions from theirs. [Y]."""
    descriptions = centres(described)
    return F.cosine_similarity(plain - plain.mean(0), descriptions - descriptions.mean(0))


def familiarity(plain: Tensor, named: Sequence[Tensor], nameless: Sequence[Tensor]) -> Tensor:
    """`recognition`, plus the name's `agreement` with its descriptions, both with the name in them and without. [Y].

    A name that CLIP hardly knows is swamped by the details beside it, and does not point where they do.
    """
    return recognition(plain, named) + NAMED_WEIGHT * agreement(plain, named) + agreement(plain, nameless)


def expected_recall(scores: Tensor) -> Tensor:
    """From unlabelled images: each class's accuracy, if balanced probabilities were the truth. [X, Y] to [Y].

    Balancing assumes that the classes are equally common. It hands a neglected class the images that suit it best.
    """
    truth = refinements.log_balanced(scores, strength=1).softmax(0)  # each class's distribution over the images
    predictions = scores.argmax(1)
    return torch.zeros(scores.shape[1]).index_add_(0, predictions, truth.gather(1, predictions[:, None])[:, 0])


def analogy(words: Tensor, start: int, plus: int, minus: int) -> Tensor:
    """Each word's cosine to words[start] + words[plus] − words[minus]. [..., words, D] to [..., words]."""
    query = words[..., start, :] + words[..., plus, :] - words[..., minus, :]
    return F.cosine_similarity(words, query[..., None, :], dim=-1)
