"""Arrays with elements taken out or put in."""

import math
import operator
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from kiln import _core, _orders
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._creation import arange, empty, ones
from kiln._exchange import asarray
from kiln._indexing import as_indices, take
from kiln._manipulation import along, as_ints, moveaxis, with_axis, with_extent, with_rank
from kiln._types import Axes

__all__ = ["delete", "insert", "resize", "trim_zeros"]


def _position(index: ArrayLike, extent: int, axis: int, most: int) -> int:
    """It counts from the end if it is negative."""
    if not -extent <= (position := operator.index(index)) <= most:
        raise IndexError(f"index {position} is out of bounds for axis {axis} with size {extent}")
    return position + extent if position < 0 else position


def _spliced(x: Array, axis: int, start: int, stop: int, *middle: Array) -> Array:
    parts = [x[along(axis, slice(start))], *middle, x[along(axis, slice(stop, None))]]
    return _core.join(parts, axis)


def _without(x: Array, obj: ArrayLike, axis: int) -> Array:
    extent = x.shape[axis]
    if isinstance(obj, slice):
        if abs((span := range(extent)[obj]).step) == 1 and span:
            return _spliced(x, axis, min(span[0], span[-1]), max(span[0], span[-1]) + 1)
    elif (obj := as_indices(obj)).dtype == bool:
        if obj.shape != (extent,):
            raise ValueError(f"obj is a mask of shape {obj.shape}, but the axis has {extent}")
    elif obj.size == 1 and obj.dtype.kind in "iu":
        position = _position(obj.item(), extent, axis, extent - 1)
        return _spliced(x, axis, position, position + 1)
    is_kept = ones(extent, bool, device=x.device)
    is_kept[obj] = False
    return x[along(axis, is_kept)]


def delete(arr: ArrayLike, obj: ArrayLike, axis: int | None = None) -> Array:
    """A copy without the positions along an axis that an index, a slice or a mask names."""
    x, axis = with_axis(arr, axis)
    return _orders.laid_out(_without(x, obj, axis), x, "A")


def _with_run(x: Array, index: ArrayLike, values: Array, axis: int) -> Array:
    """All the values go to one place."""
    position = _position(index.item(), x.shape[axis], axis, x.shape[axis])
    values = with_rank(values, x.ndim)
    values = moveaxis(values, 0, axis) if index.ndim == 0 else values
    run = _core.broadcast_to(values, with_extent(x.shape, axis, values.shape[axis]))
    return _spliced(x, axis, position, position, run)


def _with_each(x: Array, indices: Array, values: Array, axis: int) -> Array:
    """Each value has its own place."""
    extent, count = x.shape[axis], indices.size
    for end in (indices.min(), indices.max()) if count > 0 else ():
        _position(end, extent, axis, extent)
    places = _core.where(indices < 0, indices + extent, indices)
    # Each is pushed along by those that go before it.
    places[places.argsort(kind="stable")] += arange(count, device=x.device)
    is_new = _core.constant(extent + count, False, bool, x.device)
    is_new[places] = True
    if extent == 0:
        result = empty(with_extent(x.shape, axis, count), x.dtype, device=x.device)
    else:
        result = take(x, (~is_new).cumsum() - 1, axis, mode="clip")
    result[along(axis, places)] = values
    return result


def insert(arr: ArrayLike, obj: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with `values` put before the positions along an axis that `obj` names."""
    x, axis = with_axis(arr, axis)
    values = asarray(values, dtype=x.dtype, device=x.device)
    if isinstance(obj, slice):
        obj = arange(*obj.indices(x.shape[axis]), device=x.device)
    indices = as_indices(obj)
    if indices.ndim > 1 or (indices.dtype == bool and indices.ndim == 0):
        raise ValueError(f"obj has shape {indices.shape}, but must be a vector or one integer")
    if indices.dtype == bool:
        indices = indices.nonzero()[0]
    if indices.dtype.kind not in "iu":
        raise TypeError(f"obj is {indices.dtype}, but must be integers or bool")
    if indices.size == 1:
        return _orders.laid_out(_with_run(x, indices, values, axis), x, "A")
    positions = asarray(indices, dtype="int64", device=x.device)
    return _orders.laid_out(_with_each(x, positions, values, axis), x, "A")


def resize(a: ArrayLike, new_shape: Axes) -> Array:
    """An array of any shape, which the elements of `a` fill in order, as often as is needed."""
    line, shape = _core.reshape(as_array(a), -1), as_ints(new_shape)
    if any(extent < 0 for extent in shape):
        raise ValueError(f"new_shape is {new_shape}, but no extent may be negative")
    count = math.prod(shape)
    if line.size == 0 or count == 0:
        return _core.constant(shape, 0, line.dtype, line.device)
    line = _core.tile(line, (-(-count // line.size),))
    return _core.reshape(line[:count], shape, copy=True)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes | None = None) -> Any:
    """A view without the layers of 0 at the front ("f") and the back ("b") of these axes.

    A flat list or tuple gives another.
    """
    x, ends = as_array(filt), trim.lower()
    if ends not in ("fb", "bf", "f", "b"):
        raise ValueError(f"trim is {trim!r}, but must be 'f', 'b' or 'fb'")
    key = [slice(None)] * x.ndim
    for each in range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim):
        is_used = (x != 0).any(tuple(other for other in range(x.ndim) if other != each))
        if not is_used.any():
            key[each] = slice(0)
            continue
        start = int(is_used.argmax()) if "f" in ends else 0
        key[each] = slice(start, is_used.size - (int(is_used[::-1].argmax()) if "b" in ends else 0))
    return filt[key[0]] if isinstance(filt, list | tuple) and x.ndim == 1 else x[*key, ...]
