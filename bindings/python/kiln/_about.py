"""What the package says about itself."""

import inspect
import json
import pkgutil
import textwrap
from contextlib import suppress
from typing import IO, Any

from kiln import _core
from kiln._core import Array

__all__ = ["info", "show_config", "show_runtime"]


def show_config(mode: str = "stdout") -> Any:
    """Prints what `python -m kiln doctor` finds. With mode "dicts", gives it as data instead."""
    if mode not in ("stdout", "dicts"):
        raise ValueError(f"mode is {mode!r}, but must be 'stdout' or 'dicts'")
    report = _core.diagnose(mode == "dicts")[0].decode(errors="replace")
    return json.loads(report) if mode == "dicts" else print(report, end="")


def show_runtime() -> None:
    """Prints the version, and the devices that work."""
    print(f"Kiln {_core.__version__}")
    for device in _core.devices():
        print(f"{device}: {device.model}{' (default)' * (device == _core.default_device())}")


def info(
    object: Any = None, maxwidth: int = 76, output: IO[str] | None = None, toplevel: str = "kiln"
) -> None:
    """Prints an array's shape, type and device, or how to call a function and what it does.

    A name is looked up in the package `toplevel`.
    """
    subject = info if object is None else object
    if isinstance(subject, str):
        subject = pkgutil.resolve_name(f"{toplevel}:{subject}")
    if isinstance(subject, Array):
        lines = [f"{name}: {getattr(subject, name)}" for name in ("shape", "dtype", "device")]
    else:
        lines = [inspect.getdoc(subject) or ""]
        with suppress(AttributeError, TypeError, ValueError):
            lines[:0] = textwrap.wrap(f"{subject.__name__}{inspect.signature(subject)}", maxwidth)
    print(*lines, sep="\n", file=output)
