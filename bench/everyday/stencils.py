"""Long loops of stencil steps, on grids that outgrow the caches."""

from typing import Any

from everyday.program import Arrays, Program, noise
from everyday.simulations import laplacian


def around(np: Any, u: Any) -> Any:
    return np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1)


def torus(np: Any, u: Any) -> Arrays:
    return (u + 0.2 * (around(np, u) - 4 * u),)


def waves(np: Any, u: Any, before: Any) -> Arrays:
    return 2 * u - before + 0.3 * (around(np, u) - 4 * u), u


def plate(np: Any, u: Any) -> Arrays:
    u[1:-1, 1:-1] += 0.2 * laplacian(u)
    u[0], u[:, -1] = 1, 0
    return (u,)


def insulated(np: Any, u: Any) -> Arrays:
    u[1:-1, 1:-1] += 0.2 * laplacian(u)
    u[0], u[-1] = u[1], u[-2]
    u[:, 0], u[:, -1] = u[:, 1], u[:, -2]
    return (u,)


def two_grids(np: Any, a: Any, b: Any) -> Arrays:
    b[1:-1, 1:-1] = a[1:-1, 1:-1] + 0.2 * laplacian(a)
    a[1:-1, 1:-1] = b[1:-1, 1:-1] + 0.2 * laplacian(b)
    return a, b


def cube(np: Any, u: Any) -> Arrays:
    across = u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1] + u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]
    u[1:-1, 1:-1, 1:-1] = (across + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2]) / 6
    return (u,)


def rod(np: Any, u: Any) -> Arrays:
    u[1:-1] = 0.25 * (u[:-2] + u[2:]) + 0.5 * u[1:-1]
    return (u,)


def grids(count: int, dtype: str, rank: int = 2) -> Any:
    return lambda rng, side: noise(*[(side,) * rank] * count, rng=rng, dtype=dtype)


PROGRAMS = [
    Program(torus, "stencils", grids(1, "f4"), 2501, 7001, steps=30),
    Program(waves, "stencils", grids(2, "f4"), 2001, 6001, steps=30),
    Program(plate, "stencils", grids(1, "f8"), 1801, 5001, steps=30),
    Program(insulated, "stencils", grids(1, "f8"), 1801, 5001, steps=30),
    Program(two_grids, "stencils", grids(2, "f8"), 1801, 5001, steps=15),
    Program(cube, "stencils", grids(1, "f4", 3), 181, 371, steps=30),
    Program(rod, "stencils", grids(1, "f8", 1), 3_000_001, 25_000_001, steps=30),
]
