"""Choosing elements by masks and indices, and writing to those that they name."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from kiln import _core, _types
from kiln._arguments import WEAK, ArrayLike, as_array, as_arrays, delivered, device_of
from kiln._core import Array
from kiln._creation import arange, full
from kiln._editing import resize
from kiln._exchange import asarray
from kiln._indexing import coordinates_of, matching_lines, positions_for, take, writable_positions
from kiln._manipulation import as_ints, broadcast_shapes, moveaxis, with_axes, with_axis, with_rank
from kiln._matrices import side_of
from kiln._types import Axes

__all__ = [
    "choose", "compress", "extract", "fill_diagonal", "place", "put", "put_along_axis", "putmask",
    "ravel_multi_index", "select", "unravel_index",
]  # fmt: skip


@contextmanager
def _changing(target: ArrayLike) -> Iterator[Array]:
    """One of NumPy's arrays, such as SciPy gives, is changed by way of a copy."""
    if not isinstance(target, Array | np.ndarray):
        raise TypeError(f"a {type(target).__name__} cannot be changed in place, as an array can")
    own = as_array(target)
    yield own
    if own is not target:
        target[...] = own


def _values_for(x: Array, values: ArrayLike) -> Array:
    return asarray(values, dtype=x.dtype, device=x.device)


def _mask_for(x: Array, mask: ArrayLike) -> Array:
    flags = asarray(mask, device=x.device)
    if flags.size != x.size:
        raise ValueError(f"mask has {flags.size} elements, but the array has {x.size}")
    return _core.reshape(_core.cast(flags, bool), x.shape)[...]


