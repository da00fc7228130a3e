"""Functions that give complex numbers where their real forms would give NaN.

The type of the result depends on the values, so each waits for the device.
"""

from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array
from kiln._types import complex64, default_dtype

__all__ = ["arccos", "arcsin", "arctanh", "log", "log2", "log10", "logn", "power", "sqrt"]


def _complex_if(is_outside: Array, x: Array) -> Array:
    if x.dtype.kind == "c" or not is_outside.any():
        return x
    is_narrow = x.dtype.char in "bBhHf"
    return _core.cast(x, complex64 if is_narrow else default_dtype("c", x.device))


def _for_negatives(x: ArrayLike) -> Array:
    given = as_array(x)
    return _complex_if(given < 0, given)


def _for_large(x: ArrayLike) -> Array:
    given = as_array(x)
    return _complex_if(abs(given) > 1, given)


def sqrt(x: ArrayLike) -> Array:
    """The square root, which is imaginary for a negative number."""
    return _core.sqrt(_for_negatives(x))


def log(x: ArrayLike) -> Array:
    """The logarithm to base e, which is complex for a negative number."""
    return _core.log(_for_negatives(x))


def log2(x: ArrayLike) -> Array:
    """The logarithm to base 2, which is complex for a negative number."""
    return _core.log2(_for_negatives(x))


def log10(x: ArrayLike) -> Array:
    """The logarithm to base 10, which is complex for a negative number."""
    return _core.log10(_for_negatives(x))


def logn(n: ArrayLike, x: ArrayLike) -> Array:
    """The logarithm of x to base n, which is complex if either is negative."""
    base, given = as_arrays(n, x)
    return log(given) / log(base)


def power(x: ArrayLike, p: ArrayLike) -> Array:
    """x ** p. A negative base makes it complex, and a negative exponent makes it a float."""
    base, exponent = as_arrays(x, p)
    if exponent.dtype.kind == "i" and (exponent < 0).any():
        exponent = exponent * 1.0
    return _for_negatives(base) ** exponent


def arcsin(x: ArrayLike) -> Array:
    """The inverse sine, which is complex beyond -1 and 1."""
    return _core.asin(_for_large(x))


def arccos(x: ArrayLike) -> Array:
    """The inverse cosine, which is complex beyond -1 and 1."""
    return _core.acos(_for_large(x))


def arctanh(x: ArrayLike) -> Array:
    """The inverse of tanh, which is complex beyond -1 and 1."""
    return _core.atanh(_for_large(x))
