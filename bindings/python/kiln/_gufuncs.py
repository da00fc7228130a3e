"""NumPy's ufuncs that work on whole vectors and matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import kiln
from kiln import _core, _products
from kiln._arguments import as_arrays
from kiln._core import Array, Device
from kiln._types import DType, is_ml_type, result_type
from kiln._ufunc import Function, signature_for, ufunc

__all__ = ["matmul", "matvec", "vecdot", "vecmat"]


class _Product(ufunc):
    """It works on the last `ranks` axes of its operands, and broadcasts the others."""

    def __init__(
        self, function: Function, name: str, ranks: tuple[int, int], pattern: str, doc: str
    ) -> None:
        # NumPy has matvec and vecmat only from 2.2 on.
        super().__init__(function, name, 2, doc=doc, model=getattr(np, name, None))
        self._ranks, self.signature = ranks, pattern
        self.__signature__ = signature_for(2, 1, ("axes", None), ("axis", -1), ("keepdims", False))

    def resolve_dtypes(self, dtypes: tuple[Any, ...], **how: Any) -> tuple[DType, ...]:
        given = [each for each in dtypes[:2] if isinstance(each, np.dtype)]
        signature = how.get("signature")
        wanted = None if isinstance(signature, str | None) else signature[-1]
        common = result_type(*given, False) if wanted is None else np.dtype(wanted)
        if not is_ml_type(common):
            return super().resolve_dtypes(dtypes, **how)
        # NumPy has no products of these types.
        for each in given:
            if not np.can_cast(each, common, casting := how.get("casting", "same_kind")):
                raise TypeError(
                    f"{self.__name__} cannot cast {each} to {common} with casting {casting!r}"
                )
        return (common,) * 3

    def _compute(
        self,
        operands: list[Any],
        types: Sequence[DType],
        device: Device | None,
        axes: Any = None,
        axis: int | None = None,
        keepdims: bool = False,
        **others: Any,
    ) -> Any:
        if (axis is not None or keepdims) and self._ranks != (1, 1):
            raise TypeError(f"{self.__name__} works on matrices, so it has no axis or keepdims")
        if axis is not None and axes is not None:
            raise TypeError(f"{self.__name__} takes axis or axes, but not both")
        given: Any = [axis] * 3 if axis is not None else axes
        if given is None:
            result = super()._compute(operands, types, device, **others)
            return result[..., None] if keepdims else result
        places = [(each,) if np.ndim(each) == 0 else tuple(each) for each in given]
        if len(places) != 3 and (len(places), self._ranks) != (2, (1, 1)):
            raise ValueError(f"axes is {axes}, but needs an entry for each operand and the result")
        moved = [
            kiln.moveaxis(x, own, range(-len(own), 0))
            for x, own in zip(as_arrays(*operands), places, strict=False)
        ]
        result = super()._compute(moved, types, device, **others)
        if self._ranks == (1, 1) and not keepdims:
            return result
        last = places[2] if len(places) == 3 else (-1,)
        return kiln.moveaxis(result[..., None] if keepdims else result, range(-len(last), 0), last)


class _Matmul(_Product):
    """The engine gets the result's type, so that narrow operands are read as they are."""

    def _apply(self, operands: list[Any], types: Sequence[DType], device: Device | None) -> Any:
        return self._function(*operands, types[-1])


def _checked(name: str, x1: Any, x2: Any, ranks: tuple[int, int]) -> list[Array]:
    a, b = as_arrays(x1, x2)
    if a.ndim < ranks[0] or b.ndim < ranks[1] or a.shape[-1] != b.shape[-ranks[1]]:
        raise ValueError(f"{name} cannot multiply shapes {a.shape} and {b.shape}")
    return [a, b]


def _vecdot(x1: Any, x2: Any) -> Array:
    return _products.vecdot(*_checked("vecdot", x1, x2, (1, 1)))


def _matvec(x1: Any, x2: Any) -> Array:
    a, b = _checked("matvec", x1, x2, (2, 1))
    return a @ b if b.ndim == 1 else (a @ b[..., None])[..., 0]


def _vecmat(x1: Any, x2: Any) -> Array:
    a, b = _checked("vecmat", x1, x2, (1, 2))
    return a.conj() @ b if a.ndim == 1 else (a.conj()[..., None, :] @ b)[..., 0, :]


matmul: ufunc = _Matmul(
    _core.matmul, "matmul", (2, 2), "(n?,k),(k,m?)->(n?,m?)", "x1 @ x2, for stacks of matrices."
)
vecdot: ufunc = _Product(
    _vecdot, "vecdot", (1, 1), "(n),(n)->()", "Dot products of vectors. x1 is conjugated."
)
matvec: ufunc = _Product(
    _matvec, "matvec", (2, 1), "(m,n),(n)->(m)", "Each matrix of a stack times its vector."
)
vecmat: ufunc = _Product(
    _vecmat, "vecmat", (1, 2), "(n),(n,m)->(m)", "Each vector, conjugated, times its matrix."
)
