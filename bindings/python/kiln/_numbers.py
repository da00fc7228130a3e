"""Element-wise functions that are not ufuncs, and comparisons of whole arrays."""

import math
import operator
from typing import Any

import numpy as np

import kiln
from kiln import _core, _elementwise
from kiln._arguments import WEAK, ArrayLike, as_array, as_arrays, delivered, device_of
from kiln._core import Array, cast, where
from kiln._exchange import asarray
from kiln._types import as_wide, default_dtype, finfo, is_ml_type, kind_of, result_type
from kiln._ufunc import has_own_rules

__all__ = [
    "allclose", "angle", "around", "array_equal", "array_equiv", "clip", "fix", "i0", "imag",
    "isclose", "iscomplex", "iscomplexobj", "isneginf", "isposinf", "isreal", "isrealobj",
    "nan_to_num", "real", "real_if_close", "round", "sinc",
]  # fmt: skip


_UNTYPED = (*WEAK, type(None))


def _inexact(x: Array) -> Array:
    return x if kind_of(x.dtype) in "fc" else cast(x, default_dtype("f", x.device))


def clip(
    a: ArrayLike,
    a_min: ArrayLike = None,
    a_max: ArrayLike = None,
    out: Any = None,
    *,
    min: ArrayLike = None,
    max: ArrayLike = None,
    **kwargs: Any,
) -> Array:
    """Moves each element into the range between two bounds. None is no bound, and NaN spreads.

    Other keywords are those of a ufunc.
    """
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        raise ValueError("the bounds are a_min and a_max, or else min and max, but not both")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if type(a) is not Array and has_own_rules(a) and out is None:
        return a.clip(low, high, **kwargs)  # type: ignore[no-any-return]
    x = a if type(a) is Array else as_array(a, device_of(low, high, out))
    if x.dtype.kind in "iu" and int in (type(low), type(high)):
        # An int need only fit the type that the other bound leads to.
        others = [as_array(each, x.device) for each in (low, high) if type(each) not in _UNTYPED]
        limits, x = np.iinfo(x.dtype), cast(x, result_type(x, *others))
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    raised = x if low is None else _elementwise.maximum(x, low)
    if high is None and low is not None and out is None and not kwargs:
        return raised
    result: Array = _elementwise.minimum(raised, raised if high is None else high, out, **kwargs)
    return result


def round(a: ArrayLike, decimals: int = 0, out: Any = None) -> Array:
    """Rounds to so many decimal places, or tens if it is negative. Halves go to even digits."""
    if type(a) is not Array and has_own_rules(a) and out is None:
        return a.round(decimals)  # type: ignore[no-any-return]
    x, decimals = as_array(a), operator.index(decimals)
    if x.dtype.kind == "b":
        x = cast(x, "float16")
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "iu"):
        return delivered(_core.round(x), out)
    if x.dtype.kind == "c":
        return delivered(_core.make_complex(round(x.real, decimals), round(x.imag, decimals)), out)
    scale = 10.0 ** abs(decimals) if abs(decimals) <= 308 else math.inf
    y = as_wide(x) if is_ml_type(x.dtype) else x
    rounded = _core.round(y * scale) / scale if decimals > 0 else _core.round(y / scale) * scale
    return delivered(cast(rounded, x.dtype), out)


around = round


def fix(x: ArrayLike, out: Any = None) -> Array:
    """Rounds towards 0."""
    result: Array = _elementwise.trunc(x, out)
    return result


def nan_to_num(
    x: ArrayLike,
    copy: bool | None = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike = None,
    neginf: ArrayLike = None,
) -> Array:
    """Replaces NaN and the infinities, by default with 0 and the largest floats of the type."""

    def mended(part: Array) -> Array:
        largest = finfo(part.dtype).max
        high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
        bounded = where(part == math.inf, high, where(part == -math.inf, low, part))
        return cast(where(_core.isnan(part), nan, bounded), part.dtype)

    given = as_array(x)
    if given.dtype.kind == "c":
        result = _core.make_complex(mended(given.real), mended(given.imag))
    else:
        result = mended(given) if kind_of(given.dtype) == "f" else cast(given, given.dtype)
    changes = not copy and isinstance(x, Array | np.ndarray) and not _core.is_scalar(given)
    return delivered(result, x) if changes else result if result.ndim > 0 else result[()]


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
) -> Array:
    """Whether each `a` lies within `atol + rtol * abs(b)` of its `b`. Infinities must be equal."""
    device = device_of(a, b, rtol, atol)
    x = a if type(a) in WEAK and type(b) not in WEAK else as_array(a, device)
    y = b * 1.0 if type(b) in WEAK else _inexact(as_array(b, device))
    if type(x) is Array and not x.device.has_doubles:
        x = _inexact(x)
    rtol, atol = (each if type(each) in WEAK else as_array(each, device) for each in (rtol, atol))
    close = ((abs(x - y) <= atol + rtol * abs(y)) & (y - y == 0)) | (x == y)
    result: Array = close | ((x != x) & (y != y)) if equal_nan else close
    return result


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
) -> bool:
    """Whether `isclose` holds everywhere. It waits for the device."""
    return bool(_core.all(isclose(a, b, rtol, atol, equal_nan)))


