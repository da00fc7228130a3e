"""Sorts, selections, searches and sets, against NumPy's."""

import numpy as np

import kiln
from support import filled
from tables import TYPES, ExpressionCase, with_gaps


class Sorting(ExpressionCase):
    def test_sorts(self):
        sources = """
            xp.sort(x), xp.sort(x, 0, 'heapsort'), xp.sort(x, None), xp.sort_complex(x)
            xp.argsort(x, stable=True), xp.argsort(x, None, 'stable'), xp.argsort(x[1, 1])
            xp.lexsort(x), xp.lexsort((x, x[::-1]), 0), xp.lexsort(x[:, :0]), xp.sort(x[:0])
            xp.searchsorted(xp.sort(x[1]), x), xp.searchsorted(xp.sort(x[1]), 1, 'right')
            xp.searchsorted(x[2], [0.5, 1], sorter=xp.argsort(x[2])), xp.searchsorted(x[1, :0], x)
        """
        for dtype in TYPES:
            self.agree(sources, x=with_gaps(dtype, (4, 9)))
        self.agree(
            "xp.sort(x), xp.argsort(x, stable=True), xp.searchsorted(xp.sort(x), x)",
            x=np.array([complex(a, b) for a in (np.nan, 1, 0) for b in (2, np.nan, 1)]),
        )

    def test_digitize_and_mistakes(self):
        self.agree(
            """
            xp.digitize(x, [-1, 0, 0, 1]), xp.digitize(x, [1, 0, -1], True), xp.digitize(0, [0])
            xp.digitize(x, xp.sort(x)[::-1]), xp.digitize(x, xp.sort(x), True), xp.digitize(x, [])
            xp.digitize(x, [0, 1, 0])
            xp.digitize(x * 1j, [0, 1])
            xp.sort(x, kind='bubble')
            xp.sort(x, kind='stable', stable=True)
            xp.sort(x, order='name')
            xp.sort(x[0])
            xp.lexsort([x, x[1:]])
            xp.lexsort([])
            xp.searchsorted(x, 1, 'middle')
            xp.partition(x, 11)
            xp.partition(x, 1.0)
            xp.argpartition(x, [[1]])
            xp.partition([3, 1], 0), xp.argpartition([3, 1], -1), xp.partition(x[:0], 0)
            """,
            x=filled("float64", 11, 0),
        )

    def test_partitions(self):
        random = np.random.default_rng(0)
        lines = [random.normal(size=5003), np.arange(3001), np.ones(700), filled("int8", 2001, 1)]
        tables = [with_gaps(dtype, (3, 601)) for dtype in ("float16", "float32", "complex64")]
        for x in [*lines, *tables, filled("bool", (40, 3), 2), filled("uint64", (7, 5, 3, 2), 3)]:
            axis = int(np.argmax(x.shape))
            length, ordered = x.shape[axis], np.sort(x, axis)
            for kth in (0, -1, length // 3, [5, 2, 2, -2], range(0, length, 3)):
                given = kiln.asarray(x)
                origins = np.asarray(kiln.argpartition(given, kth, axis))
                np.testing.assert_array_equal(np.sort(origins, axis), np.indices(x.shape)[axis])
                values = np.asarray(kiln.partition(given, kth, axis))
                for got in (values, np.take_along_axis(x, origins, axis)):
                    ranks = np.unique(np.atleast_1d(kth) % length)
                    pieces = np.split(got, np.union1d(ranks, ranks + 1), axis)
                    mended = np.concatenate([np.sort(piece, axis) for piece in pieces], axis)
                    np.testing.assert_array_equal(mended, ordered)
                np.testing.assert_array_equal(np.asarray(given), x)

    def test_unique(self):
        sources = """
            xp.unique(x), xp.unique(x, True, True, True), xp.unique(x, return_counts=True)
            xp.unique(x, True, True, equal_nan=False), xp.unique(x[1], True, True, axis=0)
            xp.unique(x[:0], True, True, True), xp.unique(x[1, 1], True, True), xp.unique([2, 1, 2])
            xp.unique_all(x), xp.unique_counts(x), xp.unique_inverse(y)
            xp.sort(xp.unique_values(x))
            xp.unique(y, True, True, True, 0), xp.unique(y.T[None], True, True, True, -1)
            xp.unique(y[:0], axis=0), xp.unique(y[:, :0], return_counts=True, axis=0)
            xp.unique(y, axis=2)
        """
        for dtype in ("bool", "int8", "uint64", "float32", "complex128"):
            rows = filled(dtype, (4, 2), 1)[[0, 1, 0, 3, 1, 2, 0]]
            self.agree(sources, x=with_gaps(dtype, (4, 9)), y=rows)

    def test_sets(self):
        sources = """
            xp.isin(x, y), xp.isin(x, y[:3], invert=True), xp.isin(x, y, kind='sort')
            xp.isin(x, [])
            xp.isin(1, y), xp.isin(x, 1), xp.isin(x[:0], y), xp.isin(x * 10**6, y * 10**6)
            xp.isin(x, y, kind='table')
            xp.isin(x, y, kind='tree')
            xp.union1d(x, y), xp.intersect1d(x, y), xp.intersect1d(x, y, return_indices=True)
            xp.setdiff1d(x, y[:4]), xp.setxor1d(x, y[:4]), xp.setxor1d(x[:0], [])
            xp.union1d([1], y)
            xp.setdiff1d([3, 1, 0], y[:2], True), xp.intersect1d([3, 1], xp.unique(y), True, True)
        """
        for dtype in ("int64", "float64", "complex64"):
            self.agree(sources, x=with_gaps(dtype, (4, 9)), y=with_gaps(dtype, 23))
        for dtype in ("int8", "uint64", "int64"):
            x = filled(dtype, 99, 0, is_tame=False)
            self.agree("xp.isin(x, x[:40]), xp.isin(x, xp.arange(20, dtype=x.dtype))", x=x)

    def test_gradients(self):
        self.have_gradients(
            "xp.partition(xp.resize(x, 301), 99)[99:100]\nxp.unique(x)\nxp.union1d(x[:4], x[2:])",
            np.random.default_rng(0).normal(size=7),
        )
