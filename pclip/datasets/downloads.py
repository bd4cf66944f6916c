"""`pclip data download`: fetch a set's archives, check them, and lay the set out in one step."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO, Any

import pooch
from scipy.io import loadmat

from pclip.datasets.labels import image_files
from pclip.datasets.registry import named
from pclip.errors import PclipError
from pclip.paths import data_root
from pclip.progress import progress

TIMEOUT = 60  # seconds of silence from the server


def download(dataset: str) -> Path:
    """The set's folder. It appears whole or not at all, and one that is already there is never touched."""
    source, root = named(dataset).source, data_root()
    target = source.path
    if source.is_present():
        if not image_files(target, "*/**"):
            raise PclipError(f"{target} has no folders of images. Move it aside to download {dataset}.")
        return target
    if source.by_hand:
        raise PclipError(source.how_to_get(dataset))
    archives = [fetch(url, checksum, root / "downloads") for url, checksum in source.archives.items()]
    with TemporaryDirectory(prefix=".unpacking-", dir=root) as scratch:
        for archive in archives:
            unpack(archive, Path(scratch, source.into))
        unpacked = Path(scratch, source.unpacks_as or source.folder)
        if dataset == "imagenet":
            sort_imagenet(Path(scratch), unpacked)
        count = len(image_files(unpacked, "**"))
        if not count or source.images not in (None, count):
            wanted = f"{source.images:,}" if source.images else "some"
            raise PclipError(
                f"{archives[-1]} should hold {wanted} images under {unpacked.relative_to(scratch)}, and has {count:,}. "
                "Delete it to download it again."
            )
        for name in source.beside:
            if (extra := Path(scratch, name)).exists():
                extra.rename(unpacked / name)
        target.parent.mkdir(exist_ok=True)
        if target.is_dir():
            target.rmdir()  # it is empty
        unpacked.rename(target)
    return target


def is_saved(url: str) -> bool:
    """Whether an archive is in the folder of downloads."""
    return (data_root() / "downloads" / url.rpartition("/")[2]).exists()


def fetch(url: str, checksum: str | None, folder: Path) -> Path:
    """The checked archive. One of that name in `folder` is used if its checksum is right."""
    name = url.rpartition("/")[2]
    by_hand = f"You can also save it as {folder / name} yourself, and run this again."

    def downloader(url: str, path: str, _: Any) -> None:
        if (folder / name).exists():
            raise PclipError(f"{folder / name} does not have the checksum {checksum}. Delete it to download it again.")
        with progress(1, name, "B") as bar:  # pooch sets the total, and skips a bar whose total is 0
            bar.unit_scale = True
            pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 20, timeout=TIMEOUT)(url, path, None)
        with Path(path).open("rb") as file:
            if file.read(512).lstrip().startswith(b"<"):
                raise PclipError(f"{url} sent a web page, not the archive. It may want a login. {by_hand}")

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, checksum, name, folder, downloader=downloader))
    except PclipError:
        raise
    except OSError as error:
        raise PclipError(f"The download of {url} did not finish: {error}. Nothing was kept. {by_hand}") from error
    except ValueError as error:
        raise PclipError(f"{url} does not have the checksum {checksum}, so it was discarded. {by_hand}") from error


def members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file's name and content. A file of labels is its own only member."""
    if archive.suffix == ".mat":
        with archive.open("rb") as file:
            yield archive.name, file
        return
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            yield from ((each.filename, zipped.open(each)) for each in zipped.infolist() if not each.is_dir())
        return
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and (content := tar.extractfile(member)):
                yield member.name, content
            elif not member.isdir():
                raise PclipError(f"{archive} holds {member.name}, a link or a device, so it was not unpacked.")


def unpack(archive: Path, folder: Path) -> None:
    """Write plain files, and only inside `folder`."""
    try:
        for name, content in progress(0, "Unpacking", "files", items=members(archive)):
            path = PureWindowsPath(name)  # which knows both kinds of slash, and drives
            if path.anchor or ".." in path.parts:
                raise PclipError(f"{archive} holds {name}, which points outside its folder, so it was not unpacked.")
            target = folder.joinpath(*path.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise PclipError(f"{archive} is damaged, or is no archive. Delete it to download it again.") from error


def sort_imagenet(flat: Path, into: Path) -> None:
    """ImageNet's archive is one flat folder. Move each image under its class, which the development kit gives."""
    kit = flat / "ILSVRC2012_devkit_t12" / "data"
    synsets = loadmat(kit / "meta.mat", squeeze_me=True)["synsets"]
    wnids = dict(zip(synsets["ILSVRC2012_ID"], synsets["WNID"], strict=True))
    truth = (kit / "ILSVRC2012_validation_ground_truth.txt").read_text().split()
    for number, class_id in enumerate(truth, 1):
        image, folder = f"ILSVRC2012_val_{number:08}.JPEG", into / wnids[int(class_id)]
        folder.mkdir(parents=True, exist_ok=True)
        (flat / image).rename(folder / image)
