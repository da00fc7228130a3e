"""Unpacks the zip into an awkward path, and builds and runs programs for it under Wine."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HERE = Path(__file__).resolve().parent
MINGW = "x86_64-w64-mingw32"
SCRATCH = Path(tempfile.mkdtemp(prefix="kiln é ж "))
atexit.register(shutil.rmtree, SCRATCH)


def unpack(archive):
    shutil.unpack_archive(archive, SCRATCH / "unpacked")
    return SCRATCH / "unpacked" / Path(archive).stem


KILN = unpack(os.environ["KILN_ZIP"])
LIB = KILN / "lib"


def windows(path):
    return "Z:" + str(path).replace("/", "\\")


def run(*command, status=0, folder=None, **settings):
    """What the command prints, errors last."""
    result = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
        errors="replace",
        timeout=1800,
        check=False,
    )
    if result.returncode != status:
        raise AssertionError(f"{command} gave {result.returncode}\n{result.stdout}{result.stderr}")
    return result.stdout + result.stderr


@functools.cache
def program(source, *flags, library="af", suffix=".exe"):
    path = SCRATCH / f"{source.stem}-{library}{suffix}"
    include = f"-I{KILN / 'include'}"
    compiler = [f"{MINGW}-g++-posix", "-std=c++17", "-static", include, *flags]
    run(*compiler, source, LIB / f"{library}.lib", "-o", path)
    return path


class Stage(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.path = [LIB, self.folder]

    def wine(self, *command, **settings):
        usual = {
            "WINEPATH": ";".join(map(windows, self.path)),
            "KILN_CACHE_DIR": windows(self.folder / "cache"),
            "KILN_BACKEND": "",
        }
        return run("wine", *command, folder=self.folder, **usual | settings)

    def user(self, *steps, **settings):
        return self.wine(program(ROOT / "tests/programs/user.cpp"), *steps, **settings)

    def doctor(self, *options, **settings):
        return self.wine(LIB / "kiln.exe", "doctor", *options, **settings)

    def dll(self, name, source="int nothing;", *needed, **definitions):
        """Builds a DLL from C text, or from one of the stubs that the Linux tests use."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        file = self.folder / "stub.c"
        stub = ROOT / "tests/support/stubs" / source
        file.write_text(stub.read_text() if source.endswith(".c") else source)
        defines = [f"-D{key}={json.dumps(value)}" for key, value in definitions.items()]
        run(f"{MINGW}-gcc-posix", "-shared", "-w", *defines, file, *needed, "-o", path)
        return path

    def assert_names(self, message, *words):
        for word in words:
            self.assertIn(windows(word) if isinstance(word, Path) else word, message)
