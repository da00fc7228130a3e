"""Ufuncs and their methods, the other element-wise functions, and conversions."""

from collections.abc import Callable
from types import ModuleType

from functions.inputs import Inputs

Call = Callable[[ModuleType, Inputs], object]

# The inputs, and the functions that take them.
_PLAIN = {
    "x": """
        absolute fabs negative positive sign square reciprocal cbrt exp exp2 expm1 sin cos tan
        arctan sinh cosh tanh arcsinh deg2rad rad2deg isfinite isinf isnan signbit spacing frexp
        modf floor ceil trunc rint fix sinc i0 isposinf isneginf copy array
        asarray_chkfinite emath.sqrt
    """,
    "positive": "sqrt log log2 log10 log1p emath.log",
    "unit": "arcsin arccos arctanh",
    "gaps": "nan_to_num",
    "complex": "conjugate angle isreal iscomplex real_if_close absolute sqrt exp log tanh arccos",
    "integers": "invert bitwise_count",
    "mask": "logical_not",
    "matrix": "asfortranarray",
    "x y": """
        add subtract multiply divide floor_divide remainder fmod divmod heaviside logaddexp
        logaddexp2 arctan2 hypot equal not_equal less less_equal greater greater_equal maximum
        minimum fmax fmin copysign nextafter isclose allclose array_equal array_equiv vecdot
    """,
    "positive x": "power float_power",
    "x divisors": "ldexp",
    "integers divisors": "gcd lcm bitwise_and bitwise_or bitwise_xor left_shift right_shift",
    "mask mask": "logical_and logical_or logical_xor",
    "matrix short": "matvec",
    "short matrix": "vecmat",
    "matrix other_matrix": "matmul",
}


def _plain(name: str, inputs: list[str]) -> Call:
    def call(np: ModuleType, the: Inputs) -> object:
        module, _, function = name.rpartition(".")
        return getattr(np.emath if module else np, function)(*(getattr(the, x) for x in inputs))

    return call


CALLS: dict[str, Call] = {
    **{
        f"{name} (complex)" if inputs == "complex" else name: _plain(name, inputs.split())
        for inputs, names in _PLAIN.items()
        for name in names.split()
    },
    "arccosh": lambda np, the: np.arccosh(the.positive + 1),
    "clip": lambda np, the: np.clip(the.x, -1, 1),
    "round": lambda np, the: np.round(the.x, 2),
    "astype": lambda np, the: np.astype(the.x, np.float32),
    "copyto": lambda np, the: (np.copyto(the.x, the.y, where=the.mask), the.x),
    "add (out, where)": lambda np, the: np.add(the.x, 1, out=the.y, where=the.mask),
    "add.outer": lambda np, the: np.add.outer(the.short, the.short),
    "add.reduceat": lambda np, the: np.add.reduceat(the.x, np.arange(0, the.size, 10)),
    "add.at": lambda np, the: (np.add.at(the.x, the.indices, the.y), the.x),
    "maximum.at": lambda np, the: (np.maximum.at(the.x, the.indices, the.y), the.x),
    "maximum.accumulate": lambda np, the: np.maximum.accumulate(the.x),
    "logaddexp.reduce": lambda np, the: np.logaddexp.reduce(the.x),
    "logaddexp.accumulate": lambda np, the: np.logaddexp.accumulate(the.x),
    "bitwise_xor.reduce": lambda np, the: np.bitwise_xor.reduce(the.integers),
    "fmax.reduce": lambda np, the: np.fmax.reduce(the.gaps),
    "ndarray.byteswap": lambda np, the: the.x.byteswap(),
    "ndarray.tobytes": lambda np, the: the.x.tobytes(),
}
