"""`Network`: a model as open_clip makes it, with the settings that its weights were trained under."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pickle import UnpicklingError
from typing import Any

import numpy as np
import open_clip
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from pclip.encode import hub
from pclip.encode.facts import Facts, stamp_of
from pclip.encode.models import CHECKED, PREPROCESSING, REPOSITORY, ModelId, architecture_for, tags_of
from pclip.errors import PclipError, cause

WEIGHTS_AT_ONCE = 64


class MappedWeights(TorchFunctionMode):
    """Leaves new layers unfilled, and then points them at the checkpoint, which safetensors has mapped into memory.

    The disk is read only where a weight is used, so a tower that never runs takes neither time nor memory.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name in ("uniform_", "normal_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        if name == "copy_" and isinstance(args[0], torch.nn.Parameter) and args[0].shape == args[1].shape:
            args[0].data = args[1].to(args[0].dtype)
            return args[0]
        return func(*args, **kwargs or {})


class Network:
    """The frozen float32 `model`, its `preprocess` and its `tokenizer`."""

    def __init__(self, model_id: ModelId, device: torch.device) -> None:
        self.is_mapped = str(model_id) in CHECKED  # these checkpoints hold every weight, and are never written to
        try:
            self._create(model_id, device)
        except PclipError:
            raise
        except UnpicklingError as error:
            reason = "Its checkpoint is damaged, or holds more than tensors."
            raise PclipError(f"Cannot load {model_id}. {reason}") from error
        except Exception as error:  # open_clip, torch, safetensors and transformers each have their own kinds
            raise PclipError(f"Cannot load {model_id}: {cause(error)}") from error

    @torch.inference_mode(False)  # the first use may come within that mode, and later ones outside it
    def _create(self, model_id: ModelId, device: torch.device) -> None:
        name, pretrained, tag = model_id.name, model_id.pretrained, model_id.like or model_id.pretrained
        architecture, published = architecture_for(name, tag), tags_of(name).get(tag or "", {})
        config = hub.configuration(architecture)
        if "vision_cfg" not in config or "naflex" in repr(config).casefold():
            raise PclipError(f"{name} is not a model of text and of images of one size, which is what pclip needs.")
        self.tokenizer = hub.tokenizer(architecture, config)  # first, since it may lack a package
        self.checkpoint = pretrained if model_id.like else hub.weights(published) if published else None
        self.stamp = stamp_of(self.checkpoint)
        if pretrained and name.startswith(REPOSITORY):  # open_clip would hide why this failed
            hub.weights({"hf_hub": f"{name.removeprefix(REPOSITORY)}/"})
        # Making the layers must not move the user's random stream.
        with torch.random.fork_rng(devices=[]), MappedWeights() if self.is_mapped else nullcontext():
            model, _, self.preprocess = open_clip.create_model_and_transforms(
                architecture,
                pretrained=self.checkpoint,
                load_weights=pretrained is not None,
                require_pretrained=pretrained is not None,
                pretrained_text=False,
                **{f"image_{setting}": published.get(setting) for setting in PREPROCESSING},
            )
        self.model: Any = model.eval().requires_grad_(False).to(device)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """For work that reads weights once. Mapping the checkpoint afresh then gives back the memory that they took."""
        with torch.inference_mode(False), torch.no_grad():
            yield
        if self.is_mapped and self.model.logit_scale.is_cpu and self.stamp == stamp_of(self.checkpoint):
            with torch.inference_mode(False), MappedWeights():
                open_clip.load_checkpoint(self.model, self.checkpoint)

    @cached_property
    def facts(self) -> Facts:
        """Finding them reads every weight."""
        model, config = self.model, open_clip.get_model_preprocess_cfg(self.model)
        heads = [getattr(module, "num_heads", None) for module in model.modules()]
        pooling = [getattr(module, "pool_type", None) for module in model.modules()]
        text = [getattr(model, "text_pool_type", None), getattr(model, "attn_mask", None) is None]
        tokens = self.tokenizer(["A photo_of Été, 42!"]).tolist()
        return Facts(
            weights_digest=self._digest(),
            architecture=repr([model, heads, pooling, text, tokens, config]),
            logit_scale=float(model.logit_scale.exp()),
            width=model.embed_dim,
            frame=[int(np.min(config["size"])), config["resize_mode"], config["interpolation"]],
            context_length=self.tokenizer.context_length,
            vocabulary_size=self.tokenizer.vocab_size,
            checkpoint=self.checkpoint,
            stamp=self.stamp,
        )

    def _digest(self) -> str:
        """It reads a few weights at a time, so that both towers are never in memory together."""

        def digest(name: str) -> bytes:
            tensor = weights[name].cpu()
            return f"{name} {tuple(tensor.shape)}".encode() + hashlib.sha256(tensor.flatten().numpy().data).digest()

        weights: dict[str, Tensor] = self.model.state_dict(keep_vars=True)
        names, parts = sorted(weights), list[bytes]()
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for start in range(0, len(names), WEIGHTS_AT_ONCE):
                with self.reading():
                    parts += pool.map(digest, names[start : start + WEIGHTS_AT_ONCE])
        return hashlib.sha256(b"".join(parts)).hexdigest()
