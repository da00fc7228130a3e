"""Covariances of variables, and sliding products of two vectors."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np

from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array, cast, reshape
from kiln._types import DTypeLike, default_dtype

__all__ = ["convolve", "corrcoef", "correlate", "cov"]

# With no more products than this, a convolution is one kernel.
_MOST_UNCUT = 1 << 16


def _variables(name: str, x: Array, rowvar: bool) -> Array:
    """One in each row."""
    if x.ndim > 2:
        raise ValueError(f"{name} has shape {x.shape}, but must have at most two axes")
    if x.ndim < 2:
        return reshape(x, (1, x.size))
    return x if rowvar else x.T


def _weights(name: str, given: ArrayLike, data: Array) -> Array:
    weights = cast(as_array(given, data.device), default_dtype("f", data.device))
    if name == "fweights" and _core.any(weights != _core.round(weights)):
        raise TypeError("fweights has a fraction, but must count observations")
    if weights.shape != data.shape[1:]:
        raise RuntimeError(f"{name} has shape {weights.shape}, for {data.shape[1]} observations")
    if _core.any(weights < 0):
        raise ValueError(f"{name} has a negative element")
    return weights


def cov(
    m: ArrayLike,
    y: ArrayLike = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike = None,
    aweights: ArrayLike = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The matrix of covariances between the rows of `m` and `y`, or else between their columns.

    `fweights` counts repeats of each observation, and `aweights` says how reliable it is.
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof is {ddof}, but must be an integer")
    lost = int(not bias) if ddof is None else ddof
    data = _variables("m", as_array(m, device_of(y, fweights, aweights)), rowvar)
    real = default_dtype("f", data.device)
    if len(data) == 0:
        return _core.constant((0, 0), 0, real, data.device)
    if y is not None:
        y = as_array(y, data.device)
        data = _core.join([data, _variables("y", y, rowvar or y.shape[:1] == (1,))], 0)
    if dtype is None:
        dtype = default_dtype("c", data.device) if data.dtype.kind == "c" else real
    data = cast(data, dtype)
    freedom: Any = max(data.shape[1] - lost, 0)
    if fweights is None and aweights is None:
        if freedom == 0:
            warnings.warn("there are no degrees of freedom", RuntimeWarning, 2)
        centred = weighted = data - _core.mean(data, 1, True)
    else:
        repeats = 1 if fweights is None else _weights("fweights", fweights, data)
        trust = 1 if aweights is None else _weights("aweights", aweights, data)
        weights: Any = repeats * trust
        whole = _core.sum(weights)
        freedom = _core.maximum(whole - lost * _core.sum(weights * trust) / whole, 0)
        centred = data - cast(_core.sum(data * weights, 1, None, True) / whole, dtype)
        weighted = centred * weights
    products = centred @ (_core.conj(weighted) if data.dtype.kind == "c" else weighted).T / freedom
    return reshape(products, ()) if len(data) == 1 else products


def _within_one(x: Array) -> Array:
    return _core.minimum(_core.maximum(x, -1), 1)


def corrcoef(
    x: ArrayLike, y: ArrayLike = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """The matrix of Pearson's coefficients between the rows of `x` and `y`, or their columns."""
    products = cov(x, y, rowvar, dtype=dtype).eval()
    if products.ndim == 0:
        return products / products
    deviations = _core.sqrt(_core.real(products.diagonal()))
    ratios = products / deviations[:, None] / deviations
    if ratios.dtype.kind != "c":
        return _within_one(ratios)
    return _core.make_complex(_within_one(_core.real(ratios)), _within_one(_core.imag(ratios)))


def _vector(name: str, x: Array) -> Array:
    if x.ndim > 1 or x.size == 0:
        raise ValueError(f"{name} has shape {x.shape}, but must be a vector that is not empty")
    return x if x.ndim else x[None]


def _slid(signal: Array, taps: Array, mode: str | int) -> Array:
    """The taps, which are no more than the signal, times each of its windows."""
    count = taps.size
    if mode in ("full", 2):
        before = after = count - 1
    elif mode in ("same", 1):
        before, after = count // 2, (count - 1) // 2
    elif mode in ("valid", 0):
        before = after = 0
    else:
        raise ValueError(f"mode is {mode!r}, but must be one of valid, same, full")
    inner = signal.size - count + 1
    if before == 0 or signal.size * count <= _MOST_UNCUT:
        return _core.sliding_products(signal, taps, -before, inner + after)
    # The ends are taken apart from the rest, and in pieces, each with only the taps it meets.
    step = max(count // 8, 1024)
    cuts = {-before, *range(0, -before, -step), *range(inner, inner + after, step), inner + after}
    dtype = np.promote_types(signal.dtype, taps.dtype)
    result = _core.allocate(inner + before + after, dtype, signal.device)
    for first, stop in pairwise(sorted(cuts)):
        result[before + first : before + stop] = _core.sliding_products(signal, taps, first, stop)
    return result


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    """The convolution of two vectors, as direct sums, so that zeros and integers are exact."""
    a, v = map(_vector, "av", as_arrays(a, v))
    return _slid(a, v[::-1], mode) if a.size >= v.size else _slid(v, a[::-1], mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    """For each shift k, the total of `a[n + k] * conj(v[n])`."""
    a, v = map(_vector, "av", as_arrays(a, v))
    if v.dtype.kind == "c":
        v = _core.conj(v)
    return _slid(a, v, mode) if a.size >= v.size else _slid(v, a, mode)[::-1].copy()
