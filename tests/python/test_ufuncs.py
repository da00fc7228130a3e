"""Every ufunc beside NumPy's: its results, its keywords and its methods."""

import inspect
import itertools
import pickle
import unittest

import numpy as np

import kiln
from support import assert_same, compare, filled, launches_of, same_statements

NAMES = sorted({u.__name__ for u in vars(np).values() if isinstance(u, np.ufunc)} - {"isnat"})
ELEMENTWISE = [name for name in NAMES if getattr(np, name).signature is None]
PAIRWISE = [name for name in ELEMENTWISE if getattr(np, name).nin - getattr(np, name).nout == 1]


class Case(unittest.TestCase):
    def check(self, work, *args, **options):
        """Where NumPy refuses the types, so must Kiln."""
        try:
            compare(work, *args, reference=np, **options)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            with np.errstate(all="ignore"), self.assertRaises(kind, msg=error):
                (getattr(np, work) if isinstance(work, str) else lambda *x: work(np, *x))(*args)


class Calls(Case):
    def test_results(self):
        types = ["bool", "uint8", "int32", "float16", "float32", "float64", "complex128"]
        for name, dtype in itertools.product(ELEMENTWISE, types):
            operands = [filled(dtype, shape, seed) for seed, shape in enumerate([(3, 7), 7])]
            if name in ("power", "ldexp", "left_shift", "right_shift"):
                operands[1] = abs(filled("int8", 7, 2))
            if name == "reciprocal":
                operands[0] = np.where(operands[0], operands[0], True)
            with self.subTest(name=name, dtype=dtype):
                self.check(
                    name,
                    *operands[: getattr(np, name).nin],
                    scale=name.startswith("log") or dtype == "complex128",
                    # A complex power's error grows with its exponent.
                    roundings=32 if (name, dtype) == ("power", "complex128") else 8,
                )

    def test_edges_of_floats(self):
        for dtype in ("float16", "float32", "float64"):
            limits = np.finfo(dtype)
            sizes = [0, limits.smallest_subnormal * 3, limits.tiny, 0.3, 1, 7, limits.max, np.inf]
            x = np.array([*sizes, *np.negative(sizes), np.nan], dtype)
            exponents = np.array([-(2**31), -2100, -1075, -1023, -150, -25, -1, 130, 1030, 2100])
            with self.subTest(dtype=dtype):
                for name in ("frexp", "modf", "spacing", "rint"):
                    compare(name, x, reference=np, roundings=0)
                compare("ldexp", x[:, None], exponents, reference=np, roundings=0)
                whole = np.arange(limits.minexp - limits.nmant, limits.maxexp)
                assert_same(kiln.exp2(whole.astype(dtype)), (2.0**whole).astype(dtype), 0)
                compare("exp2", x, reference=np, roundings=2)
                for name in ("heaviside", "logaddexp2", "fmax"):
                    compare(name, x[:, None], x, reference=np)

    def test_whole_ranges_of_integers(self):
        for dtype, name in itertools.product(("i1", "u2", "i4", "i8", "u8"), ("gcd", "lcm")):
            a, b = (filled(dtype, 99, seed, is_tame=False) for seed in (0, 1))
            compare(name, a, b // 3 * 3, reference=np)
            compare("bitwise_count", a, reference=np)

    def test_complex_special_values_are_c99s(self):
        parts = [0.0, -0.0, 0.5, -2.0, np.inf, -np.inf, np.nan]
        z = np.array([complex(*pair) for pair in itertools.product(parts, parts)])
        circular = ["sin", "cos", "tan", "arcsin", "arccos", "arctan"]
        for name in ["sqrt", "exp", "log", "log10", *circular, *(f"{each}h" for each in circular)]:
            with self.subTest(name=name), np.errstate(all="ignore"):
                got, wanted = np.asarray(getattr(kiln, name)(z)), getattr(np, name)(z)
                # The standard leaves signs open where an operand or a result is not a number.
                is_open = (
                    np.isnan(z) | np.isnan(wanted) | ~np.isfinite(z.real) & ~np.isfinite(z.imag)
                )
                for own, theirs in ((got.real, wanted.real), (got.imag, wanted.imag)):
                    np.testing.assert_allclose(abs(own), abs(theirs), 1e-14)
                    np.testing.assert_equal(np.signbit(own[~is_open]), np.signbit(theirs[~is_open]))
        for name in ("less", "greater_equal", "maximum", "fmin"):
            compare(name, z[:, None], z, reference=np)
        self.assertEqual(complex(kiln.asarray(1 + 1j) ** 5), -4 - 4j)

    def test_keywords(self):
        same_statements(
            self,
            """
            np.add(x, 1, y); np.add(x, v, out=y); np.sin(v, out=(y,)); np.add(1, 2, out=y)
            np.divide(x, i, out=y, where=i != 0); np.negative(x, y, where=[1, 0, 1, 0])
            np.add(x, x, out=x.T.T); np.add(x[:, 1:], x[:, :-1], out=x[:, 1:]); np.add(x, 1, out=i)
            np.add(x, 1, out=i, casting="unsafe"); np.add(i, 1, out=y); np.add(x, 1, out=v)
            np.add(x, 1, out=[1]); np.add(x); np.add(x, x, y, out=y); np.add(i, 100, dtype="i1")
            np.add(i, i, dtype="f4"); np.add(x, x, dtype="i4")
            np.add(x, x, dtype="i4", casting="unsafe"); np.add(x, i, casting="no")
            np.less(i, 0.5, dtype=bool); np.sqrt(i, dtype=np.float32)
            np.add(i, i, signature="dd->d"); np.add(x, 1, order="F").flags.f_contiguous
            np.add([1, 2], (3, 4)); np.exp(2); np.hypot(3, 4); np.divmod(x, 0.75, y, None)
            np.modf(x, out=(y, x)); np.frexp(x, y); np.add(x, 1, axis=0)
            np.add(x, 1, out=y, where=i); np.float_power(i, 2); np.float_power(2, -1); np.sin(x[:0])
            np.matmul(x, x.T, out=y[:, :3]); np.matmul(i, i.T, dtype="f4"); np.matvec(x, x[:2])
            np.matmul(x, y, axes=[(1, 0), (0, 1), (1, 0)]); np.vecmat(v * 1j, x.T); np.matvec(x, v)
            np.vecdot(x, y, axis=0); np.vecdot(x, v, keepdims=True); np.vecdot(x, y, axes=[0, 0])
            np.vecdot(x, y, axis=0, keepdims=True); np.matvec(v, v); np.matmul(x, x.T, axis=0)
            """,
            x=filled("f8", (3, 4), 0),
            y=filled("f8", (3, 4), 1),
            v=filled("f8", 4, 2),
            i=filled("i4", (3, 4), 3),
        )

    def test_they_describe_themselves(self):
        for name in NAMES:
            own, theirs = getattr(kiln, name), getattr(np, name)
            self.assertIsInstance(own, kiln.ufunc)
            self.assertIs(pickle.loads(pickle.dumps(own)), own)
            for fact in ("__name__", "nin", "nout", "nargs", "identity", "signature"):
                self.assertEqual(getattr(own, fact), getattr(theirs, fact))
            self.assertLessEqual(set(own.types), set(theirs.types))
            self.assertIn("out", inspect.signature(own).parameters)

    def test_they_fuse_and_have_gradients(self):
        x = kiln.asarray([0.3, 1.7, -2.2]).eval()

        def work(x, xp=kiln):
            parts = xp.exp2(x) + xp.ldexp(x, 3) + xp.logaddexp2(x, 1) + xp.deg2rad(x) + xp.sinc(x)
            return (parts + xp.modf(x)[0] + xp.frexp(x)[0] + xp.hypot.reduce(x)).sum()

        steps = np.eye(3) * 1e-6
        slopes = [(work(x.to_numpy() + h, np) - work(x.to_numpy() - h, np)) / 2e-6 for h in steps]
        np.testing.assert_allclose(kiln.grad(work)(x), slopes, 1e-6)
        self.assertEqual(launches_of(lambda: kiln.add(kiln.exp2(x), x, dtype="f4").eval()), 1)


class Methods(Case):
    def test_every_function_folds(self):
        for name, dtype in itertools.product(PAIRWISE, ("bool", "int16", "float64")):
            # NumPy's vector loops for the first three read a total before they have written it.
            if name in ("arctan2", "power", "float_power", "ldexp", "left_shift", "right_shift"):
                continue
            x = filled(dtype, (7, 3), 0)
            x = np.where(x, x, True) if name == "divide" else x

            def work(xp, x, name=name):
                function, y = getattr(xp, name), x.copy()
                folds = [function.reduce(x), function.accumulate(x), function.reduceat(x, [1, 4])]
                function.at(y, [2, 0, 2, 2, -1], x[:5])
                return [*folds, y]

            with self.subTest(name=name, dtype=dtype):
                self.check(work, x, roundings=64, scale=1)

    def test_arguments(self):
        same_statements(
            self,
            """
            np.add.reduce(i, None); np.add.reduce(x, (0, 2), "f4", keepdims=True); np.add.reduce(3)
            np.maximum.reduce(x, 1, initial=1, where=x < 1); np.maximum.reduce(x[:0])
            np.fmin.reduce(n, (0, 1)); np.fmax.reduce(n, -1, initial=0, where=x < 1)
            np.fmin.reduce(x[:0]); np.hypot.reduce(x[:1]); np.gcd.reduce(i[:0])
            np.bitwise_and.reduce(i, 2, where=i > 0); np.logaddexp.reduce(x, None)
            np.logical_xor.reduce(i, 1, keepdims=True); np.sin.reduce(x)
            np.subtract.reduce(x, (0, 1)); np.subtract.reduce(x, 2, initial=3, where=x > 0)
            np.divide.reduce(i + 9, 1); np.power.reduce([2, 3, 2]); np.add.reduce(x, out=y[0])
            np.lcm.reduce(i, 0, out=y[0]); np.logical_or.reduce([x > 1, x < -1])
            np.gcd.reduce(i, ()); np.maximum.accumulate(n, 2); np.fmax.accumulate(n, 1)
            np.add.accumulate(i, dtype="i1"); np.bitwise_or.accumulate(i, -1, out=i)
            np.hypot.accumulate(x.ravel()); np.add.accumulate(1); np.minimum.accumulate(x[:0])
            np.add.accumulate(x, None); np.maximum.accumulate(x + 1j * y)
            np.add.reduceat(x, [0, 3, 1, 1, 4], 2); np.maximum.reduceat(n, [2, 0], 1)
            np.add.reduceat(i, []); np.add.reduceat(x, [0, 2]); np.add.reduceat(x > 0, [0, 2], -1)
            np.bitwise_xor.reduceat(i, [3, 0, 2], 2); np.multiply.reduceat(x, [0], out=y[:1])
            np.subtract.outer(x[0], i[0, 0]); np.multiply.outer(2, [1, 2])
            np.divmod.outer(x[0], [2.0]); np.add.outer(x[0, :, 0], x[0, 0], out=y[0])
            np.matmul.reduce(x); np.add.at(x, (i[0, 0] % 2, 1), 2); np.add.at(i, [0, 0], 1.5)
            np.add.at(x, [5], 1); np.negative.at(x, [0, 1, 1, 1])
            np.multiply.at(x, (..., [0, 0]), [2, 3]); np.add.at(x, [], 1)
            np.subtract.at(x, x > 0, 1); np.maximum.at(x, slice(1), n[0])
            np.divide.at(x, [1, 1], 3); np.add.at(x, 0, 1); np.bitwise_or.at(i, [], 1)
            np.add.at(x, [0]); np.multiply.at(i, [0, 0], 1.5)
            """,
            x=filled("f8", (2, 3, 5), 0),
            y=filled("f8", (2, 3, 5), 1),
            n=filled("f8", (2, 3, 5), 2, is_tame=False),
            i=filled("i4", (2, 3, 5), 3),
        )


class Functions(unittest.TestCase):
    def test_beside_numpy(self):
        for dtype in ("uint8", "int64", "float32", "float64", "complex128"):
            same_statements(
                self,
                """
                np.clip(x, 1, 3); np.clip(x, None, y); np.clip(x, max=1.5); x.clip(y); np.clip(x)
                np.clip(x, -300, 300); np.clip(x, 0, 1, y); np.clip([1, 5], x[0, :2], 4)
                np.clip(2, 0, 1); np.round(x, 2); np.around(x * 9, -1); x.round(); np.round(x, 1, y)
                np.fix(x); np.round(2.5); np.nan_to_num(n); np.nan_to_num(n, False, 1, 2, 3)
                np.nan_to_num(n[0, 0]); np.isclose(x, y, 0.5); np.isclose(n, n, equal_nan=True)
                np.isclose(n, np.inf); np.isclose(1, x, atol=[1] * 5); np.isclose(1, 2)
                np.allclose(x, x + 1e-9); np.allclose(n, n); np.array_equal(n, n)
                np.array_equal(n, n, True); np.array_equal(x, x[0]); np.array_equal(x, None)
                np.array_equiv(x[0], [x[0], x[0]]); np.array_equiv(x, x.T); np.angle(x)
                np.angle(x, True); np.sinc(x); np.i0(x); np.real(x); np.imag(x)
                np.real_if_close(x + 1e-20j); np.real_if_close(x); np.isreal(x); np.iscomplex(x)
                np.isposinf(n); np.isneginf(n); np.iscomplexobj(x); np.isrealobj([x[0, 0]])
                np.emath.sqrt(x); np.emath.log(x); np.emath.logn(2, x + np.float64(9))
                np.emath.power(x + 6, -2); np.emath.arccos(x); np.emath.arctanh(x / 9)
                np.emath.log10(x)
                """,
                x=filled(dtype, (3, 5), 0),
                y=filled(dtype, (3, 5), 1),
                n=filled(dtype, (3, 5), 2, is_tame=False),
            )

    def test_python_functions_run_on_the_host(self):
        @kiln.vectorize(otypes=[float])
        def ramp(x, slope=1):
            return kiln.sqrt(x) * slope if x > 0 else 0

        assert_same(ramp(kiln.asarray([-1, 4]), slope=[1, 3]), np.array([0.0, 6]))
        self.assertEqual(kiln.frompyfunc(hex, 1, 1)(kiln.arange(2)).tolist(), ["0x0", "0x1"])
