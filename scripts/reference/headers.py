"""Reads a public header as groups of declarations, each with the comment above it.

A comment covers the declarations that follow it, up to a blank line or the next comment.
"""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

COMMENT = re.compile(r"/\*.*?\*/|(?://[^\n]*\n[ ]*(?=//))*//[^\n]*", re.DOTALL)
TOOL_REMARK = re.compile(r"NOLINT\S*|clang-format \w+|^namespace.*")
DIRECTIVE = re.compile(r"#(?:\\\n|[^\n])*")
MARKER = re.compile(r"AF_BEGIN_C|AF_END_C|(?:public|protected|private):|namespace \w+ \{|\};?")
# A struct of plain fields is one declaration.
CLASS = re.compile(
    r"(?:(?:template <.*>\n)?class (?:AFAPI )?(\w+)[^{;]*|struct (\w+) (?=\{[^}]*AFAPI))\{"
)
HIDDEN = re.compile(
    r"namespace detail \{.*?\}  // namespace detail|template <[^\n]*>\nclass \w+;", re.DOTALL
)
MACRO_CALL = re.compile(r"(AF_(?!DEPRECATED)[A-Z_]+)\((.*)\);?")
TEMPLATE = r"template <(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>\s"
PREFIXES = re.compile(TEMPLATE + r'|decltype\((?:[^()]|\(\))*\)|AF_DEPRECATED\(".*?"\)')
FUNCTION_NAME = re.compile(r"(operator\(\)|operator[^(]+|~?\w+)\(")
# Forward declarations and deduction guides.
UNSHOWN = re.compile(r"(class|struct) \w+;|template <.*>\n(\w+)\(.*\) -> \2<.*")
# The comment on members that are public only so that the headers can reach them.
PLUMBING = "For the functions of these headers."

# What the macros that declare many overloads stand for.
EXPANSIONS = {
    "AF_DECLARE_ASSIGNMENTS": [
        "{0}& operator{1}(const array& val);",
        "{0}& operator{1}(const Scalar& val);",
    ],
    "AF_DECLARE_OPERATOR": [
        "array operator{0}(const array& lhs, const array& rhs);",
        "array operator{0}(const array& lhs, const Scalar& rhs);",
        "array operator{0}(const Scalar& lhs, const array& rhs);",
    ],
    "AF_FOR_EACH_COMPLEX_PAIR": ["Result operator{1}(const Left& lhs, const Right& rhs);"],
    "AF_DEFINE_TRAITS": ["template <> struct dtype_traits<{0}>;  // af_type is {1}, ctype {2}"],
}


@dataclass(eq=False)
class Declaration:
    name: str
    code: str
    is_function: bool = False
    namespace: str = ""  # Empty for C.
    owner: str = ""  # The class, if it is a member.

    @property
    def path(self) -> str:
        """Its name within its namespace."""
        return f"{self.owner}::{self.name}" if self.owner else self.name

    @property
    def is_deprecated(self) -> bool:
        return "AF_DEPRECATED" in self.code

    @property
    def is_special(self) -> bool:
        """Whether it copies, moves or destroys an object, or is deleted."""
        name = self.owner.split("::")[-1]
        special = rf"~{name}\(|(\b{name}|operator=)\((const )?{name}&*( \w+)?\)|= delete"
        return bool(self.owner and re.search(special, self.code))


@dataclass
class Group:
    comment: str
    namespace: str
    owner: str  # The class, if these are members. A group with no declarations describes it.
    declarations: list[Declaration] = field(default_factory=list)


@dataclass
class Header:
    summary: str
    groups: list[Group]

    @property
    def declarations(self) -> list[Declaration]:
        return [each for group in self.groups for each in group.declarations]


def prose(comment: str) -> str:
    words = re.sub(r"^/\*|\*/$|^\s*//", "", comment, flags=re.MULTILINE)
    return " ".join(TOOL_REMARK.sub("", words.strip()).split())


