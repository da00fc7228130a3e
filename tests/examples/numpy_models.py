"""GPT-2 and Llama in NumPy, sharing nothing with the examples: no cache, and a head at a time."""

import json
import sys

import ml_dtypes  # noqa: F401 - It lets NumPy read bfloat16.
import numpy as np
import safetensors.numpy
import scipy.special
import tokenizers

from support import BUILD, ROOT, run

FOLDER = ROOT / "examples/language_models"


def run_python(name, *arguments, **settings):
    return run(sys.executable, FOLDER / name, *arguments, PYTHONPATH=BUILD / "python", **settings)


def attention(queries, keys, values):
    """Each is a list of heads."""
    heads = []
    for head, q in enumerate(queries):
        shared = head * len(keys) // len(queries)
        scores = q @ keys[shared].T / q.shape[1] ** 0.5
        scores[np.triu_indices(len(q), 1)] = -np.inf
        heads.append(scipy.special.softmax(scores, axis=1) @ values[shared])
    return np.hstack(heads)


def gpt2(config, w, tokens):
    def affine(name, x):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name, x):
        spread = np.sqrt(x.var(1, keepdims=True) + config["layer_norm_epsilon"])
        return (x - x.mean(1, keepdims=True)) / spread * w[f"{name}.weight"] + w[f"{name}.bias"]

    x = w["wte.weight"][tokens] + w["wpe.weight"][: len(tokens)]
    for h in (f"h.{layer}" for layer in range(config["n_layer"])):
        parts = np.hsplit(affine(f"{h}.attn.c_attn", norm(f"{h}.ln_1", x)), 3)
        x += affine(f"{h}.attn.c_proj", attention(*(np.hsplit(p, config["n_head"]) for p in parts)))
        y = affine(f"{h}.mlp.c_fc", norm(f"{h}.ln_2", x))
        y *= scipy.special.expit((8 / np.pi) ** 0.5 * y * (1 + 0.044715 * y * y))
        x += affine(f"{h}.mlp.c_proj", y)
    return w["wte.weight"] @ norm("ln_f", x)[-1]


def llama(config, w, tokens):
    size = config["hidden_size"] // config["num_attention_heads"]
    speeds = float(config["rope_theta"]) ** -np.linspace(0, 1, size // 2, endpoint=False)
    turns = np.exp(1j * np.outer(range(len(tokens)), speeds))

    def turned(head):
        z = (head[:, : size // 2] + 1j * head[:, size // 2 :]) * turns
        return np.hstack([z.real, z.imag]).astype(head.dtype)

    def linear(name, x):
        return x @ w[f"{name}.weight"].T

    def norm(name, x):
        squares = np.square(x).mean(1, keepdims=True)
        return w[f"{name}.weight"] * x / np.sqrt(squares + config["rms_norm_eps"])

    x = w["model.embed_tokens.weight"][tokens]
    for h in (f"model.layers.{layer}" for layer in range(config["num_hidden_layers"])):
        y = norm(f"{h}.input_layernorm", x)
        parts = (linear(f"{h}.self_attn.{name}_proj", y) for name in "qkv")
        q, k, v = (np.hsplit(part, part.shape[1] // size) for part in parts)
        x += linear(f"{h}.self_attn.o_proj", attention([*map(turned, q)], [*map(turned, k)], v))
        y = norm(f"{h}.post_attention_layernorm", x)
        gate, up = linear(f"{h}.mlp.gate_proj", y), linear(f"{h}.mlp.up_proj", y)
        x += linear(f"{h}.mlp.down_proj", gate * scipy.special.expit(gate) * up)
    head = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
    return linear(head, norm("model.norm", x)[-1])


class Reference:
    def __init__(self, folder, dtype):
        self.config = json.loads((folder / "config.json").read_text())
        self.tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self.weights = {
            key: x.astype(dtype)
            for file in folder.glob("*.safetensors")
            for key, x in safetensors.numpy.load_file(file).items()
        }

    def logits(self, tokens):
        model = {"gpt2": gpt2, "llama": llama}[self.config["model_type"]]
        return model(self.config, self.weights, tokens)

    def continuation(self, prompt, most):
        given, new = list(self.tokenizer.encode(prompt).ids), []
        while len(new) < most:
            token = int(self.logits(given + new).argmax())
            if token == self.config["eos_token_id"]:
                break
            new.append(token)
        return self.tokenizer.decode(new, skip_special_tokens=False)
