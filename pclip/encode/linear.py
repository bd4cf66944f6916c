"""A linear layer at a chosen precision, including eight-bit integers.

On an x86 CPU it runs through oneDNN, with its weights laid out once. torch's own lays them out again at each call, and
in float32 goes to MKL, which is slower on AMD's processors. oneDNN's operators are private to torch and may change in
any release, so they are tried before they are used.
"""

import platform
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional as F

WEIGHT_LEVELS = 63  # a CPU without VNNI adds two products in 16 bits, which full eight-bit weights would overflow
USUAL_TOKENS = 1024  # what the weights are laid out for; any number works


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


def _onednn_linear(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    if dtype == torch.int8:
        return Int8Linear(weight, bias)
    packed, bias = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), USUAL_TOKENS), bias.to(dtype)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")


@cache
def onednn_multiplies(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether this is an x86 CPU on which oneDNN has kernels for the format, and they give the right answer."""
    if device.type != "cpu" or platform.machine().lower() not in ("x86_64", "amd64") or dtype == torch.float16:
        return False
    x, weight, bias = (torch.arange(rows * 32.0).sin().view(rows, 32) for rows in (5, 32, 1))
    try:
        found = _onednn_linear(weight, bias[0], dtype)(x.to(dtype) if dtype.is_floating_point else x)
        return torch.allclose(found.float(), F.linear(x, weight, bias[0]), atol=1e-3 if dtype.itemsize == 4 else 0.3)
    except (AttributeError, RuntimeError, TypeError):
        return False


def linear(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    """For int8, it takes and gives float32. Otherwise it takes and gives `dtype`."""
    if onednn_multiplies(weight.device, dtype):
        return _onednn_linear(weight, bias, dtype)
    return partial(F.linear, weight=weight.to(dtype), bias=bias.to(dtype))
