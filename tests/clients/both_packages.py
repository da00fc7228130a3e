"""What `arrayfire` 3.8 and `arrayfire-py` spell alike, against NumPy.

Both are imported as `arrayfire`, so each has a process of its own. tests/clients/test_clients.py
starts them. docs/guides/languages.md lists the calls left out because a package gets them wrong.
"""

import math
import operator
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import arrayfire as af
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

INTEGERS = ["u1", "i2", "u2", "i4", "u4", "i8", "u8"]
REALS = [*INTEGERS, "f4", "f8"]


def numbers(*shape, dtype="f4", seed=0):
    """Floats from 0.1 to 0.9, or integers from 1 to 9."""
    generator = np.random.default_rng([seed, *shape])
    if np.dtype(dtype).kind in "iu":
        return generator.integers(1, 10, shape).astype(dtype)
    real, imaginary = generator.uniform(0.1, 0.9, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def windows(x, shape, **padding):
    """Each element's neighbourhood, in the last axes."""
    return sliding_window_view(np.pad(x, [(n // 2, n // 2) for n in shape], **padding), shape)


def convolved(x, kernel):
    return (windows(x, kernel.shape) * np.flip(kernel)).sum(tuple(range(x.ndim, 2 * x.ndim)))


def square_on_black():
    image = np.zeros((96, 96), "f4")
    image[30:60, 35:70] = 200
    return image


def blobs():
    return np.kron(numbers(16, 16), np.ones((8, 8), "f4")) * 255


class Both:
    """A subclass is a TestCase with put, get and the enums that the packages name differently."""

    def same(self, actual, expected, tolerance=2e-5):
        if isinstance(actual, tuple):
            for one, other in zip(actual, expected, strict=True):
                self.same(one, other, tolerance)
            return
        actual = np.squeeze(self.get(actual) if isinstance(actual, af.Array) else actual)
        expected = np.squeeze(expected)
        self.assertEqual(actual.shape, expected.shape)
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)

    def pair(self, *shape, **options):
        x = numbers(*shape, **options)
        return x, self.put(x)

    def path(self, name):
        return str(Path(self.enterContext(tempfile.TemporaryDirectory()), name))

    def test_the_libraries_in_use_are_kilns_under_af_path(self):
        self.assertEqual(af.device_info()["backend"].lower(), os.environ["EXPECTED_BACKEND"])
        files = {
            line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()
        }
        folders = {Path(file).parent for file in files if "/libaf" in file or "/libforge" in file}
        self.assertEqual(folders, {Path(os.environ["AF_PATH"], "lib").resolve()})

    def test_every_type_and_rank_comes_back(self):
        for dtype in [*REALS, "c8", "c16", "?"]:
            for shape in (7,), (3, 4), (2, 3, 4), (2, 3, 4, 5):
                x, a = self.pair(*shape, dtype=dtype)
                self.assertEqual(a.shape, shape)
                np.testing.assert_array_equal(self.get(a), x, strict=True)

    def test_maths_functions(self):
        references = {
            "cbrt": np.cbrt,
            "factorial": np.vectorize(lambda v: math.gamma(v + 1)),
            "pow2": np.exp2,
            "round": np.round,
            "trunc": np.trunc,
            "rsqrt": lambda v: v**-0.5,
            "sigmoid": lambda v: 1 / (1 + np.exp(-v)),
            "sign": np.signbit,
            "tgamma": np.vectorize(math.gamma),
            "abs": np.abs,
            "iszero": lambda v: v == 0,
        }
        names = "acos asin asinh atan atanh ceil cos cosh erf erfc exp expm1 floor"
        names += " isinf isnan lgamma log log10 log1p log2 sin sinh sqrt tan tanh"
        references |= {name: np.vectorize(getattr(math, name)) for name in names.split()}
        for dtype, tolerance in ("f4", 2e-5), ("f8", 1e-12):
            x, a = self.pair(5, 3, dtype=dtype)
            y, b = self.pair(5, 3, dtype=dtype, seed=1)
            for name, reference in references.items():
                with self.subTest(name):
                    self.same(getattr(af, name)(a), reference(x), tolerance)
            self.same(af.acosh(a + 1), np.arccosh(x + 1), tolerance)
            self.same(af.atan2(a, b), np.arctan2(x, y), tolerance)
            self.same(af.minof(a, b), np.minimum(x, y))
            self.same(af.maxof(a, b), np.maximum(x, y))
            self.same(af.pow(a, b), x**y, tolerance)
            self.same(af.root(b, a), x ** (1 / y), tolerance)
            self.same(af.mod(a, b), np.fmod(x, y), tolerance)
            self.same(af.rem(a, b), np.vectorize(math.remainder)(x, y), tolerance)

    def test_operators_between_arrays_and_numbers(self):
        for dtype in REALS:
            x, a = self.pair(6, 2, dtype=dtype)
            y, b = self.pair(6, 2, dtype=dtype, seed=1)
            names = ["add", "mul", "mod", "lt", "le", "gt", "ge", "eq", "ne"]
            names += (
                ["and_", "or_", "xor", "lshift", "rshift"]
                if dtype in INTEGERS
                else ["sub", "truediv", "pow"]
            )
            for name in names:
                with self.subTest(name, dtype=dtype):
                    function = getattr(operator, name)
                    self.same(function(a, b), function(x, y))
        x, a = self.pair(6, 2)
        self.same(
            1 - (2 * -a + 0.5) / 4 + 3 / a + a**2 + 2**a,
            1 - (2 * -x + 0.5) / 4 + 3 / x + x**2 + 2**x,
        )
        a += 1
        a *= a
        self.same(a, (x + 1) ** 2)

    def test_complex_numbers(self):
        for dtype in "c8", "c16":
            z, c = self.pair(4, 3, dtype=dtype)
            self.same(
                (af.real(c), af.imag(c), af.abs(c), af.arg(c)),
                (z.real, z.imag, abs(z), np.angle(z)),
            )
            self.same(af.conjg(c) * c + af.exp(c), z.conj() * z + np.exp(z))
            self.same(af.cplx(af.imag(c), af.real(c)), z.imag + 1j * z.real)
            self.same((c.T, c.H), (z.T, z.conj().T))
            self.same(af.sum(c), z.sum())

    def test_indexing(self):
        x, a = self.pair(6, 5, 4)
        for key in (
            np.s_[2, :, :],
            np.s_[1:4, 2:, 3],
            np.s_[::2, :, 1:3],
            np.s_[-1, -3:, :],
            np.s_[::-1, :, :],
            np.s_[:-1, 1:-1, :],
        ):
            with self.subTest(key):
                self.same(a[key], x[key])
        rows = np.array([4, 0, 4, 2], "i4")
        self.same(a[self.put(rows), :, :], x[rows])
        self.same(a[a > 0.5], x.T[x.T > 0.5])
        self.same(af.where(a > 0.5), np.flatnonzero(x.T > 0.5))
        self.same(a[1, 2, 3].scalar(), x[1, 2, 3])

    def test_assignment_leaves_earlier_results_alone(self):
        x, a = self.pair(6, 5)
        y, b = self.pair(2, 5)
        before, pending, copy = x.copy(), a + 1, a.copy()
        a[1:3, :], x[1:3, :] = b, y
        a[:, 4], x[:, 4] = 7, 7
        a[0, 0], x[0, 0] = -1, -1
        a[self.put(np.array([5, 3], "i4")), :], x[[5, 3], :] = b, y
        self.same((a, pending, copy), (x, before + 1, before))
        v, c = self.pair(20)
        c[c < 0.5], v[v < 0.5] = 0, 0
        self.same(c, v)

    def test_rearranging(self):
        x, a = self.pair(4, 4)
        self.same(af.flat(a), x.ravel("F"))
        self.same((af.flip(a), af.transpose(a), af.reorder(a)), (x[::-1], x.T, x.T))
        self.same((af.lower(a), af.upper(a), af.diag(a)), (np.tril(x), np.triu(x), np.diag(x)))
        self.same(af.join(1, a, a + 1, a), np.hstack([x, x + 1, x]))
        self.same(af.lookup(a, self.put(np.array([3, 1], "u4"))), x[[3, 1]])
        self.same(af.pad(a, (1, 2, 0, 0), (3, 0, 0, 0)), np.pad(x, ((1, 3), (2, 0))))

    def test_reductions_and_statistics(self):
        for dtype in "f4", "f8", "i4", "u1":
            x, a = self.pair(9, 4, dtype=dtype)
            references = {
                "sum": np.sum,
                "min": np.min,
                "max": np.max,
                "mean": np.mean,
                "median": np.median,
                "var": np.var,
                "stdev": np.std,
                "count": np.count_nonzero,
                "all_true": np.all,
                "any_true": np.any,
            }
            for name, reference in references.items():
                with self.subTest(name, dtype=dtype):
                    function = getattr(af, name)
                    self.same(function(a), reference(x))
                    self.same(function(a, **{self.axis: 1}), reference(x, axis=1))
        x, a = self.pair(9, 4)
        y, b = self.pair(9, 4, seed=1)
        self.same(af.product(a + 0.5), (x + 0.5).prod())
        self.same(af.imax(a), (x.max(), x.T.argmax()))
        self.same(af.imin(a, **{self.axis: 0}), (x.min(0), x.argmin(0)))
        self.same(af.mean(a, weights=b), np.average(x, weights=y))
        self.same(af.corrcoef(af.flat(a), af.flat(b)), np.corrcoef(x.ravel(), y.ravel())[0, 1])
        self.same(af.cov(a[:, 0], b[:, 0]), np.cov(x[:, 0], y[:, 0], bias=True)[0, 1])

    def test_scans_sorts_and_sets(self):
        x, a = self.pair(30, 3)
        self.same((af.accum(a), af.scan(a)), (x.cumsum(0), x.cumsum(0)))
        self.same((af.diff1(a), af.diff2(a)), (np.diff(x, 1, 0), np.diff(x, 2, 0)))
        self.same(af.sort(a), np.sort(x, 0))
        self.same(af.sort(a, is_ascending=False), -np.sort(-x, 0))
        self.same(af.topk(a, 4), (-np.sort(-x, 0)[:4], np.argsort(-x, 0)[:4]))
        i, first = self.pair(8, dtype="i4")
        j, second = self.pair(6, dtype="i4")
        self.same(af.set_unique(first), np.unique(i))
        self.same(af.set_union(first, second), np.union1d(i, j))
        self.same(af.set_intersect(first, second), np.intersect1d(i, j))

    def test_linear_algebra(self):
        for dtype in "f4", "f8", "c8", "c16":
            x = numbers(5, 5, dtype=dtype) + 3 * np.eye(5, dtype=dtype)
            a = self.put(x)
            y, b = self.pair(5, 3, dtype=dtype)
            self.same(af.matmul(a, b), x @ y)
            self.same(af.matmul(b, a, self.MatProp.TRANS), y.T @ x)
            self.same(af.gemm(a, b, alpha=2.0), 2 * x @ y)
            self.same(af.dot(b[:, 0], b[:, 1]), y[:, 0] @ y[:, 1])
            self.same(af.solve(a, b), np.linalg.solve(x, y))
            self.same((af.inverse(a), af.pinverse(b)), (np.linalg.inv(x), np.linalg.pinv(y)), 1e-4)
            self.same(
                (af.det(a), af.rank(a), af.norm(b)), (np.linalg.det(x), 5, np.linalg.norm(y)), 1e-4
            )
            lower, upper, order = map(self.get, af.lu(a))
            self.same(lower @ upper, x[order])
            self.same(af.matmul(*af.qr(b)[:2]), y)
            self.same(af.svd(b)[1], np.linalg.svd(y)[1])
            factor, status = af.cholesky(af.matmul(a.H, a))
            self.same((factor, status), (np.linalg.cholesky(x.conj().T @ x).conj().T, 0))

    def test_fourier_transforms(self):
        for rank, suffix in enumerate(["", "2", "3"], 1):
            z, c = self.pair(6, 5, 4, dtype="c16")
            axes = tuple(reversed(range(rank)))
            self.same(getattr(af, f"fft{suffix}")(c), np.fft.fftn(z, axes=axes), 1e-11)
            half = getattr(af, f"fft{suffix}_r2c")(af.real(c))
            self.same(half, np.fft.rfftn(z.real, axes=axes), 1e-11)
            self.same(getattr(af, f"fft{suffix}_c2r")(half), z.real, 1e-11)
        self.same(af.ifft(c), np.fft.ifft(z, axis=0), 1e-11)

    def test_convolution_and_filters(self):
        for rank in 1, 2, 3:
            x, a = self.pair(*[9, 8, 7][:rank])
            k, kernel = self.pair(*[3] * rank)
            self.same(getattr(af, f"convolve{rank}")(a, kernel), convolved(x, k))
            self.same(getattr(af, f"fft_convolve{rank}")(a, kernel), convolved(x, k))
        x, a = self.pair(9, 8)
        k, kernel = self.pair(3)
        self.same(af.convolve2_separable(kernel, kernel, a), convolved(x, np.outer(k, k)))
        self.same(af.fir(kernel, a[:, 0]), np.convolve(x[:, 0], k)[:9])
        places = np.array([0.5, 2.25, 7], "f4")
        self.same(af.approx1(a[:, 0], self.put(places)), np.interp(places, range(9), x[:, 0]))
        self.same(
            af.approx1_uniform(a[:, 0], self.put(places), 0, 0.0, 2.0),
            np.interp(places / 2, range(9), x[:, 0]),
        )

    def test_image_filters(self):
        x, a = self.pair(12, 10)
        around = windows(x, (3, 3), mode="edge")
        self.same((af.erode(a), af.minfilt(a)), [around.min((2, 3))] * 2)
        self.same((af.dilate(a), af.maxfilt(a)), [around.max((2, 3))] * 2)
        self.same((af.medfilt(a), af.medfilt2(a)), [np.median(windows(x, (3, 3)), (2, 3))] * 2)
        self.same(af.medfilt1(a), np.median(windows(x, (3, 1)), (2, 3)))
        self.same(af.gradient(a), np.gradient(x))
        self.same(af.sat(a), x.cumsum(0).cumsum(1))
        self.same(af.transform(a, self.put(np.eye(3, 2, dtype="f4"))), x)
        level = np.full((12, 10), 5, "f4")
        self.same(af.bilateral(self.put(level), 1.5, 2.0), level)
        self.same(af.anisotropic_diffusion(a, 0.1, 1.0, 2).shape, x.shape)
        islands = np.array([[1, 0, 1], [1, 0, 1], [0, 0, 0]], "?")
        self.same(af.regions(self.put(islands)), islands * [1, 0, 2])
        edges = np.argwhere(self.get(af.canny(self.put(square_on_black()), 0.1, 0.5)))
        self.same((*edges.min(0), *edges.max(0)), (30, 35, 59, 69), 0.04)

    def test_colours(self):
        x, a = self.pair(5, 4, 3)
        self.same(af.rgb2gray(a), x @ [0.2126, 0.7152, 0.0722])
        self.same(af.gray2rgb(a[:, :, 0]), x[:, :, [0, 0, 0]])
        self.same(af.rgb2hsv(a)[:, :, 2], x.max(2))
        self.same(af.hsv2rgb(af.rgb2hsv(a)), x)
        self.same(af.rgb2ycbcr(a)[:, :, 0], 16 + 219 * x @ [0.299, 0.587, 0.114], 1e-3)

    def test_matching(self):
        x, queries = self.pair(4, 6)
        y, known = self.pair(4, 9)
        distances = ((x[:, :, None] - y[:, None, :]) ** 2).sum(0)
        self.same(af.nearest_neighbour(queries, known), (distances.argmin(1), distances.min(1)))
        i, queries = self.pair(4, 6, dtype="u4")
        j, known = self.pair(4, 9, dtype="u4")
        distances = np.bitwise_count(i[:, :, None] ^ j[:, None, :]).sum(0)
        self.same(af.hamming_matcher(queries, known), (distances.argmin(1), distances.min(1)))

    def test_image_files(self):
        x, a = self.pair(6, 5, 3, dtype="u1")
        path = self.path("picture.png")
        self.assertTrue(af.is_image_io_available() and af.is_lapack_available())
        af.save_image_native(a, path)
        self.same((af.load_image_native(path), af.load_image(path, is_color=True)), (x, x))
        af.save_image(self.put(x.astype("f4") * 20), path)
        self.same(af.load_image(path, is_color=True), x * 20)

    def test_an_error_has_its_message_and_harms_nothing(self):
        x, a = self.pair(2, 3)
        with self.assertRaisesRegex(RuntimeError, "af_matmul: .* 3 columns"):
            af.matmul(a, a)
        with self.assertRaisesRegex(RuntimeError, "device is 99"):
            af.set_device(99)
        with self.assertRaisesRegex(RuntimeError, "picture.png"):
            af.save_image(a, self.path("absent/picture.png"))
        self.same(a + a, 2 * x)

    def test_dropped_arrays_give_their_memory_back(self):
        def in_use():
            return af.device_mem_info()["lock"]["bytes"]

        before = in_use()
        a = self.put(numbers(100_000))
        for _ in range(300):
            a = a * 0.5 + 1
        af.eval(a)
        af.sync()
        self.assertGreaterEqual(in_use() - before, 400_000)
        self.same(af.max(a), 2)
        del a
        af.device_gc()
        self.assertLessEqual(in_use(), before)

    def test_threads(self):
        x, a = self.pair(50, 40)
        with ThreadPoolExecutor(4) as pool:
            totals = list(pool.map(lambda n: af.sum(af.sin(a * n)), range(40)))
        self.same(totals, [np.sin(x * n).sum() for n in range(40)], 1e-3)
