"""The engine's tests check its rules. These check Python's functions, which are made of them."""

import collections
import unittest

import numpy as np
from numpy.polynomial.polynomial import polyval2d

import kiln
from support import assert_same, launches_of, uses_host

FUNCTIONS = """
k.tanh(x * x) / (2 + k.exp(-x)); x ** 3 + 2 ** x; abs(x) ** x; x % 0.3; k.maximum(x, x[::-1] / 2)
k.logaddexp(x, x[0]); k.logaddexp(x - x, x * 0 + x - x); k.copysign(x, -x); k.clip(x, -0.3, 0.4)
k.where(x > 0, x, x * x); k.round(x) + k.sign(x) * x; k.special.erf(x)
abs(k.log1p(x * (0.3 + 0.2j))); x.std(1, ddof=1)
k.real(k.expm1(x * 1j) + k.log2(k.log10(x + 1j)) + k.sign(x + 0.5j))
k.astype(x + 0j, "complex128").imag
x[1:, ::-2]; x[[0, 0, 2], 1:]; x[x > 0]; x[[0, 1], [2, 2]]; x[1, 2]; x.T.reshape(2, 6); k.roll(x, 1)
k.concat([x, x * x] * 3); k.stack([x, -x], axis=1); k.tile(x, (2, 2)); x.repeat(k.arange(3), 0)
k.tril(x); k.asarray([x[0, 0], x[1, 1] * 2]); x.max(0); x.min(); x.prod(1); x.mean(0)
k.median(x, axis=1); x.cumsum(1); x.cumprod(0); k.sort(x); k.diff(x); k.unique_values(x)
x @ x.T; x.T @ x[:, 0]; x[0] @ x[1]; x[None, :, None] @ x.T; k.tensordot(x, x); np.sin(x).dot(x.T)
k.linalg.solve(square, x); k.linalg.inv(square); k.linalg.det(square); k.linalg.slogdet(square)[1]
k.linalg.cholesky(square); k.linalg.vector_norm(x, axis=0); k.linalg.matrix_norm(x); x.trace()
abs(k.fft.fft(x)); k.fft.irfft(k.fft.rfftn(x) ** 2); k.signal.convolve(x, x[:2, :2], "same")
k.linalg.svdvals(x); k.linalg.svd(x, False).Vh ** 2; k.linalg.matrix_norm(x, ord="nuc")
k.linalg.eigh(square).eigenvectors ** 2; k.linalg.eigvalsh(square, "U"); k.linalg.pinv(x)
k.linalg.qr(x.T).Q; k.linalg.qr(x, "r"); k.linalg.qr(x.T, "complete").Q; k.linalg.cond(x)
k.sparse.csr_array(x) @ x.T; (k.sparse.coo_array(x).T @ k.sparse.csr_array(x) * 2).toarray()
k.sparse.linalg.cg(square, x[:, 0], rtol=1e-14)[0]; k.sparse.diags_array(x[0]).sum(0)
k.sparse.linalg.bicgstab(k.sparse.csr_array(square + x[:, 1:] / 4), x[:, 0], rtol=1e-14)[0]
k.ndimage.gaussian_filter(x, 0.8); k.ndimage.uniform_filter(x, 3)
k.signal.conv2d(x[None, None], x[None, None, :2, :2], padding=1); assigned(x)
"""


def assigned(x):
    y = x * 2
    row = y[1]
    row[::2] = x[0, :2] ** 2
    y[[0, 2], [1, 1]] *= x[2, 3]
    y.reshape(-1)[5:9] += x[0]
    y[y < 0] = 0
    x += y
    return x * row


class Gradients(unittest.TestCase):
    def test_against_finite_differences(self):
        start = np.random.default_rng(0).uniform(-1, 1, (3, 4))
        for source in FUNCTIONS.strip().replace("\n", "; ").split("; "):

            def total(x, source=source):
                names = {"k": kiln, "np": np, "assigned": assigned, "x": x}
                result = eval(source, names | {"square": x @ x.T + kiln.eye(3)})
                return kiln.sum(result * kiln.cos(kiln.arange(result.size).reshape(result.shape)))

            with self.subTest(source=source):
                wanted = [
                    float(total(kiln.asarray(start + step)) - total(kiln.asarray(start - step)))
                    for step in 1e-6 * np.eye(12).reshape(12, 3, 4)
                ]
                x = kiln.asarray(start)
                got = np.asarray(kiln.grad(total)(x))
                np.testing.assert_allclose(got.ravel(), np.divide(wanted, 2e-6), 1e-5, 1e-6)
                assert_same(x, start, 0)

    def test_nested_arguments_and_other_results(self):
        Pair = collections.namedtuple("Pair", "a b")

        def loss(model, label, scale, *, power):
            return (model["w"].a * model["w"].b[0]).sum() * scale**power, label

        model = {"w": Pair(kiln.asarray([1.0, 2], dtype="float32"), [np.array([3.0, 4])])}
        (value, label), (slopes, slope) = kiln.value_and_grad(loss, (0, -1), has_aux=True)(
            model, "text", 2.0, power=2
        )
        self.assertEqual((float(value), label, float(slope)), (44, "text", 44))
        assert_same(slopes["w"], Pair(np.float32([12, 16]), [np.array([4.0, 8])]))

    def test_higher_derivatives(self):
        self.assertAlmostEqual(float(kiln.grad(kiln.grad(kiln.sin))(0.5)), -np.sin(0.5))
        x = kiln.asarray([1.0, 2])
        along = kiln.grad(lambda x: kiln.grad(lambda x: (x**3).sum())(x) @ kiln.ones(2))
        assert_same(along(x), np.array([6.0, 12]))

    def test_the_backward_pass_fuses(self):
        x = kiln.linspace(0, 1, 50_000).eval()
        slope = kiln.grad(lambda x: kiln.sum(kiln.tanh(x * 2 + 1) * kiln.exp(-x * x)))
        self.assertEqual(launches_of(lambda: slope(x).eval()), 1)

    def test_constants(self):
        def loss(x):
            self.assertEqual(f"{x[0]} {x[0, 1]:.1f}", "[0. 1.] 1.0")
            return (x @ kiln.stop_gradient(x.T)).sum()

        assert_same(kiln.grad(loss)(kiln.arange(4.0).reshape(2, 2)), np.array([[2.0, 4], [2, 4]]))

    @uses_host
    def test_nothing_loses_a_gradient_in_silence(self):
        x, shared = kiln.eye(2), kiln.from_dlpack(np.zeros((2, 2)))
        seen = []
        for words, work in (
            ("eigen", kiln.linalg.eigvals),
            ("host", lambda x: x / float(x.sum())),
            ("numpy.polynomial.polynomial.polyval2d", lambda x: polyval2d(x, x, x)),
            ("address", lambda x: np.from_dlpack(x.to_device("cpu"))),
            ("shared", lambda x: shared.__setitem__(..., x.to_device("cpu"))),
        ):
            with self.assertRaisesRegex(NotImplementedError, f"{words}.* has no derivative"):
                kiln.grad(lambda x, work=work: seen.append(x) or work(x).sum())(x)
            assert_same(seen[-1], np.eye(2))

    def test_mistakes(self):
        self.assertRaisesRegex(TypeError, "int64", kiln.grad(kiln.sum), kiln.arange(2))
        self.assertRaisesRegex(TypeError, r"\(2,\)", kiln.grad(kiln.sin), kiln.ones(2))
        self.assertRaisesRegex(ValueError, "argnums is 1", kiln.grad(kiln.sum, 1), kiln.ones(2))
