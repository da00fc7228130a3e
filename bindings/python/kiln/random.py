"""Random arrays. They are lazy and fuse, and a seed gives the same stream on every device."""

import functools
import operator
import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_index

from kiln import _core
from kiln._core import Array
from kiln._creation import full
from kiln._exchange import asarray
from kiln._indexing import take
from kiln._types import Axes, DeviceLike, DType, DTypeLike, default_dtype, dtype_of, int64, uint64

__all__ = ["Generator", "default_rng"]

Parameter = float | Array | npt.NDArray[Any] | Sequence[Any]


def _real(name: str, value: Any, dtype: DType, device: DeviceLike | None) -> Any:
    """A number stays on the host, where checking it costs no wait."""
    if isinstance(value, int | float):
        return float(value)
    value = value if isinstance(value, Array) else np.asarray(value)
    if value.dtype.kind not in "biuf":
        raise TypeError(f"{name} is {value.dtype}, but must be real")
    if isinstance(value, Array) or value.ndim > 0:
        return asarray(value, dtype=dtype, device=device)
    return float(value)


@functools.cache
def _range_of(dtype: DType) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _bound(name: str, value: Any, excess: int, dtype: DType, device: DeviceLike | None) -> Any:
    """`value - excess`, which must fit the type, as an int or else as 64 bits."""
    least, most = _range_of(dtype)
    if isinstance(value, list | tuple | range):
        # NumPy would round some lists of ints to floats, and 2**64 fits no type.
        value = np.frompyfunc(operator.index, 1, 1)(np.array(value, dtype=object))
    elif not isinstance(value, Array) and getattr(value, "ndim", 0) == 0:
        value = int(value) if isinstance(value, np.bool_) else operator.index(value)
    else:
        value = value if isinstance(value, Array) else np.asarray(value)
        if value.dtype.kind not in "biu":
            raise TypeError(f"{name} is {value.dtype}, but must be integers")
    if _any((value < least + excess) | (value > most + excess)):
        raise ValueError(f"{name} is {value}, which is out of bounds for {dtype}")
    if isinstance(value, int):
        return value - excess
    wide = uint64 if dtype.kind == "u" else int64
    if value.dtype == object:
        return asarray(value - excess, dtype=wide, device=device)
    return asarray(value, dtype=wide, device=device) - excess


def _any(test: Any) -> bool:
    return test if isinstance(test, bool) else bool(test.any())


def _as_bits(x: int | Array) -> int | Array:
    return x % 2**64 if isinstance(x, int) else _core.cast(x, uint64)


def _shape_of(size: Axes | None, *parameters: Any) -> Axes:
    shapes = [each.shape for each in parameters if isinstance(each, Array)]
    if size is None:
        return np.broadcast_shapes(*shapes) if shapes else ()
    if shapes and np.broadcast_shapes(size, *shapes) != np.broadcast_shapes(size):
        raise ValueError(f"size is {size}, but the parameters have shapes {shapes}")
    return size


class Generator:
    """Philox. Its methods are named as NumPy's, but its numbers are not the same.

    Parameters broadcast to `size`, or without one to each other, and each element has its own draw.
    Checking parameters that are arrays waits for their device.
    """

    def __init__(self, seed: int | None = None, *, device: DeviceLike | None = None) -> None:
        seed = secrets.randbits(64) if seed is None else operator.index(seed)
        if not 0 <= seed < 2**64:
            raise ValueError(f"seed is {seed}, but must be from 0 to 2**64 - 1")
        self._engine = _core.Philox(seed)
        self._device = device

    def _setting(
        self, dtype: DTypeLike | None, *parameters: Any
    ) -> tuple[DType, DeviceLike | None]:
        device = self._device_among(*parameters)
        dtype = default_dtype("f", device) if dtype is None else dtype_of(dtype)
        if dtype.kind != "f":
            raise TypeError(f"dtype is {dtype}, but must be real and floating")
        return dtype, device

    def _device_among(self, *parameters: Any) -> DeviceLike | None:
        if self._device is not None:
            return self._device
        return next((each.device for each in parameters if isinstance(each, Array)), None)

    def _fractions(self, size: Axes, dtype: DType, device: DeviceLike | None) -> Array:
        floats = self._engine.draw(False, size, dtype, device)
        return _core.where(floats < 1, floats, 0)

    def random(self, size: Axes | None = None, dtype: DTypeLike | None = None) -> Array:
        """From 0 up to, but not including, 1."""
        return self._fractions(_shape_of(size), *self._setting(dtype))

    def uniform(
        self,
        low: Parameter = 0,
        high: Parameter = 1,
        size: Axes | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        dtype, device = self._setting(dtype, low, high)
        working = np.promote_types(dtype, "float32")
        start = _real("low", low, working, device)
        span = _real("high", high, working, device) - start
        shape = _shape_of(size, span)
        is_endless = (span != span) | (abs(span) > float(np.finfo(working).max))
        if _any(is_endless | (span < 0)):
            if _any(is_endless):
                raise OverflowError(f"the range from {low} to {high} is not finite in {working}")
            raise ValueError(f"high is {high}, but must not be below low, which is {low}")
        fractions = _core.cast(self._fractions(shape, dtype, device), working)
        return _core.cast(start + span * fractions, dtype)

    def standard_normal(self, size: Axes | None = None, dtype: DTypeLike | None = None) -> Array:
        return self._engine.draw(True, _shape_of(size), *self._setting(dtype))

    def normal(
        self,
        loc: Parameter = 0,
        scale: Parameter = 1,
        size: Axes | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        dtype, device = self._setting(dtype, loc, scale)
        centre, spread = _real("loc", loc, dtype, device), _real("scale", scale, dtype, device)
        shape = _shape_of(size, centre, spread)
        if _any(spread < 0):
            raise ValueError(f"scale is {scale}, but must not be negative")
        values: Array = centre + spread * self._engine.draw(True, shape, dtype, device)
        return values

    def integers(
        self,
        low: Parameter,
        high: Parameter | None = None,
        size: Axes | None = None,
        dtype: DTypeLike = int64,
        endpoint: bool = False,
    ) -> Array:
        """Each is exactly as likely, from `low` up to `high`, which counts only with `endpoint`."""
        low, high = (0, low) if high is None else (low, high)
        if (dtype := dtype_of(dtype)).kind not in "biu":
            raise TypeError(f"dtype is {dtype}, but must be an integer type or bool")
        device = self._device_among(low, high)
        first = _bound("low", low, 0, dtype, device)
        last = _bound("high", high, 0 if endpoint else 1, dtype, device)
        shape = _shape_of(size, first, last)
        if _any(last < first):
            raise ValueError(f"no integers can be drawn from {low} up to {high}")
        start = _as_bits(first)
        counts = full(shape, _as_bits(_as_bits(last) - start + 1), dtype=uint64, device=device)
        return _core.cast(self._engine.draw_below(counts) + start, dtype)

    def permutation(self, x: Parameter, axis: int = 0) -> Array:
        """A copy of `x`, shuffled along the axis. An integer stands for `arange(x)`."""
        device = self._device_among(x)
        if np.ndim(x) > 0:
            elements = asarray(x, device=device)
            axis = normalize_axis_index(axis, elements.ndim)
            return take(elements, self._order(elements.shape[axis], device), axis=axis)
        return self._order(max(operator.index(x), 0), device)  # type: ignore[arg-type]

    def _order(self, count: int, device: DeviceLike | None) -> Array:
        return _core.sorted(self._engine.draw(False, count, uint64, device), 0, False, True)


default_rng = Generator
