"""DLPack with NumPy, NumPy's protocols, pickling and printing."""

import copy
import ctypes
import pickle
import unittest
import unittest.mock
import warnings
import weakref

import numpy as np
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import ALL, arrays, assert_same, converted, filled, launches_of, shapes, uses_host


def address(x):
    return np.from_dlpack(x, copy=False).__array_interface__["data"][0]


def flags(capsule):
    """Those of a versioned capsule: 1 for read-only, and 2 for copied."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.c_uint64.from_address(pointer(capsule, b"dltensor_versioned") + 24).value


class Producer:
    """Another library's array, which says that it is on this kind of device."""

    def __init__(self, kind, export):
        self.__dlpack_device__ = lambda: (kind, 0)
        self.export = export

    def __dlpack__(self, **options):
        return self.export(**options)


@st.composite
def views(draw, shape):
    order = draw(st.permutations(range(len(shape))))
    key = draw(hnp.basic_indices(tuple(shape[axis] for axis in order), allow_ellipsis=False))
    return lambda x: x.transpose(order)[*(key if type(key) is tuple else (key,)), ...]


class DLPack(unittest.TestCase):
    @given(st.data(), arrays([*ALL, "float16"], shapes(max_dims=4, max_side=9)))
    def test_numpys_memory_is_shared_whatever_its_strides(self, data, whole):
        theirs = data.draw(views(whole.shape))(whole)
        ours = kiln.from_dlpack(theirs)
        assert_same(ours, theirs)
        before, wanted = ours.copy(), theirs.copy()
        theirs[...] = filled(whole.dtype, theirs.shape, 1000)
        assert_same(ours, theirs)
        assert_same(ours.ravel(), theirs.ravel())
        ours[...] = before
        np.testing.assert_array_equal(theirs, wanted)
        if theirs.size > 0:
            self.assertEqual(address(ours), address(theirs))

    @given(st.data(), arrays(ALL, shapes(max_dims=4, max_side=9)))
    def test_kilns_memory_is_shared_whatever_the_view(self, data, wanted):
        view = data.draw(views(wanted.shape))
        whole = kiln.asarray(wanted, device="cpu")
        earlier, original = whole.copy(), wanted.copy()
        theirs = np.from_dlpack(view(whole), copy=False)
        np.testing.assert_array_equal(theirs, view(wanted), strict=True)
        whole[...] = wanted[...] = filled(wanted.dtype, wanted.shape, 1000)
        np.testing.assert_array_equal(theirs, view(wanted))
        later, snapshot = whole.copy(), wanted.copy()
        if theirs.flags.writeable:
            theirs[...] = view(wanted)[...] = 1
        assert_same(whole, wanted)
        assert_same((earlier, later), (original, snapshot))

    def test_lending_copies_nothing_and_ends(self):
        x = kiln.ones(100_000, device="cpu").eval()
        before = kiln.statistics("cpu")
        theirs = np.from_dlpack(x)
        self.assertEqual(kiln.statistics("cpu")["launches"], before["launches"])
        doubled = x * 2
        theirs[0] = 7
        self.assertEqual((float(doubled[0]), float(x[0])), (2, 7))
        del theirs
        before = kiln.statistics("cpu")
        _ = x * 2 + 1
        self.assertEqual(kiln.statistics("cpu")["launches"], before["launches"])

    def test_each_side_keeps_the_memory_alive_and_then_lets_go(self):
        theirs = np.arange(5.0)
        is_alive = weakref.ref(theirs)
        ours = kiln.from_dlpack(theirs)[1:]
        del theirs
        assert_same(ours, np.arange(1.0, 5))
        del ours
        self.assertIsNone(is_alive())

        before = kiln.statistics("cpu")["bytes_in_use"]
        round_trip = kiln.from_dlpack(np.from_dlpack(kiln.arange(5000, device="cpu")))
        kiln.zeros(5000, dtype=int, device="cpu").eval()
        assert_same(round_trip, np.arange(5000))
        del round_trip
        self.assertEqual(kiln.statistics("cpu")["bytes_in_use"], before)

    def test_read_only_memory_stays_so(self):
        ours = kiln.from_dlpack(np.broadcast_to(np.arange(3.0), (2, 3)))
        assert_same(ours @ ours.T, np.full((2, 2), 5.0))
        self.assertRaisesRegex(ValueError, "read-only", ours[0].__setitem__, 0, 1)
        self.assertFalse(np.from_dlpack(ours).flags.writeable)

    def test_a_legacy_capsule_never_has_read_only_memory(self):
        original = np.arange(3.0)
        original.flags.writeable = False
        ours = kiln.from_dlpack(original)
        for version in (None, (0, 8)):
            capsule = ours.__dlpack__(max_version=version)
            theirs = np.from_dlpack(Producer(1, lambda capsule=capsule, **_: capsule))
            np.testing.assert_array_equal(theirs, original)
            self.assertFalse(np.shares_memory(theirs, original))
            with self.assertRaisesRegex(BufferError, "read-only"):
                ours.__dlpack__(max_version=version, copy=False)
        self.assertTrue(np.shares_memory(np.from_dlpack(ours), original))

    def test_a_capsule_says_whether_it_has_a_copy(self):
        x = kiln.arange(6, device="cpu")
        fixed = kiln.from_dlpack(np.broadcast_to(np.arange(3), (2, 3)))
        cases = [(x, None, 0), (x, False, 0), (x, True, 2), (fixed, None, 1), (fixed, True, 2)]
        cases += [(x[::-1], None, 2), (x[::-1], False, 0), (x[2:1:-1], None, 0), (x[:0], True, 2)]
        for array, copies, wanted in cases:
            self.assertEqual(flags(array.__dlpack__(max_version=(1, 0), copy=copies)), wanted)
        anywhere = kiln.arange(3)
        moved = anywhere.__dlpack__(max_version=(1, 0), dl_device=(1, 0))
        self.assertEqual(flags(moved), 0 if anywhere.device.backend == "cpu" else 2)

    @given(st.data(), arrays(ALL, shapes(max_dims=4, max_side=9)))
    def test_strides_are_negative_only_if_a_copy_is_forbidden(self, data, wanted):
        view = data.draw(views(wanted.shape))
        for whole in (kiln.asarray(wanted, device="cpu"), kiln.from_dlpack(wanted)):
            theirs = np.from_dlpack(view(whole))
            np.testing.assert_array_equal(theirs, view(wanted), strict=True)
            self.assertGreaterEqual(min(theirs.strides, default=0), 0)
        if theirs.size > 0:
            self.assertTrue(np.shares_memory(np.asarray(view(whole), copy=False), wanted))

    def test_a_foreign_device_is_asked_for_a_copy_on_the_host(self):
        def export(*, dl_device=None, copy=None, max_version=None, stream=None):
            if dl_device != (1, 0) or copy is False or stream is not None:
                raise BufferError("it is elsewhere")
            return np.arange(4.0).__dlpack__(max_version=max_version)

        for kind in (2, 4, 8, 10, 14):
            for copies in (None, True):
                ours = kiln.from_dlpack(Producer(kind, export), device="cpu", copy=copies)
                self.assertEqual((ours.tolist(), ours.device.backend), ([0, 1, 2, 3], "cpu"))
            with self.assertRaises(BufferError):
                kiln.from_dlpack(Producer(kind, export), device="cpu", copy=False)
        old = Producer(10, lambda stream=None: None)
        self.assertRaisesRegex(BufferError, "type 10", kiln.from_dlpack, old, device="cpu")

    def test_a_producer_is_told_not_to_copy(self):
        flipped = Producer(1, kiln.arange(3, device="cpu")[::-1].__dlpack__)
        kiln.asarray(flipped, copy=False)[0] = 7
        self.assertEqual(kiln.from_dlpack(flipped).tolist(), [7, 1, 0])

    def test_copies(self):
        theirs = np.arange(3)
        copies = [kiln.from_dlpack(theirs, copy=True), kiln.asarray(theirs)]
        shared = kiln.asarray(theirs, copy=False)
        copies += [np.from_dlpack(shared, copy=True), np.asarray(shared)]
        theirs += 1
        for each in copies:
            self.assertEqual(each.tolist(), [0, 1, 2])
        self.assertEqual(shared.tolist(), [1, 2, 3])
        self.assertTrue(np.shares_memory(np.asarray(shared, copy=False), theirs))
        self.assertEqual(np.from_dlpack(kiln.arange(2), device="cpu").tolist(), [0, 1])
        self.assertRaises(BufferError, shared.__dlpack__, dl_device=(10, 0))
        self.assertRaises(ValueError, shared.__dlpack__, stream=5)


