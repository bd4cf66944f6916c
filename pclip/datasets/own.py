"""A user's own images: loose files and folders, a folder of class folders, or a table of paths and labels."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from pclip.datasets.labels import Labels, class_name, name_key
from pclip.datasets.sheets import read_table
from pclip.errors import PclipError, unknown

SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".webp",
    ".heic",
    ".heif",
    ".avif",
    ".gif",
    ".bmp",
    ".tif",
    ".tiff",
}
SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}


def _hidden(name: str) -> bool:
    return name.startswith(".") or name.casefold() in SYSTEM_FILES


def images_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """At any depth, in order of name. Links are followed, unless they lead back up."""
    if folder.resolve() not in above:
        for path in sorted(path for path in folder.iterdir() if not _hidden(path.name)):
            if path.is_dir():
                yield from images_under(path, (*above, folder.resolve()))
            elif path.suffix.lower() in SUFFIXES:
                yield path


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Each file as given, whatever its extension, and the images under each folder."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found += [path] * (path.name.casefold() not in {*SYSTEM_FILES, ".ds_store"} and path.name[:2] != "._")
        elif inside := list(images_under(path)):
            found += inside
        else:
            raise PclipError(f"There are no images in {path}. They are found by {', '.join(sorted(SUFFIXES))}.")
    if not found:
        raise PclipError("There are no images among those files.")
    return list(dict.fromkeys(found))


def _distinct(names: Iterable[str]) -> dict[str, str]:
    """The first spelling of each, by key."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(name_key(name), unicodedata.normalize("NFC", name))
    return spellings


def read_own(path: Path, classes: Sequence[str] = ()) -> tuple[Path, Labels]:
    """The folder that the files are relative to, and their labels. Without `classes`, the labels are the classes."""
    if path.is_dir():
        folder, (rows, names) = path, _class_folders(path)
    else:
        folder, rows = path.parent, _table(path)
        names = sorted((label for _, label, _ in rows), key=name_key)
    known = _distinct(map(class_name, classes or names))
    index = {key: i for i, key in enumerate(known)}
    if strangers := [(file, label) for file, label, _ in rows if name_key(label) not in index]:
        raise PclipError(
            f"The label of {strangers[0][0]} is no class. {unknown('class', strangers[0][1], known.values())}"
        )
    if len(known) < 2:
        raise PclipError(f"{path} has only the class {names[0]!r}, and two or more are needed.")
    files, labels, groups = zip(*rows, strict=True)
    spelling = _distinct(groups)
    indices, named = (
        np.array([index[name_key(each)] for each in labels]),
        np.array([spelling[name_key(each)] for each in groups]),
    )
    return folder, Labels(tuple(known.values()), np.array(files), indices, named)


def _class_folders(folder: Path) -> tuple[list[tuple[str, str, str]], list[str]]:
    """A class whose folder is empty is still a candidate."""
    files = [path.relative_to(folder) for path in find_images([folder])]
    if loose := [file for file in files if len(file.parts) == 1]:
        raise PclipError(f"{folder / loose[0]} has no label. Put each image in a folder that is named after its class.")
    names = sorted((path.name for path in folder.iterdir() if path.is_dir() and not _hidden(path.name)), key=name_key)
    if {name.casefold() for name in names} <= {"train", "training", "val", "valid", "validation", "test"}:
        raise PclipError(f"The folders in {folder} are splits, and not classes. Name one, such as {folder / names[0]}.")
    return [(file.as_posix(), file.parts[0], "") for file in files], names


def _table(path: Path) -> list[tuple[str, str, str]]:
    rows = read_table(path, ["path", "label"], ["group", "groups"])
    if not rows:
        raise PclipError(f"{path} has no rows under its header.")
    rows = [(line, {"group": row.get("groups", "")} | row) for line, row in rows]
    needed = ["path", "label", *["group"] * any(row["group"] for _, row in rows)]
    first_seen: dict[str, int] = {}
    for line, row in rows:
        if empty := [name for name in needed if not row[name]]:
            raise PclipError(f"{path}, line {line} has no {empty[0]}.")
        row["path"] = Path(os.path.expanduser(row["path"].replace("\\", "/"))).as_posix()  # noqa: PTH111
        if first_seen.setdefault(row["path"], line) != line:
            raise PclipError(f"{path} lists {row['path']} twice, on lines {first_seen[row['path']]} and {line}.")
    return [(row["path"], row["label"], row["group"]) for _, row in rows]
