"""Runs one piece of code on Kiln and on a reference, and compares what comes out."""

import importlib.util
import operator
import os
import re
import unittest
import warnings

import array_api_strict as strict
import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln

EXAMPLES = int(os.environ.get("KILN_TEST_EXAMPLES", "50"))
settings.register_profile(
    "kiln",
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("kiln")

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REAL_FLOATS = ["float32", "float64"]
COMPLEX = ["complex64", "complex128"]
FLOATS = REAL_FLOATS + COMPLEX
REALS = INTEGERS + REAL_FLOATS
NUMBERS = INTEGERS + FLOATS
ALL = ["bool", *NUMBERS]


def shapes(min_dims=0, max_dims=5, min_side=0, max_side=4):
    return hnp.array_shapes(
        min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=max_side
    )


def filled(dtype, shape, seed, is_tame=True):
    """Tame floats lie within 2 of 0, with many ties and zeros. Others include NaN and infinity.

    Nearly all use every bit, so sums round, and show the order in which they were taken.
    """
    random = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        ends = (max(limits.min, -5), 5) if is_tame else (limits.min, limits.max)
        return np.asarray(random.integers(*ends, shape, dtype, endpoint=True))
    levels = np.append(random.uniform(-2, 2, 16), 0)
    values = np.asarray(random.choice(levels, shape))
    if dtype.kind == "c":
        values = values + 1j * random.choice(levels, shape)
    elif not is_tame:
        odd = random.choice([np.nan, np.inf, -np.inf, -0.0], shape)
        values = np.where(random.random(shape) < 0.15, odd, values)
    return np.asarray(values, dtype)


def arrays(dtypes=ALL, shape=None, is_tame=True):
    shape = st.just(shape) if isinstance(shape, tuple) else shapes() if shape is None else shape
    return st.builds(filled, st.sampled_from(dtypes), shape, st.integers(0, 999), st.just(is_tame))


def axis_of(rank):
    return st.integers(-rank, rank - 1)


def axes_of(rank):
    return st.none() | hnp.valid_tuple_axes(rank) | (axis_of(rank) if rank else st.nothing())


def converted(xp, value):
    if isinstance(value, np.ndarray):
        return xp.asarray(value.copy())
    if isinstance(value, np.dtype):
        return value if xp is np else getattr(xp, value.name)
    if isinstance(value, list | tuple):
        return type(value)(converted(xp, item) for item in value)
    return value


def assert_same(got, wanted, roundings=8, scale=0):
    """Floats may be off by so many roundings of themselves, or of `scale`."""
    if isinstance(wanted, tuple | list):
        assert isinstance(got, tuple | list), type(got)
        assert getattr(got, "_fields", None) == getattr(wanted, "_fields", None)
        for part, wanted_part in zip(got, wanted, strict=True):
            assert_same(part, wanted_part, roundings, scale)
        return
    assert isinstance(got, kiln.Array), type(got)
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), (got, wanted)
    if got.dtype.kind in "fc":
        limits = np.finfo(got.dtype)
        share = roundings * float(limits.eps)
        floor = share * scale + roundings * float(limits.smallest_subnormal)
        np.testing.assert_allclose(got, wanted, rtol=share, atol=floor)
    else:
        np.testing.assert_array_equal(got, wanted)


def compare(work, *args, reference=strict, roundings=8, scale=0, **kwargs):
    """`work` is a function's name, or takes a namespace first."""

    def run(xp):
        given = converted(xp, args)
        options = {key: converted(xp, value) for key, value in kwargs.items()}
        if isinstance(work, str):
            return operator.attrgetter(work)(xp)(*given, **options)
        return work(xp, *given, **options)

    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        wanted = run(reference)
    got = run(kiln)
    assert_same(got, wanted, roundings, scale)
    return got, wanted


def launches_of(work):
    before = kiln.statistics()["launches"]
    work()
    return kiln.statistics()["launches"] - before


uses_host = unittest.skipIf(kiln._core.is_strict(), "it leaves work to NumPy")


def needs(name):
    """The package is in scripts/requirements.txt, or else serves only a machine with a GPU."""
    return unittest.skipUnless(importlib.util.find_spec(name), f"{name} is not installed")


def _assert_alike(got, wanted):
    if isinstance(wanted, np.ndarray | np.generic) and not isinstance(got, np.generic):
        assert_same(got, wanted, 64, 1)
    elif isinstance(wanted, tuple | list):
        for part, wanted_part in zip(got, wanted, strict=True):
            _assert_alike(part, wanted_part)
    else:
        assert type(got) is type(wanted) and got == wanted, (got, wanted)


def statements_in(text):
    return re.split(r"\s*[;\n]\s*", text.strip())


def same_statements(test, statements, **arrays):
    """Each must give, raise and write the same, whether `np` is Kiln or NumPy."""
    for statement in statements_in(statements):
        own, theirs = ({key: converted(xp, x) for key, x in arrays.items()} for xp in (kiln, np))
        types = {key: str(x.dtype) for key, x in arrays.items()}
        with test.subTest(statement, **types), warnings.catch_warnings(action="ignore"):
            try:
                wanted = eval(statement, {"np": np, **theirs})
            except Exception as error:
                kind = next(each for each in type(error).mro() if each.__module__ == "builtins")
                test.assertRaises(kind, eval, statement, {"np": kiln, **own})
            else:
                _assert_alike(eval(statement, {"np": kiln, **own}), wanted)
                _assert_alike(list(own.values()), list(theirs.values()))
