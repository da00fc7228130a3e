"""The morphology of grey images.

The window is a box of `size`, or the true elements of `footprint`. `structure` gives each of its
elements a height, and without one they are flat.
"""

import copy
from typing import Any

import numpy as np

from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import Axes
from kiln.ndimage._ranks import Window, extreme
from kiln.ndimage._windows import Modes, Output, converted, finished, type_of, working_type

__all__ = [
    "black_tophat", "grey_closing", "grey_dilation", "grey_erosion", "grey_opening",
    "morphological_gradient", "morphological_laplace", "white_tophat",
]  # fmt: skip


class _Grey:
    """Erodes and dilates by one window. Results keep their operand's type, unless given another."""

    def __init__(self, x: Array, size: Any, footprint: Any, structure: Any, *rest: Any) -> None:
        if size is None and footprint is None and structure is None:
            raise ValueError("one of size, footprint and structure must be given")
        if structure is not None and footprint is None:
            footprint = np.ones(np.shape(structure), bool)
        self._window, self._heights = Window(x, size, footprint, *rest), None
        if structure is not None:
            if (shape := np.shape(structure)) != np.shape(footprint):
                raise RuntimeError(f"structure has shape {shape}, not {np.shape(footprint)}")
            heights = asarray(structure, dtype=working_type(x, x.dtype), device=x.device)
            self._heights = heights.reshape(self._window.footprint.shape)

    def eroded(self, x: Array, output: Output = None) -> Array:
        heights = None if self._heights is None else -self._heights
        return self._extreme(x, self._window, True, heights, output)

    def dilated(self, x: Array, output: Output = None) -> Array:
        heights = None if self._heights is None else np.flip(self._heights)
        return self._extreme(x, copy.copy(self._window).flipped(), False, heights, output)

    @staticmethod
    def _extreme(x: Array, window: Window, is_least: bool, heights: Any, output: Output) -> Array:
        values = x if heights is None else _core.cast(x, heights.dtype)
        return converted(extreme(values, window, is_least, heights), type_of(output, x.dtype))


def _difference(first: Array, second: Array) -> Array:
    return first ^ second if first.dtype == second.dtype == bool else first - second


def grey_erosion(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    structure: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The least in each element's window, once the heights have been taken away."""
    x = as_array(input)
    grey = _Grey(x, size, footprint, structure, mode, cval, origin, axes)
    return finished(grey.eroded(x, output), output, x.dtype)


def grey_dilation(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    structure: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The greatest in each element's flipped window, once the heights have been added."""
    x = as_array(input)
    grey = _Grey(x, size, footprint, structure, mode, cval, origin, axes)
    return finished(grey.dilated(x, output), output, x.dtype)


def grey_opening(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    structure: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """Erosion and then dilation, which cuts off narrow peaks."""
    x = as_array(input)
    grey = _Grey(x, size, footprint, structure, mode, cval, origin, axes)
    return finished(grey.dilated(grey.eroded(x), output), output, x.dtype)


def grey_closing(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    structure: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """Dilation and then erosion, which fills in narrow valleys."""
    x = as_array(input)
    grey = _Grey(x, size, footprint, structure, mode, cval, origin, axes)
    return finished(grey.eroded(grey.dilated(x), output), output, x.dtype)


def morphological_gradient(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    structure: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The dilation less the erosion."""
    x = as_array(input)
    grey = _Grey(x, size, footprint, structure, mode, cval, origin, axes)
    return finished(grey.dilated(x) - grey.eroded(x, output), output, x.dtype)


def morphological_laplace(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    structure: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The dilation plus the erosion, less twice the input."""
    x = as_array(input)
    grey = _Grey(x, size, footprint, structure, mode, cval, origin, axes)
    return finished(grey.dilated(x) + grey.eroded(x, output) - x - x, output, x.dtype)


def white_tophat(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    structure: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The peaks that an opening cuts off."""
    x = as_array(input)
    grey = _Grey(x, size, footprint, structure, mode, cval, origin, axes)
    return finished(_difference(x, grey.dilated(grey.eroded(x), output)), output, x.dtype)


def black_tophat(
    input: ArrayLike,
    size: Axes | None = None,
    footprint: ArrayLike = None,
    structure: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The valleys that a closing fills in."""
    x = as_array(input)
    grey = _Grey(x, size, footprint, structure, mode, cval, origin, axes)
    return finished(_difference(grey.eroded(grey.dilated(x), output), x), output, x.dtype)
