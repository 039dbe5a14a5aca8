"""The time until a section first reads at or over its limit, learned from the panel's own past.

A case is a past reading (a landmark), a trial limit above it, and a later reading. Its outcome is
whether any reading up to that one reached the limit. One logistic regression fits all the cases:

    logit P(reached within t) = b . terms(distance to the limit, t, rates, level, ...)

Its core is the log-logistic accelerated failure time model, in which the odds are a power of
rate x t / distance. Each term that moves with the reading, the limit or t has a coefficient of zero
or more. No section's latest reading is learned from. So a worse latest reading, a tighter limit or
a later day can never lower a chance.

Work censors a case, and it picks the sections that are about to fail. To drop those cases, or to
count them as safe so far, would bias the fit. Each takes for its outcome the model's own chance
from its last reading before the work, and the fit is repeated. That is right if work is chosen on
what the readings showed. What was both found and mended between two runs stays unseen.

The past cannot teach what it has never shown, such as a line's first runaway. So the odds are at
least (steady rate x t / distance) to the power 4: even, on the day that a sure rise gets there.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from permway.arrays import Floats, Ints
from permway.clock import DAYS_PER_YEAR
from permway.evaluate.rolling import FEWEST_READINGS
from permway.maintenance import known_work
from permway.panel import Panel
from permway.plan.expected import Shared
from permway.plan.landmarks import Scales, landmarks, steady_rate, with_neighbours
from permway.plan.register import badness, next_reading

FEWEST_SECTION_YEARS, SHORTEST_YEARS, FEWEST_EVENTS = 60.0, 0.75, 50
"""With less history than this, in all or on the longest section, no model is learned."""
CASES = 20_000
"""So many are drawn. They overlap, so together they count for no more than one to a reading."""
LOWEST_LIMIT = 0.6
"""Trial limits are quantiles of the readings, from this one up."""
REACH_HORIZONS, REACH_GAPS = 2, 4
"""A case looks ahead so many horizons of a year or more, or usual gaps if that is further."""
ROUNDS, RIDGE = 3, 20.0
PRIOR = {
    "time": 0.7,
    "late_time": 1.3,
    "reading": 1.2,
    "level": 1.2,
    "recent_rate": 0.3,
    "lasting_rate": 0.5,
    "own_rate": 1.0,
    "neighbours_rate": 0.4,
}
"""The fit is drawn towards these, and the others to 0: odds near (rate x t / distance) squared."""
EITHER_SIGN = ("scatter", "since_work", "new_work", "constant")
STEADY_POWER = 4


@dataclass(frozen=True, eq=False)
class TimeToLimit:
    """The model of one panel, for any limit. `learn_time_to_limit` makes it."""

    panel: Panel
    scales: Scales
    known: pd.DataFrame
    """The panel's `landmarks`."""
    coefficients: pd.Series
    shared: Shared
    """How far its errors have gone together."""

    def chance(self, rows: Ints, limit: Floats | float, days: Floats) -> Floats:
        """Of a reading at or beyond `limit` within `days` of each of these readings, with no work.

        `days` has an entry for each of `rows`, or several such rows, as the result then has.
        """
        known = with_neighbours(self.panel, self.known, rows)
        limit = limit if self.panel.higher_is_worse else -limit
        coefficients = self.coefficients.to_numpy()
        odds = [
            terms(known, limit, each / DAYS_PER_YEAR, self.scales).to_numpy() @ coefficients
            for each in np.atleast_2d(days)
        ]
        growth = steady_rate(self.panel, self.scales, rows) * np.maximum(days, 0) / DAYS_PER_YEAR
        distance = np.maximum(limit - known["reading"].to_numpy(), 0) + self.scales.sd
        least_odds = (growth / distance) ** STEADY_POWER
        return np.maximum(expit(odds).reshape(days.shape), least_odds / (1 + least_odds))


