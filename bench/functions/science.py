"""Random numbers, special functions, images and signals."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.signal

from functions.inputs import Inputs

Call = Callable[[ModuleType, Inputs], object]

_DISTRIBUTIONS: dict[str, tuple[float, ...]] = {
    "beta": (2, 3), "binomial": (100, 0.3), "binomial few": (10, 0.3), "chisquare": (3,),
    "exponential": (2,), "f": (3, 5), "gamma": (2.5,), "gamma small": (0.5,), "geometric": (0.2,),
    "gumbel": (), "hypergeometric": (300, 200, 100), "integers": (0, 100), "laplace": (),
    "logistic": (), "lognormal": (), "logseries": (0.6,), "negative_binomial": (5, 0.3),
    "noncentral_chisquare": (3, 2), "noncentral_f": (3, 5, 2), "normal": (1, 2), "pareto": (3,),
    "poisson": (50,), "poisson few": (3,), "power": (3,), "random": (), "rayleigh": (),
    "standard_cauchy": (), "standard_exponential": (), "standard_gamma": (2.5,),
    "standard_normal": (), "standard_t": (4,), "triangular": (0, 1, 3), "uniform": (1, 2),
    "vonmises": (0, 2), "wald": (1, 2), "weibull": (1.5,), "zipf": (2.5,),
}  # fmt: skip

# The inputs that each of some special functions takes.
_SPECIAL = {
    "x": "erf erfc erfcx ndtr log_ndtr expit log_expit softplus exprel cbrt exp2 exp10 expm1 "
    "i0 i1 i0e i1e j0 j1 gammasgn rgamma logsumexp softmax log_softmax",
    "unit": "erfinv erfcinv ndtri logit entr ellipk ellipe log1p",
    "positive": "gamma gammaln loggamma digamma zeta factorial y0 y1 k0 k1 k0e k1e",
    "positive unit": "beta betaln poch binom gammainc gammaincc chdtr chdtrc pdtr pdtrc stdtr "
    "xlogy xlog1py rel_entr kl_div boxcox boxcox1p inv_boxcox inv_boxcox1p",
    "unit x": "huber pseudo_huber",
    "integers divisors": "comb perm",
    "divisors positive": "polygamma",
    "divisors unit": "eval_legendre eval_chebyt eval_hermite eval_laguerre",
    "positive positive unit": "betainc betaincc",
}

_DISC = np.hypot(*np.ogrid[-4:5, -4:5]) <= 4
_WEIGHTS = np.random.default_rng(0).random((5, 5))
_LOW_PASS = scipy.signal.butter(4, 0.2)
_SECTIONS = scipy.signal.butter(4, 0.2, output="sos")


def _labels(the: Inputs) -> Any:
    def patches(random: np.random.Generator) -> Any:
        return scipy.ndimage.label(
            scipy.ndimage.gaussian_filter(random.normal(size=the.shape), 2) > 0.1
        )[0]

    return the.made("labels", patches)


def _coordinates(the: Inputs) -> Any:
    return the.made(
        "coordinates", lambda random: np.indices(the.shape) + random.normal(size=(2, *the.shape))
    )


def _by_label(the: Inputs) -> tuple[Any, ...]:
    """SciPy's median of a label that is absent is arbitrary."""
    count = the.made("label count", lambda _: int(_labels(the).max()))
    return the.image, _labels(the), np.arange(1, min(count, the.side) + 1)


