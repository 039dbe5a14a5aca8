"""The scales on which `auto` works, so that no unit or origin of value or time matters.

    z = (((value - origin) / size)^power - 1) / (power step),    and the logarithm for power 0

`origin` is the value at which changes would vanish: near 0 for an SD, and near 1435 for a whole
gauge. `size` is the typical value's height above it, and `step` the typical change. Below the bulk
of the readings z goes on in a straight line. Higher z is always worse.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import boxcox, inv_boxcox

from permway.arrays import Floats, Ints
from permway.clock import DAYS_PER_YEAR
from permway.panel import Panel

POWERS = (0.0, 1.0, 0.5, -0.5, -1.0, -1.5, -2.0)
CLEAR_GAIN = 0.85
"""Another power replaces the logarithm only if it cuts the error to this share."""
LOW_SHARE = 0.02
DEPTHS = np.array([0.25, 0.5, 0.75, 1.0, 1.5, 2.5, 5.0, 20.0])
"""The origins tried lie this far below the low readings, in distances from those to the median."""
DEPTH_PRIOR = 2.0
"""The log likelihood by which a depth of 1 must beat a far origin, where z is nearly the value."""
LEAST_STEP = 1e-3
HEADROOM = 10.0
"""No value is forecast above this multiple of the greatest height: a negative power has a pole."""
TRIAL_READINGS, TRIAL_BACK, TRIAL_AHEAD = 20_000, 4, 2


@dataclass(frozen=True)
class Axis:
    origin: float
    size: float
    knee: float
    """Below this height, in sizes, z is a straight line."""
    largest: float
    power: float
    step: float
    """Negative where a lower value is worse."""
    interval: float
    """The usual time between readings."""
    seasonal: bool
    """True if the panel has dates and spans a year; in less, a season looks like a trend."""

    @classmethod
    def of(cls, panel: Panel) -> "Axis":
        """The panel must have a section with two different readings."""
        later = np.flatnonzero(panel.position > 0)
        interval = float(np.median(panel.time[later] - panel.time[later - 1]))
        seasonal = bool(panel.clock.dated and np.ptp(panel.time) >= DAYS_PER_YEAR)
        origin, size, knee = _heights(panel.value, later[:: 1 + len(later) // TRIAL_READINGS])
        log = cls(origin, size, knee, float(panel.value.max()), 0.0, 1.0, interval, seasonal)
        errors = np.array([_trend_error(replace(log, power=power), panel) for power in POWERS])
        errors[0] *= CLEAR_GAIN
        axis = replace(log, power=POWERS[errors.argmin()])
        change = np.abs(np.diff(axis.z(panel.value))[later - 1])
        step = max(float(np.median(change[change > 0])) if change.any() else 0.0, LEAST_STEP)
        return replace(axis, step=step if panel.higher_is_worse else -step)

    def z(self, value: Floats) -> Floats:
        bent = _bend((value - self.origin) / self.size, self.knee, self.power)
        # Trees magnify the last digits, in which two units of one quantity differ.
        return (bent / self.step).round(6)

    def value(self, z: Floats) -> Floats:
        return self.origin + self.size * self._height(z)

    def worth(self, z: Floats) -> Floats:
        """What a unit of z amounts to in value, relative to that at the typical value."""
        return (np.maximum(self._height(z), self.knee) ** (1 - self.power)).round(6)

    def _height(self, z: Floats) -> Floats:
        highest = HEADROOM * (self.largest - self.origin) / self.size
        low, high = boxcox([self.knee, highest], self.power)
        straight = np.minimum(z * self.step - low, 0.0) * self.knee ** (1 - self.power)
        return inv_boxcox(np.clip(z * self.step, low, high), self.power) + straight

    def seasons(self, start: Floats, end: Floats) -> Floats:
        """Integrals of the year's cosine and sine from `start` to `end`, in usual intervals."""
        if not self.seasonal:
            return np.zeros((len(start), 2))
        turn = 2 * np.pi / DAYS_PER_YEAR

        def waves(time: Floats) -> Floats:
            date, dates = pd.factorize(time)  # many readings share a date, and sines are dear
            angle = turn * (dates % DAYS_PER_YEAR)
            return np.column_stack([np.sin(angle), -np.cos(angle)]).take(date, axis=0)

        return (waves(end) - waves(start)) / (turn * self.interval)


def _bend(height: Floats, knee: float, power: float) -> Floats:
    straight = np.minimum(height - knee, 0.0) * knee ** (power - 1)
    return boxcox(np.maximum(height, knee), power) + straight


def _heights(value: Floats, later: Ints) -> tuple[float, float, float]:
    """The origin, size and knee under which log steps are most alike at all levels.

    This is Box and Cox's likelihood for a shifted logarithm, with Cauchy steps, which forgive work.
    """
    low, middle = np.quantile(value, [LOW_SHARE, 0.5])
    distance = middle - low or np.abs(value - middle).mean()
    later = later[value[later] != value[later - 1]]
    pairs = ((value[[later - 1, later]] - middle) / distance).round(8)

    def likelihood(depth: float) -> float:
        knee = depth / (1 + depth) / 2
        height = 1 + pairs / (1 + depth)
        step = np.diff(_bend(height, knee, 0.0), axis=0)[0] * (1 + depth)
        scale = np.median(np.abs(step)) + 1e-12
        stretch = np.log(np.maximum(height, knee)).mean(axis=0)
        return -np.sum(np.log(scale + step**2 / scale) + stretch) - DEPTH_PRIOR / depth

    depth = max(DEPTHS, key=likelihood) if len(later) else DEPTHS[-1]
    size = float((1 + depth) * distance)
    return float(middle - size), size, float(depth / (1 + depth) / 2)


def _trend_error(axis: Axis, panel: Panel) -> float:
    """The error of a short straight line on this scale, with its slope half drawn to the pool."""
    back = np.minimum(panel.position, TRIAL_BACK)
    usable = (back > 0) & (panel.position + TRIAL_AHEAD < panel.counts[panel.section])
    now = np.flatnonzero(usable)
    if not len(now):
        return 0.0
    now = now[:: 1 + len(now) // TRIAL_READINGS]
    then, later, t = now - back[now], now + TRIAL_AHEAD, panel.time
    z = axis.z(panel.value[now])
    slope = (z - axis.z(panel.value[then])) / (t[now] - t[then])
    forecast = axis.value(z + (slope + np.median(slope)) / 2 * (t[later] - t[now]))
    error = np.abs(forecast - panel.value[later]) / axis.size
    return float(np.minimum(error, np.quantile(error, 0.95)).mean().round(9))
