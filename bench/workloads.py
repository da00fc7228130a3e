"""The workloads of src/cli/workloads/kernels.cpp, for every peer. Shapes are in row-major order."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import scipy.sparse

from peers import Functions

Step = Callable[..., Any]


@dataclass(frozen=True)
class Workload:
    """`step` takes the inputs. It is what a peer compiles, and is applied `repeats` times."""

    name: str
    sizes: dict[str, int]
    shapes: Callable[[int], list[tuple[int, ...]]]
    step: Callable[[Functions, int], Step]
    repeats: int = 1
    ends_on_host: bool = False
    # Makes the real inputs from the random ones, on the host and before the timing.
    prepare: Callable[..., list[Any]] = lambda *inputs: list(inputs)
    needs: str | None = None  # A function that not every peer has.


def triad(_: Functions, _size: int) -> Step:
    return lambda a, b, c: a * b + c


def black_scholes(f: Functions, _size: int) -> Step:
    def prices(spot: Any, strike: Any, rate: Any, volatility: Any, time: Any) -> Any:
        spread = volatility * f.sqrt(time)
        d1 = (f.log(spot / strike) + (rate + 0.5 * volatility * volatility) * time) / spread
        n1 = 0.5 * (1 + f.erf(d1 * math.sqrt(0.5)))
        n2 = 0.5 * (1 + f.erf((d1 - spread) * math.sqrt(0.5)))
        discounted = strike * f.exp(-rate * time)
        return spot * n1 - discounted * n2, discounted * (1 - n2) - spot * (1 - n1)

    return prices


def distance(_: Functions, _size: int) -> Step:
    def total(a: Any, b: Any) -> Any:
        difference = a - b
        return (difference * difference).sum()

    return total


def softmax(f: Functions, _size: int) -> Step:
    def normalised(x: Any) -> Any:
        odds = f.exp(x - f.amax(x, -1)[:, None])
        return odds / odds.sum(-1)[:, None]

    return normalised


def heat(f: Functions, _size: int) -> Step:
    def advance(u: Any) -> Any:
        around = f.roll(u, 1, 1) + f.roll(u, -1, 1) + f.roll(u, 1, 0) + f.roll(u, -1, 0)
        return u + 0.2 * (around - 4 * u)

    return advance


def pi(f: Functions, size: int) -> Step:
    def estimate(state: Any) -> Any:
        x, y = f.two_uniform(state, size)
        return (x * x + y * y < 1).sum() * (4 / size)

    return estimate


def nearest_centre(_: Functions, _size: int) -> Step:
    def position(points: Any, centres: Any) -> Any:
        offsets = points - centres
        return (offsets * offsets).sum(-1).argmin(0)

    return position


def small_steps(f: Functions, _size: int) -> Step:
    return lambda x: x * 0.999 + f.sin(x) * 0.001


def laplacian(b: Any) -> list[Any]:
    side = len(b)
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return [scipy.sparse.csr_matrix(scipy.sparse.kronsum(line, line), dtype=b.dtype), b.ravel()]


def cg(f: Functions, _size: int) -> Step:
    def solve(matrix: Any, b: Any) -> Any:
        x, residual, direction, square = b * 0, b, b, b @ b
        for _ in range(50):
            image = matrix @ direction
            length = square / (direction @ image)
            x = x + length * direction
            residual = residual - length * image
            last, square = square, residual @ residual
            direction = residual + square / last * direction
            if f.end_step is not None:
                f.end_step(x, residual, direction, square)
        return x

    return solve


IMAGE = {"cpu": 2048, "cuda": 8192}
MATRIX = {"cpu": 1024, "cuda": 4096}
LARGE = {"cpu": 2**23, "cuda": 2**26}

KERNELS = [
    Workload("triad", LARGE, lambda n: [(n,)] * 3, triad),
    Workload("black_scholes", LARGE, lambda n: [(n,)] * 5, black_scholes),
    Workload("distance", LARGE, lambda n: [(n,)] * 2, distance, ends_on_host=True),
    Workload("softmax", LARGE, lambda n: [(n // 4096, 4096)], softmax),
    Workload("heat", IMAGE, lambda n: [(n, n)], heat, repeats=20),
    Workload("pi", LARGE, lambda _: [], pi, ends_on_host=True),
    Workload(
        "nearest_centre",
        {"cpu": 2**16, "cuda": 2**20},
        lambda n: [(n, 16), (32, 1, 16)],
        nearest_centre,
    ),
    Workload(
        "small_steps", {"cpu": 1000, "cuda": 1000}, lambda n: [(n,)], small_steps, repeats=1000
    ),
    Workload("sort", {"cpu": 2**21, "cuda": 2**24}, lambda n: [(n,)], lambda f, _: f.sort),
    Workload("scan", LARGE, lambda n: [(n,)], lambda _, _size: lambda x: x.cumsum(0)),
    Workload("transpose", IMAGE, lambda n: [(n, n)], lambda f, _: f.transposed),
    Workload("convolve5", IMAGE, lambda n: [(n, n), (5, 5)], lambda f, _: f.convolve),
    Workload("median3", IMAGE, lambda n: [(n, n)], lambda f, _: f.median3, needs="median3"),
    Workload("matmul", MATRIX, lambda n: [(n, n)] * 2, lambda _, _size: lambda a, b: b @ a),
    Workload(
        "fft2",
        MATRIX,
        lambda n: [(n, n)] * 2,
        lambda f, _: f.fft2,
        prepare=lambda real, imag: [real + 1j * imag],
    ),
    Workload(
        "cg", {"cpu": 512, "cuda": 2048}, lambda n: [(n, n)], cg, prepare=laplacian, needs="sparse"
    ),
]
