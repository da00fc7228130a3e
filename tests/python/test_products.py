"""Products of two arrays, and einsum."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import kiln
from expressions import Expressions
from support import assert_same, filled, launches_of

KINDS = ("int8", "float32", "complex128")


class Products(Expressions):
    def test_pairs(self):
        self.check("np.dot(v, w), np.dot(m, v), np.dot(q, m), np.outer(v, m)", roundings=32)
        self.check(
            """
            np.dot(z, m), np.dot(m, 2), np.dot(m.T, t), np.dot(t, v), np.dot(f.T, f), np.dot(e, e)
            np.dot([1, 2], [3, 4.5]), np.dot(m, v, q[0] * 0), np.dot(2, 3), np.vdot(m, n.T)
            np.vdot(z, z), np.inner(v, w), np.inner(m, t), np.inner(z, m), np.inner(t, v)
            np.outer(z, [1, 2]), np.outer(q[0], v, m), np.tensordot(t, m), np.tensordot(v, w, 0)
            np.tensordot(m, t, ([1, 0], [2, 1])), np.tensordot(q, t, (0, 1)), np.tensordot(m, n)
            np.kron(v, w), np.kron(m, q), np.kron(v, t), np.kron(z, z), np.kron(m, 2), np.kron(f, m)
            np.trace(m), np.trace(m, 2), np.trace(t, -1, 2, 1), np.trace(m, 9), np.trace(f)
            np.trace(m, 0, 0, 1, complex), np.linalg.trace(t, offset=1), np.linalg.diagonal(t)
            np.linalg.multi_dot([q[0], m, n.T, q]), np.linalg.multi_dot([m, n.T, m, v])
            np.linalg.multi_dot([v, m.T, m, w]), np.linalg.matrix_transpose(t)
            """,
            KINDS,
            roundings=500,
        )

    def test_cross(self):
        self.check(
            """
            np.cross(v[:3], w[:3]), np.cross(m[:, :3], [1, 2, 3]), np.cross(v[:2], w[:2])
            np.cross(m[:, :2], v[:3]), np.cross(m[:, :3], n[:, :2]), np.cross(t, m[:3], axis=0)
            np.cross(t, m[:, None, :3], 0, 2, 1), np.cross(f[:, :3], v[:3])
            np.linalg.cross(t, t[::-1], axis=0)
            """,
            KINDS,
        )

    def test_errors(self):
        self.check_errors("""
            np.dot(m, n), np.dot(m, v, v), np.dot(m, v, np.zeros(5, "f4")), np.vdot(m, v)
            np.inner(m, q), np.tensordot(m, q, 1), np.cross(v, w), np.cross(z, z), np.trace(v)
            np.cross(v[:3], w[:3], axis=1), np.linalg.multi_dot([m]), np.linalg.multi_dot([q, t, q])
            np.linalg.outer(m, v), np.linalg.cross(v[:2], w[:2])
        """)

    def test_gradients(self):
        self.check_gradients("""
            np.dot(m, m.T), np.kron(m, m[0]), np.cross(m[:, :3], m[0, 3:6]), np.inner(m, m[1])
            np.einsum("ij,kj,kl->il", m, m, m), np.einsum("ii,ij->j", m[:, :5], m)
            np.einsum("ij,ij->i", m, m), np.einsum("ii->i", m[:, 2:]), np.einsum("...j,j", m, m[0])
        """)


class Einsum(Expressions):
    def test_notation(self):
        self.check(
            'np.einsum("ij,kj", m, n), np.einsum("ij->j", m), np.einsum("i,i", v, w)', roundings=32
        )
        self.check(
            """
            np.einsum("ii", q), np.einsum("ba", m), np.einsum("ij", m), np.einsum("ii->i", q)
            np.einsum("Za,bZ", m, q), np.einsum(" i j , j -> i ", m, v), np.einsum("", z)
            np.einsum("...j,j", t, v), np.einsum("i...,i...->...", t, t[:, :1])
            np.einsum(",ij", 2, m)
            np.einsum("...ij,...kj->...ki", t, m), np.einsum("a...b->b...a", t), np.einsum("...", v)
            np.einsum("ij,ij->ij", m, m[:1]), np.einsum("ij,jk", m[:, :1], q), np.einsum("ij->j", f)
            np.einsum("bij,bkj->bik", t, t), np.einsum("ij,kj", f, m), np.einsum("i,j", [1, 2], v)
            np.einsum("bii->ib", t[:, :, :5]), np.einsum("ij,jk,lk,l->i", q, m, n, q[0])
            np.einsum(m, [0, 1], n, [2, 1]), np.einsum(t, [..., 30, 1], [1, ...])
            np.einsum(q, [0, 0])
            """,
            KINDS,
            roundings=500,
        )

    def test_options(self):
        self.check(
            """
            np.einsum("ij,j->i", m, v, out=q[0]), np.einsum("ij->ji", q * 1, out=q)
            np.einsum("i,i", v, w, dtype="f8"), np.einsum("i,i", v, k), np.einsum("i->", i)
            np.einsum("i,i", v, w, dtype=int, casting="unsafe"), np.einsum("i->", k, out=z)
            np.ravel(np.einsum("ij,jk", q, m, order="F"), "K")
            np.einsum("ij,jk,k", q, m, v, optimize="optimal")
            np.einsum("ij,jk,k", q, m, v, optimize=["einsum_path", (0, 1), (0, 1)])
            """,
            ["float32"],
            roundings=500,
        )
        self.check_errors("""
            np.einsum("ij", v), np.einsum("i", m), np.einsum("i,i", v), np.einsum("i->j", v)
            np.einsum("i->ii", v), np.einsum("i1", m), np.einsum("ii", m), np.einsum("ij,ij", m, q)
            np.einsum("...j->j", m), np.einsum("..i", m), np.einsum("i"), np.einsum(v, [52])
            np.einsum("i,i", v, w, dtype=int), np.einsum("ii", m[:1]), np.einsum("i-", v)
        """)

    def test_a_diagonal_can_be_written(self):
        x = kiln.zeros((3, 3))
        kiln.einsum("ii->i", x)[:] = 1
        assert_same(x, np.eye(3))

    def test_paths(self):
        operands = ["ij,jk,kl->il", np.ones((2, 2)), np.ones((2, 5)), np.ones((5, 2))]
        for optimize in ("greedy", "optimal", True, False):
            path, report = kiln.einsum_path(*operands, optimize=optimize)
            self.assertEqual(path, np.einsum_path(*operands, optimize=optimize)[0])
            self.assertIn("->il", report)
            assert_same(kiln.einsum(*operands, optimize=path), np.einsum(*operands))
        self.assertRaises(ValueError, kiln.einsum, *operands, optimize=["einsum_path", (0, 3)])

    def test_sums_fuse(self):
        x = kiln.asarray(filled("float32", (300, 7), 0))
        self.assertEqual(launches_of(lambda: (kiln.einsum("ij,ij->i", x + 1, x) * 2).eval()), 1)

    @given(st.data(), st.lists(st.text("abcde", max_size=4), min_size=1, max_size=4))
    def test_any_subscripts(self, data, terms):
        labels = data.draw(st.permutations(sorted(set("".join(terms)))))
        result = "".join(labels[: data.draw(st.integers(0, len(labels)))])
        extents = {label: data.draw(st.sampled_from([5, 3, 6, 1])) for label in labels}
        operands = [
            filled("float64", [extents[label] for label in term], seed)
            for seed, term in enumerate(terms)
        ]
        subscripts = f"{','.join(terms)}->{result}"
        wanted = np.einsum(subscripts, *operands)
        assert_same(kiln.einsum(subscripts, *operands), wanted, 1000, scale=abs(wanted).max() + 9)
