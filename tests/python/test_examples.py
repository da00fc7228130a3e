"""The programs in examples/python print the same figures whichever library they import."""

import contextlib
import io
import re
import unittest
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[2] / "examples/python"
IMPORT = "import kiln as np\n"
# Relative and absolute. Those that draw random numbers agree only statistically.
TOLERANCES = {
    "spectral_flow": (1e-5, 0),
    "multigrid": (1e-2, 0),
    "particles_in_cells": (0.05, 0.04),
    "mcmc": (0.03, 0.05),
    "table_with_gaps": (0.05, 0.01),
}


def figures_of(source):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(source, {})
    return [float(number) for number in re.findall(r"-?\d+\.?\d*|nan|inf", output.getvalue())]


class Examples(unittest.TestCase):
    def test_each_agrees_with_numpy(self):
        for path in sorted(FOLDER.glob("*.py")):
            with self.subTest(path.name):
                source = path.read_text()
                self.assertIn(IMPORT, source)
                wanted = figures_of(source.replace(IMPORT, "import numpy as np\n"))
                np.testing.assert_allclose(
                    figures_of(source), wanted, *TOLERANCES[path.stem], equal_nan=False
                )
