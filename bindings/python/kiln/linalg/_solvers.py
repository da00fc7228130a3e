"""NumPy's solvers and inverses."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array, is_all_finite, reshape
from kiln._types import as_floats
from kiln.linalg._factorisations import slogdet, svd
from kiln.linalg._stacks import (
    adjoint,
    float_matrices,
    identities_for,
    matrices,
    require_finite,
    solved,
    zeros_for,
)

__all__ = [
    "inv",
    "lstsq",
    "matrix_power",
    "matrix_rank",
    "pinv",
    "solve",
    "tensorinv",
    "tensorsolve",
]

_NOT_GIVEN: Any = np._NoValue


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The x with `a @ x = b`, where `b` is one vector or a stack of matrices.

    Raises LinAlgError if a matrix is singular.
    """
    a, b = as_arrays(a, b)
    return _solution(float_matrices(a, is_square=True), b)


def _solution(a: Array, b: Array) -> Array:
    x = solved(_core.solve, a, b)
    if not is_all_finite(x) and _core.any(slogdet(_core.all_examples(a)).sign == 0):
        raise LinAlgError("Singular matrix")
    return x


def inv(a: ArrayLike) -> Array:
    """The inverse of each matrix. Raises LinAlgError if one is singular."""
    a = float_matrices(a, is_square=True)
    return _solution(a, kiln.eye(a.shape[-1], dtype=a.dtype, device=a.device))


def matrix_power(a: ArrayLike, n: int) -> Array:
    """The product of `n` copies of each matrix, or of its inverse if `n` is negative."""
    a = matrices(a, is_square=True)
    if (n := operator.index(n)) == 0:
        return identities_for(a, *a.shape[-2:])
    base = result = inv(a) if n < 0 else _core.cast(a, a.dtype)
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


def _for_each_matrix(tolerance: ArrayLike, values: Array) -> Any:
    if type(tolerance) is float:
        return tolerance
    return kiln.asarray(tolerance, dtype=values.dtype, device=values.device)[..., None]


def significant(values: Array, rtol: ArrayLike | None, a: Array) -> Array:
    """Which of the singular values of `a` are above `rtol` times the greatest."""
    if rtol is None:
        rtol = max(a.shape[-2:]) * float(np.finfo(values.dtype).eps)
    cutoffs: Array = values[..., :1] * _for_each_matrix(rtol, values)
    return values > cutoffs


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """How many singular values are above `tol`, or above `rtol` times the greatest.

    By default `rtol` is the longer side times the type's epsilon.
    """
    if tol is not None and rtol is not None:
        raise ValueError(f"tol is {tol} and rtol is {rtol}, but only one may be given")
    a = as_array(A)
    if a.ndim < 2:
        return _core.cast(_core.any(a), "int64")
    values = svd(a, compute_uv=False, hermitian=hermitian)
    counted = (
        significant(values, rtol, a) if tol is None else values > _for_each_matrix(tol, values)
    )
    return _core.sum(counted, axis=-1)


def inverse_from_svd(left: Array, values: Array, right: Array, is_kept: Array) -> Array:
    scales = _core.where(is_kept, 1 / values, 0)
    return (adjoint(right) * scales[..., None, :]) @ adjoint(left)


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = _NOT_GIVEN,
) -> Array:
    """The pseudo-inverse, for which singular values up to `rcond` times the greatest count as 0.

    That is 1e-15 by default. `rtol` is another name for it, where None means as in `matrix_rank`.
    """
    if rtol is _NOT_GIVEN:
        rtol = 1e-15 if rcond is None else rcond
    elif rcond is not None:
        raise ValueError(f"rcond is {rcond} and rtol is {rtol}, but only one may be given")
    a = float_matrices(a)
    left, values, right = svd(a, full_matrices=False, hermitian=hermitian)
    return inverse_from_svd(left, values, right, significant(values, rtol, a))


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """The shortest x that minimises `|a @ x - b|`, the squares of those norms, and the rank and the
    singular values of `a`. The squares are empty unless `a` is tall and of full rank.
    `rcond` is `matrix_rank`'s `rtol`, and a negative one means the machine's precision.
    """
    a, b = map(as_floats, as_arrays(a, b))
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"shapes {a.shape} and {b.shape} are not those of one system")
    if a.device != b.device:
        raise ValueError(f"a is on {a.device} and b is on {b.device}, but they must be on one")
    dtype = kiln.result_type(a, b)
    a, sides = _core.cast(a, dtype), _core.cast(b[:, None] if b.ndim == 1 else b, dtype)
    rows, columns = a.shape
    epsilon = float(np.finfo(dtype).eps)
    cutoff = epsilon * max(a.shape) if rcond is None else epsilon / 2 if rcond < 0 else float(rcond)
    if a.size == 0 or sides.size == 0:
        x, values = zeros_for(a, columns, sides.shape[1]), svd(a, compute_uv=False)
    else:
        require_finite(a)
        x, values = _core.least_squares(a, sides, cutoff)
    rank = _core.sum(significant(values, cutoff, a), dtype="int32")
    if rows > columns:
        _core.require_one_example(rank)
    if rows > columns and rank == columns:
        errors = sides - a @ x
        squares = _core.sum(_core.real(errors * _core.conj(errors)), axis=0)
    else:
        squares = zeros_for(a, 0, dtype=values.dtype)
    return (x[:, 0].copy() if b.ndim == 1 else x), squares, rank, values


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """The x with `tensordot(a, x, x.ndim) = b`, once `axes` of `a` have moved to its end."""
    a, b = as_arrays(a, b)
    if axes is not None:
        a = kiln.moveaxis(a, axes, range(-len(axes), 0))
    shape = a.shape[b.ndim :]
    if a.size != (side := math.prod(shape)) ** 2:
        raise LinAlgError(f"a, of shape {a.shape}, is not square when cut after {b.ndim} axes")
    return reshape(solve(reshape(a, (side, side)), reshape(b, -1)), shape)


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse of `a` under `tensordot` over `ind` axes: its first ones, which come last."""
    if ind <= 0:
        raise ValueError(f"ind is {ind}, but must be positive")
    a = as_array(a)
    rows, columns = a.shape[:ind], a.shape[ind:]
    return reshape(inv(reshape(a, (math.prod(rows), math.prod(columns)))), columns + rows)
