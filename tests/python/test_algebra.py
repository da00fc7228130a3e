"""Products, kiln.linalg, kiln.fft, and what Kiln adds beside them."""

import math
import unittest

import numpy as np
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import (
    ALL,
    COMPLEX,
    FLOATS,
    NUMBERS,
    REAL_FLOATS,
    arrays,
    assert_same,
    axes_of,
    axis_of,
    compare,
    filled,
    shapes,
)

stacks = shapes(max_dims=3, max_side=2)
sides = st.integers(0, 5)
LOOSE = {"roundings": 200, "scale": 10}


@st.composite
def matrices(draw, is_square=False):
    """They are far from singular."""
    rows = draw(sides)
    columns = rows if is_square else draw(sides)
    x = draw(arrays(FLOATS, (*draw(stacks), rows, columns)))
    return x + 12 * np.eye(rows, columns, dtype=x.dtype)[::-1]


def adjoint(x):
    return x.mT.conj()


class Products(unittest.TestCase):
    @given(st.data(), st.sampled_from(ALL), st.booleans(), hnp.mutually_broadcastable_shapes(
        signature=np.matmul.signature, max_dims=4, min_side=0, max_side=3
    ))  # fmt: skip
    def test_matmul(self, data, dtype, is_transposed, shapes):
        a, b = (data.draw(arrays([dtype], shape)) for shape in shapes.input_shapes)
        compare("matmul", a, b, reference=np, scale=4)
        if is_transposed and min(a.ndim, b.ndim) > 1:
            compare(lambda _xp, a, b: b.mT @ a.mT, a, b, reference=np, scale=4)

    def test_large_products(self):
        for dtype in ("float32", "complex128", "int32"):
            a, b = filled(dtype, (70, 90), 0), filled(dtype, (70, 33), 1)
            compare(
                lambda _xp, a, b: (a.T @ b, a.T @ b[:, 3], b[:, 0] @ a, a[::2] @ a[1]),
                a,
                b,
                reference=np,
                scale=30,
            )

    @given(st.data(), arrays(NUMBERS, shapes(1, 4)))
    def test_contractions(self, data, x):
        axes = data.draw(hnp.valid_tuple_axes(x.ndim))
        compare("tensordot", x, x, axes=(axes, axes), reference=np, scale=x.size)
        compare("tensordot", x, x.T[..., :2] if x.ndim > 1 else x, axes=1, scale=4)
        compare("vecdot", x, x[::-1], axis=data.draw(st.integers(-x.ndim, -1)), scale=4)
        compare("linalg.outer", x.ravel()[:3], x.ravel())
        triples = np.stack([x, x * x, x + 1], -1)
        compare("linalg.cross", triples, triples[..., ::-1], scale=8)


