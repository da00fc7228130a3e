"""The programs as NumPy's users write them. Each takes the library as `np`."""

from collections.abc import Callable
from typing import Any

from everyday.models import gelu, softmax
from language_models.cases import BETAS, EPSILON, GROUP, RATE, Inputs, Model

# Takes the layer, and q, k and v as (batch, head, position, element).
Attend = Callable[[int, Any, Any, Any], Any]


def attention_weights(np: Any, q: Any, k: Any, is_causal: bool) -> Any:
    scores = q @ k.swapaxes(-1, -2) * q.shape[-1] ** -0.5
    if is_causal:
        scores = np.where(np.tril(np.ones(scores.shape[-2:], dtype=bool)), scores, -np.inf)
    return softmax(np, scores)


def attention(np: Any, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
    if (group := q.shape[1] // k.shape[1]) > 1:
        k, v = np.repeat(k, group, axis=1), np.repeat(v, group, axis=1)
    return attention_weights(np, q, k, is_causal) @ v


def norm(np: Any, model: Model, w: Inputs, name: str, x: Any) -> Any:
    wide = x.astype(np.float32)
    if not model.is_llama:
        wide = wide - np.mean(wide, axis=-1, keepdims=True)
    wide = wide / np.sqrt(np.mean(wide * wide, axis=-1, keepdims=True) + 1e-5)
    y = wide.astype(x.dtype) * w[name]
    return y if model.is_llama else y + w[f"{name}.bias"]


def linear(w: Inputs, name: str, x: Any) -> Any:
    scale, bias = w.get(f"{name}.scale"), w.get(f"{name}.bias")
    y = x @ w[name].T if scale is None else (x @ w[name].astype(x.dtype).T) * scale
    return y if bias is None else y + bias


def rotated(np: Any, x: Any, cos: Any, sin: Any) -> Any:
    half = x.shape[-1] // 2
    a, b = x[..., :half], x[..., half:]
    return np.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)


def logits(np: Any, model: Model, w: Inputs, tokens: Any, positions: Any, attend: Attend) -> Any:
    x = w["embedding"][tokens]
    if model.is_llama:
        cos, sin = w["cos"][positions], w["sin"][positions]
    else:
        x = x + w["positions"][positions]
    first_key, first_value = model.heads, model.heads + model.key_heads
    for layer in range(model.layers):
        qkv = linear(w, f"{layer}.qkv", norm(np, model, w, f"{layer}.norm1", x))
        qkv = qkv.reshape(*tokens.shape, -1, model.head_size).swapaxes(1, 2)
        q, k, v = qkv[:, :first_key], qkv[:, first_key:first_value], qkv[:, first_value:]
        if model.is_llama:
            q, k = rotated(np, q, cos, sin), rotated(np, k, cos, sin)
        x = x + linear(w, f"{layer}.merge", attend(layer, q, k, v).swapaxes(1, 2).reshape(x.shape))
        y = norm(np, model, w, f"{layer}.norm2", x)
        up = linear(w, f"{layer}.up", y)
        if model.is_llama:
            gate = linear(w, f"{layer}.gate", y)
            x = x + linear(w, f"{layer}.down", gate / (1 + np.exp(-gate)) * up)
        else:
            x = x + linear(w, f"{layer}.down", gelu(np, up))
    return linear(w, "head" if "head" in w else "embedding", norm(np, model, w, "norm", x))


def decode(np: Any, model: Model, w: Inputs, token: Any, position: int) -> Any:
    """Writes to the caches, which are in `w`."""
    end = position + 1

    def attend(layer: int, q: Any, k: Any, v: Any) -> Any:
        keys, values = w[f"{layer}.keys"], w[f"{layer}.values"]
        keys[:, :, position:end] = k
        values[:, :, position:end] = v
        groups = q.reshape(1, model.key_heads, -1, model.head_size)
        mixed = attention(np, groups, keys[:, :, :end], values[:, :, :end], is_causal=False)
        return mixed.reshape(q.shape)

    return logits(np, model, w, token, slice(position, end), attend)


def loss(np: Any, model: Model, weights: Inputs, tokens: Any, dtype: Any, attend: Attend) -> Any:
    w = {name: each.astype(dtype) for name, each in weights.items()}
    scores = logits(np, model, w, tokens[:, :-1], slice(None), attend).astype(np.float32)
    scores = scores - np.max(scores, axis=-1, keepdims=True)
    chosen = np.take_along_axis(scores, tokens[:, 1:, None], axis=-1)
    return np.mean(np.log(np.sum(np.exp(scores), axis=-1, keepdims=True)) - chosen)


def adam(np: Any, w: Inputs, means: Inputs, squares: Inputs, slopes: Inputs, step: Any) -> None:
    for name, slope in slopes.items():
        means[name] = BETAS[0] * means[name] + (1 - BETAS[0]) * slope
        squares[name] = BETAS[1] * squares[name] + (1 - BETAS[1]) * slope * slope
        mean, square = means[name] / (1 - BETAS[0] ** step), squares[name] / (1 - BETAS[1] ** step)
        w[name] = w[name] - RATE * mean / (np.sqrt(square) + EPSILON)


def vector_int4(np: Any, x: Any, w: Any, scale: Any) -> Any:
    nibbles = np.stack([w & 15, w >> 4], axis=-1).reshape(len(w), -1, GROUP)
    return x @ ((nibbles.astype(x.dtype) - 8) * scale[:, :, None]).reshape(len(w), -1).T


PRODUCTS: dict[str, Callable[..., Any]] = {
    "copy": lambda np, x: x + 1,
    "vector": lambda np, x, w: x @ w.T,
    "vector_int8": lambda np, x, w, scale: x @ (w.astype(x.dtype) * scale[:, None]).T,
    "vector_int4": vector_int4,
    "product": lambda np, x, w: x @ w.T,
    "product_int8": lambda np, x, w: np.matmul(x, w.T, dtype=np.int32),
    "product_fp8": lambda np, x, w: np.matmul(x, w.T, dtype=np.bfloat16),
    "product_gelu": lambda np, x, w, bias, residual: residual + gelu(np, x @ w.T + bias),
}
