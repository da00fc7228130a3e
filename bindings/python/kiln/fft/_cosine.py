"""SciPy's cosine and sine transforms, each by one real Fourier transform.

`overwrite_x` and `workers` give leave to change `x` and to use threads. Kiln never does the first,
and its settings decide the second.
"""

import functools
import math
import operator

import kiln
from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._types import Axes, as_floats
from kiln.fft._fourier import Lengths, many_axes, on_last_axes, one_axis, opposite, scaled

__all__ = ["dct", "dctn", "dst", "dstn", "idct", "idctn", "idst", "idstn"]


def _places(x: Array) -> Array:
    count = x.shape[-1]
    return _core.iota(count, "int32" if count < 2**30 else "int64", x.device)


def _turns(x: Array) -> tuple[Array, Array]:
    """The cosine and sine of the angle by which half a sample shifts each bin of `rfft`."""
    n = x.shape[-1]
    angles = _core.iota(n // 2 + 1, x.dtype, x.device) * (math.pi / (2 * n))
    return kiln.cos(angles), kiln.sin(angles)


def _cosines_1(x: Array) -> Array:
    return _core.real(_core.fft_of_real(_core.join([x, x[..., -2:0:-1]], -1), 1)).copy()


def _sines_1(x: Array) -> Array:
    zero = _core.constant((*x.shape[:-1], 1), 0, x.dtype, x.device)
    odd = _core.join([zero, x, zero, -x[..., ::-1]], -1)
    return -_core.imag(_core.fft_of_real(odd, 1))[..., 1:-1]


def _cosines_2(x: Array) -> Array:
    """Makhoul's way: the even samples and then the odd ones backwards have the same spectrum."""
    half = _core.fft_of_real(_core.join([x[..., ::2], x[..., 1::2][..., ::-1]], -1), 1)
    real, imag, (cos, sin) = _core.real(half), _core.imag(half), _turns(x)
    high = (real * sin - imag * cos)[..., (x.shape[-1] - 1) // 2 : 0 : -1]
    return 2 * _core.join([real * cos + imag * sin, high], -1)


def _cosines_3(x: Array) -> Array:
    n = x.shape[-1]
    zero = _core.constant((*x.shape[:-1], 1), 0, x.dtype, x.device)
    low, high = x[..., : n // 2 + 1], _core.join([zero, x[..., : (n - 1) // 2 : -1]], -1)
    cos, sin = _turns(x)
    half = _core.make_complex(low * cos + high * sin, low * sin - high * cos)
    at = _places(x)
    sources = _core.where(at & 1 == 0, at >> 1, n - 1 - (at >> 1))
    return _core.gather(_core.real_inverse_fft(half, 1, n), sources, -1)


def _cosines_4(x: Array) -> Array:
    return _cosines_2(_core.resized(x, (*x.shape[:-1], 2 * x.shape[-1])))[..., 1::2].copy()


def _with_weighted_ends(x: Array, weight: float, both: bool) -> Array:
    at = _places(x)
    return _core.where((at == 0) | (at == x.shape[-1] - 1) if both else at == 0, x * weight, x)


def _cosines(x: Array, kind: int, is_orthogonal: bool) -> Array:
    if is_orthogonal and kind in (1, 3):
        x = _with_weighted_ends(x, math.sqrt(2), kind == 1)
    y = (_cosines_1, _cosines_2, _cosines_3, _cosines_4)[kind - 1](x)
    return _with_weighted_ends(y, math.sqrt(0.5), kind == 1) if is_orthogonal and kind < 3 else y


def _alternating(x: Array) -> Array:
    return _core.where(_places(x) & 1 == 0, x, -x)


def _sines(x: Array, kind: int, is_orthogonal: bool) -> Array:
    if kind == 1:
        return _sines_1(x)
    if kind == 2:
        return _cosines(_alternating(x), kind, is_orthogonal)[..., ::-1].copy()
    return _alternating(_cosines(x[..., ::-1], kind, is_orthogonal))


def _transform(
    name: str,
    x: Array,
    kind: int,
    axes: list[int],
    lengths: list[int],
    norm: str | None,
    orthogonalize: bool | None,
) -> Array:
    if operator.index(kind) not in (1, 2, 3, 4):
        raise ValueError(f"type is {kind}, but must be 1, 2, 3 or 4")
    if len(set(axes)) < len(axes):
        raise ValueError(f"axes is {axes}, but may name each axis only once")
    if x.dtype.kind == "c":
        how = (kind, axes, lengths, norm, orthogonalize)
        return _core.make_complex(*(_transform(name, part, *how) for part in (x.real, x.imag)))
    is_sine = name.endswith("dst")
    periods = [2 * (n if kind > 1 else n + 1 if is_sine else n - 1) for n in lengths]
    if 0 in periods:
        raise ValueError(f"the lengths are {lengths}, but type 1 needs at least 2 samples")
    if name.startswith("i"):
        kind, norm = {2: 3, 3: 2}.get(kind, kind), opposite(norm)
    is_orthogonal = norm == "ortho" if orthogonalize is None else orthogonalize
    line = functools.partial(
        _sines if is_sine else _cosines, kind=kind, is_orthogonal=is_orthogonal
    )
    x = as_floats(x) if axes else x.copy()
    for axis, length in zip(axes, lengths, strict=True):
        x = on_last_axes(x, [axis], [length], line)
    return scaled(x, math.prod(periods), norm)


def dct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The cosine transform of type 1 to 4. `n`, `axis` and `norm` are as for `fft`.

    `orthogonalize` weights the ends so that the matrix is orthogonal, as "ortho" does by default.
    """
    x = as_array(x)
    return _transform("dct", x, type, *one_axis(x, n, axis), norm, orthogonalize)


def idct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse of `dct` of the same type."""
    x = as_array(x)
    return _transform("idct", x, type, *one_axis(x, n, axis), norm, orthogonalize)


def dst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The sine transform of type 1 to 4, with the arguments of `dct`."""
    x = as_array(x)
    return _transform("dst", x, type, *one_axis(x, n, axis), norm, orthogonalize)


def idst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse of `dst` of the same type."""
    x = as_array(x)
    return _transform("idst", x, type, *one_axis(x, n, axis), norm, orthogonalize)


def dctn(
    x: ArrayLike,
    type: int = 2,
    s: Lengths = None,
    axes: Axes | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`dct` along each of `axes`, or else all, with the lengths `s`."""
    x = as_array(x)
    return _transform("dct", x, type, *many_axes(x, s, axes), norm, orthogonalize)


def idctn(
    x: ArrayLike,
    type: int = 2,
    s: Lengths = None,
    axes: Axes | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`idct` along each of `axes`, or else all, with the lengths `s`."""
    x = as_array(x)
    return _transform("idct", x, type, *many_axes(x, s, axes), norm, orthogonalize)


def dstn(
    x: ArrayLike,
    type: int = 2,
    s: Lengths = None,
    axes: Axes | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`dst` along each of `axes`, or else all, with the lengths `s`."""
    x = as_array(x)
    return _transform("dst", x, type, *many_axes(x, s, axes), norm, orthogonalize)


def idstn(
    x: ArrayLike,
    type: int = 2,
    s: Lengths = None,
    axes: Axes | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`idst` along each of `axes`, or else all, with the lengths `s`."""
    x = as_array(x)
    return _transform("idst", x, type, *many_axes(x, s, axes), norm, orthogonalize)
