"""Rolling origins: which readings are forecast from which dates, and the replay of one method."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from permway.arrays import Bools, Floats, Ints
from permway.errors import InputError, MissingColumnError, MissingExtraError
from permway.forecast.base import Forecaster, as_panel
from permway.forecast.targets import FutureWork, Targets
from permway.maintenance import known_work, work_between
from permway.panel import Panel

FEWEST_READINGS = 3
"""A section is forecast once it has this many readings."""
HALF_YEAR_D = 183.0
VIEWS: dict[str, FutureWork] = {"all": "usual", "no_work": "none"}
"""Each view of the targets, and the question that a forecaster is asked in it."""
LEVELS = tuple(percent / 100 for percent in range(5, 100, 10))
"""The quantiles that a backtest asks for: the middles of ten equally likely bands."""
QUANTILES = [f"q{100 * level:02.0f}" for level in LEVELS]
Outcome: TypeAlias = pd.DataFrame | str
"""A method's predictions, as `replay` gives them, or the reason that it has none."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A panel, and the origins from which its next `horizon` of time is forecast."""

    panel: Panel
    origins: tuple[float, ...]
    horizon: float
    work: Bools | None
    """For each reading, whether work truly or by record came before it; None if nobody knows."""
    stale_after: float = np.inf
    """A section is not forecast from an origin this long after its last reading."""
    sites: Ints | None = None
    """A number for each section, the same for neighbours. By default they go by chainage."""
    only_view: str | None = None
    """Leaves out the other of `views`, which costs some methods half a fit."""

    @classmethod
    def plan(
        cls,
        panel: Panel | pd.DataFrame,
        origins: int = 3,
        horizon: float | None = None,
        work: Bools | None = None,
    ) -> "Trial":
        """Lay `origins` windows of length `horizon` end to end, up to the panel's last reading.

        By default the windows take the later half of the panel, but at most half a year each and
        at least the usual time between readings. `work` defaults to the panel's own records.

        On a panel that thins out, those windows would test only its last few sections. If they
        reach under half of the sections, and no horizon is given, the origins are set among the
        later half of the readings instead.
        """
        panel = as_panel(panel)
        work = panel.maintained if work is None else work
        if not 1 <= origins <= 1000:
            raise InputError("the number of origins must be from 1 to 1,000")
        may_move = horizon is None
        if horizon is None:
            horizon = float(np.ptp(panel.time)) / (2 * origins)
            if panel.clock.dated:
                horizon = min(horizon, HALF_YEAR_D)
            horizon = max(horizon, _usual_gap(panel))
        if not 0 < horizon < np.inf:
            raise InputError("the horizon must be a number above zero")
        if panel.clock.dated:
            horizon = float(np.ceil(horizon))
        # Rounding keeps a reading at 0.06 on the known side of an origin at 0.12 - 3 x 0.02.
        times = (panel.time.max() - horizon * np.arange(origins, 0, -1)).round(10)
        trial = cls(panel, tuple(times), horizon, work)
        if may_move and 2 * trial._sections_reached < (panel.counts > FEWEST_READINGS).sum():
            spread = cls(panel, *_among_readings(panel, origins), work)
            trial = max(trial, spread, key=lambda each: each._sections_reached)
        if trial.targets.empty:
            raise InputError(
                f"the panel is too short to backtest: no section has {FEWEST_READINGS} readings "
                "before an origin and another after it"
            )
        return trial

    @property
    def _sections_reached(self) -> int:
        return 0 if self.targets.empty else self.targets["section"].nunique()

    @property
    def views(self) -> list[str]:
        """`no_work` needs records: picking targets by detected drops selects on the outcome."""
        views = ["all", "no_work"] if self.targets["no_work"].any() else ["all"]
        return [view for view in views if self.only_view in (None, view)]

    @cached_property
    def targets(self) -> pd.DataFrame:
        """A row for each reading to forecast, the same for every method.

        `section` is a position in the panel, `ahead` the time since that section's last reading at
        the origin, and `history` its readings then since its last known or detected work.
        """
        panel, parts = self.panel, []
        for origin, end in zip(self.origins, (*self.origins[1:], panel.time.max()), strict=True):
            # Adjoining windows share their edge exactly, so rounding cannot count a reading twice.
            if not np.isclose(end - origin, self.horizon, rtol=1e-6, atol=1e-9):
                end = origin + self.horizon
            known = panel.time <= origin
            count = np.bincount(panel.section, known).astype(int)
            last = (panel.first + count - 1)[panel.section]
            recent = origin - panel.time[last] <= self.stale_after
            rows = ~known & (panel.time <= end) & (count >= FEWEST_READINGS)[panel.section] & recent
            if not rows.any():
                continue
            cycle = np.zeros(len(known), int)
            cycle[known] = np.cumsum(known_work(panel.select(known)))
            history = np.bincount(panel.section, known & (cycle == cycle[last])).astype(int)
            columns = {
                "origin": origin,
                "section": panel.section,
                "time": panel.time,
                "actual": panel.value,
                "last_value": panel.value[last],
                "ahead": panel.time - panel.time[last],
                "history": history[panel.section],
                "no_work": self.work is not None and ~work_between(panel, self.work, origin),
            }
            parts.append(pd.DataFrame(columns)[rows])
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _usual_gap(panel: Panel) -> float:
    gaps = (panel.time - panel.previous(panel.time))[panel.position > 0]
    return float(np.median(gaps)) if len(gaps) else 1.0


def _among_readings(panel: Panel, origins: int) -> tuple[tuple[float, ...], float]:
    """Origins that cut the later half of the readings into equal parts, and a horizon for them.

    It is three usual gaps or half a year, whichever is longer, if the origins leave room for it.
    """
    shares = 0.5 + np.arange(origins) / (2 * origins)
    times: Floats = np.unique(np.quantile(panel.time, shares, method="lower"))
    longest = max(3 * _usual_gap(panel), HALF_YEAR_D if panel.clock.dated else 0.0)
    horizon = float(np.diff(times).min(initial=longest))
    return tuple(times), float(np.ceil(horizon)) if panel.clock.dated else horizon


def attempt(trial: Trial, forecaster: Forecaster, seed: int = 0) -> Outcome:
    """Replay a method. An unsuitable panel or install is reported; any other failure is a bug."""
    try:
        return replay(trial, forecaster, seed)
    except MissingColumnError as error:
        return f"needs {error.column}"
    except (InputError, MissingExtraError) as error:
        return str(error)


def replay(trial: Trial, forecaster: Forecaster, seed: int = 0) -> pd.DataFrame:
    """Fit a fresh copy at each origin, on what was known then, and forecast that origin's targets.

    The result has `view`, `median`, `q05`, `q15` and so on to `q95`, and `fallback`. Its index is
    that of `trial.targets`.
    """
    panel, parts = trial.panel, []
    for origin, targets in trial.targets.groupby("origin"):
        known = panel.select(panel.time <= origin)
        fitted = copy.deepcopy(forecaster).fit(known, seed)
        section = panel.locate(known)[targets["section"]]
        for view in trial.views:
            # Every target is asked for in each view, so that the question reveals nothing.
            asked = Targets(known, section, targets["time"].to_numpy(), VIEWS[view])
            answer = fitted.forecast(asked, LEVELS)
            quantiles = dict(zip(QUANTILES, answer.quantiles.T, strict=True))
            columns = {"median": answer.median, **quantiles, "fallback": answer.fallback}
            part = pd.DataFrame({"view": view, **columns}, targets.index)
            parts.append(part if view == "all" else part[targets["no_work"]])
    return pd.concat(parts)
