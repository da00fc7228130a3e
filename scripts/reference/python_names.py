"""Finds the Python package's public names. It imports them, since many are made as it loads."""

import ast
import importlib
import inspect
import pkgutil
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import kiln
from kiln._types import ML_TYPES
from python_docstrings import Docstring, parsed

# The modules whose names each of Kiln's follows, where they are not those of the same name.
MODELS = {"kiln": ["numpy", "ml_dtypes"], "kiln.emath": ["numpy.lib.scimath"], "kiln.dask": []}
# A constructor's signature says nothing of these.
PLAIN_CLASSES = (BaseException, kiln.generic)


@dataclass(eq=False)
class Name:
    """An object, under the names that one module or class has for it."""

    owner: str
    names: list[str]
    value: Any
    models: list[Any]
    members: list["Name"] = field(default_factory=list)
    base: "Name | None" = None

    def __str__(self) -> str:
        return f"{self.owner}.{self.names[0]}"

    def is_borrowed(self) -> bool:
        """Whether it is NumPy's very object."""
        return any(self.value is model for model in self.models)

    def is_own(self) -> bool:
        return not self.models or self.value is kiln.Array

    def text(self) -> str:
        if not self.is_described():
            return ""
        text: str = self.value.__doc__ or ""
        # nanobind puts a signature first.
        return text.partition("\n\n")[2] if is_native(self.value) else text

    def is_described(self) -> bool:
        """Plain values have only the docstring of their type."""
        value = self.value
        has_own = "__doc__" in getattr(value, "__dict__", ())
        if self.is_borrowed() or self.owner == "kiln.typing":
            return False
        return callable(value) or has_own or inspect.isdatadescriptor(value)

    def docstring(self) -> Docstring:
        return parsed(self.text())

    def signature(self) -> inspect.Signature | None:
        value = self.value
        if not callable(value) or (isinstance(value, type) and issubclass(value, PLAIN_CLASSES)):
            return None
        if isinstance(value, type) and is_native(vars(value).get("__init__")):
            return without_first(stubbed(value.__name__, "__init__"))
        if is_native(value):
            return without_first(stubbed(*value.__qualname__.split(".")))
        found = inspect.signature(value)
        return without_first(found) if self.is_member() else found

    def is_member(self) -> bool:
        return isinstance(pkgutil.resolve_name(self.owner), type)


def is_native(value: Any) -> bool:
    return type(value).__module__ == "nanobind" and not isinstance(value, type)


def without_first(signature: inspect.Signature) -> inspect.Signature:
    return signature.replace(parameters=list(signature.parameters.values())[1:])


def stubbed(owner: str, name: str) -> inspect.Signature:
    """A native method's signature, which only the stubs have."""
    stubs = ast.parse(Path(kiln.__file__).with_name("_core.pyi").read_text())
    [body] = [n.body for n in stubs.body if isinstance(n, ast.ClassDef) and n.name == owner]
    [arguments] = [n.args for n in body if isinstance(n, ast.FunctionDef) and n.name == name]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return inspect.signature(eval(f"lambda {ast.unparse(arguments)}: None"))


def modules(package: ModuleType = kiln) -> Iterator[ModuleType]:
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith(("_", "libkiln")):
            yield from modules(importlib.import_module(f"{package.__name__}.{found.name}"))


def models_of(module: ModuleType) -> list[ModuleType]:
    path = module.__name__.removeprefix("kiln").removeprefix(".scipy")
    found = []
    for name in MODELS.get(module.__name__, [f"numpy{path}", f"scipy{path}"]):
        try:
            found.append(importlib.import_module(name))
        except ModuleNotFoundError as error:
            if error.name in ("numpy", "scipy", "ml_dtypes"):
                raise
    return found


def gathered(owner: str, values: dict[str, Any], models: list[Any]) -> list[Name]:
    """An object goes by the name that it calls itself, and its other names follow."""
    found: dict[object, Name] = {}
    for name, value in sorted(values.items(), key=lambda item: item[0].lower()):
        key = id(value) if callable(value) else name
        entry = found.setdefault(key, Name(owner, [], value, []))
        entry.names.insert(0 if getattr(value, "__name__", "") == name else len(values), name)
        entry.models += [getattr(model, name) for model in models if hasattr(model, name)]
    return sorted(found.values(), key=lambda entry: entry.names[0].lower())


def members_of(entry: Name, others: list[type]) -> list[Name]:
    """Without those that it has from these other classes, or from another package's."""
    values = {
        name: value.__func__ if isinstance(value, classmethod) else value
        for base in reversed(entry.value.__mro__)
        if base.__module__.startswith("kiln") and not any(base in o.__mro__ for o in others)
        for name, value in vars(base).items()
        if not name.startswith("_") and (inspect.isroutine(value) or isinstance(value, property))
    }
    return gathered(str(entry), values, entry.models)


def names_of(module: ModuleType) -> list[Name]:
    listed = [*module.__all__, *(ML_TYPES if module is kiln else ())]
    values = {name: getattr(module, name) for name in listed}
    values = {name: value for name, value in values.items() if not inspect.ismodule(value)}
    entries = gathered(module.__name__, values, models_of(module))
    classes = [each for each in entries if isinstance(each.value, type) and not each.is_borrowed()]
    for entry in classes:
        bases = [each for base in entry.value.__mro__[1:] for each in classes if each.value is base]
        entry.members = members_of(entry, [each.value for each in bases])
        entry.base = bases[0] if bases else None
    return entries


def source_of(module: ModuleType, entry: Name) -> ModuleType:
    """The private module whose `__all__` has the name, if there is one."""
    name = "float32" if entry.names[0] in ML_TYPES else entry.names[0]
    for part in filter(inspect.ismodule, vars(module).values()):
        is_private = part.__name__.startswith(f"{module.__name__}._")
        if is_private and name in getattr(part, "__all__", ()):
            return part
    return module


def left_to_scipy(module: ModuleType) -> list[str]:
    """The functions and classes that the module has only by way of SciPy."""
    models = [model for model in models_of(module) if model.__name__.startswith("scipy.")]
    with warnings.catch_warnings(action="ignore"):
        return sorted(
            name
            for model in models
            for name in set(model.__all__) - vars(module).keys()
            if callable(getattr(module, name, None))
        )
