"""Files, text and bytes. NumPy reads and writes them, so the formats are its own.

What no Kiln array can hold, such as text, records and objects, is given as NumPy has read it.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import IO, Any, Self, TypeAlias

import numpy as np
from numpy import memmap

from kiln import _core, _types
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._creation import device_for, floats_unless
from kiln._exchange import asarray, to_numpy
from kiln._trees import leaves, mapped
from kiln._types import DTypeLike

__all__ = [
    "frombuffer", "fromfile", "fromiter", "fromregex", "fromstring", "genfromtxt", "load",
    "loadtxt", "memmap", "save", "savetxt", "savez", "savez_compressed",
]  # fmt: skip

File: TypeAlias = str | os.PathLike[str] | IO[Any]


def _readable(x: Any) -> Any:
    """It shares the array's memory if it can, so that a large one is not held twice."""
    if type(x) is not Array:
        return x
    with suppress(ValueError, NotImplementedError):
        return to_numpy(x, copy=False)
    return to_numpy(_core.stop_gradient(x))


def _downloaded(value: Any) -> Any:
    return mapped(_readable, value)


def _for_npy(value: Any) -> Any:
    """NumPy would write the types of ml_dtypes as nameless bytes, or as a type it cannot read."""
    for x in leaves(value):
        if isinstance(x, Array | np.ndarray | np.generic) and _types.is_ml_type(x.dtype):
            raise TypeError(
                f"a .npy file cannot hold {x.dtype}. Save it as safetensors, or cast it to "
                "float32, which is exact"
            )
    return _downloaded(value)


def _uploaded(value: Any, like: ArrayLike = None) -> Any:
    if type(value) is list:
        return [_uploaded(item, like) for item in value]
    is_plain = type(value) is np.ndarray and _types.is_supported(value.dtype)
    return asarray(value, device=device_for(like)) if is_plain else value


def _type_for(dtype: Any, like: ArrayLike) -> Any:
    return floats_unless(dtype, device_for(like))


def save(file: File, arr: ArrayLike, allow_pickle: bool = True) -> None:
    """Writes one array as a .npy file. That ending is added to a name that lacks it."""
    np.save(file, _for_npy(arr), allow_pickle)


