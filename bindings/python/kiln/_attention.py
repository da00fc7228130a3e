"""Scaled dot-product attention."""

import math
import operator

import numpy as np

from kiln import _core
from kiln._arguments import ArrayLike, as_array, as_arrays
from kiln._core import Array
from kiln._types import default_dtype, result_type

__all__ = ["attention"]


def _heads(x: Array) -> int:
    return x.shape[-3] if x.ndim > 2 else 1


def _stretches(shape: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    pairs = zip(shape[::-1], wanted[::-1], strict=False)
    return len(shape) <= len(wanted) and all(own in (1, other) for own, other in pairs)


def _with_one_batch_axis(x: Array, batches: tuple[int, ...]) -> Array:
    if x.ndim == 4 and len(batches) == 1:
        return x
    matrices = (1, 1, 1, *x.shape)[-3:]
    if math.prod(x.shape[:-3]) == 1:
        return x.reshape(1, *matrices)
    if x.shape[:-3] != batches:
        x = _core.broadcast_to(x, (*batches, *matrices))
    return x.reshape(math.prod(batches), *matrices)


def attention(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    *,
    mask: ArrayLike = None,
    causal: bool = False,
    window: int | None = None,
    scale: float | None = None,
) -> Array:
    """`softmax(query @ key.mT * scale + mask) @ value`, in memory that is linear in the lengths.

    The last query stands at the last key. A query that sees no key gets NaN.

    Args:
        query: Its shape is (..., heads, queries, width).
        key: Its shape is (..., key_heads, keys, width). Each run of heads / key_heads shares its
            keys and values.
        value: Its shape is (..., key_heads, keys, value_width).
        mask: It stretches to (..., heads, queries, keys). Floats are added to the scores, and
            False hides a key.
        causal: Whether each query is kept from seeing later keys.
        window: No query sees a key that is this far away, or further.
        scale: The factor of the scores, by default 1 / sqrt(width).

    Returns:
        An array of shape (..., heads, queries, value_width).

    Example:
        >>> alike = kiln.zeros((3, 8))
        >>> values = kiln.array([[2.0], [4.0], [9.0]])
        >>> print(kiln.attention(alike, alike, values, causal=True).ravel())
        [2. 3. 5.]
    """
    q, k, v = as_arrays(query, key, value)
    dtype = result_type(q, k, v)
    if dtype.kind == "c":
        raise TypeError(f"query, key and value are {dtype}, but must be real")
    if dtype.kind in "biu":
        dtype = default_dtype("f", q.device)
    for name, x in ("query", q), ("key", k), ("value", v):
        if x.ndim < 2:
            raise ValueError(f"{name} has shape {x.shape}, but needs at least two axes")
    if q.shape[-1] != k.shape[-1]:
        raise ValueError(f"query has shape {q.shape}, so key, of {k.shape}, needs the same width")
    if (_heads(k), k.shape[-2]) != (_heads(v), v.shape[-2]):
        raise ValueError(
            f"key has shape {k.shape}, so value, of {v.shape}, needs as many heads and keys"
        )
    if _heads(q) % _heads(k) if _heads(k) else _heads(q):
        raise ValueError(
            f"query has {_heads(q)} heads, which is no multiple of key's {_heads(k)} heads"
        )
    if window is not None and operator.index(window) < 1:
        raise ValueError(f"window is {window}, but must be at least 1")
    if scale is None:
        scale = 1 / math.sqrt(max(q.shape[-1], 1))
    if not math.isfinite(scale):
        raise ValueError(f"scale is {scale}, but must be finite")
    try:
        shapes = {x.shape[:-3] for x in (q, k, v)}
        batches = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(
            f"the batches of query {q.shape}, key {k.shape} and value {v.shape} do not stretch"
        ) from None
    rows = (*batches, _heads(q), q.shape[-2])[1 - max(q.ndim, k.ndim, v.ndim) :]
    if mask is not None:
        mask = as_array(mask, q.device)
        if mask.dtype.kind in "iuc":
            raise TypeError(f"mask is {mask.dtype}, but must be bool or a real floating type")
        if not _stretches(mask.shape, scores := (*rows, k.shape[-2])):
            raise ValueError(f"mask has shape {mask.shape}, but must stretch to {scores}")
        mask = _with_one_batch_axis(mask, batches)
    q, k, v = (_with_one_batch_axis(_core.cast(x, dtype), batches) for x in (q, k, v))
    out = _core.attention(q, k, v, mask, float(scale), bool(causal), min(window or 0, 2**62))
    return out if len(rows) == 3 else out.reshape(*rows, v.shape[-1])
