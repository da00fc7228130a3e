#!/usr/bin/env python3
"""Times single statements on small arrays beside NumPy's, on the CPU, and prints Markdown tables.

Each statement writes or reads its result, so Kiln has no later work to put off.
"""

import argparse
import timeit
from types import ModuleType

import numpy as np

import kiln
from measuring import print_heading, print_row

ELEMENTS = [
    "a[7]",
    "m[3, 4]",
    "s * t",
    "s * 2.0",
    "s < t",
    "a[7] = s",
    "m[3, 4] += s * a[2]",
    "a[3:9]",
    "m[3]",
    "m[1:, 2]",
    "c[:6] = a[places]",
]
ARRAYS = [
    "c[1:] = a[1:]",
    "c[1:] = a[1:] + b[:-1]",
    "c[1:] += 0.5 * a[1:]",
    "c[1:-1] = a[2:] - 2 * a[1:-1] + a[:-2]",
    "c[1:] = xp.exp(a[1:])",
    "c[1:] = xp.where(a[1:] > 0.5, a[1:], 0)",
    "float(a.sum())",
    "float(a @ b)",
    "float(abs(a - b).max())",
    "float(a[a > 0.5].mean())",
]


def nanoseconds(statement: str, xp: ModuleType, size: int) -> float:
    rng = np.random.default_rng(0)
    names = {name: xp.asarray(rng.random(size)) for name in "abc"}
    names |= {"m": xp.asarray(rng.random((9, 9))), "places": xp.asarray(rng.integers(0, size, 6))}
    names |= {"s": names["a"][0], "t": names["a"][1], "xp": xp}
    return 1e9 * min(timeit.repeat(statement, globals=names, repeat=40, number=2000)) / 2000


def print_table(statements: list[str], sizes: list[int]) -> None:
    print_heading("Statement", *(f"{size:,}: Kiln's ns, and ÷ NumPy's" for size in sizes))
    for statement in statements:
        pairs = [[nanoseconds(statement, xp, size) for xp in (kiln, np)] for size in sizes]
        print_row(f"`{statement}`", *(f"{own:.0f}, {own / other:.2f}" for own, other in pairs))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    kiln.set_default_device("cpu")
    print_table(ELEMENTS, [100])
    print_table(ARRAYS, [100, 1000, 10_000])
