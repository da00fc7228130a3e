"""What each library must do, and how a case becomes results to check and work to time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy

from language_models.cases import Attention, Case, Decoding, Inputs, Product, Training

SAMPLES = 20_000

Call = Callable[[], Sequence[Any]]
# From a token and its position, takes that many greedy steps, and gives the last logits. It reads
# each token, as a program must that prints them or looks for the end.
Generate = Callable[[int, int, int], Any]


@dataclass(frozen=True)
class Trainer:
    step: Call  # It gives the loss first.
    state: Callable[[], tuple[Inputs, Inputs]]  # The weights, and Adam's means.
    peak_bytes: Callable[[], float]


@dataclass(frozen=True)
class Work:
    results: list[Any]
    run: Callable[[], object]
    repeats: int = 1  # The calls or tokens in a run.
    peak_bytes: Callable[[], float] = lambda: math.nan


def stride(size: int) -> int:
    return 1 + size // SAMPLES // 6 * 6


class Library(ABC):
    def __init__(self, backend: str, dtype: str) -> None:
        self.backend, self.dtype, self.is_gpu = backend, dtype, backend == "cuda"

    @abstractmethod
    def to_device(self, array: Any, dtype: str) -> Any: ...

    @abstractmethod
    def to_host(self, array: Any) -> Any:
        """As a new f32 array."""

    @abstractmethod
    def finish(self, arrays: Sequence[Any]) -> None: ...

    @abstractmethod
    def training(self, case: Training, weights: Inputs, tokens: Any) -> Trainer: ...

    @abstractmethod
    def decoding(self, case: Decoding, w: Inputs) -> Generate: ...

    @abstractmethod
    def product(self, case: Product, inputs: Inputs) -> Call: ...

    @abstractmethod
    def attention(self, case: Attention, inputs: Inputs) -> Call:
        """The call gives the result, and then any gradients of q, k and v."""

    def free_memory(self) -> None:
        """Gives back what it has cached, for the other processes."""
        return

    def sample(self, array: Any) -> Any:
        return self.to_host(array.reshape(-1)[:: stride(math.prod(array.shape))])

    def upload(self, inputs: Inputs, floats: str) -> Inputs:
        return {
            name: self.to_device(each, floats if each.dtype.kind == "f" else each.dtype.name)
            for name, each in inputs.items()
        }

    def prepare(self, case: Case) -> Work:
        if isinstance(case, Training):
            return self._training_work(case)
        is_fp8 = case.name == "product_fp8" and self.dtype != "float32"
        inputs = self.upload(case.inputs(), "float8_e4m3fn" if is_fp8 else self.dtype)
        if isinstance(case, Decoding):
            generate = self.decoding(case, inputs)
            # Given tokens, since rounding would soon lead each library to a text of its own.
            results = [self.sample(generate(7 * n, case.cached + n, 1)) for n in range(3)]
            return Work(results, lambda: generate(0, case.cached, case.steps), case.steps)
        if isinstance(case, Product):
            call = self.product(case, inputs)
        else:
            call = self.attention(case, inputs)
        repeats = 10 if self.is_gpu else 1

        def run() -> None:
            for _ in range(repeats - 1):
                call()
            self.finish(call())

        return Work([self.sample(each) for each in call()], run, repeats)

    def _training_work(self, case: Training) -> Work:
        inputs = case.inputs()
        weights = self.upload(inputs, "float32")
        tokens = weights.pop("tokens")
        names = list(weights)
        before = numpy.concatenate([inputs[n].ravel()[:: stride(inputs[n].size)] for n in names])
        trainer = self.training(case, weights, tokens)
        loss = self.sample(trainer.step()[0])
        after, means = (
            numpy.concatenate([self.sample(each[n]) for n in names]) for each in trainer.state()
        )
        # Adam's first change is the gradient's sign, which rounding flips where that is small.
        results = [loss, means, (after - before) * means]
        self.finish(trainer.step())
        return Work(results, lambda: self.finish(trainer.step()), 1, trainer.peak_bytes)
