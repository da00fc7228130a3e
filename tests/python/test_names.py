"""Kiln has NumPy's names with NumPy's parameters, or else this file says why not."""

import contextlib
import inspect
import io
import unittest

import numpy as np

import kiln


def _with_reasons(names_by_reason):
    return {name: reason for reason, names in names_by_reason.items() for name in names.split()}


MISSING = _with_reasons(
    {
        "Kiln has no dates": """
            busday_count busday_offset busdaycalendar datetime64 datetime_as_string datetime_data
            is_busday isnat timedelta64
        """,
        "Kiln has no records": "recarray record",
        "no device has floats wider than 64 bits": "complex256 float128",
        "Array has no subclasses, and NumPy advises against matrix": "asmatrix bmat matrix",
        "it walks NumPy's own memory": "nested_iters",
        "it serves NumPy's own headers and tests": "get_include test",
    }
)
ON_HOST = _with_reasons(
    {
        "it reads or writes files, text or Python's objects": """
            frombuffer fromfile fromiter fromregex fromstring genfromtxt load loadtxt save savetxt
            savez savez_compressed
        """,
        "it prints": "array2string array_repr array_str",
        "it calls Python for each element": "frompyfunc vectorize",
    }
)

PLACES = {
    "": (kiln, np),
    "linalg.": (kiln.linalg, np.linalg),
    "fft.": (kiln.fft, np.fft),
    "random.": (kiln.random, np.random),
    "random.Generator.": (kiln.random.Generator, np.random.Generator),
    "ndarray.": (kiln.Array, np.ndarray),
}


def members():
    """Each public name, with Kiln's member and NumPy's. Of modules, only what can be called."""
    for prefix, (ours, theirs) in PLACES.items():
        for name in getattr(theirs, "__all__", dir(theirs)):
            member = getattr(theirs, name)
            if not name.startswith("_") and (callable(member) or isinstance(theirs, type)):
                yield prefix + name, getattr(ours, name, None), member


def own_functions():
    for name, ours, theirs in members():
        if callable(ours) and not isinstance(theirs, type):
            yield name, ours, theirs


class Names(unittest.TestCase):
    maxDiff = None

    def test_whatever_is_missing_has_a_reason(self):
        self.assertEqual({name for name, ours, _ in members() if ours is None}, set(MISSING))

    def test_nearly_all_functions_run_on_the_device(self):
        """The sweep in bench/functions calls each of them with KILN_STRICT=1."""
        names = {name for name, _, _ in own_functions() if "." not in name}
        self.assertLessEqual(set(ON_HOST), set(kiln.__all__))
        self.assertGreaterEqual(len(names), 365)
        self.assertGreaterEqual(len(names - set(ON_HOST)), 340)

    def test_the_package_describes_itself(self):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            kiln.show_runtime()
            kiln.info("linalg.solve")
            kiln.info(kiln.ones(3))
        self.assertRegex(output.getvalue(), r"(?s)\(default\).*solve\(a.*shape: \(3,\)")
        self.assertIn("backends", kiln.show_config("dicts"))

    def test_each_function_takes_numpys_parameters(self):
        wrong = {}
        for name, ours, theirs in own_functions():
            own = inspect.signature(ours)
            try:
                wanted = inspect.signature(theirs)
            except ValueError:
                continue
            if not takes(own, wanted):
                wrong[name] = list(own.parameters), list(wanted.parameters)
        self.assertEqual(wrong, {})


def takes(own, wanted):
    """Whether each parameter can be given as in NumPy, by position and by name, or be left out."""
    by_position = [p.name for p in own.parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    by_name = {p.name for p in own.parameters.values() if p.kind != p.POSITIONAL_ONLY}
    takes_more = any(p.kind == p.VAR_POSITIONAL for p in own.parameters.values())
    required = {p.name for p in own.parameters.values() if p.default is p.empty}
    for position, p in enumerate(wanted.parameters.values()):
        has_place = takes_more or position < len(by_position)
        is_taken = {
            p.POSITIONAL_ONLY: has_place,
            p.VAR_POSITIONAL: has_place,
            p.POSITIONAL_OR_KEYWORD: p.name in by_name and p.name in by_position[position:][:1],
            p.KEYWORD_ONLY: p.name in by_name,
            p.VAR_KEYWORD: True,
        }[p.kind]
        if not is_taken or (p.default is not p.empty and p.name in required):
            return False
    return True
