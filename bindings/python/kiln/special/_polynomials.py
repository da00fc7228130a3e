"""The classical orthogonal polynomials, by their recurrences. SciPy takes any other degree."""

from collections.abc import Callable
from typing import Any

from kiln import _core, _rest_of_scipy
from kiln._core import Array
from kiln._ufunc import ufunc
from kiln.special._functions import composed

__all__ = ["eval_chebyt", "eval_hermite", "eval_laguerre", "eval_legendre"]


def _family(name: str, step: Callable[[int, Array, Array, Any], Array], doc: str) -> ufunc:
    """`step(k, x, own, lower)` gives degree k + 1, from degrees k and k - 1."""

    def evaluate(n: Array, x: Array) -> Any:
        if ((n < 0) | (n % 1 != 0)).any():
            return _rest_of_scipy.run("special", name, "a negative or fractional degree", n, x)
        lower: Any = 0
        own = _core.constant(x.shape, 1, x.dtype, x.device)
        result = _core.where(n == 0, own, x)
        for k in range(int(n.max(initial=0))):
            lower, own = own, step(k, x, own, lower)
            result = _core.where(n == k + 1, own, result)
        return result[()]

    return composed(name, 2, evaluate, doc)


eval_legendre = _family(
    "eval_legendre",
    lambda k, x, own, lower: ((2 * k + 1) * x * own - k * lower) / (k + 1),
    "Legendre's polynomial of degree x1, at x2.",
)
eval_chebyt = _family(
    "eval_chebyt",
    lambda k, x, own, lower: (2 if k else 1) * x * own - lower,
    "Chebyshev's polynomial of the first kind and of degree x1, at x2.",
)
eval_hermite = _family(
    "eval_hermite",
    lambda k, x, own, lower: 2 * (x * own - k * lower),
    "The physicists' Hermite polynomial of degree x1, at x2.",
)
eval_laguerre = _family(
    "eval_laguerre",
    lambda k, x, own, lower: ((2 * k + 1 - x) * own - k * lower) / (k + 1),
    "Laguerre's polynomial of degree x1, at x2.",
)
