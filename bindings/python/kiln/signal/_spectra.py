"""Power spectra, the windows and the detrending that they use, and the analytic signal."""

import itertools
import operator
import warnings
from typing import Any

import numpy as np

import kiln
from kiln import _core, _rest_of_scipy
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._types import DeviceLike, as_floats, default_dtype, fitted

__all__ = ["detrend", "get_window", "hilbert", "periodogram", "welch"]

# Kiln's function for each of SciPy's names.
_WINDOWS = {"boxcar": "ones", "hann": "hanning"}
_WINDOWS |= {name: name for name in ("bartlett", "blackman", "hamming", "kaiser")}


def get_window(
    window: Any, Nx: int, fftbins: bool = True, *, device: DeviceLike | None = None
) -> Array:
    """A taper by its name, or by a tuple of that and its parameters. `fftbins` makes it periodic.

    Kiln has "bartlett", "blackman", "boxcar", "hamming", "hann" and "kaiser", and SciPy the rest.
    """
    title, *parameters = window if isinstance(window, tuple) else (window,)
    name, _, kind = str(title).partition("_")
    is_known = name in _WINDOWS and kind in ("", "periodic", "symmetric")
    if is_known and len(parameters) == (name == "kaiser") and Nx > 0:
        is_periodic = Nx > 1 and (kind == "periodic" if kind else fftbins)
        taper = getattr(kiln, _WINDOWS[name])(Nx + is_periodic, *parameters)[:Nx]
    else:
        taper = _rest_of_scipy.run("signal", "get_window", repr(window), window, Nx, fftbins)
    return kiln.array(taper, fitted(taper.dtype, device), device=device)


def _less_line(x: Array) -> Array:
    length = x.shape[-1]
    places = _core.iota(length, x.real.dtype, x.device) - (length - 1) / 2
    offsets = x - x.mean(axis=-1, keepdims=True)
    squares = length * (length**2 - 1) / 12
    return offsets - places * ((offsets * places).sum(axis=-1, keepdims=True) / (squares or 1))


def detrend(
    data: ArrayLike,
    axis: int = -1,
    type: str = "linear",
    bp: ArrayLike = 0,
    overwrite_data: bool = False,
) -> Array:
    """Takes away the mean along an axis, or the best line between each two break points `bp`."""
    if type not in ("linear", "l", "constant", "c"):
        raise ValueError(f"type is {type!r}, but must be 'linear' or 'constant'")
    x = as_floats(as_array(data))
    if type.startswith("c"):
        return x - x.mean(axis=axis, keepdims=True)
    lines = x.swapaxes(axis, -1)
    breaks = sorted({0, *np.asarray(bp).ravel().tolist(), lines.shape[-1]})
    if breaks[0] < 0 or breaks[-1] > lines.shape[-1]:
        raise ValueError(f"bp is {bp}, but must lie from 0 to {lines.shape[-1]}")
    pieces = [_less_line(lines[..., start:end]) for start, end in itertools.pairwise(breaks)]
    return _core.join(pieces or [lines], -1).swapaxes(axis, -1)


def hilbert(x: ArrayLike, N: int | None = None, axis: int = -1) -> Array:
    """The complex signal that has `x` as its real part, and no negative frequencies."""
    lines = as_array(x).swapaxes(axis, -1)
    if lines.dtype.kind == "c":
        raise ValueError(f"x is {lines.dtype}, but must be real")
    length = lines.shape[-1] if N is None else N
    half = kiln.fft.rfft(lines, length)
    return kiln.fft.ifft(_one_sided(half, length), length).swapaxes(axis, -1)


def _one_sided(half: Array, length: int) -> Array:
    """Doubles the frequencies that have a negative twin."""
    bins = _core.iota(half.shape[-1], np.int64, half.device)
    return _core.where((bins > 0) & (2 * bins < length), 2 * half, half)


def _detrended(segments: Array, how: Any) -> Any:
    if callable(how):
        return how(segments)
    return detrend(segments, type=how) if how else segments


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, Array]:
    """The frequencies, and the power at each, averaged over tapered segments that overlap."""
    if scaling not in ("density", "spectrum"):
        raise ValueError(f"scaling is {scaling!r}, but must be 'density' or 'spectrum'")
    if average not in ("mean", "median"):
        raise ValueError(f"average is {average!r}, but must be 'mean' or 'median'")
    given = as_array(x)
    lines = kiln.moveaxis(as_floats(given), axis, -1)
    if lines.size == 0:
        return given.astype(default_dtype("f", given.device)), as_floats(given).real.copy()
    if isinstance(window, str | tuple):
        if (nperseg := 256 if nperseg is None else int(nperseg)) > lines.shape[-1]:
            warnings.warn(f"nperseg is {nperseg}, but x has only {lines.shape[-1]}", stacklevel=2)
        window = get_window(window, nperseg := min(nperseg, lines.shape[-1]), device=lines.device)
    taper = kiln.asarray(window, lines.real.dtype, device=lines.device)
    if taper.ndim != 1 or nperseg not in (None, taper.size) or taper.size > lines.shape[-1]:
        raise ValueError(f"window has shape {taper.shape}, but must have nperseg, and fit in x")
    step = taper.size - (taper.size // 2 if noverlap is None else int(noverlap))
    length = taper.size if nfft is None else int(nfft)
    if step < 1 or length < taper.size:
        raise ValueError(f"a window of {taper.size} needs less noverlap, and at least that nfft")
    windows = kiln.lib.stride_tricks.sliding_window_view(lines, taper.size, -1)
    segments = _detrended(windows[..., ::step, :], detrend) * taper
    is_halved = return_onesided and lines.dtype.kind != "c"
    spectra = (kiln.fft.rfft if is_halved else kiln.fft.fft)(segments, length)
    powers = spectra.real**2 + spectra.imag**2
    if average == "mean":
        power = powers.mean(axis=-2)
    else:
        # The median of so many exponential variates, as a share of their mean.
        bias = sum((-1) ** k / (k + 1) for k in range((powers.shape[-2] - 1) // 2 * 2 + 1))
        power = kiln.median(powers, axis=-2) / bias
    power = power / (
        float(fs) * (taper * taper).sum() if scaling == "density" else taper.sum() ** 2
    )
    frequencies = kiln.fft.rfftfreq if is_halved else kiln.fft.fftfreq
    return (
        frequencies(length, 1 / float(fs), device=lines.device),
        kiln.moveaxis(_one_sided(power, length) if is_halved else power, -1, axis),
    )


def periodogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[Array, Array]:
    """As welch, with one segment: all of `x`, or its first `nfft` elements."""
    x = as_array(x)
    length = x.shape[axis] if nfft is None else min(operator.index(nfft), x.shape[axis])
    window = "boxcar" if window is None else window
    x = x.swapaxes(axis, -1)[..., :length].swapaxes(axis, -1)
    return welch(x, fs, window, length, 0, nfft, detrend, return_onesided, scaling, axis)
