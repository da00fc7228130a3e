"""Arrays from and to other libraries, other devices and other processes."""

from contextlib import nullcontext
from enum import IntEnum
from typing import Any

import numpy as np
import numpy.typing as npt

from kiln import _core, _orders
from kiln._core import Array, Device
from kiln._streams import Stream
from kiln._types import DeviceLike, DType, DTypeLike, astype, fitted, is_ml_type, kind_of


class DLDeviceType(IntEnum):
    CPU = 1
    CUDA = 2
    CUDA_HOST = 3
    OPENCL = 4
    CUDA_MANAGED = 13


ON_HOST = (DLDeviceType.CPU, DLDeviceType.CUDA_HOST)
ON_CUDA = (DLDeviceType.CUDA, DLDeviceType.CUDA_MANAGED)
LEGACY_STREAM = 1
DLPACK_VERSION = (1, 1)


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    like: Any = None,
) -> Array:
    """The values as an array, which is `a` itself if that suits.

    Another library's array is copied, so that work on it can fuse, unless copy is False.
    """
    if like is not None and device is None:
        device = _core.device_within(like)
    if order is not None and order != "K":
        given = asarray(a, dtype, device=device, copy=copy)
        ordered = _orders.in_order(given, order)
        if copy is False and ordered is not given:
            raise ValueError(f"copy is False, but the array does not lie in order {order!r}")
        return ordered
    if dtype is float or dtype is complex:
        dtype = fitted(np.dtype(dtype), device or _core.device_within(a))
    if type(a) is not Array:
        if copy is False:
            a = _shared(a)
        elif type(a) in (list, tuple):
            return _core.from_host(a, dtype, device)
        elif _is_on_gpu(a):
            a, copy = from_dlpack(a), True
        elif a is None:
            raise TypeError("the value is None, which is not an array")
        else:
            # NumPy would take bytes as text.
            return _core.from_host(memoryview(a) if type(a) is bytes else a, dtype, device)
    x: Array = a[...] if _core.is_scalar(a) else a
    if dtype is device is None and not copy:
        return x
    dtype = x.dtype if dtype is None else dtype
    if copy is False and (x.dtype != dtype or (device is not None and Device(device) != x.device)):
        raise ValueError(
            f"copy is False, but the array is {x.dtype} on {x.device}, "
            f"not {np.dtype(dtype)} on {device or x.device}"
        )
    return astype(x, dtype, copy=bool(copy), device=device)


def _shared(obj: Any) -> Array:
    try:
        source = obj if hasattr(obj, "__dlpack__") else np.asarray(obj, copy=False)
        return from_dlpack(source, copy=False)
    except BufferError as error:
        raise ValueError(f"copy is False, but {error}") from error


def _is_on_gpu(obj: Any) -> bool:
    return hasattr(obj, "__dlpack_device__") and obj.__dlpack_device__()[0] in ON_CUDA


def stacked(items: Any, dtype: DTypeLike | None, device: Device) -> Array:
    """Of a list that holds Kiln's arrays. They stay lazy, and keep their gradients."""
    parts = [
        item
        if type(item) is Array and dtype is None and item.device == device
        else asarray(item, dtype, device=device)
        for item in items
    ]
    if len(shapes := {part.shape for part in parts}) > 1:
        raise ValueError(f"the list is ragged: its items have shapes {sorted(shapes)}")
    if not device.has_doubles and any(kind_of(part.dtype) in "fc" for part in parts):
        # Python's ints would make it double.
        parts = [
            _core.cast(part, "float32") if type(item) is int else part
            for item, part in zip(items, parts, strict=True)
        ]
    return _core.join([part[None] for part in parts], 0)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """It shares the other library's memory, unless it has to move or copy is True."""
    if isinstance(x, Array):
        if copy is False and device is not None and Device(device) != x.device:
            raise BufferError(f"copy is False, but x is on {x.device}, not on {device}")
        return asarray(x, device=device, copy=copy)
    wanted = None if device is None else Device(device)
    place = x.__dlpack_device__()
    if wanted is not None and wanted.backend == "cpu" and place[0] not in ON_HOST:
        # Its owner can reach any device, and Kiln need not start one.
        try:
            capsule = x.__dlpack__(
                max_version=DLPACK_VERSION, dl_device=(DLDeviceType.CPU, 0), copy=copy
            )
        except (TypeError, BufferError, NotImplementedError) as error:
            if place[0] not in ON_CUDA or copy is False:
                raise BufferError(
                    f"x is on device {place[1]} of DLPack's type {place[0]}, "
                    f"and its library gives no {'view' if copy is False else 'copy'} on the CPU"
                ) from error
        else:
            given = _core.from_capsule(capsule, wanted)
            return asarray(given, copy=True) if copy and _core.is_read_only(given) else given
    home = _device_for(*place)
    if wanted is not None and wanted != home and copy is False:
        raise BufferError(f"copy is False, but x is on {home}, not on {device}")
    if isinstance(x, np.ndarray) and not (x.flags.aligned and x.dtype.isnative):
        if copy is False:
            raise BufferError("x is not aligned, or not in the machine's byte order")
        return _core.from_host(x, None, device or home)
    dtype = None
    if isinstance(x, np.ndarray) and is_ml_type(x.dtype):
        x, dtype = x.view(_bits_of(x.dtype)), x.dtype
    order = {"stream": _core.stream_of(home)} if home.backend == "cuda" else {}
    sharing = {"copy": False} if copy is False else {}
    try:
        capsule = x.__dlpack__(max_version=DLPACK_VERSION, **order, **sharing)
    except TypeError:
        capsule = x.__dlpack__(**order)
    return asarray(_core.from_capsule(capsule, home, dtype), device=device, copy=copy or None)


