"""Distinct elements, membership, and the algebra of sets. A result's length takes one wait."""

from typing import Any, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from kiln import _core, _manipulation
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array, cast, gather, join, reshape
from kiln._sorting import argsort, comparable, joint_ranks, lexsort, run_starts, sort

__all__ = [
    "intersect1d", "isin", "setdiff1d", "setxor1d", "union1d", "unique", "unique_all",
    "unique_counts", "unique_inverse", "unique_values",
]  # fmt: skip

# So few members are each compared with every element, which fuses.
_MOST_COMPARED = 16
# Integers are looked up in a table, if that has no more entries than this for each of them.
_TABLE_ROOM = 6


def _picked(x: Array, positions: Array) -> Array:
    """Of a vector, or else the rows of a matrix."""
    return gather(x, positions if x.ndim == 1 else positions[:, None], 0).eval()


def _distinct(
    x: Array, equal_nan: bool, wants_index: bool, wants_inverse: bool, wants_counts: bool
) -> list[Array]:
    """The distinct elements of a vector or rows of a matrix, and then whatever else is wanted."""
    count = len(x)
    order = None
    if x.ndim == 2:
        order = lexsort(x.T[::-1]) if x.size > 0 else _core.iota(count, "int64", x.device)
    elif wants_index or wants_inverse:
        order = argsort(x)
    ordered = sort(x) if order is None else _picked(x, order.eval())
    starts = run_starts(ordered, equal_nan and x.ndim == 1)
    firsts = _core.flat_nonzero(starts)
    results = [_picked(ordered, firsts)]
    if order is not None and wants_index:
        results.append(_picked(order, firsts))
    if order is not None and wants_inverse:
        results.append(_core.allocate(count, "int64", x.device))
        _core.scatter(results[-1], order, _core.running_totals(starts, 0, None, False) - 1)
    if wants_counts:
        end = _core.constant(1, count, "int64", x.device)
        results.append(_core.differences(join([firsts, end], 0), 0, 1))
    return results


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along an axis. They ascend, even if that is not asked for.

    The flags add where each first occurs, which of them each element is, and how often they occur.
    """
    ar = as_array(ar)
    wishes = (equal_nan, return_index, return_inverse, return_counts)
    if axis is not None:
        axis = normalize_axis_index(axis, ar.ndim)
    if axis is None or ar.ndim == 1:
        results = _distinct(reshape(ar, -1), *wishes)
        if return_inverse:
            place = 2 if return_index else 1
            results[place] = reshape(results[place], ar.shape)
    else:
        slices = _manipulation.moveaxis(ar, axis, 0)
        results = _distinct(reshape(slices, (len(slices), ar.size // (len(slices) or 1))), *wishes)
        values = reshape(results[0], (len(results[0]), *slices.shape[1:]))
        results[0] = _manipulation.moveaxis(values, 0, axis)
    return tuple(results) if len(results) > 1 else results[0]


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: ArrayLike) -> UniqueAllResult:
    """All four results of `unique`. Each NaN is distinct."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: ArrayLike) -> UniqueCountsResult:
    """The distinct elements, and how often they occur. Each NaN is distinct."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: ArrayLike) -> UniqueInverseResult:
    """The distinct elements, and which of them each element is. Each NaN is distinct."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: ArrayLike) -> Array:
    """The distinct elements, in ascending order. Each NaN is distinct."""
    return _distinct(reshape(as_array(x), -1), False, False, False, False)[0]


def _is_in_table(members: Array, wanted: Array) -> Array | None:
    """Nothing if the integers lie too far apart."""
    least, greatest = _core.min(members), _core.max(members)
    _core.eval(least, greatest)
    span = int(greatest) - int(least)
    if span > _TABLE_ROOM * (members.size + wanted.size):
        return None
    table = _core.constant(span + 1, False, bool, members.device)
    origin = cast(least, "int64")
    _core.scatter(table, cast(members, "int64") - origin, True)
    is_marked = gather(table, cast(wanted, "int64") - origin, 0)
    return is_marked & (least <= wanted) & (wanted <= greatest)


def _is_member(members: Array, wanted: Array, kind: str | None) -> Array:
    """Both are vectors, of one type."""
    if members.size <= _MOST_COMPARED:
        return _core.any(members[:, None] == wanted, 0)
    if kind != "sort" and members.dtype.kind in "iu":
        found = _is_in_table(members, wanted)
        if found is not None:
            return found
    if members.dtype.kind == "c":
        return _is_member(*joint_ranks(members, wanted), kind) & (wanted == wanted)
    members = sort(members)
    return gather(members, _core.count_before(members, wanted, False), 0) == wanted


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """Whether each element equals one of `test_elements`. The hints affect only the speed."""
    if kind not in (None, "sort", "table"):
        raise ValueError(f"kind is {kind!r}, but must be None, 'sort' or 'table'")
    members, wanted, sides = comparable(test_elements, element)
    if kind == "table" and members.dtype.kind not in "biu":
        raise ValueError(f"kind is 'table', which takes integers, not {members.dtype}")
    is_found = reshape(_is_member(reshape(members, -1), reshape(wanted, -1), kind), wanted.shape)
    if sides is not None:
        is_found = is_found & (sides == 0)
    return ~is_found if invert else is_found


def _as_set(x: Array, is_one: bool) -> Array:
    return reshape(x, -1) if is_one else _distinct(reshape(x, -1), True, False, False, False)[0]


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The distinct elements that are in either array, in ascending order."""
    return _as_set(join([reshape(x, -1) for x in as_arrays(ar1, ar2)], 0), False)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct elements that are in both arrays, and on request where each has them first."""
    lines = [reshape(x, -1) for x in as_arrays(ar1, ar2)]
    if not return_indices:
        both = sort(join([_as_set(line, assume_unique) for line in lines], 0))
        return _picked(both, _core.flat_nonzero(~run_starts(both, False)))
    (first, first_origins), (second, second_origins) = (unique(line, True) for line in lines)
    both = join([first, second], 0)
    order = argsort(both).eval()
    repeats = _core.flat_nonzero(~run_starts(_picked(both, order), False))
    in_first, in_second = _picked(order, repeats - 1), _picked(order, repeats) - first.size
    return (
        _picked(both, in_first),
        _picked(first_origins, in_first),
        _picked(second_origins, in_second),
    )


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements of `ar1` that are not in `ar2`. They ascend, unless assumed unique."""
    ar1, ar2 = as_arrays(ar1, ar2)
    line = _as_set(ar1, assume_unique)
    return _picked(line, _core.flat_nonzero(isin(line, ar2, invert=True)))


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements that are in only one of the arrays, in ascending order."""
    both = sort(join([_as_set(x, assume_unique) for x in as_arrays(ar1, ar2)], 0))
    starts = run_starts(both, False)
    return _picked(both, _core.flat_nonzero(starts & _core.shift(starts, -1)))
