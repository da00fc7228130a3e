"""kiln.scipy's linalg, fft, sparse and spatial, beside SciPy."""

import importlib
import inspect
import itertools
import pickle
import subprocess
import sys
import unittest
import warnings

import numpy as np
import scipy.sparse.linalg

import kiln
import kiln.scipy
from support import assert_same, filled

MODULES = {
    "la": "linalg",
    "fft": "fft",
    "sp": "sparse",
    "spla": "sparse.linalg",
    "spatial": "spatial",
    "distance": "spatial.distance",
}


def namespace(xp, dtype):
    random = np.random.default_rng(0)

    def made(*shape):
        return random.normal(size=shape) + (1j * random.normal(size=shape) if "c" in dtype else 0)

    q = made(5, 5) + 3 * np.eye(5)[::-1]
    arrays = {"v": made(5), "w": made(7), "m": made(5, 7), "t": made(3, 5, 5), "q": q}
    arrays |= {"p": q @ q.T.conj() / 9 + np.eye(5), "s": made(5, 7) * (random.random((5, 7)) < 0.4)}
    root = "scipy" if xp is np else "kiln.scipy"
    modules = {name: importlib.import_module(f"{root}.{own}") for name, own in MODULES.items()}
    return {name: xp.asarray(x.astype(dtype)) for name, x in arrays.items()} | modules | {"np": xp}


def parts_of(result):
    if isinstance(result, tuple | list):
        return [part for item in result for part in parts_of(item)]
    return [result.toarray() if hasattr(result, "toarray") else result]


class BesideScipy(unittest.TestCase):
    """Each line of a table is an expression, which may name what `namespace` gives."""

    def check(self, table, dtypes=("f8", "c8")):
        for dtype in dtypes:
            ours, theirs = namespace(kiln, dtype), namespace(np, dtype)
            for code in table.strip().splitlines():
                with (
                    self.subTest(code.strip(), dtype=dtype),
                    warnings.catch_warnings(action="ignore"),
                ):
                    got, wanted = (parts_of(eval(code.strip(), names)) for names in (ours, theirs))
                    for part, wanted_part in zip(got, wanted, strict=True):
                        if isinstance(part, kiln.Array) and type(wanted_part) is not int:
                            assert_same(part, wanted_part, 2000, scale=1)
                        else:
                            self.assertEqual(part, wanted_part)

    def check_errors(self, table):
        ours, theirs = namespace(kiln, "f8"), namespace(np, "f8")
        for code in map(str.strip, table.replace("\n", ";").strip("; ").split(";")):
            with self.subTest(code):
                with self.assertRaises(Exception) as caught:
                    eval(code, theirs)
                self.assertRaises(type(caught.exception), eval, code, ours)


class Namespace(unittest.TestCase):
    def test_it_has_kilns_modules(self):
        from kiln.scipy.sparse.linalg import cg

        self.assertIs(cg, kiln.sparse.linalg.cg)
        self.assertIs(importlib.import_module("kiln.scipy.ndimage"), kiln.ndimage)

    def test_it_needs_no_scipy(self):
        code = "import sys, kiln.scipy; assert not {'scipy', 'opt_einsum'} & set(sys.modules)"
        subprocess.run([sys.executable, "-c", code], check=True)

    @unittest.skipIf(kiln._core.is_strict(), "nothing may run on the host")
    def test_the_rest_runs_in_scipy(self):
        ours, theirs = namespace(kiln, "f8"), namespace(np, "f8")
        for code in (
            "la.sqrtm(p)",
            "spla.inv(sp.csc_array(q))",
            "spla.lsqr(sp.csr_matrix(s), v)[0]",
        ):
            with self.assertWarns(kiln.exceptions.HostWarning):
                assert_same(parts_of(eval(code, ours)), parts_of(eval(code, theirs)), 99, scale=1)
        self.assertFalse(hasattr(kiln.sparse, "spmatrix"))

    def test_signatures(self):
        for path in MODULES.values():
            ours, theirs = (
                importlib.import_module(f"{root}.{path}") for root in ("kiln.scipy", "scipy")
            )
            for name in set(ours.__all__) - {"fftfreq", "rfftfreq", "next_fast_len"}:
                if inspect.isfunction(function := getattr(ours, name)):
                    both = (
                        inspect.signature(f).parameters for f in (function, getattr(theirs, name))
                    )
                    self.assertEqual(*map(list, both), name)


