"""What is measured: shapes, and inputs that are the same for every library."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy

# Floats are f32 here, and each library converts them.
Inputs = dict[str, Any]

GROUP = 128  # 4-bit weights that share a scale.
RATE, BETAS, EPSILON = 1e-4, (0.9, 0.95), 1e-8  # Adam's.


@functools.cache
def _pool() -> Any:
    """Its length is prime, so rows cut from its repeats all differ. bf16 holds each exactly."""
    normal = numpy.random.default_rng(0).standard_normal(1_000_003, "f4")
    return (normal.view("u4") & 0xFFFF0000).view("f4")


class Noise:
    """Repeats one pool, since drawing every weight would take longer than the measurements."""

    def __init__(self) -> None:
        self.rng = numpy.random.default_rng(1)

    def _cut(self, pool: Any, shape: tuple[int, ...]) -> Any:
        start, count = self.rng.integers(len(pool)), math.prod(shape)
        return numpy.resize(numpy.roll(pool, start), count).reshape(shape)

    def normal(self, *shape: int, deviation: float = 1) -> Any:
        return self._cut(_pool() * 2.0 ** round(math.log2(deviation)), shape)

    def integers(self, *shape: int, low: int = -127, high: int = 127, dtype: str = "i1") -> Any:
        pool = self.rng.integers(low, high, len(_pool()), endpoint=True)
        return self._cut(pool.astype(dtype), shape)

    def scales(self, *shape: int, about: float) -> Any:
        steps = self.rng.integers(48, 96, shape).astype("f4")
        return steps * 2.0 ** round(math.log2(about / 64))


@dataclass(frozen=True)
class Model:
    name: str
    layers: int
    width: int
    heads: int
    key_heads: int
    hidden: int
    vocabulary: int
    is_llama: bool  # It has RMS norms, rotary positions, a gated layer and no biases.

    @property
    def head_size(self) -> int:
        return self.width // self.heads

    def weights(self, noise: Noise, length: int, has_int8: bool = False) -> Inputs:
        found = {"embedding": noise.normal(self.vocabulary, self.width, deviation=0.03)}

        def linear(name: str, rows: int, columns: int) -> None:
            if has_int8:
                found[name] = noise.integers(rows, columns)
                found[f"{name}.scale"] = noise.scales(rows, about=0.02 / 73)
            else:
                found[name] = noise.normal(rows, columns, deviation=0.02)
            if not self.is_llama and name != "head":
                found[f"{name}.bias"] = noise.normal(rows, deviation=0.02)

        def norm(name: str) -> None:
            found[name] = noise.scales(self.width, about=1)
            if not self.is_llama:
                found[f"{name}.bias"] = noise.normal(self.width, deviation=0.02)

        for layer in range(self.layers):
            norm(f"{layer}.norm1")
            linear(f"{layer}.qkv", self.width + 2 * self.key_heads * self.head_size, self.width)
            linear(f"{layer}.merge", self.width, self.width)
            norm(f"{layer}.norm2")
            for name in ("up", "gate") if self.is_llama else ("up",):
                linear(f"{layer}.{name}", self.hidden, self.width)
            linear(f"{layer}.down", self.width, self.hidden)
        norm("norm")
        if has_int8:  # Otherwise the embedding is the head too.
            linear("head", self.vocabulary, self.width)
        if self.is_llama:
            speeds = 1e5 ** -numpy.linspace(0, 1, self.head_size // 2, endpoint=False)
            angles = numpy.outer(numpy.arange(length), speeds).astype("f4")
            return found | {"cos": numpy.cos(angles), "sin": numpy.sin(angles)}
        return found | {"positions": noise.normal(length, self.width, deviation=0.02)}


GPT2 = Model("gpt2", 12, 768, 12, 12, 3072, 50257, is_llama=False)
SMOLLM2 = Model("llama_135m", 30, 576, 9, 3, 1536, 49152, is_llama=True)
LLAMA3 = Model("llama_1b", 16, 2048, 32, 8, 8192, 128256, is_llama=True)


@dataclass(frozen=True)
class Training:
    model: Model
    batch: int
    length: int

    @property
    def name(self) -> str:
        return f"training_{self.model.name}"

    def inputs(self) -> Inputs:
        noise = Noise()
        tokens = noise.rng.integers(self.model.vocabulary, size=(self.batch, self.length + 1))
        return self.model.weights(noise, self.length) | {"tokens": tokens.astype("i4")}


@dataclass(frozen=True)
class Decoding:
    """The cache starts with `cached` positions, and has room for just `steps` more."""

    model: Model
    has_int8: bool
    cached: int
    steps: int

    @property
    def name(self) -> str:
        return f"decoding_{self.model.name}" + "_int8" * self.has_int8

    def inputs(self) -> Inputs:
        noise, model, length = Noise(), self.model, self.cached + self.steps
        caches = {
            f"{layer}.{kind}": noise.normal(1, model.key_heads, length, model.head_size)
            for layer in range(model.layers)
            for kind in ("keys", "values")
        }
        return model.weights(noise, length, self.has_int8) | caches


@dataclass(frozen=True)
class Product:
    """`x` is rows by depth and `w` is columns by depth. The copy has only `x`."""

    name: str
    rows: int
    columns: int
    depth: int

    @property
    def flops(self) -> float:
        return 2 * self.rows * self.columns * self.depth

    def bytes_moved(self, float_size: int) -> float:
        """Of the cases that memory bounds."""
        if self.name == "copy":
            return 2 * float_size * self.rows * self.depth
        sizes = {"vector": float_size, "vector_int8": 1, "vector_int4": 0.5 + float_size / GROUP}
        return sizes.get(self.name, 0) * self.columns * self.depth

    def inputs(self) -> Inputs:
        noise, left, right = Noise(), (self.rows, self.depth), (self.columns, self.depth)
        if self.name == "product_int8":
            return {"x": noise.integers(*left), "w": noise.integers(*right)}
        if self.name == "product_fp8":  # e4m3 holds these exactly.
            exact = functools.partial(noise.integers, low=-15, high=15, dtype="f4")
            return {"x": exact(*left), "w": exact(*right)}
        found = {"x": noise.normal(*left)}
        if self.name == "vector_int8":
            found["w"] = noise.integers(*right)
            found["scale"] = noise.scales(self.columns, about=1e-3)
        elif self.name == "vector_int4":
            found["w"] = noise.integers(self.columns, self.depth // 2, low=0, high=255, dtype="u1")
            found["scale"] = noise.scales(self.columns, self.depth // GROUP, about=1e-2)
        elif self.name != "copy":
            found["w"] = noise.normal(*right, deviation=self.depth**-0.5)
        if self.name == "product_gelu":
            found["bias"] = noise.normal(self.columns)
            found["residual"] = noise.normal(self.rows, self.columns)
        return found


@dataclass(frozen=True)
class Attention:
    batch: int
    heads: int
    length: int
    head_size: int
    kind: str  # "plain", "causal", or "grouped", which is causal too.
    has_backward: bool

    @property
    def name(self) -> str:
        passes = "backward" if self.has_backward else "forward"
        return f"attention_{self.length}_{self.head_size}_{self.kind}_{passes}"

    @property
    def is_causal(self) -> bool:
        return self.kind != "plain"

    @property
    def flops(self) -> float:
        forward = 4 * self.batch * self.heads * self.length**2 * self.head_size
        return forward * (0.5 if self.is_causal else 1) * (3.5 if self.has_backward else 1)

    def inputs(self) -> Inputs:
        """`slope` is the gradient of the result."""
        noise, key_heads = Noise(), self.heads // 4 if self.kind == "grouped" else self.heads
        heads = {"q": self.heads, "k": key_heads, "v": key_heads}
        if self.has_backward:
            heads["slope"] = self.heads
        return {
            name: noise.normal(self.batch, count, self.length, self.head_size)
            for name, count in heads.items()
        }


Case = Training | Decoding | Product | Attention

# The length on a GPU and on the CPU, the size of a head, and the kind.
_ATTENTIONS = [
    (512, 128, 64, "plain"),
    (512, 256, 128, "causal"),
    (1000, 333, 64, "grouped"),
    (1024, 512, 64, "causal"),
    (2047, 511, 128, "plain"),
    (4096, 1024, 64, "plain"),
    (4096, 1024, 128, "grouped"),
    (5001, 1501, 64, "causal"),
    (16384, 2048, 64, "plain"),
    (16384, 2048, 128, "causal"),
]


def cases(is_gpu: bool, scale: float) -> Iterator[Case]:
    """Those that hold most memory come first, so that their processes end first."""

    def size(gpu: int, cpu: int, multiple: int = 1) -> int:
        return multiple * math.ceil((gpu if is_gpu else cpu) * scale / multiple)

    gpt2, small, large = (
        replace(m, layers=math.ceil(m.layers * scale), vocabulary=math.ceil(m.vocabulary * scale))
        for m in (GPT2, SMOLLM2, LLAMA3)
    )
    yield Training(gpt2, size(8, 1), size(1024, 256))
    for model in (large, small, gpt2) if is_gpu else (small, gpt2):
        for has_int8 in False, True:
            yield Decoding(model, has_int8, size(512, 240), size(64, 16, 4))

    yield Product("copy", size(28672, 8192), 0, size(8192, 4096))
    for name in "vector", "vector_int8", "vector_int4":  # Llama 3's widest layers, of 70B and 8B.
        yield Product(name, 1, size(28672, 14336), size(8192, 4096, GROUP))
    for name in "product", "product_int8", *["product_fp8"] * is_gpu:
        yield Product(name, *[size(8192, 1536, 32)] * 3)
    yield Product("product_gelu", size(16384, 1024), size(4096, 3072), size(1024, 768))

    for gpu, cpu, head_size, kind in _ATTENTIONS:
        length = size(gpu, cpu)
        batch = max(size(16384, 1024) // length, 1)
        for has_backward in False, True:
            yield Attention(batch, 16 if is_gpu else 8, length, head_size, kind, has_backward)