def statement_at(text: str, start: int) -> str:
    """Up to a semicolon, or to the end of a function's body."""
    is_type = re.match(r"typedef|(template <>\s)?struct|static const|__extension__", text[start:])
    depth = 0
    for position in range(start, len(text)):
        depth += {"{": 1, "}": -1}.get(text[position], 0)
        goes_on = text[position + 1 : position + 2] in (",", ")")
        if depth == 0 and text[position] in (";" if is_type or goes_on else ";}"):
            return text[start : position + 1]
    raise ValueError(f"no end to {text[start : start + 60]!r}")


def declaration_of(code: str) -> Declaration:
    bare = PREFIXES.sub("", code).strip()
    if bare.startswith("typedef"):
        name = re.search(r"^typedef [\w ]+\(\*(\w+)\)|(\w+);$", bare)
    elif bare.startswith(("struct", "class", "using")):
        name = re.match(r"\w+ (\w+)", bare)
    elif function := FUNCTION_NAME.search(bare):
        signature = re.sub(
            r"(?<=\))((?: const)?(?: &+)?)(\s+: .*| \{.*)", r"\1;", code, flags=re.DOTALL
        )
        return Declaration(function[1], signature, is_function=True)
    else:
        name = re.search(r"(\w+)(?:\[\d+\])?(?: =.*)?;", bare)
    if name is None:
        raise ValueError(f"no name in {code!r}")
    return Declaration(name[name.lastindex or 0], code)


class Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.groups: list[Group] = []
        self.open_group: Group | None = None
        self.comment = ""
        self.namespaces: list[str] = []
        self.classes: list[str] = []
        self.is_public = True

    def end_group(self) -> None:
        self.open_group, self.comment = None, ""

    def start_group(self) -> Group:
        self.groups.append(Group(self.comment, "::".join(self.namespaces), "::".join(self.classes)))
        return self.groups[-1]

    def add(self, declaration: Declaration) -> None:
        if self.is_public and self.comment != PLUMBING:
            group = self.open_group = self.open_group or self.start_group()
            declaration.namespace, declaration.owner = group.namespace, group.owner
            group.declarations.append(declaration)

    def follow(self, marker: str) -> None:
        if marker.startswith("namespace"):
            self.namespaces.append(marker.split()[1])
        elif marker.endswith(":"):
            self.is_public = marker == "public:"
        elif marker == "};":
            self.classes.pop()
            self.is_public = True
        elif marker == "}":
            self.namespaces.pop()
        self.end_group()

    def step(self, position: int) -> str:
        """Takes in the piece that starts here, and returns it."""
        text = self.text
        if found := re.compile(r"\s+").match(text, position):
            if found[0].count("\n") > 1:
                self.end_group()
        elif found := COMMENT.match(text, position):
            if words := prose(found[0]):
                self.open_group, self.comment = None, words
        elif found := DIRECTIVE.match(text, position):
            macro = re.match(
                r"#define (?!AF_FOR_EACH|AF_ENUM|AF_DTYPE_ROOM)(\w+)(\(.*?\))?", found[0]
            )
            if macro and self.comment:
                self.add(Declaration(macro[1], macro[0]))
            elif found[0].startswith("#define"):
                self.end_group()
        elif found := HIDDEN.match(text, position):
            self.end_group()
        elif found := MARKER.match(text, position):
            self.follow(found[0])
        elif found := CLASS.match(text, position):
            self.classes.append(found[1] or found[2])
            self.start_group()
            self.end_group()
        elif found := MACRO_CALL.match(text, position):
            for pattern in EXPANSIONS[found[1]]:
                self.add(declaration_of(pattern.format(*found[2].split(", "))))
        else:
            return self.take_statement(position)
        return found[0]

    def take_statement(self, position: int) -> str:
        statement = statement_at(self.text, position)
        indent = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        code = textwrap.dedent(indent + statement)
        code = re.sub(r"^#.*\n|__extension__\n#endif\s+", "", code, flags=re.MULTILINE)
        if not UNSHOWN.fullmatch(code):
            self.add(declaration_of(code))
        return statement


def read_header(path: Path) -> Header:
    text = path.read_text()
    opening = COMMENT.match(text)
    reader = Reader(text)
    position = opening.end() if opening else 0
    while position < len(text):
        position += len(reader.step(position))
    return Header(prose(opening[0]) if opening else "", reader.groups)
