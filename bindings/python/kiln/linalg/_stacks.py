"""What all the functions on stacks of matrices do with their arguments."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array, is_all_finite, reshape
from kiln._types import DType, DTypeLike, as_floats, kind_of


def matrices(x: ArrayLike, is_square: bool = False) -> Array:
    shape = (array := as_array(x)).shape
    if len(shape) < 2 or (is_square and shape[-1] != shape[-2]):
        wanted = "square matrices" if is_square else "matrices"
        raise LinAlgError(f"an array of shape {shape} is not a stack of {wanted}")
    return array


def float_matrices(x: ArrayLike, is_square: bool = False) -> Array:
    return as_floats(matrices(x, is_square))


def require_finite(x: Array) -> None:
    if not is_all_finite(x):
        raise LinAlgError(f"the matrix, of shape {x.shape}, holds a NaN or an infinity")


def adjoint(x: Array) -> Array:
    return _core.conj(x.mT) if x.dtype.kind == "c" else x.mT


def real_dtype(x: Array) -> DType:
    return _core.real(x).dtype


def zeros_for(model: Array, *extents: int, dtype: DTypeLike | None = None) -> Array:
    """An array of these extents for each matrix of the model."""
    shape = (*model.shape[:-2], *extents)
    return _core.constant(shape, 0, model.dtype if dtype is None else dtype, model.device)


def identities_for(model: Array, rows: int, columns: int) -> Array:
    one = kiln.eye(rows, columns, dtype=model.dtype, device=model.device)
    return _core.broadcast_to(one, (*model.shape[:-2], rows, columns))


def checked(check_finite: bool, *operands: ArrayLike) -> list[Array]:
    """As arrays, after SciPy's check."""
    arrays = as_arrays(*operands)
    for x in arrays if check_finite else ():
        if kind_of(x.dtype) in "fc" and not is_all_finite(x):
            raise ValueError(f"an array of shape {x.shape} holds a NaN or an infinity")
    return arrays


def solved(routine: Callable[..., Array], a: Array, b: Array, *options: Any) -> Array:
    """Calls a solver of the engine's, which takes one type, and one matrix or one for each of `b`.

    `a` is floats, and has as many columns as `b`, one vector or a stack of matrices, has rows.
    """
    if b.ndim == 0 or b.shape[-min(b.ndim, 2)] != a.shape[-1] or a.device != b.device:
        raise ValueError(
            f"b, of shape {b.shape} on {b.device}, does not suit a, of {a.shape} on {a.device}"
        )
    if a.dtype != b.dtype:
        dtype = kiln.result_type(a, as_floats(b))
        a, b = _core.cast(a, dtype), _core.cast(b, dtype)
    if a.ndim == 2:
        return routine(a, b, *options) if b.size > 0 else b.copy()
    sides = b[:, None] if b.ndim == 1 else b
    batches = np.broadcast_shapes(a.shape[:-2], sides.shape[:-2])
    sides = _core.broadcast_to(sides, batches + sides.shape[-2:])
    if math.prod(a.shape[:-2]) > 1:
        a = _core.broadcast_to(a, batches + a.shape[-2:])
    x = routine(a, sides, *options) if sides.size > 0 else sides.copy()
    return reshape(x, x.shape[:-1], copy=True) if b.ndim == 1 else x
