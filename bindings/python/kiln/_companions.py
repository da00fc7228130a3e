"""Introduces Kiln's array to packages that have no way to find a plug-in.

It happens once both are imported, in either order, and changes nothing for other arrays.
"""

import contextlib
import sys
from collections.abc import Callable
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
    # A version with other private parts must still import, if only for other arrays.
    with contextlib.suppress(Exception):
        _INTRODUCTIONS[module.__name__](module)


class _Loader:
    """It stands in for a module's own loader, until that is about to run the module."""

    def __init__(self, own: Any) -> None:
        self._own = own

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._own
        self._own.exec_module(module)
        _introduce(module)


class _Finder:
    """The other finders still decide where each module comes from."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in _INTRODUCTIONS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader)
                return spec
        return None


def install() -> None:
    for name in _INTRODUCTIONS.keys() & sys.modules.keys():
        _introduce(sys.modules[name])
    sys.meta_path.insert(0, _Finder())
