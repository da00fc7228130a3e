"""Gives Array the methods that are written in Python."""

import copyreg
import operator
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from kiln import _core, _dispatch, _exchange, _manipulation, _orders, _types
from kiln._core import Array
from kiln._numpy_functions import FUNCTIONS, Function

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

# As in NumPy, these are the functions of the same names. The core has the commonest reductions.
_LIKE_FUNCTIONS = {
    "argsort", "clip", "cumprod", "cumsum", "diagonal", "dot", "nonzero", "repeat", "round",
    "searchsorted", "squeeze", "std", "take", "trace", "var",
}  # fmt: skip


def like_function(name: str) -> Function:
    def method(self: Array, *args: Any, **kwargs: Any) -> Any:
        return _dispatch.call(getattr(np, name), self.device, (self, *args), kwargs)

    method.__name__ = name
    return method


def _namespace(self: Array, /, *, api_version: str | None = None) -> ModuleType:
    if api_version is not None and api_version not in API_VERSIONS:
        raise ValueError(f"api_version is {api_version!r}, but must be one of {API_VERSIONS}")
    return sys.modules["kiln"]


def _elements_text(x: Array, **style: Any) -> str:
    """Of a large array, only the corners that NumPy would show leave the device."""
    x, options = _core.stop_gradient(x), np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(_core.to_numpy(x), **style)
    edge = options["edgeitems"]
    for axis, extent in enumerate(x.shape):
        if extent > 2 * edge:
            # The one in the middle is only there to be left out.
            x = x[*[slice(None)] * axis, [*range(edge + 1), *range(-edge, 0)]]
    return np.array2string(_core.to_numpy(x), threshold=0, **style)


def _repr(self: Array) -> str:
    prefix = "kiln.Array("
    details = [_elements_text(self, separator=", ", prefix=prefix)]
    if self.size == 0 or self.size > np.get_printoptions()["threshold"]:
        details.append(f"shape={self.shape}")
    details.append(f"dtype={self.dtype}")
    if self.device.backend != "cpu":
        details.append(f"device='{self.device}'")
    return f"{prefix}{', '.join(details)})"


def _str(self: Array) -> str:
    return (
        str(_core.to_numpy(_core.stop_gradient(self))) if self.ndim == 0 else _elements_text(self)
    )


def _format(self: Array, specification: str) -> str:
    if not specification:
        return str(self)
    if self.ndim > 0:
        raise TypeError(f"an array of shape {self.shape} has no format {specification!r}")
    return format(_core.stop_gradient(self).item(), specification)


def _iterate(self: Array) -> Iterator[Array]:
    count = len(self)
    self.eval()
    return (self[position] for position in range(count))


def _size_in_memory(self: Array) -> int:
    """Dask asks as each task ends. A lazy result would keep its inputs alive, uncounted."""
    return object.__sizeof__(self) + self.eval().nbytes


def _astype(self: Array, dtype: Any, *, casting: Any = "unsafe", copy: bool = True) -> Array:
    if not np.can_cast(self.dtype, dtype, casting):
        raise TypeError(f"{self.dtype} cannot become {np.dtype(dtype)} with casting {casting!r}")
    return _types.astype(self, dtype, copy=copy)


def _fill(self: Array, value: Any) -> None:
    self[...] = value


def _set_imaginary_part(self: Array, value: Any) -> None:
    if self.dtype.kind != "c":
        raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
    _fill(_core.imag(self), value)


def _one_list(numbers: tuple[Any, ...]) -> Any:
    return numbers[0] if len(numbers) == 1 else numbers


def _reshape(self: Array, *shape: Any, **how: Any) -> Array:
    wanted = shape[0] if len(shape) == 1 else shape
    return _orders.reshape(self, wanted, **how) if how else _core.reshape(self, wanted)


def _copy(self: Array, order: str | None = "C") -> Array:
    return (
        _core.cast(self, self.dtype) if self.ndim == 0 else _orders.laid_out(self, self, order, "C")
    )


def _conjugate(self: Array) -> Array:
    return _core.conj(self) if self.dtype.kind == "c" else self


def _reduce(self: Array) -> tuple[Any, ...]:
    if _core.is_scalar(self):
        return operator.getitem, (self[...], ())
    if _orders.letter_for(self, "A") == "F":
        return getattr, (self.T, "T")
    return _exchange.reduce_for_pickle(self)


def install() -> None:
    members: dict[str, Any] = {
        **{name: like_function(name) for name in _LIKE_FUNCTIONS},
        "mT": property(_manipulation.matrix_transpose),
        "real": property(_core.real, lambda self, value: _fill(_core.real(self), value)),
        "imag": property(_core.imag, _set_imaginary_part),
        "itemsize": property(lambda self: self.dtype.itemsize),
        "nbytes": property(lambda self: self.size * self.dtype.itemsize),
        "astype": _astype,
        "conj": _conjugate,
        "conjugate": _conjugate,
        "copy": _copy,
        "fill": _fill,
        "flatten": _orders.flatten,
        "ravel": _orders.ravel,
        "reshape": _reshape,
        "transpose": lambda self, *axes: FUNCTIONS["transpose"](
            self, _one_list(axes) if axes else None
        ),
        "tolist": lambda self: _core.to_numpy(self).tolist(),
        "to_device": _exchange.to_device,
        "__array__": _exchange.to_numpy,
        "__array_function__": _dispatch.array_function,
        "__array_namespace__": _namespace,
        "__array_priority__": 100,
        "__array_ufunc__": _dispatch.array_ufunc,
        "__contains__": lambda self, value: bool(_core.any(self == value)),
        "__copy__": lambda self: _copy(self, "K"),
        "__deepcopy__": lambda self, memo: _copy(self, "K"),
        "__divmod__": lambda self, other: (self // other, self % other),
        "__rdivmod__": lambda self, other: (other // self, other % self),
        "__dlpack__": _exchange.to_dlpack,
        "__dlpack_device__": _exchange.dlpack_device,
        "__format__": _format,
        "__hash__": None,
        "__iter__": _iterate,
        "__module__": "kiln",
        "__reduce__": _reduce,
        "__repr__": _repr,
        "__sizeof__": _size_in_memory,
        "__str__": _str,
    }
    for name, member in members.items():
        setattr(Array, name, member)
    _core.Device.__module__ = "kiln"
    # So that a cluster can be sent kiln.sin. A name is looked up in the function's module.
    copyreg.pickle(type(_core.sin), lambda function: function.__name__)
