"""`auto`: a blend of unlike forecasts, the chance of work, and learned corrections, from one panel.

    z forecast = median of (blend of forecasts, or work with chance p) + w1 regression + w2 trees

`axis` picks the scale, `runs` removes each run's bias, `switching` and `learning` filter each
section with dynamics that the panel shares, `blend` averages that with simple forecasts, `work`
gives p, `correction` the learners and their weights, and `calibration` the intervals. The method is
our own.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from permway.arrays import Bools, Floats, Ints
from permway.errors import InputError
from permway.forecast.auto.axis import Axis
from permway.forecast.auto.blend import Blend
from permway.forecast.auto.calibration import Calibration, shared_rate_sd
from permway.forecast.auto.channels import linked_channels
from permway.forecast.auto.correction import Correction, Examples
from permway.forecast.auto.features import features
from permway.forecast.auto.learning import JUMPS, PRIORS, learn_dynamics
from permway.forecast.auto.runs import run_effects
from permway.forecast.auto.state import State, filter_inputs, neighbour_rows
from permway.forecast.auto.switching import Dynamics, run_filter
from permway.forecast.auto.work import Upkeep, least_quantiles
from permway.forecast.base import Forecaster
from permway.forecast.baseline.pooled import GroupMedian
from permway.forecast.conformal import FEWEST_ERRORS
from permway.forecast.pooled import COVARIATES, Scale, finite_numbers
from permway.forecast.targets import FutureWork, Targets
from permway.panel import Panel

PARTS = (
    "run_bias",
    "jumps",
    "upturns",
    "neighbours",
    "channels",
    "blend",
    "work_chance",
    "regression",
    "boosting",
    "calibration",
)
"""What can be switched off, to see what it gains."""
FEWEST_STEPS = 4
"""With fewer steps from one reading to the next, every section falls back to its last value."""
LEAST_LAG = 9
"""Training pairs lie up to this many readings apart, or a quarter of a usual history if more."""
EARLY_SHARE = 0.7
SAMPLE_PAIRS = 20_001
"""The simpler fits need no more pairs than this."""
SURE = 0.9
"""A fall is left out of the errors without work only if it was work with this chance."""
GROWTH_UNIT, MOST_GROWTH = 3.0, 8.0  # in typical steps, and in that unit
BATCH = 50_000


@dataclass(frozen=True)
class Start:
    """Forecasts before any correction, in z, and the inputs that the learners see."""

    x: Floats
    centre: Floats
    spread: Floats
    risk: Floats
    """The horizon in usual intervals, or the chance of work once that is allowed for."""

    def __getitem__(self, rows: Bools) -> "Start":
        return Start(self.x[rows], self.centre[rows], self.spread[rows], self.risk[rows])


@dataclass(frozen=True)
class Pairs:
    """The past forecasts that the corrections and the intervals are learned from."""

    row: Ints
    later: Ints
    start: Start
    worth: Floats
    quiet: Bools
    """No work came between the two readings."""
    early: Bools
    late: Bools


class Auto(Forecaster):
    """The default forecaster: a switching filter and simple forecasts, blended and corrected.

    It needs only section, date and value. Positions, records, covariates and other channels help.

    Parameters
    ----------
    without
        Names from `PARTS` to leave out.
    max_readings
        The filter sees every reading, but learns its dynamics from about this many.
    max_pairs
        The corrections are learned from at most this many pairs of readings.
    trees
        The number of boosted trees.
    steps
        The most steps of the search for the dynamics.

    Attributes
    ----------
    work : numpy.ndarray
        Marks each reading that follows recorded or detected work.
    blend : Blend or None
        Its `weights` say how far each simple forecast and the filter are trusted.
    """

    whole_history = True
    models_work = True

    def __init__(
        self,
        without: Collection[str] = (),
        max_readings: int = 6000,
        max_pairs: int = 40_000,
        trees: int = 40,
        steps: int = 8,
    ) -> None:
        if unknown := set(without) - set(PARTS):
            raise InputError(f"there is no part '{min(unknown)}'; choose from {', '.join(PARTS)}")
        if min(max_readings, max_pairs) < 100 or min(trees, steps) < 1:
            raise InputError("auto needs at least 100 readings and pairs, one tree and one step")
        self.without, self.trees, self.steps = frozenset(without), trees, steps
        self.max_readings, self.max_pairs = max_readings, max_pairs

    def _fit(self, history: Panel) -> None:
        recorded = history.maintained
        self.work = np.zeros(len(history.time), bool) if recorded is None else recorded
        moved = (history.value != np.roll(history.value, 1)) & (history.position > 0)
        self.trained = moved.sum() >= FEWEST_STEPS
        if not self.trained:
            return
        # A section whose readings have never changed is forecast unchanged.
        self._stuck = history.never_changed & (history.counts > 2)
        later = history.time[history.position > 0]
        self._cut = float(np.quantile(later, EARLY_SHARE, method="lower"))
        self.state, self._early_dynamics = self._filter(history)
        self.work = self.work | (self.state.get("work") > 0.5)
        self._covariates = {
            name: pd.Series(finite_numbers(history.column(name)))
            .groupby(history.section)
            .ffill()
            .values
            for name in COVARIATES
            if name in history.columns
        }
        self._pairs = self._learn(*training_pairs(history, self.max_pairs, self.seed))
        # These are most of a fit's cost, so each waits until a forecast needs it.
        self._corrections: dict[FutureWork, Correction] = {}
        self._calibrations: dict[FutureWork, Calibration] = {}
        for learned in ("_upkeep", "_as_met"):
            self.__dict__.pop(learned, None)

    def _filter(self, panel: Panel) -> tuple[State, Dynamics]:
        """The state under dynamics learned from all readings, and those learned up to the cut."""
        axis = Axis.of(panel)
        z = axis.z(panel.value)
        to_come: Floats = np.zeros(len(z))
        if "run_bias" not in self.without:
            bias, to_come = run_effects(panel, z, axis)
            z += to_come - bias
        beside = neighbour_rows(panel)
        if "neighbours" in self.without:
            beside[:] = -1
        inputs = filter_inputs(panel, z, axis, beside)
        never = JUMPS if "jumps" in self.without else ("upturn_odds",) * ("upturns" in self.without)
        early = panel.time <= self._cut
        before = learn_dynamics(z[early], inputs[early], self.max_readings // 2, self.steps, never)
        now = learn_dynamics(z, inputs, self.max_readings, 1 + self.steps // 4, never, before)

        groups = axis.z(GroupMedian().fit(panel).level)
        channels = [] if "channels" in self.without else linked_channels(panel, z, COVARIATES)
        filtered = run_filter(z, inputs, now)[1]
        state = State(panel, axis, z, to_come, beside, inputs, now, filtered, groups, channels)
        return state, before

    def _learn(self, row: Ints, later: Ints) -> Pairs:
        state, times = self.state, self.state.panel.time
        time, works = times[later], np.cumsum(self.work)
        quiet: Bools = works[later] == works[row]
        self.reach = float(np.quantile(time - times[row], 0.98))
        """The longest horizon that it has learned from."""
        given = {name: values[row] for name, values in self._covariates.items()}
        facts = features(state, row, time, given)
        self._scale = Scale.of(facts.to_numpy()[:: 1 + 2 * len(row) // SAMPLE_PAIRS])
        x, h = self._scale.apply(facts.to_numpy()), state.intervals(row, time)
        change, worth = state.z[later] - state.now(row), state.axis.worth(state.now(row))
        # Far pairs have the larger errors, and would drown the near ones.
        worth = np.clip(worth, *np.quantile(worth, [0.01, 0.99])) / (1 + h / np.median(h))

        self.blend = None
        if "blend" not in self.without and quiet.any():
            self.blend = Blend(facts, change, worth, np.flatnonzero(quiet))
        undisturbed = self._undisturbed(facts, x, row, time)
        missed = state.z[later] - undisturbed.centre
        self._rate_sd = shared_rate_sd(times[row[quiet]], missed[quiet], h[quiet])
        early, late = time <= self._cut, times[row + 1] > self._cut
        return Pairs(row, later, undisturbed, worth, quiet, early, late)

    @cached_property
    def _upkeep(self) -> Upkeep | None:
        """A recorded job counts here only if the filter saw it lower the section."""
        pairs, state = self._pairs, self.state
        some = slice(None, None, 1 + len(pairs.row) // SAMPLE_PAIRS)
        row, later, start = pairs.row[some], pairs.later[some], pairs.start
        falls = np.cumsum(state.get("work") > 0.5)
        fell = falls[later] > falls[row]
        if "work_chance" in self.without or not Upkeep.learnable(fell):
            return None
        change, cases = state.z[later] - state.now(row), len(np.unique(falls[row[fell]]))
        return Upkeep(start.x[some, :-1], start.risk[some], fell, change, cases)

    def _correction(self, kind: FutureWork) -> Correction:
        """Learned from the early pairs, and weighed on the late ones."""
        usual = kind == "usual" and self._upkeep is not None
        kind = "usual" if usual else "none"
        if kind not in self._corrections:
            pairs = self._pairs
            start = self._with_work(pairs.start, pairs.row) if usual else pairs.start
            rows = Examples(start.x, self.state.z[pairs.later] - start.centre, pairs.worth)
            early, late = pairs.early, pairs.late
            if not usual:
                rows, early, late = rows[pairs.quiet], early[pairs.quiet], late[pairs.quiet]
            regression = "regression" not in self.without
            trees = self.trees * ("boosting" not in self.without)
            self._corrections[kind] = Correction(rows, early, late, regression, trees, self.seed)
        return self._corrections[kind]

    def _calibration(self, kind: FutureWork) -> Calibration:
        """The errors of the late pairs, under the correction that saw only the early ones."""
        if kind not in self._calibrations:
            pairs, panel = self._pairs, self.state.panel
            # To leave out every fall that may have been work would cut off the errors' lower tail.
            recorded = panel.maintained is not None and panel.maintained
            sure = np.cumsum((self.state.get("work") > SURE) | recorded)
            tried = pairs.late & ((sure[pairs.later] == sure[pairs.row]) | (kind == "usual"))
            start = pairs.start[tried]
            if kind == "usual":
                start = self._with_work(start, pairs.row[tried])
            error = self._as_met[tried] - start.centre - self._correction(kind).trial(start.x)
            # A backtest of only a run or two has met little of what can happen.
            runs_tried = max((panel.time.max() - self._cut) / self.state.axis.interval, 1)
            allowance = np.sqrt(1 + 0.5 / runs_tried**2)
            self._calibrations[kind] = Calibration(start.risk, allowance * error / start.spread)
        return self._calibrations[kind]

    @cached_property
    def _as_met(self) -> Floats:
        """Each pair's outcome as a real forecast meets it: with its run's bias and old dynamics."""
        state, row, later = self.state, self._pairs.row, self._pairs.later
        time, earlier = state.panel.time[later], state.under(self._early_dynamics)
        read = state.axis.z(state.panel.value[later]) + state.to_come[row]
        return read + (state.centre(row, time) - earlier.centre(row, time))

    def _undisturbed(self, facts: pd.DataFrame, x: Floats, row: Ints, time: Floats) -> Start:
        """The forecast if nothing is done. Past `reach` it goes on in a straight line, in value."""
        state, axis = self.state, self.state.axis
        growth = facts["growth"].to_numpy()
        change = facts["fading"].to_numpy() + growth
        if self.blend:
            change, growth = self.blend.predict(facts)
        centre, h = state.now(row) + change, state.intervals(row, time)
        beyond = np.maximum(h * axis.interval / self.reach - 1, 0.0)
        rise = axis.value(centre) - axis.value(centre - np.maximum(growth, 0.0))
        centre = axis.z(np.maximum(axis.value(centre) + beyond * rise, 0.0))
        # The other inputs are clipped, so only this one shows how fast a runaway section goes.
        x = np.column_stack([np.clip(growth / GROWTH_UNIT, -MOST_GROWTH, MOST_GROWTH).round(5), x])
        return Start(x, centre.round(5), state.spread(row, time), h)

    def _with_work(self, start: Start, row: Ints) -> Start:
        """The forecast that allows for the usual work, from the one without."""
        if self._upkeep is None:
            return start
        x, now = start.x[:, :-1], self.state.now(row)
        chance = self._upkeep.chance(x, start.risk)
        # Growth beyond the pool's may not go on, and the filter's spread hardly allows for that.
        drift = self.blend.drift if self.blend else self.state.dynamics.rate
        spread = np.hypot(start.spread, np.maximum(start.centre - now - drift * start.risk, 0.0))
        centre = now + self._upkeep.median(x, chance, start.centre - now, spread)
        x = np.column_stack([(4 * chance - 1).round(5), start.x])
        return replace(start, x=x, centre=centre.round(5), risk=chance)

    def _batches(self, targets: Targets) -> Iterator[tuple[Ints, Start, Start]]:
        """Last readings, and starts if nothing is done and as asked, a batch at a time."""
        rows = self.history.last[targets.section]
        given = {
            name: finite_numbers(targets.covariate(name))
            if name in targets.covariates
            else values[rows]
            for name, values in self._covariates.items()
        }
        for first in range(0, len(rows), BATCH):
            part = slice(first, first + BATCH)
            row, time = rows[part], targets.time[part]
            within = np.minimum(time, self.history.time[row] + self.reach)
            facts = features(self.state, row, within, {k: v[part] for k, v in given.items()})
            start = self._undisturbed(facts, self._scale.apply(facts.to_numpy()), row, time)
            asked = self._with_work(start, row) if targets.future_work == "usual" else start
            yield row, start, asked

    def _values(self, targets: Targets, levels: Floats) -> Floats:
        """The median, and then a column for each level."""
        kind, axis = targets.future_work, self.state.axis
        levels = levels if axis.step > 0 else 1 - levels
        parts: list[Floats] = [np.empty((0, 1 + len(levels)))]
        for row, undisturbed, asked in self._batches(targets):
            unseen = self._unseen(undisturbed, row)
            z = self._corrected(asked, row, unseen, kind, levels)
            if asked is not undisturbed and len(levels):
                no_work = self._corrected(undisturbed, row, unseen, "none", levels)
                z[:, 1:] = np.maximum(z[:, 1:], least_quantiles(no_work, asked.risk, levels))
            parts.append(axis.value(z))
        return np.vstack(parts)

    def _unseen(self, undisturbed: Start, row: Ints) -> Floats:
        """The SD of what will speed or slow all sections alike, which a backtest hardly shows."""
        sd = self._rate_sd * undisturbed.risk
        if self.history.clock.dated and not self.state.axis.seasonal:
            # No past error shows the seasons that it has not seen, so their prior stands in.
            rise = undisturbed.centre - self.state.now(row)
            sd = np.maximum(sd, PRIORS["season_cosine"][1] * np.abs(rise))
        return sd

    def _corrected(
        self, start: Start, row: Ints, unseen: Floats, kind: FutureWork, levels: Floats
    ) -> Floats:
        """The columns of `_values` in z."""
        offsets: Floats = np.zeros((len(row), 1 + len(levels)))
        if len(levels) and "calibration" not in self.without and self._calibrated(kind):
            offsets[:, 1:] = self._calibration(kind).quantiles(start.risk, levels)
        else:
            offsets[:, 1:] = ndtri(levels)
        centre = start.centre + self._correction(kind).predict(start.x)
        stuck = self._stuck[self.history.section[row]]
        centre = np.where(stuck, self.state.axis.z(self.history.value[row]), centre)
        offsets = self.state.offsets(row, offsets, start.spread)
        wider = np.hypot(offsets[:, 1:], np.outer(unseen, ndtri(levels)))
        offsets[:, 1:] = np.copysign(wider, offsets[:, 1:])
        return centre[:, None] + offsets

    def _calibrated(self, kind: FutureWork) -> bool:
        return len(self._calibration(kind).error) >= FEWEST_ERRORS

    def _median(self, targets: Targets) -> Floats:
        if not self.trained:
            return np.full(len(targets.time), np.nan)
        return self._values(targets, np.empty(0))[:, 0]

    def _quantiles(self, targets: Targets, levels: Floats) -> Floats | None:
        if not self.trained or not self._calibrated(targets.future_work):
            return None
        return self._values(targets, levels)[:, 1:]

    def work_chance(self, targets: Targets) -> Floats:
        """The chance of work before each target; NaN if the panel shows too little work."""
        if not self.trained or self._upkeep is None or not len(targets.time):
            return np.full(len(targets.time), np.nan)
        batches = self._batches(replace(targets, future_work="usual"))
        return np.concatenate([asked.risk for _, _, asked in batches])


def training_pairs(panel: Panel, most: int, seed: int) -> tuple[Ints, Ints]:
    """Readings, each with a later one of its section; a random `most` of the pairs if more."""
    longest = max(LEAST_LAG, int(np.median(panel.counts)) // 4)
    lags = np.minimum(panel.counts[panel.section] - 1 - panel.position, longest)
    ends = np.cumsum(lags)
    rng = np.random.default_rng(seed)
    pair = np.sort(rng.choice(ends[-1], min(most, ends[-1]), replace=False))
    row = np.searchsorted(ends, pair, side="right")
    return row, row + ends[row] - pair
