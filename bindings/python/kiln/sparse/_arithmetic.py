"""Maths on sparse matrices of any format."""

import functools
import operator
from collections.abc import Callable
from typing import Any, Self

from numpy.lib.array_utils import normalize_axis_index

import kiln
from kiln import _core
from kiln._arguments import as_array, delivered
from kiln._core import Array
from kiln._types import DType, DTypeLike
from kiln.sparse._indexing import Indexing
from kiln.sparse._storage import Storage, wide


class Arithmetic(Indexing):
    """The operators and methods of every sparse matrix."""

    # NumPy's operators then leave the work to these.
    __array_ufunc__ = None

    def _operand(self, other: Any) -> Any:
        """One of Kiln's sparse matrices or arrays, or else one of Python's numbers."""
        if isinstance(other, Storage | int | float | complex):
            return other
        if hasattr(other, "tocoo"):
            return type(self)(other, device=self.device)
        return as_array(other, self.device)

    def _check_shape(self, other: Storage) -> None:
        if other.shape != self.shape:
            raise ValueError(f"shapes {self.shape} and {other.shape} must be the same")

    def _as_result(self, csr: _core.Sparse, shape: tuple[int, int], dtype: DType) -> Self:
        result = self._of("csr", csr, shape).astype(dtype)
        return result._only(result._values != 0).asformat("csc" if self.format == "csc" else None)

    def __matmul__(self, other: Any, /) -> Any:
        if type(other) is not Array:
            if hasattr(other, "matvec"):
                return NotImplemented
            other = self._operand(other)
        shape: tuple[int, ...] = getattr(other, "shape", ())
        if len(shape) not in (1, 2) or shape[0] != self.shape[1]:
            raise ValueError(f"shapes {self.shape} and {shape} cannot be multiplied")
        dtype = (
            self.dtype if other.dtype == self.dtype else kiln.result_type(self.dtype, other.dtype)
        )
        own = self._in_type(working := wide(dtype))
        if isinstance(other, Storage):
            product = _core.sparse_product(own, other._in_type(working))
            return self._as_result(product, (self.shape[0], shape[1]), dtype)
        dense = _core.sparse_times_dense(own, other.astype(working, copy=False))
        return dense.astype(dtype, copy=False)

    def __rmatmul__(self, other: Any, /) -> Any:
        other = self._operand(other)
        if isinstance(other, Storage):
            return other @ self
        return (self.T @ as_array(other, self.device).T).T

    def dot(self, other: Any) -> Any:
        """The matrix product, or else the multiple by a number."""
        other = self._operand(other)
        return self @ other if getattr(other, "ndim", 0) > 0 else self.multiply(other)

    def multiply(self, other: Any) -> Self:
        """The product element by element, with a number or with what broadcasts to the shape."""
        other = self._operand(other)
        if getattr(other, "ndim", 0) == 0:
            return self._with_values(self._values * other)
        if isinstance(other, Arithmetic) and other.shape == self.shape:
            values, rows, columns = (own := self._canonical())._entries()
            product = own._with_values(values * other._canonical()._at(rows, columns))
            return self._as_result(product._matrix, self.shape, product.dtype)
        values, rows, columns = self._entries()
        dense = other.toarray() if isinstance(other, Storage) else other
        return self._with_values(values * _core.broadcast_view(dense, self.shape)[rows, columns])

    def __mul__(self, other: Any, /) -> Any:
        return self.dot(other) if self.is_matrix else self.multiply(other)

    def __rmul__(self, other: Any, /) -> Any:
        other = self._operand(other)
        is_product = self.is_matrix and getattr(other, "ndim", 0) > 0
        return self.__rmatmul__(other) if is_product else self.multiply(other)

    def __truediv__(self, other: Any, /) -> Any:
        other = self._operand(other)
        if isinstance(other, Storage):
            self._check_shape(other)
            return self.toarray() / other.toarray()
        return self.multiply(1 / other)

    def _scaled_in_place(self, scale: Callable[[Array, Any], Array], other: Any) -> Any:
        if getattr(other := self._operand(other), "ndim", 0) > 0:
            return NotImplemented
        self.data = scale(self.data, other)
        return self

    def __imul__(self, other: Any, /) -> Any:
        return self._scaled_in_place(operator.imul, other)

    def __itruediv__(self, other: Any, /) -> Any:
        return self._scaled_in_place(operator.itruediv, other)

    def __add__(self, other: Any, /) -> Any:
        other = self._operand(other)
        if isinstance(other, Storage):
            self._check_shape(other)
            dtype = kiln.result_type(self.dtype, other.dtype)
            total = _core.sparse_sum(self._in_type(wide(dtype)), other._in_type(wide(dtype)))
            return self._as_result(total, self.shape, dtype)
        if getattr(other, "ndim", 0) > 0:
            return self.toarray() + _core.broadcast_view(other, self.shape)
        if other != 0:
            raise NotImplementedError(f"adding {other} to a sparse matrix would fill it")
        return self.copy()

    __radd__ = __add__

    def __sub__(self, other: Any, /) -> Any:
        other = self._operand(other)
        if hasattr(other, "dtype"):
            other = other.astype(kiln.result_type(self.dtype, other.dtype))
        return self + -other

    def __rsub__(self, other: Any, /) -> Any:
        return -(self - other)

    def __neg__(self) -> Self:
        return self._with_values(-self._values)

    def _mapped(self, function: Callable[[Array], Array]) -> Self:
        """`function` takes 0 to 0, but need not be linear, so duplicates are added up first."""
        own = self._canonical()
        return own._with_values(function(own._values)).asformat(self.format)

    def __abs__(self) -> Self:
        return self._mapped(abs)

    def __eq__(self, other: object, /) -> bool:
        raise TypeError("== would fill a sparse matrix: use !=, or compare its toarray()")

    def __ne__(self, other: object, /) -> Any:
        return (self.astype(wide(self.dtype)) - other).astype(bool)

    def _compared(self, compare: Callable[[Any, Any], Any], bound: Any) -> Any:
        if getattr(bound, "ndim", 0) > 0 or compare(0, bound):
            raise TypeError(f"comparing with {bound} may fill a sparse matrix: use its toarray()")
        truths = self._mapped(lambda x: compare(x, bound))
        return truths._only(truths._values)

    __lt__ = functools.partialmethod(_compared, operator.lt)
    __le__ = functools.partialmethod(_compared, operator.le)
    __gt__ = functools.partialmethod(_compared, operator.gt)
    __ge__ = functools.partialmethod(_compared, operator.ge)

    def sqrt(self) -> Self:
        """The square root of each element."""
        return self._mapped(_core.sqrt)

    def power(self, n: float, dtype: DTypeLike | None = None) -> Self:
        """Each entry to the power `n`."""
        if n == 0:
            raise NotImplementedError("n is 0, which would fill the matrix")
        return (self if dtype is None else self.astype(dtype))._mapped(lambda x: x**n)

    def __pow__(self, n: int, /) -> Any:
        if not self.is_matrix:
            return self.power(n)
        if operator.index(n) < 0 or self.shape[0] != self.shape[1]:
            raise ValueError(f"a sparse matrix of shape {self.shape} has no power {n}")
        return functools.reduce(operator.matmul, [self] * n, self._identity())

    def _identity(self) -> Self:
        return self._picker(_core.iota(self.shape[0], "int32", self.device), 0)

    def conjugate(self, copy: bool = True) -> Self:
        """The complex conjugate."""
        return self._with_values(_core.conj(self._values))

    conj = conjugate

    @property
    def real(self) -> Self:
        """The real parts."""
        return self._with_values(self._values.real)

    @property
    def imag(self) -> Self:
        """The imaginary parts."""
        return self._with_values(self._values.imag)

    def sum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """The dense total of all the elements, or of those along one axis."""
        total = kiln.sum(self._values, dtype=dtype)
        if axis is not None:
            axis = normalize_axis_index(axis, 2)
            lines = (self if axis == 1 else self.T).astype(total.dtype)
            total = lines @ _core.constant(self.shape[axis], 1, total.dtype, self.device)
            total = kiln.expand_dims(total, axis) if self.is_matrix else total
        return delivered(total, out)

    def mean(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """The dense mean of all the elements, zeros included, or of those along one axis."""
        means = self.sum(axis) / (
            self.shape[0] * self.shape[1] if axis is None else self.shape[axis]
        )
        return delivered(means if dtype is None else means.astype(dtype), out)

    def _extreme(self, function: Callable[..., Array]) -> Array:
        values = self._canonical()._values
        is_full = values.size == self.shape[0] * self.shape[1]
        return function(values) if is_full else function(values, initial=0)

    def max(self) -> Array:
        """The greatest of all the elements, zeros included."""
        return self._extreme(kiln.max)

    def min(self) -> Array:
        """The least of all the elements, zeros included."""
        return self._extreme(kiln.min)

    def count_nonzero(self) -> Array:
        """How many elements are not 0, which may be fewer than the entries."""
        return kiln.count_nonzero(self._canonical()._values)

    def getnnz(self, axis: int | None = None) -> Any:
        """How many entries there are in all, or else along an axis."""
        if axis is None:
            return self.nnz
        other = 1 - normalize_axis_index(axis, 2)
        lines = self._entries()[1 + other]
        return _core.cast(_core.label_totals(lines, self.shape[other], None), "int32")

    def diagonal(self, k: int = 0) -> Array:
        """The dense diagonal `k` places above the main one."""
        length = self._diagonal_length(k)
        values, rows, columns = self._canonical()._entries()
        diagonal = _core.constant(length, 0, self.dtype, self.device)
        if length > 0:
            _core.scatter(diagonal, _core.where(columns - rows == k, rows + min(k, 0), -1), values)
        return diagonal

    def trace(self, offset: int = 0) -> Array:
        """The sum of the diagonal `offset` places above the main one."""
        return self.diagonal(offset).sum()

    def nonzero(self) -> tuple[Array, Array]:
        """The rows and the columns of the entries that are not 0."""
        values, rows, columns = (self.tocsr() if self.format == "csc" else self)._entries()
        return rows[values != 0], columns[values != 0]
