"""The least time that a program could take, at the speeds of Kiln's own copy and matrix product."""

import time
from collections.abc import Callable
from typing import Any

import numpy

from everyday.program import Arrays, Program

SECONDS = 0.2


def _best_seconds(work: Callable[[], Any]) -> float:
    import kiln

    times: list[float] = []
    deadline = time.perf_counter() + SECONDS
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        kiln.eval(work())
        kiln.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def least_seconds(program: Program, inputs: Arrays, result_bytes: int, is_gpu: bool) -> float:
    """That for its arithmetic, or for moving its inputs and results once, whichever is longer."""
    import kiln

    assert program.flops
    side = 4096 if is_gpu else 1024
    line = kiln.asarray(numpy.ones(8 * side * side, "f4"))
    square = kiln.asarray(numpy.ones((side, side), inputs[0].real.dtype))
    bytes_per_second = 2 * line.nbytes / _best_seconds(lambda: line + 1)
    flops_per_second = 2 * side**3 / _best_seconds(lambda: square @ square)
    moved = sum(each.nbytes for each in inputs) + result_bytes
    return float(
        max(moved / bytes_per_second, program.steps * program.flops(*inputs) / flops_per_second)
    )
