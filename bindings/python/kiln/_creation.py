"""New arrays. Only `empty` takes memory at once."""

import math
import operator
from typing import Any, Literal, overload

import numpy as np

from kiln import _core, _orders
from kiln._arguments import WEAK, ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array
from kiln._exchange import asarray
from kiln._manipulation import moveaxis
from kiln._types import Axes, DeviceLike, DTypeLike, default_dtype, fitted

__all__ = [
    "arange", "empty", "empty_like", "eye", "full", "full_like", "geomspace", "identity",
    "linspace", "logspace", "meshgrid", "ones", "ones_like", "tri", "tril", "triu", "zeros",
    "zeros_like",
]  # fmt: skip

_KINDS_OF_NUMBERS = {bool: "b", int: "i", float: "f", complex: "c"}


def device_for(like: ArrayLike, device: DeviceLike | None = None) -> DeviceLike | None:
    """An array that is made `like` one of Kiln's goes to the same device."""
    if like is None:
        return device
    if not isinstance(like, Array | np.ndarray):
        raise TypeError(f"like is a {type(like).__name__}, but must be an array")
    return device_of(like) if device is None else device


def floats_unless(dtype: DTypeLike | None, device: DeviceLike | None) -> DTypeLike:
    """Python's own types of floats mean the widest that the device has."""
    if dtype is None or dtype is float:
        return default_dtype("f", device)
    return default_dtype("c", device) if dtype is complex else dtype


def _in_order(x: Array, order: str | None) -> Array:
    if order in ("C", "c", None):
        return x
    if order not in ("F", "f"):
        raise ValueError(f"order is {order!r}, but must be 'C' or 'F'")
    return _core.laid_out(x, range(x.ndim)[::-1])


def full(
    shape: Axes,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: ArrayLike = None,
) -> Array:
    """An array in which every element is `fill_value`, or which that array is stretched to fill."""
    device = device_for(like, device)
    kind = _KINDS_OF_NUMBERS.get(type(fill_value))
    if kind is None or (kind == "i" and dtype is None and fill_value >= 2**63):
        filled = _core.broadcast_to(asarray(fill_value, dtype=dtype, device=device), shape)
    else:
        dtype = default_dtype(kind, device) if dtype is None else floats_unless(dtype, device)
        filled = _core.constant(shape, fill_value, dtype, device)
    return _in_order(filled, order)


def zeros(
    shape: Axes,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: ArrayLike = None,
) -> Array:
    """An array of 0, which takes no memory until it is written to."""
    device = device_for(like, device)
    return _in_order(_core.constant(shape, 0, floats_unless(dtype, device), device), order)


def ones(
    shape: Axes,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: ArrayLike = None,
) -> Array:
    """An array of 1, which takes no memory until it is written to."""
    device = device_for(like, device)
    return _in_order(_core.constant(shape, 1, floats_unless(dtype, device), device), order)


def empty(
    shape: Axes,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: ArrayLike = None,
) -> Array:
    """An array in memory, whose elements have yet to be set."""
    device = device_for(like, device)
    return _in_order(_core.allocate(shape, floats_unless(dtype, device), device), order)


def _modelled(
    model: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None,
    order: str | None,
    shape: Axes | None,
    device: DeviceLike | None,
) -> Array:
    """It is left empty if `fill_value` is the ellipsis."""
    model = as_array(model)
    shape = model.shape if shape is None else shape
    dtype = model.dtype if dtype is None else dtype
    device = model.device if device is None else device
    if fill_value is ...:
        return _orders.laid_out(empty(shape, dtype, device=device), model, order)
    return _orders.laid_out(full(shape, fill_value, dtype, device=device), model, order)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Axes | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """As `full`, taking from `a` whichever of the shape, type, order and device is not given."""
    return _modelled(a, fill_value, dtype, order, shape, device)


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Axes | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """As `zeros`, taking from `a` whichever of the shape, type, order and device is not given."""
    return _modelled(a, 0, dtype, order, shape, device)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Axes | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """As `ones`, taking from `a` whichever of the shape, type, order and device is not given."""
    return _modelled(a, 1, dtype, order, shape, device)


