"""Differences, integrals, interpolation, convolution and polynomials, against NumPy's."""

import numpy as np

from support import filled
from tables import ExpressionCase

KINDS = ["int16", "float32", "float64", "complex128"]
UNEVEN = np.cumsum(np.random.default_rng(0).uniform(0.5, 1.5, 7))


class Calculus(ExpressionCase):
    def test_differences(self):
        sources = """
            xp.diff(x), xp.diff(x, 2, 0), xp.diff(x, 9), xp.diff(x, 0), xp.diff([1, 4], prepend=0)
            xp.diff(x, 1, 0, x[:2], x[0, 0]), xp.diff(x[:0])
            xp.diff(x[0, 0])
            xp.diff(x, -1)
            xp.diff(x, axis=2)
            xp.ediff1d(x), xp.ediff1d(x, x[0, 0], x[:2]), xp.ediff1d(x[:0], x[0])
            xp.ediff1d(x, 0.5)
        """
        for dtype in ["bool", "uint8", *KINDS]:
            self.agree(sources, x=filled(dtype, (5, 7), 0))

    def test_gradient_and_trapezoid(self):
        sources = """
            xp.gradient(x), xp.gradient(x, 0.3, edge_order=2), xp.gradient(x, 2, t)
            xp.gradient(x[0, :2])
            xp.gradient(x, t, axis=-1, edge_order=2), xp.gradient(x.T, t[1], [1, 2, 4, 5, 9])
            xp.gradient(x, t, t[:5], axis=(1, 0)), xp.gradient([1, 2, 4])
            xp.gradient(x[0, :2], t[:2])
            xp.gradient(x[:1])
            xp.gradient(x, t)
            xp.gradient(x, t, t)
            xp.gradient(x, edge_order=3)
            xp.trapezoid(x), xp.trapezoid(x, t), xp.trapezoid(x, dx=0.3, axis=0)
            xp.trapezoid([1, 2])
            xp.trapezoid(x.T, t, axis=0), xp.trapezoid(x, x), xp.trapezoid(x[:, :1])
            xp.trapezoid(x[:0], axis=0)
        """
        for dtype in KINDS:
            self.agree(sources, x=filled(dtype, (5, 7), 0), t=UNEVEN)

    def test_interp(self):
        sources = """
            xp.interp(x, t, f), xp.interp(x, t, f, -1, 9), xp.interp(t, t, f), xp.interp(2.5, t, f)
            xp.interp(x, t[::-1], f, period=5), xp.interp(x, t[:1], f[:1], 3)
            xp.interp(x[:0], t, f)
            xp.interp([nan, inf, -inf], t, f), xp.interp([0, 1, 1.5, 2], [0, 1, 1, 2], f[:4])
            xp.interp(xp.arange(11) / 2, range(6), [1, inf, inf, 2, nan, 1])
            xp.interp(x, [-inf, 5, inf], [1, 2, 3]), xp.interp(9, t, f, right=0)
            xp.interp(x, t, f[1:])
            xp.interp(x, [], [])
            xp.interp(x, t, f, period=0)
        """
        for dtype in KINDS:
            x = np.random.default_rng(1).uniform(-1, 9, (5, 7))
            self.agree(sources, f=filled(dtype, 7, 0), x=x, t=UNEVEN)

    def test_unwrap(self):
        sources = """
            xp.unwrap(x), xp.unwrap(x, 5, 0), xp.unwrap(x, period=4), xp.unwrap(x, period=5)
            xp.unwrap(x, period=2.5), xp.unwrap(x[:, :1]), xp.unwrap([0, 2, 0, -2], period=4)
        """
        for dtype in KINDS[:-1]:
            self.agree(sources, x=filled(dtype, (5, 7), 0) * 3)

    def test_convolve_and_correlate(self):
        sources = "\n".join(
            f"xp.{name}(x, x[1:5]{mode}), xp.{name}(x[2:6], x{mode}), xp.{name}(x, x[:3]{mode})"
            for name in ("convolve", "correlate")
            for mode in ("", ", 'full'", ", 'same'", ", 'valid'", ", 'half'")
        )
        sources += "\nxp.convolve(2, x), xp.correlate(x, x, 'same'), xp.convolve(x, [0.5, 1])"
        sources += "\nxp.convolve(x, [])\nxp.convolve(x[None], x)"
        for dtype in ["bool", "float16", *KINDS]:
            self.agree(sources, x=filled(dtype, 11, 0))
        self.agree(
            """
            xp.correlate(x, x, 'full'), xp.convolve(x[:1500], x, 'same'), xp.convolve(x, x[:41])
            xp.convolve(x[:300], xp.append(x[:200], nan)), xp.convolve(x[:99], [*x[:90], nan])
            xp.convolve(x[:5], [nan, 1, 2]), xp.convolve(x.astype(int), xp.arange(50), 'valid')
            """,
            x=filled("float64", 2503, 0),
        )

    def test_gradients(self):
        self.have_gradients(
            """
            xp.gradient(x, xp.cumsum(x**2 + 1), edge_order=2)
            xp.trapezoid(x, x**2)
            xp.interp(3 * x + 4, xp.cumsum(x**2 + 1), x)
            xp.convolve(x, x[:3])
            xp.correlate(x[:3], x, 'same')
            xp.convolve(xp.resize(x, 301), xp.resize(x, 300))
            xp.unwrap(5 * x)
            xp.polyval(x[:3], x)
            xp.polyint(xp.polymul(x, x))
            """,
            np.random.default_rng(0).normal(size=7),
        )


