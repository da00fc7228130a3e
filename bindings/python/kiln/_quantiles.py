"""Medians and quantiles. A few are found by selection. Many, or those among NaNs, take a sort."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from kiln import _core
from kiln._arguments import ArrayLike, as_array, device_of
from kiln._core import Array, cast, gather, isnan, reshape, where
from kiln._exchange import asarray
from kiln._reductions import inexact_type, into, weights_for
from kiln._sorting import argsort, sort
from kiln._types import Axes, default_dtype, is_ml_type, kind_of, widened

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

# Hyndman and Fan's positions: element k of n stands at (k - alpha) / (n + 1 - alpha - beta).
_ALPHA_AND_BETA = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
# These give one of the elements.
_PICKING = ("inverted_cdf", "closest_observation", "lower", "higher", "nearest")
_METHODS = ("linear", "midpoint", "averaged_inverted_cdf", *_PICKING, *_ALPHA_AND_BETA)


def _as_rows(a: Array, axis: Axes | None, keepdims: bool) -> tuple[Array, list[int]]:
    """A matrix with a row for each result, and the shape of those."""
    if axis is None:
        return reshape(a, (1, a.size)), [1] * a.ndim if keepdims else []
    axes = normalize_axis_tuple(axis, a.ndim)
    others = [each for each in range(a.ndim) if each not in axes]
    shape = [
        1 if each in axes else a.shape[each] for each in (range(a.ndim) if keepdims else others)
    ]
    length = math.prod(a.shape[each] for each in axes)
    return reshape(_core.permute_dims(a, (*others, *axes)), (math.prod(shape), length)), shape


def _numbers_in(rows: Array) -> Array:
    return _core.sum(~isnan(rows), 1, None, True)


def _median(a: Array, axis: Axes | None, keepdims: bool, skips_nan: bool) -> Array:
    if a.size == 0:
        return _core.mean(a, axis, keepdims)
    rows, shape = _as_rows(a, axis, keepdims)
    if a.dtype.kind != "c" and not (skips_nan and kind_of(a.dtype) == "f"):
        return reshape(_core.middle(rows, 1), shape)[()]
    ordered = sort(rows)
    count = _numbers_in(ordered)
    low, high = gather(ordered, (count - 1) // 2, 1), gather(ordered, count // 2, 1)
    middle = where(low == high, low, low / 2 + high / 2)
    if not skips_nan:
        middle = where(count < rows.shape[1], ordered[:, -1:], middle)
    return reshape(middle, shape)[()]


def median(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle element along some axes, or the mean of two. The input is never overwritten."""
    return into(_median(as_array(a), axis, keepdims, False), out)


