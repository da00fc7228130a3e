"""Lazy arrays that fuse, on CPUs and GPUs, with the interface of the Array API standard."""

# isort: off
from math import e, inf, nan, pi

from kiln import _methods, fft, lib, linalg, random, signal, sparse, special
from kiln._core import (
    Array, Device, __version__, abs, acos, acosh, add, all, any, argmax, argmin, asin, asinh, atan,
    atan2, atanh, bitwise_and, bitwise_invert, bitwise_left_shift, bitwise_or, bitwise_right_shift,
    bitwise_xor, ceil, conj, copysign, cos, cosh, default_device, devices, divide,
    equal, eval, exp, expm1, floor, floor_divide, free_cached_memory, greater, greater_equal, hypot,
    imag, isfinite, isinf, isnan, less, less_equal, log, log10, log1p, log2, logaddexp, logical_and,
    logical_not, logical_or, logical_xor, matmul, max, maximum, mean, min, minimum, multiply,
    negative, nextafter, not_equal, positive, pow, prod, real, reciprocal, remainder,
    round, set_default_device, sign, signbit, sin, sinh, sqrt, square, statistics, std,
    stop_gradient, subtract, sum, synchronize, tan, tanh, trunc, var,
)  # fmt: skip
from kiln._bits import *
from kiln._callbacks import *
from kiln._creation import *
from kiln._editing import *
from kiln._files import *
from kiln._grids import *
from kiln._exchange import asarray, from_dlpack
from kiln._gradients import grad, value_and_grad
from kiln._indexing import *
from kiln._joining import *
from kiln._manipulation import *
from kiln._matrices import *
from kiln._padding import *
from kiln._selection import *
from kiln._windows import *
from kiln._products import *
from kiln._maths import (
    clip, count_nonzero, cumulative_prod, cumulative_sum, diff, median, vecdot,
)  # fmt: skip
from kiln._sorting import (
    argsort, isin, searchsorted, sort, unique_all, unique_counts, unique_inverse, unique_values,
)  # fmt: skip
from kiln._types import (
    __array_namespace_info__, astype, bool, can_cast, complex128, complex64, finfo, float16,
    float32, float64, iinfo, int16, int32, int64, int8, isdtype, result_type, uint16, uint32,
    uint64, uint8,
)  # fmt: skip

__array_api_version__ = _methods.API_VERSIONS[-1]
newaxis = None

_methods.install()

__all__ = [name for name in dir() if not name.startswith("_")]
__all__ += ["__array_api_version__", "__array_namespace_info__", "__version__"]
