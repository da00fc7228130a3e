"""Puts messages in the terms of the program that made the call."""

import os
import re
import sys
import warnings
from types import FrameType

import numpy as np

_OWN = os.path.dirname(__file__) + os.sep
_NUMPYS = os.path.dirname(np.__file__) + os.sep

# The engine writes `f32[3 4]`, with the axes reversed. Python's own lists have commas.
_ENGINE_SHAPE = re.compile(r"\b([bsufc])(\d+)\[([\d ]*)\]|\[(\d+(?: \d+)+)\]")
# A library routine has already given its shape. That of its operand is padded to four axes.
_PADDED_OPERAND = re.compile(r"(?<=\] has no derivative, but its operand) \w+\[[\d ]*\]")


def caller() -> tuple[FrameType, int, str | None]:
    """The nearest frame outside Kiln and NumPy, its level as `warnings.warn` counts from the
    function that asks, and the public function that it called."""
    frame, level, called = sys._getframe(1), 1, None
    while frame.f_back is not None and frame.f_code.co_filename.startswith((_OWN, _NUMPYS)):
        if frame.f_code.co_qualname in frame.f_globals.get("__all__", ()):
            called = frame.f_code.co_qualname
        frame, level = frame.f_back, level + 1
    return frame, level, called


def warn_of_complex(dtype: object) -> None:
    message = f"casting to {dtype} discards the imaginary part"
    warnings.warn(message, np.exceptions.ComplexWarning, caller()[1])


def _in_python_order(match: re.Match[str]) -> str:
    kind, bits, extents, bare = match.groups()
    shape = tuple(map(int, reversed((bare or extents).split())))
    if bare:
        return str(shape)
    size = int(bits) // (4 if kind == "c" else 8)
    return f"{np.dtype(kind.replace('s', 'i') + str(size))} of shape {shape}"


def reworded(message: str, kind: type[Exception]) -> str:
    """The engine's message, with Python's types and shapes."""
    message = _ENGINE_SHAPE.sub(_in_python_order, _PADDED_OPERAND.sub("", message))
    called = caller()[2] if kind is NotImplementedError else None
    return message if called is None or message.startswith(called) else f"{called}: {message}"
