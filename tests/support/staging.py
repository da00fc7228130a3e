"""Stages broken surroundings out of real stub libraries, and runs programs in them."""

import json
import os
import re
import tempfile
import unittest
from pathlib import Path

from support import BUILD, FLAGS, run

STUBS = Path(__file__).parent / "stubs"
ABORTS = "#include <stdlib.h>\n__attribute__((constructor)) void start(void) { abort(); }"


def installed(name):
    """Where the system has a library, or None."""
    found = re.search(rf"\s{re.escape(name)} .*=> (.+)", run("/sbin/ldconfig", "-p").stdout)
    return found and found[1]


needs_no_driver = unittest.skipIf(
    installed("libcuda.so.1"), "Kiln would pass over the stub and use the real driver"
)


@unittest.skipIf(FLAGS, "sanitizers handle signals and libraries in their own way")
class Stage(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln")))
        self.vendors = self.folder / "vendors"
        self.vendors.mkdir()
        self.environment = {
            "LD_LIBRARY_PATH": str(self.folder),
            "OCL_ICD_VENDORS": str(self.vendors),
            "KILN_CACHE_DIR": str(self.folder / "cache"),
            "KILN_BACKEND": "",
        }

    def library(self, name, source="", *flags, folder=None, **definitions):
        """Builds a library from C text, or from one of the files in stubs/."""
        path = (folder or self.folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        file = self.folder / "stub.c"
        file.write_text((STUBS / source).read_text() if source.endswith(".c") else source)
        defines = [f"-D{key}={json.dumps(value)}" for key, value in definitions.items()]
        command = [
            os.environ["CC"],
            "-shared",
            "-fPIC",
            "-w",
            *defines,
            file,
            f"-Wl,-soname,{name}",
        ]
        result = run(*command, "-Wl,--no-as-needed", *flags, "-o", path)
        self.assertEqual(result.returncode, 0, result.stderr)
        return path

    def list_driver(self, name, library):
        (self.vendors / name).write_text(f"{library}\n")

    def list_pocl(self):
        self.list_driver("pocl.icd", Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip())

    def program(self, *command, **settings):
        result = run(*command, **self.environment | settings)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def user(self, *steps, **settings):
        """What user.cpp prints, errors included."""
        result = self.program(BUILD / "bin/user", *steps, **settings)
        return result.stdout + result.stderr

    def doctor(self, *options, **settings):
        return self.program(BUILD / "bin/kiln", "doctor", *options, **settings).stdout

    def assert_names(self, message, *words):
        for word in words:
            self.assertIn(str(word), message)

    def assert_refused(self, backend, *words, **settings):
        """The exception and the doctor name these words, and the program still computes."""
        result = self.program(BUILD / "bin/user", backend, "sum", **settings)
        self.assert_names(result.stdout, ":501)", "sum: 5000", *words)
        self.assert_names(self.doctor(**settings), "CPU: works", *words)
