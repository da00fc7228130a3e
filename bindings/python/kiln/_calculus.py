"""Differences, slopes, integrals and interpolation of sampled functions."""

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array, cast, gather, join, reshape, where
from kiln._reductions import inexact_type
from kiln._sorting import argsort
from kiln._types import Axes, default_dtype

__all__ = ["diff", "ediff1d", "gradient", "interp", "trapezoid", "unwrap"]


def _part(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    return x[*[slice(None)] * axis, start:stop]


def _laid_along(line: Array, axis: int, rank: int) -> Array:
    return reshape(line, (line.size, *[1] * (rank - 1 - axis)))


def diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> Array:
    """Each element less the one before it along the axis, `n` times over."""
    if operator.index(n) < 0:
        raise ValueError(f"n is {n}, but must not be negative")
    x = as_array(a, None if type(a) is Array else device_of(prepend, append))
    if n == 0:
        return x
    if x.ndim == 0:
        raise ValueError("a has shape (), but must have an axis")
    if prepend is not None or append is not None:
        axis = normalize_axis_index(axis, x.ndim)
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = [as_array(part, x.device) for part in (prepend, x, append) if part is not None]
        x = join([part if part.ndim else _core.broadcast_to(part, edge) for part in parts], axis)
    return _core.differences(x, axis, n)


def ediff1d(ary: ArrayLike, to_end: ArrayLike = None, to_begin: ArrayLike = None) -> Array:
    """The differences along the flattened array, between any numbers given for the two ends."""
    line = reshape(as_array(ary), -1)

    def end(name: str, given: ArrayLike) -> list[Array]:
        if given is None:
            return []
        numbers = as_array(given, line.device)
        if not np.can_cast(numbers.dtype, line.dtype, "same_kind"):
            raise TypeError(f"{name} is {numbers.dtype}, which cannot become {line.dtype}")
        return [cast(reshape(numbers, -1), line.dtype)]

    return join([*end("to_begin", to_begin), line[1:] - line[:-1], *end("to_end", to_end)], 0)


def _even_slopes(f: Array, axis: int, step: Any, edge_order: int) -> list[Array]:
    """At the first element, the inner ones and the last."""

    def at(place: int) -> Array:
        return _part(f, axis, place, place + 1 or None)

    inner = (_part(f, axis, 2, None) - _part(f, axis, None, -2)) / (2.0 * step)
    if edge_order == 1:
        return [(at(1) - at(0)) / step, inner, (at(-1) - at(-2)) / step]
    first = (2 * at(1) - 1.5 * at(0) - 0.5 * at(2)) / step
    return [first, inner, (1.5 * at(-1) - 2 * at(-2) + 0.5 * at(-3)) / step]


def _uneven_slopes(f: Array, axis: int, coordinates: Array, edge_order: int) -> list[Array]:
    """Each is that of the parabola through three points, from the slopes of its two chords."""
    line = cast(coordinates, inexact_type(coordinates))
    steps = _laid_along(line[1:] - line[:-1], axis, f.ndim)
    chords = _core.differences(f, axis, 1) / steps
    before, after = steps[:-1], steps[1:]
    bends = _core.differences(chords, axis, 1) / (before + after)
    inner = _part(chords, axis, None, -1) + bends * before
    first, last = _part(chords, axis, None, 1), _part(chords, axis, -1, None)
    if edge_order == 2:
        first = first - _part(bends, axis, None, 1) * steps[:1]
        last = last + _part(bends, axis, -1, None) * steps[-1:]
    return [first, inner, last]


def _slopes(f: Array, axis: int, spacing: ArrayLike, edge_order: int) -> Array:
    length = f.shape[axis]
    if length <= edge_order:
        raise ValueError(f"f has shape {f.shape}, but needs over {edge_order} along axis {axis}")
    if not isinstance(spacing, int | float):
        spacing = as_array(spacing, f.device)
    if isinstance(spacing, int | float) or spacing.ndim == 0:
        parts = _even_slopes(f, axis, spacing, edge_order)
    elif spacing.shape == (length,):
        parts = _uneven_slopes(f, axis, spacing, edge_order)
    else:
        raise ValueError(f"a spacing has shape {spacing.shape}, but must have () or ({length},)")
    return _core.laid_like(cast(join(parts, axis), f.dtype), f)


def gradient(
    f: ArrayLike, *varargs: ArrayLike, axis: Axes | None = None, edge_order: int = 1
) -> Any:
    """Slopes by central differences, and by one-sided ones at the ends. Several axes give a tuple.

    The spacing is one step for all axes, or a step or a vector of coordinates for each.
    """
    f = as_array(f, device_of(*varargs))
    axes = range(f.ndim) if axis is None else normalize_axis_tuple(axis, f.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and len(axes) != 1 and np.ndim(spacings[0]) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"there are {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order is {edge_order}, but must be 1 or 2")
    f = cast(f, inexact_type(f))
    slopes = [_slopes(f, *each, edge_order) for each in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """The area under straight lines between the samples, which are at `x` or else `dx` apart."""
    y = as_array(y, device_of(x, dx))
    along = normalize_axis_index(axis, y.ndim)
    if x is not None:
        x = as_array(x, y.device)
        dx = _laid_along(diff(x), along, y.ndim) if x.ndim == 1 else diff(x, axis=axis)
    return _core.sum(dx * (_part(y, along, 1, None) + _part(y, along, None, -1)) / 2.0, axis)


def _repeated(xp: Array, fp: Array, period: float) -> tuple[Array, Array]:
    """One period of the points in order, with their neighbours on each side."""
    xp = xp % period
    order = argsort(xp)
    xp, fp = gather(xp, order, 0), gather(fp, order, 0)
    return join([xp[-1:] - period, xp, xp[:1] + period], 0), join([fp[-1:], fp, fp[:1]], 0)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike = None,
    right: ArrayLike = None,
    period: float | None = None,
) -> Array:
    """The values at `x` of straight lines between the points `(xp, fp)`, of which `xp` ascends.

    Beyond the ends it gives `left` and `right`, or else the end values, unless there is a period.
    """
    x, xp, fp = as_arrays(x, xp, fp)
    if xp.ndim != 1 or xp.shape != fp.shape or (xp.size == 0 and x.size > 0):
        raise ValueError(f"xp and fp have shapes {xp.shape} and {fp.shape}, not both (n,), n > 0")
    if "c" in (x.dtype.kind, xp.dtype.kind):
        raise TypeError(f"x is {x.dtype} and xp is {xp.dtype}, but both must be real")
    real = default_dtype("f", x.device)
    if not x.dtype == xp.dtype == fp.dtype == real:
        dtype = default_dtype("c", x.device) if fp.dtype.kind == "c" else real
        x, xp, fp = cast(x, real), cast(xp, real), cast(fp, dtype)
    if x.size == 0:
        return cast(x, fp.dtype)
    if period is not None:
        if period == 0:
            raise ValueError("period is 0, but must not be")
        x, left, right = x % abs(period), None, None
        xp, fp = _repeated(xp, fp, abs(period))
    if fp.dtype == real:
        values = _core.piecewise_linear(x, xp, fp)
    else:
        values = _core.make_complex(*(_core.piecewise_linear(x, xp, y) for y in (fp.real, fp.imag)))
    if left is not None:
        values = cast(where(x < xp[0], left, values), fp.dtype)[()]
    if right is not None:
        values = cast(where(x > xp[-1], right, values), fp.dtype)[()]
    return values


def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Array:
    """Adds whole periods along the axis, to remove each jump of over half of one or `discont`."""
    p = as_array(p)
    jumps = diff(p, axis=axis)
    axis = normalize_axis_index(axis, p.ndim)
    is_whole = p.dtype.kind in "iu" and np.result_type(p.dtype, period).kind in "iu"
    half = period // 2 if is_whole else period / 2
    shortest = (jumps + half) % period - half
    if not is_whole or period % 2 == 0:
        # A jump of just half a period keeps its direction.
        shortest = where((shortest == -half) & (jumps > 0), half, shortest)
    turns = where(abs(jumps) < (period / 2 if discont is None else discont), 0, shortest - jumps)
    rest = _part(p, axis, 1, None) + _core.running_totals(turns, axis, turns.dtype, False)
    return join([cast(_part(p, axis, None, 1), rest.dtype), rest], axis)
