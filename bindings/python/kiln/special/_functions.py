"""The element-wise functions."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import kiln
from kiln import _core, _rest_of_scipy
from kiln._arguments import WEAK, ArrayLike, as_array, delivered, device_of
from kiln._core import Array
from kiln._types import DType, fitted, is_ml_type
from kiln._ufunc import ufunc

__all__ = [
    "beta", "betainc", "betaincc", "betaln", "binom", "boxcox", "boxcox1p", "cbrt", "chdtr",
    "chdtrc", "digamma", "ellipe", "ellipk", "entr", "erf", "erfc", "erfcinv", "erfcx", "erfinv",
    "exp2", "exp10", "expit", "expm1", "exprel", "gamma", "gammainc", "gammaincc", "gammaln",
    "gammasgn", "huber", "i0", "i0e", "i1", "i1e", "inv_boxcox", "inv_boxcox1p", "j0", "j1", "k0",
    "k0e", "k1", "k1e", "kl_div", "log1p", "log_expit", "log_ndtr", "loggamma", "logit",
    "multigammaln", "ndtr", "ndtri", "pdtr", "pdtrc", "poch", "polygamma", "pseudo_huber", "psi",
    "rel_entr", "rgamma", "sinc", "softplus", "stdtr", "xlog1py", "xlogy", "y0", "y1", "zeta",
]  # fmt: skip

_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


def _is_narrow(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and is_ml_type(dtype)


def _rounded(result: Array, operands: Sequence[Any]) -> Array:
    """To the operands' type, if that is one of ml_dtypes'. SciPy has no rule for those."""
    if result.dtype is not _SINGLE:
        return result
    dtypes = {x.dtype for x in operands if hasattr(x, "dtype")}
    return (
        _core.cast(result, own) if len(dtypes) == 1 and _is_narrow(own := dtypes.pop()) else result
    )


def _type_for(operands: Sequence[Any]) -> DType | None:
    """Single precision if every array has it or a type of ml_dtypes, and otherwise double.

    None if any is complex.
    """
    is_single = None
    for x in operands:
        dtype = getattr(x, "dtype", None)
        if type(x) is complex or (dtype is not None and dtype.kind == "c"):
            return None
        if dtype is not None:
            is_single = (dtype == _SINGLE or _is_narrow(dtype)) and is_single is not False
    return _SINGLE if is_single else _DOUBLE


def floats(name: str, *operands: ArrayLike) -> list[Array]:
    device = device_of(*operands)
    given = [x if type(x) in WEAK else as_array(x, device) for x in operands]
    if (dtype := _type_for(given)) is None:
        raise TypeError(f"{name} takes real numbers, not complex ones")
    dtype = fitted(dtype, device)
    return [
        _core.scalar_of(x, dtype, device) if type(x) in WEAK else x.astype(dtype, copy=False)
        for x in given
    ]


def _formula(name: str, *operands: Any) -> Any:
    if (dtype := _type_for(operands)) is None:
        return _rest_of_scipy.run("special", name, "complex numbers", *operands)
    return _rounded(_core.special(name, dtype, *operands), operands)


def _native(name: str, count: int, doc: str) -> ufunc:
    """One of those in src/ops/special."""
    return ufunc(functools.partial(_formula, name), name, count, doc=doc, module=__package__)


def composed(name: str, count: int, function: Callable[..., Array], doc: str) -> ufunc:
    """`function` gets arrays of floats."""

    def on_floats(*operands: Any) -> Any:
        if count == 1 and type(operands[0]) is Array and operands[0].dtype.char in "fd":
            return function(*operands)
        if _type_for(operands) is None:
            return _rest_of_scipy.run("special", name, "complex numbers", *operands)
        return _rounded(function(*floats(name, *operands)), operands)

    return ufunc(on_floats, name, count, doc=doc, module=__package__)


def _loggamma(x: Array) -> Array:
    return _core.where(x < 0, math.nan, _core.gammaln(x))


def _poisson_tail(name: str, k: Array, mean: Array) -> Array:
    return _core.where(k < 0, math.nan, _formula(name, _core.floor(k) + 1, mean))


erf = composed("erf", 1, _core.erf, "The error function.")
erfc = composed("erfc", 1, _core.erfc, "1 - erf(x), accurate far to the right.")
erfcx = _native("erfcx", 1, "exp(x**2) * erfc(x), which does not underflow.")
erfinv = _native("erfinv", 1, "The inverse of erf.")
erfcinv = _native("erfcinv", 1, "The inverse of erfc.")
ndtr = _native("ndtr", 1, "The chance that a standard normal is under x.")
log_ndtr = _native("log_ndtr", 1, "The logarithm of ndtr, accurate in both tails.")
ndtri = _native("ndtri", 1, "The inverse of ndtr: the standard normal's quantiles.")

gamma = _native("gamma", 1, "The gamma function. At n it is (n - 1) factorial.")
gammaln = composed("gammaln", 1, _core.gammaln, "The logarithm of the size of gamma(x).")
loggamma = composed("loggamma", 1, _loggamma, "gammaln(x), but NaN for negative x.")
gammasgn = _native("gammasgn", 1, "The sign of gamma(x).")
rgamma = _native("rgamma", 1, "1 / gamma(x), which is 0 at its poles.")
psi = digamma = _native("psi", 1, "The derivative of gammaln.")
beta = _native("beta", 2, "gamma(x1) * gamma(x2) / gamma(x1 + x2).")
betaln = _native("betaln", 2, "The logarithm of the size of beta(x1, x2).")
poch = _native("poch", 2, "The rising factorial, gamma(x1 + x2) / gamma(x1).")
binom = _native("binom", 2, "The binomial coefficient, x1 choose x2, of any real numbers.")

gammainc = _native("gammainc", 2, "The chance that a gamma variate of shape x1 is under x2.")
gammaincc = _native("gammaincc", 2, "The chance that a gamma variate of shape x1 is over x2.")
betainc = _native("betainc", 3, "The chance that a beta variate with x1 and x2 is under x3.")
betaincc = _native("betaincc", 3, "The chance that a beta variate with x1 and x2 is over x3.")
stdtr = _native("stdtr", 2, "The chance that Student's t with x1 degrees of freedom is under x2.")
chdtr = composed(
    "chdtr",
    2,
    lambda v, x: gammainc(v / 2, x / 2),
    "The chance that a chi-square with x1 degrees of freedom is under x2.",
)
chdtrc = composed(
    "chdtrc",
    2,
    lambda v, x: gammaincc(v / 2, x / 2),
    "The chance that a chi-square with x1 degrees of freedom is over x2.",
)
pdtr = composed(
    "pdtr",
    2,
    functools.partial(_poisson_tail, "gammaincc"),
    "The chance that a Poisson count with mean x2 is at most x1.",
)
pdtrc = composed(
    "pdtrc",
    2,
    functools.partial(_poisson_tail, "gammainc"),
    "The chance that a Poisson count with mean x2 is over x1.",
)

j0 = _native("j0", 1, "Bessel's J of order 0, which is 1 at 0 and then oscillates.")
j1 = _native("j1", 1, "Bessel's J of order 1, which is minus the slope of `j0`.")
y0 = _native("y0", 1, "Bessel's Y of order 0, which falls to -inf as x nears 0.")
y1 = _native("y1", 1, "Bessel's Y of order 1, which is minus the slope of `y0`.")
i0 = _native("i0", 1, "The growing modified Bessel function of order 0.")
i1 = _native("i1", 1, "The growing modified Bessel function of order 1.")
i0e = _native("i0e", 1, "i0(x) * exp(-abs(x)), which does not overflow.")
i1e = _native("i1e", 1, "i1(x) * exp(-abs(x)), which does not overflow.")
k0 = _native("k0", 1, "The decaying modified Bessel function of order 0.")
k1 = _native("k1", 1, "The decaying modified Bessel function of order 1.")
k0e = _native("k0e", 1, "k0(x) * exp(x), which does not underflow.")
k1e = _native("k1e", 1, "k1(x) * exp(x), which does not underflow.")
ellipk = _native("ellipk", 1, "The complete elliptic integral of the first kind, of parameter x.")
ellipe = _native("ellipe", 1, "The complete elliptic integral of the second kind, of parameter x.")

expit = composed("expit", 1, _core.expit, "The sigmoid, 1 / (1 + exp(-x)).")
logit = _native("logit", 1, "The inverse of expit: log(x / (1 - x)).")
log_expit = _native("log_expit", 1, "The logarithm of expit, accurate on both sides.")
xlogy = _native("xlogy", 2, "x1 * log(x2), but 0 where x1 is.")
xlog1py = _native("xlog1py", 2, "x1 * log1p(x2), but 0 where x1 is.")
entr = _native("entr", 1, "A term of the entropy, -x * log(x). It is -inf for negative x.")
rel_entr = _native("rel_entr", 2, "A term of the relative entropy, x1 * log(x1 / x2).")
kl_div = _native("kl_div", 2, "rel_entr(x1, x2) - x1 + x2, which is never negative.")
huber = _native("huber", 2, "A loss of x2, which is x2**2 / 2 up to x1 and then goes on in a line.")
pseudo_huber = _native("pseudo_huber", 2, "A smooth form of huber.")
boxcox = _native("boxcox", 2, "(x1**x2 - 1) / x2, or log(x1) where x2 is 0.")
boxcox1p = _native("boxcox1p", 2, "boxcox(1 + x1, x2), accurate for small x1.")
inv_boxcox = _native("inv_boxcox", 2, "The inverse of boxcox in x1.")
inv_boxcox1p = _native("inv_boxcox1p", 2, "The inverse of boxcox1p in x1.")
exprel = _native("exprel", 1, "(exp(x) - 1) / x, which is 1 at 0.")
cbrt = composed("cbrt", 1, _core.cbrt, "The real cube root.")
exp2 = composed("exp2", 1, _core.exp2, "2**x.")
exp10 = composed("exp10", 1, lambda x: 10**x, "10**x.")
expm1 = composed("expm1", 1, _core.expm1, "exp(x) - 1, accurate near 0.")
log1p = composed("log1p", 1, _core.log1p, "log(1 + x), accurate near 0.")


def softplus(x: ArrayLike, **kwargs: Any) -> Any:
    """log(1 + exp(x)), which does not overflow. It takes a ufunc's keywords."""
    return _softplus(x, **kwargs)


