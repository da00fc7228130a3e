"""Choosing devices, and running their work."""

from typing import Any

from kiln import _core, _host
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array, Device
from kiln._types import DeviceLike, device_of

__all__ = [
    "Device", "default_device", "devices", "eval", "free_cached_memory", "set_default_device",
    "statistics", "stop_gradient", "synchronize",
]  # fmt: skip

Device.__doc__ = """A processor and its memory, on which arrays live.

Args:
    name: "cpu", "cuda" or "opencl", perhaps with a number, as in "cuda:1". It may be a `Device`.

Example:
    >>> device = kiln.Device("cpu")
    >>> device.backend, device.has_doubles
    ('cpu', True)
    >>> kiln.zeros(3, device=device).device
    kiln.Device('cpu')
"""
Device.backend.__doc__ = '"cpu", "cuda" or "opencl".'
Device.index.__doc__ = "Its number among the devices of its back end."
Device.model.__doc__ = "What its maker calls it."
Device.has_doubles.__doc__ = "Whether it can hold float64 and complex128."


def devices(backend: DeviceLike | None = None) -> tuple[Device, ...]:
    """A tuple of the devices that work, with the best back end's first.

    Args:
        backend: "cuda", "opencl" or "cpu", or one of its devices. By default, all back ends count.

    Example:
        >>> kiln.devices("cpu")
        (kiln.Device('cpu'),)
    """
    return _core.devices(backend)


def default_device() -> Device:
    """Where arrays are made, unless a call says otherwise. At first it is the best that works.

    Example:
        >>> kiln.ones(3).device == kiln.default_device()
        True
    """
    return _core.default_device()


def set_default_device(device: DeviceLike) -> None:
    """Chooses where arrays are made, for every thread of the process. No array is moved.

    Args:
        device: A `Device`, or its name.

    Example:
        >>> kiln.set_default_device("cpu")
        >>> print(kiln.ones(3).device)
        cpu
    """
    _core.set_default_device(device)


def eval(*arrays: Any) -> None:
    """Starts computing arrays, in shared kernels if it can. `synchronize` waits for them.

    Args:
        *arrays: They may be nested in lists, tuples, dicts and dataclasses, beside values of any
            other kind.

    Example:
        >>> x = kiln.arange(4.0)
        >>> state = {"doubles": 2 * x, "squares": x * x, "step": 1}
        >>> kiln.eval(state)
        >>> print(state["squares"])
        [0. 1. 4. 9.]
    """
    _core.eval(*arrays)


def synchronize(device: DeviceLike | None = None) -> None:
    """Waits for the work that has been started on a device. Lazy arrays stay lazy.

    Args:
        device: A `Device` or its name. Without it, the default device.

    Example:
        >>> import time
        >>> start = time.perf_counter()
        >>> kiln.eval(kiln.sin(kiln.arange(1e5)))
        >>> kiln.synchronize()
        >>> seconds = time.perf_counter() - start
    """
    _core.synchronize(device)


def free_cached_memory(device: DeviceLike | None = None) -> None:
    """Gives back the memory that Kiln keeps for reuse, so that other libraries can have it.

    Args:
        device: A `Device` or its name. Without it, the default device.

    Example:
        >>> x = kiln.arange(1e5).eval()
        >>> del x
        >>> kiln.free_cached_memory()
    """
    _core.free_cached_memory(device)


def statistics(device: DeviceLike | None = None, *, reset_peak: bool = False) -> dict[str, int]:
    """What a device has done since the process began, and the memory that it holds.

    Args:
        device: A `Device` or its name. Without it, the default device.
        reset_peak: Whether the peak then starts again, from the bytes now in use.

    Returns:
        A dict of `launches`, `compilations`, `bytes_in_use`, `peak_bytes` and `host_calls`, which
        counts the calls that ran in NumPy or SciPy.

    Example:
        >>> before = kiln.statistics()["launches"]
        >>> kiln.eval(kiln.exp(-kiln.arange(1e5)) + 1)
        >>> kiln.statistics()["launches"] - before
        1
    """
    counts = _core.statistics(device, reset_peak=reset_peak)
    return counts | {"host_calls": _host.calls[device_of(device)]}


def stop_gradient(x: ArrayLike, /) -> Array:
    """The same elements, as a constant to every gradient.

    Args:
        x: An array, or anything that `asarray` takes.

    Example:
        >>> print(kiln.grad(lambda x: x * kiln.stop_gradient(x))(3.0))
        3.0
    """
    return _core.stop_gradient(as_array(x))
