"""Reads a file of docs/reference/cpp/entries, which describes the C++ functions of one header.

    # Title             the page
    ## Title            a section
    ### name, more      an entry. The other names are C twins (with * for anything), operators
                        that share the entry, and types to show in it.
    Any other text      Markdown, in which [af::sum] links to that entry
    - a, b: text        parameters, or `returns`. It may go on in indented lines.
    > code              a line of the example
    x> code             a line to come first in any example that names x
    ! needs NAME        the examples need cuda, opencl or mpi
    ! varies            what the examples print depends on the machine, and is not shown
    ! internal a, b     functions or classes that only the headers call, which need no entry

The last six may stand in common.txt, or under a page's or a section's title. They then hold for
each entry below that has no such line of its own.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

NEEDS = "cuda", "opencl", "mpi"


@dataclass(eq=False)
class Field:
    names: list[str]
    text: str
    place: str


@dataclass(eq=False)
class Part:
    """A page, a section or an entry."""

    title: str
    place: str
    level: int
    parent: "Part | None"
    parts: list["Part"] = field(default_factory=list)
    prose: str = ""
    fields: list[Field] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    inputs: dict[str, list[str]] = field(default_factory=dict)
    marks: dict[str, str] = field(default_factory=dict)

    def chain(self) -> list["Part"]:
        """From the outermost part down to this one."""
        return [*(self.parent.chain() if self.parent else []), self]

    def below(self) -> Iterator["Part"]:
        for part in self.parts:
            yield part
            yield from part.below()

    def field_for(self, name: str) -> Field | None:
        fields = [each for part in self.chain() for each in part.fields if name in each.names]
        return fields[-1] if fields else None

    def mark(self, name: str) -> str | None:
        return {key: text for part in self.chain() for key, text in part.marks.items()}.get(name)

    def example(self) -> str:
        inputs = {name: lines for part in self.chain() for name, lines in part.inputs.items()}
        lines = self.code
        for name in reversed(inputs):
            if re.search(rf"(?<![\w:.]){name}\b", re.sub(r'".*?"|//.*', "", "\n".join(lines))):
                lines = inputs[name] + lines
        return "\n".join([line for part in self.chain()[:-1] for line in part.code] + lines)


def take(line: str, place: str, part: Part) -> None:
    if found := re.fullmatch(r"- ([\w, ]+): (.*)", line):
        part.fields.append(Field(found[1].split(", "), found[2], place))
    elif found := re.fullmatch(r"(\w*)> (.*)", line):
        (part.inputs.setdefault(found[1], []) if found[1] else part.code).append(found[2])
    elif found := re.fullmatch(rf"! (varies|internal .+|needs ({'|'.join(NEEDS)}))", line):
        name, _, text = found[1].partition(" ")
        part.marks[name] = text
    elif line.startswith("  ") and part.fields:
        part.fields[-1].text += f" {line.strip()}"
    elif line.startswith(("- ", "! ", "#")):
        raise ValueError(f"{place}: cannot read {line!r}. {__doc__}")
    else:
        part.prose = f"{part.prose} {line}".strip()


def read_entries(path: Path, common: Part | None = None) -> Part:
    page = part = Part("", f"{path}:1", 1, common)
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if line.startswith("# "):
            page.title = line[2:]
        elif found := re.fullmatch(r"(###?) (.+)", line):
            level = len(found[1])
            parent = [each for each in part.chain() if each.level < level][-1]
            part = Part(found[2], f"{path}:{number}", level, parent)
            parent.parts.append(part)
        else:
            take(line, f"{path}:{number}", part)
    return page
