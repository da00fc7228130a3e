"""Callbacks that call Kiln again, through a library whose back end is not the default one."""

import os
import tempfile
import unittest
from pathlib import Path

from support import BUILD, FLAGS, ROOT, run

PRECONDITIONED = r"""
#include <arrayfire.h>
#include <kiln/linear.h>
#include <stdio.h>

static af_err unchanged(af_array* out, af_array residual, void* context) {
  return af_retain_array(out, residual);
}

int main(void) {
  const dim_t dims[] = {2, 2};
  const float matrix[] = {2, 0, 0, 4}, sides[] = {6, 20};
  af_array a, b, x;
  af_set_backend(AF_BACKEND_CPU); /* For this library alone: libaf keeps to KILN_BACKEND. */
  af_create_array(&a, matrix, 2, dims, f32);
  af_create_array(&b, sides, 1, dims, f32);
  const kiln_solver_options options = {.precondition = unchanged};
  kiln_convergence report;
  float found[2];
  if (kiln_cg(&x, &report, a, b, &options) || af_get_data_ptr(found, x)) return 1;
  printf("%.3f %.3f", found[0], found[1]);
}
"""


class Callbacks(unittest.TestCase):
    def test_the_outer_call_keeps_its_librarys_back_end(self):
        with tempfile.TemporaryDirectory() as folder:
            source, program = Path(folder, "solve.c"), Path(folder, "solve")
            source.write_text(PRECONDITIONED)
            paths = [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
            built = run(os.environ["CC"], *FLAGS, source, *paths, "-lafcpu", "-o", program)
            self.assertEqual(built.returncode, 0, built.stderr)
            result = run(program, KILN_BACKEND="opencl", AF_PRINT_ERRORS="1")
        self.assertEqual(result.stdout, "3.000 5.000", result.stderr)
