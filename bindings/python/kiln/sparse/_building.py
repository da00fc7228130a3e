"""Sparse matrices from diagonals, and from other matrices."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array
from kiln._types import Axes, DTypeLike, as_floats, default_dtype, widened
from kiln.sparse._arithmetic import Arithmetic
from kiln.sparse._formats import coo_array, coo_matrix, csr_array, csr_matrix
from kiln.sparse._storage import Shape, to_shape

__all__ = [
    "block_array", "block_diag", "bmat", "dia_array", "dia_matrix", "diags", "diags_array", "eye",
    "eye_array", "find", "hstack", "identity", "kron", "kronsum", "spdiags", "tril", "triu",
    "vstack",
]  # fmt: skip


def _from_diagonals(lines: list[Array], offsets: list[int], shape: Shape) -> csr_array:
    """Element j of a line is in column j. Zeros, and what is outside the matrix, are left out."""
    if len(lines) != len(offsets) or len(set(offsets)) < len(offsets):
        raise ValueError(
            f"offsets is {offsets}, but needs a different one for each of {len(lines)}"
        )
    if not lines or 0 in shape:
        return csr_array(shape, dtype=lines[0].dtype if lines else None)
    device, (rows, columns) = lines[0].device, shape

    def by_row(k: int) -> Array:
        line = lines[offsets.index(k)][max(k, 0) : columns]
        zeros = _core.constant(rows, 0, line.dtype, device)
        return _core.join([zeros[: max(-k, 0)], line, zeros], 0)[:rows]

    steps = sorted(k for k in offsets if -rows < k < columns)
    if not steps:
        return csr_array(shape, dtype=lines[0].dtype, device=device)
    parts = list(map(by_row, steps))
    table = _core.allocate((rows, len(steps)), widened(lines[0].dtype), device)
    for place, part in enumerate(parts):
        table[:, place] = part
    kept = kiln.flatnonzero(table)
    starts = kiln.cumulative_sum(kiln.count_nonzero(table, 1), dtype="int32", include_initial=True)
    places = _core.iota((rows, 1), "int32", device) + as_array(np.array(steps, "int32"), device)
    values, indices = (_core.gather(x.ravel(), kept, 0) for x in (table, places))
    return csr_array._of(
        "csr", _core.sparse_from_sorted_rows(columns, values, starts, indices), shape
    )


class dia_array(csr_array):
    """CSR under another name, which `(data, offsets)` also makes, as for `spdiags`."""

    @classmethod
    def _from_tuple(cls, parts: Any, shape: Shape | None, dtype: Any, device: Any) -> Any:
        if len(parts) != 2 or np.ndim(parts[0]) == 0:
            return super()._from_tuple(parts, shape, dtype, device)
        if shape is None:
            raise ValueError("the diagonals are given, so shape must be too")
        return spdiags(kiln.asarray(parts[0], dtype=dtype, device=device), parts[1], shape)


class dia_matrix(dia_array, csr_matrix):
    """A `dia_array` with the operators of a `csr_matrix`."""


def diags_array(
    diagonals: ArrayLike,
    /,
    *,
    offsets: Axes = 0,
    shape: Shape | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = None,
) -> Arithmetic:
    """The matrix with each of `diagonals` so many places above the main one. A number fills its
    diagonal. By default the shape is the square that the first fits, and the values are floats.
    """
    if np.ndim(offsets) == 0:
        diagonals = [kiln.squeeze(diagonals) if np.ndim(diagonals) == 2 else diagonals]
    lines = [kiln.atleast_1d(x) for x in as_arrays(*diagonals)]
    steps = [operator.index(k) for k in np.atleast_1d(offsets)]
    if len(lines) != len(steps):
        raise ValueError(f"there are {len(lines)} diagonals, but {len(steps)} offsets")
    rows, columns = to_shape((len(lines[0]) + abs(steps[0]),) * 2 if shape is None else shape)
    dtype = kiln.result_type(*map(as_floats, lines)) if dtype is None else dtype

    def by_column(line: Array, k: int) -> Array:
        length = min(rows + min(k, 0), columns - max(k, 0))
        if length < 0 or line.ndim > 1 or (len(line) != 1 and len(line) < length):
            raise ValueError(f"shape {line.shape} does not fit diagonal {k} of {(rows, columns)}")
        before = _core.constant(max(k, 0), 0, dtype, line.device)
        return _core.join([before, _core.broadcast_to(line[:length].astype(dtype), length)], 0)

    return _from_diagonals(list(map(by_column, lines, steps)), steps, (rows, columns)).asformat(
        format
    )


def diags(
    diagonals: ArrayLike,
    offsets: Axes = 0,
    shape: Shape | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = None,
) -> Arithmetic:
    """`diags_array`, as one of the older matrices."""
    array = diags_array(diagonals, offsets=offsets, shape=shape, dtype=dtype)
    return csr_matrix(array).asformat(format)


def spdiags(
    data: ArrayLike, diags: Axes, m: Any = None, n: int | None = None, format: str | None = None
) -> Arithmetic:
    """The `m` by `n` matrix whose diagonal `diags[k]` has `data[k, j]` in column j."""
    lines = kiln.atleast_2d(as_array(data))
    shape = to_shape((lines.shape[1],) * 2 if m is None else m if n is None else (m, n))
    offsets = [operator.index(k) for k in np.atleast_1d(diags)]
    return csr_matrix(_from_diagonals(list(lines), offsets, shape)).asformat(format)


def eye_array(
    m: int, n: int | None = None, *, k: int = 0, dtype: DTypeLike = float, format: str | None = None
) -> Arithmetic:
    """The `m` by `n` matrix with ones `k` places above the main diagonal."""
    shape = to_shape((m, m if n is None else n))
    ones = _core.constant(shape[1], 1, default_dtype("f", None) if dtype is float else dtype, None)
    return _from_diagonals([ones], [k], shape).asformat(format)


def eye(
    m: int, n: int | None = None, k: int = 0, dtype: DTypeLike = float, format: str | None = None
) -> Arithmetic:
    """`eye_array`, as one of the older matrices."""
    return csr_matrix(eye_array(m, n, k=k, dtype=dtype)).asformat(format)


def identity(n: int, dtype: DTypeLike = float, format: str | None = None) -> Arithmetic:
    """The square `eye`."""
    return eye(n, dtype=dtype, format=format)


def _as_lists(*operands: Any) -> list[coo_array]:
    """They are of the older kind unless one is a sparse array."""
    sparse = [x for x in operands if hasattr(x, "tocoo")]
    are_arrays = any(type(x).__name__.endswith("_array") for x in sparse)
    device = next((x.device for x in operands if isinstance(x, Arithmetic | Array)), None)
    lists = [
        coo_matrix(as_array(x, device) if isinstance(x, tuple) else x, device=device)
        for x in operands
    ]
    return [coo_array(x) if are_arrays else x for x in lists]


def kron(A: Any, B: Any, format: str | None = None) -> Arithmetic:
    """The Kronecker product: a block for each element of `A`, which is that element times `B`."""
    a, b = _as_lists(A, B)
    shape = to_shape((a.shape[0] * b.shape[0], a.shape[1] * b.shape[1]))
    places = [
        (i[:, None] * n + j).ravel() for i, n, j in zip(a.coords, b.shape, b.coords, strict=True)
    ]
    return type(a)(((a.data[:, None] * b.data).ravel(), places), shape).asformat(format)


def kronsum(A: Any, B: Any, format: str | None = None) -> Arithmetic:
    """`kron(I, A) + kron(B, I)` for square matrices, as builds a Laplacian from those of lines."""
    a, b = _as_lists(A, B)
    if any(x.shape[0] != x.shape[1] for x in (a, b)):
        raise ValueError(f"shapes {a.shape} and {b.shape} must both be square")
    total: Arithmetic = kron(b._identity(), a) + kron(b, a._identity())
    return total.asformat(format)


def _placed(
    blocks: list[coo_array], corners: list[Shape], shape: Shape, dtype: DTypeLike | None
) -> coo_array:
    values = _core.join([x.data for x in blocks], 0)
    places = [
        _core.join([x.coords[axis] + at[axis] for x, at in zip(blocks, corners, strict=True)], 0)
        for axis in (0, 1)
    ]
    return type(blocks[0])((values, places), shape, dtype)


def block_array(
    blocks: Sequence[Sequence[Any]], *, format: str | None = None, dtype: DTypeLike | None = None
) -> Arithmetic:
    """The matrix that is made of these rows of blocks, where None stands for zeros."""
    return coo_array(bmat(blocks, None, dtype)).asformat(format)


def bmat(
    blocks: Sequence[Sequence[Any]], format: str | None = None, dtype: DTypeLike | None = None
) -> Arithmetic:
    """`block_array`, as one of the older matrices unless a block is a sparse array."""
    cells = [(i, j) for i, row in enumerate(blocks) for j, x in enumerate(row) if x is not None]
    if not cells or len(set(map(len, blocks))) != 1:
        raise ValueError(f"the rows have {list(map(len, blocks))} blocks, but need as many each")
    parts = _as_lists(*(blocks[i][j] for i, j in cells))
    starts = []
    for axis, count in enumerate((len(blocks), len(blocks[0]))):
        extents: dict[int, int] = {}
        for cell, x in zip(cells, parts, strict=True):
            if extents.setdefault(cell[axis], x.shape[axis]) != x.shape[axis]:
                raise ValueError(f"block {cell} has shape {x.shape}, unlike its neighbours")
        starts.append([0, *itertools.accumulate(extents.get(at, 0) for at in range(count))])
    corners = [(starts[0][i], starts[1][j]) for i, j in cells]
    return _placed(parts, corners, (starts[0][-1], starts[1][-1]), dtype).asformat(format)


def _common_format(blocks: Sequence[Any]) -> str | None:
    formats = {getattr(x, "format", None) for x in blocks}
    return formats.pop() if formats in ({"csr"}, {"csc"}) else None


def hstack(
    blocks: Sequence[Any], format: str | None = None, dtype: DTypeLike | None = None
) -> Arithmetic:
    """The matrices side by side."""
    return bmat([blocks], format or _common_format(blocks), dtype)


def vstack(
    blocks: Sequence[Any], format: str | None = None, dtype: DTypeLike | None = None
) -> Arithmetic:
    """The matrices one below another."""
    return bmat([[x] for x in blocks], format or _common_format(blocks), dtype)


def block_diag(
    mats: Sequence[Any], format: str | None = None, dtype: DTypeLike | None = None
) -> Arithmetic:
    """The matrix with these blocks along its diagonal."""
    parts = _as_lists(*mats)
    ends = np.cumsum([(0, 0), *(x.shape for x in parts)], axis=0).tolist()
    return _placed(parts, ends[:-1], ends[-1], dtype).asformat(format)


def tril(A: Any, k: int = 0, format: str | None = None) -> Arithmetic:
    """The entries on and below the diagonal `k` places above the main one."""
    (a,) = _as_lists(A)
    return a._only(a.col - a.row <= k).asformat(format)


def triu(A: Any, k: int = 0, format: str | None = None) -> Arithmetic:
    """The entries on and above the diagonal `k` places above the main one."""
    (a,) = _as_lists(A)
    return a._only(a.col - a.row >= k).asformat(format)


def find(A: Any) -> tuple[Array, Array, Array]:
    """The rows, the columns and the values of the elements that are not 0."""
    a = _as_lists(A)[0]._canonical()
    return *a.nonzero(), a.data[a.data != 0]
