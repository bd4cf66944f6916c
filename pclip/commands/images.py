"""`classify`, `evaluate` and `audit`, which work on a user's own images and classes."""

import argparse
import os
import sys
from importlib.metadata import version
from typing import Any

from pclip.commands.printing import collecting_bad_images, show
from pclip.errors import PclipError

SETTINGS = (  # the arguments that a report repeats, where they were given
    *("factors", "template", "method", "temperature", "descriptions", "subclasses", "ignore", "crops", "balance"),
    *("min_similarity", "images"),
)
UNRANKED = (
    "{:,} of the classes have no close neighbour, and names alone say little about how hard those are. To rank every "
    "class, add --images or --descriptions, or --rank-all if the classes are alike."
)
DEFAULTS = {"method": "two-step", "temperature": 1.0, "crops": 1, "balance": False, "factors": ""}


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the arguments that are not at their defaults."""
    return {name: value for name in names if (value := getattr(args, name, None)) not in (None, DEFAULTS.get(name))}


def model_of(args: argparse.Namespace) -> str:
    """`--model` and `--pretrained` as one name."""
    from pclip.encode.models import DEFAULT, ModelId

    return str(ModelId.parse(args.model, DEFAULT if args.pretrained is None else args.pretrained))


def load_model(args: argparse.Namespace) -> Any:
    from pclip.study import embeddings

    return embeddings.model(model_of(args), args.precision, args.device)


def settings(args: argparse.Namespace, classifier: Any) -> dict[str, str]:
    """What a report's reader needs to make it again."""
    clip, templates = classifier.clip, classifier.templates
    return {
        "pclip": version("pclip"),
        "model": f"{clip.id}, in {clip.image_precision} on {clip.device}",
        "classes": f"{len(classifier.classes):,}",
        "template": templates[0] if len(templates) == 1 else f"OpenAI's {len(templates)}",
        **{name.replace("_", " "): str(value) for name, value in given(args, *SETTINGS).items()},
    }


def read_refinements(args: argparse.Namespace) -> dict[str, Any]:
    """Those that were asked for, as `Classifier` takes them."""
    from pclip.datasets.descriptions import read_descriptions, read_subclasses
    from pclip.datasets.names import read_names

    readers: dict[str, Any] = {"descriptions": read_descriptions, "subclasses": read_subclasses, "ignore": read_names}
    read = {name: readers[name](value) for name, value in given(args, *readers).items()}
    if read.get("ignore") == []:
        raise PclipError("--ignore names nothing. Give two things or more, such as forest,lake.")
    return read | given(args, "crops", "balance")


def read_classifier(args: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `Classifier` other than the model, checked as far as they can be before that loads."""
    from pclip.datasets.names import read_classes
    from pclip.datasets.vocabularies import read_factors
    from pclip.factors import check_prompts, class_names, compositions

    classes, factors = class_names(read_classes(args.classes)), read_factors(args.factors)
    check_prompts(len(classes), [""], compositions(factors, args.method == "additive"))
    inferring = given(args, "method", "temperature")
    if inferring and not factors:
        raise PclipError(f"--{min(inferring)} only changes how a context is inferred, so it needs --factors.")
    return {"classes": classes, "factors": factors, "templates": args.template} | inferring | read_refinements(args)


def classify(args: argparse.Namespace) -> None:
    import pclip
    from pclip.datasets.own import find_images
    from pclip.report import standalone

    options = read_classifier(args)
    if args.report:
        standalone.check_path(args.report)
    with collecting_bad_images() as bad:
        images = find_images(args.paths, bad.append)
        from pclip.predictions import Layout
        from pclip.report import contact_sheet

        shown = {"top": args.top, "probabilities": args.probabilities, "min_similarity": args.min_similarity}
        columns = Layout(options["classes"], options["factors"], **shown).columns
        classifier = pclip.Classifier(load_model(args), **options)
        shown |= {"top": max(2, args.top or 2)} if args.report else {}  # for the runner-up
        table = classifier.predict(images, on_error=bad.append, **shown)
        try:
            if args.report:
                contact_sheet.write(args.report, table, classifier, settings(args, classifier), bad)
        finally:  # last, since a reader such as `head` may stop it
            show(table[columns], args.format, classifier.classes)


def _check_predictions(args: argparse.Namespace) -> None:
    """Before the slow part. They must not replace one of the command's own inputs."""
    path = args.predictions
    if path.suffix.lower() not in (".csv", ".json") or path.is_dir():
        raise PclipError(f"Name a file that ends in .csv or .json for the predictions, and not {path}.")
    inputs = given(args, "target", "classes", "factors", "descriptions", "subclasses", "ignore").values()
    if os.path.realpath(path) in {os.path.realpath(os.path.expanduser(each)) for each in inputs}:  # noqa: PTH111
        raise PclipError(f"The predictions would replace {path}, which this command reads. Name another file.")


def evaluate(args: argparse.Namespace) -> None:
    from pclip.datasets.names import read_classes, split_names
    from pclip.datasets.splits import prompting_of
    from pclip.datasets.vocabularies import read_factors, read_vocabulary
    from pclip.paths import write_text
    from pclip.report import standalone
    from pclip.report.output import FORMATS, printable

    vocabulary = read_vocabulary(prompting_of(args.target).vocabulary)
    factors = None if args.factors is None else read_factors(args.factors, vocabulary)
    names = "template", "method", "temperature", "draws", "images", "source", "precision", "device"
    options: dict[str, Any] = {name: getattr(args, name) for name in names} | {"refinements": read_refinements(args)}
    options |= {"classes": () if args.classes is None else read_classes(args.classes)}
    if args.report:
        standalone.check_path(args.report)
    if args.predictions:
        _check_predictions(args)
    with collecting_bad_images() as bad:
        from pclip.report import scorecard
        from pclip.study import evaluation

        columns = split_names(args.columns)
        found = evaluation.assess(args.target, model_of(args), factors, columns=columns, on_error=bad.append, **options)
        table, mistakes, used = found.table(), found.mistakes, found.perception
        inferred = ", ".join(factor.name for factor in used.factors)
        try:
            if args.predictions:
                write_text(args.predictions, [FORMATS[args.predictions.suffix.lower()[1:]](mistakes.images())])
            if args.report:
                compared = settings(args, used) | {"factors": inferred, "random draws": str(args.draws)}
                scorecard.write(args.report, table, mistakes, compared, bad)
        finally:
            show(table, args.format, used.classes)
        print(printable(f"The template is {used.templates[0]!r}, and the factors are: {inferred}."), file=sys.stderr)
        print("In per cent, with 95% intervals on n images. Gains are paired.", file=sys.stderr)


def audit(args: argparse.Namespace) -> None:
    from pclip.datasets.own import find_images

    idle = [name for name in given(args, *SETTINGS) if name != "descriptions"]
    idle += ["precision int8"] if args.precision == "int8" else []
    if idle and not args.images:
        raise PclipError(f"--{idle[0]} changes how images are classified, so here it needs --images.")
    options = read_classifier(args)
    with collecting_bad_images() as bad:
        images = find_images([args.images], bad.append) if args.images else []
        from pclip.study.audit import audit

        table = audit(load_model(args), images=images, on_error=bad.append, rank_all=args.rank_all, **options)
        show(table, args.format, options["classes"])
        if unranked := table["score"].isna().sum():
            print(UNRANKED.format(unranked), file=sys.stderr)
