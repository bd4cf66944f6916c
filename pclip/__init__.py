"""PerceptionCLIP: zero-shot CLIP that infers an image's context, then classifies given it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pclip.errors import PclipError
from pclip.factors import Factor

if TYPE_CHECKING:
    from pclip.classifier import Classifier
    from pclip.encode.clip import Clip, imagenet_templates, load

__all__ = ["Classifier", "Clip", "Factor", "PclipError", "imagenet_templates", "load"]

# These need torch, which takes seconds to import, so they load on first use.
_MODULES = {"Classifier": "classifier"} | dict.fromkeys(["Clip", "imagenet_templates", "load"], "encode.clip")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'pclip' has no attribute {name!r}")
    return getattr(import_module(f"pclip.{_MODULES[name]}"), name)
