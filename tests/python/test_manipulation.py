"""Moving elements: views, joins, cuts, borders, and choices by masks and indices."""

import numpy as np

import kiln
from expressions import TYPES, Expressions
from support import assert_same, filled, launches_of

REAL = ("uint8", "int32", "float32", "float64")


class Views(Expressions):
    def test_shapes_and_axes(self):
        self.check("""
            np.reshape(m, -1), np.reshape(m.T, 35), np.reshape(t, (15, -1), "F")
            np.reshape([1, 2], (2, 1)), np.reshape(m, (7, 5), copy=True), np.ravel(m), np.ravel(m.T)
            np.ravel(m.T, "K"), np.ravel(z), np.transpose(t), np.transpose(t, (1, -1, 0))
            np.permute_dims(t, [2, 0, 1]), np.transpose(v, 0), np.swapaxes(t, 0, -1)
            np.matrix_transpose(t), np.moveaxis(t, [0, 1], [-1, 0]), np.rollaxis(t, 2)
            np.rollaxis(t, 0, 3), np.rollaxis(t, 0, -1), np.rollaxis(t, 1, 2), np.expand_dims(m, 1)
            np.expand_dims(m, (0, -1)), np.expand_dims(z, -1), np.expand_dims(2, 0)
            np.squeeze(m[None, :1]), np.squeeze(m[:1, None], 1), np.squeeze(v[:1]), np.squeeze(z, 0)
            np.atleast_1d(z), np.atleast_1d(1, v[0], m), np.atleast_2d(z, v, t)
            np.atleast_3d(z, v, m, t), np.broadcast_to(v, (2, 7)), np.broadcast_to(1, 3)
            np.broadcast_arrays(v, m, 2), np.flip(t), np.flip(t, (0, -1)), np.flip(f, 0)
            np.flipud(v), np.fliplr(t), np.flip([1, 2]), np.rot90(m), np.rot90(m, 2)
            np.rot90(t, -1, (2, 0)), np.rot90(m, 4)
        """)

    def test_cuts(self):
        self.check("""
            np.split(m, 5), np.split(m, [2, 3, 9], 1), np.split(v, i), np.split(v, [])
            np.split(e, 2), np.array_split(v, 3), np.array_split(m, 9, -1), np.array_split(v, i[0])
            np.split(v, 7.0), np.hsplit(v, [3]), np.hsplit(t, 5), np.vsplit(m, [1])
            np.dsplit(t, [2, 4]), np.unstack(t, axis=1), np.trim_zeros(np.pad(v, 2))
            np.trim_zeros(np.pad(m, 1), "f"), np.trim_zeros(v * 0)
            np.trim_zeros(np.pad(t, 2), "B", (0, -1)), np.trim_zeros(e), np.trim_zeros(m)
        """)
        self.assertEqual(kiln.trim_zeros([0, 1, 0, 2, 0]), [1, 0, 2])

    def test_strides(self):
        table = """
            windows(v, 3), windows(m, (2, 3)), windows(t, 2, 1), windows(m.T + m.T, (2, 2), (0, 0))
            windows(v[::-2], 2)[::2], windows(v, 0), windows(v, 7, writeable=True).fill(1)
            strided(v, (5, 3), (v.itemsize,) * 2), strided(m)
            strided(m, (4, 8), (8 * m.itemsize, m.itemsize))
            strided(m[:, 1:6:2], (3,), (9 * m.itemsize,)), strided(m.T, (11,), (3 * m.itemsize,))
            strided(m, (5,), (8 * m.itemsize,)).fill(1), strided(v, (2, 7), (0, v.itemsize))
        """
        table = table.replace("windows", "np.lib.stride_tricks.sliding_window_view")
        self.check(table.replace("strided", "np.lib.stride_tricks.as_strided"))
        x = kiln.arange(6)
        self.assertRaises(ValueError, kiln.lib.stride_tricks.as_strided, x, (7,), (8,))
        self.assertRaises(ValueError, kiln.lib.stride_tricks.as_strided(x, (2, 2), (8, 8)).fill, 0)


