"""Checks of the distributions' parameters. What is on the host stays there, and costs no wait."""

import functools
import operator
from typing import Any, TypeAlias

import numpy as np

from kiln import _core
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import Axes, DeviceLike, DType, as_floats, kind_of

# A float, or an array of NumPy's or Kiln's.
Real: TypeAlias = Any
Size: TypeAlias = Axes | None
# An array or, with no size and numbers for parameters, one of Python's numbers.
Drawn: TypeAlias = Any


def anywhere(test: Any) -> bool:
    if type(test) is Array:
        test = _core.all_examples(test)
    return test if type(test) is bool else bool(test.any() if test.ndim > 0 else test)


def refuse(name: str, value: Any, is_wrong: Any, wanted: str) -> None:
    if is_wrong is not False and anywhere(is_wrong):
        raise ValueError(f"{name} is {value}, but must be {wanted}")


def known(value: ArrayLike) -> Any:
    """A single value as Python's number, unless it brings a gradient or a choice of device.

    Checking it would wait for the device in any case, and numbers make much quicker draws.
    """
    if type(value) is Array and value.ndim == 0 and value.device == _core.default_device():
        try:
            return value.item()
        except NotImplementedError:
            pass
    return value


def location(name: str, value: ArrayLike) -> Real:
    """Any real numbers will do, so nothing waits for them."""
    if isinstance(value, float | int):
        return float(value)
    value = value if type(value) is Array else np.asarray(value)
    if kind_of(value.dtype) not in "biuf":
        raise TypeError(f"{name} is {value.dtype}, but must be real")
    if type(value) is Array:
        return as_floats(value)
    return value.astype(float, copy=False) if value.ndim > 0 else float(value)


def real(name: str, value: ArrayLike) -> Real:
    return value if type(value) is float else location(name, known(value))


def positive(name: str, value: ArrayLike) -> Real:
    value = real(name, value)
    refuse(name, value, value <= 0, "positive")
    return value


def not_negative(name: str, value: ArrayLike) -> Real:
    value = real(name, value)
    refuse(name, value, value < 0, "at least 0")
    return value


def between(name: str, value: ArrayLike, least: float, most: float, wanted: str) -> Real:
    """Unlike the others, this refuses NaN."""
    value = real(name, value)
    refuse(name, value, (value < least) | (value > most) | (value != value), wanted)
    return value


def count(name: str, value: ArrayLike, limit: int = 2**63) -> Real:
    """A fraction is dropped."""
    value = between(name, value, 0, limit - 1, f"at least 0 and under {limit}")
    return value // 1 if type(value) is float else np.floor(value)


@functools.cache
def range_of(dtype: DType) -> tuple[int, int]:
    if dtype.kind not in "biu":
        raise TypeError(f"dtype is {dtype}, but must be an integer type or bool")
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def bound(name: str, value: Any, excess: int, dtype: DType, device: DeviceLike | None) -> Any:
    """`value - excess`, which must fit the type, as an int or else as 64 bits."""
    least, most = range_of(dtype)
    if isinstance(value, list | tuple | range):
        # NumPy would round some lists of ints to floats, and 2**64 fits no type.
        value = np.frompyfunc(int, 1, 1)(np.array(value, dtype=object))
    elif not isinstance(value, Array) and getattr(value, "ndim", 0) == 0:
        value = int(value)
    else:
        value = value if isinstance(value, Array) else np.asarray(value)
        if kind_of(value.dtype) not in "biuf":
            raise TypeError(f"{name} is {value.dtype}, but must be integers")
    if anywhere((value < least + excess) | (value > most + excess)):
        raise ValueError(f"{name} is {value}, which is out of bounds for {dtype}")
    if isinstance(value, int):
        return value - excess
    wide = np.uint64 if dtype.kind == "u" else np.int64
    if value.dtype == object:
        return asarray(value - excess, dtype=wide, device=device)
    return asarray(value, dtype=wide, device=device) - excess


def as_shape(size: Size) -> tuple[int, ...]:
    if size is None:
        return ()
    return tuple(map(operator.index, size if np.ndim(size) > 0 else [size]))  # type: ignore[arg-type]


def shape_for(size: Size, *parameters: Any) -> Axes:
    """The parameters broadcast to `size`, or without one to each other."""
    shapes = [each.shape for each in parameters if hasattr(each, "shape")]
    if not any(shapes):
        return () if size is None else size
    common = np.broadcast_shapes(*shapes)
    if size is None:
        return common
    if np.broadcast_shapes(as_shape(size), common) != as_shape(size):
        raise ValueError(f"size is {size}, but the parameters have shapes {shapes}")
    return size
