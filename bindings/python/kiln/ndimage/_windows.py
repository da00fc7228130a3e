"""What the filters share: their arguments, and the elements round each one.

SciPy raises RuntimeError for many mistakes in its arguments, so these do too.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import kiln
from kiln import _core
from kiln._arguments import delivered
from kiln._core import Array
from kiln._creation import plain
from kiln._types import Axes, DType, default_dtype, kind_of, widened

# None, a type, or an array.
Output: TypeAlias = Any
# One for all the axes, or one for each.
Modes: TypeAlias = str | Sequence[str]
Host: TypeAlias = npt.NDArray[Any]

# The engine's border for each mode. It has none that leaves out the edge, as "mirror" does.
_BORDERS = {
    "reflect": "mirror",
    "grid-mirror": "mirror",
    "mirror": None,
    "nearest": "clamp",
    "wrap": "periodic",
    "grid-wrap": "periodic",
    "constant": "zero",
    "grid-constant": "zero",
}
# Up to this many shifted copies are written out one by one. More make a loop.
MOST_UNROLLED = 32


def axes_of(axes: Axes | None, rank: int) -> tuple[int, ...]:
    return tuple(range(rank)) if axes is None else normalize_axis_tuple(axes, rank, "axes")


def each(name: str, value: Any, count: int) -> list[Any]:
    if type(value) is Array:
        value = value.tolist()
    if isinstance(value, str | int | float | None) or not np.iterable(value):
        return [value] * count
    if len(values := list(value)) != count:
        raise RuntimeError(
            f"{name} is {value}, but must be one value, or one for each of {count} axes"
        )
    return values


def spread(name: str, value: Any, axes: Sequence[int], rank: int, rest: Any) -> list[Any]:
    """A value for each of `axes`, and `rest` for the others."""
    values = [rest] * rank
    for axis, own in zip(axes, each(name, value, len(axes)), strict=True):
        values[axis] = own
    return values


def embedded(name: str, window: Any, axes: Sequence[int], rank: int) -> Any:
    """The window's axes go to `axes`, in ascending order, and it has extent 1 on the others."""
    if window.ndim != len(axes) or window.size == 0:
        raise RuntimeError(
            f"{name} has shape {window.shape}, but needs {len(axes)} axes, none empty"
        )
    return window.reshape(spread(name, window.shape, sorted(axes), rank, 1))


def reversed_origins(origins: Sequence[int], extents: Sequence[int]) -> list[int]:
    """Those that put a flipped window on the mirror image of its place."""
    return [-origin - 1 + extent % 2 for origin, extent in zip(origins, extents, strict=True)]


def type_of(output: Output, default: DType) -> DType:
    if output is None:
        return default
    return output.dtype if isinstance(output, Array | np.ndarray) else np.dtype(output)


def working_type(x: Array, result: DType) -> DType:
    """Single precision only if both the input and the result have no more."""
    is_complex = x.dtype.kind == "c" or result.kind == "c"
    if all(widened(dtype).char in "fF" for dtype in (x.dtype, result)):
        return np.dtype("F" if is_complex else "f")
    return default_dtype("c" if is_complex else "f", x.device)


def converted(x: Array, dtype: DType) -> Array:
    """Floats are cut to integers, which then wrap, as in C."""
    if x.dtype.kind == "c" and dtype.kind != "c":
        raise RuntimeError(f"output is {dtype}, but the result is complex")
    if kind_of(x.dtype) == "f" and dtype.kind in "biu" and dtype != np.uint64:
        x = _core.cast(x, np.int32 if dtype.itemsize < 4 else np.int64)
    return _core.cast(x, dtype)


def finished(result: Array, output: Output, default: DType) -> Any:
    result = converted(result, type_of(output, default))
    if not isinstance(output, Array | np.ndarray):
        return result
    if output.shape != result.shape:
        raise RuntimeError(f"output has shape {output.shape}, but the result has {result.shape}")
    return delivered(result, output)


def check_mode(mode: Any) -> None:
    if not isinstance(mode, str) or mode not in _BORDERS:
        raise RuntimeError(f"mode is {mode!r}, but must be one of {', '.join(_BORDERS)}")


def padded(x: Array, widths: Sequence[tuple[int, int]], mode: Any, cval: Any = 0) -> Array:
    check_mode(mode)
    if not any(map(any, widths)):
        return x
    border = _BORDERS[mode]
    if x.size == 0 or border is None:
        return kiln.pad(x, widths, "reflect" if x.size > 0 else "constant")
    if border != "zero" or (type(cval) is not Array and cval == 0):
        befores, afters = zip(*widths, strict=True)
        return _core.padded(x, befores, afters, border)
    if x.dtype.kind in "iu":
        # A border that is meant to lose to every element must not wrap round.
        cval = min(max(plain(cval), np.iinfo(x.dtype).min), np.iinfo(x.dtype).max)
    inside = padded(_core.constant(x.shape, True, bool, x.device), widths, mode)
    outside = converted(kiln.asarray(cval, device=x.device), x.dtype)
    return _core.where(inside, padded(x, widths, mode), outside)


def extended(
    x: Array, extents: Sequence[int], origins: Sequence[int], mode: Any, cval: Any
) -> Array:
    """So far that every element's window lies inside. Each is read many times, so it is stored."""
    widths = []
    for extent, origin in zip(extents, origins, strict=True):
        before = extent // 2 + operator.index(origin)
        if not 0 <= before < extent:
            raise ValueError(f"origin is {origin}, which lies outside a window of {extent}")
        widths.append((before, extent - 1 - before))
    return padded(x, widths, mode, cval).eval()


def extended_along(x: Array, axis: int, extent: int, origin: int, mode: Any, cval: Any) -> Array:
    along = [normalize_axis_index(axis, x.ndim)]
    extents, origins = (
        spread("size", extent, along, x.ndim, 1),
        spread("origin", origin, along, x.ndim, 0),
    )
    return extended(x, extents, origins, mode, cval)


def line_along(x: Array, extent: int, axis: int, dtype: DType | None = None) -> Array:
    """0, 1, 2... along one axis of an array like `x`."""
    shape = spread("shape", extent, [axis], x.ndim, 1)
    return _core.iota(shape, default_dtype("f", x.device) if dtype is None else dtype, x.device)


def part(x: Array, axis: int, start: int, length: int) -> Array:
    return x[*[slice(None)] * (axis % x.ndim), start : start + length]


def shifted(x: Array, offset: Sequence[int], shape: Sequence[int]) -> Array:
    return x[..., *(slice(at, at + extent) for at, extent in zip(offset, shape, strict=True))]


def running(combine: Callable[[Array, Array], Array], x: Array, axis: int, size: int) -> Array:
    """Combines every run of `size` elements, from spans that grow four times at each step."""
    length = x.shape[axis] - size + 1
    parts, start, span = [], 0, 1
    while True:
        left = (size - start) // span
        for _ in range(left if left <= 8 else left % 4):
            parts.append(part(x, axis, start, length))
            start += span
        if start == size:
            return functools.reduce(combine, parts)
        quarters = [part(x, axis, step * span, x.shape[axis] - 3 * span) for step in range(4)]
        x, span = functools.reduce(combine, quarters).eval(), 4 * span
