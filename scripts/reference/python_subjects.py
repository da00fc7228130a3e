"""Sorts the Python package's names into the pages and sections of its reference."""

import re
from dataclasses import dataclass, field
from types import ModuleType

from python_names import Name, modules, names_of, source_of

# The pages of the top level, and the source file and title of each section. A file that is not here
# gets a page to itself, as does each public module.
SUBJECTS = {
    "Devices and evaluation": {
        "devices": "Devices",
        "streams": "Streams",
        "profiling": "Profiles",
        "about": "The installation",
    },
    "Gradients and transforms": {"transforms": ""},
    "Attention": {"attention": ""},
    "Arrays": {"conversion": "", "iterators": "Iterators"},
    "Types": {"scalar_types": "Scalar types", "types": "Casts and limits"},
    "Making arrays": {"creation": "Fills and ranges", "grids": "Grids", "windows": "Windows"},
    "Shapes": {
        "manipulation": "Rearranging",
        "joining": "Joining and splitting",
        "editing": "Inserting and deleting",
        "padding": "Padding",
    },
    "Indexing": {"indexing": "Finding", "selection": "Selecting", "matrices": "Diagonals"},
    "Element-wise maths": {
        "elementwise": "Ufuncs",
        "numbers": "Other functions",
        "bits": "Bits",
        "ufunc": "What every ufunc has",
    },
    "Reductions and statistics": {
        "reductions": "Reductions",
        "nan_reductions": "Without NaN",
        "quantiles": "Quantiles",
        "histograms": "Histograms",
        "correlation": "Correlation",
    },
    "Sorting and sets": {"sorting": "Sorting", "sets": "Sets"},
    "Products": {"gufuncs": "Matrices", "products": "Other products", "einsum": "Contractions"},
    "Calculus and polynomials": {"calculus": "Calculus", "polynomials": "Polynomials"},
    "Files": {"safetensors": "Safetensors", "files": "NumPy's formats"},
    "Callbacks, text and settings": {"callbacks": "Callbacks", "borrowed": "Run by NumPy"},
}
# For sections of other modules, where the file's name would not do.
TITLES = {
    "kiln.fft._cosine": "Cosine and sine transforms",
    "kiln.fft._fourier": "Fourier transforms",
    "kiln.linalg._special": "Special matrices and subspaces",
    "kiln.linalg._triangles": "Triangles, bands and factors",
    "kiln.ndimage._binary": "Binary morphology",
    "kiln.ndimage._grey": "Grey morphology",
    "kiln.ndimage._linear": "Linear filters",
    "kiln.ndimage._ranks": "Rank filters",
    "kiln.random._generator": "Generators",
    "kiln.special._functions": "Element-wise functions",
}


@dataclass
class Section:
    title: str
    source: ModuleType
    entries: list[Name] = field(default_factory=list)


@dataclass
class Page:
    title: str
    module: ModuleType
    sections: list[Section]

    def is_of_module(self) -> bool:
        return self.title == self.module.__name__

    def heading(self) -> str:
        return f"`{self.title}`" if self.is_of_module() else self.title

    def file(self) -> str:
        return file_for(self.title)


def file_for(title: str) -> str:
    return re.sub(r"\W+", "-", title.removeprefix("kiln.").lower()) + ".md"


def title_of(source: ModuleType) -> str:
    stem = source.__name__.rpartition("._")[2]
    return TITLES.get(source.__name__, stem.replace("_", " ").capitalize())


def pages_of(module: ModuleType) -> list[Page]:
    sections: dict[str, Section] = {}
    for entry in names_of(module):
        source = source_of(module, entry)
        section = Section("" if source is module else title_of(source), source)
        sections.setdefault(source.__name__, section).entries.append(entry)
    if module.__name__ != "kiln":
        return [Page(module.__name__, module, [sections[key] for key in sorted(sections)])]
    sections["kiln._about"].entries += sections.pop("kiln").entries
    pages = []
    for title, parts in SUBJECTS.items():
        pages.append(Page(title, module, [sections.pop(f"kiln._{stem}") for stem in parts]))
        for section, heading in zip(pages[-1].sections, parts.values(), strict=True):
            section.title = heading
    rest = [Page(s.title, module, [Section("", s.source, s.entries)]) for s in sections.values()]
    return pages[:1] + rest + pages[1:]


def entries_in(pages: list[Page]) -> list[Name]:
    entries = [entry for page in pages for section in page.sections for entry in section.entries]
    return entries + [member for entry in entries for member in entry.members]


def all_pages() -> list[Page]:
    return [page for module in modules() for page in pages_of(module)]
