"""The transformer that both tuned towers run: open_clip's weights, arranged for inference.

Matrix products take the chosen precision. The residual stream and the layer norms stay in float32, which is what
keeps reduced precision close to the original.
"""

from collections.abc import Callable
from typing import Any

import torch
from open_clip.transformer import QuickGELU, ResidualAttentionBlock
from torch import Tensor, nn

from pclip.encode.linear import linear

Attention = Callable[[Tensor], Tensor]
"""Maps queries, keys and values, [tokens, 3, heads, head width], to each token's mixture, [tokens, width]."""

QUICK_GELU = 1.702


def is_plain(transformer: Any) -> bool:
    """Whether every block is the classic one: no layer scale, no extra norms, and GELU or QuickGELU."""
    return all(
        type(block) is ResidualAttentionBlock
        and isinstance(block.ls_1, nn.Identity)
        and isinstance(block.mlp.gelu, QuickGELU | nn.GELU)
        for block in transformer.resblocks
    )


class Block:
    """One residual block, over a flat list of tokens."""

    def __init__(self, block: Any, dtype: torch.dtype) -> None:
        attention, mlp = block.attn, block.mlp
        self.dtype, self.heads = dtype if dtype.is_floating_point else torch.float32, attention.num_heads
        self.norm_1, self.norm_2 = block.ln_1, block.ln_2
        self.qkv = linear(attention.in_proj_weight, attention.in_proj_bias, dtype)
        self.out = linear(attention.out_proj.weight, attention.out_proj.bias, dtype)
        # QuickGELU(x) is silu(1.702 x) / 1.702. With the constants folded into the weights, it is one pass in place.
        quick = isinstance(mlp.gelu, QuickGELU)
        gain = QUICK_GELU if quick else 1.0
        self.activation = nn.SiLU(inplace=True) if quick else mlp.gelu
        self.up = linear(mlp.c_fc.weight * gain, mlp.c_fc.bias * gain, dtype)
        self.down = linear(mlp.c_proj.weight / gain, mlp.c_proj.bias, dtype)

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
    """A stack of blocks whose output is read at a few tokens, so the last block skips the rest."""

    def __init__(self, transformer: Any, dtype: torch.dtype) -> None:
        self.blocks = [Block(block, dtype) for block in transformer.resblocks]

    def __call__(self, x: Tensor, attend: Attention, keep: Tensor) -> Tensor:
        """[tokens, width], which is overwritten, to the output at the tokens in `keep`."""
        for block in self.blocks[:-1]:
            x = block(x, attend)
        return self.blocks[-1](x, attend, keep)
