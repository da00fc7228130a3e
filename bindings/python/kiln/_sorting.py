"""Sorting, searching and sets. NaN comes last, and complex numbers go by real part first."""

from typing import Any, NamedTuple

from kiln import _core
from kiln._core import Array, reshape, where
from kiln._exchange import asarray
from kiln._indexing import take
from kiln._types import Number, iinfo, result_type


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    if x.dtype.kind != "c":
        return _core.sorted(x, axis, descending, True)
    minor = _core.sorted(_core.imag(x), axis, descending, True)
    major = _core.sorted(_core.gather(_core.real(x), minor, axis), axis, descending, True)
    return _core.gather(minor, major, axis)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    if x.dtype.kind != "c":
        return _core.laid_like(_core.sorted(x, axis, descending, False), x)
    return _core.gather(x, argsort(x, axis=axis, descending=descending), axis)


def _comparable(members: Any, wanted: Any) -> tuple[Array, Array, Array | None]:
    """Both in one type. No type may hold two sorts of integer, so those take that of the members.

    Then the third result is -1 for what lies below that type's range, 1 above it, and otherwise 0.
    """
    device = next((x.device for x in (members, wanted) if isinstance(x, Array)), None)
    members = members if isinstance(members, Array) else asarray(members, device=device)
    if members.dtype.kind in "iu" and type(wanted) is int:
        limits = iinfo(members)
        nearest = min(max(wanted, limits.min), limits.max)
        excess = (wanted > nearest) - (wanted < nearest)
        sides = asarray(excess, device=device) if excess else None
        return members, asarray(nearest, dtype=members.dtype, device=device), sides
    if not isinstance(wanted, Array):
        is_weak = type(wanted) is int and not members.device.has_doubles
        dtype = result_type(members, wanted) if is_weak else None
        wanted = asarray(wanted, dtype=dtype, device=device)
    dtype = result_type(members, wanted)
    if dtype.kind == "f" and members.dtype.kind in "iu" and wanted.dtype.kind in "iu":
        limits = iinfo(members)
        sides = where(wanted < limits.min, -1, wanted > limits.max)
        return members, _core.cast(wanted, members.dtype), sides
    return _core.cast(members, dtype), _core.cast(wanted, dtype), None


def searchsorted(
    x1: Array, x2: Array | float, /, *, side: str = "left", sorter: Array | None = None
) -> Array:
    if side not in ("left", "right"):
        raise ValueError(f"side is {side!r}, but must be 'left' or 'right'")
    line, wanted, sides = _comparable(x1, x2)
    if line.ndim != 1:
        raise ValueError(f"x1 has shape {line.shape}, but must have one axis")
    if sorter is not None:
        sorter = sorter if isinstance(sorter, Array) else asarray(sorter, device=line.device)
        if sorter.shape != line.shape:
            raise ValueError(f"sorter has shape {sorter.shape}, but x1 has {line.shape}")
        line = take(line, sorter)
    places = _core.count_before(line, wanted, side == "right")
    return places if sides is None else where(sides == 0, places, (sides > 0) * line.size)


def isin(x1: Array | Number, x2: Array | Number, /, *, invert: bool = False) -> Array:
    members, wanted, sides = _comparable(x2, x1)
    members = reshape(members, -1)
    if wanted.dtype.kind == "c":
        ranks = unique_inverse(_core.join([members, reshape(wanted, -1)], 0)).inverse_indices
        members, wanted = ranks[: members.size], reshape(ranks[members.size :], wanted.shape)
    if members.size == 0:
        return _core.constant(wanted.shape, invert, "bool", wanted.device)
    members = sort(members)
    places = reshape(_core.count_before(members, wanted, False), -1)
    nearest = reshape(_core.gather(members, places, 0), wanted.shape)
    is_found = nearest == wanted if sides is None else (nearest == wanted) & (sides == 0)
    return ~is_found if invert else is_found


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_counts(x: Array, /) -> UniqueCounts:
    values, _, counts = _core.groups(sort(reshape(x, -1)))
    return UniqueCounts(values, counts)


def unique_values(x: Array, /) -> Array:
    return unique_counts(x).values


def unique_all(x: Array, /) -> UniqueAll:
    flat = reshape(x, -1)
    order = argsort(flat).eval()
    line = _core.gather(flat, order, 0).eval()
    values, firsts, counts = _core.groups(line)
    inverse = reshape(_core.group_numbers(line, order), x.shape)
    return UniqueAll(values, _core.gather(order, firsts, 0).eval(), inverse, counts)


def unique_inverse(x: Array, /) -> UniqueInverse:
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)
