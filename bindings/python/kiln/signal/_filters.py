"""Recursive, median and polynomial filters.

A recursive filter solves a[0] y[n] + a[1] y[n - 1] + ... = b[0] x[n] + b[1] x[n - 1] + .... Its
state is what the past adds to each of the next results, as in the transposed direct form II.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array
from kiln._types import Axes, as_floats, fitted, kind_of, result_type
from kiln.ndimage import convolve1d, median_filter
from kiln.ndimage._windows import Host, each

__all__ = [
    "filtfilt", "lfilter", "lfilter_zi", "lfiltic", "medfilt", "medfilt2d", "savgol_filter",
    "sosfilt", "sosfilt_zi", "sosfiltfilt",
]  # fmt: skip


def _alike(*operands: ArrayLike) -> list[Array]:
    arrays = as_arrays(*operands)
    dtype = result_type(*arrays)
    dtype = np.promote_types(dtype, np.float32) if kind_of(dtype) in "fc" else np.dtype(float)
    dtype = fitted(dtype, arrays[0].device)
    return [_core.cast(array, dtype) for array in arrays]


def _normalised(b: Array, a: Array) -> tuple[Array, Array]:
    if b.ndim > 1 or a.ndim > 1 or b.size == 0 or a.size == 0:
        raise ValueError(f"b and a have shapes {b.shape} and {a.shape}, but must be vectors")
    b, a = b.reshape(-1), a.reshape(-1)
    if a[0] == 0:
        raise ValueError("a starts with 0, so it does not decide the result")
    return b / a[0], a / a[0]


def _resized(x: Array, length: int) -> Array:
    shape = (*x.shape[:-1], length)
    return _core.resized(x, shape) if x.size > 0 else _core.constant(shape, 0, x.dtype, x.device)


def _convolved(x: Array, taps: Array) -> Array:
    return _core.convolve(x, taps.reshape((1,) * (x.ndim - 1) + taps.shape), 1, True)


def _state_after(b: Array, a: Array, x: Array, y: Array) -> Array:
    """What the last inputs and results add to those that follow."""
    order = max(b.size, a.size) - 1

    def spill(past: Array, taps: Array) -> Array:
        recent = past[..., max(past.shape[-1] - order, 0) :]
        if recent.size == 0:
            return _resized(recent, order)
        return _resized(_convolved(recent, taps)[..., recent.shape[-1] :], order)

    return spill(x, b) - spill(y, a)


def _filtered(b: Array, a: Array, x: Array, state: Array | None) -> Array:
    """Along the last axis, with normalised coefficients."""
    if x.size == 0:
        return x.copy()
    driven = _convolved(x, b)[..., : x.shape[-1]]
    if state is not None:
        driven = driven + _resized(state, x.shape[-1])
    if a.size == 1:
        return driven.copy()
    return _core.recurrence(driven, a.reshape((1,) * (x.ndim - 1) + a.shape))


def _continued(b: Array, a: Array, x: Array, state: Array) -> tuple[Array, Array]:
    y = _filtered(b, a, x, state)
    unspent = _resized(state[..., x.shape[-1] :], state.shape[-1])
    return y, _state_after(b, a, x, y) + unspent


def _check_state(zi: Array, wanted: tuple[int, ...], axis: int) -> None:
    suits = zi.ndim == len(wanted) and zi.shape[axis] == wanted[axis]
    if not suits or any(own not in (1, full) for own, full in zip(zi.shape, wanted, strict=True)):
        raise ValueError(f"zi has shape {zi.shape}, but needs {wanted}")


def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike = None) -> Any:
    """Filters along an axis, from rest. With the state `zi`, it also gives the state at the end."""
    b, a, x, *given = _alike(b, a, x, *([] if zi is None else [zi]))
    b, a = _normalised(b, a)
    axis = normalize_axis_index(axis, x.ndim)
    if zi is None:
        return _filtered(b, a, x.swapaxes(axis, -1), None).swapaxes(axis, -1)
    _check_state(given[0], (*x.shape[:axis], max(b.size, a.size) - 1, *x.shape[axis + 1 :]), axis)
    results = _continued(b, a, x.swapaxes(axis, -1), given[0].swapaxes(axis, -1))
    return tuple(result.swapaxes(axis, -1) for result in results)


def lfilter_zi(b: ArrayLike, a: ArrayLike) -> Array:
    """The state that lfilter settles in when its input stays at 1."""
    b, a = _normalised(*_alike(b, a))
    length = max(b.size, a.size)
    excess: Array = _resized(b, length) - _resized(a, length) * (b.sum() / a.sum())
    return excess[:0:-1].cumsum()[::-1].copy()


def lfiltic(b: ArrayLike, a: ArrayLike, y: ArrayLike, x: ArrayLike = None) -> Array:
    """The state after these results and inputs, each of which starts with the latest."""
    b, a, y, x = _alike(b, a, y, y[:0] if x is None else x)
    return _state_after(*_normalised(b, a), x[::-1], y[::-1])


def _sections(sos: Array) -> Array:
    sos = sos[None] if sos.ndim == 1 else sos
    if sos.ndim != 2 or sos.shape[1] != 6:
        raise ValueError(f"sos has shape {sos.shape}, but needs (N, 6)")
    if (sos[:, 3] != 1).any():
        raise ValueError(f"sos has {sos[:, 3]} in column 3, but those must all be 1")
    return sos


def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike = None) -> Any:
    """Filters by each row of `sos` in turn, which has three of b and then three of a.

    With the states `zi`, it also gives those at the end.
    """
    sos, x, *given = _alike(sos, x, *([] if zi is None else [zi]))
    sos, axis = _sections(sos), normalize_axis_index(axis, x.ndim)
    y, states = x.swapaxes(axis, -1), []
    if zi is None:
        for row in sos:
            y = _filtered(row[:3], row[3:], y, None)
        return y.swapaxes(axis, -1)
    _check_state(given[0], (len(sos), *x.shape[:axis], 2, *x.shape[axis + 1 :]), axis + 1)
    for row, start in zip(sos, given[0], strict=True):
        y, state = _continued(row[:3], row[3:], y, start.swapaxes(axis, -1))
        states.append(state.swapaxes(axis, -1))
    return y.swapaxes(axis, -1), kiln.stack(states)


def sosfilt_zi(sos: ArrayLike) -> Array:
    """The states that sosfilt settles in when its input stays at 1."""
    sections = _sections(*_alike(sos))
    b, a = sections[:, :3], sections[:, 3:]
    gains = b.sum(axis=1, keepdims=True) / a.sum(axis=1, keepdims=True)
    levels = kiln.cumulative_prod(gains, axis=0, include_initial=True)[:-1]
    return levels * (b - a * gains)[:, :0:-1].cumsum(axis=1)[:, ::-1]


def _both_ways(
    run: Callable[[Array], Array], x: Array, axis: int, padtype: str | None, edge: int
) -> Array:
    """`run` filters along the last axis, as if the first input had always been there."""
    if padtype not in ("odd", "even", "constant", None):
        raise ValueError(f"padtype is {padtype!r}, but must be 'odd', 'even', 'constant' or None")
    edge = 0 if padtype is None else edge
    lines = x.swapaxes(axis, -1)
    length = lines.shape[-1]
    if not 0 <= edge < length:
        raise ValueError(f"padlen is {edge}, but must be under the length of x, which is {length}")
    widths = [(0, 0)] * (x.ndim - 1) + [(edge, edge)]
    if padtype in ("odd", "even"):
        lines = kiln.pad(lines, widths, "reflect", reflect_type=padtype)
    else:
        lines = kiln.pad(lines, widths, "edge")
    twice = run(run(lines.eval())[..., ::-1])[..., ::-1]
    return twice[..., edge : edge + length].swapaxes(axis, -1).copy()


def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> Array:
    """Filters forwards and then backwards, so nothing is delayed. The ends are padded first.

    Gustafsson's method, for which `irlen` is meant, is not supported.
    """
    if method == "gust":
        raise NotImplementedError("method is 'gust', but only 'pad' is supported")
    if method != "pad":
        raise ValueError(f"method is {method!r}, but must be 'pad'")
    b, a, x = _alike(b, a, x)
    b, a = _normalised(b, a)
    steady = lfilter_zi(b, a)
    edge = 3 * max(b.size, a.size) if padlen is None else padlen
    return _both_ways(lambda y: _filtered(b, a, y, steady * y[..., :1]), x, axis, padtype, edge)


def sosfiltfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
) -> Array:
    """As filtfilt, by the sections of sosfilt."""
    sos, x = _alike(sos, x)
    sos = _sections(sos)
    steady = sosfilt_zi(sos)
    if padlen is None:
        padlen = 3 * (2 * len(sos) + 1 - int((sos[:, 2::3] == 0).sum(axis=0).min()))

    def run(y: Array) -> Array:
        level = y[..., :1].copy()
        for row, state in zip(sos, steady, strict=True):
            y = _filtered(row[:3], row[3:], y, state * level)
        return y

    return _both_ways(run, x, axis, padtype, padlen)


def _medians(x: Array, kernel_size: Axes, rank: int) -> Array:
    sizes = np.asarray(kernel_size)
    if x.dtype.kind == "c":
        raise TypeError(f"the input is {x.dtype}, but must be real")
    if (
        x.ndim < rank
        or sizes.shape not in ((), (rank,))
        or (sizes % 2 != 1).any()
        or (sizes < 1).any()
    ):
        raise ValueError(
            f"shape {x.shape} needs {rank} axes, and kernel_size {kernel_size} as many odd sides"
        )
    result: Array = median_filter(
        x, each("kernel_size", sizes.tolist(), rank), mode="constant", axes=range(-rank, 0)
    )
    return result


def medfilt(volume: ArrayLike, kernel_size: Axes | None = None) -> Array:
    """The median of a box with odd sides round each element. There are zeros outside."""
    x = kiln.atleast_1d(as_array(volume))
    return _medians(x, 3 if kernel_size is None else kernel_size, x.ndim)


def medfilt2d(input: ArrayLike, kernel_size: Axes = 3) -> Array:
    """As medfilt, over the last two axes."""
    return _medians(as_array(input), kernel_size, 2)


def savgol_filter(
    x: ArrayLike,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> Array:
    """Fits a polynomial to each element's window, and takes its derivative number `deriv`.

    With the mode "interp", the first and last whole windows' polynomials give the ends.
    """
    if mode not in ("interp", "mirror", "nearest", "constant", "wrap"):
        raise ValueError(f"mode is {mode!r}, but must be 'interp', or one of ndimage's")
    lines, size = as_floats(as_array(x)).swapaxes(axis, -1), int(window_length)
    if not 0 <= polyorder < size or (mode == "interp" and size > lines.shape[-1]):
        raise ValueError(f"window_length is {size}, but must exceed polyorder, and fit in x")
    # Places from -1 to 1 keep the fit well conditioned.
    places, degrees = np.linspace(-1, 1, size), np.arange(int(polyorder) + 1)
    fit = (
        np.linalg.pinv(places[:, None] ** degrees) / (float(delta) * max(size - 1, 1) / 2) ** deriv
    )

    def weights(at: Host) -> Host:
        """A row for each place."""
        factors = [float(math.perm(degree, deriv)) for degree in degrees]
        return np.asarray(factors * at[:, None] ** np.maximum(degrees - deriv, 0) @ fit)

    border, half = "constant" if mode == "interp" else mode, size // 2
    result: Array = convolve1d(lines, weights(np.zeros(1))[0, ::-1], mode=border, cval=cval)
    if mode == "interp" and half > 0:
        for part, whole in (np.s_[:half], np.s_[:size]), (np.s_[-half:], np.s_[-size:]):
            rows = kiln.asarray(weights(places[part]), lines.dtype, device=lines.device)
            result[..., part] = lines[..., whole] @ rows.T
    return result.swapaxes(axis, -1)
