"""NumPy's factorisations and determinants."""

from typing import Any, NamedTuple

from numpy.linalg import LinAlgError

import kiln
from kiln import _core
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln.linalg._stacks import (
    adjoint,
    float_matrices,
    identities_for,
    real_dtype,
    require_finite,
    zeros_for,
)

__all__ = [
    "cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "qr", "slogdet", "svd", "svdvals",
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


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower triangle L with `a = L @ L.conj().mT`, or its adjoint if `upper`.

    Only that triangle of `a` is read. Raises LinAlgError unless `a` is positive definite.
    """
    a = float_matrices(a, is_square=True)
    if a.size == 0:
        return zeros_for(a, *a.shape[-2:])
    factor, failed_minor = _core.cholesky(a, bool(upper))
    if failed_minor != 0:
        raise LinAlgError(f"the matrix is not positive definite, from its minor {failed_minor} on")
    return factor


def slogdet(a: ArrayLike) -> SignAndLogarithm:
    """The determinant's sign or phase, and the logarithm of its size, which does not overflow."""
    a = float_matrices(a, is_square=True)
    if a.size == 0:
        return SignAndLogarithm(zeros_for(a) + 1, zeros_for(a, dtype=real_dtype(a))[()])
    return SignAndLogarithm(*_core.log_determinants(a))


def det(a: ArrayLike) -> Array:
    """The determinant of each matrix."""
    a = float_matrices(a, is_square=True)
    if a.size == 0:
        return zeros_for(a) + 1
    return _core.determinants(a)


def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """Q, with orthonormal columns, and the upper triangle R, with `a = Q @ R`.

    Q is square if `mode` is "complete". "r" gives only R, and "raw" LAPACK's reflectors and scales.
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"mode is {mode!r}, but must be 'reduced', 'complete', 'r' or 'raw'")
    a = float_matrices(a)
    rows, columns = a.shape[-2:]
    inner = rows if mode == "complete" else min(rows, columns)
    if mode == "raw" and a.size == 0:
        return zeros_for(a, columns, rows), zeros_for(a, 0)
    if mode == "raw":
        packed, scales = _core.reflectors(a)
        return packed.mT, scales
    if a.size == 0:
        q, r = identities_for(a, rows, inner), zeros_for(a, rows, columns)
    else:
        q, r = _core.qr(a, 0 if mode == "r" else inner)
    r = r[..., :inner, :].copy()
    return r if mode == "r" else QR(q, r)


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """U, the descending singular values S, and Vh, with `a = U * S @ Vh` if they are not full.

    Without `compute_uv` it gives only S. If `hermitian`, only the lower triangle is read.
    """
    if hermitian:
        return _hermitian_svd(a) if compute_uv else kiln.sort(abs(eigvalsh(a)), descending=True)
    if not compute_uv:
        return svdvals(a)
    a = float_matrices(a)
    rows, columns = a.shape[-2:]
    if a.size == 0:
        inner = min(rows, columns)
        left = identities_for(a, rows, rows if full_matrices else inner)
        return SVD(
            left, svdvals(a), identities_for(a, columns if full_matrices else inner, columns)
        )
    require_finite(a)
    return SVD(*_core.svd(a, True, bool(full_matrices)))


def _hermitian_svd(a: ArrayLike) -> SVD:
    values, vectors = eigh(a)
    order = kiln.argsort(abs(values))[..., ::-1]
    values = kiln.take_along_axis(values, order, axis=-1)
    left = kiln.take_along_axis(vectors, order[..., None, :], axis=-1)
    return SVD(left, abs(values), adjoint(_core.where(values[..., None, :] < 0, -left, left)))


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values of each matrix, from the greatest down."""
    x = float_matrices(x)
    if x.size == 0:
        return zeros_for(x, min(x.shape[-2:]), dtype=real_dtype(x))
    require_finite(x)
    return _core.svd(x, False, False)[1]


def _hermitian_pairs(a: ArrayLike, triangle: str, wants_vectors: bool) -> Eigenpairs:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO is {triangle!r}, but must be 'L' or 'U'")
    a = float_matrices(a, is_square=True)
    if a.size == 0:
        side = a.shape[-1]
        return Eigenpairs(zeros_for(a, side, dtype=real_dtype(a)), zeros_for(a, side, side))
    a = a if triangle in "Ll" else adjoint(a)
    require_finite(kiln.tril(a))
    return Eigenpairs(*_core.eigenpairs(a, True, wants_vectors))


def eigh(a: ArrayLike, UPLO: str = "L") -> Eigenpairs:
    """The ascending eigenvalues of Hermitian matrices, and their eigenvectors as columns.

    `UPLO` says whether the lower or the upper triangle is read.
    """
    return _hermitian_pairs(a, UPLO, True)


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The eigenvalues that `eigh` gives, without the work of the vectors."""
    return _hermitian_pairs(a, UPLO, False).eigenvalues


def complex_pairs(a: Array, wants_vectors: bool) -> Eigenpairs:
    if a.size == 0:
        return Eigenpairs(zeros_for(a, a.shape[-1]) * 1j, a * 1j)
    require_finite(a)
    return Eigenpairs(*_core.eigenpairs(a, False, wants_vectors))


def _pairs(a: ArrayLike, wants_vectors: bool) -> Eigenpairs:
    a = float_matrices(a, is_square=True)
    pairs = complex_pairs(a, wants_vectors)
    if a.dtype.kind == "c" or _core.any(_core.imag(_core.all_examples(pairs.eigenvalues))):
        return pairs
    return Eigenpairs(*(_core.laid_out(_core.real(x), None) for x in pairs))


def eig(a: ArrayLike) -> Eigenpairs:
    """The eigenvalues, in no order, and their eigenvectors as columns of length 1.

    They are real if `a` and all its eigenvalues are, and otherwise complex.
    """
    return _pairs(a, True)


def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues that `eig` gives, without the work of the vectors."""
    return _pairs(a, False).eigenvalues
