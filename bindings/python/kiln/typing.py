"""Names for annotations.

`NDArray` is `kiln.Array`. `ArrayLike` is whatever `asarray` takes, and `DTypeLike` is a dtype, a
scalar type or the name of one.
"""

from typing import TypeAlias

from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._types import DTypeLike

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

NDArray: TypeAlias = Array
