"""The C++ reference: it fits the headers, and its examples print what it shows."""

import os
import sys
import tempfile
import unittest
from pathlib import Path

from support import BUILD, ONE_MACHINE, ROOT, run

WRITE = (sys.executable, "-B", ROOT / "scripts/reference/write.py")

HEADER = """/* Shapes. */
AF_BEGIN_C
/* Makes it round. */
int af_make_round(double* out, double in);
AF_END_C

namespace af {

inline double makeRound(double in, int times = 1) { return in * times / 3; }

// A tool.
class tool {
 public:
  ~tool() = default;
  void work() {}

 private:
  void rest() {}
};

}  // namespace af
"""

ENTRIES = """# Shapes
- in: The size.
x> const double x = 2;

### makeRound
Rounds it, unlike [af::tool].
- times: How often.
- returns: A third.
> std::printf("%.2f", af::makeRound(x));

### tool
Works.
> af::tool().work();

### tool::work
Does the work.
> af::tool().work();
"""

ARRAYFIRE_H = """#define AF_BEGIN_C
#define AF_END_C
namespace af { inline void setSeed(int) {} }
"""


class Reference(unittest.TestCase):
    def test_it_is_whole_and_up_to_date_and_every_example_prints_what_it_shows(self):
        everywhere = ["--everywhere"] * ("KILN_TEST_EVERY_BACKEND" in os.environ)
        result = run(*WRITE, "--check", "--run", BUILD, *everywhere, **ONE_MACHINE)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_it_has_every_exported_declaration(self):
        pages = "".join(path.read_text() for path in (ROOT / "docs/reference/cpp").glob("*.md"))
        for header in (ROOT / "include").glob("*/*.h*"):
            for line in header.read_text().splitlines():
                if line.startswith("AFAPI "):
                    start = line.removeprefix("AFAPI ").split("(")[0]
                    self.assertTrue(start in pages, f"{header.name}: {start}")


class Writer(unittest.TestCase):
    """On a library of one header."""

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.root / "docs/reference/cpp"
        (self.folder / "entries").mkdir(parents=True)
        (self.folder / "entries/common.txt").touch()
        (self.root / "include/af").mkdir(parents=True)
        (self.root / "include/arrayfire.h").write_text(ARRAYFIRE_H)

    def problems(self, *options, header=HEADER, entries=ENTRIES):
        (self.root / "include/af/shapes.h").write_text(header)
        (self.folder / "entries/shapes.txt").write_text(entries)
        result = run(*WRITE, "--root", self.root, *options)
        self.assertEqual(result.returncode, 1 if result.stderr else 0)
        return result.stderr

    def test_an_entry_has_its_twin_and_what_it_shares_with_others(self):
        self.assertEqual(self.problems(), "")
        entry, _, rest = (self.folder / "shapes.md").read_text().partition("## `af::tool`")
        for text in (
            "## `af::makeRound`",
            "[`af::tool`](shapes.md#aftool)",
            "double makeRound(double in, int times = 1);",
            "int af_make_round(double* out, double in);",
            "| `in` | The size. |\n| `times` | How often. |",
            "const double x = 2;\nstd::printf",
        ):
            self.assertIn(text, entry)
        self.assertNotIn("x = 2", rest)
        self.assertNotIn("rest()", rest)

    def test_a_header_that_outgrows_its_entries_is_noticed(self):
        self.problems()
        for old, new, words in (
            ("// A tool.", "void stranger();\n// A tool.", "shapes.h: no entry for stranger"),
            ("void work() {}", "void work();\n  void play();", "no entry for tool::play"),
            ("// A tool.", "class toy {\n};\n// A tool.", "no entry for toy"),
            ("/* Makes it round. */", "", "no comment on af_make_round"),
            ("int times = 1", "int times, bool (*how)(int, int)", "does not describe how\n"),
            ("inline double", "template <class T>\nT", "makeRound does not describe T\n"),
            ("void work()", "int work()", "af::tool::work does not describe returns"),
            (", int times = 1", "", "shapes.txt:7: no function here has times"),
            ("double in, int", "double size, int", "shapes.txt:2: no function here has in"),
            ("makeRound", "makeOval", "shapes.txt:5: nothing is declared as makeRound"),
            ("it round", "it square", "shapes.md is stale"),
        ):
            with self.subTest(new):
                self.assertIn(words, self.problems("--check", header=HEADER.replace(old, new)))

    def test_a_faulty_entry_is_noticed(self):
        for old, new, words in (
            ('> std::printf("%.2f", af::makeRound(x));', "", "af::makeRound has no example"),
            ("af::makeRound(x)", "x", "has an example that does not call it"),
            ("Works.", "", "af::tool does not say what it does"),
            ("### tool\n", "### tool, makeRound\n", "makeRound, which needs an entry of its own"),
            ("[af::tool]", "[af::toy]", "af::toy names 0 entries"),
            ("- times: How", "- times How", "shapes.txt:7: cannot read"),
        ):
            with self.subTest(new):
                self.assertIn(words, self.problems(entries=ENTRIES.replace(old, new)))

    def test_an_example_is_held_to_its_output(self):
        self.assertEqual(self.problems("--run", BUILD), "")
        page = self.folder / "shapes.md"
        self.assertIn("```text\n0.67\n```", page.read_text())
        page.write_text(page.read_text().replace("0.67", "0.66"))
        self.assertEqual(self.problems("--check", "--run", BUILD), "")
        page.write_text(page.read_text().replace("0.66", "0.65"))
        self.assertIn(
            "shows\n0.65\nbut on cpu prints\n0.67", self.problems("--check", "--run", BUILD)
        )
        throwing = HEADER.replace("void work() {}", "void work() { throw 1; }")
        self.assertIn(
            "shapes.txt:11: the example fails", self.problems("--run", BUILD, header=throwing)
        )
