"""The Dask and MPI examples on three hosts, of which one is then lost. It needs root."""

import re
import runpy
import signal
import sys
import time
import unittest

import numpy as np

from mpi_references import heated_plate, spirals_loss_and_accuracy
from network import ADDRESSES, SUBNET, Network, wait_until
from support import BUILD, ONE_MACHINE, ROOT

# So that the hosts are removed then too.
signal.signal(signal.SIGTERM, signal.default_int_handler)

KILN = {"KILN_BACKEND": "cpu"}
# The manual quotes these.
MPIRUN = "mpirun --host host0,host1:2,host2 -x KILN_MPI_TIMEOUT"
KEEPALIVES = """
    --mca oob_tcp_keepalive_time 10 --mca oob_tcp_keepalive_intvl 5 --mca oob_tcp_keepalive_probes 4
"""
SCHEDULER = "dask scheduler --host host0"
WORKER = "dask worker tcp://host0:8786 --host {host} --nthreads 1"
FIT = "python examples/dask/logistic.py tcp://host0:8786"


class Mpi(unittest.TestCase):
    def mpirun(self, network, program, *arguments, timeout=300, options=""):
        """Two ranks share a host, so that messages go both through memory and over TCP."""
        passed = KILN | {"KILN_MPI_TIMEOUT": timeout}
        settings = ONE_MACHINE | {
            "OMPI_MCA_plm_rsh_agent": " ".join(network.shell()),
            "OMPI_MCA_btl": "self,vader,tcp",
            "OMPI_MCA_btl_tcp_if_include": SUBNET,
            "OMPI_MCA_oob_tcp_if_include": SUBNET,
        }
        command = *MPIRUN.split(), "-x", "KILN_BACKEND", *options.split(), BUILD / "bin" / program
        return network.start("host0", *command, *arguments, **settings, **passed)

    def succeed(self, network, program, *arguments):
        job = self.mpirun(network, program, *arguments)
        self.assertEqual(job.status(), 0, job.output())
        self.assertIn("4 ranks", job.output())
        return job.output()

    def test_collectives(self):
        with Network() as network:
            self.assertIn(" 0 failures", self.succeed(network, "mpi_collectives"))

    def test_heat_matches_numpy(self):
        side, steps = 515, 200
        with Network() as network:
            self.succeed(network, "mpi_heat", side, steps, "plate.npy")
            plate = np.load(network.folder / "plate.npy")
            self.assertGreater(network.bytes_sent("host2"), plate.nbytes / 4 + steps * side * 4)
        np.testing.assert_allclose(plate, heated_plate(side, steps), rtol=1e-5)

    def test_training_matches_one_process_and_numpy(self):
        points, steps = 1001, 200
        with Network() as network:
            report = self.succeed(network, "mpi_training", points, steps, "four.npy")
            program = BUILD / "bin/mpi_training", points, steps, "one.npy"
            alone = network.start("host0", "mpirun", "-n", 1, *program, **ONE_MACHINE, **KILN)
            self.assertEqual(alone.status(), 0, alone.output())
            one, four = (np.load(network.folder / name) for name in ("one.npy", "four.npy"))
        np.testing.assert_allclose(four, one, atol=1e-4)
        loss, accuracy = spirals_loss_and_accuracy(four, points)
        self.assertAlmostEqual(float(re.search(r"loss ([\d.]+)", report)[1]), loss, 4)
        self.assertGreater(accuracy, 0.99)

    def lose(self, network, host, program, size, timeout, options=""):
        """Cuts it off once it is busy. Every rank must then end in time, with no result."""
        job = self.mpirun(
            network, program, size, 10**9, "out.npy", timeout=timeout, options=options
        )
        wait_until(lambda: network.bytes_sent(host) > 2**21, 180, job.output)

        def ranks():
            return [
                name for each in ADDRESSES for name in network.programs(each) if name == program
            ]

        self.assertEqual(len(ranks()), 4)
        network.cut(host)
        start = time.monotonic()
        wait_until(lambda: not ranks(), timeout + 15, lambda: f"the end of {job.output()}")
        print(f"\nthe last rank ended {time.monotonic() - start:.0f} s after {host} was cut off")
        self.assertNotIn("ms a step", job.output())
        self.assertFalse((network.folder / "out.npy").exists())
        return job

    def test_ranks_say_what_they_wait_for_and_end_when_a_host_is_lost(self):
        for host, program, function in (
            ("host2", "mpi_heat", "exchange_halos"),
            ("host1", "mpi_training", "all_reduce"),
        ):
            with self.subTest(program), Network() as network:
                job = self.lose(network, host, program, 515, timeout=10)
                job.wait_for(f"gave up after 10 s in {function}", 15)
                self.assertIn(f"kiln: rank 0 on host0 has waited 1 s in {function}", job.output())

    def test_mpirun_ends_too_with_short_keepalives(self):
        with Network() as network:
            job = self.lose(network, "host2", "mpi_heat", 515, timeout=40, options=KEEPALIVES)
            self.assertNotEqual(job.status(5), 0)
            self.assertIn("on node host2", job.output())


