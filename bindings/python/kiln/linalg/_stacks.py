"""Stacks of matrices: their checks, and the layout in which the engine factorises them."""

from numpy.linalg import LinAlgError

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array, reshape
from kiln._types import DType, as_floats


def matrices(x: ArrayLike, is_square: bool = False) -> Array:
    shape = (array := as_array(x)).shape
    if len(shape) < 2 or (is_square and shape[-1] != shape[-2]):
        wanted = "square matrices" if is_square else "matrices"
        raise LinAlgError(f"an array of shape {shape} is not a stack of {wanted}")
    return array


def float_matrices(x: ArrayLike, is_square: bool = False) -> Array:
    return as_floats(matrices(x, is_square))


def is_finite(x: Array) -> bool:
    return bool(_core.all(_core.isfinite(_core.stop_gradient(x))))


def require_finite(x: Array) -> None:
    if not is_finite(x):
        raise LinAlgError(f"the matrix, of shape {x.shape}, holds a NaN or an infinity")


def adjoint(x: Array) -> Array:
    return _core.conj(x.mT) if x.dtype.kind == "c" else x.mT


def real_dtype(x: Array) -> DType:
    return _core.real(x).dtype


def zeros_for(model: Array, *extents: int, dtype: DType | None = None) -> Array:
    """An array of these extents for each matrix of the model."""
    shape = (*model.shape[:-2], *extents)
    return _core.constant(shape, 0, model.dtype if dtype is None else dtype, model.device)


def identities_for(model: Array, rows: int, columns: int) -> Array:
    one = kiln.eye(rows, columns, dtype=model.dtype, device=model.device)
    return _core.broadcast_to(one, (*model.shape[:-2], rows, columns))


def by_columns(x: Array) -> Array:
    """As the engine's factorisations take them: in four axes, with each column in one piece."""
    return reshape(x, (1, -1, *x.shape[-2:])).mT


def by_rows(columns: Array, model: Array) -> Array:
    return reshape(columns.mT, (*model.shape[:-2], columns.shape[-1], columns.shape[-2]), copy=True)


def vectors_of(columns: Array, model: Array) -> Array:
    return reshape(columns, (*model.shape[:-2], columns.shape[-1]))


def numbers_of(columns: Array, model: Array) -> Array:
    return reshape(columns, model.shape[:-2])[()]
