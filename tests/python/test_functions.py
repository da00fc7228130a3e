"""The rest of the main namespace."""

import inspect
import math
import unittest

import array_api_strict as strict
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import kiln
from support import (
    ALL,
    FLOATS,
    NUMBERS,
    REAL_FLOATS,
    REALS,
    arrays,
    assert_same,
    axes_of,
    axis_of,
    compare,
    filled,
    shapes,
)

dtypes = st.sampled_from(ALL).map(np.dtype)
small = st.integers(-4, 4)


class Namespace(unittest.TestCase):
    def test_it_has_every_name_of_the_standard(self):
        self.assertEqual(kiln.__array_api_version__, strict.__array_api_version__)
        for own, other in ((kiln, strict), (kiln.linalg, strict.linalg), (kiln.fft, strict.fft)):
            for name in other.__all__:
                if "strict" in name.lower():
                    continue
                self.assertIn(name, own.__all__)
                if inspect.isfunction(model := getattr(other, name)):
                    with self.subTest(name):
                        self.check_signature(getattr(own, name), model)

    def check_signature(self, function, model):
        """Each parameter can be given in every way that the standard allows, or be left out."""
        own, wanted = inspect.signature(function), inspect.signature(model).parameters.values()
        by_position = [p for p in wanted if p.kind <= p.POSITIONAL_OR_KEYWORD]
        for count in range(sum(p.kind == p.POSITIONAL_ONLY for p in wanted), len(by_position) + 1):
            named = [*by_position[count:], *(p for p in wanted if p.kind == p.KEYWORD_ONLY)]
            own.bind(*by_position[:count], **{p.name: p for p in named})
            own.bind(*by_position[:count], **{p.name: p for p in named if p.default is p.empty})
            self.assertLessEqual({p.name for p in named}, own.parameters.keys())

    def test_facts_about_types(self):
        kinds = ["bool", "signed integer", "unsigned integer", "integral", "numeric"]
        for name in ALL:
            own, other = getattr(kiln, name), getattr(strict, name)
            for kind in [*kinds, ("real floating", "complex floating")]:
                self.assertEqual(kiln.isdtype(own, kind), strict.isdtype(other, kind))
            if name != "bool":
                info = "finfo" if name in FLOATS else "iinfo"
                facts = vars(getattr(kiln, info)(own)), vars(getattr(strict, info)(other))
                self.assertEqual(*({**each, "dtype": None} for each in facts))
        self.assertEqual(kiln.result_type(kiln.ones(1, dtype="int8"), kiln.uint8, 1), kiln.int16)
        self.assertEqual((kiln.int8.kind, kiln.int16.itemsize, str(kiln.bool)), ("i", 2, "bool"))
        self.assertFalse(hasattr(kiln.floating, "kind"))
        self.assertFalse(kiln.can_cast(kiln.int16, kiln.uint64))
        info = kiln.__array_namespace_info__()
        self.assertEqual(set(info.dtypes()), set(ALL))
        self.assertIn(info.default_device(), info.devices())

    def test_thirty_two_axes(self):
        x = filled("float64", (2, *[1] * 15, 3, *[1] * 14, 2), 0)
        compare(lambda xp, x: xp.sum(xp.sin(x) * x.mT, axis=(0, 16)), x, scale=1)
        compare(lambda xp, x: xp.cumulative_sum(xp.sort(x, axis=0), axis=16), x)
        compare(lambda xp, x: xp.argmax(x @ x.mT, axis=0), x)
        with self.assertRaisesRegex(ValueError, "33"):
            kiln.zeros([1] * 33)


class Creation(unittest.TestCase):
    @given(shapes(), dtypes)
    def test_constants(self, shape, dtype):
        compare("zeros", shape, dtype=dtype)
        compare("ones", shape)
        empty = kiln.empty_like(kiln.empty(shape), dtype=dtype)
        self.assertEqual((empty.shape, empty.dtype), (shape, dtype))
        compare("full", shape, 7)
        compare("ones_like", np.empty(shape, dtype))
        compare("full_like", np.empty(shape, "int8"), True, dtype=np.dtype(bool))

    @given(st.integers(-9, 9), st.integers(-9, 9), st.sampled_from([1, 2, -3, 0.5, -0.75]))
    def test_ranges(self, start, stop, step):
        compare("arange", start, stop, step)
        compare("arange", start, dtype=np.dtype("float32"))
        compare("linspace", start, stop * step, abs(start), endpoint=step > 0, scale=9)

    def test_ranges_at_the_ends_of_a_type(self):
        assert_same(kiln.arange(2**64 - 2, 2**64, dtype="u8"), np.uint64([2**64 - 2, 2**64 - 1]))
        compare("arange", -(2**63), -(2**63) + 3)
        with self.assertRaisesRegex(OverflowError, "199.*int8"):
            kiln.arange(200, dtype="int8")

    @given(arrays(ALL, shapes(2), False), small)
    def test_parts_of_matrices(self, x, k):
        compare("tril", x, k=k)
        compare("triu", x, k=k)
        compare("eye", *x.shape[:2], k=k, dtype=x.dtype)

    @given(st.lists(arrays(["int16"], shapes(1, 1)), max_size=4), st.sampled_from(["xy", "ij"]))
    def test_meshgrid(self, lines, indexing):
        compare("meshgrid", *lines, indexing=indexing)

    def test_asarray(self):
        for value in (True, 1, 1.5, 2j, [], [[1, 2], [3, 4.0]], (True, 2), range(3), b"ab"):
            assert_same(
                kiln.asarray(value), np.asarray(memoryview(value) if value == b"ab" else value)
            )
        assert_same(kiln.asarray(np.arange(6, dtype=">i2")[::-2]), np.int16([5, 3, 1]))
        assert_same(
            kiln.asarray([kiln.arange(2), [0.5, kiln.ones(())]]), np.array([[0, 1], [0.5, 1]])
        )
        x = kiln.arange(3)
        self.assertIs(kiln.asarray(x), x)
        self.assertIsNot(kiln.asarray(x, copy=True), x)
        for bad in ("text", None, [object()], {}):
            self.assertRaises(TypeError, kiln.asarray, bad)
        self.assertRaises(ValueError, kiln.asarray, [1], copy=False)
        self.assertRaises(ValueError, kiln.asarray, x, dtype="int8", copy=False)


