"""Products of narrow types with the work before and after them, against NumPy's in f64."""

import itertools
import os
import unittest

import ml_dtypes
import numpy as np

import kiln
from support import launches_of

RANDOM = np.random.default_rng(6)
BF16 = ml_dtypes.bfloat16
DEVICE = kiln.empty(0).device
IS_EMULATED = os.environ.get("KILN_CPU_SCHEDULES") == "gpu"
# So many tiles that they fill the device.
BATCHES = 1 if "cpu" in str(DEVICE) else 66


def stored(x):
    own = kiln.asarray(x)
    kiln.eval(own)
    return own


def whole(*shape, dtype=BF16):
    """Their sums are exact in any order."""
    return RANDOM.integers(-9, 10, shape).astype(dtype)


def exact(a, b, dtype=None):
    return (a.astype("f8") @ b.astype("f8")).astype(dtype or a.dtype)


def assert_equal(got, wanted):
    assert got.dtype == wanted.dtype, (got.dtype, wanted.dtype)
    np.testing.assert_array_equal(np.asarray(got).astype("f8"), wanted.astype("f8"))


class Products(unittest.TestCase):
    def test_every_layout(self):
        sizes = [(256, 264, 256), (241, 83, 371), (250, 261, 124)]
        types = [(BF16, None), (np.float16, "f4"), (np.int8, "i4")]
        for number, (first, second) in enumerate(itertools.product([False, True], repeat=2)):
            for (rows, depth, columns), (dtype, result) in zip(
                sizes, types[number % 3 :] + types, strict=False
            ):
                with self.subTest(first=first, second=second, rows=rows, dtype=dtype):
                    a = whole(BATCHES, rows, depth, dtype=dtype)
                    b = whole(BATCHES, depth, columns, dtype=dtype)
                    x = stored(a.mT.copy()).mT if first else stored(a)
                    y = stored(b.mT.copy()).mT if second else stored(b)
                    assert_equal(kiln.matmul(x, y, dtype=result), exact(a, b, result))

    def test_slices_and_stretched_batches(self):
        a, b = whole(BATCHES, 1, 260, 320), whole(2, 320, 272)
        for start in 8, 3:
            part = np.s_[..., start : start + 250, start : start + 264]
            other = np.s_[..., start : start + 264, start : start + 256]
            assert_equal(stored(a)[part] @ stored(b)[other], exact(a[part], b[other]))

    def test_eight_bit_floats_are_summed_in_full(self):
        a, b = (whole(*shape, dtype=ml_dtypes.float8_e4m3fn) for shape in [(130, 999), (999, 70)])
        assert_equal(kiln.matmul(stored(a), stored(b), dtype="f4"), exact(a, b, "f4"))


class Epilogues(unittest.TestCase):
    def setUp(self):
        self.given = whole(2 * BATCHES, 125, 264), whole(264, 252), whole(252)
        self.x, self.w, self.bias = map(stored, self.given)
        self.product = exact(*self.given[:2])

    def evaluate_at_once(self, *arrays):
        launches = launches_of(lambda: kiln.eval(*arrays))
        if IS_EMULATED:
            self.assertEqual(launches, 1)

    def test_bias_activation_residual_and_cast(self):
        residual = whole(*self.product.shape, dtype="f4")
        own = stored(residual)
        got = own + kiln.maximum(self.x @ self.w + self.bias, 0).astype("f4") * 0.5
        self.evaluate_at_once(got)
        wanted = np.maximum(self.product + self.given[2], BF16(0)).astype("f4")
        assert_equal(got, residual + wanted * 0.5)

    def test_a_named_product_is_computed_once(self):
        product = self.x @ self.w
        first, second = product + self.bias, product > 0
        self.evaluate_at_once(first, second)
        self.assertEqual(launches_of(lambda: kiln.eval(product)), 0)
        assert_equal(product, self.product)
        assert_equal(first, self.product + self.given[2])
        assert_equal(second, self.product > 0)

    def test_other_uses(self):
        uses = [
            lambda y: y.reshape(-1, 63, 8) * 2,
            lambda y: y[:, ::-1] + y,
            lambda y: y.astype("f4").sum(-1),
            lambda y: y - y.max(-1, keepdims=True),
            lambda y: y.mT + y.mT,
            lambda y: y[None] + y[:2, None],
        ]
        for use in uses:
            assert_equal(use(self.x @ self.w), use(self.product))

    def test_two_products(self):
        got = (self.x @ self.w) * (self.x @ -self.w)
        assert_equal(got, self.product * -self.product)

    def test_operands_may_change_before_it_runs(self):
        wider = stored(np.pad(self.given[1], [(0, 0), (0, 260)]))
        product = self.x @ wider[:, :252]
        wider[3] = 1
        self.x[...] = 0
        assert_equal(product, self.product)

    def test_assignment_to_an_operand(self):
        square = whole(264, 264)
        self.x += self.x @ stored(square)
        assert_equal(self.x, self.given[0] + exact(self.given[0], square))


class QuantisedWeights(unittest.TestCase):
    def check(self, weights, *given):
        for dtype, depth in itertools.product([np.float32, BF16], [2048, 1096]):
            with self.subTest(dtype=dtype, depth=depth):
                x = whole(depth, dtype=dtype)
                parts = [part(depth) for part in given]
                own = list(map(stored, [x, *parts]))
                kiln.synchronize()
                before = kiln.statistics(reset_peak=True)["bytes_in_use"]
                got = own[0] @ weights(kiln, dtype, *own[1:]).T
                kiln.eval(got)
                self.assertLess(kiln.statistics()["peak_bytes"] - before, parts[0].nbytes / 4)
                assert_equal(got, exact(x, weights(np, dtype, *parts).T))

    def test_int8(self):
        self.check(
            lambda _, dtype, w, scale: w.astype(dtype) * scale.astype(dtype),
            lambda depth: RANDOM.integers(-128, 128, (301, depth)).astype("i1"),
            lambda _: RANDOM.integers(1, 8, (301, 1)).astype("f4") / 4,
        )

    def test_four_bits(self):
        def weights(xp, dtype, w):
            nibbles = xp.stack([w & 15, w >> 4], axis=-1).reshape(len(w), -1)
            return nibbles.astype(dtype) - dtype(8)

        self.check(weights, lambda depth: RANDOM.integers(256, size=(301, depth // 2), dtype="u1"))

    def test_eight_bit_floats(self):
        self.check(
            lambda _, dtype, w: w.astype(dtype),
            lambda depth: whole(301, depth, dtype=ml_dtypes.float8_e4m3fn),
        )
