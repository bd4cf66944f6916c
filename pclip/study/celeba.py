"""Group robustness on CelebA: Table 8, claim R3.

CelebA's terms cover what is derived from it, so nothing about a single face is stored. A record counts how many faces
of each group had each combination of outcomes, which is all that paired intervals need.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from pclip.datasets.celeba import GROUPS
from pclip.datasets.layouts import open_split, sample_rows
from pclip.datasets.sources import has_copy
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Embedded
from pclip.errors import PclipError
from pclip.factors import Factor
from pclip.study import embeddings, groups
from pclip.study.claims import STANDARD
from pclip.study.groups import Grouped, Protocol
from pclip.study.recorded import Outcomes, recorded
from pclip.study.results import Row

MODELS = ("ViT-B-32", "ViT-B-16", "RN50")
STEM = "a photo of a celebrity with {class}."
AUTHORS = Protocol("authors' scripts", "authors-celeba", STEM)
ALL_THREE = "gender + age + race"
LINES = {"": [], "gender": ["gender alone"], ALL_THREE: ["gender", "age", "race"]}
FACES_A_GROUP, DRAWS = 1000, 8


@lru_cache(maxsize=1)
def encoded(model: str, preprocessing: str) -> tuple[Embedded, np.ndarray]:
    """A fixed random sample of each group of the user's test split, and the groups' full sizes."""
    folder, labels = open_split("celeba", "test")
    members = [np.flatnonzero(labels.groups == group) for group in GROUPS]
    if empty := [group for group, rows in zip(GROUPS, members, strict=True) if not len(rows)]:
        raise PclipError(f"The test split in {folder} has no image of the group {empty[0]!r}.")
    names = np.array([file.rpartition("/")[2] for file in labels.files])  # the editions differ in their folders
    sample = labels.select(
        np.concatenate([rows[sample_rows("celeba", names[rows], FACES_A_GROUP)] for rows in members])
    )
    clip, files = groups.exact_model(model), [folder / file for file in sample.files]
    data = Embedded(sample, clip.encode_images(files, preprocessing), embeddings.provenance(clip.provenance(), files))
    return data, np.array([len(rows) for rows in members])


def to_counts(outcomes: np.ndarray, names: np.ndarray) -> np.ndarray:
    """[methods, faces] to [groups, 2, 2, ...]: an axis for each method, on which 1 is correct."""
    counts = np.zeros((len(GROUPS), *[2] * len(outcomes)), int)
    np.add.at(counts, ([GROUPS.index(name) for name in names], *outcomes.astype(int)), 1)
    return counts


def from_counts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes and groups with those counts. Which face is which cannot be recovered, and does not matter."""
    group, *outcomes = np.repeat(np.argwhere(counts), counts[counts > 0], axis=0).T
    return np.array(outcomes, bool), np.array(GROUPS)[group]


def unpack(found: Outcomes | None, where: dict[str, str], seed: int, origin: str) -> tuple[np.ndarray, Grouped]:
    """A record's outcomes, of which the first are plain CLIP's, and what makes rows of them."""
    outcomes, names = from_counts(found["counts"]) if found else (np.empty((2 + DRAWS, 0), bool), np.array([], str))
    population = dict(zip(GROUPS, found["population"].tolist(), strict=True)) if found else None
    return outcomes, Grouped(where, names, outcomes[0], seed, population, origin)


def measure(model: str, protocol: Protocol, factors: Sequence[Factor]) -> tuple[Outcomes, dict[str, Any]]:
    """Counts for plain CLIP and, given factors, for them and for each draw of meaningless suffixes."""
    data, population = encoded(model, protocol.preprocessing)
    draws = [groups.scrambled(factors, draw) for draw in range(DRAWS)]
    methods = [[], factors, *draws] if factors else [[]]
    outcomes = np.stack([groups.outcomes(model, data, protocol, each) for each in methods])
    return {"counts": to_counts(outcomes, data.labels.groups), "population": population}, data.provenance


def line(model: str, protocol: Protocol, name: str, seed: int, recompute: bool) -> Iterator[Row]:
    """One line of Table 8 for one backbone and protocol, with its groups and its control."""
    factors = list(read_vocabulary("celeba", LINES[name]).values()) if name else []
    protocol = protocol if factors else replace(protocol, temperature=1.0)
    settings = {"model": model, "precision": "float32", "faces_a_group": FACES_A_GROUP, "draws": DRAWS}
    settings |= asdict(protocol) | {"descriptions": [list(factor.values.values()) for factor in factors]}
    found, origin = recorded("celeba", settings, partial(measure, model, protocol, factors), recompute)

    where = {"table": "8", "dataset": "celeba", "model": model, "protocol": protocol.name}
    outcomes, grouped = unpack(found, where, seed, origin)
    correct = outcomes[1 if factors else 0]
    columns = {"factor": name, "temperature": protocol.temperature if factors else None}
    for row in grouped.summary(correct, **columns):
        published = groups.published("8", "celeba", model, name, row["metric"])
        yield row | {"published": published, "claim": "R3" * (name == ALL_THREE)}
    yield from grouped.by_group(correct, **columns)
    if found and factors:
        yield from grouped.control(correct, outcomes[2:], **columns)


def rows(models: Sequence[str], temperature: float, seed: int, recompute: bool) -> Iterator[Row]:
    """Table 8 for those of the models that it has. Only a reader who has the set can recompute it."""
    for model in (model for model in models if model in MODELS):
        for protocol in Protocol(STANDARD, template=STEM, temperature=temperature), AUTHORS:
            for name in LINES:
                yield from line(model, protocol, name, seed, recompute and has_copy("celeba"))