def _as_pair(a1: ArrayLike, a2: ArrayLike) -> list[Array] | None:
    """None if either is a ragged list, or None itself."""
    try:
        return None if a1 is None or a2 is None else as_arrays(a1, a2)
    except ValueError:
        return None


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are the same. It waits for the device."""
    if (pair := _as_pair(a1, a2)) is None:
        return a1 is None and a2 is None
    x, y = pair
    if x.shape != y.shape:
        return False
    return bool(_core.all((x == y) | ((x != x) & (y != y)) if equal_nan else x == y))


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether two arrays can be broadcast together, and are then equal."""
    if (pair := _as_pair(a1, a2)) is None:
        return a1 is None and a2 is None
    x, y = pair
    extents = zip(x.shape[::-1], y.shape[::-1], strict=False)
    return all(m == n or 1 in (m, n) for m, n in extents) and bool(_core.all(x == y))


def real(val: ArrayLike) -> Array:
    """The real parts, as a view."""
    return _core.real(val if type(val) is Array else as_array(val)[()])


def imag(val: ArrayLike) -> Array:
    """The imaginary parts, as a view. Those of a real array are read-only zeros."""
    return _core.imag(val if type(val) is Array else as_array(val)[()])


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The angle from the positive real axis, from -pi to pi, or else in degrees."""
    x = as_array(z)
    radians = _core.atan2(x.imag, x.real) if x.dtype.kind == "c" else _core.atan2(0, x)
    return radians * (180 / math.pi) if deg else radians


def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """The real parts, if every imaginary one is under `tol` roundings. Otherwise the array.

    A `tol` of 1 or less is the bound itself. It waits for the device.
    """
    x = asarray(a)
    if x.dtype.kind != "c":
        return x
    bound = tol * float(np.finfo(x.dtype).eps) if tol > 1 else tol
    return x.real if _core.all(abs(x.imag) < bound) else x


def isreal(x: ArrayLike) -> Array:
    """Whether each imaginary part is 0."""
    return imag(x) == 0


def iscomplex(x: ArrayLike) -> Array:
    """Whether each imaginary part is other than 0."""
    return imag(x) != 0


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the type is a complex one, whatever the values."""
    if type(x) is Array or _core.device_within(x):
        return as_array(x).dtype.kind == "c"
    return np.iscomplexobj(x)


def isrealobj(x: ArrayLike) -> bool:
    """Whether the type is not a complex one."""
    return not iscomplexobj(x)


def _is_infinity(x: Array, infinity: float, out: Any) -> Any:
    if x.dtype.kind == "c":
        raise TypeError(f"x is {x.dtype}, whose infinities have no sign")
    return _elementwise.equal(_inexact(x), infinity, out)


def isposinf(x: ArrayLike, out: Any = None) -> Array:
    """Whether each element is the positive infinity."""
    result: Array = _is_infinity(as_array(x), math.inf, out)
    return result


def isneginf(x: ArrayLike, out: Any = None) -> Array:
    """Whether each element is the negative infinity."""
    result: Array = _is_infinity(as_array(x), -math.inf, out)
    return result


def sinc(x: ArrayLike) -> Array:
    """sin(pi * x) / (pi * x), which is 1 at 0."""
    turned = as_array(x) * math.pi
    return where(turned == 0, 1, _core.sin(turned) / turned)


def i0(x: ArrayLike) -> Array:
    """The modified Bessel function of the first kind, of order 0."""
    values = _inexact(as_array(x))
    if values.dtype.kind == "c":
        raise TypeError(f"x is {values.dtype}, but must be real")
    return cast(kiln.special.i0(values), values.dtype)