CALLS = """
np.sum(x, 0); x.sum(axis=1, keepdims=True); np.prod(x, dtype="f4"); x.mean(1); x.var(ddof=1)
np.std(x, 0); np.min(x); x.max((0, 1)); np.amax(x, 1); x.argmin(0); np.argmax(x); x.any()
np.all(x, 0); np.atleast_2d(x[0])
np.nansum(n, 0); np.nanprod(n); np.nanmean(n, 1); np.nanmin(n, 1); np.nanmax(n); np.median(x, 1)
np.count_nonzero(x, 0); x.cumsum(); np.cumprod(x, 1); np.diff(x, 2); np.diff(x, prepend=0.0)
np.sort(x, None); x.argsort(0, kind="stable"); np.searchsorted(np.sort(x[0]), x); np.isin(i, [1, 2])
np.nonzero(x); np.flatnonzero(x); np.where(x > 0, x, 1); np.where(x > 0); x.take([[0, -1]], 1)
np.take_along_axis(x, x.argsort(1, kind="stable"), 1); np.zeros_like(x, "i1"); np.ones_like(x)
np.full_like(x, 2, shape=(1, 2)); np.tril(x, 1); np.triu(x[0]); np.meshgrid(x[0], i[:, 0]); x.copy()
x.reshape(2, -1); x.reshape((2, 6), order="F"); x.ravel("F"); x.flatten(); x.T; x.transpose(1, 0)
x.swapaxes(0, 1); np.moveaxis(x, 0, -1); x[None].squeeze(); np.expand_dims(x, 1)
np.broadcast_to(x, (2, 3, 4)); np.concatenate([x, np.ones((1, 4))]); np.stack([x, x], -1)
np.vstack([x[0], x]); np.hstack([x, x]); np.flip(x); np.roll(x, (1, 2), (0, 1)); np.tile(x, 2)
x.repeat(2, 0); (x * 1j).imag; np.real(x); x.clip(0, 1); np.clip(i, 0.5, None); np.round(x / 3, 2)
np.isclose(x, n); x.dot(x.T); np.dot(x, 2); np.outer(x, x); np.tensordot(x, x)
x.diagonal(1); x.trace(); np.linalg.pinv(x)
x.astype("i4"); np.linalg.norm(x); np.linalg.norm(x, 1); np.linalg.norm(x, axis=0)
np.linalg.solve(x @ x.T, x); np.linalg.svd(x, compute_uv=False); np.linalg.det(x[:, :3])
np.fft.fft(x, 5, 0); np.fft.rfft2(x); np.fft.irfftn(x * 1j); np.fft.fftshift(x); np.divmod(x, 0.75)
np.add.reduce(x); np.maximum.reduce(x, None); np.multiply.accumulate(x, 1); np.ones(4) * x
np.divide(i, 2, dtype="f4"); np.float32(2) - x; np.ones((2, 3)) @ x; scipy.special.erf(x)
np.percentile(x, [10, 50], axis=0); np.einsum("ij,kj", x, x); np.histogram(x, 3); np.pad(x, 1)
np.unique(i, return_counts=True); np.add.outer(x[0], x[1]); np.gcd(i, 6); np.arange(3, like=x)
np.sum(x, 0, where=x > 0); np.less(i, 0.5, dtype=bool); np.emath.sqrt(x); np.copy(x)
np.lib.stride_tricks.sliding_window_view(x, 2, 1); np.sum(x, keepdims=np._NoValue)
"""
FALLBACKS = """
scipy.special.struve(1, abs(x)); np.polynomial.polynomial.polyval2d(x, x, i)
np.mean(x, dtype=np.longdouble, keepdims=True).astype(float) + x
"""


