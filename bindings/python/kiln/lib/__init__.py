"""The parts of `numpy.lib` that programs use."""

from numpy.lib import NumpyVersion, array_utils

from kiln import emath as scimath
from kiln.lib import stride_tricks

__all__ = ["NumpyVersion", "array_utils", "scimath", "stride_tricks"]
