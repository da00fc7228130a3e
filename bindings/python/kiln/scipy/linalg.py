"""`kiln.linalg` with SciPy's signatures, defaults and results, where they are not NumPy's.

The `overwrite_` arguments give leave to change an operand, which Kiln never does. Those that choose
among LAPACK's routines, or give it room, do not change what is computed.
"""

from typing import Any

import numpy as np

import kiln
import kiln.linalg as _numpy
from kiln import _core, _rest_of_scipy
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._types import Axes, as_floats, default_dtype, kind_of
from kiln.linalg import (
    LinAlgError,
    LinAlgWarning,
    block_diag,
    cho_factor,
    cho_solve,
    circulant,
    expm,
    hankel,
    hilbert,
    lu,
    lu_factor,
    lu_solve,
    null_space,
    orth,
    solve_banded,
    solve_triangular,
    solveh_banded,
    toeplitz,
)  # fmt: skip
from kiln.linalg._factorisations import complex_pairs
from kiln.linalg._solvers import inverse_from_svd
from kiln.linalg._stacks import adjoint, checked, float_matrices, identities_for

__all__ = [
    "LinAlgError", "LinAlgWarning", "block_diag", "cho_factor", "cho_solve", "cholesky",
    "circulant", "det", "eig", "eigh", "eigh_tridiagonal", "eigvals", "eigvalsh",
    "eigvalsh_tridiagonal", "expm", "hankel", "hilbert", "inv", "lstsq", "lu", "lu_factor",
    "lu_solve", "norm", "null_space", "orth", "pinv", "pinvh", "qr", "solve", "solve_banded",
    "solve_triangular", "solveh_banded", "svd", "svdvals", "toeplitz",
]  # fmt: skip
__getattr__ = _rest_of_scipy.attributes_of("linalg")


def _mirrored(a: Array, lower: bool, conjugates: bool) -> Array:
    """The matrix that one triangle stands for."""
    strict = kiln.tril(a, -1) if lower else kiln.triu(a, 1)
    diagonal = kiln.tril(kiln.triu(a))
    return strict + (diagonal.real + adjoint(strict) if conjugates else diagonal + strict.mT)


def _as_assumed(a: Array, structure: str | None, lower: bool) -> Array:
    """Without the elements that a matrix of this structure does not read."""
    match structure:
        case None | "gen" | "general" | "banded":
            return a
        case "sym" | "symmetric":
            return _mirrored(a, lower, False)
        case "her" | "hermitian":
            return _mirrored(a, lower, True)
        case "diagonal" | "tridiagonal":
            reach = int(structure == "tridiagonal")
            return kiln.tril(kiln.triu(a, -reach), reach)
        case "upper triangular":
            return kiln.triu(a)
        case "lower triangular":
            return kiln.tril(a)
    raise ValueError(f"assume_a is {structure!r}, which is not a structure of matrices")


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Array:
    """The x with `a @ x = b`, or with `a.mT @ x = b` if `transposed`. `assume_a` names a structure,
    such as "pos" or "sym", for which only the upper or the `lower` triangle is read.
    """
    a, b = checked(check_finite, a, b)
    a, b = float_matrices(kiln.atleast_2d(a), is_square=True), kiln.atleast_1d(b)
    if transposed:
        a, lower = a.mT, not lower
        swaps = {"upper triangular": "lower triangular", "lower triangular": "upper triangular"}
        assume_a = swaps.get(assume_a or "", assume_a)
    if assume_a in ("pos", "positive definite"):
        return cho_solve(cho_factor(a, lower, check_finite=False), b, check_finite=False)
    return _numpy.solve(_as_assumed(a, assume_a, lower), b)


