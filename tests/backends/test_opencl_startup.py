"""OpenCL's loader, drivers, platforms and devices. PoCL stands for the one that works."""

import json
from concurrent.futures import ThreadPoolExecutor

from staging import ABORTS, Stage, installed, needs_no_driver
from support import BUILD

HANGS = "#include <unistd.h>\n__attribute__((constructor)) void start(void) { for (;;) pause(); }"


class OpenClStartup(Stage):
    def loader(self, **definitions):
        self.list_pocl()
        self.library("libOpenCL.so.1", "opencl.c", REAL=installed("libOpenCL.so.1"), **definitions)

    def test_no_vendor_driver(self):
        self.assert_refused("opencl", "no platforms", "-1001", self.vendors, "pocl-opencl-icd")

    def test_a_listed_driver_that_is_not_there(self):
        self.list_driver("gone.icd", "/nowhere/libgone.so")
        self.assert_refused(
            "opencl", self.vendors / "gone.icd", "/nowhere/libgone.so does not exist"
        )

    def test_a_list_saved_with_windows_line_ends(self):
        self.list_pocl()
        listing = self.vendors / "pocl.icd"
        listing.write_bytes(listing.read_bytes().replace(b"\n", b" \r\n"))
        self.assertIn("opencl: ok", self.user("opencl"))

    def test_a_driver_that_crashes_or_hangs_spares_the_others(self):
        self.list_pocl()
        for source, words in ((ABORTS, "SIGABRT"), (HANGS, "hung for 5 s")):
            path = self.library("libbad.so", source)
            self.list_driver("bad.icd", path)
            self.assertEqual(
                self.user("opencl", "sum", KILN_TRIAL_SECONDS="5"), "opencl: ok\nsum: 5000\n"
            )
            self.assert_names(
                self.user("diagnose", KILN_TRIAL_SECONDS="5"),
                "OpenCL: works",
                "bad.icd",
                path,
                words,
            )

    @needs_no_driver
    def test_a_broken_driver_is_not_dropped_in_silence(self):
        self.list_driver("bad.icd", self.library("libbad.so", ABORTS))
        self.assertRegex(self.user("sum"), r"\Asum: 5000\nkiln: using the CPU .*SIGABRT.*\n\Z")
        self.assertEqual(self.user("sum", KILN_BACKEND="cpu"), "sum: 5000\n")

    def test_a_platform_that_fails_is_skipped(self):
        self.loader(BROKEN_PLATFORM=1)
        self.assertEqual(self.user("opencl", "sum"), "opencl: ok\nsum: 5000\n")
        self.assertIn(
            "the platform Broken was skipped: clGetDeviceIDs gave CL_OUT_OF_HOST_MEMORY (-6)",
            self.doctor(),
        )

    def test_a_device_whose_context_fails_is_skipped(self):
        self.loader(BROKEN_CONTEXT=1)
        two = {"POCL_DEVICES": "basic pthread"}
        self.assertEqual(
            self.user("opencl", "devices", "sum", **two), "opencl: ok\ndevices: 1\nsum: 5000\n"
        )
        opencl = json.loads(self.doctor("--json", **two))["backends"][1]
        self.assertTrue(opencl["works"])
        self.assertRegex(
            opencl["skipped"][0], "basic.* clCreateContext gave CL_DEVICE_NOT_AVAILABLE"
        )

    def test_a_modest_device_runs_every_schedule(self):
        self.loader(MODEST=1)
        self.assert_names(
            self.user("opencl", "doubles", "sum"), ":401)", "no double precision", "sum: 5000"
        )
        self.program(
            BUILD / "bin/library_tests",
            "--gtest_filter=Schedules.*",
            KILN_BACKEND="opencl",
            KILN_SPECIALIZE="always",
        )

    @needs_no_driver
    def test_only_a_gpu_is_preferred_to_the_cpu(self):
        self.list_pocl()
        self.assertEqual(self.user("backend"), "backend: 1\n")
        self.loader(AS_GPU=1)
        self.assertEqual(
            self.user("backend", "cpu", "backend", "thread"),
            "backend: 4\ncpu: ok\nbackend: 1\nthread: 4\n",
        )


class KernelCache(Stage):
    def compilations(self, **settings):
        log = self.user("opencl", "sum", KILN_DEBUG="1", **settings)
        self.assertIn("sum: 5000", log)
        return log.count("compiling with")

    def setUp(self):
        super().setUp()
        self.list_pocl()

    def test_a_second_run_compiles_nothing_even_after_a_crowd(self):
        with ThreadPoolExecutor(4) as pool:
            self.assertGreater(sum(pool.map(lambda _: self.compilations(), range(4))), 0)
        self.assertEqual(self.compilations(), 0)

    def test_damaged_entries_are_made_again(self):
        first = self.compilations()
        for entry in (self.folder / "cache").iterdir():
            entry.write_bytes(entry.read_bytes()[:-1] + b"?")
        self.assertEqual(self.compilations(), first)
        self.assertEqual(self.compilations(), 0)

    def test_a_folder_that_cannot_be_written(self):
        self.assertGreater(self.compilations(KILN_CACHE_DIR="/proc/self"), 0)
