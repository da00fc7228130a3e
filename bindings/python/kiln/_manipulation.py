"""Functions that only move elements. Most give views."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.exceptions import AxisError
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from kiln import _core, _orders
from kiln._arguments import ArrayLike, as_array, as_arrays, delivered
from kiln._core import Array
from kiln._types import Axes, DTypeLike

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_shapes",
    "broadcast_to", "concat", "concatenate", "expand_dims", "flip", "fliplr", "flipud",
    "matrix_transpose", "moveaxis", "permute_dims", "ravel", "repeat", "reshape", "roll",
    "rollaxis", "rot90", "squeeze", "stack", "swapaxes", "tile", "transpose", "unstack",
]  # fmt: skip


def along(axis: int, part: Any) -> tuple[Any, ...]:
    """The key that applies `part` to one axis, which is not negative."""
    return (*[slice(None)] * axis, part)


def with_extent(shape: tuple[int, ...], axis: int, extent: int) -> tuple[int, ...]:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def as_ints(numbers: Any) -> tuple[int, ...]:
    """From one integer, or a sequence or an array of them."""
    is_several = isinstance(numbers, Iterable) and getattr(numbers, "ndim", 1) > 0
    return tuple(map(operator.index, numbers)) if is_several else (operator.index(numbers),)


def with_axis(a: ArrayLike, axis: int | None) -> tuple[Array, int]:
    """The array, flattened if `axis` is None, and an axis of it that is not negative."""
    x = as_array(a)
    if axis is None or x.ndim == 0:
        return _core.reshape(x, -1), normalize_axis_index(axis or 0, 1)
    return x, normalize_axis_index(axis, x.ndim)


def with_axes(a: ArrayLike, least: int, name: str) -> Array:
    x = as_array(a)
    if x.ndim < least:
        raise ValueError(f"{name} has shape {x.shape}, but needs {least} or more axes")
    return x


def reshape(
    a: ArrayLike, /, shape: Axes, order: str | None = "C", *, copy: bool | None = None
) -> Array:
    """The same elements in another shape, of which one extent may be -1. A view if it can be."""
    if order == "C":
        return _core.reshape(as_array(a), shape, copy=copy)
    return _orders.reshape(as_array(a), shape, order, copy=copy)


def ravel(a: ArrayLike, order: str | None = "C") -> Array:
    """The elements in one line. It is a view if they lie densely in that order."""
    return _orders.ravel(as_array(a), order)


def transpose(a: ArrayLike, axes: Axes | None = None) -> Array:
    """A view whose axis n is axis `axes[n]` of `a`. By default the axes are reversed."""
    return as_array(a).T if axes is None else _core.permute_dims(as_array(a), axes)  # type: ignore[arg-type]


permute_dims = transpose


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view in which the last two axes have changed places."""
    return swapaxes(with_axes(x, 2, "x"), -2, -1)


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view in which two axes have changed places."""
    return _core.swapaxes(as_array(a), axis1, axis2)


def moveaxis(a: ArrayLike, source: Axes, destination: Axes) -> Array:
    """A view with the axes `source` at `destination`, and the others in the order they had."""
    x = as_array(a)
    if type(source) is type(destination) is int:
        order = [*range(x.ndim)]
        axis = order.pop(normalize_axis_index(source, x.ndim, "source"))
        order.insert(normalize_axis_index(destination, x.ndim, "destination"), axis)
        return _core.permute_dims(x, order)
    sources = normalize_axis_tuple(source, x.ndim, "source")
    places = normalize_axis_tuple(destination, x.ndim, "destination")
    if len(sources) != len(places):
        raise ValueError(f"source {source} and destination {destination} must be as long")
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return _core.permute_dims(x, order)


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with `axis` moved to just before the axis that is now at `start`."""
    x = as_array(a)
    axis = normalize_axis_index(axis, x.ndim)
    if not -x.ndim <= start <= x.ndim:
        raise AxisError(f"start is {start}, but must be from {-x.ndim} to {x.ndim}")
    place = start + x.ndim if start < 0 else start
    return moveaxis(x, axis, place - (place > axis))


