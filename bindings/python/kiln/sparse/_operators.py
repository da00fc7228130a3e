"""Matrices that are known only by their products."""

from collections.abc import Callable
from typing import Any

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._types import DTypeLike
from kiln.sparse._formats import csr_array, issparse

Product = Callable[[Array], ArrayLike]


class LinearOperator:
    """A matrix given by functions that multiply by it and, if need be, by its adjoint.

    Call it as `LinearOperator(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None)`.
    A subclass calls `super().__init__(dtype, shape)`, and defines `_matvec` or `_matmat`.
    """

    ndim = 2
    # NumPy's operators then leave the work to these.
    __array_ufunc__ = None

    def __new__(cls, *args: Any, **kwargs: Any) -> "LinearOperator":
        return super().__new__(_FromFunctions if cls is LinearOperator else cls)

    def __init__(self, dtype: DTypeLike | None, shape: tuple[int, int]) -> None:
        if len(shape) != 2:
            raise ValueError(f"shape is {shape}, but must have two extents")
        self.dtype: Any = None if dtype is None else np.dtype(dtype)
        self.shape = (int(shape[0]), int(shape[1]))

    def __repr__(self) -> str:
        return f"<kiln.sparse.linalg.LinearOperator of {self.dtype}, {self.shape}>"

    def _matvec(self, x: Array) -> ArrayLike:
        if type(self)._matmat is LinearOperator._matmat:
            raise NotImplementedError("the operator has neither _matvec nor _matmat")
        return self._matmat(x.reshape(-1, 1))

    def _matmat(self, x: Array) -> ArrayLike:
        return kiln.stack([self.matvec(column) for column in x.T], axis=1)

    def _rmatvec(self, x: Array) -> ArrayLike:
        raise NotImplementedError("the operator has no rmatvec")

    def _rmatmat(self, x: Array) -> ArrayLike:
        return kiln.stack([self.rmatvec(column) for column in x.T], axis=1)

    def _applied(self, product: Product, x: ArrayLike, axis: int, is_vector: bool) -> Array:
        x, length = as_array(x), self.shape[axis]
        if x.shape not in ([(length,), (length, 1)] if is_vector else [(length, *x.shape[-1:])]):
            raise ValueError(f"shapes {self.shape} and {x.shape} cannot be multiplied")
        return _core.reshape(as_array(product(x), x.device), (self.shape[1 - axis], *x.shape[1:]))

    def matvec(self, x: ArrayLike) -> Array:
        """The product with a vector or a column."""
        return self._applied(self._matvec, x, 1, True)

    def matmat(self, X: ArrayLike) -> Array:
        """The product with a dense matrix."""
        return self._applied(self._matmat, X, 1, False)

    def rmatvec(self, x: ArrayLike) -> Array:
        """The adjoint's product with a vector or a column."""
        return self._applied(self._rmatvec, x, 0, True)

    def rmatmat(self, X: ArrayLike) -> Array:
        """The adjoint's product with a dense matrix."""
        return self._applied(self._rmatmat, X, 0, False)

    def dot(self, x: Any) -> Any:
        """The product with a dense array, or else the operator that is its product with `x`."""
        if isinstance(x, LinearOperator) or hasattr(x, "tocoo"):
            other = aslinearoperator(x)
            if self.shape[1] != other.shape[0]:
                raise ValueError(f"shapes {self.shape} and {other.shape} cannot be multiplied")
            return _FromFunctions(
                (self.shape[0], other.shape[1]),
                lambda v: self.matvec(other.matvec(v)),
                lambda v: other.rmatvec(self.rmatvec(v)),
                dtype=np.result_type(self.dtype, other.dtype),
            )
        if np.ndim(x) == 0:
            return _FromFunctions(
                self.shape,
                lambda v: x * self.matvec(v),
                lambda v: x.conjugate() * self.rmatvec(v),
                dtype=kiln.result_type(np.dtype(self.dtype), x),
            )
        return self.matvec(x) if np.ndim(x) == 1 else self.matmat(x)

    __call__ = __mul__ = __matmul__ = dot

    def __rmul__(self, x: Any) -> Any:
        if hasattr(x, "tocoo"):
            return aslinearoperator(x) @ self
        return self * x if np.ndim(x) == 0 else (self.T @ as_array(x).T).T

    __rmatmul__ = __rmul__

    def __add__(self, other: "LinearOperator") -> "LinearOperator":
        if self.shape != (other := aslinearoperator(other)).shape:
            raise ValueError(f"shapes {self.shape} and {other.shape} must be the same")
        return _FromFunctions(
            self.shape,
            lambda v: self.matvec(v) + other.matvec(v),
            lambda v: self.rmatvec(v) + other.rmatvec(v),
            dtype=np.result_type(self.dtype, other.dtype),
        )

    def __neg__(self) -> "LinearOperator":
        negated: LinearOperator = self * -1
        return negated

    def __sub__(self, other: "LinearOperator") -> "LinearOperator":
        return self + -other

    def adjoint(self) -> "LinearOperator":
        """The conjugate transpose."""
        shape = (self.shape[1], self.shape[0])
        return _FromFunctions(
            shape, self.rmatvec, self.matvec, self.rmatmat, self.dtype, self.matmat
        )

    def transpose(self) -> "LinearOperator":
        """The transpose."""
        return _FromFunctions(
            (self.shape[1], self.shape[0]),
            lambda v: self.rmatvec(v.conj()).conj(),
            lambda v: self.matvec(v.conj()).conj(),
            dtype=self.dtype,
        )

    H = property(adjoint)
    T = property(transpose)


class _FromFunctions(LinearOperator):
    def __init__(
        self,
        shape: tuple[int, int],
        matvec: Product,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike | None = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        given = {"_matvec": matvec, "_rmatvec": rmatvec, "_matmat": matmat, "_rmatmat": rmatmat}
        vars(self).update({name: product for name, product in given.items() if product is not None})
        if dtype is None:
            self.dtype = self.matvec(_core.constant(self.shape[1], 0, "int8", None)).dtype


def aslinearoperator(A: Any) -> LinearOperator:
    """A dense or sparse matrix, or anything with `shape` and `matvec`, as a LinearOperator."""
    if isinstance(A, LinearOperator):
        return A
    if hasattr(A, "matvec"):
        return _FromFunctions(
            A.shape, A.matvec, getattr(A, "rmatvec", None), None, getattr(A, "dtype", None)
        )
    matrix: Any = A if issparse(A) else csr_array(A) if hasattr(A, "tocoo") else kiln.atleast_2d(A)
    transposed = matrix.T

    def by_adjoint(x: Array) -> ArrayLike:
        return (transposed @ x.conj()).conj()

    times = matrix.__matmul__
    return _FromFunctions(matrix.shape, times, by_adjoint, times, matrix.dtype, by_adjoint)
