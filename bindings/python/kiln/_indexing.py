"""Keys that hold arrays, by NumPy's rules, and the functions that find or follow indices."""

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from kiln import _core
from kiln._arguments import ArrayLike, as_array, delivered, device_of
from kiln._core import Array, Device, broadcast_to
from kiln._exchange import asarray
from kiln._manipulation import stack, with_axes, with_axis

__all__ = ["argwhere", "flatnonzero", "nonzero", "take", "take_along_axis", "where"]


def checked(
    indices: Any, extent: int, axis: int, device: Device, verdicts: list[Array] | None = None
) -> Array:
    """As int64 positions that are not negative. `verdicts` gets any that a GPU is still to give."""
    if indices.dtype.kind not in "iu":
        raise IndexError(f"an index is an array of {indices.dtype}, but must be integers or bool")
    if isinstance(indices, Array):
        inside, verdict = _core.checked(indices, extent, axis)
        if verdict is not None and verdicts is not None:
            verdicts.append(verdict)
        return _core.laid_like(_core.cast(inside, int), indices).to_device(device)
    lowest, highest = (int(indices.min()), int(indices.max())) if indices.size > 0 else (0, -1)
    if lowest < -extent or highest >= extent:
        wrong = lowest if lowest < -extent else highest
        raise IndexError(f"index {wrong} is out of bounds for axis {axis} with size {extent}")
    positions = asarray(indices, dtype="int64", device=device)
    return _core.where(positions < 0, positions + extent, positions) if lowest < 0 else positions


def as_indices(entry: Any) -> Any:
    """An array of Kiln's or of NumPy's."""
    if isinstance(entry, Array | np.ndarray):
        return entry
    indices = np.asarray(entry)
    return indices.astype("int64") if indices.size == 0 else indices


@dataclass
class Pick:
    """Flat positions within some neighbouring axes."""

    axes: range
    positions: Array


def _expanded(key: Any, shape: tuple[int, ...]) -> list[Any]:
    """A slice follows the ellipsis for each axis that it stands for."""
    entries = [
        entry if entry is None or entry is ... or isinstance(entry, slice) else as_indices(entry)
        for entry in (key if isinstance(key, tuple) else (key,))
    ]
    used = sum(map(_axes_used, entries))
    if used > len(shape):
        raise IndexError(f"there are {used} indices, but the array has shape {shape}")
    ellipses = [place for place, entry in enumerate(entries) if entry is ...]
    if len(ellipses) > 1:
        raise IndexError("an index can have only one ellipsis")
    place = ellipses[0] + 1 if ellipses else len(entries)
    entries[place:place] = [slice(None)] * (len(shape) - used)
    return entries


def _axes_used(entry: Any) -> int:
    if entry is None or entry is ...:
        return 0
    return operator.index(entry.ndim) if not isinstance(entry, slice) and entry.dtype == bool else 1


def read(x: Array, key: Any, verdicts: list[Array] | None = None) -> Array:
    entries = _expanded(key, x.shape)
    basic: list[slice | None] = []
    picks: list[Pick] = []
    places = []
    axis = 0
    for place, entry in enumerate(entries):
        used = _axes_used(entry)
        if entry is None or isinstance(entry, slice):
            basic.append(entry)
        elif entry is not ...:
            if entry.dtype != bool:
                positions = checked(entry, x.shape[axis], axis, x.device, verdicts)
            elif entry.shape == x.shape[axis : axis + used]:
                positions = _core.flat_nonzero(asarray(entry, device=x.device))
            else:
                raise IndexError(
                    f"a mask of shape {entry.shape} does not suit shape {x.shape} at axis {axis}"
                )
            picks.append(Pick(range(len(basic), len(basic) + used), positions))
            places.append(place)
            basic += [slice(None)] * used
        axis += used
    # Arrays that stand apart in the key put their axes first.
    are_neighbours = places[-1] - places[0] == len(places) - 1
    x, place = x[*basic, ...], picks[0].axes.start if are_neighbours else 0
    result = _picked(x, picks, place)
    if result.ndim == 0:
        return result if any(entry is ... for entry in entries) else result[()]
    if result.ndim == 1:
        return result
    return _core.laid_out(result, _order_of_picked(x, picks, place, result.ndim))


