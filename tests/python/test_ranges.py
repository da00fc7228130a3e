"""Values near the ends of their types' ranges, and operands of mixed types."""

import bisect
import itertools
import unittest

import numpy as np

import kiln
from support import INTEGERS, assert_same, compare, launches_of

SCALES = {
    "float16": (1e-4, 1, 5e3),
    "float32": (1e-37, 1e-25, 1e-19, 1e-10, 1, 1e10, 5e18, 1e25, 1e37),
    "complex64": (1e-30, 1, 1e30),
    "float64": (1e-306, 1e-200, 1e-155, 1e-135, 1, 1e150, 1e200, 1e306),
    "complex128": (1e-200, 1, 1e200),
}


def samples(shape):
    """Each array, the same in doubles near 1, and the power of two between them."""
    random = np.random.default_rng(3)
    for dtype, scales in SCALES.items():
        for scale in scales:
            unit = 2.0 ** np.round(np.log2(scale))
            values = random.uniform(-1, 1, shape)
            if np.dtype(dtype).kind == "c":
                values = values + 1j * random.uniform(-1, 1, shape)
            x = (values * unit).astype(dtype)
            yield kiln.asarray(x), x.astype(values.dtype) / unit, unit


class Steps(unittest.TestCase):
    def test_linspace_takes_any_ends(self):
        ends = [
            (np.array(200, "uint8"), np.array(10, "uint8")),
            (np.int16(-30000), np.int16(30000)),
            (np.array([0.1, 10, 20]), 1),
            (np.array([[1], [-100]], "int8"), np.array([100, 3, 127], "int8")),
            (np.array([0.3, 2], "float32"), 7.1),
            ([0, 1], (5, 9.5)),
            (False, np.array([True])),
            (1j, np.array([1, 2], "float32")),
            (0, 2**62),
        ]
        for pair, num, endpoint in itertools.product(ends, (0, 1, 3, 8), (True, False)):
            compare("linspace", *pair, num, endpoint=endpoint, reference=np, roundings=2)
        compare("linspace", np.array([-7, 9], "int8"), 100, 8, dtype="int16", reference=np)
        halves = kiln.linspace(np.float16(-6e4), np.float16(6e4), 3)
        assert_same(halves, np.float16([-6e4, 0, 6e4]))

    def test_arange(self):
        assert_same(
            kiln.arange(*kiln.asarray([200, 10], dtype="uint8"), -7), np.arange(200, 10, -7)
        )
        assert_same(kiln.arange(*np.int8([-100, 100, 90])), np.arange(-100, 100, 90))
        for ends in (
            (1, 2, 0.1),
            (1000.1, 1001, 0.003),
            (-3, 3, 1.5),
            (0, 1e-200, 1e200),
        ):
            for dtype in (None, "int32"):
                compare("arange", *ends, dtype=dtype, reference=np, roundings=0)


class MixedTypes(unittest.TestCase):
    def test_against_numpy(self):
        halves, square = np.float16([300, -300]), np.float32([[2, 1], [1, 3]])
        compare("vecdot", halves, abs(halves), reference=np)
        compare("linalg.solve", square, np.int8([1, 2]), reference=np)
        for order in ("fro", 1):
            compare("linalg.matrix_norm", square.astype("float16"), ord=order, reference=np)
        # Part of the product is subnormal.
        leads = np.diag([1e-200, 1e-120, 1e200, 1e120])
        compare("linalg.det", leads, reference=np, roundings=2000)


class Searches(unittest.TestCase):
    def test_integers_of_any_two_types_are_compared_exactly(self):
        edges = [0, 1, 127, 255, 2**31, 2**53 + 1, 2**60 + 1, 2**63 - 1, 2**63, 2**64 - 1]
        edges = sorted(
            {sign * edge + step for edge in edges for sign in (1, -1) for step in (0, 1)}
        )

        def inside(dtype):
            return [edge for edge in edges if np.iinfo(dtype).min <= edge <= np.iinfo(dtype).max]

        for first, second in itertools.product(INTEGERS, ("int8", "int64", "uint64", None)):
            members = inside(first)[::2]
            wanted = inside(second) if second else [*edges[::5], 2**80]
            line = kiln.asarray(members, dtype=first)

            def each(work, second=second, wanted=wanted):
                if second:
                    return work(kiln.asarray(wanted, dtype=second)).tolist()
                return [work(number).item() for number in wanted]

            with self.subTest(first=first, second=second):
                found = each(lambda x, line=line: kiln.isin(x, line))
                self.assertEqual(found, [number in members for number in wanted])
                for side, search in (("left", bisect.bisect_left), ("right", bisect.bisect_right)):
                    places = each(lambda x, a=line, side=side: kiln.searchsorted(a, x, side=side))
                    self.assertEqual(places, [search(members, number) for number in wanted])

    def test_a_number_is_not_rounded_to_the_arrays_type(self):
        line = np.float16([0.1, 2048, np.inf])
        for number in (0.1, 2049, 1e6):
            compare("isin", line, number, reference=np)
            compare("searchsorted", line, number, side="right", reference=np)
        for number in (-1, 2**63):
            self.assertFalse(kiln.isin(kiln.asarray([0, 255], dtype="uint8"), number).any())


