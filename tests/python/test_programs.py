"""Random programs with views, overlap and in-place updates run on Kiln and on NumPy, and agree.

Arithmetic is on inexact data, but only of kinds that IEEE 754 fixes, so the bits must match.
"""

import contextlib
import copy
import itertools
import math
import pickle
import random
import unittest

import numpy as np

import kiln
from support import EXAMPLES, filled

STATEMENTS = 30
LARGEST = 6000


class Writer:
    """Writes the next statement, given NumPy's variables so far."""

    def __init__(self, seed, variables):
        self.random = random.Random(seed)
        self.variables = variables
        self.names = (f"v{number}" for number in itertools.count())
        self.dtype = self.pick("float64", "float64", "float32", "int32", "complex128")
        # The engine looks for ways to spare large arrays a copy.
        self.sides = (2, 3, 48, 60) if seed % 5 == 0 else (1, 2, 3, 4, 4, 6)

    def pick(self, *choices):
        return self.random.choice(choices)

    def data(self, shape):
        return f"filled('{self.dtype}', {shape}, {self.random.randrange(99)})"

    def new(self):
        shape = tuple(self.pick(*self.sides) for _ in range(self.pick(0, 1, 2, 2, 2, 3, 3)))
        data = self.data(shape if math.prod(shape) <= LARGEST else shape[:2])
        return self.pick(
            f"xp.asarray({data})",
            f"xp.asarray({data}.T)",
            f"xp.asarray({data}) * 3",
            f"xp.ones({shape[:2]}, dtype='{self.dtype}')",
            f"shared({data})",
            f"shared({data}[..., None].repeat(2, -1)[..., 1].T)",
        )

    def piece(self, extent):
        ends = [self.pick("", "", self.random.randint(-extent, extent)) for _ in range(2)]
        return self.pick(":", "1:", ":-1", "::2", "::-1", f"{ends[0]}:{ends[1]}:{self.pick(1, -2)}")

    def position(self, extent):
        number = self.random.randrange(-extent, extent)
        return self.pick(
            f"{number}",
            f"{number}",
            f"xp.arange({extent})[{number}]",
            f"xp.asarray({self.data((extent,))}).real.argmax()",
            f"xp.asarray({number})",
        )

    def basic_key(self, shape):
        entries = []
        for extent in shape[: self.random.randint(0, len(shape)) or None]:
            entries += ["None"] * (self.random.random() < 0.08)
            is_one = extent > 0 and self.random.random() < 0.3
            entries.append(self.position(extent) if is_one else self.piece(extent))
        return ", ".join(entries + ["..."] * (self.random.random() < 0.2)) or "()"

    def key_with_arrays(self, name, shape):
        """It names no place twice."""
        if not shape or 0 in shape or self.random.random() < 0.35:
            return self.pick(f"{name}.real > 0.1", f"{name}.real < {name}.real.max()")
        axis = self.random.randrange(len(shape))
        places = self.random.sample(range(shape[axis]), self.random.randint(1, shape[axis]))
        entries = [self.piece(extent) for extent in shape]
        entries[axis] = self.pick(
            f"{places}",
            f"xp.asarray({places})",
            f"xp.asarray({places[:4]}).reshape(-1, {2 - len(places[:4]) % 2}).T",
            f"xp.arange({shape[axis]}) % 2 == 0",
        )
        if len(shape) > 1 and self.random.random() < 0.3:
            entries[axis - 1] = self.position(shape[axis - 1])
        return ", ".join(entries)

    def key(self, name, shape):
        is_basic = self.random.random() < 0.6
        return self.basic_key(shape) if is_basic else self.key_with_arrays(name, shape)

    def shape_like(self, x):
        factors = [f for n in x.shape for f in ((2, n // 2) if n % 2 == 0 and n > 2 else (n,))]
        merged = (math.prod(x.shape[:2]), *x.shape[2:])
        return self.pick(x.shape[::-1], x.size, tuple(factors[:5]), merged, (*x.shape, 1)[:5])

    def derived(self, name, x):
        order, letter = self.random.sample(range(x.ndim), x.ndim), self.pick(*"CFAK")
        axis = self.random.randrange(x.ndim) if x.ndim else None
        views = [
            *(f"{name}[{self.key(name, x.shape)}]" for _ in range(6)),
            *(f"{name}.reshape({self.shape_like(x)})" for _ in range(3)),
            f"{name}.reshape({self.shape_like(x)}, order='{letter}')",
            f"{name}.transpose({order})",
            f"{name}.T",
            f"{name}.T.reshape(-1)",
            f"{name}.ravel()",
            f"{name}.ravel('{letter}')",
            f"{name}.{self.pick('real', 'conj()', 'squeeze()', 'diagonal()')}",
            f"{name}.imag" if x.dtype.kind == "c" else name,
            f"xp.{self.pick('flip', 'asarray')}({name})",
            f"xp.broadcast_to({name}, {(2, *x.shape)[-4:]})",
            f"np.{self.pick('fliplr', 'flipud', 'rot90', 'atleast_2d', 'atleast_3d')}({name})",
            f"np.array_split({name}, 2, {axis})[{self.pick(0, 1)}]",
            f"np.einsum('{self.pick('ii...->i...', 'ij...->ji...', 'iji->ji')}', {name})",
            f"np.lib.stride_tricks.sliding_window_view({name}, 2, {axis})",
        ]
        copies = [
            f"{name}.{self.pick('copy', 'flatten')}('{letter}')",
            f"{self.pick('np.copy', 'copy.copy', 'xp.zeros_like', 'pickled')}({name})",
            f"{name}.astype({name}.dtype, copy={self.pick(True, False)})",
            f"{name} * 3",
            f"{name} + {self.operand(x.shape)}",
            f"xp.where({name}.real > 0, {name}, {self.operand(x.shape)})",
            f"{name}.real.{self.pick('max', 'min')}({self.pick(None, axis)})",
            f"({name}.real > 0).{self.pick('sum', 'cumsum')}({self.pick(None, axis)})",
            f"xp.roll({name}, 1, axis={axis})",
        ]
        return self.pick(*views, *copies)

    def operand(self, shape):
        """Other variables come first, since they may overlap the target."""
        fitting = [
            f"{name}{suffix}"
            for name, x in self.variables.items()
            for suffix, own in (("", x.shape), (".T", x.shape[::-1]))
            if own == shape[len(shape) - len(own) :]
        ]
        if fitting and self.random.random() < 0.6:
            return self.pick("{}", "{}", "xp.flip({})").format(self.pick(*fitting))
        return self.pick("2", "-3", f"xp.asarray({self.data(shape[self.pick(0, 0, 1) :])})")

    def update(self, name, x, evaluate):
        key = self.key(name, x.shape)
        part = evaluate(f"{name}[{key}]").shape
        operator = self.pick("+=", "-=")
        values, others = (
            f"({self.operand(shape)}){'' if x.dtype.kind == 'c' else '.real'}"
            for shape in (part, x.shape)
        )
        # NumPy does not allow for values that overlap the target of a mask.
        values += " * 1" * (".real >" in key or ".real <" in key)
        return self.pick(
            *[f"{name}[{key}] = {values}"] * 4,
            *[f"{name}[{key}] {operator} {values}"] * 3,
            *[f"{name} {operator} {others}"] * 3,
            f"{name} *= 3",
            f"{name}.fill(7)" if isinstance(x, np.ndarray) else f"{name} += 1",
            f"np.add({name}, {others}, {name})",
            f"np.subtract({name}, {others}, out={name}, where={name}.real > 0)",
            f"np.copyto({name}, {others}, where={name}.real < 1)" if x.flags.writeable else "pass",
            f"np.add.at({name}, [0, -1, 0], 1)" if x.flags.writeable else "pass",
            f"np.put({name}, [0, -1], 5)" if isinstance(x, np.ndarray) else "pass",
            f"np.fill_diagonal({name}, 4)",
        )

    def statement(self, evaluate):
        if not self.variables or self.random.random() < 0.06:
            return f"{next(self.names)} = {self.new()}"
        names = list(self.variables)
        name = self.pick(self.pick(*names), self.pick(*names[-3:]))
        x = self.variables[name]
        kind = self.pick(*["derive"] * 9, *["update"] * 7, "drop", "drop", "alias", "look", "lend")
        if kind == "derive":
            target = self.pick(name, next(self.names), next(self.names))
            return f"{target} = {self.derived(name, x)}"
        if kind == "update":
            return self.update(name, x, evaluate)
        others = {"drop": "del {}", "alias": next(self.names) + " = {}", "lend": "lend({})"}
        return others.get(kind, "evaluate({})").format(name)


def names_for(xp):
    loans = []

    def lend(x):
        """The last two stay exposed. A few views have no strides to lend."""
        if xp is kiln and x.device.backend != "opencl":
            with contextlib.suppress(ValueError):
                loans[:] = [*loans[-1:], x.__dlpack__(max_version=(1, 0))]

    def shared(x):
        is_on_host = kiln.default_device().backend == "cpu"
        return xp.from_dlpack(x) if is_on_host else xp.asarray(x, copy=True)

    return {
        **{"xp": xp, "np": np, "copy": copy, "filled": filled, "lend": lend, "shared": shared},
        "pickled": lambda x: pickle.loads(pickle.dumps(x)),
        "evaluate": kiln.eval if xp is kiln else id,
    }


def check(got, wanted):
    assert got.keys() == wanted.keys()
    for name, x in wanted.items():
        np.testing.assert_array_equal(np.asarray(got[name]), x, name, strict=True)
        np.testing.assert_array_equal(np.asarray(got[name].ravel("K")), x.ravel("K"), name)
        assert kiln._core.is_scalar(got[name]) == isinstance(x, np.generic), name
    for a, b in itertools.combinations(wanted, 2):
        assert np.shares_memory(got[a], got[b]) == np.shares_memory(wanted[a], wanted[b]), (a, b)


def run(seed, lines):
    got, wanted = {}, {}
    own, theirs = names_for(kiln), names_for(np)
    writer = Writer(seed, wanted)
    while len(lines) < STATEMENTS:
        line = None
        try:
            line = writer.statement(lambda text: eval(text, theirs, wanted))
            exec(line, theirs, wanted)
        except (ValueError, TypeError, IndexError) as error:
            if line is not None and "read-only" in str(error):
                lines.append(f"{line}  # It must be refused.")
                np.testing.assert_raises((ValueError, TypeError), exec, line, own, got)
            continue
        lines.append(line)
        exec(line, own, got)
        for name in [name for name, x in wanted.items() if not 0 < x.size <= LARGEST or x.ndim > 5]:
            del got[name], wanted[name]
    check(got, wanted)


class Programs(unittest.TestCase):
    def test_they_agree_with_numpy(self):
        for seed in range(4 * EXAMPLES):
            lines = []
            try:
                run(seed, lines)
            except Exception as error:
                error.add_note("\n".join([f"The program of seed {seed}:", *lines]))
                raise
