"""SciPy's solvers for sparse matrices and linear operators.

The iterations are written here, since programs rely on SciPy's rules: a callback with each step's
x, and success as soon as the recurrence's own residual is small enough. The engine's solvers work
on a scaled correction and restart from the true residual, so they have neither to give.
"""

import functools
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, device_of
from kiln._core import Array, is_all_finite
from kiln._products import vdot
from kiln._types import as_floats, kind_of
from kiln.linalg._stacks import solved
from kiln.linalg._triangles import lu_solve, packed_lu
from kiln.sparse import _in_scipy
from kiln.sparse._formats import csr_array, issparse
from kiln.sparse._operators import LinearOperator, aslinearoperator

__all__ = [
    "LinearOperator", "MatrixRankWarning", "aslinearoperator", "bicgstab", "cg", "factorized",
    "norm", "splu", "spsolve",
]  # fmt: skip
__getattr__ = _in_scipy.attributes_of("sparse.linalg")

Callback = Callable[[Array], object]


class MatrixRankWarning(UserWarning):
    """The matrix is singular."""


def _product(matrix: Any, side: int, name: str, b: Array) -> Callable[[Array], Array]:
    """Multiplies vectors like `b`."""
    if hasattr(matrix, "tocoo") and not issparse(matrix):
        matrix = csr_array(matrix, device=b.device)
    elif not issparse(matrix) and not hasattr(matrix, "matvec"):
        matrix = as_array(matrix, b.device)
    if tuple(matrix.shape) != (side, side):
        raise ValueError(f"{name} has shape {matrix.shape}, but b has {side} elements")
    if hasattr(matrix, "matvec"):
        return aslinearoperator(matrix).matvec
    dtype = kiln.result_type(matrix.dtype, b)
    return functools.partial(operator.matmul, matrix.astype(dtype, copy=False))


class _System:
    """The state that the iterations share."""

    def __init__(
        self, A: Any, b: ArrayLike, x0: ArrayLike | None, M: Any, rtol: float, atol: float
    ) -> None:
        if not atol >= 0:
            raise ValueError(f"atol is {atol}, but must not be negative")
        b = as_floats(as_array(b, A.device if issparse(A) or isinstance(A, Array) else None))
        if b.ndim == 0 or b.shape[1:] not in ((), (1,)):
            raise ValueError(f"b has shape {b.shape}, but must be a vector or a column")
        if (dtype := getattr(A, "dtype", None)) is not None and kind_of(dtype) in "fc":
            b = _core.cast(b, kiln.result_type(b, dtype))
        b, self.side = b.ravel(), len(b)
        self.times = _product(A, self.side, "A", b)
        self.precondition = (lambda r: r) if M is None else _product(M, self.side, "M", b)
        size = float(kiln.linalg.norm(b))
        # The residual is kept in these units, so that its square stays in range.
        self.scale = 2.0 ** round(math.log2(size)) if 0 < size < math.inf else 1.0
        self.goal = (max(atol, rtol * size) / self.scale) ** 2
        if x0 is None or size == 0:
            self.x, self.residual = kiln.zeros_like(b), b / self.scale
        else:
            self.x = kiln.asarray(x0, dtype=b.dtype, device=b.device).reshape(self.side).copy()
            self.residual = (b - self.times(self.x)) / self.scale
        self._settle()

    def _settle(self) -> None:
        self.square = _core.real(vdot(self.residual, self.residual))
        _core.eval(self.x, self.residual, self.square)

    def is_solved(self) -> bool:
        return float(self.square) <= self.goal

    def step(self, length: Array, direction: Array, image: Array) -> None:
        self.x = self.x + length * self.scale * direction
        self.residual = self.residual - length * image
        self._settle()


def cg(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Array, int]:
    """Solves a Hermitian, positive definite `A @ x = b` by conjugate gradients, until the residual
    is at most `max(rtol * |b|, atol)`. `M` is roughly the inverse, and `callback` gets each x.
    It gives x, and 0 or else the number of steps after which it gave up.
    """
    system = _System(A, b, x0, M, rtol, atol)
    most = 10 * system.side if maxiter is None else maxiter
    direction, last_energy = kiln.zeros_like(system.x), kiln.ones_like(system.square)
    for _ in range(most):
        if system.is_solved():
            return system.x, 0
        descent = system.precondition(system.residual)
        energy = system.square if M is None else vdot(system.residual, descent)
        direction, last_energy = descent + energy / last_energy * direction, energy
        image = system.times(direction)
        system.step(energy / vdot(direction, image), direction, image)
        if callback is not None:
            callback(system.x)
    return system.x, 0 if system.is_solved() else most


