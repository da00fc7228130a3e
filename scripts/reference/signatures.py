"""A declaration's parameters and result, and its code as a user sees it."""

import re
import textwrap

from headers import PREFIXES, TEMPLATE, Declaration

WIDTH = 88  # Wider code would scroll on the site.


def between_commas(text: str) -> list[str]:
    """The items of a list that starts after its opening bracket, up to its closing one."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "(<{") - (character in ")>}")
        if depth < 0:
            break
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [" ".join(item.split()) for item in items]


def names_in(items: list[str]) -> list[str]:
    named = r"\(\*(\w+)\)|(?<!const)[ *&.](\w+)$"
    found = (re.search(named, item.partition(" = ")[0]) for item in items)
    return [name[1] or name[2] for name in found if name]


def around_name(function: Declaration) -> tuple[str, str]:
    before, _, after = PREFIXES.sub("", function.code).partition(f"{function.name}(")
    return before, after


def parameters(function: Declaration) -> list[str]:
    return names_in(between_commas(around_name(function)[1]))


def template_parameters(function: Declaration) -> list[str]:
    """Those that a call must give, or may: no argument tells them."""
    if not function.code.startswith("template <"):
        return []
    arguments = " ".join(between_commas(around_name(function)[1]))
    names = names_in(between_commas(function.code.removeprefix("template <")))
    return [name for name in names if not re.search(rf"\b{name}\b", arguments)]


def has_result(function: Declaration) -> bool:
    is_constructor = function.name == function.owner.split("::")[-1]
    return not is_constructor and not re.search(r"\bvoid\s*$", around_name(function)[0])


def filled(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def code_of(declaration: Declaration) -> str:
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
