"""Put runs of one track on one chainage.

An odometer starts wrong and then stretches, so a sample marked x was taken at x + s(x). The shift
s is measured in windows of 100 m, every 50 m, and smoothed with most weight on the best matches.
Where nothing matches, as on renewed track, the curve runs on from one side to the other.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solveh_banded

from permway.arrays import Bools, Floats, Ints
from permway.compiled import compiled
from permway.errors import InputError
from permway.geometry.matching import AGREEING, MOST_STRETCH, follow, signature
from permway.geometry.run import LEVELS, Run

WINDOW_M = 100.0
MOST_OFFSET_M = 100.0
LEAST_MATCHED = 0.2
"""Runs that match in a smaller share of their overlap are not of the same track."""
SLIP = 0.1
"""A shift that changes faster, in metres per metre, is a break in the chainage."""
MATCH_VARIANCE_M2 = 0.003
"""A match of correlation r errs with this variance times (1 - r^2) / r^2, on simulated runs."""
WANDER_PER_M = 3e-9
"""The variance that an odometer's scale gains in a metre: an SD of 0.17% after a kilometre."""
_PAIRS = (("level_left", "level_right"), ("alignment_left", "alignment_right"))


class DifferentTrackError(InputError):
    """Two runs cover the same chainage, and their shapes do not match."""


class NoOverlapError(InputError):
    """Two runs have too little in common to be compared."""


@dataclass(frozen=True, eq=False)
class Shift:
    """What to add to a run's chainage to get the reference's. The arrays go by window."""

    at_m: Floats
    """The middle of each window that both runs cover, by the run's own chainage."""
    found_m: Floats
    """NaN where the window was not found."""
    correlation: Floats
    """Of the channel that matches best."""
    knots: tuple[Floats, Floats]
    """Chainage and shift, to be joined by straight lines."""
    mirrored: bool = False
    """The run's left rail is the reference's right, as when a car has been turned."""

    @property
    def matched(self) -> Bools:
        return np.isfinite(self.found_m)

    @property
    def confidence(self) -> float:
        """From 0 to 1: the mean correlation, with 0 for each window that was not found."""
        return float(np.mean(self.correlation * self.matched))

    def __call__(self, chainage_m: Floats) -> Floats:
        return np.interp(chainage_m, *self.knots)

    def undo(self, corrected_m: Floats) -> Floats:
        """The run's own chainage at these places of the reference."""
        at_m, by_m = self.knots
        return corrected_m - np.interp(corrected_m, np.maximum.accumulate(at_m + by_m), by_m)

    def slips(self) -> list[tuple[float, float, float]]:
        """From, to and size, wherever the shift changes too fast for an odometer."""
        at_m, by_m = self.knots
        fast = np.flatnonzero(np.abs(np.diff(by_m)) > SLIP * np.diff(at_m))
        return [(at_m[k], at_m[k + 1], by_m[k + 1] - by_m[k]) for k in fast]

    def apply(self, run: Run) -> Run:
        """The run on the reference's chainage. Around a slip, samples have no known place."""
        ends_m = np.array([run.start_m, run.end_m])
        first, last = np.rint((ends_m + self(ends_m) - run.start_m) / run.step_m)
        own_m = self.undo(run.start_m + run.step_m * np.arange(first, last + 1))
        places = (own_m - run.start_m) / run.step_m
        for from_m, to_m, _ in self.slips():
            places[slice(*np.searchsorted(own_m, [from_m, to_m]))] = np.nan
        names = {name: name for name in run.channels}
        for left, right in _PAIRS if self.mirrored else ():
            if left in run and right in run:
                names |= {left: right, right: left}
        channels = {name: resample(run[source], places) for name, source in names.items()}
        return replace(run, channels=channels, start_m=run.start_m + first * run.step_m)


