"""The reference as Markdown."""

import re
from itertools import groupby

from entries import Field
from headers import Declaration, Group
from pairing import Entry, Page, is_operator
from signatures import code_of, filled

NAMES_IN_A_HEADING = 5
EXAMPLE = re.compile(r"\*\*Example\*\*\n\n```cpp\n([^`]*)\n```(?:\n\n```text\n([^`]*)\n```)?")

INTRODUCTION = """# C and C++ reference

Each function has an entry with its overloads, its twins in C, its parameters and an example.
[Compatibility](../compatibility.md) lists the differences from ArrayFire.

- `<arrayfire.h>` includes all the `af` headers but `cuda.h`, `opencl.h`, `oneapi.h`, `internal.h`
  and `macros.h`.
- An array has four dims, numbered from 0. "M by N" means M rows along dim 0, and N columns along
  dim 1. A dim of 1 *stretches* (broadcasts) where it is repeated to fit another operand.
- A C++ function returns its result, and throws `af::exception`.
- A C function returns an `af_err`, and gives its results through its pointers. Each new `af_array`
  is the caller's to release.
- An example is the body of `main`, in C++17. It needs `<arrayfire.h>`, the page's header, and the
  standard headers that it uses. The text after it is what it prints. Output that depends on the
  machine is not shown.

| Page | Header | Names |
|---|---|---|
"""


def shown_outputs(markdown: str) -> dict[str, str]:
    """What each example of a page prints, by its code."""
    return dict(EXAMPLE.findall(markdown))


def escaped(comment: str) -> str:
    """Marks up C names, and keeps Markdown from reading anything else as its own."""
    pieces = comment.split("`")
    for number in range(0, len(pieces), 2):
        piece = re.sub(r"([*<|]|(?<!\w)_)", r"\\\1", pieces[number])
        pieces[number] = re.sub(r"\b((?:af|afcl|afcu|kiln|AF|KILN)_\w+)", r"`\1`", piece)
    return "`".join(pieces)


def block(language: str, lines: list[str]) -> str:
    return "\n".join([f"```{language}", *lines, "```"])


def listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def address(page: Page, entry: Entry) -> str:
    return f"{page.file}#{entry.full_name.replace('::', '').lower()}"


def signatures(declarations: list[Declaration]) -> str:
    by_owner = [(owner, list(some)) for owner, some in groupby(declarations, lambda d: d.owner)]
    lines = []
    for owner, some in by_owner:
        if len(by_owner) > 1:
            lines.append(f"// In {owner}:" if owner else "// Outside the class:")
        lines += [code_of(each) for each in some]
    return block("cpp", lines)


class Writer:
    def __init__(self, pages: list[Page], outputs: dict[str, str]) -> None:
        self.pages, self.outputs = pages, outputs
        self.addresses: dict[str, list[str]] = {}
        for page in pages:
            for entry in page.entries.values():
                self.addresses.setdefault(entry.full_name, []).append(address(page, entry))

    def linked(self, text: str, place: str) -> str:
        def link(found: re.Match[str]) -> str:
            addresses = self.addresses.get(found[1], [])
            if len(addresses) != 1:
                raise ValueError(f"{place}: {found[1]} names {len(addresses)} entries, not one")
            return f"[`{found[1]}`]({addresses[0]})"

        return re.sub(r"\[(\w+::[\w:]+)\]", link, text)

    def table(self, entry: Entry) -> list[str]:
        names: dict[Field, list[str]] = {}
        for name in entry.field_names():
            if field := entry.part.field_for(name):
                names.setdefault(field, []).append(name)
        rows, result = [], []
        for field, some in names.items():
            text = self.linked(field.text, field.place)
            if some == ["returns"]:
                result = [filled(f"**Returns:** {text}")]
            else:
                rows.append(f"| {listed(some)} | {text} |")
        return ["\n".join(["| Parameter | Meaning |", "|---|---|", *rows])] * bool(rows) + result

    def entry(self, entry: Entry, depth: int) -> list[str]:
        part = entry.part
        operators = [name for name in entry.names[1:] if is_operator(name) and not entry.is_class]
        title = listed([entry.full_name, *(name.split("::")[-1] for name in operators)])
        parts = [f"{'#' * depth} {title}", filled(self.linked(part.prose, part.place))]
        if entry.declarations:
            parts.append(signatures(entry.declarations))
        if entry.twins:
            home = next(page for page in self.pages if entry.twins[0] in page.header.declarations)
            parts.append(f"[In C]({home.file}#c-functions-and-types):")
            parts.append(block("c", [code_of(each) for each in entry.twins]))
        parts += [*self.table(entry), "**Example**", block("cpp", [part.example()])]
        if part.mark("varies") is None and (output := self.outputs.get(part.example())):
            parts.append(block("text", [output]))
        return parts

    def deprecated(self, overloads: list[Declaration], comment: str) -> list[str]:
        first = overloads[0]
        successor = re.sub(r'(?s).*AF_DEPRECATED\("Use (\w+)"\).*', r"\1", first.code)
        scope = f"{first.namespace}::{first.path}".removesuffix(first.name)
        text = self.linked(f"Use [{scope}{successor}]. {escaped(comment)}", first.path)
        return [f"### `{scope}{first.name}`", filled(text), signatures(overloads)]

    def group(self, group: Group, declarations: list[Declaration]) -> list[str]:
        """Declarations that have only their header's comment."""
        functions = [each for each in declarations if each.is_function]
        names = list(dict.fromkeys(each.path for each in functions or declarations))
        title = listed(names[:NAMES_IN_A_HEADING]) + ", …" * (len(names) > NAMES_IN_A_HEADING)
        code = block("cpp" if group.namespace else "c", [code_of(each) for each in declarations])
        return [f"### {title}", filled(escaped(group.comment)), code]

    def appendices(self, page: Page) -> list[str]:
        old, in_cpp, in_c = [], [], []
        left_over = page.left_over()
        for group in page.header.groups:
            rest = [each for each in group.declarations if each in left_over]
            if group.namespace and rest and all(each.is_deprecated for each in rest):
                for _, overloads in groupby(rest, lambda each: each.name):
                    old += self.deprecated(list(overloads), group.comment * (not group.owner))
            elif group.namespace and rest:
                in_cpp += self.group(group, rest)
            elif rest:
                in_c += self.group(group, rest)
        titled = (
            ("Deprecated", old),
            ("Other names in C++", in_cpp),
            ("C functions and types", in_c),
        )
        return [part for title, parts in titled if parts for part in [f"## {title}", *parts]]

    def page(self, page: Page) -> str:
        top = page.part
        parts = [f"# {top.title}", filled(f"`<{page.name}>`: {escaped(page.header.summary)}")]
        parts.append(filled(self.linked(top.prose, top.place)))
        for part in top.below():
            if entry := page.entries.get(part):
                parts += self.entry(entry, 2 if part.parent is top else 3)
            else:
                parts += [f"## {part.title}", filled(self.linked(part.prose, part.place))]
        return "\n\n".join(filter(None, parts + self.appendices(page))) + "\n"

    def index(self) -> str:
        rows = []
        for page in self.pages:
            entries = [entry for entry in page.entries.values() if not is_operator(entry.names[0])]
            names = " ".join(f"[`{each.names[0]}`]({address(page, each)})" for each in entries)
            rows.append(f"| [{page.part.title}]({page.file}) | `<{page.name}>` | {names} |\n")
        return INTRODUCTION + "".join(rows)

    def files(self) -> dict[str, str]:
        return {"README.md": self.index()} | {page.file: self.page(page) for page in self.pages}
