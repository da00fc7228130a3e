"""Several streams of work on one device, and transfers that overlap it."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from kiln import _core
from kiln._core import Array, Device
from kiln._types import DeviceLike, DTypeLike, device_of, is_supported

__all__ = ["Stream", "empty_pinned"]

_LEGACY_STREAM = 1


def _handle_of(native: Any, device: Device) -> int:
    if hasattr(native, "__cuda_stream__"):
        handle = native.__cuda_stream__()[1]
    else:
        # PyTorch's, CuPy's and PyOpenCL's names.
        names = ("cuda_stream", "ptr", "int_ptr")
        handle = next((getattr(native, name) for name in names if hasattr(native, name)), native)
    if type(handle) is not int or handle < 0 or (handle == 0 and device.backend != "cuda"):
        raise TypeError(f"native is {native!r}, which is no stream of {device}")
    return handle or _LEGACY_STREAM


def _check_host(host: Any, name: str) -> None:
    if not isinstance(host, np.ndarray):
        raise TypeError(f"{name} is a {type(host).__name__}, but must be a NumPy array")
    if not is_supported(host.dtype) or not host.dtype.isnative:
        raise TypeError(f"{name} has dtype {host.dtype}, which Kiln cannot copy as it is")
    if not host.flags.c_contiguous:
        raise ValueError(f"{name} has strides {host.strides}, but must be contiguous, in C's order")


class Stream:
    """A queue of work on a device, beside its default one.

    What a thread launches or transfers inside `with stream:` goes to it. Kiln keeps the order
    between streams, so the results are those of one. On the CPU all streams are one.

    Args:
        device: Where its work runs, by default on the default device.
        native: The program's own stream, to use in place of a new one: PyTorch's or CuPy's,
            anything with `__cuda_stream__`, a PyOpenCL queue, or the handle as an int.

    Example:
        >>> stream = kiln.Stream()
        >>> host = kiln.empty_pinned(3, "float32")
        >>> host[:] = 1, 2, 3
        >>> stream.download(2 * stream.upload(host), host)
        >>> stream.synchronize()
        >>> host.tolist()
        [2.0, 4.0, 6.0]
    """

    def __init__(self, device: DeviceLike | None = None, *, native: Any = None) -> None:
        self._device = device_of(device)
        handle = 0 if native is None else _handle_of(native, self._device)
        self._queue = _core.Queue(self._device, handle, native)

    @property
    def device(self) -> Device:
        """Where its work runs."""
        return self._device

    @property
    def handle(self) -> int:
        """Its `cudaStream_t` or `cl_command_queue`. On the CPU it is 0."""
        return self._queue.native()

    def __cuda_stream__(self) -> tuple[int, int]:
        if self._device.backend != "cuda":
            raise TypeError(f"the stream is on {self._device}, not on a CUDA device")
        return 0, self.handle

    def __enter__(self) -> Self:
        self._queue.enter()
        return self

    def __exit__(self, *exception: object) -> None:
        self._queue.leave()

    def __repr__(self) -> str:
        return f"<kiln.Stream {self.handle:#x} on {self._device}>"

    def synchronize(self) -> None:
        """Waits for this stream's work alone. `kiln.synchronize` waits for all of a device's."""
        self._queue.synchronize()

    def upload(self, host: npt.NDArray[Any]) -> Array:
        """Starts copying a contiguous NumPy array to the device, and gives the new array at once.

        Do not change `host` until the stream has been waited for.
        """
        _check_host(host, "host")
        return self._queue.upload(host)

    def download(self, x: Array, out: npt.NDArray[Any]) -> None:
        """Starts computing `x` and copying it into a contiguous NumPy array of its shape and type.

        `out` holds it once the stream has been waited for.
        """
        if not isinstance(x, Array):
            raise TypeError(f"x is a {type(x).__name__}, but must be a kiln.Array")
        _check_host(out, "out")
        if (out.shape, out.dtype) != (x.shape, x.dtype):
            raise ValueError(
                f"out is {out.dtype} of shape {out.shape}, but x is {x.dtype} of shape {x.shape}"
            )
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        self._queue.download(x, out)


def empty_pinned(
    shape: int | Sequence[int], dtype: DTypeLike = float, *, device: DeviceLike | None = None
) -> npt.NDArray[Any]:
    """A NumPy array in page-locked memory, which `device` can copy while the program goes on.

    Args:
        shape: The extent of each axis.
        dtype: The type of its elements, which are not set.
        device: The device that will copy it, by default the default device.

    Example:
        >>> kiln.empty_pinned((2, 3), "float32").shape
        (2, 3)
    """
    element = np.dtype(dtype)
    if not is_supported(element):
        raise TypeError(f"dtype is {element}, which Kiln's arrays cannot have")
    extents = np.broadcast_shapes(shape)
    memory = _core.pinned_bytes(math.prod(extents) * element.itemsize, device_of(device))
    return memory.view(element).reshape(extents)
