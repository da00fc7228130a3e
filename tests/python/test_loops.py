"""Loops of updates, as NumPy programs write them: what they give, and what they cost."""

import itertools
import os
import random
import time
import unittest

import numpy as np

import kiln
from support import EXAMPLES, assert_same, filled, launches_of


class Loop:
    """A seeded body of statements on three grids. Its arithmetic is exact or rounds once."""

    def __init__(self, xp, seed):
        self.xp = xp
        self.setup = random.Random(seed)
        self.shape = self.setup.choice([(5, 4), (9, 13), (47, 53), (3, 1500), (131, 67)])
        self.dtype = self.setup.choice(["int64", "int32", "float64"])
        self.grids = [xp.asarray(filled(self.dtype, self.shape, seed + k)) for k in range(3)]
        self.kept = []

    def run(self):
        kinds = [self.update] * 4 + [self.borders, self.masked, self.indexed, self.rebind]
        kinds += [self.element, self.keep, self.swap, self.through_view, self.growing]
        count = self.setup.randint(1, 5)
        body = [(self.setup.choice(kinds), self.setup.random()) for _ in range(count)]
        for turn in range(self.setup.choice([2, 5, 14, 45])):
            self.turn = turn
            for statement, seed in body:
                self.random = random.Random(seed)
                statement(*(self.random.choice(self.grids) for _ in range(2)))
        return [*self.grids, *self.kept]

    def regions(self, count):
        """Of one shape. They often coincide or nearly do."""
        keys = [[] for _ in range(count)]
        for extent in self.shape:
            step = self.random.choice([1, 1, 1, 2])
            length = max((extent - self.random.choice([0, 1, 2, 2, extent // 2])) // step, 1)
            for key in keys:
                first = self.random.randint(0, min(extent - (length - 1) * step - 1, 2))
                last = first + (length - 1) * step
                backwards = slice(last, first - 1 if first else None, -step)
                key.append(
                    backwards if self.random.random() < 0.1 else slice(first, last + 1, step)
                )
        return map(tuple, keys)

    def half(self, x):
        return x * 0.5 if self.dtype == "float64" else x // 2

    def update(self, a, b):
        here, there, yonder = self.regions(3)
        match self.random.randrange(6):
            case 0:
                a[here] += self.half(b[there] - a[here])
            case 1:
                a[here] = self.half(a[there] - b[yonder])
            case 2:
                a[here] = b[there]
            case 3:
                mean = self.half(a[here] + b[here])
                a[here], b[here] = mean, -mean
                self.kept[-1:] = [mean]
            case 4:
                a[here] = self.half(self.xp.roll(b[there], 1, axis=0))
            case 5:
                a[here] -= (self.half(b) - self.turn % 3)[there]

    def borders(self, a, b):
        a[0], a[-1], a[:, 0], a[:, -1] = b[1], self.turn, a[:, 1], b[:, -2]

    def masked(self, a, b):
        mask = a > b[::-1]
        chosen = a[mask]
        match self.random.randrange(3):
            case 0:
                a[mask] = self.half(chosen - b[mask])
            case 1:
                a[mask] -= 1
            case 2:
                b[mask] = self.turn % 5
                self.kept[-1:] = [chosen]

    def indexed(self, a, b):
        rows = self.random.sample(range(-self.shape[0], 0), 3)
        places = self.xp.asarray(np.array(rows))
        a[places] = b[places[::-1]] - 1

    def element(self, a, b):
        row = self.turn % self.shape[0]
        a[row, b[row].argmax()] -= 1
        a[0, 1] = self.half(a[row, 2] + b[1, 1])

    def rebind(self, a, b):
        result = self.half(a - self.xp.roll(b, 1, axis=self.random.randrange(2)))
        if self.random.random() < 0.7 and self.xp is kiln:
            result.eval()
        self.grids[self.random.randrange(3)] = result

    def keep(self, a, b):
        (part,) = self.regions(1)
        value = self.random.choice([a[part], a[part] + b[part], a.copy(), a.max(axis=0)])
        self.kept = [*self.kept[-3:], value]

    def swap(self, a, b):
        first = a[0].copy()
        a[0], b[-1] = b[-1], first

    def through_view(self, a, b):
        view = a.T[1:]
        view[:, 1] -= self.half(view[:, 1] + b[2, 1:])

    def growing(self, a, b):
        rows, columns = (
            1 + self.turn * step % n for step, n in zip((1, 3), self.shape, strict=True)
        )
        a[:rows, -columns:] = self.half(a[:rows, :columns] + b[-1, :columns])
        a[-1, :columns] = b[:rows, :columns].min(axis=0)


class RandomLoops(unittest.TestCase):
    def test_every_bit_is_as_numpy_has_it(self):
        for seed in range(4 * EXAMPLES):
            with self.subTest(seed=seed):
                assert_same(Loop(kiln, seed).run(), Loop(np, seed).run(), roundings=0)


def pair(shape, dtype="float64", seed=0):
    plain = np.random.default_rng(seed).uniform(-1, 1, shape).astype(dtype)
    return kiln.asarray(plain.copy()).eval(), plain


def extra_bytes_of(work):
    before = kiln.statistics(reset_peak=True)["bytes_in_use"]
    work()
    return kiln.statistics()["peak_bytes"] - before


def settled_launches(step, pairs):
    """Updates go one by one until their joint kernel has been earned, and compiled."""
    for turn in range(500):
        launches = launches_of(lambda: step(*(own for own, _ in pairs)))
        step(*(plain for _, plain in pairs))
        if launches == 1:
            break
        time.sleep(0.1 * (turn > 300))
    return launches


class Updates(unittest.TestCase):
    def test_an_update_is_one_launch_with_no_temporary(self):
        (a, plain), (b, other) = pair(50_001), pair(49_999, seed=1)

        def update():
            a[1:-1] += b * b - 1

        self.assertEqual(launches_of(update), 1)
        self.assertEqual(extra_bytes_of(update), 0)
        assert_same(a, plain + 2 * np.pad(other * other - 1, 1), scale=1)

    def test_updates_over_one_range_share_a_launch(self):
        fields = [pair((61, 73), seed=seed) for seed in range(3)]

        def step(x, y, z):
            x[1:] += z[:-1]
            y[1:] -= z[1:] * x[1:]

        self.assertEqual(settled_launches(step, fields), 1)
        for own, plain in fields:
            assert_same(own, plain, scale=1)

    def test_borders_share_a_launch_on_a_gpu(self):
        fields = [pair((61, 73), seed=seed) for seed in range(2)]

        def step(*grids):
            for z in grids:
                z[0], z[-1] = z[1] + 0.5, z[-2]
                z[:, 0] = z[:, 1]
                z[1:, -1] = z[0, 2:62] - z[1:, -2]
                z[1, 1] = z[0, 0] - z[-1, -1]

        is_gpu = fields[0][0].device.backend != "cpu" or os.environ.get("KILN_CPU_SCHEDULES")
        if is_gpu:
            self.assertEqual(settled_launches(step, fields), 1)
        for side in zip(*fields, strict=True):
            step(*side)
        for own, plain in fields:
            assert_same(own, plain, roundings=0)

    def test_a_small_update_never_copies_its_base(self):
        def update(xp, x):
            for i in range(5):
                x[i, x[i].argmax()] += 1
                x.T[3:9][:, i] *= 2
                x[xp.asarray([7, -2]), i] = 4
                np.add.at(x, ([1, 1, i], [5, 5, 6]), 0.25)

        own, plain = pair((701, 503))
        self.assertLess(extra_bytes_of(lambda: update(kiln, own)), plain.nbytes / 20)
        update(np, plain)
        assert_same(own, plain, scale=1)

    def test_every_value_counts_where_an_index_repeats(self):
        places = np.random.default_rng(0).integers(-40, 40, 300)
        ufuncs = np.add, np.minimum, np.maximum
        for ufunc, dtype in itertools.product(ufuncs, ("float32", "float64", "int8", "int64")):
            with self.subTest(ufunc=ufunc, dtype=dtype), np.errstate(all="ignore"):
                plain = filled(dtype, (2, 20_001), 1, is_tame=False)
                values = filled(dtype, places.shape, 2, is_tame=False)
                first, second = (kiln.asarray(plain.copy()) for _ in range(2))
                for x in first, second, plain:
                    ufunc.at(x[1], places, values)
                assert_same(first, plain, scale=20)
                assert_same(first, np.asarray(second), roundings=0)


class Masks(unittest.TestCase):
    def test_what_a_mask_picks_is_not_counted(self):
        (z, plain), (c, offsets) = pair(30_011), pair(30_011, seed=1)
        mask, known = (z > 0.3).eval(), plain > 0.3

        def update():
            z[mask] = z[mask] * z[mask] + c[mask]
            z.eval()

        self.assertEqual(launches_of(update), 1)
        plain[known] = plain[known] ** 2 + offsets[known]
        assert_same(z, plain, scale=1)
        self.assertLess(extra_bytes_of(lambda: z[mask].mean().eval()), plain.nbytes / 20)
        assert_same(z[mask].mean(), plain[known].mean(), scale=1)

    def test_what_is_left_out_has_no_effect(self):
        x = kiln.asarray([np.nan, 2.0, np.inf, -3.0])
        chosen = x[kiln.isfinite(x)]
        self.assertEqual([float(chosen.sum()), float(chosen.max()), len(chosen)], [-1, 2, 2])
        with self.assertRaises(ValueError):
            float(x[x < -5].max())


class Plans(unittest.TestCase):
    def test_a_long_formula_of_named_terms_is_one_kernel(self):
        def formula(x, y):
            terms = [x, y]
            for line in range(250):
                terms.append(terms[-1] * (0.3 + line / 997) + terms[line * 7 % len(terms)] * 0.2)
            return terms[-1]

        (x, plain_x), (y, plain_y) = pair(70_001), pair(70_001, seed=1)
        self.assertEqual(launches_of(lambda: formula(x, y).eval()), 1)
        assert_same(formula(x, y), formula(plain_x, plain_y), roundings=100, scale=1)

    def test_growing_slices_compile_a_bounded_number_of_kernels(self):
        def attend(xp, keys, query, length):
            scores = keys[:length] @ query
            odds = xp.exp(scores - scores.max())
            return (odds / odds.sum()) @ keys[:length]

        (keys, plain_keys), (query, plain_query) = pair((400, 24)), pair(24, seed=1)
        before = kiln.statistics()["compilations"]
        for length in range(1, 400):
            wanted = attend(np, plain_keys, plain_query, length)
            assert_same(attend(kiln, keys, query, length), wanted, roundings=50, scale=1)
        self.assertLess(kiln.statistics()["compilations"] - before, 60)

    def test_a_strided_operand_is_not_copied(self):
        (a, plain), (b, other) = pair((403, 601)), pair((500, 37), seed=1)
        if a.device.backend != "opencl":  # It may have no BLAS.
            self.assertEqual(launches_of(lambda: (a[3:, 50:550] @ b).eval()), 1)
        assert_same(a[3:, 50:550] @ b, plain[3:, 50:550] @ other, roundings=50, scale=10)

    def test_a_call_whose_results_are_dropped_never_runs(self):
        x, _ = pair((301, 301))
        self.assertEqual(launches_of(lambda: [x @ x, kiln.fft.fft(x), kiln.sort(x)].clear()), 0)

    def test_a_view_of_a_product_reaches_the_next_with_no_copy(self):
        def scores(x, w):
            heads = (x @ w).reshape(301, 2, 4, 32).transpose(1, 2, 0, 3)
            return heads[0] @ heads[1].transpose(0, 2, 1)

        (x, plain), (w, weights) = pair((301, 256)), pair((256, 256), seed=1)
        if x.device.backend != "opencl":
            self.assertEqual(launches_of(lambda: scores(x, w).eval()), 2)
        assert_same(scores(x, w), scores(plain, weights), roundings=100, scale=1000)

    def test_products_of_any_shape_and_layout(self):
        shapes = (7, 5, 9), (13, 401, 70), (101, 33, 259), (390, 17, 8), (6, 800, 131)
        for (m, k, n), dtype in itertools.product(shapes, ("float16", "float32", "float64")):
            (a, left), (b, right) = pair((2, m + 1, k), dtype), pair((k, n + 3), dtype, 1)
            wanted = (left[:, 1:].astype(float) @ right[:, 3:].astype(float)).astype(dtype)
            for x, y in itertools.product((a, a.mT.copy().eval().mT), (b, b.T.copy().eval().T)):
                assert_same(x[:, 1:] @ y[:, 3:], wanted, roundings=4, scale=k**0.5 * 4)

    def test_products_with_vectors_of_any_length(self):
        sizes = 1, 3, 8, 17, 64, 131, 700
        for rows, columns, dtype in itertools.product(sizes, sizes, ("float32", "float64")):
            (a, plain), (v, vector) = pair((rows + 1, columns + 2), dtype), pair(1500, dtype, 1)
            for work in (
                lambda a, v, n=columns: a[1:, 2:] @ v[3 : 3 + n],
                lambda a, v, n=rows: v[: 2 * n : 2] @ a[1:, 1:-1],
                lambda a, v, n=columns: a[0, :n] @ v[n:0:-1],
            ):
                assert_same(work(a, v), work(plain, vector), roundings=30, scale=5)


class Elements(unittest.TestCase):
    def test_arithmetic_on_elements_gives_the_bits_of_arrays(self):
        def work(x, y):
            return kiln.exp(x / y) * kiln.sqrt(abs(y)) - kiln.sin(x) ** 2 + x % y

        for dtype in "float32", "float64":
            (x, _), (y, _) = pair(50, dtype), pair(50, dtype, 1)
            singly = [float(work(x[i], y[i])) for i in range(50)]
            np.testing.assert_array_equal(singly, np.asarray(work(x, y)))

    def test_an_element_that_was_read_keeps_its_value(self):
        x = kiln.asarray([1.0, 2.0, 3.0])
        x[0], x[2] = x[2], x[0]
        first = x[0]
        x[0] += 5
        self.assertEqual([float(first), *x.tolist()], [3, 8, 2, 1])
