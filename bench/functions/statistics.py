"""Reductions, sorts, sets, quantiles, histograms, calculus and polynomials."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from functions.inputs import Inputs

Work = Callable[[ModuleType, Inputs], object]


def _each(
    names: str, arguments: Callable[[Inputs], tuple[Any, ...]], note: str = ""
) -> dict[str, Work]:
    def call(name: str) -> Work:
        return lambda xp, the: getattr(xp, name)(*arguments(the))

    return {f"{name} {note}".strip(): call(name) for name in names.split()}


def _deposited(xp: ModuleType, shape: Any, key: Any, values: Any, name: str = "add") -> Any:
    grid = xp.zeros(shape)
    getattr(xp, name).at(grid, key, values)
    return grid


def _other_integers(the: Inputs) -> Any:
    return the.made("others", lambda random: random.integers(0, 4 * the.size, the.size))


def _near_one(the: Inputs) -> Any:
    return the.made("near_one", lambda random: random.normal(1, 1e-4, the.size))


def _uniform_mask(the: Inputs, value: bool) -> Any:
    return the.made("uniform_mask", lambda random: (random.random(the.size) < 1) == value)


def _knots(the: Inputs) -> tuple[Any, Any]:
    return the.made(
        "knots", lambda random: random.random(the.side).cumsum() * 8 / the.side - 2
    ), the.short


def _zeros(the: Inputs) -> Any:
    return the.made("zeros", lambda random: random.uniform(-1, 1, the.side // 10 + 2))


_MOMENTS = "sum mean var std min max argmin argmax"
_NAN_MOMENTS = " ".join(f"nan{name}" for name in _MOMENTS.split())

CALLS: dict[str, Work] = {
    **_each(f"{_MOMENTS} ptp median cumsum cumulative_sum", lambda the: (the.x,)),
    **_each(f"{_MOMENTS} median cumsum sort argsort", lambda the: (the.matrix, 0), "of columns"),
    **_each("median sort argsort", lambda the: (the.matrix, 1), "of rows"),
    **_each(f"{_NAN_MOMENTS} nanmedian nancumsum", lambda the: (the.gaps,)),
    **_each("nanmean nanmedian", lambda the: (the.matrix_with_gaps, 0), "of columns"),
    **_each("prod nanprod cumprod nancumprod cumulative_prod", lambda the: (_near_one(the),)),
    **_each("all any count_nonzero", lambda the: (the.x,)),
    **_each("count_nonzero", lambda the: (the.mask,), "of a mask"),
    # NumPy stops at the first element that decides, and Kiln reads all. With these masks both must.
    **_each("all", lambda the: (_uniform_mask(the, True),), "of a true mask"),
    **_each("any", lambda the: (_uniform_mask(the, False),), "of a false mask"),
    **_each("average", lambda the: (the.x, None, the.positive)),
    **_each("sort argsort sort_complex diff ediff1d trapezoid unwrap", lambda the: (the.x,)),
    **_each("sort", lambda the: (the.complex,), "of complex numbers"),
    **_each("lexsort", lambda the: ((the.x, the.integers),)),
    **_each("partition argpartition", lambda the: (the.x, the.size // 3)),
    **_each("searchsorted", lambda the: (the.sorted, the.x)),
    **_each("digitize", lambda the: (the.x, _knots(the)[0])),
    **_each("unique unique_all unique_counts unique_inverse", lambda the: (the.integers,)),
    **_each("unique unique_values", lambda the: (the.x,), "of floats"),
    **_each("unique", lambda the: (the.divisors.reshape(-1, 4), False, False, False, 0), "rows"),
    **_each(
        "isin intersect1d union1d setdiff1d setxor1d",
        lambda the: (the.indices, _other_integers(the)),
    ),
    **_each("isin", lambda the: (the.x, the.short), "of floats"),
    **_each("quantile", lambda the: (the.x, 0.3)),
    **_each("percentile", lambda the: (the.x, [5, 50, 95])),
    **_each("nanquantile nanpercentile", lambda the: (the.gaps, 0.3)),
    **_each("cov corrcoef", lambda the: (the.x, the.y)),
    **_each("cov corrcoef gradient", lambda the: (the.matrix,), "of a matrix"),
    **_each("bincount", lambda the: (the.integers,)),
    **_each("bincount", lambda the: (the.integers, the.x), "with weights"),
    **_each("histogram", lambda the: (the.x, 50)),
    **_each("histogram", lambda the: (the.x, _knots(the)[0]), "with edges"),
    **_each("histogram_bin_edges", lambda the: (the.x, "auto")),
    **_each("histogram2d", lambda the: (the.x, the.y, 50)),
    **_each("histogramdd", lambda the: (the.points,)),
    "add.at": lambda xp, the: _deposited(xp, the.side, the.integers, the.x),
    "add.at on a large grid": lambda xp, the: _deposited(xp, the.size, the.indices, the.x),
    "add.at with two indices": lambda xp, the: _deposited(
        xp, the.shape, (the.integers, the.divisors), the.x
    ),
    "maximum.at": lambda xp, the: _deposited(xp, the.side, the.integers, the.x, "maximum"),
    **_each("gradient", lambda the: (the.x, 0.1)),
    **_each("interp", lambda the: (the.x, *_knots(the))),
    **_each("interp", lambda the: (the.sorted, *_knots(the)), "in order"),
    **_each("convolve correlate", lambda the: (the.x, the.short[:9], "same")),
    **_each("convolve", lambda the: (the.x, the.short[:200]), "with 200 taps"),
    **_each("polyval", lambda the: (the.short[:5], the.x)),
    **_each("polyfit", lambda the: (the.x, the.y, 3)),
    **_each("polyadd polysub", lambda the: (the.x, the.y)),
    **_each("polymul", lambda the: (the.x, the.short[:5])),
    **_each("polydiv", lambda the: (the.short, [4, 1, 1])),
    **_each("polyder polyint", lambda the: (the.x,)),
    **_each("poly", lambda the: (_zeros(the),)),
    "roots": lambda xp, the: xp.sort(abs(xp.roots(_zeros(the)))),
}
# Each library has its own order on either side of the rank.
UNCOMPARED = {"partition", "argpartition"}
