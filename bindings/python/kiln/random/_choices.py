"""Choosing and shuffling. What Kiln cannot hold, such as strings, is picked from on the host."""

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import kiln
from kiln import _core
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import DeviceLike, finfo, fitted, is_supported, kind_of
from kiln.random._distributions import Distributions
from kiln.random._parameters import Drawn, Size, anywhere, as_shape, between, refuse

_POSITIONS = np.dtype(np.int64)
# Up to this many, sorting them all is as quick as any other way to choose a few.
_SHORT = 1024
# Past this many random keys, two are likely to differ only in the bits that a position needs.
_MOST_PACKED = 2**21


def elements_of(x: ArrayLike) -> Any:
    """One of Kiln's arrays, or else one of NumPy's."""
    if isinstance(x, list | tuple) and any(type(each) is Array for each in x[:1]):
        return asarray(x)
    return x if type(x) is Array else np.asarray(x)


def _taken(elements: Any, positions: int | Array, axis: int, device: DeviceLike | None) -> Any:
    if not is_supported(elements.dtype):
        return np.take(elements, np.asarray(positions), axis)
    if isinstance(positions, int):
        picked = elements[*[slice(None)] * axis, positions]
        return _placed(picked, device)[()].copy()
    line = positions.reshape([-1 if own == axis else 1 for own in range(elements.ndim)])
    shape = (*elements.shape[:axis], *positions.shape, *elements.shape[axis + 1 :])
    if math.prod(shape) == 0:
        return _core.allocate(shape, fitted(elements.dtype, positions.device), positions.device)
    return _core.gather(_placed(elements, positions.device), line, axis).reshape(shape)


def _placed(elements: Any, device: DeviceLike | None) -> Array:
    return asarray(elements, dtype=fitted(elements.dtype, device), device=device)


def _packed_order(keys: Array, axis: int, count: int) -> Array | None:
    """Sorts keys whose low bits have become their positions. None if that leaves two tied.

    The CPU does this in half of the time that it takes to carry the positions beside them.
    """
    length = keys.shape[axis]
    low = 2 ** length.bit_length() - 1
    lines = keys.swapaxes(axis, -1)
    packed = (lines | low) - low + _core.iota(length, np.uint64, keys.device)
    if count < 0.75 * length:
        packed = _core.partitioned(packed, -1, [count], False)[..., : count + 1]
    packed = _core.sorted(packed, -1, False, False)
    if ((packed[..., 1:] ^ packed[..., :-1]) <= low).any():
        return None
    return _core.cast(packed[..., :count] & low, _POSITIONS).swapaxes(axis, -1)


