"""Choosing devices, and running their work."""

import json
import sys
from typing import Any

import numpy as np

from kiln import _core, _host
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array, Device
from kiln._types import DeviceLike, device_of

__all__ = [
    "Device", "default_device", "devices", "eval", "free_cached_memory", "set_default_device",
    "show_config", "show_runtime", "statistics", "stop_gradient", "synchronize",
]  # fmt: skip


def devices(backend: DeviceLike | None = None) -> tuple[Device, ...]:
    """The devices that work, of every back end or of one."""
    return _core.devices(backend)


def default_device() -> Device:
    """Where arrays are made, unless a call says otherwise."""
    return _core.default_device()


def set_default_device(device: DeviceLike) -> None:
    """Chooses where arrays are made, for every thread of the process."""
    _core.set_default_device(device)


def eval(*arrays: Any) -> None:
    """Starts computing the arrays, in shared kernels if it can.

    They may be nested in lists, tuples, dicts and dataclasses, beside values of any other kind.
    """
    _core.eval(*arrays)


def synchronize(device: DeviceLike | None = None) -> None:
    """Waits for the device's work."""
    _core.synchronize(device)


def free_cached_memory(device: DeviceLike | None = None) -> None:
    """Gives back the memory that no array uses."""
    _core.free_cached_memory(device)


def statistics(device: DeviceLike | None = None, *, reset_peak: bool = False) -> dict[str, int]:
    """The device's counts of launches, compilations and bytes, and of calls that ran in NumPy."""
    counts = _core.statistics(device, reset_peak=reset_peak)
    return counts | {"host_calls": _host.calls[device_of(device)]}


def show_config(mode: str = "stdout") -> Any:
    """Prints the report of `python -m kiln doctor`. The mode "dicts" gives it as data instead."""
    if mode not in ("stdout", "dicts"):
        raise ValueError(f"mode is {mode!r}, but must be 'stdout' or 'dicts'")
    report = _core.diagnose(mode == "dicts")[0].decode(errors="replace")
    return json.loads(report) if mode == "dicts" else print(report)


def show_runtime() -> None:
    """Prints the versions, and the devices that work."""
    print(f"Kiln {_core.__version__}, NumPy {np.__version__}, Python {sys.version}")
    for device in devices():
        print(f"{device}: {device.model}")


def stop_gradient(x: ArrayLike, /) -> Array:
    """The same elements, as a constant to every gradient."""
    return _core.stop_gradient(as_array(x))
