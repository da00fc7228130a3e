"""Borders around an array. Each axis is padded in turn, so corners follow the later one."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import kiln
from kiln import _core, _orders
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._creation import full, linspace
from kiln._manipulation import along, flip, moveaxis, with_extent
from kiln._types import kind_of

__all__ = ["pad"]

# Before and after one axis.
_Pair = tuple[Any, Any]


def _pairs(given: ArrayLike, rank: int, name: str | None) -> list[_Pair]:
    """From one value, one pair, or either for each axis."""
    if type(given) is Array and given.ndim == 0 and name in ("constant_values", "end_values"):
        return [(given, given)] * rank  # It stays on its device, and keeps its gradient.
    if isinstance(given, int | float | None):
        return [(given, given)] * rank
    table = np.asarray(given)
    try:
        return list(map(tuple, np.broadcast_to(table, (rank, 2)).tolist()))
    except ValueError:
        raise ValueError(f"{name} has shape {table.shape}, but needs ({rank}, 2)") from None


def _widths(pad_width: ArrayLike, rank: int) -> list[_Pair]:
    if isinstance(pad_width, dict):
        by_axis = {normalize_axis_index(axis, rank): pair for axis, pair in pad_width.items()}
        pad_width = [_pairs(by_axis.get(axis, 0), 1, "pad_width")[0] for axis in range(rank)]
    widths = _pairs(pad_width, rank, "pad_width")
    if not all(isinstance(width, int) for pair in widths for width in pair):
        raise TypeError(f"pad_width is {pad_width}, but must be integers")
    if any(width < 0 for pair in widths for width in pair):
        raise ValueError(f"pad_width is {pad_width}, but none may be negative")
    return widths


def _bordered(x: Array, axis: int, widths: _Pair, border: str) -> Array:
    before, after = (with_extent((0,) * x.ndim, axis, width) for width in widths)
    return _core.padded(x, before, after, border)


def _with_constants(x: Array, axis: int, widths: _Pair, values: _Pair) -> Array:
    if x.size > 0 and all(type(value) is int and value == 0 for value in values):
        return _bordered(x, axis, widths, "zero")
    before, after = (
        full(with_extent(x.shape, axis, width), value, x.dtype, device=x.device)
        for width, value in zip(widths, values, strict=True)
    )
    return _core.join([before, x, after], axis)


def _with_ramps(x: Array, axis: int, widths: _Pair, ends: _Pair) -> Array:
    before, after = (
        linspace(end, x[along(axis, edge)], width, False, dtype=x.dtype, axis=axis)
        for end, edge, width in zip(ends, (0, -1), widths, strict=True)
    )
    return _core.join([before, x, flip(after, axis)], axis)


def _with_statistics(name: str, x: Array, axis: int, widths: _Pair, lengths: _Pair) -> Array:
    if any(length is not None and length < 0 for length in lengths):
        raise ValueError(f"stat_length is {lengths}, but must not be negative")

    def statistic(part: slice) -> Array:
        found = getattr(kiln, name)(x[along(axis, part)], axis=axis, keepdims=True)
        is_rounded = x.dtype.kind in "iu" and kind_of(found.dtype) == "f"
        return _core.cast(_core.round(found) if is_rounded else found, x.dtype)

    extent = x.shape[axis]
    first, last = (extent if each is None else min(round(each), extent) for each in lengths)
    before = statistic(slice(first))
    after = before if first == last == extent else statistic(slice(extent - last, None))
    return _with_constants(x, axis, widths, (before, after))


def _reflected(repeats_edge: bool, x: Array, axis: int, widths: _Pair, kind: str) -> Array:
    if kind not in ("even", "odd"):
        raise ValueError(f"reflect_type is {kind!r}, but must be 'even' or 'odd'")
    if x.shape[axis] == 1 or (repeats_edge and kind == "even"):
        return _bordered(x, axis, widths, "mirror")
    skipped = 0 if repeats_edge else 1
    period, (before, after) = x.shape[axis] - skipped, widths

    def image(line: Array, width: int) -> Array:
        """What lies before the line."""
        near = flip(line[along(axis, slice(skipped, skipped + width))], axis)
        edge = line[along(axis, slice(1))]
        return near if kind == "even" else _core.cast(2 * edge - near, x.dtype)

    # A border that is wider than the array is a reflection of what has been added so far.
    while before + after > 0:
        reach = (x.shape[axis] - skipped) // period * period
        first, last = min(before, reach), min(after, reach)
        x = _core.join([image(x, first), x, flip(image(flip(x, axis), last), axis)], axis)
        before, after = before - first, after - last
    return x


# Each has a function for one axis, and the name and the default of its option.
_MODES: dict[str, tuple[Callable[[Array, int, _Pair, Any], Array], str | None, Any]] = {
    "constant": (_with_constants, "constant_values", 0),
    "empty": (_with_constants, None, 0),
    "edge": (_bordered, None, "clamp"),
    "wrap": (_bordered, None, "periodic"),
    "linear_ramp": (_with_ramps, "end_values", 0),
    "maximum": (functools.partial(_with_statistics, "max"), "stat_length", None),
    "minimum": (functools.partial(_with_statistics, "min"), "stat_length", None),
    "mean": (functools.partial(_with_statistics, "mean"), "stat_length", None),
    "median": (functools.partial(_with_statistics, "median"), "stat_length", None),
    "reflect": (functools.partial(_reflected, False), "reflect_type", "even"),
    "symmetric": (functools.partial(_reflected, True), "reflect_type", "even"),
}


def _by_callback(x: Array, widths: list[_Pair], function: Any, options: dict[str, Any]) -> Array:
    padded = pad(x, widths)
    for axis, pair in enumerate(widths):
        lines = moveaxis(padded, axis, -1)
        for place in np.ndindex(lines.shape[:-1]):
            function(lines[place], pair, axis, options)
    return padded


def pad(
    array: ArrayLike,
    pad_width: ArrayLike,
    mode: str | Callable[..., object] = "constant",
    **kwargs: Any,
) -> Array:
    """The array with `pad_width` more elements before and after each axis.

    The modes are "constant" (which takes `constant_values`), "edge", "wrap", "reflect" and
    "symmetric" (`reflect_type`), "linear_ramp" (`end_values`), "maximum", "minimum", "mean" and
    "median" (`stat_length`), "empty", or a function that fills in the ends of each line.
    """
    x = padded = as_array(array)
    widths = _widths(pad_width, x.ndim)
    if callable(mode):
        return _by_callback(x, widths, mode, kwargs)
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}, but must be a function or one of {list(_MODES)}")
    extend, option, setting = _MODES[mode]
    if unknown := kwargs.keys() - {option}:
        raise ValueError(f"mode is {mode!r}, which does not take {', '.join(sorted(unknown))}")
    setting = kwargs.get(option or "", setting)
    settings = [setting] * x.ndim if type(setting) is str else _pairs(setting, x.ndim, option)
    for axis, (pair, own) in enumerate(zip(widths, settings, strict=True)):
        if pair == (0, 0):
            continue
        if x.size > 0 or extend is _with_constants:
            padded = extend(padded, axis, pair, own)
        elif x.shape[axis] > 0:
            padded = _with_constants(padded, axis, pair, (0, 0))
        else:
            raise ValueError(f"axis {axis} is empty, so mode {mode!r} has nothing to extend")
    return _orders.laid_out(padded, x, "A")
