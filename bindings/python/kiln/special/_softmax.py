"""Sums of exponentials, shifted so that they cannot overflow."""

import math
from typing import Any

from kiln import _core
from kiln._arguments import WEAK, ArrayLike, as_array, device_of
from kiln._core import Array
from kiln._types import Axes, as_wide, default_dtype, kind_of, result_type

__all__ = ["log_softmax", "logsumexp", "softmax"]


def _floats(x: Array) -> Array:
    return x if kind_of(x.dtype) in "fc" else _core.cast(x, default_dtype("f", x.device))


def _like(given: Array, result: Array) -> Array:
    """Narrow floats are rounded only here."""
    return result if given.itemsize >= 4 else _core.cast(result, given.dtype)


def _greatest(x: Array, axis: Axes | None) -> Array:
    """It cancels from every result, so it needs no gradient."""
    return _core.stop_gradient(x.real if x.dtype.kind == "c" else x).max(axis=axis, keepdims=True)


def _finite(x: Array) -> Array:
    return _core.where(_core.isfinite(x), x, 0)


def softmax(x: ArrayLike, axis: Axes | None = None) -> Array:
    """exp(x) over its sum along the axes."""
    given = _floats(as_array(x))
    wide = as_wide(given)
    odds: Array = _core.exp(wide - _greatest(wide, axis))
    return _like(given, odds / odds.sum(axis=axis, keepdims=True))


def log_softmax(x: ArrayLike, axis: Axes | None = None) -> Array:
    """The logarithm of softmax, which stays finite where that underflows."""
    given = _floats(as_array(x))
    wide = as_wide(given)
    shifted: Array = wide - _finite(_greatest(wide, axis))
    return _like(given, shifted - _core.log(_core.exp(shifted).sum(axis=axis, keepdims=True)))


def logsumexp(
    a: ArrayLike,
    axis: Axes | None = None,
    b: ArrayLike = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Any:
    """log(sum(b * exp(a))) along the axes. With `return_sign`, that of its size, and its sign."""
    device = device_of(a, b)
    x = as_array(a, device)
    if b is not None:
        b = b if type(b) in WEAK else as_array(b, device)
        x = _core.cast(x, result_type(x, b))
    given = _floats(x)
    x = as_wide(given) if b is None else _core.where(b == 0, -math.inf, as_wide(given))
    x = x if x.ndim > 0 else x[None]
    shift = _finite(_greatest(x, axis)) if x.size > 0 else x.real.sum(axis=axis, keepdims=True)
    shifted = x - shift
    # The greatest terms' 1s are added up apart, so that a sum just over 1 keeps its digits.
    ones = _core.cast(shifted == 0, shift.dtype)
    rest = _core.exp(shifted) - ones
    if b is not None:
        ones, rest = ones * b, rest * b
    excess = rest.sum(axis=axis, keepdims=True)
    whole = ones.sum(axis=axis, keepdims=True)
    total = whole + excess
    logarithm = _core.log(abs(total) if return_sign else total)
    if x.dtype.kind != "c":
        logarithm = _core.where((whole == 1) & (abs(excess) < 0.5), _core.log1p(excess), logarithm)
    results = [logarithm + shift, _core.sign(total)][: 2 if return_sign else 1]
    results = [_like(given, each) for each in results]
    if not keepdims:
        results = [each.squeeze(axis)[()] for each in results]
    return tuple(results) if return_sign else results[0]
