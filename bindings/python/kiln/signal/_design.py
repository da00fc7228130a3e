"""Butterworth's filters. They have few coefficients, which are worked out in doubles by NumPy."""

from typing import Any

import numpy as np

from kiln._arguments import ArrayLike, device_of
from kiln._exchange import asarray
from kiln._types import fitted
from kiln.ndimage._windows import Host

__all__ = ["butter"]

_BANDS = {
    "lowpass": ("l", "lp", "low", "lowpass"),
    "highpass": ("h", "hp", "high", "highpass"),
    "bandpass": ("bp", "band", "pass", "bandpass"),
    "bandstop": ("bs", "bands", "stop", "bandstop"),
}


def _analogue(order: int, edges: Host, band: str) -> tuple[Host, Host, float]:
    """The zeros, the poles and the gain."""
    unit = -np.exp(0.5j * np.pi * np.arange(1 - order, order, 2) / order)
    if band == "lowpass":
        return np.zeros(0), edges[0] * unit, edges[0] ** order
    if band == "highpass":
        return np.zeros(order), edges[0] / unit, 1.0
    width, centre = edges[1] - edges[0], np.sqrt(edges[0] * edges[1])
    middles = width / 2 * unit if band == "bandpass" else width / 2 / unit
    spread = np.sqrt(middles**2 - centre**2)
    poles = np.concatenate([middles + spread, middles - spread])
    if band == "bandpass":
        return np.zeros(order, complex), poles, width**order
    return np.repeat([1j * centre, -1j * centre], order), poles, 1.0


def _sections(zeros: Host, poles: Host, gain: float) -> Host:
    """The poles nearest the unit circle come last, with the zeros that are nearest to them."""
    extra = [0.0] * (len(poles) % 2)
    unused_zeros, unused_poles = [*zeros, *extra], [*poles, *extra]

    def pair(roots: list[complex], distance: Any) -> list[complex]:
        roots.remove(first := min(roots, key=distance))
        if abs(first.imag) > 1e-14:
            second = min(roots, key=lambda root: abs(root - first.conjugate()))
        else:
            second = min((root for root in roots if abs(root.imag) <= 1e-14), key=distance)
        roots.remove(second)
        return [first, second]

    rows = []
    while unused_poles:
        below = pair(unused_poles, lambda pole: abs(1 - abs(pole)))
        above = pair(unused_zeros, lambda zero, pole=below[0]: abs(zero - pole))
        rows.append([*np.poly(above).real, *np.poly(below).real])
    sections = np.array(rows[::-1])
    sections[0, :3] *= gain
    return sections


def butter(
    N: int,
    Wn: ArrayLike,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """The filter of order `N` with the flattest pass band, whose power is halved at `Wn`.

    Digital frequencies are shares of Nyquist's, unless the sampling rate `fs` is given.
    """
    band = next((own for own, names in _BANDS.items() if btype.lower() in names), None)
    if band is None:
        raise ValueError(f"btype is {btype!r}, but must be one of {', '.join(_BANDS)}")
    if output not in ("ba", "zpk", "sos"):
        raise ValueError(f"output is {output!r}, but must be 'ba', 'zpk' or 'sos'")
    if analog and output == "sos":
        raise NotImplementedError("output is 'sos', which only a digital filter has here")
    if analog and fs is not None:
        raise ValueError(f"fs is {fs}, but an analogue filter has no sampling rate")
    if (order := int(N)) != N or order < 1:
        raise ValueError(f"N is {N}, but must be a positive integer")
    edges = np.asarray(Wn, float).ravel() / (1 if fs is None else float(fs) / 2)
    count, limit = 2 if band.startswith("band") else 1, np.inf if analog else 1
    if len(edges) != count or not (np.diff([0, *edges, limit]) > 0).all():
        raise ValueError(f"Wn is {Wn}, but a {band} needs {count}, rising from 0 up to Nyquist's")
    zeros, poles, gain = _analogue(order, edges if analog else np.tan(np.pi / 2 * edges), band)
    if not analog:
        # The bilinear transform takes the zeros at infinity to -1.
        gain *= (np.prod(1 - zeros) / np.prod(1 - poles)).real
        zeros = np.append((1 + zeros) / (1 - zeros), [-1.0] * (len(poles) - len(zeros)))
        poles = (1 + poles) / (1 - poles)
    device = device_of(Wn)

    def placed(values: Host) -> Any:
        return asarray(values, dtype=fitted(values.dtype, device), device=device)

    if output == "sos":
        return placed(_sections(zeros, poles, gain))
    if output == "zpk":
        return placed(zeros), placed(poles), float(gain)
    return placed(gain * np.atleast_1d(np.poly(zeros)).real), placed(np.poly(poles).real)
