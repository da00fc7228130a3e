"""Special functions, under SciPy's names. scipy.special calls these for Kiln's arrays."""

from kiln._core import cbrt, erf, erfc, expit, gamma, gammaln

__all__ = ["cbrt", "erf", "erfc", "expit", "gamma", "gammaln"]
