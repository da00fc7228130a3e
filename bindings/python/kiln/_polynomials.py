"""Polynomials, as vectors of coefficients from the highest power down."""

import operator
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from kiln import _core, linalg
from kiln._arguments import ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array, cast, join, reshape
from kiln._correlation import convolve
from kiln._reductions import inexact_type
from kiln._sorting import sort
from kiln._types import default_dtype, fitted, is_ml_type, kind_of, widened

__all__ = [
    "poly", "poly1d", "polyadd", "polyder", "polydiv", "polyfit", "polyint", "polymul", "polysub",
    "polyval", "roots",
]  # fmt: skip


def _is_polynomial(p: Any) -> bool:
    return isinstance(p, poly1d | np.poly1d)


def _coefficients(*polynomials: Any) -> list[Array]:
    arrays = as_arrays(*(p.coeffs if _is_polynomial(p) else p for p in polynomials))
    return [x if x.ndim else x[None] for x in arrays]


def _like(result: Array, *models: Any) -> Any:
    return poly1d(result) if any(map(_is_polynomial, models)) else result


def _zeros(count: int, model: Array) -> Array:
    return _core.constant(count, 0, model.dtype, model.device)


def _padded(p: Array, length: int) -> Array:
    return p if len(p) >= length else join([_zeros(length - len(p), p), p], 0)


def _from_first(p: Array, is_wanted: Array) -> Array:
    """The coefficients from the first that is wanted, or else the last alone."""
    places = _core.iota(len(p), "int64", p.device)
    return p[int(_core.min(_core.where(is_wanted, places, len(p) - 1))) :]


def _trimmed(p: Array) -> Array:
    if p.ndim > 1:
        raise ValueError(f"the coefficients have shape {p.shape}, but must have one axis")
    return _from_first(p, p != 0) if len(p) > 1 else _padded(p, 1)


def _powers(count: int, model: Array) -> Array:
    """From `count` down to 1, in the type of their products with the model."""
    dtype = fitted(np.promote_types(model.dtype, "int64"), model.device)
    return cast(count - _core.iota(count, "int64", model.device), dtype)


def polyval(p: ArrayLike, x: ArrayLike) -> Any:
    """The value of the polynomial at each of `x`, by Horner's rule. A poly1d is substituted."""
    value: Any
    if _is_polynomial(x):
        x, value = poly1d(x), 0
        p = _coefficients(p, x)[0]
    else:
        p = p.coeffs if _is_polynomial(p) else p
        x = as_array(x, device_of(p))
        p, value = as_array(p, x.device), _core.constant(x.shape, 0, x.dtype, x.device)
    for coefficient in p:
        value = x * value + coefficient
    return value


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The sum of two polynomials."""
    a, b = _coefficients(a1, a2)
    return _like(_padded(a, len(b)) + _padded(b, len(a)), a1, a2)


def polysub(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The first polynomial less the second."""
    a, b = _coefficients(a1, a2)
    return _like(_padded(a, len(b)) - _padded(b, len(a)), a1, a2)


