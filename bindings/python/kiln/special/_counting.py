"""Factorials, and the ways to choose. With `exact`, single numbers give Python's ints."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import default_dtype
from kiln.special._functions import binom, floats, gamma, poch

__all__ = ["comb", "factorial", "factorial2", "perm"]


def _whole(name: str, value: Any) -> int:
    if np.ndim(value) > 0 or value != int(value):
        raise ValueError(f"{name} is {value}, but must be one integer, as exact is True")
    return int(value)


def comb(N: ArrayLike, k: ArrayLike, *, exact: bool = False, repetition: bool = False) -> Any:
    """The ways to choose `k` of `N` things, where order does not count."""
    if exact:
        total, taken = _whole("N", N), _whole("k", k)
        total += taken - 1 if repetition and (total, taken) != (0, 0) else 0
        return math.comb(total, taken) if min(total, taken) >= 0 else 0
    N, k = floats("comb", N, k)
    if repetition:
        N = _core.where((N == 0) & (k == 0), N, N + k - 1)
    return _core.where((k >= 0) & (k <= N), binom(N, k), 0)


def perm(N: ArrayLike, k: ArrayLike, exact: bool = False) -> Any:
    """The ways to choose `k` of `N` things, where order counts."""
    if exact:
        total, taken = _whole("N", N), _whole("k", k)
        return math.perm(total, taken) if min(total, taken) >= 0 else 0
    N, k = floats("perm", N, k)
    return _core.where((k >= 0) & (k <= N), poch(N - k + 1, k), 0)


def _looked_up(function: Callable[[int], float], n: Array, length: int, dtype: Any) -> Array:
    """0 for a negative `n`, and the table's last entry past its end."""
    table = asarray([0, *map(function, range(length))], dtype=dtype, device=n.device)
    places = _core.cast(n, np.int64).clip(-1, length - 1) + 1
    return _core.gather(table, places.reshape(-1), 0).reshape(n.shape)[()]


def _exactly(function: Callable[[int], float], n: ArrayLike, most: int) -> Any:
    if np.ndim(n) == 0:
        if np.result_type(getattr(n, "dtype", type(n))).kind not in "iu":
            raise ValueError(f"n is {n}, but must be an integer, as exact is True")
        return function(operator.index(n)) if n >= 0 else 0
    n = as_array(n)
    if n.size > 0 and n.dtype.kind not in "iu":
        raise ValueError(f"n is {n.dtype}, but must be integers, as exact is True")
    if (n > most).any():
        raise OverflowError(f"n reaches {int(n.max())}, but past {most} the result exceeds int64")
    return _looked_up(function, n, most + 1, np.int64)


def _check_extension(extend: str, exact: bool) -> None:
    if extend not in ("zero", "complex") or (exact and extend == "complex"):
        raise ValueError(f"extend is {extend!r}, but must be 'zero' or, unless exact, 'complex'")


def factorial(n: ArrayLike, exact: bool = False, extend: str = "zero") -> Any:
    """1 * 2 * ... * n, or gamma(n + 1). Below 0 it is 0, unless `extend` is "complex"."""
    _check_extension(extend, exact)
    if exact:
        return _exactly(math.factorial, n, 20)
    (x,) = floats("factorial", n)
    x = _core.cast(x, default_dtype("f", x.device))
    return gamma(x + 1) if extend == "complex" else _core.where(x < 0, 0, gamma(x + 1))


def _every_other(n: int) -> int:
    return math.prod(range(n, 0, -2))


def factorial2(n: ArrayLike, exact: bool = False, extend: str = "zero") -> Any:
    """n * (n - 2) * (n - 4) * ..., or with `extend="complex"` the odd integers' smooth curve."""
    _check_extension(extend, exact)
    if exact:
        return _exactly(_every_other, n, 33)
    n = as_array(n)
    if extend == "complex":
        (x,) = floats("factorial2", n)
        return 2 ** (x / 2) * gamma(x / 2 + 1) * math.sqrt(2 / math.pi)
    if n.size > 0 and n.dtype.kind not in "iu":
        raise ValueError(f"n is {n.dtype}, but must be integers")
    values = _looked_up(lambda k: float(_every_other(k)), n, 301, default_dtype("f", n.device))
    return _core.where(n > 300, math.inf, values)
