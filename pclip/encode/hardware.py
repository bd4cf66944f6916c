"""The choice of device and precision."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pclip.errors import PclipError, PclipWarning, unknown

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16, "int8": torch.int8}


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else CUDA, Apple's GPU or the CPU, whichever is there first and works."""
    present = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return _tried(present if name is None else name)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        if name is not None:
            raise PclipError(f"The device {name!r} cannot be used here: {reason}") from error
        warnings.warn(f"Using the CPU, since this torch cannot use the GPU: {reason}", PclipWarning, stacklevel=2)
        return torch.device("cpu")


def _tried(name: str | torch.device) -> torch.device:
    """Memory can be had on a GPU that torch has no kernels for, so something must be computed."""
    one = torch.ones(1, device=name)
    (one + one).item()
    return one.device


def fastest_precision(device: torch.device) -> str:
    """The narrowest format that the device multiplies natively. Emulated ones are slower than float32."""
    if device.type != "cpu":
        return "float16"
    if hasattr(torch.cpu, "get_capabilities"):
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    else:  # conda-forge's torch is older
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return "bfloat16" if native else "float32"


def dtype_of(precision: str) -> torch.dtype:
    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)
    return PRECISIONS[precision]


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    """Runs stock modules at a precision, as a context manager or a decorator."""
    reduced = dtype != torch.float32
    return torch.autocast(device.type, dtype if reduced else None, enabled=reduced)


@contextmanager
def exact_convolutions() -> Iterator[None]:
    """By default, cuDNN rounds the inputs of a float32 convolution to TF32's ten bits."""
    owner = getattr(torch.backends.cudnn, "conv", torch.backends.cudnn)  # torch 2.9 added the first
    name, exact = ("allow_tf32", False) if owner is torch.backends.cudnn else ("fp32_precision", "ieee")
    before = getattr(owner, name)
    setattr(owner, name, exact)
    try:
        yield
    finally:
        setattr(owner, name, before)


def float32_shortcuts() -> list[str | None]:
    """Whether the program has let torch round the inputs of float32 products, on the CPU and on CUDA."""
    backends = torch.backends.mkldnn, torch.backends.cuda
    return [getattr(getattr(backend, "matmul", None), "fp32_precision", None) for backend in backends]
