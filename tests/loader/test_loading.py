"""Libraries that are missing, damaged, mismatched or dangerous."""

import json
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from staging import ABORTS, Stage, installed, needs_no_driver
from support import BUILD, run

DRIVER = "libcuda.so.1"


@needs_no_driver
class BrokenFiles(Stage):
    def test_a_missing_dependency_is_named_with_its_chain(self):
        deepest = self.library("libdeep.so.4")
        self.library(DRIVER, "cuda.c", self.library("libdep.so.1", "", deepest))
        deepest.unlink()
        self.assert_refused(
            "cuda",
            f"{DRIVER} ({self.folder}) needs libdep.so.1 ({self.folder}), which needs libdeep.so.4",
        )

    def test_an_absent_driver_names_the_file_the_package_and_the_places(self):
        self.library(DRIVER, "cuda.c", folder=self.folder / "unsearched")
        self.assert_refused(
            "cuda",
            f"{DRIVER} is not installed",
            "nvidia-driver",
            f'LD_LIBRARY_PATH is "{self.folder}"',
            "KILN_LIBRARY_PATH is not set",
            KILN_LIBRARY_PATH="",
        )
        self.assertEqual(self.user("sum"), "sum: 5000\n")
        found = self.doctor(KILN_LIBRARY_PATH=str(self.folder / "unsearched"))
        self.assertIn(f"the NVIDIA driver: {self.folder}/unsearched/{DRIVER}", found)

    def test_the_cause_and_the_fix_come_before_folders_that_exist(self):
        report = self.doctor(KILN_LIBRARY_PATH=str(self.folder / "absent"))
        cause, fix, places = report.split("CUDA: does not work\n")[1].splitlines()[:3]
        self.assertTrue(cause.endswith("is not installed, or not on the search path."), cause)
        self.assertIn("nvidia-smi", fix)
        folders = re.fullmatch(r" +Searched (.*), the ldconfig cache\.", places)[1].split(", ")
        self.assertIn(str(self.folder), folders)
        self.assertTrue(all(map(os.path.isdir, folders)), folders)

    def test_a_fallback_gives_the_cause_and_the_fix_in_one_line(self):
        script = f"import ctypes; ctypes.CDLL('{BUILD}/lib/libafcuda.so').af_init()"
        (line,) = self.program(sys.executable, "-c", script).stderr.splitlines()
        self.assert_names(line, "using the CPU back end", "is not installed", "nvidia-smi")
        self.assertNotIn("Searched", line)
        self.library(DRIVER, ABORTS)
        (line,) = self.program(BUILD / "bin/user", "backend").stderr.splitlines()
        self.assert_names(line, "crashed", "nvidia-smi")

    def test_a_version_is_what_the_library_tells_and_never_its_suffix(self):
        versions = {
            "libpng16.so.16": r"1\.6\.\d+",
            "libtiff.so.6": r"4\.\d+\.\d+",
            "libfftw3.so.3": r"3\.3\.\d+",
            "libhwy_contrib.so.1": "",
        }
        versions = {name: version for name, version in versions.items() if installed(name)}
        for name in versions:
            shutil.copy(installed(name), self.folder / f"{name}.77.0")
            (self.folder / name).symlink_to(f"{name}.77.0")
        libraries = json.loads(self.doctor("--json"))["libraries"]
        found = {library["path"]: library["version"] for library in libraries}
        for name, version in versions.items():
            self.assertRegex(found[str(self.folder / name)], f"^{version}$")

    def test_another_name_or_a_dangling_link_is_pointed_out(self):
        other = self.library("libcuda.so", "cuda.c")
        self.assert_refused("cuda", f"there is {other}")
        (self.folder / DRIVER).symlink_to("libcuda.so.550")
        self.assert_refused("cuda", "is a link to libcuda.so.550, which does not exist")

    def versioned(self, name, version):
        script = self.folder / "versions"
        script.write_text(f"{version} {{ global: *; }};")
        return self.library(
            name, "int needed(void) { return 0; }", f"-Wl,--version-script={script}"
        )

    def test_a_missing_symbol_version_names_both_sides(self):
        caller = "int needed(void); int cuInit(void) { return needed(); }"
        self.library(DRIVER, caller, self.versioned("libdep.so.1", "V2"))
        old = self.versioned("libdep.so.1", "V1")
        self.assert_refused("cuda", f"{DRIVER} ({self.folder}) needs V2; {old} has up to V1")

        future = self.versioned("libm.so.6", "GLIBC_2.99")
        self.library(DRIVER, caller, future)
        future.unlink()
        self.assert_refused(
            "cuda", "needs GLIBC_2.99", "libm.so.6 has up to GLIBC_2.", "this process loaded"
        )

    def test_another_kind_of_process_is_told_from_a_missing_file(self):
        path = self.library(DRIVER, "cuda.c")
        good = path.read_bytes()
        other_machine, name = (0x3E, "x86-64") if good[18] == 0xB7 else (0xB7, "AArch64")
        for position, value, kind in ((4, 1, "32-bit"), (18, other_machine, f"64-bit {name}")):
            path.write_bytes(good[:position] + bytes([value]) + good[position + 1 :])
            self.assert_refused("cuda", self.folder, f"is for {kind}", "this process is 64-bit")

    def test_a_truncated_library_or_dependency_is_not_opened(self):
        dependency = self.library("libdep.so.1")
        for path in (dependency, self.library(DRIVER, "cuda.c", dependency)):
            os.truncate(path, 5000)
            self.assert_refused("cuda", path.name, "is truncated: it has 5000 bytes")

    def test_files_that_are_not_libraries(self):
        for content, words in ((b"", "is an empty file"), (b"<html>", "is not a shared library")):
            (self.folder / DRIVER).write_bytes(content)
            self.assert_refused("cuda", words)

    def test_a_driver_that_crashes_as_it_starts(self):
        self.library(DRIVER, "int cuInit(void) { return *(volatile int*)0; }")
        self.assert_refused("cuda", self.folder / DRIVER, "SIGSEGV")


