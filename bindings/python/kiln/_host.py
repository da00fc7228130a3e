"""Runs NumPy's functions on copies. Their writes, and the views that they give, reach Kiln's."""

import math
import operator
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from kiln import _core, _messages
from kiln._core import Array, Device, permute_dims, reshape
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


def uploaded(value: Any, device: Device) -> Any:
    def upload(item: Any) -> Any:
        is_plain = type(item) is np.ndarray and is_supported(item.dtype)
        return _core.from_host(item, None, device) if is_plain else item

    return mapped(upload, value)


def _bits(elements: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """A row for each element, in which NaN equals itself and the two zeros differ."""
    width = min(elements.itemsize, 8)
    return elements.reshape(-1).view(f"u{width}").reshape(-1, elements.itemsize // width)


def _repeats_elements(view: npt.NDArray[Any]) -> bool:
    span = 0
    for stride, extent in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        if extent > 1 and stride <= span:
            return True
        span += stride * (extent - 1)
    return False


def _strided(x: Array, shape: tuple[int, ...], start: int, steps: list[int]) -> Array | None:
    """The view at these flat positions, unless it runs on from one axis of x to the next."""
    first = np.array(np.unravel_index(start, x.shape), int)
    moves = np.array([np.unravel_index(start + step, x.shape) for step in steps], int)
    moves = moves.reshape(len(shape), x.ndim) - first
    reaches = moves * (np.array(shape, int)[:, None] - 1)
    if any(first + reaches.clip(max=0).sum(0) < 0) or any(
        first + reaches.clip(0).sum(0) >= x.shape
    ):
        return None
    axes, sources = np.nonzero(moves)
    long_axes = [axis for axis, extent in enumerate(shape) if extent > 1]
    if axes.tolist() != long_axes or len(set(sources)) < len(sources):
        return _core.affine_view(x, shape, first, moves)
    # Slices and transposes read and write faster.
    key = first.tolist()
    for axis, source in zip(axes, sources, strict=True):
        stop = first[source] + shape[axis] * moves[axis, source]
        key[source] = slice(first[source], stop if stop >= 0 else None, moves[axis, source])
    return reshape(permute_dims(x[*key, ...], sources.argsort().argsort().tolist()), shape)


class _Copy:
    """An array's elements on the host, with the axes in the order of its strides."""

    def __init__(self, x: Array, may_change: bool) -> None:
        order = _core.memory_order(x)
        is_in_order = order == tuple(range(x.ndim))
        self.source = x if is_in_order else permute_dims(x, order)
        self.memory = _core.to_numpy(self.source)
        self.is_writable = not (_core.is_read_only(x) or _core.is_scalar(x))
        self.before = self.memory.copy() if may_change and self.is_writable else None
        # Any other write would be lost, so it had better fail.
        self.memory.flags.writeable = self.before is not None
        self.given: Any = self.memory if is_in_order else self.memory.transpose(np.argsort(order))
        if _core.is_scalar(x):
            self.given = self.given[()]

    def stop_guarding(self) -> None:
        if self.is_writable:
            self.memory.flags.writeable = self.given.flags.writeable = True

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

    def counterpart(self, view: npt.NDArray[Any]) -> Any:
        """The view of the original that matches this one of the copy."""
        size = self.memory.itemsize
        start, odd_bytes = divmod(view.ctypes.data - self.memory.ctypes.data, size)
        source = self.source
        if view.dtype == self.memory.real.dtype != self.memory.dtype:
            source = source.imag if odd_bytes else source.real
        strides = [
            stride * (extent > 1) for stride, extent in zip(view.strides, view.shape, strict=True)
        ]
        has_same_elements = view.dtype == source.dtype and math.gcd(size, *strides) == size
        if type(view) is not np.ndarray or not has_same_elements:
            # A write would be lost, so it had better fail.
            view.flags.writeable = False
            return view
        layout = view.shape, start, [stride // size for stride in strides]
        found: Any = _strided(source, *layout)
        if found is None:
            found = _strided(reshape(source, -1), *layout)
        is_writable = view.flags.writeable and not _repeats_elements(view)
        return found if is_writable else _core.broadcast_view(found, view.shape)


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

    def viewed_by(item: Any) -> _Copy | None:
        candidates = copies.values() if isinstance(item, np.ndarray) else ()
        return next((copy for copy in candidates if np.may_share_memory(item, copy.memory)), None)

    def bring_back(item: Any) -> Any:
        # With no copies, Kiln was named by `like`, and must get even an argument that comes back.
        if copies and id(item) in originals:
            return originals[id(item)]
        copy = viewed_by(item)
        return uploaded(item, device) if copy is None else copy.counterpart(item)

    try:
        args, kwargs = mapped(download, args), mapped(download, kwargs)
    except NotImplementedError as error:
        raise NotImplementedError(
            f"{name} has no derivative, since it runs in NumPy. stop_gradient makes its operand a "
            "constant"
        ) from error
    result = function(*args, **kwargs)
    if targets is not None and any(
        id(item) not in originals and viewed_by(item) for item in leaves(result)
    ):
        # Views of a read-only copy do not say whether NumPy would let them be written.
        for copy in copies.values():
            copy.stop_guarding()
        result = function(*args, **kwargs)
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
