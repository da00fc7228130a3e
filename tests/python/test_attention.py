"""`kiln.attention` and its gradients, against their definitions in double precision."""

import itertools
import os
import subprocess
import sys
import unittest

import ml_dtypes
import numpy as np

import kiln

RANDOM = np.random.default_rng(24)


def normal(*shape, dtype=np.float32):
    return RANDOM.normal(size=shape).astype(dtype)


def summed_to(x, shape):
    x = x.sum(tuple(range(x.ndim - len(shape))))
    return x.sum(tuple(axis for axis, n in enumerate(shape) if n == 1), keepdims=True)


def reference(q, k, v, g, mask=None, causal=False, window=None, scale=None):
    """The result, and the gradients of sum(result * g) for q, k, v and a mask of floats."""
    q, k, v, g = (np.asarray(x).astype(np.float64) for x in (q, k, v, g))
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    group = q.shape[-3] // k.shape[-3]
    keys, values = (np.repeat(x, group, -3) for x in (k, v))
    scores = q @ keys.mT * scale
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    queries, length = scores.shape[-2:]
    ahead = np.arange(length) - np.arange(length - queries, length)[:, None]
    scores = np.where(causal & (ahead > 0) | (abs(ahead) >= (window or np.inf)), -np.inf, scores)
    with np.errstate(invalid="ignore"):
        odds = np.exp(scores - scores.max(-1, keepdims=True))
    weights = odds / odds.sum(-1, keepdims=True)
    out = weights @ values
    weights = np.nan_to_num(weights)
    of_weights = g @ values.mT
    of_scores = weights * (of_weights - (weights * of_weights).sum(-1, keepdims=True))

    def shared(x, model):
        return summed_to(x.reshape(*x.shape[:-3], -1, group, *x.shape[-2:]).sum(-3), model.shape)

    gradients = [
        summed_to(of_scores @ keys * scale, q.shape),
        shared(of_scores.mT @ q * scale, k),
        shared(weights.mT @ g, v),
    ]
    if mask is not None and mask.dtype != bool:
        gradients.append(summed_to(of_scores, mask.shape))
    return out, gradients


def assert_close(got, wanted, tolerance):
    got = np.asarray(got).astype(np.float64)
    assert got.shape == wanted.shape, (got.shape, wanted.shape)
    size = np.abs(np.nan_to_num(wanted)).max(initial=1)
    np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * size)


def operands(batches, heads, key_heads, queries, keys, width, value_width, dtype=np.float32):
    return (
        normal(batches, heads, queries, width, dtype=dtype),
        normal(batches, key_heads, keys, width, dtype=dtype),
        normal(batches, key_heads, keys, value_width, dtype=dtype),
    )


def peak_of(work):
    kiln.synchronize()
    before = kiln.statistics(reset_peak=True)["bytes_in_use"]
    kiln.eval(*work())
    return kiln.statistics()["peak_bytes"] - before


class Case(unittest.TestCase):
    def check(self, q, k, v, tolerance=1e-5, **options):
        own = [kiln.asarray(x) for x in (q, k, v)]
        got = kiln.attention(*own, **options)
        self.assertEqual(got.dtype, q.dtype)
        g = normal(*got.shape, dtype=q.dtype)
        out, gradients = reference(q, k, v, g, **options)
        assert_close(got, out, tolerance)

        def loss(arrays):
            return kiln.sum(kiln.attention(*arrays, **options) * kiln.asarray(g))

        for part, wanted in zip(kiln.grad(loss)(own), gradients, strict=False):
            self.assertEqual(part.dtype, q.dtype)
            assert_close(part, wanted, tolerance)


