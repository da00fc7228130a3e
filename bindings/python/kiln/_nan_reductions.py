"""Reductions that pass over NaN. A line of only NaN gives no warning, which would wait."""

import math
from typing import Any

import numpy as np

from kiln import _core, _reductions
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array, isnan
from kiln._reductions import Reduce, into, lost_freedom, mask_for, spread
from kiln._types import Axes, DTypeLike, as_wide, kind_of

__all__ = [
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod",
    "nanstd", "nansum", "nanvar",
]  # fmt: skip


def _without_nan(a: ArrayLike, stand_in: float) -> Array:
    x = as_array(a)
    return _core.where(isnan(x), stand_in, x) if kind_of(x.dtype) in "fc" else x


def _counted(a: Array, where: ArrayLike, dtype: DTypeLike | None = None) -> ArrayLike:
    """`where`, less the NaNs."""
    if kind_of(a.dtype) not in "fc":
        return where
    if dtype is not None and kind_of(np.dtype(dtype)) not in "fc":
        raise TypeError(f"dtype is {np.dtype(dtype)}, but must be inexact, as a is")
    return ~isnan(a) if where is True else mask_for(a, where) & ~isnan(a)


def nansum(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """As `sum`, with each NaN counted as 0."""
    return _reductions.sum(_without_nan(a, 0), axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """As `prod`, with each NaN counted as 1."""
    return _reductions.prod(_without_nan(a, 1), axis, dtype, out, keepdims, initial, where)


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
) -> Array:
    """As `cumsum`, with each NaN counted as 0."""
    return _reductions.cumsum(_without_nan(a, 0), axis, dtype, out)


def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
) -> Array:
    """As `cumprod`, with each NaN counted as 1."""
    return _reductions.cumprod(_without_nan(a, 1), axis, dtype, out)


def _extreme(
    reduce: Reduce,
    worst: float,
    a: Array,
    axis: Axes | None,
    out: Any,
    keepdims: bool,
    initial: ArrayLike,
    where: ArrayLike,
) -> Array:
    if kind_of(a.dtype) not in "fc":
        return reduce(a, axis, out, keepdims, initial, where)
    # float8_e4m3fn has no infinity.
    start = None if initial is None else _without_nan(as_wide(as_array(initial, a.device)), worst)
    best = reduce(_without_nan(as_wide(a), worst), axis, None, keepdims, start, where)
    is_found = _core.any(_counted(a, where), axis, keepdims)
    if initial is not None:
        is_found = is_found | (initial == initial)
    return into(_core.where(is_found, best, math.nan).astype(a.dtype, copy=False), out)


def nanmin(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The least element along some axes. It is NaN only where they all are."""
    return _extreme(_reductions.min, math.inf, as_array(a), axis, out, keepdims, initial, where)


def nanmax(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element along some axes. It is NaN only where they all are."""
    return _extreme(_reductions.max, -math.inf, as_array(a), axis, out, keepdims, initial, where)


def _position(find: Reduce, worst: float, a: Array, axis: int | None, keepdims: bool) -> Array:
    found = find(_without_nan(as_wide(a), worst), axis, keepdims)
    if kind_of(a.dtype) in "fc":
        is_lost = _core.any(_core.all_examples(_core.all(isnan(a), axis)))
        _core.eval(found, is_lost)
        if is_lost:
            raise ValueError(f"All-NaN slice encountered, along axis {axis} of shape {a.shape}")
    return found


def nanargmin(
    a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> Array:
    """The position of the first least number. It waits, since a line of NaNs is an error."""
    return into(_position(_core.argmin, math.inf, as_array(a), axis, keepdims), out)


def nanargmax(
    a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> Array:
    """The position of the first greatest number. It waits, since a line of NaNs is an error."""
    return into(_position(_core.argmax, -math.inf, as_array(a), axis, keepdims), out)


def nanmean(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean of the elements that are not NaN."""
    a = as_array(a)
    return _reductions.mean(a, axis, dtype, out, keepdims, where=_counted(a, where, dtype))


def _spread(
    takes_root: bool,
    a: Array,
    axis: Axes | None,
    dtype: DTypeLike | None,
    ddof: float,
    keepdims: bool,
    where: ArrayLike,
    centre: ArrayLike,
) -> Array:
    counted = _counted(a, where, dtype)
    result = spread(takes_root, a, axis, dtype, ddof, keepdims, counted, centre)
    if kind_of(a.dtype) not in "fc" or ddof <= 0:
        return result
    return _core.where(_core.sum(counted, axis, None, keepdims) > ddof, result, math.nan)


def nanvar(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float | None = None,
) -> Array:
    """The variance of the elements that are not NaN. It is NaN unless over `ddof` are left."""
    lost = lost_freedom(ddof, correction)
    result = _spread(False, as_array(a), axis, dtype, lost, keepdims, where, mean)
    return into(result, out)


def nanstd(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float | None = None,
) -> Array:
    """The square root of `nanvar`."""
    lost = lost_freedom(ddof, correction)
    result = _spread(True, as_array(a), axis, dtype, lost, keepdims, where, mean)
    return into(result, out)
