"""Sparse matrices that multiply dense arrays."""

from typing import Any

from kiln import _core
from kiln._core import Array, reshape
from kiln._exchange import asarray
from kiln._types import DeviceLike, as_floats, result_type

__all__ = ["csr_array"]


class csr_array:
    """A copy of one of SciPy's sparse matrices on a device, with floating values."""

    def __init__(self, matrix: Any, /, *, device: DeviceLike | None = None) -> None:
        rows, columns = matrix.shape
        if max(rows, columns, matrix.nnz) >= 2**31:
            raise ValueError(f"shape {matrix.shape} with {matrix.nnz} entries needs 64-bit indices")
        csr = matrix.tocsr()
        values = as_floats(asarray(csr.data, device=device))
        indices = (asarray(x, dtype="int32", device=device) for x in (csr.indptr, csr.indices))
        self._matrix = _core.Sparse(rows, columns, values, *indices)
        self.shape: tuple[int, int] = (rows, columns)
        self.dtype, self.device, self.nnz = values.dtype, values.device, values.size

    def __repr__(self) -> str:
        return f"<kiln.sparse.csr_array of {self.dtype}, {self.shape}, with {self.nnz} entries>"

    def __matmul__(self, dense: Array, /) -> Array:
        rows, columns = self.shape
        if dense.ndim not in (1, 2) or dense.shape[0] != columns:
            raise ValueError(f"shapes {self.shape} and {dense.shape} cannot be multiplied")
        if dense.dtype != self.dtype:
            if result_type(dense, self.dtype) != self.dtype:
                raise TypeError(f"the matrix is {self.dtype}, so it cannot multiply {dense.dtype}")
            dense = _core.cast(dense, self.dtype)
        if dense.ndim == 1:
            return reshape(self._matrix.multiply(reshape(dense, (1, 1, 1, columns))), rows)
        return self._matrix.multiply(dense.mT[None, None])[0, 0].mT.copy()