class Results(Case):
    def test_sizes(self):
        for sizes in [
            (2, 3, 3, 37, 53, 17, 9),
            (1, 6, 2, 131, 197, 40, 72),
            (2, 9, 3, 1, 301, 64, 64),
            (1, 4, 1, 3, 70, 33, 130),
            (1, 1, 1, 70, 1, 1, 1),
        ]:
            for causal in (False, True):
                with self.subTest(sizes=sizes, causal=causal):
                    self.check(*operands(*sizes), causal=causal)

    def test_windows_over_many_blocks(self):
        arrays = operands(2, 2, 1, 700, 811, 8, 5)
        for causal, window in [(False, None), (True, None), (True, 100), (False, 1), (False, 65)]:
            with self.subTest(causal=causal, window=window):
                self.check(*arrays, causal=causal, window=window, scale=0.7)

    def test_types(self):
        for dtype, tolerance in [("float64", 1e-13), ("float16", 3e-3), (ml_dtypes.bfloat16, 2e-2)]:
            for queries in (2, 75):
                with self.subTest(dtype=dtype, queries=queries):
                    arrays = operands(2, 4, 2, queries, 150, 24, 20, dtype)
                    self.check(*arrays, tolerance, causal=True, mask=normal(150, dtype=dtype))

    def test_eight_bit_floats(self):
        q, k, v = operands(1, 2, 1, 20, 90, 16, 16, ml_dtypes.float8_e4m3fn)
        got = kiln.attention(q, k, v)
        self.assertEqual(got.dtype, q.dtype)
        assert_close(got, reference(q, k, v, q)[0], 0.04)

    def test_a_few_queries_and_a_long_cache(self):
        for queries, window in [(1, None), (5, None), (2, 300)]:
            arrays = operands(1, 4, 2, queries, 3001, 32, 48)
            self.check(*arrays, causal=True, window=window)
            self.check(*arrays, mask=abs(np.arange(3001) - 1500) < 400)

    def test_scores_that_would_overflow(self):
        q, k, v = operands(1, 2, 2, 70, 300, 16, 16, np.float64)
        self.check(q * 30, k * np.linspace(1, 30, 300)[:, None], v, 1e-10)

    def test_batches_stretch(self):
        q, k, v = operands(6, 4, 2, 19, 23, 8, 8)
        self.check(q, k[:1], v[0])
        self.check(q[0], k, v[:1])
        self.check(q.reshape(2, 3, 4, 19, 8), k[:3], v[:2, None], mask=normal(2, 1, 1, 1, 23))
        wanted, _ = reference(q[0, :1], k[0, :1], v[0, :1], q[0, :1])
        assert_close(kiln.attention(q[0, 0], k[0, 0], v[0, 0]), wanted[0], 1e-5)

    def test_views_of_one_array(self):
        qkv, g = normal(2, 90, 3 * 4 * 16), normal(2, 90, 64)

        def heads(xp, x):
            return [each.reshape(2, 90, 4, 16).swapaxes(1, 2) for each in xp.split(x, 3, -1)]

        def layer(x):
            return kiln.attention(*heads(kiln, x), causal=True).swapaxes(1, 2).reshape(2, 90, 64)

        def merged(x):
            return x.swapaxes(1, 2).reshape(2, 90, 64)

        out, parts = reference(*heads(np, qkv), g.reshape(2, 90, 4, 16).swapaxes(1, 2), causal=True)
        assert_close(layer(kiln.asarray(qkv / 2) * 2), merged(out), 1e-5)
        got = kiln.grad(lambda x: kiln.sum(layer(x) * kiln.asarray(g)))(kiln.asarray(qkv))
        assert_close(got, np.concatenate([merged(part) for part in parts], -1), 1e-5)

    def test_reversed_and_transposed_operands(self):
        q, k, v = operands(1, 2, 2, 33, 41, 12, 12)
        got = kiln.attention(
            kiln.asarray(q[:, :, ::-1].copy())[:, :, ::-1],
            kiln.asarray(k.mT.copy()).mT,
            kiln.asarray(np.repeat(v, 2, -1))[..., ::2],
        )
        assert_close(got, reference(q, k, v, q)[0], 1e-5)

    def test_nan_spreads_only_along_its_row(self):
        for queries in (3, 40):
            q, k, v = operands(1, 1, 1, queries, 200, 8, 8)
            q[0, 0, 1, 5] = np.nan
            assert_close(kiln.attention(q, k, v), reference(q, k, v, q)[0], 1e-5)

    def test_empty_axes(self):
        self.assertEqual(kiln.attention(*operands(0, 2, 1, 3, 4, 5, 6)).shape, (0, 2, 3, 6))
        self.assertEqual(kiln.attention(*operands(1, 2, 1, 0, 4, 5, 6)).shape, (1, 2, 0, 6))
        self.assertTrue(kiln.isnan(kiln.attention(*operands(1, 2, 1, 3, 0, 5, 6))).all())
        q, k, v = operands(1, 1, 1, 1, 4, 0, 6)
        assert_close(kiln.attention(q, k, v), v.mean(2, keepdims=True), 1e-6)


class Masks(Case):
    def test_each_kind_and_shape(self):
        for queries in (2, 150):
            arrays = operands(2, 4, 2, queries, 203, 16, 16)
            padding = np.arange(203) < np.array([203, 70]).reshape(2, 1, 1, 1)
            masks = {
                "scattered": RANDOM.random((2, 4, queries, 203)) < 0.7,
                "padding": padding,
                "left padding": padding[..., ::-1],
                "triangle": np.tri(queries, 203, 20, bool),
                "infinite": np.where(padding, 0, -np.inf).astype(np.float32),
                "large": np.where(np.tri(queries, 203), 0, -1e9).astype(np.float32),
                "bias": normal(4, queries, 203),
                "doubles": normal(queries, 1, dtype=np.float64),
            }
            for (name, mask), causal in itertools.product(masks.items(), (False, True)):
                with self.subTest(name, queries=queries, causal=causal):
                    self.check(*arrays, mask=mask, causal=causal)

    def test_a_row_that_is_all_pushed_down_has_equal_weights(self):
        q, k, v = operands(1, 1, 1, 200, 200, 8, 8)
        mask = np.where(np.arange(200) < 140, np.finfo(np.float32).min, 0).astype(np.float32)
        got = kiln.attention(q, k, v, mask=mask, causal=True)
        means = np.cumsum(v, 2, np.float64) / np.arange(1, 201)[:, None]
        assert_close(got[:, :, :140], means[:, :, :140], 1e-5)
        self.check(q, k, v, mask=mask, causal=True)

    def test_a_learned_bias_gets_its_gradient(self):
        q, k, v = operands(2, 4, 2, 450, 390, 8, 8)
        for shape in [(4, 450, 390), (390,)]:
            bias = normal(*shape)
            got = kiln.grad(lambda b: kiln.sum(kiln.attention(q, k, v, mask=b, window=90) * q))
            wanted = reference(q, k, v, q, bias, window=90)[1][3]
            assert_close(got(kiln.asarray(bias)), wanted, 1e-5)


