"""Joining arrays in the ways that have names of their own, and cutting them into views."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from kiln._arguments import ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array
from kiln._manipulation import as_ints, atleast_3d, concatenate, with_axes, with_rank
from kiln._trees import leaves, mapped
from kiln._types import DTypeLike

__all__ = [
    "append", "array_split", "block", "column_stack", "dsplit", "dstack", "hsplit", "hstack",
    "row_stack", "split", "vsplit", "vstack",
]  # fmt: skip


def vstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> Array:
    """The arrays joined along axis 0. A vector counts as a row."""
    return concatenate([with_rank(x, 2) for x in as_arrays(*tup)], dtype=dtype, casting=casting)


row_stack = vstack


def hstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> Array:
    """The arrays joined along axis 1, or end to end if they are vectors."""
    parts = [with_rank(x, 1) for x in as_arrays(*tup)]
    axis = 1 if parts and parts[0].ndim > 1 else 0
    return concatenate(parts, axis, dtype=dtype, casting=casting)


def dstack(tup: Iterable[ArrayLike]) -> Array:
    """The arrays joined along axis 2, once `atleast_3d` has given them one."""
    return concatenate([atleast_3d(x) for x in as_arrays(*tup)], 2)


def column_stack(tup: Iterable[ArrayLike]) -> Array:
    """The arrays joined along axis 1. A vector counts as a column."""
    return concatenate([with_rank(x, 2, 0) for x in as_arrays(*tup)], 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A new array of `arr` followed by `values`. With no axis, both are flattened."""
    return concatenate((arr, values), axis)


def _depth_of(blocks: Any) -> int:
    if isinstance(blocks, tuple):
        raise TypeError("arrays holds a tuple, but only lists arrange blocks")
    if not isinstance(blocks, list):
        return 0
    depths = set(map(_depth_of, blocks))
    if len(depths) != 1:
        raise ValueError("arrays holds a list that is empty, or whose items nest unequally deep")
    return depths.pop() + 1


def block(arrays: Any) -> Array:
    """Joins arrays as their nested lists lay them out: the innermost along the last axis."""
    depth, device = _depth_of(arrays), device_of(*leaves(arrays))
    arrays = mapped(lambda x: as_array(x, device), arrays)
    rank = max(depth, *(x.ndim for x in leaves(arrays)))

    def joined(blocks: Any, level: int) -> Array:
        if level == 0:
            return with_rank(blocks, rank)
        return concatenate([joined(each, level - 1) for each in blocks], -level)

    return joined(arrays, depth) if depth > 0 else as_array(arrays).copy("K")


def _pieces(ary: ArrayLike, cuts: ArrayLike, axis: int, are_equal: bool) -> list[Array]:
    x = as_array(ary)
    axis = normalize_axis_index(axis, x.ndim)
    cuts, length = cuts.tolist() if type(cuts) is Array else cuts, x.shape[axis]
    if type(cuts) is not int and isinstance(cuts, Iterable) and getattr(cuts, "ndim", 1) > 0:
        bounds = [0, *as_ints(cuts), length]
    elif (count := int(cuts)) <= 0:
        raise ValueError(f"indices_or_sections is {cuts}, but must be at least 1")
    elif are_equal and length % count != 0:
        raise ValueError(f"an axis of {length} does not divide into {count} equal pieces")
    else:
        least, longer = divmod(length, count)
        bounds = [0, *accumulate([least + 1] * longer + [least] * (count - longer))]
    before = (slice(None),) * axis
    return [x[*before, start:stop] for start, stop in pairwise(bounds)]


def split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[Array]:
    """Views of so many equal pieces along an axis, or of the pieces between these positions."""
    return _pieces(ary, indices_or_sections, axis, True)


def array_split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[Array]:
    """As `split`, but the first pieces are one longer if the axis does not divide equally."""
    return _pieces(ary, indices_or_sections, axis, False)


def vsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """As `split`, along axis 0 of an array that has at least two."""
    return split(with_axes(ary, 2, "ary"), indices_or_sections, 0)


def hsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """As `split`, along axis 1, or along a vector."""
    x = with_axes(ary, 1, "ary")
    return split(x, indices_or_sections, min(x.ndim - 1, 1))


def dsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """As `split`, along axis 2."""
    return split(with_axes(ary, 3, "ary"), indices_or_sections, 2)