def _order_of_picked(x: Array, picks: list[Pick], place: int, rank: int) -> list[int]:
    """NumPy's result has the indices' axes slowest, and then the others in the order they had."""
    others = [axis for axis in range(x.ndim) if not any(axis in pick.axes for pick in picks)]
    added, strides = rank - len(others), _core.place(x)[1]
    slow: Sequence[int] = range(added)
    if added > 1 and all(x.shape[axis] == 1 for axis in others):
        slow = _core.memory_order(functools.reduce(_core.add, (pick.positions for pick in picks)))
    fast = sorted(range(len(others)), key=lambda each: -abs(strides[others[each]]))
    return [*(place + each for each in slow), *(each + added * (each >= place) for each in fast)]


def _picked(x: Array, picks: list[Pick], place: int) -> Array:
    try:
        np.broadcast_shapes(*(pick.positions.shape for pick in picks))
    except ValueError:
        shapes = " and ".join(str(pick.positions.shape) for pick in picks)
        raise IndexError(f"indices of shapes {shapes} cannot be broadcast together") from None
    return _core.points(
        x, [(each.axes.start, each.axes.stop, each.positions) for each in picks], place
    )


def write(x: Array, key: Any, values: Any) -> None:
    mask = key[0] if isinstance(key, tuple) and len(key) == 1 else key
    is_one_value = getattr(values, "size", 1) == 1 and not isinstance(values, list | tuple | range)
    if is_one_value and isinstance(mask, Array) and mask.dtype == bool and mask.shape == x.shape:
        _core.assign_where(x, mask.to_device(x.device), values)
    else:
        _core.scatter(x, flat_positions(x, key), values)


def flat_positions(x: Array, key: Any) -> Array:
    dtype = "int32" if x.size < 2**31 else "int64"
    verdicts: list[Array] = []
    return _unless_stray(read(_core.iota(x.shape, dtype, x.device), key, verdicts), verdicts)


def writable_positions(indices: Any, extent: int, device: Device, axis: int = 0) -> Array:
    verdicts: list[Array] = []
    return _unless_stray(checked(indices, extent, axis, device, verdicts), verdicts)


def _unless_stray(positions: Array, verdicts: list[Array]) -> Array:
    """With a stray index they are all -1, so that nothing is written."""
    for verdict in verdicts:
        positions = _core.where(_core.all(verdict).to_device(positions.device), positions, -1)
    return positions


def _is_positions(entry: Any) -> bool:
    return isinstance(entry, Array | np.ndarray) and entry.dtype.kind in "iu"


def _rows_named(x: Array, key: Any) -> tuple[Array, tuple[int, ...]]:
    """Flat positions among the first axes of x, and the shape of the others, which go whole."""
    entries = key if isinstance(key, tuple) else (key,)
    if not 0 < len(entries) <= x.ndim or not all(map(_is_positions, entries)):
        return flat_positions(x, key), ()
    verdicts: list[Array] = []
    positions = checked(entries[0], x.shape[0], 0, x.device, verdicts)
    for axis, entry in enumerate(entries[1:], 1):
        inner = checked(entry, x.shape[axis], axis, x.device, verdicts)
        try:
            positions = positions * x.shape[axis] + inner
        except ValueError as error:
            raise IndexError(f"the indices do not suit each other: {error}") from None
    return _unless_stray(positions, verdicts), x.shape[len(entries) :]


def combine_at(ufunc: str, x: Array, key: Any, values: Any) -> bool:
    """As `numpy.add.at`, or that of `minimum` or `maximum`.

    False, with nothing done, if each step would change the kind of type or order complex numbers.
    """
    given = values if type(values) is Array else asarray(values, device=x.device)
    is_weak_int = type(values) is int and x.dtype.kind == "u"
    if not (
        given.dtype == x.dtype or is_weak_int or np.can_cast(given.dtype, x.dtype, "same_kind")
    ):
        return False
    if x.dtype.kind == "c" and ufunc != "add":
        return False
    if given.dtype != x.dtype or given.device != x.device:
        given = asarray(given, dtype=x.dtype, device=x.device)
    positions, row = _rows_named(x, key)
    spread = broadcast_to(given, positions.shape + row)
    if spread.size == 0:
        return True
    terms = given if given.size == 1 else spread
    if not _core.combine_on_host(ufunc, x, positions, math.prod(row), terms):
        writes = _core.combined_writes(ufunc, x, positions, spread)
        _core.eval(*writes)
        _core.scatter(x, *writes)
    return True


