"""A run's channels in millimetres, less the marks that cars write for "not measured"."""

from collections.abc import Mapping

import numpy as np

from permway.arrays import Bools, Floats, Ints
from permway.doubtful import looks_like_a_mark
from permway.errors import InputError
from permway.geometry.channels import Column
from permway.geometry.run import GAUGES_MM, STANDARD_GAUGE_MM
from permway.io.headings import MILLIMETRES

CLEARLY_MM = 0.5
"""A channel that moves this much in 3 m is not in inches: that would be 13 mm all along."""
MOST_MM = 900.0
"""Further than this from a channel's median is a mark such as -9999, not track."""
STEP_MM = 20.0
"""No rail steps by this much from one sample to the next."""
FROZEN_M, FROZEN_TIMES = 25.0, 15
"""A sensor is frozen if it holds one value so far, and so many times as far as it usually does."""


def settle_units(
    columns: Mapping[str, Column], values: Mapping[str, Floats], given: str | None, notes: list[str]
) -> dict[str, str]:
    """Each channel's unit. One that is not stated must be given, or be plain from the file."""
    units = {name: columns[name].unit or given for name in values}
    bare = [name for name, unit in units.items() if unit is None]
    stated = {unit for unit in units.values() if unit}
    shown = _gauge_unit(values["gauge"]) if "gauge" in values else None
    if bare:
        if len(stated) == 1:
            unit, why = stated.pop(), "like the other channels"
        elif shown in ("mm", "in") and not stated:
            unit, why = shown, "by the size of the gauge"
        elif not stated and any(columns[name].american for name in bare):
            unit, why = "in", "as is usual under US headings"
            if _movement(values) > CLEARLY_MM:
                raise InputError("US headings, but values too large for inches; give --units")
        elif not stated and _movement(values) > CLEARLY_MM:
            unit, why = "mm", "being too large for inches"
        else:
            heading = columns[bare[0]].heading
            raise InputError(f"column '{heading}' has no unit; give --units mm or --units in")
        word = "inches" if unit == "in" else unit
        notes.append(f"channels without a unit are read in {word}, {why}; --units overrules")
        units |= dict.fromkeys(bare, unit)
    for name, each in units.items():
        if each not in MILLIMETRES:
            raise InputError(f"column '{columns[name].heading}': '{each}' is not mm, cm, m or in")
    if shown and shown != units["gauge"]:
        raise InputError(
            f"column '{columns['gauge'].heading}' is about {_median(values['gauge']):.4g}, "
            f"which is not a gauge in {units['gauge']}; correct its heading's unit or --units"
        )
    return {name: str(unit) for name, unit in units.items()}


def nominal_gauge(gauge_mm: Floats) -> tuple[float, float]:
    """The nominal gauge, and what to take off a channel to leave the deviation from it."""
    usual = _median(gauge_mm)
    if not usual > 500:
        return STANDARD_GAUGE_MM, 0.0
    nominal = min(GAUGES_MM, key=lambda gauge: abs(gauge - usual))
    return nominal, nominal


def unmeasured(values: Floats, unit_mm: float, step_m: float, may_be_flat: bool) -> Bools:
    """The samples, in order along the track, that are a mark or come from a frozen sensor.

    A mark is impossibly large, or is a value that the channel steps into and out of. A single such
    sample must also look like a mark, since anything else may be a true peak.
    """
    usual, most = _median(values), MOST_MM / unit_mm
    bad = (values < usual - most) | (values > usual + most)
    steps = np.diff(values)
    np.abs(steps, out=steps)
    if not may_be_flat and _may_hold_far(steps == 0, step_m):
        firsts, samples = _stretches(steps == 0)
        long = samples * step_m >= FROZEN_M
        # A channel in whole millimetres holds its value for some way on good track.
        short = samples[~long & np.isfinite(values[firsts])]
        long &= samples >= FROZEN_TIMES * (short.mean() if len(short) else 0)
        bad |= np.repeat(long, samples)
    # The end of the run, or a gap, counts as a step.
    firsts, samples = _stretches(steps <= STEP_MM / unit_mm)
    level = values[firsts]
    held = (samples > 1) & (np.abs(level - usual) > 4 * STEP_MM / unit_mm) & (not may_be_flat)
    marked = looks_like_a_mark(level) | (held & (steps[firsts[1:] - 1] > 0).any())
    if marked.any():
        marked &= np.maximum.reduceat(values, firsts) == np.minimum.reduceat(values, firsts)
        bad |= np.repeat(marked, samples)
    return bad


def _may_hold_far(still: Bools, step_m: float) -> bool:
    """A quick test: a value that is held for `FROZEN_M` fills a block of a third of that."""
    size = max(int(FROZEN_M / step_m / 3), 1)
    return bool(still[: len(still) // size * size].reshape(-1, size).all(axis=1).any())


def _stretches(joined: Bools) -> tuple[Ints, Ints]:
    """The first sample and the length of each stretch, given which samples join on to the next."""
    firsts = np.r_[0, np.flatnonzero(~joined) + 1]
    return firsts, np.diff(firsts, append=len(joined) + 1)


def _median(values: Floats) -> float:
    some = values[:: 1 + len(values) // 20_000]
    some = some[np.isfinite(some) & (some != 0) & ~looks_like_a_mark(some)]
    return float(np.median(some)) if len(some) else 0.0


def _gauge_unit(gauge: Floats) -> str | None:
    """A whole gauge shows its unit. A deviation from the nominal does not."""
    usual = _median(gauge)
    return "mm" if 590 < usual < 1720 else "in" if 35 < usual < 68 else None


def _movement(values: Mapping[str, Floats]) -> float:
    """The usual change over a dozen samples, in the liveliest channel."""
    return max(_median(np.abs(z[12:] - z[:-12])) for z in values.values())
