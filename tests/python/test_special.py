"""kiln.special, against SciPy's."""

import math
import unittest
import warnings

import numpy as np
import scipy.special

import kiln
from support import assert_same, filled, launches_of

RANDOM = np.random.default_rng(0)
COUNT = 301
EDGES = np.array([0, 1, -1, 2, -2, 0.5, -2.5, np.inf, -np.inf, np.nan])


def even(low, high):
    return RANDOM.uniform(low, high, COUNT)


def powers(low, high):
    return 10 ** even(low, high)


def beside(centre, spread):
    return abs(centre + spread * even(-6, 6))


BIG, OTHER = powers(1, 5), powers(1, 4)
SPREAD = BIG * (1 / BIG + 1 / OTHER) ** 0.5 / 9
# Names, the error that they may have with SciPy's own, its least scale, and operands.
CASES = [
    ("erf erfc expit log_expit softplus exprel cbrt exp2 exp10 expm1", 2e-14, 0, even(-9, 9)),
    ("erfcx", 4e-15, 0, powers(-9, 300)), ("erfcx", 1e-13, 0, even(-26, 9)),
    ("ndtr log_ndtr", 4e-13, 0, even(-37, 37)), ("log_ndtr", 4e-15, 0, -powers(-3, 100)),
    ("ndtr log_ndtr erfinv exprel log1p", 4e-15, 0, even(-1, 1) ** 5),
    ("erfinv erfcinv ndtri logit entr", 4e-15, 0, powers(-300, 0)),
    ("erfinv erfcinv ndtri logit", 4e-15, 0, 1 - powers(-15, 0)),
    ("erfinv erfcinv ndtri logit ellipk ellipe", 4e-15, 0, even(0, 1)),
    ("ellipk ellipe", 1e-14, 0, 1 - powers(-14, 9)),
    ("psi", 4e-15, 0, even(0, 3)), ("psi gammaln loggamma", 4e-15, 1, powers(-200, 200)),
    ("psi", 1e-11, 1, even(-50, 0)), ("gamma rgamma gammasgn factorial", 4e-15, 0, even(-30, 160)),
    ("beta betaln poch binom", 1e-12, 0, even(-9, 12), even(-9, 12)),
    ("beta betaln poch binom comb perm", 1e-12, 0, even(1, 90), even(0, 70)),
    ("betaln", 1e-14, 1, powers(-5, 1), powers(9, 200)),
    ("binom comb perm poch", 1e-12, 0, even(0, 90) // 1, even(-3, 60) // 1),
    ("zeta", 1e-12, 0, even(-40, 60)), ("zeta", 1e-13, 0, 1 + powers(-6, 1.5), powers(-3, 4)),
    ("polygamma", 1e-13, 0, even(0, 9) // 1, powers(-2, 3)),
    ("gammainc gammaincc chdtr chdtrc pdtr pdtrc", 1e-12, 0, powers(-9, 2), powers(-6, 2.5)),
    ("gammainc gammaincc", 1e-12, 0, BIG, beside(BIG, BIG**0.5)),
    ("betainc betaincc", 1e-12, 1e-3, powers(-4, 2.5), powers(-4, 2.5), even(0, 1) ** 3),
    ("betainc betaincc", 1e-10, 0, BIG, OTHER, beside(BIG, SPREAD) / (BIG + OTHER)),
    ("stdtr", 1e-11, 0, powers(-1, 4), even(-3, 3) ** 3),
    ("j0 j1 y0 y1", 4e-15, 1, even(-1, 30)), ("j0 j1 y0 y1", 1e-13, 1, powers(-9, 5)),
    ("i0 i1 i0e i1e k0 k1 k0e k1e", 4e-15, 0, even(-9, 12)),
    ("i0e i1e k0e k1e", 4e-15, 0, powers(-200, 200)), ("i0 i1 k0 k1", 4e-15, 0, even(9, 700)),
    ("xlogy xlog1py rel_entr huber pseudo_huber", 4e-15, 0, even(-1, 5), even(-1, 5)),
    ("kl_div boxcox boxcox1p inv_boxcox inv_boxcox1p", 1e-14, 1, even(0, 2), even(-0.3, 2)),
]  # fmt: skip
POLYNOMIALS = [name for name in kiln.special.__all__ if name.startswith("eval_")]
UFUNCS = [name for name, own in vars(kiln.special).items() if isinstance(own, kiln.ufunc)]
UFUNCS = sorted({*UFUNCS} - {*POLYNOMIALS})


def both(name, *operands, **options):
    ours = [kiln.asarray(x) if isinstance(x, np.ndarray) else x for x in operands]
    with warnings.catch_warnings(action="ignore"):
        wanted = getattr(scipy.special, name)(*operands, **options)
    return getattr(kiln.special, name)(*ours, **options), wanted


def assert_near(got, wanted, share, scale=0):
    assert_same(got, wanted, share / np.finfo(np.asarray(wanted).dtype).eps, scale + 1e-290)


class Special(unittest.TestCase):
    def test_errors_are_within_their_bounds(self):
        for names, share, scale, *operands in CASES:
            for name in names.split():
                with self.subTest(name, first=operands[0][0]):
                    assert_near(*both(name, *operands), share, scale)

    def test_single_precision(self):
        operands = RANDOM.uniform(0.01, 0.99, (3, COUNT)).astype("float32")
        for name in UFUNCS:
            with self.subTest(name):
                given = operands[: getattr(kiln.special, name).nin]
                got, wanted = both(name, *given)[0], both(name, *given.astype(float))[1]
                assert_near(got, wanted.astype("float32"), 2e-6, 0.2)

    def test_the_ends_of_the_domains(self):
        for name in UFUNCS:
            count = getattr(kiln.special, name).nin
            # With several operands, SciPy's values for infinities and NaN follow no rule.
            edges = EDGES if count == 1 else EDGES[np.isfinite(EDGES)]
            got, wanted = both(name, *(x.ravel() for x in np.meshgrid(*[edges] * count)))
            with self.subTest(name):
                if name in ("beta", "gammaln"):  # Their poles have no sign.
                    wanted[np.isinf(wanted)] = np.inf
                assert_near(got, wanted, 1e-13, 1)

    def test_gradients_match_differences(self):
        places = [[0.3, 0.6, 0.9, 2, 3, 7.5, 12, 31], [0.7, 0.5, 1.1, 6, 2, 9, 3, 28]]
        places = [*places, [0.2, 0.4, 0.5, 0.1, 0.8, 0.6, 0.7, 0.55]]
        for name in sorted({*UFUNCS, "zeta"} - {"pdtr", "pdtrc"}):
            count = getattr(getattr(kiln.special, name), "nin", 2)
            operands = [np.array(own) + (0.013 if count == 1 else 0) for own in places[:count]]
            for which in range(count):

                def at(step, name=name, operands=operands, which=which):
                    moved = [x + step * (place == which) for place, x in enumerate(operands)]
                    return getattr(scipy.special, name)(*moved)

                def total(*given, name=name):
                    return getattr(kiln.special, name)(*given).sum()

                got = np.asarray(kiln.grad(total, which)(*map(kiln.asarray, operands)))
                with self.subTest(name, which=which), np.errstate(invalid="ignore"):
                    wanted = (at(1e-6) - at(-1e-6)) / 2e-6
                    known = np.isfinite(wanted)
                    np.testing.assert_allclose(got[known], wanted[known], 2e-6, 1e-8)

    def test_gradients_where_two_halves_meet(self):
        slopes = {"ndtr": 0.3989422804, "log_ndtr": 0.7978845608, "erfcx": -1.1283791671}
        slopes |= {"erfinv": 0.8862269255, "exprel": 0.5, "log_expit": 0.5, "softplus": 0.5}
        slopes |= {"i0": 0, "i1": 0.5, "j0": 0, "j1": 0.5, "rgamma": 1}
        slope = kiln.grad(kiln.special.stdtr, 1)(1.0, 0.0)
        self.assertAlmostEqual(float(slope), 1 / math.pi, 12)
        for name, slope in slopes.items():
            self.assertAlmostEqual(
                float(kiln.grad(getattr(kiln.special, name))(0.0)), slope, 9, name
            )

    def test_sums_of_exponentials(self):
        x = filled("float64", (3, 5, 7), 0) * 400
        for given in (x, x.astype("float32"), x.astype("int16"), x / 400 + 1j):
            for axis in (None, -1, (0, 2)):
                assert_same(*both("logsumexp", given, axis, keepdims=axis == -1), scale=1)
                if given.dtype.kind == "f":
                    assert_same(*both("softmax", given, axis), scale=1)
                    assert_same(*both("log_softmax", given, axis), scale=1)
        weights = filled("float64", 7, 1)
        assert_same(
            *both("logsumexp", x / 400, 2, weights, return_sign=True), roundings=200, scale=1
        )
        for edge in ([-np.inf] * 2, [np.inf, 1], [np.nan, 1], [], [0, -50], 3.0):
            assert_same(*both("logsumexp", edge))
        slopes = kiln.grad(kiln.special.logsumexp)(kiln.asarray(weights))
        assert_same(slopes, scipy.special.softmax(weights))

    def test_counting(self):
        for name, *given in [
            ("comb", 90, 40),
            ("comb", 3, 5),
            ("perm", 30, 20),
            ("factorial", 30),
            ("factorial", -1),
            ("factorial2", 41),
        ]:
            self.assertEqual(*both(name, *given, exact=True))
        self.assertEqual(*both("comb", 9, 4, exact=True, repetition=True))
        whole = np.arange(-2, 21)
        for name in ("factorial", "factorial2"):
            assert_same(*both(name, whole, exact=True))
            assert_same(*both(name, whole * 9), roundings=2000)
        self.assertEqual(
            kiln.special.comb(40, whole[2:]).tolist(), [math.comb(40, k) for k in range(21)]
        )
        self.assertEqual(kiln.special.gamma(whole[3:]).tolist(), [*map(math.factorial, range(20))])
        assert_same(*both("comb", whole, 3, repetition=True), roundings=0)
        assert_same(*both("multigammaln", whole + 5.5, 4), roundings=32)
        assert_same(*both("polygamma", 2, whole + 5.5), roundings=32)

    def test_orthogonal_polynomials(self):
        for name in POLYNOMIALS:
            for degree in (0, 1, 7, np.arange(9)[:, None]):
                assert_near(*both(name, degree, even(-1, 1.5)), 1e-11, 1)

    @unittest.skipIf(kiln._core.is_strict(), "nothing may run on the host")
    def test_scipy_takes_what_kiln_does_not(self):
        z = even(0, 3) + 1j
        calls = (
            ("gamma", z),
            ("erf", z),
            ("zeta", z),
            ("jv", 2, z.real),
            ("eval_chebyt", 0.5, z.real),
        )
        for name, *given in calls:
            with warnings.catch_warnings(action="ignore"):
                assert_same(*both(name, *given))
        with self.assertWarns(kiln.exceptions.HostWarning):
            assert_same(scipy.special.gamma(kiln.asarray(z)), scipy.special.gamma(z))

    def test_types_keywords_and_dispatch(self):
        x = kiln.asarray(np.linspace(0.1, 0.9, 6, dtype="float32").reshape(2, 3))
        self.assertEqual(kiln.special.xlogy(2, x).dtype, "float32")
        self.assertEqual(kiln.special.erf([1, 2]).dtype, "float64")
        self.assertEqual(kiln.special.betaln(x, [1, 2, 3]).dtype, "float64")
        self.assertEqual(kiln.special.ndtr(x[:0]).shape, (0, 3))
        self.assertRaises(ValueError, kiln.special.beta, x, x.T)
        out = kiln.zeros((2, 3))
        self.assertIs(kiln.special.ndtri(x, out=out, where=x > 0.5), out)
        self.assertEqual((out > 0).sum(), 3)
        fused = scipy.special.ndtri(scipy.special.gammainc(x, 2) * scipy.special.digamma(x + 2))
        self.assertEqual(launches_of(fused.eval), 1)
