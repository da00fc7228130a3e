"""Element-wise functions as objects, with NumPy's keywords and methods."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from kiln import _core, _folds, _orders
from kiln._arguments import WEAK, ArrayLike, as_array, as_arrays, device_of
from kiln._core import Array, Device
from kiln._types import Axes, DType, DTypeLike, fitted

__all__ = ["ufunc"]

Function: TypeAlias = Callable[..., Any]

_OPTIONS = {"casting": "same_kind", "order": "K", "dtype": None, "subok": True, "signature": None}
_HELD_TYPES = frozenset("?bBhHiIlLqQefdFD->")


def has_own_rules(x: Any) -> bool:
    """Whether it is such as a table, a labelled array or a masked one, which must stay so."""
    return type(x) is not Array and (
        isinstance(x, np.ma.MaskedArray | np.matrix)
        if isinstance(x, np.ndarray) and type(x) is not np.ndarray
        else hasattr(type(x), "__array_ufunc__") and type(x) is not np.ndarray
    )


@functools.cache
def signature_for(nin: int, nout: int, *own_options: tuple[str, Any]) -> inspect.Signature:
    kind = inspect.Parameter
    names = ["x"] if nin == 1 else [f"x{place + 1}" for place in range(nin)]
    options = [*own_options, *_OPTIONS.items()]
    return inspect.Signature(
        [
            *(kind(name, kind.POSITIONAL_ONLY) for name in names),
            kind("out", kind.POSITIONAL_OR_KEYWORD, default=None if nout == 1 else (None,) * nout),
            *(kind(name, kind.KEYWORD_ONLY, default=default) for name, default in options),
        ]
    )


class ufunc(_core.Shortcut):
    """A function that works on each element, after its operands have been broadcast together.

    `function` gets `nin` arrays or numbers, and gives `nout` arrays. `model` is NumPy's ufunc for
    the same work, if there is one, whose rules then decide what `dtype` and `casting` mean.
    """

    __module__ = "kiln"
    signature: str | None = None

    def __init__(
        self,
        function: Function,
        name: str,
        nin: int,
        nout: int = 1,
        *,
        doc: str | None = None,
        module: str = "kiln",
        model: np.ufunc | None = None,
    ) -> None:
        super().__init__(function, nin)
        self._function, self._model = function, model
        self.nin, self.nout, self.nargs = nin, nout, nin + nout
        self.identity = None if model is None else model.identity
        self.__name__ = self.__qualname__ = name
        self.__doc__, self.__module__ = doc, module
        self.__signature__ = signature_for(nin, nout, ("where", True))

    def __repr__(self) -> str:
        return f"<ufunc '{self.__name__}'>"

    def __reduce__(self) -> str:
        return self.__name__

    @property
    def types(self) -> list[str]:
        """The types that it takes and gives, in NumPy's letters."""
        if self._model is None:
            return [f"{letter * self.nin}->{letter * self.nout}" for letter in "fd"]
        return [each for each in self._model.types if _HELD_TYPES.issuperset(each)]

    @property
    def ntypes(self) -> int:
        """The length of `types`."""
        return len(self.types)

    def resolve_dtypes(self, dtypes: tuple[Any, ...], **how: Any) -> tuple[DType, ...]:
        """The types in which it would work. `dtypes` has None for each output to be found."""
        if self._model is not None:
            return self._model.resolve_dtypes(dtypes, **how)
        wanted = [each for each in how.get("signature") or () if each is not None]
        given = [each(0) if each in WEAK else each for each in dtypes if each is not None]
        common = np.dtype(wanted[-1]) if wanted else np.result_type(*given)
        found = self._function(*[_core.allocate(0, common, None)] * self.nin)
        results = found if self.nout > 1 else [found]
        return (*[common] * self.nin, *(common if wanted else each.dtype for each in results))

    def _call(
        self,
        *args: Any,
        out: Any = None,
        where: ArrayLike = True,
        casting: Any = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
        signature: Any = None,
        **core_options: Any,
    ) -> Any:
        inputs, outs = args[: self.nin], self._outputs(args, out)
        if subok and self._model is not None and any(map(has_own_rules, inputs)):
            given: dict[str, Any] = {
                "out": outs if any(each is not None for each in outs) else None
            }
            given |= {"dtype": dtype, "signature": signature, **core_options}
            given |= {} if where is True else {"where": where}
            named = {key: value for key, value in given.items() if value is not None}
            return self._model(*inputs, casting=casting, **named)
        device = device_of(*inputs, *outs, where)
        operands = [x if type(x) in WEAK else as_array(x, device) for x in inputs]
        if dtype is not None and signature is not None:
            raise TypeError(f"{self.__name__} takes dtype or signature, but not both")
        if dtype is not None:
            signature = (None,) * self.nin + (np.dtype(dtype),) * self.nout
        types: Sequence[DType] = ()
        if signature is not None or casting not in ("same_kind", "unsafe"):
            types = self._types_for(operands, signature, casting)
            if signature is None:
                types = [fitted(each, device) for each in types]
        result = self._compute(operands, types, device, **core_options)
        parts = list(result) if self.nout > 1 else [result]
        if signature is not None:
            parts = list(map(_as_type, parts, types[self.nin :]))
        if order != "K" and parts[0].ndim > 0:
            model = next(x for x in operands if type(x) is Array)
            parts = [_orders.laid_out(part, model, order) for part in parts]
        return self._store(tuple(parts) if self.nout > 1 else parts[0], outs, where, casting)

    def _compute(
        self,
        operands: list[Any],
        types: Sequence[DType],
        device: Device | None,
        **core_options: Any,
    ) -> Any:
        """`types` has those of the operands and the results, or else is empty."""
        if core_options:
            raise TypeError(f"{self.__name__} has no argument called {next(iter(core_options))}")
        return self._apply(operands, types, device) if types else self._function(*operands)

    def _apply(self, operands: list[Any], types: Sequence[DType], device: Device | None) -> Any:
        return self._function(*map(_as_type, operands, types, [device] * self.nin))

    def _outputs(self, args: tuple[Any, ...], out: Any) -> tuple[Any, ...]:
        if not self.nin <= len(args) <= self.nargs:
            raise TypeError(
                f"{self.__name__} takes from {self.nin} to {self.nargs} positional arguments, "
                f"not {len(args)}"
            )
        if out is None:
            return args[self.nin :] + (None,) * (self.nargs - len(args))
        if len(args) > self.nin:
            raise TypeError(f"{self.__name__} was given out both by position and by name")
        if out is ...:
            return (...,) * self.nout
        if type(out) is not tuple and self.nout > 1:
            raise TypeError(f"out must be a tuple, since {self.__name__} has {self.nout} results")
        outs = out if type(out) is tuple else (out,)
        if len(outs) != self.nout:
            raise ValueError(f"out has {len(outs)} arrays, but {self.__name__} gives {self.nout}")
        return outs

    def _types_for(self, operands: list[Any], signature: Any, casting: Any) -> tuple[DType, ...]:
        given = [
            np.dtype(bool) if type(x) is bool else getattr(x, "dtype", type(x)) for x in operands
        ]
        how = {} if signature is None else {"signature": signature}
        return self.resolve_dtypes((*given, *[None] * self.nout), casting=casting, **how)

    def _store(
        self,
        result: Any,
        outs: tuple[Any, ...],
        where: ArrayLike = True,
        casting: Any = "same_kind",
    ) -> Any:
        if len(outs) != self.nout:
            return self._store(result, (*outs, *[None] * (self.nout - len(outs))))
        if self.nout == 1:
            return self._stored(result, outs[0], where, casting)
        return tuple(self._stored(*pair, where, casting) for pair in zip(result, outs, strict=True))

    def _stored(self, result: Array, out: Any, where: ArrayLike, casting: Any) -> Any:
        mask = None if where is True else _folds.as_mask(where, result.device)
        if out is None or out is ...:
            result = result if mask is None else _core.where(mask, result, False)
            return result if out is None else result[...]
        if not isinstance(out, Array | np.ndarray):
            raise TypeError(f"out is a {type(out).__name__}, but must be an array")
        if result.dtype != out.dtype and not np.can_cast(result.dtype, out.dtype, casting):
            raise TypeError(
                f"{self.__name__} gives {result.dtype}, which cannot go into out, of {out.dtype}, "
                f"with casting {casting!r}"
            )
        for part in (result,) if mask is None else (result, mask):
            if part.shape != out.shape and np.broadcast_shapes(part.shape, out.shape) != out.shape:
                raise ValueError(f"out has shape {out.shape}, but the result has {part.shape}")
        if isinstance(out, np.ndarray):
            np.copyto(out, np.asarray(result), casting, True if mask is None else np.asarray(mask))
            return out
        values = result.astype(out.dtype, copy=False).to_device(out.device)
        if mask is None or _core.is_scalar(out):
            out[...] = values
        else:
            _core.assign_where(out, mask.to_device(out.device), values)
        return out

    def _require_pairwise(self, method: str) -> None:
        if self.signature is not None:
            raise RuntimeError(f"{self.__name__} works on whole vectors, so it has no {method}")
        if (self.nin, self.nout) != (2, 1) and (method != "outer" or self.nin != 2):
            raise ValueError(f"{method} needs a function of two operands, unlike {self.__name__}")

    def reduce(
        self,
        array: ArrayLike,
        /,
        axis: Axes | None = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: ArrayLike = None,
        where: ArrayLike = True,
    ) -> Array:
        """Combines all the elements along some axes, starting from `initial` if it is given."""
        self._require_pairwise("reduce")
        return _folds.reduce(self, as_array(array), axis, dtype, out, keepdims, initial, where)

    def accumulate(
        self, array: ArrayLike, /, axis: int = 0, dtype: DTypeLike | None = None, out: Any = None
    ) -> Array:
        """Each element combined with all those before it along an axis."""
        self._require_pairwise("accumulate")
        return _folds.accumulate(self, as_array(array), axis, dtype, out)

    def reduceat(
        self,
        array: ArrayLike,
        /,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
    ) -> Array:
        """Combines the elements from each index up to the next, and from the last to the end.

        An index that is not below the next one gives only its own element.
        """
        self._require_pairwise("reduceat")
        return _folds.reduceat(self, as_array(array), indices, axis, dtype, out)

    def outer(self, A: ArrayLike, B: ArrayLike, /, **kwargs: Any) -> Any:
        """The function of every pair of elements. The result has the axes of A, then those of B."""
        self._require_pairwise("outer")
        first, second = as_arrays(A, B)
        return self(first[..., *[None] * second.ndim], second, **kwargs)

    def at(self, a: Array, indices: Any, b: ArrayLike = None, /) -> None:
        """Updates `a[indices]` in place, once for each time that an element is named."""
        if self.nout != 1 or self.nin > 2 or self.signature is not None:
            raise ValueError(f"at needs an element-wise function with one result, not {self!r}")
        if (b is None) != (self.nin == 1):
            raise ValueError(
                f"{self.__name__}.at takes {'no' if self.nin == 1 else 'an'} operand b"
            )
        if type(a) is Array:
            _folds.update_at(self, a, indices, b)
        elif isinstance(a, np.ndarray):
            own = as_array(a, device_of(indices, b))
            _folds.update_at(self, own, indices, b)
            a[...] = own
        else:
            raise TypeError(f"a is a {type(a).__name__}, but must be an array")


def _as_type(x: Any, dtype: DType, device: Device | None = None) -> Array:
    if type(x) is not Array:
        return _core.constant((), x, dtype, device)[()]
    return x.astype(dtype, copy=False)


def elementwise(function: Function, nout: int = 1, module: str | None = None) -> ufunc:
    """A decorator. The function takes only its operands, which are arrays or plain numbers."""
    return ufunc(
        function,
        function.__name__,
        function.__code__.co_argcount,
        nout,
        doc=function.__doc__,
        module=module or function.__module__,
    )
