"""vmap, forward mode, Jacobians, checkpoints and custom rules, against loops and differences."""

import collections
import dataclasses
import unittest

import numpy as np

import kiln
from support import launches_of, statements_in
from test_gradients import FUNCTIONS, assigned

RANDOM = np.random.default_rng(0)

# These are only batched. `i` is an integer of the example's own, and `w` is shared.
BATCHED = """
x[i]; w[i]; w[:, i] * x[i, i]; w[k.stack([i, 2 - i])]; k.take(x, i, axis=1); written(w, i, x[0])
x.argmax(1); k.argsort(x, axis=0); k.partition(x, 2)[:, 2]; k.quantile(x, 0.3); x[x > 0].sum()
k.searchsorted(k.sort(w[0]), x); k.searchsorted(k.sort(x[0]), w); k.interp(x, k.sort(w[0]), w[1])
w @ x.T; x @ w.T; w @ x[0]; x[0] @ w.T; k.stack([w, w * 2]) @ x.T; x[:, None] @ w.T[None]
k.einsum("ij,kj,k->i", x, w, x[:, 0]); k.outer(x[0], w[0]); k.linalg.pinv(w) @ x
k.linalg.solve(w[:, :3], x); k.linalg.matrix_rank(x); k.pad(x, 2, "reflect"); x.astype("float16")
k.sparse.csr_array(w) @ x.T; k.ndimage.median_filter(x, 3); k.ndimage.label(x > 0)[0]
k.signal.lfilter([1, 0.5], [1, -0.3], x); k.signal.conv2d(x[None, None], w[None, None, :2, :2])
k.attention(x[None], w[None], w[None]); k.attention(w, x, x, causal=True); k.ones(3) * i; w
k.linalg.lstsq(w.T, x[0])[0]; k.linalg.lstsq(x.T, w[0])[1]; k.linalg.expm(x[:, :3] * 9)
k.nanargmax(x)
k.linalg.solve_triangular(square, w); k.bincount((x[0] > 0) + i, minlength=4); doubled(x)
"""
# The shapes of their results depend on the data.
UNBATCHED = {
    "x[x > 0]",
    "k.unique_values(x)",
    "k.sparse.diags_array(x[0]).sum(0)",
    "k.sparse.csr_array(x) @ x.T",
    "(k.sparse.coo_array(x).T @ k.sparse.csr_array(x) * 2).toarray()",
    "k.sparse.linalg.bicgstab(k.sparse.csr_array(square + x[:, 1:] / 4), x[:, 0], rtol=1e-14)[0]",
}


def written(w, i, row):
    y = w.copy()
    y[i] = row
    y[:, i] += 1
    return y


def doubled(x):
    x[x > 0] = x[x > 0] * 2
    return x


def function_of(source, **others):
    def function(x, i=None):
        names = {
            "k": kiln,
            "np": np,
            "assigned": assigned,
            "written": written,
            "x": x.copy(),
            "i": i,
        }
        return eval(source, names | others | {"square": x @ x.T + kiln.eye(3)})

    return function


def normal(*shape, dtype="float64"):
    return kiln.asarray(RANDOM.normal(size=shape), dtype=dtype)


def assert_close(got, wanted, tolerance=1e-9):
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert got.shape == wanted.shape, (got.shape, wanted.shape)
    np.testing.assert_allclose(got, wanted, tolerance, tolerance)


def differences(function, x, step=1e-6):
    """It has the result's axes, and then those of `x`."""
    moves = step * np.eye(x.size).reshape(-1, *x.shape)
    slopes = np.stack([np.asarray(function(x + h) - function(x - h)) for h in moves], axis=-1)
    return slopes.reshape(slopes.shape[:-1] + x.shape) / (2 * step)


def peak_of(work):
    kiln.synchronize()
    before = kiln.statistics(reset_peak=True)["bytes_in_use"]
    kiln.eval(work())
    kiln.synchronize()
    return kiln.statistics()["peak_bytes"] - before


@dataclasses.dataclass(frozen=True)
class Layer:
    weights: kiln.Array
    bias: kiln.Array
    repeats: int = 2
    name: str = "layer"

    def __call__(self, x):
        for _ in range(self.repeats):
            x = kiln.tanh(x @ self.weights + self.bias)
        return x


