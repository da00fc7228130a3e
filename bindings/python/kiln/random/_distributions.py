"""The distributions. src/ops/random has their algorithms."""

import math
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import DTypeLike, widened
from kiln.random._parameters import (
    Drawn,
    Real,
    Size,
    anywhere,
    as_shape,
    between,
    count,
    location,
    not_negative,
    positive,
    real,
    refuse,
    shape_for,
)
from kiln.random._sampler import Sampler

# Ten standard deviations short of what int64 holds.
_LARGEST_MEAN = 2.0**63 - 10 * 2.0**31.5
_TINY = math.ulp(0.0)
# Up to this many trials of one multinomial, drawing each is quicker than halving the outcomes.
_FEW_TRIALS = 4096


def shared_out(totals: Array, weights: Real, split: Callable[[Array, Real, Real], Array]) -> Array:
    """Shares each total among the last axis of `weights`, by halving that over and over.

    `split(totals, first, second)` draws the first half's share, given the halves' weights.
    """
    halves, level = [], weights
    while level.shape[-1] > 1:
        if level.shape[-1] % 2 == 1:
            level = np.concatenate([level, 0 * level[..., :1]], axis=-1)
        halves.append((level[..., ::2], level[..., 1::2]))
        level = level[..., ::2] + level[..., 1::2]
    shares = totals[..., None]
    for first, second in reversed(halves):
        shares = shares[..., : first.shape[-1]]
        drawn = split(shares, first, second).eval()
        pairs = _core.join([drawn[..., None], (shares - drawn)[..., None]], -1)
        shares = pairs.reshape(*totals.shape, 2 * first.shape[-1])
    return shares[..., : weights.shape[-1]].copy()


