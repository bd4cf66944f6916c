"""More text about classes: files with a list of descriptions, or of subclasses, for each class."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pclip.datasets.vocabularies import read_entries
from pclip.datasets.words import name_key
from pclip.errors import PclipError, unknown
from pclip.factors import repeated
from pclip.paths import DATA

Descriptions = dict[str, list[str]]

EXAMPLES = {"descriptions": 'robin = ["a red breast", "a thin bill"]', "subclasses": 'dog = ["beagle", "poodle"]'}


def read_descriptions(source: str | Path) -> Descriptions:
    """A file, or a built-in set: `model-written` or `attributes` for CUB's species, or `imagenet-captions`."""
    return _read(source, "descriptions")


def read_subclasses(source: str | Path) -> dict[str, list[str]]:
    """A file, or the built-in `waterbirds`."""
    return _read(source, "subclasses")


def for_classes(descriptions: Mapping[str, Sequence[str]], classes: Sequence[str]) -> list[list[str]]:
    """Each class's descriptions, whatever the case of its name, and with underscores for spaces or not."""
    known = _by_key(descriptions, "descriptions")
    if missing := [name for name in classes if name_key(name) not in known]:
        raise PclipError(f"Every class needs descriptions, and {len(missing)} have none, such as {missing[0]!r}.")
    return [known[name_key(name)] for name in classes]


def subclasses_of(subclasses: Mapping[str, Sequence[str]], classes: Sequence[str]) -> list[list[str]]:
    """Each class's subclasses, with names matched in the same way. A class that has none stands for itself."""
    known = _by_key(subclasses, "subclasses")
    if not known:
        return [[name] for name in classes]
    if strangers := known.keys() - map(name_key, classes):
        raise unknown("class with subclasses:", min(strangers), classes)
    kinds = [known.get(name_key(name), [name]) for name in classes]
    if twice := repeated(
        kind for each in {name_key(n): k for n, k in zip(classes, kinds, strict=True)}.values() for kind in each
    ):
        raise PclipError(f"{twice[0]!r} is among the subclasses twice, or is both a subclass and a class.")
    return kinds


def _read(source: str | Path, kind: str) -> dict[str, list[str]]:
    built_in = {path.stem.removeprefix("cub-"): path for path in sorted((DATA / kind).glob("*.toml"))}
    path, entries = read_entries(source, built_in, f"set of {kind}", EXAMPLES[kind])
    if not entries:
        raise PclipError(f"{path} has no {kind}. Write lines like {EXAMPLES[kind]}.")
    return _checked(entries, kind, f"{path}: ")


def _checked(entries: Mapping[str, Sequence[str]], kind: str, where: str = "") -> dict[str, list[str]]:
    if not isinstance(entries, Mapping):
        raise PclipError(f"Give {kind} as a mapping from each class to a list. read_{kind}() reads a file into one.")
    for name, texts in entries.items():
        if not (isinstance(texts, list | tuple) and texts and all(isinstance(t, str) and t.strip() for t in texts)):
            raise PclipError(f"{where}{name!r} needs a list of {kind}, as in {EXAMPLES[kind]}, not {texts!r}.")
    return {name: [text.strip() for text in texts] for name, texts in entries.items()}


def _by_key(entries: Mapping[str, Sequence[str]], kind: str) -> dict[str, list[str]]:
    known: dict[str, list[str]] = {}
    for name, texts in _checked(entries, kind).items():
        known.setdefault(name_key(name), []).extend(texts)
    return known
