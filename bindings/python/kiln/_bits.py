"""Flags to bytes and back."""

import operator

from kiln import _core
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._manipulation import moveaxis, with_axis, with_extent

__all__ = ["packbits", "unpackbits"]

# Words in which each byte has one bit set, from the first byte on.
_ONES, _RISING, _FALLING = 0x0101010101010101, 0x8040201008040201, 0x0102040810204080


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
    if x.size == 0:
        return _core.constant(with_extent(x.shape, axis, count), 0, "uint8", x.device)
    flags = _core.resized(_core.cast(x, bool), with_extent(x.shape, axis, 8 * count))
    words = moveaxis(flags, axis, -1).copy().view("uint64")
    # The product has each of a word's eight flags in its top byte.
    packed = words * (_RISING if is_big else _FALLING) >> 56
    return moveaxis(_core.cast(packed, "uint8"), -1, axis).copy()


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
    own_bits = _FALLING if _is_big(bitorder) else _RISING
    if x.size == 0:
        return _core.constant(with_extent(x.shape, axis, length), 0, "uint8", x.device)
    # Each byte of a word keeps one bit of its copy, and an addition carries that to its top.
    words = ((_core.cast(x, "uint64") * _ONES & own_bits) + 0x7F * _ONES) >> 7 & _ONES
    bits = moveaxis(words[..., None].view("uint8"), -1, axis + 1)
    line = _core.reshape(bits, with_extent(x.shape, axis, total))
    return _core.resized(line, with_extent(x.shape, axis, length))
