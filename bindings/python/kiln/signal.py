"""Convolutions and filters. There are zeros outside an array."""

import operator

from kiln import _core
from kiln._core import Array, reshape
from kiln._exchange import asarray
from kiln._types import as_floats, result_type

__all__ = ["conv2d", "convolve", "medfilt2d"]


def _pair(name: str, value: int | tuple[int, int], least: int) -> tuple[int, int]:
    first, second = map(operator.index, value if isinstance(value, tuple) else (value, value))
    if not least <= min(first, second) <= max(first, second) < 2**15:
        raise ValueError(f"{name} is {value}, but must be from {least} to {2**15 - 1}")
    return first, second


def _operands(x: Array, weights: Array) -> tuple[Array, Array]:
    x = asarray(x)
    weights = asarray(weights, device=x.device)
    dtype = result_type(as_floats(x), weights)
    return _core.cast(x, dtype), _core.cast(weights, dtype)


def convolve(x: Array, taps: Array, /, mode: str = "full") -> Array:
    """As SciPy's, but the result is floating, and any axes before those of `taps` are batches."""
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"mode is {mode!r}, but must be 'full', 'same' or 'valid'")
    x, taps = _operands(x, taps)
    rank, lengths = taps.ndim, taps.shape
    if not 0 < rank <= x.ndim or x.size == 0 or taps.size == 0:
        raise ValueError(f"shape {x.shape} cannot be convolved with shape {lengths}")
    extents = x.shape[-rank:]
    if mode == "valid" and any(map(operator.lt, extents, lengths)):
        raise ValueError(f"mode is 'valid', but shape {lengths} does not fit inside {x.shape}")
    taps = reshape(taps, (1,) * (x.ndim - rank) + lengths)
    if mode == "same" and all(length % 2 == 1 for length in lengths):
        return _core.convolve(x, taps, rank, False)
    full = _core.convolve(x, taps, rank, True)
    if mode == "full":
        return full
    parts = (
        slice(length - 1, extent)
        if mode == "valid"
        else slice((length - 1) // 2, (length - 1) // 2 + extent)
        for length, extent in zip(lengths, extents, strict=True)
    )
    return full[..., *parts].copy()


def conv2d(
    x: Array,
    weights: Array,
    /,
    *,
    stride: int | tuple[int, int] = 1,
    padding: int | tuple[int, int] = 0,
    dilation: int | tuple[int, int] = 1,
) -> Array:
    """A network's layer, as PyTorch's: (N, C, H, W) and (K, C, h, w) give (N, K, H', W')."""
    x, weights = _operands(x, weights)
    if x.dtype.kind == "c":
        raise TypeError(f"the layer is {x.dtype}, but must be real")
    if x.ndim != 4 or weights.ndim != 4 or x.shape[1] != weights.shape[1]:
        raise ValueError(f"shapes {x.shape} and {weights.shape} are not (N, C, H, W), (K, C, h, w)")
    settings = _pair("stride", stride, 1), _pair("padding", padding, 0)
    flipped = weights[:, :, ::-1, ::-1]
    return _core.convolve_layer(x, flipped, *settings, _pair("dilation", dilation, 1))


def medfilt2d(x: Array, /, kernel_size: int | tuple[int, int] = 3) -> Array:
    """Over the last two axes. The window's sides are odd."""
    x = asarray(x)
    height, width = _pair("kernel_size", kernel_size, 1)
    if x.dtype.kind == "c":
        raise TypeError(f"x is {x.dtype}, but must be real")
    if x.ndim < 2 or height % 2 == 0 or width % 2 == 0:
        raise ValueError(f"shape {x.shape} needs two axes, and kernel_size {kernel_size} odd sides")
    return _core.median_filter(x, width, height, False) if x.size > 0 else asarray(x, copy=True)
