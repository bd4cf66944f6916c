"""`BundledModel`: a model with prompts that ship with the project, to save a large download or minutes of encoding."""

import hashlib
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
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
from pclip.errors import NotAtHand, PclipError
from pclip.inference import mean_embeddings
from pclip.study import records

FORMAT, VERSION = "pclip-prompts", 1
DOWNLOADED = ("ViT-B-32", "ViT-B-16", "RN50")  # the book needs these weights anyway, so only their ensembles are kept
ENSEMBLE = 8  # prompts or more

Asked = dict[str, np.ndarray]
COLLECTING: ContextVar[dict[ModelId, "BundledModel"] | None] = ContextVar("bundling prompts", default=None)


def path_of(model: ModelId) -> Path:
    return paths.DATA / "embeddings" / "prompts" / f"{quote(str(model), safe='+')}.npz"


def _name(group: Sequence[str]) -> str:
    digest = hashlib.sha256(ascii(list(group)).encode()).hexdigest() if len(group) > 1 else ""
    return f"the mean of {len(group)} prompts, {digest[:32]}" if digest else group[0]


class BundledModel(Clip):
    """It serves wherever a `Clip` does, and loads its weights only for something that the bundle lacks.

    It has the `precision` that is given, or else that of its bundled prompts, or else float32. With `recompute=True`
    it has this machine's fastest, every prompt is encoded again, and `save` replaces the bundled ones.
    """

    def __init__(self, name: str, recompute: records.Recompute = False, precision: str | None = None) -> None:
        model, collecting = ModelId.parse(name), COLLECTING.get()
        header, arrays = read_archive(path_of(model), FORMAT, VERSION) if path_of(model).exists() else ({}, {})
        precision = precision or header.get("precision", "float32")
        self._bundled: Asked = {}
        self._asked: Asked | None = None
        self._shipped: Facts | None = None
        if collecting is not None or records.redoes_all(recompute):
            try:
                super().__init__(model, choose_device(), None if collecting is None else precision, Cache())
            except NotAtHand as error:
                print(f"Not recomputed: the prompts of {model.name}. {error}", file=sys.stderr)
            else:
                self._asked = {}
                self._asked = (collecting if collecting is not None else {}).setdefault(model, self)._asked
                return
        if precision == header.get("precision"):
            self._bundled = dict(zip(arrays["prompts"].tolist(), arrays["embeddings"], strict=True))
            self._shipped = Facts(**header["model"])
        super().__init__(model, choose_device(), precision, Cache())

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

    def save(self) -> None:
        """After `recompute`, bundle the prompts that have been asked for, except those behind a record."""
        if self._asked and not self.id.is_local:
            facts = self._facts._replace(architecture="", checkpoint=None, stamp=None)
            header = {"precision": self.text_precision, "model": facts._asdict()}
            arrays = {"prompts": np.array([*self._asked]), "embeddings": np.array([*self._asked.values()])}
            with suppress(PermissionError):  # `records.use` has said that the folder is read-only
                write_archive(path_of(self.id), FORMAT, VERSION, header, arrays)