def classified(layer, x, label):
    scores = layer(x)
    return kiln.log(kiln.exp(scores).sum()) - scores[label]


class Vmap(unittest.TestCase):
    def test_against_a_loop(self):
        xs = kiln.asarray(RANDOM.uniform(-1, 1, (5, 3, 4)))
        numbers, w = kiln.asarray([2, 0, 1, 1, 0]), normal(3, 4)
        for source in statements_in(FUNCTIONS + BATCHED):
            with self.subTest(source=source):
                function = function_of(source, w=w, doubled=doubled)
                if source in UNBATCHED:
                    with self.assertRaisesRegex(NotImplementedError, "under vmap"):
                        kiln.vmap(function)(xs, numbers)
                    continue
                wanted = kiln.stack([function(x, i) for x, i in zip(xs, numbers, strict=True)])
                got = kiln.vmap(function)(xs, numbers)
                self.assertEqual(got.dtype, wanted.dtype)
                assert_close(got, wanted)

    def test_axes_and_nests(self):
        a, b = normal(3, 5, 2), normal(2, 5)

        def function(given, scale, *, shift):
            return {
                "sum": given["a"] + given["b"][0] + shift,
                "rest": (scale * given["b"][1], None),
            }

        mapped = kiln.vmap(function, ({"b": [-1, None], "a": 1}, 0), {"sum": 2, "rest": 0})
        got = mapped({"a": a, "b": [b, b]}, 3, shift=1.0)
        assert_close(got["sum"], (a + b.T).transpose(0, 2, 1) + 1)
        assert_close(got["rest"][0], np.broadcast_to(3 * np.asarray(b), (5, 2, 5)))
        self.assertIsNone(got["rest"][1])
        self.assertEqual(kiln.vmap(kiln.cumsum)(kiln.zeros((0, 2, 3))).shape, (0, 6))

    def test_nesting(self):
        a, b = normal(4, 3, 3), normal(6, 3)
        for function in (
            kiln.linalg.solve,
            kiln.matmul,
            lambda m, v: kiln.sort(m * v)[m[0].argmax()],
        ):
            wanted = [[np.asarray(function(m, v)) for v in b] for m in a]
            assert_close(kiln.vmap(kiln.vmap(function, (None, 0)), (0, None))(a, b), wanted)
            assert_close(kiln.vmap(kiln.vmap(function, (0, None)), (None, 0), 1)(a, b), wanted)

    def test_gradients_inside_and_outside(self):
        layer, xs, labels = Layer(normal(5, 5), normal(5)), normal(7, 5), kiln.arange(7) % 5
        wanted = [kiln.grad(classified)(layer, x, i) for x, i in zip(xs, labels, strict=True)]
        each = kiln.vmap(kiln.grad(classified), (None, 0, 0))(layer, xs, labels)
        total = kiln.grad(lambda own: kiln.vmap(classified, (None, 0, 0))(own, xs, labels).sum())(
            layer
        )
        assert_close(each.weights, kiln.stack([one.weights for one in wanted]))
        assert_close(total.weights, sum(one.weights for one in wanted))
        assert_close(total.bias, sum(one.bias for one in wanted))
        self.assertEqual((total.repeats, total.name), (2, "layer"))

    def test_launches_do_not_grow(self):
        layer = Layer(normal(20, 20), normal(20))
        table, filters = normal(50, 20), normal(3, 1, 2, 2)

        def convolved(own, x):
            return (kiln.signal.conv2d(x.reshape(1, 1, 4, 5), own, padding=1) ** 2).sum()

        def embedded(own, tokens):
            return kiln.attention(*[own[tokens]] * 3, causal=True).max()

        for work in (
            lambda x, i: kiln.vmap(kiln.grad(classified), (None, 0, 0))(layer, x, i[:, 0]),
            lambda x, i: kiln.vmap(kiln.grad(embedded), (None, 0))(table, i),
            lambda x, i: kiln.vmap(lambda v: kiln.sort(abs(kiln.fft.fft(v)).cumsum()))(x),
            lambda x, i: kiln.vmap(kiln.grad(convolved), (None, 0))(filters, x),
            lambda x, i: kiln.jacobian(lambda v: layer(v).sum(1))(x),
            lambda x, i: kiln.hessian(lambda v: (layer(v[:, None] * x) ** 2).sum())(x[:, 0]),
        ):
            counts = []
            for size in (30, 120):
                x, i = normal(size, 20), kiln.asarray(RANDOM.integers(0, 20, (size, 20)))
                counts.append(launches_of(lambda x=x, i=i, work=work: kiln.eval(work(x, i))))
            self.assertLess(counts[1], counts[0] + 10)

    def test_shared_weights_get_no_gradient_for_each_example(self):
        table, w, tokens = normal(300, 200), normal(200, 200), kiln.arange(256)

        def loss(table, w):
            return kiln.vmap(lambda i: kiln.tanh(table[i] @ w).sum())(tokens).sum()

        self.assertLess(peak_of(lambda: kiln.grad(loss, (0, 1))(table, w)), 20 * table.nbytes)

    def test_printing_shows_every_example(self):
        shown = []
        kiln.vmap(lambda x: shown.extend([f"{x}", repr(x)]))(kiln.arange(3))
        self.assertEqual(shown[0], "[0 1 2]")
        self.assertIn("[0, 1, 2], example_shape=()", shown[1])

    def test_each_example_draws_its_own_numbers(self):
        random = kiln.random.default_rng(1)
        scales = kiln.asarray([[1.0, 1.0], [1.0, 1000.0]])
        drawn = kiln.vmap(kiln.vmap(lambda s: s * random.exponential(size=500)))(scales)
        self.assertEqual(len(np.unique(np.asarray(drawn))), 2000)
        assert_close(drawn.mean(-1) / scales, np.ones((2, 2)), 0.2)
        counts = kiln.vmap(lambda rate: random.poisson(rate, 500))(scales[1])
        assert_close(counts.mean(-1) / scales[1], [1, 1], 0.2)

    def test_mistakes(self):
        x = normal(3, 2)
        for error, words, work in (
            (
                NotImplementedError,
                "host.*vmap",
                lambda: kiln.vmap(lambda v: v if v[0] > 0 else -v)(x),
            ),
            (NotImplementedError, "vmap", lambda: kiln.vmap(np.asarray)(x)),
            (NotImplementedError, "size", lambda: kiln.vmap(lambda v: v * kiln.random.random())(x)),
            (IndexError, "index 3", lambda: np.asarray(kiln.vmap(lambda i: x[i])(kiln.arange(4)))),
            (ValueError, "3 examples.* 2", lambda: kiln.vmap(kiln.add, (0, 1))(x, x)),
            (ValueError, "in_axes has 2", lambda: kiln.vmap(kiln.sin, 2)(x)),
            (ValueError, "out_axes has -3", lambda: kiln.vmap(kiln.sin, 0, -3)(x)),
            (ValueError, r"in_axes has the items \[0, 1\]", lambda: kiln.vmap(kiln.sin, (0, 0))(x)),
            (ValueError, "no array", lambda: kiln.vmap(kiln.sin, None)(x)),
        ):
            with self.subTest(words):
                self.assertRaisesRegex(error, words, work)


