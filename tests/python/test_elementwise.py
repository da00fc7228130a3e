import itertools
import operator
import unittest

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import (
    ALL,
    COMPLEX,
    EXAMPLES,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REAL_FLOATS,
    REALS,
    arrays,
    assert_same,
    compare,
    filled,
)

BITS = ["bool", *INTEGERS]
MATHS = "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan"
UNARY = {
    **dict.fromkeys([*MATHS.split(), "tanh", "reciprocal"], FLOATS),
    **dict.fromkeys(["abs", "conj", "isfinite", "isinf", "isnan", "negative"], NUMBERS),
    **dict.fromkeys(["positive", "real", "round", "sign", "square"], NUMBERS),
    **dict.fromkeys(["ceil", "floor", "trunc"], REALS),
    **{"bitwise_invert": BITS, "imag": COMPLEX, "logical_not": ["bool"], "signbit": REAL_FLOATS},
}
BINARY = {
    **dict.fromkeys(["add", "subtract", "multiply", "pow"], NUMBERS),
    **dict.fromkeys(["floor_divide", "remainder", "maximum", "minimum"], REALS),
    **dict.fromkeys(["less", "less_equal", "greater", "greater_equal"], REALS),
    **dict.fromkeys(["atan2", "copysign", "hypot", "logaddexp", "nextafter"], REAL_FLOATS),
    **dict.fromkeys(["bitwise_and", "bitwise_or", "bitwise_xor"], BITS),
    **dict.fromkeys(["bitwise_left_shift", "bitwise_right_shift"], INTEGERS),
    **dict.fromkeys(["logical_and", "logical_or", "logical_xor"], ("bool",)),
    **{"divide": FLOATS, "equal": ALL, "not_equal": ALL},
}
OPERATORS = "add sub mul truediv floordiv mod and_ or_ xor eq ne lt le gt ge".split()  # noqa: SIM905


def edges(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [limits.min, limits.min + 1, -7, -2, -1, 0, 1, 2, 3, 7, 64, limits.max]
        return np.array([value for value in values if value >= limits.min], dtype)
    if dtype.kind == "c":
        parts = [-2.5, -0.75, 1e-3, 0.3, 1.5]
        return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_normal, 1e-3, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 40, limits.max, np.inf]
    return np.array([*sizes, *np.negative(sizes), np.nan], dtype)


def sample(table):
    """Every pair of a function and a type or, in a run with few examples, a share of them."""
    pairs = [(name, dtype) for name, dtypes in table.items() for dtype in dtypes]
    return pairs[:: 1 if EXAMPLES >= 20 else 5]


def assert_same_zeros(got, wanted):
    got, wanted = np.asarray(got), np.asarray(wanted)
    if got.dtype.kind == "f":
        both = (got == 0) & (wanted == 0)
        np.testing.assert_array_equal(np.signbit(got[both]), np.signbit(wanted[both]))


class SpecialValues(unittest.TestCase):
    def test_functions_of_one_argument(self):
        for name, dtype in sample(UNARY):
            with self.subTest(name=name, dtype=dtype):
                # Near 0, NumPy loses the digits of a complex log1p.
                results = compare(name, edges(dtype), scale=name == "log1p" and dtype in COMPLEX)
                if name != "sign":
                    assert_same_zeros(*results)

    def test_functions_of_two_arguments(self):
        for name, dtype in sample(BINARY):
            a, b = edges(dtype)[:, None], edges(dtype)
            if dtype in INTEGERS and (name == "pow" or "shift" in name):
                b = b[b >= 0]
            roundings = {"nextafter": 0, "pow": 32}.get(name, 8)
            with self.subTest(name=name, dtype=dtype):
                scale = 1 if name == "logaddexp" else 0
                results = compare(name, a, b, roundings=roundings, scale=scale)
                if name not in ("maximum", "minimum"):
                    assert_same_zeros(*results)

    def test_half_precision(self):
        x = edges("float16")
        for name in ("sin", "round", "abs", "sign", "isnan"):
            compare(name, x, reference=np, roundings=1)
        for name in ("add", "divide", "remainder", "maximum", "copysign"):
            compare(name, x[:, None], x, reference=np, roundings=1)
        got, wanted = compare("nextafter", x[:, None], x, reference=np, roundings=0)
        self.assertEqual(got.dtype, wanted.dtype)


