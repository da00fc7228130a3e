"""kiln.random, against the distributions themselves and NumPy's rules for parameters."""

import collections
import contextlib
import copy
import functools
import itertools
import json
import pickle
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import special, stats

import kiln
from support import INTEGERS, assert_same, launches_of

COUNT = 20_000


def near_normal(mean, variance):
    return stats.norm(mean, variance**0.5)


# Each method, SciPy's distribution for its parameters, and sets of those. Where SciPy's is not
# accurate, a limit that is stands last.
LAWS = {
    "beta": (stats.beta, (2, 3), (0.3, 0.6), (0.01, 2), (1e-3, 1e-3), (1e9, 3e9), (0.5, 1e8)),
    "binomial": (
        stats.binom, (1, 0.5), (10, 0.3), (23, 0.5), (25, 0.5), (40, 0.93), (1000, 0.6),
        (10**9, 1e-9), (10**12, 0.25), (10**18, 0.5, near_normal(5e17, 2.5e17)),
    ),
    "chisquare": (stats.chi2, (0.1,), (2,), (7.5,)),
    "exponential": (lambda scale: stats.expon(0, scale), (1e-200,), (3,)),
    "f": (stats.f, (5, 2), (0.2, 0.4), (1e6, 1e7)),
    "gamma": (
        lambda shape, scale: stats.gamma(shape, 0, scale), (1e-3, 1), (0.5, 2), (1, 1), (1.01, 1),
        (30, 0.1), (2000, 1), (1e20, 1, near_normal(1e20, 1e20)),
    ),
    "geometric": (stats.geom, (0.9,), (0.2,), (1e-17,)),
    "gumbel": (stats.gumbel_r, (1, 2)),
    "hypergeometric": (
        lambda good, bad, taken: stats.hypergeom(good + bad, good, taken), (1, 1, 1), (5, 7, 4),
        (2, 300, 20), (30, 3, 29), (400, 700, 500), (10**8, 3 * 10**8, 7),
        (9 * 10**8, 9 * 10**8, 9 * 10**8, near_normal(4.5e8 - 0.5, 1.125e8)),
    ),
    "laplace": (stats.laplace, (-1, 3)),
    "logistic": (stats.logistic, (2, 0.5)),
    "lognormal": (lambda mean, sigma: stats.lognorm(sigma, 0, np.exp(mean)), (1, 0.5), (-3, 20)),
    "logseries": (stats.logser, (0.02,), (0.6,), (0.999,)),
    "negative_binomial": (stats.nbinom, (1, 0.5), (0.05, 0.1), (40, 0.3), (1e6, 0.999), (3, 1e-9)),
    "noncentral_chisquare": (stats.ncx2, (3, 20), (0.2, 0.5), (1, 1e6)),
    "noncentral_f": (stats.ncf, (3, 20, 3), (0.5, 1, 40)),
    "normal": (stats.norm, (1, 2)),
    "pareto": (stats.lomax, (0.1,), (3,), (1e12,)),
    "poisson": (
        stats.poisson, (0.01,), (1,), (11.9,), (12,), (12.99,), (77.7,), (1e5,),
        (1e18, near_normal(1e18, 1e18)),
    ),
    "power": (stats.powerlaw, (0.02,), (5,), (1e6,)),
    "rayleigh": (lambda scale: stats.rayleigh(0, scale), (2,)),
    "standard_cauchy": (stats.cauchy, ()),
    "standard_exponential": (stats.expon, ()),
    "standard_gamma": (stats.gamma, (2.5,)),
    "standard_normal": (stats.norm, ()),
    "standard_t": (stats.t, (0.1,), (1,), (4,), (1e15,)),
    "triangular": (
        lambda a, b, c: stats.triang((b - a) / (c - a), a, c - a), (-3, 0, 8), (0, 0, 1), (0, 1, 1),
    ),
    "uniform": (lambda low, high: stats.uniform(low, high - low), (-2, 5)),
    "vonmises": (
        lambda mu, kappa: stats.vonmises(kappa), (0, 0, stats.uniform(-np.pi, 2 * np.pi)),
        (0, 1e-9), (0, 0.7), (0, 9), (0, 1e4), (3, 1e20, near_normal(3, 1e-20)),
    ),
    "wald": (lambda m, scale: stats.invgauss(m / scale, 0, scale), (3, 2), (1e9, 1e-3), (1, 1e4)),
    "weibull": (stats.weibull_min, (0.05,), (1.5,), (1e5,)),
    "zipf": (stats.zipf, (2,), (3.5,), (9,)),
}  # fmt: skip


