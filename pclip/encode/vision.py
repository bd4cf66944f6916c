"""The image towers: a batch of preprocessed pixels, [images, 3, height, width], to features."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from open_clip.modified_resnet import Bottleneck, ModifiedResNet
from open_clip.transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

from pclip.encode.hardware import autocast, onednn_multiplies
from pclip.encode.transformer import Transformer, is_plain


def attend_within_images(qkv: Tensor, images: int) -> Tensor:
    """Each token attends to every token of its own image."""
    queries, keys, values = qkv.unflatten(0, (images, -1)).permute(2, 0, 3, 1, 4)
    if qkv.dtype == torch.bfloat16 and onednn_multiplies(qkv.device, qkv.dtype):  # twice the fused kernel's speed
        mixed = (queries * queries.shape[-1] ** -0.5 @ keys.mT).softmax(-1) @ values
    else:
        mixed = F.scaled_dot_product_attention(queries, keys, values)
    return mixed.transpose(1, 2).reshape(len(qkv), -1)


class VitTower:
    """A vision transformer that is read at its class token."""

    def __init__(self, visual: Any, dtype: torch.dtype) -> None:
        self.visual = visual
        self.transformer = Transformer(visual.transformer, dtype)

    @staticmethod
    def fits(visual: Any) -> bool:
        return (
            type(visual) is VisionTransformer
            and visual.attn_pool is None
            and visual.pool_type == "tok"
            and is_plain(visual.transformer)
        )

    def __call__(self, pixels: Tensor) -> Tensor:
        visual, images = self.visual, len(pixels)
        patches = visual.conv1(pixels).flatten(2).transpose(1, 2)
        x = torch.cat([visual.class_embedding.expand(images, 1, -1), patches], dim=1)
        x = visual.ln_pre(x + visual.positional_embedding)
        class_tokens = torch.arange(images, device=x.device) * x.shape[1]
        x = self.transformer(x.flatten(0, 1), partial(attend_within_images, images=images), class_tokens)
        return visual.ln_post(x) @ visual.proj


def fold_batch_norms(resnet: Any) -> nn.Module:
    """A channels-last copy of CLIP's ResNet, with each batch norm folded into the convolution before it."""
    resnet = deepcopy(resnet)
    for part in [resnet, *(module for module in resnet.modules() if isinstance(module, Bottleneck))]:
        pairs = [(part, f"conv{i}", f"bn{i}") for i in (1, 2, 3)]
        if getattr(part, "downsample", None) is not None:
            pairs.append((part.downsample, "0", "1"))
        for owner, conv, norm in pairs:
            setattr(owner, conv, fuse_conv_bn_eval(getattr(owner, conv), getattr(owner, norm)))
            setattr(owner, norm, nn.Identity())
    return resnet.to(memory_format=torch.channels_last)


def image_tower(model: Any, device: torch.device, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    """The fastest faithful way to run the model's image tower."""
    if VitTower.fits(model.visual):
        return VitTower(model.visual, dtype)
    forward = fold_batch_norms(model.visual) if type(model.visual) is ModifiedResNet else model.encode_image
    return autocast(device, dtype)(forward)


def runs_in_int8(model: Any, device: torch.device) -> bool:
    return VitTower.fits(model.visual) and onednn_multiplies(device, torch.int8)


def batch_size(model: Any, device: torch.device, dtype: torch.dtype) -> int:
    """Images to run at once. On a CPU, enough tokens to keep the cores busy, and few enough to stay in cache."""
    if device.type != "cpu":
        return 128
    tokens = 1600 if dtype.itemsize == 2 else 800  # int8 keeps its activations in float32
    return max(1, tokens // len(model.visual.positional_embedding)) if VitTower.fits(model.visual) else 16