class Promotion(unittest.TestCase):
    @given(st.data(), st.sampled_from(sorted(BINARY)), hnp.mutually_broadcastable_shapes(
        num_shapes=2, max_dims=6, min_side=0, max_side=3
    ))  # fmt: skip
    def test_any_shapes_broadcast(self, data, name, shapes):
        dtype = data.draw(st.sampled_from(BINARY[name]))
        a, b = (data.draw(arrays([dtype], shape)) for shape in shapes.input_shapes)
        b = np.asarray(abs(b)) if dtype in INTEGERS else b
        a = np.asarray(a + (a == 0)) if name == "pow" else a
        compare(name, a, b, roundings=32, scale=1)

    def check(self, function, a, b):
        def work(_xp, a, b):
            return function(a, b)

        try:
            with np.errstate(all="ignore"):
                function(a, b)
        except (TypeError, OverflowError) as error:
            with self.assertRaises(TypeError if isinstance(error, TypeError) else OverflowError):
                function(*(kiln.asarray(x) if type(x) is np.ndarray else x for x in (a, b)))
        else:
            compare(work, a, b, reference=np)

    def test_every_pair_of_types_promotes_as_in_numpy(self):
        dtypes = [*ALL, "float16"]
        for first, second in itertools.product(dtypes, dtypes):
            a, b = np.ones(2, first), np.ones(2, second)
            for name in ("multiply", "divide", "pow", "equal"):
                got = getattr(kiln, name)(kiln.asarray(a), kiln.asarray(b))
                self.assertEqual(got.dtype, getattr(np, name)(a, b).dtype, (name, first, second))

    @given(
        arrays(["bool", *REALS], (7,), False),
        arrays(["bool", *REALS], (7,), False),
        st.sampled_from(OPERATORS),
    )
    def test_mixed_types(self, a, b, name):
        self.check(getattr(operator, name), a, b)

    @given(
        arrays(["bool", *REALS], (5,)),
        st.sampled_from([True, 3, -3, 300, 2**63, 0.5, np.float64(2), np.int8(3)]),
        st.sampled_from(OPERATORS),
    )
    def test_numbers_on_either_side(self, x, number, name):
        if x.dtype != bool or number != 2**63:
            self.check(getattr(operator, name), x, number)
            self.check(getattr(operator, name), number, x)

    def test_integers_compare_exactly(self):
        signed, unsigned = edges("int64")[:, None], np.array([0, 2**63 - 2, 2**63, 2**64 - 1], "u8")
        for function in (operator.lt, operator.eq, operator.ge):
            self.check(function, signed, unsigned)
            self.check(function, unsigned, signed)
            self.check(function, edges("uint8"), -1)
            self.check(function, 2**70, edges("int64"))

    def test_a_complex_number_keeps_the_precision(self):
        compare(lambda _xp, x: x * 2j, filled("float32", 3, 0))

    @given(arrays(["bool"], (2, 3)), arrays(ALL, (3,)), arrays(ALL, (2, 1)))
    def test_where(self, condition, a, b):
        compare("where", condition, a, b, reference=np)
        compare("where", condition, a, 2, reference=np)

    @given(arrays(REALS, is_tame=False), st.none() | st.integers(0, 2), st.none() | st.just(3))
    def test_clip(self, x, low, high):
        compare("clip", x, low, high)

    @given(arrays(["bool", *REALS]), st.sampled_from(ALL))
    def test_astype(self, x, dtype):
        compare("astype", np.asarray(abs(x)) if x.dtype.kind == "f" else x, np.dtype(dtype))


class InPlace(unittest.TestCase):
    def test_every_name_for_the_array_sees_it(self):
        x = alias = kiln.ones(3, dtype="float32")
        earlier = x + 1
        x *= kiln.asarray([1.0, 2, 3])
        x **= 2
        assert_same(alias, np.float32([1, 4, 9]))
        assert_same(earlier, np.float32([2, 2, 2]))

    def test_the_shape_and_kind_stay(self):
        x = kiln.arange(3)
        with self.assertRaisesRegex(TypeError, "float64.*int64"):
            x /= 2
        with self.assertRaisesRegex(ValueError, r"\(2, 3\).*\(3,\)"):
            x += kiln.ones((2, 3), dtype=int)
        assert_same(x, np.arange(3))
