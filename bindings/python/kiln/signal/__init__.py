"""Convolutions, filters and spectra under SciPy's names, and a network's layer."""

from kiln import _rest_of_scipy
from kiln.signal._convolutions import *
from kiln.signal._design import *
from kiln.signal._filters import *
from kiln.signal._spectra import *

__getattr__ = _rest_of_scipy.attributes_of("signal")
__all__ = [name for name in dir() if not name.startswith("_")]
