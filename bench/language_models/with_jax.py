"""JAX compiles each step whole, with its own attention, a static cache and donated buffers."""

import functools
import itertools
import sys
from collections.abc import Sequence
from typing import Any

import jax
import numpy

from everyday.models import softmax
from language_models import plain
from language_models.cases import Attention, Decoding, Inputs, Product, Training
from language_models.library import Call, Generate, Library, Trainer

jnp = jax.numpy


class Jax(Library):
    def to_device(self, array: Any, dtype: str) -> Any:
        return jnp.array(array).astype(getattr(jnp, dtype))

    def to_host(self, array: Any) -> Any:
        return numpy.asarray(array).astype("f4")

    def finish(self, arrays: Sequence[Any]) -> None:
        jax.block_until_ready(arrays)

    def training(self, case: Training, weights: Inputs, tokens: Any) -> Trainer:
        def update(method: str, state: list[Inputs], tokens: Any, count: Any) -> Any:
            def attend(_layer: int, *qkv: Any) -> Any:
                swapped = (each.swapaxes(1, 2) for each in qkv)
                mixed = jax.nn.dot_product_attention(
                    *swapped, is_causal=True, implementation=method
                )
                return mixed.swapaxes(1, 2)

            value, slopes = jax.value_and_grad(
                lambda w: plain.loss(jnp, case.model, w, tokens, self.dtype, attend)
            )(state[0])
            plain.adam(jnp, state[0], state[1], state[2], slopes, count)
            return value, state

        def compile_with(method: str) -> Any:
            function = jax.jit(functools.partial(update, method), donate_argnums=0)
            return function.lower(state, tokens, 1.0).compile()

        state = [weights, *(jax.tree.map(jnp.zeros_like, weights) for _ in range(2))]
        counts = itertools.count(1.0)
        try:
            compiled = compile_with("cudnn" if self.is_gpu else "xla")
        except (RuntimeError, NotImplementedError, ValueError) as error:
            print(f"JAX trains without cuDNN's attention: {error}", file=sys.stderr)
            compiled = compile_with("xla")

        def step() -> Sequence[Any]:
            value, state[:] = compiled(state, tokens, next(counts))
            return value, state

        def peak_bytes() -> float:
            """The allocator's own peak would count the tuner's scratch memory."""
            use = compiled.memory_analysis()
            fresh = use.output_size_in_bytes - use.alias_size_in_bytes
            return float(use.argument_size_in_bytes + fresh + use.temp_size_in_bytes)

        return Trainer(step, lambda: (state[0], state[1]), peak_bytes)

    def decoding(self, case: Decoding, w: Inputs) -> Generate:
        model = case.model
        caches = {name: w.pop(name) for name in list(w) if name.endswith(("keys", "values"))}

        def advance(w: Inputs, caches: Inputs, token: Any, position: Any) -> Any:
            def attend(layer: int, q: Any, k: Any, v: Any) -> Any:
                for name, new in (f"{layer}.keys", k), (f"{layer}.values", v):
                    caches[name] = jax.lax.dynamic_update_slice_in_dim(
                        caches[name], new, position, 2
                    )
                keys, values = caches[f"{layer}.keys"], caches[f"{layer}.values"]
                groups = q.reshape(1, model.key_heads, -1, model.head_size)
                scores = groups @ keys.swapaxes(-1, -2) * model.head_size**-0.5
                scores = jnp.where(jnp.arange(keys.shape[2]) <= position, scores, -jnp.inf)
                return (softmax(jnp, scores) @ values).reshape(q.shape)

            logits = plain.logits(jnp, model, w, token, position, attend)
            return logits, caches, jnp.argmax(logits, axis=-1), position + 1

        compiled = jax.jit(advance, donate_argnums=1)

        def generate(first: int, start: int, steps: int) -> Any:
            nonlocal caches
            token, position = jax.device_put((numpy.full((1, 1), first, "i4"), numpy.int32(start)))
            for _ in range(steps):
                logits, caches, token, position = compiled(w, caches, token, position)
                token.item()
            return logits

        return generate

    def product(self, case: Product, inputs: Inputs) -> Call:
        def product(**named: Any) -> Any:
            if wide := {"product_int8": jnp.int32, "product_fp8": jnp.bfloat16}.get(case.name):
                return jnp.matmul(named["x"], named["w"].T, preferred_element_type=wide)
            return plain.PRODUCTS[case.name](jnp, **named)

        compiled = jax.jit(product)
        return lambda: [compiled(**inputs)]

    def attention(self, case: Attention, inputs: Inputs) -> Call:
        """Only the CPU runs this, and there JAX has no fused attention."""

        def both(q: Any, k: Any, v: Any, slope: Any = None) -> Any:
            forward = functools.partial(plain.attention, jnp, is_causal=case.is_causal)
            result, backward = jax.vjp(forward, q, k, v)
            return [result] if slope is None else [result, *backward(slope)]

        return functools.partial(jax.jit(both), **inputs)
