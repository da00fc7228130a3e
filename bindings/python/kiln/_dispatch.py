"""NumPy's protocols. What Kiln lacks is left to NumPy, on the host."""

import contextlib
import functools
import inspect
import operator
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from kiln import _core, _host
from kiln._core import Array, Device
from kiln._indexing import combine_at
from kiln._numpy_functions import FUNCTIONS, UFUNC_METHODS, UFUNCS, Function
from kiln._orders import overlap_test
from kiln._trees import leaves
from kiln._types import DType, result_type

_NAMES = {operator.attrgetter(name)(np): name for name in FUNCTIONS}
# These change their first argument.
_CHANGERS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}
# These ask about the arguments themselves, so NumPy's arrays stay where they are.
_OVERLAP_TESTS = {test: overlap_test(test) for test in (np.shares_memory, np.may_share_memory)}

# Arguments of these types need no upload.
_PLAIN = {Array, int, float, type(None)}
_PLAIN_OPERANDS = {Array, int, float, np.float64, np.float32, np.int64, np.int32}
_OWN_UFUNCS = {getattr(np, name): own for name, own in UFUNCS.items() if hasattr(np, name)}

_signature_of = functools.cache(inspect.signature)


def _delivered(result: Any, out: Any) -> Any:
    if out is None:
        return result
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"the result is {result.dtype}, so it cannot go into out, of {out.dtype}")
    # With only numbers for operands, the work was done on the default device.
    is_ours = isinstance(out, Array) and isinstance(result, Array)
    out[...] = result.to_device(out.device) if is_ours else result
    return out


def _suits(out: Any, result: Any) -> bool:
    """An `out` of another type may change the one that NumPy works in, as it does for a sum."""
    return out is None or (
        isinstance(out, Array | np.ndarray)
        and (out.dtype, out.shape) == (result.dtype, result.shape)
    )


def _targets(function: Function, args: Any, kwargs: Any) -> list[Any] | None:
    """The arguments that NumPy's function changes, or None if it may change any."""
    try:
        named = {**kwargs, **_signature_of(function).bind(*args, **kwargs).arguments}
    except (TypeError, ValueError):
        return None
    has_callback = any(callable(item) and not isinstance(item, type) for item in leaves(named))
    works_in_place = not named.get("copy", True) or named.get("overwrite_input")
    return (
        None
        if function in _CHANGERS or works_in_place or has_callback
        else leaves(named.get("out"))
    )


@functools.cache
def _plain_counts(function: Function) -> set[int]:
    """The numbers of positional arguments that Kiln's counterpart takes, short of `out`."""
    counts = set()
    for count in range(1, 4):
        with contextlib.suppress(KeyError, TypeError):
            if (
                "out"
                not in _signature_of(FUNCTIONS[_NAMES[function]]).bind(*range(count)).arguments
            ):
                counts.add(count)
    return counts


def call(function: Function, device: Device, args: Any, kwargs: Any) -> Any:
    """`function` is NumPy's, and runs unless Kiln has a counterpart that takes the arguments."""
    if not kwargs and len(args) in _plain_counts(function) and _PLAIN.issuperset(map(type, args)):
        result = FUNCTIONS[_NAMES[function]](*args)
        if result is not NotImplemented:
            return result
    given = {key: value for key, value in kwargs.items() if value is not np._NoValue}
    try:
        own = FUNCTIONS[_NAMES[function]]
        bound = _signature_of(own).bind(*args, **given)
    except (KeyError, TypeError):
        pass
    else:
        out = bound.arguments.get("out")
        if out is not None:
            bound.arguments["out"] = None
        result = own(*_host.uploaded(bound.args, device), **_host.uploaded(bound.kwargs, device))
        if result is not NotImplemented and _suits(out, result):
            return _delivered(result, out)
    name = _NAMES.get(function, function.__name__)
    return _host.run(
        f"numpy.{name}", function, device, args, kwargs, _targets(function, args, kwargs)
    )


def array_function(
    self: Array, function: Function, types: Collection[type], args: Any, kwargs: Any
) -> Any:
    if not all(kind is Array or kind is np.ndarray for kind in types):
        return NotImplemented
    if function in _OVERLAP_TESTS:
        return _OVERLAP_TESTS[function](*args, **kwargs)
    return call(function, self.device, args, kwargs)


def _is_foreign(value: Any) -> bool:
    kind = type(value)
    return kind not in (Array, np.ndarray) and hasattr(kind, "__array_ufunc__")


def _known_name(ufunc: np.ufunc) -> str | None:
    """Another library's ufunc, such as one from Numba, may have the same name and do other work."""
    homes = (np, sys.modules.get("scipy.special"))
    is_known = any(getattr(home, ufunc.__name__, None) is ufunc for home in homes)
    return ufunc.__name__ if is_known else None


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    is_plain = not kwargs and method == "__call__" and _PLAIN_OPERANDS.issuperset(map(type, inputs))
    if is_plain and (own := _OWN_UFUNCS.get(ufunc)):
        return own(*inputs)
    outs = kwargs.get("out", ())
    if any(map(_is_foreign, (*inputs, *outs))):
        return NotImplemented
    name = _known_name(ufunc)
    options = {key: value for key, value in kwargs.items() if key != "out" and value is not None}
    out = outs[0] if outs else None
    if method == "__call__" and name in UFUNCS and options.keys() <= {"dtype"} and len(outs) <= 1:
        if not options:
            return _delivered(UFUNCS[name](*inputs), out)
        dtype = np.dtype(options["dtype"])
        # The type names the result, which says nothing about the operands of a comparison.
        if f"{dtype.char * ufunc.nin}->{dtype.char}" in ufunc.types and dtype.kind != "b":
            return _delivered(UFUNCS[name](*(_as(dtype, x, self.device) for x in inputs)), out)
    elif method == "at" and name in ("add", "minimum", "maximum") and isinstance(inputs[0], Array):
        if combine_at(name, *inputs):
            return None
    elif name is not None and (name, method) in UFUNC_METHODS:
        options["axis"] = kwargs.get("axis", 0)
        function = FUNCTIONS[UFUNC_METHODS[name, method]]
        if options.keys() <= _signature_of(function).parameters.keys():
            result = function(*_host.uploaded(inputs, self.device), **options)
            if _suits(out, result):
                return _delivered(result, out)
    targets = inputs[:1] if method == "at" else outs
    return _host.run(ufunc.__name__, getattr(ufunc, method), self.device, inputs, kwargs, targets)


def _as(dtype: DType, x: Any, device: Device) -> Array:
    if type(x) in (bool, int, float, complex) and result_type(dtype, x) == dtype:
        return _core.constant((), x, dtype, device)
    array = x if isinstance(x, Array) else _core.from_host(x, None, device)
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"dtype is {dtype}, which an operand of {array.dtype} cannot become")
    return _core.cast(array, dtype)