class Linalg(BesideScipy):
    def test_solvers(self):
        self.check("""
            la.solve_triangular(p, v), la.solve_triangular(p, m, "T", True)
            la.solve_triangular(t, m, 2, unit_diagonal=True), la.solve_triangular(p[:0, :0], v[:0])
            la.cho_solve(la.cho_factor(p), v), la.cho_solve(la.cho_factor(p, True), t)
            la.lu_factor(q), la.lu_factor(t), la.lu(m), la.lu(m.T, True), la.lu(t, p_indices=True)
            [la.lu_solve(la.lu_factor(q), b, trans) for b in (v, t) for trans in (0, 1, 2)]
            la.lu_solve(la.lu_factor(t), m), la.solve(q, v), la.solve(t, m), la.inv(q)
            la.det(t.real.astype(float))
            la.solve(np.triu(p), v, assume_a="pos"), la.solve(q.real, v.real, transposed=True)
            [la.solve(q, v, True, assume_a=kind) for kind in ("her", "lower triangular")]
            la.lstsq(m.T, w), la.lstsq(m, q)[::3], la.pinv(m, atol=2, return_rank=True), la.pinvh(p)
        """)

    def test_factorisations(self):
        self.check("""
            la.cholesky(p), la.cholesky(p, True), la.svdvals(m), la.svd(m)[1], la.norm(m)
            [la.qr(m.T, mode=mode) for mode in ("full", "economic", "r", "raw")]
            la.eigvalsh(q, p, lower=False), la.eigh(q, subset_by_value=(0, 9))[0]
            la.eigvalsh_tridiagonal(v.real, w.real[:4], "i", (1, 2))
            [abs(x) for k in (1, 2, 3) for x in la.eigh(q, p, type=k, subset_by_index=(1, 3))]
            np.sort(abs(la.eigvals(q, p))), [np.sort(abs(x)) for x in la.eig(q, left=True)]
            [abs(x) for x in la.eigh_tridiagonal(v.real, w.real[:4], False, "i", (0, 2))]
            (x := la.null_space(m)) @ x.T.conj(), (x := la.orth(m.T)) @ x.T.conj()
        """)

    def test_special_matrices(self):
        self.check("""
            la.toeplitz(v), la.toeplitz(v, w), la.toeplitz(m), la.hankel(v), la.hankel(v, w)
            la.circulant(v), la.hilbert(3), la.block_diag(m, v, q), la.block_diag(t, m)
            la.expm(q / 3), la.expm(t / 99), la.expm(p[:1, :1]), la.expm((q - q.T.conj()) * 9)
            la.expm(np.asarray([[1, 1e8], [0, -1]])), la.expm(q * 0)
        """)

    def test_bands(self):
        self.check("""
            la.solve_banded((1, 1), m[:3], w), la.solve_banded((0, 0), m[:1], m.T)
            la.solve_banded((1, 1), t[:, :3], t), la.solve_banded((1, 1), m[:3, :5], t)
            la.solve_banded((2, 1), t[:, :4], v), la.solve_banded((1, 1), m[:3, :1], v[:1])
            la.solveh_banded(np.stack([v, v * v, abs(v) * 0 + 20]), m)
            la.solveh_banded(np.stack([abs(v) * 0 + 9, v]), v, lower=True)
        """)

    def test_each_method_for_bands(self):
        cases = [(1, 1, 1501, 9), (1, 1, 1501, 0), (0, 2, 20, 9), (3, 0, 20, 9), (9, 70, 201, 0)]
        for (lower, upper, side, weight), batches in itertools.product(cases, [(), (2,)]):
            random = np.random.default_rng(side)
            band = random.uniform(-1, 1, (*batches, lower + 1 + upper, side))
            band[..., upper, :] += weight
            b = random.normal(size=(2, side, 3))
            wanted = scipy.linalg.solve_banded((lower, upper), band, b)
            got = kiln.linalg.solve_banded((lower, upper), band, b)
            assert_same(got, wanted, 1e7, scale=abs(wanted).max())

    def test_errors(self):
        self.check_errors("""
            la.solve_triangular(q * 0, v); la.solve_triangular(q, w); la.cho_factor(-p)
            la.solve(q, v * np.nan); la.solve(q * 0, v); la.solve(q, v, assume_a="x"); la.expm(m)
            la.solve_banded((1, 1), m, w); la.solve_banded((1, 1), m[:3] * 0, w)
            la.solve_banded((1, 1), m[:3], v); la.eigh(q, -p); la.eigh(q, subset_by_index=(0, 5))
        """)
        self.assertWarns(kiln.linalg.LinAlgWarning, kiln.linalg.lu_factor, np.ones((2, 2)))

    def test_gradients(self):
        for code in (
            "la.solve_banded((2, 1), m[:4] + 3, m.T)",
            "la.solve_banded((1, 1), m[:3, :5] * t[:, :3], m)",
            "la.cho_solve(la.cho_factor(m @ m.T + p), m)",
            "la.lu_solve(la.lu_factor(m[:, :5] + q), m, 1)",
            "la.expm(m[:, :5])",
            "fft.dctn(m) + fft.idst(m)",
            "distance.cdist(m, m[::-1] * 2, 'cosine') + distance.pdist(m).sum()",
            "sp.csr_array(s) @ m.T",
        ):
            ours, theirs = namespace(kiln, "f8"), namespace(np, "f8")

            def total(m, names, code=code):
                return (eval(code, names | {"m": m}) ** 2).sum()

            step = 1e-6 * filled("float64", (5, 7), 0)
            change = (total(theirs["m"] + step, theirs) - total(theirs["m"] - step, theirs)) / 2
            slopes = np.asarray(kiln.grad(total)(ours["m"], ours))
            np.testing.assert_allclose((slopes * step).sum(), change, 1e-5, err_msg=code)


