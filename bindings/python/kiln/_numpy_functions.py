"""NumPy's functions in terms of Kiln's, with NumPy's names and orders of arguments.

Each takes the arguments that it can honour. The dispatcher fills `out`, and leaves the call to
NumPy if the result is NotImplemented.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from kiln import (
    _core,
    _creation,
    _indexing,
    _manipulation,
    _maths,
    _orders,
    _sorting,
    _types,
    fft,
    linalg,
)
from kiln._core import Array, reshape, where
from kiln._exchange import asarray

Function = Callable[..., Any]

# These leave an array's type as it is, if they are of its kind.
_WEAK = (type(None), bool, int, float, complex)


def _flat_unless(x: Array, axis: int | None) -> tuple[Array, int]:
    return (reshape(x, -1), 0) if axis is None else (x, axis)


def _without_nan(x: Array, stand_in: float) -> Array:
    return where(_core.isnan(x), stand_in, x) if x.dtype.kind in "fc" else x


def _total(function: Function, stand_in: float | None = None) -> Function:
    def total(
        a: Array, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False
    ) -> Any:
        a = a if stand_in is None else _without_nan(a, stand_in)
        return function(a, axis=axis, dtype=dtype, keepdims=bool(keepdims))

    return total


def _reduction(function: Function) -> Function:
    return lambda a, axis=None, out=None, keepdims=False: function(
        a, axis=axis, keepdims=bool(keepdims)
    )


def _is_exact(dtype: Any) -> bool:
    """In such a type, NumPy's moments truncate and wrap at each step."""
    return dtype is not None and np.dtype(dtype).kind not in "fc"


def _mean(a: Array, *, axis: Any, dtype: Any, keepdims: bool) -> Any:
    if dtype is None:
        return _core.mean(a, axis=axis, keepdims=keepdims)
    if _is_exact(dtype):
        return NotImplemented
    return _core.cast(_core.mean(_core.cast(a, dtype), axis=axis, keepdims=keepdims), dtype)


def _nanmean(a: Array, *, axis: Any, dtype: Any, keepdims: bool) -> Any:
    if a.dtype.kind not in "fc" or _is_exact(dtype):
        return _mean(a, axis=axis, dtype=dtype, keepdims=keepdims)
    dtype = np.dtype(a.dtype if dtype is None else dtype)
    # Totals and counts soon overflow float16.
    how = {"axis": axis, "dtype": _types.result_type(dtype, "float32"), "keepdims": keepdims}
    return _core.cast(_core.sum(_without_nan(a, 0), **how) / _core.sum(a == a, **how), dtype)


def _nan_extreme(function: Function, stand_in: float) -> Function:
    def extreme(a: Array, **how: Any) -> Any:
        best = function(_without_nan(a, stand_in), **how)
        return where(_core.any(a == a, **how), best, math.nan) if a.dtype.kind == "f" else best

    return _reduction(extreme)


def _spread(function: Function) -> Function:
    def spread(
        a: Array,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: Any = False,
        *,
        correction: float = 0,
    ) -> Any:
        if _is_exact(dtype):
            return NotImplemented
        a = a if dtype is None else _core.cast(a, _types.result_type(a, dtype))
        result = function(a, axis=axis, correction=ddof or correction, keepdims=bool(keepdims))
        return result if dtype is None else _core.cast(result, dtype)

    return spread


