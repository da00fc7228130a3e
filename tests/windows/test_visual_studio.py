"""What clang-cl and lld-link can show of Visual Studio: its dialect, its names for symbols, and its
import libraries. Its standard library is not here, so MinGW's headers stand in, and C++ programs
are compiled and matched up but not run."""

import re
from pathlib import Path

from wine import HERE, KILN, LIB, MINGW, ROOT, Stage, run

STANDARD = Path(run(f"{MINGW}-g++-posix", "-print-file-name=include/c++").strip())
OWN = Path(run("clang", "-print-resource-dir").strip()) / "include"
HEADERS = [STANDARD, STANDARD / MINGW, OWN, f"/usr/{MINGW}/include"]
CLANG_CL = [
    *["clang", "--driver-mode=cl", "--target=x86_64-pc-windows-msvc", "/c", "/W3", "/WX", "/X"],
    *[f"-imsvc{folder}" for folder in HEADERS],
    *["/clang:-fgnuc-version=4.2.1", "-D__STRICT_ANSI__", "-D__declspec=__declspec"],
    f"-I{KILN / 'include'}",
]


def symbols(file, kind):
    return set(run("llvm-nm", "--just-symbol-name", f"--{kind}-only", file).split())


class VisualStudio(Stage):
    def compiled(self, source, *flags):
        path = self.folder / f"{source.stem}.obj"
        run(*CLANG_CL, *flags, f"-Fo{path}", "--", source)
        return path

    def test_a_c_program_links_to_each_import_library(self):
        program = self.compiled(HERE / "without_runtime.c", "/GS-")
        (self.folder / "kernel32.def").write_text("LIBRARY kernel32.dll\nEXPORTS\nExitProcess\n")
        run(
            "lld-link", "-machine:x64", "-def:kernel32.def", "-out:kernel32.lib", folder=self.folder
        )
        for name in ("af", "afcpu", "afcuda", "afopencl"):
            options = ["-entry:start", "-subsystem:console", "-nodefaultlib", "-out:c.exe"]
            run(
                "lld-link",
                *options,
                program,
                LIB / f"{name}.lib",
                "kernel32.lib",
                folder=self.folder,
            )
            self.assertIn("9.0000", self.wine("c.exe", status=45))

    def test_the_cpp_api_from_source_has_all_that_programs_need(self):
        api = self.compiled(KILN / "share/Kiln/arrayfire.cpp", "/EHsc", "/std:c++17")
        needed = symbols(api, "undefined")
        # The second is as a program that starts with <windows.h> has it.
        macros = ["-Dmin(a,b)=?", "-Dmax(a,b)=?", "/FIaf/defines.h"]
        for source, *flags in [
            (ROOT / "tests/programs/user.cpp", "/std:c++17"),
            (HERE / "old_program.cpp", "/std:c++14", *macros),
        ]:
            needed |= symbols(self.compiled(source, "/EHsc", *flags), "undefined")
        ours = {name for name in needed if re.search(r"@(af|kiln)@@|^(__imp_)?(af|kiln)_", name)}
        self.assertGreater(len(ours), 300)
        self.assertEqual(ours - symbols(api, "defined") - symbols(LIB / "af.lib", "defined"), set())
