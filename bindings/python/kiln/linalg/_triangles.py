"""SciPy's solvers: for triangles, bands, and the factors of Cholesky and LU.

Their `overwrite_` arguments give leave to change an operand, which Kiln never does.
"""

import operator
import warnings

from numpy.linalg import LinAlgError

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_arrays
from kiln._core import Array, is_all_finite
from kiln._types import as_floats
from kiln.linalg._factorisations import cholesky
from kiln.linalg._stacks import (
    adjoint,
    checked,
    float_matrices,
    identities_for,
    solved,
    zeros_for,
)

__all__ = [
    "LinAlgWarning", "cho_factor", "cho_solve", "lu", "lu_factor", "lu_solve", "solve_banded",
    "solve_triangular", "solveh_banded",
]  # fmt: skip


class LinAlgWarning(RuntimeWarning):
    """A result has been computed, but may be of no use."""


def _formed(a: Array, trans: int | str) -> Array:
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans is {trans!r}, but must be 0, 1, 2, 'N', 'T' or 'C'")
    return a if trans in (0, "N") else a.mT if trans in (1, "T") else adjoint(a)


def _substituted(a: Array, b: Array, is_upper: bool, has_unit_diagonal: bool = False) -> Array:
    return solved(_core.solve_triangle, a, b, is_upper, has_unit_diagonal)


def _has_zero_on_diagonal(a: Array) -> bool:
    return not _core.all(kiln.diagonal(_core.all_examples(a), 0, -2, -1))


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves `a @ x = b`, reading only the upper or the `lower` triangle of `a`.

    `trans` is 1 or "T" to solve with the transpose, and 2 or "C" with the adjoint.
    """
    a, b = checked(check_finite, a, b)
    a = float_matrices(a, is_square=True)
    if not unit_diagonal and _has_zero_on_diagonal(a):
        raise LinAlgError("Singular matrix: the triangle has a 0 on its diagonal")
    return _substituted(
        _formed(a, trans), b, bool(lower) != (trans in (0, "N")), bool(unit_diagonal)
    )


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """The upper or the `lower` Cholesky factor, and which it is, as `cho_solve` takes them."""
    return cholesky(checked(check_finite, a)[0], upper=not lower), lower


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves `a @ x = b`, given what `cho_factor(a)` gave."""
    factor, b = checked(check_finite, c_and_lower[0], b)
    factor = float_matrices(factor, is_square=True).eval()
    lower, upper = (factor, adjoint(factor)) if c_and_lower[1] else (adjoint(factor), factor)
    if b.ndim == 1 and factor.ndim > 2:
        return _substituted(upper, _substituted(lower, b[:, None], False), True)[..., 0]
    return _substituted(upper, _substituted(lower, b, False), True)


def packed_lu(a: Array) -> tuple[Array, Array]:
    if a.size == 0:
        return zeros_for(a, *a.shape[-2:]), zeros_for(a, min(a.shape[-2:]), dtype="int32")
    return _core.lu(a)


def _row_order(pivots: Array, rows: int) -> Array:
    """For each row of the factors, the row of the matrix."""
    if pivots.size > 0:
        return _core.row_order(_core.cast(pivots, "int32"), rows)
    return _core.broadcast_to(_core.iota(rows, "int32", pivots.device), (*pivots.shape[:-1], rows))


def lu_factor(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Array]:
    """L and U in one matrix, and the row with which each row in turn was swapped, for `lu_solve`.

    A singular matrix gives a LinAlgWarning.
    """
    packed, pivots = packed_lu(float_matrices(checked(check_finite, a)[0]))
    if _has_zero_on_diagonal(packed):
        warnings.warn("Singular matrix: U has a 0 on its diagonal", LinAlgWarning, stacklevel=2)
    return packed, pivots


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves `a @ x = b`, given what `lu_factor(a)` gave. `trans` is as for `solve_triangular`."""
    packed, pivots, b = as_arrays(*lu_and_piv, b)
    checked(check_finite, b)
    packed = float_matrices(packed, is_square=True).eval()
    if pivots.shape != packed.shape[:-1]:
        raise ValueError(f"piv has shape {pivots.shape}, which does not suit lu, of {packed.shape}")

    def routine(factors: Array, sides: Array) -> Array:
        order, axis = _row_order(pivots, factors.shape[-1]), 0
        if sides.ndim > 1:
            order, axis = order[..., None], -2
        if trans == 0:
            halfway = _core.solve_triangle(factors, _core.gather(sides, order, axis), False, True)
            return _core.solve_triangle(factors, halfway, True, False)
        halfway = _core.solve_triangle(factors, sides, False, False)
        swapped = _core.solve_triangle(factors, halfway, True, True)
        return _core.gather(swapped, kiln.argsort(order, axis), axis)

    return solved(routine, _formed(packed, trans), b)


def lu(
    a: ArrayLike,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[Array, ...]:
    """A permutation P, a unit lower triangle L and an upper one U, with `a = P @ L @ U`.

    `permute_l` gives `P @ L` and U. With `p_indices`, P is a list of rows, with `a = L[P] @ U`.
    """
    a = float_matrices(checked(check_finite, a)[0])
    rows, inner = a.shape[-2], min(a.shape[-2:])
    packed, pivots = packed_lu(a)
    lower = kiln.tril(packed[..., :inner], -1) + identities_for(a, rows, inner)
    upper = kiln.triu(packed[..., :inner, :])
    places = _core.cast(kiln.argsort(_row_order(pivots, rows)), "int32")
    if permute_l:
        return kiln.take_along_axis(lower, places[..., None], -2), upper
    if p_indices:
        return places, lower, upper
    is_one = places[..., None] == _core.iota(rows, "int32", a.device)
    return _core.cast(is_one, _core.real(a).dtype), lower, upper


def solve_banded(
    l_and_u: tuple[int, int],
    ab: ArrayLike,
    b: ArrayLike,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves `a @ x = b`, where `a` has l diagonals below the main one and u above, and
    `ab[..., u + i - j, j]` is `a[..., i, j]`. The systems of a stack are solved side by side.
    """
    lower, upper = map(operator.index, l_and_u)
    ab, b = checked(check_finite, ab, b)
    if min(lower, upper) < 0 or ab.ndim < 2 or ab.shape[-2] != lower + 1 + upper:
        raise ValueError(f"l_and_u is {l_and_u}, so ab, of shape {ab.shape}, needs l + u + 1 rows")
    x = solved(_core.solve_banded, as_floats(ab), b, lower, upper)
    if not is_all_finite(x) and is_all_finite(ab) and is_all_finite(b):
        raise LinAlgError("Singular matrix")
    return x


def solveh_banded(
    ab: ArrayLike,
    b: ArrayLike,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    lower: bool = False,
    check_finite: bool = True,
) -> Array:
    """`solve_banded` for a Hermitian matrix, of which `ab` has the upper or the `lower` half."""
    half, b = checked(check_finite, ab, b)
    *_, width, side = float_matrices(half).shape
    others = half[..., :0:-1, :] if lower else half[..., :-1, :][..., ::-1, :]
    distances = kiln.arange(*((1 - width, 0) if lower else (1, width)), device=half.device)
    columns = kiln.arange(side, device=half.device) + distances[:, None]
    mirrored = _core.conj(_core.gather(others, columns, -1))
    whole = _core.join([mirrored, half] if lower else [half, mirrored], -2)
    return solve_banded((width - 1, width - 1), whole, b, check_finite=False)
