"""Lazy arrays that fuse, on CPUs and GPUs, with NumPy's interface and the Array API standard's."""

# isort: off
from kiln import (
    _absent,
    _companions,
    _methods,
    emath,
    exceptions,
    fft,
    lib,
    linalg,
    ndimage,
    random,
    signal,
    sparse,
    spatial,
    special,
)
from kiln._core import __version__ as __version__
from kiln._borrowed import *
from kiln._conversion import *
from kiln._devices import *
from kiln._elementwise import *
from kiln._iterators import *
from kiln._numbers import *
from kiln._scalar_types import *
from kiln._types import *
from kiln._ufunc import *
from kiln._about import *
from kiln._bits import *
from kiln._callbacks import *
from kiln._creation import *
from kiln._editing import *
from kiln._files import *
from kiln._grids import *
from kiln._transforms import *
from kiln._indexing import *
from kiln._joining import *
from kiln._manipulation import *
from kiln._matrices import *
from kiln._padding import *
from kiln._safetensors import *
from kiln._selection import *
from kiln._windows import *
from kiln._einsum import *
from kiln._products import *
from kiln._attention import *
from kiln._calculus import *
from kiln._correlation import *
from kiln._histograms import *
from kiln._nan_reductions import *
from kiln._polynomials import *
from kiln._quantiles import *
from kiln._reductions import *
from kiln._sets import *
from kiln._sorting import *
from kiln._gufuncs import *
from kiln._profiling import *
from kiln._streams import *

__array_api_version__ = _methods.API_VERSIONS[-1]

_methods.install()
_companions.install()
__getattr__ = _absent.attribute

__all__ = [name for name in dir() if not name.startswith("_")]
__all__ += ["__array_api_version__", "__array_namespace_info__", "__version__"]