def learn_time_to_limit(
    panel: Panel, horizon_days: float = DAYS_PER_YEAR, seed: int = 0
) -> TimeToLimit | None:
    """Learn how soon sections reach a limit if nothing is done.

    Parameters
    ----------
    panel
        Dated readings.
    horizon_days
        How far ahead the chances matter most.
    seed
        For the draw of the cases.

    Returns
    -------
    TimeToLimit or None
        None if the history is too short.

    Examples
    --------
    >>> from permway import simulate_line
    >>> panel = simulate_line(sections=50).panel
    >>> law = learn_time_to_limit(panel)
    >>> law.chance(panel.last, 4.0, np.full(50, 365)).shape
    (50,)
    """
    earlier = panel.position < panel.counts[panel.section] - 1
    if not earlier.any():
        return None
    past = panel.select(earlier)
    span_y = (past.time[past.last] - past.time[past.first]) / DAYS_PER_YEAR
    if span_y.sum() < FEWEST_SECTION_YEARS or span_y.max() < SHORTEST_YEARS:
        return None
    scales, horizon_y = Scales.of(past), horizon_days / DAYS_PER_YEAR
    reach_y = max(REACH_HORIZONS * max(horizon_y, 1), REACH_GAPS * scales.gap_y)
    cases = _cases(past, scales, reach_y, np.random.default_rng(seed))
    if cases is None or cases["reached"].sum() < FEWEST_EVENTS:
        return None
    known = landmarks(panel, scales)

    def terms_from(rows: pd.Series) -> pd.DataFrame:
        chosen, start = cases.loc[rows.index], rows.to_numpy()
        years = (past.time[chosen["end"]] - past.time[start]) / DAYS_PER_YEAR
        then = with_neighbours(past, known[earlier], start)
        return terms(then, chosen["limit"].to_numpy(), years, scales)

    censored = (~cases["reached"] & (cases["seen_to"] < cases["end"])).to_numpy()
    inputs, before_work = terms_from(cases["start"]), terms_from(cases["seen_to"][censored])
    outcome, weight = np.array(cases["reached"], float), cases["weight"].to_numpy()
    weight = weight * min(len(cases), len(past.time)) / weight.sum()
    coefficients = fit_logistic(inputs, outcome, weight * ~censored)
    for _ in range(ROUNDS):
        outcome[censored] = expit(before_work @ coefficients)
        coefficients = fit_logistic(inputs, outcome, weight, coefficients)

    start, end = past.time[cases["start"]], past.time[cases["end"]]
    errors = pd.DataFrame(
        {
            "section": past.section[cases["start"]],
            "run": start // (scales.gap_y * DAYS_PER_YEAR),
            "chance": expit(inputs @ coefficients),
            "outcome": outcome,
            "weight": weight,
        }
    )
    ahead_y = (end - start) / DAYS_PER_YEAR
    like = np.clip(horizon_y, ahead_y.min(), ahead_y.max())
    horizons = np.average(span_y, weights=span_y) / max(horizon_y, 1)
    shared = Shared.of(errors[(ahead_y >= like / 2) & (ahead_y <= 2 * like)], horizons)
    return TimeToLimit(panel, scales, known, coefficients, shared)


def terms(
    known: pd.DataFrame, limit: Floats | float, years: Floats, scales: Scales
) -> pd.DataFrame:
    """The regression's inputs. All but `EITHER_SIGN` rise with the reading and with `years`."""
    column = {name: known[name].to_numpy() for name in known}
    sd, year_of_growth = scales.sd, scales.rate + scales.sd
    years = np.maximum(years, 1 / DAYS_PER_YEAR)
    to_go = {name: np.maximum(limit - column[name], 0) for name in ("reading", "level")}
    distance = 0.3 * to_go["reading"] + 0.7 * to_go["level"] + sd
    # A section that has not grown so far may still do so, so its rate is eased to above zero.
    rates = {
        name: scales.rate * (0.1 + 0.3 * _softplus(column[name] / (0.3 * scales.rate)))
        for name in ("recent_rate", "lasting_rate", "neighbours_rate", "own_rate")
    }
    blend = (rates["recent_rate"] + 3 * rates["lasting_rate"] + rates["neighbours_rate"]) / 5
    paces = {"recent": rates["recent_rate"], "lasting": rates["lasting_rate"], "blend": blend}
    # One half where the growth in that time just covers the distance.
    covered = {
        f"covered_{name}": rate * years / (rate * years + distance)
        for name, rate in (paces | {"pooled": scales.rate}).items()
    }
    projected = column["reading"] + column["own_rate"] * years
    inputs = {
        "time": np.log(years),
        "late_time": np.log((years + 2 * scales.gap_y) / (1 + 2 * scales.gap_y)),
        **{name: -np.log((gap + sd) / year_of_growth) for name, gap in to_go.items()},
        **{
            f"far_{name}": -np.log((gap + 6 * sd) / (year_of_growth + 5 * sd))
            for name, gap in to_go.items()
        },
        **{name: np.log(rate / scales.rate) for name, rate in rates.items()},
        **{name: 4 * (share - 0.5) for name, share in covered.items()},
        "well_covered": 4 * np.maximum(covered["covered_blend"] - 0.4, 0),
        "projected": np.arcsinh((projected - limit) / (2 * year_of_growth)),
        "roughness": np.arcsinh((column["level"] - scales.typical) / scales.spread),
        "worst": np.arcsinh((column["worst"] - limit) / scales.spread),
        "scatter": np.log(column["scatter"]),
        "since_work": np.log1p(column["since_work"] / scales.gap_y),
        "new_work": np.exp(-column["since_work"] / max(scales.gap_y, 0.5)),
        "constant": np.ones(len(known)),
    }
    return pd.DataFrame(inputs)


