"""Programs in which an allocation fails (faults.cpp)."""

import re
import tempfile
import unittest
from contextlib import chdir

from support import BUILD, FLAGS, run


class Faults(unittest.TestCase):
    @unittest.skipIf(FLAGS, "the sanitizers have their own operator new")
    def test_every_failed_allocation_is_survived(self):
        # Other projects' libraries may abort when an allocation of theirs fails.
        alone = {"KILN_TUNED_LIBRARIES": "0", "KILN_CPU_COMPILER": "never"}
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            result = run(BUILD / "bin/faults", KILN_BACKEND="cpu", **alone)
        survived = re.fullmatch(r"(\d+) failures were survived\n", result.stdout)
        self.assertTrue(survived, result.stdout + result.stderr)
        self.assertGreater(int(survived[1]), 500)
