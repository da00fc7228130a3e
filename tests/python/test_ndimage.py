"""kiln.ndimage and kiln.signal, against SciPy's."""

import ast
import itertools
import unittest
import warnings

import numpy as np
import scipy.ndimage
import scipy.signal

import kiln
from support import assert_same

RANDOM = np.random.default_rng(0)
MODES = ("reflect", "constant", "nearest", "mirror", "wrap")
GRID_MODES = (*MODES, "grid-constant", "grid-wrap")
TYPES = ("float64", "float32", "uint8")
# These take the type under test.
SIGNALS = {"v": (41,), "m": (17, 19), "t": (5, 6, 7), "s": (2, 3), "e": (0, 4)}
SIGNALS = {name: RANDOM.uniform(0, 40, shape) for name, shape in SIGNALS.items()}
FIXED = {
    "w": RANDOM.normal(size=(3, 4)),
    "big": RANDOM.normal(size=(7, 6)) * (RANDOM.random((7, 6)) < 0.8),
    "spots": RANDOM.random((3, 4)) < 0.6,
    "b": RANDOM.random((17, 19)) < 0.6,
    "c": RANDOM.random((5, 6, 7)) < 0.35,
    "k": RANDOM.integers(0, 6, (17, 19)),
    "points": RANDOM.uniform(-25, 45, (2, 9, 11)),
    "sos": scipy.signal.butter(5, 0.3, output="sos"),
}
FIXED["num"], FIXED["den"] = scipy.signal.butter(3, 0.2)


def calls_of(table):
    lines = ",".join(table.strip().splitlines())
    return [ast.unparse(item) for item in ast.parse(f"[{lines}]", mode="eval").body.elts]


def assert_like(got, wanted):
    if isinstance(wanted, tuple | list):
        assert type(got) is type(wanted), got
        for part, wanted_part in zip(got, wanted, strict=True):
            assert_like(part, wanted_part)
    elif isinstance(got, kiln.Array):
        size = np.abs(np.nan_to_num(np.asarray(wanted, complex))).max(initial=1)
        assert_same(got, wanted, 32 if got.dtype.char in "fF" else 2000, size)
    else:
        assert got == wanted or np.isclose(got, wanted, 1e-6, equal_nan=True), (got, wanted)


class Calls(unittest.TestCase):
    """Commas or new lines part a table's calls, which name `SIGNALS`, `FIXED` and `mode`."""

    family = "ndimage"

    def evaluate(self, library, code, arrays, mode=None):
        given = {
            name: x.copy() if library is scipy else kiln.asarray(x)
            for name, x in arrays.items()
            if name in code
        }
        names = {
            **vars(getattr(library, self.family)),
            **given,
            "mode": mode,
            "np": np,
            "on_host": FIXED,
        }
        with warnings.catch_warnings(action="ignore"):
            return eval(code, names)

    def check(self, table, dtypes=TYPES, modes=MODES):
        for code in calls_of(table):
            cases = [(dtypes[0], mode) for mode in (modes[1:] if "mode" in code else ())]
            for dtype, mode in [*itertools.product(dtypes, modes[:1]), *cases]:
                arrays = FIXED | {name: x.astype(dtype) for name, x in SIGNALS.items()}
                with self.subTest(code, dtype=dtype, mode=mode):
                    assert_like(
                        *(self.evaluate(each, code, arrays, mode) for each in (kiln, scipy))
                    )

    def check_errors(self, table):
        for code in calls_of(table):
            with self.subTest(code):
                with self.assertRaises(Exception) as caught:
                    self.evaluate(scipy, code, FIXED | SIGNALS)
                self.assertRaises(
                    type(caught.exception), self.evaluate, kiln, code, FIXED | SIGNALS
                )

    def check_gradients(self, name, table):
        """With respect to one array, against SciPy's central difference along one direction."""
        arrays = FIXED | SIGNALS
        direction = np.random.default_rng(1).normal(size=arrays[name].shape) * 1e-7
        for code in calls_of(table):

            def total(x, library=kiln, code=code):
                return np.sin(self.evaluate(library, code, arrays | {name: x}) / 9).sum()

            with self.subTest(code):
                slopes = np.asarray(kiln.grad(total)(kiln.asarray(arrays[name])))
                ahead, behind = (
                    total(arrays[name] + step, scipy) for step in (direction, -direction)
                )
                np.testing.assert_allclose((slopes * direction).sum(), (ahead - behind) / 2, 1e-4)


