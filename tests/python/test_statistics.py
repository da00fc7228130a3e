"""Quantiles, covariances, histograms and combining at repeated indices, against NumPy's."""

import numpy as np

import kiln
from support import assert_same, filled
from tables import TYPES, ExpressionCase, with_gaps

METHODS = [
    "linear", "lower", "higher", "midpoint", "nearest", "inverted_cdf", "averaged_inverted_cdf",
    "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased",
    "normal_unbiased",
]  # fmt: skip
RULES = ["auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


class Quantiles(ExpressionCase):
    def test_types_axes_and_nan(self):
        sources = """
            xp.{0}median(x), xp.{0}median(x, 1), xp.{0}median(x, (0, 2), None, True, True)
            xp.{0}median(x[:0], 0), xp.{0}median(x[1, 1, 1]), xp.{0}median(x, 0, xp.zeros((3, 6)))
            xp.{0}quantile(x, 0.3), xp.{0}percentile(x, 40, -1), xp.{0}quantile(x, 1, 0)
            xp.{0}percentile(x, [10, 50], 0), xp.{0}quantile(x[1:], [0.2], (1, 2), keepdims=True)
            xp.{0}quantile(x, xp.asarray([0.1, 0.7]), 1), xp.{0}quantile(x, 0.6, 2, method='lower')
        """
        for dtype in TYPES[1:-1]:
            self.agree(sources.format(""), x=filled(dtype, (5, 3, 6), 0))
        for prefix in ("", "nan"):
            self.agree(sources.format(prefix), x=with_gaps("float64", (5, 3, 6)))
        self.agree("xp.median(x, 1), xp.nanmedian(x, 0)", x=with_gaps("complex64", (5, 6)))

    def test_methods(self):
        sources = "\n".join(
            f"xp.{call}, method='{method}')"
            for method in METHODS
            for call in ("quantile(x, q.tolist(), 0", "quantile(x[1:], q", "nanquantile(y, q, 0")
        )
        self.agree(sources, x=normal(8, 3), y=with_gaps("float64", (13, 4)), q=np.arange(17) / 16)

    def test_long_lines(self):
        sources = """
            xp.median(x), xp.median(x[1:]), xp.percentile(x, 37), xp.percentile(x, [0, 25, 75, 100])
            xp.quantile(x.reshape(-1, 3), 0.9, 0), xp.median(x.reshape(-1, 37), 1)
        """
        for x in (normal(33411), filled("int16", 33411, 0), np.arange(33411, dtype="float32")):
            self.agree(sources, x=x)

    def test_weights_and_mistakes(self):
        self.agree(
            """
            xp.quantile(x, [0, 0.3, 0.5, 1], 1, method='inverted_cdf', weights=w[0])
            xp.percentile(x, 30, method='inverted_cdf', weights=w)
            xp.nanquantile(y, [0.2, 1], 1, method='inverted_cdf', weights=w + 1)
            xp.quantile(y, 0.2, 1, method='inverted_cdf', weights=w + 1)
            xp.quantile(x, 0.5, weights=w)
            xp.quantile(x, 0.5, method='inverted_cdf', weights=-w)
            xp.quantile(x, 0.5, method='inverted_cdf', weights=0 * w)
            xp.quantile(x, 1.5)
            xp.percentile(x, xp.asarray([5, nan]))
            xp.quantile(x, 0.5, method='best')
            xp.quantile(x, 0.5, 2)
            xp.quantile(x, [], 0), xp.nanquantile(x[:0], 0.5), xp.percentile([1, 2, 4], [[25], [5]])
            """,
            x=normal(3, 7), y=with_gaps("float64", (3, 7)), w=np.arange(21).reshape(3, 7) % 3,
        )  # fmt: skip

    def test_gradients(self):
        self.have_gradients(
            """
            xp.percentile(x, [20, 65], 1)
            xp.nanmedian(xp.where(x > 1, nan, x), 1)
            xp.nanquantile(xp.where(x > 1, nan, x), 0.4)
            xp.quantile(x, xp.abs(x[0, :2]) / 4)
            xp.cov(x)
            xp.corrcoef(x)
            """,
            normal(3, 6),
        )


class Covariances(ExpressionCase):
    def test_against_numpy(self):
        sources = """
            xp.cov(x), xp.cov(x[0]), xp.cov(x[0], x[1]), xp.cov(x, None, False)
            xp.cov(x, x, bias=True)
            xp.cov(x.T, x[0], False, ddof=2), xp.cov(x[:1], rowvar=False), xp.cov(x[:0])
            xp.cov([1, 3])
            xp.cov(x, fweights=f), xp.cov(x, aweights=a), xp.cov(x, fweights=f, aweights=a, ddof=0)
            xp.corrcoef(x), xp.corrcoef(x[0], x[1]), xp.corrcoef(x[0]), xp.corrcoef(x, rowvar=False)
            xp.cov(x.real, dtype='f4'), xp.corrcoef(x.real, dtype='f4')
            xp.cov(x[None])
            xp.cov(x, ddof=0.5)
            xp.cov(x, fweights=a)
            xp.cov(x, aweights=-a)
            xp.cov(x, aweights=a[1:])
        """
        for dtype in ("int8", "float32", "complex128"):
            self.agree(sources, x=filled(dtype, (3, 7), 0), f=np.arange(7), a=abs(normal(7)))


class Histograms(ExpressionCase):
    def test_bincount(self):
        sources = """
            xp.bincount(x), xp.bincount(x, w), xp.bincount(x, minlength=300), xp.bincount(x, x)
            xp.bincount(x[:0], minlength=2), xp.bincount([1, 1, 4], [1, 2, 3]), xp.bincount(x[::-3])
            xp.bincount(x[None])
            xp.bincount(w)
            xp.bincount([1, -1])
            xp.bincount(x, w[1:])
            xp.bincount(x, minlength=-1)
        """
        for dtype in ("bool", "uint8", "int32", "int64"):
            x = np.random.default_rng(0).integers(0, 200, 3001).astype(dtype)
            self.agree(sources, 64, x=x, w=normal(3001))

    def test_histogram(self):
        sources = """
            xp.histogram(x), xp.histogram(x, 7, (-1, 1.5)), xp.histogram(x, 5, density=True)
            xp.histogram(x, [-1, 0, 0, 0.5, 2])
            xp.histogram(x, xp.asarray([-3, 0, 1]), density=True)
            xp.histogram(x, weights=w), xp.histogram(x, 3, weights=w * 1j), xp.histogram(x[:0], 2)
            xp.histogram(x, weights=(w > 0) * 2), xp.histogram(x[:1, :1])
            xp.histogram([1, 2, 1], 2)
            xp.histogram_bin_edges(x, 4), xp.histogram_bin_edges(x, [1, 2])
        """
        for dtype in TYPES[1:-1]:
            self.agree(sources, 64, x=filled(dtype, (31, 7), 0), w=normal(31, 7))

    def test_elements_on_the_edges_fall_where_numpy_puts_them(self):
        for dtype in ("float32", "float64"):
            edges = np.linspace(-0.7, 2.3, 301, dtype=dtype)
            x = np.concatenate([edges, np.nextafter(edges, 9), np.nextafter(edges, -9), [np.nan]])
            sources = "xp.histogram(x, 300, (-0.7, 2.3)), xp.histogram(x[:-1], 100)"
            self.agree(sources, 0, x=x.astype(dtype))

    def test_rules_and_mistakes(self):
        sources = "\n".join(
            f"xp.histogram({arguments})"
            for rule in RULES
            for arguments in (f"x, '{rule}'", f"x, '{rule}', (0, 3)", f"x * 0, '{rule}'")
        )
        for x in (np.exp(normal(501)), filled("int32", 999, 0)):
            self.agree(sources, x=x)
        mistakes = ["0", "2.5", "'best'", "[1, 0]", "[[0, 1]]", "3, (1, 0)", "3, (0, inf)"]
        mistakes += ["'fd', weights=x", "weights=x[1:]", "9, (1, 1 + 2e-16)"]
        self.agree("\n".join(f"xp.histogram(x, {each})" for each in mistakes), x=normal(5))
        self.agree("xp.histogram(x)", x=with_gaps("float64", 5))

    def test_several_axes(self):
        sources = """
            xp.histogramdd(x), xp.histogramdd(x, (2, 3, [-1, 0, 2]), density=True)
            xp.histogramdd(x[:, 0])
            xp.histogramdd([x[:, 0], x[:, 1]], 3, [None, (0, 1)], weights=w)
            xp.histogramdd(x[:0], 2)
            xp.histogram2d(x[:, 0], x[:, 1]), xp.histogram2d(x[:, 0], w, [-1, 0, 1], density=True)
            xp.histogram2d(x[:, 0], w, (4, 5), [[-1, 1], [0, 2]]), xp.histogram2d([1, 2], [3, 4], 2)
            xp.histogramdd(x, (2, 3))
            xp.histogram2d(w, w[1:])
        """
        for dtype in ("int16", "float32", "float64"):
            self.agree(sources, x=filled(dtype, (101, 3), 0), w=normal(101))

    def test_gradients(self):
        self.have_gradients(
            """
            xp.bincount(xp.arange(40) % 19, x**2)
            xp.histogram(xp.cos(xp.arange(40.0)), 20, (-0.5, 1), weights=x**2)[0]
            """,
            normal(40),
        )


def combined(xp, name, x, view, key, values):
    getattr(xp, name).at(view(x), key, values)
    return x


class RepeatedIndices(ExpressionCase):
    def test_against_numpy(self):
        random = np.random.default_rng(0)
        i, j = random.integers(-5, 5, (2, 301))
        cases = [
            (lambda x: x, i, (301, 7)), (lambda x: x, (i, j), 301), (lambda x: x, i, ()),
            (lambda x: x[:, 2], i, 301), (lambda x: x[1:, 1:], (i, j), ()), (lambda x: x.T, i, 40),
            (lambda x: x[3], j.reshape(7, 43), (7, 43)), (lambda x: x, (slice(2), j), (2, 301)),
            (lambda x: x, [1, 1], ()), (lambda x: x[::-1], i[:1], 7), (lambda x: x, i[:0], ()),
            (lambda x: x, (2, 3), ()), (lambda x: x[:, 0], i[:1].astype("int8"), 1),
        ]  # fmt: skip
        for dtype in ("bool", "int8", "uint32", "int64", "float32", "float64", "complex64"):
            for name in ("add",) if dtype == "complex64" else ("add", "minimum", "maximum"):
                for number, (view, key, shape) in enumerate(cases):
                    x = filled(dtype, (40, 7), 1, name == "add")
                    values = filled(dtype, shape, 2, name == "add")
                    with (
                        self.subTest(dtype=dtype, name=name, case=number),
                        np.errstate(all="ignore"),
                    ):
                        got = combined(kiln, name, kiln.asarray(x), view, key, kiln.asarray(values))
                        wanted = combined(np, name, x, view, key, values)
                        np.testing.assert_allclose(np.asarray(got), wanted, 1e-5, 1e-5)

    def test_it_changes_only_its_target(self):
        x = kiln.arange(4.0).eval()
        copy, lazy, view = x.copy(), x + 1, x[1:]
        kiln.add.at(x, kiln.asarray([1, 2, 3, 3]), x)
        self.assertEqual([each.tolist() for each in (x, copy, lazy, view)],
                         [[0, 1, 3, 8], [0, 1, 2, 3], [1, 2, 3, 4], [1, 3, 8]])  # fmt: skip

    def test_the_gradient_of_many_reads(self):
        random = np.random.default_rng(0)
        for dtype, shape in (("float64", (1201,)), ("float32", (1201, 1)), ("float64", (1201, 3))):
            x, rows = filled(dtype, (701, 3), 0), random.integers(0, 701, shape)
            key = (rows, np.arange(3)) if rows.ndim > 1 else rows
            weights, wanted = filled(dtype, (1201, 3), 1), np.zeros_like(x)
            np.add.at(wanted, key, weights)

            def total(x, rows=rows, weights=weights):
                read = kiln.take_along_axis(x, rows, 0) if rows.ndim > 1 else x[rows]
                return (read * weights).sum()

            assert_same(kiln.grad(total)(kiln.asarray(x)), wanted, scale=9)

    def test_a_stray_index_writes_nothing(self):
        x = kiln.zeros(3)
        with self.assertRaises(IndexError):
            kiln.add.at(x, kiln.arange(4), 1)
            kiln.synchronize()
        self.assertEqual(x.tolist(), [0, 0, 0])
        self.assertRaises(ValueError, kiln.add.at, kiln.broadcast_to(x, (2, 3)), [0], 1)

    def test_gradients(self):
        def call(name, size):
            return f"(xp.{name}.at(y := xp.resize(x, {size}) / 2, xp.arange(9) % 4, x**3), y)[1]"

        sources = [call(name, size) for name in ("add", "maximum") for size in (5, 999)]
        self.have_gradients("\n".join(sources), normal(9))