def savez(file: File, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """Writes arrays as a .npz archive, under their keywords, or else as arr_0, arr_1 and so on."""
    np.savez(file, *_for_npy(args), allow_pickle=allow_pickle, **_for_npy(kwds))


def savez_compressed(
    file: File, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike
) -> None:
    """As `savez`, with each array deflated."""
    np.savez_compressed(file, *_for_npy(args), allow_pickle=allow_pickle, **_for_npy(kwds))


class Archive(Mapping[str, Any]):
    """An open .npz file. An array is read, and goes to the default device, when it is asked for."""

    def __init__(self, opened: np.lib.npyio.NpzFile) -> None:
        self._opened = opened
        self.files: list[str] = opened.files

    def __getitem__(self, name: str) -> Any:
        return _uploaded(self._opened[name])

    def __contains__(self, name: object) -> bool:
        return name in self._opened

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return repr(self._opened)

    def close(self) -> None:
        """Closes the file. The arrays that have been read stay."""
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


def load(
    file: File,
    mmap_mode: Any = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Any = "ASCII",
    *,
    max_header_size: int = 10000,
) -> Any:
    """The array of a .npy file, or a mapping from names to those of a .npz file.

    With `mmap_mode` the elements stay on the disk, in one of NumPy's memory maps.
    """
    found = np.load(
        file, mmap_mode, allow_pickle, fix_imports, encoding, max_header_size=max_header_size
    )
    if isinstance(found, np.lib.npyio.NpzFile):
        return Archive(found)
    return _uploaded(found) if isinstance(found, np.ndarray) else found


def savetxt(
    fname: File,
    X: ArrayLike,
    fmt: str | list[str] = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Writes a vector or a matrix as text, with a line for each row."""
    np.savetxt(fname, _downloaded(X), fmt, delimiter, newline, header, footer, comments, encoding)


def loadtxt(
    fname: File | Iterable[str],
    dtype: Any = float,
    comments: str | list[str] | None = "#",
    delimiter: str | None = None,
    converters: Any = None,
    skiprows: int = 0,
    usecols: Any = None,
    unpack: bool = False,
    ndmin: Any = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    quotechar: str | None = None,
    like: ArrayLike = None,
) -> Any:
    """A table from text in which every line has every column. `unpack` transposes it."""
    table = np.loadtxt(
        fname, _type_for(dtype, like), comments, delimiter, converters, skiprows, usecols, unpack,
        ndmin, encoding, max_rows, quotechar=quotechar,
    )  # fmt: skip
    return _uploaded(table, like)


def genfromtxt(
    fname: File | Iterable[str],
    dtype: Any = float,
    comments: str = "#",
    delimiter: Any = None,
    skip_header: int = 0,
    skip_footer: int = 0,
    converters: Any = None,
    missing_values: Any = None,
    filling_values: Any = None,
    usecols: Any = None,
    names: Any = None,
    excludelist: list[str] | None = None,
    deletechars: str = " !#$%&'()*+,-./:;<=>?@[\\]^{|}~",
    replace_space: str = "_",
    autostrip: bool = False,
    case_sensitive: Any = True,
    defaultfmt: str = "f%i",
    unpack: bool | None = None,
    usemask: bool = False,
    loose: bool = True,
    invalid_raise: bool = True,
    max_rows: int | None = None,
    encoding: str | None = None,
    *,
    ndmin: Any = 0,
    like: ArrayLike = None,
) -> Any:
    """A table from text that may have gaps, which become `filling_values`, or by default NaN."""
    table = np.genfromtxt(
        fname, dtype and _type_for(dtype, like), comments, delimiter, skip_header, skip_footer,
        converters, missing_values, filling_values, usecols, names, excludelist, deletechars,
        replace_space, autostrip, case_sensitive, defaultfmt, unpack, usemask, loose,
        invalid_raise, max_rows, encoding, ndmin=ndmin,
    )  # fmt: skip
    return _uploaded(table, like)


def fromregex(file: File, regexp: Any, dtype: Any, encoding: str | None = None) -> Any:
    """One of NumPy's records for each match in a file's text, with a field for each group."""
    return np.fromregex(file, regexp, dtype, encoding)


def fromfile(
    file: File,
    dtype: DTypeLike | None = None,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    like: ArrayLike = None,
) -> Any:
    """A vector from a file's raw bytes or, given a separator, from its text."""
    return _uploaded(np.fromfile(file, _type_for(dtype, like), count, sep, offset), like)


def fromstring(
    string: str | bytes,
    dtype: DTypeLike | None = None,
    count: int = -1,
    sep: str = "",
    *,
    like: ArrayLike = None,
) -> Any:
    """A vector of the numbers that `sep` separates in some text."""
    return _uploaded(np.fromstring(string, _type_for(dtype, like), count, sep=sep), like)


def fromiter(
    iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, like: ArrayLike = None
) -> Any:
    """A vector of what an iterator gives, or of the first `count`."""
    return _uploaded(np.fromiter(iter, _type_for(dtype, like), count), like)


def frombuffer(
    buffer: Any,
    dtype: DTypeLike | None = None,
    count: int = -1,
    offset: int = 0,
    *,
    like: ArrayLike = None,
) -> Any:
    """A buffer's bytes as a vector.

    On the CPU it shares a buffer that can be written. Otherwise it is a read-only copy.
    """
    given = to_numpy(buffer) if type(buffer) is Array else buffer
    elements = np.frombuffer(given, _type_for(dtype, like), count, offset)
    is_shared = elements.flags.writeable and type(buffer) is not Array
    if is_shared and _types.device_of(device_for(like)).backend == "cpu":
        with suppress(ValueError):
            return asarray(elements, copy=False)
    x = _uploaded(elements, like)
    return _core.broadcast_view(x, x.shape) if type(x) is Array else x
