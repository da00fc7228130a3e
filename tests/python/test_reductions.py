"""Reductions and running totals, with and without NaN, against NumPy's."""

import inspect

import numpy as np

import kiln
from support import filled, launches_of
from tables import TYPES, ExpressionCase, with_gaps

PLAIN = ["sum", "prod", "min", "max", "all", "any", "mean", "var", "std", "argmin", "argmax"]
WITH_NAN = [f"nan{name}" for name in PLAIN if name not in ("all", "any")]


def calls(names, *arguments):
    return "\n".join(f"xp.{name}({each})" for name in names for each in arguments)


class Reductions(ExpressionCase):
    def test_types_and_axes(self):
        names = [*PLAIN, *WITH_NAN, "count_nonzero", "ptp", "average"]
        sources = calls(names, "x", "x, 1", "x, -1, keepdims=1")
        sources += "\n" + calls(["cumsum", "cumprod", "nancumsum", "nancumprod"], "x[0]", "x, 0")
        for dtype in TYPES:
            self.agree(sources, x=filled(dtype, (3, 2, 5), 1))

    def test_nan(self):
        sources = calls([*PLAIN, *WITH_NAN, "nancumsum", "nancumprod"], "x", "x, 0", "x, 1")
        sources += "\n" + calls(["nanvar", "nanstd"], "x, 1, ddof=4", "x, 0, ddof=1")
        sources += "\n" + calls(["nanmin", "nanmax"], "x, 1, initial=1", "x, 1, initial=nan")
        sources += "\n" + calls(["nanmean", "nanvar"], "x, 0, int", "x, where=x == x[1]")
        for dtype in ("float32", "complex128"):
            self.agree(sources, x=with_gaps(dtype, (9, 7)))

    def test_the_first_extreme_of_a_long_line(self):
        x = -1 - np.random.default_rng(0).random((3, 300_007))
        x[0, -1] = 0
        x[1, [70_000, 70_001, 250_000]] = -0.0, 0.0, 0.0
        x[2, [9, 123_456, 200_000]] = np.inf, np.nan, np.nan
        sources = calls(["argmax", "argmin"], "x, 1", "x[0]", "x[1]", "x")
        self.agree(sources, x=x)
        self.agree(sources, x=(1000 * x[:2]).astype("i4"))

    def test_empty_arrays_numbers_and_lists(self):
        names = [*PLAIN, *WITH_NAN, "cumsum", "count_nonzero", "ptp"]
        self.agree(calls(names, "x", "x, 0", "x, 1", "x, 2", "2.5", "[[1, 2], [4, 3]], 0"),
                   x=np.zeros((0, 3)))  # fmt: skip
        self.agree(calls(["sum", "max", "all", "argmin", "cumsum", "mean"], "x, 0", "x, 1"),
                   x=np.array(2.0))  # fmt: skip

    def test_keywords(self):
        totals = ["sum", "prod", "nansum", "mean", "nanmean", "var", "std", "nanstd"]
        sources = "\n".join([
            calls(totals, "x, (0, 1), 'f4'", "x, (), keepdims=True", "x, 1, where=m", "x, (0, 0)"),
            calls(totals, "x, 0, where=[True, False, True]", "x, 0, out=xp.zeros(3, 'f8')"),
            calls(["sum", "prod", "min", "max", "nanmax"], "x, 0, initial=2", "x[:0], 0, initial=2",
                  "x, 1, where=m, initial=1", "x, where=m", "x, where=x, initial=1"),
            calls(["all", "any"], "x, 1, where=m", "x, 0, xp.zeros(3, 'i8'), False"),
            calls(["var", "std", "nanvar"], "x, ddof=1", "x, 0, correction=1.5", "x, 1, ddof=5",
                  "x, ddof=1, correction=1", "x, 1, mean=x[:, :1]", "x, 0, ddof=1, where=m"),
            calls(["argmax", "nanargmin"], "x, 0, xp.zeros(3, 'i8')", "x, keepdims=True"),
            calls(["sum", "mean", "cumsum"], "x, 0, 'i2'", "x, 0, out=xp.zeros(7)"),
            calls(["cumulative_sum", "cumulative_prod"], "x", "x, axis=1, include_initial=True",
                  "x[0], dtype='f4', out=xp.zeros(3, 'f4')"),
        ])  # fmt: skip
        for dtype in ("int16", "float64"):
            self.agree(sources, x=filled(dtype, (5, 3), 2), m=filled("bool", (5, 3), 3))

    def test_methods(self):
        self.agree(
            """
            x.sum(1, 'f4'), x.sum(1, None, None, True), x.prod(initial=2), x.mean(0, where=x > -1)
            x.max(0, initial=1), x.min(axis=(0, 1), out=None), x.argmax(0, None), x.any(where=x > 9)
            x.var(0, ddof=1), x.std(ddof=1), x.cumsum(1), x[x > 0].mean(), xp.sum(x[x > 0])
            """,
            x=filled("float64", (5, 3), 4),
        )

    def test_average(self):
        sources = calls(
            ["average"], "x, weights=w", "x, 1, w[0], True", "x, 0, returned=True", "x, None, w[0]",
            "x, (1, 0), w.T, keepdims=True", "x, 0, w[0]", "x, 1, [1, -1, 0]", "x[0], 0, [1, 2, 3]",
        )  # fmt: skip
        for dtype in ("int8", "float32", "complex128"):
            self.agree(sources, x=filled(dtype, (5, 3), 5), w=abs(filled("float32", (5, 3), 6)) + 1)

    def test_running_extremes_with_restarts(self):
        x, starts = with_gaps("float32", (11, 3)), np.arange(11) % 4 == 0
        for name in ("add", "multiply", "minimum", "maximum", "fmin", "fmax"):
            wanted = np.vstack([getattr(np, name).accumulate(y) for y in np.split(x, [4, 8])])
            got = kiln._core.accumulate(kiln.asarray(x), 0, name, kiln.asarray(starts))
            np.testing.assert_allclose(np.asarray(got), wanted, 1e-6, err_msg=name)

    def test_other_kinds_of_array_reduce_themselves(self):
        masked = np.ma.array([[1, 9], [3, 2]], mask=[[0, 1], [0, 0]])
        for name in [*PLAIN, "cumsum", "cumprod"]:
            got, wanted = (getattr(xp, name)(masked, 0) for xp in (kiln, np))
            self.assertEqual(got.tolist(), wanted.tolist(), name)
        self.assertEqual(kiln.sum(kiln.sparse.csr_array(kiln.eye(2)), 1).tolist(), [1, 1])

    def test_out_is_what_is_returned(self):
        x, out = kiln.ones((2, 3)), kiln.zeros((3, 3))
        row = out[1]
        self.assertIs(kiln.sum(x, 0, out=row), row)
        self.assertEqual(out.tolist(), [[0, 0, 0], [2, 2, 2], [0, 0, 0]])

    def test_masks_and_nan_fuse(self):
        x = kiln.asarray(with_gaps("float32", (40, 50))).eval()
        for work in (lambda: kiln.nanmean(x, 1), lambda: kiln.sum(x, 1, where=x > 0, initial=1)):
            self.assertEqual(launches_of(lambda work=work: work().eval()), 1)

    def test_signatures_are_those_of_numpy(self):
        for name in [*PLAIN, *WITH_NAN, "ptp", "average", "cumsum", "cumulative_sum"]:
            ours, theirs = (inspect.signature(getattr(xp, name)).parameters for xp in (kiln, np))
            self.assertEqual(
                *([(p.name, p.kind) for p in each.values()] for each in (ours, theirs))
            )

    def test_gradients(self):
        gaps = "xp.where(x > 1, nan, x)"
        self.have_gradients(
            calls(["nansum", "nanmean", "nanstd", "nanmax", "nancumsum"], f"{gaps}, 1")
            + "\nxp.var(x, 0, where=x < 1.5)\nxp.average(x, 0, x**2)\nxp.max(x, 1, initial=0.5)",
            np.random.default_rng(0).normal(size=(3, 5)),
        )