class Derivatives(unittest.TestCase):
    def test_jacobians_either_way(self):
        x, direction = kiln.asarray(RANDOM.uniform(-1, 1, (3, 4))), normal(3, 4)
        for source in statements_in(FUNCTIONS):
            with self.subTest(source=source):
                function = function_of(source)
                step = 1e-6 * direction
                wanted = (function(x + step) - function(x - step)) / 2e-6
                assert_close(kiln.jvp(function, [x], [direction])[1], wanted, 1e-5)
                assert_close((kiln.jacobian(function)(x) * direction).sum((-2, -1)), wanted, 1e-5)

    def test_attention(self):
        x, keys = normal(2, 5, 3), normal(1, 6, 3)

        def attended(x):
            return kiln.attention(x, keys * x.mean(), keys, causal=True)

        def loss(x):
            return (kiln.checkpoint(attended)(x) ** 2).sum()

        assert_close(kiln.jacobian(attended)(x), differences(attended, x), 1e-6)
        assert_close(
            kiln.jvp(attended, [x], [x])[1], np.tensordot(differences(attended, x), x, 3), 1e-6
        )
        assert_close(kiln.hessian(loss)(x), differences(kiln.grad(loss), x), 1e-6)
        both = kiln.stack([x, 2 * x])
        wanted = kiln.stack([kiln.grad(loss)(each) for each in both])
        assert_close(kiln.vmap(kiln.grad(loss))(both), wanted)
        assert_close(kiln.grad(lambda xs: kiln.vmap(loss)(xs).sum())(both), wanted)

    def test_attention_in_plain_code(self):
        queries, keys = normal(2, 2, 96, 32), normal(2, 96, 32)

        def plain(q):
            odds = kiln.exp(q @ (keys * q.mean()).mT / 4)
            return ((odds / odds.sum(-1, keepdims=True) @ keys) ** 2).sum()

        def named(q):
            return (kiln.attention(q, keys * q.mean(), keys, scale=0.25) ** 2).sum()

        for transform in (
            lambda f: kiln.vmap(kiln.grad(f))(queries),
            lambda f: kiln.grad(lambda qs: kiln.vmap(f)(qs).prod())(queries),
            lambda f: kiln.jvp(kiln.grad(kiln.checkpoint(f)), [queries[0]], [queries[1]])[1],
        ):
            assert_close(transform(plain), transform(named))

    def test_hessians_of_nests_and_of_batches(self):
        xs, labels = normal(4, 3), kiln.asarray([0, 2, 1, 1])
        layer = Layer(normal(3, 3), normal(3))

        def loss(own):
            return kiln.vmap(classified, (None, 0, 0))(own, xs, labels).mean(), "note"

        blocks, note = kiln.hessian(loss, has_aux=True)(layer)
        slopes = kiln.grad(lambda own: loss(own)[0])
        wanted = differences(lambda bias: slopes(Layer(layer.weights, bias)).weights, layer.bias)
        assert_close(blocks.weights.bias, wanted, 1e-6)
        self.assertEqual(note, "note")
        each = kiln.vmap(kiln.hessian(lambda x: kiln.sin(x).prod()))(xs)
        assert_close(each[2], differences(kiln.grad(lambda x: kiln.sin(x).prod()), xs[2]), 1e-6)

    def test_pullbacks(self):
        x, y = normal(3), normal(3)
        given = y.copy()
        result, pullback, note = kiln.vjp(
            lambda a, b: ([a * b, a.argmax()], 7), x, given, has_aux=True
        )
        given += 1
        assert_close(result[0], x * y)
        assert_close(pullback([x, None])[0], x * y)
        assert_close(kiln.vmap(lambda g: pullback([g, None])[1])(kiln.eye(3)), kiln.diag(x))
        self.assertEqual(note, 7)
        self.assertRaisesRegex(ValueError, r"cotangent has .*\(2,\)", pullback, [x[:2], None])
        self.assertRaisesRegex(TypeError, "primals", kiln.jvp, kiln.sin, x, x)

    def test_complex_numbers(self):
        x, z = normal(2), normal(2) + 1j * normal(2)
        assert_close(kiln.jacobian(lambda t: kiln.exp(1j * t))(x), kiln.diag(1j * kiln.exp(1j * x)))
        assert_close(kiln.jacobian(lambda w: abs(w) ** 2)(z), kiln.diag(2 * z))
        assert_close(kiln.jvp(lambda w: w * w.conj() * w, [z], [1j * z])[1], 1j * z * abs(z) ** 2)
        self.assertRaisesRegex(TypeError, "complex", kiln.jacobian(kiln.exp), z)

    def test_forward_mode_leaves_out_what_is_not_chosen(self):
        x = kiln.asarray([-1.0, 0, 4])
        assert_close(kiln.jvp(lambda v: kiln.where(v > 0, kiln.sqrt(v), 0), [x], [x])[1], [0, 0, 1])
        data, w = kiln.asarray([[1, 2], [np.nan, 5]]), kiln.ones(2)
        assert_close(
            kiln.jvp(lambda v: kiln.where([True, False], data @ v, 0), [w], [w])[1], [3, 0]
        )
        self.assertEqual(float(kiln.jvp(kiln.sqrt, [0.0], [1.0])[1]), np.inf)

    def test_forward_mode_does_not_run_the_pass_that_it_transposes(self):
        x, layer = normal(256, 256), Layer(normal(256, 256) / 16, normal(256), repeats=20)
        kiln.eval(x, layer)
        plain = launches_of(lambda: kiln.eval(layer(x)))
        self.assertLessEqual(launches_of(lambda: kiln.eval(kiln.jvp(layer, [x], [x]))), 2.6 * plain)

    def test_vectors_that_are_not_used_may_share_a_value(self):
        x = normal(5)
        for leading in (
            lambda v: kiln.linalg.eigh(kiln.outer(v, v)).eigenvectors[:, -1] ** 2,
            lambda v: kiln.linalg.svd(kiln.outer(v, v[:3])).U[:, 0] ** 2,
        ):
            wanted = differences(leading, x)
            assert_close(kiln.jacobian(leading)(x), wanted, 1e-6)
            assert_close(kiln.jvp(leading, [x], [x * x])[1], wanted @ np.asarray(x * x), 1e-6)
        assert_close(kiln.grad(lambda a: kiln.linalg.svdvals(a).sum())(kiln.eye(3)), np.eye(3))

    def test_second_derivatives_at_equal_values_are_not_numbers(self):
        for values in kiln.linalg.eigvalsh, kiln.linalg.svdvals:

            def squares(a, values=values):
                return (values(a) ** 2).sum()

            tied, apart = kiln.diag(kiln.asarray([1.0, 1, 2])), kiln.diag(kiln.asarray([1.0, 3, 2]))
            assert_close(kiln.grad(squares)(tied), 2 * tied)
            assert_close(kiln.jvp(squares, (tied,), (apart,))[1], 16)
            self.assertTrue(kiln.isnan(kiln.hessian(squares)(tied)).any())
            assert_close(kiln.hessian(squares)(apart), differences(kiln.grad(squares), apart), 1e-6)

    def test_solvers_of_operators(self):
        b = normal(6)

        def solution(weights, solver):
            def times(v):
                return (4 + weights**2) * v - kiln.roll(v, 1) - kiln.roll(v, -1)

            operator = kiln.sparse.linalg.LinearOperator((6, 6), matvec=times, dtype="float64")
            return solver(operator, b * weights, rtol=1e-14)[0]

        weights = normal(6)
        for solver in (kiln.sparse.linalg.cg, kiln.sparse.linalg.bicgstab):

            def loss(weights, solver=solver):
                return (solution(weights, solver) ** 3).sum()

            assert_close(kiln.grad(loss)(weights), differences(loss, weights), 1e-6)
            assert_close(kiln.hessian(loss)(weights), differences(kiln.grad(loss), weights), 1e-6)

    def test_containers_keep_their_kinds(self):
        nest = collections.OrderedDict(a=collections.defaultdict(list, b=[normal(2)]), c=None)
        slopes = kiln.grad(lambda own: own["a"]["b"][0].sum())(nest)
        self.assertEqual([type(slopes), type(slopes["a"])], [type(nest), type(nest["a"])])
        lazy = Layer(normal(40, 40).sum(0), normal(40, 40).max(0))
        self.assertGreater(launches_of(lambda: kiln.eval([lazy])), 0)


