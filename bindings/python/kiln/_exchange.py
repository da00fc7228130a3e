"""Arrays from and to other libraries, other devices and other processes."""

from enum import IntEnum
from typing import Any

import numpy as np
import numpy.typing as npt

from kiln import _core
from kiln._core import Array, Device
from kiln._types import DeviceLike, DTypeLike, astype


class DLDeviceType(IntEnum):
    CPU = 1
    CUDA = 2
    CUDA_HOST = 3
    OPENCL = 4
    CUDA_MANAGED = 13


LEGACY_STREAM = 1
DLPACK_VERSION = (1, 1)


def asarray(
    obj: Any,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """Another library's array is copied, so that work on it can fuse, unless copy is False."""
    if not isinstance(obj, Array):
        if copy is False:
            obj = _shared(obj)
        elif _holds_arrays(obj):
            return _stacked(obj, dtype, device)
        elif _is_on_gpu(obj):
            obj, copy = from_dlpack(obj), True
        elif obj is None:
            raise TypeError("obj is None, which is not an array")
        else:
            # NumPy would take bytes as text.
            return _core.from_host(memoryview(obj) if type(obj) is bytes else obj, dtype, device)
    x: Array = obj[...] if _core.is_scalar(obj) else obj
    dtype = x.dtype if dtype is None else dtype
    if copy is False and (x.dtype != dtype or (device is not None and Device(device) != x.device)):
        raise ValueError(
            f"copy is False, but the array is {x.dtype} on {x.device}, "
            f"not {np.dtype(dtype)} on {device or x.device}"
        )
    return astype(x, dtype, copy=bool(copy), device=device)


def _shared(obj: Any) -> Array:
    try:
        return from_dlpack(obj if hasattr(obj, "__dlpack__") else np.asarray(obj, copy=False))
    except BufferError as error:
        raise ValueError(f"copy is False, but {error}") from error


def _is_on_gpu(obj: Any) -> bool:
    return hasattr(obj, "__dlpack_device__") and obj.__dlpack_device__()[0] in (
        DLDeviceType.CUDA,
        DLDeviceType.CUDA_MANAGED,
    )


def _holds_arrays(obj: Any) -> bool:
    if not isinstance(obj, list | tuple):
        return False
    kinds = set(map(type, obj))
    return Array in kinds or (bool(kinds & {list, tuple}) and any(map(_holds_arrays, obj)))


def _stacked(items: Any, dtype: DTypeLike | None, device: DeviceLike | None) -> Array:
    """They stay lazy and on their device, and keep their gradients."""
    if device is None:
        device = asarray(next(x for x in items if isinstance(x, Array) or _holds_arrays(x))).device
    parts = [asarray(item, dtype=dtype, device=device) for item in items]
    return _core.laid_out(_core.join([part[None] for part in parts], 0), None)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """It shares the other library's memory, unless it has to move or copy is True."""
    if isinstance(x, Array):
        if copy is False and device is not None and Device(device) != x.device:
            raise BufferError(f"copy is False, but x is on {x.device}, not on {device}")
        return asarray(x, device=device, copy=copy)
    home = _device_for(*x.__dlpack_device__())
    moves = device is not None and Device(device) != home
    if moves and copy is False:
        raise BufferError(f"copy is False, but x is on {home}, not on {device}")
    if isinstance(x, np.ndarray) and not (x.flags.aligned and x.dtype.isnative):
        if copy is False:
            raise BufferError("x is not aligned, or not in the machine's byte order")
        return _core.from_host(x, None, device or home)
    order = {"stream": _core.stream_of(home)} if home.backend == "cuda" else {}
    try:
        capsule = x.__dlpack__(max_version=DLPACK_VERSION, **order)
    except TypeError:
        capsule = x.__dlpack__(**order)
    return asarray(_core.from_capsule(capsule, home), device=device, copy=copy or None)


def _device_for(kind: int, number: int) -> Device:
    if kind in (DLDeviceType.CPU, DLDeviceType.CUDA_HOST):
        return Device("cpu")
    if kind in (DLDeviceType.CUDA, DLDeviceType.CUDA_MANAGED):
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
    if dl_device is not None and tuple(dl_device) != dlpack_device(x):
        if copy is False:
            raise BufferError(f"copy is False, but the array is on {x.device}, not {dl_device}")
        x = _core.moved(x, _device_for(*dl_device))
    elif copy:
        x = asarray(x, copy=True)
    backend = x.device.backend
    if backend == "opencl":
        raise BufferError(f"memory on {x.device} cannot be shared. Ask for a copy on the CPU")
    if stream is not None and (backend != "cuda" or stream == 0 or stream < -1):
        raise ValueError(f"stream is {stream}, which is not one of {x.device}")
    tensor = _core.lent(x, LEGACY_STREAM if stream is None else stream)
    return tensor.__dlpack__(max_version=max_version)


def to_numpy(
    x: Array, dtype: DTypeLike | None = None, copy: bool | None = None
) -> npt.NDArray[Any]:
    if copy is not False:
        return _core.to_numpy(x) if dtype is None else _core.to_numpy(x).astype(dtype, copy=False)
    if x.device.backend != "cpu":
        raise ValueError(f"copy is False, but the array is on {x.device}")
    return np.asarray(np.from_dlpack(x), dtype=dtype, copy=False)


def to_device(x: Array, device: DeviceLike, /, *, stream: None = None) -> Array:
    if stream is not None:
        raise ValueError(f"stream is {stream!r}, but Kiln copies in the order of its own stream")
    return asarray(x, device=device)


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
