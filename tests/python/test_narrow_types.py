"""bfloat16 and the 8-bit floats, against ml_dtypes, and products with a result type."""

import ctypes
import io
import pickle
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import scipy.ndimage
import scipy.special

import kiln
from support import ALL, needs

NARROW = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
on_cpu = unittest.skipUnless(kiln.default_device().backend == "cpu", "it shares the host's memory")


def every_value(dtype):
    size = np.dtype(dtype).itemsize
    return np.arange(256**size).astype(f"u{size}").view(dtype)


def normals(dtype, *shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def assert_equal(got, wanted):
    """But for the sign and payload of a NaN, the bits are the same."""
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), (got.dtype, wanted.dtype)
    got, wanted = got.astype(float), wanted.astype(float)
    np.testing.assert_array_equal(got, wanted)
    assert (np.signbit(got) == np.signbit(wanted))[~np.isnan(wanted)].all()


def assert_rounded(got, exact, dtype):
    """It is at most one step from the exact value, as work in float32 and one rounding are."""
    assert got.dtype == dtype, got.dtype
    limits = ml_dtypes.finfo(dtype)
    np.testing.assert_allclose(
        np.asarray(got).astype(float),
        np.asarray(exact).astype(dtype).astype(float),
        float(limits.eps),
        float(limits.smallest_subnormal) + 1e-5,
    )


class Quiet(unittest.TestCase):
    def setUp(self):
        self.enterContext(np.errstate(all="ignore"))
        self.enterContext(warnings.catch_warnings(action="ignore", category=RuntimeWarning))


class Casts(Quiet):
    def test_every_value_becomes_each_other_float(self):
        for source in [*NARROW, np.float16]:
            values = every_value(source)
            for target in [*NARROW, np.float16, np.float32, np.float64, bool]:
                with self.subTest(source=source, target=target):
                    wanted = values.astype(np.float32).astype(target)
                    assert_equal(kiln.asarray(values).astype(target), wanted)

    def test_ties_and_their_neighbours_round_once(self):
        for dtype in NARROW:
            sizes = np.unique(abs(every_value(dtype).astype(float)))
            sizes = sizes[np.isfinite(sizes)]
            ties = (sizes + np.append(sizes[1:], 2 * sizes[-1] - sizes[-2])) / 2
            for source in (np.float32, np.float64):
                middle = np.concatenate([ties, -ties]).astype(source)
                with self.subTest(dtype=dtype, source=source):
                    assert_equal(kiln.asarray(middle).astype(dtype), middle.astype(dtype))
                    # ml_dtypes takes some doubles through float32, so it gets that neighbour.
                    for end in (-np.inf, np.inf):
                        near = np.nextafter(middle, source(end))
                        plain = np.nextafter(middle.astype(np.float32), np.float32(end))
                        assert_equal(kiln.asarray(near).astype(dtype), plain.astype(dtype))

    def test_integers_go_both_ways(self):
        for dtype in NARROW:
            for integer in (np.int8, np.uint16, np.int32, np.int64):
                numbers = np.arange(-70_000, 70_000).astype(integer)
                wanted = numbers.astype(np.float32).astype(dtype)
                assert_equal(kiln.asarray(numbers).astype(dtype), wanted)
            values = every_value(dtype)
            wanted = np.nan_to_num(values.astype(float)).clip(-(2**31), 2**31 - 1).astype(np.int32)
            assert_equal(kiln.asarray(values).astype(kiln.int32), wanted)

    def test_bits_can_be_viewed(self):
        for dtype in NARROW:
            bits = every_value(dtype).view(f"u{np.dtype(dtype).itemsize}")
            assert_equal(kiln.asarray(bits).view(dtype), every_value(dtype))
            assert_equal(kiln.asarray(every_value(dtype)).view(bits.dtype), bits)