class Squares(unittest.TestCase):
    def assert_near(self, got, wanted, unit=1):
        tolerance = 4 * np.finfo(got.dtype).eps * (1 if got.dtype == "float16" else 4)
        np.testing.assert_allclose(np.asarray(got).astype(wanted.dtype) / unit, wanted, tolerance)

    def test_norms_and_deviations_are_right_wherever_they_fit(self):
        for (x, plain, unit), axis in itertools.product(samples((7, 13)), (None, 0, 1)):
            with self.subTest(dtype=x.dtype, unit=unit, axis=axis):
                for order in (2, 3, 7.5, -2):
                    wanted = np.linalg.vector_norm(plain, axis=axis, ord=order)
                    if wanted.min() * unit > np.finfo(x.dtype).tiny:
                        got = kiln.linalg.vector_norm(x, axis=axis, ord=order)
                        self.assert_near(got, wanted, unit)
                self.assert_near(x.std(axis, ddof=1), plain.std(axis, ddof=1), unit)

    def test_rows_of_different_sizes(self):
        sizes = np.float32([1e-44, 1e-30, 1, 1e30, 0, np.inf, np.nan])
        x = kiln.asarray(sizes[:, None] * np.float32([3, -4]))
        assert_same(np.linalg.norm(x, axis=1), sizes * 5)
        assert_same(x.std(1), np.where(np.isinf(sizes), np.nan, sizes * 3.5))

    def test_long_lines(self):
        for size in (1e-30, 1e30):
            plain = np.random.default_rng(1).normal(5, 1, 300_001)
            x = kiln.asarray(plain * size, dtype="float32")
            self.assert_near(kiln.linalg.vector_norm(x), np.linalg.norm(plain), size)
            self.assert_near(x.std(), plain.std(), size)

    def test_the_ends_of_the_range(self):
        for x in (
            np.float32([3e38, -3e38, -3e38]),
            np.float32([3e38] * 500 + [-3e38] * 500),
            np.float32([1e20] + [0] * 9999),
            np.float32([3.3e38] * 777),
            np.float32([1e30] * 7),
            np.float32([1e20, 1.00001e20, 1.00003e20]),
        ):
            self.assert_near(kiln.asarray(x).std(), x.std(dtype="float64"))
            with np.errstate(over="ignore"):
                self.assert_near(kiln.asarray(x).var(), np.float32(x.var(dtype="float64")))

    def test_they_read_their_rows_once(self):
        x = kiln.random.default_rng(0).random((300, 512), "float32").eval()
        self.assertEqual(launches_of(lambda: np.linalg.norm(x * 2, axis=1).eval()), 1)
        self.assertEqual(launches_of(lambda: (x * 2).std(1).eval()), 1)
        plain = launches_of(lambda: (x * x).sum().eval())
        self.assertLessEqual(launches_of(lambda: np.linalg.norm(x).eval()), plain)

    def test_gradients_do_not_depend_on_the_size(self):
        for x, plain, _ in samples(9):
            centred = plain - plain.mean()
            cubic = plain * abs(plain) / np.linalg.norm(plain, 3) ** 2
            for function, wanted in (
                (np.linalg.norm, plain / np.linalg.norm(plain)),
                (lambda x: np.linalg.norm(x, 3), cubic),
                (kiln.std, centred / plain.std() / 9),
            ):
                assert_same(kiln.grad(function)(x), wanted.astype(x.dtype), scale=1)
        beyond = kiln.grad(np.linalg.norm)(kiln.asarray([2.4e38, 3.2e38], dtype="float32"))
        assert_same(beyond, np.float32([0.6, 0.8]))
