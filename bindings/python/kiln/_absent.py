"""The names of the package that are imported late, and those of NumPy's that it leaves out."""

import importlib
from typing import Any

import numpy as np

# These take long to import, or few programs use them.
_LATE = {
    "dask": "kiln.dask",
    "dtypes": "numpy.dtypes",
    "scipy": "kiln.scipy",
    "testing": "kiln.testing",
    "typing": "kiln.typing",
}


def attribute(name: str) -> Any:
    if name in _LATE:
        return importlib.import_module(_LATE[name])
    message = f"module 'kiln' has no attribute {name!r}"
    if name in np.__all__ and not name.startswith("_"):
        message += (
            ". Strings, dates, objects, records, subclasses of the array and NumPy's own tools "
            "need NumPy"
        )
    raise AttributeError(message)
