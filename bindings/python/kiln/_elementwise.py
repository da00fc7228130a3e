"""NumPy's ufuncs that work on single elements, under all their names."""

from typing import Any

import numpy as np

from kiln import _core
from kiln._core import Array
from kiln._types import fitted
from kiln._ufunc import Function, ufunc


def _made(name: str, doc: str, function: Function | None = None) -> ufunc:
    model = getattr(np, name)
    work = function or getattr(_core, name)
    return ufunc(work, name, model.nin, model.nout, doc=doc, model=model)


def _conjugate(x: Any) -> Array:
    result = _core.conj(x)
    return _core.cast(result, "int8") if result.dtype == bool else result


def _float_power(x1: Any, x2: Any) -> Array:
    def widened(x: Any) -> Any:
        if type(x) is not Array:
            return complex(x) if isinstance(x, complex | np.complexfloating) else float(x)
        return _core.cast(x, fitted(np.promote_types(x.dtype, "float64"), x.device))

    return _core.pow(widened(x1), widened(x2))


def _divmod(x1: Any, x2: Any) -> tuple[Array, Array]:
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


def _frexp(x: Any) -> tuple[Array, Array]:
    exponent = _core.binary_exponent(x)
    return _core.ldexp(x, -exponent), exponent


def _modf(x: Any) -> tuple[Array, Array]:
    size = _core.fabs(x)
    whole = _core.floor(size)
    fraction = _core.where(_core.isinf(size), False, size - whole)
    return _core.copysign(fraction, x), _core.copysign(whole, x)


add = _made("add", "x1 + x2.")
subtract = _made("subtract", "x1 - x2.")
multiply = _made("multiply", "x1 * x2.")
divide = true_divide = _made("divide", "x1 / x2. Integers give floats.")
floor_divide = _made("floor_divide", "x1 // x2, the quotient rounded downwards.")
remainder = mod = _made("remainder", "x1 % x2, which has the sign of x2.")
fmod = _made("fmod", "What is left of x1 after dividing by x2. It has the sign of x1, as in C.")
divmod = _made("divmod", "Both x1 // x2 and x1 % x2.", _divmod)
power = pow = _made("power", "x1 ** x2.", _core.pow)
float_power = _made("float_power", "x1 ** x2, in double precision.", _float_power)
negative = _made("negative", "-x.")
positive = _made("positive", "+x, which is a copy.")
absolute = abs = _made("absolute", "The distance from 0, of real or complex numbers.", _core.abs)
fabs = _made("fabs", "The distance of a real number from 0, as a float.")
sign = _made("sign", "-1, 0 or 1. A complex number is divided by its size.")
heaviside = _made("heaviside", "0 where x1 is negative, 1 where it is positive, and x2 at 0.")
conjugate = conj = _made("conjugate", "Negates the imaginary part.", _conjugate)
square = _made("square", "x * x.")
sqrt = _made("sqrt", "The square root. That of a negative real number is NaN.")
cbrt = _made("cbrt", "The real cube root.")
reciprocal = _made("reciprocal", "1 / x, in the type of x.")
gcd = _made("gcd", "The greatest integer that divides both.")
lcm = _made("lcm", "The least integer that both divide, or 0 if either is 0.")

exp = _made("exp", "e ** x.")
exp2 = _made("exp2", "2 ** x.")
expm1 = _made("expm1", "exp(x) - 1, which stays accurate near 0.")
log = _made("log", "The logarithm to base e.")
log2 = _made("log2", "The logarithm to base 2.")
log10 = _made("log10", "The logarithm to base 10.")
log1p = _made("log1p", "log(1 + x), which stays accurate near 0.")
logaddexp = _made("logaddexp", "log(exp(x1) + exp(x2)), without overflow.")
logaddexp2 = _made("logaddexp2", "log2(2 ** x1 + 2 ** x2), without overflow.")

