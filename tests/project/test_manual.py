"""Whole C++ programs in the manual build, and print what they should."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from support import BUILD, FLAGS, ROOT, run


class Manual(unittest.TestCase):
    def outputs_of(self, page):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for program in re.findall(
            r"```cpp\n(#include.*?)```", (ROOT / page).read_text(), re.DOTALL
        ):
            (folder / "main.cpp").write_text(program)
            flags = [*FLAGS, "-std=c++17", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
            library = [f"-L{BUILD}/lib", "-laf", f"-Wl,-rpath,{BUILD}/lib"]
            built = run(
                os.environ["CXX"], *flags, folder / "main.cpp", *library, "-o", folder / "main"
            )
            self.assertEqual(built.returncode, 0, built.stderr)
            yield run(folder / "main").stdout

    def test_kernels(self):
        saxpy, collatz, count = self.outputs_of("docs/kernels.md")
        self.assertRegex(saxpy, r"1\.0+\s+3\.0+\s+5\.0+")
        self.assertEqual(collatz, "261\n")
        self.assertRegex(count, r"\b1000000\b")
