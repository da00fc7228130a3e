"""The array's methods and attributes, its scalars and their types, beside NumPy's."""

import inspect
import math
import pickle
import tempfile
import unittest
import warnings

import numpy as np
import scipy.special

import kiln
from support import assert_same, filled, launches_of, same_statements, uses_host

ARRAYS = {
    "x": filled("f8", (3, 4), 0),
    "z": filled("c16", (2, 3), 1),
    "i": filled("i4", (2, 3, 4), 2),
    "v": np.arange(6.0),
}


class Methods(unittest.TestCase):
    def test_it_has_all_of_numpys(self):
        self.assertEqual(
            {name for name in dir(np.ndarray) if name[0] != "_"} - set(dir(kiln.Array)), set()
        )

    def test_conversions(self):
        same_statements(
            self,
            """
            np.array([[1, 2.5]]); np.array(x, "f4"); np.array(x).fill(0); np.array(3, ndmin=2)
            np.array([x[0, 0], 1]); np.array([[v[1], 2], [3, i[0, 0, 0]]], "f4")
            np.array([v, v * 2]); np.array([v[1] > 0, True]); np.array([v, x]); np.array(range(3))
            np.array([]); x + [v[1]] * 4; np.array(x.T).strides; np.array(x.T, order="C").strides
            np.array(x, copy=None) is x; np.asarray(x, order="F").strides
            np.asarray(x.T, order="C", copy=False); np.asarray(x) is x; np.asanyarray(v, int)
            np.ascontiguousarray(x.T).strides; np.ascontiguousarray(v[0])
            np.asfortranarray(x, "f4").strides; np.require(x, "f4", "FW").strides
            np.require(x[1:], None, ["O"]).base; np.asarray_chkfinite([1, np.inf])
            np.asarray_chkfinite(x); np.copy(x.T).strides; np.copy(1); np.astype(x, "i2")
            x.astype("f4", "F").strides; x.astype(int, casting="safe")
            x.astype(float, copy=False) is x; np.ndarray((2, 0), "i1")
            np.ndarray(2, "u1", bytearray(b"abc"), 1); np.copyto(x, v[:4]); np.copyto(i, 1.5)
            np.copyto(i, x, "unsafe", x > 0); np.copyto(x, 2, where=[True, False] * 2)
            np.copyto(i, 3); np.shape([[1], [2]]); np.shape([v, v]); np.ndim(1); np.size(i, 1)
            np.size([v[0]]); np.isfortran(x.T); np.shares_memory(v[::2], v[1::2])
            np.may_share_memory(v[::2], v[1::2]); np.iterable(v[0])
            """,
            **ARRAYS,
        )

    def test_methods(self):
        same_statements(
            self,
            """
            x.sort(); x.T.sort(0); x.sort(None); (y := v[::-1].copy()).partition(2) or y[2]
            v.put([0, 7], [8, 9], "wrap"); x.compress([1, 0, 1], 0); (i[0] % 2).choose([x, 1])
            x.item(5); x.item(1, -1); x.item((2, 0)); x.item(12); x.item(); x.fill(3)
            x.fill([1, 2]); x.tobytes(); x.tobytes("F"); x.T.tobytes("A"); x.cumsum(1, "f4")
            x.std(0, None, None, 1); x.take([1], 1); x.dot(x.T); i.trace(0, 1, 2); i.transpose()
            i.transpose(None); i.transpose((1, 0, 2)); i.byteswap(); z.byteswap().byteswap()
            i.byteswap(True); z.getfield("f8", 8); i.setfield(1, "u1", 1); x.max(initial=9)
            x.sum(1, "f4"); (y := x.copy()).resize(2, 7) or y
            (y := x.T.copy("K")).resize((2, 2)) or y; x[1:].resize(1); setattr(x, "shape", (2, -1))
            setattr(x.T, "shape", 12); setattr(x, "shape", 5)
            (y := v[1:], setattr(v, "shape", (2, 3)), v.fill(1), y, v.base); x.strides
            i[::-1, 1].T.strides; z.imag.strides; x.base; x[1:][0].base is x; x.T.base is x
            x.reshape(-1).base is x; (x + 1).base; (x + 1)[1:].base; x.copy().base
            x.view().base is x; str(x.flags); str(x.T.flags); str(x[:, ::2].flags); x.flags["C"]
            x[:1].flags.fnc; x.setflags(write=False) or x.fill(0)
            x.setflags(write=False) or x[0].flags.writeable
            (x.setflags(write=False), x.setflags(write=True), x.fill(0)); bytes(v.data); x.flat[5]
            x.T.flat[1::2]; x.flat[[[0, -1]]]; x.flat[12]; list(x.T.flat); len(x.flat)
            np.sum(x.flat); x.flat.__setitem__(slice(None, None, 5), 1)
            x.T.flat.__setitem__([1, 2, 3], [7, 8]); setattr(x, "flat", [1, 2, 3, 4, 5])
            x.flat.__setitem__(-1, 2); x.flat.copy()
            """,
            **ARRAYS,
        )

    def test_views_of_other_types(self):
        same_statements(
            self,
            """
            x.view("i8"); x.T.view(np.uint64).strides; x.view("u1"); z.view(float); v.view("c16")
            x.T.view("f4"); v[:5].view("c16"); (x > 0).view("i1"); v[1].view("i8"); x[:0].view("f4")
            i.view("f2").view("i4"); x[1:, :2].view("u4"); x.view(np.ndarray)
            x.view("i8").base is x; x.view("i8").fill(1); z.view("f8")[:, 1::2].fill(0)
            x[1].view("u4").__setitem__(1, 0)
            (y := x.view("i8"), x.fill(2), y + 0, x.__setitem__((0, 0), 3), y[0, 0], y[1:])
            (y := i.view("u2").view("u1")[1], i.fill(258), y + 0, y.__iadd__(1))
            np.shares_memory(x, x.view("u1")[1]); np.shares_memory(x[0], x.view("u1")[1])
            """,
            **ARRAYS,
        )

    def test_loops(self):
        same_statements(
            self,
            """
            list(np.ndenumerate(x)); list(np.ndindex(2, 1)); list(np.ndindex(x.shape))
            list(np.ndindex())
            (b := np.broadcast(x, v[:4], 1), b.shape, b.size, b.nd, list(b), b.index)[1:]
            list(np.nditer(x.T)); list(np.nditer(x, order="F")); list(np.nditer([x, v[:4]]))
            (lambda it: [it.multi_index for _ in it])(np.nditer(i, ["multi_index"]))
            (lambda it: [it.index for _ in it])(np.nditer(x, ["f_index"]))
            [e.__imul__(2) for e in np.nditer(x, op_flags=["readwrite"])]
            next(np.nditer(x)).fill(1)
            (lambda it: ([b.fill(a * 2) for a, b in it], it.operands[1]))(np.nditer([x, None]))
            """,
            **ARRAYS,
        )

    def test_files(self):
        x = kiln.asarray(ARRAYS["x"])
        with tempfile.NamedTemporaryFile() as file:
            x.T.tofile(file.name)
            assert_same(x.T.ravel(), np.fromfile(file.name))
            x.dump(file.name)
            assert_same(pickle.load(file), np.asarray(pickle.loads(x.dumps())))

    def test_nests_are_evaluated_together(self):
        x = kiln.asarray(np.arange(100_000.0))
        nest = {"a": [x + 1, (x * 2, None)], "name": "text"}
        self.assertEqual(launches_of(lambda: kiln.eval(nest, 3)), 1)
        self.assertEqual(launches_of(lambda: kiln.eval(nest["a"][0], nest["a"][1][0])), 0)
        nest["a"].append(nest)
        self.assertRaises(RecursionError, kiln.eval, nest)

    def test_lists_of_arrays_keep_their_gradients(self):
        slopes = kiln.grad(lambda v: (v * [v[1], 2] + kiln.array([v[0], v.sum()])).sum())
        assert_same(slopes(kiln.asarray([3.0, 5.0])), np.array([7.0, 6.0]))


