"""Threads, forks, dlclose and the end of the process (process.cpp)."""

import sys
import tempfile
import unittest

from support import BUILD, FLAGS, is_absent, run, working_backends

FORKED = "was started before this process was forked"
LONG_CALL = "forked while another thread was in a long call"
ENDING = "the process is ending"

# It closes the library while a thread that has used it is still alive, and opens it again.
REOPEN = """
import _ctypes, ctypes, sys
from concurrent.futures import ThreadPoolExecutor

def total(af):
    array, real = ctypes.c_void_p(), ctypes.c_double()
    af.af_range(ctypes.byref(array), 1, (ctypes.c_longlong * 1)(1 << 20), 0, 8)
    af.af_sum_all(ctypes.byref(real), ctypes.byref(ctypes.c_double()), array)
    return real.value == sum(range(1 << 20))

for turn in range(3):
    af = ctypes.CDLL(sys.argv[1])
    with ThreadPoolExecutor() as pool:
        print(total(af), pool.submit(total, af).result())
        _ctypes.dlclose(af._handle)
"""


def cases():
    """Each back end's settings, and for OpenCL on a CPU how little of the work it gets."""
    backends = working_backends()
    yield from (({"KILN_BACKEND": backend, "KILN_THREADS": "3"}, []) for backend in backends)
    yield {"KILN_BACKEND": "cpu", "KILN_CPU_COMPILER": "always"}, ["4"]
    if "opencl" not in backends and not FLAGS and not is_absent("opencl"):
        yield {"KILN_BACKEND": "opencl"}, ["3"]


class Process(unittest.TestCase):
    cases = tuple(cases())

    def outcomes(self, scene, settings, arguments):
        if "fork" in scene:  # A child has lost the other threads, and so whatever they own.
            settings = settings | {"ASAN_OPTIONS": "detect_leaks=0"}
        result = run("timeout", "300", BUILD / "bin/process", scene, *arguments, **settings)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return {line for line in result.stdout.splitlines() if "ArrayFire Exception" not in line}

    def play(self, scene, drivers_may_say=None, all_may_say=None, **more):
        for settings, arguments in self.cases:
            with self.subTest(scene=scene, **settings):
                outcomes = self.outcomes(scene, settings | more, arguments)
                self.assertTrue(outcomes)
                if drivers_may_say and settings["KILN_BACKEND"] != "cpu":
                    outcomes = {line for line in outcomes if drivers_may_say not in line}
                if all_may_say:
                    outcomes = {line for line in outcomes if all_may_say not in line}
                self.assertLessEqual(outcomes, {"right"})

    def test_threads_share_arrays(self):
        # With an empty cache, libraries are tried while the other threads work.
        with tempfile.TemporaryDirectory() as empty:
            self.play("threads", KILN_CACHE_DIR=empty)

    def test_a_fork_before_any_call_may_use_every_back_end(self):
        self.play("fork_first")

    def test_a_later_fork_has_the_cpu(self):
        self.play("fork_after_use", FORKED)
        self.play("fork_among_threads", FORKED, LONG_CALL)  # On a busy machine, any call is long.

    def test_a_fork_in_the_middle_of_a_long_call_is_refused(self):
        [outcome] = self.outcomes("fork_in_long_call", {"KILN_BACKEND": "cpu"}, [])
        self.assertIn(LONG_CALL, outcome)

    def test_exit_handlers_and_destructors(self):
        self.play("exit_first")
        with tempfile.TemporaryDirectory() as empty:
            self.play("exit_with_new_work", ENDING, KILN_CACHE_DIR=empty, POCL_CACHE_DIR=empty)
        self.play("exit_with_old_work", ENDING)

    def test_the_process_ends_while_threads_work(self):
        # A driver tears itself down, whatever other threads are doing in it.
        for settings, arguments in self.cases * 10:
            if settings["KILN_BACKEND"] == "cpu":
                outcomes = self.outcomes("exit_among_threads", settings, arguments)
                self.assertEqual(outcomes, {"right"})

    @unittest.skipIf(FLAGS, "Python is not built with the sanitizers")
    def test_dlclose(self):
        for settings, _ in self.cases:
            for library in ("libaf.so.3", "libafcpu.so.3"):
                result = run(sys.executable, "-c", REOPEN, BUILD / "lib" / library, **settings)
                self.assertEqual((result.returncode, result.stdout), (0, "True True\n" * 3))
