"""Statistics of the elements that share a label.

Without `labels` they are of all the elements, and without `index` of those whose label is positive.
Otherwise there is one for each label in `index`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, device_of
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import DTypeLike, default_dtype, finfo, kind_of
from kiln.ndimage._windows import line_along

__all__ = [
    "center_of_mass", "extrema", "histogram", "labeled_comprehension", "maximum",
    "maximum_position", "mean", "median", "minimum", "minimum_position", "standard_deviation",
    "sum", "sum_labels", "variance",
]  # fmt: skip


def _worst(x: Array, is_least: bool) -> Any:
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).max if is_least else np.iinfo(x.dtype).min
    if x.dtype.name == "float8_e4m3fn":  # It has no infinity.
        return finfo(x).max if is_least else finfo(x).min
    return is_least if x.dtype.kind == "b" else math.inf if is_least else -math.inf


class _Region:
    """One group of a flattened array's elements."""

    def __init__(self, values: Array, shape: tuple[int, ...], mask: Array | bool) -> None:
        self.values, self.shape, self._mask = values, shape, mask

    def _kept(self, x: Array, otherwise: Any) -> Array:
        return x if self._mask is True else _core.where(self._mask, x, otherwise)

    def totals(self, x: Array) -> Array:
        return self._kept(x, False).sum()

    def counts(self) -> Array:
        return self.totals(_core.constant(self.values.shape, True, bool, self.values.device))

    def extremes(self, x: Array, is_least: bool) -> Array:
        kept = self._kept(x, _worst(x, is_least))
        return kept.min() if is_least else kept.max()

    def medians(self) -> Array:
        return kiln.median(self.values if self._mask is True else self.values[self._mask])

    def at_elements(self, x: Array) -> Array:
        """What each element's group has."""
        return x

    def wanted(self, x: Array) -> Array:
        """In the order and the shape of the index."""
        return x


