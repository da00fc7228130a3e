"""SciPy's layout of modules, so that a program need only change `scipy` to `kiln.scipy`.

They are Kiln's own modules, but for `linalg` and `fft`, where SciPy's signatures are not NumPy's.
"""

import sys

from kiln import ndimage, signal, sparse, spatial, special
from kiln.scipy import fft, linalg

__all__ = ["fft", "linalg", "ndimage", "signal", "sparse", "spatial", "special"]

for _module in (ndimage, signal, sparse, sparse.linalg, spatial, spatial.distance, special):
    sys.modules[_module.__name__.replace("kiln", __name__, 1)] = _module
