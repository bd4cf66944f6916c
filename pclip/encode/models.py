"""Model names, and the settings that each set of weights was trained under.

Importing open_clip takes longer than a whole run that finds everything in the cache, so the usual names do without it.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pclip.errors import PclipError, unknown

BACKBONES = ("ViT-B-32", "ViT-B-16", "RN50", "ViT-L-14")  # the paper's, in the order of its Table 7
CHECKED = (*BACKBONES, "ViT-B-16-SigLIP2+webli")  # known to stay close to float32 at a reduced precision
REPOSITORY, FOLDER = "hf-hub:", "local-dir:"
QUICK_GELU = "-quickgelu"
DEFAULT = "default"  # as `pretrained`: OpenAI's weights, or else the only ones that the model has
PREPROCESSING = ("mean", "std", "interpolation", "resize_mode")


@dataclass(frozen=True)
class ModelId:
    """A model and its weights. As text it is how the bundle and the results name them, and `parse` reads that back.

    Attributes:
        pretrained: a tag, a checkpoint file, None for random weights, or `DEFAULT` where the name brings its own.
        like: for a file, the tag whose activation and preprocessing it was trained with.
    """

    name: str
    pretrained: str | None = "openai"
    like: str | None = None

    def __str__(self) -> str:
        if self.pretrained in ("openai", DEFAULT):
            return self.name
        return "+".join(filter(None, [self.name, self.like, self.pretrained or "random"]))

    @property
    def is_local(self) -> bool:
        """Whether it names files on this machine."""
        return bool(self.like) or self.name.startswith(FOLDER)

    @property
    def is_published(self) -> bool:
        """Whether it is one of open_clip's own tags."""
        return not self.like and self.pretrained not in (None, DEFAULT)

    @classmethod
    def parse(cls, text: str, pretrained: str | os.PathLike[str] | None = DEFAULT) -> "ModelId":
        """From `NAME` or `NAME+TAG`, and perhaps a tag or a checkpoint file."""
        weights = None if pretrained is None else os.path.expanduser(pretrained)  # noqa: PTH111
        for usual in CHECKED if weights == DEFAULT else ():
            if _spelling(text) in (_spelling(usual), _spelling(usual.partition("+")[0])):
                return cls(*usual.split("+"))
        if text.startswith((REPOSITORY, FOLDER)):
            if weights not in (DEFAULT, None):
                raise PclipError(f"{text} brings its own weights, so it cannot also take {weights!r}.")
            return cls(text, weights)
        name, _, rest = text.partition("+")
        name, tag = canonical_name(name), ""
        if weights == DEFAULT and rest:
            tag, _, weights = ("", "", rest) if _is_file(rest) or "+" not in rest else rest.partition("+")
        elif rest:
            tag = rest
        if weights and _is_file(weights):
            return cls(name, str(Path(weights).absolute()), _known_tag(name, tag) if tag else _settings_tag(name))
        if weights and (Path(weights).suffix or os.sep in weights):
            raise PclipError(f"There is no checkpoint file {weights}. For a folder, name the model local-dir:FOLDER.")
        if tag:
            raise PclipError(f"{text} already names its weights, so it cannot also take {weights!r}.")
        return cls(name, None if weights is None else _known_tag(name, weights))


def _is_file(path: str) -> bool:
    return path not in (DEFAULT, "openai") and os.path.isfile(path)  # noqa: PTH113, as this never raises


def _spelling(name: str) -> str:
    return name.strip().replace("/", "-").replace("@", "-").casefold()


def canonical_name(name: str) -> str:
    """open_clip's spelling of a model's name: `vit-b/32` is `ViT-B-32`."""
    import open_clip

    known, spelling = {model.casefold(): model for model in open_clip.list_models()}, _spelling(name)
    if spelling not in known:
        raise unknown("model", name, known.values())
    return known[spelling]


def tags_of(name: str) -> dict[str, dict[str, Any]]:
    """Each published set of weights, with where it is and how it was trained."""
    import open_clip

    return {tag: open_clip.get_pretrained_cfg(name, tag) for tag in open_clip.list_pretrained_tags_by_model(name)}


def _known_tag(name: str, given: str) -> str:
    tags, tag = list(tags_of(name)), given.strip().lower().replace("-", "_")
    if not tags:
        raise PclipError(f"{name} has no published weights. Name a folder of your own as local-dir:FOLDER.")
    if tag == DEFAULT and "openai" not in tags and len(tags) > 1:
        raise PclipError(f"{name} has several sets of weights: {', '.join(tags)}. Name one, as in {name}+{tags[0]}.")
    if tag == DEFAULT:
        return "openai" if "openai" in tags else tags[0]
    if tag not in tags:
        raise unknown(f"set of weights for {name}:", given, tags)
    return tag


def _settings_tag(name: str) -> str:
    """A checkpoint does not say how it was trained, so all of the model's published weights must agree on that."""
    tags, first = tags_of(name), dict[str, str]()
    for tag, config in tags.items():
        first.setdefault(repr([architecture_for(name, tag), *map(config.get, PREPROCESSING)]), tag)
    if len(first) == 1:
        return next(iter(tags))
    choices = " or ".join(f"{name}+{tag}" for tag in first.values())
    raise PclipError(
        "A checkpoint file does not say which activation and preprocessing it was trained with. "
        + (f"Name the weights that it was tuned from, such as {choices}, or put" if tags else "Put")
        + " it in a folder with an open_clip_config.json, and name the model local-dir:FOLDER."
    )


def architecture_for(name: str, tag: str | None) -> str:
    """The architecture that a tag's weights were trained in.

    OpenAI's need QuickGELU. Given the plain name, open_clip only warns, and loses several points of accuracy.
    """
    if tag in (None, DEFAULT):
        return name
    plain = name.removesuffix(QUICK_GELU)
    return plain + QUICK_GELU if tags_of(name).get(tag or "", {}).get("quick_gelu") else plain
