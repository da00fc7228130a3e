"""The standard's Fourier transforms. Single precision stays single, and integers become floats."""

import math
import operator
from collections.abc import Callable, Sequence

from numpy.lib.array_utils import normalize_axis_tuple

from kiln import _core
from kiln._core import Array, where
from kiln._exchange import asarray
from kiln._manipulation import moveaxis, roll
from kiln._types import Axes, DeviceLike, DTypeLike, as_floats, default_dtype, finfo, result_type

__all__ = [
    "fft", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifftn", "ifftshift", "ihfft", "irfft",
    "irfftn", "rfft", "rfftfreq", "rfftn",
]  # fmt: skip

# The engine transforms this many axes at once.
_MOST_AXES = 3
_OPPOSITE_NORMS = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _axes_and_lengths(
    x: Array, s: Sequence[int | None] | None, axes: Sequence[int] | None, is_halved: bool = False
) -> tuple[tuple[int, ...], list[int]]:
    if axes is None and s is not None:
        axes = range(-len(s), 0)
    chosen = tuple(range(x.ndim)) if axes is None else normalize_axis_tuple(axes, x.ndim, "axes")
    if s is not None and len(s) != len(chosen):
        raise ValueError(f"s is {s} and axes is {axes}, but they must be as long")
    own = [x.shape[axis] for axis in chosen]
    lengths = [
        extent if length is None or length == -1 else operator.index(length)
        for length, extent in zip(s or own, own, strict=True)
    ]
    if is_halved and chosen and (s is None or s[-1] is None):
        lengths[-1] = 2 * (own[-1] - 1)
    if any(length < 1 for length in lengths):
        raise ValueError(f"the transform has lengths {lengths}, but each must be at least 1")
    return chosen, lengths


def _scaled(x: Array, lengths: list[int], norm: str | None, is_inverse: bool) -> Array:
    if norm is not None and norm not in _OPPOSITE_NORMS:
        raise ValueError(f"norm is {norm!r}, but must be 'backward', 'ortho' or 'forward'")
    if norm != "ortho" and (norm == "forward") == is_inverse:
        return x
    factor = 1 / (math.sqrt(math.prod(lengths)) if norm == "ortho" else math.prod(lengths))
    if x.dtype.kind != "c":
        return x * factor
    return _core.laid_like(_core.make_complex(_core.real(x) * factor, _core.imag(x) * factor), x)


def _on_last_axes(
    x: Array, axes: Sequence[int], lengths: Sequence[int], transform: Callable[[Array], Array]
) -> Array:
    """Moves the axes to the end and back, and cuts or pads them to the lengths."""
    last = range(x.ndim - len(axes), x.ndim)
    if x.size > 0 and tuple(axes) == tuple(last):
        return _core.laid_like(transform(_core.resized(x, (*x.shape[: last.start], *lengths))), x)
    moved = moveaxis(x, axes, last)
    batches = moved.shape[: -len(axes)]
    if moved.size > 0:
        result = transform(_core.resized(moved, (*batches, *lengths)))
        return _core.laid_like(moveaxis(result, last, axes), x)
    nothing = transform(_core.constant(lengths, 0, x.dtype, x.device))
    return moveaxis(_core.broadcast_to(nothing, batches + nothing.shape), last, axes)


def _complex(x: Array, axes: Sequence[int], lengths: Sequence[int], is_inverse: bool) -> Array:
    if x.dtype.kind != "c" or not axes:
        x = _core.cast(x, result_type(as_floats(x), 1j))
    for first in range(0, len(axes), _MOST_AXES):
        some = slice(first, first + _MOST_AXES)
        rank = len(axes[some])
        x = _on_last_axes(x, axes[some], lengths[some], _transform(rank, is_inverse))
    return x


def _transform(rank: int, is_inverse: bool) -> Callable[[Array], Array]:
    return lambda x: _core.fft(x, rank, is_inverse)


def fftn(
    x: Array,
    /,
    *,
    s: Sequence[int | None] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = "backward",
) -> Array:
    axes, lengths = _axes_and_lengths(x, s, axes)
    return _scaled(_complex(x, axes, lengths, False), lengths, norm, False)