class Factorisations(unittest.TestCase):
    @given(matrices(is_square=True), st.integers(-2, 5))
    def test_square_matrices(self, x, power):
        compare("linalg.det", x, roundings=100)
        compare("linalg.slogdet", x, **LOOSE)
        compare("linalg.inv", x, **LOOSE)
        compare("linalg.matrix_power", x / 16, power, **LOOSE)
        compare("linalg.solve", x, filled(x.dtype, x.shape[-1], 0), **LOOSE)
        compare("linalg.solve", x, filled(x.dtype, (2, 1, 1, 1, x.shape[-1], 3), 0), **LOOSE)
        values, vectors = kiln.linalg.eig(kiln.asarray(x))
        assert_same(vectors * values[..., None, :], x @ np.asarray(vectors), **LOOSE)
        assert_same(
            abs(kiln.linalg.eigvals(kiln.asarray(x))).sum(-1),
            abs(np.asarray(values)).sum(-1),
            **LOOSE,
        )

    @given(matrices(is_square=True), st.booleans())
    def test_hermitian_matrices(self, x, upper):
        x = x @ adjoint(x) / 16
        compare("linalg.cholesky", x, upper=upper, reference=np, **LOOSE)
        compare("linalg.eigvalsh", x, **LOOSE)
        values, vectors = kiln.linalg.eigh(kiln.asarray(x))
        assert_same((vectors * values[..., None, :]) @ adjoint(vectors), x, **LOOSE)

    @given(matrices(), st.booleans())
    def test_any_matrices(self, x, is_full):
        compare("linalg.svdvals", x, **LOOSE)
        compare("linalg.pinv", x, **LOOSE)
        if x.size > 0:
            compare("linalg.matrix_rank", x)
            compare("linalg.matrix_rank", x, rtol=0.9)
        mode = "complete" if is_full else "reduced"
        q, r = kiln.linalg.qr(kiln.asarray(x), mode=mode)
        self.assertEqual([q.shape, r.shape], [each.shape for each in np.linalg.qr(x, mode)])
        assert_same(q @ kiln.triu(r), x, **LOOSE)
        parts = u, s, vh = kiln.linalg.svd(kiln.asarray(x), full_matrices=is_full)
        self.assertEqual(
            *([each.shape for each in both] for both in (parts, np.linalg.svd(x, is_full)))
        )
        count = s.shape[-1]
        assert_same((u[..., :count] * s[..., None, :]) @ vh[..., :count, :], x, **LOOSE)
        for basis in (q, u):
            product = adjoint(basis) @ basis
            identity = np.eye(basis.shape[-1], dtype=x.dtype)
            assert_same(product, np.broadcast_to(identity, product.shape), **LOOSE)

    def test_large_matrices(self):
        x = filled("float64", (3000, 70), 0)
        q, r = kiln.linalg.qr(kiln.asarray(x))
        assert_same(q @ r, x, **LOOSE)
        square = x.T @ x / 3000
        for name in ("cholesky", "inv", "slogdet", "eigvalsh", "svdvals"):
            compare(f"linalg.{name}", np.stack([square, square + 1]), roundings=2000, scale=10)

    def test_failures(self):
        singular = kiln.ones((2, 2))
        for function in (kiln.linalg.inv, kiln.linalg.cholesky):
            self.assertRaises(np.linalg.LinAlgError, function, singular)
        self.assertRaisesRegex(np.linalg.LinAlgError, "NaN", kiln.linalg.svd, singular * math.nan)
        self.assertRaisesRegex(
            np.linalg.LinAlgError, r"\(2, 3\)", kiln.linalg.det, kiln.ones((2, 3))
        )
        compare("linalg.slogdet", np.ones((2, 2)))
        compare("linalg.det", np.diag([1e200, 1e200, 1e-300]), roundings=2000)

    @given(st.data(), matrices(), st.booleans())
    def test_diagonals_and_norms(self, data, x, keepdims):
        offset = data.draw(st.integers(-3, 3))
        compare("linalg.diagonal", x, offset=offset)
        compare("linalg.trace", x, offset=offset)
        if x.size > 0:
            order = data.draw(st.sampled_from([1, 2, math.inf, -1, -2, -math.inf]))
            for each in (order, "fro", "nuc"):
                compare("linalg.matrix_norm", x, ord=each, keepdims=keepdims, **LOOSE)
            axis = data.draw(axes_of(x.ndim))
            for each in (order, 0, 2.5):
                compare("linalg.vector_norm", x, ord=each, axis=axis, keepdims=keepdims, **LOOSE)


norms = st.sampled_from(["backward", "ortho", "forward"])


