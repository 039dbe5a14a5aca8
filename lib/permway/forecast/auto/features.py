"""What was known of a section and its neighbours at a reading: the inputs of the learned parts.

No input names a date, so a model cannot learn the accidents of single runs by heart.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from permway.arrays import Floats, Ints, divide
from permway.clock import DAYS_PER_YEAR
from permway.compiled import compiled
from permway.forecast.auto.channels import channel_changes
from permway.forecast.auto.state import State

MEMORY = 60
"""A section's past is summed up from at most this many strides of readings."""
USUAL_COUNT = 40
"""A stride is one reading, or more where sections have more than this many: daily runs, say."""
OWN_RATE_PRIOR = 5.0
"""A section's own rate counts for half once it rests on this many strides."""
LARGEST_STEP = 8.0  # in typical steps; a larger one is no season
PAST = (
    "over_recent",
    "over_mean",
    "over_lowest",
    "under_highest",
    "since_work",
    "work_rate",
    "over_worked",
    "under_trigger",
    "quiet_rate",
    "recent_rate",
    "roughness",
    "last_step",
    "history",
    "over_smooth",
    "smooth_age",
    "step_before",
    "rebound",
)


def features(
    state: State, row: Ints, time: Floats, covariates: Mapping[str, Floats]
) -> pd.DataFrame:
    """A row of inputs for each forecast from the reading `row` to `time`. NaN is unknown."""
    panel, axis = state.panel, state.axis
    origin, index = np.unique(row, return_inverse=True)
    now = state.now(origin)
    own = {
        "level": now,
        "over_group": now - state.group_level[panel.section[origin]],
        "residual": state.z[origin] - now,
        "unrest": np.log(state.get("unrest", origin)),
        "doubt": np.log(state.get("variance", origin)),
        "rate_doubt": np.log(state.get("rate_variance", origin) + 1e-9),
        **{name: state.get(name, origin) for name in ("swing", "rate", "work_now")},
    }
    stride = max(float(np.median(panel.counts)) / USUAL_COUNT, 1.0)
    start = np.maximum(panel.first[panel.section[origin]], origin - int(MEMORY * stride))
    past = np.empty((len(origin), len(PAST)))
    _past(state.z, panel.time, state.filtered, origin, start, axis.interval, stride, past)
    own |= dict(zip(PAST, past.T, strict=True)) | _nearby(state, origin)
    own |= channel_changes(panel, state.channels, origin)
    h = state.intervals(row, time)
    columns = {
        "growth": state.growth(row, time),
        "fading": own["swing"][index] * np.expm1(-h / state.dynamics.swing_time),
    }
    if axis.seasonal:
        own_season = np.empty((len(origin), 2))
        _own_season(state.z, panel.time, state.filtered, origin, start, own_season)
        seasons = axis.seasons(panel.time[row], time)
        columns["own_season"] = (own_season[index] * seasons).sum(axis=1)
        columns["last_year"] = state.a_year_before(row, time)
    columns |= {**covariates, "horizon": h}
    table = np.empty((len(own) + len(columns), len(row)))
    np.round(list(own.values()), 5).take(index, axis=1, out=table[: len(own)], mode="clip")
    np.round(list(columns.values()), 5, out=table[len(own) :])
    return pd.DataFrame(table.T, columns=[*own, *columns], copy=False)


def _nearby(state: State, origin: Ints) -> dict[str, Floats]:
    """Means over the adjoining sections, and over two on each side."""
    near = state.beside[:, origin]
    if (state.beside < 0).all():
        return {}
    far = np.where(near >= 0, np.take_along_axis(state.beside, near, axis=1), -1)
    both = np.vstack([near, far])

    def mean(values: Floats, rows: Ints) -> Floats:
        return divide((values * (rows >= 0)).sum(axis=0), (rows >= 0).sum(axis=0))

    return {
        "near_level": mean(state.now(near), near) - state.now(origin),
        "near_residual": mean(state.z[near] - state.now(near), near),
        "near_swing": mean(state.get("swing", near), near),
        "near_work": mean(state.get("work_now", near), near),
        "near_rate": mean(state.get("rate", near), near),
        "level_up": mean(state.now(both[::2]), both[::2]),
        "level_down": mean(state.now(both[1::2]), both[1::2]),
        "wide_rate": mean(state.get("rate", both), both),
    }


