"""Times the parts of language models beside their peers, and prints a Markdown table.

Every result is checked against f32: PyTorch's uncompiled, or else NumPy's. A row gives the time of
a call, a token or a training step, and its ratio is the best peer's time over Kiln's.
"""

import argparse
import functools
import importlib.util
import math
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy

from language_models.cases import Attention, Case, Decoding, Product, Training, cases
from language_models.worker import Failure, Figures, Worker
from measuring import milliseconds, print_heading, print_row

LIBRARIES = ["kiln", "torch", "jax", "numpy"]
# Of the norm of a result's error, over that of the result.
TOLERANCES = {"bfloat16": 4e-2, "float16": 1e-2, "float32": 2e-4}


def error_of(found: list[Any], wanted: list[Any]) -> float:
    pairs = zip(found, wanted, strict=True)
    return float(numpy.max([numpy.linalg.norm(a - b) / numpy.linalg.norm(b) for a, b in pairs]))


class Run:
    def __init__(self, options: argparse.Namespace, chosen: list[Case]) -> None:
        self.options, self.chosen = options, chosen
        checker = "reference" if options.reference == "torch" else "numpy"
        self.reference = Worker(checker, options.backend, "float32")
        self.wanted = functools.cache(self._wanted)
        self.copy_bytes_per_second = math.nan
        self.faults: list[str] = []
        # The cases that each worker has yet to measure.
        self.queues: dict[Worker, list[Case]] = {}
        self.workers: dict[tuple[str, Case], Worker] = {}
        shared: dict[tuple[str, object], Worker] = {}
        for case in chosen:
            for name in filter(functools.partial(self._runs, case), options.libraries):
                # Each model has a process, so that they compile side by side.
                part = case if isinstance(case, Training | Decoding) else type(case)
                worker = shared.setdefault(
                    (name, part), Worker(name, options.backend, options.dtype)
                )
                self.workers[name, case] = worker
                self.queues.setdefault(worker, []).append(case)

    def _runs(self, case: Case, name: str) -> bool:
        if name == "numpy":
            return self.options.dtype == "float32" and not isinstance(case, Training)
        return not (
            name == "jax" and self.options.backend == "cuda" and isinstance(case, Attention)
        )

    def _wanted(self, case: Case) -> list[Any] | None:
        try:
            return self.reference.measure(case, 0, self.options.compile_timeout).results
        except Failure as failure:
            self.faults.append(f"{case.name}: the reference {failure}")
            return None

    def prepare_side_by_side(self) -> None:
        start = time.monotonic()

        def prepare(worker: Worker) -> None:
            queue = self.queues[worker]
            # The cases of attention are too many to hold at once.
            for case in queue[:1] if isinstance(queue[0], Attention) else queue:
                if (left := start + self.options.compile_timeout - time.monotonic()) > 0:
                    worker.prepare(case, left)
            sys.stderr.write(f"{time.monotonic() - start:.0f} s: {worker.name}, {case.name}\n")

        with ThreadPoolExecutor(len(self.queues)) as pool:
            preparing = pool.map(prepare, self.queues)
            for case in self.chosen:
                self.wanted(case)
            self.reference.close()
            list(preparing)

    def _measure(self, name: str, case: Case) -> Figures:
        worker = self.workers[name, case]
        self.queues[worker].remove(case)
        try:
            worker.prepare(case, self.options.compile_timeout)
            return worker.measure(case, self.options.seconds, self.options.timeout)
        finally:
            if not self.queues[worker]:
                worker.close()

    def _remark(self, case: Case, found: dict[str, Figures]) -> str:
        """Rates are those of the first library."""
        if not found or not self.options.seconds:
            return ""
        seconds = next(iter(found.values())).seconds
        if isinstance(case, Training):
            peaks = {name: each.peak_bytes for name, each in found.items() if each.peak_bytes > 0}
            return "peak GB: " + ", ".join(f"{name} {n / 1e9:.2f}" for name, n in peaks.items())
        if isinstance(case, Decoding):
            return f"{1 / seconds:.0f} tokens/s"
        float_size = 4 if self.options.dtype == "float32" else 2
        if isinstance(case, Product) and (moved := case.bytes_moved(float_size)):
            if case.name == "copy":
                self.copy_bytes_per_second = moved / min(each.seconds for each in found.values())
            share = moved / seconds / self.copy_bytes_per_second
            return f"{moved / seconds / 1e9:.0f} GB/s, {share:.0%} of the best copy"
        return f"{case.flops / seconds / 1e12:.3g} TFLOP/s"

    def print_row(self, case: Case) -> None:
        wanted = self.wanted(case)
        cells = dict.fromkeys(self.options.libraries, "")
        found: dict[str, Figures] = {}
        errors: list[str] = []
        for name in (name for name in cells if (name, case) in self.workers):
            try:
                figures = self._measure(name, case)
            except Failure as failure:
                cells[name] = str(failure)
                self.faults.append(f"{case.name}: {name} {failure}")
                continue
            error = error_of(figures.results, wanted) if wanted else math.nan
            errors.append(f"{error:.1e}")
            cells[name] = milliseconds(figures.seconds)
            depth = 3 if isinstance(case, Training | Decoding) else 1  # Layers add up their errors.
            if wanted and not error <= depth * TOLERANCES[self.options.dtype]:
                cells[name] += " (wrong)"
                self.faults.append(f"{case.name}: {name} disagrees with the reference")
            else:
                found[name] = figures
        best = min(
            (each.seconds for name, each in found.items() if name != "kiln"), default=math.inf
        )
        ratio = f"{best / found['kiln'].seconds:.2f}" if "kiln" in found and best < math.inf else ""
        firsts = ", ".join(f"{each.first_seconds:.1f}" for each in found.values())
        print_row(
            case.name, *cells.values(), ratio, self._remark(case, found), ", ".join(errors), firsts
        )

    def close(self) -> None:
        for worker in self.reference, *self.queues:
            worker.close()


