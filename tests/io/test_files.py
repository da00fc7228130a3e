"""Files that NumPy writes and reads, and files that claim too much."""

import gzip
import io
import itertools
import os
import resource
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from image_writers import exr, hdr, psd
from support import BUILD, FLAGS, run

FILES = BUILD / "bin/files"
TYPES = ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def sample(code, shape):
    numbers = np.arange(np.prod(shape, dtype=int)).reshape(shape) % 101
    return np.asarray(numbers * (1 - 2j) if "c" in code else numbers - 7).astype(code)


class Npy(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.path = self.folder / "in.npy"

    def test_every_type_order_and_endianness_comes_back(self):
        cases = [
            np.array(sample(end + code, (3, 4, 2)), order=order)
            for code, end, order in itertools.product(TYPES, "<>", "CF")
        ]
        cases += [sample("f4", shape) for shape in [(), (5,), (1, 5), (0, 3), (2, 3, 4, 5)]]
        cases.append(sample(">i4", (2100, 2100)))
        paths = [self.folder / f"{number}.npy" for number in range(len(cases))]
        for number, (path, case) in enumerate(zip(paths, cases, strict=True)):
            with path.open("wb") as file:
                np.lib.format.write_array(file, case, version=(number % 3 + 1, 0))
        self.assertEqual(run(FILES, "resave", *paths, KILN_BACKEND="cpu").stdout, "")
        for path, case in zip(paths, cases, strict=True):
            wanted = np.atleast_1d(case).astype(case.dtype.newbyteorder("="))
            np.testing.assert_array_equal(np.load(path), wanted, strict=True)

    def test_indices_mean_the_same(self):
        np.save(self.path, np.array([[1, 2, 3], [4, 5, 6]]))
        shown = run(FILES, "print", self.path).stdout
        self.assertRegex(shown, r"\[2 3 1 1\]\s+1 +2 +3 *\n +4 +5 +6")

    def test_other_files_are_named_for_what_they_are(self):
        def saved(array):
            np.save(self.path, array)
            return self.path.read_bytes()

        good = saved(np.ones((2, 3)))
        for content, words in [
            (saved(np.array(["text"])), "the type '<U4'"),
            (saved(np.array([None])), "the type '|O'"),
            (saved(np.zeros(2, "i4,f4")), "holds records"),
            (saved(np.ones((1, 2, 1, 2, 2))), "has 5 axes"),
            (b"", "not a .npy file"),
            (good[:-1], "47 of the 48 bytes"),
            (good[:50], "ends too soon"),
            (good.replace(b"(2, 3)", b"(2,-3)"), "its shape is"),
            (good.replace(b"(2, 3), }" + b" " * 12, b"(2, 3000000000000), }"), "cut short"),
            (good.replace(b"False", b"Maybe"), '"Maybe'),
            (good.replace(b"shape", b"shapp"), "unknown key"),
            (b"\x93NUMPY\2\0\xff\xff\xff\xff", "the limit is"),
        ]:
            self.path.write_bytes(content)
            message = run(FILES, "resave", self.path, KILN_BACKEND="cpu").stdout
            self.assertIn(words, message)
            self.assertIn(str(self.path), message)
            self.assertEqual(self.path.read_bytes(), content)


def png(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99999), 0))


