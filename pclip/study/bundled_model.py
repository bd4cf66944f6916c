"""`BundledModel`: a model whose few prompts ship with the project, so that a chapter runs without its weights."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from pclip import paths
from pclip.encode.archive import read_archive, write_archive
from pclip.encode.clip import Clip, load
from pclip.encode.models import ModelId
from pclip.errors import NotAtHand, PclipError
from pclip.study import records

FORMAT, VERSION = "pclip-prompts", 1
FACTS = ("weights_digest", "text_precision", "logit_scale", "width")


class BundledModel(Clip):
    """It serves wherever a `Clip` does, and loads its weights only for something that the bundle lacks.

    A model with no bundled prompts is loaded at once, in float32. With `recompute` it is loaded at this machine's
    fastest precision, every prompt is encoded again, and `save` replaces the bundled ones.
    """

    def __init__(self, name: str, recompute: bool = False) -> None:
        self.id = ModelId.parse(name)
        self.name, self.pretrained = self.id.name, self.id.pretrained
        self._bundled: dict[str, np.ndarray] = {}
        self._asked: dict[str, np.ndarray] = {}
        self._fresh = False
        if recompute:
            try:
                self._loaded, self._fresh = load(name), True
            except NotAtHand as error:
                print(f"Not recomputed: the prompts of {self.name}. {error}", file=sys.stderr)
        if self.path.exists() and not self._fresh:
            facts, arrays = read_archive(self.path, FORMAT, VERSION)
            self._bundled = dict(zip(arrays["prompts"].tolist(), arrays["embeddings"], strict=True))
        else:
            self._loaded = self._loaded if self._fresh else load(name, precision="float32")
            facts = {fact: getattr(self._loaded, fact) for fact in FACTS}
        vars(self).update({fact: facts[fact] for fact in FACTS})

    def __repr__(self) -> str:
        return f"BundledModel({self.id}, {len(self._bundled):,} prompts)"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_loaded":
            raise AttributeError(name)
        return getattr(self._loaded, name)

    @property
    def path(self) -> Path:
        return paths.DATA / "embeddings" / "prompts" / f"{quote(str(self.id), safe='+')}.npz"

    @cached_property
    def _loaded(self) -> Clip:
        clip = load(str(self.id), precision=self.text_precision)
        if clip.weights_digest != self.weights_digest:
            raise PclipError(f"{self.path} was made by other weights than those of {self.id}. Set recompute.")
        return clip

    def encode_text(self, texts: str | Iterable[str], later: int = 0) -> Tensor:
        prompts = [texts] if isinstance(texts, str) else list(texts)
        found = {text: self._bundled[text] for text in prompts if text in self._bundled}
        if missing := [text for text in dict.fromkeys(prompts) if text not in found]:
            found |= zip(missing, self._loaded.encode_text(missing, later).half().numpy(), strict=True)
        if not records.COMPUTING.get():  # a record stands for the prompts that made it
            self._asked |= found
        rows = np.array([found[text] for text in prompts], np.float32).reshape(-1, self.width)
        return F.normalize(torch.from_numpy(rows), dim=-1)

    def check_text(self, text: str) -> None:
        """Nothing, as this needs the tokenizer. A text that is too long is still refused when it is encoded."""

    def check_script(self, names: Iterable[str]) -> None:
        """Nothing, as this needs the tokenizer too."""

    def save(self) -> None:
        """After `recompute`, bundle the prompts that have been asked for, except those behind a record."""
        if self._fresh and self._asked and not self.id.is_local:
            arrays = {"prompts": np.array([*self._asked]), "embeddings": np.array([*self._asked.values()])}
            with suppress(PermissionError):  # `records.use` has said that the folder is read-only
                write_archive(self.path, FORMAT, VERSION, {fact: getattr(self, fact) for fact in FACTS}, arrays)
