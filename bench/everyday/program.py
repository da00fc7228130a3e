"""What the runner needs to know of a program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy

Arrays = Sequence[Any]
Generator = numpy.random.Generator


@dataclass(frozen=True)
class Program:
    """`step(np, *inputs)` gives results, which replace the first inputs of the next step."""

    step: Callable[..., Arrays]
    kind: Literal["everyday", "ocean", "stencils", "slices", "masks", "elements"]
    inputs: Callable[[Generator, int], Arrays]
    cpu_size: int
    gpu_size: int
    steps: int = 1
    counts: bool = False  # The step also takes its number, as `turn`.
    halves_on_gpu: bool = False
    flops: Callable[..., float] | None = None  # Roughly, of one step on these inputs.

    @property
    def name(self) -> str:
        return self.step.__name__

    @property
    def is_compiled(self) -> bool:
        """A tracing compiler would unroll the other kinds for minutes."""
        return self.kind in ("everyday", "ocean", "stencils")


def noise(*shapes: int | tuple[int, ...], rng: Generator, dtype: str = "f8") -> list[Any]:
    return [rng.standard_normal(shape, dtype) for shape in shapes]  # type: ignore[call-overload]
