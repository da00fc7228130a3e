"""Arrays from other values, copies, and questions that any array-like value can answer."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from kiln import _core, _folds, _orders
from kiln._arguments import WEAK, ArrayLike, as_array
from kiln._core import Array
from kiln._exchange import asarray, from_dlpack
from kiln._types import Axes, DeviceLike, DTypeLike, default_dtype, kind_of, result_type

__all__ = [
    "Array", "array", "asanyarray", "asarray", "asarray_chkfinite", "ascontiguousarray",
    "asfortranarray", "copy", "copyto", "from_dlpack", "isfortran", "isscalar", "may_share_memory",
    "ndarray", "ndim", "require", "shape", "shares_memory", "size",
]  # fmt: skip

ndarray = Array

_REQUIREMENTS = {
    "C_CONTIGUOUS": "C", "CONTIGUOUS": "C", "F_CONTIGUOUS": "F", "FORTRAN": "F", "ALIGNED": "A",
    "WRITEABLE": "W", "OWNDATA": "O", "ENSUREARRAY": "E",
}  # fmt: skip


def array(
    object: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 0,
    like: ArrayLike = None,
    device: DeviceLike | None = None,
) -> Array:
    """A new array of these values, with at least `ndmin` axes. `copy=None` copies only at need."""
    x = asarray(object, dtype, order, device=device, copy=copy, like=like)
    if 0 < ndmax < x.ndim:
        raise ValueError(f"ndmax is {ndmax}, but the values have shape {x.shape}")
    return x if ndmin <= x.ndim else x[*[None] * (ndmin - x.ndim), ...]


def asanyarray(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    like: ArrayLike = None,
) -> Array:
    """The same as `asarray`, since Kiln's array has no subclasses."""
    return asarray(a, dtype, order, device=device, copy=copy, like=like)


def ascontiguousarray(
    a: ArrayLike, dtype: DTypeLike | None = None, *, like: ArrayLike = None
) -> Array:
    """An array in C's order, with no gaps and at least one axis. It copies only at need."""
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


def asfortranarray(
    a: ArrayLike, dtype: DTypeLike | None = None, *, like: ArrayLike = None
) -> Array:
    """An array in Fortran's order, with no gaps and at least one axis. It copies only at need."""
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


def asarray_chkfinite(
    a: ArrayLike, dtype: DTypeLike | None = None, order: str | None = None
) -> Array:
    """As `asarray`, but an infinity or a NaN is a ValueError. It waits for the device."""
    x = asarray(a, dtype, order)
    if kind_of(x.dtype) in "fc" and not _core.all(_core.isfinite(x)):
        raise ValueError("the array holds an infinity or a NaN")
    return x


def require(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    requirements: Iterable[str] | None = None,
    *,
    like: ArrayLike = None,
) -> Array:
    """An array with these flags, such as "C" and "W". It copies only at need."""
    names = [requirements] if requirements in list(_REQUIREMENTS) else requirements or ()
    letters = {_REQUIREMENTS.get(str(name).upper(), str(name).upper()) for name in names}
    if not letters <= set(_REQUIREMENTS.values()) or letters >= {"C", "F"}:
        raise ValueError(f"requirements is {requirements!r}, which no array can meet")
    order = "C" if "C" in letters else "F" if "F" in letters else "A"
    x = asarray(a, dtype, order, like=like)
    falls_short = ("W" in letters and _core.is_read_only(x)) or (
        "O" in letters and x.base is not None
    )
    return x.copy(order) if falls_short else x


def copy(a: ArrayLike, order: str | None = "K", subok: bool = False) -> Array:
    """An array of the same elements, which changes to the other do not reach."""
    x = as_array(a)
    return _orders.laid_out(x, x, order)


def copyto(dst: Array, src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    """Writes `src` into `dst`, stretched to its shape, at the places where `where` is true."""
    if isinstance(dst, np.ndarray):
        return np.copyto(dst, np.asarray(src), casting, np.asarray(where))
    if type(dst) is not Array:
        raise TypeError(f"dst is a {type(dst).__name__}, but must be an array")
    is_weak = type(src) in WEAK and result_type(dst, src) == dst.dtype
    values = asarray(src, dst.dtype if is_weak else None, device=dst.device)
    values = values.astype(dst.dtype, casting=casting, copy=False)
    if where is True:
        dst[...] = values
    else:
        mask = _core.broadcast_to(_folds.as_mask(where, dst.device), dst.shape)
        _core.assign_where(dst, mask, values)


def constructed(
    shape: Axes,
    dtype: DTypeLike | None = None,
    buffer: Any = None,
    offset: int = 0,
    strides: Axes | None = None,
    order: Any = None,
) -> Array:
    """What `ndarray(...)` gives. With a buffer, it shares that memory."""
    if buffer is None and strides is None:
        x = _core.allocate(shape, default_dtype("f", None) if dtype is None else dtype, None)
        return _orders.laid_out(x, x, order, "C")
    memory = buffer.data if type(buffer) is Array else buffer
    return from_dlpack(np.ndarray(shape, dtype, memory, offset, strides, order))


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each axis."""
    if hasattr(a, "shape"):
        return tuple(a.shape)
    return as_array(a).shape if _core.device_within(a) else np.shape(a)


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: Axes | None = None) -> int:
    """The number of elements, along some axes or all."""
    extents = shape(a)
    axes = range(len(extents)) if axis is None else normalize_axis_tuple(axis, len(extents))
    return math.prod(extents[each] for each in axes)


def isscalar(element: object) -> bool:
    """Whether it is a number or a string, or such as an element or a sum of an array."""
    return _core.is_scalar(element) if type(element) is Array else np.isscalar(element)


def isfortran(a: Array) -> bool:
    """Whether the array lies in Fortran's order, and not also in C's."""
    return a.flags.fnc


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: Any = -1) -> bool:
    """Whether an element of one is also an element of the other."""
    return np.shares_memory(*_orders.outlines(a, b), max_work)


def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: Any = 0) -> bool:
    """Whether the spans of memory of two arrays overlap, which is quicker to tell."""
    return np.may_share_memory(*_orders.outlines(a, b), max_work)
