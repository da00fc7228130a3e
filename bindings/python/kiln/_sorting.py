"""Sorting and searching. NaN comes last, complex numbers go by real part, and ties stay put."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from kiln import _core, _indexing
from kiln._arguments import ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array, cast, gather, isnan, join, reshape, where
from kiln._exchange import asarray
from kiln._types import default_dtype, fitted, kind_of

__all__ = [
    "argpartition", "argsort", "digitize", "lexsort", "partition", "searchsorted", "sort",
    "sort_complex",
]  # fmt: skip


def _lines(a: ArrayLike, axis: int | None, order: None) -> tuple[Array, int]:
    if order is not None:
        raise ValueError(f"order is {order!r}, but the array has no fields")
    return (reshape(as_array(a), -1), 0) if axis is None else (as_array(a), axis)


def _check_kind(kind: str | None, stable: bool | None) -> None:
    """Every kind is served by the one stable sort."""
    if stable is not None:
        raise ValueError(f"kind is {kind!r} and stable is {stable}, but only one may be given")
    if not isinstance(kind, str) or kind[:1].lower() not in ("q", "h", "m", "s"):
        raise ValueError(f"kind is {kind!r}, but must be quicksort, heapsort, mergesort or stable")


def _keys_of(x: Array, descends: bool = False) -> list[Array]:
    """Real ones, of which the last matters most."""
    if x.dtype.kind != "c":
        return [x]
    real, imag = _core.real(x), _core.imag(x)
    faults = cast(isnan(real), "int8") * 2 + isnan(imag)
    return [imag, real, -faults if descends else faults]


def _order_by(keys: Sequence[Array], axis: int, descends: bool = False) -> Array:
    order = _core.sorted(keys[0], axis, descends, True)
    for key in keys[1:]:
        order = gather(order, _core.sorted(gather(key, order, axis), axis, descends, True), axis)
    return order


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """A copy with each line along the axis in order. Without an axis, it is flattened first."""
    if kind is not None:
        _check_kind(kind, stable)
    a, axis = _lines(a, axis, order)
    if a.dtype.kind != "c":
        return _core.laid_like(_core.sorted(a, axis, bool(descending), False), a)
    return gather(a, argsort(a, axis, descending=descending), axis)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The positions from which `sort` would take the elements. Equal ones keep their order."""
    if kind is not None:
        _check_kind(kind, stable)
    a, axis = _lines(a, axis, order)
    return _order_by(_keys_of(a if a.ndim else a[None], descending), axis, bool(descending))


def lexsort(keys: ArrayLike, axis: int = -1) -> Array:
    """The positions that sort by the last of the keys, with ties settled by those before it."""
    arrays = as_arrays(*keys)
    if not arrays:
        raise TypeError("keys is empty, but must have at least one array")
    if len({key.shape for key in arrays}) > 1:
        raise ValueError(f"the keys have shapes {[key.shape for key in arrays]}, but need only one")
    if arrays[0].ndim == 0:
        return _core.constant((), 0, "int64", arrays[0].device)[()]
    return _order_by([part for key in arrays for part in _keys_of(key)], axis)


def sort_complex(a: ArrayLike) -> Array:
    """Sorts along the last axis, and gives complex numbers even for real ones."""
    ordered = sort(a)
    dtype = ordered.dtype
    if dtype.kind == "c":
        return ordered
    is_narrow = dtype.kind in "iu" and dtype.itemsize <= 2
    return cast(ordered, "complex64" if is_narrow else default_dtype("c", ordered.device))


def _partitioned(a: Array, kth: ArrayLike, axis: int, kind: str, gives_positions: bool) -> Array:
    if kind != "introselect":
        raise ValueError(f"kind is {kind!r}, but must be 'introselect'")
    length = a.shape[normalize_axis_index(axis, a.ndim)]
    given = np.asarray(kth)
    if given.ndim > 1 or given.dtype == bool:
        raise ValueError(f"kth is {kth}, but must be an integer or a vector of them")
    ranks = [operator.index(rank) for rank in given.reshape(-1)]
    if a.size > 0 and not all(-length <= rank < length for rank in ranks):
        raise ValueError(f"kth is {kth}, which is out of bounds for an axis of size {length}")
    if a.size == 0 or a.dtype.kind == "c":
        return (argsort if gives_positions else sort)(a, axis)
    return _core.partitioned(a, axis, sorted({rank % length for rank in ranks}), gives_positions)


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """A copy with the elements at `kth` where a sort would put them, and the rest on each side."""
    a, axis = _lines(a, axis, order)
    return _core.laid_like(_partitioned(a, kth, axis, kind, False), a)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """The positions from which to take the elements so that they are partitioned at `kth`."""
    a, axis = _lines(a, axis, order)
    return _partitioned(a if a.ndim else a[None], kth, axis, kind, True)