class Distributions(Sampler):
    def _floats(self, value: Real, *others: Any) -> Array:
        dtype, device = self._setting(None, value, *others)
        return asarray(value, dtype=dtype, device=device)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> Drawn:
        """From 0 to 1, with density in proportion to x**(a - 1) * (1 - x)**(b - 1)."""
        return self._draw("beta", size, positive("a", a), positive("b", b))

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Drawn:
        """The successes in `n` trials, each with chance `p`."""
        return self._draw("binomial", size, count("n", n), between("p", p, 0, 1, "from 0 to 1"))

    def chisquare(self, df: ArrayLike, size: Size = None) -> Drawn:
        """The sum of the squares of `df` standard normals."""
        return self._scaled("gamma", size, 0.0, 2.0, positive("df", df) / 2)

    def exponential(self, scale: ArrayLike = 1.0, size: Size = None) -> Drawn:
        """The wait for an event that comes, on average, once in `scale`."""
        return self._scaled("exponential", size, 0.0, not_negative("scale", scale))

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Size = None) -> Drawn:
        """The ratio of two chi-squares, each divided by its degrees of freedom."""
        return self._draw("fisher", size, positive("dfnum", dfnum), positive("dfden", dfden))

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> Drawn:
        """With density in proportion to x**(shape - 1) * exp(-x / scale)."""
        shape = not_negative("shape", shape)
        return self._scaled("gamma", size, 0.0, not_negative("scale", scale), shape)

    def geometric(self, p: ArrayLike, size: Size = None) -> Drawn:
        """The trials up to and including the first success, when each has chance `p`."""
        return self._draw("geometric", size, between("p", p, _TINY, 1, "above 0 and at most 1"))

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Drawn:
        """The limit of the greatest of many draws with exponential tails. Its mode is `loc`."""
        return self._scaled("gumbel", size, location("loc", loc), not_negative("scale", scale))

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Size = None
    ) -> Drawn:
        """The good ones among `nsample` items, taken without replacement."""
        good, bad = count("ngood", ngood, 10**9), count("nbad", nbad, 10**9)
        good, bad, taken = self._together(good, bad, count("nsample", nsample))
        refuse("nsample", nsample, taken > good + bad, "at most ngood + nbad")
        return self._draw("hypergeometric", size, good, bad, taken)

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Drawn:
        """An exponential distance from `loc`, on either side."""
        return self._scaled("laplace", size, location("loc", loc), not_negative("scale", scale))

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Drawn:
        """Its distribution function is the sigmoid of (x - loc) / scale."""
        return self._scaled("logistic", size, location("loc", loc), not_negative("scale", scale))

    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Size = None) -> Drawn:
        """The exponential of a normal with this mean and standard deviation."""
        return self._draw("lognormal", size, location("mean", mean), not_negative("sigma", sigma))

    def logseries(self, p: ArrayLike, size: Size = None) -> Drawn:
        """Whole numbers from 1, with chances in proportion to p**k / k."""
        p = real("p", p)
        refuse("p", p, (p < 0) | (p >= 1) | (p != p), "at least 0 and under 1")
        return self._draw("logarithmic", size, p)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Drawn:
        """The failures before success number `n`, when each trial has chance `p`."""
        n = between("n", n, _TINY, sys.float_info.max, "positive")
        p = between("p", p, _TINY, 1, "above 0 and at most 1")
        n, p = self._together(n, p)
        is_too_rare = (1 - p) * (n + 10 * n**0.5) > _LARGEST_MEAN * p
        refuse("p", p, is_too_rare, "large enough that the counts fit int64")
        return self._draw("negative_binomial", size, n, p)

    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: Size = None) -> Drawn:
        """The sum of the squares of `df` unit normals, whose squared means add up to `nonc`."""
        return self._draw(
            "noncentral_chisquare", size, positive("df", df), not_negative("nonc", nonc)
        )

    def noncentral_f(
        self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Size = None
    ) -> Drawn:
        """As `f`, with a non-central chi-square on top."""
        freedoms = positive("dfnum", dfnum), positive("dfden", dfden)
        return self._draw("noncentral_fisher", size, *freedoms, not_negative("nonc", nonc))

    def pareto(self, a: ArrayLike, size: Size = None) -> Drawn:
        """From 0, where the chance of exceeding x is (1 + x)**-a."""
        return self._draw("pareto", size, positive("a", a))

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> Drawn:
        """The number of independent events, when `lam` are expected."""
        return self._draw(
            "poisson", size, between("lam", lam, 0, _LARGEST_MEAN, "from 0 to 9.2e18")
        )

    def power(self, a: ArrayLike, size: Size = None) -> Drawn:
        """From 0 to 1, where the chance of being under x is x**a."""
        return self._draw("power", size, positive("a", a))

    def rayleigh(self, scale: ArrayLike = 1.0, size: Size = None) -> Drawn:
        """The length of a pair of normals whose standard deviation is `scale`."""
        return self._scaled("rayleigh", size, 0.0, not_negative("scale", scale))

    def standard_cauchy(self, size: Size = None) -> Drawn:
        """With density in proportion to 1 / (1 + x**2)."""
        return self._draw("cauchy", size)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: Any = None,
    ) -> Drawn:
        """Exponential, with mean 1. Both of NumPy's methods give the same numbers here."""
        refuse("method", repr(method), method not in ("zig", "inv"), "'zig' or 'inv'")
        return self._fill("exponential", size, _wide_enough(dtype), out)

    def standard_gamma(
        self, shape: ArrayLike, size: Size = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Drawn:
        """As `gamma`, with scale 1."""
        return self._fill("gamma", size, _wide_enough(dtype), out, not_negative("shape", shape))

    def standard_t(self, df: ArrayLike, size: Size = None) -> Drawn:
        """Student's t, with `df` degrees of freedom."""
        return self._draw("student", size, positive("df", df))

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Size = None
    ) -> Drawn:
        """The density rises in a line from `left` to `mode`, and falls in one to `right`."""
        left, mode, right = real("left", left), real("mode", mode), real("right", right)
        left, mode, right = self._together(left, mode, right)
        refuse("mode", mode, (mode < left) | (mode > right), "from left to right")
        refuse("right", right, right == left, "above left")
        return self._scaled("triangular", size, left, right - left, (mode - left) / (right - left))

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Size = None) -> Drawn:
        """Angles from -pi to pi, with density in proportion to exp(kappa * cos(x - mu))."""
        return self._draw("von_mises", size, location("mu", mu), not_negative("kappa", kappa))

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Size = None) -> Drawn:
        """The inverse Gaussian distribution, whose variance is mean**3 / scale."""
        return self._draw("wald", size, positive("mean", mean), positive("scale", scale))

    def weibull(self, a: ArrayLike, size: Size = None) -> Drawn:
        """The chance of exceeding x is exp(-x**a)."""
        return self._draw("weibull", size, not_negative("a", a))

    def zipf(self, a: ArrayLike, size: Size = None) -> Drawn:
        """Whole numbers from 1, as far as int64 goes, with chances in proportion to k**-a."""
        a = real("a", a)
        refuse("a", a, (a <= 1) | (a != a), "above 1")
        return self._draw("zipf", size, a)

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> Array:
        """Shares that add up to 1 along a last axis, with means in proportion to `alpha`."""
        alpha = not_negative("alpha", alpha)
        refuse("alpha", alpha, np.ndim(alpha) != 1, "a vector")
        # Gammas of a small shape underflow, but their logarithms do not.
        logarithms: Array = self._draw("log_gamma", (*as_shape(size), len(alpha)), alpha)
        if logarithms.size == 0:
            return logarithms
        shares = kiln.special.softmax(logarithms.eval(), axis=-1)
        return _core.where(logarithms == -math.inf, 0, shares)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Size = None) -> Array:
        """How often each outcome comes in `n` trials. The last takes what chance the rest leave."""
        trials, chances = count("n", n), between("pvals", pvals, 0, 1, "from 0 to 1")
        refuse("pvals", pvals, np.ndim(chances) == 0 or chances.shape[-1] == 0, "at least a vector")
        slack = 1e-6 if getattr(pvals, "dtype", None) == np.float32 else 1e-12
        given = chances[..., :-1].sum(axis=-1, keepdims=True)
        refuse("pvals", pvals, given > 1 + slack, "at most 1 in all")
        if size is None and type(trials) is float and chances.ndim == 1 and trials <= _FEW_TRIALS:
            ends = self._floats(chances[:-1].cumsum())
            fractions = self._stream.sample("uniform", int(trials), ends.dtype, ends.device, ())
            outcomes = kiln.searchsorted(ends, fractions, "right")
            return _core.label_totals(outcomes, len(chances), None)
        rest = np.maximum(1 - given, 0)
        totals = asarray(n, dtype=np.int64, device=self._device_among(trials, chances))
        totals = _core.broadcast_to(totals, shape_for(size, trials, rest[..., 0]))

        def split(total: Array, first: Real, second: Real) -> Drawn:
            return self._draw("binomial", None, total, first / (first + second + (first == 0)))

        return shared_out(totals, np.concatenate([chances[..., :-1], rest], axis=-1), split)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Array:
        """Normal vectors along a last axis. Only "cholesky" needs `cov` to be of full rank."""
        refuse(
            "method",
            repr(method),
            method not in ("svd", "eigh", "cholesky"),
            "'svd', 'eigh' or 'cholesky'",
        )
        refuse(
            "check_valid",
            repr(check_valid),
            check_valid not in ("warn", "raise", "ignore"),
            "'warn', 'raise' or 'ignore'",
        )
        centre, spread = self._floats(location("mean", mean), cov), real("cov", cov)
        if centre.ndim != 1 or np.shape(spread) != centre.shape * 2:
            raise ValueError(
                f"mean has shape {centre.shape} and cov {np.shape(spread)}, not (N,) and (N, N)"
            )
        # NumPy's functions leave one of Kiln's arrays on its device.
        if method == "cholesky":
            factor = np.linalg.cholesky(spread)
        else:
            variances, axes = np.linalg.eigh(spread)
            factor = axes * np.sqrt(np.maximum(variances, 0))
            if check_valid != "ignore" and centre.size > 0:
                rounding = 8 * centre.size * np.finfo(spread.dtype).eps * abs(variances[-1])
                if anywhere(abs(factor @ factor.T - spread) > tol * (1 + abs(spread)) + rounding):
                    message = "cov is not symmetric and positive semidefinite"
                    if check_valid == "raise":
                        raise ValueError(message)
                    warnings.warn(message, RuntimeWarning, stacklevel=2)
        shape = (*as_shape(size), centre.size)
        normals = self._stream.sample("normal", shape, centre.dtype, centre.device, ())
        return centre + normals @ self._floats(factor.T, centre)


def _wide_enough(dtype: DTypeLike | None) -> DTypeLike | None:
    if dtype is not None and widened(np.dtype(dtype)) != np.dtype(dtype):
        raise TypeError(f"dtype is {np.dtype(dtype)}, but must be float32 or float64")
    return dtype