def fit(draw, cdf):
    """The p-value of a chi-square test. Another sample chooses its bins, so ties do no harm."""
    shares = [0.002, 0.01, *np.linspace(0.04, 0.96, 24), 0.99, 0.998]
    edges = np.unique(np.quantile(np.asarray(draw()), shares, method="lower"))
    # Floats that have been rounded to an end of their range belong to the bins beside it.
    if edges.dtype.kind == "f":
        edges = edges[(abs(edges) > 1e-300) & (abs(edges - 1) > 1e-13)]
    values = np.asarray(draw()).ravel()
    expected = np.diff(cdf(edges), prepend=0, append=1) * values.size
    counts = np.bincount(np.searchsorted(edges, values), minlength=len(expected))
    assert not counts[expected <= 0].any(), (counts, expected)
    return stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue


class Distributions(unittest.TestCase):
    def setUp(self):
        self.random = kiln.random.default_rng(3)

    def test_each_follows_scipys(self):
        for name, (law, *cases) in LAWS.items():
            for case in cases:
                given = [each for each in case if not hasattr(each, "cdf")]
                wanted = law(*given) if len(given) == len(case) else case[-1]
                draw = functools.partial(getattr(self.random, name), *given, size=COUNT)
                with self.subTest(name, given=given):
                    self.assertGreater(fit(draw, wanted.cdf), 1e-4)

    def test_single_precision(self):
        for shape in (0.2, 3, 1e5):
            draw = functools.partial(self.random.standard_gamma, shape, COUNT, "float32")
            self.assertGreater(fit(draw, stats.gamma(shape).cdf), 1e-4)

    def test_zipf_near_1_is_cut_at_the_end_of_int64(self):
        def cdf(k, a=1.001):
            whole = special.zeta(a)
            return (whole - special.zeta(a, k + 1.0)) / (whole - special.zeta(a, 2.0**63))

        self.assertGreater(fit(lambda: self.random.zipf(1.001, COUNT), cdf), 1e-4)

    def test_the_ends_of_the_parameters(self):
        for call, wanted in {
            "binomial(0, 0.5": 0, "binomial(77, 1": 77, "binomial(77, 0": 0, "poisson(0": 0,
            "gamma(0, 1": 0, "gamma(np.nan, 1": np.nan, "gamma(np.inf, 1": np.inf, "weibull(0": 0,
            "geometric(1": 1, "geometric(1e-300": 2**63 - 1, "logseries(0": 1, "zipf(1e4": 1,
            "zipf(np.inf": 1, "hypergeometric(5, 0, 3": 3, "hypergeometric(5, 4, 9": 5,
            "hypergeometric(0, 0, 0": 0, "negative_binomial(3, 1": 0, "vonmises(1, np.inf": 1,
            "vonmises(0, np.nan": np.nan, "noncentral_chisquare(1, np.nan": np.nan,
            "beta(np.nan, 1": np.nan, "exponential(0": 0,
        }.items():  # fmt: skip
            draws = eval(f"self.random.{call}, 50)")
            np.testing.assert_array_equal(np.asarray(draws), wanted, call)

    def test_rejection_ends_for_every_parameter(self):
        ends = [5e-324, 1e-300, 1 - 1e-16, 1 + 1e-15, 1e9 - 1, 9e18, 1e300, np.inf, np.nan]
        for name, (_, case, *_) in LAWS.items():
            for given in itertools.product(ends, repeat=sum(not hasattr(x, "cdf") for x in case)):
                with contextlib.suppress(ValueError, OverflowError):
                    getattr(self.random, name)(*given, size=9).eval()

    def test_parameters_vary_by_element(self):
        means = np.array([0.5, 30, 4, 1e6])
        draws = np.asarray(self.random.poisson(kiln.asarray(means), (COUNT, 4)))
        self.assertLess(abs((draws.mean(axis=0) - means) / np.sqrt(means / COUNT)).max(), 4)

    def assert_columns_follow(self, draw, laws):
        for column, law in enumerate(laws):
            self.assertGreater(fit(lambda at=column: draw()[..., at], law.cdf), 1e-4)

    def test_vectors(self):
        random, chances, stock = self.random, [0.1, 0.4, 0.2, 0.05, 0.25], [5, 30, 11]
        counts = functools.partial(random.multinomial, 60, chances, COUNT)
        self.assert_columns_follow(counts, [stats.binom(60, chance) for chance in chances])
        self.assertTrue((counts().sum(axis=1) == 60).all())
        self.assertEqual(
            random.multinomial([3, 4], [[0, 1, 0], [0, 0, 0]]).tolist(), [[0, 3, 0], [0, 0, 4]]
        )
        singly = np.array([random.multinomial(60, chances).tolist() for _ in range(300)])
        self.assertGreater(stats.chisquare(singly.sum(0), np.multiply(chances, 18000)).pvalue, 1e-4)
        self.assertEqual(random.multinomial(0, [0.5, 0.5]).tolist(), [0, 0])
        self.assertEqual(random.multinomial(4, [1]).tolist(), [4])
        colours = functools.partial(random.multivariate_hypergeometric, stock, 20, COUNT)
        self.assert_columns_follow(colours, [stats.hypergeom(46, own, 20) for own in stock])
        for alpha in ([1, 2.5, 0.4], [1e-3, 2e-3]):
            shares = functools.partial(random.dirichlet, alpha, COUNT)
            self.assert_columns_follow(shares, [stats.beta(own, sum(alpha) - own) for own in alpha])
        cov = np.array([[2, -1, 0.5], [-1, 1, 0], [0.5, 0, 3]])
        for method in ("svd", "eigh", "cholesky"):
            points = np.asarray(
                random.multivariate_normal([1, 2, 3], cov, COUNT, method=method)
            ) - [1, 2, 3]
            squares = (points @ np.linalg.inv(cov) * points).sum(axis=1)
            self.assertGreater(stats.kstest(squares, stats.chi2(3).cdf).pvalue, 1e-4)
        with self.assertWarns(RuntimeWarning):
            random.multivariate_normal([0, 0], [[1, 2], [2, 1]])

    def test_choices_have_their_chances(self):
        p = np.array([0.1, 0, 0.6, 0.3])
        for draws in (
            self.random.choice(4, COUNT, p=p),
            [self.random.choice(4, p=p) for _ in range(2000)],
        ):
            counts = np.bincount(np.asarray(draws))
            self.assertEqual(counts[1], 0)
            self.assertGreater(stats.chisquare(counts[p > 0], p[p > 0] * len(draws)).pvalue, 1e-4)
        pairs = collections.Counter(
            tuple(self.random.choice(4, 2, False, p).tolist()) for _ in range(600)
        )
        wanted = [600 * p[a] * p[b] / (1 - p[a]) for a, b in pairs]
        self.assertGreater(stats.chisquare(list(pairs.values()), wanted).pvalue, 1e-4)

    def test_choices_without_replacement_differ(self):
        for population, count in ((50, 50), (40_000, 10_000), (10**15, 500)):
            picks = np.asarray(self.random.choice(population, count, replace=False))
            self.assertEqual(len(set(picks)), count)
            for half in np.split(picks, 2):
                self.assertGreater(stats.kstest(half / population, "uniform").pvalue, 1e-4)

    def test_shuffles(self):
        rows = np.arange(120).reshape(40, 3)
        for given in (kiln.asarray(rows), rows.copy(), rows.tolist()):
            self.random.shuffle(given)
            self.assertNotEqual(np.asarray(given).tolist(), rows.tolist())
            self.assertEqual(sorted(np.asarray(given).tolist()), rows.tolist())
        mixed = np.asarray(self.random.permuted(rows, axis=1))
        np.testing.assert_array_equal(np.sort(mixed), rows)
        self.assertEqual({*map(tuple, mixed % 3)}, {*itertools.permutations(range(3))})
        self.assertEqual(sorted(self.random.permutation(["b", "a"])), ["a", "b"])
        self.assertIn(self.random.choice(["heads", "tails"]), ("heads", "tails"))

    def test_gradients_pass_smooth_samplers_only(self):
        def total(name, *given):
            return getattr(kiln.random.default_rng(1), name)(*given, size=5).sum()

        for name, *given in (("weibull", 1.5), ("lognormal", 0.1, 0.7), ("gamma", 2.0, 3.0)):
            slope = kiln.grad(total, len(given))(name, *given)
            ahead, behind = (total(name, *given[:-1], given[-1] + step) for step in (1e-6, -1e-6))
            self.assertAlmostEqual(float(slope), float(ahead - behind) / 2e-6, 5)
        self.assertRaises(NotImplementedError, kiln.grad(total, 1), "gamma", 2.0)


