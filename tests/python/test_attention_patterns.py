"""Attention in plain code gives NumPy's result, and never stores its scores."""

import os
import unittest

import ml_dtypes
import numpy

import kiln

RANDOM = numpy.random.default_rng(5)
BATCH, HEADS, QUERIES, KEYS, WIDTH = 2, 4, 203, 331, 8
SCORES = BATCH * HEADS * QUERIES * KEYS
# Elsewhere a block of scores may be this large.
BLOCKS_ARE_SMALL = "cpu" in str(kiln.empty(0).device) and "KILN_CPU_SCHEDULES" not in os.environ

PADDING = numpy.arange(KEYS) < numpy.array([KEYS, 150]).reshape(2, 1, 1, 1)
BIAS = RANDOM.normal(size=(QUERIES, KEYS))


def softmax(np, x, axis=-1):
    odds = np.exp(x - x.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)


def ahead(np):
    return np.arange(KEYS) - np.arange(KEYS - QUERIES, KEYS)[:, None]


def masked(change):
    return lambda np, q, k, v: softmax(np, change(np, q @ k.swapaxes(-1, -2) * 0.3)) @ v


def weighted(weights):
    return lambda np, q, k, v: weights(np, q @ k.mT / WIDTH**0.5) @ v


def like(np, x, array):
    return np.asarray(array).astype(x.dtype)


def repeated(np, q, k, v):
    k, v = (np.repeat(x[:, ::2], 2, axis=1) for x in (k, v))
    return softmax(np, np.where(ahead(np) <= 0, q @ k.mT * 0.3, -np.inf)) @ v


def grouped(np, q, k, v):
    groups = q.reshape(BATCH, 2, 2, QUERIES, WIDTH)
    scores = groups @ k[:, :2, None].mT + like(np, q, BIAS)
    return softmax(np, np.where(ahead(np) <= 0, scores, -np.inf)) @ v[:, :2, None]


def by_einsum(np, q, k, v):
    scores = np.einsum("bhqd,bhkd->bhqk", q, k) * 0.3
    return np.einsum("bhqk,bhkd->bhqd", softmax(np, scores), v)


def heads_last(np, q, k, v):
    q, k, v = (x.swapaxes(1, 2).copy() for x in (q, k, v))
    return np.einsum("bhqk,bkhd->bqhd", softmax(np, np.einsum("bqhd,bkhd->bhqk", q, k)), v)


