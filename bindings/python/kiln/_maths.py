"""Maths that is made of the engine's reductions, scans and products."""

import math
import operator
from collections.abc import Sequence

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from kiln import _core
from kiln._core import Array, permute_dims, reshape
from kiln._exchange import asarray
from kiln._manipulation import moveaxis
from kiln._types import Axes, DTypeLike, float16, float32, iinfo, result_type


def clip(x: Array, /, min: float | Array | None = None, max: float | Array | None = None) -> Array:
    """The result has the type of x, unless that could not hold a bound."""
    result = x
    if x.dtype.kind in "iu":
        limits = iinfo(x)
        min = None if isinstance(min, int) and min <= limits.min else min
        max = None if isinstance(max, int) and max >= limits.max else max
    if min is not None:
        result = _core.maximum(result, min)
    if max is not None:
        result = _core.minimum(result, max)
    return _core.cast(result, x.dtype if result.dtype.kind == x.dtype.kind == "f" else result.dtype)


def count_nonzero(x: Array, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    return _core.sum(_core.cast(x, bool), axis=axis, keepdims=keepdims)


def _running(
    x: Array, axis: int | None, dtype: DTypeLike | None, include_initial: bool, multiplies: bool
) -> Array:
    if axis is None and x.ndim > 1:
        raise ValueError(f"x has shape {x.shape}, so axis must be given")
    axis = axis or 0
    totals = _core.running_totals(x if x.ndim > 0 else x[None], axis, dtype, multiplies)
    if not include_initial:
        return totals
    shape = list(totals.shape)
    shape[axis] = 1
    return _core.join([_core.constant(shape, multiplies, totals.dtype, x.device), totals], axis)


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    return _running(x, axis, dtype, include_initial, False)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    return _running(x, axis, dtype, include_initial, True)


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Array | None = None,
    append: Array | None = None,
) -> Array:
    if operator.index(n) < 0:
        raise ValueError(f"n is {n}, but must not be negative")
    if n == 0:
        return x
    axis = normalize_axis_index(axis, x.ndim)
    edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    parts = [asarray(part, device=x.device) for part in (prepend, x, append) if part is not None]
    x = _core.join([part if part.ndim else _core.broadcast_to(part, edge) for part in parts], axis)
    return _core.differences(x, axis, min(n, x.shape[axis]))


def median(x: Array, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    if x.size == 0:
        return _core.mean(x, axis=axes, keepdims=keepdims)
    others = [each for each in range(x.ndim) if each not in axes]
    count = math.prod(x.shape[each] for each in axes)
    middles = _core.middle(reshape(permute_dims(x, (*others, *axes)), (-1, count)), 1)
    kept = range(x.ndim) if keepdims else others
    return reshape(middles, [1 if each in axes else x.shape[each] for each in kept])[()]


def tensordot(x1: Array, x2: Array, /, *, axes: int | Sequence[Axes] = 2) -> Array:
    if not isinstance(axes, Sequence):
        if not 0 <= axes <= min(x1.ndim, x2.ndim):
            raise ValueError(f"axes is {axes}, but the shapes are {x1.shape} and {x2.shape}")
        axes = (range(x1.ndim - axes, x1.ndim), range(axes))
    first, second = axes
    first, second = normalize_axis_tuple(first, x1.ndim), normalize_axis_tuple(second, x2.ndim)
    if [x1.shape[axis] for axis in first] != [x2.shape[axis] for axis in second]:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} differ along axes {axes}")
    return _core.contract(x1, x2, first, second)[...]


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    first, second = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} differ along axis {axis}")
    dtype = result_type(first, second)
    # A product of halves may overflow where their total does not.
    products = _core.conj(_core.cast(first, float32 if dtype == float16 else dtype)) * second
    return _core.cast(_core.sum(products, axis=-1, dtype=products.dtype), dtype)
