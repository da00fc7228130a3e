"""The Python package on a device without doubles."""

import sys
import unittest

from staging import Stage, installed
from support import BUILD

PROGRAM = """
import numpy as np
import kiln

x, whole = kiln.asarray([0.5, 2]), kiln.asarray([2**24 + 1, 2], dtype="int32")
doubles = np.array([1 + 1e-12, 1e300])
assert not x.device.has_doubles
for source in SOURCES:
    try:
        print(eval(source).dtype)
    except TypeError as error:
        print("refused" if "no double precision" in str(error) else error)
"""
REFUSED = """
kiln.asarray(doubles); kiln.asarray(doubles + 0j); kiln.asarray([doubles, [1, 2]]); x + doubles
kiln.asarray([np.float64(1)]); x * np.float64(2); np.add(doubles, x); x @ doubles; x + whole
x == whole; x @ whole; kiln.where(x > 0, x, whole); kiln.concat([x, whole]); x.astype("f8")
kiln.asarray(doubles, device="cpu").to_device(x.device); kiln.linspace(doubles, 1, 3)
kiln.linspace(0, 2**30 + 1, 3, dtype="int64"); kiln.isin(x, doubles); kiln.full(2, doubles[0])
"""
SINGLE = """
x; x * 0.1; x + [0.1, 0.2]; kiln.zeros(2); kiln.linspace(0, 1, 3); kiln.arange(0.5, 2); whole / 2
whole.mean(); kiln.asarray(doubles[:1], dtype="float32"); x.std(); np.linalg.norm(x)
kiln.random.default_rng(0).normal([1, 2], 0.5); kiln.fft.fftfreq(4)
kiln.polyder(x); kiln.histogram(x, [0, 1, 2], density=True)[0]; x[kiln.digitize(x, [1])]
kiln.random.triangular([0, 0.1], x, 3); kiln.signal.lfilter([1], [1, -0.5], x)
kiln.array([x.sum(), 0]); kiln.isclose(whole, whole) * x; kiln.linspace(0, 1, 3, dtype=float)
"""


@unittest.skipUnless((BUILD / "python/kiln").exists(), "the Python package is not built")
class WithoutDoubles(Stage):
    def test_doubles_are_refused_and_the_default_float_is_single(self):
        self.list_pocl()
        self.library("libOpenCL.so.1", "opencl.c", REAL=installed("libOpenCL.so.1"), MODEST=1)
        wanted = {
            source: outcome
            for sources, outcome in ((REFUSED, "refused"), (SINGLE, "float32"))
            for source in sources.strip().replace("\n", "; ").split("; ")
        }
        script = PROGRAM.replace("SOURCES", repr(list(wanted)))
        settings = {"KILN_BACKEND": "opencl", "PYTHONPATH": str(BUILD / "python")}
        printed = self.program(sys.executable, "-c", script, **settings).stdout.splitlines()
        self.assertEqual(dict(zip(wanted, printed, strict=True)), wanted)
