"""Times the everyday programs with and without a profile, by turns in one process."""

import argparse
import contextlib
import statistics
import time
from typing import Any

import numpy

import kiln
from everyday import PROGRAMS
from everyday.program import Program
from measuring import milliseconds, print_heading, print_row


def seconds_of(program: Program, inputs: list[Any], is_profiled: bool) -> float:
    state = [each.copy() for each in inputs]
    kiln.eval(state)
    kiln.synchronize()
    start = time.perf_counter()
    with kiln.profile() if is_profiled else contextlib.nullcontext():
        count = 0
        for turn in range(program.steps):
            results = program.step(kiln, *state, **{"turn": turn} if program.counts else {})
            count = len(results)
            state[:count] = results
            del results
        kiln.eval(state[:count])
        kiln.synchronize()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=["everyday"], help="programs, or their kinds")
    parser.add_argument("--seconds", type=float, default=2, help="for each program")
    options = parser.parse_args()
    is_gpu = kiln.default_device().backend != "cpu"
    print_heading("Program", "Plain, ms", "Profiled", "Added")
    ratios = []
    for program in (each for each in PROGRAMS if {each.name, each.kind} & set(options.only)):
        size = program.gpu_size if is_gpu else program.cpu_size
        inputs = [kiln.asarray(each) for each in program.inputs(numpy.random.default_rng(0), size)]
        seconds_of(program, inputs, False)
        pairs: list[list[float]] = []
        deadline = time.perf_counter() + options.seconds
        while len(pairs) < 9 or time.perf_counter() < deadline:
            pairs.append([seconds_of(program, inputs, way) for way in (False, True)])
        ratios.append(statistics.median(profiled / plain for plain, profiled in pairs))
        times = map(statistics.median, zip(*pairs, strict=True))
        print_row(program.name, *map(milliseconds, times), f"{ratios[-1] - 1:.1%}")
    print_row("geometric mean", "", "", f"{statistics.geometric_mean(ratios) - 1:.1%}")


main()
