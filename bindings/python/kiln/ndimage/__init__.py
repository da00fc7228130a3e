"""Filters, morphology, labels and interpolation for arrays of any rank, under SciPy's names.

`mode` says what lies past an edge of `a b c`: "reflect" (`c b a`, then on), "mirror" (`b a`),
"nearest" (`c c`), "wrap" (`a b`) or "constant" (`cval`). `origin` moves a window back by so many
elements. `output` is the result's type, or an array for it.
"""

from kiln import _rest_of_scipy
from kiln.ndimage._binary import *
from kiln.ndimage._grey import *
from kiln.ndimage._interpolation import *
from kiln.ndimage._labels import *
from kiln.ndimage._linear import *
from kiln.ndimage._measurements import *
from kiln.ndimage._ranks import *

__getattr__ = _rest_of_scipy.attributes_of("ndimage")
__all__ = [name for name in dir() if not name.startswith("_")]
