"""DLPack with PyTorch, CuPy and JAX on CUDA.

For the order of streams, the producer first queues slow work, so a consumer that did not wait would
read the old elements. Each such test runs twice, since compiling a kernel would hide that.
"""

import ctypes
import os
import unittest

import numpy as np

import kiln
from support import assert_same, needs

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
COUNT = 1 << 22
on_cuda = unittest.skipUnless(kiln.default_device().backend == "cuda", "CUDA is not in use")


def late(value):
    """Its elements are written only after many milliseconds of other work."""
    square = kiln.ones((4096, 4096), dtype="float32").eval()
    for _ in range(8):
        square = square @ square / 4096
    return (kiln.zeros(COUNT, dtype="float32") + square[0, 0] * value).eval()


@on_cuda
class Context(unittest.TestCase):
    def test_calls_leave_the_threads_context_as_it_was(self):
        driver, current = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        x = kiln.asarray(np.eye(100, dtype="float32"))

        def context_after(work, context):
            self.assertEqual(driver.cuCtxSetCurrent(context), 0)
            work()
            self.assertEqual(driver.cuCtxGetCurrent(ctypes.byref(current)), 0)
            return current.value

        own = ctypes.c_void_p()
        self.assertEqual(driver.cuCtxCreate_v2(ctypes.byref(own), 0, 0), 0)
        self.addCleanup(driver.cuCtxDestroy_v2, own)
        for work in (
            lambda: self.assertEqual(float((x @ x + 1).sum()), 10_100),
            lambda: kiln.linalg.inv(kiln.fft.fft(x)).eval(),
            lambda: kiln.sort(kiln.arange(1_000_000) % 77).eval(),
            lambda: np.asarray(kiln.asarray(np.ones(1 << 23))),
            lambda: x.__dlpack__(stream=2),
            kiln.synchronize,
            kiln.free_cached_memory,
        ):
            self.assertEqual(context_after(work, own), own.value)
            self.assertIsNone(context_after(work, None))


@on_cuda
@needs("torch")
class PyTorch(unittest.TestCase):
    def setUp(self):
        import torch

        self.torch = torch
        self.streams = [torch.cuda.default_stream(), torch.cuda.Stream()] * 2

    def test_memory_is_shared(self):
        theirs = self.torch.arange(24.0, device="cuda").reshape(4, 6).T[1:, ::2]
        ours = kiln.from_dlpack(theirs)
        self.assertEqual(self.torch.from_dlpack(ours).data_ptr(), theirs.data_ptr())
        ours[0] = -1
        theirs *= 2
        assert_same(ours, theirs.cpu().numpy())
        self.assertEqual(theirs[0].tolist(), [-2, -2])
        for dtype in ("bool", "int8", "float16", "complex128"):
            x = kiln.astype(kiln.arange(5), dtype)
            assert_same(kiln.asarray(self.torch.from_dlpack(x)), np.arange(5).astype(dtype))
        for dtype in ("bfloat16", "float8_e4m3fn", "float8_e5m2"):
            narrow = kiln.from_dlpack(theirs.to(getattr(self.torch, dtype)))
            self.assertEqual(str(narrow.dtype), dtype)
            self.assertEqual(self.torch.from_dlpack(narrow).float().tolist(), narrow.tolist())
        self.assertRaises(BufferError, kiln.from_dlpack, theirs.to(self.torch.float8_e4m3fnuz))

    def test_it_waits_for_kiln(self):
        for value, stream in enumerate(self.streams, 1):
            with self.torch.cuda.stream(stream):
                self.assertEqual(self.torch.from_dlpack(late(value)).min().item(), value)

    def test_its_streams_can_be_kilns(self):
        for value, stream in enumerate(self.streams, 1):
            theirs = self.torch.zeros(COUNT, device="cuda")
            ours = kiln.from_dlpack(theirs)
            shared = kiln.Stream(native=stream)
            with self.torch.cuda.stream(stream):
                self.torch.cuda._sleep(100_000_000)
                theirs += value
                ours += late(value)
                with shared:
                    ours *= 2
                self.assertEqual(theirs.min().item(), 4 * value)

    def test_kiln_waits_for_it(self):
        for value, stream in enumerate(self.streams, 1):
            with self.torch.cuda.stream(stream):
                theirs = self.torch.zeros(COUNT, device="cuda")
                self.torch.cuda._sleep(100_000_000)
                theirs += value
                self.assertEqual(float(kiln.from_dlpack(theirs).min()), value)

    def test_memory_is_not_reused_while_it_is_still_being_read(self):
        for value, stream in enumerate(self.streams, 1):
            with self.torch.cuda.stream(stream):
                theirs = self.torch.from_dlpack(kiln.full(COUNT, value, dtype="float32"))
                self.torch.cuda._sleep(100_000_000)
                least = theirs.min()
                del theirs
                kiln.zeros(COUNT, dtype="float32").eval()
                self.assertEqual(least.item(), value)

                theirs = self.torch.full((COUNT,), value, device="cuda")
                ours = kiln.from_dlpack(theirs)
                late(0)
                copy = ours.copy()
                del ours, theirs
                self.torch.zeros(COUNT, dtype=self.torch.int64, device="cuda")
                self.assertEqual(int(copy.min()), value)


@on_cuda
@needs("cupy")
class CuPy(unittest.TestCase):
    def setUp(self):
        import cupy

        self.cupy = cupy
        stream = cupy.cuda.Stream
        self.streams = [stream.null, stream.ptds, stream(non_blocking=True)] * 2

    def test_memory_is_shared(self):
        theirs = self.cupy.arange(24.0).reshape(4, 6)[::-1, 1::2]
        ours = kiln.from_dlpack(theirs)
        assert_same(ours, theirs.get())
        whole = kiln.arange(6)
        self.cupy.from_dlpack(whole[::2])[...] = 9
        assert_same(whole, np.array([9, 1, 9, 3, 9, 5]))
        self.assertEqual(self.cupy.from_dlpack(ours, copy=False).data.ptr, theirs.data.ptr)

    def test_it_waits_for_kiln(self):
        for value, stream in enumerate(self.streams, 1):
            with stream:
                self.assertEqual(float(self.cupy.from_dlpack(late(value)).min()), value)

    def test_kiln_waits_for_it(self):
        for value, stream in enumerate(self.streams, 1):
            with stream:
                square = self.cupy.ones((4096, 4096), "float32")
                for _ in range(8):
                    square = square @ square / 4096
                self.assertEqual(float(kiln.from_dlpack(square * value).min()), value)


@on_cuda
@needs("jax")
class Jax(unittest.TestCase):
    def setUp(self):
        import jax.numpy

        self.jnp = jax.numpy

    def test_memory_is_shared(self):
        theirs = self.jnp.arange(1024.0).reshape(32, 32)
        ours = kiln.from_dlpack(theirs)
        assert_same(ours, np.asarray(theirs))
        back = self.jnp.from_dlpack(ours)
        self.assertEqual(back.unsafe_buffer_pointer(), theirs.unsafe_buffer_pointer())

    def test_it_waits_for_kiln(self):
        for value in (1, 2, 3):
            self.assertEqual(float(self.jnp.from_dlpack(late(value)).min()), value)

    def test_kiln_waits_for_it(self):
        for value in (1, 2, 3):
            square = self.jnp.ones((4096, 4096))
            for _ in range(30):
                square = square @ square / 4096
            self.assertEqual(float(kiln.from_dlpack(square * value).min()), value)
