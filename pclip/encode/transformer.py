"""The transformer that the tuned towers run: open_clip's weights, arranged for inference.

Matrix products take the chosen precision. The residual stream and the layer norms stay in float32, which is what
keeps reduced precision close to the original.
"""

from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from open_clip.transformer import QuickGELU, ResidualAttentionBlock
from timm import layers as timm_layers
from timm.models import vision_transformer as timm_vit
from torch import Tensor, nn
from torch.nn import functional as F

from pclip.encode.linear import linear, onednn_multiplies

Attention = Callable[[Tensor], Tensor]
"""Maps queries, keys and values, [tokens, 3, heads, head width], to each token's mixture, [tokens, width]."""

QUICK_GELU, ACTIVATIONS = 1.702, (QuickGELU, nn.GELU, timm_layers.GELU, timm_layers.GELUTanh)


def is_plain(blocks: Iterable[Any]) -> bool:
    """Whether every block is the classic one: no layer scale, no extra norms, and GELU or QuickGELU."""
    return all(map(_parts, blocks))


def _parts(block: Any) -> SimpleNamespace | None:
    """A classic block's layers, under the same names whether open_clip or timm built it."""
    if type(block) is ResidualAttentionBlock:
        attention, mlp = block.attn, block.mlp
        extras, norms, qkv = [block.ls_1], (block.ln_1, block.ln_2), (attention.in_proj_weight, attention.in_proj_bias)
        out, up, activation, down = attention.out_proj, mlp.c_fc, mlp.gelu, mlp.c_proj
    elif type(block) is timm_vit.Block and type(block.attn) is timm_vit.Attention and type(block.mlp) is timm_vit.Mlp:
        attention, mlp = block.attn, block.mlp
        extras = [block.ls1, attention.q_norm, getattr(attention, "norm", nn.Identity()), mlp.norm]
        norms, qkv = (block.norm1, block.norm2), (attention.qkv.weight, attention.qkv.bias)
        out, up, activation, down = attention.proj, mlp.fc1, mlp.act, mlp.fc2
    else:
        return None
    classic = all(isinstance(extra, nn.Identity) for extra in extras) and isinstance(activation, ACTIVATIONS)
    parts = SimpleNamespace(norms=norms, qkv=qkv, out=out, up=up, activation=activation, down=down)
    return parts if classic and qkv[1] is not None else None


def attend_within(qkv: Tensor, sequences: int) -> Tensor:
    """Each token attends to every token of its own sequence, such as an image."""
    queries, keys, values = qkv.unflatten(0, (sequences, -1)).permute(2, 0, 3, 1, 4)
    if qkv.dtype == torch.bfloat16 and onednn_multiplies(qkv.device, qkv.dtype):  # twice the fused kernel's speed
        mixed = (queries * queries.shape[-1] ** -0.5 @ keys.mT).softmax(-1) @ values
    else:
        mixed = F.scaled_dot_product_attention(queries, keys, values)
    return mixed.transpose(1, 2).reshape(len(qkv), -1)


class Block:
    """One residual block, over a flat list of tokens."""

    def __init__(self, block: Any, dtype: torch.dtype) -> None:
        parts: Any = _parts(block)
        self.dtype, self.heads = dtype if dtype.is_floating_point else torch.float32, block.attn.num_heads
        self.norm_1, self.norm_2 = parts.norms
        self.qkv = linear(parts.qkv[0], parts.qkv[1], dtype)
        self.out = linear(parts.out.weight, parts.out.bias, dtype)
        # QuickGELU(x) is silu(1.702 x) / 1.702. With the constants folded into the weights, it is one pass in place.
        quick = isinstance(parts.activation, QuickGELU)
        gain = QUICK_GELU if quick else 1.0
        self.activation = nn.SiLU(inplace=True) if quick else parts.activation
        self.up = linear(parts.up.weight * gain, parts.up.bias * gain, dtype)
        self.down = linear(parts.down.weight / gain, parts.down.bias, dtype)

    def __call__(self, x: Tensor, attend: Attention, keep: Tensor | None = None) -> Tensor:
        """Update `x`, [tokens, width], in place. With `keep`, finish and return only those rows."""
        qkv = self.qkv(self.norm_1(x).to(self.dtype))
        mixed = attend(qkv.view(len(x), 3, self.heads, -1))
        if keep is not None:
            x, mixed = x[keep], mixed[keep]
        x += self.out(mixed)
        hidden = self.activation(self.up(self.norm_2(x).to(self.dtype)))
        x += self.down(hidden)
        return x


class Transformer:
    """A stack of blocks. If its output is read at only a few tokens, the last block skips the rest."""

    def __init__(self, blocks: Iterable[Any], dtype: torch.dtype) -> None:
        self.blocks = [Block(block, dtype) for block in blocks]

    def __call__(self, x: Tensor, attend: Attention, keep: Tensor | None = None) -> Tensor:
        """[tokens, width], which is overwritten, to the output at the tokens in `keep`."""
        for block in self.blocks[:-1]:
            x = block(x, attend)
        return self.blocks[-1](x, attend, keep)

    def whole(self, x: Tensor, read_at: int | None = None) -> Tensor:
        """For [sequences, tokens, width] without a mask: the output at one position of each, or at all of them."""
        attend = partial(attend_within, sequences=len(x))
        if read_at is None:
            return self(x.flatten(0, 1), attend).view(x.shape)
        return self(x.flatten(0, 1), attend, torch.arange(len(x), device=x.device) * x.shape[1] + read_at)
