"""`embed`, `data` and `cache`."""

import argparse


def embed(args: argparse.Namespace) -> None:
    from pclip.commands.images import model_of
    from pclip.commands.printing import collecting_bad_images
    from pclip.datasets.names import split_names
    from pclip.study.embeddings import encode_split, key_for

    key = key_for(args.dataset, args.split, model_of(args), args.preprocessing, args.transform)
    with collecting_bad_images() as bad:
        columns = split_names(args.columns)
        count = len(
            encode_split(key, args.export, args.images, args.scheduler, args.device, columns, bad.append).embeddings
        )
        where = f"the cache and in {key.path}" if args.export else "the cache"
        print(f"{count:,} images of {key.dataset} {key.split} are in {where}")


def list_data(args: argparse.Namespace) -> None:
    from pclip.datasets.registry import DATASETS

    for name, entry in DATASETS.items():
        print(f"{name:<16} {'present' if entry.source.is_present() else 'absent':<8} {entry.source.path}")


def download_data(args: argparse.Namespace) -> None:
    from pclip.datasets.downloads import download
    from pclip.datasets.labels import image_files
    from pclip.datasets.registry import named

    names = [name.lower() for name in args.datasets]
    for name in names:
        named(name)  # a misspelt name fails before any download starts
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
    size = store.path.stat().st_size if store.path.exists() else 0
    print(f"{store.path}: {size / 1e6:,.1f} MB of at most {store.limit / 1e6:,.0f} MB")
