import operator
import unittest

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import (
    ALL,
    arrays,
    assert_same,
    axis_of,
    compare,
    converted,
    filled,
    same_statements,
    shapes,
    statements_in,
)


def basic_keys(shape):
    return hnp.basic_indices(shape, allow_newaxis=True, max_dims=6)


@st.composite
def keys_with_arrays(draw, shape):
    """Slices, ints, None, an ellipsis, index arrays and masks, in any mixture."""
    outer = draw(shapes(max_dims=2, max_side=3))
    key, axis = [], 0
    while axis < len(shape):
        extent = shape[axis]
        kind = draw(st.sampled_from(["slice", "int", "array", "array", "mask", "new", "..."]))
        if kind == "mask":
            used = shape[axis : axis + draw(st.integers(0, 2))]
            key.append(draw(arrays(["bool"], used)))
            axis += len(used)
        elif kind == "new":
            key.append(None)
        elif kind == "..." and not any(entry is ... for entry in key):
            key.append(...)
            axis += draw(st.integers(0, len(shape) - axis))
        else:
            inside = st.integers(-extent, extent - 1)
            own = draw(st.sampled_from([outer, outer[1:], (1,)]))
            choices = {"int": inside, "array": hnp.arrays("int32", own, elements=inside)}
            key.append(draw(choices.get(kind, st.slices(extent))))
            axis += 1
    return tuple(key)


class Reading(unittest.TestCase):
    @given(st.data(), arrays(ALL))
    def test_basic_keys(self, data, x):
        key = data.draw(basic_keys(x.shape))
        compare(lambda _xp, x: x[key], x, reference=np)

    @given(st.data(), arrays(["int16", "complex64"], shapes(1, 4, 1)), st.booleans())
    def test_keys_with_arrays(self, data, x, is_on_device):
        key = data.draw(keys_with_arrays(x.shape))
        own_key = converted(kiln, key) if is_on_device else key
        try:
            wanted = x[key]
        except IndexError:
            self.assertRaises(IndexError, lambda: kiln.asarray(x)[own_key])
        else:
            assert_same(kiln.asarray(x)[own_key], wanted)

    def test_points_among_slices(self):
        reads = """
            t[:, i]; t[:, :, j]; t[i, :]; t[j, i]; t[:, j, i]; t[:, 1, i]; t[i, -1, :]; t[i, i, i]
            t[:, [0, 2], (1, -1)]; t[range(2), i[0]]; t[:, i.astype("u1") % 3, j]; t[:, j.T]
            t[1:, i]; t[i, ::-2]; t[::-1, i, 1:3]; t[i, 1:, j]; t[:0, i]; t[i, 0, 4:]
        """
        lines = [
            f"{read}; {read}.ravel('K'); t.__setitem__(np.s_{read[1:]}, 1 - {read})"
            for read in statements_in(reads)
        ]
        t, j = filled("int16", (3, 4, 5), 0), np.array([[0, 1, 2], [-1, 0, 1]])
        same_statements(self, ";".join(lines), t=t, i=np.array([2, -3, 1]), j=j)

    @given(st.data(), arrays(ALL, shapes(1, min_side=1)))
    def test_take(self, data, x):
        axis = data.draw(axis_of(x.ndim))
        inside = st.integers(-x.shape[axis], x.shape[axis] - 1)
        line = data.draw(hnp.arrays("int64", shapes(1, 1), elements=inside))
        compare("take", x, line, axis=axis)
        shape = [data.draw(st.sampled_from([1, extent])) for extent in x.shape]
        shape[axis] = line.size
        compare(
            "take_along_axis",
            x,
            data.draw(hnp.arrays("int8", tuple(shape), elements=inside)),
            axis=axis,
        )

    def test_bad_keys_change_nothing(self):
        x = kiln.zeros((2, 3))
        wrong = [2, (0, -4), (0, 0, 0), (..., ...), 1.0, "a", [0, 2], kiln.asarray([-3]), 2**70]
        for key in (*wrong, kiln.ones(3, dtype=bool), ([0, 1], [0, 1, 2]), kiln.ones(1)):
            with self.subTest(key=key):
                self.assertRaises(IndexError, x.__getitem__, key)
                self.assertRaises(IndexError, x.__setitem__, key, 1)
        self.assertRaisesRegex(ValueError, r"\(2,\).*\(3,\)", x.__setitem__, 0, [1, 2])
        self.assertRaises(TypeError, x.__setitem__, 0, 1j)
        assert_same(x, np.zeros((2, 3)))


