"""Safetensors files, against the format's own package, and damaged."""

import json
import struct
import tempfile
import unittest
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors
import safetensors.numpy

import kiln
from support import ALL, filled

NARROW = {"BF16": "bfloat16", "F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2"}
TYPES = [name for name in ALL if name != "complex128"] + ["float16"]
SHAPES = [(), (1,), (7,), (5, 1), (3, 0, 2), (2, 3, 1, 4, 5)]


def file_of(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def tensor(begin=0, end=8, shape=(2,), dtype="F32", **more):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end], **more}


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="dätä 数 ")))
        self.path = self.folder / "model.safetensors"

    def assert_same(self, found, wanted):
        self.assertEqual(found.keys(), wanted.keys())
        for key, x in wanted.items():
            np.testing.assert_array_equal(np.asarray(found[key]), x, key, strict=True)


class Exchange(Case):
    def test_each_side_reads_what_the_other_writes(self):
        arrays = {f"{t} {s}": filled(t, s, 1, is_tame=False) for t in TYPES for s in SHAPES}
        arrays |= {"": np.ones(2), 'é "数"\\\n\0': np.arange(3)}
        metadata = {"format": "pt", "note": 'é "数"\n', "": ""}
        safetensors.numpy.save_file(arrays, self.path, metadata)
        listed = {key: (x.dtype, x.shape) for key, x in arrays.items()}
        self.assertEqual(kiln.list_safetensors(self.path), listed)
        found, texts = kiln.load_safetensors(self.path, return_metadata=True)
        self.assert_same(found, arrays)
        self.assertEqual(texts, metadata)
        self.assertEqual({type(x) for x in found.values()}, {kiln.Array})

        kiln.save_safetensors(str(self.path), found, texts)
        self.assert_same(safetensors.numpy.load_file(self.path), arrays)
        with safetensors.safe_open(self.path, "np") as file:
            self.assertEqual(file.metadata(), metadata)

    def test_narrow_floats_keep_every_bit_pattern(self):
        for code, name in NARROW.items():
            dtype = np.dtype(getattr(ml_dtypes, name))
            x = (
                np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}")
                .view(dtype)
                .reshape(8, -1)
            )
            safetensors.numpy.save_file({"x": x}, self.path)
            found = kiln.load_safetensors(self.path)
            self.assertEqual((found["x"].dtype, found["x"].tobytes()), (dtype, x.tobytes()))
            kiln.save_safetensors(self.path, found)
            wanted = {"dtype": code, "shape": list(x.shape), "data": x.tobytes()}
            self.assertEqual(safetensors.deserialize(self.path.read_bytes()), [("x", wanted)])

    def test_views_lazy_arrays_and_host_values_are_saved_as_they_read(self):
        def arrays(np):
            x = np.asarray(filled("float32", (5, 7, 3), 2))
            return {
                "odd": x[0, 0] > 0,
                "turned": x.T,
                "gaps": x[::-2, 1:, 1],
                "lazy": x * 2,
                "stretched": np.broadcast_to(x[0, 0], (4, 3)),
                "total": np.max(x),
                "list": [1, 2],
                "fortran": filled("int16", (3, 5), 3).T,
                "swapped": filled("int32", (3,), 4).astype(">i4"),
            }

        kiln.save_safetensors(self.path, arrays(kiln))
        wanted = arrays(np) | {"swapped": filled("int32", (3,), 4)}
        self.assert_same(safetensors.numpy.load_file(self.path), wanted)
        self.assertEqual(list(kiln.load_safetensors(self.path)), list(wanted))
        content = self.path.read_bytes()
        [length] = struct.unpack_from("<Q", content)
        for key, entry in json.loads(content[8 : 8 + length]).items():
            self.assertEqual(
                (8 + length + entry["data_offsets"][0]) % np.asarray(wanted[key]).itemsize, 0
            )

    def test_loaded_arrays_are_writable_and_outlive_the_file(self):
        kiln.save_safetensors(self.path, {"x": kiln.arange(3), "step": 4})
        found = kiln.load_safetensors(self.path)
        self.path.unlink()
        found["x"][1] = 7
        found["step"][...] += 1
        self.assert_same(found, {"x": np.array([0, 7, 2]), "step": np.array(5)})

    def test_memory_is_that_of_the_arrays_asked_for_and_one_copy(self):
        def peak_of(work):
            before = kiln.statistics(reset_peak=True)["bytes_in_use"]
            work()
            return kiln.statistics()["peak_bytes"] - before

        x = kiln.asarray(filled("float32", (2100, 2100), 5))
        views = {str(n): x.T for n in range(4)}
        self.assertLess(peak_of(lambda: kiln.save_safetensors(self.path, views)), 2 * x.nbytes)
        self.assertLess(peak_of(lambda: kiln.load_safetensors(self.path, ["2"])), 2 * x.nbytes)
        self.assert_same(kiln.load_safetensors(self.path, "3"), {"3": np.asarray(x).T})

    def test_what_the_format_allows_is_read(self):
        header = {
            "later": tensor(2, 10, notes={"a": [[1, -2.5], {"dtype": None}]}),
            "empty": tensor(2, 2, (0, 9)),
            "truth": tensor(0, 2, dtype="BOOL"),
            "packed": tensor(10, 11, dtype="F4"),
            "__metadata__": None,
        }
        self.path.write_bytes(file_of(header, b"\0\7" + struct.pack("<2f", 1, 2) + b"\0"))
        self.assertEqual(kiln.list_safetensors(self.path)["packed"], ("F4", (2,)))
        found = kiln.load_safetensors(self.path, ["truth", "later"])
        self.assertEqual((found["truth"].tobytes(), found["later"].tolist()), (b"\0\1", [1, 2]))
        with self.assertRaisesRegex(TypeError, '"packed" has the type "F4"'):
            kiln.load_safetensors(self.path)
        kiln.save_safetensors(self.path, {})
        self.assertEqual(kiln.load_safetensors(self.path, return_metadata=True), ({}, {}))
        self.assertEqual(safetensors.numpy.load_file(self.path), {})


