"""How a sparse matrix keeps its entries, and the ways to and from other forms."""

import operator
from typing import Any, ClassVar, Self

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, delivered, device_of
from kiln._core import Array, Device
from kiln._types import DeviceLike, DType, DTypeLike, default_dtype, widened

Shape = tuple[int, int]

# The engine's numbers for them.
FORMATS = {"csr": 1, "csc": 2, "coo": 3}
# By the start of their name, and whether they follow the older rules of matrices.
CLASSES: dict[tuple[str, bool], Any] = {}


def to_shape(shape: Any) -> Shape:
    if len(shape) != 2 or not 0 <= min(shape) <= max(shape) < 2**31 - 1:
        raise ValueError(f"shape is {shape}, but must be two extents from 0 to {2**31 - 2}")
    return operator.index(shape[0]), operator.index(shape[1])


def _to_values(x: ArrayLike, dtype: DTypeLike | None, device: DeviceLike | None) -> Array:
    values = kiln.asarray(x, dtype=dtype, device=device)
    return values.astype(widened(values.dtype), copy=False)


def _to_indices(x: ArrayLike, device: Device) -> Array:
    indices = kiln.asarray(x, device=device)
    if indices.ndim != 1:
        raise ValueError(f"the indices have shape {indices.shape}, but must have one axis")
    if indices.dtype.itemsize >= 4 and indices.dtype != "int32":
        # What is out of range must not wrap into it.
        indices = kiln.clip(indices, -1, 2**31 - 1)
    return _core.cast(indices, "int32")


def wide(dtype: DType) -> DTypeLike:
    """The engine adds and multiplies in at least 32 bits."""
    return dtype if dtype.itemsize >= 4 else "int32"


