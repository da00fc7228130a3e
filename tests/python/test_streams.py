"""kiln.Stream. tests/api/stream_test.cpp has the cases that need no Python."""

import gc
import unittest

import numpy as np

import kiln
from support import ALL, assert_same, filled


class Streams(unittest.TestCase):
    def test_every_type_and_rank_goes_there_and_back(self):
        stream = kiln.Stream()
        for dtype in [*ALL, "float16"]:
            for shape in [(), (0, 2), (5,), (3, 4, 2, 1, 2)]:
                host = np.asarray(filled(dtype, shape, 1))
                x = stream.upload(host)
                assert_same(x, host)
                out = kiln.empty_pinned(shape[::-1], dtype)
                stream.download(x.T, out)
                stream.synchronize()
                np.testing.assert_array_equal(out, host.T, strict=True)

    def test_a_pipeline_whose_sources_are_dropped_at_once(self):
        streams = [kiln.Stream() for _ in range(3)]
        out = kiln.empty_pinned((20, 100_003), "int32")
        for turn in range(20):
            chunk = kiln.empty_pinned(100_003, "int32")
            chunk[:] = turn
            with streams[turn % 3] as stream:
                stream.download(kiln.cumsum(stream.upload(chunk), dtype="int32"), out[turn])
            del chunk
        kiln.synchronize()
        np.testing.assert_array_equal(out, np.arange(20)[:, None] * np.arange(1, 100_004))

    def test_work_outlives_its_stream(self):
        with kiln.Stream():
            x = kiln.arange(200_001).sum()
        gc.collect()
        self.assertEqual(int(x), 200_001 * 100_000)

    def test_it_is_left_after_an_exception(self):
        outer, inner = kiln.Stream(), kiln.Stream()
        with outer, self.assertRaises(ZeroDivisionError), inner:
            raise ZeroDivisionError
        self.assertRaisesRegex(ValueError, "entered last", outer.__exit__)

    def test_it_copies_between_devices(self):
        x = kiln.arange(5, device="cpu").to_device(kiln.default_device(), stream=kiln.Stream())
        assert_same(x, np.arange(5))

    def test_mistakes_are_named(self):
        stream, x = kiln.Stream(), kiln.ones((2, 3), "float32")
        frozen = np.ones((2, 3), "float32")
        frozen.flags.writeable = False
        for error, words, call in [
            (TypeError, "host is a list", lambda: stream.upload([1.0])),
            (TypeError, ">f4", lambda: stream.upload(np.ones(2, ">f4"))),
            (ValueError, "contiguous", lambda: stream.upload(np.ones((2, 3)).T)),
            (ValueError, r"float64 of shape \(2, 3\)", lambda: stream.download(x, np.ones((2, 3)))),
            (ValueError, "read-only", lambda: stream.download(x, frozen)),
            (TypeError, "x is a ndarray", lambda: stream.download(frozen, frozen)),
            (TypeError, "native is 'a'", lambda: kiln.Stream(native="a")),
            (ValueError, "no streams", lambda: kiln.Stream("cpu", native=64)),
            (ValueError, "negative", lambda: kiln.empty_pinned(-1)),
            (TypeError, "object", lambda: kiln.empty_pinned(1, object)),
        ]:
            self.assertRaisesRegex(error, words, call)
