"""The programs of tests/agreement agree under settings that a process reads only once."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from support import BUILD, run


class Agreement(unittest.TestCase):
    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())

    def digests(self, programs, **settings):
        """The first call records the results that later ones are held to."""
        report = Path(self.folder, "report.json")
        result = run(
            BUILD / "bin/library_tests",
            "--gtest_filter=Agreement.*",
            "--gtest_brief=1",
            f"--gtest_output=json:{report}",
            KILN_BACKEND="cpu",
            KILN_TEST_RECORDS=self.folder,
            KILN_TEST_PROGRAMS=str(programs * int(os.environ.get("KILN_TEST_PROGRAMS", "1"))),
            **settings,
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return re.findall(r'"digest of (.*)": "(\d+)"', report.read_text())

    def test_both_tiers_give_the_same_bits(self):
        interpreted = self.digests(1, KILN_CPU_COMPILER="never")
        self.assertGreater(len(interpreted), 0)
        self.assertEqual(self.digests(1, KILN_CPU_COMPILER="always"), interpreted)

    def test_a_gpus_kernels_and_the_portable_routines_agree_with_the_cpus(self):
        self.digests(3, KILN_CPU_COMPILER="never")
        self.digests(3, KILN_CPU_SCHEDULES="gpu", KILN_SPECIALIZE="always")
        self.digests(3, KILN_TUNED_LIBRARIES="0", KILN_CPU_ISA="baseline")
