"""A user's own images: loose files and folders, a folder of class folders, or a table of paths and labels."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from pclip.datasets.labels import Labels
from pclip.datasets.sheets import NoHeader, read_table
from pclip.datasets.words import SYNSET, id_in, id_key, name_key, named_labels, words_of
from pclip.errors import BadFolder, OnError, PclipError, unknown
from pclip.factors import Classes, class_names

Rows = list[tuple[str, str, str]]
"""Each image's file, label and group."""

ROLES = ("path", "label", "group")
PATH_HEADERS = ("path", "file_name", "filename")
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


def images_under(folder: Path, on_error: OnError = None, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """At any depth, in order of name. Links are followed, unless they lead back up."""
    if folder.resolve() in above:
        return
    try:
        paths = sorted(path for path in folder.iterdir() if not _hidden(path.name))
    except OSError as error:
        bad = BadFolder(folder, f"cannot be read: {error.strerror}")
        if on_error is None or not above:
            raise bad from error
        on_error(bad)
        return
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112, as this never raises
            yield from images_under(path, on_error, (*above, folder.resolve()))
        elif path.suffix.lower() in SUFFIXES:
            yield path


def find_images(paths: Sequence[Path], on_error: OnError = None) -> list[Path]:
    """Each file as given, whatever its extension, and the images under each folder that can be read."""
    found: list[Path] = []
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112
            found += [path] * (path.name.casefold() not in {*SYSTEM_FILES, ".ds_store"} and path.name[:2] != "._")
            continue
        try:
            if not (inside := list(images_under(path, on_error))):
                raise PclipError(f"There are no images in {path}. They are found by {', '.join(sorted(SUFFIXES))}.")
            found += inside
        except BadFolder as bad:
            if on_error is None or len(paths) == 1:
                raise
            on_error(bad)
    if not found:
        raise PclipError("There are no images among those files.")
    return list(dict.fromkeys(found))


def _spellings(names: Sequence[str]) -> list[str]:
    """Each name as it was first spelt. macOS spells an accent in two characters."""
    first: dict[str, str] = {}
    same = {name: first.setdefault(id_key(name.replace("_", " ")), name) for name in dict.fromkeys(names)}
    return [unicodedata.normalize("NFC", same[name]) for name in names]


def list_own(path: Path, columns: Sequence[str] = (), on_error: OnError = None) -> tuple[Path, Rows, list[str]]:
    """The folder that the files are relative to, its images, and the labels that it offers."""
    if not path.is_dir():
        rows = _table(path, columns, on_error)
        return path.parent, rows, [label for _, label, _ in rows]
    if columns:
        raise PclipError(f"Columns are for a table, and {path} is a folder.")
    return path, *_class_folders(path, on_error)


def read_own(
    path: Path, classes: Classes = (), columns: Sequence[str] = (), on_error: OnError = None
) -> tuple[Path, Labels]:
    """The folder that the files are relative to, and their labels. Without `classes`, the labels name the classes."""
    folder, rows, offered = list_own(path, columns, on_error)
    files, labels, groups = zip(*rows, strict=True)
    if not classes:
        by_label = dict(sorted(named_labels(_spellings(offered)).items(), key=lambda item: item[1].casefold()))
        if len({name.casefold() for name in by_label.values()}) < 2:
            raise PclipError(f"{path} has only the class {offered[0]!r}, and two or more are needed.")
    elif isinstance(classes, Mapping):
        by_label = {str(label): name for label, name in classes.items()}
    else:
        by_label = named_labels(class_names(classes))
    names = class_names(by_label)
    index = _indices(words_of(offered), by_label, names)
    if strangers := [(file, label) for file, label, _ in rows if label not in index]:
        raise PclipError(
            f"The label of {strangers[0][0]} is no class. {unknown('class', strangers[0][1], names)} "
            'To rename labels, map each to its name, as in {"SeaLake": "a sea or a lake", ...}.'
        )
    indices = np.array([index[label] for label in labels])
    return folder, Labels(tuple(names), np.array(files), indices, np.array(_spellings(groups)))


def _indices(labels: Mapping[str, str], classes: Mapping[str, str], names: list[str]) -> dict[str, int]:
    """The class of each label that has one: by the label as it stands, else by its id, else by its words."""
    position = {name.casefold(): i for i, name in enumerate(names)}
    known = {label: position[name.strip().casefold()] for label, name in classes.items()}
    by_id = {id_in(label): i for label, i in known.items() if id_in(label) not in classes[label]}
    by_id |= {id_key(label): i for label, i in known.items()}
    by_words = {name_key(name): i for i, name in enumerate(names)} | {name_key(label): i for label, i in known.items()}
    found = {}
    for label, its_words in labels.items():
        ids = [id_key(label), *[id_in(label)] * bool(SYNSET.fullmatch(label))]
        matches = [*map(by_id.get, ids), *map(by_words.get, [name_key(label), its_words.casefold()])]
        if (match := next((each for each in matches if each is not None), None)) is not None:
            found[label] = match
    return found


def _class_folders(folder: Path, on_error: OnError) -> tuple[Rows, list[str]]:
    """A class whose folder is empty is still a candidate."""
    files = [path.relative_to(folder) for path in find_images([folder], on_error)]
    if loose := [file for file in files if len(file.parts) == 1]:
        tables = "".join(f" Or name a table, such as {table}." for table in sorted(folder.glob("*.csv"))[:1])
        raise PclipError(
            f"{folder / loose[0]} has no label. Put each image in a folder that is named after its class.{tables}"
        )
    inside = [path.name for path in sorted(folder.iterdir()) if path.is_dir()]
    names = [name for name in inside if not _hidden(name) and name != "lost+found"]
    if {name.casefold() for name in names} <= {"train", "training", "val", "valid", "validation", "test"}:
        raise PclipError(f"The folders in {folder} are splits, and not classes. Name one, such as {folder / names[0]}.")
    return [(file.as_posix(), file.parts[0], "") for file in files], names


def _cells(path: Path, columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line, with its cells under `path`, `label` and `group`."""
    if columns and len(set(columns)) not in (2, 3):
        raise PclipError("Name the column of images, that of labels, and perhaps that of groups, as in id,breed.")
    for wanted in [columns] if columns else [(header, "label") for header in PATH_HEADERS]:
        with suppress(NoHeader):
            roles = dict(zip(ROLES, wanted, strict=False))
            return [
                (line, {"group": row.get("group", row.get("groups", ""))} | {r: row[c] for r, c in roles.items()})
                for line, row in read_table(path, wanted, ["group", "groups"])
            ]
    raise PclipError(
        f"{path} needs a header row that names {' and '.join(columns or ROLES[:2])}. Name other columns with "
        "--columns IMAGE,LABEL. If the table is one-hot, with a column for each class, put each image's class in one "
        "column called label."
    )


def _by_stem(folder: Path, names: list[str], on_error: OnError) -> dict[str, str]:
    """The file for each name that lacks its extension, and perhaps its folder."""
    bare = [name for name in names if Path(name).suffix.lower() not in SUFFIXES and not os.path.isfile(folder / name)]  # noqa: PTH113
    files = defaultdict(set)
    for file in images_under(folder, on_error) if bare else ():
        for stem in file.stem, file.relative_to(folder).with_suffix("").as_posix():
            files[stem].add(file.relative_to(folder).as_posix())
    if several := [name for name in bare if len(files[name]) > 1]:
        raise PclipError(f"{several[0]} could be {' or '.join(sorted(files[several[0]])[:2])}. Give its whole path.")
    return {name: min(files[name]) for name in bare if files[name]}


def _table(path: Path, columns: Sequence[str], on_error: OnError) -> Rows:
    rows = _cells(path, columns)
    if not rows:
        raise PclipError(f"{path} has no rows under its header.")
    needed = ["path", "label", *["group"] * any(row["group"] for _, row in rows)]
    first_seen: dict[str, int] = {}
    for line, row in rows:
        if empty := [name for name in needed if not row[name]]:
            raise PclipError(f"{path}, line {line} has no {empty[0]}.")
        row["path"] = Path(os.path.expanduser(row["path"].replace("\\", "/"))).as_posix()  # noqa: PTH111
        if first_seen.setdefault(row["path"], line) != line:
            raise PclipError(f"{path} lists {row['path']} twice, on lines {first_seen[row['path']]} and {line}.")
    found = _by_stem(path.parent, list(first_seen), on_error)
    return [(found.get(row["path"], row["path"]), row["label"], row["group"]) for _, row in rows]