def main() -> None:
    parser = argparse.ArgumentParser("python -m language_models", description=__doc__)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--only", nargs="+", type=re.compile, metavar="REGEX", help="of rows' names"
    )
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, help="default: all installed")
    parser.add_argument(
        "--reference", choices=["torch", "numpy"], help="default: torch if installed"
    )
    parser.add_argument(
        "--dtype", choices=TOLERANCES, help="default: bfloat16 on a GPU, or float32"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies lengths and layers")
    parser.add_argument("--seconds", type=float, default=0.25, help="of timing; 0 only checks")
    parser.add_argument("--timeout", type=float, default=60, help="seconds to time a cell")
    parser.add_argument(
        "--compile-timeout",
        type=float,
        default=300,
        help="seconds to prepare a cell, or all of them side by side",
    )
    parser.add_argument(
        "--side-by-side",
        action=argparse.BooleanOptionalAction,
        help="all libraries compile before anything is timed; default: on a GPU",
    )
    options = parser.parse_args()
    is_gpu = options.backend == "cuda"
    options.dtype = options.dtype or ("bfloat16" if is_gpu else "float32")
    installed = [name for name in LIBRARIES[: 3 if is_gpu else 4] if importlib.util.find_spec(name)]
    options.libraries = options.libraries or installed
    options.reference = options.reference or ("torch" if "torch" in installed else "numpy")

    known = list(dict.fromkeys(cases(is_gpu, options.scale)))
    names = {
        c.name for c in known if not options.only or any(p.search(c.name) for p in options.only)
    }
    if not names:
        parser.error(f"--only matches none of {', '.join(case.name for case in known)}")
    if any(name.startswith("vector") for name in names):
        names.add("copy")
    run = Run(options, [case for case in known if case.name in names])
    try:
        if is_gpu if options.side_by_side is None else options.side_by_side:
            run.prepare_side_by_side()
        times = (f"{name}, ms" for name in options.libraries)
        print_heading("Case", *times, "Ratio", "Rate", "Errors", "First calls, s")
        for case in run.chosen:
            run.print_row(case)
    finally:
        run.close()
    sys.exit("\n".join(run.faults) or None)


main()
