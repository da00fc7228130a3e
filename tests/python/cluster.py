"""Dask on real worker processes. It is slow, so only `./test --all` runs it."""

import logging
import os
import signal
import tempfile
import time
import unittest
import unittest.mock
from pathlib import Path

import dask.array as da
import numpy as np
from distributed import Client, Event, LocalCluster, wait

import kiln
from kiln.dask import DevicePerWorker
from support import assert_same, filled


class Cluster(unittest.TestCase):
    def start(self, workers, backend=None):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=folder,
            silence_logs=logging.CRITICAL,
        )
        client = self.enterContext(Client(self.enterContext(cluster)))
        client.register_plugin(DevicePerWorker(backend))
        return client

    def kill_one(self, client):
        """It waits for the replacement."""
        before = client.run(os.getpid)
        os.kill(min(before.values()), signal.SIGKILL)
        for _ in range(1200):
            now = set(client.scheduler_info()["workers"])
            if len(now) == len(before) and now != set(before):
                return
            time.sleep(0.1)
        self.fail("no worker took its place")

    def test_a_worker_dies_in_mid_run_and_the_answer_is_the_same(self):
        client = self.start(3)
        samples = filled("float64", (1200, 300), 0)
        x = da.from_array(samples, chunks=(100, 150)).map_blocks(kiln.asarray).persist()
        wait(x)
        self.assertTrue(all(client.has_what().values()))

        def covariance(x):
            centred = da.tanh(x) - da.tanh(x).mean(0)
            return centred.T @ centred / x.std()

        undisturbed = covariance(x).compute()
        assert_same(undisturbed, covariance(da.from_array(samples)).compute(), 100, 1000)

        def gate(block):
            assert isinstance(block, kiln.Array)
            Event("started").set()
            Event("killed").wait()
            return block

        running = client.compute(covariance(x.map_blocks(gate, meta=x._meta)))
        self.assertTrue(Event("started").wait(120))
        self.kill_one(client)
        self.assertFalse(running.done())
        Event("killed").set()
        assert_same(running.result(300), np.asarray(undisturbed), roundings=0)

    def test_each_worker_has_a_device_and_so_has_a_replacement(self):
        if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
            self.skipTest("PoCL, which can show two devices, is not installed")
        settings = {"POCL_DEVICES": "pthread pthread", "OCL_ICD_VENDORS": "pocl.icd"}
        self.enterContext(unittest.mock.patch.dict(os.environ, settings))
        client = self.start(2, "opencl")

        def devices():
            return sorted(client.run(lambda: str(kiln.default_device())).values())

        self.assertEqual(devices(), ["opencl:0", "opencl:1"])
        self.kill_one(client)
        self.assertEqual(devices(), ["opencl:0", "opencl:1"])
        x = da.arange(64, chunks=8).map_blocks(kiln.asarray).persist()
        self.assertEqual(int((x * x[::-1]).sum().compute()), sum(k * (63 - k) for k in range(64)))
