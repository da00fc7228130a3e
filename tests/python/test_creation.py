"""Making arrays: from shapes, ranges, grids, diagonals and files."""

import io
import tempfile
from pathlib import Path

import numpy as np

import kiln
from expressions import Expressions
from support import assert_same, filled

INEXACT = ("float32", "float64", "complex128")


class Creation(Expressions):
    def test_filled(self):
        self.check("""
            np.zeros(3), np.zeros((2, 0), int), np.ones([2, 3], "f4", "F"), np.ones((), bool)
            np.zeros(np.int64(3), float), np.zeros(np.arange(2, 4), complex), np.ones(2, like=v)
            np.full(3, 2), np.full(3, 2.7, int), np.full(2, True), np.full(2, 1j), np.full(1, 2**63)
            np.full((2, 7), v), np.full((2, 2), [1, 2], float), np.full(3, z), np.full((), v[0])
            np.zeros_like(m), np.ones_like([1, 2]), np.zeros_like(2.5), np.ones_like(v[0])
            np.full_like(m, 2.5), np.full_like(m, v), np.full_like(m, 3, "i2", "F", True, (2, 3))
            np.empty((0, 2), "u1"), np.empty_like(f), np.empty_like(m, int, shape=(0, 3))
        """)

    def test_orders(self):
        self.check("""
            np.ravel(np.full((5, 7), m, order="F"), "K"), np.ravel(np.eye(3, 4, 1, order="F"), "K")
            np.ravel(np.full_like(m.T, m.T), "K"), np.ravel(np.full_like(m.T, m.T, order="C"), "K")
            np.ravel(np.pad(m.T, 1), "K"), np.ravel(np.delete(m.T, 1, 0), "K")
        """)

    def test_ranges(self):
        self.check("""
            np.arange(5), np.arange(2, 9, 3), np.arange(5, 0, -2), np.arange(0), np.arange(3.0)
            np.arange(0, 1, 0.1), np.arange(1, 5, 1, float), np.arange(start=2, stop=5)
            np.arange(stop=3), np.arange(i[0]), np.arange(4, step=2), np.arange(3, dtype="u1")
            np.linspace(0, 1), np.linspace(1, 2, 7, False), np.linspace(0, 10, 4, dtype=int)
            np.linspace(0, 1, 5, retstep=True), np.linspace(0, 1, 1, True, True)
            np.linspace(0, 1, 0), np.linspace(0, 1j, 3), np.linspace([0, 1], 4, 3, axis=-1)
            np.logspace(0, 2, 5), np.logspace(1, 3, 4, False, 2, "f4")
            np.logspace(0, 3, 4, dtype=int), np.logspace(0, 1, 3, base=[2.0, 3.0])
            np.logspace([0, 1], 2, 3, base=[2.0, 3.0], axis=1), np.geomspace(1, 1000, 4)
            np.geomspace(-8, -1, 3, False), np.geomspace(1j, 9j, 3)
            np.geomspace([1, 2], [[4], [8]], 3, axis=1), np.geomspace(2, 3, 1)
            np.geomspace(2, 3, 0), np.geomspace(-1 + 0j, 1 + 0j, 5)
            np.geomspace(1, 7, 3, dtype="f4")
        """)
        self.check("np.linspace(v, m, 4, axis=1, retstep=True), np.linspace(v[0], 2, 3)", INEXACT)

    def test_grids(self):
        self.check("""
            np.meshgrid(v, i), np.meshgrid(v, i, [1, 2], indexing="ij"), np.meshgrid(m)
            np.meshgrid(), np.meshgrid(v, i, sparse=True), np.meshgrid(v, i, copy=False)
            np.meshgrid(e, 3), np.indices((2, 3)), np.indices([3], float)
            np.indices((2, 0, 3), sparse=True), np.indices(())
            np.fromfunction(lambda a, b, c: a * c + b, (2, 3), c=2)
            np.fromfunction(abs, [3], dtype=int), np.mgrid[:3], np.mgrid[0:1:5j]
            np.mgrid[1:3, 0:5:2], np.mgrid[0:1:3j, :2], np.mgrid[0:1:0.3,], np.ogrid[:3]
            np.ogrid[-1:1:4j, 0:2], np.ogrid[:2, :3, :4], np.mgrid[0:1:1j, 2:2], np.ix_(i, [0, 2])
            np.ix_(k, [], i), m[np.ix_(i, k)], m[np.s_[1:, ::2]], m[np.index_exp[1]], np.r_[v, 0, w]
            np.r_[1:4, 0.5], np.r_[0:1:3j, [7]], np.r_[m, n], np.r_[1, 2], np.r_[v]
            np.r_["1", m, n], np.r_["0,2", v, w], np.r_["0,2,0", v, 1:3], np.r_["1,3,1", v, w]
            np.c_[v, w], np.c_[m.T, v], np.c_[1:3, [4, 5]], np.c_[v], np.c_[m[:1], 0, 1]
        """)

    def test_matrices(self):
        self.check("""
            np.eye(3), np.eye(2, 4, 1, int), np.eye(3, k=-5), np.eye(0), np.identity(3, "f4")
            np.tri(3), np.tri(2, 4, 1, bool), np.tril(m), np.triu(t, 2), np.tril(v, -1), np.triu(f)
            np.diag(v), np.diag(v, 2), np.diag(v, -1), np.diag(e, 2), np.diag([1, 2])
            np.diagflat(m, 1), np.diag(m), np.diag(m, 3), np.diag(m, -9), np.diagonal(t)
            np.diagonal(t, -1, 2, 0), np.vander(v), np.vander(v, 3, True), np.vander([1, 2], 0)
            np.vander(e, 2), np.vander(v, 1), np.diag_indices(3), np.diag_indices(2, 3)
            np.diag_indices_from(q), np.tril_indices(4), np.triu_indices(3, 1, 5)
            np.tril_indices(4, -9), np.triu_indices(0), np.tril_indices(5, 2, 3)
            np.tril_indices(5, -2, 9), np.triu_indices(6, -2, 3), np.tril_indices_from(m, 1)
            np.triu_indices_from(m, -1), np.mask_indices(4, np.triu, 1)
        """)

    def test_windows(self):
        for name in ("bartlett", "blackman", "hamming", "hanning"):
            self.check(f"[np.{name}(count) for count in (-1, 0, 1, 2, 11, 12)]")
        self.check(
            "np.kaiser(0, 2), np.kaiser(1, 2), np.kaiser(12, 14), np.kaiser(5, 0)", roundings=64
        )

    def test_mistakes(self):
        self.check_errors("""
            np.zeros(3, order="K"), np.zeros(3, like=[1]), np.full(3, 300, "u1"), np.full(3, [1, 2])
            np.arange(0, 1, 0), np.linspace(0, 1, -1), np.linspace(0, 1, 2.5), np.geomspace(0, 1)
            np.meshgrid(v, indexing="yx"), np.ix_(m), np.r_["x", v], np.diag(t)
            np.diagonal(m, 0, 1, 1), np.diagonal(m).__setitem__(0, 1), np.vander(m)
            np.diag_indices_from(m), np.tril_indices_from(t)
        """)

    def test_gradients(self):
        self.check_gradients("""
            np.diag(m[0], 1), np.diag(m, -1), np.tril(m), np.vander(m[1], 4), np.full((2, 7), m[0])
            np.linspace(m[0], m[1], 4), np.geomspace(m**2, 9, 3), np.meshgrid(m[0], m[1])
            np.r_[m[0], 1]
        """)