def nanmedian(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median of the elements that are not NaN."""
    return into(_median(as_array(a), axis, keepdims, True), out)


def _places(xp: Any, method: str, count: Any, q: Any) -> Any:
    """Among the sorted elements, counting from 0. The fraction is the share of the next one."""
    if method in _ALPHA_AND_BETA:
        alpha, beta = _ALPHA_AND_BETA[method]
        return count * q + (alpha + q * (1 - alpha - beta)) - 1
    if method == "inverted_cdf":
        return xp.ceil(count * q - 1)
    if method == "averaged_inverted_cdf":
        return (xp.ceil(count * q - 1) + xp.floor(count * q)) / 2
    if method == "closest_observation":
        return xp.round(count * q) - 1
    place = (count - 1) * q
    if method == "midpoint":
        return (xp.floor(place) + xp.ceil(place)) / 2
    rounding = {"lower": xp.floor, "higher": xp.ceil, "nearest": xp.round}.get(method)
    return place if rounding is None else rounding(place)


def _uploaded(q: ArrayLike, a: Array) -> Array:
    return asarray(q, dtype=default_dtype("f", a.device), device=a.device)


def _neighbours(rows: Array, q: Any, method: str, skips_nan: bool) -> tuple[Array, Array, Any]:
    """The elements on each side of each quantile, and the share of the second."""
    length = rows.shape[1]
    if type(q) is not Array and not skips_nan:
        places = _places(np, method, length, q).clip(0, length - 1)
        ranks = places.astype("int64")
        wanted = [*ranks.tolist(), *np.minimum(ranks + 1, length - 1).tolist(), length - 1]
        found = _core.at_ranks(rows, 1, wanted)
        low, high, last = found[:, : q.size], found[:, q.size : -1], found[:, -1:]
        share = places - ranks
    else:
        ordered = sort(rows)
        q = _uploaded(q, rows)[None]
        count = cast(_numbers_in(ordered), q.dtype) if skips_nan else length
        places = _core.maximum(_core.minimum(_places(_core, method, count, q), count - 1), 0)
        share = places - _core.floor(places)
        low = gather(ordered, cast(places, "int64"), 1)
        high = gather(ordered, cast(_core.minimum(places + 1, count - 1), "int64"), 1)
        last = ordered[:, -1:]
    if kind_of(rows.dtype) == "f" and not skips_nan:
        low = where(isnan(last), last, low)
        high = where(isnan(last), last, high)
    return low, high, share


def _blended(low: Array, high: Array, share: Array) -> Array:
    """It is measured from the nearer end, so it is exact at both and never leaves them."""
    gap = high - low
    return where(share < 0.5, low + gap * share, high - gap * (1 - share))


def _weighted(rows: Array, weights: Array, q: Array, skips_nan: bool) -> Array:
    """The first element at which the running share of the weights reaches each quantile."""
    weights = cast(weights, default_dtype("f", rows.device))
    if _core.any(weights < 0):
        raise ValueError("weights has a negative element")
    order = argsort(rows).eval()
    ordered, weights = gather(rows, order, 1).eval(), gather(weights, order, 1)
    if skips_nan:
        weights = where(isnan(ordered), 0, weights)
    totals = _core.running_totals(weights, 1, None, False).eval()
    whole = totals[:, -1:]
    if not _core.all(((whole > 0) & _core.isfinite(whole)) | isnan(ordered[:, :1])):
        raise ValueError("the weights of a line add up to 0, an infinity or NaN")
    shares = cast(totals / whole, q.dtype)[:, None]
    found = gather(ordered, _core.sum((shares < q[:, None]) | (shares == 0), 2), 1)
    last = ordered[:, -1:]
    return found if skips_nan else where(isnan(last), last, found)


def _quantile(
    a: ArrayLike,
    q: ArrayLike,
    whole: int,
    axis: Axes | None,
    out: Any,
    method: str,
    keepdims: bool,
    weights: ArrayLike,
    skips_nan: bool,
) -> Array:
    """`q` runs from 0 to `whole`."""
    a = as_array(a, device_of(q, weights))
    if a.dtype.kind == "c":
        raise TypeError(f"a is {a.dtype}, but must be real")
    if method not in _METHODS:
        raise ValueError(f"method is {method!r}, but must be one of {', '.join(_METHODS)}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"weights is given, so method must be 'inverted_cdf', not {method!r}")
    given = q if type(q) is Array else np.asarray(q)
    if not ((given >= 0) & (given <= whole)).all():
        raise ValueError(f"q is {q}, but must be in the range [0, {whole}]")
    skips_nan = skips_nan and kind_of(a.dtype) == "f"
    fractions = given.reshape(-1) / whole
    rows, shape = _as_rows(a, axis, keepdims)
    if a.size == 0:
        nothing = _core.constant((*given.shape, *shape), math.nan, inexact_type(a), a.device)
        return into(nothing[()], out)
    if weights is not None:
        weights = _as_rows(weights_for(a, as_array(weights, a.device), axis), axis, keepdims)[0]
        found = _weighted(rows, weights, _uploaded(fractions, a), skips_nan)
    else:
        found, high, share = _neighbours(rows, fractions, method, skips_nan)
        is_an_end = method == "linear" and whole == 1 and given.dtype.kind in "biu"
        if method not in _PICKING and not is_an_end:
            dtype = inexact_type(a)
            if type(q) not in (int, float) and a.device.has_doubles:
                dtype = np.promote_types(a.dtype, fractions.dtype)
            own = a.dtype if kind_of(a.dtype) == "f" else dtype
            own, wide = (widened(own), widened(dtype)) if is_ml_type(own) else (own, dtype)
            share = asarray(share, dtype=wide, device=a.device)
            found = _blended(cast(found, own), cast(high, own), share)
            found = found if wide == dtype else cast(found, dtype)
    result = _core.laid_out(reshape(found.T, (*given.shape, *shape)), None)
    return into(result[()], out)


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike = None,
) -> Array:
    """The values below which the fractions `q` of the elements lie. The axes of `q` come first."""
    return _quantile(a, q, 1, axis, out, method, keepdims, weights, False)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike = None,
) -> Array:
    """As `quantile`, with `q` from 0 to 100."""
    return _quantile(a, q, 100, axis, out, method, keepdims, weights, False)


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike = None,
) -> Array:
    """The quantiles of the elements that are not NaN."""
    return _quantile(a, q, 1, axis, out, method, keepdims, weights, True)


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes | None = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike = None,
) -> Array:
    """The percentiles of the elements that are not NaN."""
    return _quantile(a, q, 100, axis, out, method, keepdims, weights, True)
