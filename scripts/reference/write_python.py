#!/usr/bin/env python3
"""Writes docs/reference/python from the docstrings and signatures of the package kiln.

It fails if a public name has no docstring, or if one that NumPy and SciPy lack does not describe
its parameters and give an example. Run it with the build's folder `python` in PYTHONPATH.
"""

import argparse
import inspect
import re
import sys
import textwrap
from collections import Counter
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from python_docstrings import FORM
from python_names import Name, left_to_scipy, modules
from python_subjects import Page, all_pages, entries_in, file_for

FOLDER = Path(__file__).resolve().parents[2] / "docs/reference/python"
WIDTH = 100

ON_THE_HOST = {
    "kiln._files": "files and bytes",
    "kiln._borrowed": "text, types, settings, and Python's own functions",
    "kiln.testing": "assertions, in `kiln.testing`",
}

INTRODUCTION = """# Python reference

These pages are made from the docstrings, which `help` shows too, and their examples run as tests.
The examples begin after `import kiln`.

A name that NumPy or SciPy also has takes the same parameters, with the same meanings, and its
entry says in short what it does. The guides list the differences from
[NumPy](../../guides/numpy.md) and from [SciPy](../../guides/scipy.md). Kiln's own names have their
parameters and an example. Some names are [left to NumPy and SciPy](host.md), on the host.
"""
HOST_INTRODUCTION = """# On the host

These names run in NumPy or SciPy, on copies of Kiln's arrays. Their work is not lazy, does not fuse
and has no gradient.

## With no warning

| Subject | Names |
|---|---|
{quiet}

## With a warning

Each line that calls one of these functions gives a `HostWarning`, and `KILN_STRICT=1` makes the
call an error. The classes are the other library's own, and give no warning. That library's manual
describes them all.

`kiln.ma` and `kiln.polynomial` have whatever NumPy's modules of those names have. The rest need
SciPy to be installed.
"""


def faults_of(entry: Name) -> list[str]:
    if not entry.is_described():
        return []
    docstring, signature = entry.docstring(), entry.signature()
    if not docstring.prose:
        return [f"{entry} has no docstring"]
    # A dataclass is a record that some function gives.
    needs_all = entry.is_own() and not entry.is_member() and not is_dataclass(entry.value)
    taken = list(signature.parameters) if signature else []
    faults = []
    if (needs_all or docstring.parameters) and list(docstring.parameters) != taken:
        faults.append(f"{entry} takes {taken}, but its Args are {list(docstring.parameters)}")
    if needs_all and ">>> " not in docstring.example:
        faults.append(f"{entry} has no Example")
    return faults


def escaped(prose: str) -> str:
    """Keeps Markdown from reading formulas as its own marks."""
    pieces = prose.split("`")
    for number in range(0, len(pieces), 2):
        piece = re.sub(
            r"(?m)([\\*\[\]|]|(?<![^\W_])_|_(?![^\W_])|^[-+#>])", r"\\\1", pieces[number]
        )
        pieces[number] = piece.replace("&", "&amp;").replace("<", "&lt;").replace("~", "&#126;")
    return "`".join(pieces)


def default_text(value: Any) -> str:
    if isinstance(value, type) or inspect.isroutine(value):
        return str(value.__name__)
    return "..." if value is ... or repr(value).startswith("<") else repr(value)


class Text(str):
    __repr__ = str.__str__


def call_of(entry: Name, signature: inspect.Signature) -> str:
    """Without annotations, of which most only say that anything like an array will do."""
    parameters = [
        each.replace(
            annotation=each.empty,
            default=each.empty if each.default is each.empty else Text(default_text(each.default)),
        )
        for each in signature.parameters.values()
    ]
    # Lines break between parameters alone, since a default may be a string with spaces.
    call = f"{entry}{inspect.Signature(parameters)}"
    for each in parameters:
        call = call.replace(str(each), str(each).replace(" ", "\0"))
    lines = textwrap.fill(
        call, WIDTH - 16, subsequent_indent="    ", break_on_hyphens=False, break_long_words=False
    )
    return lines.replace("\0", " ")


def listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