class Copies(Expressions):
    def test_joins(self):
        self.check("""
            np.concatenate([m, n, f]), np.concat((m, n), -1), np.concatenate([m, 1, i], None)
            np.concatenate(t), np.concatenate([v, [1.5]]), np.concatenate([v])
            np.concatenate([v, w] * 3), np.concatenate([e, e]), np.concatenate([k, k], dtype="f4")
            np.concatenate([m[:2], m[:3]], 0, n)
            np.concatenate([i, [0.5]], dtype=int, casting="unsafe"), np.stack([m, n], -1)
            np.stack([z, v[0], 1]), np.stack(m, 1), np.stack([v] * 5, 0, n), np.vstack([v, m])
            np.vstack([1, z]), np.hstack([v, 1, z]), np.hstack([m, n]), np.hstack(t)
            np.dstack([v, w]), np.dstack([m, n]), np.column_stack([v, m.T]), np.row_stack([v, w])
            np.block([[q, m], [v[:5], v]]), np.block([v, 1]), np.block([[[z]], [[2]]]), np.block(m)
            np.append(v, 1), np.append(m, n), np.append(m, [v], 0), np.append([], v)
        """)

    def test_large_joins_along_every_axis(self):
        rng = np.random.default_rng(0)
        for count in (7, 19):
            parts = [rng.random((181, 37, 5), "f4") for _ in range(count)]
            own = [kiln.asarray(part) for part in parts]
            for axis in (0, 2, 3):
                assert_same(kiln.stack(own, axis), np.stack(parts, axis))
            uneven = [
                [part[:, :, None, : 1 + at % 2] for at, part in enumerate(each)]
                for each in (own, parts)
            ]
            assert_same(kiln.concatenate(uneven[0], -1), np.concatenate(uneven[1], -1))

    def test_columns_that_interleave_are_written_in_one_pass(self):
        x = kiln.arange(20_001.0).eval()
        self.assertEqual(launches_of(lambda: kiln.stack([x + k for k in range(9)], 1).eval()), 1)

    def test_many_rows_take_a_launch_each_at_most(self):
        rows = [kiln.full(3, number) for number in range(2000)]
        self.assertLessEqual(launches_of(lambda: kiln.stack(rows).eval()), len(rows) + 1)
        assert_same(kiln.stack(rows)[:, 1], np.arange(2000))

    def test_repeats(self):
        self.check("""
            np.tile(v, 2), np.tile(m, (2, 1, 2)), np.tile(t, np.arange(1, 3)), np.tile(z, ())
            np.tile(v, 0), np.repeat(m, 2), np.repeat(m, [1, 0, 2, 0, 3], 0), np.repeat(v, k)
            np.repeat(3, 2), np.repeat(e, 2), np.repeat(t, j[0], -1), np.repeat(v, [0] * 7)
            np.repeat(v, i[:1]), np.repeat(e, []), np.roll(m, 3), np.roll(t, (1, -9), (0, 2))
            np.roll(m, i[0], 1), np.roll(m, (1, 2), 0), np.roll(f, 1, 0), np.resize(m, 4)
            np.resize(v, (4, 5)), np.resize(e, 2), np.resize(z, (2, 2)), np.resize(v, ())
        """)

    def test_deleting_and_inserting(self):
        self.check("""
            np.delete(v, 2), np.delete(m, -1, 1), np.delete(m, i), np.delete(t, k, 2)
            np.delete(v, []), np.delete(v, np.s_[1:3]), np.delete(m, np.s_[::-2], 0)
            np.delete(v, [1, 1]), np.delete(v, i[0]), np.delete(v, np.s_[4:1:-1])
            np.delete(v, np.s_[3:3]), np.delete(v[:1], 0), np.delete(v, [[1], [2]])
            np.insert(v, 2, 1), np.insert(v, 7, w), np.insert(m, -1, v, 0), np.insert(m.T, 1, v, 1)
            np.insert(m, [1], n[:, :2], 1), np.insert(m, 1, 0), np.insert(t, 2, 1, 1)
            np.insert(e, 0, v), np.insert(v, i, w[:4]), np.insert(v, [7, 0, 7, 0], w[:4])
            np.insert(m, i, v, 0), np.insert(v, [], 1), np.insert(v, np.s_[::3], 1)
            np.insert(v, k, 0), np.insert(e, [0, 0], v[:2])
        """)

    def test_borders(self):
        for mode in ("constant", "edge", "wrap", "reflect", "symmetric"):
            table = """
                np.pad(v, 2, MODE), np.pad(m, ((1, 0), (2, 3)), MODE), np.pad(v[:3], (11, 8), MODE)
                np.pad(m[:1], [[2], [1]], MODE), np.pad(f, ((0, 0), (1, 2)), MODE)
                np.pad(m, 0, MODE)
            """
            self.check(table.replace("MODE", repr(mode)))
        for mode in ("maximum", "minimum", "mean", "median"):
            self.check(f"np.pad(m, (1, 2), '{mode}')", REAL)
            self.check(f"np.pad(m, 2, '{mode}', stat_length=((1, 2), (3, 9)))", REAL)
        self.check(
            """
            np.pad(m, 1, constant_values=3), np.pad(m, (1, 2), constant_values=((1, 2), (3, 4)))
            np.pad(v, i[0], constant_values=w[0]), np.pad(f, 1), np.pad([1, 2], (0, 1))
            np.pad(t, {-1: (1, 2)}), np.pad(m, (2, 4), "linear_ramp")
            np.pad(v, (0, 4), "linear_ramp", end_values=(1, 3))
            np.pad(m, (9, 2), "reflect", reflect_type="odd")
            np.pad(v[:2], 7, "symmetric", reflect_type="odd"), np.pad(m, 1, "empty")[1:-1, 1:-1]
            np.pad(m, 2, lambda line, widths, axis, _: line[:2].fill(axis))
            """,
            (*REAL, "complex128"),
        )

    def test_bits(self):
        self.check(
            """
            np.packbits(t), np.packbits(t, 1), np.packbits(m, -1, "little"), np.packbits(f, 1)
            np.packbits(z), np.unpackbits(np.packbits(t))
            np.unpackbits(np.packbits(t, 1), 1, 5, "little")
            np.unpackbits(np.packbits(m), count=-3), np.unpackbits(np.packbits(m, 0), 0, 11)
            """,
            TYPES[:3],
        )

    def test_callbacks(self):
        self.check(
            """
            np.apply_along_axis(np.sum, 1, t), np.apply_along_axis(np.diag, 0, m)
            np.apply_along_axis(len, 0, m), np.apply_along_axis(np.roll, -1, t, shift=2)
            np.apply_along_axis(np.max, 0, v), np.apply_along_axis(lambda x: [x[0], x[-1]], 1, t)
            np.apply_over_axes(np.sum, t, [0, -1])
            np.piecewise(v, [v < 1, v > 1], [lambda x: x * x, 5]), np.piecewise(m, [b], [np.sign])
            np.piecewise(v, v > 1, [1, np.negative]), np.piecewise(v, [k], [np.add], 2)
            np.piecewise(z, [False, True], [1, lambda x: x + 1])
            """,
            REAL,
        )