def ifftn(
    x: Array,
    /,
    *,
    s: Sequence[int | None] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = "backward",
) -> Array:
    axes, lengths = _axes_and_lengths(x, s, axes)
    return _scaled(_complex(x, axes, lengths, True), lengths, norm, True)


def rfftn(
    x: Array,
    /,
    *,
    s: Sequence[int | None] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = "backward",
) -> Array:
    if x.dtype.kind == "c":
        raise TypeError(f"x is {x.dtype}, but must be real")
    axes, lengths = _axes_and_lengths(x, s, axes)
    if not axes:
        raise ValueError("a real transform needs an axis")
    rank = min(len(axes), _MOST_AXES)
    half = _on_last_axes(
        as_floats(x), axes[-rank:], lengths[-rank:], lambda x: _core.fft_of_real(x, rank)
    )
    return _scaled(_complex(half, axes[:-rank], lengths[:-rank], False), lengths, norm, False)


def irfftn(
    x: Array,
    /,
    *,
    s: Sequence[int | None] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = "backward",
) -> Array:
    axes, lengths = _axes_and_lengths(x, s, axes, is_halved=True)
    if not axes:
        raise ValueError("a real transform needs an axis")
    length = lengths[-1]

    def to_real(half: Array) -> Array:
        return _core.real_inverse_fft(half, 1, length)

    lines = _complex(x, axes[:-1], lengths[:-1], True)
    return _scaled(_on_last_axes(lines, axes[-1:], [length // 2 + 1], to_real), lengths, norm, True)


def _one(n: int | None) -> list[int | None]:
    if n is not None and n < 1:
        raise ValueError(f"n is {n}, but must be at least 1")
    return [n]


def fft(
    x: Array, /, *, n: int | None = None, axis: int = -1, norm: str | None = "backward"
) -> Array:
    return fftn(x, s=_one(n), axes=[axis], norm=norm)


def ifft(
    x: Array, /, *, n: int | None = None, axis: int = -1, norm: str | None = "backward"
) -> Array:
    return ifftn(x, s=_one(n), axes=[axis], norm=norm)


def rfft(
    x: Array, /, *, n: int | None = None, axis: int = -1, norm: str | None = "backward"
) -> Array:
    return rfftn(x, s=_one(n), axes=[axis], norm=norm)


def irfft(
    x: Array, /, *, n: int | None = None, axis: int = -1, norm: str | None = "backward"
) -> Array:
    return irfftn(x, s=_one(n), axes=[axis], norm=norm)


def hfft(
    x: Array, /, *, n: int | None = None, axis: int = -1, norm: str | None = "backward"
) -> Array:
    return irfft(_core.conj(x), n=n, axis=axis, norm=_OPPOSITE_NORMS.get(norm or "backward", norm))


def ihfft(
    x: Array, /, *, n: int | None = None, axis: int = -1, norm: str | None = "backward"
) -> Array:
    return _core.conj(rfft(x, n=n, axis=axis, norm=_OPPOSITE_NORMS.get(norm or "backward", norm)))


def _frequencies(steps: Array, n: int, d: float, dtype: DTypeLike | None) -> Array:
    _one(n)
    frequencies = _core.cast(steps, default_dtype("f", steps.device)) * (1 / (n * d))
    return frequencies if dtype is None else _core.cast(frequencies, finfo(dtype).dtype)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    at = _core.iota(n, "int64", device)
    return _frequencies(where(2 * at < n, at, at - n), n, d, dtype)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    return _frequencies(_core.iota(n // 2 + 1, "int64", device), n, d, dtype)


def _shifted(x: Array, axes: Axes | None, sign: int) -> Array:
    x = asarray(x)
    chosen = range(x.ndim) if axes is None else normalize_axis_tuple(axes, x.ndim, "axes")
    return roll(x, [sign * (x.shape[axis] // 2) for axis in chosen], axis=list(chosen))


def fftshift(x: Array, /, *, axes: Axes | None = None) -> Array:
    return _shifted(x, axes, 1)


def ifftshift(x: Array, /, *, axes: Axes | None = None) -> Array:
    return _shifted(x, axes, -1)
