"""Pairs each entry with its declarations, and finds where the two disagree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from entries import Field, Part
from headers import Declaration, Header
from signatures import has_result, parameters, template_parameters


@dataclass(eq=False)
class Entry:
    part: Part
    declarations: list[Declaration] = field(default_factory=list)
    twins: list[Declaration] = field(default_factory=list)  # In C.
    is_class: bool = False
    namespace: str = ""

    @property
    def names(self) -> list[str]:
        return self.part.title.split(", ")

    @property
    def full_name(self) -> str:
        return f"{self.namespace}::{self.names[0]}".removeprefix("::")

    def field_names(self) -> list[str]:
        """What it must describe."""
        functions = [each for each in self.declarations if each.is_function and not each.is_special]
        names = [name for each in functions for name in parameters(each)]
        names += [name for each in functions for name in template_parameters(each)]
        return list(dict.fromkeys(names + ["returns"] * any(map(has_result, functions))))


@dataclass
class Page:
    name: str  # That of its header, such as af/blas.h.
    file: str
    header: Header
    part: Part
    entries: dict[Part, Entry] = field(default_factory=dict)

    def left_over(self) -> list[Declaration]:
        """What no entry shows, and all of C."""
        shown = {each for entry in self.entries.values() for each in entry.declarations}
        return [each for each in self.header.declarations if each not in shown]


def plain_name(name: str) -> str:
    return re.sub(r"^(af|afcl|afcu|kiln)_|_v2$|_", "", name).lower()


def is_operator(name: str) -> bool:
    return name.split("::")[-1].startswith("operator")


def entry_of(part: Part, header: Header, all_of_c: list[Declaration]) -> Entry:
    entry = Entry(part)
    first = entry.names[0]
    for group in header.groups:
        if group.owner == first:
            entry.is_class, entry.namespace = True, group.namespace
    for name in entry.names:
        own = [each for each in header.declarations if each.path == name]
        if own and (name == first or own[0].namespace):
            entry.declarations += own
            entry.namespace = entry.namespace or entry.declarations[0].namespace
        elif name != first and (twins := [c for c in all_of_c if fnmatchcase(c.name, name)]):
            entry.twins += twins
        elif name != first or not entry.is_class:
            raise ValueError(f"{part.place}: nothing is declared as {name}")
    # A member may have the name of a free function, whose twin is not its own.
    if entry.namespace and not entry.is_class and not ("::" in first and entry.twins):
        wanted = plain_name(first.split("::")[-1])
        in_c = [each for each in header.declarations if each.is_function and not each.namespace]
        entry.twins += [each for each in in_c if plain_name(each.name) == wanted]
    entry.twins = [each for each in all_of_c if each in entry.twins]
    return entry


def pair(page: Page, all_of_c: list[Declaration]) -> None:
    parts = [part for part in page.part.below() if part.level == 3]
    page.entries = {part: entry_of(part, page.header, all_of_c) for part in parts}
    by_name = {entry.names[0]: entry for entry in page.entries.values()}
    for each in page.left_over():
        *outer, inner = each.owner.split("::")
        if not each.is_function or each.is_special or each.name == inner:
            home = by_name.get(each.owner)
        else:  # A nested class, such as array_proxy, mirrors the class around it.
            home = by_name.get("::".join([*outer, each.name])) if outer else None
        if home:
            home.declarations.append(each)
    for entry in page.entries.values():
        order = [each for each in page.header.declarations if each in entry.declarations]
        entry.declarations = sorted(order, key=lambda each: each.owner.count("::"))


def problems_of_entry(entry: Entry) -> Iterator[str]:
    part, needed = entry.part, entry.field_names()
    if not part.prose:
        yield "does not say what it does"
    if missing := [name for name in needed if not part.field_for(name)]:
        yield f"does not describe {', '.join(missing)}"
    functions = {each.path for each in entry.declarations if each.is_function}
    for name in entry.names[1:]:
        if name in functions and not is_operator(name):
            yield f"also covers {name}, which needs an entry of its own"
    name = entry.names[0].split("::")[-1]
    if not part.code:
        yield "has no example"
    elif not (entry.is_class or is_operator(name) or re.search(rf"\b{name}\b", part.example())):
        yield "has an example that does not call it"


def problems_of_header(page: Page) -> Iterator[str]:
    internal = (page.part.mark("internal") or "").split(", ")
    left_over = page.left_over()
    described = {entry.names[0] for entry in page.entries.values()}
    no_entry, no_comment = [], [] if page.header.summary else ["the header"]
    for group in page.header.groups:
        if group.owner and group.owner not in {*described, *internal}:
            no_entry.append(group.owner)
        for each in group.declarations:
            if not each.is_function or each not in left_over or each.is_deprecated:
                continue
            if each.namespace and not {each.name, each.owner} & set(internal) - {""}:
                no_entry.append(each.path)
            elif not group.comment and not each.is_special:
                no_comment.append(each.path)
    for lack, names in ("no entry for", no_entry), ("no comment on", no_comment):
        if names:
            yield f"include/{page.name}: {lack} {', '.join(dict.fromkeys(names))}"


def problems_of(pages: list[Page], common: Part) -> Iterator[str]:
    used: set[tuple[Field | None, str]] = set()
    for page in pages:
        yield from problems_of_header(page)
        for part, entry in page.entries.items():
            yield from (f"{part.place}: {entry.full_name} {s}" for s in problems_of_entry(entry))
            used |= {(part.field_for(name), name) for name in entry.field_names()}
    for part in [common, *(part for page in pages for part in [page.part, *page.part.below()])]:
        for each in part.fields:
            if unused := [name for name in each.names if (each, name) not in used]:
                yield f"{each.place}: no function here has {', '.join(unused)}"
