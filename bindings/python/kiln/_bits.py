"""Flags to bytes and back."""

import operator

from kiln import _core
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._manipulation import along, with_axis, with_extent

__all__ = ["packbits", "unpackbits"]


def _is_big(bitorder: str) -> bool:
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder is {bitorder!r}, but must be 'big' or 'little'")
    return bitorder == "big"


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """A byte for each eight elements along an axis, with a bit set for each that is not 0."""
    x, axis = with_axis(a, axis)
    if x.dtype.kind not in "biu":
        raise TypeError(f"a is {x.dtype}, but must be integers or bool")
    count, is_big = -(-x.shape[axis] // 8), _is_big(bitorder)
    packed = _core.constant(with_extent(x.shape, axis, count), 0, "uint8", x.device)
    if x.size == 0:
        return packed
    bits = _core.resized(_core.cast(x != 0, "uint8"), with_extent(x.shape, axis, 8 * count))
    for place in range(8):
        packed = packed | bits[along(axis, slice(place, None, 8))] << (
            7 - place if is_big else place
        )
    return packed


def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """The bits of each byte along an axis. `count` keeps so many, or drops them if negative."""
    x, axis = with_axis(a, axis)
    if x.dtype != "uint8":
        raise TypeError(f"a is {x.dtype}, but must be uint8")
    total = 8 * x.shape[axis]
    length = total if count is None else operator.index(count) + (total if count < 0 else 0)
    if length < 0:
        raise ValueError(f"count is {count}, but there are only {total} bits")
    places = _core.iota((8, *[1] * (x.ndim - 1 - axis)), "uint8", x.device)
    bits = x[along(axis + 1, None)] >> (7 - places if _is_big(bitorder) else places) & 1
    if x.size == 0:
        return _core.constant(with_extent(x.shape, axis, length), 0, "uint8", x.device)
    line = _core.reshape(bits, with_extent(x.shape, axis, total))
    return _core.resized(line, with_extent(x.shape, axis, length))
