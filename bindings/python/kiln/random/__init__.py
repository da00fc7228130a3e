"""Random arrays. They are lazy and fuse, and a seed gives the same stream on every device."""

from typing import TYPE_CHECKING, Any

import numpy as np

from kiln.random._bit_generators import *
from kiln.random._generator import *
from kiln.random._legacy import *

if TYPE_CHECKING:
    from numpy.random import SeedSequence as SeedSequence

_shared = RandomState()

beta = _shared.beta
binomial = _shared.binomial
bytes = _shared.bytes
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
get_state = _shared.get_state
gumbel = _shared.gumbel
hypergeometric = _shared.hypergeometric
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
logseries = _shared.logseries
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
noncentral_chisquare = _shared.noncentral_chisquare
noncentral_f = _shared.noncentral_f
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
power = _shared.power
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = random_sample = ranf = sample = _shared.random
random_integers = _shared.random_integers
rayleigh = _shared.rayleigh
seed = _shared.seed
set_state = _shared.set_state
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
uniform = _shared.uniform
vonmises = _shared.vonmises
wald = _shared.wald
weibull = _shared.weibull
zipf = _shared.zipf

__all__ = ["SeedSequence"]
__all__ += [name for name in dir() if name[0] != "_" and name not in ("TYPE_CHECKING", "Any", "np")]


def __getattr__(name: str) -> Any:
    # It only mixes seeds, so it is NumPy's own. Importing that takes time, and most never need it.
    if name == "SeedSequence":
        return np.random.SeedSequence
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