def bicgstab(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Array, int]:
    """As `cg`, for any square matrix, by stabilised biconjugate gradients.

    The second result is negative if the method breaks down.
    """
    system = _System(A, b, x0, M, rtol, atol)
    most = 10 * system.side if maxiter is None else maxiter
    shadow = direction = system.residual
    overlap = system.square
    for _ in range(most):
        if system.is_solved():
            return system.x, 0
        search = system.precondition(direction)
        image = system.times(search)
        length = overlap / vdot(shadow, image)
        if not 0 < abs(complex(length)) < math.inf:
            return system.x, -10
        system.step(length, search, image)
        if system.is_solved():
            return system.x, 0
        smoother = system.precondition(system.residual)
        smoothed = system.times(smoother)
        weight = vdot(smoothed, system.residual) / vdot(smoothed, smoothed)
        if not 0 < abs(complex(weight)) < math.inf:
            return system.x, -11
        system.step(weight, smoother, smoothed)
        last_overlap, overlap = overlap, vdot(shadow, system.residual)
        turn = overlap / last_overlap * (length / weight)
        direction = system.residual + turn * (direction - weight * image)
        if callback is not None:
            callback(system.x)
    return system.x, 0 if system.is_solved() else most


def _direct_solver(matrix: csr_array) -> Callable[[Array], Array]:
    """It gives infinities or NaN if the matrix is singular."""
    side = matrix.shape[0]
    if matrix.shape[1] != side:
        raise ValueError(f"A has shape {matrix.shape}, but must be square")
    values, rows, columns = matrix._canonical()._entries()
    values, below = as_floats(values), rows - columns
    lower, upper = int(kiln.max(below, initial=0)), -int(kiln.min(below, initial=0))
    if lower + upper >= side:
        factors = packed_lu(as_floats(matrix.toarray()))
        return lambda b: lu_solve(factors, b, check_finite=False)
    band = _core.constant((lower + 1 + upper, side), 0, values.dtype, values.device)
    band[upper + below, columns] = values
    return lambda b: solved(_core.solve_banded, band, b, lower, upper)


class SuperLU:
    """A square matrix, ready for many solves. It keeps a dense matrix's factors, but eliminates
    within a band at each call.
    """

    def __init__(self, A: Any) -> None:
        matrix = csr_array(A)
        self.shape, self._device = matrix.shape, matrix.device
        self._solve = _direct_solver(matrix)
        if not is_all_finite(
            self.solve(_core.constant(self.shape[0], 1, matrix.dtype, matrix.device))
        ):
            raise RuntimeError("A is singular, or holds a NaN or an infinity")

    def solve(self, rhs: ArrayLike) -> Array:
        """The x with `A @ x = rhs`."""
        return self._solve(as_array(rhs, self._device))


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Any = None,
) -> SuperLU:
    """An object whose `solve` does as `spsolve`. The other arguments tune a method Kiln lacks."""
    return SuperLU(A)


def factorized(A: Any) -> Callable[[ArrayLike], Array]:
    """The same as `splu(A).solve`."""
    return SuperLU(A).solve


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves `A @ x = b` directly, in the band that holds the entries of `A`, whose width decides
    the cost. The last two arguments choose among methods that Kiln does not have.
    A singular matrix gives NaN and a MatrixRankWarning.
    """
    matrix = csr_array(A, device=device_of(b))
    is_sparse = hasattr(b, "tocoo")
    sides = (
        csr_array(b, device=matrix.device).toarray() if is_sparse else as_array(b, matrix.device)
    )
    x = _direct_solver(matrix)(sides)
    if not is_all_finite(x) and is_all_finite(matrix._values) and is_all_finite(sides):
        warnings.warn("Singular matrix", MatrixRankWarning, stacklevel=2)
        x = kiln.full_like(x, math.nan)
    if x.shape[1:] in ((), (1,)):
        return x.ravel()
    return type(b if issparse(b) else matrix)(x) if is_sparse else x


def norm(x: Any, ord: float | str | None = None, axis: int | None = None) -> Array:
    """A sparse matrix's norm "fro", ±1 or ±inf, or the norms 1 or 2 of its lines along `axis`."""
    sizes = abs(csr_array(x))
    sizes = sizes._with_values(as_floats(sizes._values))
    if axis is not None and ord in (None, 1, 2):
        return sizes.sum(axis) if ord == 1 else kiln.sqrt(sizes.power(2).sum(axis))
    if axis is None and ord in (None, "fro", "f"):
        return kiln.linalg.norm(sizes.data)
    if axis is None and ord in (1, -1, np.inf, -np.inf):
        sums = sizes.sum(0 if ord in (1, -1) else 1)
        return sums.max() if ord in (1, np.inf) else sums.min()
    raise NotImplementedError(f"Kiln has no sparse norm of order {ord!r} along axis {axis}")
