"""SciPy's distances. Each is one fused sum, so no array of all the differences is ever made.

A metric's own function takes vectors along the last axis, and the other axes broadcast. `w` has a
weight for each component.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import kiln
from kiln import _core, _rest_of_scipy
from kiln._arguments import ArrayLike, as_array, as_arrays, delivered
from kiln._core import Array
from kiln._types import default_dtype, kind_of

__all__ = [
    "braycurtis", "canberra", "cdist", "chebyshev", "cityblock", "correlation", "cosine",
    "euclidean", "hamming", "jaccard", "jensenshannon", "mahalanobis", "minkowski", "pdist",
    "seuclidean", "sqeuclidean", "squareform",
]  # fmt: skip
__getattr__ = _rest_of_scipy.attributes_of("spatial.distance")


def _vectors(u: ArrayLike, v: ArrayLike) -> list[Array]:
    u, v = as_arrays(u, v)
    if u.ndim == 0 or u.shape[-1:] != v.shape[-1:]:
        raise ValueError(f"shapes {u.shape} and {v.shape} are not those of vectors of one length")
    return [
        x if kind_of(x.dtype) in "fc" else _core.cast(x, default_dtype("f", x.device))
        for x in (u, v)
    ]


def _weighted(terms: Array, w: ArrayLike | None) -> Array:
    if w is None:
        return terms
    weights = as_array(w, terms.device)
    if weights.shape != terms.shape[-1:] or _core.any(weights < 0):
        raise ValueError(f"w must be {terms.shape[-1]} weights that are not negative, but is {w}")
    return terms * weights


def _total(terms: Array, w: ArrayLike | None = None) -> Array:
    return _weighted(terms, w).sum(-1)


def _mean(terms: Array, w: ArrayLike | None) -> Array:
    return terms.mean(-1) if w is None else _total(terms, w) / as_array(w, terms.device).sum()


def _gaps(u: ArrayLike, v: ArrayLike) -> Array:
    u, v = _vectors(u, v)
    return abs(u - v)  # type: ignore[no-any-return]


def sqeuclidean(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """The sum of the squares of the differences."""
    gaps = _gaps(u, v)
    return _total(gaps * gaps, w)


def euclidean(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """The length of the straight line between them."""
    return _core.sqrt(sqeuclidean(u, v, w))


def seuclidean(u: ArrayLike, v: ArrayLike, V: ArrayLike) -> Array:
    """`euclidean`, with each component in units of its deviation. `V` has the variances."""
    u, v, V = as_arrays(u, v, V)
    return euclidean(u, v, 1 / V)


def mahalanobis(u: ArrayLike, v: ArrayLike, VI: ArrayLike) -> Array:
    """The root of `(u - v) @ VI @ (u - v)`, where `VI` is the inverse of a covariance matrix."""
    u, v = _vectors(u, v)
    # The matrix meets each point once, and not each pair. An offset would cost digits.
    centre = u[(0,) * (u.ndim - 1)] if u.size > 0 else 0
    inverse = kiln.atleast_2d(as_array(VI, u.device))
    images = (u - centre) @ inverse - (v - centre) @ inverse
    return _core.sqrt(kiln.maximum(_total((u - v) * images), 0))


def cityblock(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """The sum of the sizes of the differences."""
    return _total(_gaps(u, v), w)


def chebyshev(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """The greatest difference, among the components whose weight is not 0."""
    gaps = _gaps(u, v)
    return (gaps if w is None else _core.where(_weighted(gaps, w) != 0, gaps, 0)).max(-1)


def minkowski(u: ArrayLike, v: ArrayLike, p: float = 2, w: ArrayLike | None = None) -> Array:
    """The norm of order `p` of the differences."""
    if not p > 0:
        raise ValueError(f"p is {p}, but must be positive")
    if p in (1, 2, math.inf):
        return (cityblock if p == 1 else euclidean if p == 2 else chebyshev)(u, v, w)
    return _total(_gaps(u, v) ** p, w) ** (1 / p)


def cosine(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """1 less the cosine of the angle between them."""
    u, v = _vectors(u, v)
    lengths = kiln.sqrt(_total(u * u, w) * _total(v * v, w))
    return kiln.clip(1 - _total(u * v, w) / lengths, 0, 2)


def correlation(
    u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None, centered: bool = True
) -> Array:
    """1 less their correlation, which is `cosine` once each has lost its mean."""
    u, v = (x - _mean(x, w)[..., None] if centered else x for x in _vectors(u, v))
    return cosine(u, v, w)


def canberra(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """The sum of `|u - v| / (|u| + |v|)`, where 0 / 0 counts as 0."""
    u, v = _vectors(u, v)
    sizes = abs(u) + abs(v)
    return _total(abs(u - v) / _core.where(sizes == 0, 1, sizes), w)


def braycurtis(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """The sum of `|u - v|` over that of `|u + v|`."""
    u, v = _vectors(u, v)
    return cityblock(u, v, w) / cityblock(u, -v, w)


def hamming(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """The share of the components in which they differ."""
    u, v = _vectors(u, v)
    return _mean(u != v, w)


def jaccard(u: ArrayLike, v: ArrayLike, w: ArrayLike | None = None) -> Array:
    """Of the components that are not 0 in either, the share that are 0 in the other."""
    u, v = (x != 0 for x in _vectors(u, v))
    either = _total(u | v, w)
    return _total(u != v, w) / _core.where(either == 0, 1, either)


def jensenshannon(
    p: ArrayLike, q: ArrayLike, base: float | None = None, *, axis: int = 0, keepdims: bool = False
) -> Array:
    """The root of the Jensen-Shannon divergence of two distributions along `axis`, once scaled to
    add up to 1.
    """
    p, q = (x / x.sum(axis, keepdims=True) for x in as_arrays(p, q))
    first, second = (_core.where(x == 0, 0, x * kiln.log(2 * x / (p + q))) for x in (p, q))
    nats = kiln.maximum((first + second).sum(axis, keepdims=keepdims) / 2, 0)
    return _core.sqrt(nats if base is None else nats / math.log(base))


_METRICS: dict[str, Callable[..., Array]] = {
    "braycurtis": braycurtis,
    "canberra": canberra,
    "chebyshev": chebyshev,
    "cityblock": cityblock,
    "correlation": correlation,
    "cosine": cosine,
    "euclidean": euclidean,
    "hamming": hamming,
    "jaccard": jaccard,
    "jensenshannon": lambda u, v: jensenshannon(u, v, axis=-1),
    "mahalanobis": mahalanobis,
    "minkowski": minkowski,
    "seuclidean": seuclidean,
    "sqeuclidean": sqeuclidean,
}


def _table(sets: list[Array], metric: Any, options: dict[str, Any]) -> Array:
    """From each point of the first set to each of the last."""
    if any(x.ndim != 2 or x.shape[1] != sets[0].shape[1] or x.dtype.kind == "c" for x in sets):
        shapes = " and ".join(f"{x.dtype} of shape {x.shape}" for x in sets)
        raise ValueError(f"the points are {shapes}, but must be real rows of one length")
    name = metric.__name__ if getattr(metric, "__module__", None) == __name__ else metric
    if callable(name):
        callback = functools.partial(name, **options)
        table: Array = _rest_of_scipy.run(
            "spatial.distance", "cdist", "a callback", sets[0], sets[-1], callback
        )
        return table
    if not isinstance(name, str) or (name := name.lower()) not in _METRICS:
        raise ValueError(f"metric is {metric!r}, but must be one of {', '.join(_METRICS)}")
    sets = [_core.cast(x, default_dtype("f", x.device)) for x in sets]
    if name == "seuclidean" and options.get("V") is None:
        options["V"] = _core.join(sets, 0).var(0, ddof=1)
    if name == "mahalanobis" and options.get("VI") is None:
        options["VI"] = kiln.linalg.inv(kiln.atleast_2d(kiln.cov(_core.join(sets, 0).T)))
    return _METRICS[name](sets[0][:, None], sets[-1][None], **options)


def cdist(
    XA: ArrayLike,
    XB: ArrayLike,
    metric: Any = "euclidean",
    *,
    out: Array | None = None,
    **kwargs: Any,
) -> Array:
    """The matrix of distances from each row of `XA` to each row of `XB`.

    `metric` is one of this module's functions or its name, and gets the further keywords. Any
    other function is called for each pair, by SciPy.
    """
    return delivered(_table(as_arrays(XA, XB), metric, kwargs), out)


def _rows_and_columns(side: int, model: Array) -> tuple[Array, Array]:
    places = _core.iota(side, "int32" if side < 2**15 else "int64", model.device)
    return places[:, None], places


def _condensed(square: Array) -> Array:
    rows, columns = _rows_and_columns(len(square), square)
    return square[rows < columns]


def pdist(
    X: ArrayLike, metric: Any = "euclidean", *, out: Array | None = None, **kwargs: Any
) -> Array:
    """The distances between the rows of `X`: those above the diagonal of `cdist(X, X)`, by rows."""
    return delivered(_condensed(_table([as_array(X)], metric, kwargs)), out)


def squareform(X: ArrayLike, force: str = "no", checks: bool = True) -> Array:
    """The symmetric matrix of what `pdist` gives, or the other way round.

    With `checks`, a matrix must be symmetric and have zeros on its diagonal.
    """
    x = as_array(X)
    if x.ndim not in {"tomatrix": [1], "tovector": [2]}.get(force.lower(), [1, 2]):
        raise ValueError(f"X has shape {x.shape}, which does not suit force={force!r}")
    if x.ndim == 2:
        if len(x) != x.shape[1] or (checks and ((x != x.T).any() or x.diagonal().any())):
            raise ValueError(f"X, of shape {x.shape}, must be symmetric, with a diagonal of zeros")
        return _condensed(x)
    side = math.isqrt(2 * x.size) + 1
    if side * (side - 1) != 2 * x.size:
        raise ValueError(f"X has {x.size} elements, which is not a number of pairs")
    if side == 1:
        return _core.constant((1, 1), 0, x.dtype, x.device)
    rows, columns = _rows_and_columns(side, x)
    first, second = kiln.minimum(rows, columns), kiln.maximum(rows, columns)
    places = (first * (2 * side - 3 - first) >> 1) + second - 1
    return _core.where(rows == columns, False, _core.gather(x, places, 0))
