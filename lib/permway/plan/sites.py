"""Which stretches of track may be work sites, and the cheapest set of them.

The review's introduction proposes combining sections that need work now with those that soon will.
It gives no rule, so this one is ours. Sites lie along a line and do not overlap, so dynamic
programming finds the cheapest set exactly.
"""

from typing import NamedTuple

import numpy as np

from permway.arrays import Bools, Floats, Ints
from permway.clock import DAYS_PER_YEAR
from permway.compiled import compiled
from permway.plan.places import Places
from permway.plan.rules import Rules

SLACK_M = 1.0
"""Chainage is rounded, so sections this far apart still touch."""


class Stretches(NamedTuple):
    """Runs of sections from `low` to `high`, both included."""

    low: Ints
    high: Ints
    km: Floats
    due: Floats
    """The day on which the first of its sections falls due."""

    def take(self, which: Ints | Bools) -> "Stretches":
        return Stretches(self.low[which], self.high[which], self.km[which], self.due[which])


def possible_sites(
    places: Places, due: Floats, listed: Bools, free: Bools, rules: Rules
) -> Stretches:
    """Every stretch of `free` sections that the rules allow as a site, in the order of `high`.

    It holds a `listed` section. Its ends fall due within `join_months` of its first, and such
    sections lie no more than `join_m` apart.
    """
    low, high, first = _possible(
        places.track.astype(np.int64),
        np.array(places.start_m, float),
        np.array(places.end_m, float),
        np.array(due, float),
        np.array(listed),
        np.array(free),
        1000.0 * min(rules.site_km, rules.budget_km or np.inf) + SLACK_M,
        rules.join_m + SLACK_M,
        rules.join_months * DAYS_PER_YEAR / 12,
    )
    span_m = np.where(low == high, places.length_m[low], places.end_m[high] - places.start_m[low])
    return Stretches(low, high, span_m / 1000, first)


@compiled()
def _possible(
    track: Ints,
    start: Floats,
    end: Floats,
    due: Floats,
    listed: Bools,
    free: Bools,
    longest_m: float,
    join_m: float,
    join_days: float,
) -> tuple[Ints, Ints, Floats]:
    lows, highs, firsts = [], [], []
    for high in range(len(due)):
        first, called = due[high], False
        for low in range(high, -1, -1):
            fits = low == high or end[high] - start[low] <= longest_m
            first, called = min(first, due[low]), called or listed[low]
            soon = first + join_days
            if not (fits and free[low] and track[low] == track[high]):
                break
            if np.isinf(due[high]) or due[high] > soon:
                break
            if not called or due[low] > soon:
                continue
            reached = low
            for at in range(low + 1, high + 1):
                if due[at] <= soon and start[at] - end[reached] <= join_m:
                    reached = at
            if reached == high:
                lows.append(low)
                highs.append(high)
                firsts.append(first)
    return np.array(lows), np.array(highs), np.array(firsts)


@compiled()
def cheapest_sites(
    low: Ints,
    high: Ints,
    km: Floats,
    months: Ints,
    listed: Bools,
    summed: Floats,
    visit: float,
    price: Floats,
    room_km: Floats,
) -> Ints:
    """Which of the stretches, in the order of `high`, cover all that is `listed` at least cost.

    A stretch takes the cheapest of its first `months` months that has room for it. It costs a
    `visit`, that month's `price` for each km, and its sections' costs in that month. `summed` is
    their running total along the track, with a first row of zeros.
    """
    begin = low[0]
    for each in low:  # numba takes longer to compile `min` than a plan takes to run
        begin = min(begin, each)
    sections = high[-1] + 1 - begin
    # The least cost of the track before each section, and the stretch with which it ends.
    least, ending = np.empty(sections + 1), np.empty(sections + 1, np.int64)
    least[0], k = 0.0, 0
    for at in range(sections):
        least[at + 1], ending[at + 1] = np.inf if listed[begin + at] else least[at], -1
        while k < len(low) and high[k] == begin + at:
            for month in range(months[k]):
                cost = summed[high[k] + 1, month] - summed[low[k], month]
                cost += least[low[k] - begin] + visit + price[month] * km[k]
                if cost < least[at + 1] and km[k] <= room_km[month]:
                    least[at + 1], ending[at + 1] = cost, k
            k += 1
    chosen, at = [], sections
    while at > 0:
        if ending[at] < 0:
            at -= 1
        else:
            chosen.append(ending[at])
            at = low[ending[at]] - begin
    return np.array(chosen)[::-1]