@unittest.skipIf(FLAGS, "the sanitizers need more addresses")
class Limits(unittest.TestCase):
    def assert_refused(self, action, content, words, size=None):
        """In 256 MiB and 2 s of the processor. Zeros, which take no disk, fill it to the size."""

        def confine():
            resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
            resource.setrlimit(resource.RLIMIT_CPU, (2, 2))

        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(content)
            file.truncate(size)
            settings = os.environ | {"KILN_BACKEND": "cpu", "KILN_THREADS": "1"}
            message = subprocess.check_output(
                [FILES, action, file.name], env=settings, preexec_fn=confine
            )
        self.assertIn(words, message.decode(errors="replace"))

    def test_a_huge_file_of_another_kind(self):
        for action, words in [
            ("read", "not a file of arrays"),
            ("print", "not a .npy file"),
            ("matrix", "line 1: it is longer than the limit of 1048576"),
            ("decode", "not a PNG"),
        ]:
            self.assert_refused(action, b"", words, 1 << 32)

    def test_array_files(self):
        self.assert_refused(
            "read", struct.pack("<Bii", 1, 1, 2**31 - 1), "limit is 1048576", 1 << 32
        )
        record = struct.pack("<iqB4q", 0, 33 + 2**42, 0, 2**20, 2**20, 1, 1)
        self.assert_refused("read", struct.pack("<Bi", 1, 2**31 - 1) + record, "cut short")

    def test_npy(self):
        start = "{'descr': '<f8', 'fortran_order': True, 'shape': "
        for header, words in [
            (start + "(99999, 99999)}", "cut short"),
            (start + "(" + "1," * 500_000 + ")}", "has 500000 axes"),
            (start + "(" * 1_000_000, "where an extent should be"),
            (start + " " * 2**20, "the limit is 1048576"),
        ]:
            content = b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode()
            self.assert_refused("print", content, words)

    def test_matrix_market(self):
        for rest, words in [
            (b"coordinate real general\n2000000000 1 1\n1 1 1\n", "2000000000 rows are too many"),
            (b"coordinate real general\n2000000000 9 2000000000\n1 1 1\n", "ends after 1 of"),
            (b"array real general\n2000000000 2000000000\n1\n", "ends after 1 of"),
            (b"array real general\n1 1\n" + b"1 " * 9_000_000, "line 3: it is longer"),
        ]:
            self.assert_refused("matrix", b"%%MatrixMarket matrix " + rest, words)

    def test_archives(self):
        self.assert_refused("matrix", gzip.compress(bytes(1 << 24)) * 256, "it is longer than")
        file = io.BytesIO()
        np.savez_compressed(file, np.ones(2))
        content = bytearray(file.getvalue())
        struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, 4_000_000_000)
        self.assert_refused("print", content, "claims 4000000000 bytes")

    def test_images_whose_decoders_would_fill_memory(self):
        def changed(kind, sides, count, **options):
            file = io.BytesIO()
            Image.new("RGB", (77, 77)).save(file, kind, **options)
            return file.getvalue().replace(sides(77), sides(16000), count)

        def both(code):
            return lambda side: struct.pack(code, side, side)

        bytes_, floats = np.ones((7, 7, 4), "u1"), np.ones((1, 7, 3), "f4")
        wide = exr(floats).replace(struct.pack("<ii", 6, 0), struct.pack("<ii", 199_999, 999))
        for content, words in [
            (changed("TGA", both("<HH"), 1, rle=True), "ends too soon"),
            (psd(bytes_).replace(both(">II")(7), both(">II")(16000)), "ends too soon"),
            (changed("GIF", both("<HH"), 1), "may have at most"),
            (changed("WEBP", both("<HH"), 1), "may have at most"),
            (changed("JPEG2000", both(">II"), 3), "may have at most"),
            (hdr(bytes_).replace(b" 7", b" 16000"), "may have at most"),
            (wide, "may have at most"),
            (exr(floats).replace(b"float\0\4\0\0\0", b"other\0\0\0\0\x7f"), "ends too soon"),
        ]:
            with self.subTest(content[:8]):
                self.assert_refused("decode", content, words)

    def test_images(self):
        jumps = b"\0\2\0\xff" * 129 + b"\0\1"
        runs = struct.pack("<2sIIIIiiHH7I", b"BM", 0, 0, 58, 40, 2**15, 2**15, 1, 8, 1, *[0] * 6)
        self.assert_refused("decode", runs + jumps, "576 bytes of runs may give at most")
        for header in (b"P1", b"P3", b"P4", b"P6", b"PF"):
            self.assert_refused("decode", header + b" 32768 32768 1\n1 1", "ends too soon")
        self.assert_refused("decode", png(32768), "ends too soon")
