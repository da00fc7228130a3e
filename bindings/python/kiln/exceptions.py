"""The errors and warnings that Kiln gives. All but one are NumPy's own."""

from numpy.exceptions import (
    AxisError,
    ComplexWarning,
    DTypePromotionError,
    RankWarning,
    TooHardError,
    VisibleDeprecationWarning,
)

__all__ = [
    "AxisError", "ComplexWarning", "DTypePromotionError", "HostWarning", "RankWarning",
    "TooHardError", "VisibleDeprecationWarning",
]  # fmt: skip


class HostWarning(UserWarning):
    """A call ran in NumPy, on a copy, and so is neither lazy nor on the device."""
