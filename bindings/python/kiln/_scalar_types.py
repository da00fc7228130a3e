"""NumPy's scalar types and constants."""

import builtins
import functools
from math import e, inf, nan, pi
from types import ModuleType
from typing import Any

import numpy as np
from numpy import (
    False_,
    ScalarType,
    True_,
    dtype,
    euler_gamma,
    little_endian,
    sctypeDict,
    typecodes,
)

from kiln import _core
from kiln._core import Array
from kiln._exchange import asarray
from kiln._types import ML_TYPES, ml_dtypes

__all__ = [
    "False_", "ScalarType", "True_", "bool", "bool_", "byte", "bytes_", "cdouble", "character",
    "clongdouble", "complex64", "complex128", "complexfloating", "csingle", "double",
    "dtype", "e", "euler_gamma", "flexible", "float16", "float32", "float64", "floating", "generic",
    "half", "inexact", "inf", "int8", "int16", "int32", "int64", "int_", "intc", "integer", "intp",
    "little_endian", "long", "longdouble", "longlong", "nan", "newaxis", "number", "object_", "pi",
    "sctypeDict", "short", "signedinteger", "single", "str_", "typecodes", "ubyte",
    "uint", "uint8", "uint16", "uint32", "uint64", "uintc", "uintp", "ulong", "ulonglong",
    "unsignedinteger", "ushort", "void",
]  # fmt: skip


class _StandIn(type):
    """Each class is equal to the type of NumPy's from which it derives, but knows Kiln's arrays."""

    def __call__(cls, *args: Any) -> Any:
        if len(args) == 1 and isinstance(args[0], Array | np.ndarray | list | tuple | range):
            result = asarray(args[0], cls)
            return result if result.ndim > 0 else result[()]
        # A number belongs to no device, so that it may meet an array on any.
        return cls.__bases__[0](*args)

    def __instancecheck__(cls, x: Any) -> builtins.bool:
        if type(x) is Array:
            return _core.is_scalar(x) and issubclass(x.dtype.type, cls)
        return isinstance(x, cls.__bases__[0]) or issubclass(type(x), cls)

    def __subclasscheck__(cls, other: type) -> builtins.bool:
        base = cls.__bases__[0]
        if issubclass(other, base):
            return True
        # NumPy puts the types of ml_dtypes in none of its families.
        return other.__name__ in ML_TYPES and issubclass(np.floating, base)

    def __eq__(cls, other: object) -> Any:
        return other is cls or other is cls.__bases__[0] or NotImplemented

    def __hash__(cls) -> int:
        return hash(cls.__bases__[0])

    # Code for the standard may treat one as the dtype to which it is equal.

    def __str__(cls) -> str:
        return cls.__name__

    def __getattr__(cls, name: str) -> Any:
        if name not in ("char", "kind", "name", "str", "type"):
            raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")
        return getattr(_dtype_for(cls, name), name)

    @property
    def itemsize(cls) -> int:
        return _dtype_for(cls, "itemsize").itemsize


def _dtype_for(kind: type, attribute: str) -> np.dtype[Any]:
    if kind.__name__ not in sctypeDict:
        raise AttributeError(f"{kind.__name__} is a family of types, so it has no {attribute}")
    return np.dtype(kind.__name__)


def _stand_in(name: str, doc: str, source: ModuleType = np) -> Any:
    members = {"__module__": "kiln", "__doc__": doc, "__slots__": ()}
    return _StandIn(name, (getattr(source, name),), members)


@functools.cache
def ml_type(name: str) -> Any:
    """The package makes these only when they are asked for, since ml_dtypes may be missing."""
    return _stand_in(name, _ML_DOCS[name], ml_dtypes())


_ML_DOCS = {
    "bfloat16": "A float of 16 bits, with the range of float32 and 8 significant bits.",
    "float8_e4m3fn": "A float of 8 bits, 4 of them significant. It reaches 448, and no infinity.",
    "float8_e5m2": "A float of 8 bits, 3 of them significant. It reaches 57344, and infinity.",
}


generic = _stand_in("generic", "Any scalar.")
number = _stand_in("number", "Any numeric scalar, which bool is not.")
integer = _stand_in("integer", "Any integer scalar.")
signedinteger = _stand_in("signedinteger", "Any integer scalar that may be negative.")
unsignedinteger = _stand_in("unsignedinteger", "Any integer scalar that cannot be negative.")
inexact = _stand_in("inexact", "Any real or complex float.")
floating = _stand_in("floating", "Any real float.")
complexfloating = _stand_in("complexfloating", "Any complex float.")

bool = bool_ = _stand_in("bool", "A truth value, in one byte.")
int8 = byte = _stand_in("int8", "A signed integer of 8 bits.")
int16 = short = _stand_in("int16", "A signed integer of 16 bits.")
int32 = intc = _stand_in("int32", "A signed integer of 32 bits.")
int64 = int_ = intp = long = longlong = _stand_in("int64", "A signed integer of 64 bits.")
uint8 = ubyte = _stand_in("uint8", "An unsigned integer of 8 bits.")
uint16 = ushort = _stand_in("uint16", "An unsigned integer of 16 bits.")
uint32 = uintc = _stand_in("uint32", "An unsigned integer of 32 bits.")
uint64 = uint = uintp = ulong = ulonglong = _stand_in("uint64", "An unsigned integer of 64 bits.")
float16 = half = _stand_in("float16", "A float of half precision.")
float32 = single = _stand_in("float32", "A float of single precision.")
float64 = double = _stand_in("float64", "A float of double precision.")
complex64 = csingle = _stand_in("complex64", "A complex number, with parts of single precision.")
complex128 = cdouble = _stand_in("complex128", "A complex number, with parts of double precision.")

# No array holds these, but programs ask whether a value is one.
bytes_, str_, character, flexible = np.bytes_, np.str_, np.character, np.flexible
object_, void = np.object_, np.void
longdouble, clongdouble = np.longdouble, np.clongdouble

newaxis = None