class Reference:
    """The latest known shape of one track, put together from the runs aligned so far.

    So a run is compared with the last one over the same place, however much has changed since the
    first, and need not overlap the first at all.
    """

    def __init__(self, run: Run) -> None:
        self.start_m, self.step_m = run.start_m, run.step_m
        self._parts: list[tuple[int, dict[str, Floats]]] = []
        self._waiting = [run]

    def add(self, run: Run) -> None:
        """Take in a run that is on this chainage already. The work waits for a run to `find`."""
        self._waiting.append(run)

    def _merge(self, run: Run) -> None:
        first, new = self._signatures(run)
        stop = first + _length(new)
        touching = [(at, p) for at, p in self._parts if at < stop and at + _length(p) > first]
        self._parts = [part for part in self._parts if all(part[1] is not p for _, p in touching)]
        if touching:
            parts = [*touching, (first, new)]
            first, stop = min(at for at, _ in parts), max(at + _length(p) for at, p in parts)
            names = list(dict.fromkeys(name for _, part in parts for name in part))
            new = dict(zip(names, _paint(parts, names, first, stop), strict=True))
        self._parts.append((first, new))

    def find(self, run: Run, most_offset_m: float = MOST_OFFSET_M) -> Shift:
        """The run's shift. It may start at up to `most_offset_m`, and drift further."""
        if not 0 < most_offset_m <= 2000:
            raise InputError("the greatest offset must be above 0 and at most 2,000 m")
        while self._waiting:
            self._merge(self._waiting.pop(0))
        first, own = self._signatures(run)
        known = {name for _, part in self._parts for name in part if part[name].any()}
        names = [name for name in own if name in known and own[name].any()]
        size = round(WINDOW_M / self.step_m)
        if not names or _length(own) < size:
            raise NoOverlapError("the runs share no channel that varies over 100 m")
        ours = np.array([own.pop(name) for name in names])
        reach = round((most_offset_m + WINDOW_M / 4) / self.step_m)
        margin = reach + size + round(MOST_STRETCH * ours.shape[1])
        theirs = _paint(self._parts, names, first - margin, first + ours.shape[1] + margin)
        starts = np.arange(0, ours.shape[1] - size + 1, size // 2)
        starts = starts[_covered(ours, starts, size)]
        # Cars differ on which side is positive, but not on which way is up or wide.
        signless = np.array([name not in (*LEVELS, "gauge") for name in names])
        lags, correlation = follow(ours, theirs, starts, size, margin, reach, signless)
        matched = np.isfinite(lags)
        guess = np.interp(starts, starts[matched], lags[matched]) if matched.any() else 0.0
        there = starts + margin + np.rint(guess).astype(int)
        shared = matched | _covered(theirs, there, size)
        # An offset may use up most of a short overlap, unless that is the whole run.
        enough = shared.sum() >= (AGREEING if shared.all() else AGREEING + 2 * reach // size + 1)
        if not (matched.any() or enough):
            raise NoOverlapError("the runs overlap too little to be aligned")
        if (share := matched.sum() / shared.sum()) < LEAST_MATCHED:
            raise DifferentTrackError(
                f"the runs do not show the same track: {share:.0%} of their overlap matches, "
                f"with offsets of up to {most_offset_m:g} m"
            )
        at_m = self.start_m + self.step_m * (first + starts + (size - 1) / 2)
        found_m = lags * self.step_m
        return Shift(
            at_m[shared],
            found_m[shared],
            correlation[shared],
            _knots(at_m[matched], found_m[matched], correlation[matched], run),
            _mirrored(names, ours, theirs, starts[matched], there[matched], size),
        )

    def _signatures(self, run: Run) -> tuple[int, dict[str, Floats]]:
        """The run's signatures on our grid, and the number there of their first sample."""
        found = {name: signature(values, run.step_m) for name, values in run.channels.items()}
        exact = (run.start_m - self.start_m) / self.step_m
        first, ratio = round(exact), self.step_m / run.step_m
        if abs(first - exact) + abs(ratio - 1) * len(run) > 0.01:
            places = (np.arange(max(1, round(len(run) / ratio))) + first - exact) * ratio
            found = {name: np.nan_to_num(resample(z, places)) for name, z in found.items()}
        return first, found


def align(run: Run, reference: Run, most_offset_m: float = MOST_OFFSET_M) -> Shift:
    """The shift of one run against another. `Shift.apply` then moves the run."""
    return Reference(reference).find(run, most_offset_m)


@compiled(fastmath={"contract", "arcp"})
def resample(values: Floats, places: Floats) -> Floats:
    """The values between samples, by a cubic: a straight line would shave the short waves."""
    out = np.full(len(places), np.nan, values.dtype)
    for i, place in enumerate(places):
        if not -0.5 <= place <= len(values) - 0.5:
            continue
        k = int(place)
        if 1 <= k < len(values) - 2:
            t = place - k
            inner = (t + 1) * (t - 2) / 2 * ((t - 1) * values[k] - t * values[k + 1])
            outer = t * (t - 1) / 6 * ((t + 1) * values[k + 2] - (t - 2) * values[k - 1])
            out[i] = inner + outer
        if np.isnan(out[i]):  # beside an end or a gap
            out[i] = values[min(int(place + 0.5), len(values) - 1)]
    return out


def _length(signatures: dict[str, Floats]) -> int:
    return len(next(iter(signatures.values())))


def _paint(
    parts: list[tuple[int, dict[str, Floats]]], names: list[str], first: int, stop: int
) -> Floats:
    """A row for each name, from sample `first` to `stop`. Later parts cover earlier ones."""
    rows = np.zeros((len(names), stop - first), np.float32)
    for number, (at, part) in enumerate(parts):
        low, high = max(at, first), min(at + _length(part), stop)
        for row, name in zip(rows, names, strict=True):
            if name in part and low < high:
                values = part[name][low - at : high - at]
                np.copyto(row[low - first : high - first], values, where=not number or values != 0)
    return rows


def _covered(signatures: Floats, starts: Ints, size: int) -> Bools:
    """Whether over half of each window was measured."""
    count = np.cumsum(signatures.any(axis=0), dtype=np.int32)
    return count.take(starts + size, mode="clip") - count.take(starts, mode="clip") > size / 2


def _smoothed(at_m: Floats, by_m: Floats, correlation: Floats) -> tuple[Floats, Floats]:
    """The shift at every window from the first match to the last, by Whittaker's smoother.

    It minimises the weighted squared errors of the matches plus the squared second differences.
    """
    if len(at_m) < 3:
        return at_m, by_m
    hop_m = np.diff(at_m).min()
    slot = np.rint((at_m - at_m[0]) / hop_m).astype(int)
    explained = np.minimum(correlation**2, 0.99)
    weight = WANDER_PER_M * hop_m**3 * explained / (1 - explained) / MATCH_VARIANCE_M2
    bends = np.ones(slot[-1] - 1)
    bands = np.array([np.convolve(bends, row) for row in ([1, 4, 1], [-2, -2, 0], [1, 0, 0])])
    bands[0, slot] += weight
    smooth = solveh_banded(bands, np.bincount(slot, weight * by_m), lower=True)
    return at_m[0] + hop_m * np.arange(len(smooth)), smooth


def _knots(at_m: Floats, by_m: Floats, correlation: Floats, run: Run) -> tuple[Floats, Floats]:
    """The matches, carried on at their own slope to the ends of the run and the edges of gaps.

    That goes at most two windows. A slip with a gap in it is thus put down to the gap.
    """
    measured = np.any([np.isfinite(values) for values in run.channels.values()], axis=0)
    edges = np.flatnonzero(np.diff(measured, prepend=False, append=False)).reshape(-1, 2)
    begins_m, ends_m = (run.start_m + run.step_m * (edges - [0, 1])).T
    slips = np.flatnonzero(np.abs(np.diff(by_m)) > MOST_STRETCH * np.diff(at_m) + run.step_m)
    knots = []
    for stretch in np.split(np.array([at_m, by_m, correlation]), slips + 1, axis=1):
        x, y = _smoothed(*stretch)
        knots.append(np.c_[x, y])
        for end, inner, rims_m, way in ((0, 1, begins_m, -1), (-1, -2, ends_m, 1)):
            beyond_m = way * (rims_m - x[end])
            beyond_m = np.min(beyond_m[beyond_m > 0], initial=np.inf)
            others_m = way * (at_m - x[end])
            if beyond_m < np.min(others_m[others_m > run.step_m], initial=np.inf):
                slope = (y[end] - y[inner]) / (x[end] - x[inner]) if len(x) > 1 else 0.0
                step_m = way * min(beyond_m, 2 * WINDOW_M)
                knots.append(np.array([[x[end] + step_m, y[end] + slope * step_m]]))
    joined = np.concatenate(knots)
    x, y = joined[np.argsort(joined[:, 0])].T
    return np.ascontiguousarray(x), np.ascontiguousarray(y)


def _mirrored(
    names: list[str], ours: Floats, theirs: Floats, here: Ints, there: Ints, size: int
) -> bool:
    """Whether left level less right level has the opposite sign in the two."""
    if not set(_PAIRS[0]) <= set(names):
        return False
    left, right = map(names.index, _PAIRS[0])
    some = slice(None, None, 1 + len(here) // 200)
    a, b = (
        (rows[left, at] - rows[right, at]).ravel()
        for rows, at in (
            (ours, here[some, None] + np.arange(size)),
            (theirs, there[some, None] + np.arange(size)),
        )
    )
    return bool(a @ b < -0.3 * np.linalg.norm(a) * np.linalg.norm(b))