class Dispatch(unittest.TestCase):
    def results(self, calls):
        x = filled("float64", (3, 4), 1)
        names = {"x": x, "n": np.where(x > 1, np.nan, x), "i": filled("int32", (3, 4), 0)}
        for call in calls.strip().replace("\n", "; ").split("; "):
            with self.subTest(call=call):
                own = {name: converted(kiln, value) for name, value in names.items()}
                modules = {"np": np, "scipy": scipy}
                assert_same(eval(call, modules | own), eval(call, modules | names), 100, 4)

    def test_functions_run_in_kiln(self):
        with unittest.mock.patch("kiln._host.run", side_effect=AssertionError):
            self.results(CALLS)

    @uses_host
    def test_the_rest_run_in_numpy_and_come_back(self):
        with self.assertWarns(kiln.exceptions.HostWarning):
            self.results(FALLBACKS)
            self.assertEqual(np.where(kiln.arange(2), "a", "b").tolist(), ["b", "a"])
            masked = np.add(kiln.ones(2), np.ma.array([1, 2], mask=[0, 1]))
            self.assertEqual(masked.tolist(), [2, None])
            np.put(host := np.zeros(2), kiln.asarray([1]), 5)
            self.assertEqual(host.tolist(), [0, 5])

    def test_ufuncs_stay_lazy(self):
        x = kiln.asarray(np.int16([[1, 2], [3, 4]]))
        for name in ("add", "arcsinh", "divmod", "exp2", "matmul", "power", "erf", "gammaln"):
            ufunc = getattr(np, name, None) or getattr(scipy.special, name)
            count = getattr(ufunc, "nin", 1)
            with self.subTest(name=name), np.errstate(all="ignore"):
                # SciPy's releases differ on the type that small integers give.
                host = np.asarray(x, None if hasattr(np, name) else float)
                assert_same(ufunc(*[x] * count), ufunc(*[host] * count), 32, 1)
        self.assertEqual(launches_of(lambda: np.sum(np.exp(np.sin(x) * 2))), 0)

    @uses_host
    def test_a_namesake_of_numpys_does_its_own_work(self):
        self.enterContext(warnings.catch_warnings(action="ignore"))

        def square(x):
            return x + 1

        def mean(x):
            return x + 1

        x = kiln.asarray([2, 3])
        self.assertEqual(x.__array_ufunc__(square, "__call__", x).tolist(), [3, 4])
        self.assertEqual(x.__array_function__(mean, [kiln.Array], (x,), {}).tolist(), [3, 4])

    def test_nanmean_counts_past_the_range_of_float16(self):
        x = np.full(70_000, 2**-8, np.float16)
        x[0] = np.nan
        assert_same(np.nanmean(kiln.asarray(x)), np.asarray(2**-8, np.float16), 2)

    def test_writes_reach_their_targets(self):
        x, host = kiln.zeros((2, 2)), np.ones((2, 2))
        self.assertIs(np.add(x, 1, out=x), x)
        np.fill_diagonal(x, 5)
        np.add.at(x, ([0, 0], [1, 1]), 1)
        np.cumsum(x, 0, None, x)
        self.assertIs(np.multiply(x, 2, out=x, where=x > 5), x)
        host += x
        assert_same(x, np.array([[5.0, 3], [12, 16]]))
        np.testing.assert_array_equal(host, [[6, 4], [13, 17]])