def empty_like(
    prototype: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Axes | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """As `empty`, taking from `prototype` the shape, type, order and device, unless given."""
    return _modelled(prototype, ..., dtype, order, shape, device)


def plain(number: Any) -> Any:
    """As one of Python's numbers."""
    return number.item() if isinstance(number, Array | np.generic | np.ndarray) else number


def _whole_steps(
    start: int, step: int, count: int, dtype: DTypeLike, device: DeviceLike | None
) -> Array:
    if dtype is int and abs(start) + abs(step) * (count + 1) < 2**63:
        steps = _core.iota(count, int, device)
        steps = steps if step == 1 else steps * step
        return steps if start == 0 else steps + start
    for end in (start, start + (count - 1) * step) if count > 0 else ():
        _core.constant((), end, dtype, device)  # It fails unless the end fits.
    if (start, step) == (0, 1):
        return _core.iota(count, dtype, device)
    steps = _core.iota(count, "uint64", device) * (step % 2**64)
    return _core.cast(steps + start % 2**64, dtype)


def arange(
    start: ArrayLike = 0,
    stop: ArrayLike = None,
    step: ArrayLike = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    like: ArrayLike = None,
) -> Array:
    """Numbers `step` apart, from `start` to just short of `stop`. A lone number is the stop."""
    device = device_for(like, device)
    start, stop = (0, start) if stop is None else (start, stop)
    if dtype is None and type(start) is type(stop) is type(step) is int and step == 1:
        return _whole_steps(start, 1, max(stop - start, 0), int, device)
    start, stop, step = map(plain, (start, stop, 1 if step is None else step))
    if step == 0 or not all(map(math.isfinite, (start, stop, step))):
        error = ZeroDivisionError if step == 0 else ValueError
        raise error(f"no array runs from {start} to {stop} in steps of {step}")
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        count = max(-((start - stop) // step), 0)
        dtype = int if dtype is None else dtype
    else:
        advances = stop > start if step > 0 else stop < start
        count = max(math.ceil((stop - start) / step), int(advances))  # The quotient may vanish.
    # As in NumPy, the step is the difference of the first two elements.
    second = start + step if count > 1 else start
    if dtype is not None and np.dtype(dtype).kind in "iu":
        return _whole_steps(int(start), int(second) - int(start), count, dtype, device)
    values = _core.iota(count, default_dtype("f", device), device) * (second - start) + start
    return values if dtype is None else _core.cast(values, floats_unless(dtype, device))


def _spaced(
    start: ArrayLike,
    stop: ArrayLike,
    num: int,
    endpoint: bool,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> tuple[Array, Any]:
    """The values, along a new first axis, and the step between them."""
    if (num := operator.index(num)) < 0:
        raise ValueError(f"num is {num}, but must not be negative")
    device = device_of(start, stop) if device is None else device
    ends = [x if type(x) in WEAK else asarray(x, device=device) for x in (start, stop)]
    natural = np.result_type(*(getattr(end, "dtype", end) for end in ends), 0.0)
    is_whole = dtype is not None and np.dtype(dtype).kind in "iu"
    natural = natural if is_whole else fitted(natural, device)
    working = np.promote_types(natural, "float32")
    # Python's numbers stay on the host, where their step costs nothing.
    first, last = (_core.cast(x, working) if isinstance(x, Array) else x * 1.0 for x in ends)
    intervals = num - 1 if endpoint else num
    step = (last - first) / max(intervals, 1)
    shape = (num, *[1] * getattr(step, "ndim", 0))
    values = _core.iota(shape, working.char.lower(), device) * step + first
    if endpoint and num > 1:
        places = _core.iota(shape, "int32" if num < 2**31 else "int64", device)
        values = _core.where(places == intervals, last, values)
    values = _core.floor(values) if is_whole else values
    values = _core.cast(values, natural if dtype is None else floats_unless(dtype, device))
    return values, step if intervals > 0 else math.nan


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
@overload
def linspace(
    start: ArrayLike, stop: ArrayLike, *args: Any, retstep: Literal[True], **options: Any
) -> tuple[Array, Array]: ...
def linspace(  # type: ignore[misc]
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array | tuple[Array, Array]:
    """`num` numbers in equal steps from `start` to `stop`, and with `retstep` the step too.

    Ends that are arrays broadcast together, and the steps run along a new `axis`.
    """
    values, step = _spaced(start, stop, num, endpoint, dtype, device)
    values = values if axis == 0 else moveaxis(values, 0, axis)
    return (values, as_array(step, values.device)[()]) if retstep else values


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`base` to the power of each number that `linspace` gives."""
    device = device_of(start, stop, base)
    exponents = linspace(start, stop, num, endpoint, device=device)
    if type(base) not in WEAK:
        base = as_array(base, device)
        exponents = exponents[:, *[None] * (base.ndim + 1 - exponents.ndim)]
    powers = moveaxis(base**exponents, 0, axis)
    return powers if dtype is None else _core.cast(powers, floats_unless(dtype, device))


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`num` numbers from `start` to `stop`, each the same multiple of the one before."""
    start, stop = as_arrays(start, stop)
    if _core.any((start == 0) | (stop == 0)):
        raise ValueError(f"start is {start} and stop is {stop}, but neither may be 0")
    working = np.result_type(start.dtype, stop.dtype, floats_unless(dtype, start.device), 0.0)
    working = fitted(working, start.device)
    first, last = _core.cast(start, working), _core.cast(stop, working)
    # Turned so as to start on the positive axis, the path keeps clear of the logarithm's cut.
    turn = _core.sign(first)
    values = logspace(_core.log10(first / turn), _core.log10(last / turn), num, endpoint) * turn
    places = _core.iota((num, *[1] * (values.ndim - 1)), "int64", values.device)
    values = _core.where(places == num - 1, last, values) if endpoint else values
    values = moveaxis(_core.where(places == 0, first, values), 0, axis)
    return values if dtype is None else _core.cast(values, floats_unless(dtype, start.device))


def diagonal_numbers(rows: int, columns: int | None, device: DeviceLike | None) -> Array:
    """How far above the main diagonal each element is. With no `columns`, of a square."""
    columns = rows if columns is None else columns
    dtype = "int32" if max(rows, columns) < 2**31 else "int64"
    return _core.iota((1, columns), dtype, device) - _core.iota((rows, 1), dtype, device)


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: ArrayLike = None,
) -> Array:
    """An `N` by `M` matrix of 0, with 1 on the diagonal that is `k` above the main one."""
    device = device_for(like, device)
    is_one = diagonal_numbers(N, M, device) == operator.index(k)
    return _in_order(_core.cast(is_one, floats_unless(dtype, device)), order)


def identity(n: int, dtype: DTypeLike | None = None, *, like: ArrayLike = None) -> Array:
    """The `n` by `n` matrix that leaves what it multiplies unchanged."""
    return eye(n, dtype=dtype, like=like)


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    like: ArrayLike = None,
) -> Array:
    """An `N` by `M` matrix with 1 up to diagonal `k`, and 0 above that."""
    device = device_for(like)
    is_one = diagonal_numbers(N, M, device) <= operator.index(k)
    return _core.cast(is_one, floats_unless(dtype, device))


def _triangle(m: ArrayLike, k: int, is_lower: bool) -> Array:
    x, k = as_array(m), operator.index(k)
    if x.ndim == 0:
        raise TypeError("m has shape (), but must have an axis")
    numbers = diagonal_numbers(x.shape[-min(x.ndim, 2)], x.shape[-1], x.device)
    return _core.where(numbers <= k if is_lower else numbers >= k, x, False)


def tril(m: ArrayLike, k: int = 0) -> Array:
    """Each matrix with 0 above diagonal `k`. A vector stands for every row of a square."""
    return _triangle(m, k, True)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """Each matrix with 0 below diagonal `k`. A vector stands for every row of a square."""
    return _triangle(m, k, False)


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    """For each vector, its coordinate at every point of the grid that they span.

    With "xy" the first two axes swap. With `sparse`, each is left for broadcasting to stretch.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing is {indexing!r}, but must be 'xy' or 'ij'")
    vectors, axes = as_arrays(*xi), list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = [
        _core.reshape(x, [x.size if each == axis else 1 for each in range(len(xi))])
        for x, axis in zip(vectors, axes, strict=True)
    ]
    if sparse:
        return tuple(line.copy() if copy else line for line in lines)
    stretched = _core.broadcast_to if copy else _core.broadcast_view
    return tuple(stretched(line, [vectors[axis].size for axis in axes]) for line in lines)
