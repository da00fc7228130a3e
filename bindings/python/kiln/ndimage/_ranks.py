"""Filters that pick an element from each window.

A window is a box of `size`, or else the true elements of `footprint`.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import Axes
from kiln.ndimage._windows import (
    MOST_UNROLLED,
    Modes,
    Output,
    axes_of,
    each,
    embedded,
    extended,
    extended_along,
    finished,
    reversed_origins,
    running,
    shifted,
    spread,
    working_type,
)

__all__ = [
    "generic_filter", "maximum_filter", "maximum_filter1d", "median_filter", "minimum_filter",
    "minimum_filter1d", "percentile_filter", "rank_filter",
]  # fmt: skip


class Window:
    """A footprint over all of an array's axes, with an origin and a mode for each."""

    def __init__(
        self,
        x: Array,
        size: Any,
        footprint: Any,
        mode: Modes,
        cval: Any,
        origin: Axes,
        axes: Axes | None,
    ) -> None:
        if x.dtype.kind == "c":
            raise TypeError(f"input is {x.dtype}, but must be real")
        self.axes, self.mode, self.cval = axes_of(axes, x.ndim), mode, cval
        self.origins = spread("origin", origin, self.axes, x.ndim, 0)
        if footprint is not None:
            self.footprint = embedded("footprint", np.asarray(footprint) != 0, self.axes, x.ndim)
        elif size is not None:
            extents = [int(own) for own in spread("size", size, self.axes, x.ndim, 1)]
            if min(extents, default=1) < 1:
                raise RuntimeError(f"size is {size}, but must be positive")
            self.footprint = np.ones(extents, bool)
        else:
            raise RuntimeError("either size or footprint must be given")
        self.count = int(np.count_nonzero(self.footprint))

    def flipped(self) -> "Window":
        self.origins = reversed_origins(self.origins, self.footprint.shape)
        self.footprint = np.flip(self.footprint)
        return self

    def round(self, x: Array) -> Array:
        if self.count == 0:
            raise ValueError("footprint has no true element")
        return extended(x, self.footprint.shape, self.origins, self.mode, self.cval)


def extreme(x: Array, window: Window, is_least: bool, heights: Any = None) -> Array:
    """The least or the greatest in each window, once `heights` have been added to it."""
    better = _core.minimum if is_least else _core.maximum
    footprint = window.footprint
    if heights is None and window.count == footprint.size:
        for axis, mode in zip(
            window.axes, each("mode", window.mode, len(window.axes)), strict=True
        ):
            size = footprint.shape[axis]
            wide = extended_along(x, axis, size, window.origins[axis], mode, window.cval)
            x = running(better, wide, axis, size)
        return x
    wide, places = window.round(x), np.argwhere(footprint).tolist()
    if window.count <= MOST_UNROLLED or x.size == 0:
        taps = [shifted(wide, at, x.shape) for at in places]
        if heights is not None:
            taps = [tap + heights[tuple(at)] for tap, at in zip(taps, places, strict=True)]
        return functools.reduce(better, taps)
    outer = (..., *[None] * x.ndim)
    neighbours = _core.windows(wide, footprint.shape)
    neighbours = neighbours if heights is None else neighbours + heights[outer]
    # Where the footprint has a gap, one of its own elements stands in.
    chosen = asarray(footprint, device=x.device)[outer]
    candidates = _core.where(chosen, neighbours, neighbours[tuple(places[0])])
    return (candidates.min if is_least else candidates.max)(axis=tuple(range(x.ndim)))


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    """The least of `size` elements round each one, along an axis. NaN spreads."""
    return minimum_filter(input, size, None, output, mode, cval, origin, axes=axis)


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    """The greatest of `size` elements round each one, along an axis. NaN spreads."""
    return maximum_filter(input, size, None, output, mode, cval, origin, axes=axis)


def minimum_filter(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The least in each element's window. NaN spreads."""
    x = as_array(input)
    return finished(
        extreme(x, Window(x, size, footprint, mode, cval, origin, axes), True), output, x.dtype
    )


def maximum_filter(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The greatest in each element's window. NaN spreads."""
    x = as_array(input)
    return finished(
        extreme(x, Window(x, size, footprint, mode, cval, origin, axes), False), output, x.dtype
    )


def _ranked(x: Array, window: Window, rank: int, output: Output) -> Any:
    if not -window.count <= rank < window.count:
        raise RuntimeError(f"rank is {rank}, but the window has {window.count} elements")
    rank %= window.count
    if rank in (0, window.count - 1) or x.size == 0:
        return finished(extreme(x, window, rank == 0), output, x.dtype)
    wide = window.round(x)
    offsets = np.ravel_multi_index(np.nonzero(window.footprint), wide.shape)
    count = int(np.ravel_multi_index([extent - 1 for extent in x.shape], wide.shape)) + 1
    picked = _core.rank_filter(wide, asarray(offsets, device=x.device), rank, count)
    return finished(shifted(picked, [0] * x.ndim, x.shape), output, x.dtype)


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The element that would be at `rank` if each window were sorted, with NaN last."""
    x = as_array(input)
    return _ranked(
        x, Window(x, size, footprint, mode, cval, origin, axes), operator.index(rank), output
    )


def median_filter(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The middle element of each window, or the greater of the two."""
    return percentile_filter(input, 50, size, footprint, output, mode, cval, origin, axes=axes)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The element that has this percentage of its window below it. A negative one counts down."""
    if not -100 <= percentile <= 100:
        raise RuntimeError(f"percentile is {percentile}, but must be from -100 to 100")
    x = as_array(input)
    window = Window(x, size, footprint, mode, cval, origin, axes)
    rank = int(window.count * (percentile + 100 if percentile < 0 else percentile) / 100)
    return _ranked(x, window, min(rank, window.count - 1), output)


def generic_filter(
    input: ArrayLike,
    function: Callable[..., Any],
    size: Axes | None = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Axes | None = None,
) -> Any:
    """What `function` gives for a vector of each window's elements. It is called once for each."""
    x = as_array(input)
    window = Window(x, size, footprint, mode, cval, origin, axes)
    if x.size == 0:
        return finished(x, output, x.dtype)
    wide = window.round(_core.cast(x, working_type(x, np.dtype(float))))
    rows = _core.windows(wide, window.footprint.shape)[window.footprint]
    values = kiln.apply_along_axis(function, 0, rows, *extra_arguments, **extra_keywords or {})
    return finished(values, output, x.dtype)