class Choices(Expressions):
    def test_reading(self):
        self.check("""
            np.where(b, m, 0), np.where(m, 1, 2.5), np.where(m), np.where([True, False], 1, [3, 4])
            np.where(z, 1, z), np.nonzero(t), np.nonzero(f), np.flatnonzero(m), np.argwhere(t)
            np.argwhere(z), np.argwhere(f), np.take(m, i), np.take(t, [[0], [2]], 1), np.take(v, 3)
            np.take(m, 1, 0), np.take(v, []), np.take(v, k), np.take(v, i * 5, mode="wrap")
            np.take(m, [-9, 9], 1, mode="clip"), np.take([1, 2, 3, 4, 5], i), np.take(m, 2, 0, w)
            np.take_along_axis(m, j, 1), np.take_along_axis(m, i, None), np.compress(k, m, 1)
            np.compress([0, 1, 1], m), np.compress(k, v), np.extract(b, m), np.extract(m, n)
            np.select([b, ~b[0]], [m, v], 1), np.select([k, ~k], [1, 2.5]), np.select([k], [v])
            np.select([True], [z]), np.choose(j % 3, [m, v, 1]), np.choose(j, v)
            np.choose(i, [[1], [2]], mode="wrap"), np.choose(1, [z, z])
            np.choose(j, t, mode="clip"), np.choose(b, [1, 2], n.real.astype(int))
            np.choose(j[0] % 5, m), np.choose(i[1], v), np.unravel_index(j, (2, 4))
            np.unravel_index(22, (3, 5, 7), "F"), np.unravel_index(i[0], 9), np.unravel_index(0, ())
            np.ravel_multi_index((j, j[0]), (7, 9)), np.ravel_multi_index((1, 2), (3, 4), order="F")
            np.ravel_multi_index([i, i], (3, 2), ("wrap", "clip"))
            np.ravel_multi_index(j[:2], (7, 7))
        """)

    def test_writing(self):
        self.check("""
            np.put(m, i, v), np.put(n.T, [9, 1, 20], [0, 1]), np.put(v, 40, 1, "clip")
            np.put(w, -9, z, "wrap"), np.put(v, [], 1), np.put(w, [1], [])
            np.put(m[1:, ::2], [[0], [5]], 1), np.put_along_axis(m, j[:, :2], 1, 1)
            np.put_along_axis(n, j[:1] % 5, v, 0), np.put_along_axis(t, i, 1, None)
            np.putmask(m, b, n), np.putmask(n, b.T, [0, 1]), np.putmask(v, k, 1)
            np.putmask(z, True, 1), np.place(m, b, v), np.place(n.T, b.T, 1)
            np.place(v, k & ~k, []), np.fill_diagonal(q, 1), np.fill_diagonal(m, v[:2])
            np.fill_diagonal(t[:, :3, :3], v), np.fill_diagonal(m.T, 1)
            np.fill_diagonal(n.T[:, :2], v, True), np.fill_diagonal(f, 1)
        """)

    def test_writing_to_one_of_numpys_arrays(self):
        x = filled("float64", (3, 3), 0)
        kiln.fill_diagonal(x, kiln.arange(3))
        self.assertEqual(x.diagonal().tolist(), [0, 1, 2])