class Arithmetic(Quiet):
    def test_operators_round_as_ml_dtypes_does(self):
        for dtype in NARROW:
            a = np.resize(every_value(dtype), 65536)
            b = np.random.default_rng(0).permutation(a)
            for name in ("add", "subtract", "multiply", "divide", "less", "equal", "nextafter"):
                with self.subTest(name, dtype=dtype):
                    got = getattr(kiln, name)(kiln.asarray(a), kiln.asarray(b))
                    assert_equal(got, getattr(np, name)(a, b))
            for name in ("sqrt", "negative", "abs", "floor", "rint", "isnan", "isinf", "signbit"):
                with self.subTest(name, dtype=dtype):
                    known = a[~np.isnan(a)] if name == "signbit" else a
                    assert_equal(getattr(kiln, name)(kiln.asarray(known)), getattr(np, name)(known))

    def test_pythons_numbers_take_the_arrays_type(self):
        for dtype in NARROW:
            # Small arrays and scalars take paths of their own.
            for x in (normals(dtype, 71, 53), normals(dtype, 5), normals(dtype)):
                own = kiln.asarray(x)[()]
                wanted = x * dtype(0.3) + dtype(2)
                assert_equal(own * 0.3 + 2, wanted)
                own *= 0.3
                own += 2
                assert_equal(own, wanted)

    def test_types_are_promoted_as_ml_dtypes_does(self):
        for dtype in NARROW:
            for other in [*ALL, "float16", *NARROW]:
                a, b = kiln.ones(2, dtype), kiln.ones(2, other)
                wanted = (np.ones(2, dtype) + np.ones(2, other)).dtype
                self.assertEqual([(a + b).dtype, (b + a).dtype], [wanted] * 2)
                self.assertEqual(kiln.result_type(a, b), wanted)
                self.assertEqual(kiln.concatenate([a, b]).dtype, wanted)

    def test_whole_functions_round_only_their_result(self):
        statements = """
            np.sum(x, 0); np.mean(x, 1); np.var(x, 1); np.std(x); np.max(x, 1); np.cumsum(x, 1)
            np.sort(x); np.median(x, 1); np.linalg.norm(x, axis=1); np.exp(x); np.tanh(x)
            np.nanmax(gaps, 1); np.nanmin(gaps); np.nanmean(gaps, 1); np.nan_to_num(gaps)
            np.logaddexp.reduce(x, 1); np.vecdot(x, x[::-1]); np.einsum("ij,j", x[1:], x[0])
            np.average(x, 1, abs(x)); np.round(x * 32, 1); np.quantile(x[:, :2] * 128, 0.3, 1)
            special.erf(x); special.expit(x); special.ndtr(x); special.softmax(x, 1)
            special.log_softmax(x, 1); special.logsumexp(x, 1)
            ndimage.maximum(x, labels, [0, 1]); ndimage.uniform_filter1d(x, 3)
            np.argmax(x, 1); np.nanargmin(gaps, 1); np.argsort(x, stable=True)
        """
        for dtype in NARROW:
            x = normals(dtype, 7, 1001)
            arrays = {"x": x, "gaps": np.where(x > 1, dtype(np.nan), x)}
            ours = {name: kiln.asarray(each) for name, each in arrays.items()}
            ours |= {"np": kiln, "special": kiln.special, "ndimage": kiln.ndimage}
            theirs = {name: each.astype(float) for name, each in arrays.items()}
            theirs |= {"np": np, "special": scipy.special, "ndimage": scipy.ndimage}
            for names in (ours, theirs):
                names["labels"] = names["np"].arange(7007).reshape(7, 1001) % 2
            for statement in statements.replace("\n", ";").strip("; ").split(";"):
                with self.subTest(statement.strip(), dtype=dtype):
                    got, wanted = eval(statement.strip(), ours), eval(statement.strip(), theirs)
                    if "arg" in statement:
                        assert_equal(got, wanted)
                    else:
                        assert_rounded(got, wanted, dtype)

    def test_many_small_updates_of_one_element_add_up(self):
        x = kiln.zeros(3, kiln.bfloat16)
        kiln.add.at(x, kiln.ones(1024, int), kiln.ones(1024, kiln.bfloat16))
        self.assertEqual(x.tolist(), [0, 1024, 0])

    def test_a_convolution_layer_keeps_the_type(self):
        for dtype in NARROW:
            x, w = normals(dtype, 2, 8, 9, 7), normals(dtype, 4, 8, 3, 3, seed=1)
            patches = np.lib.stride_tricks.sliding_window_view(x.astype(float), (3, 3), (2, 3))
            exact = np.einsum("nchwij,kcij->nkhw", patches, w.astype(float))
            assert_rounded(kiln.signal.conv2d(kiln.asarray(x), kiln.asarray(w)), exact, dtype)

    def test_histograms_have_even_bins(self):
        x = normals(ml_dtypes.bfloat16, 999)
        counts, _ = kiln.histogram(kiln.asarray(x), 500)
        assert_equal(counts, np.histogram(x.astype(np.float32), 500)[0])

    def test_random_numbers_keep_their_range_and_moments(self):
        random = kiln.random.default_rng(0)
        for dtype in NARROW:
            uniform = random.random(100_000, dtype=dtype)
            normal = random.standard_normal(100_000, dtype=dtype)
            self.assertEqual([uniform.dtype, normal.dtype], [dtype] * 2)
            self.assertTrue(uniform.min() >= 0 and uniform.max() < 1)
            step = float(ml_dtypes.finfo(dtype).eps)
            self.assertAlmostEqual(float(uniform.mean(dtype="f4")), 0.5, delta=0.005 + step / 2)
            self.assertAlmostEqual(float(normal.astype("f4").std()), 1, delta=0.02)

    def test_gradients_have_the_arguments_type_and_are_summed_in_float32(self):
        rows = np.arange(3000) % 3
        x, w = normals(ml_dtypes.bfloat16, 3000, 5), normals(ml_dtypes.bfloat16, 5, 4, seed=1)

        def loss(table, bias, w):
            product = kiln.matmul(kiln.asarray(x), w, dtype=kiln.float32)
            return (table[kiln.asarray(rows)] + bias).sum(dtype=kiln.float32) + product.sum()

        zeros = kiln.zeros((3, 2), kiln.bfloat16)
        slopes = kiln.grad(loss, argnums=(0, 1, 2))(zeros, zeros[0], kiln.asarray(w))
        totals = np.broadcast_to(x.astype(float).sum(0)[:, None], w.shape)
        wanted = np.full((3, 2), 1000), np.full(2, 3000), totals
        for slope, exact in zip(slopes, wanted, strict=True):
            assert_rounded(slope, exact, ml_dtypes.bfloat16)


