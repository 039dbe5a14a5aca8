"""How the plan's forecaster did on this panel's own past, beside "no change"."""

from dataclasses import dataclass, replace

import pandas as pd

from permway.errors import InputError
from permway.evaluate.backtest import backtest
from permway.evaluate.rolling import Trial
from permway.forecast.conformal import FEWEST_ERRORS
from permway.panel import Panel
from permway.plan.planner import Plan

TOO_SHORT = "The readings are too few to test the forecasts on their own past."
AMPLE_TARGETS = 3000
"""Each origin costs a fit, so one is enough if so many readings follow it. With a third as many,
a real gain over "no change" may not show."""


@dataclass(frozen=True)
class Record:
    method: str
    verdict: str
    """In a few sentences."""
    scores: pd.DataFrame | None = None
    """Rows of the backtest for the method and `last_value`, in the view that the verdict quotes."""


def plan_record(plan: Plan, method: str = "auto", seed: int = 0) -> Record:
    """`past_record` for each of a plan's channels. The scores are those of the first."""
    records = {each.name: past_record(each.panel, method, seed) for each in plan.channels}
    first, *others = records.values()
    verdicts = " ".join(f"{name}: {each.verdict}" for name, each in records.items())
    return replace(first, verdict=verdicts) if others else first


def past_record(panel: Panel, method: str = "auto", seed: int = 0) -> Record:
    """Backtest the method. Where work is recorded, the verdict leaves out what follows it."""
    try:
        trial = Trial.plan(panel)
    except InputError:
        return Record(method, TOO_SHORT)
    latest = replace(trial, origins=trial.origins[-1:])
    if len(latest.targets) >= AMPLE_TARGETS:
        trial = latest
    scores = backtest(replace(trial, only_view=trial.views[-1]), [method], seed=seed).scores()
    ours = scores[scores["method"] == method].iloc[-1]
    if ours["note"]:
        return Record(method, f"The forecasts could not be tested on the past: {ours['note']}.")
    if ours["targets"] < FEWEST_ERRORS:
        return Record(method, TOO_SHORT)
    baseline = scores[scores["method"] == "last_value"].iloc[-1]
    if ours["ratio_high"] < 1:
        against = f"beat “no change” by {1 - ours['mae_ratio']:.0%}"
    elif ours["ratio_low"] > 1:
        against = "did worse than “no change”, so treat its forecasts with doubt"
    else:
        against = "did not clearly beat “no change”"
    which = " with no recorded work before them" if ours["view"] == "no_work" else ""
    dates = "one date" if len(trial.origins) == 1 else f"{len(trial.origins)} dates"
    verdict = (
        f"On this track's own past, {method} {against}: its mean error was {ours['mae']:.3g} "
        f"against {baseline['mae']:.3g}, over {ours['targets']:,} readings{which}, up to "
        f"{trial.horizon:.0f} days ahead, from {dates}. Its 90% band held "
        f"{ours['coverage90']:.0%} of them."
    )
    return Record(method, verdict, scores)
