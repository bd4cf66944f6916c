"""The chapter's parameters, which its notebook describes."""

import tomllib
from dataclasses import dataclass, field

from pclip.datasets.descriptions import Descriptions, read_descriptions, read_subclasses
from pclip.encode.bundle import Embedded, Key
from pclip.encode.models import BACKBONES, canonical_name
from pclip.errors import PclipError
from pclip.paths import DATA
from pclip.study import embeddings, sheet

IGNORED = tomllib.loads((DATA / "ignored.toml").read_text(encoding="utf-8"))


@dataclass(kw_only=True)
class Settings(sheet.Settings):
    """`source` and `images` apply to ImageNet's validation images. The other sets are as bundled."""

    backbones: list[str] = field(default_factory=lambda: list(BACKBONES))
    scenes: list[str] = field(default_factory=lambda: list(IGNORED["waterbirds"]))
    species: dict[str, list[str]] = field(default_factory=lambda: read_subclasses("waterbirds"))
    captions: Descriptions = field(default_factory=lambda: read_descriptions("imagenet-captions"))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.backbones = list(dict.fromkeys(canonical_name(name) for name in self.backbones))
        if not self.backbones:
            raise PclipError("Name at least one backbone.")


def required(key: Key, source: str = "bundle", images: int | None = None) -> Embedded:
    if (data := embeddings.embeddings_for(key, source, images)) is None:
        raise embeddings.not_bundled([key])
    return data
