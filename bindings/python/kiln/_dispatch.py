"""NumPy's protocols. Its function is Kiln's of the same name, or else runs on the host."""

import functools
import importlib
import inspect
import sys
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

import kiln
from kiln import _core, _host
from kiln._core import Array, Device
from kiln._trees import leaves
from kiln._types import is_supported
from kiln._ufunc import Function, has_own_rules

_MODULES = {"numpy.lib.scimath": "kiln.emath"}
# These change their first argument.
_CHANGERS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}
# These come here only by way of `like`, which NumPy has taken out of the arguments.
_MAKERS = {
    np.arange, np.array, np.asanyarray, np.asarray, np.ascontiguousarray, np.asfortranarray,
    np.empty, np.eye, np.frombuffer, np.fromfile, np.fromfunction, np.fromiter, np.fromstring,
    np.full, np.genfromtxt, np.identity, np.loadtxt, np.ones, np.require, np.tri, np.zeros,
}  # fmt: skip
# These ask for one of Kiln's arrays. Dask relies on the error if that cannot hold the type.
_WITHOUT_FALLBACK = {*_MAKERS, np.empty_like, np.full_like, np.ones_like, np.zeros_like}
# Kiln raises these for what NumPy may yet do, such as work on strings.
_REFUSALS = (TypeError, NotImplementedError)
_PLAIN = frozenset({Array, np.ndarray})
_PLAIN_OPERANDS = frozenset({*_PLAIN, int, float, np.float64, np.float32, np.int64, np.int32})


def _broadcast_arrays(*args: Any, subok: bool = False) -> tuple[Any, ...]:
    """Matplotlib stretches None and strings beside its data. Those stay NumPy's."""
    given = [x if type(x) is Array or _core.device_within(x) else np.asarray(x) for x in args]
    if all(type(x) is not np.ndarray or is_supported(x.dtype) for x in given):
        return kiln.broadcast_arrays(*args)
    shape = np.broadcast_shapes(*map(kiln.shape, given))
    return tuple(np.broadcast_to(x, shape) for x in given)


@functools.lru_cache(1024)
def _counterpart(function: Function) -> Function | None:
    if function is np.broadcast_arrays:
        return _broadcast_arrays
    home = function.__module__ or ""
    if home.partition(".")[0] != "numpy":
        return None
    try:
        module = importlib.import_module(_MODULES.get(home, f"kiln{home.removeprefix('numpy')}"))
    except ImportError:
        return None
    found: Function | None = vars(module).get(function.__name__)
    # Kiln borrows some that only concern types, and those would come back here.
    return None if found is function else found


@functools.lru_cache(1024)
def _own_ufunc(ufunc: np.ufunc) -> Any:
    """Another library's ufunc, such as one from Numba, may have the same name and do other work."""
    for theirs, ours in ((np, kiln), (sys.modules.get("scipy.special"), kiln.special)):
        if getattr(theirs, ufunc.__name__, None) is ufunc:
            return vars(ours).get(ufunc.__name__)
    return None


def _targets(function: Function, args: Any, kwargs: Any) -> list[Any] | None:
    """The arguments that NumPy's function changes, or None if it may change any."""
    try:
        named = {**kwargs, **inspect.signature(function).bind(*args, **kwargs).arguments}
    except (TypeError, ValueError):
        return None
    works_in_place = not named.get("copy", True) or named.get("overwrite_input")
    may_change_any = function in _CHANGERS or works_in_place or _host.has_callback(named)
    return None if may_change_any else leaves(named.get("out"))


def _on_host(
    name: str,
    function: Function,
    device: Device,
    args: Any,
    kwargs: Any,
    targets: Sequence[Any] | None,
    refusal: Exception | None,
) -> Any:
    """If NumPy fails too, the call was a mistake, and Kiln's words for it stand."""
    try:
        return _host.run(name, function, device, args, kwargs, targets)
    except _REFUSALS:
        if refusal is None:
            raise
    raise refusal


def array_function(
    self: Array, function: Function, types: Collection[type], args: Any, kwargs: Any
) -> Any:
    own, refusal = _counterpart(function), None
    if not _PLAIN.issuperset(types):
        if not all(kind is Array or issubclass(kind, np.ndarray) for kind in types):
            return NotImplemented
        own = None if any(map(has_own_rules, leaves((args, kwargs)))) else own
    if function in _CHANGERS and type(args[0] if args else None) is np.ndarray:
        own = None
    if own is not None:
        given = kwargs and {key: item for key, item in kwargs.items() if item is not np._NoValue}
        try:
            result = own(*args, **given)
        except _REFUSALS as error:
            if function in _WITHOUT_FALLBACK:
                raise
            refusal = error
        else:
            is_made = function in _MAKERS and type(result) is Array
            return result.to_device(self.device) if is_made else result
    name = f"{function.__module__}.{function.__name__}"
    targets = _targets(function, args, kwargs)
    return _on_host(name, function, self.device, args, kwargs, targets, refusal)


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    own, refusal, outs = _own_ufunc(ufunc), None, kwargs.get("out", ())
    if outs or not _PLAIN_OPERANDS.issuperset(map(type, inputs)):
        others = [x for x in (*inputs, *outs) if has_own_rules(x)]
        # Tables and masked arrays are on the host, and will not take Kiln's arrays themselves.
        if not all(isinstance(x, np.ndarray) or hasattr(x, "__pandas_priority__") for x in others):
            return NotImplemented
        own = None if others else own
    if own is not None:
        try:
            return (own if method == "__call__" else getattr(own, method))(*inputs, **kwargs)
        except (*_REFUSALS, AttributeError) as error:
            refusal = error
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    targets = inputs[:1] if method == "at" else outs
    return _on_host(name, getattr(ufunc, method), self.device, inputs, kwargs, targets, refusal)
