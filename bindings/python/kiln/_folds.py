"""The methods of a ufunc that combine many elements: reduce, accumulate, reduceat and at."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import kiln
from kiln import _core, _indexing
from kiln._arguments import ArrayLike, as_array, delivered
from kiln._core import Array, Device, broadcast_to, cast, reshape
from kiln._exchange import asarray
from kiln._types import Axes, DType, DTypeLike, as_wide, fitted, is_ml_type

if TYPE_CHECKING:
    from kiln._ufunc import ufunc

# These may take their operands in any order, and so by halves. Others go one step at a time.
_ASSOCIATIVE = {
    "add", "multiply", "minimum", "maximum", "fmin", "fmax", "logical_and", "logical_or",
    "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor", "gcd", "lcm", "hypot", "logaddexp",
    "logaddexp2",
}  # fmt: skip
_EXTREMES = {"minimum": "min", "maximum": "max", "fmin": "nanmin", "fmax": "nanmax"}
_OF_TRUTHS = {"logical_and": "minimum", "logical_or": "maximum", "add": "maximum"}
_BASIC_KEYS = frozenset({int, slice, type(None), type(...)})


def as_mask(where: ArrayLike, device: Device) -> Array:
    mask = as_array(where, device)
    if mask.dtype != bool and isinstance(where, Array | np.ndarray):
        raise TypeError(f"where is an array of {mask.dtype}, but must be of bool")
    return cast(mask, bool)


def _lone(out: Any) -> Any:
    return out[0] if type(out) is tuple and len(out) == 1 else None if out is ... else out


def _working_type(function: "ufunc", x: Array, dtype: DTypeLike | None, out: Any) -> DType:
    if dtype is not None:
        return np.dtype(dtype)
    types = (getattr(out, "dtype", None), x.dtype, None)
    return fitted(function.resolve_dtypes(types, reduction=True, casting="unsafe")[0], x.device)


def _by_halves(function: "ufunc", total: Array | None, rows: Array) -> Array:
    while (half := len(rows) // 2) > 0:
        if len(rows) % 2:
            total = rows[-1] if total is None else function(total, rows[-1])
        rows = function(rows[:half], rows[half : 2 * half])
        # Three halvings share a kernel.
        if half.bit_length() % 3 == 0:
            rows.eval()
    return cast(rows[0], rows.dtype) if total is None else function(total, rows[0])


def _folded(function: "ufunc", rows: Array, start: Array | None, mask: Array | None) -> Array:
    """Along the first axis, which is not empty. With a mask there is a start."""
    if function.__name__ in _ASSOCIATIVE:
        if mask is not None:
            # Those with no identity are not changed by meeting a value again.
            filler: Any = start if function.identity is None else _identity(function, rows)
            rows = _core.where(mask, rows, filler)
        return _by_halves(function, start, rows)
    total, rest = (cast(rows[0], rows.dtype), rows[1:]) if start is None else (start, rows)
    if function.__name__ == "subtract":
        return total - kiln.sum(rest, 0, rows.dtype, where=True if mask is None else mask)
    for place, row in enumerate(rest):
        step = cast(function(total, row), rows.dtype)
        total = step if mask is None else _core.where(mask[place], step, total)
    return total


def _identity(function: "ufunc", x: Array) -> Array:
    # That of bitwise_and is -1, which wraps.
    return asarray(np.asarray(function.identity).astype(x.dtype), device=x.device)


def reduce(
    function: "ufunc",
    x: Array,
    axis: Axes | None,
    dtype: DTypeLike | None,
    out: Any,
    keepdims: bool,
    initial: ArrayLike,
    where: ArrayLike,
) -> Array:
    name, out = function.__name__, _lone(out)
    if x.ndim == 0 and axis in (0, -1):
        axis = None
    if name in ("add", "multiply"):
        total = kiln.sum if name == "add" else kiln.prod
        return total(x, axis, dtype, out, keepdims, initial, where)
    x = cast(x, _working_type(function, x, dtype, out))
    if name in _EXTREMES and (x.dtype.kind != "c" or not name.startswith("f")):
        extreme: Callable[..., Array] = getattr(kiln, _EXTREMES[name])
        return extreme(x, axis, out, keepdims, initial, where)
    if name in ("logical_and", "logical_or") and initial is None and x.dtype == bool:
        return (kiln.all if name == "logical_and" else kiln.any)(
            x, axis, out, keepdims, where=where
        )

    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    if len(axes) > 1 and name not in _ASSOCIATIVE:
        raise ValueError(f"axis is {axis}, but {name} depends on order, and so takes only one")
    others = [each for each in range(x.ndim) if each not in axes]
    shape = (math.prod(x.shape[each] for each in axes), *(x.shape[each] for each in others))

    def as_rows(y: Array) -> Array:
        return reshape(_core.permute_dims(broadcast_to(y, x.shape), (*axes, *others)), shape)

    own = x.dtype
    if name in _ASSOCIATIVE and is_ml_type(own):
        x = as_wide(x)
    start = None if function.identity is None else _identity(function, x)
    start = start if initial is None else asarray(initial, x.dtype, device=x.device)
    if start is None and (where is not True or shape[0] == 0):
        raise ValueError(f"{name} has no identity, so an empty or masked reduction needs initial")
    mask = None if where is True else as_rows(as_mask(where, x.device))
    result: Any = _folded(function, as_rows(x), start, mask) if shape[0] > 0 else start
    kept = [1 if each in axes else extent for each, extent in enumerate(x.shape)]
    result = reshape(broadcast_to(result, shape[1:]), kept if keepdims else shape[1:])
    result = result if own == x.dtype else cast(result, own)
    return delivered(result[()], out, "unsafe")


def _running(function: "ufunc", rows: Array) -> Array:
    """Along the first axis."""
    totals = rows.copy()
    if len(rows) < 2:
        return totals
    if function.__name__ in _ASSOCIATIVE:
        # The running totals of pairs are every other one of those wanted.
        odd = _running(function, function(rows[:-1:2], rows[1::2]).eval())
        totals[1::2] = odd
        totals[2::2] = function(odd[: (len(rows) - 1) // 2], rows[2::2])
    elif function.__name__ == "subtract":
        totals[1:] = rows[0] - kiln.cumsum(rows[1:], 0, rows.dtype)
    else:
        for place in range(1, len(rows)):
            totals[place] = function(totals[place - 1], rows[place])
    return totals


def accumulate(function: "ufunc", x: Array, axis: Any, dtype: DTypeLike | None, out: Any) -> Array:
    name, out = function.__name__, _lone(out)
    axis = _one_axis("accumulate", axis, x)
    if name in ("add", "multiply"):
        return (kiln.cumsum if name == "add" else kiln.cumprod)(x, axis, dtype, out)
    x = cast(x, _working_type(function, x, dtype, out))
    if (scan := _scan_for(function, x)) is not None:
        return delivered(_core.accumulate(x, axis, scan), out, "unsafe")
    return delivered(_running(function, x.swapaxes(0, axis)).swapaxes(0, axis), out, "unsafe")


def _scan_for(function: "ufunc", x: Array) -> str | None:
    """The engine's scan that does the same work, if it has one."""
    name = function.__name__
    if x.dtype == bool:
        name = _OF_TRUTHS.get(name, name)
    is_extreme = name in _EXTREMES and x.dtype.kind != "c"
    return name if is_extreme or name in ("add", "multiply") else None


