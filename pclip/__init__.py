"""PerceptionCLIP: zero-shot CLIP that infers an image's context, then classifies given it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pclip.errors import PclipError
from pclip.factors import Factor

if TYPE_CHECKING:
    from pclip.classifier import Classifier
    from pclip.datasets.imagenet import imagenet_templates
    from pclip.encode.clip import Clip, load
    from pclip.study.comparison import compare, compare_backbones
    from pclip.study.data import Data
    from pclip.study.loading import load_data
    from pclip.study.outcomes import Outcomes, pool, score
    from pclip.study.slow import recorded

__all__ = [
    "Classifier",
    "Clip",
    "Data",
    "Factor",
    "Outcomes",
    "PclipError",
    "compare",
    "compare_backbones",
    "imagenet_templates",
    "load",
    "load_data",
    "pool",
    "recorded",
    "score",
]

# These need torch, which takes seconds to import, so they load on first use.
_MODULES = {
    "classifier": ["Classifier"],
    "datasets.imagenet": ["imagenet_templates"],
    "encode.clip": ["Clip", "load"],
    "study.comparison": ["compare", "compare_backbones"],
    "study.data": ["Data"],
    "study.loading": ["load_data"],
    "study.outcomes": ["Outcomes", "pool", "score"],
    "study.slow": ["recorded"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"pclip.{module}"), name)
    raise AttributeError(f"module 'pclip' has no attribute {name!r}")
