"""The standard's stricter forms of the products, and chains of matrices."""

import functools
from collections.abc import Sequence

from numpy.linalg import LinAlgError

import kiln
from kiln import _core, _products
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array
from kiln._products import vecdot
from kiln._types import Axes, DTypeLike

__all__ = [
    "cross", "diagonal", "matmul", "matrix_transpose", "multi_dot", "outer", "tensordot", "trace",
    "vecdot",
]  # fmt: skip


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The same as `x1 @ x2`."""
    return _core.matmul(x1, x2)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    return kiln.matrix_transpose(as_array(x))


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A read-only view of each matrix's diagonal, or of the one `offset` places above it."""
    return kiln.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of each matrix's diagonal, or of the one `offset` places above it."""
    return _products.trace(x, offset, -2, -1, dtype)


def tensordot(x1: ArrayLike, x2: ArrayLike, /, *, axes: int | Sequence[Axes] = 2) -> Array:
    """The same as `kiln.tensordot`."""
    return _products.tensordot(x1, x2, axes)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix of each element of one vector times each of another."""
    x1, x2 = as_arrays(x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} must each have one axis")
    return _products.outer(x1, x2)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The vector products of the vectors of three components along `axis`."""
    x1, x2 = as_arrays(x1, x2)
    if x1.shape[axis] != 3 or x2.shape[axis] != 3:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} must both have 3 along axis {axis}")
    return _products.cross(x1, x2, axis=axis)


def multi_dot(arrays: Sequence[ArrayLike], *, out: Array | None = None) -> Array:
    """The product of a chain of matrices, in the order that takes the fewest multiplications.

    The first and the last may be vectors.
    """
    chain = as_arrays(*arrays)
    if len(chain) < 2:
        raise ValueError(f"arrays has {len(chain)} items, but must have at least two")
    if len(chain) == 2:
        return _products.dot(chain[0], chain[1], out)
    ends = (0, len(chain) - 1)
    if any(x.ndim != 2 and (x.ndim != 1 or at not in ends) for at, x in enumerate(chain)):
        raise LinAlgError(f"shapes {[x.shape for x in chain]} are not a chain of matrices")
    sides = [x.shape[0] for x in chain] + [chain[-1].shape[1] if chain[-1].ndim == 2 else 1]
    sides[0] = sides[0] if chain[0].ndim == 2 else 1

    @functools.cache
    def cost_and_cut(start: int, stop: int) -> tuple[int, int]:
        def cost(cut: int) -> int:
            halves = cost_and_cut(start, cut)[0] + cost_and_cut(cut, stop)[0]
            return halves + sides[start] * sides[cut] * sides[stop]

        return min(((cost(cut), cut) for cut in range(start + 1, stop)), default=(0, stop))

    def product(start: int, stop: int, out: Array | None = None) -> Array:
        if stop == start + 1:
            return chain[start]
        cut = cost_and_cut(start, stop)[1]
        return _products.dot(product(start, cut), product(cut, stop), out)

    return product(0, len(chain), out)