class Images(Calls):
    def test_weighted_sums(self):
        self.check("""
        correlate(m, w, mode=mode, cval=2.5), convolve(s, big, None, mode, 1, (1, -2))
        convolve(m, on_host["w"], origin=(-1, 1)), correlate(t, on_host["w"], axes=(0, 2))
        correlate(t, w, origin=(1, 0), axes=(2, 1)), convolve(m, [[1, 2], [0, -1]], "float64")
        correlate(m, w * 1j + 1), convolve1d(m, [1j, 2]), correlate(e, w), correlate(m, big * 0)
        correlate1d(t, [1, 2, -4, 0.5], 1, mode=mode, origin=-2), convolve1d(v, w[0], origin=1)
        gaussian_filter(m, 1.3, mode=mode), gaussian_filter(m * 0 + 100, 5), gaussian_filter(e, 1)
        gaussian_filter(t, (1, 0, 2), (1, 0, 2), "float64", ("wrap", "nearest", "mirror"))
        gaussian_filter(t, 2, radius=(1, 3), axes=(2, 0)), gaussian_filter1d(v, 2, order=3)
        gaussian_filter(m, 1, output=m), gaussian_laplace(m, 1.5, truncate=2), laplace(t, mode=mode)
        gaussian_filter1d(v, 2, radius=k.max()), sobel(np.tile(m, (6, 5)))
        gaussian_gradient_magnitude(t, 1, "float64", axes=(0, 1))
        sobel(t, 1), prewitt(m, 0, "int16")
        generic_gradient_magnitude(m, sobel, "float64"), uniform_filter(m, (3, 4), origin=(1, -1))
        uniform_filter1d(v, 39, mode=mode, cval=3)
        uniform_filter(t, 10, axes=(1,)), uniform_filter(e)
        """)

    def test_ranks(self):
        self.check("""
        minimum_filter(m, (3, 12), mode=mode, cval=9), maximum_filter(t, 2, origin=(0, -1, 0))
        maximum_filter(m, footprint=spots, mode=mode), minimum_filter(m, footprint=big != 0)
        minimum_filter1d(v, 37, origin=5), maximum_filter1d(m, 4, 0), maximum_filter(b, 2)
        median_filter(m, 3, mode=mode, cval=20), median_filter(t, 2), median_filter(m, 10)
        median_filter(v, 5, origin=1), median_filter(e, 3), median_filter(t, 3, axes=(0, 2))
        rank_filter(m, -2, footprint=spots, origin=(1, -1)), percentile_filter(m, 30, 4)
        maximum_filter(m, 3, mode="constant", cval=-1)
        percentile_filter(m, 100, 3), generic_filter(s, np.ptp, footprint=spots)
        """)

    def test_grey_morphology(self):
        self.check("""
        grey_erosion(m, (2, 3)), grey_dilation(m, (2, 3))
        grey_dilation(m, footprint=spots, origin=-1)
        grey_erosion(m + 9, structure=k[:3, :4], mode=mode)
        grey_dilation(m, None, big != 0, k[:7, :6])
        grey_opening(t, 3), grey_closing(m, footprint=spots), morphological_gradient(m, 3)
        morphological_laplace(m, 2), white_tophat(m, 4), black_tophat(m, 3), white_tophat(b, 2)
        """)

    def test_binary_morphology(self):
        self.check("""
        binary_erosion(b), binary_dilation(c, iterations=2)
        binary_erosion(k, spots, border_value=1)
        binary_dilation(~b, spots, origin=(1, -1)), binary_dilation(~b, None, 2, k > 1)
        binary_opening(b, np.ones((2, 2))), binary_closing(c, axes=(0, 2)), binary_fill_holes(b)
        binary_fill_holes(~c), binary_fill_holes(b, spots), binary_fill_holes(b, np.ones((3, 3)))
        binary_propagation(k == 0, mask=b), binary_erosion(k, None, -1, b), binary_hit_or_miss(~b)
        binary_hit_or_miss(b, [[1, 1]], [[0], [0], [1]]), binary_erosion(b, output=k)
        binary_erosion(b, spots & False), binary_dilation(b, big != 0), binary_dilation(v > 30)
        generate_binary_structure(3, 2), iterate_structure(spots, 3), binary_fill_holes(e)
        """, TYPES[:1])  # fmt: skip

    def test_labels(self):
        self.check("""
        label(b), label(~b, np.ones((3, 3))), label(b, np.eye(3)), label(c), label(v > 20), label(e)
        label(c, generate_binary_structure(3, 3), "uint8")
        label(b, output=k), label(b, np.zeros((3, 3)))
        find_objects(label(c)[0]), find_objects(k * 2), find_objects(k, 2), find_objects(k * 0)
        distance_transform_edt(k)
        distance_transform_edt(~c, (1, 2.5, 0.3)), distance_transform_edt(v > 5)
        distance_transform_edt(m > 1, (1, np.pi), False, True)
        """, TYPES[:1])  # fmt: skip

    def test_measurements(self):
        names = "sum_labels mean variance standard_deviation minimum maximum center_of_mass"
        for groups in (
            "",
            ", k",
            ", k, 2",
            ", k, [3, 1, 9, 3]",
            ", k - 2, [-1, 2]",
            ", k[0] / 2, [0.5, 1]",
        ):
            self.check(
                "\n".join(f"{name}(m{groups})" for name in names.split()), ("float64", "int32")
            )
            self.check(f"extrema(m{groups}), maximum_position(m{groups})", TYPES[:1])
        self.check("""
        sum_labels(m, k, []), median(m), median(m, k, 2), median(m, k, [4, 1])
        minimum_position(t)
        mean(m, k, [[1], [2]])
        histogram(m, 0, 30, 4, k, 1), labeled_comprehension(m, k, [1, 9], np.ptp, float, -1)
        """, ("float64", "int32"))  # fmt: skip

    def test_interpolation(self):
        for order in (0, 1, 3):
            self.check(f"""
            map_coordinates(m, points, None, {order}, mode, 1.5), shift(v, 3.5, None, {order}, mode)
            zoom(m, (1.7, 0.6), order={order}, mode=mode, grid_mode=True)
            zoom(t, 1.3, order={order})
            rotate(m, 33, order={order}), shift(m, (2, -0.25), order={order})
            """, modes=GRID_MODES)  # fmt: skip
        self.check("""
        shift(v, 1.2, order=2), shift(v, -1.2, order=4), shift(v, 0.3, order=5), rotate(m, -90)
        rotate(t, 200, (0, 2), False), affine_transform(m, w[:2, :2], (9, 3), (8, 9), mode="mirror")
        affine_transform(t, np.vstack([np.eye(3, 4) + on_host["w"] / 9, [0, 0, 0, 1]]), order=1)
        affine_transform(m, [0.7, 1.1], 0.3), map_coordinates(v, [[0, 7.5, 40]], prefilter=False)
        spline_filter(m), spline_filter1d(m, 5, 0, mode="grid-wrap")
        zoom(m + 1j, 2), zoom(s[:1], 3)
        """)

    def test_mistakes(self):
        self.check_errors("""
        correlate(m, v), correlate(m, w, origin=2), correlate1d(m, []), convolve(m, w, mode="edge")
        gaussian_filter(m, (1, 2, 3)), gaussian_filter(m, 1, -1), gaussian_filter(m, 1, output=t)
        sobel(m, 2), minimum_filter(m), median_filter(m + 1j, 3), rank_filter(m, 9, 3), label(b, w)
        minimum_filter(m, footprint=w * 0), percentile_filter(m, 101, 3), label(b, [1, 1, 1])
        binary_erosion(b, mask=c), binary_dilation(b, iterations=1.5), zoom(m, 2, order=6)
        map_coordinates(t, points), affine_transform(m, w), rotate(v, 9), grey_erosion(m)
        uniform_filter(m, 3, axes=(0, 0)), maximum(m, k, 9), find_objects(m)
        """)

    def test_gradients(self):
        self.check_gradients("m", """
        gaussian_filter(m, 1), convolve(m, big, mode="mirror"), uniform_filter(m, 11), zoom(m, 1.5)
        maximum_filter(m, 3), rotate(m, 20, order=1), mean(m, k, [1, 2])
        """)  # fmt: skip
        self.check_gradients("w", "correlate(m, w), affine_transform(m, w[:2, :3], mode='mirror')")
        self.check_gradients("points", "map_coordinates(m, points, mode='grid-wrap')")