def polymul(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The product of two polynomials, without their leading zeros."""
    a, b = _coefficients(a1, a2)
    return _like(convolve(_trimmed(a), _trimmed(b)), a1, a2)


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Any, Any]:
    """The quotient and the remainder, which loses any leading coefficients within 1e-8 of 0."""
    dividend, divisor = (cast(p, inexact_type(p)) for p in _coefficients(u, v))
    rest = cast(dividend, np.promote_types(dividend.dtype, divisor.dtype)).copy()
    steps = len(rest) - len(divisor) + 1
    quotient, scale = _zeros(max(steps, 1), rest), 1 / divisor[0]
    for step in range(steps):
        quotient[step] = scale * rest[step]
        rest[step : step + len(divisor)] -= quotient[step] * divisor
    return _like(quotient, u, v), _like(_from_first(rest, ~(abs(rest) <= 1e-8)), u, v)


def _times(m: int) -> range:
    if m < 0:
        raise ValueError(f"m is {m}, but must not be negative")
    return range(int(m))


def polyder(p: ArrayLike, m: int = 1) -> Any:
    """The derivative of order `m`."""
    (result,) = _coefficients(p)
    for _ in _times(m):
        result = result[:-1] * _powers(max(len(result) - 1, 0), result)
    return _like(result, p)


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike = None) -> Any:
    """The integral, `m` times over. `k` is the constant for all of them, or has one for each."""
    steps = _times(m)
    result, constants = _coefficients(p, 0.0 if k is None else k)
    if len(constants) == 1 and m > 1:
        constants = _core.broadcast_to(constants * 1.0, len(steps))
    if len(constants) < m:
        raise ValueError(f"k has {len(constants)} constants, but m is {m}")
    for step in steps:
        result = join([result / _powers(len(result), result), constants[step : step + 1]], 0)
    return _like(result, p)


def poly(seq_of_zeros: ArrayLike) -> Any:
    """The polynomial with these roots and a first coefficient of 1. A matrix gives its own."""
    (zeros,) = _coefficients(seq_of_zeros)
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] > 0:
        zeros = linalg.eigvals(zeros)
    elif zeros.ndim != 1:
        raise ValueError(f"seq_of_zeros has shape {zeros.shape}, but must be a vector or square")
    if zeros.size == 0:
        return 1.0
    zeros = cast(zeros, "float64" if zeros.itemsize < 4 else inexact_type(zeros))
    result = _zeros(1 + len(zeros), zeros)
    result[0] = 1
    for count, root in enumerate(zeros, 1):
        result[1 : count + 1] -= root * result[:count]
    are_paired = zeros.dtype.kind == "c" and _core.all(sort(zeros) == sort(_core.conj(zeros)))
    return _core.real(result).copy() if are_paired else result


def roots(p: ArrayLike) -> Array:
    """The zeros of the polynomial, which are the eigenvalues of its companion matrix."""
    whole = _trimmed(_coefficients(p)[0])
    core = _trimmed(whole[::-1])[::-1]
    degree, device = len(core) - 1, core.device
    if degree == 0:
        return _core.constant(len(whole) - 1, 0, default_dtype("f", device), device)
    core = cast(core, inexact_type(core))
    places = _core.iota(degree, "int64", device)
    below = cast(places[:-1, None] == places, core.dtype)
    found: Array = linalg.eigvals(join([(-core[1:] / core[0])[None], below], 0))
    return join([found, _zeros(len(whole) - len(core), found)], 0)


def _check_samples(x: Array, y: Array, w: Array | None) -> None:
    if x.ndim != 1 or x.size == 0:
        raise TypeError(f"x has shape {x.shape}, but must be a vector that is not empty")
    if y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(f"y has shape {y.shape}, but must have {len(x)} elements or rows")
    if w is not None and w.shape != x.shape:
        raise TypeError(f"w has shape {w.shape}, but x has {x.shape}")


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial of this degree that fits `y`, or each of its columns, by least squares.

    `full` adds the residuals, rank, singular values and cutoff, or else `cov` the covariances.
    """
    if deg < 0:
        raise ValueError(f"deg is {deg}, but must not be negative")
    x, y = (cast(each, inexact_type(each)) for each in as_arrays(x, y))
    w = None if w is None else as_array(w, x.device)
    _check_samples(x, y, w)
    count = int(deg) + 1
    precision = widened(x.dtype) if is_ml_type(x.dtype) else x.dtype
    cutoff = len(x) * np.finfo(precision).eps if rcond is None else rcond
    x = cast(x, default_dtype(kind_of(x.dtype), x.device))
    powers = [_zeros(len(x), x) + 1]
    for _ in range(count - 1):
        powers.append(powers[-1] * x)
    design = join([power[None] for power in reversed(powers)], 0).T
    columns = (-1, *[1] * (y.ndim - 1))
    if w is not None:
        design, y = design * w[:, None], y * reshape(w, columns)
    # Columns of one length make the problem better conditioned.
    scale = _core.norms(design.eval(), 0, 2, False)
    design = design / scale
    scaled, residuals, rank, values = linalg.lstsq(design, y, float(cutoff))
    fitted = scaled / reshape(scale, columns)
    if full:
        return fitted, residuals, rank, values, cutoff
    if rank != count:
        warnings.warn("the fit may be poorly conditioned", np.exceptions.RankWarning, 2)
    if not cov:
        return fitted
    if cov != "unscaled" and len(x) <= count:
        raise ValueError(f"cov needs more than {count} points, but x has {len(x)}")
    spread = linalg.inv(design.T @ design) / (scale[:, None] * scale)
    factor = 1 if cov == "unscaled" else residuals / (len(x) - count)
    return fitted, (spread if y.ndim == 1 else spread[:, :, None]) * factor


def _is_number(x: Any) -> bool:
    return not _is_polynomial(x) and np.ndim(x) == 0


class poly1d:
    """A polynomial that can be called and used in arithmetic. `p[k]` is the coefficient of power k.

    It is made from its coefficients or, if `r` is true, from its roots.
    """

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, c_or_r: ArrayLike, r: bool = False, variable: str | None = None) -> None:
        self.variable: str = variable or (c_or_r.variable if _is_polynomial(c_or_r) else "x")
        self.coeffs = _trimmed(_coefficients(poly(c_or_r) if r else c_or_r)[0])

    @property
    def order(self) -> int:
        """The degree."""
        return len(self.coeffs) - 1

    @property
    def roots(self) -> Array:
        """Where it is zero."""
        return roots(self.coeffs)

    c = coef = coefficients = property(operator.attrgetter("coeffs"), doc="The same as `coeffs`.")
    o, r = order, roots

    def deriv(self, m: int = 1) -> "poly1d":
        """The derivative of order `m`."""
        return poly1d(polyder(self.coeffs, m))

    def integ(self, m: int = 1, k: ArrayLike = 0) -> "poly1d":
        """The integral, `m` times over, with the constants `k`."""
        return poly1d(polyint(self.coeffs, m, k))

    def __call__(self, val: ArrayLike) -> Any:
        return polyval(self.coeffs, val)

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Array:
        is_inside = 0 <= power <= self.order
        return self.coeffs[self.order - power] if is_inside else _zeros(1, self.coeffs)[0]

    def __setitem__(self, power: int, value: ArrayLike) -> None:
        if power < 0:
            raise ValueError(f"the power is {power}, but must not be negative")
        self.coeffs = _padded(self.coeffs, power + 1)
        self.coeffs[self.order - power] = value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.coeffs, dtype, copy=copy)

    def __repr__(self) -> str:
        return repr(np.poly1d(np.asarray(_core.stop_gradient(self.coeffs))))

    def __str__(self) -> str:
        shown = np.asarray(_core.stop_gradient(self.coeffs))
        return str(np.poly1d(shown, variable=self.variable))

    def __eq__(self, other: Any) -> bool:
        if not _is_polynomial(other):
            return NotImplemented
        return len(self) == len(other) and bool(_core.all(self.coeffs == other.coeffs))

    def __neg__(self) -> "poly1d":
        return poly1d(-self.coeffs)

    def __pos__(self) -> "poly1d":
        return self

    def __add__(self, other: ArrayLike) -> "poly1d":
        return poly1d(polyadd(self.coeffs, other))

    def __sub__(self, other: ArrayLike) -> "poly1d":
        return poly1d(polysub(self.coeffs, other))

    def __rsub__(self, other: ArrayLike) -> "poly1d":
        return poly1d(polysub(other, self.coeffs))

    def __mul__(self, other: ArrayLike) -> "poly1d":
        return poly1d(self.coeffs * other if _is_number(other) else polymul(self.coeffs, other))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: ArrayLike) -> Any:
        return poly1d(self.coeffs / other) if _is_number(other) else polydiv(self, other)

    def __rtruediv__(self, other: ArrayLike) -> Any:
        return poly1d(other / self.coeffs) if _is_number(other) else polydiv(other, self)

    def __pow__(self, exponent: int) -> "poly1d":
        if int(exponent) != exponent or exponent < 0:
            raise ValueError(f"the exponent is {exponent}, but must be a whole number from 0 up")
        result = _core.constant(1, 1, "int64", self.coeffs.device)
        for _ in range(int(exponent)):
            result = convolve(self.coeffs, result)
        return poly1d(result)