class Products(unittest.TestCase):
    SHAPES = (
        ((67, 45), (45, 35)), ((70, 301), (301,)), ((301,), (301, 70)), ((301,), (301,)),
        ((3, 33, 40), (40, 9)), ((2, 1, 3, 5, 7), (4, 1, 7, 2)), ((4, 0), (0, 3)),
    )  # fmt: skip

    def test_bytes_give_what_numpy_does(self):
        random = np.random.default_rng(0)
        for shapes in self.SHAPES:
            for factors, result in [
                ("i1", "i4"), ("u1", "i4"), ("i1", "i2"), ("i1", "i8"), ("i1", "f4"), ("i2", "f8"),
            ]:  # fmt: skip
                a, b = (random.integers(-128, 128, shape).astype(factors) for shape in shapes)
                got = kiln.matmul(kiln.asarray(a), kiln.asarray(b), dtype=result)
                assert_equal(got, np.matmul(a, b, dtype=result))

    def test_a_long_sum_of_bytes_does_not_wrap_on_its_way_to_a_float(self):
        x = kiln.full(140_000, -128, kiln.int8)
        self.assertEqual(kiln.matmul(x, x, dtype=kiln.float32), 140_000 * 128 * 128)

    def test_narrow_floats_are_rounded_only_at_the_end(self):
        for shapes in self.SHAPES:
            for dtype in NARROW:
                a, b = (normals(dtype, *shape, seed=seed) for seed, shape in enumerate(shapes))
                exact = a.astype(float) @ b.astype(float)
                x, y = kiln.asarray(a), kiln.asarray(b)
                assert_rounded(x @ y, exact, dtype)
                assert_rounded(kiln.matmul(x, y, dtype=kiln.bfloat16), exact, ml_dtypes.bfloat16)
                wide = kiln.matmul(x, y, dtype=kiln.float32)
                self.assertEqual(wide.dtype, np.float32)
                np.testing.assert_allclose(np.asarray(wide), exact, atol=1e-4)

    def test_a_narrower_type_rounds_the_operands_first(self):
        a = normals(np.float32, 9, 40)
        rounded = a.astype(ml_dtypes.bfloat16).astype(float)
        got = kiln.matmul(kiln.asarray(a), kiln.asarray(a).T, dtype=kiln.bfloat16)
        assert_rounded(got, rounded @ rounded.T, ml_dtypes.bfloat16)
        with self.assertRaisesRegex(TypeError, "float32 to bfloat16"):
            kiln.matmul(kiln.asarray(a), kiln.asarray(a).T, dtype=kiln.bfloat16, casting="safe")

    def test_narrow_weights_are_not_widened_in_memory(self):
        w = kiln.asarray(normals(np.int8, 700, 900))
        kiln.statistics(reset_peak=True)
        before = kiln.statistics()["peak_bytes"]
        kiln.matmul(w, w[0], dtype=kiln.int32).tolist()
        self.assertLess(kiln.statistics()["peak_bytes"] - before, w.nbytes)


