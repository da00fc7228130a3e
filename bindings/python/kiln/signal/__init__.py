"""Convolutions and filters under SciPy's names, and a network's layer."""

from kiln.signal._convolutions import *
from kiln.signal._filters import *

__all__ = [name for name in dir() if not name.startswith("_")]
