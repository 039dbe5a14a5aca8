"""The filtered state of every section at every reading, and where it leads if nothing is done."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, exprel

from permway.arrays import Floats, Ints, divide
from permway.clock import DAYS_PER_YEAR
from permway.forecast.auto.axis import Axis
from permway.forecast.auto.switching import OUTPUTS, Dynamics, run_filter
from permway.panel import Panel

CLEAR_FALL = 4.0  # in typical steps


def neighbour_rows(panel: Panel) -> Ints:
    """For each reading, the latest reading by then of the section on either side, or -1."""
    result = np.full((2, len(panel.time)), -1, np.int32)
    up = panel.next_section
    if (up < 0).all():
        return result
    dates = np.unique(panel.time)
    key = panel.section * len(dates) + np.searchsorted(dates, panel.time)
    for side, (adjoins, move) in enumerate([(up >= 0, 1), (np.roll(up, 1) >= 0, -1)]):
        row = np.searchsorted(key, key + move * len(dates), side="right") - 1
        found = adjoins[panel.section] & (panel.section[row] == panel.section + move)
        result[side] = np.where(found, row, -1)
    return result


def filter_inputs(panel: Panel, z: Floats, axis: Axis, beside: Ints) -> Floats:
    """The columns that `run_filter` reads."""
    before = np.where(panel.position > 0, np.roll(panel.time, 1), panel.time)
    fell = expit(np.nan_to_num(panel.previous(z) - z) - CLEAR_FALL)
    inputs = np.zeros((len(z), 5), np.float32)
    inputs[:, 0] = (panel.time - before) / axis.interval
    inputs[:, 1:3] = axis.seasons(before, panel.time)
    for row in beside:
        inputs[:, 3] += fell[row] * ((row >= 0) & (panel.time[row] > before)) / 2
    if panel.maintained is not None:
        inputs[:, 4] = panel.maintained
    return inputs


@dataclass(frozen=True)
class State:
    panel: Panel
    axis: Axis
    z: Floats
    """The readings, less their run's bias and plus `to_come`."""
    to_come: Floats
    """The lasting shifts of the whole track after each reading, as from a new car."""
    beside: Ints
    inputs: Floats
    dynamics: Dynamics
    filtered: Floats
    group_level: Floats
    """For each section, the median z of its group."""
    channels: list[Floats]
    """Other channels that move with this one, at each reading."""

    def under(self, dynamics: Dynamics) -> "State":
        """The state that other dynamics give."""
        filtered = run_filter(self.z, self.inputs, dynamics)[1]
        return replace(self, dynamics=dynamics, filtered=filtered)

    def get(self, name: str, row: Ints | slice = slice(None)) -> Floats:
        """One of the filter's `OUTPUTS` at these readings."""
        return self.filtered[row, OUTPUTS.index(name)].astype(float)

    def now(self, row: Ints) -> Floats:
        """The filter's estimate of what a reading without error would have been."""
        return self.get("level", row) + self.get("swing", row)

    def intervals(self, row: Ints, time: Floats) -> Floats:
        return (time - self.panel.time[row]) / self.axis.interval

    def a_year_before(self, row: Ints, time: Floats) -> Floats:
        """The change over the same months of the year before: some ground has seasons."""
        panel, line = self.panel, self._time_line
        start = line[row] - DAYS_PER_YEAR
        end = np.minimum(start + time - panel.time[row], line[row])
        change = np.interp(end, line, self.z) - np.interp(start, line, self.z)
        return np.where(start >= line[panel.first[panel.section[row]]], change, np.nan)

    @cached_property
    def _time_line(self) -> Floats:
        """The readings' times, with each section's laid after those of the section before."""
        time = self.panel.time
        return time - time.min() + self.panel.section * (np.ptp(time) + 1)

    def growth(self, row: Ints, time: Floats) -> Floats:
        """The median rise of the level from each reading to `time`, if there is no work.

        Faults that are small beside the spread add their whole mean to it. A rare large one hardly
        moves a median.
        """
        p, h = self.dynamics, self.intervals(row, time)
        season = self.axis.seasons(self.panel.time[row], time) @ [p.season_cosine, p.season_sine]
        own = self.get("rate", row) - p.rate
        # Variance beyond the usual comes from an upturn that may not be one. The mean rate then
        # lies between two accounts, and the median with the likelier.
        doubt = np.maximum(self.get("rate_variance", row) - p.rate_spread**2, 0.0)
        own *= divide(own**2, own**2 + doubt, 1.0)
        rate = p.rate + own * exprel(-h / p.rate_time)
        faults = p.fault_odds * h / np.hypot(1 / p.fault_size, 1 / self.spread(row, time))
        return rate * (h + season) + faults

    def centre(self, row: Ints, time: Floats) -> Floats:
        """The median of z at `time`, as seen from each reading, if there is no work."""
        faded = np.exp(-self.intervals(row, time) / self.dynamics.swing_time)
        return self.get("level", row) + faded * self.get("swing", row) + self.growth(row, time)

    def spread(self, row: Ints, time: Floats) -> Floats:
        """Roughly the SD of a reading about `centre`. Calibration corrects its size."""
        p, h = self.dynamics, self.intervals(row, time)
        to_come = p.noise**2 + p.wander**2 * h - p.swing**2 * np.expm1(-2 * h / p.swing_time)
        to_come += 2 * p.rate_spread**2 * h**3 / (3 * p.rate_time + h)
        known = self.get("variance", row) + self.get("rate_variance", row) * h**2
        return np.sqrt(known + self.get("unrest", row) * to_come)

    def offsets(self, row: Ints, multiples: Floats, spread: Floats) -> Floats:
        """Multiples of each spread, but no further beyond either state than if it were certain.

        After a sharp fall the section is near its new level or its old one, and not above both.
        """
        above, below = (self.get(name, row)[:, None] for name in ("above", "below"))
        within = np.sqrt(np.maximum(spread[:, None] ** 2 - above * below, 0.0))
        low, high = multiples * within - below, multiples * within + above
        return np.clip(multiples * spread[:, None], low, high)