def _bits_of(dtype: DType) -> str:
    """NumPy's DLPack lacks the types of ml_dtypes, so they pass as these integers."""
    return f"u{dtype.itemsize}"


def _device_for(kind: int, number: int) -> Device:
    if kind in ON_HOST:
        return Device("cpu")
    if kind in ON_CUDA:
        for device in _core.devices("cuda"):
            if device._ordinal == number:
                return device
    raise BufferError(f"x is on device {number} of DLPack's type {kind}, which Kiln cannot use")


def dlpack_device(x: Array) -> tuple[DLDeviceType, int]:
    kind = DLDeviceType[x.device.backend.upper()]
    return kind, x.device._ordinal if kind == DLDeviceType.CUDA else x.device.index


def to_dlpack(
    x: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """Unless copy is False, it gives a copy of memory that the consumer might misuse."""
    moves = dl_device is not None and tuple(dl_device) != dlpack_device(x)
    if dl_device is not None and moves:
        if copy is False:
            raise BufferError(f"copy is False, but the array is on {x.device}, not {dl_device}")
        x = _core.moved(x, _device_for(*dl_device))
    backend = x.device.backend
    if backend == "opencl":
        raise BufferError(f"memory on {x.device} cannot be shared. Ask for a copy on the CPU")
    if stream is not None and (backend != "cuda" or stream == 0 or stream < -1):
        raise ValueError(f"stream is {stream}, which is not one of {x.device}")
    # The capsule of DLPack 0 cannot say that its memory is read-only.
    would_be_writable = (max_version is None or max_version[0] < 1) and _core.is_read_only(x)
    if would_be_writable and copy is False:
        raise BufferError(
            f"copy is False, but the array is read-only, and max_version is {max_version}"
        )
    # PyTorch ends the process at a negative stride.
    if copy is None:
        copy = would_be_writable or _core.has_negative_strides(x)
    if copy and not moves:
        x = asarray(x, copy=True)
    tensor = _core.lent(x, LEGACY_STREAM if stream is None else stream)
    capsule = tensor.__dlpack__(max_version=max_version)
    if copy or moves:
        _core.mark_as_copy(capsule)
    return capsule


def to_numpy(
    x: Array, dtype: DTypeLike | None = None, copy: bool | None = None
) -> npt.NDArray[Any]:
    if copy is not False:
        return _core.to_numpy(x) if dtype is None else _core.to_numpy(x).astype(dtype, copy=False)
    if x.device.backend != "cpu":
        raise ValueError(f"copy is False, but the array is on {x.device}")
    # The loan, unlike x itself, is never copied, and NumPy 2.0 could not ask for that.
    if is_ml_type(x.dtype):
        shared = np.from_dlpack(_core.lent(x, LEGACY_STREAM, _bits_of(x.dtype))).view(x.dtype)
    else:
        shared = np.from_dlpack(_core.lent(x, LEGACY_STREAM))
    return np.asarray(shared, dtype=dtype, copy=False)


def to_device(x: Array, device: DeviceLike, /, *, stream: Stream | None = None) -> Array:
    """The array itself if it is there already, and otherwise a copy, which `stream` may make."""
    if stream is not None and not isinstance(stream, Stream):
        raise ValueError(f"stream is {stream!r}, but must be a kiln.Stream or None")
    with stream or nullcontext():
        return x if Device(device) == x.device else _core.moved(x, device)


def reduce_for_pickle(x: Array) -> tuple[Any, ...]:
    """From one process's default device, it goes to the other's."""
    name = None if x.device == _core.default_device() else str(x.device)
    return unpickled, (_core.to_numpy(x), name)


def unpickled(elements: npt.NDArray[Any], name: str | None) -> Array:
    try:
        device = None if name is None else Device(name)
    except (RuntimeError, ValueError):
        device = None
    return _core.from_host(elements, elements.dtype, device)
