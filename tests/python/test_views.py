"""Which results are views, copies or scalars, and which elements an assignment writes."""

import ctypes
import fractions  # noqa: F401
import mmap
import operator
import os
import pickle
import signal
import threading
import traceback
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.special

import kiln
from kiln import _core
from support import assert_same, converted, filled, launches_of, uses_host
from test_exchange import CALLS, FALLBACKS

MORE_CALLS = """
np.linalg.inv(s); np.linalg.cholesky(s @ s.T); np.linalg.qr(x); np.linalg.svd(x); np.linalg.eigh(s)
np.linalg.slogdet(s); np.linalg.matrix_rank(x); np.linalg.matrix_norm(x); np.linalg.vector_norm(x)
np.linalg.trace(x); np.linalg.diagonal(x); np.median(x); np.take(x, 1); np.dot(x[0], x[0])
np.vecdot(x[0], x[0]); np.nanmean(n); np.count_nonzero(x); np.searchsorted(x[0], 1); np.sort(x)
np.where(x[0, 0] > 0, 1, 2); np.copy(x[0, 0]); x[0, 0].copy(); x[0, 0].astype("f4"); -x[0, 0, ...]
np.zeros_like(x[0, 0]); np.clip(x[0, 0, ...], 0, 1); np.round(x[0, 0, ...], 1); x[0, 0].reshape(1)
np.fft.fft(x, axis=0); np.fft.ifft(x, axis=0); np.fft.irfft(x); x.conj(); x.imag; np.roll(x, 1)
np.diff(x, 0); np.broadcast_arrays(x, x[0])[0]; x[:, [0, 2]]; x[[1], 1:]; x[..., None].sum(-1)
np.split(x, 2, 1); np.hsplit(x, [1]); np.rot90(x, 3); np.rollaxis(x, 1); np.diag(x, 1)
np.atleast_1d(x, i); np.trim_zeros(x[0]); np.einsum("ii->i", s); np.nan_to_num(n, copy=False)
np.meshgrid(x[0], x[1], copy=False, sparse=True); np.lib.stride_tricks.sliding_window_view(x, 2, 1)
"""


def facts(result, inputs):
    """Whether it is a scalar and can be written, what it views, and the order of its elements."""
    if isinstance(result, tuple | list):
        return [facts(part, inputs) for part in result]
    if isinstance(result, kiln.Array):
        if _core.is_scalar(result):
            return "scalar"
        is_writable, strides = not _core.is_read_only(result), _core.place(result)[1]
    elif isinstance(result, np.ndarray):
        is_writable, strides = result.flags.writeable, result.strides
    else:
        return "scalar"
    long = [stride for stride, extent in zip(strides, result.shape, strict=True) if extent > 1]
    viewed = [name for name, x in inputs.items() if np.shares_memory(result, x)]
    return is_writable, viewed, np.argsort(np.abs(long), kind="stable").tolist()


class Results(unittest.TestCase):
    @uses_host
    def test_functions_give_views_copies_and_scalars_where_numpys_do(self):
        calls = "; ".join((CALLS + FALLBACKS + MORE_CALLS).split("\n")).split("; ")
        for order in "CF":
            for call in filter(None, calls):
                x = filled("float64", (3, 4), 1)
                arrays = {"x": x, "n": np.where(x > 1, np.nan, x), "s": x[:, :3] + 5 * np.eye(3)}
                arrays["i"] = filled("int32", (3, 4), 0)
                theirs = {name: array.copy(order) for name, array in arrays.items()}
                own = {name: kiln.asarray(array) for name, array in theirs.items()}
                got, wanted = (
                    facts(eval(call, {"np": np, "scipy": scipy}, names), names)
                    for names in (own, theirs)
                )
                with self.subTest(call=call, order=order):
                    self.assertEqual(got, wanted)

    def test_a_reshape_does_not_depend_on_what_is_still_held(self):
        def work(xp):
            gapped = xp.asarray(np.arange(12.0).reshape(3, 4))[:, :2]
            gapped.reshape(-1)[0] = 99
            turned = xp.asarray(np.arange(12.0).reshape(3, 4)).T
            turned.T.reshape(-1)[1] = 99
            doubled = turned * 2
            doubled.reshape(-1)[2] = 99
            doubled.T.reshape(2, 6)[1, ::2] = -1
            return gapped, turned, doubled, doubled.ravel("K"), doubled.flatten("A")

        assert_same(work(kiln), work(np))

    def test_an_integer_that_kiln_computed_picks_a_view(self):
        x = kiln.zeros((3, 2))
        x[kiln.asarray([1, 5, 2]).argmax()][1:] = 7
        for row in kiln.arange(3):
            line = x[row]
            line += row
        x[kiln.asarray(0)][0] = 9
        self.assertEqual(x.tolist(), [[0, 0], [1, 8], [2, 2]])

    def test_read_only_views_follow_their_base_and_refuse_writes(self):
        x = kiln.zeros((2, 2))
        views = [x.diagonal(), kiln.broadcast_to(x[0], (3, 2)), np.diag(x)]
        views += [np.lib.stride_tricks.sliding_window_view(x.ravel(), 2, writeable=True)]
        x += 1
        for view in views:
            assert_same(view, np.ones(view.shape))
            self.assertRaisesRegex(ValueError, "read-only", view.fill, 0)
            self.assertRaisesRegex(ValueError, "read-only", operator.iadd, view[1:], 1)
            self.assertRaisesRegex(ValueError, "read-only", np.copyto, view, 0)
        self.assertRaisesRegex(ValueError, "read-only", x.imag.fill, 1)

    def test_overlap_with_another_librarys_memory(self):
        host = np.zeros(6)
        evens, odds = kiln.from_dlpack(host[::2]), kiln.from_dlpack(host[1::2])
        self.assertTrue(np.shares_memory(evens, host))
        self.assertTrue(np.may_share_memory(evens, odds))
        self.assertFalse(np.shares_memory(evens, odds))
        self.assertFalse(np.may_share_memory(evens.copy(), host))

    def test_a_view_without_strides_is_not_lent(self):
        base = kiln.asarray(np.arange(6).reshape(2, 3).T, device="cpu")
        flat = base.ravel("K")
        self.assertRaisesRegex(ValueError, "copy", np.from_dlpack, flat)
        self.assertEqual(np.from_dlpack(flat.copy()).tolist(), list(range(6)))


