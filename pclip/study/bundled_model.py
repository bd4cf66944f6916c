"""`BundledModel`: a model with prompts that ship with the project, to save a large download or minutes of encoding."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from pclip import paths
from pclip.encode.archive import read_archive, write_archive
from pclip.encode.cache import Cache
from pclip.encode.clip import Clip
from pclip.encode.facts import Facts
from pclip.encode.hardware import choose_device
from pclip.encode.models import ModelId
from pclip.errors import PclipError
from pclip.inference import mean_embeddings
from pclip.study import records

FORMAT, VERSION = "pclip-prompts", 1
DOWNLOADED = ("ViT-B-32", "ViT-B-16", "RN50")  # the book needs these weights anyway, so only their ensembles are kept
ENSEMBLE = 8  # prompts or more

Embeddings = dict[str, np.ndarray]
COLLECTING: ContextVar[dict[ModelId, tuple[Clip, Embeddings]] | None] = ContextVar("bundling prompts", default=None)


def path_of(model: ModelId) -> Path:
    return paths.DATA / "embeddings" / "prompts" / f"{quote(str(model), safe='+')}.npz"


def _name(group: Sequence[str]) -> str:
    digest = hashlib.sha256(ascii(list(group)).encode()).hexdigest() if len(group) > 1 else ""
    return f"the mean of {len(group)} prompts, {digest[:32]}" if digest else group[0]


class BundledModel(Clip):
    """A `Clip` in float32, which downloads and loads its weights only for something that the bundle lacks."""

    def __init__(self, name: str) -> None:
        model, collecting = ModelId.parse(name), COLLECTING.get()
        self._bundled: Embeddings = {}
        self._shipped: Facts | None = None
        self._asked: Embeddings | None = None
        if collecting is not None:
            self._asked = collecting.setdefault(model, (self, {}))[1]
        elif path_of(model).exists():
            header, arrays = read_archive(path_of(model), FORMAT, VERSION)
            self._bundled = dict(zip(arrays["prompts"].tolist(), arrays["embeddings"], strict=True))
            self._shipped = Facts(**header["model"])
        super().__init__(model, choose_device(), "float32", Cache())

    def __repr__(self) -> str:
        return f"BundledModel({self.id}, {len(self._bundled):,} prompts)"

    def _outline(self) -> Facts:
        return self._shipped or self._facts

    @cached_property
    def _identity(self) -> str:
        if self._facts.weights_digest != self.weights_digest:
            raise PclipError(f"{path_of(self.id)} was made by other weights than those of {self.id}. Delete it.")
        return super()._identity

    def encode_text(self, texts: str | Iterable[str], later: int = 0) -> Tensor:
        prompts = [texts] if isinstance(texts, str) else list(texts)
        if not all(isinstance(text, str) for text in prompts):
            return super().encode_text(prompts, later)  # which refuses them
        return self.encode_means([[text] for text in prompts], later)

    def encode_means(self, groups: Sequence[Sequence[str]], later: int = 0) -> Tensor:
        """Those of a kind that is bundled pass through float16 either way, so the bundle changes no result."""
        fewest = ENSEMBLE if str(self.id) in DOWNLOADED else 1
        names = {row: _name(group) for row, group in enumerate(groups) if len(group) >= fewest}
        held = {row: self._bundled[name] for row, name in names.items() if name in self._bundled}
        means = torch.empty(len(groups), self.width)
        if rest := [row for row in range(len(groups)) if row not in held]:
            encoded = super().encode_text([text for row in rest for text in groups[row]], later)
            means[rest] = mean_embeddings(encoded, [len(groups[row]) for row in rest])
        if names:
            held |= {row: means[row].half().numpy() for row in names if row not in held}
            means[list(held)] = F.normalize(torch.from_numpy(np.array([*held.values()], np.float32)), dim=-1)
        if self._asked is not None and not records.COMPUTING.get():  # a record stands for the prompts that made it
            self._asked |= {name: held[row] for row, name in names.items()}
        return means

    def check_text(self, text: str) -> None:
        """With bundled prompts this would load the weights, so a long text is refused only when it is encoded."""
        if not self._shipped:
            super().check_text(text)


@contextmanager
def bundling() -> Iterator[None]:
    """Models that are made within this pass over the bundle. At its end, what they were asked is bundled."""
    models: dict[ModelId, tuple[Clip, Embeddings]] = {}
    before = COLLECTING.set(models)
    try:
        yield
    finally:
        COLLECTING.reset(before)
    for clip, asked in models.values():
        if asked:
            header = {"model": clip._facts._replace(architecture="", checkpoint=None, stamp=None)._asdict()}
            arrays = {"prompts": np.array([*asked]), "embeddings": np.array([*asked.values()])}
            write_archive(path_of(clip.id), FORMAT, VERSION, header, arrays)
