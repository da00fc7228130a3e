"""What NumPy's functions all do with their arguments."""

from typing import Any, TypeAlias, cast

import numpy as np

from kiln._core import Array, Device
from kiln._exchange import asarray

# An array of any library, a number, or nested lists of those.
ArrayLike: TypeAlias = Any
# Python's numbers have no type of their own, and take that of the arrays that they meet.
WEAK = (bool, int, float, complex)


def device_of(*operands: ArrayLike) -> Device | None:
    for x in operands:
        if type(x) is Array:
            return x.device
    return None


def as_array(x: ArrayLike, device: Device | None = None) -> Array:
    """One of Kiln's arrays stays as it is. Anything else goes to `device`."""
    if type(x) is Array:
        return x
    if isinstance(x, np.ndarray) and hasattr(x, "mask"):
        raise TypeError("a masked array would lose its mask. Use its own methods, or filled()")
    return asarray(x, device=device)


def as_arrays(*operands: ArrayLike) -> list[Array]:
    """They go to the device of the first that has one. A plain number has the widest type."""
    for x in operands:
        if type(x) is not Array:
            device = device_of(*operands)
            return [as_array(each, device) for each in operands]
    return [*operands]


def delivered(result: Array, out: Any, casting: Any = "same_kind") -> Array:
    """The result, or else `out` with the result in it."""
    if out is None:
        return result
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"out is a {type(out).__name__}, but must be an array")
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has {result.shape}")
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(f"the result is {result.dtype}, so it cannot go into out, of {out.dtype}")
    out[...] = result.to_device(out.device) if isinstance(out, Array) else result
    # One of NumPy's comes back too, which callers need not tell apart.
    return cast(Array, out)
