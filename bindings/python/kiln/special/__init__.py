"""Special functions of real numbers, under SciPy's names. They fuse, and have gradients.

SciPy's own ufuncs call these for Kiln's arrays. src/ops/special/formulas.h has the error bounds.
"""

from kiln.special._counting import *
from kiln.special._functions import *
from kiln.special._softmax import *

__all__ = [name for name in dir() if not name.startswith("_")]
