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
from kiln._transforms import vjp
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
Product = Callable[[Array], Array]


class MatrixRankWarning(UserWarning):
    """The matrix is singular."""


def _product(matrix: Any, side: int, name: str, b: Array) -> Product:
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
        self, times: Product, b: Array, x0: ArrayLike | None, rtol: float, atol: float
    ) -> None:
        self.times = times
        _core.require_one_example(b)
        size = float(kiln.linalg.norm(b))
        # The residual is kept in these units, so that its square stays in range.
        self.scale = 2.0 ** round(math.log2(size)) if 0 < size < math.inf else 1.0
        self.goal = (max(atol, rtol * size) / self.scale) ** 2
        if x0 is None or size == 0:
            self.x, self.residual = kiln.zeros_like(b), b / self.scale
        else:
            self.x = kiln.asarray(x0, dtype=b.dtype, device=b.device).reshape(len(b)).copy()
            self.residual = (b - self.times(self.x)) / self.scale
        self._settle()

    def _settle(self) -> None:
        self.square = _core.real(vdot(self.residual, self.residual))
        _core.require_one_example(self.square)
        _core.eval(self.x, self.residual, self.square)

    def is_solved(self) -> bool:
        return float(self.square) <= self.goal

    def step(self, length: Array, direction: Array, image: Array) -> None:
        self.x = self.x + length * self.scale * direction
        self.residual = self.residual - length * image
        self._settle()


def _conjugate_gradients(
    system: _System, most: int, M: Product | None, callback: Callback | None
) -> tuple[Array, int]:
    direction, last_energy = kiln.zeros_like(system.x), kiln.ones_like(system.square)
    for _ in range(most):
        if system.is_solved():
            return system.x, 0
        descent = system.residual if M is None else M(system.residual)
        energy = system.square if M is None else vdot(system.residual, descent)
        direction, last_energy = descent + energy / last_energy * direction, energy
        image = system.times(direction)
        system.step(energy / vdot(direction, image), direction, image)
        if callback is not None:
            callback(system.x)
    return system.x, 0 if system.is_solved() else most


def _bicgstab(
    system: _System, most: int, M: Product | None, callback: Callback | None
) -> tuple[Array, int]:
    shadow = direction = system.residual
    overlap = system.square
    for _ in range(most):
        if system.is_solved():
            return system.x, 0
        search = direction if M is None else M(direction)
        image = system.times(search)
        length = overlap / vdot(shadow, image)
        if not 0 < abs(complex(length)) < math.inf:
            return system.x, -10
        system.step(length, search, image)
        if system.is_solved():
            return system.x, 0
        smoother = system.residual if M is None else M(system.residual)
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


def _solved(
    method: Callable[[_System, int, Product | None, Callback | None], tuple[Array, int]],
    A: Any,
    b: ArrayLike,
    x0: ArrayLike | None,
    rtol: float,
    atol: float,
    maxiter: int | None,
    M: Any,
    callback: Callback | None,
) -> tuple[Array, int]:
    """No gradient passes through the iterations. It comes from solving the adjoint system."""
    if not atol >= 0:
        raise ValueError(f"atol is {atol}, but must not be negative")
    b = as_floats(as_array(b, A.device if issparse(A) or isinstance(A, Array) else None))
    if b.ndim == 0 or b.shape[1:] not in ((), (1,)):
        raise ValueError(f"b has shape {b.shape}, but must be a vector or a column")
    if (dtype := getattr(A, "dtype", None)) is not None and kind_of(dtype) in "fc":
        b = _core.cast(b, kiln.result_type(b, dtype))
    sides, side = b.ravel(), len(b)
    times = _product(A, side, "A", sides)
    precondition = None if M is None else _product(M, side, "M", sides)
    most = 10 * side if maxiter is None else maxiter
    if not _core.is_recording():
        return method(_System(times, sides, x0, rtol, atol), most, precondition, callback)

    zeros, status = kiln.zeros_like(sides), 0
    is_traced = _core.is_traced(sides - times(zeros))

    def iterated(_: list[Array]) -> list[Array]:
        nonlocal status
        x, status = method(_System(times, sides, x0, rtol, atol), most, precondition, callback)
        return [x]

    x = _core.stop_gradient(_core.without_gradients(iterated)[0])
    if not is_traced:
        return x, status
    # An operator need have no adjoint of its own, and the matrix may change before these are used.
    adjoint = vjp(times, zeros)[1]
    plain = vjp(lambda v: adjoint(v)[0], zeros)[1]
    tolerance = max(rtol, 10 * float(kiln.finfo(x.dtype).eps))
    own = precondition if method is _conjugate_gradients else None

    def solver(product: Callable[[Array], Any]) -> Callable[[list[Array]], list[Array]]:
        def solve(given: list[Array]) -> list[Array]:
            system = _System(lambda v: product(v)[0], given[0], None, tolerance, 0)
            found, failure = method(system, max(most, 10 * side), own, None)
            if failure != 0:
                raise RuntimeError(f"the solver for a gradient gave up, with status {failure}")
            return [found]

        return solve

    return _core.with_implicit_gradient(
        x, lambda given: [sides - times(given[0])], solver(plain), solver(adjoint)
    ), status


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
    return _solved(_conjugate_gradients, A, b, x0, rtol, atol, maxiter, M, callback)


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
    return _solved(_bicgstab, A, b, x0, rtol, atol, maxiter, M, callback)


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