class Signals(Calls):
    family = "signal"

    def test_convolutions(self):
        self.check("""
        convolve(m, s, mode), convolve(s, m, mode), convolve(t, t[:3, :3, :1], mode, "fft")
        convolve(m, m[:12], mode), convolve(v, [1, 2j]), convolve(k, k), convolve(v[0], v[1])
        correlate(m, w * 1j, mode), correlate(v[:6], v, mode), correlate(v, v[:8], mode, "direct")
        correlation_lags(8, 5, mode), correlation_lags(5, 8, mode), correlation_lags(6, 6, mode)
        fftconvolve(m, s, mode), fftconvolve(m, m[:1, :4], mode, 1), oaconvolve(v, v[:4], mode)
        fftconvolve(t[:, :1], t[:2], mode, 0), convolve2d(m, s, mode), correlate2d(m, s, mode)
        convolve2d(s, m, mode), correlate2d(s, m, mode), correlate2d(m, w * 1j, mode, "symm")
        convolve2d(m, w, mode, "wrap"), convolve2d(m, s, mode, fillvalue=3)
        """, ("float64", "float32", "int32"), ("full", "same", "valid"))  # fmt: skip

    def test_a_long_line_goes_in_blocks(self):
        x, taps = RANDOM.integers(-99, 99, (2, 9001)), RANDOM.integers(-99, 99, (2, 130))
        for mode in ("full", "same", "valid"):
            wanted = [np.convolve(*pair, mode) for pair in zip(x, taps, strict=True)]
            assert_same(kiln.signal.convolve(x[0], taps[0], mode, "fft"), wanted[0])
            assert_like(kiln.signal.fftconvolve(x, taps * 1j, mode, 1), 1j * np.array(wanted))

    def test_recursive_filters(self):
        self.check("""
        lfilter(num, den, v), lfilter(num, 2, m, 0)
        lfilter([1], [2, -1j], t, 1), lfilter(num, den, e)
        lfilter(num, den, m, 0, m[:3])
        lfilter(num, den[:2], s[:, :2], zi=s), lfilter(num, 1, v, zi=v[:3])
        lfilter(s[0], s[1] / 99 + [1, 0, 0], v), lfilter_zi(num, den), lfilter_zi([1, 2, 3], [2, 1])
        lfiltic(num, den, v[:2], v[3:9]), lfiltic(num, den, v[:5]), filtfilt(num, den, m, 0)
        filtfilt(num, den, v, padtype="even", padlen=5), filtfilt(num, 1, v, padtype=None)
        sosfilt(sos, m, 0), sosfilt(sos, s, zi=t[:3, :2, :2]), sosfilt_zi(sos), sosfiltfilt(sos, v)
        sosfiltfilt(sos, m, padtype="constant", padlen=3)
        """, ("float64", "int32"))  # fmt: skip

    def test_butterworths_filters(self):
        for order in (1, 2, 5, 6):
            self.check(f"""
            butter({order}, 0.2, output=mode), butter({order}, 70, "high", output=mode, fs=200)
            butter({order}, [0.1, 0.3], "band", output=mode), butter({order}, 9, "hp", True)
            butter({order}, (0.05, 0.8), "bandpass", output=mode)
            butter({order}, [0.2, 0.3], "stop", output=mode), butter({order}, [3, 40], "bs", True)
            """, TYPES[:1], ("ba", "sos"))  # fmt: skip
        self.check("butter(3, 0.4, output='zpk')", TYPES[:1])

    def test_smoothing_and_spectra(self):
        self.check("""
        savgol_filter(v, 7, 2, mode=mode, cval=3), savgol_filter(m, 6, 3, 1, 0.3, 0, mode)
        savgol_filter(v, 15, 4, 2), savgol_filter(v, 5, 1, 2), savgol_filter(v, 1, 0)
        detrend(v), detrend(m, 0, bp=[4, 5]), detrend(t, 1, "constant"), hilbert(v)
        hilbert(m, 12, 0), hilbert(v, 50)
        """, ("float64", "float32"), ("interp", "mirror", "constant"))  # fmt: skip
        self.check("""
        get_window("hann", 8), get_window(("kaiser", 3), 7, False), get_window("boxcar", 3)
        get_window("hamming_symmetric", 6), get_window("blackman", 1), get_window("bartlett", 5)
        welch(v, 9, nperseg=8), welch(v), welch(m, 2, "hamming", 7, 2, 10, "linear", axis=0)
        welch(v, 1, [1, 2, 1], scaling="spectrum", average="median"), welch(v * 1j + 1, nperseg=9)
        welch(v, nperseg=10, detrend=False, return_onesided=False, average="median")
        periodogram(v, 5), periodogram(m, nfft=8, axis=0), periodogram(v, 1, "hann", 64)
        """, ("float64", "int32"))  # fmt: skip

    @unittest.skipIf(kiln._core.is_strict(), "nothing may run on the host")
    def test_scipy_stands_in_for_what_is_missing(self):
        v = SIGNALS["v"]
        with self.assertWarns(kiln.exceptions.HostWarning):
            assert_same(kiln.signal.find_peaks(kiln.asarray(v))[0], scipy.signal.find_peaks(v)[0])
        self.check("get_window(('tukey', 0.3), 9)", TYPES[:1])
        self.assertFalse(hasattr(kiln.signal, "nothing"))

    def test_medians(self):
        self.check("medfilt(v), medfilt(t, (3, 1, 5)), medfilt2d(m, [3, 5])")

    def test_mistakes(self):
        self.check_errors("""
        convolve(v, m), convolve(v, v, "some"), convolve(m, m.T, "valid"), convolve2d(v, v)
        convolve2d(m, w, "same", "edge"), lfilter(num, [0, 1], v), lfilter(num, den, v, zi=v)
        filtfilt(num, den, v[:9]), sosfilt(sos * 2, v), sosfilt(sos, v, zi=s), medfilt(v, 4)
        butter(2, 1), butter(2, 0.1, "band"), savgol_filter(v, 3, 3), welch(v, 1, "hann", 8, 8)
        """)

    def test_gradients(self):
        self.check_gradients("v", "lfilter(num, den, v), sosfiltfilt(sos, v), fftconvolve(v, v)")
        self.check_gradients("v", "savgol_filter(v, 5, 2), welch(v, nperseg=8)[1] / 99")
        self.check_gradients("den", "lfilter(num, den, m), filtfilt(num, den, v)")
