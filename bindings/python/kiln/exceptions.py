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
    """A call ran in NumPy or SciPy, on a copy, and so is neither lazy nor on the device.

    Example:
        >>> import warnings
        >>> with warnings.catch_warnings(action="error", category=kiln.exceptions.HostWarning):
        ...     kiln.special.struve(1, kiln.ones(3))
        Traceback (most recent call last):
        kiln.exceptions.HostWarning: Kiln has no scipy.special.struve for these arguments...
    """
