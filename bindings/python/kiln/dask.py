"""Kiln's arrays as the chunks of dask.array. Importing this lets the two mix in one expression."""

import fcntl
import itertools
import os
from pathlib import Path
from typing import TextIO

import dask.array
from distributed import Worker, WorkerPlugin

import kiln

__all__ = ["DevicePerWorker"]

dask.array.register_chunk_type(kiln.Array)  # type: ignore[no-untyped-call]


class DevicePerWorker(WorkerPlugin):
    """Shares each machine's devices among its workers, in turn.

    A worker takes the first free place, by locking a file in the machine's scratch folder. So one
    that replaces a dead worker gets that worker's device.
    """

    name = "kiln-device-per-worker"
    idempotent = True

    def __init__(self, backend: str | None = None) -> None:
        self.backend = backend
        self._lock: TextIO | None = None

    def setup(self, worker: Worker) -> None:
        # Otherwise each worker would start a thread for every core of the machine.
        os.environ.setdefault("KILN_THREADS", str(worker.state.nthreads))
        devices = kiln.devices(self.backend or kiln.default_device())
        for place in itertools.count():
            lock = (Path(worker.local_directory).parent / f"kiln-place-{place}").open("a")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                continue
            self._lock = lock
            kiln.set_default_device(devices[place % len(devices)])
            return

    def teardown(self, worker: Worker) -> None:
        if self._lock is not None:
            self._lock.close()
