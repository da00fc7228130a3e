"""Programs in which an allocation, a compilation or a launch fails (faults/main.cpp)."""

import re
import tempfile
import unittest
from contextlib import chdir

from support import BUILD, FLAGS, run, working_backends


@unittest.skipIf(FLAGS, "the sanitizers replace the same functions")
class Faults(unittest.TestCase):
    def survive(self, least, kind, *programs, **settings):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            # With these no cache stands between a program and the call that fails.
            uncached = {"AF_MEM_DEBUG": "1"} if kind == "memory" else {"KILN_CACHE_DIR": folder}
            result = run(BUILD / "bin/faults", kind, *programs, **uncached, **settings)
        survived = re.fullmatch(r"(\d+) failures were survived\n", result.stdout)
        self.assertTrue(survived, result.stdout + result.stderr)
        self.assertGreater(int(survived[1]), least)

    def test_the_heap(self):
        # Other projects' libraries may abort when an allocation of theirs fails.
        alone = {"KILN_TUNED_LIBRARIES": "0", "KILN_CPU_COMPILER": "never"}
        self.survive(500, "heap", KILN_BACKEND="cpu", **alone)

    def test_the_cpu(self):
        self.survive(20, "memory", KILN_BACKEND="cpu")
        self.survive(20, "compile", KILN_BACKEND="cpu", KILN_CPU_COMPILER="always")

    def test_gpus(self):
        for backend in working_backends()[1:]:
            for kind in ("memory", "compile", "launch"):
                with self.subTest(backend=backend, kind=kind):
                    self.survive(20, kind, KILN_BACKEND=backend)

    def test_a_sample_on_any_opencl_device(self):
        if run(BUILD / "bin/kiln", "doctor", "--require", "opencl").returncode != 0:
            self.skipTest("OpenCL does not work here")
        for kind in ("memory", "compile", "launch"):
            with self.subTest(kind):
                sample = ("softmax", "assign", "add", "lu", "file")
                self.survive(3, kind, *sample, KILN_BACKEND="opencl")
