"""Products of two arrays, other than `matmul`."""

import operator
from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays, delivered
from kiln._core import Array, reshape
from kiln._types import Axes, DTypeLike, kind_of, widened

__all__ = ["cross", "dot", "inner", "kron", "outer", "tensordot", "trace", "vdot"]


def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """Sums products along the last axis of `a` and the last but one of `b`, or its only one.

    An operand without axes just scales the other.
    """
    if type(a) is not Array or type(b) is not Array:
        a, b = as_arrays(a, b)
    if a.ndim == 0 or (rank := b.ndim) == 0:
        product = _core.multiply(a, b)
        if product.ndim == 2 and kind_of(product.dtype) in "fc":
            product = _core.laid_out(product, None)
    else:
        product = a @ b if rank <= 2 else tensordot(a, b, (-1, -2))
    return product if out is None else _into_exact(product, out)


def _into_exact(result: Array, out: Any) -> Array:
    if getattr(out, "dtype", result.dtype) != result.dtype:
        raise ValueError(f"out is {out.dtype}, but must be {result.dtype}, as the result is")
    return delivered(result, out)


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The scalar product of the flattened arrays, with `a` conjugated."""
    u, v = (x if x.ndim == 1 else reshape(x, -1) for x in as_arrays(a, b))
    if u.size != v.size:
        raise ValueError(f"a has {u.size} elements and b has {v.size}, but they must have as many")
    return (_core.conj(u) if u.dtype.kind == "c" else u) @ v


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sums products along the last axis of each. An operand without axes scales the other."""
    a, b = as_arrays(a, b)
    return dot(a, b.mT if a.ndim > 0 and b.ndim > 1 else b)


def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The matrix of each element of `a` times each of `b`. Both are flattened first."""
    a, b = as_arrays(a, b)
    product = reshape(a, (a.size, 1)) * (b if b.ndim == 1 else reshape(b, -1))
    return product if out is None else delivered(product, out)


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[Axes] = 2) -> Array:
    """Sums products over pairs of axes: two lists of them, or so many at the end of `a` and the
    start of `b`. The result has the other axes of `a`, and then those of `b`.
    """
    a, b = as_arrays(a, b)
    pairs: Any = axes
    if getattr(axes, "ndim", 0) == 0 and not isinstance(axes, Sequence):
        if not 0 <= (count := operator.index(axes)) <= min(a.ndim, b.ndim):
            raise ValueError(f"axes is {axes}, but the shapes are {a.shape} and {b.shape}")
        pairs = (range(a.ndim - count, a.ndim), range(count))
    first, second = pairs
    first, second = normalize_axis_tuple(first, a.ndim), normalize_axis_tuple(second, b.ndim)
    if [a.shape[axis] for axis in first] != [b.shape[axis] for axis in second]:
        raise ValueError(f"shapes {a.shape} and {b.shape} differ along axes {axes}")
    return _core.contract(a, b, first, second)[...]


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """Scalar products of the vectors along `axis`, with `x1` conjugated. Other axes broadcast."""
    x1, x2 = as_arrays(x1, x2)
    first, second = kiln.moveaxis(x1, axis, -1), kiln.moveaxis(x2, axis, -1)
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} differ along axis {axis}")
    dtype = kiln.result_type(first, second)
    # A product of halves may overflow where their total does not.
    products = _core.conj(_core.cast(first, widened(dtype))) * second
    return _core.cast(_core.sum(products, axis=-1, dtype=products.dtype), dtype)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block for each element of `a`, which is that element times `b`."""
    a, b = as_arrays(a, b)
    rank = max(a.ndim, b.ndim)
    blocks, block = ((1,) * (rank - x.ndim) + x.shape for x in (a, b))
    spread_a = reshape(a, [each for extent in blocks for each in (extent, 1)])
    spread_b = reshape(b, [each for extent in block for each in (1, extent)])
    product = spread_a * spread_b
    return reshape(product, list(map(operator.mul, blocks, block))) if rank else product


def _components(x: Array, axis: int, name: str) -> list[Array]:
    before = (slice(None),) * normalize_axis_index(axis, x.ndim, name)
    if (length := x.shape[axis]) not in (2, 3):
        raise ValueError(f"shape {x.shape} has {length} along {name}, but must have 2 or 3")
    return [x[*before, each] for each in range(length)]


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """Vector products, along `axisa` of `a`, `axisb` of `b` and `axisc` of the result, or `axis`
    of all three. A missing third component is 0, and two plane vectors give only the third.
    """
    a, b = as_arrays(a, b)
    if axis is not None:
        axisa = axisb = axisc = axis
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError(f"shapes {a.shape} and {b.shape} must each have an axis")
    u, v = _components(a, axisa, "axisa"), _components(b, axisb, "axisb")
    z = u[0] * v[1] - u[1] * v[0]
    if len(u) == len(v) == 2:
        return z[...]
    if len(u) == 2:
        x, y = u[1] * v[2], -(u[0] * v[2])
    elif len(v) == 2:
        x, y = -(u[2] * v[1]), u[2] * v[0]
    else:
        x, y = u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2]
    vectors = _core.laid_out(_core.join([x[..., None], y[..., None], z[..., None]], -1), None)
    return vectors if axisc == -1 else kiln.moveaxis(vectors, -1, axisc)


def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The sum of a diagonal of the matrices along `axis1` and `axis2`."""
    return kiln.sum(kiln.diagonal(as_array(a), offset, axis1, axis2), -1, dtype, out)
