"""Projects outside the checkout find an installation that has been moved."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path

from support import BUILD, FLAGS, ROOT, run

EXPECTED = "6 203"


class Packages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        result = run("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        assert result.returncode == 0, result.stderr
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved to here")
        cls.projects = shutil.copytree(ROOT / "tests/packages", cls.folder / "my projects")

    def succeed(self, result):
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def configure(self, project, *definitions):
        options = f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DCMAKE_CXX_FLAGS={shlex.join(FLAGS)}"
        folders = "-S", self.projects / project, "-B", self.folder / project
        return run("cmake", "-G", "Ninja", *folders, *options, *definitions)

    def output_of(self, program):
        environment = {"KILN_BACKEND": "cpu"}
        result = subprocess.run([program], env=environment, capture_output=True, text=True)
        return self.succeed(result)

    def test_find_package_arrayfire(self):
        log = self.succeed(self.configure("arrayfire", "-DVERSION=3.7", "-DCOMPONENTS=CPU;OpenCL"))
        self.assertEqual(
            dict(re.findall(r"^-- (\w+)=(.*)", log, re.MULTILINE)),
            {
                "FOUND": "1",
                "VERSION": "3.10.0",
                "INCLUDE_DIRS": f"{self.prefix}/include",
                "LIBRARIES": "ArrayFire::afcuda",
                "CPU": "ArrayFire::afcpu",
                "CUDA": "ArrayFire::afcuda",
                "OpenCL": "ArrayFire::afopencl",
                "Unified": "ArrayFire::af",
            },
        )
        self.succeed(run("cmake", "--build", self.folder / "arrayfire"))
        for library in ("af", "afcpu", "afcuda", "afopencl"):
            self.assertEqual(self.output_of(self.folder / f"arrayfire/with_{library}"), EXPECTED)

    def test_what_it_lacks_is_refused(self):
        for version, component, words in (
            ("3.7.3", "oneAPI", "no component oneAPI"),
            ("3.11", "CPU", "version: 3.10.0"),
            ("2.0", "CPU", "version: 3.10.0"),
        ):
            result = self.configure(
                "arrayfire", f"-DVERSION={version}", f"-DCOMPONENTS={component}"
            )
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(words, " ".join(result.stderr.split()))

    def test_find_package_kiln(self):
        self.succeed(self.configure("kiln"))
        self.succeed(run("cmake", "--build", self.folder / "kiln"))
        self.assertEqual(self.output_of(self.folder / "kiln/program"), EXPECTED)

    def test_pkg_config(self):
        program = self.folder / "program"
        for module in ("kiln >= 0.1", "arrayfire >= 3.7"):
            question = "pkg-config", "--cflags", "--libs", module
            flags = self.succeed(run(*question, PKG_CONFIG_PATH=f"{self.prefix}/lib/pkgconfig"))
            compiler = os.environ["CXX"], *FLAGS, self.projects / "main.cpp", "-o", program
            self.succeed(run(*compiler, *shlex.split(flags)))
            self.assertEqual(self.output_of(program), EXPECTED)

    def test_no_package_file_names_this_machine(self):
        for file in (*self.prefix.rglob("*.cmake"), *self.prefix.rglob("*.pc")):
            for folder in (ROOT, BUILD, self.folder):
                self.assertNotIn(str(folder), file.read_text(), file)

    # Building it is slow, so tests/packages/fetch.sh does that.
    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a git checkout")
    def test_fetch_content_adds_the_libraries_and_no_tests(self):
        commit = self.succeed(run("git", "-C", ROOT, "rev-parse", "HEAD")).strip()
        source = f"-DURL={ROOT.as_uri()}", f"-DTAG={commit}"
        self.succeed(self.configure("fetched", *source, "-DKILN_NVCC=OFF"))
        steps = self.succeed(run("ninja", "-C", self.folder / "fetched", "-t", "commands"))
        self.assertRegex(steps, r"-o program .*libaf\.so")
        self.assertRegex(steps, r"-O3 .*ir/builder\.cpp")
        self.assertNotIn("_test.cpp", steps)


class Conda(unittest.TestCase):
    """scripts/package-conda builds the recipe."""

    def test_the_recipe_has_the_wheels_name_version_and_dependencies(self):
        recipe = (ROOT / "conda/recipe.yaml").read_text()
        project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        name, version = re.search(r"name: (.+)\n  version: (.+)", recipe).groups()
        self.assertEqual(name, project["name"])
        self.assertIn(f"Kiln {version},", run(BUILD / "bin/kiln", "--version").stdout)
        for dependency in set(project["dependencies"]) - {"nanobind-backend>=1.0"}:
            self.assertIn(f"- {dependency.replace('>=', ' >=')}\n", recipe)


class Vcpkg(unittest.TestCase):
    """tests/packages/vcpkg.sh runs vcpkg itself."""

    def test_the_port_and_the_checkout_have_one_manifest(self):
        manifest = (ROOT / "vcpkg.json").read_text()
        self.assertEqual(manifest, (ROOT / "ports/kiln/vcpkg.json").read_text())
        version = json.loads(manifest)["version"]
        self.assertIn(f"Kiln {version},", run(BUILD / "bin/kiln", "--version").stdout)

    def test_each_feature_is_an_option(self):
        manifest = json.loads((ROOT / "vcpkg.json").read_text())
        options = re.findall(r"option\((\w+) .* ON\)", (ROOT / "cmake/options.cmake").read_text())
        expected = {option.removeprefix("KILN_").lower(): option for option in options}
        self.assertEqual(sorted(manifest["default-features"]), sorted(expected))
        expected["tests"] = "BUILD_TESTING"
        self.assertEqual(manifest["features"].keys(), expected.keys())
        port = (ROOT / "ports/kiln/portfile.cmake").read_text()
        self.assertEqual(
            dict(re.findall(r"^    ([a-z]+) ([A-Z_]+)\b", port, re.MULTILINE)), expected
        )
