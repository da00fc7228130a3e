"""Seeing where a program's time goes, and what a lazy array would launch."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kiln import _core
from kiln._core import Device

__all__ = ["Activity", "Explanation", "Profile", "explain", "profile"]


@dataclass(frozen=True)
class Activity:
    """One row of a profile: all the work of one kind and name that one line caused.

    `kind` is "kernel", "library" or "transfer" for a device's work. The host's is "upload",
    "download", "read" (of a few values), "wait", "compile", "load", "fallback" (to NumPy) or
    "background" (compiling on another thread). `roofline` is the share of `seconds` that the
    device's best speeds would need, where that is known.
    """

    kind: str
    name: str
    device: Device | None
    file: str | None
    line: int
    calls: int
    seconds: float
    bytes: int
    roofline: float | None


class Profile:
    """What `profile` records. Printing it gives a table of the longest activities, and advice.

    Example:
        >>> with kiln.profile() as p:
        ...     roots = kiln.sqrt(kiln.arange(1e6)).eval()
        >>> "kernel" in str(p)
        True
    """

    def __init__(self) -> None:
        self._recording: _core.Recording | None = None

    def __enter__(self) -> Self:
        self._recording = _core.Recording()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished().stop()

    def _finished(self) -> _core.Recording:
        if self._recording is None:
            raise RuntimeError("the profile has not run. Use it as `with kiln.profile() as p:`")
        return self._recording

    @property
    def seconds(self) -> float:
        """The time from its start until the devices had finished."""
        return self._finished().seconds()

    @property
    def activities(self) -> list[Activity]:
        """Every row of the table, the longest first."""
        return [Activity(*row) for row in self._finished().rows()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a trace, as JSON that Perfetto opens."""
        name = os.fsencode(path)
        if b"\0" in name:
            raise ValueError(f"path is {path!r}, which has a null character")
        self._finished().save(name)

    def __str__(self) -> str:
        return self._finished().table().rstrip("\n")

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def profile() -> Profile:
    """Records what Kiln does during a `with` block, on every thread and device.

    Each launch, library call, compilation, transfer, wait and call that runs in NumPy is tied to
    the line that caused it. The block's end waits for the devices. What is still lazy then has not
    run, and is not in the profile.

    Example:
        >>> x = kiln.arange(1_000_000.0)
        >>> with kiln.profile() as p:
        ...     total = float(kiln.sqrt(x).sum())
        >>> any(activity.kind == "kernel" for activity in p.activities)
        True
    """
    return Profile()


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `explain` found, as `text` and as a picture in `svg`. A notebook shows the picture."""

    text: str
    svg: str

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_svg_(self) -> str:
        return self.svg


def explain(*arrays: Any) -> Explanation:
    """The kernels that `eval` would launch for the arrays, and the reason for each store.

    Nothing is run.

    Args:
        arrays: Kiln's arrays, which may be nested, as for `eval`.

    Example:
        >>> x = kiln.asarray([1.0, 2.0, 3.0])
        >>> print(kiln.explain(kiln.exp(x) + 1))
        in memory:
          in1              float64(3)
        kernel 1, over 3 elements:
          t1 = exp(in1)    float64(3)
          t2 = add(t1, 1)  float64(3)  stored: it was asked for
    """
    for nest in arrays:
        if isinstance(nest, np.ndarray):
            raise TypeError("the array is NumPy's, and only Kiln's have pending work")
    return Explanation(*_core.explain(*arrays))
