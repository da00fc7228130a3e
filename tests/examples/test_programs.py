"""The examples, and the settings that only a new process can show."""

import array
import math
import os
import re
import tempfile
import unittest
from pathlib import Path

import numpy as np

from support import BUILD, run, working_backends

BENCH = (BUILD / "bin/kiln", "bench", "--json")


class Examples(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def figures(self, pattern, name, *arguments):
        """The last figure that the example prints, on each back end."""
        found = []
        for backend in working_backends():
            result = run(BUILD / "bin" / name, *arguments, KILN_BACKEND=backend)
            self.assertEqual(result.returncode, 0, result.stderr)
            found.append(float(re.findall(pattern, result.stdout)[-1]))
        self.assertLess(max(found) - min(found), 0.01 * max(found))
        return found

    def test_wave_draws_a_picture_that_more_colours_fit_better(self):
        picture = self.folder / "wave.png"
        self.assertGreater(self.figures(r"energy (\S+)", "wave", picture)[0], 0)
        few, many = (
            self.figures(r"error (\S+)", "kmeans", picture, self.folder / "out.png", colours)[0]
            for colours in ("2", "16")
        )
        self.assertLess(many, few / 2)

    def test_the_classifier_learns(self):
        self.assertGreater(
            min(
                self.figures(
                    r"accuracy (\S+)%", "fashion", "/usr/share/datasets/fashion-mnist", "1"
                )
            ),
            82,
        )

    def test_the_convolutional_network_learns(self):
        """`./test --all` trains it to the end."""
        steps, least = ("1200", 88) if os.environ.get("KILN_TEST_TRAINING") else ("60", 75)
        for backend in working_backends():
            data = "/usr/share/datasets/fashion-mnist"
            result = run(BUILD / "bin/convnet", data, steps, KILN_BACKEND=backend)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertGreater(float(re.findall(r"accuracy (\S+)%", result.stdout)[-1]), least)

    def test_pagerank_matches_the_exact_ranks(self):
        links = [(1, 2), (1, 3), (2, 3), (3, 1), (4, 3), (4, 5)]
        graph = self.folder / "graph.mtx"
        entries = "".join(f"{source} {target}\n" for source, target in links)
        graph.write_text(f"%%MatrixMarket matrix coordinate pattern general\n5 5 6\n{entries}")
        follow = np.zeros((5, 5))
        for source, target in links:
            follow[target - 1, source - 1] = 0.85 / sum(s == source for s, _ in links)
        ranks = np.linalg.solve(np.eye(5) - follow, np.ones(5))
        for least in self.figures(r"rank (\S+)", "pagerank", graph):
            self.assertAlmostEqual(least, min(ranks) / sum(ranks), 5)

    def test_match_recovers_the_transform_within_a_pixel(self):
        photo = Path("/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg")
        if not photo.exists():
            self.skipTest("python-matplotlib-data is not installed")
        # OpenCL on a CPU would spend minutes compiling.
        for backend in working_backends():
            result = run(BUILD / "bin/match", photo, KILN_BACKEND=backend)
            errors = dict(re.findall(r"(\w+): .* error (\S+)", result.stdout))
            self.assertEqual(list(errors), ["ORB", "SIFT"], result.stderr)
            self.assertLess(max(map(float, errors.values())), 1)

    def test_the_spectrogram_finds_its_tone(self):
        self.assertEqual(self.figures(r"(\d+) Hz", "spectrogram", self.folder / "s.png")[0], 1000)

    def test_own_kernels_share_arrays_with_kiln(self):
        has_cuda = "cuda" in working_backends() and (BUILD / "bin/own_cuda").exists()
        for name in ["own_opencl"] + ["own_cuda"] * has_cuda:
            result = run(BUILD / "bin" / name)
            self.assertEqual(result.stdout, "837799 takes 524 steps\n", result.stderr)

    def test_kernels_in_cpp(self):
        area = self.figures(r"about (\S+)", "mandelbrot", self.folder / "set.png")[0]
        self.assertAlmostEqual(area, 1.5066, delta=0.03)
        self.assertEqual(self.figures(r"(\d+) bytes in all", "histogram")[0], 1 << 22)
        self.assertLess(self.figures(r"radius (\S+),", "n_body")[0], 1.55)

    def test_missing_input_is_named(self):
        for name in ("kmeans", "fashion", "convnet", "pagerank", "match"):
            result = run(BUILD / "bin" / name, self.folder / "absent")
            self.assertEqual(result.returncode, 1)
            self.assertIn(str(self.folder / "absent"), result.stderr)


class Settings(unittest.TestCase):
    def test_each_debug_level_adds_to_the_last(self):
        signs = [
            r"launched split_sum .* bytes, .* ms",
            "because it is the first half",
            r"f32 = mul v\d+",
            "bytecode:",
        ]
        for level in range(5):
            log = run(
                *BENCH, "distance", "--size=3000000", KILN_DEBUG=str(level), KILN_BACKEND="cpu"
            ).stderr
            self.assertEqual(
                [bool(re.search(sign, log)) for sign in signs], [n < level for n in range(4)]
            )

    def test_checking_names_a_kernels_stray_index(self):
        def outcomes(**settings):
            return run(BUILD / "bin/user", "stray", **settings).stdout

        for backend in {*working_backends(), "opencl"}:
            # Unchecked, a stray write is still an error. A stray read and a failed check are not.
            self.assertRegex(
                outcomes(KILN_BACKEND=backend),
                r"(?s)^stray: .*the index -7, .*ok .*index 9, which is outside private .*ok \n$",
            )
            self.assertRegex(
                outcomes(KILN_BACKEND=backend, KILN_CHECK="1"),
                r"(?s)kernel 'stray', work item \[2 1 0\] has the index -7, which is outside "
                r"argument 2, f32\[4 3 1 1\].*index 4 along dim 0, which is outside argument 2.*"
                r"index 9, which is outside private array 1, s32\[5\].*a check on the value 42",
            )

    def test_only_a_deficient_system_needs_an_svd(self):
        for backend in working_backends():
            for step, svds in (("fit", 0), ("deficient_fit", 2)):
                log = run(BUILD / "bin/user", step, KILN_BACKEND=backend, KILN_DEBUG="1").stderr
                self.assertEqual((log.count("QR of"), log.count("SVD of")), (2, svds), log)

    def test_a_bad_setting_is_named(self):
        for name in ("KILN_THREADS", "KILN_BACKEND", "KILN_DEBUG"):
            result = run(*BENCH, "triad", "--size=10", **{name: "lots"})
            self.assertEqual(result.returncode, 1)
            self.assertIn(f'{name} is "lots"', result.stderr)

    def test_arrayfires_variables_have_their_effects(self):
        def log(*steps, backend="cpu", **settings):
            return run(BUILD / "bin/user", *steps, KILN_BACKEND=backend, **settings).stderr

        self.assertEqual(log("det"), "")
        self.assertIn("loaded BLAS and LAPACK from", log("det", AF_SHOW_LOAD_PATH="1"))
        self.assertRegex(log("sum", AF_TRACE="mem,jit"), r"(?s)prepared .*allocated 1024 bytes")
        self.assertNotIn("freed", log("sum", "sum", AF_TRACE="mem"))
        self.assertRegex(log("sum", AF_TRACE="all", AF_MEM_DEBUG="1"), "allocated 32 .*\n.*freed")
        self.assertIn("freed", log("sum", "sort", AF_TRACE="mem", AF_MAX_BUFFERS="1"))
        self.assertIn("SYNCHRONOUS", log("sum", KILN_DEBUG="2", AF_SYNCHRONOUS_CALLS="1"))
        self.assertNotIn("too large", log("chain", KILN_DEBUG="2"))
        self.assertIn("too large", log("chain", KILN_DEBUG="2", AF_CPU_MAX_JIT_LEN="10"))
        with tempfile.TemporaryDirectory() as folder:
            built = log(
                "sum",
                backend="opencl",
                KILN_CACHE_DIR=folder,
                AF_JIT_KERNEL_TRACE=folder,
                AF_OPENCL_SHOW_BUILD_INFO="1",
            )
            self.assertIn("built a kernel", built)
            self.assertIn("__kernel", next(Path(folder).glob("*.cl")).read_text())

    def test_threads_follow_affinity_unless_set(self):
        info = ["taskset", "-c", str(min(os.sched_getaffinity(0))), BUILD / "bin/kiln", "doctor"]
        self.assertIn(", 1 thread:", run(*info).stdout)
        self.assertIn(", 5 threads:", run(*info, KILN_THREADS="5").stdout)

    def test_sums_do_not_depend_on_threads_or_instruction_set(self):
        results = set()
        with tempfile.TemporaryDirectory() as folder:
            for index in (0, 1):
                values = array.array("f", (math.sin(n + index) for n in range(500_000)))
                Path(folder, f"input{index}").write_bytes(values.tobytes())
            for settings in (
                {"KILN_THREADS": "1"},
                {"KILN_THREADS": "7"},
                {"KILN_CPU_ISA": "baseline"},
            ):
                run(
                    *BENCH,
                    "distance",
                    "--size=500000",
                    "--folder",
                    folder,
                    KILN_BACKEND="cpu",
                    **settings,
                )
                results.add(Path(folder, "output0").read_bytes())
                Path(folder, "output0").unlink()
        self.assertEqual(len(results), 1)

    def test_random_programs_give_the_same_bits_on_both_tiers_and_any_threads(self):
        digests = []
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.json")
            for compiler, threads in (("never", "1"), ("never", "5"), ("always", "3")):
                result = run(
                    BUILD / "bin/library_tests",
                    "--gtest_filter=RandomPrograms.*Doubles",
                    f"--gtest_output=json:{report}",
                    KILN_BACKEND="cpu",
                    KILN_TEST_PROGRAMS="20",
                    KILN_CPU_COMPILER=compiler,
                    KILN_THREADS=threads,
                )
                self.assertEqual(result.returncode, 0, result.stdout)
                digests.append(re.findall(r'"digest": "(\d+)"', report.read_text()))
        self.assertEqual(len(digests[0]), 2)
        self.assertEqual(digests, [digests[0]] * 3)

    def test_a_kernel_is_compiled_only_once_it_is_busy_and_then_cached(self):
        def log(*command):
            # With so few threads, kernels are compiled one at a time.
            settings = {"KILN_DEBUG": "1", "KILN_CACHE_DIR": folder, "KILN_THREADS": "2"}
            lines = run(*command, KILN_BACKEND="cpu", **settings).stderr.splitlines()
            return "\n".join(line for line in lines if re.search("LLVM|machine code", line))

        with tempfile.TemporaryDirectory() as folder:
            self.assertNotIn("LLVM", log(BUILD / "bin/user", "sum"))
            first, second = (log(*BENCH, "pi", "--size=4000000") for _ in range(2))
        self.assertRegex(first, "compiling with LLVM\n.*split_sum has machine code")
        self.assertIn("split_sum has machine code", second)
        self.assertNotRegex(second, "compiling with LLVM\n.*split_sum has machine code")

    def test_bench_prints_a_row_for_each_workload_and_names_a_wrong_one(self):
        kiln = BUILD / "bin/kiln", "bench", "--backend=cpu", "--size=64"
        table = run(*kiln, "triad", "lattice").stdout
        self.assertRegex(table, r"\ntriad +64 +\d.*\nlattice +64 +\d")
        loops = run(*kiln, "loops").stdout
        self.assertRegex(loops, r"\nroots .*\n  a plain loop +64 .*\nrow_sums .*\n  a plain loop ")
        self.assertRegex(run(*kiln, "tirad").stderr, r"no workload named tirad(?s:.*) triad ")