class OptionalLibraries(Stage):
    def test_a_blas_that_lacks_a_symbol_or_exits_is_passed_over(self):
        routines = ["cblas_?gemm", "cblas_?gemv", "?trsm_", "?getrf_", "?potrf_", "?geqrf_"]
        routines += ["?gesdd_", "?geev_"]
        names = [name.replace("?", letter) for name in routines for letter in "sdcz"]
        names += [f"{start}{end}qr_" for start in ("sor", "dor", "cun", "zun") for end in "gm"]
        names += [f"{start}evd_" for start in ("ssy", "dsy", "che", "zhe")]
        exits = "".join(f"void {name}(void) {{ exit(3); }}" for name in names)
        lacks = "".join(f"void {name}(void) {{}}" for name in names if name != "dgetrf_")
        for source, words in ((exits, "exit(3)"), (lacks, "dgetrf_")):
            path = self.library("libopenblas.so.0", f"#include <stdlib.h>\n{source}")
            self.assertEqual(
                self.user("cpu", "det", "matmul"), "cpu: ok\ndet: 8.000000\nmatmul: 5.000000\n"
            )
            self.assert_names(
                self.doctor(),
                f"passed over {path}",
                words,
                f"BLAS and LAPACK: {installed('libopenblas.so.0')}",
            )

    def test_an_image_library_that_aborts_harms_nothing(self):
        path = self.library("libpng16.so.16", ABORTS)
        self.assertEqual(self.user("sum"), "sum: 5000\n")
        self.assertIn("saved", self.user(self.folder / "picture.png"))
        self.assert_names(self.doctor(), f"passed over {path}", "SIGABRT")

    def test_a_compiler_that_aborts_is_passed_over(self):
        path = self.library("libLLVM.so.30.1", ABORTS)
        self.assertIn("sum: 5000", self.user("cpu", "sum", KILN_CPU_COMPILER="always"))
        self.assert_names(self.doctor(), f"passed over {path}", "SIGABRT")

    def test_kernels_still_run_after_the_compiler_has_shut_down(self):
        log = self.user("cpu", "at_exit", "sum", KILN_CPU_COMPILER="always")
        self.assertTrue(log.endswith("sum: 5000\n93\n"), log)

    def test_the_trial_stays_off_the_warm_path(self):
        log = self.folder / "loads"
        source = """
            #include <stdio.h>
            __attribute__((constructor)) void start(void) {
              FILE* log = fopen(LOG, "a");
              fputc('x', log);
              fclose(log);
            }"""
        self.library("libturbojpeg.so.0", source, LOG=str(log))
        for loads in ("xx", "xxx"):
            self.user("cpu", self.folder / "picture.jpg")
            self.assertEqual(log.read_text(), loads)