def fit_logistic(
    inputs: pd.DataFrame, outcome: Floats, weight: Floats, start: pd.Series | None = None
) -> pd.Series:
    """A logistic regression with the signs and the prior above. An outcome may be a chance."""
    x, names = inputs.to_numpy(), inputs.columns
    prior = np.array([PRIOR.get(name, 0.0) for name in names])
    ridge = np.where(names == "constant", RIDGE / 100, RIDGE)
    size = weight.sum() / 20 + RIDGE  # so that the curvature is near 1, as the solver first assumes

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        odds, off = x @ coefficients, coefficients - prior
        softplus = _softplus(odds)
        value = weight @ (softplus - outcome * odds) + ridge @ off**2 / 2
        chance = np.exp(odds - softplus)
        return value / size, (x.T @ (weight * (chance - outcome)) + ridge * off) / size

    least = np.where(names.isin(EITHER_SIGN), -np.inf, 0.0)
    first = prior if start is None else start.to_numpy()
    bounds = [(each, np.inf) for each in least]
    found = minimize(loss, first, jac=True, method="SLSQP", bounds=bounds, tol=1e-7).x
    return pd.Series(np.maximum(found, least), names)


def _softplus(x: Floats) -> Floats:
    """log(1 + exp(x)). `np.logaddexp` takes several times as long."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def _cases(
    past: Panel, scales: Scales, reach_y: float, rng: np.random.Generator
) -> pd.DataFrame | None:
    """A sample of cases, or None if no landmark has a later reading.

    `start` and `end` are rows of `past`, and `seen_to` is the last of them before any work.
    `reached` tells whether a reading up to that one was at the `limit` or over it.
    """
    worse, rows = badness(past), np.arange(len(past.time))
    begins = np.append(np.flatnonzero(known_work(past) | (past.position == 0)), len(rows))
    before_work = begins[np.searchsorted(begins, rows, "right")] - 1
    beyond = next_reading(past, past.section, past.time + reach_y * DAYS_PER_YEAR)
    later = np.minimum(beyond - 1, past.last[past.section]) - rows
    usable = (past.position >= FEWEST_READINGS - 1) & (before_work > rows)
    # Today's readings have long histories, so the landmarks that have one too count for most.
    history = np.minimum(past.position, max(24 / max(6 * scales.gap_y, 1), 1))
    odds = usable * later * history**2
    if not odds.any():
        return None
    start = rng.choice(rows, 3 * CASES, p=odds / odds.sum())
    end = start + rng.integers(1, later[start] + 1)
    limit = rng.choice(np.quantile(worse, np.linspace(LOWEST_LIMIT, 1, 500)), len(start))
    limit += scales.sd * rng.standard_normal(len(start))

    # Cases far under their limit teach little, so a few of them stand for the rest.
    growth = scales.rate * (past.time[end] - past.time[start]) / DAYS_PER_YEAR + 2 * scales.sd
    distance = limit - worse[start]
    share = np.clip(3 * growth / np.maximum(distance, growth), 0.1, 1)
    cases = pd.DataFrame({"start": start, "end": end, "limit": limit, "weight": 1 / share})
    cases = cases[(distance > 0) & (rng.random(len(start)) < share)].head(CASES)
    seen_to = np.minimum(cases["end"], before_work[cases["start"]])
    edges = np.column_stack([cases["start"] + 1, seen_to + 1])
    # `reduceat` also reduces between the ranges, which is cheap only if they are in order.
    order = np.argsort(edges[:, 0], kind="stable")
    worst = np.maximum.reduceat(np.append(worse, 0), edges[order].ravel())[::2]
    cases = cases.assign(seen_to=seen_to).iloc[order].reset_index(drop=True)
    return cases.assign(reached=worst >= cases["limit"])