class Transforms(BesideScipy):
    def test_each_type(self):
        for name, kind in itertools.product(("dct", "idct", "dst", "idst"), (1, 2, 3, 4)):
            self.check(
                f"fft.{name}(m, {kind}), fft.{name}n(m, {kind}, (2, 6), norm='ortho')", ["f8"]
            )

    def test_arguments(self):
        self.check("""
            fft.dct(m, 2, 8, 0, "forward"), fft.dst(m.real, 3, norm="ortho", orthogonalize=False)
            fft.dctn(m, s=4, axes=0)
            fft.dct([1, 2, 3]), fft.dct(v[:1]), fft.idct(v[:1]), fft.dst(m[:0])
            fft.idctn(t, axes=0)
            fft.fft(x=v, workers=-1), fft.ifft2(t, None, (0, 1), None, True), fft.rfftn(m.real)
            [fft.next_fast_len(n, real) for n in (0, 1, 13, 97, 1021, 10**6 + 1) for real in (0, 1)]
        """)
        self.check_errors("""
            fft.dct(v, 5); fft.dct(v, n=0); fft.dct(v, norm="x"); fft.dctn(m, axes=(0, 0))
            fft.fft(v, workers=0); fft.next_fast_len(-1)
        """)


class Sparse(BesideScipy):
    def test_construction(self):
        self.check("""
            (a := sp.csr_array(s)).data, a.indices, a.indptr, a.nnz, a.shape, a.format, a.T.format
            (a := sp.csc_array(s)).data, a.indices, a.indptr, sp.csr_array(s).tocoo().coords
            sp.csr_array((v, ([0, 2, 2, 0, 1], [1, 0, 0, 3, 1])))
            sp.coo_array((v[:1], ([1], [0])), (3, 4))
            sp.csr_array((v, [2, 0, 1, 1, 0], [0, 2, 2, 5]))
            sp.csc_matrix((v, [2, 0, 1, 1, 0], [0, 2, 5]))
            sp.csr_array((2, 3)), sp.csr_array((0, 3), dtype=int), sp.csr_matrix([1, 0, 2])
            sp.coo_array(s * 0)
            sp.diags([1.0, -2, 1], [-1, 0, 1], (4, 5)), sp.diags(v, 2)
            sp.diags_array([v, v[1:]], offsets=[0, -1])
            sp.diags([v[1:], v], [1, 0], format="csr").indices, sp.spdiags(m[:2], [1, -2], 6, 7)
            sp.diags([1.0, 2, 3], [0, 3, -3], (3, 3))
            sp.eye(3), sp.eye_array(3, 5, k=1, dtype=int), sp.identity(2, format="csc").format
            sp.kron(sp.csr_array(s), q), sp.kronsum(sp.csr_matrix(q), sp.eye(2)), sp.find(s)[2]
            sp.hstack([sp.csr_array(s), q]), sp.vstack([sp.csr_array(s)] * 2).format, sp.tril(s, 1)
            sp.triu(s), sp.dia_matrix((m[:2], [1, -2]), (6, 7)), sp.eye(3, format="dia").tolil()
            sp.bmat([[sp.csr_matrix(s), None], [None, q], [m, q]]), sp.block_diag([s, sp.eye(2)])
        """)

    def test_arithmetic(self):
        table = """
            a @ w, a @ m.T, v @ a, q @ a, a @ a.T, a.T.dot(v), a @ np.arange(7), a @ m.T[:, :0]
            a + a, a - b, (a - a).nnz, a + m, m - a, sum([a, a]), -a, abs(a), 2 * a, a * v[0], a / 4
            a.multiply(b), a.multiply(w), a.power(2), a.conj(), a.astype(complex), a.nonzero()
            a.sum(), a.sum(0), a.sum(-1), a.mean(), a.mean(0), a.diagonal(1), a.diagonal(-9)
            a.trace(), a.real, a.imag, a.real > 0.3, (a.real <= -1).nnz, abs(a).sqrt()
            a != b, (a != a).nnz, abs(a).max(), abs(b).min(), int(a.count_nonzero())
            a.tocsr()[1:4, ::2], a.tocsr()[[3, 0]], a.tocsr()[:, [1, 1]], a.tocsr()[1, -1]
        """
        for kind in ("csr_array", "csc_matrix", "coo_array"):
            given = f"(lambda a=sp.{kind}(s), b=sp.{kind}(m): ({{}}))()"
            self.check("\n".join(map(given.format, table.strip().splitlines())), ["c16"])
        self.check("""
            sp.csr_array(s) * w, sp.csr_matrix(s) * w, v * sp.csr_matrix(s), sp.csr_matrix(q) ** 3
            (a := sp.csr_array(abs(s) > 0)) @ a.T, a + a, a.sum(1)
            sp.csr_array(s.real * 20, dtype="i1") @ np.arange(7, dtype="i1")
            sp.csr_array(s)[[0, 4, 2], [1, 1, 6]], sp.csr_array(s)[np.ix_([4, 0], [1, 1, 6])]
            (a := sp.csr_matrix(s)).getnnz(), a.getnnz(1), a.getrow(1), a.getcol(2), list(a)
            [spla.norm(sp.csr_array(s), p) for p in (None, 1)]
        """)
        self.check_errors("""
            sp.csr_array(s) @ v; sp.csr_array(s) + sp.eye(5); sp.csr_array(s) + 1; sp.csr_array(t)
            sp.coo_array((v[:1], ([5], [0])), (2, 2)); sp.coo_array((v[:1], ([2**32], [0])), (2, 2))
            sp.diags([v, v], [0, 0]); sp.diags(v, 0, (9, 9)); sp.csr_array(s)[5, 0]
            spla.splu(sp.csc_array(q * 0))
        """)

    def test_changes(self):
        changes = """
            a[0, 1] = 2; a[0, 1] += v[1]; a[-1, -1] -= 1; a[2, 2] = 0; a[np.int64(3), 0] += a[0, 1]
            a[1, :] = 0; a[1, 1] = 1; a[:, [2, 5]] = 0; a[3] = w; a[:, 0] = v[:, None]
            a[1:3, ::3] = m[:2, :3]; a[:2] = sp.csr_array(s[3:]); a[v.real > 0, 2:4] = 7
            a[[0, 4, 0], [1, 2, 1]] = v[:3]; a[np.arange(2000) % 5, np.arange(2000) % 7] = 3
            at = np.ix_([3, 1], [0, 6, 2]); a[at] += m[:2, :3]; a[at] += m[3:, :3]; a = a[at]
            a.setdiag(0); a.setdiag(w, 1); a.setdiag(v[:2], -2)
            a[0, 0] = 1; b = a.tocsr(copy=True); a[0, 0] = 5; a = a.T @ b
            a = b = a.tocsr(); c = b.copy(); b *= 2; b /= 3; b.data **= 2; a = a + c
            a = a.tocsr(); d = a.data; b = a.T @ v; d[abs(d) > 1] = 0; a = a.T @ v + b
        """
        sources = ["lil_array((5, 7), dtype=s.dtype)", "lil_matrix(s)", "csc_array(s)"]
        for source, line, dtype in itertools.product(
            [*sources, "csr_matrix(s)"], changes.strip().splitlines(), ("f8", "c8")
        ):
            with self.subTest(line, source=source), warnings.catch_warnings(action="ignore"):
                ours, theirs = namespace(kiln, dtype), namespace(np, dtype)
                for names in (ours, theirs):
                    exec(f"a = sp.{source}; {line.strip()}", names)
                assert_same(parts_of(ours["a"]), parts_of(theirs["a"]), 99, scale=1)
        built = kiln.sparse.dok_array((2, 2), dtype="int8")
        frozen = built.tocsr()
        built[0, 1] = 2.5
        self.assertEqual((frozen.nnz, built.toarray().tolist()), (0, [[0, 2], [0, 0]]))
        self.assertRaises(IndexError, built.__setitem__, (2, 0), 1)
        self.assertRaises(NotImplementedError, list, built)

    def test_exchange(self):
        theirs = scipy.sparse.random_array((7, 5), density=0.4, rng=0).tolil()
        ours = pickle.loads(pickle.dumps(kiln.sparse.csr_array(theirs)))
        assert_same((ours + theirs).toarray(), 2 * theirs.toarray())
        assert_same(np.ones(7) @ ours, theirs.sum(0))
        ours.data = kiln.where(ours.data > 0.5, ours.data, 0)
        ours.eliminate_zeros()
        self.assertEqual(ours.nnz, (theirs.toarray() > 0.5).sum())

    def test_operators(self):
        self.check("""
            (a := spla.aslinearoperator(sp.csr_array(s))) @ m.T, a.H @ v, a.T @ q, (a - 2 * a)(w)
            (a := spla.LinearOperator((5, 7), lambda x: m @ x)) @ m.T, a.dtype, a.T.shape
            (spla.aslinearoperator(q) @ spla.aslinearoperator(m)) @ w
        """)

    def test_solvers(self):
        self.check("""
            spla.cg(sp.csr_array(p), v), spla.cg(p, v, v, maxiter=2, M=sp.diags(1 / p.diagonal()))
            spla.cg(spla.aslinearoperator(p), v[:, None], atol=1), spla.cg(p, v * 0, v)
            spla.bicgstab(p + q / 9, v, maxiter=2)
            spla.bicgstab(sp.csr_array(p + q / 9), v, M=la.inv(p))
            spla.spsolve(sp.csr_array(q), v, "COLAMD")
            [spla.factorized(sp.csc_array(a))(v) for a in (q, np.triu(p))]
            spla.splu(sp.csc_array(q)).solve(m)
            spla.spsolve(sp.csc_array(np.triu(np.tril(p, 2), -1)), m)
            spla.spsolve(sp.csr_array(q), sp.csr_array(s))
        """)
        line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(15, 15))
        a, b = scipy.sparse.kronsum(line, line, "csr"), filled("float64", 225, 0)
        assert_same(kiln.sparse.linalg.spsolve(a, b), scipy.sparse.linalg.spsolve(a, b), 999, 9)
        ours, theirs = [], []
        self.assertEqual(kiln.sparse.linalg.cg(a, b, callback=ours.append)[1], 0)
        scipy.sparse.linalg.cg(a, b, callback=lambda x: theirs.append(x.copy()))
        assert_same(ours, theirs, 1e6, scale=1)
        with self.assertWarns(kiln.sparse.linalg.MatrixRankWarning):
            kiln.sparse.linalg.spsolve(a * 0, b)


