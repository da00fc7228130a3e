"""The methods and attributes of an array that concern its bytes and their layout."""

import math
import weakref
from typing import Any

import numpy as np
import numpy.typing as npt

from kiln import _core, _exchange, _orders
from kiln._core import Array
from kiln._types import DTypeLike

_FLAGS = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY")
_SHORT_FLAGS = dict(zip("CFOWAX", _FLAGS, strict=True))


class Flags:
    """What NumPy's array would say of its memory. Only `writeable` can be set."""

    __slots__ = ("_array",)
    aligned, writebackifcopy = True, False

    def __init__(self, array: Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return _orders.lies_in(self._array, "C")

    @property
    def f_contiguous(self) -> bool:
        return _orders.lies_in(self._array, "F")

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def forc(self) -> bool:
        return self.f_contiguous or self.c_contiguous

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        return not (_core.is_read_only(self._array) or _core.is_scalar(self._array))

    @writeable.setter
    def writeable(self, is_wanted: bool) -> None:
        setflags(self._array, write=is_wanted)

    def __getitem__(self, key: str) -> Any:
        name = _SHORT_FLAGS.get(key, key)
        if not name.isupper() or not hasattr(self, name.lower()):
            raise KeyError(f"there is no flag called {key!r}")
        return getattr(self, name.lower())

    def __setitem__(self, key: str, value: bool) -> None:
        if key not in ("W", "WRITEABLE"):
            raise KeyError(f"the flag {key!r} cannot be set")
        self.writeable = value

    def __repr__(self) -> str:
        return "".join(f"  {name} : {self[name]}\n" for name in _FLAGS)


def setflags(
    self: Array, /, *, write: bool | None = None, align: bool | None = None, uic: bool | None = None
) -> None:
    """`write=False` makes the array read-only, and so the views that are taken from then on."""
    if uic or (align is not None and not align):
        raise ValueError("Kiln's arrays are always aligned, and never write back to another")
    if write is not None and not _core.set_writable(self, bool(write)):
        raise ValueError("the array cannot be made writable. Its copy() is")


def view(self: Array, /, dtype: Any = None, type: Any = None) -> Array:
    """The same bytes, as the same type or another. The last axis makes up for a change of size."""
    if dtype is Array:
        dtype, type = None, dtype
    if type not in (None, Array):
        raise TypeError(f"type is {type!r}, but Kiln's array has no subclasses")
    if dtype is None or self.dtype == dtype:
        return self if _core.is_scalar(self) else self[...]
    if not np.dtype(dtype).isnative:
        raise TypeError(f"dtype is {np.dtype(dtype)}, but Kiln has only the machine's byte order")
    if (size := np.dtype(dtype).itemsize) != self.itemsize:
        is_dense = self.ndim > 0 and (self.shape[-1] == 1 or self.strides[-1] == self.itemsize)
        if (
            self.ndim == 0
            or self.shape[-1] * self.itemsize % size
            or not (is_dense or not self.size)
        ):
            raise ValueError(
                f"a view of {self.dtype} as {np.dtype(dtype)} needs a last axis that has no gaps "
                f"and fills whole elements, unlike shape {self.shape} with strides {self.strides}"
            )
    return _core.view_as(self, dtype)


def getfield(self: Array, /, dtype: DTypeLike, offset: int = 0) -> Array:
    """A view of the bytes of each element from `offset` on, as a type that fits there."""
    stop = offset + np.dtype(dtype).itemsize
    if offset < 0 or stop > self.itemsize:
        raise ValueError(f"{np.dtype(dtype)} at offset {offset} does not lie within {self.dtype}")
    return view(view(self[..., None], "uint8")[..., offset:stop], dtype)[..., 0]


def setfield(self: Array, val: Any, /, dtype: DTypeLike, offset: int = 0) -> None:
    """Assigns to what `getfield` shows."""
    getfield(self, dtype, offset)[...] = val


def byteswap(self: Array, /, inplace: bool = False) -> Array:
    """Reverses the bytes of each element, or of each part of a complex one."""
    width = self.real.itemsize
    words = view(self.ravel(), f"u{width}")
    # Neighbouring bytes change places, then pairs of them, and then fours.
    for bits in (8, 16, 32)[: width.bit_length() - 1]:
        lower = (2 ** (8 * width) - 1) // (2**bits + 1)
        words = (words & lower) << bits | (words >> bits) & lower
    swapped = view(words, self.dtype).reshape(self.shape)
    if not inplace:
        return _orders.laid_out(swapped, self, "A")
    self[...] = swapped
    return self


def set_shape(self: Array, shape: Any) -> None:
    reshaped = _core.reshape(self, shape)
    if _core.is_scalar(self) or (self.size > 0 and not _core.have_one_base(self, reshaped)):
        raise AttributeError(f"no view has shape {reshaped.shape}. reshape() would make a copy")
    _core.become(self, reshaped)


def resize(self: Array, /, *new_shape: Any, refcheck: bool = True) -> None:
    """Changes the shape in place. Elements are dropped from the end, or zeros added there.

    If the size changes, views that were taken before keep the old elements.
    """
    if not new_shape or new_shape[0] is None:
        return
    order = _orders.letter_for(self, "A")
    shape = _core.constant(new_shape[0] if len(new_shape) == 1 else new_shape, 0, bool, None).shape
    size = math.prod(shape)
    if not _orders.lies_in(self, order) or (size != self.size and self.base is not None):
        raise ValueError("only an array that owns its elements, and has no gaps, can be resized")
    line = _orders.ravel(self, order)
    if size != self.size:
        line = _core.resized(line, size)
    _core.become(self, _orders.reshape(line, shape, order))


def tobytes(self: Array, /, order: Any = "C") -> bytes:
    """The elements' bytes, in C's order or another."""
    return _core.to_bytes(self.T if _orders.letter_for(self, order) == "F" else self)


def tofile(self: Array, fid: Any, /, sep: str = "", format: str = "%s") -> None:
    """Writes the elements in C's order, as bytes or, with a separator, as text."""
    _core.to_numpy(self).tofile(fid, sep, format)


def _addressable(x: Array) -> npt.NDArray[Any]:
    """The array's own memory on the CPU, and otherwise a read-only copy."""
    if x.device.backend == "cpu":
        return _exchange.to_numpy(x, copy=False)
    elements = _core.to_numpy(x)
    elements.flags.writeable = False
    return elements


def data(self: Array) -> memoryview:
    """The elements as a buffer: shared on the CPU, and otherwise a read-only copy."""
    return _addressable(self).data


_addressed: dict[int, npt.NDArray[Any]] = {}


def ctypes(self: Array) -> Any:
    """The address of `data`, for C. It is good for as long as the array lives, or until a later
    one of a copy is taken."""
    if id(self) not in _addressed:
        weakref.finalize(self, _addressed.pop, id(self))
    elements = _addressed[id(self)] = _addressable(self)
    return elements.ctypes