class Manipulation(unittest.TestCase):
    @given(st.data(), arrays(ALL, shapes(1), False))
    def test_along_one_axis(self, data, x):
        axis = data.draw(axis_of(x.ndim))
        count = data.draw(st.integers(1, 6))
        parts = [np.take(x, range(k % (x.shape[axis] + 1)), axis) for k in range(count)]
        compare("concat", [x, *parts], axis=axis)
        compare("concat", [x, *parts], axis=None)
        compare("stack", [x] * count, axis=axis)
        compare("unstack", x, axis=axis)
        compare("repeat", x, count - 1, axis=axis)
        compare("repeat", x, abs(filled("int64", x.shape[axis], count)), axis=axis)
        compare(lambda xp, x: xp.squeeze(xp.expand_dims(x, (0, -1)), 0), x)
        compare("moveaxis", x, axis, 0)

    @given(st.data(), arrays(ALL, is_tame=False))
    def test_along_any_axes(self, data, x):
        axes = data.draw(axes_of(x.ndim))
        compare("flip", x, axis=axes)
        shifts = tuple(data.draw(small) for _ in axes) if type(axes) is tuple else data.draw(small)
        if axes != ():
            compare("roll", x, shifts, axis=axes)
        compare("permute_dims", x, tuple(data.draw(st.permutations(range(x.ndim)))))
        compare("reshape", x, x.shape[::-1])
        compare("tile", x, data.draw(shapes(max_side=2)))
        compare("broadcast_arrays", x, np.ones((2, *x.shape[:-1], 1)))


class Reductions(unittest.TestCase):
    @given(st.data(), arrays(NUMBERS, shapes(max_dims=4, max_side=3), False), st.booleans())
    def test_totals_and_truths(self, data, x, keepdims):
        how = {"axis": data.draw(axes_of(x.ndim)), "keepdims": keepdims}
        for name in ("sum", "all", "any", "count_nonzero"):
            compare(name, x, scale=x.size, **how)
        compare("prod", x, roundings=100, **how)
        if x.dtype.kind in "iu":
            compare("sum", x, dtype=np.dtype("int8"), **how)

    @given(st.data(), arrays(REALS, shapes(min_side=1), False), st.booleans())
    def test_extremes(self, data, x, keepdims):
        for name in ("min", "max"):
            compare(name, x, axis=data.draw(axes_of(x.ndim)), keepdims=keepdims)
            axis = data.draw(st.none() | axis_of(x.ndim)) if x.ndim else None
            compare(f"arg{name}", x, axis=axis, keepdims=keepdims)

    @given(st.data(), arrays(REAL_FLOATS, is_tame=False), st.sampled_from([0, 1, 0.5]))
    def test_moments(self, data, x, correction):
        axes = data.draw(axes_of(x.ndim))
        compare("mean", x, axis=axes, scale=2)
        compare("var", x, axis=axes, correction=correction, scale=4)
        compare("std", x, axis=axes, keepdims=True, scale=4)
        if x.size > 0:
            compare(
                "median", np.nan_to_num(x, nan=np.nan, posinf=9, neginf=-9), axis=axes, reference=np
            )

    @given(st.data(), arrays(["float32"], shapes(1, 4, 1)))
    def test_arithmetic_on_what_reductions_give(self, data, x):
        first, second = (data.draw(axes_of(x.ndim)) for _ in range(2))

        def work(xp, x):
            a, b = xp.sum(x, axis=first), xp.max(x, axis=second)
            return (
                2 - a,
                -b * xp.min(x),
                xp.sum(x) - a,
                xp.ones(b.shape) - b,
                a - xp.min(x, axis=first),
            )

        compare(work, x, scale=x.size)

    @given(arrays(ALL, (3, 5)))
    def test_types_that_only_numpy_takes(self, x):
        for name in ("sum", "prod", "mean", "var", "cumulative_sum"):
            compare(name, x, axis=1, reference=np, scale=4)

    @given(st.data(), arrays(NUMBERS, shapes(1)), st.booleans())
    def test_running(self, data, x, includes):
        axis = data.draw(axis_of(x.ndim))
        compare("cumulative_sum", x, axis=axis, include_initial=includes, scale=2)
        compare("cumulative_prod", x, axis=axis, include_initial=includes)
        compare(
            "diff", x, axis=axis, n=data.draw(st.integers(1, 3)), append=x if includes else None
        )

    def test_long_lines(self):
        x = filled("float64", (3, 70_001), 0)
        x[1, 60_000] = math.nan
        for name in ("sum", "max", "argmin", "argmax", "var", "sort", "argsort"):
            compare(name, x, axis=1, roundings=100)
        # NumPy adds one after another, so its own error grows with the length.
        wanted = np.cumsum(x, 1, np.longdouble).astype(float)
        assert_same(kiln.cumulative_sum(kiln.asarray(x), axis=1), wanted, 100, 100)

    def test_nothing_has_no_extreme(self):
        for name in ("min", "max", "argmin", "argmax"):
            self.assertRaisesRegex(ValueError, r"\(2, 0\)", getattr(kiln, name), kiln.ones((2, 0)))
            compare(name, np.ones((0, 2)), axis=1)


