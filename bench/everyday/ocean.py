"""Long routines over a 3-D grid, of the kinds that an ocean model has."""

import random
from typing import Any

from everyday.program import Arrays, Generator, Program

LEVELS = 27


def _recipe() -> list[tuple[int, int, int, float]]:
    """As an algebra system prints a derivative: each line makes a term of earlier ones."""
    draw = random.Random(5)
    return [
        (draw.randrange(6), line + 2, draw.randrange(line + 3), draw.uniform(0.2, 0.7))
        for line in range(250)
    ]


RECIPE = _recipe()


def polynomial(np: Any, salt: Any, heat: Any, pressure: Any) -> Arrays:
    terms = [salt, heat, pressure]
    for form, latest, other, factor in RECIPE:
        a, b = terms[latest], terms[other]
        if form == 0:
            terms.append(factor * a * b + 0.3 * salt)
        elif form == 1:
            terms.append(factor * a + heat * (0.25 * b))
        elif form == 2:
            terms.append(pressure * (a - b) * factor + 0.5)
        elif form == 3:
            terms.append(a * a * factor + 0.2 * b)
        elif form == 4:
            terms.append(0.5 * (a + b))
        else:
            terms.append(a - factor * b * salt)
    return (np.sqrt(1 + terms[-1] ** 2) / (2 + terms[-2] ** 2),)


def mixing(
    np: Any, along: Any, triads: Any, tracers: Any, wet: Any, rate: Any, thickness: Any
) -> Arrays:
    expansion = wet * (0.2 + 0.01 * tracers[:, :, :, 0])
    across, upward = np.zeros_like(wet), np.zeros_like(wet)
    across[:-1] = wet[1:] * (tracers[1:, :, :, 0] - tracers[:-1, :, :, 0])
    upward[:, :, :-1] = (tracers[:, :, 1:, 1] - tracers[:, :, :-1, 1]) / thickness[:-1]
    local = np.zeros_like(wet)
    local[1:-2, 2:-2, 1:] = 0.25 * (
        rate[1:-2, 2:-2, 1:] + rate[1:-2, 2:-2, :-1] + rate[2:-1, 2:-2, 1:] + rate[2:-1, 2:-2, :-1]
    )
    local[1:-2, 2:-2, 0] = 0.5 * (rate[1:-2, 2:-2, 0] + rate[2:-1, 2:-2, 0])
    total = np.zeros_like(wet[1:-2, 2:-2])
    for below in (0, 1):
        first, last = 1 - below, LEVELS - 1 + below
        for east in (0, 1):
            rows = slice(1 + east, wet.shape[0] - 2 + east)
            push = expansion[rows, 2:-2, first:] * across[1:-2, 2:-2, first:]
            lift = expansion[rows, 2:-2, first:] * upward[rows, 2:-2, :last]
            slope = -push / (-np.abs(lift) - 0.01)
            taper = 0.5 * (1 + np.tanh(1 - np.abs(slope)))
            total[:, :, first:] += (
                thickness[:last] * wet[1:-2, 2:-2, first:] * local[1:-2, 2:-2, first:] * taper
            )
            triads[1:-2, 2:-2, first:, east, below] = taper * slope * wet[1:-2, 2:-2, first:]
    along[1:-2, 2:-2] = total / (4 * thickness)
    return along, triads


def turbulence(np: Any, energy: Any, rate: Any, wet: Any, flow: Any, thickness: Any) -> Arrays:
    inner = slice(2, -2), slice(2, -2)
    root = np.sqrt(np.abs(energy[inner]))
    delta = np.zeros_like(root)
    delta[:, :, :-1] = 0.5 / thickness[1:] * (rate[2:-2, 2:-2, :-1] + rate[2:-2, 2:-2, 1:])
    lower, middle = np.zeros_like(root), 1 + 0.7 * root
    lower[:, :, 1:] = -delta[:, :, :-1] / thickness[1:]
    middle[:, :, 1:] += (delta[:, :, 1:] + delta[:, :, :-1]) / thickness[1:]
    middle[:, :, 0] += delta[:, :, 0] / thickness[0]
    upper = -delta / thickness
    right = energy[inner] + 0.01 * wet[inner]
    for k in range(1, LEVELS):
        share = lower[:, :, k] / middle[:, :, k - 1]
        middle[:, :, k] -= share * upper[:, :, k - 1]
        right[:, :, k] -= share * right[:, :, k - 1]
    right[:, :, -1] /= middle[:, :, -1]
    for k in range(LEVELS - 2, -1, -1):
        right[:, :, k] = (right[:, :, k] - upper[:, :, k] * right[:, :, k + 1]) / middle[:, :, k]
    flux = np.zeros_like(energy)
    jump = energy[2:-1] - energy[1:-2]
    behind = np.where(flow[1:-2] > 0, energy[1:-2] - energy[:-3], energy[3:] - energy[2:-1])
    ratio = np.clip(behind / np.where(np.abs(jump) < 1e-9, 1e-9, jump), 0, 2)
    flux[1:-2] = flow[1:-2] * (energy[2:-1] + energy[1:-2]) - np.abs(flow[1:-2]) * ratio * jump
    energy[inner] = np.where(wet[inner] > 0.3, right, energy[inner])
    energy[inner] -= 0.01 * (flux[2:-2, 2:-2] - flux[1:-3, 2:-2])
    return (energy,)


def grids(rng: Generator, side: int, *extra_axes: tuple[int, ...]) -> list[Any]:
    return [rng.random((side, side + 2, LEVELS, *extra)) for extra in extra_axes]


def mixing_inputs(rng: Generator, side: int) -> Arrays:
    return *grids(rng, side, (), (2, 2), (3,), (), ()), 1 + rng.random(LEVELS)


def turbulence_inputs(rng: Generator, side: int) -> Arrays:
    energy, rate, wet, flow = grids(rng, side, (), (), (), ())
    return energy, rate, wet, flow - 0.5, 1 + rng.random(LEVELS)


PROGRAMS = [
    Program(polynomial, "ocean", lambda rng, side: grids(rng, side, (), (), ()), 151, 701),
    Program(mixing, "ocean", mixing_inputs, 151, 701),
    Program(turbulence, "ocean", turbulence_inputs, 151, 701),
]
