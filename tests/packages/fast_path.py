"""Usage: fast_path.py LIBRARY…

Checks that the installed package takes those libraries from its own environment, and that work
which uses them agrees with NumPy.
"""

import json
import os
import sys
from pathlib import Path

import numpy

os.environ["KILN_BACKEND"] = "cpu"
if "LLVM" in sys.argv:
    os.environ["KILN_CPU_COMPILER"] = "always"

import kiln

folder = Path(kiln.__file__).parent
assert folder.is_relative_to(sys.prefix), folder
assert (folder / "_core.pyi").exists() and (folder / "py.typed").exists()

a = numpy.random.default_rng(0).random((90, 90))
x = kiln.asarray(a)
numpy.testing.assert_allclose(kiln.linalg.solve(x, x @ kiln.sin(x)), numpy.sin(a), atol=1e-8)
numpy.testing.assert_allclose(kiln.exp(x * x).sum(axis=0), numpy.exp(a * a).sum(axis=0))
numpy.testing.assert_array_equal(kiln.sort(x.ravel()), numpy.sort(a.ravel()))
# Errors cross from the module to nanobind's back end, which another compiler may have built.
numpy.testing.assert_raises_regex(ValueError, "90", lambda: x @ x[:5])
numpy.testing.assert_raises(IndexError, lambda: x[90])

libraries = json.loads(kiln._core.diagnose(True)[0])["libraries"]
for name in sys.argv[1:]:
    [library] = (each for each in libraries if each["name"].startswith(name))
    assert (library.get("path") or "").startswith(sys.prefix), library
print(f"Python {sys.version.split()[0]} has its own", *sys.argv[1:])
