"""`classify`, `evaluate` and `audit`, which work on a user's own images and classes."""

import argparse
import sys
from typing import Any

from pclip.commands.printing import collecting_bad_images, show
from pclip.errors import PclipError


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
    from pclip.datasets.splits import prompting_of
    from pclip.datasets.vocabularies import read_factors, read_vocabulary
    from pclip.factors import class_names
    from pclip.report.output import printable

    vocabulary = read_vocabulary(prompting_of(args.target).vocabulary)
    factors = None if args.factors is None else read_factors(args.factors, vocabulary)
    names = "template", "method", "temperature", "draws", "images", "source", "precision"
    options: dict[str, Any] = {name: getattr(args, name) for name in names} | {"refinements": read_refinements(args)}
    classes = [] if args.classes is None else class_names(read_names(args.classes))
    with collecting_bad_images() as bad:
        from pclip.study import evaluation

        table, used = evaluation.evaluate(
            args.target, args.model, factors, classes=classes, on_error=bad.append, **options
        )
        show(table[evaluation.SHOWN], args.format, used.classes)
        inferred = ", ".join(factor.name for factor in used.factors)
        print(printable(f"The template is {used.templates[0]!r}, and the factors are: {inferred}."), file=sys.stderr)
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
