"""The examples of language models, on tiny random weights in files of the real ones' form."""

import functools
import http.server
import itertools
import json
import re
import string
import tempfile
import threading
import unittest
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors.numpy

from numpy_models import Reference, run_python
from support import BUILD, run, working_backends

PROMPT = "it's 1987,  Zoë\nthe aaa banana 数 "
WIDTH, HIDDEN, LAYERS = 60, 77, 2
ALPHABET = [*map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)])]  # One for each byte.
MERGES = [*itertools.product("ĠaeinT", string.ascii_lowercase), ("Ġt", "h"), ("an", "an")]
VOCABULARY = [*ALPHABET, *map("".join, MERGES), "<|end|>"]
END = len(VOCABULARY) - 1


def write_model(folder, config, shapes, dtype, shards=1):
    def weight(key, shape):
        x = random.normal(0, 0.3, shape)
        if shape[0] == len(VOCABULARY):  # So that the model writes only whole letters.
            x[: len(ALPHABET)] *= 0.3
            x[END] = 0
        return (x + (len(shape) == 1 and "weight" in key)).astype(dtype)

    random = np.random.default_rng(0)
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config | {"eos_token_id": END}))
    vocabulary = {token: n for n, token in enumerate(VOCABULARY)}
    model = {"type": "BPE", "vocab": vocabulary, "merges": [" ".join(pair) for pair in MERGES]}
    spelling = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    tokenizer = {"version": "1.0", "model": model, "pre_tokenizer": spelling, "decoder": spelling}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer | {"added_tokens": []}))
    for shard in range(shards):
        arrays = {key: weight(key, shape) for key, shape in list(shapes.items())[shard::shards]}
        name = f"model-{shard}.safetensors" if shards > 1 else "model.safetensors"
        safetensors.numpy.save_file(arrays, folder / name)
    return Reference(folder, "float64")


def write_gpt2(folder):
    config = {"model_type": "gpt2", "n_embd": WIDTH, "n_head": 3, "n_layer": LAYERS}
    config |= {"n_positions": 50, "layer_norm_epsilon": 1e-5}
    parts = {"ln_f": (WIDTH,)}
    for h in (f"h.{layer}" for layer in range(LAYERS)):
        parts |= {f"{h}.ln_1": (WIDTH,), f"{h}.ln_2": (WIDTH,)}
        parts |= {f"{h}.attn.c_attn": (WIDTH, 3 * WIDTH), f"{h}.attn.c_proj": (WIDTH, WIDTH)}
        parts |= {f"{h}.mlp.c_fc": (WIDTH, HIDDEN), f"{h}.mlp.c_proj": (HIDDEN, WIDTH)}
    shapes = {"wte.weight": (len(VOCABULARY), WIDTH), "wpe.weight": (50, WIDTH)}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    return write_model(folder, config, shapes, "float32")


