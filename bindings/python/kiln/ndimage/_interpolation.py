"""Values between the elements, by B-splines of `order` 0 to 5.

The modes "constant" and "wrap" take the array to end at its first and last elements' centres.
"grid-constant" and "grid-wrap" interpolate past them. `prefilter=False` takes the input to be the
spline's coefficients already.
"""

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from kiln import _core
from kiln._arguments import ArrayLike, as_array, device_of
from kiln._core import Array
from kiln._types import Axes, DType, default_dtype, kind_of
from kiln.ndimage._windows import (
    Output,
    check_mode,
    each,
    finished,
    line_along,
    padded,
    part,
    spread,
    type_of,
    working_type,
)

__all__ = [
    "affine_transform", "map_coordinates", "rotate", "shift", "spline_filter", "spline_filter1d",
    "zoom",
]  # fmt: skip

# How each mode extends the coefficients. Any other mirrors them.
_EXTENSIONS = {"reflect": "reflect", "grid-mirror": "reflect", "grid-wrap": "wrap"}
# SciPy's splines see this many elements of a constant border, whatever lies beyond.
_BORDER = 12


def _basis(t: Any, order: int) -> list[Any]:
    """The weights of the order + 1 coefficients, at a fraction `t` of a step. Cox and de Boor's."""
    weights = [1 / math.factorial(order)]
    for degree in range(1, order + 1):
        rising = [(t + (degree - 1 - k)) * weight for k, weight in enumerate(weights)]
        falling = [((k + 1) - t) * weight for k, weight in enumerate(weights)]
        weights = [falling[0], *map(operator.add, rising, falling[1:]), rising[-1]]
    return weights


@functools.cache
def _deblurring(order: int, dtype: DType) -> list[tuple[int, float]]:
    """Steps that undo the spline's blur. Each mixes an element with the two at some distance.

    The inverse has a factor 1 / (1 - z S) for each pole z and each direction of the shift S. That
    is (1 + z S) (1 + z^2 S^2) (1 + z^4 S^4)..., so a few parallel steps replace the recursion.
    """
    steps = []
    for pole in np.roots(np.trim_zeros(_basis(0.0 if order % 2 else 0.5, order))).real.tolist():
        distance = 1
        while np.finfo(dtype).eps < abs(pole) ** distance < 1 and pole < 0:
            steps.append((distance, pole**distance / (1 + pole**distance) ** 2))
            distance *= 2
    return steps


def _coefficients(x: Array, order: int, axis: int, mode: str) -> Array:
    if order < 2 or x.size == 0 or x.shape[axis] == 1:
        return x
    steps = _deblurring(order, x.dtype)
    reach = sum(distance for distance, _ in steps)
    extension = "reflect" if mode == "nearest" else _EXTENSIONS.get(mode, "mirror")
    x = padded(x, spread("widths", [(reach, reach)], [axis], x.ndim, (0, 0)), extension)
    for distance, share in steps:
        x, length = x.eval(), x.shape[axis] - 2 * distance
        before, own, after = (part(x, axis, step * distance, length) for step in range(3))
        x = own + share * ((before - own) + (after - own))
    return x


def _folded(at: Array, extent: int, mode: str, order: int) -> Array:
    """A coordinate in the array, or just outside, where the spline has the same value."""
    last = extent - 1
    if mode == "grid-wrap":
        return at - extent * _core.floor(at / extent)
    if mode in ("constant", "grid-constant", "nearest") or last == 0:
        reach = (order + 1) / 2 + (order == 0) if mode != "constant" else 0
        return _core.minimum(_core.maximum(at, -reach), last + reach)
    if mode == "wrap":
        turns = _core.where(at < 0, _core.ceil(at / last) - 1, _core.floor(at / last))
        return _core.where((at >= 0) & (at <= last), at, at - last * turns)
    # Reflections are about the edges' centres or their outer sides.
    start, half = (0.0, last) if mode == "mirror" else (-0.5, extent)
    at = at - 2 * half * _core.floor((at - start) / (2 * half))
    return _core.where(at > start + half, 2 * (start + half) - at, at)


