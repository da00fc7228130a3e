"""`kiln.fft` with SciPy's signatures.

`overwrite_x` and `workers` give leave to change `x` and to use threads. Kiln never does the first,
and its settings decide the second.
"""

import operator
from collections.abc import Callable
from typing import Any

import kiln.fft as _numpy
from kiln import _rest_of_scipy
from kiln._arguments import ArrayLike
from kiln._core import Array
from kiln._types import Axes
from kiln.fft import (
    dct,
    dctn,
    dst,
    dstn,
    fftfreq,
    fftshift,
    idct,
    idctn,
    idst,
    idstn,
    ifftshift,
    next_fast_len,
    rfftfreq,
)  # fmt: skip
from kiln.fft._fourier import Lengths

__all__ = [
    "dct", "dctn", "dst", "dstn", "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "idct",
    "idctn", "idst", "idstn", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft", "irfft", "irfft2",
    "irfftn", "next_fast_len", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip
__getattr__ = _rest_of_scipy.attributes_of("fft")

Transform = Callable[..., Array]


def _check(workers: int | None, plan: Any) -> None:
    if workers is not None and operator.index(workers) == 0:
        raise ValueError("workers is 0, but there must be some")
    if plan is not None:
        raise NotImplementedError(f"plan is {plan!r}, but Kiln makes and keeps its own plans")


def _named_after(model: Transform, transform: Transform) -> Transform:
    transform.__name__ = transform.__qualname__ = model.__name__
    transform.__doc__ = model.__doc__
    return transform


def _along_one(model: Transform) -> Transform:
    def transform(
        x: ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
    ) -> Array:
        _check(workers, plan)
        return model(x, n, axis, norm)

    return _named_after(model, transform)


def _along_many(model: Transform, usual_axes: Axes | None = None) -> Transform:
    def transform(
        x: ArrayLike,
        s: Lengths = None,
        axes: Axes | None = usual_axes,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
    ) -> Array:
        _check(workers, plan)
        return model(x, s, axes, norm)

    return _named_after(model, transform)


fft = _along_one(_numpy.fft)
ifft = _along_one(_numpy.ifft)
rfft = _along_one(_numpy.rfft)
irfft = _along_one(_numpy.irfft)
hfft = _along_one(_numpy.hfft)
ihfft = _along_one(_numpy.ihfft)
fftn = _along_many(_numpy.fftn)
ifftn = _along_many(_numpy.ifftn)
rfftn = _along_many(_numpy.rfftn)
irfftn = _along_many(_numpy.irfftn)
fft2 = _along_many(_numpy.fft2, (-2, -1))
ifft2 = _along_many(_numpy.ifft2, (-2, -1))
rfft2 = _along_many(_numpy.rfft2, (-2, -1))
irfft2 = _along_many(_numpy.irfft2, (-2, -1))