def put(a: ArrayLike, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Writes the values, over again if they run out, at these positions in the flattened array."""
    with _changing(a) as x:
        indices = positions_for(ind, x.size, 0, mode, x.device)
        positions = writable_positions(indices, x.size, x.device)
        if (values := _values_for(x, v)).size > 0:
            _core.scatter(x, positions, resize(values, positions.shape))


def put_along_axis(arr: ArrayLike, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """In each line along `axis`, writes to the elements that the line of `indices` names."""
    with _changing(arr) as x:
        lines, axis = with_axis(x, axis)
        indices = matching_lines(lines, indices, axis)
        positions = writable_positions(indices, lines.shape[axis], x.device, axis)
        flat = _core.gather(_core.iota(lines.shape, "int64", x.device), positions, axis)
        _core.scatter(x, _core.where(positions < 0, -1, flat), values)


def putmask(a: ArrayLike, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask holds, writes the value that has the same flat position. Values repeat."""
    with _changing(a) as x:
        flags, own = _mask_for(x, mask), _values_for(x, values)
        if own.size > 0:
            x[flags] = resize(own, x.shape)[flags]


def place(arr: ArrayLike, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes the values in turn, over again if they run out, to where the mask holds."""
    with _changing(arr) as x:
        flags, values = _mask_for(x, mask), _values_for(x, vals)
        positions = _core.flat_nonzero(flags)
        if values.size == 0 and positions.size > 0:
            raise ValueError(f"vals is empty, but the mask names {positions.size} elements")
        _core.scatter(x, positions, resize(values, positions.shape))


def fill_diagonal(a: ArrayLike, val: ArrayLike, wrap: bool = False) -> None:
    """Writes to the main diagonal. With `wrap` it starts again, a row apart, in a tall matrix."""
    with _changing(a) as x:
        side = with_axes(x, 2, "a").shape[1] if x.ndim <= 2 else side_of(x, "a")
        if type(val) in WEAK and not wrap and x.size > 0:
            _core.affine_view(x, min(x.shape), [0] * x.ndim, [[1] * x.ndim])[...] = val
            return
        step = sum(side**power for power in range(x.ndim))
        positions = arange(0, x.size if wrap else min(x.size, side**x.ndim), step, device=x.device)
        if (values := _values_for(x, val)).size > 0:
            _core.scatter(x, positions, resize(values, positions.shape))


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: ArrayLike = None
) -> Array:
    """The positions along an axis at which a vector is not 0. It may be shorter than the axis."""
    flags, x = as_arrays(condition, a)
    if flags.ndim != 1:
        raise ValueError(f"condition has shape {flags.shape}, but must be a vector")
    x, axis = with_axis(x, axis)
    if x.shape == flags.shape and out is None:
        return x[_core.cast(flags, bool)]
    return take(x, _core.flat_nonzero(flags), axis, out)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements at which the condition holds, once both are flattened."""
    flags, x = as_arrays(condition, arr)
    return compress(_core.reshape(flags, -1), x)


def _first_that_holds(conditions: Sequence[Array], choices: Sequence[ArrayLike]) -> Array:
    """There is one more choice, for where none does. Python's numbers take the others' type."""
    device = device_of(*conditions, *choices)
    options = [x if type(x) in WEAK else as_array(x, device) for x in choices]
    if all(type(x) in WEAK for x in options):
        options[-1] = full((), options[-1], as_array(options, device).dtype, device=device)
    result = asarray(options[-1], dtype=_types.result_type(*options), device=device, copy=True)
    for condition, option in zip(conditions[::-1], options[-2::-1], strict=True):
        result = _core.where(condition, option, result)
    return result


def select(
    condlist: Iterable[ArrayLike], choicelist: Iterable[ArrayLike], default: ArrayLike = 0
) -> Array:
    """For each element, the choice whose condition is the first to hold, or else `default`."""
    conditions, choices = list(condlist), list(choicelist)
    if len(conditions) != len(choices) or not choices:
        raise ValueError(
            f"there are {len(conditions)} conditions and {len(choices)} choices, "
            "but must be as many of each, and some"
        )
    conditions = as_arrays(*conditions, *(x for x in choices if type(x) is Array))[: len(choices)]
    if wrong := [x.dtype for x in conditions if x.dtype != bool]:
        raise TypeError(f"condlist holds an array of {wrong[0]}, but all must be bool")
    return _first_that_holds(conditions, [*choices, default])[...]


def _inside(indices: ArrayLike, extent: int, mode: str, name: str, device: Any) -> Array:
    """Here an index does not count from the end, and one that is outside is a ValueError."""
    positions = _core.cast(
        as_array(positions_for(indices, extent, 0, mode, device), device), "int64"
    )
    if mode == "raise" and _core.any((positions < 0) | (positions >= extent)):
        wrong = int(positions.min() if positions.min() < 0 else positions.max())
        raise ValueError(f"{name} has {wrong}, but must be from 0 to {extent - 1}")
    return positions


def choose(a: ArrayLike, choices: ArrayLike, out: ArrayLike = None, mode: str = "raise") -> Array:
    """For each element of `a`, the matching element of the choice that it numbers.

    `mode` says what becomes of a number that no choice has: "raise", "wrap" or "clip".
    """
    is_list = isinstance(choices, list | tuple)
    device = device_of(a, *choices) if is_list else device_of(a, choices)
    if len(choices) == 0:
        raise ValueError("choices is empty, but must have an array")
    numbers = _inside(a, len(choices), mode, "a", device)
    if is_list:
        chosen = _first_that_holds([numbers == n for n in range(len(choices) - 1)], choices)
        chosen = _core.broadcast_to(chosen, broadcast_shapes(chosen.shape, numbers.shape))
    else:
        table = moveaxis(as_array(choices, device), 0, -1)
        rank = len(broadcast_shapes(table.shape[:-1], numbers.shape)) + 1
        chosen = _core.gather(with_rank(table, rank), with_rank(numbers[..., None], rank), -1)[
            ..., 0
        ]
    result: Array = delivered(chosen[()], out)
    return result


def _steps_for(order: str) -> int:
    if order not in ("C", "F"):
        raise ValueError(f"order is {order!r}, but must be 'C' or 'F'")
    return 1 if order == "C" else -1


def _integers(indices: ArrayLike, name: str, device: Any = None) -> Array:
    given = as_array(indices, device)
    if given.dtype.kind not in "biu":
        raise TypeError(f"{name} is {given.dtype}, but must be integers")
    return given


def unravel_index(indices: ArrayLike, shape: Axes, order: str = "C") -> tuple[Array, ...]:
    """For each axis, the coordinates of these positions in a flattened array of that shape."""
    extents, step, given = as_ints(shape), _steps_for(order), _integers(indices, "indices")
    flat = _inside(given, math.prod(extents), "raise", "indices", given.device)[()]
    return coordinates_of(flat, extents[::step])[::step] if extents else ()


def ravel_multi_index(
    multi_index: Iterable[ArrayLike],
    dims: Axes,
    mode: str | Sequence[str] = "raise",
    order: str = "C",
) -> Array:
    """The positions of these coordinates in a flattened array of shape `dims`.

    `mode` says, for all axes or for each, what becomes of one outside: "raise", "wrap" or "clip".
    """
    coordinates, extents = as_arrays(*multi_index), as_ints(dims)
    modes = [mode] * len(extents) if isinstance(mode, str) else mode
    if not len(coordinates) == len(modes) == len(extents) or math.prod(extents) >= 2**63:
        raise ValueError(f"dims is {dims}, which does not suit {len(coordinates)} coordinates")
    flat: Any = 0
    for x, extent, own in list(zip(coordinates, extents, modes, strict=True))[:: _steps_for(order)]:
        given = _integers(x, "multi_index")
        flat = flat * extent + _inside(given, extent, own, "multi_index", x.device)
    return as_array(flat)[()]