class Polynomials(ExpressionCase):
    def test_arithmetic(self):
        sources = """
            xp.polyval(p, x), xp.polyval([1, 2], x), xp.polyval(p, 2), xp.polyval([], x)
            xp.polyval(x, p[0])
            xp.polyadd(p, x[0]), xp.polysub(p, [1]), xp.polysub(2, p), xp.polymul([0, 1, 2], p)
            xp.polydiv(p, [2, 1]), xp.polydiv([1, 2], p), xp.polydiv(xp.polymul(p, [1, 1]), [1, 1])
            xp.polyder(p), xp.polyder(p, 0), xp.polyder(p, 2), xp.polyder(p, 9)
            xp.polyint(p), xp.polyint(p, 2, 3), xp.polyint(p, 2, [1, 2]), xp.polyint(p, 0)
            xp.polyint(p, 3, [1, 2])
            xp.polyder(p, -1)
            xp.poly(p), xp.poly([1j, -1j, 2]), xp.poly([])
            xp.poly(x)
        """
        for dtype in KINDS:
            self.agree(sources, p=filled(dtype, 4, 1), x=filled(dtype, (3, 5), 2))

    def test_roots_and_fits(self):
        sources = """
            xp.sort(xp.roots([0, 1, -3, 2, 0])), xp.sort(xp.roots([1, 0, 4])), xp.roots([3, 0, 0])
            xp.roots([0]), xp.roots([]), xp.poly(y[:2]), xp.roots([2j, 1])
            xp.roots(y)
            xp.polyfit(x, y[:, 0], 2), xp.polyfit(x, y, 1, w=x), xp.polyfit([1, 2, 3], [2, 4, 7], 0)
            xp.polyfit(x, y, 2, full=True)[:2], int(xp.polyfit(x, y, 2, full=True)[2])
            xp.polyfit(x, y, 1, cov=True), xp.polyfit(x, y[:, 1], 1, cov='unscaled')
            xp.polyfit(x.astype('f4'), y[:, 0].astype('f4'), 1)
            xp.polyfit(x, y, 6, cov=True)
            xp.polyfit(x, y[1:], 1)
            xp.polyfit(x, y, -1)
        """
        self.agree(sources, 1000, x=UNEVEN, y=filled("float64", (7, 2), 0))

    def test_poly1d(self):
        self.agree(
            """
            (p := xp.poly1d(c)).c, p.order, len(p), p(c), p(0.5), p[0], p[9], list(p), str(p)
            repr(xp.poly1d(c))
            [r.c for p in [xp.poly1d(c)] for r in (p + p, 1 - p, p * p, 2 * p, p / 2, p**3, -p)]
            [r.c for p in [xp.poly1d(c)] for r in (*(p / [1, 1]), p(p), p.deriv(5), p.integ(2))]
            xp.sort(xp.poly1d([1, 2], True).r), str(xp.poly1d(c, variable='z')), xp.poly1d([0, 0]).c
            (p := xp.poly1d(c)) == xp.poly1d(p), p != p + 1, xp.polyadd(p, [1]).c, xp.polyval(p, 2)
            (p := xp.poly1d(c)).__setitem__(5, 2), p.coeffs, xp.polyder(p).coef, xp.asarray(p)
            xp.poly1d([c])
            xp.poly1d(c) ** -1
            """,
            c=np.array([0, 1.5, -2, 0.25]),
        )
