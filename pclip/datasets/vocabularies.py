"""Vocabularies: files of factors. The built-in ones are in `data/vocabularies/`."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pclip.datasets.names import read_names
from pclip.datasets.sheets import STRUCTURED, read_structured
from pclip.errors import PclipError, unknown
from pclip.factors import Factor
from pclip.paths import DATA

BUILT_IN = DATA / "vocabularies"

Factors = str | Factor | Iterable[str | Factor] | Mapping[str, Any] | None
"""Factors, names of built-in ones, or a mapping from names to factors or to their values."""


def read_entries(
    source: str | Path, built_in: Mapping[str, Path], kind: str, example: str
) -> tuple[Path, dict[str, Any]]:
    """The path and the entries of a built-in file, by name, or of the user's."""
    path = built_in.get(str(source), Path(source).expanduser())
    if not path.suffix and not path.exists():
        raise unknown(kind, source, built_in)
    if not isinstance(entries := read_structured(path), dict):
        raise PclipError(f"{path} must give each name a list, as the TOML line {example} does.")
    return path, entries


def read_vocabulary(source: str | Path = "general", only: Iterable[str] = ()) -> dict[str, Factor]:
    """The factors of a built-in vocabulary, or of a file, by name: all of them, or `only` some."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path, entries = read_entries(source, built_in, "vocabulary", 'light = ["", "dark"]')
    if not entries:
        raise PclipError(f"The vocabulary {path} has no factors.")
    spellings, wanted = {name.casefold(): name for name in entries}, [str(name).strip() for name in only]
    if strangers := [name for name in wanted if name.casefold() not in spellings]:
        raise unknown("factor", strangers[0], entries)
    return {name: Factor(name, entries[name]) for name in [spellings[each.casefold()] for each in wanted] or entries}


def read_transform_factors(source: str | Path = "transforms", only: Iterable[str] = ()) -> dict[str, Factor]:
    """Factors that are named after transforms. Each has the unaltered image's value, then the altered one's."""
    factors = {name.lower(): Factor(name.lower(), each.values) for name, each in read_vocabulary(source, only).items()}
    if odd := [name for name, factor in factors.items() if len(factor.values) != 2]:
        raise PclipError(f'{odd[0]} needs two values, unaltered then altered, like ["clear", "blurred"].')
    return factors


def ignored(dataset: str) -> list[str]:
    """The scenes or words that our own recipe ignores on a set."""
    return tomllib.loads((DATA / "ignored.toml").read_text(encoding="utf-8"))[dataset]


def read_factors(given: str, own: Mapping[str, Factor] | None = None) -> list[Factor]:
    """All of a vocabulary file's factors, or the ones that a list or a file names."""
    path = Path(given)
    if path.suffix.lower() in STRUCTURED and isinstance(read_structured(path.expanduser()), dict):
        return list(read_vocabulary(given).values())
    return resolve_factors(read_names(given), own)


def resolve_factors(factors: Factors, own: Mapping[str, Factor] | None = None) -> list[Factor]:
    """Factors as given, with names looked up in a data set's `own` vocabulary, then in the paper's Table 5.

    The name `all` stands for the whole of Table 5.
    """

    def look_up(name: str) -> Iterable[Factor]:
        general, key = read_vocabulary(), str(name).strip().casefold()
        if key == "all":
            return general.values()
        if key not in (known := {**general, **(own or {})}):
            raise unknown("factor", name, known)
        return [known[key]]

    if isinstance(factors, Mapping):
        return [each if isinstance(each, Factor) else Factor(name, each) for name, each in factors.items()]
    given = [factors] if isinstance(factors, str | Factor) else () if factors is None else factors
    return [factor for each in given for factor in ([each] if isinstance(each, Factor) else look_up(each))]
