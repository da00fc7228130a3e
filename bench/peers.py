"""The libraries that Kiln is timed beside, behind one interface."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from itertools import accumulate
from typing import Any


@dataclass(frozen=True)
class Functions:
    """What the workloads need beyond operators and methods."""

    sqrt: Callable[[Any], Any]
    log: Callable[[Any], Any]
    exp: Callable[[Any], Any]
    sin: Callable[[Any], Any]
    erf: Callable[[Any], Any]
    amax: Callable[[Any, int], Any]
    roll: Callable[[Any, Any, Any], Any]
    clip: Callable[[Any, Any, Any], Any]
    empty_like: Callable[[Any], Any]
    assign: Callable[[Any, Any, Any], Any]  # Gives the changed array.
    transposed: Callable[[Any], Any]  # Into new memory.
    two_uniform: Callable[[Any, int], tuple[Any, Any]]
    sort: Callable[[Any], Any]
    convolve: Callable[[Any, Any], Any]
    fft2: Callable[[Any], Any]
    # These are None where the peer has none.
    median3: Any
    sparse: Any
    # For a lazy library, on the arrays that a loop carries.
    end_step: Callable[..., object] | None = None


@dataclass(frozen=True)
class Peer:
    name: str
    version: str
    functions: Functions
    to_device: Callable[[Any], Any]
    to_host: Callable[[Any], Any]
    wait: Callable[[Any], object]
    compile: Callable[[Any], Any] = lambda step: step
    random_state: Any = None
    # The most bytes that a compiled step holds beside its inputs, where the peer can tell.
    peak_bytes: Callable[[Any, list[Any]], int] | None = None


def assign_in_place(array: Any, where: Any, values: Any) -> Any:
    array[where] = values
    return array


def functions_of(module: Any, **own: Any) -> Functions:
    """Those that the peer does not bring itself have the same names in its module."""
    names = (field.name for field in fields(Functions) if field.name not in {*own, "end_step"})
    return Functions(**{name: getattr(module, name) for name in names}, **own)


def numpy_like(backend: str) -> Peer:
    """NumPy on the CPU, CuPy on CUDA."""
    is_cuda = backend == "cuda"
    xp = importlib.import_module("cupy" if is_cuda else "numpy")
    special, ndimage, fft, sparse = (
        importlib.import_module(f"cupyx.scipy.{name}" if is_cuda else f"scipy.{name}")
        for name in ("special", "ndimage", "fft", "sparse")
    )

    def two_uniform(generator: Any, size: int) -> tuple[Any, Any]:
        return generator.random(size, dtype=xp.float32), generator.random(size, dtype=xp.float32)

    return Peer(
        "CuPy" if is_cuda else "NumPy",
        xp.__version__,
        functions_of(
            xp,
            erf=special.erf,
            assign=assign_in_place,
            transposed=lambda x: xp.ascontiguousarray(x.T),
            two_uniform=two_uniform,
            convolve=lambda x, taps: ndimage.convolve(x, taps, mode="constant"),
            fft2=fft.fft2
            if is_cuda
            else lambda x: fft.fft2(x, workers=len(os.sched_getaffinity(0))),
            median3=lambda x: ndimage.median_filter(x, 3, mode="constant"),
            sparse=sparse.csr_matrix,
        ),
        to_device=xp.asarray,
        to_host=xp.asnumpy if is_cuda else xp.asarray,
        wait=lambda _: xp.cuda.get_current_stream().synchronize() if is_cuda else None,
        random_state=xp.random.default_rng(1),
    )


def pytorch(backend: str, compiled: bool) -> Peer:
    torch = importlib.import_module("torch")

    def two_uniform(_: Any, size: int) -> tuple[Any, Any]:
        return torch.rand(size, device=backend), torch.rand(size, device=backend)

    def convolve(x: Any, taps: Any) -> Any:
        flipped = taps.flip(0, 1)[None, None]
        return torch.nn.functional.conv2d(x[None, None], flipped, padding="same")[0, 0]

    def sparse(m: Any) -> Any:
        parts = (torch.from_numpy(part) for part in (m.indptr, m.indices, m.data))
        return torch.sparse_csr_tensor(*parts, m.shape, check_invariants=False).to(backend)

    def peak_bytes(step: Any, arrays: list[Any]) -> int:
        activities = [torch.profiler.ProfilerActivity.CPU]
        with torch.profiler.profile(activities=activities, profile_memory=True) as profile:
            step(*arrays)
        events = sorted(profile.profiler.kineto_results.events(), key=lambda e: e.start_ns())
        return int(max(accumulate(e.nbytes() for e in events if e.name() == "[memory]")))

    torch.backends.cudnn.allow_tf32 = False
    return Peer(
        "torch.compile" if compiled else "PyTorch",
        torch.__version__,
        functions_of(
            torch,
            two_uniform=two_uniform,
            assign=assign_in_place,
            transposed=lambda x: x.T.contiguous(),
            sort=lambda x: torch.sort(x).values,
            convolve=convolve,
            fft2=torch.fft.fft2,
            median3=None,
            sparse=None if compiled else sparse,
        ),
        to_device=lambda array: torch.from_numpy(array).to(backend),
        to_host=lambda tensor: tensor.cpu().numpy(),
        wait=lambda _: torch.cuda.synchronize() if backend == "cuda" else None,
        compile=lambda step: (
            torch.compile(step, dynamic=False, fullgraph=True) if compiled else step
        ),
        peak_bytes=peak_bytes,
    )


def jax_jit(backend: str) -> Peer:
    jax = importlib.import_module("jax")
    jax.config.update("jax_platforms", backend)
    jax.config.update("jax_default_matmul_precision", "highest")
    signal = importlib.import_module("jax.scipy.signal")
    sparse = importlib.import_module("jax.experimental.sparse")

    def two_uniform(key: Any, size: int) -> tuple[Any, Any]:
        first, second = jax.random.split(key)
        return jax.random.uniform(first, (size,)), jax.random.uniform(second, (size,))

    def peak_bytes(step: Any, arrays: list[Any]) -> int:
        plan = step.lower(*arrays).compile().memory_analysis()
        return int(plan.temp_size_in_bytes + plan.output_size_in_bytes)

    return Peer(
        "JAX",
        jax.__version__,
        functions_of(
            jax.numpy,
            erf=importlib.import_module("jax.scipy.special").erf,
            convolve=lambda x, taps: signal.convolve2d(x, taps, "same"),
            assign=lambda array, where, values: array.at[where].set(values),
            transposed=jax.numpy.transpose,
            fft2=jax.numpy.fft.fft2,
            median3=None,
            sparse=sparse.BCSR.from_scipy_sparse,
            two_uniform=two_uniform,
        ),
        to_device=jax.device_put,
        to_host=jax.device_get,
        wait=jax.block_until_ready,
        compile=jax.jit,
        random_state=jax.random.key(1),
        peak_bytes=peak_bytes,
    )


def all_peers(backend: str) -> list[Peer]:
    return [numpy_like(backend), pytorch(backend, False), pytorch(backend, True), jax_jit(backend)]
