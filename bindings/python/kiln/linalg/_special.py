"""SciPy's special matrices, subspaces and matrix exponential."""

import math

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array
from kiln._types import default_dtype
from kiln.linalg._factorisations import svd
from kiln.linalg._norms import matrix_norm
from kiln.linalg._solvers import significant
from kiln.linalg._stacks import adjoint, checked, float_matrices, identities_for

__all__ = [
    "block_diag", "circulant", "expm", "hankel", "hilbert", "null_space", "orth", "toeplitz",
]  # fmt: skip

# Up to this size of a matrix, Padé's approximant of this degree is exact to double precision.
_PADE_REACH, _PADE_DEGREE = 4.25, 13
_PADE = [math.comb(_PADE_DEGREE, k) / math.perm(2 * _PADE_DEGREE, k) for k in range(14)]


def _sliding(first: Array, second: Array, rows: int, columns: int) -> Array:
    """Element (i, j) is element i + j of the two joined."""
    batches = np.broadcast_shapes(first.shape[:-1], second.shape[:-1])
    line = _core.join([_core.broadcast_to(x, (*batches, x.shape[-1])) for x in (first, second)], -1)
    if rows == 0 or columns == 0:
        return _core.constant((*batches, rows, columns), 0, line.dtype, line.device)
    return kiln.lib.stride_tricks.sliding_window_view(line.eval(), columns, -1)


def toeplitz(c: ArrayLike, r: ArrayLike | None = None) -> Array:
    """The matrix with constant diagonals whose first column is `c`, and whose first row goes on
    as `r` does. Without `r` it is Hermitian.
    """
    c, r = map(kiln.atleast_1d, as_arrays(c, _core.conj(c) if r is None else r))
    return _sliding(r[..., :0:-1], c, c.shape[-1], r.shape[-1])[..., ::-1].copy()


def hankel(c: ArrayLike, r: ArrayLike | None = None) -> Array:
    """The matrix with constant anti-diagonals whose first column is `c`, and whose last row goes on
    as `r` does, or else with zeros.
    """
    c, r = map(kiln.ravel, as_arrays(c, kiln.zeros_like(c) if r is None else r))
    return _sliding(c, r[1:], c.size, r.size).copy()


def circulant(c: ArrayLike) -> Array:
    """The matrix whose column j is `c`, rolled down by j places."""
    c = kiln.atleast_1d(as_array(c))
    return _sliding(c[..., 1:], c, c.shape[-1], c.shape[-1])[..., ::-1].copy()


def hilbert(n: int) -> Array:
    """The matrix of side `n` whose element (i, j) is 1 / (i + j + 1)."""
    places = _core.iota(n, default_dtype("f", None), None)
    return 1 / (places[:, None] + places + 1)


def block_diag(*arrs: ArrayLike) -> Array:
    """The matrix with these blocks along its diagonal, and zeros elsewhere. A vector is a row."""
    blocks = [kiln.atleast_2d(x) for x in as_arrays(*arrs or [[]])]
    batches = np.broadcast_shapes(*(x.shape[:-2] for x in blocks))
    shape = (*batches, sum(x.shape[-2] for x in blocks), sum(x.shape[-1] for x in blocks))
    result = _core.constant(shape, 0, kiln.result_type(*blocks), blocks[0].device)
    row = column = 0
    for x in blocks:
        result[..., row : (row := row + x.shape[-2]), column : (column := column + x.shape[-1])] = x
    return result


def _bases_and_rank(a: Array, rcond: float | None, is_full: bool) -> tuple[Array, Array, int]:
    if a.ndim != 2:
        raise ValueError(f"A has shape {a.shape}, but must be one matrix")
    left, values, right = svd(a, full_matrices=is_full)
    return left, adjoint(right), int(_core.sum(significant(values, rcond, a)))


def orth(A: ArrayLike, rcond: float | None = None) -> Array:
    """Orthonormal columns that span those of `A`. `rcond` is `matrix_rank`'s `rtol`."""
    left, _, rank = _bases_and_rank(checked(True, A)[0], rcond, False)
    return left[:, :rank]


def null_space(
    A: ArrayLike,
    rcond: float | None = None,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Array:
    """Orthonormal columns that span the vectors that `A` takes to 0. `rcond` is as for `orth`."""
    (a,) = checked(check_finite, A)
    _, right, rank = _bases_and_rank(a, rcond, a.shape[0] < a.shape[-1])
    return right[:, rank:]


def _halvings(size: Array, limit: float) -> Array:
    """How many bring each size down to the limit. One that is not finite gets none."""
    count = _core.ceil(_core.log2(_core.stop_gradient(size) / limit))
    return _core.where(_core.isfinite(count) & (count > 0), count, 0)


def expm(A: ArrayLike) -> Array:
    """The exponential of each matrix, by Padé's approximant with scaling and squaring."""
    a = as_array(A)
    a = float_matrices(a.reshape(1, 1) if a.size == 1 and a.ndim < 2 else a, is_square=True)
    if a.size == 0 or a.shape[-1] == 1:
        return _core.exp(a)

    def size(x: Array) -> Array:
        return matrix_norm(x, ord=1, keepdims=True)

    # The roots of its powers' norms measure a matrix more tightly than its own norm, and so save
    # squarings, which lose digits. It is first halved only so far that those powers fit.
    early = _halvings(size(a), float(np.finfo(a.dtype).max) ** (1 / 7))
    a = a * 0.5**early
    a2 = a @ a
    a4 = a2 @ a2
    a6 = a4 @ a2
    late = _halvings(_core.maximum(size(a4) ** (1 / 4), size(a6) ** (1 / 6)), _PADE_REACH)
    a, a2, a4, a6 = (x * 0.5 ** (k * late) for k, x in ((1, a), (2, a2), (4, a4), (6, a6)))
    one = identities_for(a, *a.shape[-2:])

    def in_squares(c: list[float]) -> Array:
        high = a6 @ (c[4] * a2 + c[5] * a4 + c[6] * a6)
        return high + c[3] * a6 + c[2] * a4 + c[1] * a2 + c[0] * one

    even, odd = in_squares(_PADE[::2]), a @ in_squares(_PADE[1::2])
    result = _core.solve(even - odd, even + odd)
    squarings = early + late
    for done in range(int(_core.max(_core.all_examples(squarings)))):
        result = _core.where(done < squarings, result @ result, result)
    return result