class Distances(BesideScipy):
    def test_metrics(self):
        for metric in set(kiln.spatial.distance.__all__) - {"cdist", "pdist", "squareform"}:
            points = "abs(s.T[:, :3]) + np.eye(7, 3, -4) + np.eye(7, 3) + [0, 0.1, 0]"
            both = f"distance.cdist(x := {points}, x[:4] + [0.3, 0, 0], {metric!r})"
            self.check(f"{both}, distance.pdist(x, {metric!r})", ["f8"])

    def test_arguments(self):
        self.check(
            """
            distance.cdist(m, s, "minkowski", p=3, w=abs(w))
            distance.cdist([[0, 1]], [[2, 5], [1, 1]])
            distance.cdist(m, s, "correlation", w=abs(w)), distance.cdist(m[:0], m)
            distance.pdist(m[:1]), spatial.distance_matrix(m, s, 1)
            distance.cdist(m > 0, s > 0, distance.hamming), distance.pdist(q, "mahalanobis", VI=p)
            distance.squareform(w[:6]), distance.squareform(w[:0])
            distance.squareform(q, checks=False)
            distance.cdist(m, s, out=q * 0), distance.cosine(v, q[0])
            distance.chebyshev(v, q[0], v > 0), distance.pdist(m, lambda a, b, k: a @ b + k, k=1)
            """,
            ["f8"],
        )
        self.check_errors("""
            distance.cdist(m, q); distance.cdist(v, v); distance.pdist(m, "x")
            distance.squareform(q)
            distance.squareform(v); distance.pdist(m, w=-abs(w)); distance.pdist(m, p=3)
        """)
