"""Diagonals and triangles of matrices, and the indices that name them."""

import operator
from collections.abc import Callable

from numpy.lib.array_utils import normalize_axis_tuple

from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array, Device
from kiln._creation import arange, diagonal_numbers, ones
from kiln._indexing import nonzero
from kiln._manipulation import moveaxis, repeated_positions, with_axes
from kiln._types import kind_of

__all__ = [
    "diag", "diag_indices", "diag_indices_from", "diagflat", "diagonal", "mask_indices",
    "tril_indices", "tril_indices_from", "triu_indices", "triu_indices_from", "vander",
]  # fmt: skip


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of the diagonal `offset` above the main one, as a new last axis."""
    x, offset = with_axes(a, 2, "a"), operator.index(offset)
    if (axes := normalize_axis_tuple((axis1, axis2), x.ndim)) != (x.ndim - 2, x.ndim - 1):
        x = moveaxis(x, axes, (-2, -1))
    rows, columns = x.shape[-2:]
    length = max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)
    return _core.diagonal(x, offset if length > 0 else 0, length)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """Diagonal `k` of a matrix, or the square matrix that has a vector there and 0 elsewhere."""
    x, k = as_array(v), operator.index(k)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"v has shape {x.shape}, but must be a vector or a matrix")
    side = x.size + abs(k)
    if x.size == 0:
        return _core.constant((side, side), 0, x.dtype, x.device)
    line = _core.resized(x, (side,))
    is_on = diagonal_numbers(side, side, x.device) == k
    return _core.where(is_on, line[:, None] if k > 0 else line, False)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """The square matrix that has all the elements of `v` on diagonal `k`, and 0 elsewhere."""
    return diag(_core.reshape(as_array(v), -1), k)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """A row for each element, of its first `N` powers. They fall, unless `increasing`."""
    x = as_array(x)
    if x.ndim != 1:
        raise ValueError(f"x has shape {x.shape}, but must be a vector")
    count = x.size if N is None else operator.index(N)
    exponents = _core.iota(count, "int64", x.device)
    exponents = exponents if increasing else count - 1 - exponents
    # Repeated squaring fuses, and is exact for integers.
    has_wide_floats = kind_of(x.dtype) not in "fc" or x.device.has_doubles
    square = (x * _core.constant((), 1, "int64" if has_wide_floats else bool, x.device))[:, None]
    powers = _core.constant((x.size, count), 1, square.dtype, x.device)
    for bit in range(max(count - 1, 0).bit_length()):
        powers = _core.where(exponents >> bit & 1 == 1, powers * square, powers)
        square = square * square
    return powers


def side_of(x: Array, name: str) -> int:
    """Of a square, a cube or the like."""
    if len(set(with_axes(x, 2, name).shape)) > 1:
        raise ValueError(f"{name} has shape {x.shape}, but its axes must be equally long")
    return x.shape[0]


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The key that picks the `n` elements whose `ndim` coordinates are all equal."""
    return (arange(n),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """The key for the main diagonal of an array whose axes are equally long."""
    x = as_array(arr)
    return (arange(side_of(x, "arr"), device=x.device),) * x.ndim


def mask_indices(
    n: int, mask_func: Callable[[Array, int], ArrayLike], k: int = 0
) -> tuple[Array, ...]:
    """The rows and columns of an `n` by `n` matrix that a function such as `triu` keeps."""
    return nonzero(mask_func(ones((n, n), "int64"), k))


def _triangle(
    rows: int, columns: int | None, k: int, is_lower: bool, device: Device | None = None
) -> tuple[Array, ...]:
    columns = rows if columns is None else columns
    bounds = (arange(rows, device=device) + (k + 1 if is_lower else k)).clip(0, columns)
    lengths, stops = (bounds, bounds) if is_lower else (columns - bounds, columns)
    own_rows = repeated_positions(lengths).eval()
    lags = _core.gather(lengths.cumsum() - stops, own_rows, 0)
    return own_rows, arange(own_rows.size, device=device) - lags


def _triangle_of(arr: ArrayLike, k: int, is_lower: bool) -> tuple[Array, ...]:
    x = as_array(arr)
    if x.ndim != 2:
        raise ValueError(f"arr has shape {x.shape}, but must be a matrix")
    return _triangle(x.shape[0], x.shape[1], k, is_lower, x.device)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns of the elements of an `n` by `m` matrix, up to diagonal `k`."""
    return _triangle(n, m, k, True)


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns of the elements of an `n` by `m` matrix, from diagonal `k` up."""
    return _triangle(n, m, k, False)


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """As `tril_indices`, for a matrix of this one's shape."""
    return _triangle_of(arr, k, True)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """As `triu_indices`, for a matrix of this one's shape."""
    return _triangle_of(arr, k, False)
