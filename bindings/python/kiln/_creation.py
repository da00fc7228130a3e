"""New arrays. Only `empty` takes memory at once."""

import math
import operator
from typing import Any

import numpy as np

from kiln import _core
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import Axes, DeviceLike, DTypeLike, Number, default_dtype, int64, uint64

_NUMBERS = (bool, int, float, complex)


def full(
    shape: Axes,
    fill_value: Number | Array,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    if type(fill_value) not in _NUMBERS:
        return _core.broadcast_to(asarray(fill_value, dtype=dtype, device=device), shape)
    if dtype is None:
        dtype = default_dtype(np.dtype(type(fill_value)).kind, device)
    return _core.constant(shape, fill_value, dtype, device)


def zeros(
    shape: Axes, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    return full(shape, 0.0, dtype=dtype, device=device)


def ones(shape: Axes, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    return full(shape, 1.0, dtype=dtype, device=device)


def full_like(
    x: Array,
    /,
    fill_value: Number | Array,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    dtype = x.dtype if dtype is None else dtype
    device = x.device if device is None else device
    return _core.laid_like(full(x.shape, fill_value, dtype=dtype, device=device), x)


def zeros_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    return full_like(x, 1, dtype=dtype, device=device)


def empty(
    shape: Axes, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    return _core.allocate(shape, default_dtype("f", device) if dtype is None else dtype, device)


def empty_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    dtype = x.dtype if dtype is None else dtype
    device = x.device if device is None else device
    return _core.laid_like(empty(x.shape, dtype=dtype, device=device), x)


def _plain(number: float | Array) -> float:
    value: float = number.item() if isinstance(number, Array | np.generic | np.ndarray) else number
    return value


def _whole_steps(
    start: int, step: int, count: int, dtype: DTypeLike, device: DeviceLike | None
) -> Array:
    for end in (start, start + (count - 1) * step) if count > 0 else ():
        _core.constant((), end, dtype, device)
    if (start, step) == (0, 1):
        return _core.iota(count, dtype, device)
    steps = _core.iota(count, uint64, device) * (step % 2**64)
    return _core.cast(steps + start % 2**64, dtype)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    start, stop, step = map(_plain, (0, start, step) if stop is None else (start, stop, step))
    if step == 0 or not all(map(math.isfinite, (start, stop, step))):
        raise ValueError(f"no array runs from {start} to {stop} in steps of {step}")
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        count = max(-((start - stop) // step), 0)
        dtype = int64 if dtype is None else dtype
    else:
        advances = stop > start if step > 0 else stop < start
        count = max(math.ceil((stop - start) / step), int(advances))  # The quotient may vanish.
    # As in NumPy, the step is the difference of the first two elements.
    second = start + step if count > 1 else start
    if dtype is not None and np.dtype(dtype).kind in "iu":
        return _whole_steps(int(start), int(second) - int(start), count, dtype, device)
    values = _core.iota(count, default_dtype("f", device), device) * (second - start) + start
    return values if dtype is None else _core.cast(values, dtype)


def linspace(
    start: Number | Array,
    stop: Number | Array,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Array:
    """Ends that are arrays broadcast together, and the steps run along a new first axis."""
    if (num := operator.index(num)) < 0:
        raise ValueError(f"num is {num}, but must not be negative")
    if device is None:
        device = next((end.device for end in (start, stop) if isinstance(end, Array)), None)
    ends: list[Any] = [
        x if type(x) in _NUMBERS else asarray(x, device=device) for x in (start, stop)
    ]
    natural = np.result_type(*(getattr(end, "dtype", end) for end in ends), 0.0)
    is_whole = dtype is not None and np.dtype(dtype).kind in "iu"
    if natural.char in "dD" and not is_whole:
        natural = default_dtype(natural.kind, device)
    working = np.promote_types(natural, "float32")
    # Python's numbers stay on the host, where their step costs nothing.
    first, last = (_core.cast(x, working) if isinstance(x, Array) else x * 1.0 for x in ends)
    intervals = max(num - 1 if endpoint else num, 1)
    step = (last - first) / intervals
    shape = (num, *[1] * getattr(step, "ndim", 0))
    values = _core.iota(shape, working.char.lower(), device) * step + first
    if endpoint and num > 1:
        places = _core.iota(shape, "int32" if num < 2**31 else int64, device)
        values = _core.where(places == intervals, last, values)
    values = _core.floor(values) if is_whole else values
    return _core.cast(values, natural if dtype is None else dtype)


def _diagonal_numbers(rows: int, columns: int, device: DeviceLike | None) -> Array:
    """How far above the main diagonal each element is."""
    dtype = "int32" if max(rows, columns) < 2**31 else "int64"
    return _core.iota((1, columns), dtype, device) - _core.iota((rows, 1), dtype, device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    numbers = _diagonal_numbers(n_rows, n_rows if n_cols is None else n_cols, device)
    dtype = default_dtype("f", device) if dtype is None else dtype
    return _core.cast(numbers == operator.index(k), dtype)


def _triangle(x: Array, k: int, is_lower: bool) -> Array:
    if x.ndim < 2:
        raise ValueError(f"x has shape {x.shape}, but must have at least two axes")
    numbers, k = _diagonal_numbers(x.shape[-2], x.shape[-1], x.device), operator.index(k)
    return _core.where(numbers <= k if is_lower else numbers >= k, x, False)


def tril(x: Array, /, *, k: int = 0) -> Array:
    return _triangle(x, k, True)


def triu(x: Array, /, *, k: int = 0) -> Array:
    return _triangle(x, k, False)


def meshgrid(*arrays: Array, indexing: str = "xy") -> tuple[Array, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing is {indexing!r}, but must be 'xy' or 'ij'")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape = [arrays[source].size for source in axes]
    return tuple(
        _core.broadcast_to(_core.reshape(x, [x.size] + [1] * (len(axes) - 1 - axis)), shape)
        for x, axis in zip(arrays, axes, strict=True)
    )
