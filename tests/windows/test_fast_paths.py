"""The libraries that the default zip has for the CPU, and the small zip without them."""

import os
from pathlib import Path

from wine import HERE, KILN, LIB, Stage, program, unpack, windows

BUNDLED = {
    "LLVM": "kiln_llvm.dll",
    "BLAS and LAPACK": "libscipy_openblas.dll",
    "Highway": "kiln_highway.dll",
}
STEPS = ["cpu", "sum", "matmul", "det", "sort"]
ANSWERS = ["sum: 5000\n", "matmul: 5.000000\n", "det: 8.000000\n", "sort: -299999.000000\n"]


def files_of(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


class DefaultZip(Stage):
    def test_the_doctor_reports_each_library(self):
        self.path = []
        self.assert_names(
            self.doctor("--require", "cpu"),
            *(f"{purpose}: {windows(LIB / file)}" for purpose, file in BUNDLED.items()),
        )

    def test_no_work_takes_a_slow_path(self):
        printed = self.user(*STEPS, KILN_STRICT="1", KILN_CPU_COMPILER="always")
        self.assert_names(printed, *ANSWERS)

    def results(self, **settings):
        """The bytes that tiers.cpp computes, and how many of its kernels ran as machine code."""
        settings |= {"KILN_BACKEND": "cpu", "KILN_DEBUG": "1", "KILN_STRICT": "1"}
        printed = self.wine(program(HERE / "tiers.cpp"), "results", **settings)
        return (self.folder / "results").read_bytes(), printed.count("has machine code")

    def test_compiled_kernels_give_the_interpreters_bits(self):
        for vectors in ({}, {"KILN_CPU_ISA": "avx2"}):
            interpreted, compiled_kernels = self.results(KILN_CPU_COMPILER="never", **vectors)
            self.assertEqual(compiled_kernels, 0)
            self.assertGreater(len(interpreted), 5e6)
            for source in ("LLVM", "the disk cache"):
                compiled, compiled_kernels = self.results(KILN_CPU_COMPILER="always", **vectors)
                self.assertGreaterEqual(compiled_kernels, 24)
                self.assertTrue(compiled == interpreted, f"from {source}, with {vectors}")

    def test_a_program_may_end_while_it_compiles(self):
        printed = self.wine(program(HERE / "tiers.cpp"), KILN_BACKEND="cpu", KILN_DEBUG="1")
        self.assertIn("has machine code", printed)


class SmallZip(Stage):
    @classmethod
    def setUpClass(cls):
        cls.small = unpack(os.environ["KILN_SMALL_ZIP"])

    def test_it_lacks_only_those_libraries_and_their_licences(self):
        licences = ["LLVM", "OpenBLAS", "Highway"]
        self.assertEqual(
            files_of(KILN) ^ files_of(self.small),
            {f"lib/{file}" for file in BUNDLED.values()}
            | {f"share/doc/kiln/licences/{name}.txt" for name in licences},
        )
        self.assertLess(Path(os.environ["KILN_SMALL_ZIP"]).stat().st_size, 25e6)

    def test_it_computes_the_same_and_the_doctor_says_what_is_missing(self):
        self.path = [self.small / "lib"]
        self.assert_names(self.user(*STEPS), *ANSWERS)
        printed = self.wine(self.small / "lib/kiln.exe", "doctor", "--require", "cpu")
        self.assert_names(printed, *BUNDLED.values(), "Kiln's default zip")
        self.assertNotIn(windows(LIB), printed)
