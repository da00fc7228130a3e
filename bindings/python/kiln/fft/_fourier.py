"""Fourier transforms of complex and of real signals."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, delivered
from kiln._core import Array
from kiln._types import Axes, as_floats

__all__ = [
    "fft", "fft2", "fftn", "hfft", "ifft", "ifft2", "ifftn", "ihfft", "irfft", "irfft2", "irfftn",
    "rfft", "rfft2", "rfftn",
]  # fmt: skip

Lengths: TypeAlias = int | Sequence[int | None] | None

# The engine transforms this many axes at once.
_MOST_AXES = 3
_OPPOSITE_NORMS = {None: "forward", "backward": "forward", "ortho": "ortho", "forward": "backward"}


def one_axis(
    x: Array, n: int | None, axis: int, is_halved: bool = False
) -> tuple[list[int], list[int]]:
    """The axis and the transform's length, each in a list."""
    axis = normalize_axis_index(axis, x.ndim)
    own = 2 * (x.shape[axis] - 1) if is_halved else x.shape[axis]
    if (length := own if n is None else operator.index(n)) < 1:
        raise ValueError(f"n is {length}, but must be at least 1")
    return [axis], [length]


def many_axes(
    x: Array, s: Lengths, axes: Axes | None, is_halved: bool = False
) -> tuple[list[int], list[int]]:
    """The axes, and the transform's length along each."""
    s = [s] if isinstance(s, int) else s
    if axes is None:
        axes = range(x.ndim) if s is None else range(-len(s), 0)
    chosen = list(normalize_axis_tuple(axes, x.ndim, "axes", allow_duplicate=True))
    if s is not None and len(s) != len(chosen):
        raise ValueError(f"s is {s} and axes is {axes}, but they must be as long")
    own = [x.shape[axis] for axis in chosen]
    lengths = [
        extent if length is None or length == -1 else operator.index(length)
        for length, extent in zip(own if s is None else s, own, strict=True)
    ]
    if is_halved and chosen and (s is None or s[-1] is None):
        lengths[-1] = 2 * (own[-1] - 1)
    if any(length < 1 for length in lengths):
        raise ValueError(f"the transform has lengths {lengths}, but each must be at least 1")
    return chosen, lengths


def opposite(norm: str | None) -> str:
    """The norm under which a transform is scaled as its inverse is under this one."""
    if norm not in _OPPOSITE_NORMS:
        raise ValueError(f"norm is {norm!r}, but must be 'backward', 'ortho' or 'forward'")
    return _OPPOSITE_NORMS[norm]


def scaled(x: Array, length: int, norm: str | None) -> Array:
    """As a forward transform is."""
    if opposite(norm) == "forward":
        return x
    factor = 1 / (math.sqrt(length) if norm == "ortho" else length)
    if x.dtype.kind != "c":
        return x * factor
    return _core.laid_like(_core.make_complex(_core.real(x) * factor, _core.imag(x) * factor), x)


def on_last_axes(
    x: Array, axes: list[int], lengths: list[int], transform: Callable[[Array], Array]
) -> Array:
    """Moves the axes to the end and back, and cuts or pads them to the lengths."""
    first = x.ndim - len(axes)
    last = list(range(first, x.ndim))
    moved = x if axes == last else kiln.moveaxis(x, axes, last)
    shape = (*moved.shape[:first], *lengths)
    if x.size > 0:
        result = transform(moved if moved.shape == shape else _core.resized(moved, shape))
    else:
        nothing = transform(_core.constant(lengths, 0, x.dtype, x.device))
        result = _core.broadcast_to(nothing, shape[:first] + nothing.shape)
    return _core.laid_like(result if axes == last else kiln.moveaxis(result, last, axes), x)


def _together(axes: list[int]) -> int:
    """How many of the last ones one call can take. An axis that is named twice is done twice."""
    rank = min(len(axes), _MOST_AXES)
    return rank if len(set(axes[-rank:])) == rank else 1


def _unscaled(x: Array, axes: list[int], lengths: list[int], is_inverse: bool) -> Array:
    if not axes:
        return x
    rank = _together(axes)
    x = on_last_axes(x, axes[-rank:], lengths[-rank:], lambda x: _core.fft(x, rank, is_inverse))
    return _unscaled(x, axes[:-rank], lengths[:-rank], is_inverse)


