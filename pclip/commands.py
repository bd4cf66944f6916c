"""What each command does with its arguments. Imports are late, so that a mistake is reported before torch loads."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pclip.errors import PclipError


def show(table: Any, form: str, classes: Sequence[str] = ()) -> None:
    """The results, and on standard error the classes as they were read, where a slip in a list will be seen."""
    from pclip.report.output import FORMATS

    print(FORMATS[form](table), end="", flush=True)
    if classes:
        print(
            f"{len(classes):,} classes: {', '.join(map(repr, classes[:12]))}{', ...' * (len(classes) > 12)}",
            file=sys.stderr,
        )


@contextmanager
def collecting_bad_images() -> Iterator[list[Any]]:
    """A list for their errors. They are named at the end, where they will be seen, and the command then fails."""
    from pclip.encode.files import prepare_pillow
    from pclip.report.output import printable

    prepare_pillow()
    bad: list[Any] = []
    try:
        yield bad
    finally:
        for error in bad:
            print(f"pclip: {printable(str(error))}", file=sys.stderr)
    if bad:
        raise PclipError(f"{len(bad):,} of the images {'was' if len(bad) == 1 else 'were'} left out.")


def read_refinements(args: argparse.Namespace) -> dict[str, Any]:
    """Those that were asked for, as `Classifier` takes them."""
    from pclip.datasets.descriptions import read_descriptions, read_subclasses
    from pclip.datasets.names import read_names

    readers: dict[str, Any] = {"descriptions": read_descriptions, "subclasses": read_subclasses, "ignore": read_names}
    given = {name: read(getattr(args, name)) for name, read in readers.items() if getattr(args, name) is not None}
    if given.get("ignore") == []:
        raise PclipError("--ignore names nothing. Give two things or more, such as forest,lake.")
    return given | ({"crops": args.crops} if args.crops > 1 else {}) | ({"balance": True} if args.balance else {})


def classify(args: argparse.Namespace) -> None:
    import pclip
    from pclip.datasets.names import read_names
    from pclip.datasets.own import find_images
    from pclip.datasets.vocabularies import read_factors
    from pclip.factors import check_prompts, class_names, compositions
    from pclip.report import contact_sheet

    classes, factors, images = (
        class_names(read_names(args.classes)),
        read_factors(args.factors),
        find_images(args.paths),
    )
    check_prompts(len(classes), [""], compositions(factors, args.method == "additive"))  # before the model loads
    options = {"templates": args.template, "method": args.method, "temperature": args.temperature} | read_refinements(
        args
    )
    if args.report:
        contact_sheet.check_path(args.report)
    with collecting_bad_images() as bad:
        clip = pclip.load(args.model, precision=args.precision)
        classifier = pclip.Classifier(clip, classes, factors, **options)
        table = classifier.predict(images, on_error=bad.append)
        show(table, args.format, classes)
        if args.report:
            contact_sheet.write(args.report, table, clip.name, bad)


def evaluate(args: argparse.Namespace) -> None:
    from pclip.datasets.names import read_names
    from pclip.datasets.vocabularies import read_factors
    from pclip.factors import class_names

    factors = None if args.factors is None else read_factors(args.factors)
    names = "template", "method", "temperature", "images", "source", "precision"
    options: dict[str, Any] = {name: getattr(args, name) for name in names} | {"refinements": read_refinements(args)}
    classes = [] if args.classes is None else class_names(read_names(args.classes))
    with collecting_bad_images() as bad:
        from pclip.study import evaluation

        table = evaluation.evaluate(args.target, args.model, factors, classes=classes, on_error=bad.append, **options)
        show(table[evaluation.SHOWN], args.format, table.attrs["classes"])
        print("In per cent, with 95% intervals on n images. Gains are paired.", file=sys.stderr)


def audit(args: argparse.Namespace) -> None:
    import pclip
    from pclip.datasets.descriptions import read_descriptions
    from pclip.datasets.names import read_names
    from pclip.datasets.own import find_images
    from pclip.factors import class_names

    classes, images = class_names(read_names(args.classes)), find_images([args.images]) if args.images else []
    descriptions = read_descriptions(args.descriptions) if args.descriptions else None
    with collecting_bad_images() as bad:
        from pclip.study.audit import audit

        show(
            audit(pclip.load(args.model, precision=args.precision), classes, descriptions, images, bad.append),
            args.format,
            classes,
        )


def book(args: argparse.Namespace) -> None:
    from pclip.report.book import build

    print(build(args.chapters, args.parameter, args.recompute, args.out) / "index.html")


def embed(args: argparse.Namespace) -> None:
    from pclip.encode.files import prepare_pillow
    from pclip.study.embeddings import encode_split, key_for

    prepare_pillow()
    key = key_for(args.dataset, args.split, args.model, args.preprocessing, args.transform)
    count = len(encode_split(key, args.export, args.images, args.scheduler).embeddings)
    print(f"{count:,} images of {key.dataset} {key.split} are in the cache{f' and in {key.path}' * bool(args.export)}")


def list_data(args: argparse.Namespace) -> None:
    from pclip.datasets.sources import SOURCES, has_copy
    from pclip.paths import data_root

    for name, source in SOURCES.items():
        print(f"{name:<16} {'present' if has_copy(name) else 'absent':<8} {data_root() / source.folder}")


def download_data(args: argparse.Namespace) -> None:
    from pclip.datasets.downloads import download
    from pclip.datasets.labels import image_files
    from pclip.datasets.sources import source_of

    names = [name.lower() for name in args.datasets]
    for name in names:
        source_of(name)  # a misspelt name fails before any download starts
    for name in names:
        folder = download(name)
        print(f"{name}: {len(image_files(folder, '**')):,} images are in {folder}")


def build_assignments(args: argparse.Namespace) -> None:
    from pclip.report import course

    names = course.build(args.out, args.seed)
    print(f"{len(names)} assignments are in {args.out}. Hand out only {args.out / course.STUDENT}.")


def grade_assignments(args: argparse.Namespace) -> None:
    from pclip.report.gradebook import grade

    show(grade(args.folder, args.course, args.timeout), "csv")


def cache(args: argparse.Namespace) -> None:
    from pclip.encode.cache import Cache

    store = Cache()
    if args.action == "clear":
        store.clear()
    for kind, count, size in store.contents():
        print(f"{count:>11,}  {size / 1e6:9.1f} MB  {kind}")
    print(f"{store.path}: {store.path.stat().st_size / 1e6:,.1f} MB of at most {store.limit / 1e6:,.0f} MB")
