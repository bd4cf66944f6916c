"""Model names, and making a model through open_clip with the settings that its weights were trained under."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import open_clip
import torch
from torch.overrides import TorchFunctionMode

from pclip.encode import hub
from pclip.errors import PclipError, cause, unknown

BACKBONES = ("ViT-B-32", "ViT-B-16", "RN50", "ViT-L-14")  # the paper's, in the order of its Table 7
CHECKED = (*BACKBONES, "ViT-B-16-SigLIP2+webli")  # known to stay close to float32 at a reduced precision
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
        return bool(self.like) or self.name.startswith(hub.FOLDER)

    @classmethod
    def parse(cls, text: str, pretrained: str | os.PathLike[str] | None = DEFAULT) -> "ModelId":
        """From `NAME` or `NAME+TAG`, and perhaps a tag or a checkpoint file."""
        weights = None if pretrained is None else os.path.expanduser(pretrained)  # noqa: PTH111
        if text.startswith((hub.REPOSITORY, hub.FOLDER)):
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


def canonical_name(name: str) -> str:
    """open_clip's spelling of a model's name: `vit-b/32` is `ViT-B-32`."""
    known = {model.casefold(): model for model in open_clip.list_models()}
    spelling = name.strip().replace("/", "-").replace("@", "-").casefold()
    if spelling not in known:
        raise unknown("model", name, known.values())
    return known[spelling]


def _tags(name: str) -> dict[str, dict[str, Any]]:
    """Each published set of weights, with where it is and how it was trained."""
    return {tag: open_clip.get_pretrained_cfg(name, tag) for tag in open_clip.list_pretrained_tags_by_model(name)}


def _known_tag(name: str, given: str) -> str:
    tags, tag = list(_tags(name)), given.strip().lower().replace("-", "_")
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
    tags, first = _tags(name), dict[str, str]()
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
    return plain + QUICK_GELU if open_clip.get_pretrained_cfg(name, tag).get("quick_gelu") else plain


class SkipRandomWeights(TorchFunctionMode):
    """Leaves new layers unfilled. Drawing numbers that a checkpoint will overwrite is most of a load's time."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in ("uniform_", "normal_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **kwargs or {})


def create(model_id: ModelId, device: torch.device) -> tuple[Any, Any, Any]:
    """The frozen float32 model, its preprocessing and its tokenizer."""
    try:
        return _create(model_id, device)
    except PclipError:
        raise
    except UnpicklingError as error:
        raise PclipError(f"Cannot load {model_id}. Its checkpoint is damaged, or holds more than tensors.") from error
    except Exception as error:  # open_clip, torch, safetensors and transformers each have their own kinds
        raise PclipError(f"Cannot load {model_id}: {cause(error)}") from error


def _create(model_id: ModelId, device: torch.device) -> tuple[Any, Any, Any]:
    name, pretrained, tag = model_id.name, model_id.pretrained, model_id.like or model_id.pretrained
    architecture, published = architecture_for(name, tag), _tags(name).get(tag or "", {})
    config = hub.configuration(architecture)
    if "vision_cfg" not in config or "naflex" in repr(config).casefold():
        raise PclipError(f"{name} is not a model of text and of images of one size, which is what pclip needs.")
    tokenizer = hub.tokenizer(architecture, config)  # first, since it may lack a package
    checkpoint = pretrained if model_id.like else hub.weights(published) if published else None
    if pretrained and name.startswith(hub.REPOSITORY):  # open_clip would hide why this failed
        hub.weights({"hf_hub": f"{name.removeprefix(hub.REPOSITORY)}/"})
    complete = pretrained == "openai" and name in BACKBONES  # these checkpoints hold every weight
    # Making the layers must not move the user's random stream.
    with torch.random.fork_rng(devices=[]), SkipRandomWeights() if complete else nullcontext():
        model, _, preprocess = open_clip.create_model_and_transforms(
            architecture,
            pretrained=checkpoint,
            device=device,
            load_weights=pretrained is not None,
            require_pretrained=pretrained is not None,
            pretrained_text=False,
            **{f"image_{setting}": published.get(setting) for setting in PREPROCESSING},
        )
    return model.eval().requires_grad_(False), preprocess, tokenizer