class _Regions(_Region):
    """Each element has the number of its group. Those with no wanted label make up the last."""

    def __init__(self, values: Array, shape: tuple[int, ...], labels: Array, index: Array) -> None:
        super().__init__(values, shape, True)
        flat = index.reshape(-1)
        are_whole = labels.dtype.kind in "biu" and flat.dtype.kind in "biu" and flat.size > 0
        if are_whole and flat.min() >= 0 and (most := int(flat.max())) <= values.size + flat.size:
            self._count, self._places = most + 2, _core.cast(index, np.int64)
            groups = _core.cast(labels, np.int64)
            is_wanted = (groups >= 0) & (groups <= most)
        else:
            known = kiln.sort(flat) if flat.size > 0 else labels[:1]
            self._count, self._places = known.size + 1, kiln.searchsorted(known, index)
            groups = kiln.searchsorted(known, labels)
            is_wanted = _core.gather(known, _core.minimum(groups, known.size - 1), 0) == labels
        self._groups = _core.where(is_wanted, groups, self._count - 1).eval()

    def totals(self, x: Array) -> Array:
        if x.dtype.kind == "c":
            return _core.make_complex(self.totals(x.real), self.totals(x.imag))
        return kiln.bincount(self._groups, x, self._count)

    def counts(self) -> Array:
        return kiln.bincount(self._groups, None, self._count)

    def extremes(self, x: Array, is_least: bool) -> Array:
        best = _core.constant(self._count, _worst(x, is_least), x.dtype, x.device)
        (kiln.minimum if is_least else kiln.maximum).at(best, self._groups, x)
        return _core.where(self.counts() > 0, best, False)

    def medians(self) -> Array:
        x = self.values if kind_of(self.values.dtype) == "f" else _floats(self.values)
        ordered = x[kiln.lexsort((x, self._groups))]
        counts = self.counts()
        starts = counts.cumsum() - counts
        middles = ((starts + own // 2).clip(0, x.size - 1) for own in (counts - 1, counts))
        lower, upper = (_core.gather(ordered, places, 0) for places in middles)
        return _core.where(counts > 0, (lower + upper) / 2, 0)

    def at_elements(self, x: Array) -> Array:
        return _core.gather(x, self._groups, 0)

    def wanted(self, x: Array) -> Array:
        return _core.gather(x, self._places.reshape(-1), 0).reshape(self._places.shape)


def _floats(x: Array) -> Array:
    return _core.cast(x, default_dtype("c" if x.dtype.kind == "c" else "f", x.device))


def _grouped(input: ArrayLike, labels: ArrayLike, index: ArrayLike) -> _Region:
    x = as_array(input, device_of(labels, index))
    if labels is None:
        return _Region(x.reshape(-1), x.shape, True)
    x, labels = kiln.broadcast_arrays(x, as_array(labels, x.device))
    values, labels = x.reshape(-1), labels.reshape(-1)
    if index is None or np.ndim(index) == 0:
        return _Region(values, x.shape, labels > 0 if index is None else labels == index)
    return _Regions(values, x.shape, labels, as_array(index, x.device))


def sum_labels(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Array:
    """The sum of each label's elements."""
    groups = _grouped(input, labels, index)
    return groups.wanted(groups.totals(groups.values))


sum = sum_labels


def _means(groups: _Region, x: Array) -> Array:
    totals = groups.totals(_floats(x))
    return totals / _core.cast(groups.counts(), totals.dtype)


def mean(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Array:
    """The mean of each label's elements, or NaN if it has none."""
    groups = _grouped(input, labels, index)
    return groups.wanted(_means(groups, groups.values))


def variance(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Array:
    """The mean square of how far each label's elements are from their mean."""
    groups = _grouped(input, labels, index)
    offsets = _floats(groups.values) - groups.at_elements(_means(groups, groups.values))
    return groups.wanted(_means(groups, abs(offsets) ** 2))


def standard_deviation(
    input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None
) -> Array:
    """The square root of each label's variance."""
    return _core.sqrt(variance(input, labels, index))


def median(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Array:
    """The median of each label's elements."""
    groups = _grouped(input, labels, index)
    return groups.wanted(groups.medians())


def _extremes(groups: _Region, is_least: bool) -> Array:
    if type(groups) is _Region and groups.counts() == 0:
        raise ValueError("no element has that label, so it has no extreme")
    return groups.extremes(groups.values, is_least)


def _as_tuples(columns: list[Array]) -> Any:
    if columns[0].ndim == 0:
        return tuple(column.item() for column in columns)
    return list(zip(*(column.reshape(-1).tolist() for column in columns), strict=True))


def _positions(groups: _Region, best: Array) -> Any:
    """Of equals, the first."""
    values, own = groups.values, groups.at_elements(best)
    places = _core.iota(values.shape, np.int64, values.device)
    places = _core.where((values == own) | _core.isnan(values), places, values.size - 1)
    firsts = groups.wanted(groups.extremes(places, True))
    strides = [math.prod(groups.shape[axis + 1 :]) for axis in range(len(groups.shape))]
    return _as_tuples(
        [firsts // step % extent for step, extent in zip(strides, groups.shape, strict=True)]
    )


def minimum(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Array:
    """The least of each label's elements, or 0 for one in a list that has none."""
    groups = _grouped(input, labels, index)
    return groups.wanted(_extremes(groups, True))


def maximum(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Array:
    """The greatest of each label's elements, or 0 for one in a list that has none."""
    groups = _grouped(input, labels, index)
    return groups.wanted(_extremes(groups, False))


def minimum_position(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Any:
    """The coordinates of each label's first least element, as a tuple of ints."""
    groups = _grouped(input, labels, index)
    return _positions(groups, _extremes(groups, True))


def maximum_position(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Any:
    """The coordinates of each label's first greatest element, as a tuple of ints."""
    groups = _grouped(input, labels, index)
    return _positions(groups, _extremes(groups, False))


def extrema(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> tuple[Any, ...]:
    """The minimum, the maximum, and then the positions of both."""
    groups = _grouped(input, labels, index)
    both = _extremes(groups, True), _extremes(groups, False)
    return *map(groups.wanted, both), *(_positions(groups, best) for best in both)


def center_of_mass(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Any:
    """Each label's mean coordinates, weighted by its elements, as a tuple."""
    groups = _grouped(input, labels, index)
    masses = _floats(groups.values)
    total, grid = groups.totals(masses), masses.reshape(groups.shape)
    lines = (line_along(grid, own, axis) for axis, own in enumerate(grid.shape))
    moments = [(grid * line).reshape(-1) for line in lines]
    centres = [groups.wanted(groups.totals(moment) / total) for moment in moments]
    return tuple(centres) if type(groups) is _Region else _as_tuples(centres)


def labeled_comprehension(
    input: ArrayLike,
    labels: ArrayLike,
    index: ArrayLike,
    func: Callable[..., Any],
    out_dtype: DTypeLike,
    default: Any,
    pass_positions: bool = False,
) -> Any:
    """What `func` gives for each label's elements and perhaps their flat positions, or `default`.

    If `out_dtype` is `object`, several results come as a list.
    """
    if labels is None and index is not None:
        raise ValueError("index is given, but labels is not")
    x = as_array(input, device_of(labels))
    x, labels = kiln.broadcast_arrays(x, as_array(1 if labels is None else labels, x.device))

    def result_of(mask: Array) -> Any:
        places = _core.flat_nonzero(mask)
        if places.size == 0 and index is not None:
            return default
        return func(x.reshape(-1)[places], *[places][: int(pass_positions)])

    if index is None:
        return result_of(labels > 0)
    results: Any = [result_of(labels == own) for own in np.asarray(index).ravel().tolist()]
    if np.dtype(out_dtype) != object:
        results = asarray(results, dtype=out_dtype, device=x.device)
    return results if np.ndim(index) > 0 else results[0]


def histogram(
    input: ArrayLike,
    min: float,
    max: float,
    bins: int,
    labels: ArrayLike = None,
    index: ArrayLike = None,
) -> Any:
    """Counts each label's elements in even bins. A list has None for a label that has none."""
    return labeled_comprehension(
        input,
        labels,
        index,
        lambda values: kiln.histogram(values, bins, (min, max))[0],
        object,
        None,
    )