class Writer:
    """Makes one page's text, and notes where each entry went."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._parts: list[str] = []
        self._headings: Counter[str] = Counter()
        self._anchors: dict[Name, str] = {}
        self._members: dict[int, Name] = {}
        self._write_page()

    def text(self) -> str:
        return "\n\n".join(self._parts) + "\n"

    def links(self, entries: list[Name], file: str = "") -> str:
        """A plain value has no heading of its own."""
        return ", ".join(
            f"[`{name}`]({file}#{self._anchors[entry]})" if entry in self._anchors else f"`{name}`"
            for entry in entries
            for name in entry.names
        )

    def _heading(self, level: int, title: str) -> str:
        """Gives its anchor. Markdown numbers those that repeat, as of `Array` and `array`."""
        self._parts.append(f"{'#' * level} {title}")
        earlier = self._headings[anchor(title)]
        self._headings[anchor(title)] += 1
        return anchor(title) + (f"-{earlier}" if earlier else "")

    def _write_page(self) -> None:
        page, parts = self.page, self._parts
        self._heading(1, page.heading())
        if page.is_of_module():
            parts.append(escaped(inspect.getdoc(page.module) or ""))
            inner = [getattr(page.module, name) for name in page.module.__all__]
            names = [m.__name__ for m in inner if inspect.ismodule(m) and m in modules()]
            if links := [f"[`{name}`]({file_for(name)})" for name in names]:
                parts.append(f"Its modules: {', '.join(links)}.")
        if left_to_scipy(page.module):
            parts.append(f"SciPy's other names run [on the host](host.md#{anchor(page.title)}).")
        for section in page.sections:
            if section.title:
                self._heading(2, section.title)
            if section.source is not page.module:
                parts.append(escaped(inspect.getdoc(section.source) or ""))
            plain = [entry for entry in section.entries if not entry.is_described()]
            for is_borrowed, label in (True, "NumPy's own objects"), (False, "Values"):
                if entries := [each for each in plain if each.is_borrowed() == is_borrowed]:
                    parts.append(f"{label}: {self.links(entries)}.")
            for entry in filter(Name.is_described, section.entries):
                self._write_entry(entry, 3 if section.title else 2)

    def _write_entry(self, entry: Name, level: int) -> None:
        owner = entry.owner.rpartition(".")[2] + "." if entry.is_member() else ""
        docstring, parts = entry.docstring(), self._parts
        self._anchors[entry] = self._heading(level, f"`{owner}{entry.names[0]}`")
        if signature := entry.signature():
            parts.append(f"```python\n{call_of(entry, signature)}\n```")
        parts.append(escaped(docstring.prose))
        if entry.names[1:]:
            parts.append(f"It is also called {listed(entry.names[1:])}.")
        if entry.base:
            parts.append(f"It has the members of {self.links([entry.base])}.")
        if docstring.parameters:
            rows = [f"| `{n}` | {escaped(text)} |" for n, text in docstring.parameters.items()]
            parts.append("\n".join(["| Parameter | Meaning |", "|---|---|", *rows]))
        if docstring.returns:
            parts.append(f"**Returns:** {escaped(docstring.returns)}")
        if docstring.example:
            parts.append(f"```pycon\n{docstring.example}\n```")
        firsts = [self._members.setdefault(id(each.value), each) for each in entry.members]
        if shared := [each for each in firsts if each not in entry.members]:
            parts.append(f"It shares these members with `{shared[0].owner}`: {self.links(shared)}.")
        for member in firsts:
            if member not in shared:
                self._write_entry(member, level + 1)


def index_text(writers: list[Writer]) -> str:
    parts = [INTRODUCTION.strip()]
    for is_of_module, title in (False, "The top level"), (True, "Modules"):
        rows = ["| Page | Names |", "|---|---|"]
        for writer in (each for each in writers if each.page.is_of_module() == is_of_module):
            page = writer.page
            names = "; ".join(writer.links(each.entries, page.file()) for each in page.sections)
            rows.append(f"| [{page.heading()}]({page.file()}) | {names} |")
        parts += [f"## {title}", "\n".join(rows)]
    return "\n\n".join(parts) + "\n"


def host_text(writers: list[Writer]) -> str:
    quiet = [
        f"| {ON_THE_HOST[name]} | {writer.links(section.entries, writer.page.file())} |"
        for writer in writers
        for section in writer.page.sections
        if (name := section.source.__name__) in ON_THE_HOST
    ]
    parts = [HOST_INTRODUCTION.format(quiet="\n".join(quiet)).strip()]
    for writer in writers:
        if names := left_to_scipy(writer.page.module):
            parts += [f"### {writer.page.heading()}", textwrap.fill(listed(names), WIDTH)]
    return "\n\n".join(parts) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say which pages are stale")
    arguments = parser.parse_args()
    pages = all_pages()
    problems = [fault for entry in entries_in(pages) for fault in faults_of(entry)]
    problems += [FORM] if problems else []
    writers = [Writer(page) for page in pages]
    texts = {writer.page.file(): writer.text() for writer in writers}
    texts |= {"README.md": index_text(writers), "host.md": host_text(writers)}
    assert len(texts) == len(pages) + 2, "two pages have one file"
    present = {path.name: path.read_text() for path in FOLDER.glob("*.md")}
    for file in sorted(texts.keys() | present.keys()):
        if texts.get(file) == present.get(file):
            continue
        if arguments.check:
            problems.append(f"docs/reference/python/{file} is stale")
        elif file in texts:
            FOLDER.mkdir(parents=True, exist_ok=True)
            (FOLDER / file).write_text(texts[file])
        else:
            (FOLDER / file).unlink()
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
