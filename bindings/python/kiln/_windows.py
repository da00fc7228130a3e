"""Tapers for spectra and filters. Each is symmetric, and 1 in the middle."""

import math

import kiln
from kiln import _core
from kiln._core import Array
from kiln._creation import arange, ones, plain

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]


def _span(count: float) -> Array:
    """Equal steps from -1 to 1. A lone point is in the middle."""
    count = plain(count)
    if count < 1:
        return ones(0)
    return arange(1.0 - count, count, 2) / (count - 1 or 1)


def bartlett(M: int) -> Array:
    """A triangle of `M` points, which is 0 at both ends."""
    return 1 - abs(_span(M))


def hanning(M: int) -> Array:
    """A raised cosine of `M` points, which is 0 at both ends."""
    return 0.5 + 0.5 * _core.cos(math.pi * _span(M))


def hamming(M: int) -> Array:
    """A raised cosine of `M` points, which is 0.08 at both ends."""
    return 0.54 + 0.46 * _core.cos(math.pi * _span(M))


def blackman(M: int) -> Array:
    """A taper of `M` points, from a cosine and its second harmonic."""
    cosine = _core.cos(math.pi * _span(M))
    return 0.34 + cosine * (0.5 + 0.16 * cosine)


def kaiser(M: int, beta: float) -> Array:
    """A taper of `M` points from the Bessel function I0. It narrows as `beta` grows."""
    span = _span(M)
    peak = _core.constant((), 1, span.dtype, span.device) * beta
    return kiln.i0(peak * _core.sqrt(1 - span * span)) / kiln.i0(peak)
