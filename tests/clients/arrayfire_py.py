"""PyPI's `arrayfire-py`, against NumPy."""

import unittest

import arrayfire as af
import numpy as np

from both_packages import Both, blobs, convolved, square_on_black

TYPES = {
    np.dtype(name): getattr(af, name)
    for name in [
        "bool",
        "uint8",
        "int16",
        "uint16",
        "int32",
        "uint32",
        "int64",
        "uint64",
        "float16",
        "float32",
        "float64",
    ]
}
TYPES |= {np.dtype("c8"): af.c32, np.dtype("c16"): af.c64}


class ArrayfirePy(Both, unittest.TestCase):
    axis = "axis"
    MatProp = af.MatProp

    def put(self, x):
        columns = np.asfortranarray(x)
        return af.Array(columns.ctypes.data, TYPES[x.dtype], x.shape)

    def get(self, a):
        dtype = next(key for key, value in TYPES.items() if value == a.dtype)
        return np.frombuffer(a.to_ctype_array(), dtype).reshape(a.shape, order="F")

    def test_backends(self):
        self.addCleanup(af.set_backend, af.get_backend().backend_type)
        af.set_backend(af.BackendType.cpu)
        self.assertEqual(af.device_info()["backend"], "CPU")
        self.assertEqual((af.get_device(), af.get_device_count()), (0, 1))
        self.assertTrue(af.get_dbl_support() and af.get_half_support())
        x, a = self.pair(8)
        self.same(a + 1, x + 1)

    def test_making_arrays(self):
        self.same(af.constant(1 - 2j, (2, 3), af.c32), np.full((2, 3), 1 - 2j))
        self.assertEqual(af.constant(-(2**60) - 1, (1,), af.s64).scalar(), -(2**60) - 1)
        self.assertEqual(af.constant(2**63 + 1, (1,), af.u64).scalar(), 2**63 + 1)
        self.same((af.identity((3, 4)), af.range((2, 3), axis=1)), (np.eye(3, 4), [[0, 1, 2]] * 2))
        self.same((af.zeros((2, 3)), af.ones((4,))), (np.zeros((2, 3)), np.ones(4)))
        self.same(af.iota((3,), tile_shape=(2,)), [0, 1, 2, 0, 1, 2])
        self.assertEqual(af.Array([1, 2, 3]).to_list(), [1, 2, 3])
        self.assertTrue(af.Array().is_empty())
        x, a = self.pair(3, 4)
        self.same(af.cast(a, af.f16), x.astype("f2"))
        self.assertIn(f"{x[2, 3]:.4f}", repr(a))

    def test_the_array_api_namespace(self):
        from arrayfire import array_api as xp

        x = xp.asarray([1.0, 2.0, 3.0])
        self.assertRegex(repr(xp.add(x * x, xp.sqrt(x + x))), r"2\.4142\s+6\.0000\s+11\.4495")

    def test_random_numbers(self):
        uniform, normal = self.get(af.randu((100_000,))), self.get(af.randn((100_000,)))
        self.same((uniform.mean(), uniform.var()), (1 / 2, 1 / 12), 0.01)
        self.same((normal.mean(), normal.var()), (0, 1), 0.02)
        x, y = af.randu(1_000_000), af.randu(1_000_000)
        self.same(4 * af.count(x * x + y * y < 1) / 1_000_000, np.pi, 0.01)

    def test_shapes_and_choices(self):
        x, a = self.pair(4, 6)
        self.same((af.moddims(a, (3, 8)), a.reshape((3, 8))), [x.reshape(3, 8, order="F")] * 2)
        self.same(
            (af.tile(a, (2, 3)), af.shift(a, (1, -2))),
            (np.tile(x, (2, 3)), np.roll(x, (1, -2), (0, 1))),
        )
        self.same(af.select(a, -1.0, a > 0.5), np.where(x > 0.5, x, -1))
        self.same(af.select(2.0, a, a > 0.5), np.where(x > 0.5, 2, x))
        self.same(af.logical_and(a > 0.3, af.logical_not(a > 0.6)), (x > 0.3) & (x <= 0.6))
        af.replace(a, -a, a > 0.5)
        self.same(a, np.where(x > 0.5, x, -x))

    def test_keys(self):
        x, a = self.pair(6)
        keys = self.put(np.array([1, 1, 4, 4, 4, 2], "i4"))
        runs = np.split(x, [2, 5])
        self.same(af.max(a, axis=0, keys=keys), ([1, 4, 2], [run.max() for run in runs]))
        self.same(af.count(a, axis=0, keys=keys), ([1, 4, 2], [2, 3, 1]))
        self.same(af.scan(a, keys), np.concatenate([run.cumsum() for run in runs]))
        self.same(af.sort(a, is_index_array=True), (np.sort(x), x.argsort()))
        self.same(af.sort(a * 2, keys=a), (np.sort(x), 2 * np.sort(x)))
        self.same(
            af.max(a, axis=0, ragged_len=self.put(np.array([3], "u4"))),
            (x[:3].max(), x[:3].argmax()),
        )
        self.same(af.var(a, bias=af.VarianceBias.SAMPLE), x.var(ddof=1))
        a[1] = float("nan")
        self.same(af.sum(a, nan_value=10), x.sum() - x[1] + 10)

    def test_work_in_place(self):
        z, c = self.pair(4, 4, dtype="c16")
        af.fft2(c, scale=1.0, inplace=True)
        self.same(c, np.fft.fft2(z))
        x, a = self.pair(4, 4, dtype="f8")
        y, b = self.pair(4, 2, dtype="f8")
        self.same(af.gemm(a, b, alpha=2.0, beta=3.0, accum=b.copy()), 2 * x @ y + 3 * y)
        pivots = af.lu(a, inplace=True)
        self.same(af.solve(a, b, pivot=pivots), np.linalg.solve(x, y))

    def test_functions_with_many_arguments(self):
        """Those after the sixth travel on the stack, where a wrong width shows."""
        x, a = self.pair(8, 6)
        tiles = x.reshape(4, 2, 2, 3).transpose(1, 3, 0, 2).reshape(6, 8, order="F")
        self.same(af.wrap(self.put(tiles), (8, 6), (2, 3), (2, 3), padding=(0, 0)), x)
        k, kernel = self.pair(3, 3)
        output = af.convolve2_nn(a, kernel)
        self.same(output, convolved(x, k))
        gradient = af.convolve2_gradient_nn(
            a, a, kernel, output, padding=(1, 1), grad_type=af.ConvGradient.DATA
        )
        self.same(gradient, convolved(x, np.flip(k)))
        self.same(af.resize(a, (16, 12), method=af.Interp.LOWER), x.repeat(2, 0).repeat(2, 1))
        self.same(af.translate(a, (2, 1), output_size=(8, 6)), np.pad(x[2:, 1:], ((0, 2), (0, 1))))
        self.same(af.scale(a, (1, 1)), x)
        self.same(af.skew(a, (0, 0)), x)
        at = self.put(np.array([1.5], "f4"))
        self.same(af.approx2(a, (at, at)), x[1:3, 1:3].mean())
        self.same(
            af.fft3(a, output_size=(16, 8, 2)), np.fft.fftn(x[..., None], (16, 8, 2), (0, 1, 2))
        )
        square = square_on_black()
        self.same(
            af.confidence_cc(
                self.put(square),
                (self.put(np.array([40], "u4")), self.put(np.array([45], "u4"))),
                1,
                2,
                2,
                9.0,
            ),
            9 * (square > 0),
        )

    def test_features(self):
        corners = np.array([[35, 30], [69, 30], [35, 59], [69, 59]])
        found = af.fast(self.put(square_on_black()), non_max=False)
        places = np.stack([self.get(found.x), self.get(found.y)], 1)
        gaps = abs(places[:, None] - corners).max(2)
        self.assertLess(max(gaps.min(0).max(), gaps.min(1).max()), 4)
        # The package has released the array that it was lent.
        self.same(found.x, places[:, 0])
        for detector, length in (af.orb, 8), (af.sift, 128), (af.gloh, 272):
            found, descriptors = detector(self.put(blobs()))
            self.assertEqual(descriptors.shape, (length, found.num_features))

    def test_array_files(self):
        x, a = self.pair(4, 3)
        path = self.path("arrays")
        af.save_array(a, path, "first")
        self.assertEqual(af.save_array(a * 2, path, "second", to_append=True), 1)
        self.same((af.read_array(path, key="first"), af.read_array(path, index=1)), (x, 2 * x))

    def test_pointers(self):
        _, a = self.pair(4, 3)
        a.lock_array()
        self.assertTrue(a.is_locked_array)
        a.unlock_array()
        self.assertFalse(a.is_locked_array)
        for allocate, free in (
            (af.alloc_device, af.free_device),
            (af.alloc_host, af.free_host),
            (af.alloc_pinned, af.free_pinned),
        ):
            free(allocate(1000))
        self.assertEqual((a[1:, 1:].offset, a[1:, 1:].strides), (5, (1, 4)))
        self.assertEqual(af.get_mem_step_size(), 1024)
