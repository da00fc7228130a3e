"""The slow check `models`. It downloads GPT-2 and SmolLM2, which are 0.8 GB, and GPT-2 again."""

import unittest
from pathlib import Path

import huggingface_hub

from numpy_models import Reference, run_python
from support import BUILD, run, working_backends

GPT2, SMOLLM2 = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"


def reference_of(name):
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    return Reference(Path(huggingface_hub.snapshot_download(name, allow_patterns=files)), "float32")


class RealWeights(unittest.TestCase):
    def test_gpt2_writes_numpys_text(self):
        reference = reference_of(GPT2)
        for prompt in "The kiln was still warm when", "In 1987, Zoë's café  (東京)\nwasn't":
            wanted = prompt + reference.continuation(prompt, 32) + "\n"
            print(wanted)
            for backend in working_backends():
                result = run(BUILD / "bin/gpt2", prompt, "32", KILN_BACKEND=backend)
                self.assertEqual(result.stdout, wanted, result.stderr)

    def test_smollm2_writes_numpys_text_and_answers_in_narrow_types(self):
        question = "What is a kiln used for?"
        turns = f"system\n{SYSTEM}<|im_end|>\n", f"user\n{question}<|im_end|>\n", "assistant\n"
        chat = "".join(f"<|im_start|>{turn}" for turn in turns)
        wanted = reference_of(SMOLLM2).continuation(chat, 32) + "\n"
        print(wanted)
        for backend in working_backends():
            result = run_python("llama.py", question, "--tokens=32", KILN_BACKEND=backend)
            self.assertEqual(result.stdout, wanted, result.stderr)
            for options in ["--int8"], ["--dtype=bfloat16"], ["--int8", "--dtype=bfloat16"]:
                result = run_python(
                    "llama.py", "What is the capital of France?", *options, KILN_BACKEND=backend
                )
                self.assertIn("Paris", result.stdout, result.stderr)
