"""Gives Array the methods that are written in Python."""

import operator
import pickle
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from types import GenericAlias, ModuleType
from typing import Any

import numpy as np

import kiln
from kiln import _core, _dispatch, _exchange, _iterators, _memory, _orders, _printing, _types
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._types import DTypeLike
from kiln._ufunc import Function

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

# These are the functions of the same names.
_FUNCTIONS = (
    "all", "any", "argmax", "argmin", "argpartition", "argsort", "choose", "cumprod", "cumsum",
    "diagonal", "max", "mean", "min", "nonzero", "prod", "ravel", "repeat", "round", "searchsorted",
    "squeeze", "std", "sum", "swapaxes", "take", "trace", "var",
)  # fmt: skip
# A scalar has these, as Python's numbers do.
_OF_NUMBERS = (
    "as_integer_ratio", "bit_count", "hex", "is_integer", "__ceil__", "__floor__", "__trunc__",
)  # fmt: skip
_OF_MEMORY = (
    "byteswap", "getfield", "resize", "setfield", "setflags", "tobytes", "tofile", "view",
)  # fmt: skip

_DOC = """An array on one device, whose elements are computed when they are needed.

It has the operators, the indexing and the methods of NumPy's array. Make one with `asarray`,
`zeros` or their like. The constructor is there for programs that call `ndarray` itself.

Args:
    shape: The length of each axis.
    dtype: The type of the elements, by default the device's widest float.
    buffer: An object whose memory the array shares. Without it, the elements are undefined.
    offset: Where in the buffer the first element lies, in bytes.
    strides: How many bytes apart neighbours lie along each axis.
    order: "C" or "F", for an array without `strides`.

Example:
    >>> x = kiln.asarray([[1, 2], [3, 4]])
    >>> y = (x * x).sum(axis=0)  # Nothing has run yet.
    >>> y.shape, y.dtype
    ((2,), dtype('int64'))
    >>> y.to_device("cpu").to_numpy()
    array([10, 20])
"""
_ATTRIBUTES = {
    "T": "A view with the axes reversed.",
    "device": "The `Device` that holds the elements.",
    "dtype": "The type of the elements, as NumPy's own object.",
    "flags": "What NumPy's array would say of its memory: `c_contiguous`, `f_contiguous`, "
    "`owndata` and so on. Only `writeable` can be set.",
    "flat": "The elements in C's order, as a `flatiter`. Assigning to it sets them all.",
    "imag": "A view of the imaginary parts. Those of a real array are read-only zeros.",
    "itemsize": "How many bytes one element takes.",
    "mT": "A view with the last two axes swapped.",
    "nbytes": "`size * itemsize`, whether or not the elements have been computed.",
    "ndim": "How many axes it has.",
    "real": "A view of the real parts.",
    "shape": "The length of each axis. It can be set to any shape that a view could have.",
    "size": "How many elements it has.",
    "strides": "How many bytes apart neighbours would lie along each axis, in NumPy's array.",
}


def _namespace(self: Array, /, *, api_version: str | None = None) -> ModuleType:
    if api_version is not None and api_version not in API_VERSIONS:
        raise ValueError(f"api_version is {api_version!r}, but must be one of {API_VERSIONS}")
    return sys.modules["kiln"]


def _iterate(self: Array) -> Iterator[Array]:
    return map(self.eval().__getitem__, range(len(self)))


def _size_in_memory(self: Array) -> int:
    """Dask asks as each task ends. A lazy result would keep its inputs alive, uncounted."""
    return object.__sizeof__(self) + self.eval().nbytes


