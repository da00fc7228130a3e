"""Whole programs as NumPy's users write them. Each takes the library as `np`."""

from everyday import loops, models, ocean, simulations, stencils

PROGRAMS = [
    *models.PROGRAMS,
    *simulations.PROGRAMS,
    *ocean.PROGRAMS,
    *stencils.PROGRAMS,
    *loops.PROGRAMS,
]
