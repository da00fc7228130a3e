"""<kiln/mpi.h> and its examples, under mpirun on this machine."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import numpy as np

from mpi_references import heated_plate
from support import BUILD, FLAGS, ONE_MACHINE, ROOT, run, working_backends


@unittest.skipUnless(
    (BUILD / "bin/mpi_collectives").exists() and shutil.which("mpirun"), "no MPI is installed"
)
class Mpi(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def outcome(self, ranks, program, *arguments, **settings):
        command = "mpirun", "-n", str(ranks), BUILD / "bin" / program, *map(str, arguments)
        return run(*command, **{"KILN_BACKEND": "cpu"} | ONE_MACHINE | settings)

    def mpirun(self, ranks, program, *arguments, **settings):
        result = self.outcome(ranks, program, *arguments, **settings)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_collectives(self):
        for backend in working_backends():
            for ranks in 1, 2, 4:
                self.mpirun(ranks, "mpi_collectives", KILN_BACKEND=backend)

    def test_a_rank_that_never_calls_ends_the_job(self):
        result = self.outcome(2, "mpi_collectives", "stuck", KILN_MPI_TIMEOUT="2")
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"rank \d on \S+ has waited 0.2 s in choose_device")
        self.assertRegex(result.stderr, r"rank \d on \S+ gave up after 2 s in choose_device")

    def test_the_timeout_is_checked_and_can_be_switched_off(self):
        result = self.outcome(1, "mpi_heat", 8, 1, KILN_MPI_TIMEOUT="5m")
        self.assertIn('KILN_MPI_TIMEOUT is "5m", but must be', result.stderr)
        self.mpirun(2, "mpi_heat", 8, 1, KILN_MPI_TIMEOUT="0")

    def test_memory_is_passed_directly_where_it_can_be(self):
        self.assertIn("directly", self.mpirun(2, "mpi_collectives", "sample"))
        self.assertIn("through the host", self.mpirun(3, "mpi_collectives", KILN_MPI_DIRECT="0"))

    def test_each_rank_gets_its_own_opencl_device(self):
        devices = {"KILN_BACKEND": "opencl", "POCL_DEVICES": "pthread basic"}
        self.assertIn("through the host", self.mpirun(2, "mpi_collectives", "sample", **devices))

    def test_ranks_divide_the_processors(self):
        def threads(ranks, **settings):
            output = self.mpirun(ranks, "mpi_collectives", "sample", **settings)
            return int(re.search(r"(\d+) thread", output)[1])

        self.assertEqual(threads(2), max(1, threads(1) // 2))
        self.assertEqual(threads(2, KILN_THREADS="3"), 3)

    def test_arrays_travel_in_pieces_and_the_header_is_cpp11(self):
        flags = "-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-DOMPI_SKIP_MPICXX"
        source = (
            f"-I{ROOT}/include",
            "-DKILN_MPI_PIECE_BYTES=48",
            ROOT / "tests/mpi/collectives.cpp",
        )
        library = f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-laf"
        result = run("mpicxx", *flags, *FLAGS, *source, *library, "-o", self.folder / "pieces")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.mpirun(2, self.folder / "pieces")

    @unittest.skipUnless("KILN_TEST_HUGE" in os.environ, "it needs 6 GB. KILN_TEST_HUGE runs it")
    def test_more_elements_than_an_int_counts(self):
        self.mpirun(2, "mpi_collectives", "huge")

    def results(self, program, *arguments, **settings):
        """What one process and four ranks save, and the last one's report."""
        path = self.folder / "result.npy"
        arrays = []
        for ranks in 1, 4:
            report = self.mpirun(ranks, program, *arguments, path, **settings)
            arrays.append(np.load(path))
            path.unlink()
        return *arrays, report

    def test_heat_on_four_ranks_matches_one_process_and_numpy(self):
        side, steps = 103, 60
        plate = heated_plate(side, steps)
        for backend in working_backends():
            one, four, report = self.results("mpi_heat", side, steps, KILN_BACKEND=backend)
            np.testing.assert_array_equal(four, one)
            np.testing.assert_allclose(four, plate, rtol=1e-5)
            self.assertAlmostEqual(
                float(re.search(r"temperature ([\d.]+)", report)[1]), plate.mean(), 3
            )

    def test_training_on_four_ranks_matches_one_process(self):
        for backend in working_backends():
            one, four, report = self.results("mpi_training", 1001, 200, KILN_BACKEND=backend)
            np.testing.assert_allclose(four, one, atol=1e-4)
            self.assertGreater(float(re.search(r"accuracy (\S+)%", report)[1]), 99)
