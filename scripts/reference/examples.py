"""Compiles the entries' examples, as one program and another for MPI, and runs them."""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pairing import Entry, Page

STANDARD_HEADERS = "algorithm", "cstdio", "fstream", "iostream", "sstream", "string", "vector"
DECIMAL = re.compile(r"(-?\d+(?:\.\d+)?)")

# It runs the examples whose numbers it is given. A form feed follows what each prints.
MAIN = r"""
int main(int count, char** words) {
#ifdef MPI_VERSION
  MPI_Init(&count, &words);
  const bool prints = kiln::mpi::rank() == 0;
#else
  const bool prints = true;
#endif
  for (int word = 1; word < count; ++word) {
    af::setSeed(0);
    examples[std::stoi(words[word])]();
    if (prints) std::cout << '\f' << std::flush;
  }
#ifdef MPI_VERSION
  return MPI_Finalize();
#endif
}
"""


def agrees(shown: str, printed: str) -> bool:
    """Back ends round differently, so a fraction may be out by one in its last place."""
    ours, theirs = DECIMAL.split(shown), DECIMAL.split(printed)
    if [text.split() for text in ours[::2]] != [text.split() for text in theirs[::2]]:
        return False
    for wanted, found in zip(ours[1::2], theirs[1::2], strict=True):
        places = len(wanted.partition(".")[2])
        slack = 1.5 * 10**-places if places else 0
        if not math.isclose(float(wanted), float(found), rel_tol=0, abs_tol=slack):
            return False
    return True


def source_of(entries: list[Entry], headers: list[str]) -> str:
    lines = [f"#include <{name}>" for name in ("arrayfire.h", *headers, *STANDARD_HEADERS)]
    for number, entry in enumerate(entries):
        path, _, line = entry.part.place.rpartition(":")
        lines += [f"#line {line} {json.dumps(path, ensure_ascii=False)}"]
        lines += [f"static void example{number}() {{", entry.part.example(), "}"]
    names = ", ".join(f"example{number}" for number in range(len(entries)))
    return "\n".join([*lines, f"void (*const examples[])() = {{{names}}};", MAIN])


class Program:
    def __init__(self, pages: list[Page], with_mpi: bool, include: Path, lib: Path, folder: Path):
        pages = [page for page in pages if (page.part.mark("needs") == "mpi") == with_mpi]
        self.entries = [entry for page in pages for entry in page.entries.values()]
        self.folder = folder
        self.launcher = ["mpirun", "-n", "2"] if with_mpi else []
        headers = [page.name for page in pages if page.entries]
        (folder / "examples.cpp").write_text(source_of(self.entries, headers))
        compiler = ["mpicxx", "-DOMPI_SKIP_MPICXX"] if with_mpi else [os.environ.get("CXX", "c++")]
        flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", f"-I{include}"]
        flags += shlex.split(os.environ.get("CFLAGS", ""))
        libraries = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-laf", "-lOpenCL"]
        result = self.execute([*compiler, *flags, "examples.cpp", *libraries, "-o", "examples"])
        if result.returncode != 0:
            raise ValueError(f"The examples do not compile:\n{result.stderr}")

    def execute(self, command: list[str], **settings: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            check=False,
        )

    def run(self, entries: list[Entry], backend: str) -> list[str]:
        numbers = [str(self.entries.index(entry)) for entry in entries]
        command = [*self.launcher, "./examples", *numbers]
        settings = {"KILN_BACKEND": backend, "KILN_FRAMES": "frames", "KILN_FRAME_COUNT": "2"}
        result = self.execute(command, **settings)
        *outputs, _ = result.stdout.split("\f")
        if result.returncode != 0:
            place = entries[min(len(outputs), len(entries) - 1)].part.place
            raise ValueError(f"{place}: the example fails on {backend}:\n{result.stderr}")
        return [re.sub(r" +$", "", text, flags=re.MULTILINE).strip("\n") for text in outputs]


def working_backends(build: Path) -> list[str]:
    command = [str(build / "bin/kiln"), "doctor", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return [each["name"].lower() for each in report["backends"] if each["works"]]


def run_examples(
    pages: list[Page], include: Path, build: Path, everywhere: bool
) -> Iterator[tuple[Entry, str, str]]:
    """Each entry, a back end, and what it prints there. An example that needs what this machine
    lacks is left out. Unless `everywhere`, the others run only on the CPU."""
    needs = {page.part.mark("needs") for page in pages}
    backends = working_backends(build) if everywhere or needs & {"cuda", "opencl"} else ["cpu"]
    for with_mpi in False, True:
        if with_mpi and not ("mpi" in needs and shutil.which("mpirun")):
            continue
        with tempfile.TemporaryDirectory() as folder:
            program = Program(pages, with_mpi, include, build / "lib", Path(folder))
            for backend in sorted(backends):
                wanted = {backend, None, "mpi"} if everywhere or backend == "cpu" else {backend}
                if entries := [e for e in program.entries if e.part.mark("needs") in wanted]:
                    for entry, output in zip(entries, program.run(entries, backend), strict=True):
                        yield entry, backend, output