def _complex(
    x: Array, axes: list[int], lengths: list[int], norm: str | None, is_inverse: bool
) -> Array:
    x = _unscaled(as_floats(x), axes, lengths, is_inverse) if axes else _core.cast(x, x.dtype)
    return scaled(x, math.prod(lengths), opposite(norm) if is_inverse else norm)


def _from_real(x: Array, axes: list[int], lengths: list[int], norm: str | None) -> Array:
    if x.dtype.kind == "c":
        raise TypeError(f"a is {x.dtype}, but must be real")
    if not axes:
        raise ValueError("a real transform needs an axis")
    rank = _together(axes)
    half = on_last_axes(
        as_floats(x), axes[-rank:], lengths[-rank:], lambda x: _core.fft_of_real(x, rank)
    )
    return scaled(_unscaled(half, axes[:-rank], lengths[:-rank], False), math.prod(lengths), norm)


def _to_real(x: Array, axes: list[int], lengths: list[int], norm: str | None) -> Array:
    if not axes:
        raise ValueError("a real transform needs an axis")
    if x.dtype.kind != "c":
        x = _core.cast(x, kiln.result_type(as_floats(x), 1j))
    rank, length = _together(axes), lengths[-1]
    signal = on_last_axes(
        _unscaled(x, axes[:-rank], lengths[:-rank], True),
        axes[-rank:],
        [*lengths[-rank:-1], length // 2 + 1],
        lambda half: _core.real_inverse_fft(half, rank, length),
    )
    return scaled(signal, math.prod(lengths), opposite(norm))


def fft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The Fourier transform along `axis`, which is first cut or padded with zeros to `n`.

    `norm` says which direction is divided by `n`: "backward", "forward", or "ortho" for half each.
    """
    x = as_array(a)
    return delivered(_complex(x, *one_axis(x, n, axis), norm, False), out)


def ifft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `fft`."""
    x = as_array(a)
    return delivered(_complex(x, *one_axis(x, n, axis), norm, True), out)


def rfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The first `n // 2 + 1` bins of the `fft` of a real signal. The rest would mirror them."""
    x = as_array(a)
    return delivered(_from_real(x, *one_axis(x, n, axis), norm), out)


def irfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The real signal of length `n` whose `rfft` is `a`. An odd length must be given."""
    x = as_array(a)
    return delivered(_to_real(x, *one_axis(x, n, axis, True), norm), out)


def hfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The real spectrum, of length `n`, of a Hermitian signal whose first half is `a`."""
    x = as_array(a)
    return delivered(_to_real(_core.conj(x), *one_axis(x, n, axis, True), opposite(norm)), out)


def ihfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `hfft`."""
    x = as_array(a)
    return delivered(_core.conj(_from_real(x, *one_axis(x, n, axis), opposite(norm))), out)


def fftn(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes | None = None,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """`fft` along each of `axes`, or else all, with the lengths `s`."""
    x = as_array(a)
    return delivered(_complex(x, *many_axes(x, s, axes), norm, False), out)


def ifftn(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes | None = None,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `fftn`."""
    x = as_array(a)
    return delivered(_complex(x, *many_axes(x, s, axes), norm, True), out)


def rfftn(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes | None = None,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The `fftn` of a real signal, with only the first half of the last of `axes`."""
    x = as_array(a)
    return delivered(_from_real(x, *many_axes(x, s, axes), norm), out)


def irfftn(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes | None = None,
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """The real signal, with the lengths `s`, whose `rfftn` is `a`."""
    x = as_array(a)
    return delivered(_to_real(x, *many_axes(x, s, axes, True), norm), out)


def fft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes | None = (-2, -1),
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """`fftn`, by default along the last two axes."""
    return fftn(a, s, axes, norm, out)


def ifft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes | None = (-2, -1),
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """`ifftn`, by default along the last two axes."""
    return ifftn(a, s, axes, norm, out)


def rfft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes | None = (-2, -1),
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """`rfftn`, by default along the last two axes."""
    return rfftn(a, s, axes, norm, out)


def irfft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes | None = (-2, -1),
    norm: str | None = None,
    out: Array | None = None,
) -> Array:
    """`irfftn`, by default along the last two axes."""
    return irfftn(a, s, axes, norm, out)
