"""Makes einops take Kiln's arrays, whichever of the two is imported first.

It knows only the back ends that derive from its own class, and has no way to find a plug-in.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_BACKENDS = "einops._backends"


def _add_backend(backends: Any) -> None:
    def start(self: Any) -> None:
        self.np = sys.modules["kiln"]

    # A class holds its subclasses only weakly, so the module must hold this one.
    members = {"framework_name": "kiln", "__init__": start}
    backends.KilnBackend = type("KilnBackend", (backends.NumpyBackend,), members)


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _BACKENDS else None
        if spec is not None:
            loader: Any = spec.loader
            load = loader.exec_module

            def load_and_add(module: ModuleType) -> None:
                load(module)
                _add_backend(module)

            loader.exec_module = load_and_add
        return spec


def install() -> None:
    if _BACKENDS in sys.modules:
        _add_backend(sys.modules[_BACKENDS])
    else:
        sys.meta_path.insert(0, _Finder())
