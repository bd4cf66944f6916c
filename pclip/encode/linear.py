"""A linear layer at a chosen precision, including eight-bit integers through oneDNN."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

WEIGHT_LEVELS = 63  # a CPU without VNNI adds two products in 16 bits, which full eight-bit weights would overflow


class Int8Linear:
    """Weights have a scale for each output, and inputs one for each token, so no image affects another."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.scales, self.bias = weight.abs().amax(1).clamp(min=1e-9) / WEIGHT_LEVELS, bias
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round().to(torch.int8), None)

    def __call__(self, x: Tensor) -> Tensor:
        step = torch.maximum(x.amax(1, keepdim=True), -x.amin(1, keepdim=True)).clamp(min=1e-9) / 127
        codes = (x / step).add_(128.5).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, y, step, out=y)


def linear(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    """For int8, it takes and gives float32. Otherwise it takes and gives `dtype`."""
    if dtype == torch.int8:
        return Int8Linear(weight, bias)
    return partial(F.linear, weight=weight.to(dtype), bias=bias.to(dtype))
