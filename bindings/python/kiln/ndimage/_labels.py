"""The connected parts of an image, where they lie, and how far their elements are from its gaps."""

import math
from typing import Any

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import default_dtype
from kiln.ndimage._windows import Host, Output, each, finished, padded, shifted, type_of

__all__ = ["distance_transform_edt", "find_objects", "label"]

_LABELS = np.dtype(np.int32)


def as_mask(input: ArrayLike) -> Array:
    x = as_array(input)
    if x.dtype.kind == "c":
        raise TypeError(f"input is {x.dtype}, but must be real")
    return x if x.dtype == bool else x != 0


def neighbourhood(rank: int, connectivity: int) -> Host:
    return np.asarray(abs(np.indices([3] * rank) - 1).sum(axis=0) <= max(connectivity, 1))


def is_connectivity(footprint: Host) -> bool:
    """Whether it joins only adjacent elements, and each to the other."""
    return {*footprint.shape} <= {1, 3} and bool((footprint == np.flip(footprint)).all())


def numbered(mask: Array, footprint: Host) -> Array:
    if mask.size == 0 or mask.ndim == 0:
        return _core.cast(mask, _LABELS)
    steps = np.argwhere(footprint) - np.array(footprint.shape) // 2
    steps = steps[: len(steps) // 2]
    if mask.ndim == 2 and (len(steps) == 4 or steps.tolist() == [[-1, 0], [0, -1]]):
        return _core.label_plane(mask, len(steps) == 4)
    wide = padded(mask, [(1, 1)] * mask.ndim, "constant")
    distances = -steps @ [math.prod(wide.shape[axis + 1 :]) for axis in range(mask.ndim)]
    labels = _core.label_by_distances(wide.reshape(-1), asarray(distances, device=mask.device))
    return shifted(labels.reshape(wide.shape), [1] * mask.ndim, mask.shape)


def label(input: ArrayLike, structure: ArrayLike = None, output: Output = None) -> Any:
    """Numbers the connected parts from 1, in the order of their first elements, and counts them.

    `structure` has side 3, and says which neighbours touch. If `output` is an array, only the count
    is given.
    """
    mask = as_mask(input)
    footprint = neighbourhood(mask.ndim, 1) if structure is None else np.asarray(structure) != 0
    if footprint.ndim != mask.ndim:
        raise RuntimeError(f"structure has shape {footprint.shape}, but input has {mask.ndim} axes")
    if footprint.shape != (3,) * mask.ndim or not is_connectivity(footprint):
        raise ValueError(f"structure has shape {footprint.shape}, and must be symmetric, of side 3")
    labels = numbered(mask, footprint)
    count = int(labels.max()) if labels.size > 0 else 0
    dtype = type_of(output, _LABELS)
    if dtype.kind in "iu" and count > np.iinfo(dtype).max:
        raise RuntimeError(f"output is {dtype}, which cannot hold {count} labels")
    result = finished(labels, output, _LABELS)
    return count if result is output else (result, count)


def find_objects(input: ArrayLike, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """For each label from 1, the slices of the least box round it, or None if it is absent."""
    labels = as_array(input)
    if labels.dtype.kind not in "biu":
        raise TypeError(f"input is {labels.dtype}, but must be integers")
    count = int(max_label if max_label >= 1 else labels.max())
    if labels.size == 0 or labels.ndim == 0 or count < 1:
        return [() if labels.size > 0 and labels == own + 1 else None for own in range(count)]
    bounds = [_core.label_bounds(labels, count + 1, axis)[:, 1:] for axis in range(labels.ndim)]
    sides = [map(slice, own[0].tolist(), (own[1] + 1).tolist()) for own in bounds]
    return [box if box[0].stop > 0 else None for box in zip(*sides, strict=True)]


def distance_transform_edt(
    input: ArrayLike,
    sampling: ArrayLike = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """Each element's exact distance from the nearest zero, and that zero's coordinates.

    `sampling` is the spacing along each axis. What goes into a given array is not also returned.
    """
    for name, out, is_wanted in (
        ("distances", distances, return_distances),
        ("indices", indices, return_indices),
    ):
        if out is not None and not is_wanted:
            raise RuntimeError(f"{name} is given, but return_{name} is False")
    if not (return_distances or return_indices):
        raise RuntimeError("return_distances and return_indices are both False")
    mask = kiln.atleast_1d(as_mask(input))
    dtype = default_dtype("f", mask.device)
    squares = _core.cast(_core.where(mask, math.inf, 0), dtype)
    places: list[Array] = []
    for axis, spacing in enumerate(
        each("sampling", 1 if sampling is None else sampling, mask.ndim)
    ):
        nearest = _core.cast(mask, _LABELS)
        if mask.size > 0:
            squares, nearest = _core.nearest_along(squares, axis, float(spacing))
        if return_indices:
            places = [*(_core.gather(own, nearest, axis) for own in places), nearest]
    results = (
        [(finished(_core.sqrt(squares), distances, dtype), distances)] if return_distances else []
    )
    results += [(finished(kiln.stack(places), indices, _LABELS), indices)] if return_indices else []
    fresh = tuple(result for result, out in results if out is None)
    return fresh[0] if len(fresh) == 1 else fresh or None
