"""Kiln inside a program that has libraries and habits of its own, and with odd builds of BLAS."""

import platform
import unittest
from pathlib import Path

from staging import Stage, installed
from support import BUILD, run

CRASHES = "__attribute__((constructor)) void start(void) { *(volatile int*)0 = 0; }"
BLAS = "libopenblasp.so.0"


class Host(Stage):
    def host(self, *steps, before=(), **settings):
        """Every step must be right. Gives all that is printed."""
        settings |= {"KILN_BACKEND": "cpu", "KILN_THREADS": "3"}
        result = self.program(*before, BUILD / "bin/host", *steps, **settings)
        self.assert_names(result.stdout, *(f"{step}: right" for step in steps))
        return result.stdout + result.stderr


class Trials(Host):
    def test_the_program_is_never_forked(self):
        self.host("forbid_forks", "det", "fft", KILN_CPU_COMPILER="always")
        self.assertGreaterEqual(len(list((self.folder / "cache").iterdir())), 3)

    def test_a_crash_is_named_whatever_the_programs_habits(self):
        path = self.library(BLAS, CRASHES)
        for habit in ("ignore_children", "block_signals", "close_streams", "forget_path"):
            with self.subTest(habit):
                report = self.host(
                    habit, "det", "diagnose", KILN_CACHE_DIR=f"{self.folder}/{habit}"
                )
                self.assert_names(report, f"passed over {path}", "SIGSEGV")

    def test_the_helper_has_none_of_the_programs_files_or_blocked_signals(self):
        source = """
            #include <fcntl.h>
            #include <signal.h>
            #include <stdlib.h>
            __attribute__((constructor)) void start(void) {
              sigset_t blocked;
              sigprocmask(SIG_BLOCK, 0, &blocked);
              exit(10 + (fcntl(77, F_GETFD) >= 0) + 2 * sigismember(&blocked, SIGALRM));
            }"""
        self.library(BLAS, source)
        self.assertIn("exit(10)", self.host("open_file", "block_signals", "det", "diagnose"))

    def test_the_helper_finds_the_dependencies_that_the_program_would(self):
        own = self.library("libown.so.1", folder=self.folder / "unsearched")
        self.library(BLAS, CRASHES, own, self.library("libnear.so.1"))
        report = self.host("load_own", "forget_path", "det", "diagnose", OWN_LIBRARY=str(own))
        self.assertIn("SIGSEGV", report)

    def test_kiln_starts_where_the_helper_cannot(self):
        self.host("limit_files", "det", "fft")

    @unittest.skipIf(run("unshare", "-rm", "true").returncode, "nothing can be hidden here")
    def test_a_system_without_proc(self):
        self.library(BLAS, CRASHES)
        hidden = ("unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh")
        path = f"{self.folder}:{BUILD / 'lib'}"
        self.host("det", "planner", before=hidden, LD_LIBRARY_PATH=path, KILN_STRICT="1")


class OtherBuildsOfBlas(Host):
    def blas(self, name=BLAS, **definitions):
        return self.library(name, "blas.c", installed("libopenblas.so.0"), **definitions)

    def test_threaded_builds_come_first(self):
        for name in ("libopenblaso.so.0", BLAS):
            path = self.blas(name)
            self.assertIn(f"BLAS and LAPACK: {path}", self.doctor())

    def test_a_serial_build_gets_one_call_at_a_time(self):
        path = self.blas(SERIAL=1)
        self.assertIn(f"BLAS and LAPACK: {path}", self.host("threads", "diagnose"))

    def test_a_build_with_wide_integers_is_passed_over(self):
        path = self.blas(WIDE=1)
        # A library that the program has loaded gets no trial.
        for steps in ([], ["load_own"]):
            report = self.host(*steps, "det", "diagnose", OWN_LIBRARY=str(path))
            self.assert_names(report, f"passed over {path}", "64-bit integers")

    @unittest.skipIf(
        platform.machine() != "x86_64" or "fma4" in Path("/proc/cpuinfo").read_text(),
        "it needs an x86-64 processor without FMA4",
    )
    def test_kernels_for_another_processor_are_passed_over(self):
        for core in ("Bulldozer", "PILEDRIVER"):
            path = self.blas(CORE=core)
            for steps in ([], ["load_own"]):
                report = self.host(*steps, "det", "diagnose", OWN_LIBRARY=str(path))
                self.assert_names(report, f"passed over {path}", f"{core} kernels need FMA4")

    def test_wide_routines_of_the_program_do_not_replace_the_librarys_own(self):
        wide = self.library("libwide.so", "blas.c", WIDE=1)
        self.host("det", "decompose", LD_PRELOAD=str(wide), KILN_STRICT="1")

    def test_a_work_space_that_has_wrapped_is_not_believed(self):
        for answer in (-2_000_000_000, 7):
            path = self.blas(WRAPPED_ANSWER=answer)
            self.assertIn(f"BLAS and LAPACK: {path}", self.host("decompose", "diagnose"))


class Fftw(Host):
    def test_the_programs_planner_is_not_used_whoever_loads_it_first(self):
        for steps in (["planner"], ["fft", "planner"]):
            self.assertIn("FFTW for f64: /", self.host(*steps, "diagnose"))

    def test_the_program_may_plan_and_clean_up_at_any_time(self):
        self.host("cleanup", "alongside", MALLOC_PERTURB_="165")
