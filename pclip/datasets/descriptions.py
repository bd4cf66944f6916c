"""Descriptions of classes: TOML files with a list for each class. The built-in ones are in `data/descriptions/`."""

from collections.abc import Sequence
from pathlib import Path

from pclip.datasets.labels import class_name
from pclip.datasets.vocabularies import read_toml
from pclip.errors import PclipError
from pclip.paths import DATA

Descriptions = dict[str, list[str]]

BUILT_IN = {path.stem.removeprefix("cub-"): path for path in sorted((DATA / "descriptions").glob("*.toml"))}


def read_descriptions(source: str | Path) -> Descriptions:
    """A built-in set, which describes CUB's species, or a file."""
    path, entries = read_toml(source, BUILT_IN, "set of descriptions", 'robin = ["a red breast", "a thin bill"]')
    for name, texts in entries.items():
        if not (isinstance(texts, list) and texts and all(isinstance(text, str) and text.strip() for text in texts)):
            raise PclipError(f'{path}: {name!r} needs a list of descriptions, like ["a red breast"], not {texts!r}.')
    return {name: [text.strip() for text in texts] for name, texts in entries.items()}


def for_classes(descriptions: Descriptions, classes: Sequence[str]) -> list[list[str]]:
    """Each class's descriptions, whatever the case of its name, and with underscores for spaces or not."""
    known: Descriptions = {}
    for name, texts in descriptions.items():
        known.setdefault(class_name(name).casefold(), []).extend(texts)
    if missing := [name for name in classes if class_name(name).casefold() not in known]:
        raise PclipError(f"Every class needs descriptions, and {len(missing)} have none, such as {missing[0]!r}.")
    return [known[class_name(name).casefold()] for name in classes]
