"""Model names, and loading their weights through open_clip."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from pickle import UnpicklingError
from typing import Any

import open_clip
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from open_clip.constants import HF_SAFE_WEIGHTS_NAME
from torch.overrides import TorchFunctionMode

from pclip.errors import PclipError, unknown

BACKBONES = ("ViT-B-32", "ViT-B-16", "RN50", "ViT-L-14")  # the paper's, in the order of its Table 7
QUICK_GELU = "-quickgelu"


@dataclass(frozen=True)
class ModelId:
    """A model and its weights. As text it is how the bundle and the results name them."""

    name: str
    pretrained: str | None = "openai"

    def __str__(self) -> str:
        return self.name if self.pretrained == "openai" else f"{self.name}+{self.pretrained or 'random'}"


def canonical_name(name: str) -> str:
    """open_clip's spelling of a model's name: `vit-b/32` is `ViT-B-32`."""
    if ":" in name:  # hf-hub: or local-dir:
        return name
    known = {model.casefold(): model for model in open_clip.list_models()}
    spelling = name.strip().replace("/", "-").replace("@", "-").casefold()
    if spelling not in known:
        raise unknown("model", name, known.values())
    return known[spelling]


def architecture_for(name: str, pretrained: str | None) -> str:
    """The architecture that the weights were trained in.

    OpenAI's need QuickGELU. Given the plain name, open_clip only warns, and loses several points of accuracy.
    """
    if pretrained is None or ":" in name or os.path.isfile(pretrained):  # noqa: PTH113
        return name
    plain = name.removesuffix(QUICK_GELU)
    config = open_clip.get_pretrained_cfg(plain, pretrained) or open_clip.get_pretrained_cfg(name, pretrained)
    if not config:
        raise unknown(f"set of weights for {name}:", pretrained, open_clip.list_pretrained_tags_by_model(name))
    return plain + QUICK_GELU if config.get("quick_gelu") else plain


class SkipRandomWeights(TorchFunctionMode):
    """Leaves new layers unfilled. Drawing numbers that a checkpoint will overwrite is most of a load's time."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in ("uniform_", "normal_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **kwargs or {})


def checkpoint(name: str) -> str:
    """The path of a backbone's weights. Once they are downloaded, the network is not asked again."""
    repository = open_clip.get_pretrained_cfg(name, "openai")["hf_hub"].rstrip("/")
    found = try_to_load_from_cache(repository, HF_SAFE_WEIGHTS_NAME)
    return found if isinstance(found, str) else hf_hub_download(repository, HF_SAFE_WEIGHTS_NAME)


def create(name: str, pretrained: str | None, device: torch.device) -> tuple[Any, Any, Any]:
    """The frozen float32 model, its preprocessing and its tokenizer."""
    architecture = architecture_for(name, pretrained)
    complete = pretrained == "openai" and name in BACKBONES  # these checkpoints hold every weight
    try:
        # Making the layers must not move the user's random stream.
        with torch.random.fork_rng(devices=[]), SkipRandomWeights() if complete else nullcontext():
            model, _, preprocess = open_clip.create_model_and_transforms(
                architecture,
                pretrained=checkpoint(name) if complete else None if ":" in name else pretrained,
                device=device,
                require_pretrained=pretrained is not None,
                pretrained_text=False,
            )
        tokenizer = open_clip.get_tokenizer(architecture)
    except (OSError, RuntimeError, ImportError, UnpicklingError) as error:
        raise PclipError(
            f"Cannot load {name}. The first use of a model downloads it from huggingface.co, which needs the network "
            f"and disk space. The cause: {str(error).splitlines()[0]}"
        ) from error
    return model.eval().requires_grad_(False), preprocess, tokenizer
