"""Counts and totals by bin. Edges are worked out on the host, from the two ends of the data."""

import math
import operator
import warnings
from typing import Any

import numpy as np
import numpy.typing as npt

from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array, cast, gather, reshape, stop_gradient, where
from kiln._exchange import asarray
from kiln._quantiles import percentile
from kiln._sorting import searchsorted, sort
from kiln._types import default_dtype, fitted, is_ml_type, kind_of

__all__ = ["bincount", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

Ends = tuple[Any, Any]
_RULES = ("auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt")


def _ends_of(x: Array) -> Ends:
    """As NumPy's scalars."""
    x = stop_gradient(x)
    least, greatest = _core.min(x), _core.max(x)
    _core.eval(least, greatest)
    return x.dtype.type(least.item()), x.dtype.type(greatest.item())


def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, 2… occurs in a vector of integers, or the total of its weights."""
    labels = as_array(x, device_of(weights)).eval()
    if labels.ndim != 1:
        raise ValueError(f"x has shape {labels.shape}, but must have one axis")
    if labels.dtype.kind not in "biu" and (labels.size > 0 or hasattr(x, "dtype")):
        raise TypeError(f"x is {labels.dtype}, but must be integers")
    if operator.index(minlength) < 0:
        raise ValueError(f"minlength is {minlength}, but must not be negative")
    if weights is not None:
        weights = as_array(weights, labels.device)
        if weights.shape != labels.shape:
            raise ValueError(f"weights has shape {weights.shape}, but x has {labels.shape}")
        if weights.dtype.kind == "c":
            raise TypeError(f"weights is {weights.dtype}, but must be real")
        weights = cast(weights, default_dtype("f", labels.device))
    every = _core.all_examples(labels)
    least, greatest = map(int, _ends_of(every)) if labels.size > 0 else (0, -1)
    if greatest >= minlength:  # The length then depends on the labels.
        _core.require_one_example(labels)
    if least < 0:
        raise ValueError(f"x has {least}, but must have no negative element")
    return _core.label_totals(labels, max(greatest + 1, operator.index(minlength)), weights)


def _outer_edges(x: Array, given: ArrayLike) -> Ends:
    if given is not None:
        first, last = (np.asarray(end)[()] if type(end) is Array else end for end in given)
    else:
        first, last = _ends_of(x) if x.size > 0 else (0, 1)
    if not (math.isfinite(first) and math.isfinite(last)):
        origin = "autodetected" if given is None else "supplied"
        raise ValueError(f"the {origin} range is [{first}, {last}], which is not finite")
    if first > last:
        raise ValueError(f"range is [{first}, {last}], but must ascend")
    return (first - 0.5, last + 0.5) if first == last else (first, last)


def _cross_validated_count(x: Array, ends: Ends) -> int:
    """Stone's rule tries each number of bins. One sort and one search serve them all."""
    most = max(100, math.isqrt(x.size))
    counts = np.arange(1, most + 1)
    dtype = _edge_type(x, ends)
    lower = [np.linspace(*ends, count + 1, dtype=dtype)[:-1] for count in counts]
    below = searchsorted(sort(cast(x, dtype)), np.concatenate(lower))
    # A count ends where the next begins, or else with the data.
    trials = asarray(np.repeat(counts - 1, counts), device=x.device)
    above = where(_core.shift(trials, -1) == trials, _core.shift(below, -1), x.size)
    squares = _core.label_totals(trials, most, ((above - below) / x.size) ** 2)
    best = int(_core.argmin((2 - (x.size + 1) * squares) * counts.astype(squares.dtype))) + 1
    if best == most:
        warnings.warn("the best number of bins may be more than were tried", RuntimeWarning, 5)
    return best


def _bin_width(rule: str, x: Array, span: float, ends: Ends) -> float:
    """The data is not empty, and its ends are `span` apart."""
    n = x.size
    by_root, by_logarithm = span / math.sqrt(n), span / (math.log2(n) + 1)
    if rule in ("sqrt", "sturges"):
        return by_root if rule == "sqrt" else by_logarithm
    if rule == "rice":
        return span / (2 * math.pow(n, 1 / 3))
    if rule == "scott":
        return math.pow(24 * math.sqrt(math.pi) / n, 1 / 3) * float(_core.std(x))
    if rule == "stone":
        return span / _cross_validated_count(x, ends)
    if rule == "doane":
        if n <= 2:
            return 0
        skew = float(_core.mean(((x - _core.mean(x)) / _core.std(x)) ** 3))
        error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
        return span / (1 + math.log2(n) + math.log2(1 + abs(skew) / error))
    quartiles = percentile(x, [25, 75])
    by_quartiles = 2 * float(quartiles[1] - quartiles[0]) * math.pow(n, -1 / 3)
    return by_quartiles if rule == "fd" else min(max(by_quartiles, by_root / 2), by_logarithm)


def _estimated_count(rule: str, x: Array, ends: Ends, is_cut: bool) -> int:
    if rule not in _RULES:
        raise ValueError(f"bins is {rule!r}, but the rules are {', '.join(_RULES)}")
    x = stop_gradient(x[(x >= ends[0]) & (x <= ends[1])] if is_cut else x)
    span = _span(_ends_of(x)) if x.size > 0 else 0
    width = _bin_width(rule, x, span, ends) if span > 0 else 0
    if width == 0:
        return 1
    return math.ceil(_span(ends) / (max(width, 1) if x.dtype.kind in "iu" else width))


def _span(ends: Ends) -> float:
    first, last = (np.asarray(end).item() for end in ends)
    return float(last - first)


def _edge_type(x: Array, ends: Ends) -> np.dtype[Any]:
    dtype = np.result_type(*ends, x.dtype)
    is_usable = kind_of(dtype) == "f" and (x.device.has_doubles or dtype.itemsize < 8)
    return dtype if is_usable else default_dtype("f", x.device)


def _bin_count(bins: Any) -> int:
    if operator.index(bins) < 1:
        raise ValueError(f"bins is {bins}, but must be positive")
    return operator.index(bins)


def _given_edges(x: Array, bins: ArrayLike) -> Array:
    known = bins if type(bins) is Array else np.asarray(bins)
    if known.ndim != 1:
        raise ValueError(f"bins has shape {known.shape}, but must be a number or a vector")
    if (known[1:] < known[:-1]).any():
        raise ValueError("bins must increase monotonically")
    return as_array(bins, x.device)


def _edges(x: Array, bins: Any, limits: ArrayLike, has_weights: bool) -> Array | npt.NDArray[Any]:
    """Those on the host are evenly spaced."""
    if not isinstance(bins, str) and np.ndim(bins) > 0:
        return _given_edges(x, bins)
    if isinstance(bins, str) and has_weights:
        raise TypeError(f"bins is {bins!r}, but no rule for the number of bins takes weights")
    ends = _outer_edges(x, limits)
    if isinstance(bins, str):
        bins = _estimated_count(bins, x, ends, limits is not None)
    edges: npt.NDArray[Any] = np.linspace(*ends, _bin_count(bins) + 1, dtype=_edge_type(x, ends))
    if (edges[1:] <= edges[:-1]).any():
        raise ValueError(f"bins is {bins}, which is too many for [{ends[0]}, {ends[1]}]")
    return edges


def _binned(x: Array, edges: Array | npt.NDArray[Any]) -> tuple[Array, Array]:
    """Each element's bin, or -1, and the edges on the device. The last bin holds its upper edge."""
    x, last = stop_gradient(x), edges.size - 2
    limits = on_device = as_array(edges, x.device)
    if "f" in (kind_of(x.dtype), kind_of(edges.dtype)):
        dtype = fitted(np.promote_types(x.dtype, edges.dtype), x.device)
        x, limits = cast(x, dtype), cast(limits, dtype)
    if isinstance(edges, Array):
        labels = searchsorted(limits[:-1], x, "right") - 1
    else:
        wide = cast(x, np.promote_types(x.dtype, "float32"))
        scaled = (wide - edges[0].item()) / _span((edges[0], edges[-1])) * (last + 1)
        guess = _core.minimum(cast(scaled, "int32" if last < 2**30 else "int64"), last)
        # Rounding may have put it on the wrong side of an edge.
        is_low = (x >= gather(limits, guess + 1, 0)) & (guess < last)
        labels = guess + is_low - (x < gather(limits, guess, 0))
    return where((x >= limits[0]) & (x <= limits[-1]), labels, -1), on_device


def _samples(a: ArrayLike, bins: Any, weights: ArrayLike) -> tuple[Array, Array | None]:
    """Both are flattened."""
    x = as_array(a, device_of(bins, weights))
    if x.dtype.kind == "c":
        raise TypeError(f"a is {x.dtype}, but must be real")
    if weights is not None:
        weights = as_array(weights, x.device)
        if weights.shape != x.shape:
            raise ValueError(f"weights has shape {weights.shape}, but a has {x.shape}")
        weights = reshape(weights, -1)
    if is_ml_type(x.dtype):  # It has too few digits for evenly spaced edges.
        x = cast(x, "float32")
    return reshape(cast(x, "uint8") if x.dtype == bool else x, -1), weights


def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: ArrayLike = None, weights: ArrayLike = None
) -> Array:
    """The edges that `histogram` would use."""
    x, weights = _samples(a, bins, weights)
    return as_array(_edges(x, bins, range, weights is not None), x.device)


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: ArrayLike = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, Array]:
    """The count or total weight in each bin, and the edges.

    `bins` is a number of equal ones across `range`, the name of a rule for that, or the edges.
    """
    x, weights = _samples(a, bins, weights)
    labels, edges = _binned(x, _edges(x, bins, range, weights is not None))
    totals = _core.label_totals(labels, edges.size - 1, weights)
    if density:
        widths = cast(edges[1:] - edges[:-1], default_dtype("f", x.device))
        totals = cast(totals, fitted(np.promote_types(totals.dtype, widths.dtype), x.device))
        totals = totals / widths / _core.sum(totals)
    return totals, edges


