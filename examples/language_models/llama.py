"""Answers a question with a Llama-style model, by the likeliest tokens and with a cache.

Beside Kiln it needs: pip install -r examples/language_models/requirements.txt
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import tokenizers
from jinja2.sandbox import SandboxedEnvironment

import kiln as np

Array = np.ndarray


def rotated(x: Array, cos: Array, sin: Array) -> Array:
    a, b = np.split(x, 2, axis=-1)
    return np.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)


class Llama:
    """Its caches have room for `length` tokens."""

    def __init__(self, folder: Path, config: Any, length: int, dtype: Any, int8: bool) -> None:
        self.dtype, self.epsilon = dtype, config["rms_norm_eps"]
        self.weights: dict[str, Array] = {}
        self.scales: dict[str, Array] = {}
        for file in sorted(folder.glob("model*.safetensors")) or [folder / "model.safetensors"]:
            print(f"Loading {file}", file=sys.stderr)
            for key in np.list_safetensors(file):
                name = key.removeprefix("model.").removesuffix(".weight")
                self.keep(name, np.load_safetensors(file, [key])[key], int8)

        heads = config["num_attention_heads"]
        size = config.get("head_dim") or config["hidden_size"] // heads
        shape = config.get("num_key_value_heads", heads), length, size
        layers = range(config["num_hidden_layers"])
        self.caches = [(np.zeros(shape, dtype), np.zeros(shape, dtype)) for _ in layers]
        theta = config.get("rope_parameters", config).get("rope_theta", 1e4)
        speeds = theta ** (-np.arange(0, size, 2, dtype=np.float32) / size)
        angles = np.outer(np.arange(length, dtype=np.float32), speeds)
        self.cos, self.sin = np.cos(angles).astype(dtype), np.sin(angles).astype(dtype)
        np.eval(self.cos, self.sin)

    def keep(self, name: str, weight: Array, int8: bool) -> None:
        if int8 and weight.ndim == 2:  # Each row has a scale of its own.
            wide = weight.astype(np.float32)
            scale = np.maximum(np.max(np.abs(wide), axis=1) / 127, 1e-30)
            self.weights[name] = np.round(wide / scale[:, None]).astype(np.int8)
            self.scales[name] = scale.astype(self.dtype)
        else:
            self.weights[name] = weight.astype(self.dtype)
        np.eval(self.weights[name], self.scales.get(name))

    def linear(self, name: str, x: Array) -> Array:
        if name in self.scales:
            return x @ self.weights[name].astype(x.dtype).T * self.scales[name]
        return x @ self.weights[name].T

    def norm(self, name: str, x: Array) -> Array:
        wide = x.astype(np.float32)
        wide = wide / np.sqrt(np.mean(wide * wide, axis=-1, keepdims=True) + self.epsilon)
        return wide.astype(x.dtype) * self.weights[name]

    def attend(self, layer: int, x: Array, start: int) -> Array:
        name, count, end = f"layers.{layer}.self_attn", len(x), start + len(x)
        keys, values = self.caches[layer]
        key_heads, _, size = keys.shape
        q, k, v = (
            self.linear(f"{name}.{part}_proj", x).reshape(count, -1, size).swapaxes(0, 1)
            for part in "qkv"
        )
        cos, sin = self.cos[start:end], self.sin[start:end]
        keys[:, start:end] = rotated(k, cos, sin)
        values[:, start:end] = v
        # A group of heads shares its keys and values.
        q = rotated(q, cos, sin).reshape(key_heads, -1, count, size)
        scores = q @ keys[:, None, :end].mT * size**-0.5
        if count > 1:
            scores = np.where(np.arange(end) <= np.arange(start, end)[:, None], scores, -np.inf)
        odds = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
        mixed = odds / np.sum(odds, axis=-1, keepdims=True) @ values[:, None, :end]
        return self.linear(f"{name}.o_proj", mixed.transpose(2, 0, 1, 3).reshape(count, -1))

    def logits(self, tokens: Array, start: int) -> Array:
        """Takes the tokens from position `start` on, and scores each that could come next."""
        x = self.weights["embed_tokens"][tokens].astype(self.dtype)
        if self.scales:
            x = x * self.scales["embed_tokens"][tokens, None]
        for layer in range(len(self.caches)):
            name = f"layers.{layer}"
            x = x + self.attend(layer, self.norm(f"{name}.input_layernorm", x), start)
            y = self.norm(f"{name}.post_attention_layernorm", x)
            gate, up = (self.linear(f"{name}.mlp.{part}_proj", y) for part in ("gate", "up"))
            x = x + self.linear(f"{name}.mlp.down_proj", gate / (1 + np.exp(-gate)) * up)
        head = "lm_head" if "lm_head" in self.weights else "embed_tokens"
        return self.linear(head, self.norm("norm", x[-1]))

    def generate(self, tokens: list[int], most: int, stops: list[int]) -> Iterator[int]:
        start = 0
        for _ in range(most):
            token = int(np.argmax(self.logits(np.asarray(tokens), start)))
            if token in stops:
                return
            yield token
            tokens, start = [token], start + len(tokens)


def encoded(folder: Path, tokenizer: Any, prompt: str, is_raw: bool) -> list[int]:
    """As a user's turn in a chat, if the model has a template for that."""
    file = folder / "tokenizer_config.json"
    settings = json.loads(file.read_bytes()) if file.exists() else {}
    if (file := folder / "chat_template.jinja").exists():
        settings["chat_template"] = file.read_text("utf-8")
    if is_chat := "chat_template" in settings and not is_raw:
        jinja = SandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        chat = {"messages": [{"role": "user", "content": prompt}], "add_generation_prompt": True}
        prompt = jinja.from_string(settings["chat_template"]).render(settings | chat)
    return list(tokenizer.encode(prompt, add_special_tokens=not is_chat).ids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="What is a kiln used for?")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="or a folder"
    )
    parser.add_argument("--tokens", type=int, default=100, help="the most to generate")
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--int8", action="store_true", help="keep the matrices in 8 bits")
    parser.add_argument("--raw", action="store_true", help="continue the prompt, and do not chat")
    options = parser.parse_args()

    folder = Path(options.model)
    if not folder.is_dir():
        files = ["config.json", "tokenizer*.json", "chat_template.jinja", "model*.safetensors"]
        folder = Path(huggingface_hub.snapshot_download(options.model, allow_patterns=files))
    config = json.loads((folder / "config.json").read_bytes())
    extras = [key for key in ("rope_scaling", "attention_bias", "mlp_bias") if config.get(key)]
    rope = config.get("rope_parameters", {}).get("rope_type", "default")
    if config.get("model_type") != "llama" or extras or rope != "default":
        sys.exit(f"{options.model} is not a Llama without biases or scaled positions")
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    tokens = encoded(folder, tokenizer, options.prompt, options.raw) or [config["bos_token_id"]]
    if not 0 < options.tokens <= (room := config["max_position_embeddings"] - len(tokens)):
        sys.exit(f"--tokens is {options.tokens}, but must be from 1 to {room} after this prompt")

    length, dtype = len(tokens) + options.tokens, getattr(np, options.dtype)
    model = Llama(folder, config, length, dtype, options.int8)
    stream, count, start = tokenizer.decode_stream(tokens), 0, time.perf_counter()
    for token in model.generate(tokens, options.tokens, np.ravel(config["eos_token_id"]).tolist()):
        print(stream.step(token) or "", end="", flush=True)
        count += 1
    print(flush=True)
    print(f"{count} tokens, {count / (time.perf_counter() - start):.0f} a second", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(str(error))
