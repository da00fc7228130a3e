"""The names of the package that are imported late, and those of NumPy's that it leaves out."""

import functools
import importlib
from types import ModuleType
from typing import Any

import numpy as np

from kiln import _core, _host
from kiln._scalar_types import ml_type
from kiln._types import ML_TYPES

# These take long to import, or few programs use them.
_LATE = {
    "dask": "kiln.dask",
    "dtypes": "numpy.dtypes",
    "scipy": "kiln.scipy",
    "testing": "kiln.testing",
    "typing": "kiln.typing",
}


class _OnTheHost(ModuleType):
    """One of NumPy's modules. Its functions warn of the host, and give Kiln's arrays."""

    def __getattr__(self, name: str) -> Any:
        member = getattr(importlib.import_module(self.__name__), name)
        if isinstance(member, ModuleType):
            return _OnTheHost(member.__name__)
        if isinstance(member, type) or not callable(member):
            return member

        @functools.wraps(member, assigned=("__module__", "__name__", "__qualname__"))
        def function(*args: Any, **kwargs: Any) -> Any:
            device = _core.device_within(args) or _core.default_device()
            return _host.run(f"{self.__name__}.{name}", member, device, args, kwargs, ())

        function.__doc__ = f"Runs `{self.__name__}.{name}` on the host, on copies of the arrays."
        return function


def attribute(name: str) -> Any:
    if name in ML_TYPES:
        return ml_type(name)
    if name in ("ma", "polynomial"):
        return _OnTheHost(f"numpy.{name}")
    if name in _LATE:
        return importlib.import_module(_LATE[name])
    message = f"module 'kiln' has no attribute {name!r}"
    if name in np.__all__ and not name.startswith("_"):
        message += (
            ". Strings, dates, objects, records, subclasses of the array and NumPy's own tools "
            "need NumPy"
        )
    raise AttributeError(message)
