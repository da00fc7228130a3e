#!/usr/bin/env python3
"""Writes docs/reference/cpp from the comments in the public headers.

It fails if something public has no comment. A C++ function needs none if a C function of the same
header has its name, or a name that begins with it, as af_var_v2 does for var.
"""

import argparse
import re
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from headers import TEMPLATE, Declaration, Group, Header, read_header

ROOT = Path(__file__).resolve().parents[2]
WIDTH = 100
NAMES_IN_A_HEADING = 5

INTRODUCTION = """# Reference

These pages are made from the headers' comments by `scripts/reference/write.py`.

`<arrayfire.h>` includes all the `af` headers but `cuda.h`, `opencl.h`, `oneapi.h`, `internal.h` and
`macros.h`.

A C function returns an `af_err`, and gives its results through its pointers. Each new `af_array` is
the caller's to release. A C++ function returns its result, and throws `af::exception`. It is in
namespace `af`, or in `afcu`, `afcl` or `kiln` where its C form has that prefix.

[Compatibility](../compatibility.md) lists the differences from ArrayFire.

| Header | Subject | Names |
|---|---|---|
"""


@dataclass
class Entry:
    """A comment and the C declarations under it, with their C++ forms."""

    group: Group
    forms: list[Group] = field(default_factory=list)

    def names(self) -> list[str]:
        if self.group.owner:
            return [self.group.owner]
        forms = [each.name for form in self.forms for each in form.declarations if each.is_function]
        starts = tuple(plain_name(name) for name in forms)
        own = self.group.declarations
        shown = [each for each in own if each.is_function] or own
        others = [each.name for each in shown if not plain_name(each.name).startswith(starts)]
        return list(dict.fromkeys(forms + others))


def plain_name(name: str) -> str:
    return re.sub(r"^(af|afcl|afcu|kiln)_|_", "", name).lower()


def entry_for(function: Declaration, entries: list[Entry]) -> Entry | None:
    """That of the C function which a C++ one is named after."""
    matches = [
        ((each.is_deprecated, len(each.name)), entry)
        for entry in entries
        for each in entry.group.declarations
        if each.is_function
        and not entry.group.namespace
        and plain_name(each.name).startswith(plain_name(function.name))
    ]
    return min(matches, key=lambda match: match[0])[1] if matches else None


def entry_mentioned(comment: str, entries: list[Entry]) -> Entry | None:
    homes = {each.name: entry for entry in entries for each in entry.group.declarations}
    return next((homes[word] for word in re.findall(r"\w+_\w+", comment) if word in homes), None)


def entries_of(header: Header) -> list[Entry]:
    entries: list[Entry] = []
    for group in header.groups:
        functions = [each for each in group.declarations if each.is_function]
        if group.owner or not group.namespace:
            entries.append(Entry(group))
        elif group.comment:
            home = entry_mentioned(group.comment, entries)
            if home := home or (entry_for(functions[0], entries) if functions else None):
                home.forms.append(group)
            else:
                entries.append(Entry(group))
        else:
            share_out(group, entries)
    return entries


def share_out(group: Group, entries: list[Entry]) -> None:
    """Files each function with its C form. A type goes with the function after it."""
    waiting: list[Declaration] = []
    rest = Group("", group.namespace, "")
    for each in group.declarations:
        waiting.append(each)
        if not each.is_function:
            continue
        if home := entry_for(each, entries):
            home.forms.append(Group("", group.namespace, "", waiting))
        else:
            rest.declarations += waiting
        waiting = []
    rest.declarations += waiting
    if rest.declarations:
        entries.append(Entry(rest))


def speaks_for_itself(member: Declaration, owner: str) -> bool:
    """Whether it copies, moves or destroys an object, or says what to use in its place."""
    name = owner.split("::")[-1]
    special = rf"~{name}\(|(\b{name}|operator=)\((const )?{name}&*( \w+)?\)"
    return member.is_deprecated or bool(owner and re.search(special, member.code))


def uncommented(header: Header) -> list[str]:
    names = [] if header.summary else ["the header"]
    for group in (entry.group for entry in entries_of(header) if not entry.group.comment):
        if not group.declarations:
            names.append(group.owner)
        names += [
            f"{group.owner}::{each.name}" if group.owner else each.name
            for each in group.declarations
            if each.is_function and not speaks_for_itself(each, group.owner)
        ]
    return list(dict.fromkeys(names))


