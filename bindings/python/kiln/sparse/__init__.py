"""SciPy's sparse matrices, in the formats CSR, CSC and COO, on a device."""

from kiln.sparse import _building, _formats, _in_scipy, linalg
from kiln.sparse._building import *
from kiln.sparse._formats import *

__all__ = ["linalg"]
__all__ += _building.__all__
__all__ += _formats.__all__
__getattr__ = _in_scipy.attributes_of("sparse")
