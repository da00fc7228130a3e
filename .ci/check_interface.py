#!/usr/bin/env python3
"""Shows that a program compiled against ArrayFire runs on Kiln's libraries.

Each library must export every name in symbols.txt, and nothing internal. A symbol's name says
nothing of layouts, constants, return types or C parameters, so a generated program holds the
headers to c-functions.tsv, cpp-surface.tsv and constants.tsv.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

Row = dict[str, str]

INCLUDE = Path(__file__).resolve().parents[1] / "include"
LIBRARIES = ["af", "afcpu", "afcuda", "afopencl"]
# How the other three tell libaf which of them a call came through.
ENGINE_ENTRY = "kilnCallingThrough"

PREAMBLE = """
#define AF_DEFINE_CUDA_TYPES
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <type_traits>
#define SAME(...) static_assert(std::is_same_v<__VA_ARGS__>, #__VA_ARGS__)
#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)
#define AT_RUN_TIME(...) if (!(__VA_ARGS__)) std::puts("it is not so that " #__VA_ARGS__)
"""

# The facts give these in words.
DESCRIBED = """
AT_RUN_TIME(af_span.begin == 1 && af_span.end == 1 && af_span.step == 0);
AT_RUN_TIME(std::memcmp(&af::span.s, &af_span, sizeof(af_seq)) == 0);
AT_RUN_TIME(std::isnan(af::NaN) && std::isinf(af::Inf) && af::Inf > 0);
af_half minus_three = {};
minus_three.data_ = 0xc200;
AT_RUN_TIME(sizeof(af_half) == 2 && minus_three.sign == 1 && minus_three.exponent == 16 &&
            minus_three.fraction == 512);
