"""Every block of the manual runs and prints what it shows, and every link leads somewhere."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from PIL import Image

from manual import Reader, blocks_of, contains, text_under
from support import BUILD, FLAGS, ONE_MACHINE, ROOT, run

# The generated references lie a folder deeper, and have tests of their own.
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("docs/*/*.md"))]
JAVA_PAGE = ROOT / "docs/guides/java.md"

# Commands that need a release or another system: the file in tests/ that runs each, and its words.
ELSEWHERE = {
    "scripts/package": ("packages/release.sh", "make_release x86_64"),
    "scripts/package aarch64": ("packages/emulated.sh", "make_release"),
    "scripts/package-conda": ("packages/conda.sh", "scripts/package-conda"),
    "micromamba install --channel ./build/packages/conda --channel conda-forge kiln-array": (
        "packages/conda.sh",
        "micromamba create … --channel ./build/packages/conda --channel conda-forge kiln-array",
    ),
    "tar -xzf kiln-0.1.0-linux-x86_64.tar.gz": ("packages/support.sh", 'tar -xzf "$tarball"'),
    "sudo apt install ./kiln-0.1.0-linux-x86_64.deb": ("packages/bare_root.sh", "--install … .deb"),
    "scripts/package-windows": ("windows/run.sh", "$(scripts/package-windows"),
    "tests/windows/run.sh": ("../scripts/slow_checks.sh", "tests/windows/run.sh"),
    r'cl /EHsc /std:c++17 /I "%AF_PATH%\include" main.cpp "%AF_PATH%\share\Kiln\arrayfire.cpp" '
    r'"%AF_PATH%\lib\af.lib"': (
        "windows/test_visual_studio.py",
        '"share/Kiln/arrayfire.cpp", "/EHsc", "/std:c++17"',
    ),
    r'g++ -I "%AF_PATH%\include" main.cpp "%AF_PATH%\lib\af.lib"': (
        "windows/wine.py",
        'g++-posix … source, LIB / f"{library}.lib"',
    ),
    'cmake -S . -B build -DCMAKE_PREFIX_PATH="%AF_PATH%"': (
        "windows/test_release.py",
        "-DCMAKE_PREFIX_PATH={KILN}",
    ),
    "vcpkg install 'kiln[core,cuda,opencl]' --overlay-ports=PATH/TO/kiln/ports": (
        "packages/vcpkg.sh",
        'vcpkg install … --overlay-ports="$root/ports" … "kiln[core,$feature]"',
    ),
    "kiln.exe doctor": ("windows/wine.py", '"kiln.exe", "doctor"'),
    "pip install arrayfire": ("clients/install.sh", "pip install … arrayfire=="),
}


class Manual(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.blocks = [block for page in PAGES if page != JAVA_PAGE for block in blocks_of(page)]

    def test_every_block_runs(self):
        installed = run("cmake", "--install", BUILD, "--prefix", self.home / "kiln")
        self.assertEqual(installed.returncode, 0, installed.stderr)
        packages = f"{BUILD}/python{os.pathsep}{ROOT}/build/clients/arrayfire"
        reader = Reader(self.blocks, self.home, ELSEWHERE, PYTHONPATH=packages, **ONE_MACHINE)
        for block in self.blocks:
            with self.subTest(str(block)):
                reader.check(block)

    def test_the_commands_left_out_are_run_elsewhere(self):
        lines = {line for block in self.blocks for line in block.lines()}
        self.assertEqual(ELSEWHERE.keys() - lines, set(), "the manual no longer has these")
        for command, (file, words) in ELSEWHERE.items():
            runner = (ROOT / "tests" / file).read_text()
            self.assertTrue(contains(runner, words), f"{file} no longer runs {command}")

    def test_the_java_tests_read_their_page(self):
        self.assertTrue(JAVA_PAGE.name in text_under(ROOT / "bindings/java/src/test"))

    def test_links_lead_somewhere(self):
        def anchors(page):
            headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
            return ["", *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings)]

        for page in PAGES:
            prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(f"{page.name}: {file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    self.assertIn(anchor, anchors(target) if anchor else [""])

    def test_the_readme_and_the_home_page_list_every_page(self):
        for index in ROOT / "README.md", ROOT / "docs/index.md":
            text = index.read_text()
            names = [page.relative_to(index.parent) for page in PAGES[1:] if page != index]
            missing = [str(name) for name in names if f"]({name})" not in text]
            self.assertEqual(missing, [], f"{index} has no link to these")

    @unittest.skipIf(FLAGS, "scripts are not run under sanitizers")
    def test_a_wrong_page_is_noticed(self):
        page = self.home / "page.md"
        Image.new("L", (4, 4), 100).save(self.home / "grey.png")
        Image.new("L", (4, 4), 102).save(self.home / "paler.png")
        for text, words in (
            ("```\nanything\n```", "Nothing runs .*page.md:1. Every fenced block"),
            ("```text\nprinted by nothing\n```", "Nothing runs"),
            ("```cmake as CMakeLists.txt\nproject(Unused)\n```", "Nothing runs"),
            ("- A list\n\n  ~~~sh\n  false && true\n  true\n  ~~~", "page.md:3 failed"),
            ("```sh\necho 12\n```\n\n```text\n13\n```", "shows\n13\nbut prints\n12"),
            ("```sh from run\n./run --fast\n```", "quotes run, which lacks: ./run --fast"),
            ("```sh draws a.png\ncp ~/paler.png a.png\n```\n![](grey.png)", "not draw grey.png"),
            ("\n```c\naf_nothing();\n```", "page.md:3:.*af_nothing"),
            ("```c\nint main(void) {\n  return 3;\n}\n```", "page.md:1 failed:\n\n"),
        ):
            page.write_text(text)
            [block] = blocks_of(page)
            with self.assertRaisesRegex(AssertionError, words):
                Reader([block], self.home, {}).check(block)
