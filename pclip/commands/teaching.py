"""`book`, `full` and `assignments`."""

import argparse
import sys

from pclip.errors import PclipError


def book(args: argparse.Namespace) -> None:
    from pclip.report.book import build

    print(build(args.chapters, args.parameter, args.recompute, args.out) / "index.html")


def full(args: argparse.Namespace) -> None:
    from pclip.report import book, chapters
    from pclip.study import full_size
    from pclip.study.records import MISSING

    site, chapter = book.site_folder(args.out), full_size.CHAPTER
    typed = [("images", str(full_size.EVERY_IMAGE)), *args.parameter]
    changed = chapters.parameters([chapter], typed)[chapter]
    plan = full_size.plan(chapters.defaults(chapters.source(chapter)) | changed)
    print(plan, file=sys.stdout if args.plan else sys.stderr)
    if args.plan:
        return
    parameters, failed = full_size.prepare(plan)
    lacking = [name for name in chapters.names() if name != chapter and not chapters.outcome(book.last_run(name, site))]
    if lacking:
        book.build(lacking, out=site)
    print(book.build([chapter], [*parameters.items(), *args.parameter], MISSING, site) / "index.html")
    if failed:
        raise PclipError(f"The site lacks your copy of {', '.join(failed)}, as said above. Run again to add it.")


def build_assignments(args: argparse.Namespace) -> None:
    from pclip.course.assignment import STUDENT
    from pclip.course.building import build

    names = build(args.out, args.seed, execute=not args.no_execute)
    print(f"{len(names)} assignments are in {args.out}. Hand out only {args.out / STUDENT}.")


def grade_assignments(args: argparse.Namespace) -> None:
    from pclip.course.grading import grade
    from pclip.course.sheets import spreadsheet

    print(spreadsheet(grade(args.folder, args.course, args.out, args.timeout, args.isolation)), end="")


def merge_marks(args: argparse.Namespace) -> None:
    from pclip.course.gradebook import merge
    from pclip.course.sheets import spreadsheet

    print(spreadsheet(merge(args.out)), end="")
