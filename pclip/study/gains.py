"""Conditioning on a known factor: Figure 3 and Table 3, claims G2 and G4 to G6. `pclip book gains` runs it."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from pclip import inference, stats
from pclip.classifier import Classifier
from pclip.encode.bundle import Embedded
from pclip.factors import Factor
from pclip.study import altered, angles, embeddings, results, saliency
from pclip.study.altered import Settings
from pclip.study.contexts import CONTEXTS, CORRECT, NONE, RANDOM, WRONG, four_contexts
from pclip.study.results import Row
from pclip.study.sheet import AVERAGE, Measured, average, over

INFERRED = "self-inferred"
METHODS = [*CONTEXTS, INFERRED]
HOLDS, HOLDS_GIVEN_CLASS = "Eq. 4.2", "Eq. 4.2, given the class"
RANDOM_SHARE = "random as a share of correct"
LEFT_OUT = ", averaged without this factor"
LEADS = {(CORRECT, WRONG): "G4", (CORRECT, RANDOM): "G5", (INFERRED, CORRECT): "G6"}

ByMethod = dict[str, Measured]


def contexts_of(factor: Factor, seed: int) -> Factor:
    """What a prompt may say about an image that was altered. The random text is the factor's own."""
    wrong, correct = factor.values.values()
    return four_contexts(wrong, correct, zlib.crc32(f"{seed} {factor.name}".encode()))


def measure(factor: Factor, data: Embedded, settings: Settings) -> tuple[ByMethod, ByMethod]:
    """For images that were all altered: the true class's score in each context, and each method's outcomes."""
    clip, labels = embeddings.model(settings.model), torch.from_numpy(data.labels.labels)
    prompts = Classifier(
        clip, data.labels.classes, contexts_of(factor, settings.seed), allow_duplicates=True
    ).prompt_embeddings
    real = [CONTEXTS.index(WRONG), CONTEXTS.index(CORRECT)]
    own_scores, outcomes = [], []
    for rows, scores in inference.score_blocks(data.embeddings, prompts, clip.logit_scale):
        own, two = scores[torch.arange(len(scores)), labels[rows]], scores[..., real]
        inferred = inference.log_class_two_step(two, inference.log_context_with_y(two, settings.temperature))
        right = torch.column_stack([scores.argmax(1), inferred.argmax(1)]) == labels[rows, None]
        holds = own[:, real[1:]] >= torch.column_stack([two.amax((1, 2)), own[:, real[0]]])
        own_scores.append(own)
        outcomes.append(torch.column_stack([right, holds]))

    def by_method(names: list[str], blocks: list[torch.Tensor]) -> ByMethod:
        columns = zip(names, torch.cat(blocks).T.numpy(), strict=True)
        return {
            name: Measured(name, values, factor.name, settings.temperature if name == INFERRED else None)
            for name, values in columns
        }

    return by_method(CONTEXTS, own_scores), by_method([*METHODS, HOLDS, HOLDS_GIVEN_CLASS], outcomes)


def figure_3(scores: ByMethod, outcomes: ByMethod, settings: Settings) -> Iterator[Row]:
    """Mean scores, the correct description's lead over the others, and how often Eq. 4.2 holds."""
    sheet, correct = settings.sheet("fig3"), scores[CORRECT]
    for name, each in scores.items():
        yield sheet.row(each, "score", stats.t_mean(np.asarray(each.values)))
        if name != CORRECT:
            lead = stats.t_mean(np.asarray(correct.values) - np.asarray(each.values))
            claim = "G2" if each.factor == AVERAGE else ""
            yield sheet.row(each, "score_gain", lead, method=over(CORRECT, name), claim=claim)
    for name in HOLDS, HOLDS_GIVEN_CLASS:
        yield sheet.share(outcomes[name], "share")


def table_3(outcomes: ByMethod, settings: Settings) -> Iterator[Row]:
    """One line of Table 3: five accuracies, four gains, and the differences that the claims are about."""
    sheet, factor = settings.sheet("3"), outcomes[NONE].factor
    papers, decides = settings.is_the_papers(factor), factor == AVERAGE
    line = {
        name: replace(outcomes[name], published=sheet.published(name, factor) if papers else None) for name in METHODS
    }
    yield from map(sheet.share, line.values())
    if decides and papers:  # the paper's last line states gains alone
        line = {name: replace(each, published=sheet.published(name, factor, "gain")) for name, each in line.items()}
        line[NONE] = replace(line[NONE], published=0.0)
    gains = {
        name: sheet.gain(line[name], line[NONE], claim="G4" * (decides and name == CORRECT)) for name in METHODS[1:]
    }
    yield from gains.values()
    for (method, baseline), claim in LEADS.items():
        yield sheet.lead(line[method], line[baseline], claim=claim * decides)
    if decides:
        yield from random_share(line, settings)


def random_share(line: ByMethod, settings: Settings) -> Iterator[Row]:
    """Random text's gain as a share of the correct description's, if that is clearly one."""
    sheet = settings.sheet("3")
    if sheet.gain(line[CORRECT], line[NONE])["low"] > 0:
        top, bottom = (np.asarray(line[name].values) - np.asarray(line[NONE].values) for name in (RANDOM, CORRECT))
        yield sheet.row(line[RANDOM], "share", stats.ratio(top, bottom, settings.seed), method=RANDOM_SHARE)


def without_the_oddest(lines: list[ByMethod], settings: Settings) -> Iterator[Row]:
    """G5's rows again, leaving out the factor whose random text is furthest from the median. They decide nothing."""
    gains = np.array([np.mean(np.asarray(x[RANDOM].values)) - np.mean(np.asarray(x[NONE].values)) for x in lines])
    oddest, sheet = lines[np.abs(gains - np.median(gains)).argmax()], settings.sheet("3")
    rest = {name: average(line[name] for line in lines if line is not oddest) for name in CONTEXTS}
    for row in (
        sheet.gain(rest[RANDOM], rest[NONE]),
        sheet.lead(rest[CORRECT], rest[RANDOM]),
        *random_share(rest, settings),
    ):
        yield row | {"method": row["method"] + LEFT_OUT, "factor": oddest[NONE].factor}


def run(settings: Settings) -> pd.DataFrame:
    """Every row of the chapter."""
    rows = list(saliency.rows(settings))  # first, since recomputing it may find that its images are missing
    data = altered.load(settings, list(settings.factors), settings.images)
    lines = [measure(factor, data[name], settings) for name, factor in settings.factors.items()]
    scores, outcomes = (
        {name: average(each[name] for each in side) for name in side[0]} for side in zip(*lines, strict=True)
    )
    for line in [*lines, (scores, outcomes)]:
        rows += [*figure_3(*line, settings), *table_3(line[1], settings)]
    if len(lines) > 2:
        rows += without_the_oddest([outcomes for _, outcomes in lines], settings)
    return results.as_table([*rows, *angles.rows(settings)])