def expand_dims(a: ArrayLike, axis: Axes = 0) -> Array:
    """A view with new axes of extent 1, which stand at `axis` in the result."""
    x = as_array(a)
    if type(axis) is int:
        return x[along(normalize_axis_index(axis, x.ndim + 1), None)]
    axes = as_ints(axis)
    rank = x.ndim + len(axes)
    added, extents = normalize_axis_tuple(axes, rank), iter(x.shape)
    return _core.reshape(x, [1 if each in added else next(extents) for each in range(rank)])


def squeeze(a: ArrayLike, axis: Axes | None = None) -> Array:
    """A view without these axes of extent 1, or by default without any."""
    x = as_array(a)
    if axis is None or (x.ndim == 0 and axis in (0, -1)):
        return _core.reshape(x, [extent for extent in x.shape if extent != 1])
    axes = normalize_axis_tuple(axis, x.ndim)
    if any(x.shape[each] != 1 for each in axes):
        raise ValueError(f"axis is {axis}, where shape {x.shape} does not have an extent of 1")
    return _core.reshape(x, [extent for each, extent in enumerate(x.shape) if each not in axes])


def with_rank(x: Array, least: int, first: int = -1) -> Array:
    """With axes of extent 1 around its own, which then start at `first`, or by default end last."""
    added = least - x.ndim
    if added <= 0:
        return x
    before = first + added + 1 if first < 0 else min(first, added)
    return x[*[None] * before, ..., *[None] * (added - before)]


def _one_or_all(arrays: list[Array]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array, or a vector in place of a single number. Several come back as a tuple."""
    return _one_or_all([with_rank(x, 1) for x in as_arrays(*arys)])


def atleast_2d(*arys: ArrayLike) -> Any:
    """Each array with at least two axes: a vector becomes a row. Several come back as a tuple."""
    return _one_or_all([with_rank(x, 2) for x in as_arrays(*arys)])


def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with at least three axes: (n,) becomes (1, n, 1), and (m, n) becomes (m, n, 1)."""
    return _one_or_all([with_rank(with_rank(x, 2), 3, 0) for x in as_arrays(*arys)])


def broadcast_shapes(*args: Axes) -> tuple[int, ...]:
    """The shape to which arrays of all these shapes stretch."""
    return np.broadcast_shapes(*args)


def broadcast_to(array: ArrayLike, shape: Axes, subok: bool = False) -> Array:
    """A read-only view, stretched to `shape`."""
    return _core.broadcast_view(as_array(array), shape)


def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """Views that are stretched to one shape. Those that had another are read-only."""
    parts = as_arrays(*args)
    shape = broadcast_shapes(*(x.shape for x in parts))
    return tuple(x if x.shape == shape else _core.broadcast_view(x, shape) for x in parts)


def flip(m: ArrayLike, axis: Axes | None = None) -> Array:
    """A view that runs backwards along these axes, or by default along all."""
    x = as_array(m)
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    return x[*(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim))]


def flipud(m: ArrayLike) -> Array:
    """A view that runs backwards along axis 0."""
    return with_axes(m, 1, "m")[::-1]


def fliplr(m: ArrayLike) -> Array:
    """A view that runs backwards along axis 1."""
    return with_axes(m, 2, "m")[:, ::-1]


def rot90(m: ArrayLike, k: int = 1, axes: Axes = (0, 1)) -> Array:
    """A view that has made `k` quarter turns, each from the first of `axes` towards the second."""
    x = as_array(m)
    if len(plane := normalize_axis_tuple(axes, x.ndim, "axes")) != 2:
        raise ValueError(f"axes is {axes}, but must name two")
    turns = operator.index(k) % 4
    flipped = flip(x, ((), plane[1:], plane, plane[:1])[turns])
    return swapaxes(flipped, *plane) if turns % 2 else flipped


def concatenate(
    arrays: Iterable[ArrayLike],
    /,
    axis: int | None = 0,
    out: ArrayLike = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
) -> Array:
    """The arrays end to end along an axis that they have. With None, they are flattened first."""
    if out is None and dtype is None and casting == "same_kind":
        return _core.join(as_arrays(*arrays), axis)
    if out is not None and dtype is not None:
        raise TypeError(f"dtype is {dtype}, but there is an out, which has its own")
    parts = as_arrays(*arrays)
    if parts:
        types = {x.dtype for x in parts}
        dtype = getattr(out, "dtype", np.result_type(*types)) if dtype is None else dtype
        if wrong := [each for each in types if not np.can_cast(each, dtype, casting)]:
            raise TypeError(f"{wrong[0]} cannot become {np.dtype(dtype)} with casting {casting!r}")
        parts = [_core.cast(x, dtype) for x in parts]
    result: Array = delivered(_core.join(parts, axis), out)
    return result


