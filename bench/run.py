#!/usr/bin/env python3
"""Times Kiln beside its peers, checks every result against f64, and prints a Markdown table."""

import argparse
import math
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from measuring import (
    Timing,
    milliseconds,
    parse_options,
    print_heading,
    print_row,
    run_kiln,
    score,
    timed,
)
from peers import Peer, all_peers, numpy_like
from programs import PROGRAMS
from workloads import KERNELS, Workload

WITHOUT_LIBRARIES = {"KILN_TUNED_LIBRARIES": "0", "KILN_CPU_COMPILER": "never"}


@dataclass
class Comparison:
    """Kiln's figures, and each peer's by its name."""

    kiln: dict[str, Any]
    bare_seconds: float = math.inf  # With no optional library.
    timings: dict[str, Timing] = field(default_factory=dict)
    peak_bytes: dict[str, int] = field(default_factory=dict)

    def best(self) -> float:
        return min(timing.seconds for timing in self.timings.values())

    def ratio(self) -> float:
        return self.best() / float(self.kiln["seconds"])


def run_once(workload: Workload, peer: Peer, step: Any, inputs: list[Any]) -> list[Any]:
    result = step(*(inputs or [peer.random_state]))
    for _ in range(workload.repeats - 1):
        result = step(result)
    if workload.ends_on_host:
        return [float(result)]
    peer.wait(result)
    return list(result) if isinstance(result, tuple) else [result]


def on_host(peer: Peer, results: list[Any]) -> list[Any]:
    """A complex number becomes its two parts."""
    flat = (np.ravel(r if isinstance(r, float) else peer.to_host(r)) for r in results)
    return [array.view(array.real.dtype) for array in flat]


def on_device(workload: Workload, peer: Peer, inputs: list[Any]) -> list[Any]:
    return [
        peer.to_device(array) if isinstance(array, np.ndarray) else peer.functions.sparse(array)
        for array in workload.prepare(*inputs)
    ]


def reference(workload: Workload, size: int, backend: str, inputs: list[Any]) -> list[Any]:
    if workload.name == "pi":
        return [np.array([math.pi])]
    peer = numpy_like(backend)
    doubles = on_device(workload, peer, [array.astype(np.float64) for array in inputs])
    return on_host(peer, run_once(workload, peer, workload.step(peer.functions, size), doubles))


def check(who: str, workload: Workload, size: int, results: list[Any], wanted: list[Any]) -> None:
    for got, want in zip(results[: len(wanted)], wanted, strict=True):
        if workload.name == "nearest_centre":
            # Rounding may order two nearly equal distances either way.
            error, limit = np.mean(got != want), 1e-4
        else:
            error = np.max(np.abs(got - want)) / np.max(np.abs(want))
            limit = 4 / math.sqrt(size) if workload.name == "pi" else 1e-4
        if not error <= limit:
            sys.exit(
                f"{who} is wrong on {workload.name}: an error of {error:.3g} is over {limit:.3g}"
            )


def compare(workload: Workload, peers: list[Peer], options: argparse.Namespace) -> Comparison:
    size = workload.sizes[options.backend]
    generator = np.random.default_rng(0)
    inputs = [generator.random(shape, np.float32) + 0.5 for shape in workload.shapes(size)]
    wanted = reference(workload, size, options.backend, inputs)

    def time_kiln(**settings: str) -> dict[str, Any]:
        kiln = run_kiln(options, workload.name, size, inputs, **settings)
        check("Kiln", workload, size, kiln.outputs, wanted)
        return kiln.figures

    comparison = Comparison(time_kiln())
    if options.bare:
        comparison.bare_seconds = time_kiln(**WITHOUT_LIBRARIES)["seconds"]

    def time_peer(peer: Peer) -> Timing:
        if workload.needs is not None and getattr(peer.functions, workload.needs) is None:
            return Timing()
        step = peer.compile(workload.step(peer.functions, size))
        arrays = on_device(workload, peer, inputs)
        timing = timed(lambda: run_once(workload, peer, step, arrays))
        results = on_host(peer, run_once(workload, peer, step, arrays))
        check(peer.name, workload, size, results, wanted)
        if workload in PROGRAMS and peer.peak_bytes is not None:
            held = sum(array.nbytes for array in arrays)
            comparison.peak_bytes[peer.name] = held + peer.peak_bytes(step, arrays)
        return timing

    comparison.timings = {peer.name: time_peer(peer) for peer in peers}
    return comparison


def print_comparison(comparison: Comparison) -> None:
    kiln = comparison.kiln
    firsts = (comparison.timings[name].first_seconds for name in ("torch.compile", "JAX"))
    peaks = (kiln["peak_bytes"], min(comparison.peak_bytes.values(), default=kiln["data_bytes"]))
    print_row(
        kiln["workload"],
        milliseconds(kiln["seconds"]),
        *(milliseconds(timing.seconds) for timing in comparison.timings.values()),
        f"{comparison.ratio():.2f}",
        str(kiln["kernels"]),
        " / ".join(f"{peak / 2**20:.1f}" for peak in peaks),
        " / ".join(
            f"{1000 * first:.0f}" if first < math.inf else "-"
            for first in (kiln["first_seconds"], min(firsts))
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bare", action="store_true", help="also score Kiln with no optional library"
    )
    options = parse_options(parser, [workload.name for workload in KERNELS + PROGRAMS])
    peers = all_peers(options.backend)
    print("Milliseconds;", ", ".join(f"{peer.name} {peer.version}" for peer in peers))
    for suite, yardstick in ((KERNELS, "data"), (PROGRAMS, "least peer's")):
        chosen = [workload for workload in suite if workload.name in options.only]
        if not chosen:
            continue
        names = (peer.name for peer in peers)
        memory = f"Peak / {yardstick}, MiB"
        print_heading("Workload", "Kiln", *names, "Ratio", "Kernels", memory, "First call / peers'")
        comparisons = []
        for workload in chosen:
            comparisons.append(compare(workload, peers, options))
            print_comparison(comparisons[-1])
        ratios = [comparison.ratio() for comparison in comparisons]
        print(f"\nScore {score(ratios):.2f}, least ratio {min(ratios):.2f}")
        if options.bare:
            bare = score(each.best() / each.bare_seconds for each in comparisons)
            print(f"With no optional library, {bare:.2f}")


if __name__ == "__main__":
    main()
