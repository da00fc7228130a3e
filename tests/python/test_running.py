"""Fusion, threads, the doctor and the stubs."""

import ast
import json
import os
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import kiln
from support import assert_same, filled, launches_of


def python(*arguments, **settings):
    command = [sys.executable, "-B", *arguments]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


class Fusion(unittest.TestCase):
    def setUp(self):
        self.x = kiln.asarray(filled("float32", (512, 256), 0))

    def test_a_softmax_is_one_kernel(self):
        def softmax(x):
            odds = kiln.exp(x - x.max(-1)[:, None])
            return odds / kiln.sum(odds, axis=-1, keepdims=True)

        self.assertEqual(launches_of(lambda: softmax(self.x)), 0)
        self.assertEqual(launches_of(lambda: softmax(self.x).eval()), 1)

    def test_work_after_a_reduction_shares_its_kernel(self):
        def standardised(x):
            spread = kiln.sqrt(kiln.sum(x * x, axis=1) / 256 + x.max(1))
            return x / spread[:, None]

        self.assertEqual(launches_of(lambda: standardised(self.x).eval()), 1)

    def test_views_and_updates_fuse(self):
        def step(u):
            inner = u[1:-1, 2:] + u[1:-1, :-2] + kiln.roll(u, 1, axis=0)[2:, 1:-1]
            inner *= 0.25
            inner[inner < 0] = 0
            kiln.eval(inner, inner + 1)

        self.assertEqual(launches_of(lambda: step(self.x)), 1)

    def test_a_product_reads_transposes_where_they_lie(self):
        self.assertEqual(launches_of(lambda: (self.x.T @ self.x).eval()), 1)

    def test_a_long_loop_compiles_little_and_keeps_little(self):
        before = kiln.statistics(reset_peak=True)
        x, wanted = self.x, np.asarray(self.x)
        for turn in range(600):
            x, wanted = (x * 0.5 + turn)[::-1], (wanted * 0.5 + turn)[::-1]
        assert_same(x, wanted)
        after = kiln.statistics()
        self.assertLess(after["compilations"] - before["compilations"], 8)
        self.assertLess(after["peak_bytes"] - before["bytes_in_use"], 4 * x.nbytes)


class Threads(unittest.TestCase):
    def test_others_run_while_one_waits(self):
        x = kiln.asarray(filled("float64", (400, 400), 0))
        waits = [lambda: float(kiln.sin(x).sum()), lambda: np.asarray(x + 1), lambda: x @ x]
        waits += [lambda: (x + 1).eval(), lambda: kiln.sort(x), lambda: x.__setitem__(0, 1)]
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        # The other thread then runs only if this one gives way.
        sys.setswitchinterval(1000)
        for wait in waits:
            go, ran = threading.Event(), []
            other = threading.Thread(target=lambda go=go, ran=ran: ran.append(go.wait()))
            other.start()
            go.set()
            for _ in range(100_000):
                if not ran:
                    wait()
            self.assertTrue(ran)
            other.join()

    def test_threads_share_an_array(self):
        x = kiln.zeros((8, 20_000))

        def work(row):
            for _ in range(25):
                x[row] += 1
                x.T[::2, row] += x[row, 1] * 0 + 1
                self.assertGreater(x.sum(), 0)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
        assert_same(x, np.tile([50.0, 25], (8, 10_000)))

    def test_exit_with_a_busy_thread_and_shared_memory(self):
        program = """if True:
            import threading, numpy, kiln
            x = kiln.from_dlpack(numpy.from_dlpack(kiln.ones(100_000, device="cpu")))
            started = threading.Event()
            def work():
                while True:
                    float(kiln.sin(x).sum())
                    started.set()
            threading.Thread(target=work, daemon=True).start()
            started.wait()
        """
        result = python("-c", program, KILN_BACKEND="cpu")
        self.assertEqual((result.returncode, result.stderr), (0, ""))


class Package(unittest.TestCase):
    def test_the_doctor(self):
        result = python(
            "-m", "kiln", "doctor", "--json", "--require", "cpu", OCL_ICD_VENDORS="/none"
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(report["kiln"], kiln.__version__)
        self.assertIn("CPU", [each["name"] for each in report["backends"] if each["works"]])
        result = python(
            "-m",
            "kiln",
            "doctor",
            "--require",
            "cuda",
            CUDA_VISIBLE_DEVICES="",
            OCL_ICD_VENDORS="/none",
        )
        self.assertEqual(result.returncode, 1)
        self.assertIn("CUDA: does not work", result.stdout)

    def test_a_strict_run_refuses_to_leave_work_to_numpy(self):
        program = "import kiln, numpy; numpy.where(kiln.ones(3), 'a', 'b')"
        result = python("-c", program, KILN_STRICT="1", KILN_BACKEND="cpu")
        self.assertIn("TypeError", result.stderr)

    def test_the_stubs_name_what_exists(self):
        def declared(body):
            names = {getattr(node, "name", None) for node in body} - {None}
            fields = {node.target.id for node in body if isinstance(node, ast.AnnAssign)}
            return names | {name for name in fields if not name.startswith("_")}

        def public(thing):
            return {name for name in vars(thing) if not name.startswith("_")}

        stubs = ast.parse(Path(kiln.__file__).with_name("_core.pyi").read_text()).body
        self.assertEqual(declared(stubs), public(kiln._core))
        for node in stubs:
            if isinstance(node, ast.ClassDef):
                kind = getattr(kiln._core, node.name)
                self.assertLessEqual(public(kind), declared(node.body))
                self.assertLessEqual(declared(node.body), set(vars(kind)))

    def test_arrays_stay_on_their_device_and_move_when_asked(self):
        others = [device for device in kiln.devices() if device.backend != "cpu"]
        if not others:
            self.skipTest("there is only the CPU")
        x = kiln.arange(6, dtype="float32", device=others[0])
        doubled = kiln.concat([x * 2, np.ones(1, "f4") + x[[0]]])
        self.assertEqual(doubled.device, others[0])
        assert_same(doubled.to_device("cpu"), np.float32([0, 2, 4, 6, 8, 10, 1]))
        self.assertIn(f"device='{others[0]}'", repr(doubled))
        with self.assertRaisesRegex(ValueError, f"{others[0]} and another on cpu"):
            x + kiln.ones(6, device="cpu")
