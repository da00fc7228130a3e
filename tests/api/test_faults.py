"""Programs in which an allocation, a compilation or a launch fails (faults/main.cpp)."""

import re
import tempfile
import unittest
from contextlib import chdir

from support import BUILD, FLAGS, is_absent, run, working_backends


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
        for passes in ({"KILN_CPU_CACHE_BYTES": "2048"}, {"KILN_CPU_SCHEDULES": "gpu"}):
            self.survive(
                50,
                "heap",
                "stencils",
                KILN_BACKEND="cpu",
                KILN_SPECIALIZE="always",
                **alone,
                **passes,
            )

    def test_the_cpu(self):
        self.survive(20, "memory", KILN_BACKEND="cpu")
        self.survive(20, "compile", KILN_BACKEND="cpu", KILN_CPU_COMPILER="always")

    def test_gpus(self):
        gpus = working_backends()[1:]
        if not gpus:
            self.skipTest("there is no GPU")
        for backend in gpus:
            for kind in ("memory", "compile", "launch"):
                with self.subTest(backend=backend, kind=kind):
                    self.survive(20, kind, KILN_BACKEND=backend)

    def test_a_sample_on_any_opencl_device(self):
        if is_absent("opencl"):
            self.skipTest("there is no OpenCL device")
        for kind in ("memory", "compile", "launch"):
            with self.subTest(kind):
                sample = ("softmax", "assign", "add", "lu", "file")
                self.survive(3, kind, *sample, KILN_BACKEND="opencl")
