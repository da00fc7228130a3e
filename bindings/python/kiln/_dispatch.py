"""NumPy's protocols. What Kiln lacks is done by NumPy, on copies, and the results come back."""

import functools
import inspect
import operator
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from kiln import _core
from kiln._core import Array, Device
from kiln._numpy_functions import FUNCTIONS, UFUNC_METHODS, UFUNCS, Function
from kiln._trees import mapped
from kiln._types import is_supported

_NAMES = {operator.attrgetter(name)(np): name for name in FUNCTIONS}
# These change their first argument.
_CHANGERS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}

_signature_of = functools.cache(inspect.signature)


def _uploaded(value: Any, device: Device) -> Any:
    def upload(item: Any) -> Any:
        is_plain = type(item) is np.ndarray and is_supported(item.dtype)
        return _core.from_host(item, None, device) if is_plain else item

    return mapped(upload, value)


def _delivered(result: Any, out: Any) -> Any:
    if out is None:
        return result
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"the result is {result.dtype}, so it cannot go into out, of {out.dtype}")
    out[...] = result
    return out


def _on_host(
    name: str, function: Function, device: Device, args: Any, kwargs: Any, changed: list[Any]
) -> Any:
    if _core.is_strict():
        raise TypeError(f"Kiln has no {name} for these arguments, and KILN_STRICT=1 is set")
    copies: dict[int, Any] = {}

    def download(item: Any) -> Any:
        if not isinstance(item, Array):
            return item
        if id(item) not in copies:
            copies[id(item)] = _core.to_numpy(item)
            # Any other write would be lost, so it had better fail.
            copies[id(item)].flags.writeable = any(item is each for each in changed)
        return copies[id(item)]

    result = function(*mapped(download, args), **mapped(download, kwargs))
    for target in changed:
        if isinstance(target, Array):
            target[...] = copies[id(target)]
    targets = {id(download(target)): target for target in changed if target is not None}
    return mapped(lambda item: targets.get(id(item), _uploaded(item, device)), result)


def call(function: Function, device: Device, args: Any, kwargs: Any) -> Any:
    """`function` is NumPy's, and runs unless Kiln has a counterpart that takes the arguments."""
    given = {key: value for key, value in kwargs.items() if value is not np._NoValue}
    try:
        own = FUNCTIONS[_NAMES[function]]
        bound = _signature_of(own).bind(*args, **given)
    except (KeyError, TypeError):
        changed = [args[0]] if function in _CHANGERS and args else [kwargs.get("out")]
        name = _NAMES.get(function, function.__name__)
        return _on_host(f"numpy.{name}", function, device, args, kwargs, changed)
    out = bound.arguments.get("out")
    if out is not None:
        bound.arguments["out"] = None
    result = own(*_uploaded(bound.args, device), **_uploaded(bound.kwargs, device))
    return _delivered(result, out)


def array_function(
    self: Array, function: Function, types: Collection[type], args: Any, kwargs: Any
) -> Any:
    if not all(kind is Array or kind is np.ndarray for kind in types):
        return NotImplemented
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
    outs = kwargs.get("out", ())
    if any(map(_is_foreign, (*inputs, *outs))):
        return NotImplemented
    name = _known_name(ufunc)
    options = {key: value for key, value in kwargs.items() if key != "out" and value is not None}
    if method == "__call__" and name in UFUNCS and options.keys() <= {"dtype"} and len(outs) <= 1:
        if not options:
            return _delivered(UFUNCS[name](*inputs), outs[0] if outs else None)
        dtype = np.dtype(options["dtype"])
        # The type names the result, which says nothing about the operands of a comparison.
        if f"{dtype.char * ufunc.nin}->{dtype.char}" in ufunc.types and dtype.kind != "b":
            operands = [_core.cast(_on(x, self.device), dtype) for x in inputs]
            return _delivered(UFUNCS[name](*operands), outs[0] if outs else None)
    elif name is not None and (name, method) in UFUNC_METHODS:
        options["axis"] = kwargs.get("axis", 0)
        function = FUNCTIONS[UFUNC_METHODS[name, method]]
        if options.keys() <= _signature_of(function).parameters.keys():
            return _delivered(function(*inputs, **options), outs[0] if outs else None)
    changed = [inputs[0]] if method == "at" else list(outs)
    return _on_host(ufunc.__name__, getattr(ufunc, method), self.device, inputs, kwargs, changed)


def _on(x: Any, device: Device) -> Array:
    return x if isinstance(x, Array) else _core.from_host(x, None, device)
