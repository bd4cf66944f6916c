"""A classifier as a file: its arguments as JSON and its prompts' embeddings, in the project's archive format."""

from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import torch
from torch import Tensor

from pclip.encode.archive import read_archive, write_archive
from pclip.encode.clip import Clip, load
from pclip.errors import PclipError

FORMAT, VERSION = "pclip-classifier", 1


def write(path: Path, clip: Clip, arguments: dict[str, Any], prompts: Tensor) -> None:
    model = {"id": str(clip.id), "weights_sha256": clip.weights_digest}
    try:
        write_archive(path, FORMAT, VERSION, {"model": model, "arguments": arguments}, {"prompts": prompts.numpy()})
    except OSError as error:
        raise PclipError(f"Cannot write {path}: {error.strerror}.") from error


def read(path: Path, clip: Clip | None) -> tuple[Clip, dict[str, Any], Tensor]:
    """The model, which is loaded unless it is given, the classifier's arguments and its prompts' embeddings."""
    if not path.is_file():
        raise PclipError(f"There is no file {path}.")
    if not is_zipfile(path):
        raise PclipError(f"{path} is not a saved classifier, or it is damaged.")
    header, arrays = read_archive(path, FORMAT, VERSION)
    model = header["model"]
    clip = clip or load(model["id"])
    if clip.weights_digest != model["weights_sha256"]:
        raise PclipError(f"{path} was made with {model['id']}, whose weights are not those of this {clip.id}.")
    return clip, header["arguments"], torch.from_numpy(arrays["prompts"])