class Writing(unittest.TestCase):
    def test_a_complex_array_loses_its_imaginary_part_with_a_warning(self):
        for key in (slice(2), [0, 1], kiln.arange(3) < 2):
            x = kiln.zeros(3)
            with self.assertWarns(np.exceptions.ComplexWarning) as caught:
                x[key] = kiln.asarray([1 + 2j, 3j - 4])
            self.assertEqual((x.tolist(), caught.filename), ([1, -4, 0], __file__))

    @given(st.data(), arrays(ALL))
    def test_basic_keys(self, data, x):
        key = data.draw(basic_keys(x.shape))
        shape = x[key].shape
        values = data.draw(arrays([x.dtype], shape[data.draw(st.integers(0, len(shape))) :]))
        own = kiln.asarray(x)
        before = own.copy()
        own[key] = kiln.asarray(values)
        assert_same(before, x)
        x[key] = values
        assert_same(own, x)

    @given(st.data(), shapes(1, 4, 1))
    def test_keys_with_arrays(self, data, shape):
        key = data.draw(keys_with_arrays(shape))
        x = np.arange(np.prod(shape)).reshape(shape)
        own = kiln.asarray(x)
        try:
            # Of two values for one place, either may win. These agree.
            x[key] = values = -x[key]
        except IndexError:
            return
        own[converted(kiln, key)] = values
        assert_same(own, x)

    def test_masks_overlaps_and_swaps(self):
        def work(_xp, x):
            x[x < 0] = 0
            x[1:] = x[:-1]
            x[x > 1] *= 2
            x[0], x[7] = x[7], x[0]
            x[::-1] = x
            x[2:5] += x[3:6]
            return x

        compare(work, filled("float32", 9, 0), reference=np)


class Views(unittest.TestCase):
    """Writes through any view show in all the others, as in NumPy."""

    def step(self, data, x):
        kind = data.draw(
            st.sampled_from(["index", "index", "permute", "reshape", "reshape", "part"])
        )
        if kind == "permute":
            order = data.draw(st.permutations(range(x.ndim)))
            return lambda x: x.transpose(order)
        if kind == "reshape":
            factors = [
                f
                for extent in x.shape
                for f in ((2, extent // 2) if extent in (4, 6) else (extent,))
            ]
            shape = data.draw(
                st.sampled_from([x.shape[::-1], (x.size,), (1, *x.shape), factors, factors[::-1]])
            )
            return lambda x: x.reshape(shape)
        if kind == "part" and x.dtype.kind == "c":
            return operator.attrgetter(data.draw(st.sampled_from(["real", "imag"])))
        key = data.draw(hnp.basic_indices(x.shape, allow_newaxis=True, allow_ellipsis=False))
        return lambda x: x[*(key if type(key) is tuple else (key,)), ...]

    @given(st.data(), shapes(1, 3, 2, 6), st.booleans())
    def test_random_programs(self, data, shape, is_shared):
        x = np.arange(np.prod(shape)).reshape(shape) * (1 - 2j)
        pairs = [(x, kiln.from_dlpack(x.copy()) if is_shared else kiln.asarray(x) + 0)]
        for turn in range(16):
            wanted, got = pairs[data.draw(st.integers(0, len(pairs) - 1))]
            action = data.draw(st.sampled_from(["view", "view", "add", "set", "mask", "eval"]))
            if action == "view":
                step = self.step(data, wanted)
                pairs.append((step(wanted), step(got)))
            elif action == "add":
                wanted += wanted + turn
                got += got + turn
            elif action == "eval":
                got.eval()
            else:
                key = (
                    wanted.real % 3 == 0
                    if action == "mask"
                    else data.draw(basic_keys(wanted.shape))
                )
                wanted[key] = got[key] = filled("int64", wanted[key].shape, turn)
        for wanted, got in pairs:
            assert_same(got, wanted)
        for wanted, got in pairs if pairs[0][1].device.backend == "cpu" else ():
            np.testing.assert_array_equal(np.from_dlpack(got), wanted, strict=True)

    def test_results_are_not_views(self):
        x = kiln.arange(4.0)
        results = [+x, x.copy(), kiln.sum(x, axis=()), x[[0, 1, 2, 3]], kiln.concat([x])]
        for result in results:
            result[0] = 9
        assert_same(x, np.arange(4.0))

    def test_writing_rows_costs_rows(self):
        x = kiln.zeros((300, 10_000)).eval()
        kiln.statistics(reset_peak=True)
        before = kiln.statistics()["bytes_in_use"]
        for row in range(0, 300, 50):
            x[row][::2] = row
            x.T[:, row + 1] += 1
        self.assertLess(kiln.statistics()["peak_bytes"] - before, x.nbytes / 10)
        self.assertEqual(float(x.sum()), 750 * 5000 + 6 * 10_000)
