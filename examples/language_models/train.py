"""Trains a small transformer to predict the next byte of a text, and then lets it write.

Run again, it resumes from its checkpoint, and reaches the very bits of a run that never stopped.
"""

import argparse
import hashlib
import math
import sys
import time
from pathlib import Path
from pydoc_data.topics import topics

import kiln as np

Array = np.ndarray
Arrays = dict[str, Array]

BYTES, HEAD_SIZE = 256, 32
RATE, WARM_UP, BETAS = 3e-3, 100, (0.9, 0.95)


def initial_weights(layers: int, width: int, length: int) -> Arrays:
    shapes = {"embedding": (BYTES, width), "positions": (length, width)}
    for layer in range(layers):
        shapes |= {f"{layer}.qkv": (width, 3 * width), f"{layer}.merge": (width, width)}
        shapes |= {f"{layer}.up": (width, 4 * width), f"{layer}.down": (4 * width, width)}
    random = np.random.default_rng(0)
    return {key: 0.02 * random.standard_normal(shape, np.float32) for key, shape in shapes.items()}


def norm(x: Array) -> Array:
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + 1e-5)


def attend(qkv: Array) -> Array:
    batch, length, _ = qkv.shape
    q, k, v = qkv.reshape(batch, length, 3, -1, HEAD_SIZE).transpose(2, 0, 3, 1, 4)
    scores = np.where(np.tri(length, dtype=bool), q @ k.mT / math.sqrt(HEAD_SIZE), -np.inf)
    odds = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    mixed = odds / np.sum(odds, axis=-1, keepdims=True) @ v
    return mixed.swapaxes(1, 2).reshape(batch, length, -1)


def log_chances(w: Arrays, tokens: Array) -> Array:
    """Of each byte that could follow each token."""
    x = w["embedding"][tokens] + w["positions"][: tokens.shape[1]]
    for layer in range(sum(key.endswith(".qkv") for key in w)):
        x = x + attend(norm(x) @ w[f"{layer}.qkv"]) @ w[f"{layer}.merge"]
        x = x + np.maximum(norm(x) @ w[f"{layer}.up"], 0) ** 2 @ w[f"{layer}.down"]
    logits = norm(x) @ w["embedding"].T
    logits = logits - np.max(logits, axis=-1, keepdims=True)
    return logits - np.log(np.sum(np.exp(logits), axis=-1, keepdims=True))


def loss(w: Arrays, tokens: Array) -> Array:
    return -np.mean(np.take_along_axis(log_chances(w, tokens[:, :-1]), tokens[:, 1:, None], -1))


def batch_of(text: Array, step: int, batch: int, length: int) -> Array:
    """The step is the seed, so a checkpoint needs no generator's state."""
    starts = np.random.default_rng(step).integers(len(text) - length, size=batch)
    return text[starts[:, None] + np.arange(length + 1)].astype(np.int32)


def adam(state: dict[str, Arrays], gradients: Arrays, step: int) -> None:
    weights, means, squares = state["weights"], state["means"], state["squares"]
    rate = RATE * min(step / WARM_UP, math.sqrt(WARM_UP / step))
    for key, gradient in gradients.items():
        means[key] = BETAS[0] * means[key] + (1 - BETAS[0]) * gradient
        squares[key] = BETAS[1] * squares[key] + (1 - BETAS[1]) * gradient * gradient
        mean, square = means[key] / (1 - BETAS[0] ** step), squares[key] / (1 - BETAS[1] ** step)
        weights[key] = weights[key] - rate * mean / (np.sqrt(square) + 1e-8)
    np.eval(state)


def save(path: Path, state: dict[str, Arrays], settings: dict[str, str], step: int) -> None:
    """If the program is killed meanwhile, the last checkpoint stays whole."""
    arrays = {f"{part}/{key}": x for part in state for key, x in state[part].items()}
    np.save_safetensors(path, arrays, settings | {"step": str(step)})


def resume(path: Path, state: dict[str, Arrays], settings: dict[str, str]) -> int:
    arrays, saved = np.load_safetensors(path, return_metadata=True)
    for key, value in settings.items():
        if saved.get(key) != value:
            sys.exit(f"{path} was trained with {key} {saved.get(key)}, and not {value}")
    for part in state:
        state[part] = {key: arrays[f"{part}/{key}"] for key in state[part]}
    print(f"resuming after step {saved['step']}")
    return int(saved["step"])


def written(w: Arrays, start: list[int], count: int) -> str:
    random, tokens, length = np.random.default_rng(0), list(start), len(w["positions"])
    for _ in range(count):
        scores = log_chances(w, np.asarray([tokens[-length:]]))[0, -1]
        tokens.append(int(np.argmax(scores / 0.7 + random.gumbel(size=BYTES))))
    return bytes(tokens).decode(errors="replace")


def positive(digits: str) -> int:
    if int(digits) < 1:
        raise ValueError(digits)
    return int(digits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, help="default: Python's own help")
    parser.add_argument("--checkpoint", type=Path, default=Path("transformer.safetensors"))
    parser.add_argument("--steps", type=positive, default=600, help="with those of earlier runs")
    parser.add_argument("--every", type=positive, default=50, help="steps between checkpoints")
    parser.add_argument("--write", type=int, default=300, help="bytes to write at the end")
    sizes = {"layers": 2, "heads": 4, "length": 64, "batch": 16}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=positive, default=default)
    options = parser.parse_args()

    content = options.text.read_bytes() if options.text else "".join(topics.values()).encode()
    if len(content) <= options.length:
        sys.exit(f"the text has {len(content)} bytes, but needs more than {options.length}")
    text = np.frombuffer(content, np.uint8)
    settings = {name: str(getattr(options, name)) for name in sizes}
    settings["text"] = hashlib.sha256(content).hexdigest()
    state = {"weights": initial_weights(options.layers, options.heads * HEAD_SIZE, options.length)}
    for part in "means", "squares":
        state[part] = {key: np.zeros_like(x) for key, x in state["weights"].items()}
    done = resume(options.checkpoint, state, settings) if options.checkpoint.exists() else 0

    start = time.perf_counter()
    for step in range(done + 1, options.steps + 1):
        tokens = batch_of(text, step, options.batch, options.length)
        value, gradients = np.value_and_grad(loss)(state["weights"], tokens)
        adam(state, gradients, step)
        if step % options.every == 0 or step == options.steps:
            save(options.checkpoint, state, settings, step)
            seconds = time.perf_counter() - start
            print(f"step {step} of {options.steps}: loss {value:.4f}, {seconds:.1f} s", flush=True)
    print(written(state["weights"], list(content[:8]), options.write))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(str(error))
