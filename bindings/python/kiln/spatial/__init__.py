"""Distances between points, as in SciPy's `spatial`."""

from kiln.spatial import distance

__all__ = ["distance"]
