"""The two word analogies in the post's comments: claim S5."""

from collections.abc import Iterator

from torch import Tensor

from pclip import stats, textspace
from pclip.encode.clip import Clip, imagenet_templates
from pclip.factors import prompt
from pclip.study.class_scores import listed
from pclip.study.results import Row
from pclip.study.sheet import Measured, Sheet

QUERY_WORDS = ["man", "woman", "king", "queen"]
ANALOGIES = {
    "man + queen − king": ("man", "queen", "king", "woman"),
    "woman + king − queen": ("woman", "king", "queen", "man"),
}
WITH_QUERY, WITHOUT_QUERY = "query words allowed", "query words excluded"


def candidates() -> list[str]:
    """The query words come first, so their places here are those in `QUERY_WORDS`."""
    return [*QUERY_WORDS, *listed("rivals")]


def ranks(words: Tensor, analogy: str) -> dict[str, Tensor]:
    """The expected word's place among the candidates, from 1, under each rule. [..., candidates, D] to [...]."""
    *query, answer = map(QUERY_WORDS.index, ANALOGIES[analogy])
    cosines = textspace.analogy(words, *query)
    ahead = cosines > cosines[..., answer, None]
    return {WITH_QUERY: 1 + ahead.sum(-1), WITHOUT_QUERY: 1 + ahead.sum(-1) - ahead[..., query].sum(-1)}


def bare_words(clip: Clip, sheet: Sheet) -> Iterator[Row]:
    """As the comment has it, with no template. Nothing is sampled, so these are exact."""
    words = clip.encode_text(candidates())
    for name, each in ANALOGIES.items():
        cosines = 100 * textspace.analogy(words, *map(QUERY_WORDS.index, each[:3]))
        for metric, values in ("score", dict(zip(QUERY_WORDS, cosines, strict=False))), ("rank", ranks(words, name)):
            for factor, value in values.items():
                exact = float(value)
                yield sheet.row(Measured(name, None, factor), metric, stats.Estimate(exact, exact, exact, 1))


def rows(clip: Clip, sheet: Sheet) -> Iterator[Row]:
    """How often the expected word wins. One bare word has no interval, so each of the 80 templates is a trial."""
    yield from bare_words(clip, sheet)
    names = candidates()
    texts = [prompt(template, word) for template in imagenet_templates() for word in names]
    words = clip.encode_text(texts).unflatten(0, (-1, len(names)))
    for name in ANALOGIES:
        for rule, places in ranks(words, name).items():
            yield sheet.row(Measured(name, None, rule), "solved", stats.accuracy(places == 1), claim="S5")
