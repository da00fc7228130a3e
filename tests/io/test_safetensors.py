"""The C++ functions on files that the safetensors package writes and reads."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from support import BUILD, run, working_backends

FILES = BUILD / "bin/files"
SAME, REVERSED = "0", "1"
TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8"]
SHAPES = [(7,), (3, 5), (2, 3, 4), (2, 1, 5, 3), (0, 3)]


class Safetensors(unittest.TestCase):
    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="dätä 数 ")))
        self.source, self.target = folder / "model.safetensors", folder / "copy"
        random = np.random.default_rng(0)
        self.arrays = {
            f"größe {dtype} {shape}": random.uniform(0, 100, shape).astype(dtype)
            for dtype in TYPES
            for shape in SHAPES
        }
        save_file(self.arrays, self.source, {"format": "pt", 'a "b"\n': "数"})

    def test_arrays_keep_their_indices_or_reverse_their_axes(self):
        for backend in working_backends():
            for axes in (SAME, SAME), (REVERSED, REVERSED), (SAME, REVERSED), (REVERSED, SAME):
                result = run(
                    FILES, "tensors", self.source, self.target, *axes, KILN_BACKEND=backend
                )
                self.assertEqual((result.returncode, result.stdout), (0, ""))
                found = load_file(self.target)
                self.assertEqual(found.keys(), self.arrays.keys())
                for key, x in self.arrays.items():
                    wanted = x if axes[0] == axes[1] else x.T
                    np.testing.assert_array_equal(found[key], wanted, key, strict=True)
                with safe_open(self.target, "np") as file:
                    self.assertEqual(file.metadata(), {"format": "pt", 'a "b"\n': "数"})

    def test_one_array_is_loaded_by_its_key_whatever_the_files_name(self):
        self.source.rename(self.target)
        keys = run(FILES, "keys", self.target).stdout.splitlines()
        self.assertCountEqual(keys, self.arrays)
        key = "größe f4 (2, 3, 4)"
        self.assertEqual(run(FILES, "unpack", f"{self.target}#{key}").stdout, "\n")
        np.testing.assert_array_equal(np.load(f"{self.target}#{key}.npy"), self.arrays[key])
        self.assertIn('has no array "w": its keys', run(FILES, "unpack", f"{self.target}#w").stdout)
        self.assertIn("holds 65 arrays", run(FILES, "unpack", self.target).stdout)

    def test_what_c_cannot_hold_is_refused(self):
        for arrays, words in (
            ({"deep": np.ones((1, 2, 1, 2, 1))}, '"deep" has 5 axes, but an array has at most 4'),
            ({"a\0b": np.ones(2)}, r'has "a\u0000b", which C cannot hold'),
        ):
            save_file(arrays, self.source)
            self.assertIn(words, run(FILES, "tensors", self.source, self.target, SAME, SAME).stdout)
            self.assertFalse(self.target.exists())
