"""Special functions of real numbers, under SciPy's names. They fuse, and have gradients.

SciPy's own ufuncs call these for Kiln's arrays. `src/ops/special/formulas.h` has the error bounds.
"""

from kiln import _rest_of_scipy
from kiln.special._counting import *
from kiln.special._functions import *
from kiln.special._polynomials import *
from kiln.special._softmax import *

__getattr__ = _rest_of_scipy.attributes_of("special")
__all__ = [name for name in dir() if not name.startswith("_")]