SPELLINGS = {
    "plain": masked(lambda np, s: s),
    "scaled queries": lambda np, q, k, v: softmax(np, (q * 0.3) @ k.mT) @ v,
    "square root": lambda np, q, k, v: softmax(np, q @ k.mT / like(np, q, np.sqrt(WIDTH))) @ v,
    "learned scale": lambda np, q, k, v: softmax(np, q @ k.mT * v[0, 0, 0, 0]) @ v,
    "no maximum": weighted(lambda np, s: np.exp(s) / np.exp(s).sum(-1)[..., None]),
    "reciprocal": weighted(lambda np, s: (e := np.exp(s)) * (1 / np.sum(e, -1, keepdims=True))),
    "logarithm": weighted(lambda np, s: np.exp(s - np.log(np.exp(s).sum(-1, keepdims=True)))),
    "wider softmax": weighted(lambda np, s: softmax(np, s.astype("f8")).astype(s.dtype)),
    "transposed": lambda np, q, k, v: softmax(np, k @ q.mT * 0.3, -2).mT @ v,
    "values first": lambda np, q, k, v: v.mT @ softmax(np, k @ q.mT * 0.3, -2),
    "tril": masked(lambda np, s: np.where(np.tril(np.ones((QUERIES, KEYS), bool)), s, -np.inf)),
    "triu": masked(lambda np, s: s + np.triu(np.full((QUERIES, KEYS), -np.inf, s.dtype), 129)),
    "tri": masked(lambda np, s: s + (1 - np.tri(QUERIES, KEYS, dtype=s.dtype)) * -1e10),
    "subtracted": masked(lambda np, s: s - 1e9 * (1 - np.tri(QUERIES, KEYS, dtype=s.dtype))),
    "sliced": masked(lambda np, s: np.where(np.tri(500)[128:331, :KEYS] == 0, -1e9, s)),
    "window": masked(lambda np, s: np.where((ahead(np) <= 0) & (ahead(np) > -70), s, -np.inf)),
    "mask first": masked(lambda np, s: np.where(ahead(np) > 0, -np.inf, s) * 2),
    "stripes": masked(lambda np, s: np.where(ahead(np) % 3 == 0, s, -np.inf)),
    "two bands": masked(lambda np, s: np.where(abs(ahead(np)) > 5, s, -np.inf)),
    "slopes": masked(lambda np, s: s - 0.01 * abs(ahead(np)).astype(s.dtype)),
    "padding": masked(lambda np, s: np.where(PADDING, s, -1e9)),
    "padding and causal": masked(
        lambda np, s: np.where(PADDING, np.where(ahead(np) <= 0, s, -np.inf), -np.inf)
    ),
    "bias": masked(lambda np, s: like(np, s, BIAS) + s),
    "hidden rows": masked(lambda np, s: np.where(ahead(np) < -150, s, -1e9)),
    "mild fill": masked(lambda np, s: np.where(ahead(np) <= 0, s, 0.5)),
    "repeated heads": repeated,
    "grouped heads": grouped,
    "shared keys": lambda np, q, k, v: softmax(np, q @ k[0, 0].T) @ v[0, 0],
    "einsum": by_einsum,
    "heads last": heads_last,
}

# Each differs from attention in one way, or is more than its routine can do.
LOOKALIKES = {
    "over queries": weighted(lambda np, s: softmax(np, s, -2)),
    "other sum": weighted(lambda np, s: np.exp(s) / np.exp(s / 2).sum(-1, keepdims=True)),
    "sum of all": weighted(lambda np, s: np.exp(s) / np.exp(s).sum((-1, -2), keepdims=True)),
    "rolled sums": weighted(
        lambda np, s: np.exp(s) / np.roll(np.exp(s).sum(-1, keepdims=True), 1, axis=-2)
    ),
    "plus one": weighted(lambda np, s: np.exp(s) / (1 + np.exp(s).sum(-1, keepdims=True))),
    "capped": masked(lambda np, s: np.tanh(s)),
    "scaled keys": masked(lambda np, s: s * like(np, s, BIAS[0])),
    "doubled": masked(lambda np, s: s + s),
    "threshold": masked(lambda np, s: np.where(s > -9, s, -np.inf)),
    "shown again": masked(lambda np, s: np.where(PADDING, np.where(ahead(np) > 0, -np.inf, s), 1)),
    "all hidden": masked(
        lambda np, s: np.where(ahead(np) > 0, s, -1e9) + np.where(ahead(np) <= 0, 0, -np.inf)
    ),
    "tiled heads": lambda np, q, k, v: (
        softmax(np, q @ np.tile(k[:, :2], (1, 2, 1, 1)).mT) @ np.tile(v[:, :2], (1, 2, 1, 1))
    ),
}


def operands(dtype=numpy.float32):
    lengths = QUERIES, KEYS, KEYS
    return [RANDOM.normal(size=(BATCH, HEADS, n, WIDTH)).astype(dtype) for n in lengths]


def wide(arrays):
    return [numpy.asarray(x).astype("f8") for x in arrays]


def assert_close(got, wanted, tolerance):
    (got,) = wide([got])
    numpy.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * abs(wanted).max())