_softplus = composed("softplus", 1, lambda x: 0 - log_expit(-x), "")


def sinc(x: ArrayLike) -> Array:
    """sin(pi * x) / (pi * x), which is 1 at 0."""
    return kiln.sinc(x)


def zeta(x: ArrayLike, q: ArrayLike = None, out: Any = None) -> Any:
    """The sum of (k + q)**-x for k from 0. Without `q` it is Riemann's function, of any real x."""
    name, given = ("riemann_zeta", (x,)) if q is None else ("hurwitz_zeta", (x, q))
    if kiln.iscomplexobj(x):
        return delivered(as_array(_rest_of_scipy.run("special", "zeta", "complex x", *given)), out)
    return delivered(_formula(name, *floats("zeta", *given)), out)


def polygamma(n: ArrayLike, x: ArrayLike) -> Array:
    """Derivative number `n` of digamma."""
    if isinstance(n, int) and 0 <= n <= 30:
        higher: Array = psi(x) if n == 0 else (-1.0) ** (n + 1) * math.factorial(n) * zeta(n + 1, x)
        return higher
    n, x = floats("polygamma", n, x)
    return _core.where(n == 0, psi(x), (-1) ** (n + 1) * gamma(n + 1) * zeta(n + 1, x))


def multigammaln(a: ArrayLike, d: int) -> Array:
    """The logarithm of the multivariate gamma function of dimension `d`."""
    if np.ndim(d) > 0 or d != int(d):
        raise ValueError(f"d is {d}, but must be an integer")
    (x,) = floats("multigammaln", a)
    if (x <= (d - 1) / 2).any():
        raise ValueError(f"a is {a}, but must be above (d - 1) / 2, which is {(d - 1) / 2}")
    halves = _core.iota((int(d),), x.dtype, x.device) / 2
    total: Array = gammaln(x[..., None] - halves).sum(axis=-1)
    return total + d * (d - 1) / 4 * math.log(math.pi)
