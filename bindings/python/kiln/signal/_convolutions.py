"""Convolutions. There are zeros outside an array, unless a boundary is given.

The mode "full" gives every place where the two overlap, "valid" those where one lies wholly inside
the other, and "same" the middle of the full result, with the first one's shape.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_arrays
from kiln._core import Array
from kiln._types import Axes, DType, as_floats, fitted, is_ml_type, kind_of, result_type
from kiln.ndimage._windows import padded, shifted

__all__ = [
    "conv2d", "convolve", "convolve2d", "correlate", "correlate2d", "correlation_lags",
    "fftconvolve", "oaconvolve",
]  # fmt: skip

_METHODS = {"auto": _core.convolve, "direct": _core.convolve_directly, "fft": _core.convolve_by_fft}
_BOUNDARIES = {
    "fill": "constant",
    "pad": "constant",
    "wrap": "wrap",
    "circular": "wrap",
    "symm": "reflect",
    "symmetric": "reflect",
}
# Up to this many taps, a transform is never quicker.
_FEW_TAPS = 64


def _check_mode(mode: str) -> None:
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"mode is {mode!r}, but must be 'full', 'same' or 'valid'")


def _common_type(x: Array, taps: Array) -> DType:
    return fitted(result_type(x, taps), x.device)


def _convolved(x: Array, taps: Array, rank: int, mode: str, by: Callable[..., Array]) -> Array:
    """Over the last `rank` axes of two arrays of one type. The others broadcast."""
    extents, lengths = x.shape[-rank:], taps.shape[-rank:]
    if (
        mode == "valid"
        and any(map(operator.lt, extents, lengths))
        and any(map(operator.gt, extents, lengths))
    ):
        raise ValueError(
            f"mode is 'valid', but neither of {x.shape} and {taps.shape} holds the other"
        )
    # Transforms have up to three axes.
    by = by if rank <= 3 else _core.convolve_directly
    is_swapped = math.prod(lengths) > math.prod(extents)
    if mode == "same" and not is_swapped and all(length % 2 == 1 for length in lengths):
        return by(x, taps, rank, False)
    full = by(taps, x, rank, True) if is_swapped else by(x, taps, rank, True)
    if mode == "full":
        return full
    if mode == "same":
        return shifted(full, [(length - 1) // 2 for length in lengths], extents).copy()
    starts = [min(pair) - 1 for pair in zip(extents, lengths, strict=True)]
    return shifted(
        full, starts, [abs(a - b) + 1 for a, b in zip(extents, lengths, strict=True)]
    ).copy()


def _fits_doubles(x: Array, taps: Array) -> bool:
    """Whether a transform's errors stay well under 1/2, so that rounding gives exact integers."""
    if not x.device.has_doubles or min(x.size, taps.size) <= _FEW_TAPS:
        return False
    return bool((as_floats(x) ** 2).sum() * (as_floats(taps) ** 2).sum() < 2.0**88)


def convolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> Array:
    """The convolution, summed directly or by Fourier transforms. Integers stay exact.

    Any axes of `in1` before those of `in2` are batches.
    """
    _check_mode(mode)
    if method not in _METHODS:
        raise ValueError(f"method is {method!r}, but must be 'auto', 'direct' or 'fft'")
    x, taps = as_arrays(in1, in2)
    dtype, rank = _common_type(x, taps), taps.ndim
    if x.ndim == rank == 0:
        return x * taps
    if not 0 < rank <= x.ndim or x.size == 0 or taps.size == 0:
        raise ValueError(f"shape {x.shape} cannot be convolved with shape {taps.shape}")
    taps = taps.reshape((1,) * (x.ndim - rank) + taps.shape)
    if kind_of(dtype) in "fc":
        working = np.promote_types(dtype, np.float32)
    elif method != "direct" and _fits_doubles(x, taps):
        working = np.dtype(float)
    else:
        working, method = np.dtype(np.int64 if dtype.itemsize == 8 else np.int32), "direct"
    result = _convolved(
        _core.cast(x, working), _core.cast(taps, working), rank, mode, _METHODS[method]
    )
    if kind_of(dtype) not in "fc" and kind_of(working) == "f":
        result = _core.cast(_core.round(result), np.int64)
    return _core.cast(result, dtype)


def _mirrored(x: Array) -> Array:
    return kiln.flip(x.conj() if x.dtype.kind == "c" else x)


