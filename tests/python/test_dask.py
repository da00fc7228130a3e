"""Kiln's arrays as Dask's chunks, in one process. cluster.py has the workers."""

import unittest
import unittest.mock

import dask.array as da
import numpy as np

import kiln
import kiln.dask
from support import assert_same, filled

EXPRESSIONS = """
da.exp(x * 0.5) - x.T.T / 3; da.where(x > 0, x, 0).astype("f4"); x.sum(); x.sum(0); x.prod(1)
x.mean(); x.mean(1, keepdims=True); x.var(0); x.std(ddof=1); x.max(); x.min(0); (x > 1).any(1)
da.nansum(x, 0); da.nanmean(x); da.nanmax(x, 1); x.argmax(); x.argmin(0); x.cumsum(0)
x @ x.T; x.T @ x[:, 0]; da.tensordot(x, x, 2); x.dot(x.T); da.linalg.norm(x); x[2:, ::-2]
x[[5, 0, 3]]; x.rechunk((7, 2)); x.reshape(-1); da.concatenate([x, x], 1); da.stack([x, x])
x + np.arange(9); x - x.mean(0); da.clip(x, 0, 1)
x.map_overlap(lambda block: np.roll(block, 1, 0), depth=1, boundary="periodic")
da.linalg.svd(x[:, :3])[1]
"""


def one_number(x):
    """No more may go to the host."""
    return np.asarray(x.item(), x.dtype).reshape(x.shape)


class Chunks(unittest.TestCase):
    def test_they_stay_kilns(self):
        plain = da.from_array(filled("float64", (12, 9), 0), chunks=(4, 5))
        own = plain.map_blocks(kiln.asarray)
        for expression in EXPRESSIONS.strip().replace("\n", "; ").split("; "):
            with self.subTest(expression=expression):
                got, wanted = (eval(expression, {"da": da, "np": np, "x": x}) for x in (own, plain))
                self.assertIsInstance(got._meta, kiln.Array)
                with unittest.mock.patch("kiln._core.to_numpy", one_number):
                    result = got.compute()
                assert_same(result, wanted.compute(), 50, 10)

    def test_a_whole_array_is_cut_up_and_mixes(self):
        x = kiln.arange(10.0)
        assert_same(
            (da.from_array(x, chunks=3) * x + (x - da.ones(10))).compute(),
            np.arange(10.0) * np.arange(1, 11) - 1,
        )
