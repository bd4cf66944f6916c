"""Grad-CAM: which parts of an image raise a class's probability."""

from math import isqrt
from typing import Any

import torch
from open_clip.modified_resnet import ModifiedResNet
from open_clip.transformer import VisionTransformer
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from pclip import inference
from pclip.encode.clip import Clip
from pclip.errors import PclipError


def last_spatial_layer(visual: Any) -> torch.nn.Module:
    """A convolutional network's last stage, or the input to a transformer's last attention."""
    if type(visual) is ModifiedResNet:
        return visual.layer4
    if type(visual) is VisionTransformer:
        return visual.transformer.resblocks[-1].ln_1
    trunk: Any = getattr(visual, "trunk", None)  # one of timm's networks
    if hasattr(trunk, "stages"):
        return trunk.stages[-1]
    if getattr(trunk, "attn_pool", None) is not None:  # as SigLIP's, whose last attention pools the patches
        return trunk.norm
    if hasattr(trunk, "blocks") and hasattr(trunk.blocks[-1], "norm1"):
        return trunk.blocks[-1].norm1
    raise PclipError("Grad-CAM needs a convolutional network in stages, or a vision transformer.")


def as_grid(values: Tensor) -> Tensor:
    """One image's values at that layer as [channels, height, width]. Any class token comes first, and has no place."""
    if values.ndim == 4:
        return values[0]
    side = isqrt(values.shape[1])
    return values[0, -(side**2) :].T.unflatten(1, (side, side))


@torch.enable_grad()
def grad_cam(clip: Clip, image: Image.Image, prompts: Tensor, label: int) -> Tensor:
    """For each context of `prompts`, [classes, contexts, width], a map of p(label | x, z) over the model's crop.

    A map weights each channel by its mean gradient and keeps what is positive. It is scaled to sum to one, unless it
    is blank. The gradient is that of the log odds, which has the probability's direction and cannot underflow.
    """
    kept: list[Tensor] = []

    def keep(module: Any, inputs: Any, output: Tensor) -> Tensor:
        kept.append(output.detach().requires_grad_())
        return kept[0]

    pixels = clip.preprocess(image)[None].to(clip.device)
    with last_spatial_layer(clip.model.visual).register_forward_hook(keep):
        embedding = clip.model.encode_image(pixels, normalize=True).cpu()
    (scores,) = inference.clip_scores(embedding, prompts, clip.logit_scale)
    log_odds = scores[label] - scores[torch.arange(len(scores)) != label].logsumexp(0)
    gradients = [torch.autograd.grad(each, kept[0], retain_graph=True)[0] for each in log_odds]
    weights = torch.stack([as_grid(gradient).mean((1, 2)) for gradient in gradients])
    maps = torch.einsum("zc,chw->zhw", weights, as_grid(kept[0].detach())).relu().cpu()
    maps = F.interpolate(maps[None], pixels.shape[2:], mode="bilinear")[0]
    return maps / maps.sum((1, 2), keepdim=True).clamp(min=1e-30)
