"""What the distributions are drawn through, and the uniform and normal ones themselves."""

import builtins
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kiln import _core
from kiln._arguments import ArrayLike, delivered, device_of
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import DeviceLike, DType, DTypeLike, default_dtype, dtype_of, kind_of
from kiln.random._bit_generators import BitGenerator
from kiln.random._parameters import (
    Drawn,
    Real,
    Size,
    anywhere,
    bound,
    known,
    location,
    not_negative,
    range_of,
    real,
    refuse,
    shape_for,
)

_PLAIN = frozenset({float, int})
INT64 = np.dtype(np.int64)


def _as_bits(x: Any) -> Any:
    return x % 2**64 if isinstance(x, int) else _core.cast(x, np.uint64)


def _is_double(x: Any) -> bool:
    return type(x) is Array and x.ndim == 0 and x.dtype.char == "d"


def _placed(value: Real, dtype: DType, device: DeviceLike | None) -> Real:
    if type(value) is float or (type(value) is Array and device is None and value.dtype == dtype):
        return value
    return asarray(value, dtype=dtype, device=device)


class Sampler:
    """Parameters broadcast to `size`, or without one to each other. Each element has its own draw.

    Checking parameters that are Kiln's arrays waits for their device.
    """

    # Whether `uniform` insists that `high` is not below `low`.
    _needs_order = True

    def __init__(self, bit_generator: BitGenerator, device: DeviceLike | None) -> None:
        self._bit_generator, self._stream = bit_generator, bit_generator._stream
        self._device = device

    def __getstate__(self) -> tuple[BitGenerator, DeviceLike | None]:
        return self._bit_generator, self._device

    def __setstate__(self, state: tuple[BitGenerator, DeviceLike | None]) -> None:
        Sampler.__init__(self, *state)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({type(self._bit_generator).__name__})"

    def _device_among(self, *parameters: Any) -> DeviceLike | None:
        return device_of(*parameters) if self._device is None else self._device

    def _setting(self, dtype: DTypeLike | None, *given: Any) -> tuple[DType, DeviceLike | None]:
        device = self._device_among(*given)
        dtype = default_dtype("f", device) if dtype is None else dtype_of(dtype)
        if kind_of(dtype) != "f":
            raise TypeError(f"dtype is {dtype}, but must be real and floating")
        return dtype, device

    def _together(self, *parameters: Real, dtype: DTypeLike | None = None) -> Sequence[Real]:
        """Those on the host join any on a device, which may not take their doubles."""
        if Array not in map(type, parameters):
            return parameters
        own, device = self._setting(dtype, *parameters)
        return [_placed(each, own, device) for each in parameters]

    def _draw(
        self, law: str, size: Size, *parameters: Real, dtype: DTypeLike | None = None
    ) -> Drawn:
        is_number = size is None and _PLAIN.issuperset(map(type, parameters))
        if is_number and dtype is None:
            return self._stream.number(law, *parameters)
        dtype, device = self._setting(dtype, *parameters)
        placed = tuple(_placed(each, dtype, device) for each in parameters)
        values = self._stream.sample(law, shape_for(size, *placed), dtype, device, placed)
        return values.item() if is_number else values

    def _scaled(
        self,
        law: str,
        size: Size,
        loc: Real,
        scale: Real,
        *parameters: Real,
        dtype: DTypeLike | None = None,
    ) -> Drawn:
        """The location and the scale stay outside the sampler, and so always have gradients."""
        if type(loc) is type(scale) is float:
            return loc + scale * self._draw(law, size, *parameters, dtype=dtype)
        own, device = self._setting(dtype, loc, scale, *parameters)
        loc, scale, *placed = (_placed(each, own, device) for each in (loc, scale, *parameters))
        shape = shape_for(size, loc, scale, *placed)
        if shape == () and dtype is None:
            return loc + scale * self._draw(law, size, *placed)
        return loc + scale * self._stream.sample(law, shape, own, device, tuple(placed))

    def _fill(self, law: str, size: Size, dtype: DTypeLike | None, out: Any, *given: Real) -> Drawn:
        if out is None:
            return self._draw(law, size, *given, dtype=dtype)
        if out.dtype != (wanted := self._setting(dtype, out)[0]):
            raise TypeError(f"out is {out.dtype}, but must be {wanted}, as dtype is")
        return delivered(
            self._draw(law, out.shape if size is None else size, *given, dtype=wanted), out
        )

    def random(self, size: Size = None, dtype: DTypeLike | None = None, out: Any = None) -> Drawn:
        """Floats from 0 up to, but not including, 1."""
        if size is None and dtype is None and out is None:
            return self._stream.number("uniform")
        return self._fill("uniform", size, dtype, out)

    def standard_normal(
        self, size: Size = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Drawn:
        """Normal, with mean 0 and variance 1."""
        if size is None and dtype is None and out is None:
            return self._stream.number("normal")
        return self._fill("normal", size, dtype, out)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Drawn:
        """Normal, with mean `loc` and standard deviation `scale`."""
        scale = scale if type(scale) is float else known(scale)
        is_plain = size is None and dtype is None and type(scale) in _PLAIN and scale >= 0
        if is_plain and (type(loc) in _PLAIN or (_is_double(loc) and self._device is None)):
            return loc + scale * self._stream.number("normal")
        return self._scaled(
            "normal", size, location("loc", loc), not_negative("scale", scale), dtype=dtype
        )

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Drawn:
        """Floats spread evenly from `low` up to `high`."""
        if type(low) is Array or type(high) is Array:
            low, high = known(low), known(high)
        is_plain = type(low) in _PLAIN and type(high) in _PLAIN and 0 <= high - low < math.inf
        if is_plain and size is None and dtype is None:
            return low + (high - low) * self._stream.number("uniform")
        own, device = self._setting(dtype, low, high)
        working = np.promote_types(own, np.float32)
        start, end = self._together(real("low", low), real("high", high), dtype=working)
        span = end - start
        is_endless = (span != span) | (abs(span) > float(np.finfo(working).max))
        if anywhere(is_endless | (span < 0)):
            if anywhere(is_endless):
                raise OverflowError(f"the range from {low} to {high} is not finite in {working}")
            refuse("high", high, self._needs_order, f"no less than low, which is {low}")
        if own == working:
            return self._scaled("uniform", size, start, span, dtype=dtype)
        fractions = self._stream.sample("uniform", shape_for(size, span), own, device, ())
        offsets = _placed(span, working, device) * _core.cast(fractions, working)
        return _core.cast(_placed(start, working, device) + offsets, own)

    def _integers(self, low: Any, high: Any, size: Size, dtype: DTypeLike, endpoint: bool) -> Drawn:
        """A single one has the type that is named, which may be Python's int or bool."""
        own = INT64 if dtype is INT64 or dtype is int else dtype_of(dtype)
        low, high = (0, low) if high is None else (low, high)
        if type(low) is Array or type(high) is Array:
            low, high = known(low), known(high)
        values = self._between(low, high, size, own, 0 if endpoint else 1)
        if type(values) is not int or dtype is int:
            return values
        return bool(values) if dtype is bool else _core.scalar_of(values, own, self._device)

    def _between(self, low: Any, high: Any, size: Size, dtype: DType, excess: int) -> Drawn:
        """From `low` to `high - excess`."""
        least, most = range_of(dtype)
        are_ints = type(low) is type(high) is int
        if size is None and are_ints and least <= low <= high - excess <= most:
            return low + self._stream.below((high - excess - low + 1) % 2**64)
        device = self._device_among(low, high)
        first = bound("low", low, 0, dtype, device)
        last = bound("high", high, excess, dtype, device)
        if size is None and type(first) is type(last) is int and first <= last:
            return self._between(first, last, None, dtype, 0)
        shape = shape_for(size, first, last)
        if anywhere(last < first) and np.prod(shape) > 0:
            raise ValueError(f"no integers can be drawn from {low} up to {high}")
        start = _as_bits(first)
        counts = _as_bits(_as_bits(last) - start + 1)
        return _core.cast(
            self._stream.sample("below", shape, np.uint64, device, (counts,)) + start, dtype
        )

    def bytes(self, length: int) -> builtins.bytes:
        """That many random bytes, on the host."""
        return np.asarray(self._stream.sample("bits", length, np.uint8, "cpu", ())).tobytes()
