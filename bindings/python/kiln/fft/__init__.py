"""NumPy's Fourier transforms, and SciPy's cosine and sine transforms.

Single precision stays single, and integers become floats.
"""

from kiln.fft import _cosine, _fourier, _frequencies
from kiln.fft._cosine import *
from kiln.fft._fourier import *
from kiln.fft._frequencies import *

__all__: list[str] = []
__all__ += _cosine.__all__
__all__ += _fourier.__all__
__all__ += _frequencies.__all__