def run_starts(x: Array, equal_nan: bool) -> Array:
    """Whether each element of a vector, or row of a matrix, is unlike the one before it."""
    later, earlier = x[1:], x[:-1]
    differs = later != earlier
    if equal_nan and kind_of(x.dtype) in "fc":
        differs = differs & ~(isnan(later) & isnan(earlier))
    first = _core.constant(min(len(x), 1), True, bool, x.device)
    return join([first, differs if x.ndim == 1 else _core.any(differs, 1)], 0)


def joint_ranks(line: Array, others: Array) -> tuple[Array, Array]:
    """Integers that compare with each other as these complex numbers do in a sort."""
    both = join([line, reshape(others, -1)], 0)
    order = argsort(both).eval()
    ordered = gather(both, order, 0).eval()
    starts = run_starts(_core.real(ordered), True) | run_starts(_core.imag(ordered), True)
    ranks = _core.allocate(both.shape, "int64", both.device)
    _core.scatter(ranks, order, _core.running_totals(starts, 0, None, False))
    return ranks[: line.size], reshape(ranks[line.size :], others.shape)


def comparable(members: ArrayLike, wanted: ArrayLike) -> tuple[Array, Array, Array | None]:
    """Both in one type. No type may hold two sorts of integer, so those take that of the members.

    Then the third result is -1 for what lies below that type's range, 1 above it, and otherwise 0.
    """
    are_typed = hasattr(members, "dtype") and hasattr(wanted, "dtype")
    members = as_array(members, device_of(wanted))
    device = members.device
    if members.dtype.kind in "iu" and type(wanted) is int:
        limits = np.iinfo(members.dtype)
        nearest = min(max(wanted, limits.min), limits.max)
        excess = (wanted > nearest) - (wanted < nearest)
        sides = asarray(excess, device=device) if excess else None
        return members, asarray(nearest, dtype=members.dtype, device=device), sides
    wanted = as_array(wanted, device)
    if members.dtype == wanted.dtype:
        return members, wanted, None
    dtype = np.promote_types(members.dtype, wanted.dtype)
    if kind_of(dtype) == "f" and members.dtype.kind in "iu" and wanted.dtype.kind in "iu":
        limits = np.iinfo(members.dtype)
        sides = where(wanted < limits.min, -1, wanted > limits.max)
        return members, cast(wanted, members.dtype), sides
    dtype = dtype if are_typed else fitted(dtype, device)
    return cast(members, dtype), cast(wanted, dtype), None


def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike = None) -> Array:
    """How many elements of the ascending `a` come before each of `v`. On the right, equals do."""
    if side not in ("left", "right"):
        raise ValueError(f"side is {side!r}, but must be 'left' or 'right'")
    line, wanted, sides = comparable(a, v)
    if line.ndim != 1:
        raise ValueError(f"a has shape {line.shape}, but must have one axis")
    if sorter is not None:
        sorter = as_array(sorter, line.device)
        if sorter.shape != line.shape:
            raise ValueError(f"sorter has shape {sorter.shape}, but a has {line.shape}")
        line = _indexing.take(line, sorter)
    if line.dtype.kind == "c":
        line, wanted = joint_ranks(line, wanted)
    places = _core.count_before(line, wanted, side == "right")
    return places if sides is None else where(sides == 0, places, (sides > 0) * line.size)


def _has_a_fall(line: ArrayLike) -> bool:
    return bool((line[1:] < line[:-1]).any())


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of the bin that each element is in, for edges that ascend or descend."""
    # Edges that the host has are checked there, with no wait.
    known = bins if type(bins) is Array else np.asarray(bins)
    x, edges = as_arrays(x, bins)
    if kind_of(x.dtype) == "f" and not hasattr(bins, "dtype"):
        edges = cast(edges, fitted(np.promote_types(x.dtype, edges.dtype), x.device))
    if "c" in (x.dtype.kind, edges.dtype.kind):
        raise TypeError(f"x is {x.dtype} and bins is {edges.dtype}, but both must be real")
    if edges.ndim != 1:
        raise ValueError(f"bins has shape {edges.shape}, but must have one axis")
    side = "left" if right else "right"
    if not _has_a_fall(known):
        return searchsorted(edges, x, side)
    if _has_a_fall(known[::-1]):
        raise ValueError("bins both rises and falls, but must be monotonic")
    return edges.size - searchsorted(edges[::-1], x, side)