def positions_for(
    indices: ArrayLike, extent: int, axis: int, mode: str, device: Device | None
) -> Any:
    """Integers, which `mode` has wrapped or clipped. With "raise" they have yet to be checked."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode is {mode!r}, but must be 'raise', 'wrap' or 'clip'")
    given = indices if isinstance(indices, Array | np.ndarray) else np.asarray(indices, "int64")
    if given.dtype.kind not in "biu":
        raise TypeError(f"the indices are {given.dtype}, but must be integers")
    if mode == "raise" and given.dtype.kind != "b":
        return given
    if extent == 0 and given.size > 0:
        raise IndexError(f"axis {axis} is empty, so it has no element to give")
    given = asarray(given, dtype="int64", device=device)
    if mode == "clip":
        return _core.minimum(_core.maximum(given, 0), extent - 1)
    return given % extent if mode == "wrap" else given


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: ArrayLike = None,
    mode: str = "raise",
) -> Array:
    """A copy of what lies at `indices` along an axis, or in the flattened array.

    `mode` says what becomes of an index that is outside: "raise", "wrap" or "clip".
    """
    x, axis = with_axis(as_array(a, device_of(indices)), axis)
    indices = positions_for(indices, x.shape[axis], axis, mode, x.device)
    if x.ndim == indices.ndim == 1 and mode == "raise" and out is None:
        return x[indices]
    positions = checked(indices, x.shape[axis], axis, x.device) if mode == "raise" else indices
    result: Array = delivered(_picked(x, [Pick(range(axis, axis + 1), positions)], axis)[()], out)
    return result


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    """From each line along `axis`, the elements that the matching line of `indices` names."""
    x, axis = with_axis(as_array(arr, device_of(indices)), axis)
    positions = checked(matching_lines(x, indices, axis), x.shape[axis], axis, x.device)
    return _core.laid_like(_core.gather(x, positions, axis), positions)


def matching_lines(x: Array, indices: ArrayLike, axis: int) -> Any:
    """Indices that stretch together with `x` on every other axis."""
    indices = as_indices(indices)
    if indices.ndim != x.ndim or any(
        each != axis and own != other and 1 not in (own, other)
        for each, (own, other) in enumerate(zip(x.shape, indices.shape, strict=True))
    ):
        error = ValueError if indices.ndim != x.ndim else IndexError
        raise error(f"indices has shape {indices.shape}, which does not suit {x.shape}")
    return indices


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> Array: ...
def where(
    condition: ArrayLike, x: ArrayLike = ..., y: ArrayLike = ..., /
) -> Array | tuple[Array, ...]:
    """`x` wherever the condition holds, and `y` elsewhere. With neither, it is `nonzero`."""
    if x is ... or y is ...:
        if x is not y:
            raise ValueError("one of x and y is given, but it must be both or neither")
        return nonzero(condition)
    result = _core.where(condition, x, y)
    # Unlike other element-wise functions, it never gives a scalar.
    return result if result.ndim > 0 else result[...]


def flatnonzero(a: ArrayLike) -> Array:
    """The positions in the flattened array of the elements that are not 0."""
    return _core.flat_nonzero(as_array(a))


def coordinates_of(flat: Array, shape: Sequence[int]) -> tuple[Array, ...]:
    """Of flat positions, in C's order."""
    coordinates = []
    for extent in reversed(shape[1:]):
        coordinates.append(_core.fmod(flat, extent))
        flat = flat // extent
    return (flat, *reversed(coordinates))


def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """For each axis, the coordinates along it of the elements that are not 0."""
    x = with_axes(a, 1, "a")
    return coordinates_of(_core.flat_nonzero(x), x.shape)


def argwhere(a: ArrayLike) -> Array:
    """A row of coordinates for each element that is not 0."""
    x = as_array(a)
    return stack(nonzero(x)).T if x.ndim > 0 else flatnonzero(x)[:, None][:, :0]