class Scalars(unittest.TestCase):
    def test_updates_make_new_ones(self):
        x = kiln.arange(4)
        for first in (x.sum(), x[3] * 2, x @ x - 8, pickle.loads(pickle.dumps(x.sum()))):
            total = first
            total += 0.5
            total *= kiln.ones(2)
            self.assertEqual((first.item(), total.tolist()), (6, [6.5, 6.5]))

    def test_nothing_writes_through_to_them(self):
        total = kiln.ones(3, device="cpu").sum()
        for refusal in (
            total.fill,
            lambda v: total.__setitem__(..., v),
            lambda v: np.abs(v, total),
        ):
            self.assertRaisesRegex(TypeError, "scalar", refusal, 1)
        for array in (total[...], total[None], total.reshape(1), kiln.asarray(total)):
            array[...] = 0
        np.from_dlpack(total).flat = 0
        self.assertEqual(float(total), 3)

    def test_arrays_without_axes_change_in_place(self):
        x = kiln.zeros(2)
        arrays = [kiln.zeros(()), kiln.asarray(0.0), kiln.full((), x[0]), kiln.asarray(x[0])]
        arrays += [kiln.where(True, x[0], 1), x[:1].copy().reshape(()), arrays[0].copy(), x[1, ...]]
        for array in arrays:
            alias = array
            array += 1
            self.assertEqual(float(alias), 1)
        self.assertEqual(x.tolist(), [0, 1])


class Arguments(unittest.TestCase):
    def check(self, statements, **arrays):
        for statement in statements.strip().replace("\n", "; ").split("; "):
            with self.subTest(statement=statement), np.errstate(all="ignore"):
                own, theirs = (
                    {name: converted(xp, x) for name, x in arrays.items()} for xp in (kiln, np)
                )
                got, wanted = (eval(statement, globals(), names) for names in (own, theirs))
                if isinstance(wanted, np.ndarray):
                    assert_same(got, wanted)
                assert_same(list(own.values()), list(theirs.values()))

    def test_numpy_writes_where_it_is_told(self):
        self.check(
            """
            np.nan_to_num(x.T, copy=False); np.percentile(y, 30, 0, x[1]); np.copyto(dst=x, src=y)
            np.put(x.T, [1, 2], -0.0); np.fill_diagonal(x[::-1], 3); np.putmask(x, y > 0, y)
            np.place(x[:, 1], y[:, 0] != 0, [1, 2]); np.divmod(y, 0.75, x, y); np.modf(y[0], x[2])
            np.apply_along_axis(lambda row: operator.iadd(row, 1), 1, y); np.negative.at(y, (1, 2))
            np.einsum("ij->ji", y[:, 1:], out=x[:, :3]); np.choose([0, 1, 1, 0], y, x[0])
            np.real_if_close(z * 0 + 1).fill(2); np.dsplit(z[None], 2)[1].imag.fill(2)
            """.replace("  ", ""),
            x=filled("float64", (3, 4), 3, is_tame=False),
            y=filled("float64", (3, 4), 1),
            z=filled("complex64", (3, 4), 2),
        )

    @uses_host
    def test_types_of_plain_numbers_lists_and_out(self):
        self.check(
            """
            np.dot(b, 100); np.dot(0.1, h); b.dot([100, 100]); np.clip(b, [200, 0], 300)
            b.clip(200, (300, 400)); np.clip(300, b, None); np.clip(h, [0.1, 1e5], None)
            np.clip(b, np.int64(200), None); np.tensordot(b, 100, 0); np.outer(b, 100)
            np.sum(h, out=f[0, ...]); np.mean(h[:, None] + [0, 0], 0, out=f); np.cumsum(h, out=f)
            np.prod(h, None, None, f[0, ...]); np.add.reduce(h, out=f[0, ...]); np.add(b, b, out=f)
            np.multiply.accumulate(h, out=f); np.var(b, out=f[1, ...]); np.nansum(h, out=f[1, ...])
            np.fmod(b, [0, 3]); np.mean(b[:, None], 0, 'i1'); np.var(b[:, None] + [0], 0, int)
            b == None; None != b; b == "text"; b == fractions.Fraction(200, 2)
            """.replace("  ", ""),
            b=np.int8([100, 20]),
            h=np.float16([6e4, 5e4]),
            f=np.zeros(2),
        )

    def test_what_does_not_fit_is_refused(self):
        small, floats = kiln.ones(2, dtype="int8"), kiln.ones(2)
        self.assertRaises(OverflowError, np.add, small, 300, dtype="int8")
        self.assertRaises(TypeError, np.add, floats, floats, dtype="int8")
        self.assertRaises(ValueError, np.sum, floats, out=floats)
        assert_same(kiln.clip(small, [200, 0], None), np.array([200, 1]))

    def test_nanmean_adds_in_a_type_that_holds_the_total(self):
        assert_same(np.nanmean(kiln.asarray(np.float16([6e4, np.nan, 6e4]))), np.float16(6e4))
        assert_same(np.nanmean(kiln.full(4, 2**62)), np.float64(2**62))


