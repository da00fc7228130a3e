"""Distances between points, as in SciPy's `spatial`."""

from kiln import _rest_of_scipy
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln.spatial import distance

__all__ = ["distance", "distance_matrix"]
__getattr__ = _rest_of_scipy.attributes_of("spatial")


def distance_matrix(x: ArrayLike, y: ArrayLike, p: float = 2, threshold: int = 1000000) -> Array:
    """Minkowski's distance from each row of `x` to each of `y`. `threshold` bounds temporary
    arrays, of which Kiln makes none.
    """
    return distance.cdist(x, y, "minkowski", p=p)
