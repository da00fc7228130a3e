"""NumPy's arguments of linalg and fft. test_algebra.py has the standard's."""

import numpy as np

import kiln
from expressions import Expressions
from support import assert_same, filled

KINDS = ("int32", "float32", "complex128")
LOOSE = 5000


class Linalg(Expressions):
    def test_norms(self):
        self.check(
            """
            np.linalg.norm(t), np.linalg.norm(z), np.linalg.norm([3, 4]), np.linalg.norm(e)
            [np.linalg.norm(v, p) for p in (0, 1, 2, 3, -1, np.inf, -np.inf)]
            [np.linalg.norm(m, p) for p in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)]
            np.linalg.norm(t, 1, (2, 0), True), np.linalg.norm(t, None, -1)
            np.linalg.norm(t, 2, (0, 1))
            np.linalg.norm(t, keepdims=True), np.linalg.norm(f, 1, 1), np.linalg.norm(f, np.inf)
            np.linalg.norm(f, 2), [np.linalg.cond(q, p) for p in (None, -2, 1, "fro", -np.inf)]
            np.linalg.cond(t), np.linalg.cond(np.ones((2, 2)), 1), np.linalg.cond(np.zeros((2, 2)))
            """,
            KINDS,
            LOOSE,
        )

    def test_solvers(self):
        self.check(
            """
            np.linalg.solve(q, m), np.linalg.solve(a=q, b=[1, 2, 3, 4, 5]), np.linalg.solve(q, t)
            np.linalg.solve(t[..., :5], q[0]), np.linalg.solve(f[:, :0], f), np.linalg.inv(f[:, :0])
            np.linalg.matrix_power(q, 3), np.linalg.matrix_power(q, -2)
            np.linalg.det([[1, 2], [3, 4]])
            np.linalg.pinv(t), np.linalg.pinv(m, 0.5), np.linalg.pinv(t, [0.1, 0.5, 0.7])
            np.linalg.pinv(m * 1.0, rtol=None), np.linalg.pinv(q + q.T.conj(), hermitian=True)
            np.linalg.pinv(f * 1.0), np.linalg.matrix_rank(t), np.linalg.matrix_rank(m, 3.0)
            np.linalg.matrix_rank(np.outer(v, w)), np.linalg.matrix_rank(q, 2, True)
            np.linalg.matrix_rank(t, rtol=[0.1, 0.5, 0.7]), np.int64(np.linalg.matrix_rank(v))
            np.linalg.tensorinv(m[:4, :4].reshape(4, 2, 2), 1)
            np.linalg.tensorsolve(m[:4, :4].reshape(2, 4, 2), v[:4], (0, 2))
            """,
            KINDS,
            LOOSE,
        )

    def test_least_squares(self):
        self.check(
            """
            np.linalg.lstsq(m.T, v), np.linalg.lstsq(m, q), np.linalg.lstsq(m.T, n.T, None)
            np.linalg.lstsq(q, m, -1), np.linalg.lstsq(m.T, v, 0.5), np.linalg.lstsq(f, e)
            np.linalg.lstsq(np.outer(v, w[:3]), w, 1e-4)[:3], np.linalg.lstsq(f.T, v)
            """,
            KINDS,
            LOOSE,
        )

    def test_factorisations(self):
        self.check(
            """
            np.linalg.qr(t, "r"), np.linalg.qr(m.T, "raw"), np.linalg.qr(m.T, "complete")
            np.linalg.qr(f, "raw"), np.linalg.svd(t, True, False), np.linalg.svd(q, 0, 0, True)
            np.linalg.eigvalsh(q, "U"), abs(np.linalg.eigh(q, UPLO="u").eigenvectors)
            [abs(x) for x in np.linalg.svd(q, hermitian=True)], np.linalg.eig(np.diag(v))
            np.sort(abs(np.linalg.eigvals(q))), np.linalg.eigvals([[0, 1], [-1, 0]])
            np.linalg.eig(f[:, :0]), np.linalg.cholesky(q @ q.T.conj(), upper=True)
            """,
            KINDS,
            LOOSE,
        )

    def test_few_columns_of_a_large_system(self):
        a, b = (
            filled("float64", (2, 301, 301), 0) + 40 * np.eye(301)[::-1],
            filled("f8", (301, 2), 1),
        )
        assert_same(kiln.linalg.solve(a, b), np.linalg.solve(a, b), LOOSE, scale=1)

    def test_errors(self):
        self.check_errors("""
            np.linalg.solve(m, v), np.linalg.solve(q, v), np.linalg.inv(q * 0), np.linalg.inv(v)
            np.linalg.norm(t, 2), np.linalg.norm(v, "fro"), np.linalg.norm(m, 3), np.linalg.cond(f)
            np.linalg.norm(m, axis=(0, 0)), np.linalg.norm(m, axis=2), np.linalg.cond(m, 1)
            np.linalg.lstsq(m, v), np.linalg.lstsq(t, v), np.linalg.qr(m, "x")
            np.linalg.eigh(q, "X")
            np.linalg.eig(q * np.nan), np.linalg.pinv(m, 1, rtol=1), np.linalg.tensorinv(m, 0)
            np.linalg.matrix_rank(m, 1, rtol=1), np.linalg.matrix_power(q, 0.5)
            np.linalg.cholesky(-q @ q.T)
            np.linalg.tensorsolve(m, v)
        """)

    def test_gradients(self):
        self.check_gradients("""
            np.linalg.lstsq(m.T, m[0] ** 2)[0], np.linalg.lstsq(m, m[:, :2] ** 2)[::3]
            np.linalg.lstsq(m.T, m[0] ** 2)[1], np.linalg.norm(m, 1), np.linalg.solve(m[:, :5], m)
        """)


class Fourier(Expressions):
    def test_transforms(self):
        self.check(
            """
            np.fft.fft(m, 9, 0, "ortho"), np.fft.ifft([1, 2, 3]), np.fft.fft2(t)
            np.fft.ifft2(m, (4, 9))
            np.fft.fftn(t, (2, -1), (2, 0)), np.fft.fftn(m, axes=(0, 0)), np.fft.rfft2(t.real)
            np.fft.irfft2(m, (5, 13)), np.fft.irfftn(t, axes=(1, 2, 0)), np.fft.hfft(v, 11)
            np.fft.ihfft(m.real, norm="forward"), np.fft.fft(f), np.fft.fft(e, 3)
            np.fft.irfft(v, 1)
            np.fft.fft(v, out=np.fft.fft(w)), np.fft.fftshift(m, 1), np.fft.ifftshift([1, 2, 3])
            np.fft.fftfreq(5, 0.1), np.fft.rfftfreq(np.int64(6), 2)
            np.fft.fftfreq(4, np.ones(2)[0])
            """,
            KINDS,
            LOOSE,
        )

    def test_errors(self):
        self.check_errors("""
            np.fft.fft(v, 0), np.fft.fft(e), np.fft.fft(v, norm="x"), np.fft.fft(v, axis=1)
            np.fft.fft2(v), np.fft.fftn(m, (2,), (0, 1)), np.fft.rfft(v * 1j), np.fft.fftfreq(2.5)
        """)
