"""Filters that are weighted sums."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from kiln import _core
from kiln._arguments import ArrayLike, as_array, device_of
from kiln._core import Array
from kiln._creation import plain
from kiln._exchange import asarray
from kiln._types import Axes, DType
from kiln.ndimage._windows import (
    MOST_UNROLLED,
    Host,
    Modes,
    Output,
    axes_of,
    converted,
    each,
    embedded,
    extended,
    extended_along,
    finished,
    reversed_origins,
    running,
    shifted,
    spread,
    type_of,
    working_type,
)

__all__ = [
    "convolve", "convolve1d", "correlate", "correlate1d", "gaussian_filter", "gaussian_filter1d",
    "gaussian_gradient_magnitude", "gaussian_laplace", "generic_gradient_magnitude",
    "generic_laplace", "laplace", "prewitt", "sobel", "uniform_filter", "uniform_filter1d",
]  # fmt: skip

# Up to this many elements, writing out the sum along a line takes longer than a loop does.
_SMALL = 8192


def _written_out(x: Array, weights: Host, shape: tuple[int, ...], is_line: bool) -> Array:
    """A line adds its pairs of like weights from the outside in, as SciPy's does.

    A result that is cut to an integer shows the order: 99.999... and 100 differ by a whole unit.
    """
    taps = [(weights[at].item(), shifted(x, at, shape)) for at in np.ndindex(weights.shape)]
    flat, middle = weights.ravel(), weights.size // 2
    is_even = (flat == flat[::-1]).all()
    if not is_line:
        terms = [weight * tap for weight, tap in taps if weight != 0] or [0 * taps[0][1]]
    elif weights.size % 2 == 1 and (is_even or (flat[:middle] == -flat[:middle:-1]).all()):
        pair = _core.add if is_even else _core.subtract
        terms = [taps[middle][0] * taps[middle][1]]
        terms += [taps[at][0] * pair(taps[at][1], taps[-1 - at][1]) for at in range(middle)]
    else:
        terms = [weight * tap for weight, tap in taps[-1:] + taps[:-1]]
    total: Array = functools.reduce(_core.add, terms)
    return total


def _correlated(
    x: Array, weights: Any, output: Output, mode: Any, cval: Any, origins: list[int], is_line: bool
) -> Any:
    is_complex = weights.dtype.kind == "c" and x.dtype.kind != "c"
    default = np.promote_types(x.dtype, np.complex64) if is_complex else x.dtype
    dtype = working_type(
        x, np.promote_types(default, "F") if is_complex else type_of(output, default)
    )
    wide = extended(_core.cast(x, dtype), weights.shape, origins, mode, cval)
    most_taps = MOST_UNROLLED
    if is_line and type_of(output, default).kind in "biu":
        most_taps *= 8
    elif is_line and x.size <= _SMALL:
        most_taps = 0
    if x.size == 0:
        total = _core.cast(x, dtype)
    elif type(weights) is not Array and weights.size <= most_taps:
        total = _written_out(wide, weights, x.shape, is_line)
    else:
        factors = asarray(weights, dtype=dtype, device=x.device)[..., *[None] * x.ndim]
        neighbours = _core.windows(wide, weights.shape)
        if not is_line:
            # A weight of 0 keeps out a NaN. It still has a gradient where there is none.
            neighbours = _core.where((factors != 0) | (neighbours - neighbours == 0), neighbours, 0)
        total = (factors * neighbours).sum(axis=tuple(range(x.ndim)))
    return finished(total, output, default)


def _operands(input: ArrayLike, weights: ArrayLike) -> tuple[Array, Any]:
    weights = weights if type(weights) is Array else np.asarray(weights)
    return as_array(input, device_of(weights)), weights


def _conjugated(weights: Any) -> Any:
    return weights.conj() if weights.dtype.kind == "c" else weights


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """The weighted sum of the elements round each one, along an axis."""
    x, weights = _operands(input, weights)
    along = [normalize_axis_index(axis, x.ndim)]
    window = embedded("weights", _conjugated(weights), along, x.ndim)
    return _correlated(
        x, window, output, mode, cval, spread("origin", origin, along, x.ndim, 0), True
    )


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """As correlate1d, with the weights flipped and not conjugated."""
    x, weights = _operands(input, weights)
    (origin,) = reversed_origins([origin], [weights.size])
    return correlate1d(x, _conjugated(np.flip(weights)), axis, output, mode, cval, origin)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The weighted sum of the elements round each one. Complex weights are conjugated."""
    x, weights = _operands(input, weights)
    axes = axes_of(axes, x.ndim)
    window = embedded("weights", _conjugated(weights), axes, x.ndim)
    return _correlated(
        x, window, output, mode, cval, spread("origin", origin, axes, x.ndim, 0), False
    )


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """As correlate, with the weights flipped and not conjugated."""
    x, weights = _operands(input, weights)
    axes = axes_of(axes, x.ndim)
    window = np.flip(embedded("weights", weights, axes, x.ndim))
    origins = reversed_origins(spread("origin", origin, axes, x.ndim, 0), window.shape)
    return _correlated(x, window, output, mode, cval, origins, False)


