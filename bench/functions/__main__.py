"""Times each function on a million elements beside NumPy or SciPy, and prints a Markdown table."""

import argparse
import importlib
import math
import os
import pkgutil
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

import functions
import kiln
from functions.inputs import Inputs
from kiln._core import Array
from measuring import PEER_ENVIRONMENT, milliseconds, print_heading, print_row

SIDE = 1000
SIDE_FOR_CHECK = 12
LEAST_RUNS = 3
MOST_RATIO = 1.5
# A call that is over sooner has touched few elements, as when it gives a view.
OVERHEAD_SECONDS = 20e-6


@dataclass(frozen=True)
class Call:
    family: str
    key: str
    work: Callable[[ModuleType, Inputs], object]
    is_compared: bool

    @property
    def name(self) -> str:
        return self.key.split()[0]


def calls_of(family: str) -> list[Call]:
    module = importlib.import_module(f"functions.{family}")
    uncompared = getattr(module, "UNCOMPARED", ())
    return [Call(family, key, work, key not in uncompared) for key, work in module.CALLS.items()]


def parts_of(result: Any) -> Iterator[Any]:
    if isinstance(result, tuple | list):
        for part in result:
            yield from parts_of(part)
    elif result is not None:
        yield result


def finished(call: Call, inputs: Inputs) -> list[Any]:
    parts = list(parts_of(call.work(inputs.library, inputs)))
    if inputs.library is kiln:
        kiln.eval(*(part for part in parts if isinstance(part, Array)))
        kiln.synchronize()
    return parts


def least_seconds(call: Call, inputs: Inputs, budget: float) -> float:
    """The least is also that of a warm run, whatever the first ones had to compile."""
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < LEAST_RUNS or time.perf_counter() < deadline:
        start = time.perf_counter()
        finished(call, inputs)
        times.append(time.perf_counter() - start)
    return min(times)


def timings(call: Call, both: list[Inputs], budget: float) -> tuple[float, float]:
    """A slow call gets longer, since Kiln compiles a kernel only once it has been busy."""
    ours = theirs = math.inf
    for patience in (1, 4, 8):
        ours = min(ours, least_seconds(call, both[0], patience * budget))
        theirs = min(theirs, least_seconds(call, both[1], budget))
        if ours <= max(MOST_RATIO * theirs, OVERHEAD_SECONDS):
            break
    return ours, theirs


def check(call: Call, ours: Inputs, theirs: Inputs) -> None:
    for part, wanted_part in zip(finished(call, ours), finished(call, theirs), strict=True):
        got, wanted = np.asarray(part), np.asarray(wanted_part)
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            raise AssertionError(f"{got.dtype} {got.shape}, not {wanted.dtype} {wanted.shape}")
        if call.is_compared and wanted.dtype.kind in "fc":
            share = float(np.finfo(wanted.dtype).eps) ** 0.4
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, share, share * scale)
        elif call.is_compared:
            np.testing.assert_array_equal(got, wanted)


def without_calls(calls: list[Call]) -> list[str]:
    """Of the functions that both libraries have. One call serves all of a function's names."""
    found = {
        prefix + name: function
        for prefix, ours, theirs in (
            ("", kiln, np),
            ("linalg.", kiln.linalg, np.linalg),
            ("fft.", kiln.fft, np.fft),
        )
        for name in theirs.__all__
        if callable(function := getattr(ours, name, None))
        and not isinstance(function, type)
        and function is not getattr(theirs, name)
    }
    called = {id(found.get(call.name)) for call in calls}
    return sorted(name for name, function in found.items() if id(function) not in called)


def parse_options() -> tuple[argparse.Namespace, list[Call]]:
    parser = argparse.ArgumentParser(prog="python -m functions", description=__doc__)
    parser.add_argument("names", nargs="*", help="functions or families; all by default")
    parser.add_argument("--check", action="store_true", help="only compare, on small arrays")
    parser.add_argument("--seconds", type=float, default=0.05, help="to spend on each timing")
    options = parser.parse_args()
    names = set(options.names)
    families = {each.name for each in pkgutil.iter_modules(functions.__path__)}
    families -= {"__main__", "inputs"}
    wanted = names if names and names <= families else families
    calls = [call for family in sorted(wanted) for call in calls_of(family)]
    if unknown := names - families - {call.name for call in calls}:
        parser.error(f"there is no call of {', '.join(sorted(unknown))}")
    return options, [call for call in calls if not names or names & {call.family, call.name}]


def main() -> int:
    if not PEER_ENVIRONMENT.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | PEER_ENVIRONMENT)
    options, calls = parse_options()
    warnings.simplefilter("ignore")
    if not options.check:
        print_heading("Function", "Kiln, ms", "NumPy, ms", "Ratio", "")
    slow, wrong = [], []
    for call in calls:
        both = [Inputs(each, SIDE_FOR_CHECK if options.check else SIDE) for each in (kiln, np)]
        try:
            check(call, *both)
        except Exception as error:
            wrong.append(f"{call.key}: {type(error).__name__}: {' '.join(str(error).split()):.300}")
            continue
        if options.check:
            continue
        ours, theirs = timings(call, both, options.seconds)
        verdict = ""
        if ours > MOST_RATIO * theirs:
            verdict = "slow" if ours > OVERHEAD_SECONDS else "overhead"
        if verdict == "slow":
            slow.append(call.key)
        print_row(
            call.key, milliseconds(ours), milliseconds(theirs), f"{ours / theirs:.2f}", verdict
        )
    print(f"\n{len(calls) - len(wrong)} of {len(calls)} calls agree.", *wrong, sep="\n")
    if slow:
        print(f"{len(slow)} take over {MOST_RATIO} times as long: {', '.join(slow)}.")
    if not options.names and (missing := without_calls(calls)):
        print(f"{len(missing)} functions have no call: {', '.join(missing)}.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
