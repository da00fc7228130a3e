"""Totals, extremes, moments and running totals."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays, delivered
from kiln._core import Array, broadcast_to, cast, reshape
from kiln._exchange import asarray
from kiln._types import Axes, DType, DTypeLike, default_dtype, is_ml_type, kind_of, widened

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "average", "count_nonzero", "cumprod",
    "cumsum", "cumulative_prod", "cumulative_sum", "max", "mean", "min", "prod", "ptp", "std",
    "sum", "var",
]  # fmt: skip

Reduce = Callable[..., Array]
# A reduction's result goes into an `out` of any type.
into: Callable[[Array, Any], Array] = functools.partial(delivered, casting="unsafe")


def inexact_type(x: Array) -> DType:
    """That of a mean of x."""
    return x.dtype if kind_of(x.dtype) in "fc" else default_dtype("f", x.device)


def mask_for(a: Array, where: ArrayLike) -> Array:
    mask = as_array(where, a.device)
    if mask.dtype != bool and isinstance(where, Array | np.ndarray):
        raise TypeError(f"where is an array of {mask.dtype}, but must be of bool")
    return broadcast_to(cast(mask, bool), a.shape)


def _has_own(name: str, a: ArrayLike) -> bool:
    """A sparse matrix, a masked array or a table means more than its elements would as an array."""
    is_plain = isinstance(a, np.generic) or (hasattr(a, "__dlpack__") and not hasattr(a, "mask"))
    return not is_plain and hasattr(a, name)


def _by_own(name: str, arguments: dict[str, Any]) -> Array:
    """NumPy's function calls the operand's method, which may lack the rarer keywords."""
    usual = {"keepdims": False, "where": True, "ddof": 0}
    given = {key: value for key, value in arguments.items() if value is not usual.get(key)}
    result: Array = getattr(np, name)(**given)
    return result


def _filled(a: Array, where: ArrayLike, neutral: ArrayLike) -> Array:
    return a if where is True else _core.where(mask_for(a, where), a, neutral)


def _start(initial: ArrayLike, dtype: DType, a: Array) -> Array:
    start = asarray(initial, dtype=dtype, device=a.device)
    if start.ndim > 0:
        raise ValueError(f"initial has shape {start.shape}, but must be one number")
    return start


def _working_type(a: Array, dtype: DTypeLike | None, out: Any) -> DTypeLike | None:
    """Unless a type is named, totals are kept in one that is as wide as `out`."""
    return np.result_type(a.dtype, out.dtype) if dtype is None and hasattr(out, "dtype") else dtype


def _total(
    multiplies: bool,
    a: Array,
    axis: Axes | None,
    dtype: DTypeLike | None,
    out: Any,
    keepdims: bool,
    initial: ArrayLike,
    where: ArrayLike,
) -> Array:
    reduce = _core.prod if multiplies else _core.sum
    dtype = _working_type(a, dtype, out)
    total = reduce(_filled(a, where, multiplies), axis, dtype, bool(keepdims))
    if initial is not None:
        start = _start(initial, total.dtype, a)
        total = start * total if multiplies else start + total
    return into(total, out)


def sum(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """Adds up the elements along some axes, or all. Narrow integers are added in 64 bits."""
    if type(a) is Array and out is initial is None and where is True:
        return _core.sum(a, axis, dtype, keepdims)
    if _has_own("sum", a):
        return _by_own("sum", locals())
    return _total(False, as_array(a), axis, dtype, out, keepdims, initial, where)


def prod(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """Multiplies the elements along some axes, or all. Narrow integers are widened to 64 bits."""
    if type(a) is Array and out is initial is None and where is True:
        return _core.prod(a, axis, dtype, keepdims)
    if _has_own("prod", a):
        return _by_own("prod", locals())
    return _total(True, as_array(a), axis, dtype, out, keepdims, initial, where)


def _extreme(
    is_least: bool,
    a: Array,
    axis: Axes | None,
    out: Any,
    keepdims: bool,
    initial: ArrayLike,
    where: ArrayLike,
) -> Array:
    reduce, combine = (_core.min, _core.minimum) if is_least else (_core.max, _core.maximum)
    if initial is None:
        if where is not True:
            raise ValueError("where is given, so initial must be too: an extreme has no identity")
        return into(reduce(a, axis, keepdims), out)
    start = _start(initial, a.dtype, a)
    if a.size == 0:
        best = _core.where(_core.any(a, axis, keepdims), start, start)
    else:
        best = combine(start, reduce(_filled(a, where, start), axis, keepdims))
    return into(best, out)


def min(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The least element along some axes, or NaN if there is one among them."""
    if type(a) is Array and out is initial is None and where is True:
        return _core.min(a, axis, keepdims)
    if _has_own("min", a):
        return _by_own("min", locals())
    return _extreme(True, as_array(a), axis, out, keepdims, initial, where)