@functools.lru_cache(64)
def _bell(sigma: float, order: int, radius: int) -> Host:
    """A derivative of the Gaussian is that times one of Hermite's polynomials."""
    places = np.arange(-radius, radius + 1)
    bell: Host = np.exp(-0.5 / (sigma * sigma) * places**2)
    lower, factor = 0 * bell, 0 * bell + 1
    for degree in range(order):
        lower, factor = factor, (places * factor - degree * lower) / (sigma * sigma)
    return np.asarray(factor * (bell / bell.sum()))


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Any:
    """Blurs along an axis, and takes derivative number `order`.

    The bell reaches `radius` elements each way, or else `truncate` standard deviations.
    """
    reach = int(truncate * float(sigma) + 0.5) if radius is None else plain(radius)
    if not isinstance(reach, int | np.integer) or reach < 0:
        raise ValueError(f"the radius is {reach}, but must be an integer of at least 0")
    if order < 0:
        raise ValueError(f"order is {order}, but must not be negative")
    return correlate1d(
        input, _bell(float(sigma), operator.index(order), reach), axis, output, mode, cval
    )


def _in_turn(x: Array, output: Output, steps: Sequence[Callable[..., Array]]) -> Any:
    """Each step's result has the output's type."""
    dtype = type_of(output, x.dtype)
    for step in steps:
        x = step(x, output=dtype)
    return finished(x, output, dtype)


def gaussian_filter(
    input: ArrayLike,
    sigma: ArrayLike,
    order: Axes = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Axes | None = None,
) -> Any:
    """gaussian_filter1d along each of the axes."""
    x = as_array(input)
    axes = axes_of(axes, x.ndim)
    given = {"sigma": sigma, "order": order, "mode": mode, "radius": radius}
    lists = {name: each(name, value, len(axes)) for name, value in given.items()}
    blur = functools.partial(gaussian_filter1d, cval=cval, truncate=truncate)
    steps = [
        functools.partial(blur, axis=axis, **{name: own[place] for name, own in lists.items()})
        for place, axis in enumerate(axes)
        if lists["sigma"][place] > 1e-15
    ]
    return _in_turn(x, output, steps)


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """The mean of `size` elements round each one, along an axis."""
    x = as_array(input)
    if (size := operator.index(size)) < 1:
        raise RuntimeError(f"size is {size}, but must be positive")
    values = _core.cast(x, working_type(x, type_of(output, x.dtype)))
    wide = extended_along(values, axis, size, origin, mode, cval)
    return finished(running(_core.add, wide, axis, size) / size, output, x.dtype)