def _astype(
    self: Array,
    /,
    dtype: DTypeLike,
    order: str | None = "K",
    casting: Any = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Array:
    """The elements as another type. `copy=False` gives the array itself if it already suits."""
    if casting not in ("unsafe", "same_value") and not np.can_cast(self.dtype, dtype, casting):
        raise TypeError(f"{self.dtype} cannot become {np.dtype(dtype)} with casting {casting!r}")
    result = _types.astype(self, dtype, copy=copy)
    if casting == "same_value" and ((result != self) & (self == self)).any():
        raise ValueError(f"some values would change as {result.dtype}")
    return result if order == "K" else _orders.in_order(result, order)


def _clip(
    self: Array, /, min: ArrayLike = None, max: ArrayLike = None, out: Any = None, **kwargs: Any
) -> Array:
    """Moves each element into the range between two bounds."""
    return kiln.clip(self, min, max, out, **kwargs)


def _compress(self: Array, /, condition: ArrayLike, axis: Any = None, out: Any = None) -> Array:
    """The slices along an axis for which the condition holds."""
    return kiln.compress(condition, self, axis, out)


def _dot(self: Array, /, other: ArrayLike, out: Any = None) -> Array:
    """The same as `dot(self, other)`."""
    return kiln.dot(self, other, out)


def _put(self: Array, /, indices: ArrayLike, values: ArrayLike, mode: str = "raise") -> None:
    """Writes the values at these flat positions."""
    kiln.put(self, indices, values, mode)


def _sort(
    self: Array,
    /,
    axis: int = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: bool = False,
) -> None:
    """Sorts along an axis, in place."""
    self[...] = kiln.sort(
        self, operator.index(axis), kind, order, stable=stable, descending=descending
    )


def _partition(
    self: Array, kth: Any, /, axis: int = -1, kind: Any = "introselect", order: Any = None
) -> None:
    """Puts the elements of rank `kth` in their sorted places along an axis, in place."""
    self[...] = kiln.partition(self, kth, operator.index(axis), kind, order)


def _fill(self: Array, /, value: ArrayLike) -> None:
    """Sets every element to one value."""
    if kiln.ndim(value) > 0:
        raise ValueError(f"value has shape {kiln.shape(value)}, but must be one number")
    self[...] = value


def _set_real_part(self: Array, value: ArrayLike) -> None:
    _core.real(self)[...] = value


def _set_imaginary_part(self: Array, value: ArrayLike) -> None:
    if self.dtype.kind != "c":
        raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
    _core.imag(self)[...] = value


def _set_flat(self: Array, values: ArrayLike) -> None:
    self.flat[:] = values


def _reshape(self: Array, /, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
    """The elements in another shape, of which one extent may be -1. It is a view if it can be."""
    wanted = shape[0] if len(shape) == 1 else shape
    if order == "C" and copy is None:
        return _core.reshape(self, wanted)
    return _orders.reshape(self, wanted, order, copy=copy)


def _transpose(self: Array, /, *axes: Any) -> Array:
    """A view with the axes in this order, or else reversed."""
    order = axes[0] if len(axes) == 1 else axes or None
    return self.T if order is None else _core.permute_dims(self, order)


def _copy(self: Array, /, order: str | None = "C") -> Array:
    """An array of the same elements, which changes to this one do not reach."""
    return (
        _core.cast(self, self.dtype) if self.ndim == 0 else _orders.laid_out(self, self, order, "C")
    )


def _conjugate(self: Array, /) -> Array:
    """Negates the imaginary parts, if there are any."""
    return _core.conj(self) if self.dtype.kind == "c" else self


def _tolist(self: Array, /) -> Any:
    """The elements as nested lists of Python's numbers."""
    return _core.to_numpy(self).tolist()


def _to_numpy(self: Array, /) -> Any:
    """A copy, as one of NumPy's arrays. Matplotlib and xarray look for this name."""
    return _core.to_numpy(self)


def _item(self: Array, /, *args: Any) -> Any:
    """The only element, or that at a flat position or at coordinates, as a number of Python's."""
    if not args:
        return _core.item(self)
    place = args[0] if len(args) == 1 else args
    if not isinstance(place, tuple):
        place = _iterators.coordinates_of(operator.index(place), self.shape)
    if len(place) != self.ndim:
        raise ValueError(f"index {place} does not name one element of shape {self.shape}")
    return self[place].item()


def _number_of(self: Array, name: str) -> Any:
    if not _core.is_scalar(self):
        raise TypeError(f"only a scalar has {name}, and this is an array of shape {self.shape}")
    return self.item()


def _like_a_number(name: str) -> Function:
    def method(self: Array, /) -> Any:
        number = _number_of(self, name)
        # Python's int has had is_integer only since 3.12.
        return (name == "is_integer" and isinstance(number, int)) or getattr(number, name)()

    method.__name__, method.__doc__ = name, "As for the number of Python's that a scalar holds."
    return method


def _round(self: Array, ndigits: int | None = None, /) -> Any:
    if ndigits is None or self.ndim > 0:
        return round(_number_of(self, "__round__"))
    return kiln.round(self, ndigits)


def _hash(self: Array) -> int:
    if not _core.is_scalar(self):
        raise TypeError(f"unhashable type: an array of shape {self.shape}")
    return hash(self.item())


def _reduce(self: Array) -> tuple[Any, ...]:
    if _core.is_scalar(self):
        return operator.getitem, (self[...], ())
    if _orders.letter_for(self, "A") == "F":
        return getattr, (self.T, "T")
    return _exchange.reduce_for_pickle(self)


def _dumps(self: Array, /) -> bytes:
    """The array, pickled."""
    return pickle.dumps(self)


def _dump(self: Array, /, file: Any) -> None:
    """Pickles the array into a file, which is open or has this name."""
    with nullcontext(file) if hasattr(file, "write") else open(file, "wb") as target:
        pickle.dump(self, target)


def install() -> None:
    members: dict[str, Any] = {
        **{name: getattr(kiln, name) for name in _FUNCTIONS},
        **{name: _like_a_number(name) for name in _OF_NUMBERS},
        **{name: getattr(_memory, name) for name in _OF_MEMORY},
        "ctypes": property(_memory.ctypes),
        "data": property(_memory.data),
        "flags": property(_memory.Flags),
        "flat": property(_iterators.flatiter, _set_flat),
        "imag": property(_core.imag, _set_imaginary_part),
        "itemsize": property(lambda self: self.dtype.itemsize),
        "mT": property(kiln.matrix_transpose),
        "nbytes": property(lambda self: self.size * self.dtype.itemsize),
        "real": property(_core.real, _set_real_part),
        "strides": property(lambda self: _core.place(self)[1]),
        "astype": _astype,
        "clip": _clip,
        "compress": _compress,
        "conj": _conjugate,
        "conjugate": _conjugate,
        "copy": _copy,
        "dot": _dot,
        "dump": _dump,
        "dumps": _dumps,
        "fill": _fill,
        "flatten": _orders.flatten,
        "item": _item,
        "partition": _partition,
        "put": _put,
        "reshape": _reshape,
        "sort": _sort,
        "to_device": _exchange.to_device,
        "to_numpy": _to_numpy,
        "tolist": _tolist,
        "transpose": _transpose,
        # pandas takes no other library's array as a mask, but unwraps what has this mark.
        "_typ": property(lambda self: "npy_extension" if self.ndim == 1 else None),
        "__array__": _exchange.to_numpy,
        "__array_function__": _dispatch.array_function,
        "__array_namespace__": _namespace,
        "__array_priority__": 100,
        "__array_ufunc__": _dispatch.array_ufunc,
        "__bytes__": _memory.tobytes,
        "__class_getitem__": classmethod(GenericAlias),
        "__contains__": lambda self, value: bool(_core.any(self == value)),
        "__copy__": lambda self: _copy(self, "K"),
        "__deepcopy__": lambda self, memo: _copy(self, "K"),
        "__doc__": _DOC,
        "__divmod__": lambda self, other: (self // other, self % other),
        "__rdivmod__": lambda self, other: (other // self, other % self),
        "__dlpack__": _exchange.to_dlpack,
        "__dlpack_device__": _exchange.dlpack_device,
        "__format__": _printing.formatted,
        "__hash__": _hash,
        "__iter__": _iterate,
        "__module__": "kiln",
        "__reduce__": _reduce,
        "__repr__": _printing.as_repr,
        "__round__": _round,
        "__sizeof__": _size_in_memory,
        "__str__": _printing.as_str,
    }
    for name, member in members.items():
        setattr(Array, name, member)
    for name, doc in _ATTRIBUTES.items():
        vars(Array)[name].__doc__ = doc
    _core.Device.__module__ = "kiln"
