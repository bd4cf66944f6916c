"""The two word analogies in the post's comments: claim S5."""

from collections.abc import Iterator

import torch

from pclip import stats, textspace
from pclip.encode.clip import Clip, imagenet_templates
from pclip.factors import prompt
from pclip.study.class_scores import WORDS
from pclip.study.results import Row
from pclip.study.sheet import Measured, Sheet

QUERY_WORDS = ["man", "woman", "king", "queen"]
CANDIDATES = [*QUERY_WORDS, *WORDS["rivals"]]
ANALOGIES = {
    "man + queen − king": ("man", "queen", "king", "woman"),
    "woman + king − queen": ("woman", "king", "queen", "man"),
}
WITH_QUERY, WITHOUT_QUERY = "query words allowed", "query words excluded"


def bare_words(clip: Clip, sheet: Sheet) -> Iterator[Row]:
    """As the comment has it, with no template: each word's cosine times 100. Nothing is sampled, so these are exact."""
    words = clip.encode_text(QUERY_WORDS)
    for name, each in ANALOGIES.items():
        cosines = 100 * textspace.analogy(words, *map(QUERY_WORDS.index, each[:3]))
        for word, cosine in zip(QUERY_WORDS, cosines.tolist(), strict=True):
            yield sheet.row(Measured(name, None, word), "score", stats.Estimate(cosine, cosine, cosine, 1))


def rows(clip: Clip, sheet: Sheet) -> Iterator[Row]:
    """How often the expected word wins. One bare word has no interval, so each of the 80 templates is a trial."""
    yield from bare_words(clip, sheet)
    texts = [prompt(template, word) for template in imagenet_templates() for word in CANDIDATES]
    words = clip.encode_text(texts).unflatten(0, (-1, len(CANDIDATES)))
    for name, each in ANALOGIES.items():
        *query, answer = map(CANDIDATES.index, each)
        cosines = textspace.analogy(words, *query)
        excluded = cosines.index_fill(1, torch.tensor(query), -torch.inf)
        for rule, table in (WITH_QUERY, cosines), (WITHOUT_QUERY, excluded):
            solved = stats.accuracy(table.argmax(1) == answer)
            yield sheet.row(Measured(name, None, rule), "solved", solved, claim="S5")