class Transforms(unittest.TestCase):
    @given(st.data(), shapes(1, 4, 2, 7), st.none() | st.integers(1, 9), norms)
    def test_along_one_axis(self, data, shape, n, norm):
        z, x = data.draw(arrays(COMPLEX, shape)), data.draw(arrays(REAL_FLOATS, shape))
        how = {"n": n, "axis": data.draw(axis_of(len(shape))), "norm": norm, **LOOSE}
        for name in ("fft", "ifft", "irfft", "hfft"):
            compare(f"fft.{name}", z, **how)
        for name in ("rfft", "ihfft"):
            compare(f"fft.{name}", x, **how)

    @given(st.data(), shapes(1, 5, 2, 4), norms)
    def test_along_many(self, data, shape, norm):
        z, x = data.draw(arrays(COMPLEX, shape)), data.draw(arrays(REAL_FLOATS, shape))
        axes = data.draw(st.permutations(range(len(shape))))[: data.draw(st.integers(1, 5))]
        s = data.draw(st.none() | shapes(len(axes), len(axes), 1, 5))
        for name, given_array in (("fftn", z), ("ifftn", z), ("irfftn", z), ("rfftn", x)):
            compare(f"fft.{name}", given_array, s=s, axes=axes, norm=norm, roundings=200, scale=99)
        for name in ("fftshift", "ifftshift"):
            compare(f"fft.{name}", x, axes=axes)

    def test_frequencies_and_empty_batches(self):
        for n in (1, 4, 7):
            compare("fft.fftfreq", n, d=0.3)
            compare("fft.rfftfreq", n, dtype=np.dtype("float32"))
        compare("fft.rfft", np.ones((0, 6)))
        self.assertRaisesRegex(ValueError, "n is 0", kiln.fft.fft, kiln.ones(3), n=0)


class Additions(unittest.TestCase):
    @given(st.data(), shapes(1, 3, 4, 9), st.sampled_from(["full", "same", "valid"]))
    def test_convolve(self, data, shape, mode):
        x = data.draw(arrays(["float32", "complex128"], shape))
        taps = data.draw(arrays([x.dtype], shapes(len(shape), len(shape), 1)))
        wanted = scipy.signal.convolve(x, taps, mode, "direct")
        got = kiln.signal.convolve(kiln.asarray(x[None]), kiln.asarray(taps), mode)
        assert_same(got, wanted[None], **LOOSE)

    def test_a_long_filter_keeps_a_nan_within_its_reach(self):
        x, taps = np.random.default_rng(0).random(200_000), np.linspace(0.1, 1, 1001)
        x[[5000, 90_000]] = np.nan, np.inf
        for mode in ("full", "same", "valid"):
            got = kiln.signal.convolve(kiln.asarray(x), kiln.asarray(taps), mode)
            assert_same(got, np.convolve(x, taps, mode), roundings=1000)

    def test_a_layer(self):
        x, weights = filled("float32", (2, 3, 7, 9), 0), filled("float32", (4, 3, 2, 3), 1)
        padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (2, 5), (2, 3))
        wanted = np.einsum("nchwij,kcij->nkhw", windows[:, :, ::2, :, :, ::2], weights)
        got = kiln.signal.conv2d(x, weights, stride=(2, 1), padding=(1, 0), dilation=(1, 2))
        assert_same(got, wanted, **LOOSE)

    def test_median_filter(self):
        x = filled("float32", (9, 8), 0)
        assert_same(
            kiln.signal.medfilt2d(kiln.asarray(x), (3, 5)), scipy.signal.medfilt2d(x, (3, 5))
        )

    def test_random_numbers(self):
        random, count = kiln.random.default_rng(5), 100_000
        error = 5 / math.sqrt(count)
        uniform = random.random(count, "float32")
        assert_same(kiln.random.default_rng(5).random(count, "float32"), np.asarray(uniform), 0)
        self.assertTrue(0 <= uniform.min() <= uniform.max() < 1)
        self.assertAlmostEqual(float(uniform.mean()), 0.5, delta=error)
        self.assertAlmostEqual(float(random.normal(1, 2, count).std()), 2, delta=2 * error)
        values, counts = kiln.unique_counts(random.integers(-2, 3, count, "int8"))
        assert_same(values, np.arange(-2, 3, dtype="int8"))
        self.assertLess(abs(counts / count - 0.2).max(), error)
        assert_same(kiln.sort(random.permutation(50)), np.arange(50))
