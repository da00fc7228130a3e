import os
import re
import tempfile
import unittest
from pathlib import Path

from support import BUILD, FLAGS, ROOT, run

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", *FLAGS]

C_PROGRAM = """
#include <arrayfire.h>
#include <stdio.h>
int main(void) {
  const dim_t dims[] = {4};
  af_array x = 0;
  double real = 0;
  if (af_range(&x, 1, dims, 0, f32) || af_sum_all(&real, 0, x) || af_release_array(x)) return 1;
  printf("%g", real);
  return 0;
}
"""

# Its static array is made before main and used after it.
CPP_PROGRAM = """
#include <arrayfire.h>
#include <cstdio>
using namespace af;
static struct Late {
  array x = range(4);
  ~Late() { std::printf("%g", sum<float>(x(seq(1, end)) + 0 * randu(3))); }
} late;
int main() { af_print(late.x(0)) }
"""

# Part of libstdc++ is inside the libraries, but the program must see one C++ runtime.
CATCHING_PROGRAM = """
#include <arrayfire.h>
#include <cstdlib>
#include <iostream>
int main() {
  try { af::matmul(af::randu(2, 3), af::randu(2, 3)); }
  catch (const af::exception& error) { std::cout << error.err() << ' '; }
  try { af::setDevice(-5); }
  catch (const std::exception&) { std::cout << std::uncaught_exceptions() << ' '; }
  std::cout << af::dim4(2, 3) << ' ';
  std::set_terminate([] { std::cout << "uncaught" << std::flush; std::_Exit(0); });
  af::setDevice(-5);
}
"""


class Installation(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="kiln here ")))
        result = run("cmake", "--install", BUILD, "--prefix", cls.prefix)
        assert result.returncode == 0, result.stderr

    def libraries(self):
        return [self.prefix / f"lib/libaf{name}.so" for name in ("", "cpu", "cuda", "opencl")]

    def build_and_run(self, compiler, standard, name, source):
        (self.prefix / name).write_text(source)
        library = self.prefix / "lib"
        program = self.prefix / "program"
        command = [
            os.environ[compiler],
            standard,
            *STRICT,
            f"-I{self.prefix}/include",
            self.prefix / name,
        ]
        result = run(*command, f"-L{library}", f"-Wl,-rpath,{library}", "-laf", "-o", program)
        self.assertEqual(result.returncode, 0, result.stderr)
        return run(program).stdout

    def test_a_c_program_runs(self):
        self.assertEqual(self.build_and_run("CC", "-std=c99", "main.c", C_PROGRAM), "6")

    def test_a_cpp11_program_runs(self):
        output = self.build_and_run("CXX", "-std=c++11", "main.cpp", CPP_PROGRAM)
        self.assertEqual(output, "late.x(0)\n[1 1 1 1]\n    0.0000 \n6")

    def test_exceptions_and_streams_cross_into_the_program(self):
        output = self.build_and_run("CXX", "-std=c++17", "main.cpp", CATCHING_PROGRAM)
        self.assertEqual(output, "203 0 2 3 1 1 uncaught")

    @unittest.skipIf(FLAGS, "sanitizers use the compiler's own runtime")
    def test_the_libraries_need_no_newer_libstdcxx_than_gcc_4_8s(self):
        files = self.prefix / "bin/kiln", *self.prefix.glob("lib/*.so")
        needs = run("readelf", "--version-info", *files).stdout
        self.assertLessEqual(max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", needs))), 19)
        self.assertLessEqual(max(map(int, re.findall(r"CXXABI_1\.3\.(\d+)", needs))), 7)

    @unittest.skipIf(FLAGS, "sanitizers use the compiler's own runtime")
    def test_the_libraries_have_no_copy_of_the_runtimes_state(self):
        """A second set of facets, streams or exceptions in flight would not be the program's."""
        symbols = run("nm", "--demangle", "--defined-only", *self.libraries()).stdout
        self.assertIn("af::array::", symbols)
        # GCC 4.8 had no facets for char16_t or char32_t, and Kiln asks no locale for them.
        facets = r"std::(?!codecvt<char(?:16|32)_t).*::id"
        state = facets + r"|std::cout|.*_S_empty_rep_storage|__cxa_get_globals|__cxa_throw"
        self.assertEqual(re.findall(rf"^\w+ \w ({state})$", symbols, re.MULTILINE), [])

    @unittest.skipIf(FLAGS, "sanitizers need their settings")
    def test_it_needs_no_environment_variable(self):
        caches = (f"{name}={self.prefix}/caches" for name in ("POCL_CACHE_DIR", "KILN_CACHE_DIR"))
        result = run("env", "-i", *caches, self.prefix / "bin/kiln", "doctor", "--require", "cpu")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_the_command_finds_its_library(self):
        self.assertIn(f"at {self.prefix}/lib/libaf", run(self.prefix / "bin/kiln", "doctor").stdout)

    def test_no_run_path_leads_to_the_working_directory(self):
        section = run("readelf", "-d", self.prefix / "bin/kiln", *self.libraries()).stdout
        self.assertEqual(re.findall(r"PATH.*\[(.*)\]", section), ["$ORIGIN/../lib"] * 5)

    def test_every_declared_c_function_is_exported(self):
        headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
        declared = set(re.findall(r"^AFAPI [\w *]+ ((?:af\w*|kiln)_\w+)\(", headers, re.MULTILINE))
        for library in self.libraries():
            symbols = run("nm", "-D", "--defined-only", library).stdout
            self.assertEqual(
                declared, set(re.findall(r" T ((?:af\w*|kiln)_\w+)", symbols)), library
            )

    @unittest.skipIf(FLAGS, "sanitizers bring their own libraries")
    def test_the_libraries_need_only_the_runtimes(self):
        section = run("readelf", "-d", *self.libraries()).stdout
        for needed in re.findall(r"NEEDED.*\[(.+)\]", section):
            self.assertRegex(
                needed, r"^(libstdc\+\+|libm|libgcc_s|libc|libdl|libpthread|ld-linux.*)\.so"
            )
