"""Functions that only move elements."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from kiln import _core
from kiln._core import Array, permute_dims, reshape
from kiln._exchange import asarray
from kiln._types import Axes, float32, int64


def along(axis: int, part: slice | int | None) -> tuple[slice | int | None, ...]:
    """The key that applies `part` to one axis, which is not negative."""
    return (*[slice(None)] * axis, part)


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    return np.broadcast_shapes(*shapes)


def broadcast_to(x: Array, /, shape: Axes) -> Array:
    """A read-only view."""
    return _core.broadcast_view(x, shape)


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    device = next((x.device for x in arrays if isinstance(x, Array)), None)
    parts = [asarray(x, device=None if isinstance(x, Array) else device) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in parts))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in parts)


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    if axis is None:
        return _core.join([reshape(x, -1) for x in arrays], 0)
    return _core.join(list(arrays), axis)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    parts = [asarray(x) for x in arrays]
    if len(shapes := {x.shape for x in parts}) > 1:
        raise ValueError(f"the arrays must have one shape, but have {sorted(shapes)}")
    return _core.join([expand_dims(x, axis) for x in parts], axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    axis = normalize_axis_index(axis, x.ndim)
    return tuple(x[along(axis, position)] for position in range(x.shape[axis]))


def expand_dims(x: Array, /, axis: Axes = 0) -> Array:
    rank = x.ndim + (1 if type(axis) is int else np.size(axis))
    added = normalize_axis_tuple(axis, rank)
    extents = iter(x.shape)
    return reshape(x, [1 if each in added else next(extents) for each in range(rank)])


def squeeze(x: Array, /, axis: Axes) -> Array:
    axes = normalize_axis_tuple(axis, x.ndim)
    if any(x.shape[each] != 1 for each in axes):
        raise ValueError(f"axis is {axis}, where shape {x.shape} does not have an extent of 1")
    return reshape(x, [extent for each, extent in enumerate(x.shape) if each not in axes])


def flip(x: Array, /, *, axis: Axes | None = None) -> Array:
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    return x[*(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim))]


def moveaxis(x: Array, source: Axes, destination: Axes, /) -> Array:
    sources = normalize_axis_tuple(source, x.ndim, "source")
    places = normalize_axis_tuple(destination, x.ndim, "destination")
    if len(sources) != len(places):
        raise ValueError(f"source {source} and destination {destination} must be as long")
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return permute_dims(x, order)


def matrix_transpose(x: Array, /) -> Array:
    rank = x.ndim
    if rank < 2:
        raise ValueError(f"x has shape {x.shape}, but must have at least two axes")
    return permute_dims(x, (*range(rank - 2), rank - 1, rank - 2))


def roll(x: Array, /, shift: Axes, *, axis: Axes | None = None) -> Array:
    if axis is None:
        return reshape(roll(reshape(x, -1), shift, axis=0), x.shape)
    distances = [0] * x.ndim
    pairs = [(shift, axis)] if type(shift) is type(axis) is int else np.broadcast(shift, axis)
    for distance, each in pairs:
        place = normalize_axis_index(each, x.ndim)
        distances[place] = (distances[place] + operator.index(distance)) % (x.shape[place] or 1)
    return _core.shift(x, distances)


def tile(x: Array, repetitions: Axes, /) -> Array:
    counts = tuple(repetitions) if isinstance(repetitions, Sequence) else (repetitions,)
    if any(count < 0 for count in counts):
        raise ValueError(f"repetitions is {repetitions}, but none may be negative")
    extra = len(counts) - x.ndim
    return _core.tile(reshape(x, (1,) * extra + x.shape), (1,) * -extra + counts)


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    if axis is None:
        x, axis = reshape(x, -1), 0
    axis = normalize_axis_index(axis, x.ndim)
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    counts = asarray(repeats, device=x.device)
    if counts.dtype.kind not in "iu":
        raise TypeError(f"repeats is {counts.dtype}, but must be integers")
    if counts.shape not in ((), (1,), (length,)):
        raise ValueError(f"repeats has shape {counts.shape}, but the axis has {length} elements")
    if counts.size > 0 and (least := int(counts if counts.size == 1 else _core.min(counts))) < 0:
        raise ValueError(f"repeats has {least}, but none may be negative")
    if counts.size == 1:
        copies = _core.broadcast_to(expand_dims(x, axis + 1), (*before, length, least, *after))
        return reshape(copies, (*before, length * least, *after), copy=True)
    if (total := float(_core.sum(counts, dtype=float32))) > 2**62:
        raise ValueError(f"repeats adds up to {total:.3g}, which is too many")
    ends = _core.running_totals(counts, 0, int64, False)
    places = _core.iota(int(ends[-1]) if length > 0 else 0, int64, x.device)
    sources = _core.count_before(ends, places, True)
    return _core.gather(x, reshape(sources, (sources.size, *[1] * len(after))), axis)