class Storage:
    """The engine's matrix never changes, so a method that works in place takes another."""

    format: ClassVar[str]
    is_matrix: ClassVar[bool] = False
    ndim = 2

    shape: Shape
    dtype: DType
    device: Device

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "format"):
            CLASSES.setdefault((cls.__name__.partition("_")[0], cls.is_matrix), cls)

    def __init__(
        self,
        arg1: Any,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *,
        device: DeviceLike | None = None,
    ) -> None:
        if isinstance(arg1, tuple):
            source = self._from_tuple(arg1, shape, dtype, device)
        elif hasattr(arg1, "tocoo"):
            source = self._from_sparse(arg1, dtype, device)
        else:
            dense = _to_values(arg1, dtype, device)
            dense = kiln.atleast_2d(dense) if self.is_matrix else dense
            extents = to_shape(dense.shape)
            if dense.size == 0:
                source = self._from_tuple(extents, None, dense.dtype, dense.device)
            else:
                source = self._of("csr", _core.sparse_from_dense(dense), extents)
        if shape is not None and to_shape(shape) != source.shape:
            raise ValueError(f"shape is {shape}, but the matrix has {source.shape}")
        self._become(source)

    def _hold(self, matrix: _core.Sparse, shape: Shape) -> None:
        values = matrix.parts()[0]
        self._held, self._held_count = matrix, values.size
        self.shape, self.dtype, self.device = shape, values.dtype, values.device
        # A loop over `A.T @ x`, or over products in a wider type, then sorts and casts only once.
        self._derived: dict[Any, Any] = {}
        # What the held matrix may lack: assigned elements, and writes to the array `data`.
        self._edits: dict[Shape, Any] = {}
        self._data: Array | None = None

    def _take_in_data(self) -> None:
        if self._data is not None and not self._held.has_values(self._data):
            self._held, self._derived = _core.sparse_with_values(self._held, self._data), {}

    def _settle(self) -> None:
        """Brings the held matrix up to date."""
        self._take_in_data()

    @property
    def _matrix(self) -> _core.Sparse:
        self._settle()
        return self._held

    def _become(self, other: "Storage") -> None:
        self._hold(other.asformat(self.format)._matrix, other.shape)

    @classmethod
    def _class(cls, format: str) -> type[Self]:
        if (format, cls.is_matrix) not in CLASSES:
            raise ValueError(f"format is {format!r}, but must be csr, csc, coo, lil, dok or dia")
        found: type[Self] = CLASSES[format, cls.is_matrix]
        return found

    @classmethod
    def _of(cls, format: str, matrix: _core.Sparse, shape: Shape) -> Self:
        result = object.__new__(cls._class(format))
        result._hold(matrix, shape)
        return result

    @classmethod
    def _from_parts(cls, format: str, shape: Shape, values: Array, *indices: ArrayLike) -> Self:
        """The indices are those of the rows and then of the columns."""
        if values.ndim != 1:
            raise ValueError(f"the values have shape {values.shape}, but must have one axis")
        rows, columns = (_to_indices(x, values.device) for x in indices)
        matrix = _core.sparse_from_parts(FORMATS[format], *shape, values, rows, columns)
        return cls._of(format, matrix, shape)

    @classmethod
    def _from_tuple(
        cls, parts: Any, shape: Shape | None, dtype: DTypeLike | None, device: DeviceLike | None
    ) -> Self:
        if len(parts) == 2 and np.ndim(parts[0]) == 0:
            dtype = default_dtype("f", device) if dtype is None else dtype
            return cls._from_parts("coo", to_shape(parts), _to_values([], dtype, device), [], [])
        if len(parts) != 2 and (len(parts) != 3 or cls.format == "coo"):
            raise ValueError(f"a tuple of {len(parts)} items does not describe a {cls.__name__}")
        format = "coo" if len(parts) == 2 else cls.format
        indices = parts[1] if format == "coo" else parts[:0:-1] if format == "csr" else parts[1:]
        values = _to_values(parts[0], dtype, device or device_of(parts[0], *indices))
        rows, columns = (_to_indices(x, values.device) for x in indices)
        if shape is None:
            shape = (
                len(rows) - 1 if format == "csr" else int(rows.max()) + 1,
                len(columns) - 1 if format == "csc" else int(columns.max()) + 1,
            )
        return cls._from_parts(format, to_shape(shape), values, rows, columns)

    @classmethod
    def _from_sparse(cls, other: Any, dtype: DTypeLike | None, device: DeviceLike | None) -> Self:
        """`other` is Kiln's or SciPy's."""
        if isinstance(other, Storage) and (device is None or Device(device) == other.device):
            own = cls._of(other.format, other._matrix, other.shape)
            return own if dtype is None else own.astype(dtype)
        other = other.asformat(cls.format)
        shape = to_shape(other.shape)
        return cls._from_tuple(_parts_of(other), shape, dtype, device)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (_parts_of(self), self.shape)

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"<kiln.sparse.{name} of {self.dtype}, {self.shape}, with {self.nnz} entries>"

    @property
    def nnz(self) -> int:
        """The number of entries."""
        self._settle()
        return self._held_count

    size = nnz

    @property
    def _values(self) -> Array:
        return self._matrix.parts()[0]

    @property
    def data(self) -> Array:
        """The values of the entries. Writes to it reach the matrix, until the pattern changes."""
        values = self._values
        if self._data is None:
            self._data = values
        return self._data

    @data.setter
    def data(self, values: ArrayLike) -> None:
        values = _to_values(values, None, self.device)
        if values.shape != (self.nnz,):
            raise ValueError(f"data has shape {values.shape}, but there are {self.nnz} entries")
        self._become(self._with_values(values))
        self._data = values

    def _indices(self, axis: int) -> Array:
        """They are read-only, and are offsets if the format compresses that axis."""
        indices = self._matrix.parts()[1 + axis]
        return _core.broadcast_view(indices, indices.shape)

    def _entries(self) -> tuple[Array, Array, Array]:
        """The value, the row and the column of each."""
        return self._values, *_core.sparse_places(self._matrix)

    def _with_values(self, values: Array) -> Self:
        return self._of(self.format, _core.sparse_with_values(self._matrix, values), self.shape)

    def _canonical(self) -> Self:
        """As CSR, in order, with no place twice."""
        return self._of("csr", _core.sparse_canonical(self._matrix, False), self.shape)

    def _in_type(self, dtype: DTypeLike) -> _core.Sparse:
        matrix = self._matrix
        if self.dtype != dtype and dtype not in self._derived:
            self._derived[dtype] = self._canonical().astype(dtype)._matrix
        return matrix if self.dtype == dtype else self._derived[dtype]

    def _only(self, is_kept: Array) -> Self:
        if _core.all(is_kept):
            return self.copy()
        kept = kiln.flatnonzero(is_kept)
        values, rows, columns = self._matrix.parts()
        before = kiln.cumulative_sum(is_kept, dtype="int32", include_initial=True)
        rows = before[rows] if self.format == "csr" else rows[kept]
        columns = before[columns] if self.format == "csc" else columns[kept]
        return self._from_parts(self.format, self.shape, values[kept], rows, columns)

    def asformat(self, format: str | None, copy: bool = False) -> Self:
        """The matrix in another format. Going to any but "coo" adds up duplicates."""
        if format is None or type(self) is self._class(format):
            return self.copy() if copy else self
        if format == "csc":
            return self._of("csc", _core.sparse_canonical(self._matrix, True).flipped(), self.shape)
        if format == "coo":
            return self._from_parts("coo", self.shape, *self._entries())
        return self._of(format, self._canonical()._matrix, self.shape)

    def tocsr(self, copy: bool = False) -> Self:
        """The matrix with compressed rows."""
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Self:
        """The matrix with compressed columns."""
        return self.asformat("csc", copy)

    def tocoo(self, copy: bool = False) -> Self:
        """The matrix as a list of entries."""
        return self.asformat("coo", copy)

    def tolil(self, copy: bool = False) -> Self:
        """The matrix as a `lil_array` or a `lil_matrix`."""
        return self.asformat("lil", copy)

    def todok(self, copy: bool = False) -> Self:
        """The matrix as a `dok_array` or a `dok_matrix`."""
        return self.asformat("dok", copy)

    def todia(self, copy: bool = False) -> Self:
        """The matrix as a `dia_array` or a `dia_matrix`."""
        return self.asformat("dia", copy)

    def toarray(self, order: str | None = None, out: Array | None = None) -> Array:
        """The dense array, in which entries for one place are added up."""
        if self.nnz == 0:
            dense = _core.constant(self.shape, 0, self.dtype, self.device)
        else:
            dense = _core.sparse_to_dense(self._matrix)
        return delivered(dense if order is None else dense.copy(order), out)

    todense = toarray

    def copy(self) -> Self:
        """A matrix that changes to this one leave alone."""
        result = object.__new__(type(self))
        result._hold(self._matrix, self.shape)
        return result

    def astype(self, dtype: DTypeLike, casting: Any = "unsafe", copy: bool = True) -> Self:
        """The matrix with values of another type."""
        if self.dtype == dtype:
            return self.copy() if copy else self
        return self._with_values(
            _to_values(self._values.astype(dtype, casting=casting), None, None)
        )

    def transpose(self, axes: Shape | None = None, copy: bool = False) -> Self:
        """The transpose, which needs no work, since CSR becomes CSC."""
        if axes is not None and tuple(axes) != (1, 0):
            raise ValueError(f"axes is {axes}, but can only be (1, 0)")
        format = {"csr": "csc", "csc": "csr", "coo": "coo"}[self.format]
        matrix = self._matrix
        if "flipped" not in self._derived:
            self._derived["flipped"] = matrix.flipped()
        return self._of(format, self._derived["flipped"], (self.shape[1], self.shape[0]))

    @property
    def T(self) -> Self:
        """The transpose."""
        return self.transpose()

    def sum_duplicates(self) -> None:
        """Sorts the entries and adds up those for one place, in place."""
        self._become(self._canonical())

    sort_indices = sum_duplicates

    def eliminate_zeros(self) -> None:
        """Drops the entries that are 0, in place."""
        self._become(self._only(self._values != 0))


def _parts_of(matrix: Any) -> tuple[Any, ...]:
    """As its class takes them."""
    if matrix.format == "coo":
        return matrix.data, (matrix.row, matrix.col)
    return matrix.data, matrix.indices, matrix.indptr
