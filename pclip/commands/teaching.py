"""`book` and `assignments`."""

import argparse


def book(args: argparse.Namespace) -> None:
    from pclip.report.book import build

    print(build(args.chapters, args.parameter, args.recompute, args.out) / "index.html")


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
