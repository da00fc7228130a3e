"""PyTorch's own layers, compiled and replayed as a CUDA graph. Uncompiled, it is the reference."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from language_models.cases import (
    BETAS,
    EPSILON,
    GROUP,
    RATE,
    Attention,
    Decoding,
    Inputs,
    Model,
    Product,
    Training,
)
from language_models.library import Call, Generate, Library, Trainer
from language_models.plain import Attend

F = torch.nn.functional


def logits(model: Model, w: Inputs, tokens: Any, positions: Any, attend: Attend) -> Any:
    def norm(name: str, x: Any) -> Any:
        if model.is_llama:
            return F.rms_norm(x, (model.width,), w[name], 1e-5)
        return F.layer_norm(x, (model.width,), w[name], w[f"{name}.bias"])

    def linear(name: str, x: Any) -> Any:
        scale, bias = w.get(f"{name}.scale"), w.get(f"{name}.bias")
        if scale is None:
            return F.linear(x, w[name], bias)
        y = F.linear(x, w[name].to(x.dtype)) * scale
        return y if bias is None else y + bias

    def rotated(x: Any) -> Any:
        (a, b), cos, sin = x.chunk(2, -1), w["cos"][positions], w["sin"][positions]
        return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)

    x = F.embedding(tokens, w["embedding"])
    if not model.is_llama:
        x = x + w["positions"][positions]
    for layer in range(model.layers):
        qkv = linear(f"{layer}.qkv", norm(f"{layer}.norm1", x)).unflatten(-1, (-1, model.head_size))
        parts = qkv.split([model.heads, model.key_heads, model.key_heads], 2)
        q, k, v = (each.transpose(1, 2) for each in parts)
        if model.is_llama:
            q, k = rotated(q), rotated(k)
        x = x + linear(f"{layer}.merge", attend(layer, q, k, v).transpose(1, 2).flatten(2))
        y = norm(f"{layer}.norm2", x)
        up = linear(f"{layer}.up", y)
        if model.is_llama:
            x = x + linear(f"{layer}.down", F.silu(linear(f"{layer}.gate", y)) * up)
        else:
            x = x + linear(f"{layer}.down", F.gelu(up, approximate="tanh"))
    return linear("head" if "head" in w else "embedding", norm("norm", x))


def vector_int4(x: Any, w: Any, scale: Any) -> Any:
    nibbles = torch.stack([w & 15, w >> 4], -1).reshape(len(w), -1, GROUP)
    return F.linear(x, ((nibbles.to(x.dtype) - 8) * scale[:, :, None]).flatten(1))


FUSED_PRODUCTS: dict[str, Callable[..., Any]] = {
    "vector_int8": lambda x, w, scale: F.linear(x, w.to(x.dtype)) * scale,
    "vector_int4": vector_int4,
    "product_gelu": lambda x, w, bias, residual: (
        residual + F.gelu(F.linear(x, w, bias), approximate="tanh")
    ),
}


class Replayed:
    """Runs work on fixed tensors as it is, and from the third call on as a CUDA graph."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.work, self.calls = work, 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self) -> Any:
        self.calls += 1
        if self.calls < 3:
            torch.cuda.synchronize()
            torch.cuda.reset_peak_memory_stats()
            with torch.cuda.stream(self.stream):
                self.result = self.work()
            torch.cuda.synchronize()
            self.peak_bytes = torch.cuda.max_memory_allocated()
            return self.result
        if self.calls == 3:
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.result = self.work()
        self.graph.replay()
        return self.result


