"""PyPI's `arrayfire` 3.8, against NumPy."""

import os
import unittest
from pathlib import Path
from unittest.mock import patch

import arrayfire as af
import numpy as np

from both_packages import Both, blobs, convolved, numbers, square_on_black, windows


class Arrayfire38(Both, unittest.TestCase):
    axis = "dim"
    MatProp = af.MATPROP

    def put(self, x):
        unsigned = {"uint32": af.Dtype.u32, "uint64": af.Dtype.u64}.get(x.dtype.name)
        return af.to_array(x.astype("i8")).as_type(unsigned) if unsigned else af.to_array(x)

    def get(self, a):
        return a.to_ndarray().view("?") if a.is_bool() else a.to_ndarray()

    def test_backends(self):
        self.assertEqual((af.get_backend(), af.get_version()), ("unified", (3, 10, 0)))
        first, working = af.get_active_backend(), af.get_available_backends()
        self.addCleanup(af.set_backend, first)
        self.assertEqual(af.get_backend_count(), len(working))
        for name in "cpu", "cuda", "opencl":
            if name in working:
                af.set_backend(name)
                x, a = self.pair(8)
                self.assertEqual((af.get_backend_id(a), af.get_device_id(a).value), (name, 0))
                self.same(a + 1, x + 1)
            else:
                self.assertRaisesRegex(RuntimeError, "does not work here", af.set_backend, name)

    def test_making_arrays(self):
        self.same(af.constant(1 - 2j, 2, 3, dtype=af.Dtype.c32), np.full((2, 3), 1 - 2j))
        self.assertEqual(af.constant(-(2**60) - 1, 1, dtype=af.Dtype.s64).scalar(), -(2**60) - 1)
        self.assertEqual(af.constant(2**63 + 1, 1, dtype=af.Dtype.u64).scalar(), 2**63 + 1)
        self.same((af.identity(3, 4), af.range(2, 3, dim=1)), (np.eye(3, 4), [[0, 1, 2]] * 2))
        self.same(af.iota(3, tile_dims=(2, 1)), [0, 1, 2, 0, 1, 2])
        self.same(
            af.Array([1.0, 2, 3, 4, 5, 6], (2, 2), offset=1, strides=(1, 3)), [[2, 5], [3, 6]]
        )
        self.assertEqual(af.Array([1, 2, 3, 4], (2, 2)).to_list(), [[1, 2], [3, 4]])
        self.assertTrue(af.where(af.constant(0, 3)).is_empty())
        x, a = self.pair(3, 4)
        self.same(a.as_type(af.Dtype.f16).as_type(af.Dtype.f32), x.astype("f2"))
        self.same(np.asarray(a), x)
        self.assertIn(f"{x[2, 3]:.4f}", str(a))

    def test_random_numbers(self):
        af.set_seed(0)
        self.assertEqual(af.get_seed(), 0)
        first = self.get(af.randu(100_000))
        af.set_seed(0)
        self.same(af.randu(100_000), first)
        self.same((first.mean(), first.var()), (1 / 2, 1 / 12), 0.01)
        engine = af.Random_Engine(af.RANDOM_ENGINE.THREEFRY, 2**40 + 1)
        self.assertEqual(engine.get_seed(), 2**40 + 1)
        normal = self.get(af.randn(100_000, engine=engine))
        self.same((normal.mean(), normal.var()), (0, 1), 0.02)

    def test_shapes_and_choices(self):
        x, a = self.pair(4, 6)
        self.same(af.moddims(a, 3, 8), x.reshape(3, 8, order="F"))
        self.same(
            (af.tile(a, 2, 3), af.shift(a, 1, -2)),
            (np.tile(x, (2, 3)), np.roll(x, (1, -2), (0, 1))),
        )
        self.same(af.clamp(a, 0.3, 0.6), x.clip(0.3, 0.6))
        self.same(af.select(a > 0.5, a, -1.0), np.where(x > 0.5, x, -1))
        self.same(af.select(a > 0.5, 2.0, a), np.where(x > 0.5, 2, x))
        self.same(af.broadcast(lambda p, q: p - q, a, a[:, 0]), x - x[:, :1])
        b = a.copy()
        for column in af.ParallelRange(6):
            b[:, column] = a[:, column] + a[:, 0]
        self.same(b, x + x[:, :1])
        af.replace(a, a > 0.5, 0.0)
        self.same(a, x * (x > 0.5))

    def test_what_arrayfire_py_gets_wrong(self):
        x, a = self.pair(9, 8)
        self.same(af.hypot(a, a + 1), np.hypot(x, x + 1))
        self.same(af.histogram(a, 4, 0, 1), np.histogram(x, 4, (0, 1))[0])
        z, c = self.pair(4, 3, 2, dtype="c8")
        self.same((af.ifft2(c), af.ifft3(c)), (np.fft.ifft2(z, axes=(0, 1)), np.fft.ifftn(z)))
        self.same(af.iir(af.Array([1.0]), af.Array([1.0, -1.0]), a), x.cumsum(0))
        bell = np.exp(-(np.arange(-2, 3) ** 2) / (2 * 1.5**2))
        self.same(af.gaussian_kernel(5, 5, 1.5, 1.5), np.outer(bell, bell) / bell.sum() ** 2)
        self.same(af.rotate(a, np.pi), x[::-1, ::-1])
        self.same(af.mean_shift(af.constant(5, 9, 8), 1.5, 2.0, 2), np.full((9, 8), 5))

    def test_keys(self):
        x, a = self.pair(6)
        keys = self.put(np.array([1, 1, 4, 4, 4, 2], "i4"))
        runs = np.split(x, [2, 5])
        for function, reference in (
            (af.sumByKey, np.sum),
            (af.productByKey, np.prod),
            (af.minByKey, np.min),
            (af.maxByKey, np.max),
            (af.countByKey, len),
            (af.allTrueByKey, all),
            (af.anyTrueByKey, any),
        ):
            self.same(function(keys, a), ([1, 4, 2], [reference(run) for run in runs]))
        self.same(af.scan_by_key(keys, a), np.concatenate([run.cumsum() for run in runs]))
        self.same(af.sort_index(a), (np.sort(x), x.argsort()))
        self.same(af.sort_by_key(a, -a), (-np.sort(x), np.sort(x)))
        self.same(af.meanvar(a) + af.meanvar(a.T), (x.mean(), x.var()) * 2)
        self.same(af.var(a, af.VARIANCE.SAMPLE), x.var(ddof=1))
        a[1] = float("nan")
        self.same(af.sum(a, nan_val=10), x.sum() - x[1] + 10)

    def test_work_in_place(self):
        z, c = self.pair(4, 4, dtype="c16")
        af.fft2_inplace(c)
        af.transpose_inplace(c)
        self.same(c, np.fft.fft2(z).T)
        x, a = self.pair(4, 4, dtype="f8")
        y, b = self.pair(4, 2, dtype="f8")
        self.same(af.gemm(a, b, 2.0, 3.0, C=b.copy()), 2 * x @ y + 3 * y)
        pivots = af.lu_inplace(a)
        self.same(af.solve_lu(a, pivots, b), np.linalg.solve(x, y))

    def test_sparse_matrices(self):
        x = numbers(6, 5) * (numbers(6, 5, seed=1) > 0.6)
        y, b = self.pair(5, 2)
        sparse = af.create_sparse_from_dense(self.put(x))
        self.same((af.matmul(sparse, b), af.sparse_get_nnz(sparse)), (x @ y, np.count_nonzero(x)))
        values, rows, columns, storage = af.sparse_get_info(sparse)
        self.same((values, columns), (x[x != 0], x.nonzero()[1]))
        again = af.create_sparse(values, rows, columns, 6, 5, storage)
        self.same(af.convert_sparse_to_dense(af.convert_sparse(again, af.STORAGE.COO)), x)

    def test_functions_with_many_arguments(self):
        """Those after the sixth travel on the stack, where a wrong width shows."""
        x, a = self.pair(8, 6)
        patches = af.unwrap(a, 3, 3, 1, 1, 1, 1)
        self.same(patches, windows(x, (3, 3)).reshape(48, 9, order="F").T)
        self.same(af.wrap(af.unwrap(a, 2, 3, 2, 3), 8, 6, 2, 3, 2, 3), x)
        k, kernel = self.pair(3, 3)
        output = af.convolve2NN(a, kernel, padding=(1, 1))
        self.same(output, convolved(x, k))
        gradient = af.convolve2GradientNN(
            a, a, kernel, output, padding=(1, 1), gradType=af.CONV_GRADIENT.DATA
        )
        self.same(gradient, convolved(x, np.flip(k)))
        self.same(
            af.resize(a, odim0=16, odim1=12, method=af.INTERP.LOWER), x.repeat(2, 0).repeat(2, 1)
        )
        self.same(
            af.translate(a, af.c_float_t(2), af.c_float_t(1)), np.pad(x[2:, 1:], ((0, 2), (0, 1)))
        )
        self.same((af.scale(a, 1, 1), af.skew(a, 0, 0)), (x, x))
        at = self.put(np.array([1.5], "f4"))
        self.same(af.approx2(a, at, at), x[1:3, 1:3].mean())
        self.same(af.approx2_uniform(a, at, 0, 0.0, 3.0, at, 1, 0.0, 3.0), x[:2, :2].mean())
        self.same(af.fft3(a, 16, 8, 2), np.fft.fftn(x[..., None], (16, 8, 2), (0, 1, 2)))
        self.same(af.moments(a, af.MOMENT.M00), x.sum())
        self.same(af.match_template(a, a[2:5, 1:4])[2, 1], 0)
        square = square_on_black()
        self.same(
            af.confidenceCC(
                self.put(square),
                self.put(np.array([40], "u4")),
                self.put(np.array([45], "u4")),
                1,
                2,
                2,
                9.0,
            ),
            9 * (square > 0),
        )

    def test_features(self):
        corners = np.array([[35, 30], [69, 30], [35, 59], [69, 59]])
        square = self.put(square_on_black())
        # SUSAN has x and y the other way round.
        for found in af.harris(square), af.susan(square.T), af.fast(square, non_max=False):
            places = np.stack([self.get(found.get_xpos()), self.get(found.get_ypos())], 1)
            self.assertEqual(found.num_features().value, len(places))
            # The package has released the array that it was lent.
            self.same(found.get_xpos(), places[:, 0])
            gaps = abs(places[:, None] - corners).max(2)
            self.assertLess(max(gaps.min(0).max(), gaps.min(1).max()), 4)
        for detector, length in (af.orb, 8), (af.sift, 128), (af.gloh, 272):
            found, descriptors = detector(self.put(blobs()))
            self.assertEqual(descriptors.shape, (length, found.num_features().value))

    def test_array_files(self):
        x, a = self.pair(4, 3)
        path = self.path("arrays")
        af.save_array("first", a, path)
        self.assertEqual(af.save_array("second", a * 2, path, append=True), 1)
        self.same((af.read_array(path, index=0), af.read_array(path, key="second")), (x, 2 * x))

    def test_pointers(self):
        x, a = self.pair(4, 3)
        pointer = a.device_ptr()
        self.assertTrue(af.is_locked_array(a))
        self.same(af.Array(pointer, (12,), af.Dtype.f32, is_device=True), x.ravel("F"))
        af.unlock_array(a)
        for allocate, free in (
            (af.alloc_device, af.free_device),
            (af.alloc_host, af.free_host),
            (af.alloc_pinned, af.free_pinned),
        ):
            free(allocate(1000))
        self.assertEqual((a[1:, 1:].offset(), a[1:, 1:].strides()), (5, (1, 4)))
        self.assertGreater(af.timeit(lambda: a + 1), 0)

    def test_a_window_draws_its_frames(self):
        frames = Path(self.path("frames"))
        x = af.range(10)
        with patch.dict(os.environ, KILN_FRAMES=str(frames)):
            window = af.Window(400, 300, "Kiln")
        window.grid(2, 3)
        window[0, 0].image(af.randu(8, 8), b"image")
        window[0, 1].plot(x, x * x)
        window[0, 2].scatter(x, x * x)
        window[1, 0].hist(x, 0, 9)
        window[1, 1].surface(x, x, af.randu(10, 10))
        window[1, 2].plot(x, x, x)
        window.show()
        (frame,) = frames.rglob("*.png")
        picture = self.get(af.load_image(str(frame)))
        self.assertEqual(picture.shape, (300, 400))
        self.assertGreater(picture.reshape(2, 150, 4, 100).std((1, 3)).min(), 0)