"""


def output_of(*command: str | Path, given: str = "") -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def demangled(symbols: set[str]) -> list[str]:
    return output_of("c++filt", given="\n".join(sorted(symbols))).splitlines()


def function_name(signature: str) -> str:
    """Qualified, but without its result, template arguments and parameters."""
    last = r"(operator\(\)|operator[^(]+|~?\w+(?=[<(\[]|$))"
    name = re.search(r"\b(af|kiln)::(\w+::)*" + last, signature)
    is_ours = name and "std::" not in re.split(r"[<(]", signature)[0].split(" ")[-1]
    return name[0] if name and is_ours else signature


def export_faults(facts: Path, folder: Path) -> Iterator[str]:
    required = set((facts / "symbols.txt").read_text().split())
    headers = "".join(path.read_text() for path in INCLUDE.rglob("*.h"))
    public = {function_name(signature) for signature in demangled(required)}
    for name in re.findall(r"^AFAPI [^(]* (\w+)\(", headers, re.MULTILINE):
        public |= {name, f"af::{name}", f"kiln::{name}"}
    # ArrayFire's classes are held to its list. Kiln's own export every member.
    classes = tuple(f"kiln::{name}::" for name in re.findall(r"class AFAPI (\w+)", headers))
    for name in LIBRARIES:
        library = folder / f"lib{name}.so"
        if f"[lib{name}.so.3]" not in output_of("readelf", "-d", library):
            yield f"{library.name} does not have the soname lib{name}.so.3"
        exported = set(output_of("nm", "-D", "-g", "--defined-only", "-j", library).split())
        for signature in demangled(required - exported):
            yield f"{library.name} lacks {signature}"
        for signature in demangled(
            exported - required - ({ENGINE_ENTRY} if name == "af" else set())
        ):
            if function_name(signature) not in public and not signature.startswith(classes):
                yield f"{library.name} exports the internal {signature}"


def rows_of(path: Path) -> list[Row]:
    with path.open() as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row for row in rows if row["header"] != "#"]


def fields_of(listed: str) -> list[tuple[str, str]]:
    """Names and types, from name:type=default;… A union has its own list in brackets."""
    return re.findall(r"(\w+):(union\(.*?\)|[^;=]+)(?:=[^;]*)?", listed)


def types_of(listed: str) -> str:
    return ", ".join(kind for _, kind in fields_of(listed))


def members(fields: list[tuple[str, str]]) -> str:
    def member(name: str, kind: str) -> str:
        if union := re.fullmatch(r"union\((.*)\)", kind):
            return f"union {{ {members(fields_of(union[1]))} }} {name};"
        return f"std::type_identity_t<{kind}> {name};"

    return " ".join(member(name, kind) for name, kind in fields)


def layout_checks(name: str, fields: list[tuple[str, str]], base: str = "") -> Iterator[str]:
    """Compares a type with a model that has only the listed fields."""
    model = "model_of_" + name.replace("::", "_")
    yield f"struct {model} {base and ': ' + base} {{ {members(fields)} }};"
    yield f"HOLDS(sizeof({name}) == sizeof({model}) && alignof({name}) == alignof({model}));"
    yield f"HOLDS(std::is_polymorphic_v<{name}> == std::is_polymorphic_v<{model}>);"
    for field, kind in fields:
        yield f"HOLDS(offsetof({name}, {field}) == offsetof({model}, {field}));"
        if not kind.startswith("union"):
            yield f"SAME(decltype({name}::{field}), {kind});"


def class_checks(rows: list[Row], row: Row) -> Iterator[str]:
    name = f"{row['scope']}::{row['name']}"
    own = [each for each in rows if each["scope"] == name]
    # A field that differs between systems has Linux's type first.
    fields = [(f["name"], f["return"].split(" (")[0]) for f in own if "field" in f["qualifiers"]]
    yield from layout_checks(name, fields, row["qualifiers"].partition("base ")[2])
    # With a destructor or a copy constructor of its own, an object is passed by address.
    special = [(f"~{row['name']}", ""), (row["name"], f"const {row['name']}&")]
    is_trivial = not any((f["name"], types_of(f["parameters"])) in special for f in own)
    yield f"HOLDS(std::is_trivially_copy_constructible_v<{name}> == {int(is_trivial)});"


def signature_checks(row: Row) -> Iterator[str]:
    """A cast picks an overload only if the whole of its type matches."""
    qualifiers = row["qualifiers"].split(",")
    is_member = "::" in row["scope"] and "static" not in qualifiers
    pointer = f"{row['scope']}::*" if is_member else "*"
    parameters = types_of(row["parameters"]).replace("SCALAR", "double")
    kind = f"{row['return']} ({pointer})({parameters}) {'const' * ('const' in qualifiers)}"
    first, *operators = row["name"].split(" ")
    for name in [first + each for each in operators] or [first]:
        yield f"HOLDS(sizeof(static_cast<{kind}>(&{row['scope']}::{name})) > 0);"


def surface_checks(rows: list[Row]) -> Iterator[str]:
    yield "namespace af {"
    yield "using array_proxy = array::array_proxy;"
    yield "using array_proxy_impl = array_proxy::array_proxy_impl;"
    for row in rows:
        qualifiers = row["qualifiers"]
        # An instance of a template has its result in its symbol, and inline code is the program's.
        if re.search("template|inline|private|field", qualifiers):
            continue
        if qualifiers.startswith(("class", "struct")):
            yield from class_checks(rows, row)
        elif "variable" in qualifiers:
            yield f"SAME(decltype({row['name']}), {row['return']});"
        elif row["return"]:
            yield from signature_checks(row)
    yield "}"


def macro_checks(row: Row) -> Iterator[str]:
    if re.search("Windows|MSVC|user defines|while building", row["note"]) and not row["value"]:
        return
    if re.fullmatch(r"\d+", row["value"]):
        yield f"HOLDS({row['name']} == {row['value']});"
    elif row["value"].startswith('"'):
        yield f"HOLDS(__builtin_strcmp({row['name']}, {row['value']}) == 0);"
    for stem, endings in re.findall(r"(\w+)(?:\{(.*?)\}|\(.*?\))?", row["name"]):
        for ending in endings.removesuffix(",...").split(","):
            yield f"#ifndef {stem}{ending}\n#error {stem}{ending} is not defined\n#endif"


def constant_checks(row: Row) -> Iterator[str]:
    """Statements for the body of a function."""
    kind, scope, name, value = row["kind"], row["type_or_scope"], row["name"], row["value"]
    if kind == "enum":
        yield f"HOLDS({scope}::{name} == {value} && sizeof({scope}) == sizeof(int));"
    elif kind == "typedef":
        if function := re.fullmatch(r"pointer to function (\w+)\((.*)\)", value):
            value = f"{function[1]} (*)({types_of(function[2])})"
        yield f"SAME({scope}{name}, {value});"
    elif kind == "struct" and not value.startswith("anonymous"):
        yield from layout_checks(name, fields_of(value))
        yield f"HOLDS(std::is_trivially_copyable_v<{name}>);"
    elif kind == "constant" and re.fullmatch(r"-?[\d.]+", value):
        yield f"AT_RUN_TIME({scope}{name} == {value});"
    elif kind == "trait":
        wanted = dict(item.split("=") for item in value.split(";"))
        for traits in (f"{scope}<{each}>" for each in name.split(" and ")):
            for member in ("af_type", "ctype"):
                yield f"HOLDS(int({traits}::{member}) == {wanted[member]});"
            yield f"SAME({traits}::base_type, {wanted['base_type']});"
            yield f'AT_RUN_TIME(std::strcmp({traits}::getName(), "{wanted["getName"]}") == 0);'
    elif kind == "macro":
        yield from macro_checks(row)


def probe_source(facts: Path) -> str:
    functions, surface, constants = (
        rows_of(facts / f"{name}.tsv") for name in ("c-functions", "cpp-surface", "constants")
    )
    headers = {row["header"] for row in functions + surface + constants}
    lines = [PREAMBLE, *(f"#include <{name}>" for name in sorted(headers) if name)]
    for row in functions:
        kind = f"{row['return']}({types_of(row['parameters'])})"
        lines.append(f"SAME(decltype({row['name']}), {kind});")
    lines += surface_checks(surface)
    lines.append("int main() { using namespace af;")
    lines += [line for row in constants for line in constant_checks(row)]
    return "\n".join([*lines, DESCRIBED, "}\n"])


def header_faults(facts: Path, folder: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        source, program = Path(scratch, "probe.cpp"), Path(scratch, "probe")
        source.write_text(probe_source(facts))
        flags = ["-std=c++20", "-w", "-fno-access-control", f"-I{INCLUDE}"]
        linking = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-laf", "-o", str(program)]
        command = [os.environ.get("CXX", "c++"), *flags, str(source), *linking]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            return re.findall(r"error: (.*)", result.stderr) or [result.stderr]
        return output_of(program).splitlines()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=Path, help="the folder of symbols.txt and the three tables")
    parser.add_argument("libraries", type=Path, help="the folder of libaf.so")
    arguments = parser.parse_args()
    facts, folder = arguments.facts, arguments.libraries.resolve()
    faults = [*export_faults(facts, folder), *header_faults(facts, folder)]
    print("\n".join(faults) or "The four libraries and the headers have ArrayFire's interface.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
