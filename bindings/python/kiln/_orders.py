"""What follows from the strides that NumPy's array would have: orders, and shared memory."""

from collections.abc import Callable, Sequence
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


def _in_order(a: Array, order: str | None) -> Array:
    letter = letter_for(a, order)
    return a if letter == "C" else a.T if letter == "F" else permute_dims(a, _core.memory_order(a))


def ravel(a: Array, order: str | None = "C") -> Array:
    a = _in_order(a, order)
    return _core.reshape(a, -1, copy=not _is_dense(a, range(a.ndim)))


def flatten(a: Array, order: str | None = "C") -> Array:
    return _core.reshape(_in_order(a, order), -1, copy=True)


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
    layout = {"shape": shape, "strides": strides, "typestr": x.dtype.str}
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


def overlap_test(test: Callable[..., bool]) -> Callable[..., bool]:
    """`test` is NumPy's shares_memory or may_share_memory."""

    def overlaps(a: Any, b: Any, /, *limit: Any, **named_limit: Any) -> bool:
        are_kin = isinstance(a, Array) and isinstance(b, Array) and _core.have_one_base(a, b)
        outline = _in_base if are_kin and not _core.is_scalar(a) else _in_memory
        return test(outline(a), outline(b), *limit, **named_limit)

    return overlaps
