"""Reads Google's style of docstring: prose, and then the sections Args, Returns and Example."""

import inspect
import re
import textwrap
from dataclasses import dataclass

FORM = """A name that NumPy and SciPy lack needs these sections in its docstring:
    Args:
        x: What this parameter is. There is an entry for each.

    Example:
        >>> print(kiln.arange(3))
        [0 1 2]"""


@dataclass
class Docstring:
    prose: str
    parameters: dict[str, str]
    returns: str
    example: str


def parsed(text: str) -> Docstring:
    text = inspect.cleandoc(text)
    # An example that ends a docstring needs no heading.
    text = re.sub(r"(?ms)^>>> .*", lambda found: "Example:\n" + found[0], text)
    prose, *rest = re.split(r"(?m)^(Args|Returns|Example):\n", text)
    bodies = (textwrap.dedent(body).strip() for body in rest[1::2])
    sections = dict(zip(rest[::2], bodies, strict=True))
    entries = re.findall(r"(?ms)^\**(\w+): (.*?)(?=^\S|\Z)", sections.get("Args", ""))
    return Docstring(
        prose.strip(),
        {name: " ".join(meaning.split()) for name, meaning in entries},
        " ".join(sections.get("Returns", "").split()),
        sections.get("Example", ""),
    )
