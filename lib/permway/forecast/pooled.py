"""Forecasters that train one regressor on the readings of all sections together.

A training row joins a reading to a later one of the same maintenance cycle:

    z = log(value + offset),    y = (z_later - z) / max(h, 1)

where h is the time between them, in usual intervals between readings. The inputs are what was known
at the first reading, and h. Inputs and y are clipped and standardised, so no unit matters. The
review gives no common set of inputs: these are our choice.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from permway.arrays import Floats, Ints, divide
from permway.errors import InputError
from permway.forecast.base import Forecaster
from permway.forecast.targets import Targets
from permway.maintenance import cycle_start
from permway.panel import Panel

COVARIATES = ("tonnage_mgt", "speed_kmh", "ballast_age_y", "past_rate_mm_y")
"""Used where the panel has them."""
MOST_LAG = 8
"""A row looks at most this many readings ahead."""
FEWEST_ROWS = 12
"""With fewer rows nothing is learned, and every section falls back to its last value."""
OFFSET_SHARE = 0.1  # of the mean value; it keeps the logarithm of a zero finite
CLIPPED_SHARE = 0.02  # at each end, so that a glitch cannot steer a fit


@dataclass(frozen=True)
class Scale:
    """Clips each column to the bulk of the training rows, then standardises it."""

    low: Floats
    high: Floats
    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scale":
        known = np.where(np.isnan(values).all(axis=0), 0.0, values)
        low, high = np.nanquantile(known, [CLIPPED_SHARE, 1 - CLIPPED_SHARE], axis=0)
        clipped = np.clip(known, low, high)
        sd = np.where(np.isclose(low, high, 1e-9, 1e-12), 0.0, np.nanstd(clipped, axis=0))
        return cls(low, high, np.nanmean(clipped, axis=0), sd)

    def apply(self, values: Floats) -> Floats:
        """A missing entry becomes the mean."""
        standard = np.clip(values, self.low, self.high, order="C")
        standard -= self.mean
        standard /= np.where(self.sd == 0, np.nan, self.sd)
        np.copyto(standard, 0.0, where=np.isnan(standard))
        # Training magnifies the last digits, in which two units of one quantity differ.
        return standard.round(6, out=standard)

    def undo(self, standard: Floats) -> Floats:
        return np.clip(self.mean + self.sd * standard, self.low, self.high)


@dataclass(frozen=True)
class Rows:
    """Training rows, in the order in which their outcomes became known."""

    inputs: pd.DataFrame
    growth: Floats
    time: Floats
    """The time of the later reading."""


@dataclass(frozen=True)
class Encoding:
    """Turns readings into rows. One encoding serves a panel and any later extension of it."""

    offset: float
    interval: float
    """The usual time between readings."""
    covariates: tuple[str, ...]

    @classmethod
    def of(cls, panel: Panel) -> "Encoding":
        gaps = (panel.time - panel.previous(panel.time))[panel.position > 0]
        return cls(
            offset=OFFSET_SHARE * float(panel.value.mean()) or 1.0,
            interval=float(np.median(gaps)) if len(gaps) else 1.0,
            covariates=tuple(name for name in COVARIATES if name in panel.columns),
        )

    def state(self, panel: Panel) -> pd.DataFrame:
        """What is known of a section at each of its readings. Rates are of z, per interval."""
        z, t = np.log(panel.value + self.offset), panel.time / self.interval
        row, start = np.arange(len(z)), cycle_start(panel)

        def rate_since(earlier: Ints) -> Floats:
            return divide(z - z[earlier], t - t[earlier])

        def own_total(values: Floats) -> Floats:
            steps = pd.Series(np.where(row > start, values - np.roll(values, 1), 0.0))
            return steps.groupby(panel.section).cumsum().to_numpy()

        recent = np.maximum(row - np.arange(3)[:, None], start)
        columns = {
            "level": z,
            "jump": z - np.median(z[recent], axis=0),
            "recent_rate": rate_since(np.maximum(row - 3, start)),
            "cycle_rate": rate_since(start),
            "lifetime_rate": divide(own_total(z), own_total(t)),
            "cycle_age": np.log1p(t - t[start]),
        }
        for name in self.covariates:
            recorded = pd.Series(finite_numbers(panel.column(name)))
            columns[name] = recorded.groupby(panel.section).ffill().to_numpy()
        return pd.DataFrame(columns)

    def rows(self, panel: Panel, most: int, seed: int = 0, after: float = -np.inf) -> Rows:
        """The rows whose later reading comes after `after`; a random `most` of them if more."""
        lags = np.minimum(np.arange(len(panel.time)) - cycle_start(panel), MOST_LAG)
        ends = np.cumsum(lags * (panel.time > after))
        pair = np.random.default_rng(seed).choice(ends[-1], min(most, ends[-1]), replace=False)
        later = np.searchsorted(ends, pair, side="right")
        order = np.argsort(panel.time[later], kind="stable")
        first, later = (later - (ends[later] - pair))[order], later[order]
        state = self.state(panel)
        z, h = state["level"].to_numpy(), (panel.time[later] - panel.time[first]) / self.interval
        inputs = state.iloc[first].reset_index(drop=True).assign(horizon=h)
        return Rows(inputs, (z[later] - z[first]) / np.maximum(h, 1.0), panel.time[later])


class Pooled(Forecaster):
    """A method writes `_learn` and `_regress`, on standardised rows.

    A section whose readings have never changed is forecast unchanged. Beyond the horizons of the
    training rows, a forecast goes on in a straight line.
    """

    whole_history = True
    calibration_cuts = (0.7,)

    def __init__(self, most_rows: int) -> None:
        if most_rows < FEWEST_ROWS:
            raise InputError(f"most_rows must be at least {FEWEST_ROWS}")
        self.most_rows = most_rows

    @abstractmethod
    def _learn(self, x: Floats, y: Floats) -> None:
        """Fit the regressor. The rows come oldest first; `self.rows` has them unscaled."""

    @abstractmethod
    def _regress(self, x: Floats) -> Floats:
        """The standardised growth for each row."""

    def _fit(self, history: Panel) -> None:
        self.encoding = Encoding.of(history)
        self.rows = self.encoding.rows(history, self.most_rows, self.seed)
        self.trained = len(self.rows.growth) >= FEWEST_ROWS
        if self.trained:
            self.x_scale = Scale.of(self.rows.inputs.to_numpy())
            self.y_scale = Scale.of(self.rows.growth)
            self._learn(*self.standardised(self.rows))

    def standardised(self, rows: Rows) -> tuple[Floats, Floats]:
        """Inputs and growth on the scales of the training rows."""
        return self.x_scale.apply(rows.inputs.to_numpy()), self.y_scale.apply(rows.growth)

    def inputs(self, targets: Targets) -> Floats:
        """The standardised inputs of each target."""
        panel = targets.panel
        frame = self.encoding.state(panel).iloc[panel.last[targets.section]]
        given = {
            name: finite_numbers(targets.covariate(name))
            for name in self.encoding.covariates
            if name in targets.covariates
        }
        frame = frame.assign(**given, horizon=targets.ahead / self.encoding.interval)
        return self.x_scale.apply(frame.to_numpy())

    def values(self, targets: Targets, standard: Floats) -> Floats:
        """The values that a standardised growth for each target leads to."""
        panel, h = targets.panel, targets.ahead / self.encoding.interval
        seen = np.minimum(h, max(float(self.x_scale.high[-1]), 1.0))
        share = np.expm1(self.y_scale.undo(standard) * seen) * divide(h, seen, 0.0)
        moves = ~panel.never_changed[targets.section]
        return targets.last_value + moves * share * (targets.last_value + self.encoding.offset)

    def _median(self, targets: Targets) -> Floats:
        if not self.trained:
            return np.full(len(targets.time), np.nan)
        return self.values(targets, self._regress(self.inputs(targets)))


def finite_numbers(column: object) -> Floats:
    """A covariate as numbers, with NaN for whatever is not a finite one."""
    numbers = pd.to_numeric(pd.Series(column), errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)
