"""Usage: contents.py TARBALL DEB SMALL WHEEL. Checks what a release holds, and what it needs."""

import re
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

# Those of CentOS 7.
NEWEST_VERSIONS = {"GLIBC": (2, 17), "GLIBCXX": (3, 4, 19), "CXXABI": (1, 3, 7), "GCC": (4, 8, 0)}
# Where it does not load, Kiln takes the system's or does without.
NEWER_VERSIONS = {"libscipy_openblas.so": {"GLIBC": (2, 27)}}
BUNDLED = {"libkiln_llvm.so", "libhwy_contrib.so.1", *NEWER_VERSIONS}
RUNTIMES = r"(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)|ld-linux.*)\.so"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def files_in(folder):
    return {path.relative_to(folder): path for path in folder.rglob("*") if not path.is_dir()}


class Contents(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        output_of("tar", "-xzf", tarball, "-C", folder)
        [cls.prefix] = folder.iterdir()
        cls.small, cls.wheel = folder / "small", folder / "wheel"
        output_of("tar", "-xzf", small, f"--one-top-level={cls.small}", "--strip-components=1")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(cls.wheel)
        cls.from_deb = folder / "deb"
        output_of("dpkg-deb", "--extract", deb, cls.from_deb)
        with zipfile.ZipFile(cls.prefix / "share/java/kiln.jar") as jar:
            [name] = (name for name in jar.namelist() if name.endswith(".so"))
            cls.java_library = Path(jar.extract(name, folder))
        cls.binaries = [cls.java_library] + [
            path
            for path in files_in(cls.prefix).values()
            if not path.is_symlink() and path.read_bytes().startswith(b"\x7fELF")
        ]
        assert len(cls.binaries) >= 9, cls.binaries

    def test_sizes(self):
        for file, megabytes in ((tarball, 60), (deb, 60), (wheel, 60), (small, 25)):
            self.assertLess(file.stat().st_size, megabytes * 1_000_000, file)

    def test_the_small_archive_lacks_only_the_bundled_libraries(self):
        whole, part = files_in(self.prefix).keys(), files_in(self.small).keys()
        self.assertLess(part, whole)
        self.assertEqual({path.name for path in whole - part if path.parts[0] != "share"}, BUNDLED)

    def test_the_wheel_has_the_archives_libraries_and_no_others(self):
        for name in BUNDLED:
            ours = (self.wheel / "kiln/kiln" / name).read_bytes()
            self.assertTrue(ours == (self.prefix / "lib/kiln" / name).read_bytes(), name)
        names = {path.name for path in self.wheel.rglob("*.so*")}
        self.assertEqual(names - {"libkiln_cub.so"}, {"_core.abi3.so", *BUNDLED})
        self.assertIn("-cp311-abi3-manylinux_2_27_", wheel.name)

    def test_llvm_exports_only_its_c_functions(self):
        """Others could clash with the LLVM of a driver, or of Numba."""
        symbols = output_of("readelf", "--dyn-syms", "-W", self.prefix / "lib/kiln/libkiln_llvm.so")
        names = re.findall(r"(?:GLOBAL|WEAK|UNIQUE) +DEFAULT +\d+ (\S+)", symbols)
        self.assertIn("LLVMRunPasses", names)
        self.assertEqual([name for name in names if not name.startswith("LLVM")], [])

    def test_both_have_the_same_files(self):
        ours, theirs = files_in(self.prefix), files_in(self.from_deb / "usr")
        self.assertEqual(ours.keys(), theirs.keys())
        for name in ours:
            self.assertEqual(ours[name].read_bytes(), theirs[name].read_bytes(), name)

    def test_the_layout_is_arrayfires(self):
        self.assertTrue((self.prefix / "include/arrayfire.h").exists())
        self.assertTrue((self.prefix / "share/ArrayFire/cmake/ArrayFireConfig.cmake").exists())
        for name in ("af", "afcpu", "afcuda", "afopencl"):
            library = self.prefix / f"lib/lib{name}.so"
            self.assertEqual(library.resolve().name, f"lib{name}.so.3.10.0")
            self.assertIn(f"soname: [lib{name}.so.3]", output_of("readelf", "-d", library))

    def test_everything_is_for_the_architecture_in_its_name(self):
        architecture = tarball.name.removesuffix(".tar.gz").rpartition("-")[2]
        self.assertEqual(self.java_library.parent.name, f"linux-{architecture}")
        machine = {"x86_64": "X86-64", "aarch64": "AArch64"}[architecture]
        for file in self.binaries:
            self.assertRegex(output_of("readelf", "-h", file), f"Machine:.*{machine}", file)

    def test_no_symbol_version_is_newer_than_the_floor(self):
        for file in self.binaries:
            needs = output_of("readelf", "--version-info", file).partition("Version needs")[2]
            versions = re.findall(r"Name: (GLIBC|GLIBCXX|CXXABI|GCC)_(\S+)", needs)
            self.assertTrue(versions, file)
            newest = NEWEST_VERSIONS | NEWER_VERSIONS.get(file.name, {})
            for family, version in versions:
                numbers = tuple(map(int, version.split(".")))
                self.assertLessEqual(numbers, newest[family], (file, family))

    def test_no_symbol_is_left_for_a_newer_system_to_define(self):
        """The linker lets a library use a function that glibc 2.17 lacks, with no version."""
        for file in self.binaries:
            if file.parent.name != "kiln" and file.name != "kiln":
                symbols = output_of("readelf", "--dyn-syms", "--wide", file)
                self.assertEqual(
                    re.findall(r"GLOBAL .* UND (\w+)$", symbols, re.MULTILINE), [], file
                )

    def test_only_the_runtimes_are_needed_from_outside(self):
        for file in self.binaries:
            section = output_of("readelf", "-d", file)
            for needed in re.findall(r"NEEDED.*\[(.+)\]", section):
                folders = file.parent, self.prefix / "lib"
                if not any((folder / needed).exists() for folder in folders):
                    self.assertRegex(needed, RUNTIMES, file)
            for path in re.findall(r"R(?:UN)?PATH.*\[(.+)\]", section):
                self.assertTrue(all(part.startswith("$ORIGIN") for part in path.split(":")), path)

    def test_every_licence_that_is_named_is_there(self):
        self.check_licences(self.prefix / "share/doc/kiln/third-party", {"nanobind.txt"})
        [folder] = self.wheel.glob("*.dist-info/licenses/third-party")
        self.check_licences(folder, {"libpng/", "libjpeg-turbo/", "libzlib/"})

    def check_licences(self, folder, unused):
        names = set(re.findall(r"`([\w.-]+(?:\.txt|/))`", (folder / "README.md").read_text()))
        names -= unused
        if not (self.prefix / "lib/libkiln_cub.so").exists():
            names -= {"cub.txt", "cuda-runtime.txt"}
        self.assertEqual(
            {name.rstrip("/") for name in names} | {"README.md"},
            {path.name for path in folder.iterdir()},
        )
        for file in files_in(folder.parent).values():
            self.assertRegex(file.read_text(errors="replace"), "(?i)copyright|licence", file)


if __name__ == "__main__":
    tarball, deb, small, wheel = map(Path, sys.argv[1:])
    unittest.main(argv=sys.argv[:1])
