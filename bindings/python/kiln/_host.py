"""Runs NumPy's functions on copies. What they write reaches the originals."""

import operator
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from kiln import _core, _messages
from kiln._core import Array, Device, permute_dims
from kiln._trees import leaves, mapped
from kiln._types import is_supported
from kiln.exceptions import HostWarning

# How many have run here, for the arrays of each device.
calls: Counter[Device] = Counter()
_warned: set[tuple[str, str, int]] = set()


def has_callback(arguments: Any) -> bool:
    return any(callable(item) and not isinstance(item, type) for item in leaves(arguments))


def _warn_once(name: str) -> None:
    frame, level, _ = _messages.caller()
    place = name, frame.f_code.co_filename, frame.f_lineno
    if place not in _warned:
        message = f"Kiln has no {name} for these arguments, so NumPy ran it on a copy, on the host"
        warnings.warn(message, HostWarning, level)
        _warned.add(place)


def _bits(elements: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """A row for each element, in which NaN equals itself and the two zeros differ."""
    width = min(elements.itemsize, 8)
    return elements.reshape(-1).view(f"u{width}").reshape(-1, elements.itemsize // width)


class _Copy:
    """An array's elements on the host, with the axes in the order of its strides."""

    def __init__(self, x: Array, may_change: bool) -> None:
        order = _core.memory_order(x)
        is_in_order = order == tuple(range(x.ndim))
        self.source = x if is_in_order else permute_dims(x, order)
        self.memory = _core.to_numpy(self.source)
        is_writable = not (_core.is_read_only(x) or _core.is_scalar(x))
        self.before = self.memory.copy() if may_change and is_writable else None
        # Any other write would be lost, so it had better fail.
        self.memory.flags.writeable = self.before is not None
        self.given: Any = self.memory if is_in_order else self.memory.transpose(np.argsort(order))
        if _core.is_scalar(x):
            self.given = self.given[()]

    def write_back(self) -> None:
        """Other threads and processes may have written the elements that NumPy left alone."""
        if self.before is None:
            return
        places = np.flatnonzero((_bits(self.memory) != _bits(self.before)).any(1))
        if places.size == 0:
            return
        if places.size == self.memory.size:
            self.source[...] = self.memory
        else:
            positions = _core.from_host(places, None, self.source.device)
            _core.scatter(self.source, positions, self.memory.reshape(-1)[places])


def run(
    name: str,
    function: Callable[..., Any],
    device: Device,
    args: Any,
    kwargs: Any,
    targets: Sequence[Any] | None = None,
    *,
    is_expected: bool = False,
) -> Any:
    """`targets` are the only arguments that the function changes, if those are known.

    What calls back into Python is expected here, and so gives no warning.
    """
    is_expected = is_expected or name.endswith("(vectorized)") or has_callback((args, kwargs))
    if _core.is_strict() and not is_expected:
        raise TypeError(f"Kiln has no {name} for these arguments, and KILN_STRICT=1 is set")
    copies: dict[int, _Copy] = {}
    originals: dict[int, Any] = {}

    def download(item: Any) -> Any:
        given = item
        if isinstance(item, Array):
            if id(item) not in copies:
                may_change = targets is None or any(item is target for target in targets)
                copies[id(item)] = _Copy(item, may_change)
            given = copies[id(item)].given
        if isinstance(given, np.ndarray):
            originals[id(given)] = item
        return given

    def bring_back(item: Any) -> Any:
        if type(item) is not np.ndarray or id(item) in originals:
            return originals.get(id(item), item)
        if not is_supported(item.dtype):
            return item
        x = _core.from_host(item, None, device)
        # A write to a view of a copy would be lost, so it had better fail.
        is_view = any(np.may_share_memory(item, copy.memory) for copy in copies.values())
        return _core.broadcast_view(x, x.shape) if is_view else x

    try:
        args, kwargs = mapped(download, args), mapped(download, kwargs)
    except NotImplementedError as error:
        raise NotImplementedError(
            f"{name} has no derivative, since it runs in NumPy. stop_gradient makes its operand a "
            "constant"
        ) from error
    result = _core.run_as_fallback(name, device, lambda: function(*args, **kwargs))
    calls[device] += 1
    if not is_expected:
        _warn_once(name)
    for copy in copies.values():
        copy.write_back()
    return mapped(bring_back, result)


def compared(name: str, x: Array, other: object) -> Any:
    """`x == other` or `x != other`, where `other` is neither a number nor an array."""
    if other is None or isinstance(other, str | bytes):
        return _core.not_equal(_core.constant(x.shape, name == "ne", bool, x.device), False)
    if hasattr(other, "__array_ufunc__") or hasattr(other, "__array_priority__"):
        return NotImplemented
    kind = type(other).__name__
    return run(f"comparison with a {kind}", getattr(operator, name), x.device, (x, other), {}, ())
