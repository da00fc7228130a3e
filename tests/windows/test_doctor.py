"""Broken and unusual surroundings, staged with stub DLLs."""

import shutil

from wine import LIB, MINGW, Stage, run, windows

DOCTORS_SUM = 1023 * 1024 // 2
HELPER = "int help(void) { return 0; }"
NEEDS_HELP = "int help(void); int cuInit(void) { return help(); }"


class Loading(Stage):
    def assert_refused(self, *words, **settings):
        """The exception and the doctor name these words, and the program still computes."""
        printed = self.user("cuda", "cpu", "sum", **settings)
        self.assert_names(printed, ":501)", "sum: 5000", *words)
        self.assert_names(self.doctor(**settings), "CPU: works", *words)

    def make_32_bit(self, path):
        (self.folder / "small.c").write_text(HELPER)
        compiled = self.folder / "small.obj"
        run("clang", "--target=i686-windows-msvc", "-c", self.folder / "small.c", "-o", compiled)
        run("lld-link", "-dll", "-noentry", "-export:help", compiled, f"-out:{path}")

    def test_126_names_the_missing_dll_and_the_chain_to_it(self):
        deep = self.dll("deep.dll", "int deep(void) { return 0; }")
        helper = self.dll("helper.dll", "int help(void) { return deep(); }", deep)
        self.dll("nvcuda.dll", NEEDS_HELP, helper)
        deep.unlink()
        self.assert_refused("needs helper.dll", "which needs deep.dll, which is not", "error 126")

    def test_127_names_the_procedure_and_the_dll_that_lacks_it(self):
        self.dll("nvcuda.dll", NEEDS_HELP, self.dll("new/helper.dll", HELPER))
        self.dll("old/helper.dll")
        self.path += [self.folder / "old", self.folder / "new"]
        self.assert_refused("procedure help from helper.dll", self.folder / "old", "error 127")

    def test_127_for_a_procedure_that_goes_by_number(self):
        (self.folder / "helper.def").write_text("LIBRARY helper.dll\nEXPORTS\nhelp @77 NONAME\n")
        run(f"{MINGW}-dlltool", "-d", "helper.def", "-l", "helper.a", folder=self.folder)
        self.dll("nvcuda.dll", NEEDS_HELP, self.folder / "helper.a")
        self.dll("helper.dll")
        self.assert_refused("procedure number 77 from helper.dll", "error 127")

    def test_193_names_the_wrong_bitness(self):
        helper = self.dll("helper.dll", HELPER)
        driver = self.dll("nvcuda.dll", NEEDS_HELP, helper)
        for path in (helper, driver):
            self.make_32_bit(path)
            self.assert_refused(path.name, "is for 32-bit x86, but this process is 64", "error 193")

    def test_193_for_files_that_are_no_dlls(self):
        driver = self.dll("nvcuda.dll", "cuda.c")
        whole = driver.read_bytes()
        for content, fault in [
            (whole[:3000], "is truncated"),
            (whole[:200], "is truncated"),
            (b"", "is an empty file"),
            (b"<html>", "is not a DLL"),
        ]:
            driver.write_bytes(content)
            self.assert_names(self.user("cuda"), fault, "error 193")

    def test_dependencies_are_found_along_path_past_32_bit_copies(self):
        helper = self.dll("right/helper.dll", "int help(void) { return 100; }")
        self.dll("nvcuda.dll", NEEDS_HELP, helper)
        (self.folder / "wrong").mkdir()
        self.make_32_bit(self.folder / "wrong/helper.dll")
        self.path += [self.folder / "wrong", helper.parent]
        self.assert_refused("CUDA_ERROR_NO_DEVICE")

    def test_a_driver_that_dies_harms_nothing(self):
        for body, cause in [
            ("*(volatile int*)0 = 1;", "crashed with exception 0xC0000005"),
            ("RaiseException(0xC06D007E, 0, 0, 0);", "a DLL that it loads late is missing"),
            ("ExitProcess(7);", "ended the process with status 7"),
            ("Sleep(INFINITE);", "hung for 6 s"),
        ]:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            self.dll("nvcuda.dll", f"#include <windows.h>\nint cuInit(void) {{ {body} }}")
            self.assert_refused(cause, KILN_TRIAL_SECONDS="2")

    def test_a_broken_opencl_driver_in_the_registry(self):
        driver = self.dll("icd.dll", "int clIcdGetPlatformIDsKHR(void) { *(volatile int*)0 = 1; }")
        key = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors"
        self.wine("reg", "add", key, "/v", windows(driver), "/t", "REG_DWORD", "/d", "0", "/f")
        self.addCleanup(self.wine, "reg", "delete", key, "/f")
        self.assert_names(self.doctor(), "CPU: works", driver, "crashed with exception")

    def test_another_installation_that_comes_first(self):
        rival = self.dll(
            "af.dll", "int af_get_version(int* a, int* b, int* c) { *a = 3, *b = 6, *c = 4; }"
        )
        self.path.reverse()
        self.assert_names(self.doctor(), f"{windows(rival)} is ArrayFire 3.6.4", LIB, "in PATH")