class Sorting(unittest.TestCase):
    @given(st.data(), arrays(REALS, shapes(1, max_side=6), False), st.booleans())
    def test_sorts_are_stable(self, data, x, descending):
        # The standard does not say where NaN goes.
        x = np.nan_to_num(x) if descending else x
        for name in ("sort", "argsort"):
            compare(name, x, axis=data.draw(axis_of(x.ndim)), descending=descending)

    @given(st.data(), st.sampled_from(REALS), st.sampled_from(["left", "right"]))
    def test_searchsorted(self, data, dtype, side):
        line = data.draw(arrays([dtype], shapes(1, 1, max_side=40), dtype not in REAL_FLOATS))
        wanted = data.draw(arrays([dtype], is_tame=dtype not in REAL_FLOATS))
        compare("searchsorted", np.sort(line), wanted, side=side)
        compare("searchsorted", line, 1, side=side, sorter=np.argsort(line))

    @given(st.data(), st.sampled_from(ALL), st.booleans())
    def test_sets(self, data, dtype, invert):
        x, y = (data.draw(arrays([dtype], is_tame=dtype not in REAL_FLOATS)) for _ in range(2))
        compare("isin", x, y, invert=invert, reference=np)
        wanted = np.unique(x, True, True, True, equal_nan=False)
        assert_same(tuple(kiln.unique_all(kiln.asarray(x))), wanted)
        assert_same(tuple(kiln.unique_counts(kiln.asarray(x))), (wanted[0], wanted[3]))
        assert_same(tuple(kiln.unique_inverse(kiln.asarray(x))), (wanted[0], wanted[2]))
        assert_same(kiln.unique_values(kiln.asarray(x)), wanted[0])

    @given(arrays(ALL, shapes(1), False))
    def test_nonzero(self, x):
        compare("nonzero", x)


class Mistakes(unittest.TestCase):
    def test_errors_name_what_was_given(self):
        x = kiln.ones((2, 3))
        for kind, words, work in (
            (ValueError, r"\(2, 3\) and \(3, 2\)", lambda: x + x.T),
            (ValueError, r"\(2, 3\) and \(2, 3\)", lambda: x @ x),
            (ValueError, r"\(2, 3\).*\(4, -1\)", lambda: kiln.reshape(x, (4, -1))),
            (ValueError, r"\(2, 3\) and \(3, 2\)", lambda: kiln.concat([x, x.T])),
            (ValueError, r"\(-1,\)", lambda: kiln.zeros(-1)),
            (ValueError, "twice", lambda: kiln.sum(x, axis=(0, -2))),
            (ValueError, "'tpu'", lambda: kiln.ones(1, device="tpu")),
            (ValueError, r"\(2, 3\)", lambda: bool(x)),
            (ValueError, r"2\^56", lambda: kiln.ones((2**40, 2**40))),
            (ValueError, "repeats adds up", lambda: kiln.repeat(x, [2**63 - 1] * 2 + [3], axis=1)),
            (MemoryError, "no room", lambda: kiln.ones(2**50).eval()),
            (np.exceptions.AxisError, "axis 2", lambda: kiln.sum(x, axis=2)),
            (TypeError, "bitwise_and.*float64", lambda: x & x),
            (TypeError, "str", lambda: kiln.sin("text")),
            (TypeError, "U4", lambda: kiln.concat([x, "text"])),
            (TypeError, "1.5", lambda: kiln.zeros(1.5)),
            (TypeError, "object", lambda: kiln.zeros(1, dtype=object)),
            (TypeError, ">f8.*byteswap", lambda: x.astype(">f8")),
            (TypeError, "NoneType", lambda: kiln.where(x > 0, x, None)),
            (OverflowError, "256.*uint8", lambda: kiln.ones(1, dtype="uint8") + 256),
        ):
            self.assertRaisesRegex(kind, words, work)
