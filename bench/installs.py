"""Times installations of Kiln in turn, and prints each one's speed as a share of the first's.

A time is the best of the rounds. tests/packages/speed.sh runs this on the release.
"""

import argparse
import json
import math
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable

from everyday import PROGRAMS
from measuring import milliseconds, print_heading, print_row


def output_of(command: str, *arguments: str) -> str:
    return subprocess.check_output([*shlex.split(command), *arguments], text=True)


def kernel_names(kiln: str) -> list[str]:
    lines = output_of(kiln, "bench", "kernels", "--json").splitlines()
    return [json.loads(line)["workload"] for line in lines]


def time_kernel(kiln: str, name: str) -> float:
    return float(json.loads(output_of(kiln, "bench", name, "--json"))["seconds"])


def time_program(python: str, name: str) -> float:
    # The command may run in another root, which has a /tmp too.
    with tempfile.NamedTemporaryFile(suffix=".npz", dir="/tmp") as results:
        options = "--only", name, "--measure", "kiln", "--save", results.name
        return float(json.loads(output_of(python, "-m", "everyday", *options))["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("suite", choices=["kernels", "everyday"])
    parser.add_argument(
        "installs", nargs="+", metavar="NAME=COMMAND", help="one that starts kiln, or Python"
    )
    options = parser.parse_args()
    commands: dict[str, str] = dict(each.split("=", 1) for each in options.installs)
    measure: Callable[[str, str], float]
    if options.suite == "kernels":
        names, measure = kernel_names(next(iter(commands.values()))), time_kernel
    else:
        names = [each.name for each in PROGRAMS if each.kind == PROGRAMS[0].kind]
        measure = time_program

    print_heading("Milliseconds", *commands)
    rows = []
    for name in names:
        best = [math.inf] * len(commands)
        for _ in range(options.rounds):
            times = [measure(command, name) for command in commands.values()]
            best = list(map(min, best, times))
        print_row(name, *map(milliseconds, best))
        rows.append([best[0] / seconds for seconds in best])
    shares = map(statistics.geometric_mean, zip(*rows, strict=True))
    print_row("share of the speed", *(f"{share:.0%}" for share in shares))
    print()


main()
