"""Products of narrow types, in each layout and with each type of result, against exact ones."""

import itertools
import unittest

import ml_dtypes
import numpy as np

import kiln

RANDOM = np.random.default_rng(24)
FLOATS = [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
# Rows, depth and columns: tiles with edges, vectors, a few lines, and a small result of long sums.
SIZES = [(77, 405, 131), (1, 211, 150), (150, 211, 1), (1, 99, 3), (3, 70, 90), (9, 3301, 11)]
SIZES += [(3, 515, 600)]  # A few vectors and a large matrix.


def in_each_layout(a, b):
    for flips in itertools.product((False, True), repeat=2):
        pairs = zip((a, b), flips, strict=True)
        yield [kiln.asarray(x.T.copy()).T if flip else kiln.asarray(x) for x, flip in pairs]


class Products(unittest.TestCase):
    def test_narrow_floats_add_up_in_singles(self):
        for dtype, (rows, depth, columns) in itertools.product(FLOATS, SIZES):
            a = RANDOM.normal(size=(rows, depth)).astype(dtype)
            b = RANDOM.normal(size=(depth, columns)).astype(dtype)
            wanted = a.astype(float) @ b.astype(float)
            drift = 3e-7 * depth
            for x, y in in_each_layout(a, b):
                with self.subTest(dtype=dtype, rows=rows, columns=columns, strides=x.strides):
                    wide = np.asarray(kiln.matmul(x, y, dtype=np.float32))
                    np.testing.assert_allclose(wide, wanted, rtol=0, atol=drift)
                    narrow = np.asarray(x @ y)
                    self.assertEqual(narrow.dtype, dtype)
                    limits = ml_dtypes.finfo(dtype)
                    floor = drift + float(limits.smallest_subnormal)
                    np.testing.assert_allclose(
                        narrow.astype(float), wanted, rtol=float(limits.eps) / 2, atol=floor
                    )

    def test_every_narrow_number_is_read_exactly(self):
        for dtype, rows in itertools.product(FLOATS, (1, 9)):
            size = np.dtype(dtype).itemsize
            numbers = np.arange(256**size, dtype=f"u{size}").view(dtype)
            # Products may flush what is subnormal as a single.
            numbers[abs(numbers.astype(np.float32)) < 1e-37] = 0
            b = np.zeros((40, len(numbers)), dtype)
            b[5] = numbers
            for x, y in in_each_layout(np.ones((rows, 40), dtype), b):
                with self.subTest(dtype=dtype, rows=rows, strides=y.strides):
                    got = np.asarray(kiln.matmul(x, y, dtype=np.float32))
                    np.testing.assert_array_equal(got[-1], numbers.astype(np.float32))

    def test_bytes_add_up_exactly(self):
        for rows, depth, columns in [*SIZES, (1, 40001, 9), (150, 2500, 140)]:
            a = RANDOM.choice(np.int8([-128, -127, -125, 3]), (rows, depth))
            b = RANDOM.choice(np.int8([-128, -127, -121, 127]), (depth, columns))
            wanted = (a.astype(float) @ b.astype(float)).astype(np.int32)
            for x, y in in_each_layout(a, b):
                with self.subTest(rows=rows, columns=columns, strides=x.strides):
                    np.testing.assert_array_equal(kiln.matmul(x, y, dtype=np.int32), wanted)
                    np.testing.assert_array_equal(x @ y, wanted.astype(np.int8))

    def test_weights_that_are_converted_and_scaled(self):
        spellings = [
            lambda x, w, s: (x @ w.astype(x.dtype).T) * s,
            lambda x, w, s: x @ (w.astype(x.dtype) * s[:, None]).T,
            lambda x, w, s: x @ (s * w.T.astype(x.dtype)),
            lambda x, w, s: (w.astype(x.dtype) * s[:, None]) @ x.mT,
            lambda x, w, s: x @ (w.astype(x.dtype) * x[0, 0]).T,
            lambda x, w, s: x[..., 3:] @ (w.astype(x.dtype)[::2, 3:] * 0.3).T,
            lambda x, w, s: x[:, :, :700] @ w.astype(x.dtype).reshape(-1, 700, 401)[0],
            lambda x, w, s: x @ (w.astype(x.dtype).reshape(1, 401, -1) * x[:, :1, :1]).mT,
            lambda x, w, s: w[:70].astype(x.dtype) @ (w.astype(x.dtype) * s[:, None]).T,
        ]
        s = RANDOM.normal(size=401).astype(np.float32)
        for dtype, shape in itertools.product(
            [np.int8, *FLOATS[1:3]], [(1, 1, 700), (1, 3, 700), (2, 13, 700)]
        ):
            x = RANDOM.normal(size=shape).astype(np.float32)
            w = RANDOM.uniform(-128, 127, (401, 700)).astype(dtype)
            own = [kiln.asarray(each) for each in (x, w, s)]
            for number, spelling in enumerate(spellings):
                with self.subTest(number, dtype=dtype, shape=shape):
                    wanted = spelling(x.astype(float), w, s.astype(float))
                    limit = 2e-6 * abs(wanted).max()
                    np.testing.assert_allclose(spelling(*own), wanted, rtol=0, atol=limit)

    def test_stacks(self):
        for rows in (1, 20):
            a = RANDOM.normal(size=(3, 2, rows, 50)).astype(ml_dtypes.bfloat16)
            b = RANDOM.normal(size=(3, 1, 50, 33)).astype(ml_dtypes.bfloat16)
            got = kiln.matmul(kiln.asarray(a), kiln.asarray(b), dtype=np.float32)
            np.testing.assert_allclose(got, a.astype(float) @ b.astype(float), rtol=0, atol=2e-5)

    @unittest.skipUnless(str(kiln.ones(1).device).startswith("cpu"), "it is the CPU's promise")
    def test_no_factor_is_converted_whole(self):
        for dtype, rows in itertools.product([*FLOATS, np.int8], (1, 30)):
            a, b = (kiln.asarray(np.ones(shape, dtype)) for shape in [(rows, 1024), (1024, 1024)])
            before = kiln.statistics(reset_peak=True)["bytes_in_use"]
            x, scale = kiln.ones((rows, 1024), np.float32), kiln.ones((1024, 1), np.float32)
            (a @ b).eval()
            (x @ b.astype(np.float32)).eval()
            (x @ (b.astype(np.float32) * scale).T).eval()
            self.assertLess(kiln.statistics()["peak_bytes"] - before, 1 << 19, dtype)