class _Spline:
    """The coefficients along some axes of an array, with a margin that no tap passes."""

    def __init__(
        self, x: Array, axes: Any, output: Output, order: int, mode: str, cval: Any, prefilter: bool
    ) -> None:
        if not 0 <= order <= 5:
            raise RuntimeError(f"order is {order}, but must be from 0 to 5")
        if x.ndim == 0:
            raise RuntimeError("input has no axes to interpolate along")
        check_mode(mode)
        self._output, self._default = output, x.dtype
        self._order, self._mode, self._cval = order, mode, cval
        is_filtered = prefilter and order > 1
        self._border = _BORDER if is_filtered and mode in ("nearest", "grid-constant") else 0
        self._margin = order + 2

        def widened(x: Array, width: int, extension: str) -> Array:
            widths = [(width, width) if axis in axes else (0, 0) for axis in range(x.ndim)]
            return padded(x, widths, extension, cval) if width > 0 else x

        is_copied = order == 0 and "constant" not in mode
        x = x if is_copied else _core.cast(x, working_type(x, type_of(output, x.dtype)))
        x = widened(x, self._border, mode)
        for axis in axes if is_filtered else ():
            x = _coefficients(x, order, axis, mode)
        self._extents = x.shape
        extension = (
            mode if mode in ("nearest", "grid-constant") else _EXTENSIONS.get(mode, "mirror")
        )
        self._values = widened(x, self._margin, extension)

    def _taps(self, axis: int, at: Array) -> tuple[Array, list[Any]]:
        """The place of the first coefficient, and the weights of it and those that follow."""
        at = at + self._border if self._border else at
        at = _folded(at, self._extents[axis], self._mode, self._order)
        at = at if self._order % 2 else at + 0.5
        whole = _core.floor(at)
        kind = np.int32 if self._values.size < 2**31 else np.int64
        first = _core.cast(whole, kind) + (self._margin - self._order // 2)
        if self._order == 0:
            return first, [None]
        return first, _basis(_core.cast(at - whole, self._values.real.dtype), self._order)

    def _result(self, values: Array, coordinates: dict[int, Array]) -> Any:
        if self._mode == "constant":
            tests = [
                (at >= 0) & (at <= self._extents[axis] - 1) for axis, at in coordinates.items()
            ]
            values = _core.where(functools.reduce(operator.and_, tests), values, self._cval)
        dtype = type_of(self._output, self._default)
        if dtype.kind in "iu" and kind_of(values.dtype) == "f":
            values = _core.cast(values + _core.copysign(0.5, values), dtype)
        return finished(values, self._output, dtype)

    def on_grid(self, lines: list[Array]) -> Any:
        """At every combination of the coordinates, an axis at a time."""
        values = self._values
        for axis, line in enumerate(lines):
            first, weights = self._taps(axis, line)
            values = values.eval()
            taps = [_core.gather(values, first + step, axis) for step in range(len(weights))]
            values = _weighted(taps, weights)
        return self._result(values, dict(enumerate(lines)))

    def at_points(self, coordinates: dict[int, Array]) -> Any:
        """The coordinates broadcast. Along any other axis, the result follows the array."""
        shape = self._values.shape
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        taps = {axis: self._taps(axis, at) for axis, at in coordinates.items()}
        firsts = [
            taps[axis][0]
            if axis in taps
            else line_along(self._values, extent, axis, np.dtype(np.int64))
            for axis, extent in enumerate(shape)
        ]
        places = functools.reduce(operator.add, map(operator.mul, firsts, strides))
        flat = self._values.reshape(*[1] * (places.ndim - 1), -1).eval()

        def total(axes: list[int], offset: int) -> Array:
            if not axes:
                return _core.gather(flat, places + offset, -1)
            weights, step = taps[axes[0]][1], strides[axes[0]]
            return _weighted(
                [total(axes[1:], offset + k * step) for k in range(len(weights))], weights
            )

        return self._result(total(list(taps), 0), coordinates)


def _weighted(taps: list[Array], weights: list[Any]) -> Array:
    if len(taps) == 1:
        return taps[0]
    return functools.reduce(_core.add, map(_core.multiply, taps, weights))


def spline_filter1d(
    input: ArrayLike,
    order: int = 3,
    axis: int = -1,
    output: Output = np.float64,
    mode: str = "mirror",
) -> Any:
    """The coefficients of the spline that passes through the elements along an axis."""
    x = as_array(input)
    return _filtered(x, order, [normalize_axis_index(axis, x.ndim)], output, mode)


def spline_filter(
    input: ArrayLike, order: int = 3, output: Output = np.float64, mode: str = "mirror"
) -> Any:
    """The coefficients of the spline that passes through all the elements."""
    x = as_array(input)
    return _filtered(x, order, range(x.ndim), output, mode)


def _filtered(x: Array, order: int, axes: Any, output: Output, mode: str) -> Any:
    if not 0 <= order <= 5:
        raise RuntimeError(f"order is {order}, but must be from 0 to 5")
    check_mode(mode)
    if output is np.float64:
        output = default_dtype("c" if x.dtype.kind == "c" else "f", x.device)
    values = _core.cast(x, working_type(x, type_of(output, x.dtype)))
    for axis in axes:
        values = _coefficients(values, order, axis, mode)
    return finished(values, output, x.dtype)


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Any:
    """The values at some points. The first axis of `coordinates` has one entry for each axis."""
    x = as_array(input, device_of(coordinates))
    points = as_array(coordinates, x.device)
    if points.ndim < 2 or len(points) != x.ndim:
        raise RuntimeError(f"coordinates has shape {points.shape}, but needs ({x.ndim}, N, ...)")
    points = _core.cast(points, working_type(points, x.real.dtype))
    spline = _Spline(x, range(x.ndim), output, order, mode, cval, prefilter)
    return spline.at_points(dict(enumerate(points)))


def _entries(values: Any) -> Any:
    """Python's floats suit any device, and Kiln's numbers keep their gradients."""
    if type(values) is not Array:
        return values.tolist()
    return list(values) if values.ndim > 0 else values


def _mapped(x: Array, matrix: Any, offsets: Any, shape: Any, axes: Any) -> dict[int, Array]:
    lines = [line_along(x, shape[axis], axis) for axis in axes]
    return {
        axis: functools.reduce(operator.add, map(operator.mul, lines, row), offset)
        for axis, row, offset in zip(axes, matrix, offsets, strict=True)
    }


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: ArrayLike = 0.0,
    output_shape: Axes | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Any:
    """The result at `o` is the input at `matrix @ o + offset`.

    The matrix may be only its diagonal, or have the offset as a further column.
    """
    x = as_array(input, device_of(matrix, offset))
    rank = x.ndim
    shape = getattr(output, "shape", None) if isinstance(output, Array | np.ndarray) else x.shape
    shape = each("output_shape", shape if output_shape is None else output_shape, rank)
    matrix = matrix if type(matrix) is Array else np.asarray(matrix, float)
    if matrix.shape == (rank + 1, rank + 1) and (matrix[rank] != np.eye(rank + 1)[rank]).any():
        raise ValueError(f"matrix ends with the row {matrix[rank]}, but that must be 0, ..., 0, 1")
    if matrix.shape in ((rank, rank + 1), (rank + 1, rank + 1)):
        matrix, offset = matrix[:rank, :rank], matrix[:rank, rank]
    if matrix.shape not in ((rank,), (rank, rank)):
        raise RuntimeError(f"matrix has shape {matrix.shape}, but input has {rank} axes")
    offset = offset if type(offset) is Array else np.asarray(offset, float)
    offsets = each(
        "offset", _entries(offset) if offset.ndim > 0 else [_entries(offset)] * rank, rank
    )
    spline = _Spline(x, range(rank), output, order, mode, cval, prefilter)
    if matrix.ndim == 2:
        return spline.at_points(_mapped(x, _entries(matrix), offsets, shape, range(rank)))
    lines = [line_along(x, extent, axis) for axis, extent in enumerate(shape)]
    return spline.on_grid(
        [
            line * step + start
            for line, step, start in zip(lines, _entries(matrix), offsets, strict=True)
        ]
    )


def shift(
    input: ArrayLike,
    shift: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Any:
    """Moves the array towards higher positions, by any real distance along each axis."""
    x = as_array(input)
    offset = -shift if type(shift) is Array else -np.asarray(shift, float)
    return affine_transform(x, [1] * x.ndim, offset, x.shape, output, order, mode, cval, prefilter)


def zoom(
    input: ArrayLike,
    zoom: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Any:
    """Stretches each axis by a factor.

    The end elements' centres stay at the ends or, with `grid_mode`, their outer sides do.
    """
    x = as_array(input)
    lines = []
    for axis, factor in enumerate(each("zoom", zoom, x.ndim)):
        old, new = x.shape[axis], round(x.shape[axis] * float(factor))
        line = line_along(x, new, axis)
        if grid_mode:
            lines.append((line + 0.5) * (old / max(new, 1)) - 0.5)
        else:
            # Rounding must not take the last one outside.
            lines.append(_core.minimum(line * ((old - 1) / max(new - 1, 1)), old - 1))
    return _Spline(x, range(x.ndim), output, order, mode, cval, prefilter).on_grid(lines)


def rotate(
    input: ArrayLike,
    angle: float,
    axes: tuple[int, int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Any:
    """Turns the array by so many degrees in the plane of two axes. `reshape` makes room for it."""
    x = as_array(input)
    plane = sorted(normalize_axis_tuple(axes, x.ndim, "axes"))
    if len(plane) != 2:
        raise ValueError(f"axes is {axes}, but must be a pair")
    # Whole quarter turns are exact.
    quarters, rest = divmod(float(angle), 90)
    turn = 1j ** (int(quarters) % 4) * complex(
        math.cos(math.radians(rest)), math.sin(math.radians(rest))
    )
    matrix = np.array([[turn.real, turn.imag], [-turn.imag, turn.real]])
    old = np.array([x.shape[axis] for axis in plane])
    new = (abs(matrix) @ old + 0.5).astype(int) if reshape else old
    offsets = (old - 1) / 2 - matrix @ ((new - 1) / 2)
    shape = dict(zip(plane, new.tolist(), strict=True))
    coordinates = _mapped(x, matrix.tolist(), offsets.tolist(), shape, plane)
    return _Spline(x, plane, output, order, mode, cval, prefilter).at_points(coordinates)
