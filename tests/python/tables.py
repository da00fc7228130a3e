"""Evaluates lines of Python with NumPy and with Kiln as `xp`, and compares results or errors."""

import unittest
import warnings

import numpy as np

import kiln
from support import assert_same, converted, filled

TYPES = ["bool", "int8", "uint16", "int64", "uint64", "float16", "float32", "float64", "complex128"]


def with_gaps(dtype, shape, seed=0):
    """About a third of the floats are NaN, and so is all of the first row."""
    x = filled(dtype, shape, seed)
    if x.dtype.kind in "fc" and x.ndim > 0:
        x[np.random.default_rng(seed).random(shape) < 0.3] = np.nan
        x[:1] = np.nan
    return x


def _evaluated(xp, source, arrays):
    names = {name: converted(xp, value) for name, value in arrays.items()}
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return eval(source, {"xp": xp, "nan": np.nan, "inf": np.inf, **names})


def _assert_alike(got, wanted, roundings):
    if isinstance(wanted, tuple | list):
        assert isinstance(got, tuple | list), type(got)
        for part, wanted_part in zip(got, wanted, strict=True):
            _assert_alike(part, wanted_part, roundings)
    elif isinstance(got, kiln.Array) or isinstance(wanted, np.ndarray):
        sizes = np.abs(wanted) if np.asarray(wanted).dtype.kind in "fc" else np.zeros(1)
        assert_same(got, wanted, roundings, float(np.max(sizes, initial=1, where=sizes < np.inf)))
    else:
        assert got == wanted, (got, wanted)


class ExpressionCase(unittest.TestCase):
    def agree(self, sources, roundings=16, **arrays):
        """Where NumPy raises an exception, Kiln must raise one of that type."""
        kinds = {name: f"{x.dtype}{list(x.shape)}" for name, x in list(arrays.items())[:1]}
        for source in filter(None, map(str.strip, sources.splitlines())):
            with self.subTest(source, **kinds):
                try:
                    wanted = _evaluated(np, source, arrays)
                except (ArithmeticError, IndexError, RuntimeError, TypeError, ValueError) as error:
                    kind = next(k for k in type(error).__mro__ if k.__name__[0].isupper()
                                and not k.__name__.startswith("UFunc"))  # fmt: skip
                    self.assertRaises(kind, _evaluated, kiln, source, arrays)
                else:
                    _assert_alike(_evaluated(kiln, source, arrays), wanted, roundings)

    def have_gradients(self, sources, x):
        """The results are weighted and added up, and the slopes held to finite differences."""
        for source in filter(None, map(str.strip, sources.splitlines())):

            def total(x, xp=kiln, source=source):
                result = eval(source, {"xp": xp, "nan": np.nan, "x": x}).reshape(-1)
                return (result * np.cos(np.arange(result.size))).sum()

            with self.subTest(source):
                steps = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
                wanted = [(total(x + step, np) - total(x - step, np)) / 2e-6 for step in steps]
                got = np.asarray(kiln.grad(total)(kiln.asarray(x)))
                np.testing.assert_allclose(got.reshape(-1), wanted, rtol=1e-5, atol=1e-6)