class Choices(Distributions):
    def _order(
        self, shape: Any, device: DeviceLike | None, axis: int = 0, count: int | None = None
    ) -> Array:
        """The positions that sort random keys along an axis, or the first `count` of a vector's."""
        keys = self._stream.sample("bits", shape, np.uint64, device, ())
        if keys.size > _SHORT and keys.shape[axis] <= _MOST_PACKED and keys.device.backend == "cpu":
            order = _packed_order(keys, axis, count or keys.shape[axis])
            if order is not None:
                return order
        order = _core.sorted(keys, axis, False, True)
        return order if count is None else order[:count].copy()

    def _distinct(self, population: int, count: int, device: DeviceLike | None) -> Array:
        if population <= max(4 * count, _SHORT):
            return self._order(population, device, 0, count)
        # At least 3 draws in 4 are new, so the chance that these hold too few is under 1e-30.
        length = 2 * count + 64
        draws = self._stream.sample("below", length, np.uint64, device, (population,)).eval()
        order = _core.sorted(draws, 0, False, True)
        ascending = _core.gather(draws, order, 0)
        ranks = _core.join([order[:1], order[1:] + length * (ascending[1:] == ascending[:-1])], 0)
        firsts = _core.sorted(ranks, 0, False, False)[:count]
        return _core.cast(_core.gather(draws, firsts, 0), _POSITIONS)

    def _weighted(self, p: ArrayLike, population: int, size: Size, replace: bool, a: Any) -> Drawn:
        p = _core.stop_gradient(p) if type(p) is Array else p
        chances = between("p", p, 0, math.inf, "at least 0")
        if np.shape(chances) != (population,):
            raise ValueError(
                f"p has shape {np.shape(chances)}, but a has {population} to choose from"
            )
        has_floats = hasattr(p, "dtype") and kind_of(p.dtype) == "f"
        slack = finfo(p.dtype if has_floats and p.dtype.itemsize < 8 else float).eps ** 0.5
        if anywhere(abs(chances.sum() - 1) > slack):
            raise ValueError(f"p adds up to {float(chances.sum())}, but must add up to 1")
        if size is None:
            totals = chances.cumsum()
            return int(totals.searchsorted(self.random() * totals[-1], "right"))
        shape = as_shape(size)
        count = math.prod(shape)
        if not replace and anywhere((chances > 0).sum() < count):
            raise ValueError(f"size is {size}, but fewer of p than that are above 0")
        chances = self._floats(chances, a)
        if replace or count == 0:
            totals = chances.cumsum()
            fractions = self._stream.sample("uniform", shape, totals.dtype, totals.device, ())
            return kiln.searchsorted(totals / totals[-1], fractions, side="right")
        # In a race of exponential waits, each comes next with a chance in proportion to its rate.
        waits = self._stream.sample("exponential", population, chances.dtype, chances.device, ())
        times = (_core.log(waits) - _core.log(chances)).eval()
        firsts = _core.partitioned(times, 0, [count - 1], True)[:count]
        order = _core.sorted(_core.gather(times, firsts, 0), 0, False, True)
        return _core.gather(firsts, order, 0).reshape(shape)

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Drawn:
        """Picks from `a` along an axis, or from `arange(a)`, evenly or with the chances `p`.

        Picks without replacement come in a random order, whatever `shuffle` is.
        """
        elements, device = elements_of(a), self._device_among(a, p)
        if elements.ndim == 0:
            refuse("a", a, elements.dtype.kind not in "biu", "an integer or a sequence")
            population = int(elements)
        else:
            axis = normalize_axis_index(axis, elements.ndim)
            population = elements.shape[axis]
        shape = as_shape(size)
        count = math.prod(shape)
        refuse("size", size, min(shape, default=0) < 0, "at least 0")
        refuse("a", a, population <= 0 < count, "positive, or not empty")
        if not replace and count > max(population, 0):
            raise ValueError(f"size is {size}, but a has only {population}, and replace is False")
        if p is not None:
            positions = self._weighted(p, population, size, replace, a)
        elif size is None:
            positions = self._stream.below(population)
        elif replace or count == 0:
            bound = (max(population, 1),)
            positions = _core.cast(
                self._stream.sample("below", shape, np.uint64, device, bound), _POSITIONS
            )
        else:
            positions = self._distinct(population, count, device).reshape(shape)
        return positions if elements.ndim == 0 else _taken(elements, positions, axis, device)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Any:
        """A copy of `x`, shuffled along the axis. An integer stands for `arange(x)`."""
        elements, device = elements_of(x), self._device_among(x)
        if elements.ndim == 0 and elements.dtype.kind in "iu":
            return self._order(max(operator.index(x), 0), device)
        axis = normalize_axis_index(axis, elements.ndim)
        return _taken(elements, self._order(elements.shape[axis], device), axis, device)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Shuffles an array along an axis, or a list, in place."""
        if type(x) is Array and x.ndim > 0:
            x[...] = self.permutation(x, axis)
        elif isinstance(x, np.ndarray) and x.ndim > 0:
            axis = normalize_axis_index(axis, x.ndim)
            x[...] = np.take(x, np.asarray(self._order(x.shape[axis], "cpu")), axis)
        elif axis != 0:
            raise NotImplementedError(f"axis is {axis}, but a {type(x).__name__} has only axis 0")
        else:
            for place, item in enumerate([x[old] for old in self._order(len(x), "cpu").tolist()]):
                x[place] = item
