"""The image towers: a batch of preprocessed pixels, [images, 3, height, width], to features."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import torch
from open_clip.modified_resnet import Bottleneck, ModifiedResNet
from open_clip.transformer import VisionTransformer
from timm.models import VisionTransformer as TimmVisionTransformer
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from pclip.encode.hardware import autocast, exact_convolutions
from pclip.encode.linear import onednn_multiplies
from pclip.encode.transformer import Transformer, is_plain
from pclip.errors import PclipError


class VitTower:
    """A vision transformer that is read at its class token."""

    def __init__(self, visual: Any, dtype: torch.dtype) -> None:
        self.visual = visual
        self.transformer = Transformer(visual.transformer.resblocks, dtype)

    @staticmethod
    def fits(visual: Any) -> bool:
        return (
            type(visual) is VisionTransformer
            and visual.attn_pool is None
            and visual.pool_type == "tok"
            and is_plain(visual.transformer.resblocks)
        )

    @exact_convolutions()
    def __call__(self, pixels: Tensor) -> Tensor:
        visual, images = self.visual, len(pixels)
        patches = visual.conv1(pixels).flatten(2).transpose(1, 2)
        x = torch.cat([visual.class_embedding.expand(images, 1, -1), patches], dim=1)
        x = visual.ln_pre(x + visual.positional_embedding)
        return visual.ln_post(self.transformer.whole(x, read_at=0)) @ visual.proj


class TimmVitTower:
    """A vision transformer that timm built, as SigLIP's is. Its head reads every token."""

    def __init__(self, visual: Any, dtype: torch.dtype) -> None:
        self.visual, self.transformer = visual, Transformer(visual.trunk.blocks, dtype)

    @staticmethod
    def fits(visual: Any) -> bool:
        trunk = getattr(visual, "trunk", None)
        return type(trunk) is TimmVisionTransformer and is_plain(trunk.blocks)

    @exact_convolutions()
    def __call__(self, pixels: Tensor) -> Tensor:
        trunk = self.visual.trunk
        x = trunk.norm_pre(trunk._pos_embed(trunk.patch_embed(pixels))).contiguous()
        return self.visual.head(trunk.forward_head(trunk.norm(self.transformer.whole(x))))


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
    for tower in VitTower, TimmVitTower:
        if tower.fits(model.visual):
            return tower(model.visual, dtype)
    forward = fold_batch_norms(model.visual) if type(model.visual) is ModifiedResNet else model.encode_image
    return exact_convolutions()(autocast(device, dtype)(forward))


def check_int8(model: Any, device: torch.device) -> None:
    if not (VitTower.fits(model.visual) and onednn_multiplies(device, torch.int8)):
        raise PclipError("int8 is for a plain vision transformer, such as ViT-B-32, on an x86 CPU.")


def batch_size(model: Any, device: torch.device, dtype: torch.dtype) -> int:
    """Images to run at once. On a CPU, enough tokens to keep the cores busy, and few enough to stay in cache."""
    if device.type != "cpu":
        return 128
    tokens = 1600 if dtype.itemsize == 2 else 800  # int8 keeps its activations in float32
    if TimmVitTower.fits(model.visual):
        return max(1, tokens // model.visual.trunk.patch_embed.num_patches)
    return max(1, tokens // len(model.visual.positional_embedding)) if VitTower.fits(model.visual) else 16