def _running(function: Function) -> Function:
    def running(a: Array, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        a, axis = _flat_unless(a, axis)
        return function(a, axis=axis, dtype=dtype)

    return running


def _sorted(function: Function) -> Function:
    def ordered(a: Array, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
        a, axis = _flat_unless(a, axis)
        return function(a, axis=axis)

    return ordered


def _full_like(
    a: Array,
    fill_value: Any,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
) -> Array:
    dtype = a.dtype if dtype is None else dtype
    shape = a.shape if shape is None else shape
    filled = _creation.full(shape, fill_value, dtype=dtype, device=a.device)
    return _orders.laid_out(filled, a, order)


def _filled_like(value: int) -> Function:
    return lambda a, dtype=None, order="K", subok=True, shape=None: _full_like(
        a, value, dtype, order, shape=shape
    )


def _transpose(a: Array, axes: Any = None) -> Array:
    return _core.permute_dims(a, range(a.ndim)[::-1] if axes is None else axes)


def _swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    first, second = (normalize_axis_index(axis, a.ndim) for axis in (axis1, axis2))
    order = list(range(a.ndim))
    order[first], order[second] = second, first
    return _core.permute_dims(a, order)


def _squeeze(a: Array, axis: Any = None) -> Array:
    units = [each for each, extent in enumerate(a.shape) if extent == 1]
    return _manipulation.squeeze(a, units if axis is None else axis)


def _at_least(rank: int, x: Any) -> Array:
    array = asarray(x)
    return array if array.ndim >= rank else array[*[None] * (rank - array.ndim)]


def _hstack(tup: Any) -> Array:
    parts = [_at_least(1, x) for x in tup]
    return _core.join(parts, min(parts[0].ndim - 1, 1))


def _arrays(*operands: Any) -> list[Array]:
    """In most of NumPy's functions that are not ufuncs, a plain number has the widest type."""
    device = next((x.device for x in operands if isinstance(x, Array)), None)
    return [x if isinstance(x, Array) else asarray(x, device=device) for x in operands]


def _dot(a: Any, b: Any, out: Any = None) -> Array:
    a, b = _arrays(a, b)
    if a.ndim == 0 or b.ndim == 0:
        product = _core.multiply(a, b)
        return product.copy() if product.dtype.kind in "fc" and product.ndim == 2 else product
    return _core.matmul(a, b) if b.ndim <= 2 else _maths.tensordot(a, b, axes=(-1, -2))


def _where(condition: Any, *choices: Any) -> Any:
    return _indexing.where(condition, *choices) if choices else _indexing.nonzero(condition)


def _clip(
    a: Array,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Array:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    a, *bounds = _arrays(a, *(bound for bound in (low, high) if type(bound) not in _WEAK))
    return _maths.clip(_core.cast(a, _types.result_type(a, *bounds)), low, high)[()]


def _round(a: Array, decimals: int = 0, out: Any = None) -> Array:
    if decimals == 0 or (decimals > 0 and a.dtype.kind not in "fc"):
        return _core.round(a)
    scale = 10.0 ** abs(decimals)
    rounded = _core.round(a * scale) / scale if decimals > 0 else _core.round(a / scale) * scale
    return _core.cast(rounded, a.dtype)


def _isclose(
    a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    gap = abs(_core.subtract(a, (b if isinstance(b, Array | int | float) else np.asarray(b)) * 1.0))
    close = ((gap <= atol + rtol * _core.abs(b)) & _core.isfinite(b)) | _core.equal(a, b)
    return close | (_core.isnan(a) & _core.isnan(b)) if equal_nan else close


def _diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return linalg.diagonal(_manipulation.moveaxis(a, (axis1, axis2), (-2, -1)), offset=offset)


def _norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    axes = tuple(range(x.ndim)) if axis is None else np.atleast_1d(axis).tolist()
    if ord is None or len(axes) == 1:
        return linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    matrices = _manipulation.moveaxis(x, axes, (-2, -1))
    norms = linalg.matrix_norm(matrices, ord=ord)
    return _manipulation.expand_dims(norms, axes) if keepdims else norms


def _line_transform(function: Function) -> Function:
    return lambda a, n=None, axis=-1, norm=None, out=None: function(a, n=n, axis=axis, norm=norm)


def _transform(function: Function, usual: Any) -> Function:
    return lambda a, s=None, axes=usual, norm=None, out=None: function(a, s=s, axes=axes, norm=norm)


FUNCTIONS: dict[str, Function] = {
    "sum": _total(_core.sum),
    "prod": _total(_core.prod),
    "mean": _total(_mean),
    "nansum": _total(_core.sum, 0),
    "nanprod": _total(_core.prod, 1),
    "nanmean": _total(_nanmean),
    "nanmin": _nan_extreme(_core.min, math.inf),
    "nanmax": _nan_extreme(_core.max, -math.inf),
    "amin": _reduction(_core.min),
    "amax": _reduction(_core.max),
    **{
        name: _reduction(getattr(_core, name))
        for name in ("min", "max", "argmin", "argmax", "all", "any")
    },
    "var": _spread(_core.var),
    "std": _spread(_core.std),
    "median": lambda a, axis=None, *, keepdims=False: _maths.median(
        a, axis=axis, keepdims=keepdims
    ),
    "count_nonzero": lambda a, axis=None, *, keepdims=False: _maths.count_nonzero(
        a, axis=axis, keepdims=keepdims
    ),
    "cumsum": _running(_maths.cumulative_sum),
    "cumprod": _running(_maths.cumulative_prod),
    "diff": lambda a, n=1, axis=-1, prepend=None, append=None: _maths.diff(
        a, n=n, axis=axis, prepend=prepend, append=append
    ),
    "sort": _sorted(_sorting.sort),
    "argsort": _sorted(_sorting.argsort),
    "searchsorted": lambda a, v, side="left", sorter=None: _sorting.searchsorted(
        a, v, side=side, sorter=sorter
    ),
    "isin": lambda element, test_elements, assume_unique=False, invert=False: _sorting.isin(
        element, test_elements, invert=invert
    ),
    "nonzero": _indexing.nonzero,
    "flatnonzero": lambda a: _core.flat_nonzero(a),
    "where": _where,
    "take": lambda a, indices, axis=None, out=None: _indexing.take(a, indices, axis=axis),
    "take_along_axis": lambda arr, indices, axis=-1: _indexing.take_along_axis(
        _flat_unless(arr, axis)[0], indices, axis=axis or 0
    ),
    "shape": lambda a: a.shape,
    "ndim": lambda a: a.ndim,
    "size": lambda a: a.size,
    "iscomplexobj": lambda x: x.dtype.kind == "c",
    "isrealobj": lambda x: x.dtype.kind != "c",
    "result_type": _types.result_type,
    "can_cast": _types.can_cast,
    "astype": _types.astype,
    "copy": lambda a, order="K": _orders.laid_out(a, a, order),
    "full_like": _full_like,
    "empty_like": _filled_like(0),
    "zeros_like": _filled_like(0),
    "ones_like": _filled_like(1),
    "tril": lambda m, k=0: _creation.tril(
        m if m.ndim > 1 else _manipulation.tile(m, (m.size, 1)), k=k
    ),
    "triu": lambda m, k=0: _creation.triu(
        m if m.ndim > 1 else _manipulation.tile(m, (m.size, 1)), k=k
    ),
    "meshgrid": lambda *xi, indexing="xy": _creation.meshgrid(*map(asarray, xi), indexing=indexing),
    "reshape": _orders.reshape,
    "ravel": _orders.ravel,
    "transpose": _transpose,
    "matrix_transpose": _manipulation.matrix_transpose,
    "swapaxes": _swapaxes,
    "moveaxis": lambda a, source, destination: _manipulation.moveaxis(a, source, destination),
    "squeeze": _squeeze,
    "expand_dims": _manipulation.expand_dims,
    "atleast_1d": lambda x: _at_least(1, x),
    "atleast_2d": lambda x: _at_least(2, x),
    "broadcast_to": lambda array, shape, subok=False: _core.broadcast_view(array, shape),
    "broadcast_arrays": _manipulation.broadcast_arrays,
    "concatenate": lambda arrays, axis=0, out=None: _manipulation.concat(arrays, axis=axis),
    "stack": lambda arrays, axis=0, out=None: _manipulation.stack(arrays, axis=axis),
    "vstack": lambda tup: _core.join([_at_least(2, x) for x in tup], 0),
    "hstack": _hstack,
    "flip": lambda m, axis=None: _manipulation.flip(m, axis=axis),
    "roll": lambda a, shift, axis=None: _manipulation.roll(a, shift, axis=axis),
    "tile": lambda A, reps: _manipulation.tile(A, reps),
    "repeat": lambda a, repeats, axis=None: _manipulation.repeat(asarray(a), repeats, axis=axis),
    "real": lambda val: _core.real(val),
    "imag": lambda val: _core.imag(val),
    "clip": _clip,
    "round": _round,
    "around": _round,
    "isclose": _isclose,
    "allclose": lambda a, b, rtol=1e-5, atol=1e-8, equal_nan=False: bool(
        _core.all(_isclose(a, b, rtol, atol, equal_nan))
    ),
    "array_equal": lambda a1, a2: np.shape(a1) == np.shape(a2) and bool(_core.all(a1 == a2)),
    "dot": _dot,
    "outer": lambda a, b, out=None: linalg.outer(reshape(a, -1), reshape(b, -1)),
    "tensordot": lambda a, b, axes=2: _maths.tensordot(*_arrays(a, b), axes=axes),
    "diagonal": _diagonal,
    "trace": lambda a, offset=0, axis1=0, axis2=1, dtype=None: _core.sum(
        _diagonal(a, offset, axis1, axis2), axis=-1, dtype=dtype
    ),
    **{
        name: getattr(module, name)
        for module, names in (
            (_maths, ("cumulative_sum", "cumulative_prod")),
            (_manipulation, ("unstack",)),
            (_sorting, ("unique_all", "unique_counts", "unique_inverse", "unique_values")),
        )
        for name in names
        if hasattr(np, name)
    },
    # NumPy's eig gives real numbers if it can, and its pseudo-inverse has another cutoff.
    **{
        f"linalg.{name}": getattr(linalg, name)
        for name in set(linalg.__all__) - {"LinAlgError", "eig", "eigvals", "pinv", "qr", "svd"}
    },
    "linalg.norm": _norm,
    "linalg.pinv": lambda a: linalg.pinv(a, rtol=1e-15),
    "linalg.svd": lambda a, full_matrices=True, compute_uv=True: (
        linalg.svd(a, full_matrices=full_matrices) if compute_uv else linalg.svdvals(a)
    ),
    "linalg.qr": lambda a, mode="reduced": (
        linalg.qr(a).R if mode == "r" else linalg.qr(a, mode=mode)
    ),
    **{
        f"fft.{name}": _line_transform(getattr(fft, name))
        for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
    },
    **{
        f"fft.{name}{suffix}": _transform(getattr(fft, f"{name}n"), axes)
        for name in ("fft", "ifft", "rfft", "irfft")
        for suffix, axes in (("n", None), ("2", (-2, -1)))
    },
    "fft.fftshift": lambda x, axes=None: fft.fftshift(x, axes=axes),
    "fft.ifftshift": lambda x, axes=None: fft.ifftshift(x, axes=axes),
}

_RENAMED = {
    "absolute": "abs",
    "conjugate": "conj",
    "power": "pow",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
}

# By name, which also finds scipy.special's.
UFUNCS: dict[str, Function] = {
    **{
        name: getattr(_core, name)
        for name in dir(_core)
        if isinstance(getattr(np, name, None), np.ufunc)
        or name in ("erf", "erfc", "expit", "gamma", "gammaln")
    },
    **{name: getattr(_core, own) for name, own in _RENAMED.items()},
    "rint": lambda x: _core.round(_core.cast(x, _types.result_type(x, "float16"))),
    "fabs": lambda x: abs(_core.cast(x, _types.result_type(x, "float16"))),
    "exp2": lambda x: 2 ** _core.cast(x, _types.result_type(x, "float16")),
    "divmod": lambda a, b: (_core.floor_divide(a, b), _core.remainder(a, b)),
    "vecdot": lambda a, b: _maths.vecdot(asarray(a), asarray(b)),
}

# The functions that do the work of a ufunc's other methods.
UFUNC_METHODS = {
    ("add", "reduce"): "sum",
    ("multiply", "reduce"): "prod",
    ("minimum", "reduce"): "min",
    ("maximum", "reduce"): "max",
    ("fmin", "reduce"): "nanmin",
    ("fmax", "reduce"): "nanmax",
    ("logical_and", "reduce"): "all",
    ("logical_or", "reduce"): "any",
    ("add", "accumulate"): "cumsum",
    ("multiply", "accumulate"): "cumprod",
}
