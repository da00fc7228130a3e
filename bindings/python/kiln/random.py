"""Random arrays. They are lazy and fuse, and a seed gives the same stream on every device."""

import operator
import secrets

from kiln import _core
from kiln._core import Array
from kiln._types import Axes, DeviceLike, DTypeLike, default_dtype, dtype_of, int64, uint64

__all__ = ["Generator", "default_rng"]


class Generator:
    """Philox. Its methods are named as NumPy's, but its numbers are not the same."""

    def __init__(self, seed: int | None = None, *, device: DeviceLike | None = None) -> None:
        seed = secrets.randbits(64) if seed is None else operator.index(seed)
        if not 0 <= seed < 2**64:
            raise ValueError(f"seed is {seed}, but must be from 0 to 2**64 - 1")
        self._engine = _core.Philox(seed)
        self._device = device

    def _floats(self, is_normal: bool, size: Axes, dtype: DTypeLike | None) -> Array:
        dtype = default_dtype("f", self._device) if dtype is None else dtype_of(dtype)
        if dtype.kind != "f":
            raise TypeError(f"dtype is {dtype}, but must be real and floating")
        return self._engine.draw(is_normal, size, dtype, self._device)

    def random(self, size: Axes = (), dtype: DTypeLike | None = None) -> Array:
        """From 0 up to, but not including, 1."""
        floats = self._floats(False, size, dtype)
        return _core.where(floats < 1, floats, 0)

    def uniform(
        self, low: float = 0, high: float = 1, size: Axes = (), dtype: DTypeLike | None = None
    ) -> Array:
        return low + (high - low) * self.random(size, dtype)

    def standard_normal(self, size: Axes = (), dtype: DTypeLike | None = None) -> Array:
        return self._floats(True, size, dtype)

    def normal(
        self, loc: float = 0, scale: float = 1, size: Axes = (), dtype: DTypeLike | None = None
    ) -> Array:
        return loc + scale * self.standard_normal(size, dtype)

    def integers(
        self, low: int, high: int | None = None, size: Axes = (), dtype: DTypeLike = int64
    ) -> Array:
        """Up to, but not including, `high`. The bias is at most the range over 2**64."""
        low, high = map(operator.index, (0, low) if high is None else (low, high))
        if not 0 < high - low < 2**64:
            raise ValueError(f"no integers can be drawn from {low} up to {high}")
        for end in (low, high - 1):
            _core.constant((), end, dtype, self._device)
        bits = self._engine.draw(False, size, uint64, self._device)
        return _core.cast(bits % (high - low) + low % 2**64, dtype)

    def permutation(self, count: int) -> Array:
        return _core.sorted(self._engine.draw(False, count, uint64, self._device), 0, False, True)


default_rng = Generator