class Toolkits(Stage):
    def toolkit(self, folder, version, nvrtc, *others):
        self.dll("nvcuda.dll", "cuda.c", VERSION=version, ANSWER=DOCTORS_SUM)
        builtins = f"nvrtc-builtins64_{version // 1000}{version % 1000 // 10}.dll"
        stubs = [self.dll(f"{folder}/{name}") for name in (builtins, *others)]
        return self.dll(f"{folder}/{nvrtc}", "nvrtc.c", VERSION=version), stubs[1:]

    def test_the_names_and_folders_of_each_toolkit(self):
        for version, folder, nvrtc, blas, fft, solver, sparse in [
            (11000, "bin", 110, 11, 10, 10, 11),
            (11010, "bin", 111, 11, 10, 11, 11),
            (11080, "bin", 112, 11, 10, 11, 11),
            (12090, "bin", 120, 12, 11, 11, 12),
            (13000, "bin/x64", 130, 13, 12, 12, 12),
        ]:
            numbers = {"cublas": blas, "cufft": fft, "cusolver": solver, "cusparse": sparse}
            names = [f"{name}64_{number}.dll" for name, number in numbers.items()]
            compiler, others = self.toolkit(
                f"v{version}/{folder}", version, f"nvrtc64_{nvrtc}_0.dll", *names
            )
            root = windows(self.folder / f"v{version}")
            self.assertIn(f"_80 from {version}", self.user("cuda", "doubles", CUDA_PATH=root))
            self.assert_names(
                self.doctor(CUDA_PATH=root),
                f"NVRTC: {windows(compiler)}",
                *(f"{windows(stub)}: it has no function" for stub in others),
            )

    def test_the_folders_of_pip_and_conda(self):
        for variable, folder, version in [
            ("VIRTUAL_ENV", "Lib/site-packages/nvidia/cuda_nvrtc/bin", 12040),
            ("VIRTUAL_ENV", "Lib/site-packages/nvidia/cu13/bin/x86_64", 13000),
            ("CONDA_PREFIX", "Library/bin", 12040),
            ("CONDA_PREFIX", "Library/bin/x64", 13000),
        ]:
            root = self.folder / f"{variable}{version}"
            self.toolkit(root / folder, version, f"nvrtc64_{version // 1000}0_0.dll")
            printed = self.user("cuda", "doubles", **{variable: windows(root)})
            self.assertIn(f"sm_80 from {version}", printed)

    def test_a_toolkit_that_is_missing_or_cannot_compile(self):
        self.dll("nvcuda.dll", "cuda.c", VERSION=12040)
        self.assert_names(self.user("cuda"), "nvrtc64_120_0.dll", "Install CUDA 12.4")
        self.dll("nvrtc64_120_0.dll", "nvrtc.c", VERSION=12040, STATUS=7)
        self.assert_names(self.doctor(), "nvrtc-builtins64_124.dll (it is not beside NVRTC)")