class Memory(unittest.TestCase):
    def test_the_backward_pass_adds_little_to_what_the_tape_keeps(self):
        x = normal(2048, 32, dtype="float32")
        layers = [Layer(normal(32, 32, dtype="float32") / 4, x[0], repeats=1) for _ in range(24)]

        def loss(layers):
            y = x
            for layer in layers:
                y = layer(y)
            return (y * y).mean()

        # Each layer keeps the input and the result of its product.
        self.assertLess(peak_of(lambda: kiln.grad(loss)(layers)), (2 * 24 + 4) * x.nbytes)

    def test_narrow_factors_stay_narrow(self):
        x, w = normal(512, 512, dtype=kiln.bfloat16).eval(), normal(512, 8, dtype=kiln.bfloat16)
        slopes = kiln.grad(lambda w: kiln.matmul(x, w, dtype="float32").sum())
        wanted = np.asarray(x.astype("float64").sum(0))
        assert_close(slopes(w)[:, 3].astype("float64"), wanted, 0.01)
        kept = kiln.statistics()["bytes_in_use"]
        result, _pullback = kiln.vjp(lambda w: kiln.matmul(x, w, dtype="float32"), w)
        kiln.eval(result)
        self.assertLess(kiln.statistics()["bytes_in_use"] - kept, x.nbytes)


