"""What the benchmarks share: timing, running `kiln bench`, and printing tables."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

# The same method as src/cli/bench.cpp.
WARM_UP_RUNS = 3
LEAST_RUNS = 7
SECONDS_TO_SPEND = 0.5

RATIO_CAP = 10
# Otherwise the peers spend their time on page faults, and JAX takes most of the GPU's memory.
PEER_ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "8000000000",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


@dataclass(frozen=True)
class Timing:
    seconds: float = math.inf
    first_seconds: float = math.inf


@dataclass(frozen=True)
class KilnRun:
    """Arrays are flat and f32."""

    figures: dict[str, Any]
    prepared: list[Any]
    outputs: list[Any]


def timed(work: Callable[[], object], seconds: float = SECONDS_TO_SPEND) -> Timing:
    """It warms up for as long as it then times."""

    def times(least_runs: int, least_seconds: float) -> list[float]:
        found: list[float] = []
        spent = 0.0
        while len(found) < least_runs or spent < least_seconds:
            start = time.perf_counter()
            work()
            found.append(time.perf_counter() - start)
            spent += found[-1]
        return found

    [first] = times(1, 0)
    times(WARM_UP_RUNS - 1, seconds)
    return Timing(statistics.median(times(LEAST_RUNS, seconds)), first)


def run_kiln(
    options: argparse.Namespace, name: str, size: int, inputs: list[Any], **settings: str
) -> KilnRun:
    """Its disk cache starts empty."""
    with tempfile.TemporaryDirectory() as folder:
        for index, array in enumerate(inputs):
            array.tofile(Path(folder, f"input{index}"))
        environment = {k: v for k, v in os.environ.items() if k not in PEER_ENVIRONMENT}
        command = [options.kiln, "bench", name, "--size", str(size), "--backend", options.backend]
        report = subprocess.check_output(
            [*command, "--json", "--folder", folder],
            env=environment | {"KILN_CACHE_DIR": f"{folder}/cache"} | settings,
        )

        def arrays(kind: str) -> list[Any]:
            paths = sorted(Path(folder).glob(f"{kind}*"), key=lambda p: int(p.name[len(kind) :]))
            return [np.fromfile(path, np.float32) for path in paths]

        return KilnRun(json.loads(report), arrays("prepared"), arrays("output"))


def parse_options(parser: argparse.ArgumentParser, names: list[str]) -> argparse.Namespace:
    if not PEER_ENVIRONMENT.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | PEER_ENVIRONMENT)
    built = Path(__file__).parent.parent / "build/test/bin/kiln"
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--kiln", type=Path, default=built, help="the kiln command")
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="WORKLOAD")
    options = parser.parse_args()
    if not options.kiln.is_file():
        parser.error(f"{options.kiln} is missing: ./test builds it")
    return options


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.4g}" if seconds < math.inf else ""


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|")


def score(ratios: Iterable[float]) -> float:
    return statistics.geometric_mean(min(ratio, RATIO_CAP) for ratio in ratios)
