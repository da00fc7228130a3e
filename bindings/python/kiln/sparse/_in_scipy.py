"""SciPy's other functions on sparse matrices, which get copies in its own classes."""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from kiln import _rest_of_scipy
from kiln._trees import mapped
from kiln.sparse._formats import csr_array, csr_matrix, issparse


def _to_scipy(x: Any) -> Any:
    if not issparse(x):
        return x
    theirs = importlib.import_module("scipy.sparse")
    make = theirs.coo_matrix if x.is_matrix else theirs.coo_array
    values, rows, columns = map(np.asarray, x._entries())
    return make((values, (rows, columns)), x.shape).asformat(x.format)


def attributes_of(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of a module. It gives no class, of which Kiln's would not be instances."""

    def attribute(name: str) -> Any:
        member = _rest_of_scipy.attributes_of(module)(name)
        if not inspect.isfunction(member):
            raise AttributeError(f"module 'kiln.{module}' has no attribute {name!r}")

        @functools.wraps(member)
        def function(*args: Any, **kwargs: Any) -> Any:
            device = next((x.device for x in args if issparse(x)), None)
            result = member(*mapped(_to_scipy, args), **mapped(_to_scipy, kwargs))
            if not hasattr(result, "tocoo"):
                return result
            make = csr_array if type(result).__name__.endswith("_array") else csr_matrix
            return make(result, device=device).asformat(result.format)

        return function

    return attribute
