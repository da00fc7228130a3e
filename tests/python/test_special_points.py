"""Gradients at kinks, ties, singular matrices, and elements that are left out."""

import itertools
import unittest

import numpy as np

import kiln
from support import assert_same


def slopes(function, *values):
    return kiln.grad(lambda *x: function(*x).sum())(*map(kiln.asarray, values))


def cofactors(a):
    sides = range(len(a))
    minors = [[np.delete(np.delete(a, i, 0), j, 1) for j in sides] for i in sides]
    return np.linalg.det(np.array(minors)) * (-1) ** np.add.outer(sides, sides)


def matrices(side, is_complex, seed):
    """Of each rank. Some have pivots that are exactly 0, and some only nearly."""
    random = np.random.default_rng(seed)

    def noise(*shape):
        return random.normal(size=shape) + (1j * random.normal(size=shape) if is_complex else 0)

    for rank in range(side + 1):
        yield noise(side, rank) @ noise(rank, side)
        yield noise(side, side) * (np.arange(side) < rank)
    yield np.triu(noise(side, side), 1)


class Flats(unittest.TestCase):
    def test_constant_data_and_zero_vectors(self):
        for dtype, count in itertools.product(("float32", "float64", "complex64"), (2, 7, 5001)):
            for value in (0, 0.1, 1e30):
                x = np.full(count, value, dtype)
                assert_same(slopes(kiln.std, x), np.zeros_like(x), 0)
            for order in (1, 2, 3, 0.5, np.inf):
                assert_same(slopes(lambda x, p=order: np.linalg.norm(x, p), x * 0), x * 0, 0)
        rows = slopes(lambda x: x.std(1), [[0.3, 0.3], [1, 3]])
        assert_same(rows, np.array([[0, 0], [-0.5, 0.5]]))

    def test_second_derivatives_of_norms_and_deviations(self):
        x, step = np.array([0.3, -1.2, 0, 2]), np.array([1, 0.5, -2, 0.1])
        for function in (np.linalg.norm, kiln.std, kiln.var, lambda x: np.linalg.norm(x, 4)):
            ahead, behind = (np.asarray(slopes(function, x + h * step)) for h in (1e-6, -1e-6))
            got = slopes(lambda x, f=function: kiln.grad(f)(x) * step, x)
            np.testing.assert_allclose(got, (ahead - behind) / 2e-6, atol=1e-8)


class Determinants(unittest.TestCase):
    def test_the_gradient_is_the_cofactors_at_every_rank(self):
        for side, is_complex in itertools.product(range(1, 7), (False, True)):
            stack = np.array(list(matrices(side, is_complex, side)))
            wanted = np.array([cofactors(a).conj() for a in stack])
            size = abs(wanted).max()
            assert_same(slopes(lambda a: kiln.linalg.det(a).real, stack), wanted, 500, size)
            for a, own in zip(stack[-5:], wanted[-5:], strict=True):
                assert_same(slopes(lambda a: kiln.linalg.det(a).real, a), own, 500, size)

    def test_the_second_derivative_at_every_rank(self):
        for side, is_complex in itertools.product((2, 3, 4, 5), (False, True)):
            stack = np.array(list(matrices(side, is_complex, side)))
            step = np.array(list(matrices(side, is_complex, 9)))[-2]
            first = kiln.grad(lambda a: kiln.linalg.det(a).real.sum())
            got = slopes(lambda a, f=first, step=step: (f(a) * step.conj()).real, stack)
            wanted = [cofactors(a + 1e-5 * step) - cofactors(a - 1e-5 * step) for a in stack]
            np.testing.assert_allclose(got, np.conj(wanted) / 2e-5, 1e-6, 1e-6)

    def test_a_third_derivative(self):
        line = kiln.grad(kiln.grad(kiln.grad(lambda t: kiln.linalg.det(t * kiln.eye(5)))))
        self.assertAlmostEqual(float(line(2.0)), 240)

    def test_cofactors_that_fit_though_the_determinant_does_not(self):
        for size in (1e-90, 1e90):
            assert_same(slopes(kiln.linalg.det, np.eye(4) * size), np.eye(4) * size**3)

    def test_a_nan_stays_in_its_matrix(self):
        stack = np.array([np.diag([1, 2, 3, 0.0]), np.full((4, 4), np.nan)])
        got = slopes(kiln.linalg.det, stack)
        assert_same(got, np.array([np.diag([0, 0, 0, 6.0]), stack[1]]), scale=6)


