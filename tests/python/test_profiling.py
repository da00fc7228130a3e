"""kiln.profile and kiln.explain."""

import gc
import inspect
import json
import tempfile
import threading
import time
import unittest
import warnings
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

import kiln
from support import assert_same, filled, launches_of


def here():
    return inspect.currentframe().f_back.f_lineno


def rows(profile, *kinds):
    return [row for row in profile.activities if row.kind in kinds]


class Profiles(unittest.TestCase):
    def setUp(self):
        self.host = filled("float32", (301, 333), 0)
        self.x = kiln.asarray(self.host)

    def test_a_kernel_belongs_to_the_line_that_made_it_and_not_the_one_that_needed_it(self):
        with kiln.profile() as profile:
            y, first = kiln.sin(self.x), here()
            z, second = y * 2, here()
            result, third = np.asarray(z), here()
        assert_same(kiln.asarray(result), np.sin(self.host) * 2)
        (kernel,) = rows(profile, "kernel")
        self.assertEqual((kernel.file, kernel.line, kernel.calls), (__file__, second, 1))
        self.assertEqual((kernel.bytes, kernel.device), (2 * self.host.nbytes, self.x.device))
        self.assertGreater(kernel.roofline, 0)
        (download,) = rows(profile, "download")
        self.assertEqual((download.line, download.bytes), (third, self.host.nbytes))
        self.assertIn(f"test_profiling.py:{first}-{second}", str(profile))

    def test_a_call_that_waited_keeps_its_line(self):
        with kiln.profile() as profile:
            product, line = self.x @ self.x.T, here()
            product.eval()
        self.assertEqual({row.line for row in rows(profile, "kernel", "library")}, {line})

    def test_lines_inside_a_transformed_function_are_its_own(self):
        lines = []

        def loss(x):
            lines.append(here() + 1)
            kiln.eval(kiln.stop_gradient(x) * 3)
            return x.sum()

        with kiln.profile() as profile:
            kiln.grad(loss)(self.x)
        self.assertIn(lines[0], {row.line for row in rows(profile, "kernel")})

    def test_every_launch_is_counted_though_few_are_timed(self):
        x = kiln.asarray(self.host[:9, :311])
        with kiln.profile() as profile:
            before = kiln.statistics()["launches"]
            for _ in range(3000):
                float(x.sum())
            launches, line = kiln.statistics()["launches"] - before, here() - 1
        self.assertEqual(sum(row.calls for row in rows(profile, "kernel")), launches)
        self.assertEqual([(row.line, row.calls) for row in rows(profile, "read")], [(line, 3000)])
        self.assertIn(
            f"Line {line} of test_profiling.py reads a value and waits, 3,000 times", str(profile)
        )

    def test_a_call_that_runs_in_numpy_is_timed(self):
        def pause(row, out):
            time.sleep(0.02)
            out[:] = row

        with kiln.profile() as profile, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _, line = kiln.ndimage.generic_filter1d(self.x[:2], pause, 1), here()
        slow = [row for row in rows(profile, "fallback") if row.line == line]
        self.assertGreaterEqual(slow[0].seconds, 0.04)

    def test_the_trace_has_a_slice_for_each_kernel_of_each_thread(self):
        def work():
            for turn in range(3):
                (self.x + turn).eval()

        with kiln.profile() as profile:
            threads = [threading.Thread(target=work) for _ in range(2)]
            for thread in threads:
                thread.start()
                thread.join()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / 'a "trace" é.json'
            profile.save(path)
            events = json.loads(path.read_text())
            self.assertRaisesRegex(Exception, "missing", profile.save, Path(folder) / "missing/t")
        kernels = [event for event in events if event.get("cat") == "kernel"]
        self.assertEqual(len(kernels), 6)
        self.assertTrue(all(event["args"]["where"].startswith(__file__) for event in kernels))
        named = {(event["pid"], event["tid"]) for event in events if event["ph"] == "M"}
        self.assertLessEqual({(event["pid"], event["tid"]) for event in kernels}, named)

    def test_it_ends_with_an_exception_and_leaves_the_collector_as_it_was(self):
        self.addCleanup(gc.enable)
        gc.disable()
        with self.assertRaises(ZeroDivisionError), kiln.profile() as profile:
            (self.x + 1).eval()
            raise ZeroDivisionError
        (self.x + 2).eval()
        self.assertEqual([row.calls for row in rows(profile, "kernel")], [1])
        self.assertFalse(gc.isenabled())
        self.assertRaisesRegex(RuntimeError, "has not run", str, kiln.profile())


class Explanations(unittest.TestCase):
    def setUp(self):
        self.x = kiln.asarray(filled("float32", (512, 257), 0))

    def test_it_foretells_the_launches(self):
        x = self.x
        for work in (
            lambda: [(x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)],
            lambda: {"rows": x.sum(1), "all": (x * x).sum()},
            lambda: [kiln.where(x > 0, x, 0)[::2].T + 1, x.argmax(0)],
            lambda: [kiln.zeros((700, 3))],
        ):
            arrays = work()
            text = kiln.explain(arrays).text
            self.assertEqual(
                launches_of(lambda a=arrays: kiln.eval(a)), text.count("kernel "), text
            )

    def test_calls_that_wait_are_shown(self):
        text = kiln.explain(kiln.tanh((self.x * 2) @ self.x.T)).text
        self.assertRegex(text, r"(?s)float32\(512, 257\).*matmul\(.*tanh\(")

    def test_the_picture_shows_every_line_of_the_text(self):
        found = kiln.explain(kiln.exp(self.x) / kiln.exp(self.x).sum(0))
        picture = ElementTree.fromstring(found.svg)
        shown = " ".join(text.text for text in picture.findall("{*}text"))
        self.assertCountEqual(shown.split(), found.text.replace(":\n", " ").split())

    def test_numpys_array_is_refused(self):
        self.assertRaisesRegex(TypeError, "NumPy's", kiln.explain, np.ones(3))