class Checkpoints(unittest.TestCase):
    def test_the_peak_falls(self):
        x = normal(2048, 32, dtype="float32")
        layers = [Layer(normal(32, 32, dtype="float32") / 4, x[0], repeats=6) for _ in range(6)]

        def loss(layers, wrap):
            y = x
            for layer in layers:
                y = wrap(lambda z: z + layer(z))(y)  # noqa: B023
            return (y * y).mean()

        plain, lean = (kiln.grad(loss)(layers, wrap) for wrap in (lambda f: f, kiln.checkpoint))
        assert_close(lean[0].weights, plain[0].weights, 1e-5)
        self.assertLess(
            peak_of(lambda: kiln.grad(loss)(layers, kiln.checkpoint)),
            0.6 * peak_of(lambda: kiln.grad(loss)(layers, lambda f: f)),
        )

    def test_every_function_gives_the_same_gradient(self):
        x = kiln.asarray(RANDOM.uniform(-1, 1, (3, 4)))
        for source in statements_in(FUNCTIONS):

            def loss(x, source=source):
                return kiln.sin(function_of(source)(kiln.sin(x))).sum()

            with self.subTest(source=source):
                assert_close(kiln.grad(kiln.checkpoint(loss))(x), kiln.grad(loss)(x))

    def test_the_function_runs_once_and_draws_once(self):
        random, masks = kiln.random.default_rng(2), []

        @kiln.checkpoint
        def dropped(x):
            masks.append(random.random(100) < 0.5)
            return (kiln.checkpoint(kiln.sin)(x * masks[-1]) ** 2).sum()

        x = normal(100)
        slopes = kiln.grad(dropped)(x)
        self.assertEqual(len(masks), 1)
        assert_close(slopes, kiln.sin(2 * x) * masks[0])

    def test_higher_derivatives_and_batches(self):
        def function(x):
            return kiln.sin(kiln.exp(x) @ kiln.outer(x, x)).sum()

        xs, lean = normal(4, 3), kiln.checkpoint(function)
        for transform in (
            lambda f: kiln.vmap(kiln.hessian(f)),
            lambda f: kiln.grad(lambda xs: kiln.vmap(f)(xs).prod()),
            lambda f: kiln.grad(kiln.checkpoint(lambda xs: kiln.vmap(kiln.grad(f))(xs).prod())),
        ):
            assert_close(transform(lean)(xs), transform(function)(xs))


