"""What follows from the strides that NumPy's array would have: orders, and shared memory."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import numpy.typing as npt

from kiln import _core
from kiln._core import Array, permute_dims


def _is_dense(x: Array, axes: Sequence[int]) -> bool:
    shape, strides, wanted = x.shape, _core.place(x)[1], x.itemsize
    for axis in reversed(axes):
        if shape[axis] > 1 and strides[axis] != wanted:
            return False
        wanted *= shape[axis]
    return True


def letter_for(x: Array, order: str | None, usual: str = "C") -> str:
    """C, F or K."""
    letter = usual if order is None else str(order).upper()
    if letter not in ("C", "F", "A", "K"):
        raise ValueError(f"order is {order!r}, but must be 'C', 'F', 'A' or 'K'")
    if letter != "A":
        return letter
    axes = range(x.ndim)
    return "F" if _is_dense(x, axes[::-1]) and not _is_dense(x, axes) else "C"


def laid_out(values: Array, model: Array, order: str | None, usual: str = "K") -> Array:
    """A new array. Orders A and K are the model's."""
    letter = letter_for(model, order, usual)
    if letter == "K":
        return _core.laid_like(values, model)
    return _core.laid_out(values, range(values.ndim)[::-1] if letter == "F" else None)


def lies_in(x: Array, letter: str) -> bool:
    """Whether it has no gaps, and is in order C or F."""
    return x.size == 0 or _is_dense(x, range(x.ndim)[:: -1 if letter == "F" else 1])


def in_order(x: Array, order: str | None) -> Array:
    """The array itself if it lies so, and otherwise a copy."""
    letter = letter_for(x, order, "K")
    suits = letter == "K" or order in ("A", "a") or lies_in(x, letter)
    return x if suits else laid_out(x, x, letter)


def axes_in_order(a: Array, order: str | None) -> Sequence[int]:
    """From the slowest on."""
    letter = letter_for(a, order)
    return _core.memory_order(a) if letter == "K" else range(a.ndim)[:: -1 if letter == "F" else 1]


def _turned(a: Array, order: str | None) -> Array:
    return a if order == "C" else permute_dims(a, axes_in_order(a, order))


def ravel(a: Array, order: str | None = "C") -> Array:
    a = _turned(a, order)
    return _core.reshape(a, -1, copy=not _is_dense(a, range(a.ndim)))


def flatten(a: Array, order: str | None = "C") -> Array:
    """The elements as a new vector."""
    return _core.reshape(_turned(a, order), -1, copy=True)


def reshape(a: Array, shape: Any, order: str | None = "C", *, copy: bool | None = None) -> Array:
    letter = "C" if order == "C" else letter_for(a, order)
    if letter == "K":
        raise ValueError(f"order is {order!r}, but must be 'C', 'F' or 'A'")
    if letter == "F":
        return _core.reshape(a.T, np.atleast_1d(shape)[::-1].tolist(), copy=copy).T
    return _core.reshape(a, shape, copy=copy)


def _outline(
    x: Array, address: int, shape: Sequence[int], strides: Sequence[int]
) -> npt.NDArray[Any]:
    """It only says where the elements are, and must never be read."""
    layout = {"shape": shape, "strides": strides, "typestr": f"|V{x.dtype.itemsize}"}
    return np.asarray(SimpleNamespace(__array_interface__={**layout, "data": (address, True)}))


def _in_base(x: Array) -> npt.NDArray[Any]:
    offset, strides = _core.place(x)
    # NumPy refuses an address of 0.
    return _outline(x, 16 + offset, x.shape, strides)


def _in_memory(x: Any) -> Any:
    if not isinstance(x, Array):
        return x
    extent = _core.exposed_extent(x)
    return np.empty(0) if extent is None else _outline(x, *extent)


def outlines(a: Any, b: Any) -> tuple[Any, Any]:
    """Arrays of NumPy's that overlap just as these two do."""
    are_kin = isinstance(a, Array) and isinstance(b, Array) and _core.have_one_base(a, b)
    outline = _in_base if are_kin and not _core.is_scalar(a) else _in_memory
    return outline(a), outline(b)
