"""`Prompts`: a classifier's prompts, which are checked at once and encoded when they are first needed."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from pclip.encode.clip import Clip
from pclip.factors import Factor, check_prompts, contexts, prompt, prompts, prompts_a_class
from pclip.progress import progress

PROMPTS_AT_ONCE = 1 << 15


class Prompts:
    """Each name in each context of the compositions. A name's `captions`, if any, weigh as much as the templates."""

    def __init__(
        self,
        clip: Clip,
        names: list[str],
        templates: list[str],
        compositions: Sequence[Sequence[Factor]],
        captions: list[list[str]],
    ) -> None:
        self.clip, self.names, self.templates, self.captions = clip, names, templates, captions
        self._compositions = compositions
        self.count = check_prompts(len(names), templates, compositions, sum(map(len, captions)))
        self.contexts = [context for some in compositions for context in contexts(some)]
        longest = (
            prompt(template, max(names, key=len), [_longest_description(factor) for factor in some])
            for template in templates
            for some in compositions
        )
        clip.check_text(max(longest, key=len))

    @cached_property
    def embeddings(self) -> Tensor:
        """[names, contexts, width]."""
        plain = self._embed(self.names, [self.templates] * len(self.names))
        return F.normalize(plain + self._embed(self.names, self.captions), dim=-1) if self.captions else plain

    def of_name(self, name: str) -> Tensor:
        """[contexts, width] for another name, such as a generic word."""
        return self._embed([name], [self.templates])[0]

    @torch.autocast("cpu", enabled=False)
    def _embed(self, names: Sequence[str], templates: Sequence[Sequence[str]]) -> Tensor:
        """From each name's templates. Long names go first, so that a prompt which is too long fails early."""
        embeddings = torch.empty(len(names), len(self.contexts), self.clip.width)
        order = sorted(range(len(names)), key=lambda i: -len(names[i]))
        most = prompts_a_class(max(templates, key=len), *self._compositions)
        step = max(1, PROMPTS_AT_ONCE // most)
        with progress(len(names), "Classes", "classes", shown=len(names) > step) as bar:
            for start in range(0, len(names), step):
                rows = order[start : start + step]
                groups = [
                    each for i in rows for some in self._compositions for each in prompts(templates[i], names[i], some)
                ]
                means = self.clip.encode_means(groups, later=most * len(order[start + step :]))
                embeddings[rows] = means.unflatten(0, (len(rows), -1))
                bar.update(len(rows))
        return embeddings


def _longest_description(factor: Factor) -> str:
    return max((text for texts in factor.values.values() for text in texts), key=len)