class CustomRules(unittest.TestCase):
    def test_work_on_the_host(self):
        cube_root = kiln.custom_vjp(
            lambda x: np.cbrt(np.asarray(x)), lambda g, y, x: g / (3 * y * y)
        )
        x = kiln.asarray([8.0, 27])
        assert_close(kiln.jvp(cube_root, [x], [x])[1], [2 / 3, 1])
        assert_close(kiln.hessian(lambda v: cube_root(v).sum())(x), np.diag([-1 / 144, -2 / 2187]))

    def test_several_arguments_and_results(self):
        def rule(g, result, x, others, *, limit):
            return kiln.clip(g["product"] * others[0], -limit, limit) + g["same"], None

        function = kiln.custom_vjp(
            lambda x, others, limit: {"product": x * others[0], "same": x}, rule
        )

        def loss(x, y):
            return function(x, [y, "text"], limit=2)["product"]

        slopes = kiln.vmap(kiln.grad(loss, (0, 1)))(kiln.ones(3), kiln.asarray([1.0, 5, -7]))
        assert_close(slopes[0], [1, 2, -2])
        assert_close(slopes[1], [0, 0, 0])

    def test_mistakes(self):
        def failing(*_):
            raise KeyError("own")

        x = normal(3)
        self.assertRaises(KeyError, kiln.grad(kiln.custom_vjp(kiln.sum, failing)), x)
        with self.assertRaisesRegex(ValueError, "gradient of argument 0"):
            kiln.grad(kiln.custom_vjp(kiln.sum, lambda g, y, x: g))(x)
        with self.assertRaisesRegex(ValueError, "captures"):
            kiln.grad(lambda x: kiln.custom_vjp(lambda y: x @ y, failing)(x))(x)