_IMAGES: dict[str, Callable[[Inputs], tuple[Any, ...]]] = {
    "correlate convolve": lambda the: (the.image, _WEIGHTS),
    "convolve:own": lambda the: (the.image, the.image[:3, :3]),
    "convolve:life": lambda the: (the.bytes.reshape(the.shape) % 2, the.library.ones((3, 3), int)),
    "correlate1d convolve1d": lambda the: (the.image, _WEIGHTS[0]),
    "gaussian_filter gaussian_filter1d gaussian_laplace gaussian_gradient_magnitude": lambda the: (
        the.image,
        2,
    ),
    "gaussian_filter:wide": lambda the: (the.image, 10),
    "uniform_filter uniform_filter1d minimum_filter maximum_filter minimum_filter1d "
    "maximum_filter1d median_filter grey_erosion grey_dilation grey_opening grey_closing "
    "white_tophat black_tophat morphological_gradient morphological_laplace": lambda the: (
        the.image,
        5,
    ),
    "uniform_filter:wide maximum_filter:wide": lambda the: (the.image, 51),
    "median_filter:wide": lambda the: (the.image, 11),
    "maximum_filter:disc": lambda the: (the.image, None, _DISC),
    "rank_filter percentile_filter": lambda the: (the.image, 3, 5),
    "sobel prewitt laplace spline_filter spline_filter1d": lambda the: (the.image,),
    "binary_erosion binary_dilation binary_opening binary_closing binary_hit_or_miss "
    "binary_fill_holes label distance_transform_edt": lambda the: (the.binary_image,),
    "binary_dilation:disc": lambda the: (_labels(the), _DISC),
    "label:cube": lambda the: (the.cube > 0.5,),
    "find_objects": lambda the: (_labels(the),),
    "sum_labels mean variance standard_deviation median minimum maximum minimum_position "
    "maximum_position extrema center_of_mass": _by_label,
    "map_coordinates": lambda the: (the.image, _coordinates(the)),
    "map_coordinates:linear": lambda the: (the.image, _coordinates(the), None, 1),
    "affine_transform": lambda the: (the.image, [[0.9, 0.1], [-0.2, 1.1]], 0.37),
    "shift zoom rotate": lambda the: (the.image, 1.3),
}

_SIGNALS: dict[str, Callable[[Inputs], tuple[Any, ...]]] = {
    "convolve correlate fftconvolve oaconvolve": lambda the: (the.x, the.short),
    "convolve:short": lambda the: (the.x, _WEIGHTS[0]),
    "fftconvolve:plane convolve2d correlate2d": lambda the: (the.image, _WEIGHTS, "same"),
    "lfilter filtfilt": lambda the: (*_LOW_PASS, the.x),
    "sosfilt sosfiltfilt": lambda the: (_SECTIONS, the.x),
    "hilbert detrend welch periodogram": lambda the: (the.x,),
    "savgol_filter": lambda the: (the.x, 11, 3),
    "medfilt": lambda the: (the.x, 5),
    "medfilt2d": lambda the: (the.image, 3),
}


def _random(library: ModuleType) -> Any:
    return library.random.default_rng(0)


def _drawn(key: str, library: ModuleType, the: Inputs) -> object:
    return getattr(_random(library), key.split()[0])(*_DISTRIBUTIONS[key], size=the.size)


def _scipy_call(family: str, name: str, arguments: Callable[[Inputs], Any]) -> Call:
    return lambda _, the: getattr(getattr(the.scipy, family), name)(*arguments(the))


def _named(names: str, the: Inputs) -> list[Any]:
    return [getattr(the, name) for name in names.split()]


_RANDOM: dict[str, Call] = {
    f"random.{key}": functools.partial(_drawn, key) for key in _DISTRIBUTIONS
}
_RANDOM |= {
    "random.choice": lambda np, the: _random(np).choice(the.short, the.size),
    "random.choice weighted": lambda np, the: _random(np).choice(
        4, the.size, p=[0.1, 0.2, 0.3, 0.4]
    ),
    "random.choice distinct": lambda np, the: _random(np).choice(the.x, the.size // 2, False),
    "random.permutation": lambda np, the: _random(np).permutation(the.size),
    "random.shuffle": lambda np, the: (_random(np).shuffle(the.x), the.x),
    "random.permuted": lambda np, the: _random(np).permuted(the.matrix, axis=1),
    "random.dirichlet": lambda np, the: _random(np).dirichlet([1, 2, 3, 4], the.size // 4),
    "random.multinomial": lambda np, the: _random(np).multinomial(20, [0.25] * 4, the.size // 4),
    "random.multivariate_hypergeometric": lambda np, the: _random(np).multivariate_hypergeometric(
        [9, 20, 30, 40], 20, the.size // 4
    ),
    "random.multivariate_normal": lambda np, the: _random(np).multivariate_normal(
        [0, 1], [[2, 1], [1, 2]], the.size // 2
    ),
}

UNCOMPARED = set(_RANDOM)
CALLS = _RANDOM | {
    f"special.{name}": _scipy_call("special", name, functools.partial(_named, inputs))
    for inputs, names in _SPECIAL.items()
    for name in names.split()
}
CALLS |= {
    f"{family}.{key.replace(':', ' ')}": _scipy_call(family, key.split(":")[0], arguments)
    for family, table in (("ndimage", _IMAGES), ("signal", _SIGNALS))
    for keys, arguments in table.items()
    for key in keys.split()
}