class Derivatives(unittest.TestCase):
    def test_second_derivatives(self):
        arrays = operands(1, 4, 2, 600, 610, 4, 4, np.float64)
        steps = [normal(*x.shape, dtype=np.float64) for x in arrays]
        g = normal(1, 4, 600, 4, dtype=np.float64)

        def loss(own):
            return kiln.sum(kiln.attention(*own, causal=True) * g)

        def slope(own):
            return sum(kiln.sum(a * b) for a, b in zip(kiln.grad(loss)(own), steps, strict=True))

        def moved(size):
            own = [x + size * step for x, step in zip(arrays, steps, strict=True)]
            return reference(*own, g, causal=True)[1]

        got = kiln.grad(slope)([kiln.asarray(x) for x in arrays])
        for part, after, before in zip(got, moved(1e-5), moved(-1e-5), strict=True):
            assert_close(part, (after - before) / 2e-5, 1e-7)


class Memory(unittest.TestCase):
    def test_it_is_linear_in_the_length(self):
        # The scores would take 4 GiB.
        own = [kiln.asarray(x) for x in operands(1, 1, 1, 1 << 15, 1 << 15, 4, 4)]
        limit = 32 << 20 if str(own[0].device).startswith("cpu") else 768 << 20

        def loss(arrays):
            return kiln.sum(kiln.attention(*arrays, causal=True, window=200))

        self.assertLess(peak_of(lambda: [loss(own)]), limit)
        self.assertLess(peak_of(lambda: kiln.grad(loss)(own)), limit)

    def test_a_broadcast_mask_is_not_spread_out(self):
        q, k, v = (kiln.asarray(x) for x in operands(2, 4, 4, 1024, 1024, 4, 4))
        padding = kiln.asarray(np.arange(1024) < np.reshape([900, 30], (2, 1, 1, 1)))
        mask = kiln.broadcast_to(padding, (2, 4, 1024, 1024))
        plain = peak_of(lambda: [kiln.attention(q, k, v, mask=padding)])
        self.assertLess(peak_of(lambda: [kiln.attention(q, k, v, mask=mask)]), plain + (1 << 20))
        got, wanted = (kiln.attention(q, k, v, mask=each) for each in (mask, padding))
        np.testing.assert_array_equal(got, wanted)


DIGEST = """
import hashlib, kiln
from test_attention import *
digest = hashlib.sha256()
for sizes in [(1, 3, 1, 333, 470, 24, 40), (1, 2, 1, 1, 2000, 64, 64)]:
    arrays = [kiln.asarray(x) for x in operands(*sizes)]
    def attend(own):
        return kiln.attention(*own, causal=True, mask=np.arange(sizes[4]) > 70)
    for x in attend(arrays), *kiln.grad(lambda own: kiln.sum(attend(own) ** 2))(arrays):
        digest.update(np.asarray(x).tobytes())
print(digest.hexdigest())
"""


class Threads(unittest.TestCase):
    def test_their_number_changes_no_bit(self):
        def digest(threads):
            settings = {**os.environ, "KILN_BACKEND": "cpu", "KILN_THREADS": threads}
            folder = os.path.dirname(__file__)
            return subprocess.check_output([sys.executable, "-c", DIGEST], env=settings, cwd=folder)

        self.assertEqual(digest("1"), digest("5"))


class Errors(unittest.TestCase):
    def test_each_names_its_argument(self):
        q, k, v = operands(2, 4, 2, 5, 7, 8, 6)
        for kind, words, arrays, options in [
            (ValueError, r"query has shape \(8,\)", (q[0, 0, 0], k, v), {}),
            (ValueError, "same width", (q[..., :7], k, v), {}),
            (ValueError, "as many heads and keys", (q, k, v[:, :, :6]), {}),
            (ValueError, "query has 3 heads", (q[:, :3], k, v), {}),
            (ValueError, "batches", (np.tile(q, (2, 1, 1, 1)), k, v), {}),
            (TypeError, "complex64", (q * 1j, k, v), {}),
            (ValueError, "window is 0", (q, k, v), {"window": 0}),
            (ValueError, "scale is nan", (q, k, v), {"scale": np.nan}),
            (ValueError, r"stretch to \(2, 4, 5, 7\)", (q, k, v), {"mask": normal(7, 5)}),
            (TypeError, "mask is int", (q, k, v), {"mask": np.ones(7, int)}),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                kiln.attention(*arrays, **options)