class Patterns(unittest.TestCase):
    def measured(self, work, has_scores):
        kiln.synchronize()
        before = kiln.statistics(reset_peak=True)["bytes_in_use"]
        result = work()
        kiln.eval(result)
        kiln.synchronize()
        if BLOCKS_ARE_SMALL and not has_scores:
            self.assertLess(kiln.statistics()["peak_bytes"] - before, 3 * SCORES)
        return result

    def check(self, program, has_scores):
        given = operands()
        own = [kiln.asarray(x) for x in given]
        wanted = program(numpy, *wide(given))
        assert_close(self.measured(lambda: program(kiln, *own), has_scores), wanted, 2e-5)

        weights = RANDOM.normal(size=wanted.shape).astype("f4")
        gradient = kiln.grad(lambda *x: (program(kiln, *x) * weights).sum(), argnums=(0, 1, 2))
        slopes = wide(self.measured(lambda: gradient(*own), has_scores))
        directions = wide(operands())

        def total(step):
            moved = (x + step * way for x, way in zip(wide(given), directions, strict=True))
            return (program(numpy, *moved) * weights).sum()

        terms = numpy.concatenate(
            [x * way for x, way in zip(slopes, directions, strict=True)], None
        )
        error = abs(terms.sum() - (total(1e-6) - total(-1e-6)) / 2e-6)
        self.assertLessEqual(error, 1e-3 * numpy.linalg.norm(terms))

    def test_spellings(self):
        for name, program in SPELLINGS.items():
            with self.subTest(name):
                self.check(program, has_scores=False)

    def test_lookalikes(self):
        for name, program in LOOKALIKES.items():
            with self.subTest(name):
                self.check(program, has_scores=True)

    def test_narrow_types(self):
        for dtype in numpy.float16, ml_dtypes.bfloat16:
            given = operands(dtype)
            for name in "plain", "window", "bias", "repeated heads", "heads last":
                with self.subTest(name, dtype=dtype):
                    got = SPELLINGS[name](kiln, *map(kiln.asarray, given))
                    self.assertEqual(got.dtype, dtype)
                    assert_close(got, SPELLINGS[name](numpy, *wide(given)), 2e-2)

    def test_decoding_with_a_cache(self):
        def decode(np, queries, keys, values, group):
            results = []
            for end in range(297, 300):
                q = queries[end - 297].reshape(-1, group, 64)
                keys[:, end - 1] = q[:, 0]
                results.append(softmax(np, q @ keys[:, :end].mT / 8) @ values[:, :end])
            return np.stack(results)

        for group in 1, 3:
            sizes = (3, 256 * group), (4, 300, 64), (4, 300, 64)
            given = [RANDOM.normal(size=size).astype("f2") for size in sizes]
            got = decode(kiln, *(kiln.array(x) for x in given), group)
            assert_close(got, decode(numpy, *wide(given), group), 1e-2)

    def test_named_steps_are_not_computed_until_they_are_read(self):
        given = operands()
        q, k, v = map(kiln.asarray, given)
        named = {}

        def work():
            named["scores"] = q @ k.mT
            named["weights"] = kiln.special.softmax(named["scores"], axis=-1)
            # Other work comes between the two products.
            float(q.sum())
            return named["weights"] @ (v @ kiln.asarray(numpy.eye(WIDTH, dtype="f4")))

        self.measured(work, has_scores=False)
        k[...] = 0
        scores = wide(given)[0] @ wide(given)[1].mT
        assert_close(named["weights"], softmax(numpy, scores), 1e-5)
        assert_close(named["scores"], scores, 1e-5)

    def test_a_stopped_gradient_stays_stopped(self):
        q, k, v = map(kiln.asarray, operands())

        def by_stopping(q, v):
            return (softmax(kiln, kiln.stop_gradient(q @ k.mT)) @ v**2).sum()

        def constant_sums(q):
            odds = kiln.exp(q @ k.mT * 0.3)
            return (odds / kiln.stop_gradient(odds.sum(-1, keepdims=True)) @ v).sum()

        self.assertFalse(kiln.grad(by_stopping, argnums=(0, 1))(q, v)[0].any())
        queries, keys, values = wide([q, k, v])
        weights = softmax(numpy, queries @ keys.mT * 0.3)
        wanted = weights * values.sum(-1)[..., None, :] @ keys * 0.3
        assert_close(kiln.grad(constant_sums)(q), wanted, 1e-4)
