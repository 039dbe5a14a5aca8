"""The wavelength bands of EN 13848-1, and the filter that picks one out.

The filter is a Butterworth band-pass of order 4, run forwards and backwards so that no defect
moves along the track. For the spatial frequency f = 1 / wavelength its gain is

    G(f) = 1 / (1 + (sqrt(2) - 1) x^8),   x = (f^2 - f1 f2) / (f (f2 - f1)),

which passes half the power at the band's edges f1 and f2. The filter's form is our choice.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, signal

from permway.arrays import Bools, Floats
from permway.compiled import compiled
from permway.errors import InputError


class Band(NamedTuple):
    shortest_m: float
    longest_m: float

    def __str__(self) -> str:
        name = "".join(f" ({name})" for name, band in BANDS.items() if band == self)
        return f"wavelengths of {self.shortest_m:g} to {self.longest_m:g} m{name}"


D1 = Band(3.0, 25.0)
D2 = Band(25.0, 70.0)
D3 = Band(70.0, 150.0)
BANDS = {"D1": D1, "D2": D2, "D3": D3}
ORDER = 4
Row = tuple[float, ...]


def band_pass(values: Floats, step_m: float, band: Band = D1, *, sharp: bool = False) -> Floats:
    """The part of a true profile that lies in the band. Gaps stay gaps.

    Parameters
    ----------
    values
        The profile, with NaN for gaps.
    step_m
        The distance between samples.
    band
        The shortest and the longest wavelength in metres. The default is D1, 3 to 25 m.
    sharp
        Cut the Fourier transform at the band's edges, as the integral of a spectrum does. That
        rings far from each defect, so it suits the SD of a whole run and nothing local.

    Returns
    -------
    ndarray
        The filtered profile, with no shift along the track.

    Examples
    --------
    A 10 m wave passes, and a 200 m wave does not:

    >>> x_m = np.arange(0, 2000, 0.25)
    >>> short, long = np.sin(2 * np.pi * x_m / 10), 5 * np.sin(2 * np.pi * x_m / 200)
    >>> np.allclose(band_pass(short + long, 0.25)[800:-800], short[800:-800], atol=0.02)
    True
    """
    sections = design_filter(step_m, band)
    filled, gaps = bridge(values)
    _level_ends(filled)
    if sharp:
        frequency = fft.rfftfreq(len(filled), step_m)
        inside = (frequency >= 1 / band[1]) & (frequency <= 1 / band[0])
        out: Floats = fft.irfft(fft.rfft(filled) * inside, len(filled))
    else:
        out = _both_ways(sections, filled, min(len(filled) - 1, round(6 * band[1] / step_m)))
    out[gaps] = np.nan
    return out


@compiled()
def _level_ends(values: Floats) -> None:
    """Take out the line through the two ends: a gradient or a datum would set a filter ringing."""
    first, slope = values[0], (values[-1] - values[0]) / max(len(values) - 1, 1)
    for k in range(len(values)):
        values[k] -= first + slope * k


def _both_ways(sections: Floats, values: Floats, padding: int) -> Floats:
    """What SciPy's `sosfiltfilt` gives for a `design_filter`, in place and in far less time."""
    # Each end goes on as its own image, turned about its last sample.
    head, tail = 2 * values[0] - values[padding::-1], 2 * values[-1] - values[::-1][: padding + 1]
    gain, poles = sections[:, 0].prod(), tuple(sections[:, 4:].ravel())
    for backwards, parts in ((False, (head[:-1], values, tail[1:])), (True, (tail[1:], values))):
        # A constant has gone in for ever, and nothing has come out.
        past = (tail[-1] if backwards else head[0],) * 2 + (0.0,) * 2 * ORDER
        for part in parts:
            past = _filter(part, gain, poles, past, backwards)
    return values


@compiled(fastmath={"contract"})
def _filter(values: Floats, gain: float, poles: Row, past: Row, backwards: bool) -> Row:
    """Four sections in turn, a to d, each of the form y(k) = x(k) - x(k-2) - p y(k-1) - q y(k-2).

    `past` holds the last two inputs, and each section's last two outputs. It returns the new ones.
    """
    pa, qa, pb, qb, pc, qc, pd, qd = poles
    x1, x2, a1, a2, b1, b2, c1, c2, d1, d2 = past
    for k in range(len(values)):
        at = len(values) - 1 - k if backwards else k
        x = values[at]
        a = x - x2 - qa * a2 - pa * a1
        b = a - a2 - qb * b2 - pb * b1
        c = b - b2 - qc * c2 - pc * c1
        d = c - c2 - qd * d2 - pd * d1
        values[at] = gain * d
        x1, x2, a1, a2, b1, b2, c1, c2, d1, d2 = x, x1, a, a1, b, b1, c, c1, d, d1
    return x1, x2, a1, a2, b1, b2, c1, c2, d1, d2


def band_gain(wavelength_m: Floats, step_m: float, band: Band = D1) -> Floats:
    """The factor by which `band_pass` multiplies a sine wave."""
    frequency = 1 / np.atleast_1d(np.asarray(wavelength_m, float))
    _, response = signal.sosfreqz(design_filter(step_m, band), frequency, fs=1 / step_m)
    return np.abs(response) ** 2


def design_filter(step_m: float, band: Band) -> Floats:
    """Second-order sections, widened so that two passes together halve the power at the edges."""
    shortest_m, longest_m = band
    if not 0 < shortest_m < longest_m < np.inf:
        raise InputError("a band is its shortest wavelength and then its longest, both positive")
    if shortest_m <= 2 * step_m:
        raise InputError(f"samples {step_m:g} m apart cannot show waves of {shortest_m:g} m")
    low, high = np.tan(np.pi * step_m / np.array([longest_m, shortest_m]))
    half = (high - low) / (np.sqrt(2) - 1) ** (1 / (2 * ORDER)) / 2
    edges = np.sqrt(half**2 + low * high) + np.array([-half, half])
    return np.asarray(signal.butter(ORDER, 2 / np.pi * np.arctan(edges), "bandpass", output="sos"))


def bridge(values: Floats) -> tuple[Floats, Bools]:
    """A copy with a straight line across each gap, and where the gaps were."""
    filled = np.array(values, dtype=float)
    gaps = ~np.isfinite(filled)
    if gaps.all():
        filled[:] = 0.0
    elif gaps.any():
        rims = np.flatnonzero(np.diff(gaps))
        rims += gaps[rims]
        filled[gaps] = np.interp(np.flatnonzero(gaps), rims, filled[rims])
    return filled, gaps
