"""The zip, as programs built with MinGW and as Java meet it."""

import os
import re
from pathlib import Path

from wine import HERE, KILN, LIB, MINGW, ROOT, SCRATCH, Stage, program, run, windows

LIBRARIES = ["af", "afcpu", "afcuda", "afopencl"]
# Windows 10 has the Universal C Runtime, but not Visual Studio's.
OF_WINDOWS = r"(kernel32|advapi32|ntdll|shell32|ole32|msvcrt|api-ms-win-crt-\w+-l1-1-0)\.dll"


class Release(Stage):
    def test_it_has_arrayfires_layout_and_the_licences(self):
        files = ["include/arrayfire.h", "cmake/ArrayFireConfig.cmake", "share/doc/kiln/copyright"]
        files += [f"lib/{name}.{kind}" for name in LIBRARIES for kind in ("dll", "lib")]
        files += [f"share/doc/kiln/licences/{name}.txt" for name in ("libpng", "libjpeg-turbo")]
        self.assertEqual([file for file in files if not (KILN / file).is_file()], [])
        self.assertLess(Path(os.environ["KILN_ZIP"]).stat().st_size, 60e6)

    def test_it_needs_only_windows_and_delays_nothing(self):
        for file in [*LIB.glob("*.dll"), *LIB.glob("*.exe")]:
            headers = run(f"{MINGW}-objdump", "-p", file)
            needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)", headers)}
            foreign = {name for name in needed if not re.fullmatch(OF_WINDOWS, name)}
            self.assertEqual(foreign, {"af.dll"} if file.stem == "kiln" else set())
            self.assertRegex(headers, r"Entry d 0+ 0+ Delay Import Directory")

    def test_the_four_libraries_export_the_same(self):
        def exports(name):
            table = run("llvm-readobj", "--coff-exports", LIB / f"{name}.dll")
            return set(re.findall(r"Name: (\S+)", table)) - {"kilnCallingThrough"}

        for name in LIBRARIES[1:]:
            self.assertEqual(exports(name), exports("af"))

    def assert_tries_every_back_end(self, path):
        printed = self.wine(path)
        self.assert_names(
            printed, "available: 5\n", "64-bit Windows", "1 sums to 4950", "4 sums to 4950"
        )
        self.assertRegex(printed, r"(?s)2 is refused: .*:501\).*nvcuda\.dll is not installed")

    def test_the_program_that_asks_for_every_back_end(self):
        for library in LIBRARIES:
            self.assert_tries_every_back_end(
                program(HERE / "program/backends.cpp", library=library)
            )

    def test_find_package_with_the_cpp_api_from_the_dll_and_from_source(self):
        for from_source in ("OFF", "ON"):
            options = [
                "-DCMAKE_SYSTEM_NAME=Windows",
                f"-DCMAKE_CXX_COMPILER={MINGW}-g++-posix",
                "-DCMAKE_EXE_LINKER_FLAGS=-static",
                f"-DCMAKE_PREFIX_PATH={KILN}",
                f"-DKILN_CPP_FROM_SOURCE={from_source}",
            ]
            run("cmake", "-G", "Ninja", "-S", HERE / "program", "-B", self.folder, *options)
            run("cmake", "--build", self.folder)
            imports = run("llvm-readobj", "--coff-imports", self.folder / "backends.exe")
            self.assertEqual("_ZN2af" in imports, from_source == "OFF")
            self.assert_tries_every_back_end(self.folder / "backends.exe")

    def test_files_with_any_name(self):
        lines = self.wine(program(HERE / "files.cpp"), KILN_BACKEND="cpu").splitlines()
        self.assertIn(lines.pop(1), ["image 0", "image 1", "image 2"])
        self.assertEqual(lines, ["image 0"] * 3 + ["array 0", "npy 0"])
        self.assertEqual(
            {file.name for file in self.folder.iterdir()} - {"cache"},
            {"ж 1.png", "ж 2.jpg", "ж 3.pgm", "café.bmp", "ж.af", "ж.npy"},
        )

    def test_a_plugin_can_be_freed_or_outlive_the_threads(self):
        program(HERE / "plugin.cpp", "-DAS_DLL", "-shared", suffix=".dll")
        for arguments in ([], ["free"]):
            printed = self.wine(
                program(HERE / "plugin.cpp"), *arguments, KILN_BACKEND="cpu", KILN_THREADS="4"
            )
            self.assertEqual(printed, "first 4194304\nlast 4194304\n")

    def test_java_kernels(self):
        jar = KILN / "share/java/kiln.jar"
        classes = SCRATCH / "classes"
        run("javac", "-cp", jar, "-d", classes, ROOT / "examples/java/Mandelbrot.java")
        self.path = [Path(os.environ["KILN_PROGRAMS"]) / "Library/lib/jvm/bin"]
        # Java 17 reads its command line in the code page, so these paths are relative.
        (self.folder / "kiln.jar").write_bytes(jar.read_bytes())
        for backend in ("cpu", "opencl"):
            printed = self.wine(
                "java", "-cp", "kiln.jar;../classes", "Mandelbrot", KILN_BACKEND=backend
            )
            self.assertRegex(printed, r"area is about 1\.5[12]\s*$")
            self.assertNotRegex(printed, "JTP|Java")

    def test_the_doctor_finds_what_is_shipped(self):
        self.path = []
        self.assert_names(
            self.doctor("--require", "cpu", "opencl"),
            f"libpng: {windows(LIB / 'libpng16.dll')}",
            f"libjpeg-turbo: {windows(LIB / 'libturbojpeg.dll')}",
        )
