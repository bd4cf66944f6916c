"""The chapter's parameters, which its notebook describes."""

import tomllib
from dataclasses import dataclass, field

from pclip.datasets.descriptions import Descriptions, read_descriptions, read_subclasses, subclasses_of
from pclip.encode import bundle
from pclip.encode.bundle import Embedded, Key
from pclip.encode.models import BACKBONES, canonical_name
from pclip.errors import PclipError
from pclip.paths import DATA
from pclip.study import sheet


def ignored(dataset: str) -> list[str]:
    return tomllib.loads((DATA / "ignored.toml").read_text(encoding="utf-8"))[dataset]


@dataclass(kw_only=True)
class Settings(sheet.Settings):
    """`source` and `images` apply to ImageNet's validation images. The other sets are as bundled."""

    backbones: list[str] = field(default_factory=lambda: list(BACKBONES))
    scenes: list[str] = field(default_factory=lambda: ignored("waterbirds"))
    species: dict[str, list[str]] = field(default_factory=lambda: read_subclasses("waterbirds"))
    captions: Descriptions = field(default_factory=lambda: read_descriptions("imagenet-captions"))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.backbones = list(dict.fromkeys(canonical_name(name) for name in self.backbones))
        if not self.backbones:
            raise PclipError("Name at least one backbone.")
        for name in self.backbones:
            if not Key("waterbirds", "test", name).path.exists():
                raise PclipError(
                    f"The bundle has no Waterbirds embeddings for {name}. `pclip embed --export` adds them."
                )
        classes = ["landbird", "waterbird"]
        self.species = dict(zip(classes, subclasses_of(self.species, classes), strict=True))


def required(key: Key) -> Embedded:
    if not key.path.exists():
        raise PclipError(f"The bundle has no {key.path.name} for {key.dataset}.")
    return bundle.read(key)