def _one_axis(method: str, axis: Any, x: Array) -> int:
    if x.ndim == 0:
        raise TypeError(f"{method} needs an array that has an axis")
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    if len(axes) != 1:
        raise ValueError(f"axis is {axis}, but {method} takes one axis of shape {x.shape}")
    return normalize_axis_index(axes[0], x.ndim)


def reduceat(
    function: "ufunc", x: Array, indices: ArrayLike, axis: Any, dtype: DTypeLike | None, out: Any
) -> Array:
    axis, out = _one_axis("reduceat", axis, x), _lone(out)
    rows = cast(x, _working_type(function, x, dtype, out)).swapaxes(0, axis)
    starts = as_array(_indexing.as_indices(indices), x.device)
    if starts.ndim != 1:
        raise ValueError(f"indices has shape {starts.shape}, but must have one axis")
    starts = starts.astype("int64", casting="same_kind")
    if ((starts < 0) | (starts >= len(rows))).any():
        raise IndexError(f"indices must lie from 0 to below {len(rows)}, the extent of axis {axis}")
    totals = _segment_totals(function, rows, starts) if len(starts) > 0 else rows[:0].copy()
    return delivered(totals.swapaxes(0, axis), out, "unsafe")


def _segment_totals(function: "ufunc", rows: Array, starts: Array) -> Array:
    stops = kiln.append(starts[1:], len(rows))
    if (stops <= starts).any():
        # The segments overlap, so they are laid end to end.
        counts = _core.maximum(stops - starts, 1)
        stops = counts.cumsum()
        shifts = kiln.repeat(starts + counts - stops, counts)
        rows, starts = rows[shifts + _core.iota(len(shifts), "int64", rows.device)], stops - counts
    is_start = _core.constant(len(rows), False, bool, rows.device)
    is_start[starts] = True
    if (scan := _scan_for(function, rows)) is not None:
        return _core.accumulate(rows, 0, scan, is_start)[stops - 1]
    owners, totals = is_start.cumsum() - 1, rows[starts]
    follows = (owners >= 0) & ~is_start
    update_at(function, totals, owners[follows], rows[follows])
    return totals


