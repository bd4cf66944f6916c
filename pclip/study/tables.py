"""Tables 6 and 9, for every data set: §7.1, claims G1 and T1 to T5. `pclip book tables` runs it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from pclip import stats
from pclip.encode.clip import imagenet_templates
from pclip.study import ablations, embeddings, results
from pclip.study.claims import STAND_INS
from pclip.study.column import Column, Settings
from pclip.study.groups import ENSEMBLE, PERCEPTION, SINGLE
from pclip.study.results import Row
from pclip.study.sheet import Measured, average, over

PAPERS_SETS = ["imagenet", "imagenetv2", "imagenet-r", "imagenet-a", "imagenet-sketch"]
SAID_BEST = {"imagenet-a": "quality", "imagenet-sketch": "art", "pacs-sketch": "art"}
OVER_FEWER, OVER_OTHERS = over(PERCEPTION, "one factor fewer"), over(PERCEPTION, "the best other factor")
OVER_ENSEMBLE = over(PERCEPTION, ENSEMBLE)
UNSOFTENED, SOFTENED_WITH_Y, SOFTENED_WITHOUT_Y = "no intervention", "intervention with y", "intervention without y"
SECTION_3_MODEL, TABLE_9_TEMPERATURE = "ViT-B-32", 5


def claim(column: Column, name: str) -> str:
    """Only the paper's own sets decide its claims, except T2, where a stand-in is marked as one."""
    return name if column.settings.dataset in PAPERS_SETS else ""


def compared(column: Column, of: Measured, baseline: Measured, **columns: str) -> Iterator[Row]:
    """A gain, and if the paper has one, how many images it would take to see a gain of that size."""
    yield (row := column.settings.sheet(columns.get("table", "6")).gain(of, baseline, **columns))
    if row["published"] and of.values is not None and baseline.values is not None:
        needed = stats.images_needed(of.values, baseline.values, row["published"])
        yield row | needed._asdict() | {"metric": "images_needed", "published": None, "claim": ""}


def baselines(column: Column) -> Iterator[Row]:
    """One template, and OpenAI's 80."""
    single, ensemble = column.measure(SINGLE), column.measure(ENSEMBLE, templates=imagenet_templates())
    yield from map(column.sheet.share, (single, ensemble))
    yield from compared(column, ensemble, single, claim="G1" * (column.settings.dataset == "imagenet"))


def single_factors(column: Column) -> Iterator[Row]:
    """Each factor alone, their average, and the lead of the one that §7.1 calls best."""
    sheet, single = column.sheet, column.measure(SINGLE)
    each = {name: column.measure(PERCEPTION, [factor]) for name, factor in column.settings.factors.items()}
    for measured in *each.values(), average(each.values()):
        yield sheet.share(measured)
        yield from compared(column, measured, single, claim=claim(column, "T1"))
    if (best := each.pop(SAID_BEST.get(sheet.dataset, ""), None)) and each:
        outcomes = [other.values for other in each.values() if other.values is not None]
        lead = stats.lead(best.values, outcomes) if best.values is not None and outcomes else None
        runner_up = max((other.published for other in each.values() if other.published), default=None)
        published = results.difference(best.published, runner_up)
        yield sheet.row(best, "gain", lead, method=OVER_OTHERS, claim="T2", published=published)


def compositions(column: Column) -> Iterator[Row]:
    """The best two, three and four factors together."""
    ranked, single = column.ranked()[:4], column.measure(SINGLE)
    composed = [column.measure(PERCEPTION, ranked[: i + 1]) for i in range(len(ranked))]
    ensemble = column.measure(ENSEMBLE, templates=imagenet_templates())
    for count, (fewer, more) in enumerate(pairwise(composed), 2):
        yield column.sheet.share(more)
        yield column.sheet.gain(more, single)
        yield from compared(column, more, fewer, method=OVER_FEWER, claim=claim(column, "T3"))
        yield from compared(column, more, ensemble, method=OVER_ENSEMBLE, claim=claim(column, "T4" * (count == 3)))


def table_9(column: Column) -> Iterator[Row]:
    """The best three factors at temperature 1, and softened with y and without."""
    factors, sheet = column.ranked()[:3], column.settings.sheet("9")
    plain = column.measure(UNSOFTENED, factors, table="9", temperature=1.0)
    yield sheet.share(plain)
    settings = column.settings
    for method, options in (SOFTENED_WITH_Y, {}), (SOFTENED_WITHOUT_Y, {"generic": settings.generic}):
        softened = column.measure(method, factors, table="9", **options)
        if settings.temperature != TABLE_9_TEMPERATURE:
            softened = replace(softened, published=None)
        yield sheet.share(softened)
        decides = claim(column, "T5" * (settings.temperature > 1))
        yield from compared(column, softened, plain, table="9", method=over(method, UNSOFTENED), claim=decides)


def table_6(column: Column) -> Iterator[Row]:
    for part in baselines, single_factors, compositions:
        yield from part(column)


def run(settings: Settings) -> pd.DataFrame:
    """Every row of the chapter. `source` and `recompute` apply to its data set; the other columns are as bundled."""
    main = Column(settings)
    if main.data is None:
        raise embeddings.not_bundled([settings.key()])
    rows = [*table_6(main), *table_9(main), *ablations.rows(main)]
    if settings.dataset == "imagenet" and settings.model != SECTION_3_MODEL:  # recorded, to spare a second model
        second = replace(settings if settings.recompute else Settings(), model=SECTION_3_MODEL)
        rows += baselines(Column(second, most_prompts=0))
    for name in [*PAPERS_SETS, *STAND_INS]:
        if name != settings.dataset:
            column = Column(replace(settings, dataset=name, source="bundle", recompute=False))
            rows += [*table_6(column), *(table_9(column) if name in PAPERS_SETS else ())]
    return results.as_table(rows)