class Scalars(unittest.TestCase):
    def test_they_act_as_numbers(self):
        same_statements(
            self,
            """
            round(v[5] / 2); round(v[5] / 3, 2); round(v); {v[2]: 1}[2]; len({*(v // 2)}); hash(v)
            v[2].is_integer(); (v[1] / 4).as_integer_ratio(); list(range(v.argmax()))
            [0] * v.argmax(); v.argmax() * (1, 2); f"{v[1]:6.2f} {v.argmax():03d} {v[1] > 0}"
            "%d %g" % (v[2], v[3]); np.isscalar(v[0]); np.isscalar(v[0, ...]); np.isscalar("a")
            sorted(v[::-1]); divmod(v[5], 2); f"{v.astype('f4')[1] / 3}"; bytes(i)
            v * type("Metres", (float,), {})(2)
            [isinstance(y, np.floating) for y in (v[0], v, v.argmax(), 1.0, np.float32(1))]
            isinstance(v.argmax(), (np.int64, np.bool_)); isinstance(v, np.ndarray)
            """,
            **ARRAYS,
        )
        self.assertEqual([f(kiln.asarray(-2.5)[()]) for f in (math.floor, math.trunc)], [-3, -2])

    def test_types(self):
        same_statements(
            self,
            """
            np.float32(0.1) * v.astype("f4"); np.int8(x); np.float32([1, 2]); np.uint8(v[3])
            np.bool_(2); np.uint8(300); np.complex64(1, 2); np.double("1.5"); x.dtype == np.float64
            np.int_ == i.dtype; x.dtype.type == np.float64; {np.intc: 1}[i.dtype.type]
            np.dtype(np.half); np.floating(1); np.issubdtype(x.dtype, np.floating)
            np.issubdtype(np.int8, np.inexact); np.can_cast("i8", "i4", "same_kind")
            issubclass(i.dtype.type, np.integer); issubclass(np.float32, np.number)
            np.result_type(i, 1.0); np.promote_types(np.int8, "u1"); np.min_scalar_type(v.argmax())
            np.common_type(i, z) == np.cdouble; np.finfo(np.float32).precision
            float(np.finfo(float).tiny); np.iinfo(np.int16).max; np.isdtype(x.dtype, np.float64)
            np.array2string(x, precision=2); np.array_repr(i); np.binary_repr(v.argmax())
            np.testing.assert_allclose(x, x + 1); np.testing.assert_equal({"a": [x]}, {"a": [x]})
            """,
            **ARRAYS,
        )
        self.assertIs(pickle.loads(pickle.dumps(kiln.float32)), kiln.float32)
        self.assertEqual(np.zeros(1, kiln.uint16).dtype, np.uint16)
        with kiln.printoptions(precision=2), kiln.errstate(all="ignore"):
            self.assertEqual(str(1 / kiln.asarray([0, 3])), "[ inf 0.33]")
        self.assertWarns(RuntimeWarning, kiln.errstate, divide="raise")

    def test_what_is_out_of_scope_says_so(self):
        for values in (["a"], [None], np.zeros(1, "M8[s]"), np.zeros(1, "i4,f4")):
            self.assertRaisesRegex(TypeError, "need NumPy", kiln.array, values)
        self.assertRaisesRegex(TypeError, "mask", kiln.median, np.ma.array([1, 2], mask=[0, 1]))
        self.assertRaisesRegex(AttributeError, "need NumPy", getattr, kiln, "recarray")


