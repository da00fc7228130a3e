"""Every C function, with null pointers, stale handles, bad enums and absurd sizes (boundary/)."""

import re
import sys
import tempfile
import unittest
from contextlib import chdir

from support import FLAGS, ROOT, run

# These need a GPU or callbacks to succeed, so here they only meet wrong arguments.
NEVER_SUCCEED = (
    r"(afcu_\w+|afcl_\w+|af_set_memory_manager\w*|kiln_(value_and_grad|vmap|jvp|vjp|custom_vjp|"
    r"pull_back|release_pullback|jacobian|hessian|checkpoint|create_stream|leave_stream))"
    r" never succeeded\n"
)


@unittest.skipIf(FLAGS, "Python cannot load a library that has sanitizers")
class Boundary(unittest.TestCase):
    def test_no_call_crashes_hangs_leaks_or_accepts_nonsense(self):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            result = run(
                sys.executable,
                "-B",
                "-m",
                "boundary.probe",
                ".*",
                PYTHONPATH=str(ROOT / "tests/api"),
                KILN_BACKEND="cpu",
                KILN_THREADS="1",
                KILN_CPU_COMPILER="never",
                OPENBLAS_NUM_THREADS="1",
                OCL_ICD_VENDORS=folder,
                CUDA_VISIBLE_DEVICES="",
                AF_DISABLE_GRAPHICS="1",
            )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("kiln_value_and_grad never succeeded", result.stderr)
        self.assertEqual(re.sub(NEVER_SUCCEED, "", result.stderr), "")