def max(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element along some axes, or NaN if there is one among them."""
    if type(a) is Array and out is initial is None and where is True:
        return _core.max(a, axis, keepdims)
    if _has_own("max", a):
        return _by_own("max", locals())
    return _extreme(False, as_array(a), axis, out, keepdims, initial, where)


amin, amax = min, max


def ptp(a: ArrayLike, axis: Axes | None = None, out: Any = None, keepdims: bool = False) -> Array:
    """How far the greatest element lies above the least, in their own type."""
    a = as_array(a)
    return into(_core.max(a, axis, keepdims) - _core.min(a, axis, keepdims), out)


def argmin(
    a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> Array:
    """The position of the first least element or NaN. Without an axis, it is a flat one."""
    if type(a) is Array and out is None:
        return _core.argmin(a, axis, keepdims)
    if _has_own("argmin", a):
        return _by_own("argmin", locals())
    return into(_core.argmin(as_array(a), axis, keepdims), out)


def argmax(
    a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> Array:
    """The position of the first greatest element or NaN. Without an axis, it is a flat one."""
    if type(a) is Array and out is None:
        return _core.argmax(a, axis, keepdims)
    if _has_own("argmax", a):
        return _by_own("argmax", locals())
    return into(_core.argmax(as_array(a), axis, keepdims), out)


def all(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether no element along the axes is zero."""
    if type(a) is Array and out is None and where is True:
        return _core.all(a, axis, keepdims)
    if _has_own("all", a):
        return _by_own("all", locals())
    return into(_core.all(_filled(as_array(a), where, True), axis, keepdims), out)


def any(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether some element along the axes is not zero."""
    if type(a) is Array and out is None and where is True:
        return _core.any(a, axis, keepdims)
    if _has_own("any", a):
        return _by_own("any", locals())
    return into(_core.any(_filled(as_array(a), where, False), axis, keepdims), out)


def count_nonzero(a: ArrayLike, axis: Axes | None = None, *, keepdims: bool = False) -> Array:
    """How many elements along the axes are not zero."""
    return _core.sum(cast(as_array(a), bool), axis, None, keepdims)


def _quotient(total: Array, count: Array | float) -> Array:
    """In the type of the total, so an integer one is truncated."""
    wide = np.promote_types(inexact_type(total), "float32")
    return cast(cast(total, wide) / (cast(count, wide) if isinstance(count, Array) else count),
                total.dtype)  # fmt: skip


def _mean_where(a: Array, mask: Array, axis: Axes | None, dtype: DType, keepdims: bool) -> Array:
    # Totals soon overflow float16.
    total = _core.sum(_core.where(mask, a, False), axis, widened(dtype), keepdims)
    return _quotient(total, _core.sum(mask, axis, None, keepdims))


def mean(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The total along some axes over the number of its terms. Integers give floats."""
    if type(a) is Array and dtype is out is None and where is True:
        return _core.mean(a, axis, keepdims)
    if _has_own("mean", a):
        return _by_own("mean", locals())
    a = as_array(a)
    wanted = inexact_type(a) if dtype is None else np.dtype(dtype)
    if where is True and kind_of(wanted) in "fc":
        result = _core.mean(cast(a, wanted), axis, keepdims)
    else:
        result = cast(_mean_where(a, mask_for(a, where), axis, wanted, keepdims), wanted)
    return into(result, out)


def spread(
    takes_root: bool,
    a: Array,
    axis: Axes | None,
    dtype: DTypeLike | None,
    ddof: float,
    keepdims: bool,
    where: ArrayLike,
    centre: ArrayLike,
) -> Array:
    wanted = inexact_type(a) if dtype is None else np.dtype(dtype)
    if where is True and centre is None and kind_of(wanted) in "fc":
        floats = cast(a, np.promote_types(inexact_type(a), wanted))
        result = (_core.std if takes_root else _core.var)(floats, axis, ddof, keepdims)
        return result if dtype is None else cast(result, wanted)
    mask = mask_for(a, where)
    if centre is None:
        centre = _mean_where(a, mask, axis, wanted, True)
    gaps = _core.where(mask, a - as_array(centre, a.device), 0)
    is_complex = gaps.dtype.kind == "c"
    squares = _core.real(gaps) ** 2 + _core.imag(gaps) ** 2 if is_complex else gaps * gaps
    wanted = inexact_type(_core.real(a)) if dtype is None else wanted
    total = _core.sum(squares, axis, widened(wanted), keepdims)
    count = cast(_core.sum(mask, axis, None, keepdims), default_dtype("f", a.device))
    result = _quotient(total, _core.maximum(count - ddof, 0))
    return cast(_core.sqrt(result) if takes_root else result, wanted)


def lost_freedom(ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError(
            f"ddof is {ddof} and correction is {correction}, but only one may be given"
        )
    return float(ddof if correction is None else correction)


def var(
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
    """The total of the squared distances from the mean, over their number less `ddof`."""
    if type(a) is Array and dtype is out is mean is correction is None and where is True:
        return _core.var(a, axis, ddof, keepdims)
    if _has_own("var", a):
        return _by_own("var", locals())
    lost = lost_freedom(ddof, correction)
    result = spread(False, as_array(a), axis, dtype, lost, keepdims, where, mean)
    return into(result, out)


def std(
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
    """The square root of `var`."""
    if type(a) is Array and dtype is out is mean is correction is None and where is True:
        return _core.std(a, axis, ddof, keepdims)
    if _has_own("std", a):
        return _by_own("std", locals())
    lost = lost_freedom(ddof, correction)
    result = spread(True, as_array(a), axis, dtype, lost, keepdims, where, mean)
    return into(result, out)


def weights_for(a: Array, weights: Array, axis: Axes | None) -> Array:
    """With the shape of `a`, from either that or the extents of the axes."""
    if weights.shape == a.shape:
        return weights
    if axis is None:
        raise TypeError(f"weights has shape {weights.shape}, not {a.shape}, so axis must be given")
    axes = normalize_axis_tuple(axis, a.ndim)
    if weights.shape != tuple(a.shape[each] for each in axes):
        raise ValueError(f"weights has shape {weights.shape}, unlike axis {axis} of {a.shape}")
    ordered = _core.permute_dims(weights, np.argsort(axes).tolist())
    extents = [extent if each in axes else 1 for each, extent in enumerate(a.shape)]
    return broadcast_to(reshape(ordered, extents), a.shape)


def average(
    a: ArrayLike,
    axis: Axes | None = None,
    weights: ArrayLike = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """A mean in which each element counts by its weight. `returned` adds the weights' total."""
    if weights is None:
        a = as_array(a)
        result = _core.mean(a, axis, keepdims)
        if not returned:
            return result
        count = a.size / (result.size or 1)
        return result, _core.constant(result.shape, count, result.dtype, a.device)[()]
    a, weights = as_arrays(a, weights)
    dtype = np.result_type(inexact_type(a), weights.dtype if a.device.has_doubles else "float32")
    wide = widened(dtype) if is_ml_type(dtype) else dtype
    weights = cast(weights_for(a, weights, axis), wide)
    whole = _core.sum(weights, axis, None, keepdims)
    if _core.any(whole == 0):
        raise ZeroDivisionError("the weights add up to zero")
    result = _core.sum(cast(a, wide) * weights, axis, None, keepdims) / whole
    if wide != dtype:
        result, whole = cast(result, dtype), cast(whole, dtype)
    return (result, whole) if returned else result


def _running(
    multiplies: bool,
    a: Array,
    axis: int | None,
    dtype: DTypeLike | None,
    out: Any,
    include_initial: bool = False,
) -> Array:
    if axis is None or a.ndim == 0:
        a, axis = reshape(a, -1), axis or 0
    totals = _core.running_totals(a, axis, _working_type(a, dtype, out), multiplies)
    if include_initial:
        shape = list(totals.shape)
        shape[axis] = 1
        totals = _core.join(
            [_core.constant(shape, multiplies, totals.dtype, a.device), totals], axis
        )
    return into(totals, out)


def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
) -> Array:
    """The running total along an axis, or else of the flattened array."""
    if type(a) is not Array and _has_own("cumsum", a):
        return _by_own("cumsum", locals())
    return _running(False, as_array(a), axis, dtype, out)


def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
) -> Array:
    """The running product along an axis, or else of the flattened array."""
    if type(a) is not Array and _has_own("cumprod", a):
        return _by_own("cumprod", locals())
    return _running(True, as_array(a), axis, dtype, out)


def _with_one_axis(x: ArrayLike, axis: int | None) -> Array:
    array = as_array(x)
    if axis is None and array.ndim > 1:
        raise ValueError(f"x has shape {array.shape}, so axis must be given")
    return array


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    include_initial: bool = False,
) -> Array:
    """The running total along an axis. With `include_initial`, a 0 comes first."""
    return _running(False, _with_one_axis(x, axis), axis, dtype, out, include_initial)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    include_initial: bool = False,
) -> Array:
    """The running product along an axis. With `include_initial`, a 1 comes first."""
    return _running(True, _with_one_axis(x, axis), axis, dtype, out, include_initial)