class States(unittest.TestCase):
    @staticmethod
    def draws(random):
        singles = [random.random(), random.normal(), random.gamma(2), random.poisson(40)]
        return [*singles, *random.beta(1, 2, 3).tolist(), *random.permutation(5).tolist()]

    def test_a_seed_keeps_its_stream(self):
        random = kiln.random.default_rng(7)
        self.assertEqual(random.random(5).tolist()[-1], 0.7100713767601192)
        random.random(3, "float32")
        self.assertEqual(random.random(), 0.9873052772732369)
        self.assertEqual(random.uniform(1, 2, 4).tolist()[-1], 1.687790236080492)
        self.assertAlmostEqual(random.standard_normal(600).tolist()[-1], -0.5360369908320023, 14)

    def test_a_permutation_is_the_order_of_the_streams_bits(self):
        def keys(shape):
            return np.asarray(kiln.random.Philox(4).random_raw(shape))

        def fresh():
            return kiln.random.default_rng(4)

        order = keys(5001).argsort()
        assert_same(fresh().permutation(5001), order)
        assert_same(fresh().choice(5001, 2000, replace=False), order[:2000])
        rows = np.indices((70, 30))[0]
        assert_same(fresh().permuted(rows, axis=0), keys((70, 30)).argsort(axis=0))
        tied = kiln.asarray([9, 8, 2**40], dtype="uint64")
        self.assertIsNone(kiln.random._choices._packed_order(tied, 0, 3))

    def test_threads_share_out_one_stream(self):
        def draws(count):
            return [kiln.random.rand() for _ in range(count)]

        kiln.random.seed(1)
        wanted = draws(4000)
        kiln.random.seed(1)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(sorted(itertools.chain(*pool.map(draws, [500] * 8))), sorted(wanted))

    def test_single_draws_are_those_of_arrays_of_one(self):
        calls = [
            ("random",),
            ("normal", 1, 2),
            ("gamma", 0.5),
            ("binomial", 90, 0.4),
            ("integers", -(2**63), 2**61),
        ]
        single, whole = kiln.random.default_rng(2), kiln.random.default_rng(2)
        for name, *given in calls * 70:
            wanted = getattr(whole, name)(*given, size=1).item()
            self.assertAlmostEqual(np.asarray(getattr(single, name)(*given)).item(), wanted, 12)

    def test_a_run_resumes_exactly(self):
        random = kiln.random.default_rng([4, 2**70])
        self.draws(random), random.spawn(2)
        restored = kiln.random.default_rng()
        restored.bit_generator.state = json.loads(json.dumps(random.bit_generator.state))
        copies = [copy.deepcopy(random), pickle.loads(pickle.dumps(random))]
        wanted, children = self.draws(random), list(map(self.draws, random.spawn(2)))
        self.assertEqual([self.draws(each) for each in (*copies, restored)], [wanted] * 3)
        self.assertEqual([list(map(self.draws, each.spawn(2))) for each in copies], [children] * 2)

    def test_seeds_of_every_kind(self):
        kr = kiln.random
        same = [5, np.uint8(5), kiln.asarray(5), kr.SeedSequence(5), kr.PCG64(5), kr.Philox(key=5)]
        self.assertEqual(len({kr.default_rng(seed).random() for seed in same}), 1)
        others = [5, None, None, 2**64, (5, 1), kiln.arange(2), *kr.SeedSequence(5).spawn(2)]
        others += [kr.MT19937(5).jumped(), np.random.default_rng(5), np.random.PCG64(5)]
        self.assertEqual(len({kr.default_rng(seed).random() for seed in others}), len(others))
        self.assertIs(kr.default_rng(random := kr.default_rng()), random)
        self.assertRaises(ValueError, kr.default_rng, -1)
        self.assertRaises(TypeError, kr.default_rng, 1.5)

    def test_the_older_functions(self):
        self.assertEqual(set(np.random.__all__) - set(kiln.random.__all__), set())
        kiln.random.seed(3)
        state, wanted = kiln.random.get_state(), self.draws(kiln.random)
        self.assertEqual(self.draws(kiln.random.RandomState(3)), wanted)
        kiln.random.set_state(pickle.loads(pickle.dumps(state)))
        self.assertEqual(self.draws(kiln.random), wanted)
        self.assertRaises(ValueError, kiln.random.set_state, np.random.get_state())


