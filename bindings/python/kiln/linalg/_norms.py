"""Norms and condition numbers."""

import math

from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._types import Axes, as_floats, kind_of
from kiln.linalg._factorisations import svdvals
from kiln.linalg._stacks import float_matrices, identities_for

__all__ = ["cond", "matrix_norm", "norm", "vector_norm"]


def vector_norm(
    x: ArrayLike, /, *, axis: Axes | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The norm of order `ord` of the elements along `axis`. Order 0 counts those that are not 0."""
    if isinstance(ord, str):
        raise ValueError(f"ord is {ord!r}, but must be a number for vectors")
    order = 2.0 if ord is None else float(ord)
    return _core.norms(as_array(x), axis, order, keepdims)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """The norm of each matrix: "fro", "nuc", or the one that vectors' norm 1, 2 or inf induces.

    A negative order takes the least sum or singular value, in place of the greatest.
    """
    return norm(x, ord, (-2, -1), keepdims)


def norm(
    x: ArrayLike, ord: float | str | None = None, axis: Axes | None = None, keepdims: bool = False
) -> Array:
    """`vector_norm` along one axis, or `matrix_norm` along two. `axis` defaults to all of them.

    With neither `ord` nor `axis`, it is the Euclidean norm of all the elements, whatever the rank.
    """
    x = as_array(x)
    if ord is None and (axis is None or type(axis) is int):
        return _core.norms(x, axis, 2.0, keepdims)
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    if len(axes) == 1:
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)  # type: ignore[arg-type]
    if len(axes) != 2:
        raise ValueError(f"axis is {axis} and x has shape {x.shape}, but a norm takes one or two")
    if ord is None or ord in ("fro", "f"):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    stack = kiln.moveaxis(as_floats(x), axes, (-2, -1))
    if ord == "nuc":
        norms = _core.sum(svdvals(stack), axis=-1)
    elif isinstance(ord, str) or abs(ord) not in (1, 2, math.inf):
        raise ValueError(f"ord is {ord!r}, but must be 'fro', 'nuc', ±1, ±2 or ±inf for matrices")
    else:
        inner = -2 if abs(ord) == 1 else -1
        sizes = svdvals(stack) if abs(ord) == 2 else vector_norm(stack, axis=inner, ord=1)
        norms = vector_norm(sizes, axis=-1, ord=math.copysign(math.inf, ord))
    norms = _core.cast(norms, x.dtype) if kind_of(x.dtype) == "f" else norms
    return kiln.expand_dims(norms, axes) if keepdims else norms


def cond(x: ArrayLike, p: float | str | None = None) -> Array:
    """The norm of each matrix times that of its inverse, in the order `p`, which defaults to 2.

    It is infinite for a singular matrix. Only orders 2 and -2 take matrices that are not square.
    """
    by_svd = p is None or p in (2, -2)
    x = float_matrices(x, is_square=not by_svd)
    if 0 in x.shape[-2:]:
        raise LinAlgError(f"x has shape {x.shape}, but an empty matrix has no condition number")
    if by_svd or x.size == 0:
        values = svdvals(x)
        greatest, least = values[..., 0], values[..., -1]
        ratios = least / greatest if p == -2 else greatest / least
    else:
        inverses = _core.solve(x, identities_for(x, *x.shape[-2:]))
        ratios = norm(x, p, (-2, -1)) * norm(inverses, p, (-2, -1))
    is_singular = _core.isnan(ratios) & ~_core.any(_core.isnan(x), axis=(-2, -1))
    return _core.where(is_singular, math.inf, ratios)[()]
