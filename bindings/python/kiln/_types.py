"""Element types, which are NumPy's own, and what each device has."""

import builtins
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from kiln import _core
from kiln._core import Array, Device

DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = DType | type | str
DeviceLike: TypeAlias = Device | str
Number: TypeAlias = int | float | complex
Axes: TypeAlias = int | Sequence[int]

bool = np.dtype(np.bool_)
int8, int16, int32, int64 = (np.dtype(f"i{size}") for size in (1, 2, 4, 8))
uint8, uint16, uint32, uint64 = (np.dtype(f"u{size}") for size in (1, 2, 4, 8))
float16, float32, float64 = (np.dtype(f"f{size}") for size in (2, 4, 8))
complex64, complex128 = (np.dtype(f"c{size}") for size in (8, 16))

MAX_RANK = 32
KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def is_supported(dtype: DType) -> builtins.bool:
    return dtype.kind in "biufc" and dtype.itemsize <= (16 if dtype.kind == "c" else 8)


def dtype_of(x: Array | DTypeLike) -> DType:
    return x.dtype if isinstance(x, Array | np.ndarray | np.generic) else np.dtype(x)


def device_of(device: DeviceLike | None) -> Device:
    return _core.default_device() if device is None else Device(device)


def default_dtype(kind: str, device: DeviceLike | None) -> DType:
    """For one of NumPy's letters for kinds."""
    if kind in "bi":
        return bool if kind == "b" else int64
    if device_of(device).has_doubles:
        return float64 if kind == "f" else complex128
    return float32 if kind == "f" else complex64


def as_floats(x: Array) -> Array:
    """In at least single precision, as the factorisations and transforms need."""
    if x.dtype.kind not in "fc":
        return _core.cast(x, default_dtype("f", x.device))
    return _core.cast(x, float32) if x.dtype == float16 else x


def astype(
    x: Array, dtype: DTypeLike, /, *, copy: builtins.bool = True, device: DeviceLike | None = None
) -> Array:
    if x.dtype.kind == "c" and np.dtype(dtype).kind not in "bc":
        message = f"casting to {np.dtype(dtype)} discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=2)
    if device is not None and Device(device) != x.device:
        # One of the devices may lack the wider type.
        if np.dtype(dtype).itemsize < x.dtype.itemsize:
            return _core.moved(_core.cast(x, dtype), device)
        return _core.cast(_core.moved(x, device), dtype)
    return x if not copy and x.dtype == dtype and isinstance(x, Array) else _core.cast(x, dtype)


def can_cast(from_: Array | DTypeLike, to: DTypeLike, /) -> builtins.bool:
    return np.can_cast(dtype_of(from_), to)


def result_type(*arrays_and_dtypes: Array | DTypeLike | Number) -> DType:
    return np.result_type(*(x.dtype if isinstance(x, Array) else x for x in arrays_and_dtypes))


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> builtins.bool:
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return np.dtype(dtype) == kind
    if kind not in KINDS:
        raise ValueError(f"kind is {kind!r}, but must be a dtype or one of {', '.join(KINDS)}")
    return np.dtype(dtype).kind in KINDS[kind]


@dataclass(frozen=True)
class FloatLimits:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerLimits:
    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: Array | DTypeLike, /) -> FloatLimits:
    info = np.finfo(dtype_of(type))
    limits = (info.eps, info.max, info.min, info.smallest_normal)
    eps, highest, lowest, smallest = map(float, limits)
    return FloatLimits(info.bits, eps, highest, lowest, smallest, info.dtype)


def iinfo(type: Array | DTypeLike, /) -> IntegerLimits:
    info = np.iinfo(dtype_of(type))
    return IntegerLimits(info.bits, info.max, info.min, info.dtype)


class __array_namespace_info__:
    def capabilities(self) -> dict[str, builtins.bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        return _core.default_device()

    def devices(self) -> tuple[Device, ...]:
        return _core.devices()

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        kinds = {"real floating": "f", "complex floating": "c", "integral": "i", "indexing": "i"}
        return {name: default_dtype(kind, device) for name, kind in kinds.items()}

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """Only the standard's, so without float16."""
        found: list[DType] = [bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64]
        found += [float32, complex64]
        if device_of(device).has_doubles:
            found += [float64, complex128]
        return {dtype.name: dtype for dtype in found if kind is None or isdtype(dtype, kind)}
