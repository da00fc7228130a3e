"""The frequencies of a transform's bins, their order, and lengths that transform quickly."""

import operator

from numpy.lib.array_utils import normalize_axis_tuple

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._types import Axes, DeviceLike, DTypeLike, default_dtype

__all__ = ["fftfreq", "fftshift", "ifftshift", "next_fast_len", "rfftfreq"]


def _bins(n: int, is_halved: bool, d: ArrayLike, device: DeviceLike | None) -> Array:
    if not hasattr(n, "__index__") or (count := operator.index(n)) < 1:
        raise ValueError(f"n is {n}, but must be an integer of at least 1")
    device = d.device if device is None and isinstance(d, Array) else device
    at = _core.iota(count // 2 + 1 if is_halved else count, "int64", device)
    turns = at if is_halved else _core.where(2 * at < count, at, at - count)
    step: Array | float = 1 / (count * d)
    return _core.cast(turns, default_dtype("f", device)) * step


def fftfreq(
    n: int, d: ArrayLike = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequency of each bin of `fft`, in cycles per unit, for `n` samples `d` apart."""
    frequencies = _bins(n, False, d, device)
    return frequencies if dtype is None else _core.cast(frequencies, kiln.finfo(dtype).dtype)


def rfftfreq(
    n: int, d: ArrayLike = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequency of each bin of `rfft`, in cycles per unit, for `n` samples `d` apart."""
    frequencies = _bins(n, True, d, device)
    return frequencies if dtype is None else _core.cast(frequencies, kiln.finfo(dtype).dtype)


def _shifted(x: Array, axes: Axes | None, sign: int) -> Array:
    chosen = range(x.ndim) if axes is None else normalize_axis_tuple(axes, x.ndim, "axes", True)
    return kiln.roll(x, [sign * (x.shape[axis] // 2) for axis in chosen], axis=list(chosen))


def fftshift(x: ArrayLike, axes: Axes | None = None) -> Array:
    """Rolls a spectrum so that its frequencies ascend along `axes`, with 0 in the middle."""
    return _shifted(as_array(x), axes, 1)


def ifftshift(x: ArrayLike, axes: Axes | None = None) -> Array:
    """Undoes `fftshift`, which is not its own inverse for odd lengths."""
    return _shifted(as_array(x), axes, -1)


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` on with no prime factor above 11, or above 5 if `real`."""
    if (least := operator.index(target)) < 0:
        raise ValueError(f"target is {target}, but must not be negative")
    odd_parts = [1]
    for prime in (3, 5) if real else (3, 5, 7, 11):
        for part in odd_parts:  # The list grows, and so comes to hold each power.
            if part < least:
                odd_parts.append(part * prime)
    return min(part << ((least - 1) // part).bit_length() for part in odd_parts) if least else 0
