"""Functions that call the user's. It gets Kiln's arrays, so its work stays on the device."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._creation import device_for, floats_unless, meshgrid, zeros_like
from kiln._exchange import asarray
from kiln._manipulation import as_ints, expand_dims, moveaxis, stack
from kiln._types import Axes, DTypeLike

__all__ = ["apply_along_axis", "apply_over_axes", "fromfunction", "piecewise"]


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike | None = None,
    like: ArrayLike = None,
    **kwargs: Any,
) -> Any:
    """What the function gives for the coordinates of every element, one array for each axis."""
    device = device_for(like)
    lines = [_core.iota(extent, floats_unless(dtype, device), device) for extent in shape]
    return function(*meshgrid(*lines, indexing="ij"), **kwargs)


def apply_along_axis(
    func1d: Callable[..., ArrayLike], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """Calls the function on each line along an axis. The axes of its result replace that one."""
    x = as_array(arr)
    axis = normalize_axis_index(axis, x.ndim)
    lines = moveaxis(x.eval(), axis, -1)
    if 0 in (others := lines.shape[:-1]):
        raise ValueError(f"arr has shape {x.shape}, so it has no line along axis {axis}")
    results = [func1d(lines[place], *args, **kwargs) for place in np.ndindex(others)]
    if Array in map(type, results):
        first = as_array(results[0], x.device)
        joined = stack(
            [as_array(y, x.device) for y in results], dtype=first.dtype, casting="unsafe"
        )
    else:
        joined = asarray(results, dtype=as_array(results[0], x.device).dtype, device=x.device)
    joined, own = _core.reshape(joined, others + joined.shape[1:]), range(joined.ndim - 1)
    return moveaxis(joined, [len(others) + each for each in own], [axis + each for each in own])


def apply_over_axes(func: Callable[[Array, int], ArrayLike], a: ArrayLike, axes: Axes) -> Array:
    """Calls `func(a, axis)` for each axis in turn. An axis that it drops is put back."""
    x = as_array(a)
    for axis in [normalize_axis_index(each, x.ndim) for each in as_ints(axes)]:
        result = as_array(func(x, axis), x.device)
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"func turned shape {x.shape} into {result.shape}, along one axis")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x


def piecewise(
    x: ArrayLike, condlist: ArrayLike, funclist: Iterable[Any], *args: Any, **kw: Any
) -> Array:
    """Each function, or constant, on the elements at which its condition holds. The last wins.

    One more function than conditions serves the elements that are left, which are otherwise 0.
    """
    x, pieces = as_array(x), list(funclist)
    is_several = isinstance(condlist, list | tuple) or np.ndim(condlist) > 0
    is_one = not is_several or (x.ndim > 0 and np.ndim(condlist[0]) == 0)
    masks = [_core.cast(as_array(c, x.device), bool) for c in ([condlist] if is_one else condlist)]
    if len(pieces) == len(masks) + 1:
        masks.append(~stack(masks).any(0))
    if len(pieces) != len(masks):
        raise ValueError(f"there are {len(masks)} conditions, but {len(pieces)} functions")
    result = zeros_like(x)
    for mask, piece in zip(masks, pieces, strict=True):
        if not callable(piece):
            result[mask[...]] = piece
        elif mask.any():
            result[mask[...]] = piece(x[mask[...]], *args, **kw)
    return result
