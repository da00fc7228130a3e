"""The same arrays for either library, each made when it is first used."""

import importlib
import math
import zlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

Recipe = Callable[[np.random.Generator, "Inputs"], Any]


def _with_gaps(values: Any, random: np.random.Generator) -> Any:
    return np.where(random.random(values.shape) < 0.05, np.nan, values)


def _complex(shape: Any, random: np.random.Generator) -> Any:
    return random.normal(size=shape) + 1j * random.normal(size=shape)


def _dominant(side: int, random: np.random.Generator) -> Any:
    return random.normal(size=(side, side)) + 3 * math.sqrt(side) * np.eye(side)


def _definite(side: int, random: np.random.Generator) -> Any:
    matrix = _dominant(side, random)
    return (matrix + matrix.T) / 2


_RECIPES: dict[str, Recipe] = {
    # Vectors of `size` elements.
    "x": lambda random, the: random.normal(size=the.size),
    "y": lambda random, the: random.normal(size=the.size),
    "positive": lambda random, the: random.uniform(0.5, 4, the.size),
    "unit": lambda random, the: random.random(the.size),
    "gaps": lambda random, the: _with_gaps(random.normal(size=the.size), random),
    "sorted": lambda random, the: np.sort(random.normal(size=the.size)),
    "complex": lambda random, the: _complex(the.size, random),
    "integers": lambda random, the: random.integers(0, the.side, the.size),
    "divisors": lambda random, the: random.integers(1, 8, the.size),
    "bytes": lambda random, the: random.integers(0, 256, the.size, np.uint8),
    "indices": lambda random, the: random.integers(0, the.size, the.size),
    "permutation": lambda random, the: random.permutation(the.size),
    "mask": lambda random, the: random.random(the.size) < 0.5,
    # Of `side` elements.
    "short": lambda random, the: random.normal(size=the.side),
    # Of `side` by `side`.
    "matrix": lambda random, the: random.normal(size=(the.side, the.side)),
    "other_matrix": lambda random, the: random.normal(size=(the.side, the.side)),
    "matrix_with_gaps": lambda random, the: _with_gaps(random.normal(size=the.shape), random),
    "complex_matrix": lambda random, the: _complex(the.shape, random),
    "square": lambda random, the: _dominant(the.side, random),
    "definite": lambda random, the: _definite(the.side, random),
    "image": lambda random, the: random.random(the.shape),
    "binary_image": lambda random, the: random.random(the.shape) < 0.5,
    # Of about `size` elements in all.
    "points": lambda random, the: random.normal(size=(the.size // 3, 3)),
    "cube": lambda random, the: random.normal(size=(round(the.size ** (1 / 3)),) * 3),
}


class Inputs:
    """Its attributes are the arrays of `_RECIPES`. Each call has its own, and may change them."""

    def __init__(self, library: ModuleType, side: int) -> None:
        self.library = library
        self.side: int = side
        self.size: int = side * side
        self.shape: tuple[int, int] = (side, side)

    @property
    def scipy(self) -> Any:
        """SciPy, or Kiln's namespace for it."""
        return importlib.import_module("scipy" if self.library is np else "kiln.scipy")

    def made(self, name: str, recipe: Callable[[np.random.Generator], Any]) -> Any:
        """An input of a call's own. If the recipe gives one of NumPy's arrays, it is converted."""
        if name not in vars(self):
            value = recipe(np.random.default_rng(zlib.crc32(name.encode())))
            is_array = isinstance(value, np.ndarray)
            vars(self)[name] = self.library.asarray(value) if is_array else value
        return vars(self)[name]

    def __getattr__(self, name: str) -> Any:
        if name not in _RECIPES:
            raise AttributeError(f"there is no input called {name}")
        return self.made(name, lambda random: _RECIPES[name](random, self))
