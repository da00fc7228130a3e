"""The standard's linear algebra, on stacks of matrices. Integers become floats where they must."""

import math
import operator
from typing import NamedTuple

from numpy.linalg import LinAlgError

from kiln import _core
from kiln._core import Array, matmul, reshape
from kiln._creation import eye, tril, triu, zeros
from kiln._exchange import asarray
from kiln._manipulation import broadcast_shapes, matrix_transpose, moveaxis, stack, unstack
from kiln._maths import tensordot, vecdot
from kiln._types import Axes, DType, DTypeLike, as_floats, finfo, int64, result_type

__all__ = [
    "LinAlgError", "cholesky", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "inv", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "outer",
    "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot", "trace", "vecdot",
    "vector_norm",
]  # fmt: skip


class Eigenpairs(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QR(NamedTuple):
    Q: Array
    R: Array


class SignAndLogarithm(NamedTuple):
    sign: Array
    logabsdet: Array


class SVD(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _matrices(x: Array, is_square: bool = False) -> Array:
    x = asarray(x)
    if x.ndim < 2 or (is_square and x.shape[-1] != x.shape[-2]):
        wanted = "square matrices" if is_square else "matrices"
        raise LinAlgError(f"an array of shape {x.shape} is not a stack of {wanted}")
    return x


def _by_columns(x: Array) -> Array:
    """As the engine's factorisations take them: in four axes, with each column in one piece."""
    return reshape(x, (1, -1, *x.shape[-2:])).mT


def _by_rows(columns: Array, model: Array) -> Array:
    return reshape(columns.mT, (*model.shape[:-2], columns.shape[-1], columns.shape[-2]), copy=True)


def _vectors(columns: Array, model: Array) -> Array:
    return reshape(columns, (*model.shape[:-2], columns.shape[-1]))


def _zeros(model: Array, *extents: int, dtype: DType | None = None) -> Array:
    return zeros((*model.shape[:-2], *extents), dtype=dtype or model.dtype, device=model.device)


def _identities(model: Array, rows: int, columns: int) -> Array:
    return _zeros(model, rows, columns) + eye(rows, columns, dtype=model.dtype, device=model.device)


def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    x = as_floats(_matrices(x, is_square=True))
    if x.size == 0:
        return _core.cast(x, x.dtype)
    packed, failed_minor = _core.cholesky(_by_columns(x), upper)
    if failed_minor != 0:
        raise LinAlgError(f"the matrix is not positive definite, from its minor {failed_minor} on")
    return (triu if upper else tril)(_by_rows(packed, x))


def solve(x1: Array, x2: Array, /) -> Array:
    a = as_floats(_matrices(x1, is_square=True))
    b = asarray(x2, device=None if isinstance(x2, Array) else a.device)
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    if b.ndim == 0 or b.shape[-2] != a.shape[-1] or a.device != b.device:
        raise ValueError(
            f"x2, of shape {b.shape} on {b.device}, does not suit x1, of {a.shape} on {a.device}"
        )
    dtype = result_type(a, as_floats(b))
    a, b = _core.cast(a, dtype), _core.cast(b, dtype)
    batches = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    b = _core.broadcast_to(b, batches + b.shape[-2:])
    if b.size == 0:
        return b
    if math.prod(a.shape[:-2]) > 1:
        a = _core.broadcast_to(a, batches + a.shape[-2:])
    x = _by_rows(_core.solve(_by_columns(a), _by_columns(b)), b)
    if not _core.all(_core.isfinite(x)) and _core.any(slogdet(a).sign == 0):
        raise LinAlgError("the matrix is singular")
    return x


def inv(x: Array, /) -> Array:
    x = as_floats(_matrices(x, is_square=True))
    return solve(x, eye(x.shape[-1], dtype=x.dtype, device=x.device))


def _numbers(columns: Array, model: Array) -> Array:
    return reshape(columns, model.shape[:-2])[()]


def slogdet(x: Array, /) -> SignAndLogarithm:
    x = as_floats(_matrices(x, is_square=True))
    if x.size == 0:
        return SignAndLogarithm(_zeros(x) + 1, _zeros(x, dtype=finfo(x).dtype)[()])
    return SignAndLogarithm(*(_numbers(each, x) for each in _core.log_determinants(_by_columns(x))))


def det(x: Array, /) -> Array:
    x = as_floats(_matrices(x, is_square=True))
    if x.size == 0:
        return _zeros(x) + 1
    return _numbers(_core.determinants(_by_columns(x)), x)


def qr(x: Array, /, *, mode: str = "reduced") -> QR:
    if mode not in ("reduced", "complete"):
        raise ValueError(f"mode is {mode!r}, but must be 'reduced' or 'complete'")
    x = as_floats(_matrices(x))
    rows, columns = x.shape[-2:]
    inner = rows if mode == "complete" else min(rows, columns)
    if x.size == 0:
        return QR(_identities(x, rows, inner), _zeros(x, inner, columns))
    q, packed = _core.qr(_by_columns(x), inner)
    return QR(_by_rows(q, x), triu(_by_rows(packed, x)[..., :inner, :]))


def _require_finite(x: Array) -> None:
    if not _core.all(_core.isfinite(x)):
        raise LinAlgError(f"the matrix, of shape {x.shape}, holds a NaN or an infinity")


def svd(x: Array, /, *, full_matrices: bool = True) -> SVD:
    x = as_floats(_matrices(x))
    rows, columns = x.shape[-2:]
    if x.size == 0:
        inner = min(rows, columns)
        left = _identities(x, rows, rows if full_matrices else inner)
        return SVD(left, svdvals(x), _identities(x, columns if full_matrices else inner, columns))
    _require_finite(x)
    left, values, right = _core.svd(_by_columns(x), True, full_matrices)
    return SVD(_by_rows(left, x), _vectors(values, x), _by_rows(right, x))


def svdvals(x: Array, /) -> Array:
    x = as_floats(_matrices(x))
    if x.size == 0:
        return _zeros(x, min(x.shape[-2:]), dtype=finfo(x).dtype)
    _require_finite(x)
    return _vectors(_core.svd(_by_columns(x), False, False)[1], x)


def _eigenpairs(x: Array, is_symmetric: bool, wants_vectors: bool) -> Eigenpairs:
    x = as_floats(_matrices(x, is_square=True))
    if x.size == 0:
        x = x if is_symmetric else x * 1j
        return Eigenpairs(_zeros(x, x.shape[-1], dtype=finfo(x).dtype if is_symmetric else None), x)
    _require_finite(tril(x) if is_symmetric else x)
    values, vectors = _core.eigenpairs(_by_columns(x), is_symmetric, wants_vectors)
    return Eigenpairs(_vectors(values, x), _by_rows(vectors, x) if wants_vectors else vectors)


def eigh(x: Array, /) -> Eigenpairs:
    """It reads the lower triangle. The values ascend."""
    return _eigenpairs(x, True, True)


def eigvalsh(x: Array, /) -> Array:
    return _eigenpairs(x, True, False).eigenvalues


def eig(x: Array, /) -> Eigenpairs:
    """The results are complex."""
    return _eigenpairs(x, False, True)


def eigvals(x: Array, /) -> Array:
    return _eigenpairs(x, False, False).eigenvalues


def _with_cutoffs(x: Array, rtol: float | Array | None) -> tuple[Array, Array]:
    """The matrices, and a tolerance for each, as the engine takes it."""
    x = as_floats(_matrices(x))
    _require_finite(x)
    if rtol is None:
        rtol = max(x.shape[-2:]) * float(finfo(x).eps)
    cutoffs = asarray(rtol, dtype=finfo(x).dtype, device=x.device)
    batches = broadcast_shapes(x.shape[:-2], cutoffs.shape)
    cutoffs = reshape(_core.broadcast_to(cutoffs, batches), (1, math.prod(batches), 1, 1))
    return _core.broadcast_to(x, batches + x.shape[-2:]), cutoffs


def matrix_rank(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    x, cutoffs = _with_cutoffs(x, rtol)
    if x.size == 0:
        return _zeros(x, dtype=int64)[()]
    return _numbers(_core.ranks(_by_columns(x), cutoffs), x)


def pinv(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    x, cutoffs = _with_cutoffs(x, rtol)
    if x.size == 0:
        return _zeros(x, x.shape[-1], x.shape[-2])
    return _by_rows(_core.pseudo_inverse(_by_columns(x), cutoffs), x)


def matrix_power(x: Array, n: int, /) -> Array:
    x = _matrices(x, is_square=True)
    if (n := operator.index(n)) == 0:
        return _identities(x, *x.shape[-2:])
    square = inv(x) if n < 0 else _core.cast(x, x.dtype)
    result = square
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ square if bit == "1" else result @ result
    return result


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    rows, columns = _matrices(x).shape[-2:]
    length = max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)
    if length == 0:
        return _zeros(x, 0)
    return reshape(_core.diagonal(x, offset, length), (*x.shape[:-2], length))


def trace(x: Array, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    return _core.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)


def outer(x1: Array, x2: Array, /) -> Array:
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} must each have one axis")
    return x1[:, None] * x2


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    first, second = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if first.shape[-1] != 3 or second.shape[-1] != 3:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} must both have 3 along axis {axis}")
    a, b = unstack(first, axis=-1), unstack(second, axis=-1)
    return stack([a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)], axis=axis)


def vector_norm(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    return _core.norms(x, axis=axis, order=float(ord), keepdims=bool(keepdims))


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    given = _matrices(x)
    x = as_floats(given)
    if ord == "fro":
        norms = vector_norm(x, axis=(-2, -1))
    elif ord == "nuc":
        norms = vector_norm(svdvals(x), axis=-1, ord=1)
    elif isinstance(ord, str) or abs(ord) not in (1, 2, math.inf):
        raise ValueError(f"ord is {ord!r}, but must be 'fro', 'nuc', ±1, ±2 or ±inf")
    else:
        inner = -2 if abs(ord) == 1 else -1
        sizes = svdvals(x) if abs(ord) == 2 else vector_norm(x, axis=inner, ord=1)
        norms = vector_norm(sizes, axis=-1, ord=math.copysign(math.inf, ord))
    norms = _core.cast(norms, given.dtype) if given.dtype.kind == "f" else norms
    return norms[..., None, None] if keepdims else norms
