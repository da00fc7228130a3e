"""Tests are skipped for a back end that the machine lacks, and never for one that is broken."""

import sys
import unittest

from staging import ABORTS, Stage, needs_no_driver
from support import BUILD, FLAGS, SKIPPED, is_absent, run


class Skips(Stage):
    def status(self, backend, **settings):
        settings |= {"KILN_BACKEND": backend}
        return run(BUILD / "bin/starts", **self.environment | settings).returncode

    def test_opencl(self):
        self.assertEqual(self.status("opencl"), SKIPPED)
        self.list_driver("broken.icd", self.library("libbroken.so", ABORTS))
        self.assertEqual(self.status("opencl"), 1)
        self.list_pocl()
        self.assertEqual(self.status("opencl"), 0)
        self.assertEqual(self.status("opencl", AF_OPENCL_DEVICE_TYPE="GPU"), 1)
        (self.vendors / "broken.icd").unlink()
        self.assertEqual(self.status("opencl", AF_OPENCL_DEVICE_TYPE="GPU"), SKIPPED)

    @needs_no_driver
    def test_cuda(self):
        self.assertEqual(self.status("cuda"), SKIPPED)
        no_device, mismatch = 100, 803
        self.library("libcuda.so.1", "cuda.c", INIT=no_device)
        self.assertEqual(self.status("cuda"), SKIPPED)
        self.library("libcuda.so.1", "cuda.c", INIT=mismatch)
        self.assertEqual(self.status("cuda"), 1)
        self.library("libcuda.so.1", "cuda.c", VERSION=11020)  # It has no compiler.
        self.assertEqual(self.status("cuda"), 1)


@unittest.skipIf(FLAGS, "Python cannot load a library that has sanitizers")
@unittest.skipUnless((BUILD / "python").exists(), "the Python package is not built")
class Python(unittest.TestCase):
    def test_it_has_every_back_end_that_is_present(self):
        """Its own tests pass over those that it does not list."""
        program = "import kiln; print(*(device.backend for device in kiln.devices()))"
        result = run(sys.executable, "-c", program, PYTHONPATH=str(BUILD / "python"))
        present = {name for name in ("cpu", "cuda", "opencl") if not is_absent(name)}
        self.assertEqual(set(result.stdout.split()), present, result.stderr)