class Everything(Expressions):
    def test_gradients(self):
        self.check_gradients("""
            np.vstack([m, m[0]]), np.block([[m, m]]), np.split(m, [2], 1), np.rot90(m)
            np.tile(m, 2), np.stack([m] * 6), np.repeat(m, j[0], 1), np.resize(m, 50)
            np.delete(m, i, 1), np.insert(m, i, m[:4], 0), np.roll(m, 2), np.pad(m, 2)
            np.pad(m, 8, "edge"), np.pad(m, 8, "wrap"), np.pad(m, 8, "reflect")
            np.pad(m, 8, "symmetric"), np.pad(m, 1, "mean"), np.pad(m, 2, "linear_ramp")
            np.pad(m, 1, constant_values=m[0, 0])
            np.lib.stride_tricks.sliding_window_view(m, (2, 3)), np.apply_along_axis(np.sum, 0, m)
            np.take(m, i, 1, mode="wrap"), np.choose(j % 2, [m, m * m]), np.select([b], [m])
            np.compress(k, m, 1), np.piecewise(m, [b], [np.exp, np.cos])
            [np.put(m, i, m[1]), np.putmask(m, b, m[0] * 2), np.fill_diagonal(m, 0), m]
        """)

    def test_mistakes(self):
        self.check_errors("""
            np.squeeze(m, 0), np.expand_dims(m, 3), np.rollaxis(m, 0, 4), np.fliplr(v)
            np.rot90(m, 1, (0, 0)), np.concatenate([]), np.concatenate([z, z])
            np.concatenate([v, w], dtype=int), np.stack([v, m]), np.stack([v, w], out=m)
            np.block([[v], v]), np.block((v, w)), np.split(v, 2), np.array_split(v, 0)
            np.vsplit(v, 1), np.tile(v, -1), np.repeat(v, v), np.repeat(v, i[2]), np.resize(v, -1)
            np.delete(v, 7), np.delete(v, [0, 9]), np.delete(m, k, 0), np.insert(v, 8, 0)
            np.insert(v, [0, 9], 0), np.trim_zeros(v, "x"), np.pad(v, -1), np.pad(v, 1.5)
            np.pad(m, [1, 2, 3]), np.pad(v, 1, "edge", constant_values=1), np.pad(v, 1, "other")
            np.pad(e, 1, "edge"), np.lib.stride_tricks.sliding_window_view(v, 8)
            np.lib.stride_tricks.sliding_window_view(v, 2).fill(0), np.packbits(v), np.unpackbits(i)
            np.apply_along_axis(np.sum, 1, f), np.piecewise(v, [k], [1, 2, 3]), np.where(k, v)
            np.nonzero(z), np.take(v, [7]), np.take(v, v), np.take(e, [0], mode="wrap")
            np.take(v, i, mode="other"), np.take_along_axis(m, i, 0), np.put(v, [0, 7], 1)
            np.put([1], 0, 1), np.putmask(v, b, 1), np.place(v, k, []), np.fill_diagonal(t, 1)
            np.compress(b, m), np.compress(k, m, 0), np.select([v], [w]), np.select([k], [])
            np.choose(i, [v[:4]] * 5), np.unravel_index(8, (2, 4)), np.unravel_index(v, (2, 4))
            np.ravel_multi_index((i, i), (9, 9))
        """)
