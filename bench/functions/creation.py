"""New arrays: filled, ranges, grids, diagonals, windows and files."""

import io
from collections.abc import Callable
from types import ModuleType
from typing import Any

from functions.inputs import Inputs


def _written(write: Callable[..., object], x: Any) -> io.BytesIO:
    file = io.BytesIO()
    write(file, x)
    file.seek(0)
    return file


def _text(the: Inputs) -> Any:
    """A hundredth of the usual size, since NumPy does the parsing for both."""
    return the.made("text", lambda random: ["1.5 2.5 3.5 4.5"] * (the.size // 400 + 2))


CALLS: dict[str, Callable[[ModuleType, Inputs], object]] = {
    "zeros": lambda np, the: np.zeros(the.size),
    "ones": lambda np, the: np.ones(the.size),
    "empty": lambda np, the: np.empty(the.size),
    "full": lambda np, the: np.full(the.size, 2.5),
    "zeros_like": lambda np, the: np.zeros_like(the.x),
    "ones_like": lambda np, the: np.ones_like(the.x),
    "empty_like": lambda np, the: np.empty_like(the.x),
    "full_like": lambda np, the: np.full_like(the.x, 2.5),
    "arange": lambda np, the: np.arange(the.size),
    "arange steps": lambda np, the: np.arange(1, 3 * the.size, 3),
    "linspace": lambda np, the: np.linspace(0, 1, the.size),
    "logspace": lambda np, the: np.logspace(0, 3, the.size),
    "geomspace": lambda np, the: np.geomspace(1, 1000, the.size),
    "meshgrid": lambda np, the: np.meshgrid(the.short, the.short),
    "indices": lambda np, the: np.indices(the.shape),
    "mgrid": lambda np, the: np.mgrid[0 : the.side, 0 : 1 : the.side * 1j],
    "ogrid": lambda np, the: np.ogrid[0 : the.size, 0 : 1 : the.size * 1j],
    "r_": lambda np, the: np.r_[0, the.x, 1],
    "c_": lambda np, the: np.c_[the.x, the.y],
    "ix_": lambda np, the: np.ix_(the.mask, the.indices),
    "fromfunction": lambda np, the: np.fromfunction(lambda i, j: i * j, the.shape),
    "eye": lambda np, the: np.eye(the.side),
    "identity": lambda np, the: np.identity(the.side),
    "tri": lambda np, the: np.tri(the.side),
    "tril": lambda np, the: np.tril(the.matrix),
    "triu": lambda np, the: np.triu(the.matrix),
    "diag": lambda np, the: np.diag(the.short),
    "diagflat": lambda np, the: np.diagflat(the.short, 1),
    "diagonal": lambda np, the: np.diagonal(the.matrix),
    "vander": lambda np, the: np.vander(the.x[::5], 5),
    "diag_indices": lambda np, the: np.diag_indices(the.size),
    "diag_indices_from": lambda np, the: np.diag_indices_from(the.matrix),
    "tril_indices": lambda np, the: np.tril_indices(the.side),
    "triu_indices": lambda np, the: np.triu_indices(the.side, 1),
    "tril_indices_from": lambda np, the: np.tril_indices_from(the.matrix),
    "triu_indices_from": lambda np, the: np.triu_indices_from(the.matrix),
    "mask_indices": lambda np, the: np.mask_indices(the.side, np.triu),
    "bartlett": lambda np, the: np.bartlett(the.size),
    "blackman": lambda np, the: np.blackman(the.size),
    "hamming": lambda np, the: np.hamming(the.size),
    "hanning": lambda np, the: np.hanning(the.size),
    "kaiser": lambda np, the: np.kaiser(the.size, 6),
    "save": lambda np, the: _written(np.save, the.x).tell(),
    "load": lambda np, the: np.load(_written(np.save, the.x)),
    "savez": lambda np, the: np.load(_written(np.savez, the.x))["arr_0"],
    "savez_compressed": lambda np, the: _written(np.savez_compressed, the.mask).tell(),
    "savetxt": lambda np, the: _written(np.savetxt, the.matrix[:10]).tell(),
    "loadtxt": lambda np, the: np.loadtxt(_text(the)),
    "genfromtxt": lambda np, the: np.genfromtxt(_text(the)),
    "fromstring": lambda np, the: np.fromstring(" ".join(_text(the)), sep=" "),
    "fromfile": lambda np, the: np.fromfile("/dev/zero", count=the.size),
    "fromiter": lambda np, the: np.fromiter(range(the.size), int),
    "frombuffer": lambda np, the: np.frombuffer(bytearray(8 * the.size)),
}

UNCOMPARED = {"empty", "empty_like"}
