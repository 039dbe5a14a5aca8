"""The interface that every forecasting method has."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self, get_args

import numpy as np
import pandas as pd

from permway.arrays import Bools, Floats
from permway.errors import InputError
from permway.forecast.conformal import PastErrors, scale
from permway.forecast.parameters import Parametrised
from permway.forecast.reach import CREDIBLE_FACTOR, section_reach
from permway.forecast.targets import Forecast, FutureWork, Targets
from permway.maintenance import current_cycle, known_work, work_between
from permway.panel import Panel

INTERVAL = (0.05, 0.95)
NO_LEVELS = np.empty(0)
Levels = float | Sequence[float]


class Forecaster(Parametrised, ABC):
    """Fit on a whole panel, then predict a median and quantiles at later dates.

    A method writes `_fit` and `_median`, and `_quantiles` if it has a distribution of its own. This
    class cuts the history, falls back to the last value where the method cannot fit, keeps
    forecasts above zero and quantiles in order, and calibrates intervals where the method has none.
    A forecast beyond the reach of a section's readings gets a wider band, or falls back.
    The arguments of a method's `__init__` are its parameters, for `get_params`, `set_params` and
    `sklearn.base.clone`.

    Examples
    --------
    >>> import permway
    >>> panel = permway.simulate_line("smooth", sections=10, seed=1).panel
    >>> model = permway.forecaster("linear").fit(panel)
    >>> list(model.predict("2022-06-30", quantiles=0.9))
    ['section', 'date', 'median', 'q90', 'fallback']
    """

    min_readings: ClassVar[int] = 1
    """A section with fewer falls back to its last value."""
    whole_history: ClassVar[bool] = False
    """False: `_fit` sees each section since its last work. True: it sees everything."""
    models_work: ClassVar[bool] = False
    """True if the method reads `Targets.future_work` and its quantiles allow for work."""
    calibration_cuts: ClassVar[tuple[float, ...]] = (0.6, 0.8)
    """To calibrate, refit on these shares of the readings, oldest first, and forecast the rest."""

    panel: Panel
    """The panel given to `fit`."""
    history: Panel
    """The part of it that `_fit` saw. It has the same sections."""
    seed: int

    @abstractmethod
    def _fit(self, history: Panel) -> None:
        """Learn from all sections at once. Take any randomness from `self.seed`."""

    @abstractmethod
    def _median(self, targets: Targets) -> Floats:
        """The median for each target; NaN where the method cannot fit the section."""

    def _quantiles(self, targets: Targets, levels: Floats) -> Floats | None:
        """The method's own quantiles, a row per target and a column per level, or None."""
        return None

    def fit(self, panel: Panel | pd.DataFrame, seed: int = 0) -> Self:
        """Learn from a panel, and forget any earlier one.

        Parameters
        ----------
        panel
            A `Panel`, or a table of `section`, `date` and `value` for `Panel.from_frame`.
        seed
            The source of any randomness in the method.
        """
        panel = as_panel(panel)
        return self._fit_on(panel, panel if self.whole_history else current_cycle(panel), seed)

    def _fit_on(self, panel: Panel, history: Panel, seed: int) -> Self:
        for learned in ("_past_errors", "_no_change_errors", "_reach"):
            self.__dict__.pop(learned, None)
        self.panel, self.history, self.seed = panel, history, seed
        try:
            self._fit(history)
        except BaseException:
            del self.panel  # so that `predict` refuses a half-finished fit
            raise
        return self

    def predict(
        self,
        at: Any,
        quantiles: Levels = INTERVAL,
        future_work: FutureWork = "none",
        covariates: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Forecast every section.

        Parameters
        ----------
        at
            A date, or several. None may come before a section's last reading.
        quantiles
            A level between 0 and 1, or several.
        future_work
            `"none"` forecasts what happens if nothing is done; `"usual"` allows for maintenance
            as it has been done so far.
        covariates
            Future values by column name. Each is one value for all sections, a Series or dict by
            section id, or an array in the order of `panel.sections`. Where ids repeat between
            tracks, the keys are tuples such as `(section, track)`.

        Returns
        -------
        pandas.DataFrame
            A row for each section and date: `median`, a column such as `q05` for each level, and
            `fallback`, which is true where the median is the last value.
        """
        self._require_fit()
        panel = self.panel
        times = np.unique(panel.clock.to_numbers(at))
        section = np.repeat(np.arange(panel.n_sections), len(times))
        time = np.tile(times, panel.n_sections)
        future = {} if covariates is None else covariates
        result = self.forecast(Targets(panel, section, time, future_work, future), quantiles)
        frame = panel.names.iloc[section].reset_index(drop=True)
        frame[panel.clock.column] = panel.clock.from_numbers(time)
        frame["median"] = result.median
        for level, column in zip(np.atleast_1d(quantiles), result.quantiles.T, strict=True):
            frame[f"q{100 * level:02g}"] = column
        frame["fallback"] = result.fallback
        frame.attrs["rough"] = result.rough
        return frame

    def forecast(self, targets: Targets, quantiles: Levels = INTERVAL) -> Forecast:
        """`predict` on arrays, for any pairs of section and time."""
        self._require_fit()
        levels = np.array(quantiles, float, ndmin=1)
        _check(targets, levels)
        if not len(targets.time):
            return Forecast(np.empty(0), np.empty((0, len(levels))), np.empty(0, bool), rough=False)
        forecast = self._extrapolate(targets, levels)
        beyond = targets.ahead > self._reach[targets.section]
        return self._restrain(forecast, targets, levels, beyond) if beyond.any() else forecast

    def _extrapolate(self, targets: Targets, levels: Floats = NO_LEVELS) -> Forecast:
        """The method's forecast, however far ahead it looks."""
        median = np.asarray(self._median(targets), float)
        fallback = ~np.isfinite(median) | (self.history.counts < self.min_readings)[targets.section]
        median = np.maximum(np.where(fallback, targets.last_value, median), 0.0)
        values = np.full((len(median), len(levels)), np.nan)
        if len(levels) and self._own_law_holds(targets.future_work):
            own = self._quantiles(targets, levels)
            if own is not None:
                values[~fallback] = own[~fallback]
        lacking, rough = ~np.isfinite(values).all(axis=1), False
        if lacking.any():
            past = self._past_errors[targets.future_work]
            values[lacking] = (median[:, None] + past.offsets(targets, levels))[lacking]
            rough = not past.enough
        return Forecast(median, _ordered(values, levels, median), fallback, rough)

    def _restrain(
        self, forecast: Forecast, targets: Targets, levels: Floats, beyond: Bools
    ) -> Forecast:
        """Where readings cannot support a forecast, widen its band to take in the last value's.

        A median far outside the last value's band falls back. The band still takes in the method's
        own, so that a section that may be running away never looks safe.
        """
        past, last = self._no_change_errors[targets.future_work], targets.last_value
        band = last[:, None] + past.offsets(targets, levels)
        # In a panel of close readings alone, that band too is known only so far ahead.
        unsupported = np.maximum(targets.ahead - self._reach.max(), 0.0)
        nearer = replace(targets, time=targets.time - unsupported)
        low, high = last + past.offsets(nearer, np.array(INTERVAL)).T
        median, own = forecast.median, forecast.quantiles
        wild = beyond & ((median < low / CREDIBLE_FACTOR) | (median > high * CREDIBLE_FACTOR))
        wider = np.where(levels < 0.5, np.minimum(own, band), np.maximum(own, band))
        values = np.where(beyond[:, None], wider, own)
        median = np.where(wild, last, median)
        values = _ordered(values, levels, median)
        return Forecast(median, values, forecast.fallback | wild, forecast.rough)

    def _require_fit(self) -> None:
        if not hasattr(self, "panel"):
            raise InputError(f"{type(self).__name__} is not fitted yet: call fit(panel) first")

    def _own_law_holds(self, future_work: FutureWork) -> bool:
        """A law that ignores work still holds for the usual upkeep where there has been none."""
        if future_work == "none" or self.models_work:
            return True
        return self.panel.maintained is not None and not known_work(self.panel).any()

    @cached_property
    def _reach(self) -> Floats:
        return section_reach(self.panel)

    @cached_property
    def _past_errors(self) -> dict[str, PastErrors]:
        """Errors of this method inside its own panel."""

        def refit(earlier: Panel) -> Callable[[Targets], Floats]:
            twin = copy.deepcopy(self, {id(self.panel): self.panel, id(self.history): self.history})
            twin.fit(earlier, self.seed)
            return lambda targets: twin._extrapolate(targets).median

        return self._errors_of(refit)

    @cached_property
    def _no_change_errors(self) -> dict[str, PastErrors]:
        return self._errors_of(lambda earlier: lambda targets: targets.last_value)

    def _errors_of(
        self, fit: Callable[[Panel], Callable[[Targets], Floats]]
    ) -> dict[str, PastErrors]:
        """Errors of medians fitted on earlier parts of the panel. "none" omits those after work."""
        panel, work = self.panel, known_work(self.panel)
        found: dict[str, list[Floats]] = {kind: [np.empty((2, 0))] for kind in get_args(FutureWork)}
        times = np.unique(panel.time)
        cuts = np.quantile(panel.time, self.calibration_cuts, method="lower")
        for cut in np.unique(np.minimum(cuts, times[-2])) if len(times) > 1 else ():
            earlier = panel.select(panel.time <= cut)
            median = fit(earlier)
            section = panel.locate(earlier)[panel.section]
            later = (panel.time > cut) & (section >= 0)
            undisturbed = later & ~work_between(panel, work, cut)
            for kind, rows in zip(get_args(FutureWork), (undisturbed, later), strict=True):
                if rows.any():
                    targets = Targets(earlier, section[rows], panel.time[rows], kind)
                    error = panel.value[rows] - median(targets)
                    found[kind].append(np.array([targets.ahead, error / scale(targets)]))
        return {kind: PastErrors(*np.hstack(parts)) for kind, parts in found.items()}


def as_panel(data: Panel | pd.DataFrame) -> Panel:
    """The panel itself, or the one that a table holds."""
    if isinstance(data, pd.DataFrame):
        return Panel.from_frame(data)
    if not isinstance(data, Panel):
        raise InputError(
            f"a Panel or a DataFrame is needed, not a {type(data).__name__}; "
            "permway.read_panel reads a file, and a simulated line has a .panel"
        )
    return data


def _check(targets: Targets, levels: Floats) -> None:
    panel = targets.panel
    if not ((levels > 0) & (levels < 1)).all():
        raise InputError("quantile levels must lie between 0 and 1")
    if targets.future_work not in get_args(FutureWork):
        raise InputError(f"future work is '{targets.future_work}'; it must be 'none' or 'usual'")
    if (targets.ahead < 0).any():
        worst = targets.ahead.argmin()
        section = targets.section[worst]
        raise InputError(
            f"cannot forecast for {panel.clock.describe(targets.time[worst])}: section "
            f"'{panel.sections['section'].iloc[section]}' was last inspected later, on "
            f"{panel.clock.describe(panel.time[panel.last[section]])}"
        )


def _ordered(values: Floats, levels: Floats, median: Floats) -> Floats:
    """Quantiles that rise with their level, keep their side of the median, and stay above zero."""
    values = np.sort(values, axis=1)[:, np.argsort(np.argsort(levels))]
    low = np.where(levels >= 0.5, median[:, None], 0.0)
    high = np.where(levels <= 0.5, median[:, None], np.inf)
    return np.clip(values, low, high)