concat = concatenate


def stack(
    arrays: Iterable[ArrayLike],
    axis: int = 0,
    out: ArrayLike = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
) -> Array:
    """Arrays of one shape, side by side along a new axis."""
    parts = as_arrays(*arrays)
    if len(shapes := {x.shape for x in parts}) != 1:
        raise ValueError(f"the arrays must have one shape, but have {sorted(shapes)}")
    place = normalize_axis_index(axis, parts[0].ndim + 1)
    if place == 0 and parts[0].ndim == 1 and out is None:
        # This spares a view of each row.
        line = concatenate(parts, dtype=dtype, casting=casting)
        return _core.reshape(line, (len(parts), parts[0].size), copy=True)
    key = along(place, None)
    return concatenate([x[key] for x in parts], axis, out, dtype=dtype, casting=casting)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view of each position along an axis, without that axis."""
    layers = moveaxis(with_axes(x, 1, "x"), axis, 0)
    return tuple(layers[position] for position in range(len(layers)))


def roll(a: ArrayLike, shift: ArrayLike, axis: Axes | None = None) -> Array:
    """The elements moved `shift` places on along each axis, and round from its end to its start.

    With no axis, they move through the flattened array.
    """
    x = as_array(a)
    if axis is None:
        return _core.reshape(roll(_core.reshape(x, -1), shift, 0), x.shape)
    shape = x.shape
    distances = [0] * len(shape)
    pairs = [(shift, axis)] if type(shift) is type(axis) is int else np.broadcast(shift, axis)
    for distance, each in pairs:
        place = normalize_axis_index(each, len(shape))
        distances[place] = (distances[place] + int(distance)) % (shape[place] or 1)
    return _core.shift(x, distances)


def tile(A: ArrayLike, reps: ArrayLike) -> Array:
    """The whole array laid down `reps` times along each axis, counted from the last."""
    counts = as_ints(reps)
    if any(count < 0 for count in counts):
        raise ValueError(f"reps is {reps}, but none may be negative")
    x = with_rank(as_array(A), len(counts))
    return _core.tile(x, (1,) * (x.ndim - len(counts)) + counts)[...]


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element `repeats` times in a row. That is one count, or one for each position."""
    x, axis = with_axis(a, axis)
    shape = x.shape
    before, length, after = shape[:axis], shape[axis], shape[axis + 1 :]
    if type(repeats) is int and repeats >= 0:
        copies = _core.broadcast_to(x[along(axis + 1, None)], (*before, length, repeats, *after))
        return _core.reshape(copies, (*before, length * repeats, *after), copy=True)
    counts = repeats if isinstance(repeats, Array | np.ndarray) else np.asarray(repeats, "int64")
    if counts.dtype.kind not in "biu":
        raise TypeError(f"repeats is {counts.dtype}, but must be integers")
    if counts.shape not in ((), (1,), (length,)):
        raise ValueError(f"repeats has shape {counts.shape}, but the axis has {length} elements")
    if counts.size > 0 and (least := int(counts.item() if counts.size == 1 else counts.min())) < 0:
        raise ValueError(f"repeats has {least}, but none may be negative")
    if counts.size == 1:
        return repeat(x, least, axis)
    sources = repeated_positions(as_array(counts, x.device).to_device(x.device))
    return _core.gather(x, _core.reshape(sources, (sources.size, *[1] * len(after))), axis)


def repeated_positions(counts: Array) -> Array:
    """Each position, as many times as its count says."""
    if (rough_total := float(counts.sum(dtype="float32"))) > 2**62:
        raise ValueError(f"repeats adds up to {rough_total:.3g}, which is too many")
    used = _core.flat_nonzero(counts)
    if used.size == 0:
        return used
    # A mark where each run ends, added up, numbers the runs.
    ends = _core.gather(counts, used, 0).cumsum(dtype="int64").eval()
    marks = _core.constant(int(ends[-1]), False, bool, counts.device)
    _core.scatter(marks, ends[:-1], True)
    return _core.gather(used, marks.cumsum(dtype="int32" if used.size < 2**31 else "int64"), 0)
