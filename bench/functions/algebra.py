"""Products, linalg, fft, sparse matrices and distances."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from functions.inputs import Inputs


def _module(the: Inputs, name: str) -> Any:
    return importlib.import_module(f"{the.scipy.__name__}.{name}")


def _bands(the: Inputs, *shape: int) -> Any:
    weights = 4 * (np.arange(shape[-2]) == shape[-2] // 2)[:, None] * shape[-2]
    return the.made("bands", lambda random: random.uniform(-1, 1, shape) + weights)


def _small(the: Inputs) -> Any:
    return the.made("small", lambda random: random.normal(size=(the.size // 9, 3, 3)))


def _tall(the: Inputs) -> Any:
    return the.made("tall", lambda random: random.normal(size=(the.size // 10, 10)))


def _cloud(the: Inputs, dimensions: int = 3) -> Any:
    return the.made("cloud", lambda random: random.normal(size=(the.side, dimensions)))


def _laplacian(the: Inputs) -> Any:
    """With about `size` entries."""

    def made(_: object) -> Any:
        sparse, side = _module(the, "sparse"), the.side * 9 // 20
        line = sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
        return sparse.kronsum(line, line, format="csr")

    return the.made("laplacian", made)


def _on_laplacian(the: Inputs, method: str) -> Any:
    a = _laplacian(the)
    return getattr(_module(the, "sparse.linalg"), method)(a, the.x[: a.shape[0]], rtol=1e-9)[0]


def _factored(the: Inputs, method: str, matrix: Any) -> Any:
    return the.made("factors", lambda _: getattr(_module(the, "linalg"), method)(matrix))


def _of(path: str, *names: str) -> Callable[[ModuleType, Inputs], object]:
    """A function of linalg or fft, on the inputs of these names."""
    module, name = path.split(".")
    return lambda np, the: getattr(getattr(np, module), name)(*(getattr(the, x) for x in names))


def _of_scipy(path: str, *names: str) -> Callable[[ModuleType, Inputs], object]:
    module, name = path.rsplit(".", 1)
    return lambda _, the: getattr(_module(the, module), name)(*(getattr(the, x) for x in names))


def _of_half_spectrum(name: str) -> Callable[[ModuleType, Inputs], object]:
    return lambda np, the: getattr(np.fft, name)(the.complex_matrix[:, : the.side // 2 + 1])


_BY_INPUTS = {
    ("square",): "linalg.det linalg.slogdet linalg.inv linalg.cond linalg.matrix_rank linalg.pinv "
    "linalg.svdvals linalg.svd linalg.qr linalg.eig linalg.eigvals",
    ("definite",): "linalg.cholesky linalg.eigh linalg.eigvalsh",
    ("square", "short"): "linalg.solve linalg.tensorsolve",
    ("matrix",): "linalg.matrix_norm linalg.trace linalg.diagonal linalg.matrix_transpose "
    "fft.rfft2 fft.rfftn fft.fftshift fft.ifftshift",
    ("matrix", "other_matrix"): "linalg.matmul linalg.tensordot linalg.vecdot",
    ("short", "short"): "linalg.outer",
    ("points", "points"): "linalg.cross",
    ("x",): "linalg.norm linalg.vector_norm fft.rfft fft.ihfft",
    ("complex",): "fft.fft fft.ifft",
    ("complex_matrix",): "fft.fft2 fft.ifft2",
    ("cube",): "fft.fftn fft.ifftn",
    ("size",): "fft.fftfreq fft.rfftfreq",
}
_SCIPYS_BY_INPUTS = {
    ("square",): "linalg.lu linalg.lu_factor",
    ("square", "short"): "linalg.solve_triangular",
    ("short",): "linalg.toeplitz linalg.hankel linalg.circulant",
    ("x",): "fft.dct fft.idct fft.dst fft.idst",
    ("matrix",): "fft.dctn fft.idctn fft.dstn fft.idstn",
}

CALLS: dict[str, Callable[[ModuleType, Inputs], object]] = {
    "dot": lambda np, the: np.dot(the.matrix, the.short),
    "vdot": lambda np, the: np.vdot(the.x, the.y),
    "inner": lambda np, the: np.inner(the.matrix, the.other_matrix),
    "outer": lambda np, the: np.outer(the.short, the.short),
    "tensordot": lambda np, the: np.tensordot(the.cube, the.cube, ([0, 2], [1, 2])),
    "kron": lambda np, the: np.kron(the.matrix[::10, ::10], the.matrix[:10, :10]),
    "cross": lambda np, the: np.cross(the.points, the.points[::-1]),
    "trace": lambda np, the: np.trace(the.matrix),
    "einsum rows": lambda np, the: np.einsum("ij,ij->i", the.points, the.points),
    "einsum stack": lambda np, the: np.einsum("bij,bjk->bik", _small(the), _small(the)),
    "einsum product": lambda np, the: np.einsum("aij,bkj->aik", the.cube, the.cube[:1]),
    "einsum form": lambda np, the: np.einsum("i,ij,j", the.short, the.matrix, the.short),
    "einsum_path": lambda np, the: len(np.einsum_path("ij,jk,kl", *[the.matrix] * 3)[0]),
    **{path: _of(path, *names) for names, paths in _BY_INPUTS.items() for path in paths.split()},
    **{
        f"scipy.{path}": _of_scipy(path, *names)
        for names, paths in _SCIPYS_BY_INPUTS.items()
        for path in paths.split()
    },
    **{f"fft.{name}": _of_half_spectrum(name) for name in ("irfft", "hfft", "irfft2", "irfftn")},
    "linalg.det stack": lambda np, the: np.linalg.det(_small(the)),
    "linalg.inv stack": lambda np, the: np.linalg.inv(_small(the)),
    "linalg.norm rows": lambda np, the: np.linalg.norm(the.points, axis=1),
    "linalg.lstsq": lambda np, the: np.linalg.lstsq(_tall(the), the.x[: the.size // 10]),
    "linalg.lstsq square": lambda np, the: np.linalg.lstsq(the.square, the.short),
    "linalg.matrix_power": lambda np, the: np.linalg.matrix_power(the.matrix, 3),
    "linalg.multi_dot": lambda np, the: np.linalg.multi_dot([the.matrix, the.square, the.short]),
    "linalg.tensorinv": lambda np, the: np.linalg.tensorinv(the.square, 1),
    "fft.fft columns": lambda np, the: np.fft.fft(the.complex_matrix, axis=0),
    "scipy.linalg.cho_factor": lambda _, the: _module(the, "linalg").cho_factor(the.definite)[0],
    "scipy.linalg.cho_solve": lambda _, the: _module(the, "linalg").cho_solve(
        _factored(the, "cho_factor", the.definite), the.short
    ),
    "scipy.linalg.lu_solve": lambda _, the: _module(the, "linalg").lu_solve(
        _factored(the, "lu_factor", the.square), the.short
    ),
    "scipy.linalg.solve_banded": lambda _, the: _module(the, "linalg").solve_banded(
        (1, 1), _bands(the, 3, the.size), the.x
    ),
    "scipy.linalg.solve_banded stack": lambda _, the: _module(the, "linalg").solve_banded(
        (1, 1), _bands(the, the.side, 3, the.side), the.matrix[..., None]
    ),
    "scipy.linalg.solve_banded columns": lambda _, the: _module(the, "linalg").solve_banded(
        (1, 1), _bands(the, 3, the.side), the.matrix
    ),
    "scipy.linalg.solve_banded five": lambda _, the: _module(the, "linalg").solve_banded(
        (2, 2), _bands(the, 5, the.size // 5), the.x[: the.size // 5]
    ),
    "scipy.linalg.solve_banded wide": lambda _, the: _module(the, "linalg").solve_banded(
        (49, 50), _bands(the, 100, the.side * 10), the.x[: the.side * 10]
    ),
    "scipy.linalg.expm": lambda _, the: _module(the, "linalg").expm(the.matrix / 10),
    "scipy.sparse.csr_array": lambda _, the: (
        _module(the, "sparse").csr_array(the.matrix * the.binary_image).data
    ),
    "scipy.sparse.csr_array triples": lambda _, the: (
        _module(the, "sparse").csr_array((the.x, (the.integers, the.indices))).data
    ),
    "scipy.sparse.csr_array product": lambda _, the: (a := _laplacian(the)) @ the.x[: a.shape[0]],
    "scipy.sparse.csr_array sum": lambda _, the: (_laplacian(the) + 2 * _laplacian(the)).data,
    "scipy.sparse.csr_array square": lambda _, the: (_laplacian(the) @ _laplacian(the)).sum(),
    "scipy.sparse.diags": lambda _, the: (
        _module(the, "sparse").diags([the.x[1:], the.y], [-1, 0], format="csr").data
    ),
    "scipy.sparse.linalg.cg": lambda _, the: _on_laplacian(the, "cg"),
    "scipy.sparse.linalg.bicgstab": lambda _, the: _on_laplacian(the, "bicgstab"),
    "scipy.spatial.distance.cdist": lambda _, the: _module(the, "spatial.distance").cdist(
        _cloud(the), _cloud(the)
    ),
    "scipy.spatial.distance.cdist cosine": lambda _, the: _module(the, "spatial.distance").cdist(
        _cloud(the, 64), _cloud(the, 64), "cosine"
    ),
    "scipy.spatial.distance.pdist": lambda _, the: _module(the, "spatial.distance").pdist(
        _cloud(the)
    ),
    "scipy.spatial.distance.squareform": lambda _, the: _module(the, "spatial.distance").squareform(
        the.x[: the.side * (the.side - 1) // 2]
    ),
}

# The signs and the order of vectors are LAPACK's choice, and so is what lies outside a factor.
UNCOMPARED = {
    "linalg.svd",
    "linalg.eig",
    "linalg.eigvals",
    "linalg.eigh",
    "scipy.linalg.cho_factor",
}
