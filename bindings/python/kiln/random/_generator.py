"""NumPy's Generator."""

import operator
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from kiln import _core
from kiln._arguments import ArrayLike, as_array, delivered
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import DeviceLike, DTypeLike
from kiln.random._bit_generators import BitGenerator, Philox, Seed
from kiln.random._choices import Choices
from kiln.random._distributions import shared_out
from kiln.random._parameters import Drawn, Size, as_shape, count, refuse
from kiln.random._sampler import INT64, Sampler

__all__ = ["Generator", "default_rng"]


class Generator(Choices):
    """NumPy's methods, on Philox's stream, so its numbers are not NumPy's.

    It draws on a bit generator, or starts one from a seed. Arrays go to `device`, or else to their
    parameters' device or the default one.
    """

    __module__ = "kiln.random"

    def __init__(self, bit_generator: Seed = None, *, device: DeviceLike | None = None) -> None:
        if isinstance(bit_generator, Sampler):
            bit_generator = bit_generator._bit_generator
        is_ready = isinstance(bit_generator, BitGenerator)
        super().__init__(bit_generator if is_ready else Philox(bit_generator), device)

    @property
    def bit_generator(self) -> BitGenerator:
        """Its `state` saves and restores the place in the stream."""
        return self._bit_generator

    def spawn(self, n_children: int) -> list[Self]:
        """Independent generators. Each call gives new ones."""
        children = self._bit_generator.spawn(n_children)
        return [type(self)(child, device=self._device) for child in children]

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike = None,
        size: Size = None,
        dtype: DTypeLike = INT64,
        endpoint: bool = False,
    ) -> Drawn:
        """Each is exactly as likely, from `low` up to `high`, which counts only with `endpoint`."""
        return self._integers(low, high, size, dtype, endpoint)

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Any = None) -> Any:
        """Shuffles each line along the axis on its own, or without an axis all the elements."""
        x = as_array(x, _core.Device(self._device) if self._device is not None else None)
        lines = x.reshape(-1) if axis is None else x
        along = normalize_axis_index(axis or 0, lines.ndim)
        shuffled = _core.gather(lines, self._order(lines.shape, x.device, along), along)
        return delivered(shuffled.reshape(x.shape), out, "safe")

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Size = None, method: str = "marginals"
    ) -> Array:
        """How many of each colour are among `nsample` items, taken without replacement.

        Both of NumPy's methods give the same numbers here.
        """
        refuse(
            "method", repr(method), method not in ("marginals", "count"), "'marginals' or 'count'"
        )
        stock = count("colors", colors)
        refuse("colors", colors, np.ndim(stock) != 1, "a vector")
        refuse("colors", colors, stock.sum() >= 10**9, "under 10**9 in all")
        taken = operator.index(nsample)
        refuse("nsample", taken, (taken < 0) | (taken > stock.sum()), "from 0 to the sum of colors")
        totals = asarray(taken, device=self._device_among(stock))
        totals = _core.broadcast_to(totals, as_shape(size))
        return shared_out(
            totals,
            stock,
            lambda total, first, second: self._draw("hypergeometric", None, first, second, total),
        )


def default_rng(seed: Seed = None, *, device: DeviceLike | None = None) -> Generator:
    """A Generator from an int, several ints, a SeedSequence or a bit generator, or else afresh.

    One of Kiln's generators is given back as it is. One of NumPy's supplies a seed.
    """
    is_ready = isinstance(seed, Generator) and device is None
    return seed if is_ready else Generator(seed, device=device)
