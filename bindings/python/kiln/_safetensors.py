"""Files of named arrays, in which models' weights are published."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, overload

from kiln import _core
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import DeviceLike

__all__ = ["list_safetensors", "load_safetensors", "save_safetensors"]

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Arrays: TypeAlias = dict[str, Array]


def _encoded(file: Path) -> bytes:
    name = os.fsencode(file)
    if b"\0" in name:
        raise ValueError(f"file is {file!r}, but a path has no NUL")
    return name


def _existing(file: Path) -> bytes:
    name = _encoded(file)
    os.stat(file)  # It raises Python's own error.
    return name


def _text(value: object, role: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{role} is {value!r}, but must be a str")
    value.encode()  # UTF-8 has no lone surrogates.
    return value


def list_safetensors(file: Path) -> dict[str, tuple[Any, tuple[int, ...]]]:
    """The dtype and shape of each array in a safetensors file, of which it reads only the header.

    A type that Kiln lacks is given as the file's name for it.

    Args:
        file: The file's path.

    Example:
        >>> kiln.save_safetensors("model.safetensors", {"w": kiln.ones((2, 3), "float32")})
        >>> kiln.list_safetensors("model.safetensors")
        {'w': (dtype('float32'), (2, 3))}
    """
    return _core.list_safetensors(_existing(file))


@overload
def load_safetensors(
    file: Path,
    keys: Iterable[str] | None = None,
    *,
    device: DeviceLike | None = None,
    return_metadata: Literal[False] = False,
) -> Arrays: ...
@overload
def load_safetensors(
    file: Path,
    keys: Iterable[str] | None = None,
    *,
    device: DeviceLike | None = None,
    return_metadata: Literal[True],
) -> tuple[Arrays, dict[str, str]]: ...
def load_safetensors(
    file: Path,
    keys: Iterable[str] | None = None,
    *,
    device: DeviceLike | None = None,
    return_metadata: bool = False,
) -> Arrays | tuple[Arrays, dict[str, str]]:
    """A dict of the arrays in a safetensors file.

    Args:
        file: The file's path.
        keys: The names of the arrays to read. By default, all of them.
        device: Where they go. Without it, to the default device.
        return_metadata: Whether to give a pair, whose second is the file's dict of strings.

    Example:
        >>> kiln.save_safetensors("model.safetensors", {"w": kiln.ones(3), "b": kiln.arange(2)})
        >>> print(kiln.load_safetensors("model.safetensors", ["b"])["b"])
        [0 1]
    """
    if isinstance(keys, str):
        keys = [keys]
    wanted = None if keys is None else [_text(key, "a key") for key in keys]
    found = _core.load_safetensors(_existing(file), wanted, device)
    return found if return_metadata else found[0]


def save_safetensors(
    file: Path, arrays: Mapping[str, ArrayLike], metadata: Mapping[str, str] | None = None
) -> None:
    """Writes arrays as a safetensors file. If that fails, the file is as it was.

    Args:
        file: The file's path.
        arrays: A dict from names to arrays, which does not nest.
        metadata: A dict of strings, to keep beside them.

    Example:
        >>> kiln.save_safetensors("model.safetensors", {"w": kiln.ones(3)}, {"step": "100"})
        >>> kiln.load_safetensors("model.safetensors", return_metadata=True)[1]
        {'step': '100'}
    """
    if not isinstance(arrays, Mapping):
        raise TypeError(f"arrays is a {type(arrays).__name__}, but must be a dict of arrays")
    name = _encoded(file)
    os.stat(os.path.dirname(name) or ".")  # It raises Python's own error.
    named = {}
    for key, x in arrays.items():
        if isinstance(x, Mapping):
            raise TypeError(f"arrays[{key!r}] is a dict, but safetensors files do not nest")
        named[_text(key, "a key")] = x if type(x) is Array else asarray(x, device="cpu")
    texts = {
        _text(key, "a key of metadata"): _text(value, f"metadata[{key!r}]")
        for key, value in (metadata or {}).items()
    }
    _core.save_safetensors(name, named, texts)