class Random(unittest.TestCase):
    def setUp(self):
        self.random = kiln.random.default_rng(7)

    def assert_follows(self, draws, distribution):
        self.assertGreater(stats.kstest(np.asarray(draws).ravel(), distribution).pvalue, 1e-4)

    def test_each_element_has_its_own_draw(self):
        first, second = np.linspace(-9, 9, 200)[:, None], np.linspace(10, 30, 100)
        for given in (kiln.asarray, np.asarray, np.ndarray.tolist):
            draws = self.random.normal(given(first), given(second))
            self.assert_follows((np.asarray(draws) - first) / second, "norm")
            draws = self.random.uniform(given(first), given(second))
            self.assert_follows((np.asarray(draws) - first) / (second - first), "uniform")

    def test_shapes_types_and_mistakes_are_numpys(self):
        calls = """
        normal(a([1, 2]), 1, (3, 2)); normal(0, a([[1], [2]])); normal(a([1, 2]), 1, (3, 1))
        normal(a([1, 2]), 1, ()); normal(a([1, 2]), a([1, 2, 3])); normal(0, -1); normal(1j)
        normal(0, a([1, -1])); normal(a([1j])); normal(a([], "f4")); normal(size=None); random(None)
        uniform(a([0, 1], "f4"), 2); uniform(1, 0); uniform(a([0, 2]), 1); uniform(0, np.inf)
        uniform(0, a([np.nan])); uniform(-1e308, 1e308); uniform(size=-1); uniform(np.int8(1), 1)
        integers(a([1, 2])); integers(a([[0], [1]]), a([2, 3, 4], "u1"), dtype="i2"); integers(0)
        integers(a([0, 5]), 5); integers(0, 257, dtype="u1"); integers(-1, 5, dtype="u8")
        integers(0, a([129]), dtype="i1"); integers(a([-1]), 5, dtype="u4"); integers(2, dtype="f4")
        integers(2, size=3, dtype=bool); integers(3, dtype=bool); integers(5, 5, endpoint=True)
        integers(0, 2**63 + 1); integers(0, [2**64, 5], dtype="u8"); integers(a([1, 2]), 5, 3)
        integers(0, a([2**63], "u8")); integers(a([0], "i1"), a([127], "i1"), endpoint=True)
        permutation(0); permutation(a([[1.5, 2]]), 1); permutation([1, 2], 1); permutation(a([]))
        permutation(3.0); integers(5.5); integers(0, 0, 0); integers(5, dtype=int); integers(5)
        poisson(); poisson(-1); poisson(np.nan); poisson(1e19); poisson(a([1, 2]), (3, 2))
        binomial(3, 0.2); binomial(-1, 0.2); binomial(a([3, 4]), [[0.1], [1]]); binomial(3, a([2]))
        gamma(-1); gamma(a([1, 2]), [[1], [2]]); gamma([1, 2], 1, 3); beta(0, 1); zipf(1); f(1, 0)
        geometric(0); logseries(1); negative_binomial(1, 0); negative_binomial(1e9, 1e-12)
        hypergeometric(3, 3, 7); hypergeometric([3, 4], 3, a([2, 1])); triangular(0, 2, 1)
        triangular(1, 1, 1); triangular([0, 1], a([1, 2]), 3); wald(0, 1); exponential(size=())
        random(out=a([0.0, 1])); random(out=a([0], "f4")); random(3, out=a([0.0])); bytes(5)
        standard_gamma([1, 2], dtype="f4"); standard_exponential(2, "f4", "inv"); random(2, "i4")
        choice(5); choice(0); choice(0, 0); choice([], 0); choice(2.5)
        choice(5, ()); choice([1, 2])
        choice(a([[1, 2, 3]], "i1"), (2, 2), axis=1); choice([[1, 2]]); choice(3, 4, False)
        choice(3, p=[0.5, 0.5]); choice(2, p=[0.5, 0.6]); choice(2, 2, False, [1, 0])
        choice(a([1.5, 2]), p=a([0.5, 0.5])); choice(2, p=[2, -1]); choice(range(9), (2, 2), False)
        multinomial(3, [0.5, 0.2]); multinomial([[1], [2]], [[1], [1]]); multinomial(1, [1, 1, 1])
        multinomial(2, [0.5, 0.5], (0, 3)); multinomial(1, [])
        dirichlet([1, 2], 3); dirichlet([[1]])
        dirichlet([-1, 1]); multivariate_normal([0], [[1]], (2, 3)); multivariate_normal([0], [1])
        multivariate_normal([0], [[-1]], check_valid="raise"); permuted([[1, 2]]); shuffle((1, 2))
        multivariate_hypergeometric([1, 2], 4); multivariate_hypergeometric([1, 2, 0], 2, (2, 1))
        poisson(a(2)); exponential(a([2])[0]); uniform(a(1), 2); choice(2, p=a([0.5, 0.5]))
        old.randint(a(3))
        old.rand(); old.rand(2, 3); old.randn(2); old.randint(5); old.randint(1, [3, 4], dtype="u1")
        old.uniform(1, 0); old.random_sample((2,)); old.choice([1, 2], 3); old.tomaxint(2)
        """

        def outcome(xp, call):
            try:
                names = {"r": xp.random.default_rng(1), "old": xp.random.RandomState(1)}
                code = call if call.startswith("old.") else f"r.{call}"
                result = eval(code, {**names, "a": array, "np": np})
            except (ValueError, TypeError, OverflowError) as error:
                return type(error)
            return np.shape(result), np.asarray(result).dtype, type(result) in (int, float)

        for call in calls.strip().replace("\n", ";").split(";"):
            outcomes = []
            for xp in (kiln, np):

                def array(values, dtype=None, xp=xp):
                    return xp.asarray(values, dtype=dtype)

                outcomes.append(outcome(xp, call.strip()))
            with self.subTest(call):
                self.assertEqual(*outcomes)

    def test_narrow_parameters_do_not_wrap(self):
        low, high = (kiln.full(COUNT, end, dtype="int8") for end in (-100, 100))
        self.assert_follows(self.random.uniform(low, high), stats.uniform(-100, 200).cdf)
        halves = self.random.uniform(-6e4, 6e4, 1000, "float16")
        self.assertEqual(halves.dtype, "float16")
        self.assert_follows(halves.astype("float64"), stats.uniform(-6e4, 12e4).cdf)

    def test_integers_are_even_on_wide_ranges(self):
        for low, high, dtype in (
            (0, 3 << 62, "uint64"),
            (0, 2**64, "uint64"),
            (5, 2**63 + 2**61, "uint64"),
            (0, 3 << 61, "int64"),
            (-(2**63), 2**62, "int64"),
            (-(2**63), 2**63, "int64"),
            (0, 3 << 30, "uint32"),
        ):
            for bounds in ((low, high), ([low] * COUNT, [high])):
                draws = self.random.integers(*bounds, COUNT, dtype).tolist()
                self.assertGreater(len(set(draws)), COUNT - 3)
                self.assert_follows([(draw - low) / (high - low) for draw in draws], "uniform")

    def test_integers_reach_both_ends_of_every_type(self):
        for dtype in INTEGERS:
            limits = np.iinfo(dtype)
            lows = np.array([limits.min, limits.max - 2], dtype)
            draws = self.random.integers(kiln.asarray(lows), lows + 2, (3000, 2), dtype, True)
            for column in (np.asarray(draws) - lows).T:
                counts = np.bincount(column.astype(int))
                self.assertEqual(len(counts), 3)
                self.assertGreater(stats.chisquare(counts).pvalue, 1e-4)

    def test_permutation_shuffles_a_copy(self):
        rows = np.arange(120).reshape(40, 3)
        for given in (kiln.asarray(rows), rows, rows.tolist()):
            shuffled = self.random.permutation(given).tolist()
            self.assertNotEqual(shuffled, rows.tolist())
            self.assertEqual(sorted(shuffled), rows.tolist())
            self.assertEqual(np.asarray(given).tolist(), rows.tolist())
        columns = self.random.permutation(kiln.asarray(rows.T), axis=-1)
        self.assertEqual(sorted(columns.T.tolist()), rows.tolist())
        self.assertEqual(self.random.permutation(kiln.asarray([9])).tolist(), [9])

    def test_plain_parameters_launch_nothing(self):
        random = self.random
        draws = (random.normal, random.uniform, random.integers)
        self.assertEqual(launches_of(lambda: [draw(1, 9, COUNT) for draw in draws]), 0)

    def test_a_gradient_reaches_the_parameters(self):
        def total(loc, scale):
            return kiln.random.default_rng(1).normal(loc, scale).sum()

        of_loc, of_scale = kiln.grad(total, (0, 1))(kiln.zeros(4), kiln.ones(4))
        self.assertEqual(of_loc.tolist(), [1] * 4)
        self.assertEqual(of_scale.tolist(), kiln.random.default_rng(1).standard_normal(4).tolist())
