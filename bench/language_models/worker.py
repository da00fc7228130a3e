"""A process that runs one library, so that a failure or a hang costs only a cell of the table."""

import gc
import importlib
import math
import multiprocessing
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from language_models.cases import Case
from language_models.library import Library, Work
from measuring import PEER_ENVIRONMENT, timed

CLASSES = {
    "kiln": ("with_kiln", "Kiln"),
    "numpy": ("with_numpy", "NumPy"),
    "jax": ("with_jax", "Jax"),
    "torch": ("with_torch", "Torch"),
    "reference": ("with_torch", "Reference"),
}


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Figures:
    results: list[Any]
    seconds: float  # Of one call, step or token.
    first_seconds: float  # To make the inputs, compile, and get the results.
    peak_bytes: float


class Worker:
    """Its process starts at the first request, and again after a failure."""

    def __init__(self, name: str, backend: str, dtype: str) -> None:
        self.name, self.arguments = name, [name, backend, dtype]
        own = {"KILN_BACKEND": backend}
        peers = PEER_ENVIRONMENT | {"JAX_PLATFORMS": backend, "TORCHINDUCTOR_COMPILE_THREADS": "4"}
        self.environment = os.environ | (own if name == "kiln" else peers)
        self.process: subprocess.Popen[bytes] | None = None
        self.failures: dict[Case, Failure] = {}

    def prepare(self, case: Case, timeout: float) -> None:
        """Makes the inputs and compiles, unless that is done. A failure is raised by `measure`."""
        try:
            if case not in self.failures:
                self._ask(case, None, timeout)
        except Failure as failure:
            self.failures[case] = failure

    def measure(self, case: Case, seconds: float, timeout: float) -> Figures:
        if case in self.failures:
            raise self.failures[case]
        figures: Figures = self._ask(case, seconds, timeout)
        return figures

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.connection.close()
        self.process = None

    def _ask(self, case: Case, seconds: float | None, timeout: float) -> Any:
        if not self.process:
            self.connection, far = multiprocessing.Pipe()
            with far:
                code = f"import {__name__} as worker; worker.serve()"
                self.process = subprocess.Popen(
                    [sys.executable, "-c", code, str(far.fileno()), *self.arguments],
                    env=self.environment,
                    stdout=sys.stderr,
                    pass_fds=[far.fileno()],
                )
        try:
            self.connection.send((case, seconds))
            if self.connection.poll(timeout):
                return self.connection.recv()
            outcome = "timed out"
        except (EOFError, OSError):
            outcome = "failed"
        self.close()
        raise Failure(outcome)


def serve() -> None:
    descriptor, name, backend, dtype = sys.argv[1:]
    connection = Connection(int(descriptor))
    os.set_inheritable(int(descriptor), False)
    module, kind = CLASSES[name]
    library: Library = getattr(importlib.import_module(f"{__package__}.{module}"), kind)(
        backend, dtype
    )
    prepared: dict[Case, tuple[Work, float]] = {}

    def answer(case: Case, seconds: float | None) -> Figures | None:
        if case not in prepared:
            start = time.perf_counter()
            prepared[case] = library.prepare(case), time.perf_counter() - start
        if seconds is None:
            return None
        work, first = prepared.pop(case)
        if seconds == 0:
            return Figures(work.results, math.inf, first, math.nan)
        each = timed(work.run, seconds).seconds / work.repeats
        return Figures(work.results, each, first, work.peak_bytes())

    while True:
        try:
            request = connection.recv()
        except EOFError:
            return
        reply = answer(*request)
        gc.collect()
        library.free_memory()
        connection.send(reply)
