"""Introduces Kiln's array to packages that have no way to find a plug-in.

It happens once both are imported, in either order, and changes nothing for other arrays.
"""

import contextlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from kiln._core import Array


def _meet_einops(backends: Any) -> None:
    """It knows only the back ends that derive from its own class."""

    def start(self: Any) -> None:
        self.np = sys.modules["kiln"]

    # A class holds its subclasses only weakly, so the module must hold this one.
    members = {"framework_name": "kiln", "__init__": start}
    backends.KilnBackend = type("KilnBackend", (backends.NumpyBackend,), members)


def _meet_xarray(indexing: Any) -> None:
    """It refuses to pick points from any array of the standard, which need not allow that."""
    standard = indexing.ArrayApiIndexingAdapter

    def allow(name: str) -> None:
        usual = getattr(standard, name)

        def method(self: Any, *args: Any) -> Any:
            if type(self.array) is not Array:
                return usual(self, *args)
            return getattr(indexing.NdArrayLikeIndexingAdapter(self.array), name)(*args)

        setattr(standard, name, method)

    allow("_vindex_get")
    allow("_vindex_set")


_INTRODUCTIONS: dict[str, Callable[[Any], None]] = {
    "einops._backends": _meet_einops,
    "xarray.core.indexing": _meet_xarray,
}


def _introduce(module: ModuleType) -> None:
    # A version with other private names must still import.
    with contextlib.suppress(AttributeError):
        _INTRODUCTIONS[module.__name__](module)


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _INTRODUCTIONS else None
        if spec is not None:
            loader: Any = spec.loader
            load = loader.exec_module

            def load_and_introduce(module: ModuleType) -> None:
                load(module)
                if module.__name__ == name:
                    _introduce(module)

            loader.exec_module = load_and_introduce
        return spec


def install() -> None:
    for name in _INTRODUCTIONS.keys() & sys.modules.keys():
        _introduce(sys.modules[name])
    sys.meta_path.insert(0, _Finder())
