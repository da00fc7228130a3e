"""Loops over elements. Each step is a call of Python's, so whole-array work is far quicker."""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from kiln import _core, _folds, _indexing, _orders
from kiln._arguments import ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array
from kiln._exchange import asarray

__all__ = ["broadcast", "flatiter", "ndenumerate", "ndindex", "nditer"]

Coordinates = tuple[int, ...]


def coordinates_of(position: int, shape: Sequence[int]) -> Coordinates:
    """Of a flat position in C's order, which counts from the end if it is negative."""
    if not -(size := math.prod(shape)) <= position < size:
        raise IndexError(f"index {position} is out of bounds for size {size}")
    found = []
    for extent in reversed(shape):
        position, coordinate = divmod(position, extent)
        found.append(coordinate)
    return tuple(reversed(found))


def ndindex(*shape: Any) -> Iterator[Coordinates]:
    """The coordinates of each element of an array of this shape, in C's order."""
    extents = shape[0] if len(shape) == 1 and np.iterable(shape[0]) else shape
    return np.ndindex(*map(operator.index, extents))


def ndenumerate(arr: ArrayLike) -> Iterator[tuple[Coordinates, Array]]:
    """The coordinates and the value of each element, in C's order."""
    x = as_array(arr).eval()
    return ((place, x[place]) for place in itertools.product(*map(range, x.shape)))


class flatiter:
    """An array's elements in C's order, to loop over, to index and to assign. `x.flat` is one."""

    __module__ = "kiln"

    def __init__(self, base: Array) -> None:
        self.base, self.index = base, 0

    @property
    def coords(self) -> Coordinates:
        """The coordinates of the element that the loop gives next."""
        return coordinates_of(self.index, self.base.shape)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Self:
        self.base.eval()
        return self

    def __next__(self) -> Array:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __getitem__(self, key: Any) -> Array:
        if type(key) is int:
            return self.base[coordinates_of(key, self.base.shape)]
        return self.copy()[key].copy()

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """Too few values are repeated."""
        x = self.base
        if type(key) is int:
            x[coordinates_of(key, x.shape)] = values
            return
        if _folds.names_each_once(key):
            positions = _core.iota(x.size, "int64", x.device)[key].ravel()
        else:
            positions = _indexing.flat_positions(self.copy(), key).ravel()
        given = asarray(values, x.dtype, device=x.device).ravel()
        if given.size not in (0, 1, positions.size):
            given = given[_core.iota(positions.size, "int64", x.device) % given.size]
        if given.size > 0:
            _core.scatter(x, positions, given)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        return self.copy().__array__(dtype, copy)

    def __eq__(self, other: object) -> Any:
        return self.copy() == other

    def __ne__(self, other: object) -> Any:
        return self.copy() != other

    def copy(self) -> Array:
        """The elements, as a new vector."""
        return self.base.flatten()


class broadcast:
    """The shape to which arrays stretch together, and a loop over tuples of their elements."""

    __module__ = "kiln"

    def __init__(self, *arrays: ArrayLike) -> None:
        given = as_arrays(*arrays)
        self.shape = np.broadcast_shapes(*(x.shape for x in given))
        self.iters = tuple(flatiter(_core.broadcast_view(x, self.shape)) for x in given)
        self.nd = self.ndim = len(self.shape)
        self.size, self.numiter = math.prod(self.shape), len(given)

    @property
    def index(self) -> int:
        """How many steps the loop has taken."""
        return self.iters[0].index

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Array, ...]:
        return tuple([next(each) for each in self.iters])

    def reset(self) -> None:
        """Starts the loop again."""
        for each in self.iters:
            each.index = 0


_FLAGS = {"buffered", "c_index", "f_index", "multi_index", "reduce_ok", "refs_ok", "zerosize_ok"}


class nditer:
    """A loop over arrays that are broadcast together. Each element is a view, of shape ().

    An operand that is None is made. `op_flags` says which may be written.
    """

    __module__ = "kiln"

    def __init__(
        self,
        op: Any,
        flags: Sequence[str] | None = None,
        op_flags: Sequence[Any] | None = None,
        op_dtypes: Any = None,
        order: str = "K",
        casting: Any = "safe",
    ) -> None:
        self._flags = set(flags or ())
        if unknown := self._flags - _FLAGS:
            raise NotImplementedError(f"nditer takes the flags {sorted(_FLAGS)}, not {unknown}")
        given = list(op) if isinstance(op, list | tuple) else [op]
        device = device_of(*given)
        known = {place: asarray(x, device=device) for place, x in enumerate(given) if x is not None}
        self.shape = np.broadcast_shapes(*(x.shape for x in known.values()))
        self.itersize, self.ndim, self.nop = math.prod(self.shape), len(self.shape), len(given)
        is_for_all = not op_flags or isinstance(op_flags[0], str)
        modes = [op_flags or ()] * self.nop if is_for_all else op_flags or ()
        types = op_dtypes if isinstance(op_dtypes, list | tuple) else [op_dtypes] * self.nop
        common = np.result_type(*(x.dtype for x in known.values()))
        operands, self._views = [], []
        for place, (mode, dtype) in enumerate(zip(modes, types, strict=True)):
            x = known.get(place)
            is_written = x is None or "readwrite" in mode or "writeonly" in mode
            if x is None:
                x = _core.constant(self.shape, 0, common if dtype is None else dtype, device)
            elif dtype is not None and x.dtype != dtype:
                if is_written:
                    raise NotImplementedError("nditer cannot write to an operand as another type")
                x = x.astype(dtype, casting=casting)
            operands.append(x.eval())
            self._views.append(x if is_written else _core.broadcast_view(x, x.shape))
        self.operands = tuple(operands)
        first = _core.broadcast_view(next(iter(known.values())), self.shape)
        self._axes = _orders.axes_in_order(first, order)
        self.reset()

    def reset(self) -> None:
        """Starts the loop again."""
        self.iterindex, self._has_started = 0, False

    @property
    def finished(self) -> bool:
        """Whether the loop has passed its last element."""
        return self.iterindex >= self.itersize

    @property
    def multi_index(self) -> Coordinates:
        """The coordinates of the present element."""
        found = coordinates_of(self.iterindex, [self.shape[axis] for axis in self._axes])
        return tuple(found[self._axes.index(axis)] for axis in range(self.ndim))

    @property
    def index(self) -> int:
        """Its flat position: in Fortran's order with the flag "f_index", and otherwise in C's."""
        order: Any = "F" if "f_index" in self._flags else "C"
        return int(np.ravel_multi_index(self.multi_index, self.shape, order=order))

    @property
    def value(self) -> Any:
        """The present element, or a tuple with that of each operand."""
        return self[0] if self.nop == 1 else tuple(self[place] for place in range(self.nop))

    def iternext(self) -> bool:
        """Moves on, and says whether there is another element."""
        self.iterindex += 1
        return not self.finished

    def close(self) -> None:
        """Every write has already reached its operand."""

    def __getitem__(self, place: int) -> Array:
        x = self._views[place]
        own = self.multi_index[self.ndim - x.ndim :]
        return x[*(each * (extent > 1) for each, extent in zip(own, x.shape, strict=True)), ...]

    def __setitem__(self, place: int, value: ArrayLike) -> None:
        self[place][...] = value

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        self.iterindex += self._has_started
        self._has_started = True
        if self.finished:
            raise StopIteration
        return self.value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
