"""NumPy runs the plain code. It has no gradients, so attention's are written out."""

from collections.abc import Sequence
from typing import Any

import numpy

from language_models import plain
from language_models.cases import Attention, Decoding, Inputs, Product, Training
from language_models.library import Call, Generate, Library, Trainer


def attention_and_gradients(q: Any, k: Any, v: Any, slope: Any, is_causal: bool) -> list[Any]:
    shape, grouped = q.shape, (*k.shape[:2], -1, *k.shape[2:])
    q, slope, k, v = (each.reshape(grouped) for each in (q, slope, k, v))
    weights = plain.attention_weights(numpy, q, k, is_causal)
    result = weights @ v
    scores = slope @ v.mT
    scores -= numpy.sum(slope * result, axis=-1, keepdims=True)
    scores *= weights
    scale = shape[-1] ** -0.5
    of_k, of_v = (scores.mT @ q).sum(axis=2) * scale, (weights.mT @ slope).sum(axis=2)
    return [result.reshape(shape), (scores @ k * scale).reshape(shape), of_k, of_v]


class NumPy(Library):
    np: Any = numpy

    def to_device(self, array: Any, dtype: str) -> Any:
        return array

    def to_host(self, array: Any) -> Any:
        return numpy.array(array.astype("float32"))

    def finish(self, arrays: Sequence[Any]) -> None:
        return

    def training(self, case: Training, weights: Inputs, tokens: Any) -> Trainer:
        raise NotImplementedError(
            "NumPy has no gradients, so checking a training step needs PyTorch"
        )

    def decoding(self, case: Decoding, w: Inputs) -> Generate:
        np = self.np

        def generate(token: int, start: int, steps: int) -> Any:
            for position in range(start, start + steps):
                logits = plain.decode(np, case.model, w, np.asarray([[token]]), position)
                token = int(np.argmax(logits))
            return logits

        return generate

    def product(self, case: Product, inputs: Inputs) -> Call:
        if case.name == "product_int8":  # Its loop for integers is far slower than BLAS.
            return lambda: [inputs["x"].astype("f4") @ inputs["w"].astype("f4").T]
        return lambda: [plain.PRODUCTS[case.name](numpy, **inputs)]

    def attention(self, case: Attention, inputs: Inputs) -> Call:
        if case.has_backward:
            return lambda: attention_and_gradients(**inputs, is_causal=case.is_causal)
        return lambda: [plain.attention(numpy, **inputs, is_causal=case.is_causal)]