sin = _made("sin", "The sine of an angle in radians.")
cos = _made("cos", "The cosine of an angle in radians.")
tan = _made("tan", "The tangent of an angle in radians.")
arcsin = asin = _made("arcsin", "The angle from -pi/2 to pi/2 that has this sine.", _core.asin)
arccos = acos = _made("arccos", "The angle from 0 to pi that has this cosine.", _core.acos)
arctan = atan = _made("arctan", "The angle from -pi/2 to pi/2 that has this tangent.", _core.atan)
arctan2 = atan2 = _made("arctan2", "The angle of the point (x2, x1), from -pi to pi.", _core.atan2)
hypot = _made("hypot", "sqrt(x1 ** 2 + x2 ** 2), without overflow.")
sinh = _made("sinh", "The hyperbolic sine.")
cosh = _made("cosh", "The hyperbolic cosine.")
tanh = _made("tanh", "The hyperbolic tangent.")
arcsinh = asinh = _made("arcsinh", "The inverse of sinh.", _core.asinh)
arccosh = acosh = _made("arccosh", "The inverse of cosh that is not negative.", _core.acosh)
arctanh = atanh = _made("arctanh", "The inverse of tanh.", _core.atanh)
deg2rad = _made("deg2rad", "An angle in degrees, as radians.")
rad2deg = _made("rad2deg", "An angle in radians, as degrees.")
radians = _made("radians", "The same as deg2rad.", _core.deg2rad)
degrees = _made("degrees", "The same as rad2deg.", _core.rad2deg)

bitwise_and = _made("bitwise_and", "x1 & x2.")
bitwise_or = _made("bitwise_or", "x1 | x2.")
bitwise_xor = _made("bitwise_xor", "x1 ^ x2.")
invert = bitwise_invert = bitwise_not = _made("invert", "~x.", _core.bitwise_invert)
left_shift = bitwise_left_shift = _made("left_shift", "x1 << x2.", _core.bitwise_left_shift)
right_shift = bitwise_right_shift = _made("right_shift", "x1 >> x2.", _core.bitwise_right_shift)
bitwise_count = _made("bitwise_count", "How many bits of abs(x) are set, as uint8.")

equal = _made("equal", "x1 == x2.")
not_equal = _made("not_equal", "x1 != x2.")
less = _made("less", "x1 < x2. Complex numbers go by their real parts first.")
less_equal = _made("less_equal", "x1 <= x2. Complex numbers go by their real parts first.")
greater = _made("greater", "x1 > x2. Complex numbers go by their real parts first.")
greater_equal = _made("greater_equal", "x1 >= x2. Complex numbers go by their real parts first.")
logical_and = _made("logical_and", "Whether neither is zero.")
logical_or = _made("logical_or", "Whether either is not zero.")
logical_xor = _made("logical_xor", "Whether exactly one is zero.")
logical_not = _made("logical_not", "Whether it is zero.")
maximum = _made("maximum", "The greater of the two, or NaN if either is.")
minimum = _made("minimum", "The lesser of the two, or NaN if either is.")
fmax = _made("fmax", "The greater of the two. NaN is passed over.")
fmin = _made("fmin", "The lesser of the two. NaN is passed over.")

isfinite = _made("isfinite", "Whether it is neither infinite nor NaN.")
isinf = _made("isinf", "Whether it is infinite, with either sign.")
isnan = _made("isnan", "Whether it is NaN.")
signbit = _made("signbit", "Whether its sign is minus, as that of -0.0 is.")
copysign = _made("copysign", "The size of x1, with the sign of x2.")
nextafter = _made("nextafter", "The float next to x1, on the side of x2.")
spacing = _made("spacing", "The step from x to the next float away from 0.")
ldexp = _made("ldexp", "x1 * 2 ** x2, for an integer x2.")
frexp = _made("frexp", "A fraction of size 0.5 up to 1, and the exponent for ldexp.", _frexp)
modf = _made("modf", "The fraction and the whole part, both with the sign of x.", _modf)
floor = _made("floor", "Rounds downwards.")
ceil = _made("ceil", "Rounds upwards.")
trunc = _made("trunc", "Rounds towards 0.")
rint = _made("rint", "Rounds to the nearest whole float, and halves to an even one.")

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan",
    "arctan2", "arctanh", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_count",
    "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift",
    "bitwise_xor", "cbrt", "ceil", "conj", "conjugate", "copysign", "cos", "cosh", "deg2rad",
    "degrees", "divide", "divmod", "equal", "exp", "exp2", "expm1", "fabs", "float_power", "floor",
    "floor_divide", "fmax", "fmin", "fmod", "frexp", "gcd", "greater", "greater_equal", "heaviside",
    "hypot", "invert", "isfinite", "isinf", "isnan", "lcm", "ldexp", "left_shift", "less",
    "less_equal", "log", "log1p", "log2", "log10", "logaddexp", "logaddexp2", "logical_and",
    "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "mod", "modf", "multiply",
    "negative", "nextafter", "not_equal", "positive", "pow", "power", "rad2deg", "radians",
    "reciprocal", "remainder", "right_shift", "rint", "sign", "signbit", "sin", "sinh", "spacing",
    "sqrt", "square", "subtract", "tan", "tanh", "true_divide", "trunc",
]  # fmt: skip
