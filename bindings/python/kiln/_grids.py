"""Coordinates of grids, and the objects that make arrays when they are indexed."""

import operator
from collections.abc import Sequence
from typing import Any

from numpy import index_exp, s_

from kiln import _core, _types
from kiln._arguments import WEAK, ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array
from kiln._creation import arange, full, linspace, meshgrid, plain
from kiln._exchange import asarray
from kiln._manipulation import concatenate, stack, with_rank
from kiln._types import DTypeLike, kind_of

__all__ = ["c_", "index_exp", "indices", "ix_", "mgrid", "ogrid", "r_", "s_"]


def _grid(lines: Sequence[Array], dtype: DTypeLike, is_sparse: bool) -> Any:
    coordinates = meshgrid(*(_core.cast(x, dtype) for x in lines), sparse=is_sparse, indexing="ij")
    if is_sparse:
        return coordinates
    return stack(coordinates) if lines else full(0, 0, dtype)


def indices(dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """The coordinates of each element of a shape, stacked along a new first axis.

    With `sparse` they are a tuple, and each is left for broadcasting to stretch.
    """
    lines = [_core.iota(operator.index(extent), "int64", None) for extent in dimensions]
    return _grid(lines, dtype, sparse)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """The key that picks every combination of these positions, or masks, one for each axis."""
    lines = []
    for given, x in zip(args, as_arrays(*args), strict=True):
        if x.ndim != 1:
            raise ValueError(f"an argument has shape {x.shape}, but each must be a vector")
        is_untyped = x.size == 0 and not hasattr(given, "dtype")
        lines.append(_core.flat_nonzero(x) if x.dtype == bool or is_untyped else x)
    return tuple(with_rank(x, len(args), axis) for axis, x in enumerate(lines))


def _range_of(part: slice, device: Any = None) -> Array:
    """An imaginary step is a number of points, which include the stop."""
    start, step = 0 if part.start is None else part.start, plain(part.step)
    if isinstance(step, complex):
        return linspace(start, part.stop, int(abs(step)), device=device)
    return arange(start, part.stop, step, device=device)


class _Grid:
    def __init__(self, is_sparse: bool, description: str) -> None:
        self._is_sparse = is_sparse
        self.__doc__ = description

    def __getitem__(self, key: slice | Sequence[slice]) -> Any:
        if isinstance(key, slice):
            return _range_of(key)
        lines = [_range_of(part) for part in key]
        has_floats = any(kind_of(x.dtype) == "f" for x in lines)
        return _grid(lines, _types.default_dtype("f" if has_floats else "i", None), self._is_sparse)


mgrid = _Grid(False, "Slices give their grid's coordinates, stacked. A step of 5j means 5 points.")
ogrid = _Grid(True, "As `mgrid`, but each coordinate is left for broadcasting to stretch.")


class _Joiner:
    def __init__(self, settings: tuple[int, int, int], description: str) -> None:
        self._settings = settings
        self.__doc__ = description

    def __getitem__(self, key: Any) -> Array:
        items = list(key) if isinstance(key, tuple) else [key]
        given = _settings_from(items.pop(0)) if items and isinstance(items[0], str) else []
        axis, rank, first = *given, *self._settings[len(given) :]
        device = device_of(*items)
        items = [_item(x, device) for x in items]
        # Python's numbers take the type of the arrays, if there are any.
        dtype = _types.result_type(*items) if Array in map(type, items) else None
        parts = [with_rank(asarray(x, dtype=dtype, device=device), rank, first) for x in items]
        return concatenate(parts, axis)


def _item(item: Any, device: Any) -> Any:
    if isinstance(item, slice):
        return _range_of(item, device)
    return item if type(item) in WEAK else as_array(item, device)


def _settings_from(text: str) -> list[int]:
    try:
        return [int(number) for number in text.split(",", 2)]
    except ValueError:
        raise ValueError(f"the directive is {text!r}, but must be up to three integers") from None


r_ = _Joiner(
    (0, 1, -1),
    "Joins the slices, numbers and arrays that index it, along the first axis. A first item such "
    "as '0,2,-1' gives that axis, the fewest axes of a part, and where a smaller part's own begin.",
)
c_ = _Joiner((-1, 2, 0), "As `r_`, along the last axis, and with each vector as a column.")
