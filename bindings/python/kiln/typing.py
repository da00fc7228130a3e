"""Names for annotations."""

from typing import TypeAlias

from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._types import DTypeLike

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

NDArray: TypeAlias = Array
