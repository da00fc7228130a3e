"""Neural networks and statistics."""

from typing import Any

import numpy

from everyday.program import Arrays, Generator, Program, noise

WIDTH, HEADS, CACHED = 768, 12, 500


def softmax(np: Any, x: Any) -> Any:
    odds = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return odds / np.sum(odds, axis=-1, keepdims=True)


def normalised(np: Any, x: Any, gain: Any) -> Any:
    centred = x - np.mean(x, axis=-1, keepdims=True)
    return centred / np.sqrt(np.mean(centred**2, axis=-1, keepdims=True) + 1e-5) * gain


def gelu(np: Any, x: Any) -> Any:
    return 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def attention(np: Any, q: Any, k: Any, v: Any) -> Arrays:
    return (softmax(np, q @ k.swapaxes(-1, -2) * 0.125) @ v,)


def attention_inputs(rng: Generator, length: int) -> Arrays:
    return noise(*[(64 if length > 2000 else 4, length, 64)] * 3, rng=rng, dtype="f4")


def feed_forward(np: Any, x: Any, gain: Any, up: Any, bias: Any, down: Any) -> Arrays:
    return (x + gelu(np, normalised(np, x, gain) @ up + bias) @ down,)


def feed_forward_inputs(rng: Generator, rows: int) -> Arrays:
    width = 1024 if rows > 2000 else 384
    shapes = (rows, width), width, (width, 4 * width), 4 * width, (4 * width, width)
    x, gain, up, bias, down = noise(*shapes, rng=rng, dtype="f4")
    return x, gain, up / 32, bias, down / 64


def decode(np: Any, x: Any, *layers: Any, turn: int) -> Arrays:
    end = CACHED + turn + 1
    count = len(layers) // 8
    caches, weights = layers[: 2 * count], layers[2 * count :]
    for layer in range(count):
        keys, values = caches[2 * layer : 2 * layer + 2]
        gain, project, merge, up, bias, down = weights[6 * layer : 6 * layer + 6]
        parts = (normalised(np, x, gain) @ project).reshape(3, HEADS, 1, -1)
        keys[:, end - 1 : end] = parts[1]
        values[:, end - 1 : end] = parts[2]
        odds = softmax(np, parts[0] @ keys[:, :end].swapaxes(-1, -2) * 0.125)
        x = x + (odds @ values[:, :end]).reshape(1, WIDTH) @ merge
        x = x + gelu(np, normalised(np, x, gain) @ up + bias) @ down
    return x, *caches


def decode_inputs(rng: Generator, layers: int) -> Arrays:
    caches = [(HEADS, 1024, WIDTH // HEADS)] * 2
    wide = 4 * WIDTH
    weights = [(WIDTH,), (WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, wide), (wide,), (wide, WIDTH)]
    state = noise((1, WIDTH), *caches * layers, rng=rng, dtype="f4")
    matrices = noise(*weights * layers, rng=rng, dtype="f4")
    return state + [each / 40 if each.ndim == 2 else each for each in matrices]


def k_means(np: Any, centres: Any, points: Any, labels: Any) -> Arrays:
    distances = np.sum(centres**2, axis=1) - 2 * points @ centres.T
    members = np.where(np.argmin(distances, axis=1)[:, None] == labels, 1, labels * 0)
    return (members.T @ points / np.sum(members, axis=0)[:, None],)


def k_means_inputs(rng: Generator, count: int) -> Arrays:
    centres, spread = noise((21, 50), (count, 50), rng=rng, dtype="f4")
    points = 2 * centres[numpy.arange(count) % 21] + spread
    return points[:21].copy(), points, numpy.arange(21, dtype="f4")


def columns(np: Any, table: Any) -> Arrays:
    centred = table - np.mean(table, axis=0)
    scores = centred / np.sqrt(np.mean(centred**2, axis=0))
    totals = np.cumulative_sum(scores, axis=0)
    return (totals[30:] - totals[:-30],)


def decode_flops(_x: Any, *layers: Any) -> float:
    return float(sum(2 * each.size for each in layers if each.ndim == 2))


PROGRAMS = [
    Program(
        attention,
        "everyday",
        attention_inputs,
        1000,
        3000,
        halves_on_gpu=True,
        flops=lambda q, *_: 4 * q.size * q.shape[1],
    ),
    Program(
        feed_forward,
        "everyday",
        feed_forward_inputs,
        500,
        16000,
        halves_on_gpu=True,
        flops=lambda x, *_: 16 * x.size * x.shape[1],
    ),
    Program(decode, "everyday", decode_inputs, 4, 12, steps=4, counts=True, flops=decode_flops),
    Program(
        k_means,
        "everyday",
        k_means_inputs,
        50_001,
        1_000_001,
        steps=5,
        flops=lambda centres, points, _: 4 * len(centres) * points.size,
    ),
    Program(
        columns,
        "everyday",
        lambda rng, n: noise((n, 11), rng=rng),
        300_001,
        3_000_001,
        flops=lambda x: 7 * x.size,
    ),
]
