"""Evaluates expressions with `np` as NumPy and then as Kiln, and compares all that they do."""

import ast
import unittest
import warnings
import zlib

import numpy as np

import kiln
from support import EXAMPLES, assert_same, filled

SHAPES = {"z": (), "v": (7,), "w": (7,), "m": (5, 7), "n": (5, 7), "q": (5, 5), "t": (3, 5, 7)}
SHAPES |= {"e": (0,), "f": (0, 7)}
FIXED = {
    "i": np.array([4, 0, -1, 2]),
    "k": filled("bool", 7, 1),
    "b": filled("bool", (5, 7), 2),
    "j": np.argsort(filled("float64", (5, 7), 3), kind="stable"),
}
TYPES = ("bool", "uint8", "int32", "float16", "float32", "float64", "complex128")


def _operands(code, dtype):
    names = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    made = {name: filled(dtype, SHAPES[name], ord(name)) for name in SHAPES if name in names}
    return made | {name: FIXED[name].copy() for name in FIXED if name in names}


def _parts(result):
    if isinstance(result, tuple | list):
        return [part for item in result for part in _parts(item)]
    return [] if result is None else [result]


def _expressions(table):
    lines = ",".join(table.strip().splitlines())
    return [ast.unparse(item) for item in ast.parse(f"[{lines}]", mode="eval").body.elts]


def _sampled(cases):
    """KILN_TEST_EXAMPLES keeps so many in fifty, for a back end that compiles slowly."""
    return [case for case in cases if zlib.crc32(repr(case).encode()) % 50 < EXAMPLES]


class Expressions(unittest.TestCase):
    """Commas or new lines part the expressions of a table.

    Each may name the arrays of `SHAPES`, which are of the type under test, and those of `FIXED`.
    """

    def check(self, table, dtypes=TYPES, roundings=8):
        """Results, what becomes of the operands, and which results are views of them."""
        cases = [
            (code, dtype)
            for code in _expressions(table)
            for dtype in (dtypes if _operands(code, "bool").keys() & SHAPES else dtypes[:1])
        ]
        for code, dtype in _sampled(cases):
            with self.subTest(code, dtype=dtype), warnings.catch_warnings(action="ignore"):
                self._compare(code, _operands(code, dtype), roundings)

    def _compare(self, code, theirs, roundings):
        ours = {name: kiln.asarray(x) for name, x in theirs.items()}
        wanted, got = eval(code, {"np": np, **theirs}), eval(code, {"np": kiln, **ours})
        if isinstance(wanted, tuple | list):
            self.assertIsInstance(got, tuple | list)
        assert_same(_parts(got), _parts(wanted), roundings, scale=1)
        assert_same(list(ours.values()), list(theirs.values()), roundings)
        for part, wanted_part in zip(_parts(got), _parts(wanted), strict=True):
            if np.size(wanted_part) > 0:
                self.assertEqual(kiln._core.is_scalar(part), np.isscalar(wanted_part))
                self.assertEqual(
                    [np.shares_memory(part, x) for x in ours.values()],
                    [np.shares_memory(wanted_part, x) for x in theirs.values()],
                )

    def check_errors(self, table):
        """Kiln raises the same kind of error as NumPy."""
        for code in _expressions(table):
            theirs = _operands(code, "float64")
            ours = {name: kiln.asarray(x) for name, x in theirs.items()}
            with self.subTest(code):
                with self.assertRaises(Exception) as caught:
                    eval(code, {"np": np, **theirs})
                with self.assertRaises(type(caught.exception)):
                    eval(code, {"np": kiln, **ours})
                    kiln.synchronize()

    def check_gradients(self, table):
        """With respect to `m`, against a central difference of NumPy's along one direction."""
        random = np.random.default_rng(0)
        m, direction = random.normal(size=(2, *SHAPES["m"]))
        for code in _sampled(_expressions(table)):

            def total(xp, m, code=code):
                result = eval(code, {"np": xp, **FIXED, "m": m * 1})
                return sum(xp.sum(xp.sin(part + 1)) for part in _parts(result))

            with self.subTest(code):
                slopes = np.asarray(kiln.grad(lambda m, f=total: f(kiln, m))(kiln.asarray(m)))
                ahead, behind = (total(np, m + step * direction) for step in (1e-6, -1e-6))
                self.assertAlmostEqual(np.sum(slopes * direction), (ahead - behind) / 2e-6, 5)