class Branches(unittest.TestCase):
    def test_the_branch_not_taken_gives_zero(self):
        start = np.array([[-1, 0, 0.25], [4, np.nan, -np.inf]])
        is_taken = start > 0
        for source in (
            "k.sqrt(x)",
            "k.log(x)",
            "1 / x",
            "x**1.5 * k.log(x) / k.exp(-k.sqrt(x))",
            "k.log(x.T)[::-1].T[:, ::-1] ** 2",
            "k.sqrt(k.log(x + 1).reshape(6)).reshape(2, 3)",
            "(k.log(x)[..., None] * k.arange(3.0)).sum(-1)",
            "k.stack([x, k.log(x)]).prod(0) + k.stack([x, k.sqrt(x)]).cumprod(0)[1]",
            "k.special.expit(k.log(x)) + k.sqrt(x)[[0, 1]]",
            "(k.log(x + 0j) / x + (x + 0j) ** 0.3).real",
            "k.log(x)[..., None].std(-1) + np.linalg.norm(k.sqrt(x)[..., None], axis=-1)",
            "k.linalg.det(k.sqrt(x)[..., None, None] * k.eye(4))",
            "(k.log(x)[..., None, None] @ k.sqrt(x)[..., None, None])[..., 0, 0]",
        ):

            def chosen(x, source=source):
                return kiln.where(is_taken, eval(source, {"k": kiln, "np": np, "x": x}), 0)

            def curvature(x, chosen=chosen):
                return kiln.grad(lambda x: chosen(x).sum())(x)

            with self.subTest(source=source):
                tame = np.where(is_taken, start, 1.0)
                for function in (chosen, curvature):
                    wanted = np.asarray(slopes(function, tame))
                    self.assertTrue(np.all(np.isfinite(wanted) & (is_taken | (wanted == 0))))
                    assert_same(slopes(function, start), wanted, 0 if function is chosen else 8)

    def test_parameters_shared_with_missing_data(self):
        data = kiln.asarray([[1, 2], [np.nan, 5], [3, np.inf], [-1, 4]])
        is_known = kiln.isfinite(data).all(1)
        for model in (lambda w: data @ w, lambda w: (data * w).sum(1), lambda w: w @ data.T):
            got = slopes(lambda w, f=model: kiln.where(is_known, f(w) ** 2, 0), [1.0, 1])
            assert_same(got, np.array([0.0, 36]))
        image = kiln.asarray([[[[1, 2, np.nan, 4, 5]]]])

        def layer(weights):
            out = kiln.signal.conv2d(image, weights)
            return kiln.where(kiln.isnan(out), 0, out)

        assert_same(slopes(layer, [[[[1.0, 1]]]]), np.array([[[[5.0, 7]]]]))

    def test_other_ways_to_leave_elements_out(self):
        def assigned(x):
            y = kiln.sqrt(x)
            y[x <= 0] = 0
            return y

        for function in (
            assigned,
            lambda x: kiln.sqrt(x)[x > 0],
            lambda x: kiln.sqrt(x)[1:],
            lambda x: kiln.sqrt(x).max(),
            lambda x: kiln.maximum(kiln.sqrt(x), 1),
        ):
            assert_same(slopes(function, [0.0, 4]), np.array([0, 0.25]))

    def test_what_is_taken_keeps_its_nan_or_infinity(self):
        got = slopes(lambda x: kiln.where(x > -2, kiln.sqrt(x), 0), [-3.0, -1, 0])
        assert_same(got, np.array([0, np.nan, np.inf]))
        assert_same(slopes(lambda x: kiln.sqrt(x) ** 2, [0.0]), np.array([np.nan]))
        data = kiln.asarray([[np.nan, 1], [2, np.nan]])
        got = slopes(lambda w: kiln.where([True, False], data @ w, 0), [1.0, 1])
        assert_same(got, np.array([np.nan, 1]))

    def test_a_cotangent_that_happens_to_be_zero_still_has_a_derivative(self):
        loss = kiln.grad(lambda x: kiln.where(x > 0, (kiln.exp(x - 1) - 1) ** 2, 0))
        self.assertEqual(float(kiln.grad(loss)(1.0)), 2)


class Ties(unittest.TestCase):
    def test_they_go_where_argmin_and_argmax_point(self):
        random = np.random.default_rng(0)
        for name, axes, odd in itertools.product(
            ("min", "max"), ((0,), (2,), (0, 2), (0, 1, 2)), (-0.0, np.nan)
        ):
            x = random.choice([0, 0, 1, 1, odd], (3, 4, 5))
            rows = np.moveaxis(x, axes, range(-len(axes), 0))
            lines = rows.reshape(*rows.shape[: -len(axes)], -1)
            hits = np.arange(lines.shape[-1]) == getattr(lines, f"arg{name}")(-1)[..., None]
            wanted = np.moveaxis(hits.reshape(rows.shape), range(-len(axes), 0), axes) * 1.0
            assert_same(slopes(lambda x, f=name, a=axes: getattr(x, f)(a), x), wanted, 0)
