"""What Kiln must not run, and what must not change the code that it generates."""

import os
import re
import shutil
import unittest
from contextlib import chdir
from pathlib import Path

from staging import Stage, installed, needs_no_driver
from support import BUILD, run

LEAVES_A_MARK = """
#include <stdio.h>
__attribute__((constructor)) static void start(void) { fclose(fopen(MARK, "w")); }
"""
REFUSED = "is reached from the working directory"


class WorkingDirectory(Stage):
    def setUp(self):
        super().setUp()
        self.here, self.mark = self.folder / "here", self.folder / "mark"
        self.here.mkdir()
        self.enterContext(chdir(self.here))

    def tearDown(self):
        self.assertFalse(self.mark.exists(), "a planted library ran")

    def plant(self, name, below="."):
        return self.library(name, LEAVES_A_MARK, folder=self.here / below, MARK=str(self.mark))

    def test_a_planted_library_is_passed_over(self):
        self.plant("libpng16.so.16")
        self.plant("libpng16.so.16", "lib")
        for name, value in [
            *(("LD_LIBRARY_PATH", value) for value in (":/none", "/none:", ".", "lib")),
            *(("KILN_LIBRARY_PATH", value) for value in (":", ".", "lib")),
        ]:
            self.assertEqual(self.user("cpu", "a.png", **{name: value}), "cpu: ok\na.png: saved\n")
        self.assertIn(
            f"passed over libpng16.so.16 (lib) {REFUSED}", self.doctor(KILN_LIBRARY_PATH="lib")
        )

    def test_a_whole_path_to_the_same_folder_is_a_choice(self):
        shutil.copy(installed("libpng16.so.16"), self.here)
        shutil.copy(installed("libz.so.1"), self.here)
        log = self.user("cpu", "a.png", LD_LIBRARY_PATH=f":{self.here}", AF_TRACE="platform")
        self.assert_names(log, f"loaded libpng from {self.here}/", "saved")

    def test_a_planted_dependency_stops_the_library_that_needs_it(self):
        for below in (".", "glibc-hwcaps/x86-64-v2", "tls/x86_64"):
            path = self.plant("libz.so.1", below)
            log = self.user("cpu", "a.png", "sum", LD_LIBRARY_PATH="/none:")
            self.assert_names(log, "needs libz.so.1", REFUSED, "sum: 5000")
            path.unlink()

    def test_a_librarys_own_run_path_is_no_way_in(self):
        for tags in ("--enable-new-dtags", "--disable-new-dtags"):
            self.library("libpng16.so.16", "", self.plant("libdep.so"), f"-Wl,{tags},-rpath,/none:")
            self.assertIn("saved", self.user("cpu", "a.png"))

    @needs_no_driver
    def test_relative_toolkits_and_installations(self):
        self.library("libcuda.so.1", "cuda.c")
        self.plant("libnvrtc.so.11.2", "lib")
        self.plant("libnvrtc.so.11.2", "nvidia/cuda_nvrtc/lib")
        for name in ("CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "PYTHONPATH"):
            self.assertIn(REFUSED, self.user("cuda", **{name: "."}), name)
        self.plant("libaf.so.3", "lib")
        self.assertRegex(self.doctor(AF_PATH="."), f"Warning: .*libaf.so.3.*{REFUSED}")

    def test_opencl_drivers(self):
        self.list_pocl()
        name = (self.vendors / "pocl.icd").read_text().strip()
        self.plant(Path(name).name)
        self.assertIn("opencl: ok", self.user("opencl", LD_LIBRARY_PATH="/none:"))
        self.plant("libbad.so")
        self.assertIn("opencl: ok", self.user("opencl", OCL_ICD_FILENAMES="./libbad.so"))
        self.list_driver("bad.icd", "./libbad.so")
        self.assert_names(self.doctor(), "OpenCL: works", "bad.icd", REFUSED)

    def test_no_run_path_in_the_build_is_relative(self):
        parts = ("bin/*", "lib/*.so", "python/kiln/*.so")
        files = [path for part in parts for path in BUILD.glob(part)]
        run_paths = re.findall(r"R(?:UN)?PATH.*\[(.*)\]", run("readelf", "-d", *files).stdout)
        self.assertGreaterEqual(len(run_paths), 4)
        for entry in ":".join(run_paths).split(":"):
            self.assertRegex(entry, r"^(/|\$ORIGIN)")


class SharedCache(Stage):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"
        self.assertTrue(self.compiles())
        self.assertFalse(self.compiles())

    def compiles(self):
        log = self.user("cpu", "named=x", KILN_CPU_COMPILER="always", KILN_DEBUG="1")
        self.assertIn("12345.", log)
        return "compiling with" in log

    def test_a_folder_that_others_can_write(self):
        self.cache.chmod(0o1777)
        self.assertTrue(self.compiles())
        self.assertIn(
            f'not kept, since "{self.cache}" can be written by other users', self.doctor()
        )

    @unittest.skipIf(os.geteuid() != 0, "only root can give files away")
    def test_a_folder_or_entry_of_another_user(self):
        for entry in self.cache.iterdir():
            os.chown(entry, 1234, -1)
        self.assertIn("is not used, since it belongs to user 1234", self.doctor())
        self.assertTrue(self.compiles())
        self.assertFalse(self.compiles())
        os.chown(self.cache, 1234, -1)
        self.assertTrue(self.compiles())

    def test_no_home_or_a_relative_one(self):
        with chdir(self.folder):
            report = self.doctor(KILN_CACHE_DIR="", XDG_CACHE_HOME="cache", HOME=".")
        self.assertIn("not kept, since HOME names no folder", report)


class GeneratedCode(Stage):
    def sources(self, backend, name, *steps, place="plain", **settings):
        """With the one thing that may differ, the kernel's identifier, taken out."""
        folder = self.folder / place / backend
        folder.mkdir(parents=True)
        settings |= {"AF_JIT_KERNEL_TRACE": str(folder), "KILN_CACHE_DIR": str(folder / "cache")}
        with chdir(folder):
            log = self.user(
                *steps, backend, f"named={name}", KILN_CPU_COMPILER="always", **settings
            )
        self.assertNotRegex(log, "Exception|no such locale")
        identifier = r"user_[A-Za-z0-9_]*"
        found = {
            path.suffix + re.sub(identifier, "", path.read_text()) for path in folder.glob("*.*")
        }
        self.assertIn(
            {"cpu": ".ll", "cuda": ".cu", "opencl": ".cl"}[backend],
            {source[:3] for source in found},
        )
        return found

    def test_names_paths_and_locales_change_nothing(self):
        self.list_pocl()
        backends = ["cpu", "opencl"]
        if not installed("libcuda.so.1"):
            self.library("libcuda.so.1", "cuda.c")
            self.library("libnvrtc.so.11.2", "nvrtc.c")
            backends.append("cuda")
        # Turkish has a decimal comma, and a capital of i that is not I.
        run("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", self.folder / "tr")
        locale = (
            {"LOCPATH": str(self.folder), "LC_ALL": "tr"}
            if (self.folder / "tr/LC_NUMERIC").exists()
            else {"LC_ALL": "C"}
        )
        name = 'İ"); }\n#error {0} %s */ \\' + "ü" * 100
        for backend in backends:
            self.assertEqual(
                self.sources(backend, "plain"),
                self.sources(
                    backend, name, "locale", "commas", place="a \"b' {0};$ 画\n", **locale
                ),
            )
