"""The docstrings, and the reference that is made from them."""

import contextlib
import doctest
import io
import re
import sys
import tempfile
import unittest
import unittest.mock
from pathlib import Path

import numpy as np
import scipy.sparse.linalg

import kiln

sys.path.append(str(Path(__file__).parents[2] / "scripts/reference"))
import write_python

ENTRIES = write_python.entries_in(write_python.all_pages())


def phrases(text, length=8):
    """A formula cannot be put in other words, so single letters do not count."""
    words = re.findall(r"[a-z]{2,}", (text or "").lower())
    return {" ".join(words[at : at + length]) for at in range(len(words) - length + 1)}


def write(*arguments):
    """The script's complaints."""
    with (
        unittest.mock.patch.object(sys, "argv", ["write_python.py", *arguments]),
        contextlib.redirect_stderr(io.StringIO()) as complaints,
    ):
        status = write_python.main()
    assert bool(status) == bool(complaints.getvalue())
    return complaints.getvalue()


class Reference(unittest.TestCase):
    def test_it_is_up_to_date_and_every_name_is_described(self):
        complaints = write("--check")
        self.assertFalse(complaints, "run scripts/reference/write_python.py")

    def test_the_examples_print_what_they_show(self):
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        device = kiln.default_device()
        examples = {str(entry): entry.docstring().example for entry in ENTRIES}
        self.assertLessEqual({"kiln.grad", "kiln.Device"}, {k for k, v in examples.items() if v})
        for name, example in examples.items():
            with self.subTest(name):
                test = doctest.DocTestParser().get_doctest(example, {"kiln": kiln}, name, name, 0)
                report = []
                runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
                failures, _ = runner.run(test, out=report.append)
                kiln.set_default_device(device)
                self.assertEqual(failures, 0, "".join(report))

    def test_no_docstring_is_numpys_or_scipys(self):
        pairs = [(str(e), e.text(), model.__doc__) for e in ENTRIES for model in e.models]
        pairs += [
            ("ma.median", kiln.ma.median.__doc__, np.ma.median.__doc__),
            ("gmres", kiln.sparse.linalg.gmres.__doc__, scipy.sparse.linalg.gmres.__doc__),
        ]
        shared = {}
        for name, ours, theirs in pairs:
            first = (theirs or "").strip().partition("\n\n")[0]
            if ours and (both := phrases(ours) & phrases(theirs) or ours.strip() == first):
                shared[name] = both
        self.assertEqual(shared, {})

    def test_a_new_name_gets_a_page_and_must_be_described(self):
        def added(x, /, factor=2):
            pass

        part = type(kiln)("kiln._new_part", "A new subject.")
        part.__all__ = ["added"]
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        names = {"_new_part": part, "added": added, "__all__": [*kiln.__all__, "added"]}
        self.enterContext(unittest.mock.patch.dict(vars(kiln), names))
        self.enterContext(unittest.mock.patch.object(write_python, "FOLDER", folder))
        self.assertIn("kiln.added has no docstring", write())
        added.__doc__ = "x * 2 < y.\n\nArgs:\n    x: An array."
        self.assertRegex(
            write("--check"),
            r"(?s)takes \['x', 'factor'\], but its Args are \['x'\].*no Example.*part.md is stale",
        )
        added.__doc__ += "\n    factor: A number.\n\nExample:\n    >>> kiln.added(1)"
        self.assertEqual(write(), "")
        page = (folder / "new-part.md").read_text()
        for text in "kiln.added(x, /, factor=2)", r"x \* 2 &lt; y.", "| `factor` | A number. |":
            self.assertIn(text, page)
        self.assertIn("(new-part.md#added)", (folder / "README.md").read_text())
