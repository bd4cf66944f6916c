"""The `pclip` command. It only parses arguments, and reports what went wrong."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pclip.commands import images, storage, teaching
from pclip.errors import PclipError, PclipWarning


def _command(group: Any, name: str, run: Any, summary: str) -> argparse.ArgumentParser:
    command = group.add_parser(name, help=summary, description=summary)
    command.set_defaults(run=run)
    return command


def _model(command: argparse.ArgumentParser) -> None:
    command.add_argument("--model", default="ViT-B-32", help="any open_clip name (default: %(default)s)")
    command.add_argument(
        "--pretrained", metavar="TAG|FILE", help="its weights (default: OpenAI's, or the only ones that it has)"
    )
    command.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if one works)")


def _columns(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--columns", default="", metavar="IMAGE,LABEL[,GROUP]", help="a table's headers (default: path,label,group)"
    )


def _own_images(group: Any) -> None:
    names = "comma-separated names, or a file that lists them or maps labels to them"
    factors = "built-in ones such as background,quality, or all, or a file of your own"
    descriptions = "a file with a list of captions or visual details for each class"

    classify = _command(group, "classify", images.classify, "label images, and infer their context")
    classify.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="image files, or folders of them")
    classify.add_argument("--classes", required=True, metavar="NAMES|FILE", help=names)
    classify.add_argument("--top", type=int, metavar="N", help="give the best N labels, with their similarities")
    classify.add_argument("--probabilities", action="store_true", help="also give every class's probability")
    classify.add_argument(
        "--min-similarity", type=float, metavar="COSINE", help="leave the label empty under this, such as 0.25 for CLIP"
    )
    classify.add_argument("--report", type=Path, metavar="FILE", help="also write a contact sheet, as one HTML file")

    evaluate = _command(group, "evaluate", images.evaluate, "compare methods on labelled images")
    evaluate.add_argument(
        "target", metavar="DATASET|FOLDER|TABLE", help="a named set, a folder of class folders, or a table"
    )
    evaluate.add_argument("--classes", metavar="NAMES|FILE", help=f"{names} (default: the labels)")
    evaluate.add_argument(
        "--factors", metavar="NAMES|FILE", help=f"{factors} (default: the paper's for the set, or background)"
    )
    evaluate.add_argument("--draws", type=int, default=20, metavar="N", help="of each random control (default: 20)")
    evaluate.add_argument("--images", type=int, metavar="N", help="only a fixed random sample of this size")
    evaluate.add_argument(
        "--source", choices=["bundle", "images"], default="bundle", help="images: your copy, even if the set is bundled"
    )
    _columns(evaluate)
    evaluate.add_argument("--predictions", type=Path, metavar="FILE", help="also write each image's, as .csv or .json")
    evaluate.add_argument("--report", type=Path, metavar="FILE", help="also write the mistakes, as one HTML file")

    audit = _command(group, "audit", images.audit, "guess which classes will be hard, without labels")
    audit.add_argument("--classes", required=True, metavar="NAMES|FILE", help=names)
    audit.add_argument("--images", type=Path, metavar="FOLDER", help="unlabelled images, as many of each class")
    audit.add_argument("--rank-all", action="store_true", help="rank every class by name; suits similar classes only")

    for command in classify, audit:
        command.add_argument("--factors", default="", metavar="NAMES|FILE", help=f"{factors} (default: none)")
        command.add_argument("--template", help="default: OpenAI's 80, or with factors 'a photo of a {class}.'")
    evaluate.add_argument("--template", help="default: the paper's for the set, or 'a photo of a {class}.'")
    for command in classify, evaluate, audit:
        command.add_argument("--temperature", type=float, default=1.0, help="softens the inferred context (default: 1)")
        command.add_argument(
            "--method",
            choices=["two-step", "one-step", "additive"],
            default="two-step",
            help="additive suits many factors",
        )
        more = command.add_argument_group("refinements")
        more.add_argument("--descriptions", metavar="FILE", help=descriptions)
        more.add_argument("--subclasses", metavar="FILE", help="a file with the kinds that make up any class")
        more.add_argument("--ignore", metavar="NAMES|FILE", help="things whose differences must not count: forest,lake")
        more.add_argument("--crops", type=int, choices=[1, 2, 3, 4], default=1, help="views of an image to average")
        more.add_argument("--balance", action="store_true", help="for many images, of about equally common classes")
        _model(command)
        command.add_argument(
            "--precision", help="float32, bfloat16 or float16; or int8, which is faster on some x86 CPUs and less exact"
        )
        command.add_argument("--format", choices=["table", "csv", "json"], default="table", help="default: table")


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="pclip",
        description="PerceptionCLIP, reproduced claim by claim.",
        epilog="PCLIP_DATA is the folder of data sets, PCLIP_CACHE the cache's folder and PCLIP_CACHE_GB its bound.",
    )
    group = root.add_subparsers(required=True, metavar="COMMAND")
    _own_images(group)

    command = _command(group, "book", teaching.book, "execute the chapters and build the site")
    command.add_argument("chapters", nargs="*", metavar="CHAPTER", help="the chapters to execute (default: all)")
    slow = command.add_mutually_exclusive_group()
    slow.add_argument("--recompute", action="store_true", help="redo and replace recorded rows, which may take a day")
    slow.add_argument(
        "--fill", dest="recompute", action="store_const", const="missing", help="compute only the rows with no record"
    )
    full = _command(group, "full", teaching.full, "download the data sets, and run Tables 6 and 9 on every image")
    full.add_argument("--plan", action="store_true", help="only say how much disk and time it needs")
    for each in command, full:
        each.add_argument(
            "-p", "--parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="set a parameter"
        )
        each.add_argument("--out", type=Path, metavar="DIR", help="the site's folder (default: book/_build/html)")

    command = _command(
        group, "embed", storage.embed, "encode your copy of a data set into the cache; resumes if stopped"
    )
    command.add_argument("dataset", metavar="DATASET", help="imagenet, pacs-sketch, ..., or your own folder or table")
    _model(command)
    _columns(command)
    command.add_argument("--split", help="default: the one that the book evaluates")
    command.add_argument(
        "--preprocessing", default="clip", help="clip (the default), a crop such as padded, or authors-waterbirds"
    )
    command.add_argument("--transform", default="none", help="alter each image first: invert, blur, fog, ...")
    command.add_argument("--images", type=int, metavar="N", help="only the book's random sample of this size")
    command.add_argument("--scheduler", metavar="ADDRESS", help="encode on this Dask scheduler's workers")
    command.add_argument(
        "--export",
        nargs="?",
        const="a local copy",
        metavar="ORIGIN",
        help="also write to the bundle, noting where the images came from",
    )

    command = group.add_parser("data", help="list or download the data sets")
    actions = command.add_subparsers(required=True, metavar="ACTION")
    _command(actions, "list", storage.list_data, "show which sets you have, and where")
    command = _command(actions, "download", storage.download_data, "download, check and lay out sets that you lack")
    command.add_argument("datasets", nargs="+", metavar="DATASET", help="a name from pclip data list")

    command = group.add_parser("assignments", help="build or grade the course's assignments")
    actions = command.add_subparsers(required=True, metavar="ACTION")
    folder: dict[str, Any] = {"type": Path, "default": Path("assignments"), "metavar": "DIR"}
    command = _command(
        actions, "build", teaching.build_assignments, "write the students' notebooks, the solutions and the autograders"
    )
    command.add_argument("--seed", type=int, default=0, help="chooses a cohort's variant (default: 0)")
    command.add_argument("--out", help="a new folder (default: assignments)", **folder)
    command.add_argument("--no-execute", action="store_true", help="leave the solutions unrun, which needs no model")
    command = _command(
        actions, "grade", teaching.grade_assignments, "run students' notebooks, and print a gradebook as CSV"
    )
    command.add_argument("folder", type=Path, metavar="FOLDER|ZIP", help="the submissions, at any depth")
    command.add_argument("--course", help="what build wrote (default: assignments)", **folder)
    command.add_argument("--timeout", type=float, default=300, metavar="SECONDS", help="for each (default: 300)")
    command.add_argument(
        "--isolation",
        choices=["auto", "bubblewrap", "docker", "none"],
        default="auto",
        help="none gives students' code your permissions (default: bubblewrap, or else Docker)",
    )
    merge = _command(actions, "merge", teaching.merge_marks, "add your marks for the written answers to the gradebook")
    for each in command, merge:
        each.add_argument(
            "--out", type=Path, default=Path("marks"), metavar="DIR", help="the marks and feedback (default: marks)"
        )

    command = _command(group, "cache", storage.cache, "inspect or clear the embedding cache")
    command.add_argument("action", nargs="?", choices=["info", "clear"], default="info")
    return root


def main(argv: Sequence[str] | None = None) -> int:
    args = parser().parse_args(argv)
    # Importing torch makes many lasting objects. Searching them for garbage, then and at exit, takes a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # or each retry of a download is a line of its own
    _prepare_output()
    try:
        try:
            with _plain_warnings():
                args.run(args)
        finally:
            sys.stdout.flush()
    except (PclipError, OSError) as error:
        if not isinstance(error, BrokenPipeError):  # as under `| head`, which is no fault
            print(f"pclip: {error}", file=sys.stderr)
        _drop_unwritable_output()
        return 1
    except KeyboardInterrupt:
        print("pclip: interrupted. What was encoded is in the cache.", file=sys.stderr)
        return 130
    return 0


def _prepare_output() -> None:
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return
    if sys.stdout is sys.__stdout__ and sys.stdout.write_through:  # unbuffered text drops the rest of a partial write
        sys.stdout = io.TextIOWrapper(open(sys.stdout.fileno(), "wb", closefd=False), line_buffering=True)  # noqa: SIM115
    # Whatever the terminal's code page, any name can be written.
    sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Ours are one line each, said once."""
    usual, said = warnings.showwarning, set()

    def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if not issubclass(category, PclipWarning):
            usual(message, category, *where)
        elif str(message) not in said:
            said.add(str(message))
            print(f"pclip: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def _drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and print the same error a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
