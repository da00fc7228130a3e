"""Kiln runs the plain code, as NumPy does."""

import itertools
from collections.abc import Sequence
from typing import Any

import kiln
from language_models import plain
from language_models.cases import Attention, Inputs, Product, Training
from language_models.library import Call, Trainer
from language_models.with_numpy import NumPy


def started(*arrays: Any) -> Sequence[Any]:
    kiln.eval(*arrays)
    return arrays


class Kiln(NumPy):
    np = kiln

    def to_device(self, array: Any, dtype: str) -> Any:
        return started(kiln.asarray(array).astype(getattr(kiln, dtype)))[0]

    def finish(self, arrays: Sequence[Any]) -> None:
        kiln.synchronize()

    def free_memory(self) -> None:
        kiln.free_cached_memory()

    def training(self, case: Training, weights: Inputs, tokens: Any) -> Trainer:
        means, squares = ({n: kiln.zeros_like(w) for n, w in weights.items()} for _ in range(2))
        steps = itertools.count(1)

        def attend(_layer: int, q: Any, k: Any, v: Any) -> Any:
            return plain.attention(kiln, q, k, v, is_causal=True)

        def loss(w: Inputs) -> Any:
            return plain.loss(kiln, case.model, w, tokens, getattr(kiln, self.dtype), attend)

        def step() -> Sequence[Any]:
            value, slopes = kiln.value_and_grad(loss)(weights)
            plain.adam(kiln, weights, means, squares, slopes, next(steps))
            return started(value, weights, means, squares)

        def peak_bytes() -> float:
            kiln.statistics(reset_peak=True)
            self.finish(step())
            return kiln.statistics()["peak_bytes"]

        return Trainer(step, lambda: (weights, means), peak_bytes)

    def product(self, case: Product, inputs: Inputs) -> Call:
        return lambda: started(plain.PRODUCTS[case.name](kiln, **inputs))

    def attention(self, case: Attention, inputs: Inputs) -> Call:
        if not case.has_backward:
            return lambda: started(plain.attention(kiln, **inputs, is_causal=case.is_causal))

        def total(q: Any, k: Any, v: Any) -> Any:
            result = plain.attention(kiln, q, k, v, case.is_causal)
            return kiln.sum(result * inputs["slope"]), result

        def call() -> Sequence[Any]:
            operands = inputs["q"], inputs["k"], inputs["v"]
            slopes, result = kiln.grad(total, argnums=(0, 1, 2), has_aux=True)(*operands)
            return started(result, *slopes)

        return call
