"""What concerns only types, text or settings, or calls Python for each element, is NumPy's."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from kiln import _core, _host
from kiln._arguments import device_of
from kiln._core import Array
from kiln._trees import leaves, mapped

__all__ = [
    "array2string", "array_repr", "array_str", "base_repr", "binary_repr", "common_type",
    "errstate", "format_float_positional", "format_float_scientific", "frompyfunc",
    "get_printoptions", "getbufsize", "geterr", "geterrcall", "issubdtype", "iterable",
    "min_scalar_type", "mintypecode", "printoptions", "promote_types", "set_printoptions",
    "setbufsize", "seterr", "seterrcall", "typename", "vectorize",
]  # fmt: skip


def downloaded(x: Any) -> Any:
    if type(x) is not Array:
        return x
    elements = _core.to_numpy(_core.stop_gradient(x))
    return elements[()] if _core.is_scalar(x) else elements


def _typed_like(x: Any) -> Any:
    """A number's value may matter, but only the type of any other array."""
    return np.zeros(1, x.dtype) if type(x) is Array and x.ndim > 0 else downloaded(x)


def borrowed(
    model: Callable[..., Any],
    doc: str,
    convert: Callable[[Any], Any] = downloaded,
    module: str = "kiln",
) -> Callable[..., Any]:
    """NumPy's function, which gets what `convert` makes of each of its arguments."""

    def function(*args: Any, **kwargs: Any) -> Any:
        return model(*mapped(convert, args), **mapped(convert, kwargs))

    function.__name__ = function.__qualname__ = model.__name__
    function.__doc__, function.__module__ = doc, module
    vars(function)["__wrapped__"] = model
    return function


array2string = borrowed(np.array2string, "The elements as text, in a style that options decide.")
array_repr = borrowed(np.array_repr, "The text of a call that would make the array.")
array_str = borrowed(np.array_str, "The elements as text, as `print` shows them.")
base_repr = borrowed(np.base_repr, "The digits of an integer, in a base from 2 to 36.")
binary_repr = borrowed(np.binary_repr, "The bits of an integer. With a width, in two's complement.")
format_float_positional = borrowed(np.format_float_positional, "A float as text, with no exponent.")
format_float_scientific = borrowed(np.format_float_scientific, "A float as text, with an exponent.")
get_printoptions = borrowed(np.get_printoptions, "How arrays are printed, as a dict.")
set_printoptions = borrowed(np.set_printoptions, "Changes how arrays are printed, NumPy's too.")
printoptions = borrowed(np.printoptions, "Changes how arrays are printed, within a `with` block.")
vars(printoptions)["__wrapped__"] = np.set_printoptions

common_type = borrowed(np.common_type, "The floating type that suits all the arrays.", _typed_like)
issubdtype = borrowed(
    np.issubdtype, "Whether a type is another, or one of that family.", _typed_like
)
min_scalar_type = borrowed(np.min_scalar_type, "The least type that holds a number.", _typed_like)
mintypecode = borrowed(np.mintypecode, "The letter of the least type that holds all.", _typed_like)
promote_types = borrowed(np.promote_types, "The least type that holds both.", _typed_like)
typename = borrowed(np.typename, "What a type's letter stands for, in words.")

getbufsize = borrowed(np.getbufsize, "The size of NumPy's buffers. Kiln has none.")
setbufsize = borrowed(np.setbufsize, "Sets the size of NumPy's buffers. Kiln has none.")
geterr = borrowed(np.geterr, "What NumPy does about each floating-point error.")
geterrcall = borrowed(np.geterrcall, "What NumPy calls for a floating-point error, if it does.")
seterrcall = borrowed(np.seterrcall, "Sets what NumPy calls for a floating-point error.")
frompyfunc = borrowed(np.frompyfunc, "NumPy's ufunc for a function. It gives arrays of objects.")


def iterable(y: object) -> bool:
    """Whether a loop can go over it."""
    return y.ndim > 0 if type(y) is Array else np.iterable(y)


def _warn_unless_quiet(*actions: Any) -> None:
    if any(action in ("raise", "call") for action in actions):
        message = "Kiln's arithmetic raises no floating-point errors. Test results with isfinite"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def seterr(
    all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None
) -> Any:
    """Sets what NumPy does about floating-point errors, and gives the old settings.

    Kiln's own arithmetic ignores them, so asking it to raise one gives a warning.
    """
    _warn_unless_quiet(all, divide, over, under, invalid)
    return np.seterr(all, divide, over, under, invalid)


class errstate(np.errstate):
    """As `seterr`, within a `with` block or a decorated function."""

    __module__ = "kiln"

    def __init__(self, **actions: Any) -> None:
        _warn_unless_quiet(*actions.values())
        super().__init__(**actions)


class vectorize(np.vectorize):
    """Wraps a function of numbers, so that it is called for each element. It runs on the host."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        device = device_of(*leaves((args, kwargs))) or _core.default_device()
        return _host.run("vectorize", super().__call__, device, args, kwargs, (), is_expected=True)
