"""Each library behind one interface. JAX and PyTorch are made to read as NumPy does."""

import functools
import operator
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy

from everyday.program import Arrays

Step = Callable[..., Arrays]


@dataclass(frozen=True)
class Library:
    bind: Callable[[Step], Step]  # Gives a program's step its `np`.
    to_device: Callable[[Any], Any]
    to_host: Callable[[Any], Any]
    finish: Callable[[Arrays], object]
    # The most bytes of arrays that the work holds at once, if the library tells.
    peak_of: Callable[[Callable[[], object]], int] | None = None


def eager(np: ModuleType) -> Callable[[Step], Step]:
    return lambda step: functools.partial(step, np)


def kiln_library(_backend: str) -> Library:
    import kiln

    def finish(results: Arrays) -> None:
        kiln.eval(*results)
        kiln.synchronize()

    def peak_of(work: Callable[[], object]) -> int:
        kiln.statistics(reset_peak=True)
        work()
        return kiln.statistics()["peak_bytes"]

    return Library(eager(kiln), kiln.asarray, numpy.array, finish, peak_of)


def numpy_library(_backend: str) -> Library:
    def peak_of(work: Callable[[], object]) -> int:
        tracemalloc.start()
        work()
        return tracemalloc.get_traced_memory()[1]

    return Library(eager(numpy), numpy.array, numpy.array, lambda _: None, peak_of)


def cupy_library(_backend: str) -> Library:
    import cupy

    def peak_of(work: Callable[[], object]) -> int:
        pool = cupy.cuda.MemoryPool()
        with cupy.cuda.using_allocator(pool.malloc):
            work()
        return int(pool.total_bytes())

    cupy.cumulative_sum = cupy.cumsum
    wait = cupy.cuda.runtime.deviceSynchronize
    return Library(eager(cupy), cupy.asarray, cupy.asnumpy, lambda _: wait(), peak_of)


class Mutable:
    """An array of JAX's to which a step can assign."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __getattr__(self, name: str) -> Any:
        return boxed(getattr(self.value, name))

    def __setitem__(self, key: Any, values: Any) -> None:
        self.value = self.value.at[unboxed(key)].set(unboxed(values))


def unboxed(thing: Any) -> Any:
    if type(thing) is tuple:
        return tuple(map(unboxed, thing))
    return thing.value if isinstance(thing, Mutable) else thing


def boxed(thing: Any) -> Any:
    if callable(thing):
        return lambda *arguments, **named: boxed(thing(*unboxed(arguments), **named))
    return Mutable(thing) if isinstance(thing, ModuleType) or hasattr(thing, "at") else thing


def jax_library(_backend: str) -> Library:
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "float32")
    for name in (
        "add",
        "sub",
        "mul",
        "truediv",
        "pow",
        "matmul",
        "lt",
        "gt",
        "eq",
        "neg",
        "getitem",
    ):
        function = boxed(getattr(operator, name))
        setattr(Mutable, f"__{name}__", function)
        setattr(Mutable, f"__r{name}__", lambda a, b, function=function: function(b, a))

    def bind(step: Step) -> Step:
        def pure(*inputs: Any, **turn: int) -> Any:
            return unboxed(tuple(step(Mutable(jax.numpy), *map(Mutable, inputs), **turn)))

        def first(*inputs: Any, **turn: int) -> Any:
            # So that it can update in place whatever a result replaces.
            if not compiled:
                results = jax.eval_shape(functools.partial(pure, **turn), *inputs)
                given = [n for n, each in enumerate(results) if each.shape == inputs[n].shape]
                compiled.append(jax.jit(pure, donate_argnums=given, static_argnames="turn"))
            return compiled[0](*inputs, **turn)

        compiled: list[Any] = []
        return first

    return Library(bind, jax.numpy.array, numpy.array, jax.block_until_ready)


def torch_library(backend: str) -> Library:
    import torch

    names = ModuleType("np")
    vars(names).update(vars(torch), __name__="np", max=torch.amax, cumulative_sum=torch.cumsum)
    return Library(
        lambda step: torch.compile(functools.partial(step, names), dynamic=False),
        lambda array: torch.tensor(array, device=backend),
        lambda tensor: tensor.cpu().numpy(),
        lambda _: getattr(torch, backend).synchronize(),
    )


LIBRARIES = {
    "kiln": kiln_library,
    "numpy": numpy_library,
    "cupy": cupy_library,
    "jax": jax_library,
    "torch": torch_library,
}