class Dask(unittest.TestCase):
    EXAMPLE = ROOT / FIT.split()[1]
    ADDRESS = FIT.split()[2]
    ROWS, STEPS = 120_000, 40

    def python(self, network, host, *arguments, **settings):
        settings = KILN | {"PYTHONPATH": BUILD / "python"} | settings
        return network.start(host, sys.executable, "-B", *arguments, **settings)

    def start_scheduler(self, network):
        scheduler = self.python(network, "host0", "-m", *SCHEDULER.split())
        scheduler.wait_for("Scheduler at")
        return scheduler

    def start_worker(self, network, host, **settings):
        """All share their scratch folder, as on a network file system."""
        command = "-m", *WORKER.format(host=host).split()
        options = "--local-directory", network.folder
        self.python(network, host, *command, *options, **settings).wait_for("Registered to")

    def start_example(self, network):
        size = "--rows", self.ROWS, "--steps", self.STEPS
        return self.python(network, "host0", self.EXAMPLE, self.ADDRESS, *size, "--output", "w")

    def results(self, network, job):
        self.assertEqual(job.status(), 0, job.output())
        losses = [float(loss) for loss in re.findall(r"loss (\S+)", job.output())]
        return losses, np.load(network.folder / "w.npy")

    def reference(self):
        table = runpy.run_path(self.EXAMPLE)["table"](self.ROWS).compute(scheduler="sync")
        features, labels = table[:, :-1], table[:, -1]
        losses, weights = [], np.zeros(features.shape[1])
        for _ in range(self.STEPS):
            chances = 1 / (1 + np.exp(-features @ weights))
            losses.append(-np.log(np.where(labels, chances, 1 - chances)).mean())
            weights -= 2 * (chances - labels) @ features / self.ROWS
        return losses, weights

    def test_the_fit_matches_numpy_and_keeps_its_bits_when_a_host_is_lost(self):
        with Network() as network:
            scheduler = self.start_scheduler(network)
            for host in ADDRESSES:
                self.start_worker(network, host)
            undisturbed = self.results(network, self.start_example(network))
            (network.folder / "w.npy").unlink()

            job = self.start_example(network)
            job.wait_for("step 3:")
            network.cut("host2")
            start = time.monotonic()
            self.assertNotIn(f"step {self.STEPS - 2}:", job.output())
            scheduler.wait_for("caused the cluster to lose already computed")
            print(f"\nthe scheduler dropped host2 after {time.monotonic() - start:.0f} s")
            disturbed = self.results(network, job)
            print(f"the fit ended after {time.monotonic() - start:.0f} s")
        for got, again, wanted in zip(undisturbed, disturbed, self.reference(), strict=True):
            np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-9)
            np.testing.assert_array_equal(again, got)

    def test_each_host_deals_out_its_own_devices(self):
        devices = {"POCL_DEVICES": "pthread pthread", "OCL_ICD_VENDORS": "pocl.icd"}
        program = f"""if True:
            import distributed, kiln.dask, socket
            client = distributed.Client("{self.ADDRESS}")
            client.register_plugin(kiln.dask.DevicePerWorker("opencl"))
            print("registered", flush=True)
            client.wait_for_workers(4)
            ask = lambda: socket.gethostname() + " " + str(kiln.default_device())
            print(sorted(client.run(ask).values()))
        """
        with Network() as network:
            self.start_scheduler(network)
            job = self.python(network, "host0", "-c", program)
            job.wait_for("registered")
            for host in "host1", "host2", "host1", "host2":
                self.start_worker(network, host, **devices)
            self.assertEqual(job.status(), 0, job.output())
            wanted = [f"host{host} opencl:{index}" for host in (1, 2) for index in (0, 1)]
            self.assertIn(str(wanted), job.output())
