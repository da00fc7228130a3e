"""Linear algebra on stacks of matrices: all of NumPy's, and the solvers that SciPy adds.

Integers become floats where they must. Where the two libraries share a name, this is NumPy's, and
`kiln.scipy.linalg` has SciPy's.
"""

from numpy.linalg import LinAlgError

from kiln.linalg import _factorisations, _norms, _products, _solvers, _special, _triangles
from kiln.linalg._factorisations import *
from kiln.linalg._norms import *
from kiln.linalg._products import *
from kiln.linalg._solvers import *
from kiln.linalg._special import *
from kiln.linalg._triangles import *

__all__ = ["LinAlgError"]
__all__ += _factorisations.__all__
__all__ += _norms.__all__
__all__ += _products.__all__
__all__ += _solvers.__all__
__all__ += _special.__all__
__all__ += _triangles.__all__