@unittest.skipIf(run("unshare", "-rm", "true").returncode, "libraries cannot be hidden here")
class BareMachine(Stage):
    def without(self, name, *steps, installed_as=None, program="user"):
        """Runs user.cpp where the system's folder of libraries lacks this one."""
        system = Path(installed(installed_as or name)).parent.resolve()
        real, view = self.folder / "real", self.folder / "view"
        real.mkdir()
        view.mkdir()
        for entry in system.iterdir():
            if not entry.name.startswith(name.split(".so")[0]):
                (view / entry.name).symlink_to(real / entry.name)
        script = 'mount --bind "$1" "$2" && mount --bind "$3" "$1" && shift 3 && exec "$@"'
        result = self.program(
            "unshare",
            "-rm",
            "sh",
            "-c",
            script,
            "sh",
            system,
            real,
            view,
            BUILD / "bin" / program,
            *steps,
        )
        return result.stdout + result.stderr

    def test_no_opencl_loader(self):
        self.assert_names(
            self.without("libOpenCL.so.1", "opencl", "sum"),
            "libOpenCL.so.1 is not installed",
            "ocl-icd-libopencl1",
            "sum: 5000",
        )

    def test_no_blas_costs_only_speed(self):
        self.assert_names(
            self.without("libopenblas.so.0", "cpu", "matmul", "det"),
            "matmul: 5",
            "det: 8",
            "Install libopenblas0-pthread",
        )

    def test_no_fftw_costs_only_speed(self):
        self.assert_names(
            self.without("libfftw3f.so.3", "cpu", "fft"), "fft: 15", "Install libfftw3-single3"
        )

    def test_no_highway_costs_only_speed(self):
        self.assert_names(
            self.without("libhwy_contrib.so.1", "cpu", "sort"), "sort: -299999", "Install libhwy1"
        )

    def test_no_llvm_costs_only_speed(self):
        report = self.without(
            "libLLVM.so", "cpu", "sum", "diagnose", installed_as="libLLVM-15.so.1"
        )
        self.assert_names(report, "sum: 5000", "Install libllvm")

    def test_no_window_library(self) -> None:
        self.environment["KILN_FRAMES"] = ""
        self.assert_names(
            self.without("libSDL2-2.0.so.0", "cpu", "sum", "window"),
            "sum: 5000",
            ":501)",
            "af_create_window",
            "libSDL2-2.0.so.0 is not installed",
            "Install libsdl2-2.0-0",
            "KILN_FRAMES",
        )

    def test_only_a_broken_drawing_library(self) -> None:
        self.library("libcairo.so.2", ABORTS)
        self.assert_names(
            self.without("libcairo.so.2", "cpu", "window", "sum"),
            ":501)",
            "af_create_window",
            "libcairo.so.2",
            "SIGABRT",
            "sum: 5000",
        )

    def test_only_a_broken_image_library(self):
        self.library("libpng16.so.16", ABORTS)
        self.assert_names(
            self.without("libpng16.so.16", "cpu", "a.png", "sum"),
            "af_save_image",
            "libpng16.so.16",
            "SIGABRT",
            "sum: 5000",
        )

    def test_no_freeimage_costs_only_its_formats(self):
        paths = [self.folder / name for name in ("a.psd", "a.pgm")]
        paths[0].write_bytes(b"8BPS")
        paths[1].write_bytes(b"P2 1 1 9 9\n")
        report = self.without("libfreeimage.so.3", "decode", *paths, program="files")
        self.assert_names(report, ":501)", paths[0], "is not installed", "Install libfreeimage3")
        self.assertTrue((self.folder / "a.pgm.npy").exists())


