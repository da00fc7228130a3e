"""The reference manual, which is made from the headers' comments."""

import sys
import tempfile
import unittest
from pathlib import Path

from support import ROOT, run

WRITE = (sys.executable, "-B", ROOT / "scripts/reference/write.py")

HEADER = """/* Shapes. */
AF_BEGIN_C

/* Makes it round. */
AFAPI af_err af_make_round(af_array* out, af_array in);

AFAPI af_err af_bare(af_array in);

AF_END_C

namespace af {

AFAPI array makeRound(const array& in);
AFAPI array stranger(const array& in);

// A tool.
class AFAPI tool {
 public:
  ~tool();
  void work();

 private:
  void rest();
};

}  // namespace af
"""


class Reference(unittest.TestCase):
    def test_it_is_up_to_date_and_everything_has_a_comment(self) -> None:
        result = run(*WRITE, "--check")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_it_has_every_exported_declaration(self) -> None:
        pages = "".join(path.read_text() for path in (ROOT / "docs/reference/cpp").glob("*.md"))
        for header in (ROOT / "include").glob("*/*.h*"):
            for line in header.read_text().splitlines():
                if line.startswith("AFAPI "):
                    start = line.removeprefix("AFAPI ").split("(")[0]
                    self.assertTrue(start in pages, f"{header.name}: {start}")

    def test_a_stale_page_and_a_missing_comment_are_noticed(self) -> None:
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        header = root / "include/af/shapes.h"
        header.parent.mkdir(parents=True)
        header.write_text(HEADER)
        missing = "include/af/shapes.h: no comment on af_bare, stranger, tool::work\n"
        self.assertEqual(run(*WRITE, "--root", root).stderr, missing)
        self.assertEqual(run(*WRITE, "--root", root, "--check").stderr, missing)
        header.write_text(HEADER.replace("it round", "it square"))
        self.assertIn("shapes.md is stale", run(*WRITE, "--root", root, "--check").stderr)