def _columns(sample: ArrayLike) -> list[Array]:
    """A matrix has a point in each row, but a list has an array for each coordinate."""
    if len(getattr(sample, "shape", ())) == 2:
        return list(as_array(sample).T)
    if len(sample) == 0 or np.ndim(sample[0]) == 0:
        return [as_array(sample)]
    columns = as_arrays(*sample)
    if len({column.shape for column in columns}) > 1 or columns[0].ndim != 1:
        raise ValueError(f"the coordinates have shapes {[x.shape for x in columns]}, not one (n,)")
    dtype = fitted(np.result_type(*(column.dtype for column in columns)), columns[0].device)
    return [cast(column, dtype) for column in columns]


def _axis_edges(x: Array, bins: Any, limits: ArrayLike) -> Array | npt.NDArray[Any]:
    if np.ndim(bins) > 0:
        return _given_edges(x, bins)
    dtype = None if x.device.has_doubles else "float32"
    edges: npt.NDArray[Any] = np.linspace(
        *_outer_edges(x, limits), _bin_count(bins) + 1, dtype=dtype
    )
    return edges if (edges[1:] > edges[:-1]).all() else as_array(edges, x.device)


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: ArrayLike = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, list[Array]]:
    """A histogram of points with any number of coordinates, as floats, and each axis's edges."""
    columns = _columns(sample)
    rank, device = len(columns), columns[0].device
    per_axis = bins if isinstance(bins, list | tuple) or np.ndim(bins) > 0 else [bins] * rank
    limits = [None] * rank if range is None else range
    if len(per_axis) != rank or len(limits) != rank:
        raise ValueError(f"bins has {len(per_axis)} entries and range {len(limits)}, not {rank}")
    cells: Any = 0
    all_edges = []
    for column, *choice in zip(columns, per_axis, limits, strict=True):
        x = _samples(column, None, None)[0]
        labels, edges = _binned(x, _axis_edges(x, *choice))
        # A negative cell stays so.
        cells = where(labels < 0, -1, cells * (edges.size - 1) + cast(labels, "int64"))
        all_edges.append(edges)
    shape = [edges.size - 1 for edges in all_edges]
    real = default_dtype("f", device)
    weights = _samples(columns[0], None, weights)[1]
    counts = _core.label_totals(
        cells, math.prod(shape), None if weights is None else cast(weights, real)
    )
    totals = reshape(cast(counts, real), shape)
    if density:
        whole = _core.sum(totals)
        for axis, edges in enumerate(all_edges):
            widths = cast(edges[1:] - edges[:-1], real)
            totals = totals / reshape(widths, (-1, *[1] * (rank - 1 - axis)))
        totals = totals / whole
    return totals, all_edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: ArrayLike = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, Array, Array]:
    """A histogram of the points `(x, y)`, with x along the first axis, and both sets of edges."""
    is_listed = isinstance(bins, list | tuple) or np.ndim(bins) > 0
    pair = bins if is_listed and len(bins) == 2 else [bins, bins]
    totals, edges = histogramdd(as_arrays(x, y), pair, range, density, weights)
    return totals, edges[0], edges[1]