class Names(unittest.TestCase):
    def test_they_are_real_floats_with_limits(self):
        for dtype in NARROW:
            own = getattr(kiln, dtype.__name__)
            x = kiln.asarray([dtype(1.5)])
            self.assertTrue(x.dtype == own and kiln.zeros(1, dtype.__name__).dtype == dtype)
            self.assertTrue(kiln.isdtype(own, "real floating"))
            self.assertTrue(kiln.issubdtype(x.dtype, kiln.floating))
            self.assertFalse(kiln.issubdtype(x.dtype, kiln.integer))
            self.assertIsInstance(x[0], own)
            self.assertEqual(repr(x.to_device("cpu")), f"kiln.Array([1.5], dtype={own})")
            for name in ("eps", "max", "smallest_normal", "smallest_subnormal"):
                limit = getattr(kiln.finfo(x), name)
                self.assertIs(type(limit), float)
                self.assertEqual(limit, float(getattr(ml_dtypes.finfo(dtype), name)))

    def test_other_types_of_ml_dtypes_are_refused(self):
        with self.assertRaisesRegex(TypeError, "int4.*only bfloat16"):
            kiln.asarray(np.ones(2, ml_dtypes.int4))

    def test_ml_dtypes_is_needed_only_for_its_types(self):
        program = (
            "import sys; sys.modules['ml_dtypes'] = None\n"
            "from kiln import *\n"
            "print(ones(3, float16).sum())\n"
            "import kiln; kiln.bfloat16"
        )
        run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
        self.assertEqual(run.stdout, "3.0\n")
        self.assertIn("pip install ml_dtypes", run.stderr)


class Exchange(Quiet):
    def test_pickles_text_and_bytes_keep_every_value(self):
        for dtype in NARROW:
            values = every_value(dtype)[::7]
            x = kiln.asarray(values)
            assert_equal(pickle.loads(pickle.dumps(x)), values)
            assert_equal(kiln.frombuffer(x.tobytes(), dtype), values)
            kiln.savetxt(text := io.StringIO(), x)
            assert_equal(kiln.loadtxt(text.getvalue().split()).astype(dtype), values)

    def test_npy_files_refuse_them_and_stay_as_they_were(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for save, name in [(kiln.save, "x.npy"), (kiln.savez, "x.npz")]:
            (folder / name).write_text("before")
            for dtype in NARROW:
                with self.assertRaisesRegex(TypeError, f"cannot hold {dtype.__name__}"):
                    save(folder / name, kiln.ones(3, dtype))
            self.assertEqual((folder / name).read_text(), "before")

    @on_cpu
    def test_memory_is_shared_with_numpy(self):
        for dtype in NARROW:
            host = np.zeros((3, 4), dtype)
            x = kiln.asarray(host[:, ::2], copy=False)
            x[1] = 2
            np.asarray(x, copy=False)[2] = 3
            kiln.synchronize()
            self.assertEqual(host[:, 2].tolist(), [0, 2, 3])
            self.assertEqual(x[:, 1].tolist(), [0, 2, 3])
            self.assertTrue(kiln.shares_memory(x, x[1:]))

    @on_cpu
    def test_dlpack_has_the_standards_codes(self):
        class Tensor(ctypes.Structure):
            _fields_ = (("before", ctypes.c_char * 20), ("type", ctypes.c_uint8 * 2))

        pointer_in = ctypes.PYFUNCTYPE(ctypes.POINTER(Tensor), ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        for dtype, wanted in zip(NARROW, [[4, 16], [10, 8], [12, 8]], strict=True):
            x = kiln.asarray(every_value(dtype))
            capsule = x.__dlpack__()
            self.assertEqual(list(pointer_in(capsule, b"dltensor").contents.type), wanted)
            assert_equal(kiln._core.from_capsule(capsule, x.device), every_value(dtype))

    @needs("torch")
    @on_cpu
    def test_pytorch_takes_and_gives_them(self):
        import torch

        for dtype in NARROW:
            values = every_value(dtype)
            tensor = torch.from_dlpack(kiln.asarray(values))
            self.assertEqual(tensor.dtype, getattr(torch, dtype.__name__))
            assert_equal(tensor.float().numpy(), values.astype(np.float32))
            assert_equal(kiln.from_dlpack(tensor.clone()), values)

    @needs("dask")
    def test_dask_computes_on_chunks_of_them(self):
        import dask.array

        x = normals(ml_dtypes.bfloat16, 40, 6)
        chunks = dask.array.from_array(kiln.asarray(x), chunks=16, asarray=False)
        got = (chunks * chunks).max(axis=0).compute(scheduler="synchronous")
        self.assertIsInstance(got, kiln.Array)
        assert_equal(got, (x * x).max(axis=0))