def correlate(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> Array:
    """The sum of `in1` times the conjugate of `in2`, at each shift of one past the other."""
    x, taps = as_arrays(in1, in2)
    return convolve(x, _mirrored(taps), mode, method)


def correlation_lags(in1_len: int, in2_len: int, mode: str = "full") -> Array:
    """The shift that each element of correlate's result stands for."""
    _check_mode(mode)
    if mode == "valid":
        return kiln.arange(min(in1_len - in2_len, 0), max(in1_len - in2_len, 0) + 1)
    if mode == "full":
        return kiln.arange(1 - in2_len, in1_len)
    first = (in1_len + in2_len - 1) // 2 - in1_len // 2 + 1 - in2_len
    return kiln.arange(first, first + in1_len)


def fftconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Axes | None = None
) -> Array:
    """The convolution along some axes, as floats, by the quicker method. Others broadcast."""
    _check_mode(mode)
    x, taps = as_arrays(in1, in2)
    if x.ndim != taps.ndim:
        raise ValueError(f"shapes {x.shape} and {taps.shape} differ in their number of axes")
    if x.ndim == 0:
        return x * taps
    if x.size == 0 or taps.size == 0:
        return kiln.zeros(0, device=x.device)
    x, taps = as_floats(x), as_floats(taps)
    dtype, own = result_type(x, taps), x.shape
    axes = tuple(range(x.ndim)) if axes is None else normalize_axis_tuple(axes, x.ndim, "axes")
    if not axes:
        raise ValueError("axes is empty, but must name at least one")
    # Along an axis of extent 1, convolving is broadcasting.
    axes = tuple(axis for axis in sorted(axes) if 1 not in (own[axis], taps.shape[axis]))
    last = range(x.ndim - len(axes), x.ndim)
    x, taps = (kiln.moveaxis(_core.cast(each, dtype), axes, last) for each in (x, taps))
    np.broadcast_shapes(x.shape[: last.start], taps.shape[: last.start])
    result = _convolved(x, taps, len(axes), mode, _core.convolve) if axes else x * taps
    result = kiln.moveaxis(result, last, axes)
    if mode == "same":
        result = shifted(
            result, [(a - b) // 2 for a, b in zip(result.shape, own, strict=True)], own
        )
    return result.copy()


def oaconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Axes | None = None
) -> Array:
    """The same as fftconvolve, which itself takes a long line in blocks."""
    return fftconvolve(in1, in2, mode, axes)


def _convolved_plane(
    x: Array, taps: Array, mode: str, boundary: str, fillvalue: Any, lag: int
) -> Array:
    """`lag` is 1 if the middle of an even filter is the later of its two."""
    _check_mode(mode)
    if x.ndim != 2 or taps.ndim != 2:
        raise ValueError(f"shapes {x.shape} and {taps.shape} must each have two axes")
    if boundary not in _BOUNDARIES:
        raise ValueError(f"boundary is {boundary!r}, but must be 'fill', 'wrap' or 'symm'")
    if mode == "valid":
        return convolve(x, taps, mode, "direct")
    ends = [
        (n - 1, n - 1) if mode == "full" else ((n - lag) // 2, (n - 1 + lag) // 2)
        for n in taps.shape
    ]
    wide = padded(_core.cast(x, _common_type(x, taps)), ends, _BOUNDARIES[boundary], fillvalue)
    return convolve(wide.eval(), taps, "valid", "direct")


def convolve2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: complex = 0,
) -> Array:
    """The convolution of two matrices. Past its edges `in1` is filled, wraps, or is mirrored."""
    x, taps = as_arrays(in1, in2)
    return _convolved_plane(x, taps, mode, boundary, fillvalue, 0)


def correlate2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: complex = 0,
) -> Array:
    """As convolve2d, with `in2` flipped and conjugated."""
    x, taps = as_arrays(in1, in2)
    return _convolved_plane(x, _mirrored(taps), mode, boundary, fillvalue, 1)


def _pair(name: str, value: int | tuple[int, int], least: int) -> tuple[int, int]:
    first, second = map(operator.index, value if isinstance(value, tuple) else (value, value))
    if not least <= min(first, second) <= max(first, second) < 2**15:
        raise ValueError(f"{name} is {value}, but must be from {least} to {2**15 - 1}")
    return first, second


def conv2d(
    x: ArrayLike,
    weights: ArrayLike,
    /,
    *,
    stride: int | tuple[int, int] = 1,
    padding: int | tuple[int, int] = 0,
    dilation: int | tuple[int, int] = 1,
) -> Array:
    """A network's convolution layer. As in PyTorch, the filters are not flipped.

    Args:
        x: Images, of shape (batch, channels, height, width).
        weights: Filters, of shape (filters, channels, filter_height, filter_width).
        stride: How far a filter moves at each step. Like the next two, it may be a pair, for the
            height and the width.
        padding: How many zeros are put on each side of an image.
        dilation: The distance between a filter's taps.

    Returns:
        An array of shape (batch, filters, rows, columns), over the places where a filter fits.

    Example:
        >>> image = kiln.arange(9.0).reshape(1, 1, 3, 3)
        >>> print(kiln.signal.conv2d(image, kiln.ones((1, 1, 2, 2)))[0, 0])
        [[ 8. 12.]
         [20. 24.]]
    """
    x, weights = as_arrays(x, weights)
    dtype = result_type(x if is_ml_type(x.dtype) else as_floats(x), weights)
    if dtype.kind == "c":
        raise TypeError(f"the layer is {dtype}, but must be real")
    if x.ndim != 4 or weights.ndim != 4 or x.shape[1] != weights.shape[1]:
        raise ValueError(f"shapes {x.shape} and {weights.shape} are not (N, C, H, W), (K, C, h, w)")
    settings = _pair("stride", stride, 1), _pair("padding", padding, 0)
    flipped = _core.cast(weights, dtype)[:, :, ::-1, ::-1]
    return _core.convolve_layer(
        _core.cast(x, dtype), flipped, *settings, _pair("dilation", dilation, 1)
    )