class Files(Expressions):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.table = filled("float64", (5, 3), 0)

    def test_each_library_reads_what_the_other_wrote(self):
        for writer, reader in ((kiln, np), (np, kiln), (kiln, kiln)):
            x, flags = writer.asarray(self.table), writer.asarray(self.table > 0)
            writer.save(self.folder / "x", x.T)
            writer.savez(self.folder / "plain", x, flags=flags, title="text")
            writer.savez_compressed(self.folder / "small", x, flags=flags, title="text")
            writer.savetxt(self.folder / "x.txt", x, delimiter=",", header="a,b,c")
            found = [reader.load(self.folder / "x.npy").T]
            found.append(reader.loadtxt(self.folder / "x.txt", delimiter=","))
            for name in ("plain.npz", "small.npz"):
                with reader.load(self.folder / name) as archive:
                    self.assertEqual(sorted(archive.files), ["arr_0", "flags", "title"])
                    self.assertEqual((archive["title"], archive["flags"].dtype), ("text", bool))
                    found.append(dict(archive)["arr_0"])
            for table in found:
                self.assertIsInstance(table, type(reader.ones(1)))
                np.testing.assert_array_equal(table, self.table)

    def test_raw_bytes_in_either_order(self):
        self.table.astype(">f4").tofile(self.folder / "x")
        assert_same(
            kiln.fromfile(self.folder / "x", ">f4", 4, offset=4), self.table.astype("f4").flat[1:5]
        )

    def test_text_and_iterators(self):
        self.check("""
            np.loadtxt(["1 2 3", "4 5 6"], int, usecols=(0, 2), unpack=True), np.loadtxt(["7"])
            np.genfromtxt(["a,b", "1,", ",4"], delimiter=",", skip_header=1)
            np.genfromtxt(["1,", "3,4"], None, delimiter=",", filling_values=-1)
            np.fromstring("1, 2.5", sep=","), np.fromstring("1 2 3", int, 2, " ")
            np.fromiter(range(5), "f4", 3), np.fromiter(iter(i), int)
            np.frombuffer(b"abcd", "u1", 2, 1)
        """)
        records = kiln.genfromtxt(io.StringIO("a,b\n1,2\n3,4"), delimiter=",", names=True)
        self.assertEqual(float(kiln.sum(records["b"])), 6)
        matches = kiln.fromregex(io.StringIO("a=1 b=2"), r"=(\d)", [("n", int)])
        self.assertEqual(int(kiln.sum(matches["n"])), 3)

    def test_a_write_reaches_a_buffer_or_fails(self):
        self.assertRaises(ValueError, kiln.frombuffer(bytes(8)).fill, 1)
        buffer = bytearray(2)
        x = kiln.frombuffer(buffer, "uint8")
        if x.device.backend == "cpu":
            x += 7
            self.assertEqual(list(buffer), [7, 7])
        else:
            self.assertRaises(ValueError, x.fill, 7)