def write_llama(folder, is_tied):
    config = {"model_type": "llama", "hidden_size": WIDTH, "num_hidden_layers": LAYERS}
    config |= {"num_attention_heads": 6, "num_key_value_heads": 2, "rope_theta": 500}
    config |= {"max_position_embeddings": 90, "rms_norm_eps": 1e-5, "tie_word_embeddings": is_tied}
    parts = {"model.norm": (WIDTH,), "model.embed_tokens": (len(VOCABULARY), WIDTH)}
    if not is_tied:
        parts["lm_head"] = len(VOCABULARY), WIDTH
    for h in (f"model.layers.{layer}" for layer in range(LAYERS)):
        parts |= {f"{h}.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
        parts |= {f"{h}.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qo"}
        parts |= {f"{h}.self_attn.{name}_proj": (WIDTH // 3, WIDTH) for name in "kv"}
        parts |= {f"{h}.mlp.{name}_proj": (HIDDEN, WIDTH) for name in ("gate", "up")}
        parts[f"{h}.mlp.down_proj"] = WIDTH, HIDDEN
    shapes = {f"{name}.weight": shape for name, shape in parts.items()}
    return write_model(folder, config, shapes, ml_dtypes.bfloat16, 1 if is_tied else 2)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = self.folder / "owner/tiny/resolve/main"

    def assert_prints(self, result, text):
        self.assertEqual((result.returncode, result.stdout), (0, text + "\n"), result.stderr)

    def assert_refuses(self, result, words):
        self.assertEqual(result.returncode, 1)
        self.assertIn(words, result.stderr)
        self.assertNotIn("Traceback", result.stderr)


class Gpt2(Case):
    def setUp(self):
        super().setUp()
        self.wanted = PROMPT + write_gpt2(self.model).continuation(PROMPT, 20)

    def gpt2(self, *arguments, **settings):
        return run(BUILD / "bin/gpt2", PROMPT, *arguments, **settings)

    def test_its_text_is_numpys(self):
        self.assertGreater(len(set(self.wanted[len(PROMPT) :])), 10)
        for backend in working_backends():
            self.assert_prints(self.gpt2("20", self.model, KILN_BACKEND=backend), self.wanted)

    def test_a_name_is_downloaded_once(self):
        class Quiet(http.server.SimpleHTTPRequestHandler):
            def log_request(self, *_):
                asked.append(self.path)

            def log_error(self, *_):
                pass

        asked = []
        handler = functools.partial(Quiet, directory=self.folder)
        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "no_proxy": "127.0.0.1",
        }
        settings["XDG_CACHE_HOME"] = cache = self.folder / "cache"
        for _ in range(2):
            self.assert_prints(self.gpt2("20", "owner/tiny", **settings), self.wanted)
        self.assertEqual(len(asked), 3)
        self.assert_refuses(self.gpt2("20", "owner/absent", **settings), "404")
        self.assertEqual(list(cache.glob("*/owner/absent/*")), [])

    def test_bad_input_is_named(self):
        self.assert_refuses(self.gpt2("49", self.model), "TOKENS is 49, but the model takes 50")
        self.assert_refuses(self.gpt2("9", self.folder / "absent"), "absent is neither a folder")
        self.assert_refuses(self.gpt2("9", self.folder), "config.json is missing")


class Llama(Case):
    def llama(self, *options, **settings):
        model = f"--model={self.model}"
        return run_python("llama.py", PROMPT, model, *options, HF_HUB_OFFLINE="1", **settings)

    def test_its_text_is_numpys_in_a_chat(self):
        wanted = write_llama(self.model, is_tied=False).continuation(f"user: {PROMPT}>", 20)
        self.assertGreater(len(set(wanted)), 10)
        template = "{% for m in messages %}{{ m.role }}: {{ m.content }}{% endfor %}>"
        (self.model / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
        for backend in working_backends():
            self.assert_prints(self.llama("--tokens=20", KILN_BACKEND=backend), wanted)

    def test_int8_gives_the_text_of_the_rounded_weights_and_bf16_a_likely_token(self):
        reference = write_llama(self.model, is_tied=True)
        for x in reference.weights.values():
            if x.ndim == 2:
                narrow = x.astype("f4")
                step = np.abs(narrow).max(1, keepdims=True) / 127 + 1e-30
                x[:] = np.rint(narrow / step) * step
        logits = reference.logits(list(reference.tokenizer.encode(PROMPT).ids))
        likely = [reference.tokenizer.decode([token]) + "\n" for token in np.argsort(logits)[-3:]]
        for backend in working_backends():
            result = self.llama("--tokens=20", "--int8", KILN_BACKEND=backend)
            self.assert_prints(result, reference.continuation(PROMPT, 20))
            result = self.llama("--tokens=1", "--int8", "--dtype=bfloat16", KILN_BACKEND=backend)
            self.assertIn(result.stdout, likely, result.stderr)

    def test_bad_input_is_named(self):
        write_llama(self.model, is_tied=True)
        self.assert_refuses(self.llama("--tokens=89"), "--tokens is 89")
        (self.model / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
        self.assert_refuses(self.llama("--tokens=9"), "Git LFS pointer")


class Training(Case):
    def train(self, name, *options, **settings):
        sizes = "--heads=1", "--length=19", "--batch=3", "--every=20", "--write=5"
        checkpoint = f"--checkpoint={self.folder / name}"
        return run_python("train.py", checkpoint, *sizes, *options, **settings)

    def test_it_learns_and_resumes_to_the_same_bits(self):
        for backend in working_backends():
            whole, _, rest = (
                self.train(f"{backend} {name}", f"--steps={steps}", KILN_BACKEND=backend)
                for name, steps in (("whole", 60), ("parts", 27), ("parts", 60))
            )
            self.assertIn("resuming after step 27", rest.stdout, rest.stderr)
            self.assertLess(float(re.findall(r"loss (\S+),", whole.stdout)[-1]), 4.3)
            files = [self.folder / f"{backend} {name}" for name in ("whole", "parts")]
            self.assertTrue(files[0].read_bytes() == files[1].read_bytes())
        self.assert_refuses(self.train("cpu parts", "--batch=4"), "with batch 3, and not 4")
