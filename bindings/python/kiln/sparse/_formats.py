"""The classes. Arrays multiply element by element with `*`, and the older matrices as `@` does.

Each has the attributes `shape`, `ndim`, `dtype`, `device` and `format`.
"""

from typing import Any

from kiln._core import Array
from kiln.sparse._arithmetic import Arithmetic

__all__ = [
    "coo_array", "coo_matrix", "csc_array", "csc_matrix", "csr_array", "csr_matrix", "dok_array",
    "dok_matrix", "issparse", "isspmatrix", "lil_array", "lil_matrix",
]  # fmt: skip


def issparse(x: Any) -> bool:
    """Whether it is one of Kiln's sparse matrices."""
    return isinstance(x, Arithmetic)


def isspmatrix(x: Any) -> bool:
    """Whether it is sparse, and of the older kind whose `*` is the matrix product."""
    return isinstance(x, Arithmetic) and x.is_matrix


class _Compressed(Arithmetic):
    @property
    def indices(self) -> Array:
        """The position of each entry within its row or, for CSC, its column."""
        return self._indices(1 if self.format == "csr" else 0)

    @property
    def indptr(self) -> Array:
        """Where the entries of each row or, for CSC, each column begin, and where the last ends."""
        return self._indices(0 if self.format == "csr" else 1)


class csr_array(_Compressed):
    """A sparse matrix with compressed rows. It is made from a dense or sparse matrix, SciPy's too,
    a shape, `(data, (rows, columns))` or `(data, indices, indptr)`.
    """

    format = "csr"


class csc_array(_Compressed):
    """A sparse matrix with compressed columns, which is made as a `csr_array` is."""

    format = "csc"


class coo_array(Arithmetic):
    """A sparse matrix as a list of entries, in any order. It is made from a dense or sparse
    matrix, a shape, or `(data, (rows, columns))`. Entries for one place count as their sum.
    """

    format = "coo"

    @property
    def row(self) -> Array:
        """The row of each entry."""
        return self._indices(0)

    @property
    def col(self) -> Array:
        """The column of each entry."""
        return self._indices(1)

    @property
    def coords(self) -> tuple[Array, Array]:
        """The rows and the columns of the entries."""
        return self.row, self.col


class csr_matrix(csr_array):
    """A `csr_array` whose `*` and `**` are those of matrices, and whose sums keep both axes."""

    is_matrix = True


class csc_matrix(csc_array):
    """A `csc_array` with the operators of a `csr_matrix`."""

    is_matrix = True


class coo_matrix(coo_array):
    """A `coo_array` with the operators of a `csr_matrix`."""

    is_matrix = True


class lil_array(csr_array):
    """SciPy's format for assignment. Here any takes that, so it is CSR under another name."""


class dok_array(csr_array):
    """CSR under another name, as `lil_array` is."""


class lil_matrix(csr_matrix):
    """A `lil_array` with the operators of a `csr_matrix`."""


class dok_matrix(csr_matrix):
    """A `dok_array` with the operators of a `csr_matrix`."""
