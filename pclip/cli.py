"""The `pclip` command. It only parses arguments, and imports the rest late so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from pclip.errors import PclipError


def book(args: argparse.Namespace) -> None:
    from pclip.report.book import build

    print(build(args.chapters, args.parameter, args.recompute, args.out) / "index.html")


def embed(args: argparse.Namespace) -> None:
    from pclip.study.embeddings import encode_split, key_for

    key = key_for(args.dataset, args.split, args.model, args.preprocessing, args.transform)
    count = len(encode_split(key, args.export, args.images).embeddings)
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


def cache(args: argparse.Namespace) -> None:
    from pclip.encode.cache import Cache

    store = Cache()
    if args.action == "clear":
        store.clear()
    for kind, count, size in store.contents():
        print(f"{count:>11,}  {size / 1e6:9.1f} MB  {kind}")
    print(f"{store.path}: {store.path.stat().st_size / 1e6:,.1f} MB of at most {store.limit / 1e6:,.0f} MB")


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="pclip",
        description="PerceptionCLIP, reproduced claim by claim.",
        epilog="PCLIP_DATA is the folder of data sets, PCLIP_CACHE the cache's folder and PCLIP_CACHE_GB its bound.",
    )
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("book", help="execute the chapters and build the site")
    command.set_defaults(run=book)
    command.add_argument("chapters", nargs="*", metavar="CHAPTER", help="the chapters to execute (default: all)")
    command.add_argument(
        "-p", "--parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="set a parameter"
    )
    command.add_argument("--recompute", action="store_true", help="redo recorded rows, which takes images or time")
    command.add_argument("--out", type=Path, metavar="DIR", help="the site's folder (default: book/_build/html)")

    command = commands.add_parser("embed", help="encode your copy of a data set into the cache; resumes if stopped")
    command.set_defaults(run=embed)
    command.add_argument("dataset", metavar="DATASET", help="imagenet, pacs-sketch, waterbirds, ...")
    command.add_argument("--model", default="ViT-B-32", help="default: %(default)s")
    command.add_argument("--split", help="default: the one that the book evaluates")
    command.add_argument("--preprocessing", default="clip", help="clip (the default) or authors-waterbirds")
    command.add_argument("--transform", default="none", help="alter each image first: invert, blur, fog, ...")
    command.add_argument("--images", type=int, metavar="N", help="only the book's random sample of this size")
    command.add_argument(
        "--export",
        nargs="?",
        const="a local copy",
        metavar="ORIGIN",
        help="also write to the bundle, noting where the images came from",
    )

    command = commands.add_parser("data", help="list or download the data sets")
    actions = command.add_subparsers(required=True, metavar="ACTION")
    actions.add_parser("list", help="show which sets you have, and where").set_defaults(run=list_data)
    command = actions.add_parser("download", help="download, check and lay out sets that you lack")
    command.set_defaults(run=download_data)
    command.add_argument("datasets", nargs="+", metavar="DATASET", help="a name from pclip data list")

    command = commands.add_parser("cache", help="inspect or clear the embedding cache")
    command.set_defaults(run=cache)
    command.add_argument("action", nargs="?", choices=["info", "clear"], default="info")
    return root


def main(argv: Sequence[str] | None = None) -> int:
    args = parser().parse_args(argv)
    try:
        args.run(args)
    except (PclipError, OSError) as error:
        print(f"pclip: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("pclip: interrupted. What was encoded is in the cache.", file=sys.stderr)
        return 130
    return 0
