"""Sums of products in Einstein's notation."""

import functools
import math
import operator
import string
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import kiln
from kiln import _core
from kiln._arguments import as_arrays, delivered
from kiln._core import Array
from kiln._types import DTypeLike

__all__ = ["einsum", "einsum_path"]

_Path: TypeAlias = tuple[tuple[int, ...], ...]

# In the order of the integers that may stand for them.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


class _Plan(NamedTuple):
    inputs: list[str]
    result: str
    extents: dict[str, int]
    path: _Path
    is_view: bool


def _term(labels: Iterable[Any]) -> str:
    def letter(label: Any) -> str:
        if not 0 <= operator.index(label) < len(_LETTERS):
            raise ValueError(f"a label is {label}, but must be from 0 to {len(_LETTERS) - 1}")
        return _LETTERS[operator.index(label)]

    return "".join("..." if label is ... else letter(label) for label in labels)


def _subscripts_and_arrays(operands: tuple[Any, ...]) -> tuple[str, list[Array]]:
    if len(operands) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(operands[0], str):
        return operands[0], as_arrays(*operands[1:])
    inputs = ",".join(map(_term, operands[1::2]))
    result = f"->{_term(operands[-1])}" if len(operands) % 2 else ""
    return inputs + result, as_arrays(*operands[:-1:2])


def _hashable(optimize: Any) -> Any:
    """A path, or else the name of a search and its limit on the elements of a partial result."""
    if optimize is None or isinstance(optimize, bool | str):
        return (optimize if isinstance(optimize, str) else "auto"), None
    if isinstance(optimize, list | tuple) and optimize and optimize[0] == "einsum_path":
        return "einsum_path", tuple(map(tuple, optimize[1:]))
    if isinstance(optimize, list | tuple) and len(optimize) == 2 and isinstance(optimize[0], str):
        return optimize[0], int(optimize[1])
    raise TypeError(f"optimize is {optimize!r}, but must be a bool, a search's name or a path")


@functools.lru_cache(maxsize=1024)
def _plan(subscripts: str, shapes: tuple[tuple[int, ...], ...], search: str, detail: Any) -> _Plan:
    inputs, result = _core.einsum_labels(subscripts, [len(shape) for shape in shapes])
    extents: dict[str, int] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        for label, extent in zip(labels, shape, strict=True):
            own = shape[labels.index(label)]
            if extent != own or (extents.get(label, 1) not in (1, extent) and extent != 1):
                raise ValueError(f"shapes {shapes} do not agree as {subscripts!r} needs them to")
            if extents.get(label, 1) == 1:
                extents[label] = extent
    if search == "einsum_path":
        path = detail
    elif len(inputs) <= 2:
        path = (tuple(range(len(inputs))),)
    else:
        from opt_einsum.paths import get_path_fn  # Few programs need it, and it is slow to import.

        sets = [frozenset(labels) for labels in inputs]
        found = get_path_fn(search)(sets, frozenset(result), extents, detail)
        path = tuple(tuple(sorted(step)) for step in found)
    return _Plan(
        inputs, result, extents, path, len(inputs) == 1 and len(extents) == len(result) > 0
    )


def _view(x: Array, plan: _Plan) -> Array:
    (labels,) = plan.inputs
    if len(labels) == len(plan.result):
        return _core.permute_dims(x, [labels.index(label) for label in plan.result])
    moves = [[int(own == label) for own in labels] for label in plan.result]
    shape = [plan.extents[label] for label in plan.result]
    return _core.affine_view(x, shape, [0] * x.ndim, moves)


def einsum(
    *operands: Any,
    out: Array | None = None,
    optimize: Any = False,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    casting: Any = "safe",
) -> Array:
    """Multiplies arrays along labelled axes and sums over the labels that the result lacks, as in
    `einsum("ij,jk->ik", a, b)` or `einsum(a, [0, 1], b, [1, 2], [0, 2])`. One that only rearranges
    is a view. Three operands or more are taken in a good order, unless `optimize` gives another.
    """
    subscripts, arrays = _subscripts_and_arrays(operands)
    plan = _plan(subscripts, tuple([x.shape for x in arrays]), *_hashable(optimize))
    if order not in ("K", "C", "F", "A", "k", "c", "f", "a", None):
        raise ValueError(f"order is {order!r}, but must be 'C', 'F', 'A' or 'K'")
    if plan.is_view and out is None and dtype is None:
        return _view(arrays[0], plan)
    dtypes = {x.dtype for x in (arrays if out is None else [*arrays, out])}
    if dtype is not None or len(dtypes) > 1:
        dtype = np.result_type(*dtypes) if dtype is None else np.dtype(dtype)
        for x in arrays:
            if not np.can_cast(x.dtype, dtype, casting):
                raise TypeError(f"casting is {casting!r}, so {x.dtype} cannot become {dtype}")
        arrays = [_core.cast(x, dtype) for x in arrays]
    result = _core.einsum(plan.inputs, plan.result, plan.path, arrays)
    if order in ("F", "f") or (order in ("A", "a") and all(x.flags.f_contiguous for x in arrays)):
        result = kiln.asfortranarray(result) if result.ndim > 1 else result
    return delivered(result, out, casting)


def _report(subscripts: str, plan: _Plan) -> str:
    def size(labels: Iterable[str]) -> int:
        return math.prod(plan.extents[label] for label in labels)

    def shown(labels: Iterable[str]) -> str:
        return "".join(label if label.isalpha() else "." for label in labels)

    lines, terms, work = [], list(plan.inputs), 0
    for step in plan.path:
        taken = [terms[place] for place in step]
        terms = [term for place, term in enumerate(terms) if place not in step]
        space, needed = dict.fromkeys("".join(taken)), plan.result + "".join(terms)
        terms.append("".join(label for label in space if label in needed) if terms else plan.result)
        work += size(space)
        product = f"{','.join(map(shown, taken))}->{shown(terms[-1])}"
        lines.append(f"  {product}: {size(space)} terms, into {size(terms[-1])} elements")
    return "\n".join([f"{subscripts}: {work} terms, or {size(plan.extents)} as one sum", *lines])


def einsum_path(
    *operands: Any, optimize: Any = "greedy", einsum_call: bool = False
) -> tuple[list[Any], str]:
    """The order in which to multiply `einsum`'s operands, as its `optimize` takes it, and a report.

    `optimize` is "greedy", "optimal" or another of opt_einsum's searches. False means one step.
    """
    if einsum_call:
        raise NotImplementedError("einsum_call is True, which serves only NumPy's own einsum")
    subscripts, arrays = _subscripts_and_arrays(operands)
    if optimize is False or optimize is None:
        optimize = ["einsum_path", range(len(arrays))]
    plan = _plan(subscripts, tuple(x.shape for x in arrays), *_hashable(optimize))
    return ["einsum_path", *plan.path], _report(subscripts, plan)