def uniform_filter(
    input: ArrayLike,
    size: Axes = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The mean of a box round each element."""
    x = as_array(input)
    axes = axes_of(axes, x.ndim)
    lists = (
        each("size", size, len(axes)),
        each("mode", mode, len(axes)),
        each("origin", origin, len(axes)),
    )
    steps = [
        functools.partial(
            uniform_filter1d, size=int(own), axis=axis, mode=edge, cval=cval, origin=at
        )
        for axis, own, edge, at in zip(axes, *lists, strict=True)
        if own > 1
    ]
    return _in_turn(x, output, steps)


def _edges(
    input: ArrayLike, axis: int, output: Output, mode: Modes, cval: complex, middle: int
) -> Any:
    x = as_array(input)
    axis, modes = normalize_axis_index(axis, x.ndim), each("mode", mode, x.ndim)
    order = [(axis, [-1, 0, 1])] + [
        (other, [1, middle, 1]) for other in range(x.ndim) if other != axis
    ]
    steps = [
        functools.partial(correlate1d, weights=weights, axis=along, mode=modes[along], cval=cval)
        for along, weights in order
    ]
    return _in_turn(x, output, steps)


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Any:
    """The central difference along an axis, smoothed by (1, 2, 1) along the others."""
    return _edges(input, axis, output, mode, cval, 2)


def prewitt(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Any:
    """The central difference along an axis, smoothed by (1, 1, 1) along the others."""
    return _edges(input, axis, output, mode, cval, 1)


def _by_axis(
    x: Array, derivative: Callable[..., Any], dtype: DType, mode: Modes, axes: Axes | None
) -> list[Array]:
    axes = axes_of(axes, x.ndim)
    pairs = zip(axes, each("mode", mode, len(axes)), strict=True)
    return [converted(as_array(derivative(axis, own), x.device), dtype) for axis, own in pairs]


def generic_laplace(
    input: ArrayLike,
    derivative2: Callable[..., Any],
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Axes | None = None,
) -> Any:
    """The sum over the axes of what `derivative2(input, axis, dtype, mode, cval)` gives."""
    x = as_array(input)
    dtype = type_of(output, x.dtype)

    def along(axis: int, edge: str) -> Any:
        return derivative2(x, axis, dtype, edge, cval, *extra_arguments, **extra_keywords or {})

    return finished(
        functools.reduce(_core.add, _by_axis(x, along, dtype, mode, axes) or [x]), output, dtype
    )


def generic_gradient_magnitude(
    input: ArrayLike,
    derivative: Callable[..., Any],
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Axes | None = None,
) -> Any:
    """The length of the vector of what `derivative(input, axis, dtype, mode, cval)` gives."""
    x = as_array(input)
    dtype = type_of(output, x.dtype)

    def along(axis: int, edge: str) -> Any:
        return derivative(x, axis, dtype, edge, cval, *extra_arguments, **extra_keywords or {})

    squares = [slope * slope for slope in _by_axis(x, along, dtype, mode, axes)]
    return finished(
        _core.sqrt(functools.reduce(_core.add, squares)) if squares else x, output, dtype
    )


def laplace(
    input: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes | None = None,
) -> Any:
    """The sum of the second differences along the axes."""

    def second(x: Array, axis: int, *rest: Any) -> Any:
        return correlate1d(x, [1, -2, 1], axis, *rest)

    return generic_laplace(input, second, output, mode, cval, axes=axes)


def _gaussian_derivative(
    order: int, sigma: ArrayLike, axes: Axes | None, options: dict[str, Any]
) -> Callable[..., Any]:
    def derivative(x: Array, axis: int, *rest: Any) -> Any:
        blurred = axes_of(axes, x.ndim)
        orders = [order if own == axis else 0 for own in blurred]
        return gaussian_filter(x, sigma, orders, *rest, axes=blurred, **options)

    return derivative


def gaussian_laplace(
    input: ArrayLike,
    sigma: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes | None = None,
    **kwargs: Any,
) -> Any:
    """The Laplacian of the blurred array. Other keywords go to gaussian_filter."""
    second = _gaussian_derivative(2, sigma, axes, kwargs)
    return generic_laplace(input, second, output, mode, cval, axes=axes)


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes | None = None,
    **kwargs: Any,
) -> Any:
    """The steepness along `axes`, after a blur along all. Other keywords go to gaussian_filter."""
    first = _gaussian_derivative(1, sigma, None, kwargs)
    return generic_gradient_magnitude(input, first, output, mode, cval, axes=axes)
