"""Long programs: what they keep in memory, and stopping them."""

import signal
import subprocess
import sys
import textwrap
import unittest

import numpy as np

import kiln

on_cpu = unittest.skipUnless(kiln.default_device().backend == "cpu", "The CPU is not in use")
PRELUDE = """
import resource, signal, time
import numpy as np, kiln

def mebibytes(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) >> 10
"""


def start(program):
    command = [sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(program)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def output_of(program):
    with start(program) as child:
        return child.stdout.read().strip()


class OneValue(unittest.TestCase):
    def test_a_sum_equals_itself(self):
        random = np.random.default_rng(0)
        for rows, length in [(10, 17), (10, 50), (1000, 33), (1000, 64)]:
            for dtype in ("float32", "float64"):
                x = kiln.asarray(random.random((rows, length)), dtype=dtype)
                self.assertTrue((x.sum(1) == x.sum(1).max()).any())
                totals = x.sum(1)
                self.assertEqual(float(kiln.sqrt(totals - totals.min()).min()), 0)
                self.assertIn(float(totals.max()), totals.tolist())

    def test_a_mean_of_random_numbers_stays_as_it_was(self):
        x = kiln.random.default_rng(0).standard_normal(300_000, "float32")
        self.assertEqual(len({float(x.mean()) for _ in range(5)}), 1)


class Products(unittest.TestCase):
    def test_those_that_run_in_slices_are_whole(self):
        random = np.random.default_rng(0)
        for batches, rows, columns in [((), 2100, 4099), ((), 4099, 2100), ((3,), 1700, 1700)]:
            a = random.random((*batches, rows, 2001), "float32")
            b = random.random((*batches, columns, 2001), "float32")
            probe = random.random(columns)
            product = np.asarray(kiln.asarray(a) @ kiln.asarray(b).mT)
            wanted = a @ (b.mT @ probe)[..., None]
            np.testing.assert_allclose(product @ probe, wanted[..., 0], rtol=1e-5)


class Memory(unittest.TestCase):
    def test_a_history_of_small_results_keeps_no_field(self):
        for keep in (lambda u: u[5], lambda u: u[:9].copy(), lambda u: (u * u).sum()):
            u, history = kiln.ones(1 << 19, dtype="float32"), []
            before = kiln.statistics(reset_peak=True)["bytes_in_use"]
            for _ in range(100):
                u = (u * 0.99).eval()
                history.append(keep(u))
            self.assertLess(kiln.statistics()["peak_bytes"] - before, 40 << 20)
            wanted = keep(np.full(1 << 19, 0.99**8))
            np.testing.assert_allclose(np.asarray(history[7]), wanted, rtol=1e-5)

    @on_cpu
    def test_a_failed_allocation_settles_what_is_pending(self):
        program = """
            def field(value):
                return kiln.full(40 << 20, value, dtype="uint8").eval()

            for _ in range(3):
                float((field(1)[: 10 << 20] + 1).sum())
            kiln.free_cached_memory()
            room = (mebibytes("VmSize") + 240) << 20
            resource.setrlimit(resource.RLIMIT_AS, (room, room))
            quarters = [field(value)[: 10 << 20] + 1 for value in range(12)]
            print([int(quarter[-1]) for quarter in quarters] == list(range(1, 13)))
        """
        self.assertEqual(output_of(program), "True")

    @on_cpu
    def test_the_process_limit_is_the_size_of_the_device(self):
        program = """
            resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
            try:
                kiln.zeros(4 << 30, dtype="uint8").eval()
            except MemoryError as error:
                print(error)
        """
        self.assertIn(f"of its {3 << 30}", output_of(program))

    @on_cpu
    def test_freed_memory_goes_back_to_the_system(self):
        program = """
            def fields(count, size):
                return [kiln.full(size << 20, 1, dtype="uint8").eval() for _ in range(count)]

            def is_back():
                return mebibytes("VmRSS") < start + 200

            fields(3, 20)
            start = mebibytes("VmRSS")
            many, last = fields(200, 2), np.ones(10_000)
            del many
            print(is_back())
            for _ in range(4):
                fields(1, 400)
            while not is_back():
                time.sleep(0.1)
        """
        self.assertEqual(output_of("signal.alarm(60)" + textwrap.dedent(program)), "True")


class Signals(unittest.TestCase):
    def interrupted(self, work, handler="signal.default_int_handler"):
        """On the CPU the work would take minutes. A GPU has to finish it, so it gets seconds."""
        program = f"""
            signal.signal(signal.SIGINT, {handler})
            signal.alarm(120)
            count = 12_000 if kiln.default_device().backend == "cpu" else 16_000
            z = kiln.linspace(0, 1, count, dtype="float32").eval()
            x = kiln.ones(count, dtype="float32").eval()
            endless = kiln.sin(z[:, None, None] * z[:, None] + z).max(axis=(1, 2))
            print(flush=True)
            try:
                {work}
            except (KeyboardInterrupt, SystemExit) as stop:
                print(type(stop).__name__, float(x.min()))
        """
        with start(program) as child:
            child.stdout.readline()
            with self.assertRaises(subprocess.TimeoutExpired):
                child.wait(0.5)
            child.send_signal(signal.SIGINT)
            return child.stdout.read().strip()

    def test_ctrl_c_stops_a_read_or_a_wait(self):
        for work in ("float(endless.sum())", "kiln.synchronize()"):
            self.assertEqual(self.interrupted(work), "KeyboardInterrupt 1.0")

    @on_cpu
    def test_an_interrupted_assignment_changes_nothing(self):
        self.assertEqual(self.interrupted("x[1:] = endless[1:]"), "KeyboardInterrupt 1.0")

    @on_cpu
    def test_a_product_stops_between_slices(self):
        work = "a = kiln.ones((10_000, 10_000), dtype='float32'); (a @ a).eval(); x += 1"
        self.assertEqual(self.interrupted(work), "KeyboardInterrupt 1.0")

    def test_another_handler_runs_and_may_use_kiln(self):
        handler = "lambda *_: exit(print(int((x + x)[0]), end=' '))"
        self.assertEqual(self.interrupted("endless.tolist()", handler), "2 SystemExit 1.0")