class OddProcesses(Stage):
    def test_processor_detection_that_fails(self):
        shim = self.library(
            "shim.so",
            "long sysconf(int name) { return -1; } int sched_getaffinity(void) { return -1; }",
        )
        self.assertEqual(self.user("cpu", "sum", LD_PRELOAD=str(shim)), "cpu: ok\nsum: 5000\n")

    def test_a_locale_with_decimal_commas(self):
        self.list_pocl()
        self.assertEqual(self.user("commas", "cpu", "sum", "opencl", "sum").count("sum: 5000"), 2)

    def test_asking_for_the_cpu_opens_no_gpu_library(self):
        self.list_pocl()
        for steps, backend in ((["cpu", "sum"], ""), (["sum"], "cpu")):
            trace = self.user(*steps, KILN_BACKEND=backend, LD_DEBUG="files")
            self.assertIn("sum: 5000", trace)
            self.assertNotRegex(trace, "libcuda|libOpenCL|pocl")


FOUR_LIBRARIES = """
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char** argv) {
  for (int n = 1; n < argc; ++n) {
    void* library = dlopen(argv[n], RTLD_NOW);
    int (*randu)(void**, unsigned, const long long*, int) = dlsym(library, "af_randu");
    int (*backend_of)(int*, void*) = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "af_get_backend_id");
    void (*last_error)(char**, void*) = dlsym(library, "af_get_last_error");
    const long long dims[] = {10, 10};
    void* array = 0;
    char* message = 0;
    int backend = 0;
    if (randu(&array, 2, dims, 0) == 0) backend_of(&backend, array);
    last_error(&message, 0);
    printf("%d%s ", backend, message);
  }
}
"""


class FourLibraries(Stage):
    def load(self, *libraries, **settings):
        source = self.folder / "load.c"
        source.write_text(FOUR_LIBRARIES)
        run(os.environ["CC"], source, "-ldl", "-o", self.folder / "load")
        return self.program(self.folder / "load", *libraries, **settings)

    @needs_no_driver
    def test_all_share_one_engine_and_each_has_its_default(self):
        self.list_pocl()
        libraries = [BUILD / f"lib/libaf{name}.so.3" for name in ("cpu", "opencl", "cuda", "")]
        result = self.load(*libraries)
        self.assertEqual(result.stdout, "1 4 1 1 ")
        self.assertRegex(
            result.stderr, r"\Akiln: using the CPU back end, because CUDA .*libcuda.*\n\Z"
        )
        self.assertRegex(
            self.load(*libraries, KILN_STRICT="1").stdout,
            "(?s)^1 4 0af_randu: the CUDA back end.* 1 $",
        )

    def test_a_cpp_program_links_with_a_thin_library_alone(self):
        self.list_pocl()
        result = self.program(
            BUILD / "bin/user_opencl", "backend", "cpu", "backend", "thread", "sum"
        )
        self.assertEqual(result.stdout, "backend: 4\ncpu: ok\nbackend: 1\nthread: 4\nsum: 5000\n")

    def test_libraries_of_two_releases_name_each_other(self):
        old = "int af_get_version(int* a, int* b, int* c) { *a = 3, *b = 8, *c = 1; return 0; }"
        rival = self.library("libafcpu.so.3", old, folder=self.folder / "old/lib")
        report = self.doctor(AF_PATH=str(self.folder / "old"))
        self.assert_names(report, f"{rival} is ArrayFire 3.8.1", BUILD / "lib/libaf.so.3", "3.10.0")

        thin = shutil.copy(BUILD / "lib/libafcpu.so.3", self.folder)
        self.assert_names(self.load(thin).stdout, thin, "needs the libaf beside it")
        engine = self.library("libaf.so.3", old)
        self.assert_names(self.load(thin).stdout, thin, "3.10.0", engine, "3.8.1")
