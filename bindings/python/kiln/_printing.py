"""Arrays as text, by NumPy's print options."""

from typing import Any

import numpy as np

from kiln import _core
from kiln._core import Array


def _elements_text(x: Array, **style: Any) -> str:
    """Of a large array, only the corners that NumPy would show leave the device."""
    x, options = _core.all_examples(x), np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(_core.to_numpy(x), **style)
    edge = options["edgeitems"]
    for axis, extent in enumerate(x.shape):
        if extent > 2 * edge:
            # The one in the middle is only there to be left out.
            x = x[*[slice(None)] * axis, [*range(edge + 1), *range(-edge, 0)]]
    return np.array2string(_core.to_numpy(x), threshold=0, **style)


def _is_example(x: Array) -> bool:
    """Under vmap, all the examples are shown."""
    return _core.all_examples(x).ndim > x.ndim


def as_repr(self: Array) -> str:
    prefix = "kiln.Array("
    details = [_elements_text(self, separator=", ", prefix=prefix)]
    if _is_example(self):
        details.append(f"example_shape={self.shape}")
    elif self.size == 0 or self.size > np.get_printoptions()["threshold"]:
        details.append(f"shape={self.shape}")
    details.append(f"dtype={self.dtype}")
    if self.device.backend != "cpu":
        details.append(f"device='{self.device}'")
    return f"{prefix}{', '.join(details)})"


def as_str(self: Array) -> str:
    shown = _core.all_examples(self)
    return str(_core.to_numpy(shown)) if shown.ndim == 0 else _elements_text(shown)


def formatted(self: Array, specification: str) -> str:
    if self.ndim == 0 and not _is_example(self):
        return format(_core.stop_gradient(self).item(), specification)
    if specification and self.ndim > 0:
        raise TypeError(f"an array of shape {self.shape} has no format {specification!r}")
    return str(self)
