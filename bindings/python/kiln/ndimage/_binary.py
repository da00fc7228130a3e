"""The morphology of binary images.

The default structure is an element and its neighbours along each axis. Only where `mask` is true
can anything change. `iterations` under 1 repeats until nothing does, which waits for the device.
`brute_force` chooses between two of SciPy's methods, which have the same result.
"""

import operator
from typing import Any

import numpy as np

from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import Axes
from kiln.ndimage._labels import as_mask, is_connectivity, neighbourhood, numbered
from kiln.ndimage._ranks import Window, extreme
from kiln.ndimage._windows import Output, axes_of, each, finished

__all__ = [
    "binary_closing", "binary_dilation", "binary_erosion", "binary_fill_holes",
    "binary_hit_or_miss", "binary_opening", "binary_propagation", "generate_binary_structure",
    "iterate_structure",
]  # fmt: skip

_BOOL = np.dtype(bool)


def generate_binary_structure(rank: int, connectivity: int) -> Array:
    """A block of side 3, true where at most `connectivity` coordinates are off its centre."""
    return asarray(neighbourhood(rank, connectivity))


def iterate_structure(structure: ArrayLike, iterations: int, origin: Axes | None = None) -> Any:
    """The structure that does in one step what this does in `iterations`, and its origin if any."""
    x = as_array(structure)
    if iterations < 2:
        return x.copy()
    widths = [(iterations - 1) * (extent - 1) for extent in x.shape]
    before = [(iterations - 1) * (extent // 2) for extent in x.shape]
    room = _core.padded(x, before, list(map(operator.sub, widths, before)), "zero")
    grown = binary_dilation(room, x, iterations - 1)
    if origin is None:
        return grown
    return grown, [iterations * own for own in each("origin", origin, x.ndim)]


def _flooded(seeds: Array, mask: Array, footprint: Any) -> Array:
    """The parts of the mask that hold a seed, found at once however far they reach."""
    labels = numbered(mask, footprint).reshape(-1)
    is_reached = _core.constant(labels.size + 1, False, bool, mask.device)
    _core.scatter(is_reached, _core.where((seeds & mask).reshape(-1), labels, -1), True)
    return _core.gather(is_reached, labels, 0).reshape(mask.shape)


def _morphed(
    erodes: bool,
    input: ArrayLike,
    structure: ArrayLike,
    iterations: int,
    mask: ArrayLike,
    border_value: int,
    origin: Axes,
    axes: Axes | None,
) -> Array:
    x, iterations = as_mask(input), operator.index(iterations)
    structure = neighbourhood(len(axes_of(axes, x.ndim)), 1) if structure is None else structure
    window = Window(x, None, structure, "constant", bool(border_value), origin, axes)
    window = window if erodes else window.flipped()
    if mask is not None and (mask := as_mask(as_array(mask, x.device))).shape != x.shape:
        raise RuntimeError(f"mask has shape {mask.shape}, but input has {x.shape}")

    def step(old: Array) -> Array:
        new = extreme(old, window, erodes) if window.count > 0 else (old & False) | erodes
        return new if mask is None else _core.where(mask, new, old)

    for _ in range(iterations):
        x = step(x)
    if iterations >= 1 or x.size == 0:
        return x
    footprint = window.footprint
    if (
        is_connectivity(footprint)
        and footprint.flat[footprint.size // 2]
        and not any(window.origins)
    ):
        # Erosion is dilation of the background.
        seeds = step(x) ^ erodes
        return (seeds | _flooded(seeds, seeds | True if mask is None else mask, footprint)) ^ erodes
    while ((changed := step(x).eval()) != x).any():
        x = changed
    return x


def binary_erosion(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    mask: ArrayLike = None,
    output: Output = None,
    border_value: int = 0,
    origin: Axes = 0,
    brute_force: bool = False,
    *,
    axes: Axes | None = None,
) -> Any:
    """True where the structure fits inside the true elements."""
    return finished(
        _morphed(True, input, structure, iterations, mask, border_value, origin, axes),
        output,
        _BOOL,
    )


def binary_dilation(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    mask: ArrayLike = None,
    output: Output = None,
    border_value: int = 0,
    origin: Axes = 0,
    brute_force: bool = False,
    *,
    axes: Axes | None = None,
) -> Any:
    """True wherever the structure reaches, when it is placed on each true element."""
    return finished(
        _morphed(False, input, structure, iterations, mask, border_value, origin, axes),
        output,
        _BOOL,
    )


def binary_opening(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    output: Output = None,
    origin: Axes = 0,
    mask: ArrayLike = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes | None = None,
) -> Any:
    """Erosion and then dilation, which removes specks."""
    how = structure, iterations, mask, border_value, origin, axes
    return finished(_morphed(False, _morphed(True, input, *how), *how), output, _BOOL)


def binary_closing(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    output: Output = None,
    origin: Axes = 0,
    mask: ArrayLike = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes | None = None,
) -> Any:
    """Dilation and then erosion, which fills in cracks."""
    how = structure, iterations, mask, border_value, origin, axes
    return finished(_morphed(True, _morphed(False, input, *how), *how), output, _BOOL)


def binary_hit_or_miss(
    input: ArrayLike,
    structure1: ArrayLike = None,
    structure2: ArrayLike = None,
    output: Output = None,
    origin1: Axes = 0,
    origin2: Axes | None = None,
    *,
    axes: Axes | None = None,
) -> Any:
    """True where `structure1` lies on true elements, and `structure2` (or the rest) on false."""
    x = as_mask(input)
    hits = neighbourhood(len(axes_of(axes, x.ndim)), 1) if structure1 is None else structure1
    misses = np.asarray(hits) == 0 if structure2 is None else structure2
    fits = _morphed(True, x, hits, 1, None, 0, origin1, axes)
    clears = _morphed(True, ~x, misses, 1, None, 1, origin1 if origin2 is None else origin2, axes)
    return finished(fits & clears, output, _BOOL)


def binary_propagation(
    input: ArrayLike,
    structure: ArrayLike = None,
    mask: ArrayLike = None,
    output: Output = None,
    border_value: int = 0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """Dilates inside the mask until nothing changes."""
    return binary_dilation(input, structure, 0, mask, output, border_value, origin, axes=axes)


def binary_fill_holes(
    input: ArrayLike,
    structure: ArrayLike = None,
    output: Output = None,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """Makes true whatever the background cannot reach from the array's edges."""
    x = as_mask(input)
    return finished(~_morphed(False, x & False, structure, 0, ~x, 1, origin, axes), output, _BOOL)