class Objects(unittest.TestCase):
    @given(arrays(is_tame=False), st.integers(2, pickle.HIGHEST_PROTOCOL))
    def test_pickling(self, x, protocol):
        own = kiln.asarray(x).T
        for twin in (pickle.loads(pickle.dumps(own, protocol)), copy.copy(own), copy.deepcopy(own)):
            assert_same(twin, x.T)
            self.assertEqual(twin.device, own.device)

    def test_functions_and_devices_pickle(self):
        for thing in (kiln.sin, kiln.sum, kiln.asarray, kiln.Array, kiln.default_device()):
            self.assertEqual(pickle.loads(pickle.dumps(thing)), thing)

    def test_printing(self):
        x = kiln.asarray([[1, 2.5], [3, 4]], dtype="float32", device="cpu")
        wanted = "kiln.Array([[1. , 2.5],\n            [3. , 4. ]], dtype=float32)"
        self.assertEqual(repr(x), wanted)
        self.assertEqual(f"{x[0, 1]} {x[0, 1]:.2f} {x[0]}", "2.5 2.50 [1.  2.5]")
        self.assertEqual(repr(x[:0]), "kiln.Array([], shape=(0, 2), dtype=float32)")
        large = np.arange(3000).reshape(2, 50, 30)
        self.assertEqual(str(kiln.asarray(large)), str(large))
        self.assertIn("999999999999]", str(kiln.arange(10**12)))

    def test_as_numbers_and_sequences(self):
        x = kiln.asarray([-3, 2**62 + 1])
        self.assertEqual([int(each) for each in x], [-3, 2**62 + 1])
        self.assertEqual(("abcd"[x[0]], complex(x[0]), len(x), -3 in x), ("b", -3, 2, True))
        self.assertEqual(int(kiln.asarray(2**64 - 1) + 0), 2**64 - 1)
        self.assertEqual((x == None).tolist(), [False, False])  # noqa: E711
        for refusal in (float, hash, lambda x: len(x[0]), lambda x: float(x[0] * 1j)):
            self.assertRaises(TypeError, refusal, x)


class Bools(unittest.TestCase):
    def test_other_bytes_count_as_one(self):
        host = np.array([0, 2, 255, 1], "uint8").view("bool")
        for x in (kiln.asarray(host), kiln.from_dlpack(host)):
            self.assertEqual(x.astype("int32").tolist(), [0, 1, 1, 1])
            self.assertEqual((x + x).astype("int32").tolist(), [0, 1, 1, 1])
        self.assertEqual(int(kiln.asarray(host[1:2]).astype("int32")[0]), 1)
