"""Fields and particles."""

import math
from collections.abc import Callable
from typing import Any

import numpy

from everyday.program import Arrays, Generator, Program, noise


def maxwell(np: Any, ex: Any, ey: Any, ez: Any, hx: Any, hy: Any, hz: Any) -> Arrays:
    c = 0.45
    hx[:, :-1, :-1] -= c * (ez[:, 1:, :-1] - ez[:, :-1, :-1] - ey[:, :-1, 1:] + ey[:, :-1, :-1])
    hy[:-1, :, :-1] -= c * (ex[:-1, :, 1:] - ex[:-1, :, :-1] - ez[1:, :, :-1] + ez[:-1, :, :-1])
    hz[:-1, :-1, :] -= c * (ey[1:, :-1, :] - ey[:-1, :-1, :] - ex[:-1, 1:, :] + ex[:-1, :-1, :])
    ex[:, 1:, 1:] += c * (hz[:, 1:, 1:] - hz[:, :-1, 1:] - hy[:, 1:, 1:] + hy[:, 1:, :-1])
    ey[1:, :, 1:] += c * (hx[1:, :, 1:] - hx[1:, :, :-1] - hz[1:, :, 1:] + hz[:-1, :, 1:])
    ez[1:, 1:, :] += c * (hy[1:, 1:, :] - hy[:-1, 1:, :] - hx[1:, 1:, :] + hx[1:, :-1, :])
    return ex, ey, ez, hx, hy, hz


def laplacian(z: Any) -> Any:
    return z[:-2, 1:-1] + z[2:, 1:-1] + z[1:-1, :-2] + z[1:-1, 2:] - 4 * z[1:-1, 1:-1]


def small_grid(np: Any, food: Any, cells: Any) -> Arrays:
    u, v = food[1:-1, 1:-1], cells[1:-1, 1:-1]
    spread_u, spread_v = laplacian(food), laplacian(cells)
    eaten = u * v * v
    food[1:-1, 1:-1] += 0.16 * spread_u - eaten + 0.035 * (1 - u)
    cells[1:-1, 1:-1] += 0.08 * spread_v + eaten - 0.095 * v
    for z in (food, cells):
        z[0, :] = z[1, :]
        z[-1, :] = z[-2, :]
        z[:, 0] = z[:, 1]
        z[:, -1] = z[:, -2]
    return food, cells


def escape(np: Any, z: Any, c: Any) -> Arrays:
    return (np.where(np.abs(z) < 2, z * z + c, z),)


def plane(rng: Generator, side: int) -> Any:
    """Orbits near the set's edge are chaotic, so a few elements may differ in any library."""
    real, imaginary = numpy.linspace(-2, 0.6, side), numpy.linspace(-1.2, 1.2, side)
    return real + 1j * imaginary[:, None]


def neighbours(np: Any, x: Any, near: Any) -> Arrays:
    offsets = x[near] - x[:, None, :]
    squares = np.sum(offsets * offsets, axis=2) + 0.1
    return (x + 0.001 * np.sum(offsets / (squares * np.sqrt(squares))[:, :, None], axis=1),)


def neighbours_inputs(rng: Generator, count: int) -> Arrays:
    near = (numpy.arange(count)[:, None] + rng.integers(1, 500, (count, 40))) % count
    return *noise((count, 3), rng=rng, dtype="f4"), near


def spectral(np: Any, w: Any, kx: Any, ky: Any, inverse: Any) -> Arrays:
    stream = w * inverse
    u, v = np.fft.irfftn(1j * ky * stream), np.fft.irfftn(-1j * kx * stream)
    carried = u * np.fft.irfftn(1j * kx * w) + v * np.fft.irfftn(1j * ky * w)
    return ((w - 0.001 * np.fft.rfftn(carried)) / (1 + 1e-6 * (kx * kx + ky * ky)),)


def spectral_inputs(rng: Generator, side: int) -> Arrays:
    kx, ky = numpy.fft.rfftfreq(side, 1 / side), numpy.fft.fftfreq(side, 1 / side)[:, None]
    inverse = 1 / (1 + kx * kx + ky * ky)
    return numpy.fft.rfftn(rng.standard_normal((side, side))) * inverse, kx, ky, inverse


def rotations(np: Any, turns: Any, inertias: Any, spins: Any) -> Arrays:
    return (turns @ inertias @ turns.swapaxes(1, 2) @ spins,)


def oscillators(np: Any, x: Any, v: Any) -> Arrays:
    def slope(x: Any, v: Any) -> Arrays:
        return v, 1.5 * (1 - x * x) * v - x

    dt = 0.01
    x1, v1 = slope(x, v)
    x2, v2 = slope(x + dt / 2 * x1, v + dt / 2 * v1)
    x3, v3 = slope(x + dt / 2 * x2, v + dt / 2 * v2)
    x4, v4 = slope(x + dt * x3, v + dt * v3)
    return x + dt / 6 * (x1 + 2 * x2 + 2 * x3 + x4), v + dt / 6 * (v1 + 2 * v2 + 2 * v3 + v4)


def fields(rng: Generator, side: int) -> Arrays:
    return noise(*[(side, side, side)] * 6, rng=rng, dtype="f4")


def seeded_dish(rng: Generator, side: int) -> Arrays:
    return 1 - 0.5 * rng.random((side, side)), 0.3 * rng.random((side, side))


def matrices(rng: Generator, count: int) -> Arrays:
    return noise(*[(count, 3, 3)] * 3, rng=rng, dtype="f4")


def each(count: float) -> Callable[..., float]:
    """So many for each element of the first input."""
    return lambda first, *_: count * first.size


PROGRAMS = [
    Program(maxwell, "everyday", fields, 101, 301, steps=10, flops=each(30)),
    Program(small_grid, "everyday", seeded_dish, 202, 202, steps=300, flops=each(24)),
    Program(
        escape, "everyday", lambda *given: [plane(*given)] * 2, 701, 3001, steps=60, flops=each(11)
    ),
    Program(
        neighbours,
        "everyday",
        neighbours_inputs,
        50_001,
        1_000_001,
        steps=5,
        flops=each(40 * 17 / 3),
    ),
    Program(
        spectral,
        "everyday",
        spectral_inputs,
        256,
        1024,
        steps=10,
        flops=lambda w, *_: w.size * (50 * math.log2(len(w)) + 50),
    ),
    Program(rotations, "everyday", matrices, 100_001, 2_000_001, flops=each(15)),
    Program(
        oscillators,
        "everyday",
        lambda rng, n: noise(n, n, rng=rng),
        30_001,
        10**6,
        steps=100,
        flops=each(46),
    ),
]