WORKERS, LENGTH = 3, 6000
WRITES = [
    lambda x, mine: x.__setitem__(mine, 1),
    lambda x, mine: x[::-1].__setitem__(mine[::-1], 1),
    lambda x, mine: x.__setitem__(kiln.nonzero(mine), 1),
    lambda x, mine: np.add.at(x, kiln.nonzero(mine), 1),
    lambda x, mine: np.add(x, 1, out=x, where=mine),
    lambda x, mine: np.copyto(x, 1, where=mine),
    lambda x, mine: np.putmask(x, mine, 1),
]


def write_share(x, worker):
    count = WORKERS * len(WRITES) * 6
    labels = kiln.arange(LENGTH, device=x.device) % count
    for turn, label in enumerate(range(worker, count, WORKERS)):
        WRITES[turn % len(WRITES)](x, labels == label)


def forked(work):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        signal.alarm(60)
        try:
            work()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    return child


on_the_cpu = unittest.skipUnless(kiln.default_device().backend == "cpu", "drivers do not fork")


class Concurrency(unittest.TestCase):
    def test_threads_keep_their_disjoint_writes(self):
        for x in (kiln.zeros(LENGTH), kiln.from_dlpack(np.zeros(2 * LENGTH)[::2])):
            with ThreadPoolExecutor(WORKERS) as pool:
                list(pool.map(write_share, [x] * WORKERS, range(WORKERS)))
            assert_same(x, np.ones(LENGTH))

    @on_the_cpu
    def test_processes_keep_theirs(self):
        host = np.frombuffer(mmap.mmap(-1, 8 * LENGTH))
        children = [
            forked(lambda worker=worker: write_share(kiln.from_dlpack(host), worker))
            for worker in range(WORKERS)
        ]
        self.assertEqual([os.waitpid(child, 0)[1] for child in children], [0] * WORKERS)
        np.testing.assert_array_equal(host, 1)

    @on_the_cpu
    def test_only_the_named_elements_of_shared_memory_are_written(self):
        """The second page is read-only, so any other write would end the child."""

        def work():
            host = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE))
            second = ctypes.c_void_p(host.ctypes.data + mmap.PAGESIZE)
            assert ctypes.CDLL(None).mprotect(second, mmap.PAGESIZE, mmap.PROT_READ) == 0
            x = kiln.from_dlpack(host)
            for place, write in enumerate(WRITES):
                write(x, kiln.arange(x.size) == place)
            # This number has its imaginary part in the second page.
            kiln.from_dlpack(host[1:-1].view(complex))[: x.size // 4].real[-1] = 1
            assert host.sum() == len(WRITES) + 1

        self.assertEqual(os.waitpid(forked(work), 0)[1], 0)

    @on_the_cpu
    def test_a_child_reads_what_another_thread_was_assigning_to(self):
        x, is_done = kiln.zeros((300, 300)).eval(), threading.Event()
        float(x[1, 1])

        def assign():
            while not is_done.is_set():
                x[0] = 1

        x[0] = 1
        with ThreadPoolExecutor(1) as pool:
            pool.submit(assign)
            try:
                for _ in range(10):
                    self.assertEqual(os.waitpid(forked(lambda: float(x[1, 1])), 0)[1], 0)
            finally:
                is_done.set()

    def test_assigning_by_a_mask_stays_lazy(self):
        x = kiln.arange(1000.0) - 500
        self.assertEqual(launches_of(lambda: x.__setitem__(x < 0, 0)), 0)