class Messages(unittest.TestCase):
    def test_every_function_explains_itself(self):
        for name in kiln.__all__:
            if callable(own := getattr(kiln, name)) and not isinstance(own, type):
                with self.subTest(name=name):
                    self.assertNotEqual(str(inspect.signature(own)), "(*args, **kwargs)")
                    self.assertNotIn(own.__doc__, (None, getattr(np, name, kiln).__doc__))

    def test_a_missing_gradient_names_the_function_and_pythons_shape(self):
        with self.assertRaisesRegex(NotImplementedError, r"float64 of shape \(2, 3\)"):
            kiln.grad(lambda x: x.view("i8").sum() * 1.0)(kiln.ones((2, 3)))
        with self.assertRaisesRegex(NotImplementedError, r"^eigvals: .*\(2, 2\).* operand depends"):
            kiln.grad(lambda x: abs(kiln.linalg.eigvals(x)).sum())(kiln.eye(2))

    @uses_host
    def test_the_host_is_no_secret(self):
        x, before = kiln.ones(3), kiln.statistics()["host_calls"]
        with warnings.catch_warnings(record=True, action="always") as caught:
            for _ in range(3):
                line, result = inspect.currentframe().f_lineno, scipy.special.struve(1, x)
            kiln.vectorize(abs)(x)
        assert_same(result, scipy.special.struve(1, np.ones(3)))
        self.assertEqual([(each.filename, each.lineno) for each in caught], [(__file__, line)])
        self.assertIs(caught[0].category, kiln.exceptions.HostWarning)
        self.assertEqual(kiln.statistics()["host_calls"], before + 4)
        with self.assertWarnsRegex(kiln.exceptions.HostWarning, "ma.masked_less"):
            self.assertEqual(kiln.ma.masked_less(kiln.arange(4), 2).mean(), 2.5)
        with self.assertWarnsRegex(kiln.exceptions.HostWarning, "legendre.leggauss"):
            assert_same(kiln.polynomial.legendre.leggauss(3), np.polynomial.legendre.leggauss(3))
