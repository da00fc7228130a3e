"""Times the everyday programs beside their peers, and prints a Markdown table.

Each library runs each program in a process of its own, and Kiln starts with an empty cache.
"""

import argparse
import importlib.util
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy

from everyday import PROGRAMS
from everyday.libraries import LIBRARIES
from everyday.program import Arrays, Program
from everyday.roofline import least_seconds
from measuring import PEER_ENVIRONMENT, milliseconds, print_heading, print_row, score

LEAST_RUNS = 5
SAMPLES = 100_000
# Of the largest result. Chaotic programs may miss it in one element of a hundred.
TOLERANCES = {"float16": 3e-2, "float32": 1e-3, "float64": 1e-7}

Figures = dict[str, float]


def measure(program: Program, name: str, options: argparse.Namespace) -> None:
    """Prints the figures, and saves a sample of the results."""
    library = LIBRARIES[name](options.backend)
    is_gpu = options.backend == "cuda"
    size = max(round((program.gpu_size if is_gpu else program.cpu_size) * options.scale), 1)
    inputs = program.inputs(numpy.random.default_rng(0), size)
    if options.doubles:
        wider = {"f": "f8", "c": "c16"}
        inputs = [each.astype(wider.get(each.dtype.kind, each.dtype)) for each in inputs]
    elif is_gpu and program.halves_on_gpu:
        inputs = [each.astype("f2") for each in inputs]
    step = library.bind(program.step)

    def run() -> tuple[float, Arrays]:
        state = [library.to_device(each) for each in inputs]
        library.finish(state)
        start = time.perf_counter()
        count = 0
        for turn in range(program.steps):
            results = step(*state, turn=turn) if program.counts else step(*state)
            count = len(results)
            state[:count] = results
            del results
        library.finish(state[:count])
        return time.perf_counter() - start, state[:count]

    first, results = run()
    flat = [library.to_host(each).ravel() for each in results]
    numpy.savez(options.save, *(each[:: 1 + each.size // SAMPLES] for each in flat))
    result_bytes = sum(each.nbytes for each in flat)
    del results, flat
    times: list[float] = []
    deadline = time.perf_counter() + options.seconds
    while options.seconds > 0 and (len(times) < LEAST_RUNS or time.perf_counter() < deadline):
        times.append(run()[0])
    # The earlier runs warm it up.
    seconds = statistics.median(times[len(times) // 2 :] or [first])
    peak = library.peak_of(run) if library.peak_of else math.nan
    has_roofline = name == "kiln" and program.flops and options.seconds > 0
    floor = least_seconds(program, inputs, result_bytes, is_gpu) if has_roofline else math.nan
    print(json.dumps({"seconds": seconds, "first": first, "peak": peak, "floor": floor}))


def require_agreement(what: str, found: Path, wanted: Path) -> None:
    for own, model in zip(numpy.load(found).values(), numpy.load(wanted).values(), strict=True):
        tolerance = TOLERANCES.get(model.real.dtype.name, 0) * numpy.abs(model).max()
        if own.shape != model.shape or numpy.mean(numpy.abs(own - model) <= tolerance) < 0.99:
            raise SystemExit(f"{what} disagrees with the reference")


def figures_of(program: Program, names: list[str], options: argparse.Namespace) -> Any:
    """The first library is the reference."""
    found: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            own = {"KILN_BACKEND": options.backend, "KILN_CACHE_DIR": f"{folder}/cache"}
            saved = Path(folder, f"{name}.npz")
            command = [sys.executable, "-m", "everyday", *sys.argv[1:], "--only", program.name]
            report = subprocess.check_output(
                [*command, "--measure", name, "--save", saved],
                env=os.environ | (own if name == "kiln" else PEER_ENVIRONMENT),
            )
            found[name] = json.loads(report)
            require_agreement(f"{program.name} on {name}", saved, Path(folder, f"{names[0]}.npz"))
    return found


def main() -> None:
    names = [program.name for program in PROGRAMS]
    kinds = list(dict.fromkeys(program.kind for program in PROGRAMS))
    parser = argparse.ArgumentParser("python -m everyday", description=__doc__)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", nargs="+", choices=names + kinds, default=names, metavar="NAME")
    parser.add_argument("--compilers", nargs="*", choices=["jax", "torch"], help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each program's size")
    parser.add_argument("--doubles", action="store_true", help="makes all floats float64")
    parser.add_argument("--seconds", type=float, default=1, help="of timing; 0 only checks")
    parser.add_argument("--measure", choices=LIBRARIES, help=argparse.SUPPRESS)
    parser.add_argument("--save", help=argparse.SUPPRESS)
    options = parser.parse_args()
    chosen = [each for each in PROGRAMS if {each.name, each.kind} & set(options.only)]
    if options.measure:
        return measure(chosen[0], options.measure, options)

    reference = "cupy" if options.backend == "cuda" else "numpy"
    compilers = options.compilers
    if compilers is None:
        compilers = [name for name in ("jax", "torch") if importlib.util.find_spec(name)]
    peers = [reference, *compilers]
    print_heading(
        "Program",
        "Kind",
        "Kiln, ms",
        *peers,
        "Ratio",
        "Of roofline",
        "First call, ms",
        "Peak MB",
        reference,
    )
    ratios: dict[str, list[float]] = {}
    for program in chosen:
        rivals = peers if program.is_compiled else [reference]
        found = figures_of(program, [*rivals, "kiln"], options)
        own = found["kiln"]
        ratio = min(found[name]["seconds"] for name in rivals) / own["seconds"]
        ratios.setdefault(program.kind, []).append(ratio)
        times = [found[name]["seconds"] if name in found else math.inf for name in ("kiln", *peers)]
        peaks = [f"{found[name]['peak'] / 1e6:.1f}" for name in ("kiln", reference)]
        share = own["floor"] / own["seconds"]
        cells = [
            *map(milliseconds, times),
            f"{ratio:.2f}",
            "" if math.isnan(share) else f"{share:.0%}",
            milliseconds(own["first"]),
            *peaks,
        ]
        print_row(program.name, program.kind, *cells)
    ratios["all loops"] = [each for kind in kinds[3:] for each in ratios.get(kind, [])]
    print()
    for kind, own_ratios in ratios.items():
        if own_ratios:
            print(f"{kind}: score {score(own_ratios):.2f}, least {min(own_ratios):.2f}")


main()
