"""`book` and `assignments`."""

import argparse

from pclip.commands.printing import show


def book(args: argparse.Namespace) -> None:
    from pclip.report.book import build

    print(build(args.chapters, args.parameter, args.recompute, args.out) / "index.html")


def build_assignments(args: argparse.Namespace) -> None:
    from pclip.course import building

    names = building.build(args.out, args.seed)
    print(f"{len(names)} assignments are in {args.out}. Hand out only {args.out / building.STUDENT}.")


def grade_assignments(args: argparse.Namespace) -> None:
    from pclip.course.gradebook import grade

    show(grade(args.folder, args.course, args.timeout), "csv")