@compiled(error_model="numpy")
def _past(
    z: Floats,
    time: Floats,
    filtered: Floats,
    origin: Ints,
    starts: Ints,
    interval: float,
    stride: float,
    out: Floats,
) -> None:
    """`PAST` at each origin. It reads no later reading, and no verdict on work that needed one."""
    prior = OWN_RATE_PRIOR * stride
    for n in range(len(origin)):
        start, row = starts[n], origin[n]
        now = filtered[row, 0] + filtered[row, 1]
        total = lowest = highest = z[start]
        recent, since, works, worked, trigger = z[start], 0.0, 0.0, np.nan, np.nan
        rise, quiet, new_rise, new_quiet, rough = 0.0, 0.0, 0.0, 0.0, 0.0
        smooth, age, count, before, echo = z[start], 0.0, 1.0, 0.0, 0.0
        for k in range(start + 1, row + 1):
            gap, step = (time[k] - time[k - 1]) / interval, z[k] - z[k - 1]
            total, lowest, highest = total + z[k], min(lowest, z[k]), max(highest, z[k])
            recent += 0.2 / stride * (z[k] - recent)
            new_rise, new_quiet = (1 - 0.25 / stride) * new_rise, (1 - 0.25 / stride) * new_quiet
            if filtered[k, 6 if k == row else 7] > 0.5:
                since, works, worked, trigger = 0.0, works + 1, z[k], z[k - 1]
                count = 0.0
            else:
                since, rough = since + gap, rough + abs(step)
                rise, quiet = rise + step, quiet + gap
                new_rise, new_quiet = new_rise + step, new_quiet + gap
            count = 1 + count * (1 - 0.4 / stride)
            smooth += (z[k] - smooth) / count
            age = (age + gap) * (1 - 1 / count)
            echo += np.sign(step * before)
            before = step
        span = (time[row] - time[start]) / interval
        out[n, 0], out[n, 1] = now - recent, now - total / (row + 1 - start)
        out[n, 2], out[n, 3] = now - lowest, highest - now
        # The constants in the divisors draw a short history towards zero.
        out[n, 4], out[n, 5] = (
            1 / (1 + since / 3 / stride) if works else 0.0,
            works / (span + 10 * stride),
        )
        out[n, 6], out[n, 7] = now - worked, trigger - now
        out[n, 8], out[n, 9] = rise / (quiet + prior), new_rise / (new_quiet + stride)
        out[n, 10] = np.log((rough + 3) / (row - start - works + 3))
        out[n, 11] = z[row] - z[max(row - 1, start)]
        out[n, 12], out[n, 13], out[n, 14] = quiet / (quiet + prior), now - smooth, age
        out[n, 15] = z[max(row - 1, start)] - z[max(row - 2, start)]
        out[n, 16] = out[n, 11] * echo / (row - start + 10)


@compiled(error_model="numpy")
def _own_season(
    z: Floats, time: Floats, filtered: Floats, origin: Ints, starts: Ints, out: Floats
) -> None:
    """How each section's steps without work have followed the year's cosine and sine."""
    for n in range(len(origin)):
        start, row = starts[n], origin[n]
        cosine = sine = 0.0
        for k in range(start + 1, row + 1):
            if filtered[k, 6 if k == row else 7] <= 0.5:
                step = min(max(z[k] - z[k - 1], -LARGEST_STEP), LARGEST_STEP) - filtered[row, 2]
                phase = 2 * np.pi * ((time[k] + time[k - 1]) / 2 % DAYS_PER_YEAR) / DAYS_PER_YEAR
                cosine += step * np.cos(phase)
                sine += step * np.sin(phase)
        out[n, 0], out[n, 1] = cosine / (row - start + 10), sine / (row - start + 10)
