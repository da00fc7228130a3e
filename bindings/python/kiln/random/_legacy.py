"""NumPy's older interface, on the same streams."""

from typing import Any

import numpy as np

from kiln._arguments import ArrayLike
from kiln._types import DeviceLike, DTypeLike
from kiln.random._bit_generators import BitGenerator, Philox, Seed
from kiln.random._choices import Choices
from kiln.random._parameters import Drawn, Size

__all__ = ["RandomState"]


class RandomState(Choices):
    """NumPy's older generator. A seed gives the stream that `default_rng` does, and not NumPy's."""

    __module__ = "kiln.random"
    _needs_order = False

    def __init__(self, seed: Seed = None, *, device: DeviceLike | None = None) -> None:
        super().__init__(seed if isinstance(seed, BitGenerator) else Philox(seed), device)

    def seed(self, seed: Seed = None) -> None:
        """Starts the stream again, from this seed or else from a fresh one."""
        self._bit_generator._restart(seed)

    def get_state(self, legacy: bool = True) -> Any:
        """The place in the stream, for `set_state`: a tuple laid out as NumPy's, or else a dict."""
        state = self._bit_generator.state
        if not legacy:
            return state
        return state["bit_generator"], np.array([*state["state"].values()], np.uint64), 0, 0, 0.0

    def set_state(self, state: Any) -> None:
        """Goes back to where `get_state` was called."""
        if isinstance(state, tuple | list):
            words = np.asarray(state[1], np.uint64).tolist()
            if len(words) != 2:
                raise ValueError("state must come from one of Kiln's generators")
            state = {"state": {"key": words[0], "counter": words[1]}}
        self._bit_generator.state = state

    random_sample = Choices.random

    def rand(self, *args: int) -> Drawn:
        """Floats from 0 up to 1, in an array with these extents."""
        return self._draw("uniform", args) if args else self._stream.number("uniform")

    def randn(self, *args: int) -> Drawn:
        """Standard normals, in an array with these extents."""
        return self._draw("normal", args) if args else self._stream.number("normal")

    def randint(
        self, low: ArrayLike, high: ArrayLike = None, size: Size = None, dtype: DTypeLike = int
    ) -> Drawn:
        """Integers from `low` up to, but not including, `high`, or else from 0 up to `low`."""
        return self._integers(low, high, size, dtype, False)

    def random_integers(self, low: ArrayLike, high: ArrayLike = None, size: Size = None) -> Drawn:
        """Integers from `low` to `high`, or else from 1 to `low`. Both ends count."""
        low, high = (1, low) if high is None else (low, high)
        return self._integers(low, high, size, int, True)

    def tomaxint(self, size: Size = None) -> Drawn:
        """Integers from 0 to the greatest int64."""
        return self._integers(0, 2**63, size, int, False)