def inv(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> Array:
    """The inverse of each matrix. `assume_a` and `lower` are as for `solve`."""
    a = float_matrices(checked(check_finite, a)[0], is_square=True)
    ones = identities_for(a, *a.shape[-2:])
    return solve(a, ones, lower, check_finite=False, assume_a=assume_a)


def det(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The determinant of each matrix, in double precision where the device has it."""
    value = _numpy.det(checked(check_finite, a)[0])
    return _core.cast(value, default_dtype(kind_of(value.dtype), value.device))[()]


def norm(
    a: ArrayLike,
    ord: float | str | None = None,
    axis: Axes | None = None,
    keepdims: bool = False,
    check_finite: bool = True,
) -> Array:
    """The norm of a vector or a matrix, as `kiln.linalg.norm` gives it."""
    return _numpy.norm(checked(check_finite, a)[0], ord, axis, keepdims)


def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[Array, Array, Array, Array]:
    """As `kiln.linalg.lstsq`, where `cond` defaults to the type's epsilon.

    One right-hand side gives a scalar for the square of its residual.
    """
    a, b = checked(check_finite, a, b)
    epsilon = np.finfo(kiln.result_type(as_floats(a), as_floats(b))).eps
    x, squares, rank, values = _numpy.lstsq(a, b, float(epsilon) if cond is None else cond)
    return x, squares[0] if b.ndim == 1 and squares.size == 1 else squares, rank, values


def _inverse_and_rank(
    a: Array, hermitian: bool, atol: float | None, rtol: float | None
) -> tuple[Array, Array]:
    if min(atol or 0, rtol or 0) < 0:
        raise ValueError(f"atol is {atol} and rtol is {rtol}, but neither may be negative")
    left, values, right = _numpy.svd(a, False, hermitian=hermitian)
    rtol = max(a.shape[-2:]) * float(np.finfo(values.dtype).eps) if rtol is None else rtol
    is_kept = values > (atol or 0) + rtol * values[..., :1]
    return inverse_from_svd(left, values, right, is_kept), is_kept.sum(-1)


def pinv(
    a: ArrayLike,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """The pseudo-inverse, for which singular values up to `atol` plus `rtol` times the greatest
    count as 0. By default `rtol` is the longer side times the type's epsilon.
    """
    both = _inverse_and_rank(checked(check_finite, a)[0], False, atol, rtol)
    return both if return_rank else both[0]


def pinvh(
    a: ArrayLike,
    atol: float | None = None,
    rtol: float | None = None,
    lower: bool = True,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """`pinv` of a Hermitian matrix, of which the `lower` or else the upper triangle is read."""
    (a,) = checked(check_finite, a)
    both = _inverse_and_rank(a if lower else adjoint(a), True, atol, rtol)
    return both if return_rank else both[0]


def cholesky(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Array:
    """The upper triangle U with `a = U.conj().mT @ U`, or its adjoint if `lower`."""
    return cho_factor(a, lower, check_finite=check_finite)[0]


def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Any, ...]:
    """Q and R, with `a = Q @ R`. Q is square unless `mode` is "economic".

    "r" gives only R, in a tuple, and "raw" gives LAPACK's reflectors and scales in place of Q.
    """
    if pivoting:
        raise NotImplementedError("pivoting is True, but Kiln has no QR that reorders columns")
    if mode not in ("full", "economic", "r", "raw"):
        raise ValueError(f"mode is {mode!r}, but must be 'full', 'economic', 'r' or 'raw'")
    (a,) = checked(check_finite, a)
    if mode in ("full", "economic"):
        return tuple(_numpy.qr(a, "complete" if mode == "full" else "reduced"))
    reflectors, scales = _numpy.qr(a, "raw")
    r = kiln.triu(reflectors.mT)
    return (r,) if mode == "r" else ((reflectors.mT, scales), r[..., : scales.shape[-1], :])


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """U, the singular values and Vh, as `kiln.linalg.svd` gives them."""
    return _numpy.svd(checked(check_finite, a)[0], full_matrices, compute_uv)


def svdvals(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The singular values of each matrix, from the greatest down."""
    return _numpy.svdvals(checked(check_finite, a)[0])


def eig(
    a: ArrayLike,
    b: ArrayLike | None = None,
    left: bool = False,
    right: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    homogeneous_eigvals: bool = False,
) -> Any:
    """The complex w with `a @ v = w * b @ v`, then any `left` and `right` vectors, as columns.

    `b` must be invertible, and is by default the identity.
    """
    a, *metric = checked(check_finite, a, *([] if b is None else [b]))
    plain = float_matrices(a if b is None else _numpy.solve(metric[0], a), is_square=True)
    values, vectors = complex_pairs(plain, left or right)
    if plain.dtype.kind != "c" and not values.imag.any():
        vectors = vectors.real.copy()
    results = [kiln.stack([values, kiln.ones_like(values)], -2) if homogeneous_eigvals else values]
    if left:
        duals = adjoint(_numpy.inv(vectors if b is None else metric[0] @ vectors))
        results.append(duals / _numpy.norm(duals, axis=-2, keepdims=True))
    return (*results, vectors) if right else tuple(results) if left else results[0]


def eigvals(
    a: ArrayLike,
    b: ArrayLike | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    homogeneous_eigvals: bool = False,
) -> Any:
    """The eigenvalues that `eig` gives, without the work of the vectors."""
    return eig(a, b, False, False, False, False, check_finite, homogeneous_eigvals)


def _subset(values: Array, by_index: Any, by_value: Any) -> slice:
    side = values.shape[-1]
    if by_index is not None and by_value is not None:
        raise ValueError("subset_by_index and subset_by_value are both given, but only one may be")
    if by_index is not None:
        if not 0 <= by_index[0] <= by_index[1] < side:
            raise ValueError(f"subset_by_index is {by_index}, but must ascend from 0 to {side - 1}")
        return slice(int(by_index[0]), int(by_index[1]) + 1)
    if by_value is None:
        return slice(None)
    if values.ndim > 1 or not by_value[0] < by_value[1]:
        raise ValueError(f"subset_by_value is {by_value}, but must ascend, and be for one matrix")
    return slice(*(int((values <= end).sum()) for end in by_value))


def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: tuple[int, int] | None = None,
    subset_by_value: tuple[float, float] | None = None,
    driver: str | None = None,
) -> Any:
    """The ascending w and the columns v with `a @ v = w * b @ v`, for Hermitian `a` and positive
    definite `b`. `type` 2 is for `a @ b @ v = w * v`, and 3 for `b @ a @ v = w * v`.
    A subset is the first and last of their positions, or the values above one and up to another.
    """
    if type not in (1, 2, 3):
        raise ValueError(f"type is {type}, but must be 1, 2 or 3")
    a, *metric = checked(check_finite, a, *([] if b is None else [b]))
    a = float_matrices(a, is_square=True)
    if metric:
        root = _numpy.cholesky(metric[0] if lower else adjoint(metric[0]))
        a = _mirrored(a, lower, True)
        if type == 1:
            a = solve_triangular(root, adjoint(solve_triangular(root, a, lower=True)), lower=True)
        else:
            a = adjoint(root) @ a @ root
    triangle = "L" if lower else "U"
    if eigvals_only:
        values = _numpy.eigvalsh(a, triangle)
        return values[..., _subset(values, subset_by_index, subset_by_value)]
    values, vectors = _numpy.eigh(a, triangle)
    part = _subset(values, subset_by_index, subset_by_value)
    vectors = vectors[..., part]
    if metric:
        vectors = root @ vectors if type == 3 else solve_triangular(root, vectors, "C", True)
    return values[..., part], vectors


def eigvalsh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    lower: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: tuple[int, int] | None = None,
    subset_by_value: tuple[float, float] | None = None,
    driver: str | None = None,
) -> Any:
    """The eigenvalues that `eigh` gives, without the work of the vectors."""
    how: Any = {"subset_by_index": subset_by_index, "subset_by_value": subset_by_value}
    return eigh(a, b, lower=lower, eigvals_only=True, type=type, check_finite=check_finite, **how)


