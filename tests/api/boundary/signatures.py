"""The C functions and enums, as the public headers declare them."""

import re
from dataclasses import dataclass
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[3] / "include"
HEADERS = re.sub(
    r"/\*.*?\*/",
    "",
    "".join(path.read_text() for path in sorted(INCLUDE.glob("*/*.h"))),
    flags=re.DOTALL,
)


@dataclass(frozen=True)
class Parameter:
    function: str
    type: str  # A value's `const` is dropped.
    name: str


def parameters_of(function, text):
    found = re.findall(r"([\w *]+[ *])(\w+),", " ".join(text.split()) + ",")
    return [
        Parameter(
            function, kind.strip() if "*" in kind else kind.replace("const", "").strip(), name
        )
        for kind, name in found
    ]


def values_of(body):
    values = []
    for item in body.split(","):
        number = re.search(r"= *(-?\d+)\s*(AF_DTYPE_ROOM)?$", item)
        if number or "=" not in item:
            values.append(int(number[1]) if number else values[-1] + 1 if values else 0)
    return values


FUNCTIONS = {
    name: parameters_of(name, text)
    for name, text in re.findall(r"AFAPI af_err (\w+)\(([^)]*)\)", HEADERS)
}
ENUMS = {
    name: values_of(body)
    for body, name in re.findall(r"typedef (?:AF_ENUM|enum )\{(.*?)\}\s*(\w+);", HEADERS, re.DOTALL)
}
