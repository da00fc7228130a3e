#!/usr/bin/env python3
"""Times the workloads through `import kiln`, beside `kiln bench`, and prints a Markdown table.

Each is first checked against f64 at a smaller size. PyTorch, if it is installed, runs small_steps.
"""

import argparse
import importlib.util
import json
import subprocess
from typing import Any

import numpy as np

import kiln
from measuring import milliseconds, parse_options, print_heading, print_row, timed
from peers import Peer, assign_in_place, functions_of, pytorch
from programs import PROGRAMS
from run import check, on_device, on_host, reference, run_once
from workloads import KERNELS, Step, Workload


def evaluated(step: Step) -> Step:
    def run(*inputs: Any) -> Any:
        result = step(*inputs)
        kiln.eval(*result) if type(result) is tuple else result.eval()
        return result

    return run


def kiln_peer() -> Peer:
    return Peer(
        "Python",
        kiln.__version__,
        functions_of(
            kiln,
            erf=kiln.special.erf,
            amax=lambda x, axis: x.max(axis),
            roll=lambda x, shift, axis: kiln.roll(x, shift, axis=axis),
            assign=assign_in_place,
            transposed=lambda x: x.T.copy(),
            two_uniform=lambda random, n: (random.random(n, "f4"), random.random(n, "f4")),
            convolve=lambda x, taps: kiln.signal.convolve(x, taps, "same"),
            fft2=kiln.fft.fftn,
            median3=kiln.signal.medfilt2d,
            sparse=kiln.sparse.csr_array,
            end_step=kiln.eval,
        ),
        to_device=kiln.asarray,
        to_host=np.asarray,
        wait=lambda _: kiln.synchronize(),
        compile=evaluated,
        random_state=kiln.random.default_rng(1),
    )


def check_small(workload: Workload, peer: Peer) -> None:
    size = workload.sizes["cpu"] // 16
    generator = np.random.default_rng(0)
    inputs = [generator.random(shape, np.float32) + 0.5 for shape in workload.shapes(size)]
    step = peer.compile(workload.step(peer.functions, size))
    results = on_host(peer, run_once(workload, peer, step, on_device(workload, peer, inputs)))
    check(peer.name, workload, size, results, reference(workload, size, "cpu", inputs))


def time_python(workload: Workload, peer: Peer, size: int) -> tuple[float, int]:
    """Seconds and kernels."""
    randoms = (peer.random_state.random(shape, "f4") + 0.5 for shape in workload.shapes(size))
    inputs = [
        kiln.sparse.csr_array(x) if hasattr(x, "tocsr") else kiln.asarray(x).copy().eval()
        for x in workload.prepare(*randoms)
    ]
    step = peer.compile(workload.step(peer.functions, size))
    seconds = timed(lambda: run_once(workload, peer, step, inputs)).seconds
    before = kiln.statistics()["launches"]
    run_once(workload, peer, step, inputs)
    return seconds, kiln.statistics()["launches"] - before


def time_pytorch(workload: Workload, backend: str) -> float:
    peer, size = pytorch(backend, False), workload.sizes[backend]
    inputs = on_device(workload, peer, [np.ones(size, np.float32)])
    step = workload.step(peer.functions, size)
    return timed(lambda: run_once(workload, peer, step, inputs)).seconds


def main() -> None:
    workloads = KERNELS + PROGRAMS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only check the results")
    options = parse_options(parser, [workload.name for workload in workloads])
    kiln.set_default_device(options.backend)
    peer = kiln_peer()
    chosen = [workload for workload in workloads if workload.name in options.only]
    for workload in chosen:
        check_small(workload, peer)
    if options.check:
        return
    print(f"Milliseconds, on {kiln.default_device().model}")
    print_heading("Workload", "C++", "Python", "Python / C++", "Kernels, C++ / Python")
    for workload in chosen:
        size = workload.sizes[options.backend]
        command = [options.kiln, "bench", workload.name, "--backend", options.backend, "--json"]
        own = json.loads(subprocess.check_output([*command, "--size", str(size)]))
        seconds, kernels = time_python(workload, peer, size)
        kiln.free_cached_memory()
        print_row(
            workload.name,
            milliseconds(own["seconds"]),
            milliseconds(seconds),
            f"{seconds / own['seconds']:.2f}",
            f"{own['kernels']} / {kernels}",
        )
        if workload.name == "small_steps" and importlib.util.find_spec("torch"):
            other = time_pytorch(workload, options.backend)
            ratio = f"{seconds / other:.2f}"
            print_row(
                "the same, with PyTorch for C++",
                milliseconds(other),
                milliseconds(seconds),
                ratio,
                "",
            )


if __name__ == "__main__":
    main()
