"""ArrayFire's Python packages and Julia, on an installed Kiln. tests/clients has what they run."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import BUILD, FLAGS, ROOT, run, working_backends

CLIENTS = ROOT / "tests/clients"

# Arrays, some of them pending, that the interpreter drops only as it exits.
SHORT_PROGRAM = """
import arrayfire as af
x = af.randu(1000)
kept = [x, af.sin(x) + 1, af.sort(x)]
kept.append(kept)
print(af.count(x < 1))
"""


@unittest.skipIf(FLAGS, "an interpreter cannot load a library built with sanitizers")
class Clients(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="kiln here ")))
        result = run("cmake", "--install", BUILD, "--prefix", cls.prefix)
        assert result.returncode == 0, result.stderr
        cls.best_backend = (working_backends()[1:] or ["cpu"])[0]

    def succeed(self, *command, **settings):
        """Of the user's settings, only the caches and the way to CUDA are passed on."""
        kept = "HOME", "PATH", "KILN_CACHE_DIR", "POCL_CACHE_DIR", "KILN_LIBRARY_PATH", "CUDA_PATH"
        environment = {name: os.environ[name] for name in kept if name in os.environ} | settings
        result = subprocess.run(
            command, env=environment, cwd=CLIENTS, capture_output=True, text=True, timeout=900
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotRegex(result.stderr, "Exception ignored|error in running finalizer")
        return result

    def python(self, package, module):
        folder = ROOT / "build/clients" / package
        if not folder.exists():
            self.skipTest(f"./test installs {package}")
        settings = {"AF_PATH": str(self.prefix), "PYTHONPATH": str(folder)}
        tests = sys.executable, "-B", "-m", "unittest", module
        self.succeed(*tests, EXPECTED_BACKEND=self.best_backend, **settings)
        quiet = self.succeed(sys.executable, "-c", SHORT_PROGRAM, KILN_BACKEND="cpu", **settings)
        self.assertEqual((float(quiet.stdout), quiet.stderr), (1000, ""))

    def test_arrayfire_3_8(self):
        self.python("arrayfire", "arrayfire_38")

    def test_arrayfire_py(self):
        self.python("arrayfire-py", "arrayfire_py")

    @unittest.skipUnless("KILN_TEST_JULIA" in os.environ, "KILN_TEST_JULIA names no program")
    def test_julia(self):
        julia = os.environ["KILN_TEST_JULIA"], "--startup-file=no", "-O0", "--threads=2", "julia.jl"
        for backend in working_backends():
            result = self.succeed(
                *julia, LD_LIBRARY_PATH=str(self.prefix / "lib"), JULIA_ARRAYFIRE_BACKEND=backend
            )
            self.assertIn("build Kiln", result.stdout)
            self.assertIn("released at exit: 3 of 3", result.stdout)
