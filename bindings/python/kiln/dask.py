"""Kiln's arrays as the chunks of dask.array. Importing this lets the two mix in one expression."""

import fcntl
import itertools
import os
import socket
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

import dask.array
from distributed import Worker, WorkerPlugin

import kiln

__all__ = ["DevicePerWorker"]

dask.array.register_chunk_type(kiln.Array)  # type: ignore[no-untyped-call]


class DevicePerWorker(WorkerPlugin):
    """A plugin that shares each host's devices among its workers, in turn.

    A worker takes its host's first free place, by locking a file in Dask's scratch folder. So one
    that replaces a dead worker gets that worker's device. Kiln also gets as many threads as the
    worker has, unless KILN_THREADS is set.

    Args:
        backend: Whose devices are shared. By default, the best back end of each worker.

    Example:
        >>> from distributed import Client
        >>> here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        >>> with Client(n_workers=1, processes=False, protocol="tcp", **here) as client:
        ...     _ = client.register_plugin(kiln.dask.DevicePerWorker("cpu"))
        ...     print(client.submit(kiln.default_device).result())
        cpu
    """

    name = "kiln-device-per-worker"
    idempotent = True

    def __init__(self, backend: str | None = None) -> None:
        self.backend = backend
        self._lock: TextIO | None = None

    def setup(self, worker: Worker) -> None:
        """Takes a place and its device. Dask calls it as a worker starts."""
        # Otherwise each worker would start a thread for every core of the machine.
        os.environ.setdefault("KILN_THREADS", str(worker.state.nthreads))
        devices = kiln.devices(self.backend or kiln.default_device())
        # Hosts may share the folder, on a network file system.
        folder, host = Path(worker.local_directory).parent, quote(socket.gethostname(), safe="")
        for place in itertools.count():
            lock = (folder / f"kiln-{host}-place-{place}").open("a")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                continue
            self._lock = lock
            kiln.set_default_device(devices[place % len(devices)])
            return

    def teardown(self, worker: Worker) -> None:
        """Frees the place. Dask calls it as a worker stops."""
        if self._lock is not None:
            self._lock.close()
