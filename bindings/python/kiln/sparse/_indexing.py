"""Reading and assigning parts of a sparse matrix.

Programs build matrices an element at a time, and a change of pattern costs a pass over all the
entries. So small assignments wait on the host, until something needs the whole matrix.
"""

from typing import Any, Self

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln.sparse._storage import Shape, Storage, wide

# An assignment to more places than this is done on the device.
_MOST_WAITING = 1024


def _pair(key: Any) -> tuple[Any, Any]:
    keys = key if isinstance(key, tuple) else (key, slice(None))
    if len(keys) != 2:
        raise IndexError(f"there are {len(keys)} indices, but the matrix has two axes")
    return keys


def _is_block(keys: tuple[Any, Any], rows: Array, columns: Array) -> bool:
    """Whether each of the rows meets each of the columns."""
    if not any(isinstance(each, slice) for each in keys):
        return rows.shape == (rows.size, 1) and columns.shape[-1:] == (columns.size,)
    if max(rows.ndim, columns.ndim) > 1:
        raise IndexError(f"indices of shapes {rows.shape} and {columns.shape} give over two axes")
    return True


class Indexing(Storage):
    """Indices are numbers, slices, masks and arrays, as for a dense matrix."""

    def _positions(self, keys: tuple[Any, Any]) -> list[Array]:
        return [_core.iota(self.shape[axis], "int32", self.device)[keys[axis]] for axis in (0, 1)]

    def _few_places(self, keys: tuple[Any, Any]) -> tuple[list[Shape], tuple[int, ...]] | None:
        """On the host, with the shape that they form. Nothing unless they are a few integers."""
        places, shape = [keys], ()
        if type(keys[0]) is not int or type(keys[1]) is not int:
            if any(isinstance(each, slice) or kiln.size(each) > _MOST_WAITING for each in keys):
                return None
            both = np.broadcast_arrays(*map(np.asarray, keys))
            if both[0].size > _MOST_WAITING or any(x.dtype.kind not in "iu" for x in both):
                return None
            places, shape = [*zip(*(x.ravel().tolist() for x in both), strict=True)], both[0].shape
        rows, columns = self.shape
        for i, j in places:
            if not (-rows <= i < rows and -columns <= j < columns):
                raise IndexError(f"index {(i, j)} is out of bounds for shape {self.shape}")
        return [(i % rows, j % columns) for i, j in places], shape

    def _unedited(self) -> Self:
        return self._of(self.format, self._held, self.shape)

    def _flat(self, rows: Array, columns: Array) -> Array:
        return _core.cast(rows, "int64") * self.shape[1] + columns

    def _at(self, rows: Array, columns: Array) -> Array:
        """The elements at these places, which are inside, but for assignments that still wait."""
        self._take_in_data()
        wanted = self._flat(rows, columns)
        if "places" not in self._derived:
            values, *places = self._unedited()._canonical()._entries()
            self._derived["places"] = values, self._flat(*places).eval()
        values, known = self._derived["places"]
        if values.size == 0:
            return _core.cast(wanted * 0, self.dtype)
        found = _core.count_before(known, wanted, False)
        is_there = _core.gather(known, found, 0) == wanted
        return _core.where(is_there, _core.gather(values, found, 0), False).reshape(wanted.shape)

    def _read_few(self, places: list[Shape], shape: tuple[int, ...]) -> Array:
        known = [self._edits.get(place, 0) for place in places]
        elements = kiln.asarray(np.array(known, self.dtype).reshape(shape), device=self.device)
        is_edited = [place in self._edits for place in places]
        if self._held_count == 0 or all(is_edited):
            return elements
        rows, columns = as_array(np.transpose(places).reshape(2, *shape), self.device)
        return _core.where(np.reshape(is_edited, shape), elements, self._at(rows, columns))

    def _picker(self, chosen: Array, axis: int) -> Self:
        """A row for each of the chosen positions along the axis, with a 1 there."""
        ones = _core.constant(chosen.size, 1, self.dtype, self.device)
        offsets = _core.iota(chosen.size + 1, "int32", self.device)
        matrix = _core.sparse_from_sorted_rows(self.shape[axis], ones, offsets, chosen.ravel())
        return self._of("csr", matrix, (chosen.size, self.shape[axis]))

    def _block(self, keys: tuple[Any, Any], rows: Array, columns: Array) -> Self:
        dtype = wide(self.dtype)
        is_whole = [isinstance(each, slice) and each == slice(None) for each in keys]
        block = self._canonical()._in_type(dtype)
        if not is_whole[0]:
            block = _core.sparse_product(self._picker(rows, 0)._in_type(dtype), block)
        if not is_whole[1]:
            block = _core.sparse_product(block, self._picker(columns, 1).T._in_type(dtype))
        result = self._of("csr", block, (rows.size, columns.size)).astype(self.dtype)
        return result.asformat("csc" if self.format == "csc" else None)

    def __getitem__(self, key: Any, /) -> Any:
        """A result with two axes is sparse, and any other dense."""
        keys = _pair(key)
        if self._edits and (few := self._few_places(keys)):
            elements = self._read_few(*few)
        else:
            rows, columns = self._positions(keys)
            if _is_block(keys, rows, columns):
                if not self.is_matrix and 0 in (rows.ndim, columns.ndim):
                    raise NotImplementedError(f"{key} would give a sparse array with one axis")
                return self._block(keys, rows, columns)
            self._settle()
            elements = self._at(rows, columns)
        return type(self)(elements) if elements.ndim == 2 else elements[()]

    def getrow(self, i: int) -> Self:
        """One row, with both axes."""
        row: Self = self[[i], :]
        return row

    def getcol(self, j: int) -> Self:
        """One column, with both axes."""
        column: Self = self[:, [j]]
        return column

    def _assign(self, values: Array, rows: Array, columns: Array) -> None:
        """All three are vectors. The last value for a place wins, and a 0 leaves no entry."""
        places, lasts = kiln.unique(self._flat(rows, columns)[::-1], True)
        values, rows, columns = (x[::-1][lasts] for x in (values, rows, columns))
        new = self._from_parts("coo", self.shape, values, rows, columns)._only(values != 0)
        old = self._canonical()
        kept = old._only(kiln.isin(self._flat(*old._entries()[1:]), places, invert=True))
        total = _core.sparse_sum(*(x._in_type(wide(self.dtype)) for x in (kept, new)))
        self._become(self._of("csr", total, self.shape).astype(self.dtype))

    def _settle(self) -> None:
        self._take_in_data()
        if self._edits:
            edited = self._unedited()
            values = as_array(np.array([*self._edits.values()], self.dtype), self.device)
            edited._assign(values, *as_array(np.transpose([*self._edits]), self.device))
            self._become(edited)

    def _assign_block(self, rows: Array, columns: Array, value: Any) -> None:
        """It costs only as much as the entries, however large the block is."""
        shape = (rows.size, columns.size)
        if not hasattr(value, "tocoo"):
            dense = kiln.asarray(value, dtype=self.dtype, device=self.device)
            dense = dense[:, None] if dense.ndim == 1 and shape[1] == 1 else dense
            value = shape if dense.ndim == 0 and not dense else _core.broadcast_to(dense, shape)
        block = self._class("csr")(value, shape, self.dtype, device=self.device)
        values, *inner = block._canonical()._entries()
        _, old_rows, old_columns = self._entries()
        self._become(self._only(~(kiln.isin(old_rows, rows) & kiln.isin(old_columns, columns))))
        if values.size > 0:
            self._assign(values, rows.ravel()[inner[0]], columns.ravel()[inner[1]])

    def __setitem__(self, key: Any, value: Any, /) -> None:
        keys = _pair(key)
        if not hasattr(value, "tocoo") and (few := self._few_places(keys)):
            places, shape = few
            numbers = np.asarray(value).astype(self.dtype)
            numbers = numbers if numbers.shape == shape else np.broadcast_to(numbers, shape)
            self._edits.update(zip(places, numbers.ravel().tolist(), strict=True))
            return
        rows, columns = self._positions(keys)
        if _is_block(keys, rows, columns):
            self._assign_block(rows, columns, value)
            return
        dense = value.toarray() if hasattr(value, "tocoo") else value
        values = kiln.asarray(dense, dtype=self.dtype, device=self.device)
        shape = np.broadcast_shapes(rows.shape, columns.shape)
        self._assign(*(_core.broadcast_to(x, shape).ravel() for x in (values, rows, columns)))

    def _diagonal_length(self, k: int) -> int:
        return max(min(self.shape[0] + min(k, 0), self.shape[1] - max(k, 0)), 0)

    def setdiag(self, values: ArrayLike, k: int = 0) -> None:
        """Assigns to the diagonal `k` places above the main one, as far as the values reach."""
        if (length := self._diagonal_length(k)) == 0:
            raise ValueError(f"k is {k}, which is outside a matrix of shape {self.shape}")
        line = kiln.asarray(values, dtype=self.dtype, device=self.device)
        line = line[:length] if line.ndim else _core.broadcast_to(line, length)
        steps = _core.iota(len(line), "int32", self.device)
        self._assign(line, steps - min(k, 0), steps + max(k, 0))