def names_each_once(key: Any) -> bool:
    """Whether it has only ints, slices, None and the ellipsis."""
    return (
        _BASIC_KEYS.issuperset(map(type, key)) if type(key) is tuple else type(key) in _BASIC_KEYS
    )


def update_at(function: "ufunc", x: Array, key: Any, b: ArrayLike) -> None:
    name = function.__name__
    is_basic = names_each_once(key)
    is_total = name in ("add", "minimum", "maximum")
    if is_total and not is_basic and _indexing.combine_at(name, x, key, b):
        return
    operands = [] if b is None else [as_array(b, x.device)]
    if is_basic:
        x[key] = function(x[key], *operands)
        return
    keeps_kind = all(np.can_cast(each.dtype, x.dtype, "same_kind") for each in operands)
    if name == "subtract" and keeps_kind and x.dtype != bool:
        _indexing.combine_at("add", x, key, -cast(operands[0], x.dtype))
        return
    positions = _indexing.flat_positions(x, key)
    order = kiln.argsort(positions, None, stable=True)
    operands = [broadcast_to(each, positions.shape).ravel()[order] for each in operands]
    positions = positions.ravel()[order]
    if name in _ASSOCIATIVE and keeps_kind:
        positions, operands[0] = _totals_by_position(
            function, positions, cast(operands[0], x.dtype)
        )
    # Each turn takes the first update that is left for every element.
    while positions.size > 0:
        is_first = kiln.diff(positions, prepend=-2) != 0
        places = positions[is_first]
        old = x.ravel()[_core.maximum(places, 0)]
        _core.scatter(x, places, function(old, *(each[is_first] for each in operands)))
        positions, operands = positions[~is_first], [each[~is_first] for each in operands]


def _totals_by_position(function: "ufunc", positions: Array, values: Array) -> tuple[Array, Array]:
    """The positions are sorted. Each turn doubles how many values a total holds."""
    reach = 1
    while (is_same := positions[reach:] == positions[:-reach]).any():
        earlier, later = values[:-reach], values[reach:]
        values[reach:] = _core.where(is_same, function(earlier, later), later)
        reach *= 2
    is_last = kiln.diff(positions, append=-2) != 0
    return positions[is_last], values[is_last]
