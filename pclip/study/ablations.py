"""Which part of PerceptionCLIP earns its gain? Variants of the method on one column of Table 6, and claim T6."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from pclip import inference
from pclip.encode.bundle import Embedded
from pclip.encode.clip import Clip, imagenet_templates
from pclip.factors import PLACEHOLDER, SINGLE_TEMPLATE, Factor, prompt, prompts
from pclip.study import embeddings
from pclip.study.column import Column, label
from pclip.study.groups import ENSEMBLE, MEANINGLESS, PERCEPTION, SINGLE
from pclip.study.results import Row
from pclip.study.sheet import Measured, average, over

UNRELATED = "unrelated words"
SWEEP, ONE_STEP, AVERAGED = "temperature sweep", "one-step", "averaged prompts"
ONE_STEP_TEMPLATES = "one-step on the 80 templates"
SWEEP_OVER_1 = over(SWEEP, "temperature 1")
TEMPERATURES, TOP_K = (2.0, 3.0, 5.0, 10.0, 1000.0), (1, 3, 10)
POOL = 20
HELLO = Factor("hello, world, !", ["", "hello", "world", "!"])


def pool(size: int, seed: int) -> list[str]:
    """Strings of five random letters and digits."""
    scrambled = Factor("pool", {str(i): "?" * 5 for i in range(size)}).scrambled(seed)
    return [text for (text,) in scrambled.values.values()]


def matched(factor: Factor, suffixes: Sequence[str]) -> Factor:
    """As many values as the factor has, and an empty one if it has one, with nothing else in common."""
    empty = [""] * (("",) in factor.values.values())
    return Factor(factor.name, [*empty, *suffixes][: len(factor.values)])


def controls(column: Column) -> Iterator[Row]:
    """Each factor against meaningless suffixes. A draw is an order of the pool, and all factors take from its top."""
    settings, sheet, single = column.settings, column.sheet, column.measure(SINGLE)
    suffixes = pool(max(POOL, *(len(factor.values) for factor in settings.factors.values())), settings.seed)
    rng = np.random.default_rng(settings.seed)
    draws = [rng.permutation(suffixes).tolist() for _ in range(settings.draws)]
    real, fake = [], []
    for factor in settings.factors.values():
        each = [column.measure(MEANINGLESS, [matched(factor, draw)]) for draw in draws]
        outcomes = [one.values for one in each if one.values is not None]
        fake.append(replace(each[0], values=np.stack(outcomes) if len(outcomes) == len(each) else None))
        real.append(column.measure(PERCEPTION, [factor]))
    for factor_outcomes, control in [*zip(real, fake, strict=True), (average(real), average(fake))]:
        yield from (sheet.share(control), sheet.gain(control, single), sheet.lead(factor_outcomes, control))
    words = column.measure(UNRELATED, [HELLO])
    yield from (sheet.share(words), sheet.gain(words, single))


def sweep(column: Column, factors: Sequence[Factor]) -> Iterator[Row]:
    """Other temperatures. No result is chosen from these."""
    sheet, plain = column.settings.sheet("9"), column.measure(SWEEP, factors, temperature=1.0)
    yield sheet.share(plain)
    for temperature in TEMPERATURES:
        softened = column.measure(SWEEP, factors, temperature=temperature)
        yield from (sheet.share(softened), sheet.gain(softened, plain, method=SWEEP_OVER_1))


def agreement(
    column: Column, of: Measured, first: np.ndarray | None, second: np.ndarray | None, claim: str = ""
) -> Row:
    same = None if first is None or second is None else first == second
    return column.sheet.share(replace(of, values=same), "agreement", claim=claim)


def variants(column: Column, factors: Sequence[Factor]) -> Iterator[Row]:
    """Other ways to use the same prompts, each against the two-step method."""
    sheet, full = column.sheet, column.measure(PERCEPTION, factors)
    others = [column.measure(f"top {k}", factors, top_k=k) for k in TOP_K]
    others.append(column.measure(ONE_STEP, factors, method="one-step", temperature=1.0))
    one_step, _ = column.predictions(factors, method="one-step", temperature=1.0)
    two_step, _ = column.predictions(factors, temperature=1.0)
    yield agreement(column, others[-1], one_step, two_step)
    as_templates = [text for context in prompts([SINGLE_TEMPLATE], PLACEHOLDER, factors) for text in context]
    others.append(replace(column.measure(AVERAGED, templates=as_templates), factor=label(factors)))
    for other in others:
        yield from (sheet.share(other), sheet.lead(other, full))


def one_step_on_templates(clip: Clip, data: Embedded, templates: Sequence[str]) -> np.ndarray:
    """Predictions by Eq. 6.2, with each template as a context."""
    encoded = clip.encode_text([prompt(template, name) for name in data.labels.classes for template in templates])
    blocks = inference.score_blocks(data.embeddings, encoded.unflatten(0, (-1, len(templates))), clip.logit_scale)
    return torch.cat([inference.log_class_one_step(scores).argmax(1) for _, scores in blocks]).numpy()


def special_case(column: Column, data: Embedded) -> Iterator[Row]:
    """If the ensemble were the one-step method, the two would predict alike."""
    templates = imagenet_templates()
    predictions = one_step_on_templates(embeddings.model(column.settings.model), data, templates)
    summed = Measured(ONE_STEP_TEMPLATES, predictions == data.labels.labels)
    yield column.sheet.share(summed)
    yield column.sheet.lead(summed, column.measure(ENSEMBLE, templates=templates))
    yield agreement(column, summed, predictions, column.predictions(templates=templates)[0], "T6")


def rows(column: Column) -> Iterator[Row]:
    ranked = column.ranked()
    if len(ranked) > 2:
        yield from sweep(column, ranked[:3])
    yield from sweep(column, ranked[:2])
    yield from variants(column, ranked[:2])
    yield from controls(column)
    if column.data:
        yield from special_case(column, column.data)