class Faults(Case):
    def test_a_damaged_file_is_named_with_its_fault(self):
        eight, one = bytes(8), json.dumps(tensor()).encode()
        for content, words in (
            (b"", "cut short, with 0 bytes"),
            (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
            (b"PK\3\4\24\0\0\0\0\0", "zip archive"),
            (b"<!DOCTYPE html>", "web page"),
            (b"\xff" * 9, "18446744073709551615 bytes, and the limit is 100000000"),
            (struct.pack("<Q", 99_999_999) + b"{}", "2 of its header's 99999999 bytes"),
            (file_of(b'{"a\xff": 1}'), "stops being JSON at byte 4"),
            (file_of(b"{} x"), "stops being JSON"),
            (file_of(b"[" * 1_000_000), "its header is a list"),
            (file_of(b'{"a":{"b":' + b"[" * 1_000_000), "stops being JSON"),
            (file_of({"a": 3}), '"a" is 3, and not an object'),
            (file_of({"a": {"dtype": "F32"}}), "needs a dtype, a shape and two data_offsets"),
            (file_of({"a": tensor(shape=[-2])}, eight), 'has -2 in its "shape"'),
            (file_of({"a": tensor(shape=[2.0])}, eight), 'has 2.0 in its "shape"'),
            (file_of({"a": tensor(shape=[[2]])}, eight), 'has a list in its "shape"'),
            (file_of({"a": tensor(end=2**63)}, eight), 'has 9223372036854775808 in its "data_'),
            (file_of({"a": tensor(shape=[1] * 33)}, eight), "more axes than the limit of 32"),
            (file_of({"a": tensor(shape=[1, 3])}, eight), "does not suit F32 of shape [1, 3]"),
            (file_of({"a": tensor(0, 0, [2**62, 4])}), "does not suit"),
            (file_of({"a": tensor(0, 2**42, [2**40])}, eight), "cut short, with 8 of its tensors'"),
            (file_of({"a": tensor(8, 0)}, eight), "ends at 0, before it begins at 8"),
            (file_of({"a": tensor(), "b": tensor(4, 12)}, bytes(12)), '"b" overlaps "a"'),
            (file_of({"a": tensor(), "b": tensor()}, eight), '"b" overlaps "a"'),
            (file_of({"a": tensor(4, 12)}, bytes(12)), '4 unused bytes before "a"'),
            (file_of({"a": tensor()}, bytes(9)), "1 bytes after its last tensor"),
            (file_of(b'{"a":%s,"a":%s}' % (one, one), eight), 'has "a" twice'),
            (file_of({"__metadata__": {"step": 3}}), 'has 3 in its "step"'),
        ):
            self.path.write_bytes(content)
            with self.subTest(words), self.assertRaises(ValueError) as raised:
                kiln.load_safetensors(self.path)
            self.assertIn(words, str(raised.exception))
            self.assertIn(str(self.path), str(raised.exception))

    def test_a_file_cut_anywhere_is_refused(self):
        content = safetensors.numpy.save({"a": np.ones(3), "b": np.ones(2, "i1")}, {"k": "v"})
        for length in range(len(content)):
            self.path.unlink(missing_ok=True)
            self.path.write_bytes(content[:length])
            self.assertRaisesRegex(ValueError, "cut short", kiln.load_safetensors, self.path, [])

    def test_a_refused_save_leaves_the_file_as_it_was(self):
        x = kiln.ones(2)
        kiln.save_safetensors(self.path, {"x": x})
        before = self.path.read_bytes()
        for arguments, kind, words in (
            ([[x]], TypeError, "arrays is a list"),
            ([{1: x}], TypeError, "a key is 1"),
            ([{"a": {"b": x}}], TypeError, "do not nest"),
            ([{"\ud800": x}], UnicodeError, "surrogates"),
            ([{"__metadata__": x}], ValueError, "keeps the key"),
            ([{"x": x, "z": x * 1j}], TypeError, '"z" is complex128'),
            ([{"x": x}, {"step": 3}], TypeError, r"metadata\['step'\] is 3"),
        ):
            self.assertRaisesRegex(kind, words, kiln.save_safetensors, self.path, *arguments)
        with self.assertRaisesRegex(NotImplementedError, "derivative"):
            kiln.grad(lambda y: kiln.save_safetensors(self.path, {"x": x, "y": y}))(x)
        self.assertEqual(self.path.read_bytes(), before)
        self.assertEqual(list(self.folder.iterdir()), [self.path])

    def test_what_is_missing_is_named(self):
        self.assertRaises(FileNotFoundError, kiln.load_safetensors, self.path)
        self.assertRaises(FileNotFoundError, kiln.save_safetensors, self.folder / "a/b", {})
        kiln.save_safetensors(self.path, {"x": kiln.ones(2)})
        with self.assertRaisesRegex(ValueError, 'has no array "y": its keys are "x"'):
            kiln.load_safetensors(self.path, ["x", "y"])
