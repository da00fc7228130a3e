"""Seeds and states. Every bit generator is Philox, whose whole state is a key and a counter."""

import copy
import operator
import os
from typing import Any, Self, TypeAlias

import numpy as np

from kiln import _core
from kiln._core import Array
from kiln._types import Axes

__all__ = ["MT19937", "PCG64", "PCG64DXSM", "SFC64", "BitGenerator", "Philox"]

# None, an int, a sequence of ints, a SeedSequence, or a generator of Kiln's or NumPy's.
Seed: TypeAlias = Any

_WORD = 2**64
# Odd, and near 2**64 over the golden ratio, so that its multiples lie far apart.
_JUMP = 0x9E3779B97F4A7C15


class BitGenerator:
    """A stream of random bits, which generators draw on."""

    def __init__(self, seed: Seed = None) -> None:
        self._stream = _core.Stream()
        self._restart(seed)

    def _restart(self, seed: Seed) -> None:
        if seed is None:
            seed = int.from_bytes(os.urandom(8))
        elif isinstance(seed, Array | np.generic):
            seed = seed.tolist()
        if not (isinstance(seed, int) and 0 <= seed < _WORD):
            seed = _sequence_of(seed)
        self._seed = seed
        # A small int is the key itself, whether or not a SeedSequence wraps it.
        plain = seed if isinstance(seed, int) or getattr(seed, "spawn_key", True) else seed.entropy
        if isinstance(plain, int | np.integer) and plain < _WORD:
            self._stream.seed, self._stream.counter = int(plain), 0
        else:
            self._stream.seed, self._stream.counter = seed.generate_state(2, np.uint64).tolist()

    @property
    def seed_seq(self) -> Any:
        """The SeedSequence that it started from, and spawns by."""
        self._seed = _sequence_of(self._seed)
        return self._seed

    @property
    def state(self) -> dict[str, Any]:
        """A dict of strings and ints. Setting it puts the stream back where it was."""
        place = {"key": self._stream.seed, "counter": self._stream.counter}
        return {"bit_generator": type(self).__name__, "state": place}

    @state.setter
    def state(self, value: dict[str, Any]) -> None:
        if not isinstance(value, dict):
            raise TypeError(f"state is a {type(value).__name__}, but must be a dict")
        try:
            key, counter = (int(value["state"][name]) for name in ("key", "counter"))
        except (KeyError, TypeError):
            raise ValueError("state must come from one of Kiln's generators") from None
        if not (0 <= key < _WORD and 0 <= counter < _WORD):
            raise ValueError(f"state has key {key} and counter {counter}, but each has 64 bits")
        self._stream.seed, self._stream.counter = key, counter

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._seed,), self.state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = state

    def spawn(self, n_children: int) -> list[Self]:
        """Independent streams. Each call gives new ones."""
        if n_children < 0:
            raise ValueError(f"n_children is {n_children}, but must not be negative")
        return [type(self)(child) for child in self.seed_seq.spawn(n_children)]

    def advance(self, delta: int) -> Self:
        """Skips as far as drawing `delta` numbers of one distribution would."""
        self._stream.counter = (self._stream.counter + operator.index(delta)) % _WORD
        return self

    def jumped(self, jumps: int = 1) -> Self:
        """A copy that is very far ahead."""
        return copy.copy(self).advance(operator.index(jumps) * _JUMP)

    def random_raw(self, size: Axes | None = None, output: bool = True) -> Any:
        """64 bits for each element. Without `output` they are only skipped."""
        if size is None:
            bits: int | Array = self._stream.below(0)
        else:
            bits = self._stream.sample("bits", size, np.uint64, None, ())
        return bits if output else None


def _sequence_of(seed: Seed) -> Any:
    if isinstance(seed, np.random.bit_generator.ISeedSequence):
        return seed
    if isinstance(seed, np.random.BitGenerator):
        seed = seed.random_raw(2)
    elif isinstance(seed, np.random.Generator | np.random.RandomState):
        seed = int.from_bytes(seed.bytes(16))
    elif isinstance(seed, list | tuple):
        seed = [each.tolist() if isinstance(each, Array) else each for each in seed]
    return np.random.SeedSequence(seed)


class Philox(BitGenerator):
    """Philox4x32-10. A `key` of 64 bits may stand in for the seed."""

    def __init__(self, seed: Seed = None, counter: int | None = None, key: Seed = None) -> None:
        if seed is not None and key is not None:
            raise ValueError("seed and key cannot both be given")
        super().__init__(seed if key is None else key)
        if counter is not None:
            if not 0 <= operator.index(counter) < _WORD:
                raise ValueError(f"counter is {counter}, but must be from 0 to 2**64 - 1")
            self._stream.counter = operator.index(counter)


class PCG64(BitGenerator):
    """Philox's stream, under the name of NumPy's default."""


class PCG64DXSM(BitGenerator):
    """Philox's stream, under another of NumPy's names."""


class MT19937(BitGenerator):
    """Philox's stream, under the name of NumPy's older default."""


class SFC64(BitGenerator):
    """Philox's stream, under another of NumPy's names."""