def eigh_tridiagonal(
    d: ArrayLike,
    e: ArrayLike,
    eigvals_only: bool = False,
    select: str = "a",
    select_range: Any = None,
    check_finite: bool = True,
    tol: float = 0.0,
    lapack_driver: str = "auto",
) -> Any:
    """`eigh` of the dense matrix with diagonal `d` and `e` beside it, at full precision.

    If `select` is "i" or "v", `select_range` is a subset by index or by value.
    """
    d, e = checked(check_finite, d, e)
    if d.ndim != 1 or e.shape != (d.size - 1,):
        raise ValueError(f"d and e have shapes {d.shape} and {e.shape}, but e must be one shorter")
    if select[:1].lower() not in ("a", "i", "v"):
        raise ValueError(f"select is {select!r}, but must be 'a', 'i' or 'v'")
    by_index, by_value = (select_range if select[0].lower() == kind else None for kind in "iv")
    a = kiln.diag(d) + kiln.diag(e, -1)
    return eigh(a, eigvals_only=eigvals_only, subset_by_index=by_index, subset_by_value=by_value)


def eigvalsh_tridiagonal(
    d: ArrayLike,
    e: ArrayLike,
    select: str = "a",
    select_range: Any = None,
    check_finite: bool = True,
    tol: float = 0.0,
    lapack_driver: str = "auto",
) -> Any:
    """The eigenvalues that `eigh_tridiagonal` gives, without the work of the vectors."""
    return eigh_tridiagonal(d, e, True, select, select_range, check_finite)
