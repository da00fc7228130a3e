#!/usr/bin/env python3
"""Writes the pages of docs/reference/cpp, from the entries there and the public headers.

It fails if a C++ function lacks an entry, an entry does not fit its function, or a C function
lacks a comment. An example keeps the output that its page shows, unless the examples are run.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from entries import Part, read_entries
from examples import agrees, run_examples
from headers import read_header
from pages import Writer, shown_outputs
from pairing import Page, pair, problems_of

ROOT = Path(__file__).resolve().parents[2]


def read_pages(include: Path, entries: Path, common: Part) -> list[Page]:
    pages = []
    for path in sorted(include.glob("*/*.h*")):
        name, header = path.relative_to(include).as_posix(), read_header(path)
        stem = re.sub(r"^af/|\.h(pp)?$", "", name).replace("/", "-")
        source = entries / f"{stem}.txt"
        if header.groups:
            part = read_entries(source, common) if source.exists() else Part(name, "", 1, common)
            pages.append(Page(name, f"{stem}.md", header, part))
    all_of_c = [each for page in pages for each in page.header.declarations if not each.namespace]
    for page in pages:
        pair(page, all_of_c)
    return pages


def update(arguments: argparse.Namespace) -> Iterator[str]:
    """Gives the problems that it meets."""
    include, folder = arguments.root.resolve() / "include", arguments.root / "docs/reference/cpp"
    common = read_entries(folder / "entries/common.txt")
    pages = read_pages(include, folder / "entries", common)
    yield from problems_of(pages, common)

    present = {path.name: path.read_text() for path in folder.glob("*.md")}
    outputs = shown_outputs("".join(present.values()))
    if arguments.run:
        runs = run_examples(pages, include, arguments.run.resolve(), arguments.everywhere)
        for entry, backend, printed in runs:
            code = entry.part.example()
            if entry.part.mark("varies") is not None or agrees(outputs.get(code, ""), printed):
                continue
            if arguments.check or backend not in ("cpu", entry.part.mark("needs")):
                shown = outputs.get(code, "")
                yield f"{entry.part.place} shows\n{shown}\nbut on {backend} prints\n{printed}"
            else:
                outputs[code] = printed

    files = Writer(pages, outputs).files()
    for file in sorted(files.keys() | present.keys()):
        if files.get(file) == present.get(file):
            continue
        if arguments.check:
            yield f"docs/reference/cpp/{file} is stale. Run scripts/reference/write.py --run BUILD"
        elif file in files:
            (folder / file).write_text(files[file])
        else:
            (folder / file).unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say what is stale or wrong")
    parser.add_argument("--run", type=Path, metavar="BUILD", help="run the examples on that build")
    parser.add_argument("--everywhere", action="store_true", help="run them on every back end")
    parser.add_argument("--root", type=Path, default=ROOT, help="the folder above include and docs")
    problems: list[str] = []
    try:
        problems += update(parser.parse_args())
    except ValueError as error:
        problems.append(str(error))
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
