"""Element types, which are NumPy's own, and what each device has."""

import builtins
import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from kiln import _core, _messages
from kiln._core import Array, Device

__all__ = [
    "__array_namespace_info__", "astype", "can_cast", "finfo", "iinfo", "isdtype", "result_type",
]  # fmt: skip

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


ML_TYPES = ("bfloat16", "float8_e4m3fn", "float8_e5m2")


def ml_dtypes() -> ModuleType:
    """It gives NumPy the types that are named in `ML_TYPES`."""
    try:
        return importlib.import_module("ml_dtypes")
    except ImportError as error:
        raise ImportError(
            "bfloat16 and the 8-bit floats need the package ml_dtypes: pip install ml_dtypes"
        ) from error


def is_ml_type(dtype: DType) -> builtins.bool:
    return dtype.isbuiltin == 2 and dtype.type.__name__ in ML_TYPES


def kind_of(dtype: DType) -> str:
    """NumPy's letter, but "f" for all of Kiln's real floats. NumPy takes bfloat16 for a record."""
    kind = dtype.kind
    return "f" if kind == "V" and is_ml_type(dtype) else kind


def widened(dtype: DType) -> DType:
    """Narrow floats are computed in float32."""
    return float32 if dtype.itemsize < 4 and kind_of(dtype) == "f" else dtype


def as_wide(x: Array) -> Array:
    """For work of several steps, which should round to a narrow float only at its end."""
    return x if (wide := widened(x.dtype)) is x.dtype else _core.cast(x, wide)


def is_supported(dtype: DType) -> builtins.bool:
    if dtype.isbuiltin == 2:
        return is_ml_type(dtype)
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


def fitted(dtype: DType, device: DeviceLike | None) -> DType:
    """For floats whose type no operand names: single precision, on a device that has no other."""
    return default_dtype(dtype.kind, device) if dtype.char in "dD" else dtype


def as_floats(x: Array) -> Array:
    """In at least single precision, as the factorisations and transforms need."""
    if kind_of(x.dtype) not in "fc":
        return _core.cast(x, default_dtype("f", x.device))
    return _core.cast(x, float32) if x.dtype.itemsize < 4 else x


def astype(
    x: Any, dtype: DTypeLike, /, *, copy: builtins.bool = True, device: DeviceLike | None = None
) -> Array:
    """The elements as another type. `copy=False` gives the array itself if it already suits."""
    if type(x) is not Array:
        x = _core.from_host(x, None, device)[() if isinstance(x, np.generic) else ...]
    if dtype is float or dtype is complex or dtype is None:
        dtype = fitted(np.dtype(dtype), device or x.device)
    if x.dtype.kind == "c" and np.dtype(dtype).kind not in "bc":
        _messages.warn_of_complex(np.dtype(dtype))
    if device is not None and Device(device) != x.device:
        # One of the devices may lack the wider type.
        if np.dtype(dtype).itemsize < x.dtype.itemsize:
            return _core.moved(_core.cast(x, dtype), device)
        return _core.cast(_core.moved(x, device), dtype)
    return x if not copy and x.dtype == dtype else _core.cast(x, dtype)


def can_cast(from_: Array | DTypeLike, to: DTypeLike, casting: Any = "safe") -> builtins.bool:
    """Whether one type may become another, by default with no loss."""
    return np.can_cast(from_.dtype if isinstance(from_, Array) else from_, to, casting)


def result_type(*arrays_and_dtypes: Array | DTypeLike | Number) -> DType:
    """The type of a sum of these. Python's numbers count only for their kind."""
    return np.result_type(*(x.dtype if isinstance(x, Array) else x for x in arrays_and_dtypes))


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> builtins.bool:
    """Whether the type is `kind`, or of a kind such as "integral", or of any in a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return np.dtype(dtype) == kind
    if kind not in KINDS:
        raise ValueError(f"kind is {kind!r}, but must be a dtype or one of {', '.join(KINDS)}")
    return kind_of(np.dtype(dtype)) in KINDS[kind]


class _Limits:
    """It holds what the standard names, and asks NumPy for the rest."""

    _model: Any
    _standard: tuple[str, ...]

    def __init__(self, dtype: Array | DTypeLike | Number) -> None:
        limits = self._model(dtype.dtype if isinstance(dtype, Array) else dtype)
        self.dtype: DType = limits.dtype
        vars(self).update((name, _plain(getattr(limits, name))) for name in self._standard)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _plain(getattr(self._model(self.dtype), name))

    def __repr__(self) -> str:
        return repr(self._model(self.dtype))

    def __str__(self) -> str:
        return str(self._model(self.dtype))


def _plain(value: Any) -> Any:
    is_float = isinstance(value, np.generic) and kind_of(value.dtype) == "f"
    return float(value) if is_float else value


def _float_limits(dtype: Any) -> Any:
    is_narrow = not isinstance(dtype, float | complex) and is_ml_type(np.dtype(dtype))
    return ml_dtypes().finfo(np.dtype(dtype)) if is_narrow else np.finfo(dtype)


class finfo(_Limits):
    """The limits of a floating type, such as `eps`, `max` and `tiny`, as Python's numbers."""

    _model = staticmethod(_float_limits)
    _standard = ("bits", "eps", "max", "min", "smallest_normal")


class iinfo(_Limits):
    """The limits of an integer type: `min`, `max` and `bits`."""

    _model, _standard = np.iinfo, ("bits", "max", "min")


class __array_namespace_info__:
    """What Kiln and its devices can do, as the Array API standard asks."""

    def capabilities(self) -> dict[str, builtins.bool | int]:
        """Which of the standard's optional features there are, and the most axes of an array."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        """The same as `kiln.default_device()`."""
        return _core.default_device()

    def devices(self) -> tuple[Device, ...]:
        """The same as `kiln.devices()`."""
        return _core.devices()

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The type of each kind that a device's arrays get, unless a call names one."""
        kinds = {"real floating": "f", "complex floating": "c", "integral": "i", "indexing": "i"}
        return {name: default_dtype(kind, device) for name, kind in kinds.items()}

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """A device's types, by name. They are only the standard's, so no narrow floats."""
        found: list[DType] = [bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64]
        found += [float32, complex64]
        if device_of(device).has_doubles:
            found += [float64, complex128]
        return {dtype.name: dtype for dtype in found if kind is None or isdtype(dtype, kind)}