class Torch(Library):
    def compiled(self, function: Callable[..., Any], is_tuned: bool = False) -> Any:
        """Tuning also makes a product with a vector a reduction, into which casts fuse."""
        options = {"coordinate_descent_tuning": is_tuned and self.is_gpu}
        return torch.compile(function, fullgraph=True, dynamic=False, options=options)

    def replayed(self, work: Callable[[], Any]) -> Callable[[], Any]:
        return Replayed(work) if self.is_gpu else work

    def to_device(self, array: Any, dtype: str) -> Any:
        return torch.from_numpy(array).to(self.backend).to(getattr(torch, dtype))

    def to_host(self, array: Any) -> Any:
        return array.detach().float().cpu().numpy().copy()

    def finish(self, arrays: Sequence[Any]) -> None:
        getattr(torch, self.backend).synchronize()

    def free_memory(self) -> None:
        torch.cuda.empty_cache()

    def training(self, case: Training, weights: Inputs, tokens: Any) -> Trainer:
        dtype = getattr(torch, self.dtype)
        given, wanted = tokens[:, :-1].long(), tokens[:, 1:].long().flatten()
        parameters = [each.requires_grad_() for each in weights.values()]
        adam = torch.optim.Adam(
            parameters, RATE, BETAS, EPSILON, fused=True, capturable=self.is_gpu
        )

        def attend(_layer: int, q: Any, k: Any, v: Any) -> Any:
            return F.scaled_dot_product_attention(q, k, v, is_causal=True)

        def loss() -> Any:
            w = {name: each.to(dtype) for name, each in weights.items()}
            scores = logits(case.model, w, given, slice(None), attend)
            return F.cross_entropy(scores.flatten(0, 1).float(), wanted)

        def update() -> Sequence[Any]:
            value = compiled()
            value.backward()
            adam.step()
            adam.zero_grad()
            return [value.detach()]

        def state() -> tuple[Inputs, Inputs]:
            return weights, {name: adam.state[each]["exp_avg"] for name, each in weights.items()}

        compiled, step = self.compiled(loss), self.replayed(update)
        return Trainer(step, state, lambda: getattr(step, "peak_bytes", math.nan))

    def decoding(self, case: Decoding, w: Inputs) -> Generate:
        token = torch.zeros((1, 1), dtype=torch.int64, device=self.backend)
        position = torch.zeros(1, dtype=torch.int64, device=self.backend)

        def attend(layer: int, q: Any, k: Any, v: Any) -> Any:
            keys, values = w[f"{layer}.keys"], w[f"{layer}.values"]
            keys[:, :, position] = k
            values[:, :, position] = v
            seen = torch.arange(keys.shape[2], device=q.device)[None] <= position
            return F.scaled_dot_product_attention(q, keys, values, seen, enable_gqa=True)

        def advance() -> Any:
            scores = logits(case.model, w, token, position, attend)
            token.copy_(scores.argmax(-1))
            position.add_(1)
            return scores

        step = self.replayed(self.compiled(advance, is_tuned=True))
        # Written out, attention with one query fuses with its neighbours on a GPU.
        methods = torch.nn.attention

        def generate(first: int, start: int, steps: int) -> Any:
            token.fill_(first)
            position.fill_(start)
            plainly = methods.sdpa_kernel(methods.SDPBackend.MATH)
            with torch.no_grad(), plainly if self.is_gpu else contextlib.nullcontext():
                for _ in range(steps):
                    scores = step()
                    token.item()
            return scores

        return generate

    def product(self, case: Product, inputs: Inputs) -> Call:
        if case.name in FUSED_PRODUCTS:
            compiled = self.compiled(FUSED_PRODUCTS[case.name], is_tuned=case.rows == 1)
            return lambda: [compiled(**inputs)]
        x, w = inputs["x"], inputs.get("w")
        if w is None:
            return lambda: [x + 1]
        if x.dtype == torch.int8:
            return lambda: [torch._int_mm(x, w.T)]
        if x.dtype == torch.float8_e4m3fn:
            one = torch.ones((), device=self.backend)
            return lambda: [torch._scaled_mm(x, w.T, one, one, out_dtype=torch.bfloat16)]
        return lambda: [F.linear(x, w)]

    def attend(self, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
        is_grouped = q.shape != k.shape
        return F.scaled_dot_product_attention(q, k, v, is_causal=is_causal, enable_gqa=is_grouped)

    def attention(self, case: Attention, inputs: Inputs) -> Call:
        qkv = [inputs[name].requires_grad_(case.has_backward) for name in "qkv"]

        def call() -> Sequence[Any]:
            result = self.attend(qkv[0], qkv[1], qkv[2], case.is_causal)
            slopes = torch.autograd.grad(result, qkv, inputs["slope"]) if case.has_backward else ()
            return result, *slopes

        return call


class Reference(Torch):
    def compiled(self, function: Callable[..., Any], is_tuned: bool = False) -> Any:
        return function

    def replayed(self, work: Callable[[], Any]) -> Callable[[], Any]:
        return work

    def product(self, case: Product, inputs: Inputs) -> Call:
        if case.name == "product_int8":
            inputs = {name: each.float() for name, each in inputs.items()}
        return super().product(case, inputs)

    def attend(self, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
        """With grouped heads in f32, PyTorch would store every score."""
        k, v = (each.repeat_interleave(q.shape[1] // k.shape[1], 1) for each in (k, v))
        return super().attend(q, k, v, is_causal)