def filled(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def escaped(comment: str) -> str:
    """Marks up C names, and keeps Markdown from reading anything else as its own."""
    pieces = comment.split("`")
    for number in range(0, len(pieces), 2):
        piece = re.sub(r"([*<|]|(?<!\w)_)", r"\\\1", pieces[number])
        pieces[number] = re.sub(r"\b((?:af|afcl|afcu|kiln|AF|KILN)_\w+)", r"`\1`", piece)
    return "`".join(pieces)


def code_of(declaration: Declaration) -> str:
    """As its user sees it."""
    code = re.sub(r'AF_DEPRECATED\((".*?")\)', r"[[deprecated(\1)]]", declaration.code)
    code = code.replace(" AF_DTYPE_ROOM", "")
    if values := re.fullmatch(r"typedef AF_ENUM\{([^*]*)\} (\w+;)", code):
        items = ", ".join(item.strip().replace(" ", "\0") for item in values[1].split(","))
        return f"typedef enum {{\n{filled(items, '  ')}\n}} {values[2]}".replace("\0", " ")
    if not declaration.is_function:
        return re.sub(r"\bAFAPI ", "", code).replace("AF_ENUM{", "enum {")
    code = re.sub(
        r", class = .*?>(?=>\s)", "", re.sub(f"^({TEMPLATE})", lambda m: m[1][:-1] + "\n", code)
    )
    prefix, signature = re.split(r"(?<=\n)(?!template|\[\[)|^(?!template|\[\[)", code, maxsplit=1)
    signature = re.sub(r"\b(AFAPI|inline) ", "", " ".join(signature.split()))
    unbroken = re.sub(r"(?<!,) ", "\0", signature)
    lines = textwrap.fill(unbroken, WIDTH, subsequent_indent="    ", break_long_words=False)
    joined = prefix.replace(">\n", "> ")
    return (joined if len(joined + lines) <= WIDTH else prefix) + lines.replace("\0", " ")


def block(language: str, lines: list[str]) -> str:
    return "\n".join([f"```{language}", *lines, "```"])


def page_of(name: str, header: Header) -> str:
    parts = [f"# `<{name}>`", filled(escaped(header.summary))]
    owner = ""
    for entry in entries_of(header):
        group, names = entry.group, entry.names()
        if not group.owner or group.owner != owner:
            more = ["…"] if len(names) > NAMES_IN_A_HEADING else []
            title = ", ".join([f"`{name}`" for name in names[:NAMES_IN_A_HEADING]] + more)
            kind = "Members of " if group.declarations else "Class "
            parts.append(f"## {kind if group.owner else ''}{title}")
        owner = group.owner
        if group.comment:
            parts.append(filled(escaped(group.comment)))
        if group.declarations:
            language = "cpp" if group.namespace else "c"
            parts.append(block(language, [code_of(each) for each in group.declarations]))
        lines = []
        for form in sorted(entry.forms, key=lambda form: bool(form.comment)):
            lines += [filled(form.comment, "// ")] if form.comment else []
            lines += [code_of(each) for each in form.declarations]
        if lines:
            parts.append(block("cpp", lines))
    return "\n\n".join(parts) + "\n"


def pages_of(headers: dict[str, Header]) -> dict[str, str]:
    pages = {"README.md": INTRODUCTION}
    for name, header in headers.items():
        if not header.groups:
            continue
        file = re.sub(r"^af/|\.h(pp)?$", "", name).replace("/", "-") + ".md"
        pages[file] = page_of(name, header)
        subject = escaped(re.split(r"(?<=\.) ", header.summary)[0])
        names = [each for entry in entries_of(header) for each in entry.names()]
        listed = " ".join(f"`{each}`" for each in dict.fromkeys(names) if "operator" not in each)
        pages["README.md"] += f"| [`{name}`]({file}) | {subject} | {listed} |\n"
    return pages


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say which pages are stale")
    parser.add_argument("--root", type=Path, default=ROOT, help="the folder above include and docs")
    arguments = parser.parse_args()
    include, folder = arguments.root / "include", arguments.root / "docs/reference/cpp"
    paths = sorted(include.glob("*/*.h*"))
    headers = {path.relative_to(include).as_posix(): read_header(path) for path in paths}
    problems = [
        f"include/{name}: no comment on {', '.join(missing)}"
        for name, header in headers.items()
        if (missing := uncommented(header))
    ]
    pages = pages_of(headers)
    present = {path.name: path.read_text() for path in folder.glob("*.md")}
    for file in sorted(pages.keys() | present.keys()):
        if pages.get(file) == present.get(file):
            continue
        if arguments.check:
            problems.append(f"docs/reference/cpp/{file} is stale. Run scripts/reference/write.py")
        elif file in pages:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(pages[file])
        else:
            (folder / file).unlink()
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
