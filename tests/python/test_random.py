"""kiln.random, against the distributions themselves and NumPy's rules for parameters."""

import unittest

import numpy as np
from scipy import stats

import kiln
from support import INTEGERS, launches_of

COUNT = 20_000


class Random(unittest.TestCase):
    def setUp(self):
        self.random = kiln.random.default_rng(7)

    def assert_follows(self, draws, distribution):
        self.assertGreater(stats.kstest(np.asarray(draws).ravel(), distribution).pvalue, 1e-4)

    def test_each_element_has_its_own_draw(self):
        first, second = np.linspace(-9, 9, 200)[:, None], np.linspace(10, 30, 100)
        for given in (kiln.asarray, np.asarray, np.ndarray.tolist):
            draws = self.random.normal(given(first), given(second))
            self.assert_follows((np.asarray(draws) - first) / second, "norm")
            draws = self.random.uniform(given(first), given(second))
            self.assert_follows((np.asarray(draws) - first) / (second - first), "uniform")

    def test_shapes_types_and_mistakes_are_numpys(self):
        calls = """
        normal(a([1, 2]), 1, (3, 2)); normal(0, a([[1], [2]])); normal(a([1, 2]), 1, (3, 1))
        normal(a([1, 2]), 1, ()); normal(a([1, 2]), a([1, 2, 3])); normal(0, -1); normal(1j)
        normal(0, a([1, -1])); normal(a([1j])); normal(a([], "f4")); normal(size=None); random(None)
        uniform(a([0, 1], "f4"), 2); uniform(1, 0); uniform(a([0, 2]), 1); uniform(0, np.inf)
        uniform(0, a([np.nan])); uniform(-1e308, 1e308); uniform(size=-1); uniform(np.int8(1), 1)
        integers(a([1, 2])); integers(a([[0], [1]]), a([2, 3, 4], "u1"), dtype="i2"); integers(0)
        integers(a([0, 5]), 5); integers(0, 257, dtype="u1"); integers(-1, 5, dtype="u8")
        integers(0, a([129]), dtype="i1"); integers(a([-1]), 5, dtype="u4"); integers(2, dtype="f4")
        integers(2, size=3, dtype=bool); integers(3, dtype=bool); integers(5, 5, endpoint=True)
        integers(0, 2**63 + 1); integers(0, [2**64, 5], dtype="u8"); integers(a([1, 2]), 5, 3)
        integers(0, a([2**63], "u8")); integers(a([0], "i1"), a([127], "i1"), endpoint=True)
        permutation(0); permutation(a([[1.5, 2]]), 1); permutation([1, 2], 1); permutation(a([]))
        """

        def outcome(xp, call):
            try:
                result = eval(f"r.{call}", {"r": xp.random.default_rng(1), "a": array, "np": np})
            except (ValueError, TypeError, OverflowError) as error:
                return type(error)
            return np.shape(result), np.asarray(result).dtype

        for call in calls.strip().replace("\n", ";").split(";"):
            outcomes = []
            for xp in (kiln, np):

                def array(values, dtype=None, xp=xp):
                    return xp.asarray(values, dtype=dtype)

                outcomes.append(outcome(xp, call.strip()))
            self.assertEqual(*outcomes, call)

    def test_narrow_parameters_do_not_wrap(self):
        low, high = (kiln.full(COUNT, end, dtype="int8") for end in (-100, 100))
        self.assert_follows(self.random.uniform(low, high), stats.uniform(-100, 200).cdf)
        halves = self.random.uniform(-6e4, 6e4, 1000, "float16")
        self.assertEqual(halves.dtype, "float16")
        self.assert_follows(halves.astype("float64"), stats.uniform(-6e4, 12e4).cdf)

    def test_integers_are_even_on_wide_ranges(self):
        for low, high, dtype in (
            (0, 3 << 62, "uint64"),
            (0, 2**64, "uint64"),
            (5, 2**63 + 2**61, "uint64"),
            (0, 3 << 61, "int64"),
            (-(2**63), 2**62, "int64"),
            (-(2**63), 2**63, "int64"),
            (0, 3 << 30, "uint32"),
        ):
            for bounds in ((low, high), ([low] * COUNT, [high])):
                draws = self.random.integers(*bounds, COUNT, dtype).tolist()
                self.assertGreater(len(set(draws)), COUNT - 3)
                self.assert_follows([(draw - low) / (high - low) for draw in draws], "uniform")

    def test_integers_reach_both_ends_of_every_type(self):
        for dtype in INTEGERS:
            limits = np.iinfo(dtype)
            lows = np.array([limits.min, limits.max - 2], dtype)
            draws = self.random.integers(kiln.asarray(lows), lows + 2, (3000, 2), dtype, True)
            for column in (np.asarray(draws) - lows).T:
                counts = np.bincount(column.astype(int))
                self.assertEqual(len(counts), 3)
                self.assertGreater(stats.chisquare(counts).pvalue, 1e-4)

    def test_permutation_shuffles_a_copy(self):
        rows = np.arange(120).reshape(40, 3)
        for given in (kiln.asarray(rows), rows, rows.tolist()):
            shuffled = self.random.permutation(given).tolist()
            self.assertNotEqual(shuffled, rows.tolist())
            self.assertEqual(sorted(shuffled), rows.tolist())
            self.assertEqual(np.asarray(given).tolist(), rows.tolist())
        columns = self.random.permutation(kiln.asarray(rows.T), axis=-1)
        self.assertEqual(sorted(columns.T.tolist()), rows.tolist())
        self.assertEqual(self.random.permutation(kiln.asarray([9])).tolist(), [9])

    def test_plain_parameters_launch_nothing(self):
        random = self.random
        draws = (random.normal, random.uniform, random.integers)
        self.assertEqual(launches_of(lambda: [draw(1, 9, COUNT) for draw in draws]), 0)

    def test_a_gradient_reaches_the_parameters(self):
        def total(loc, scale):
            return kiln.random.default_rng(1).normal(loc, scale).sum()

        of_loc, of_scale = kiln.grad(total, (0, 1))(kiln.zeros(4), kiln.ones(4))
        self.assertEqual(of_loc.tolist(), [1] * 4)
        self.assertEqual(of_scale.tolist(), kiln.random.default_rng(1).standard_normal(4).tolist())
