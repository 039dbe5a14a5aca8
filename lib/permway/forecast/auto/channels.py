"""Other channels of the same section, such as alignment or twist, as evidence about this one.

A rise that the other channels share is seldom an error of the car, and one may lead another.
"""

from collections.abc import Collection

import numpy as np
from scipy.stats import rankdata

from permway.arrays import Floats, Ints, divide
from permway.forecast.pooled import finite_numbers
from permway.panel import Panel

MOST_CHANNELS, TRIAL_READINGS, FEWEST_STEPS = 3, 5000, 30
CLEAR_LINK = 4.0  # in standard errors of a correlation
LOOK_BACK = 4


def linked_channels(panel: Panel, z: Floats, skip: Collection[str]) -> list[Floats]:
    """The columns whose steps go most with the steps of z, at the same run or at the next.

    Each is on a scale that is near its logarithm, whatever its unit and origin.
    """
    rows = np.flatnonzero((panel.position > 0) & (np.roll(panel.position, -1) > 0))
    rows = rows[:: 1 + len(rows) // TRIAL_READINGS]
    own = np.array([z[rows] - z[rows - 1], z[rows + 1] - z[rows]])
    own_ranks, links = _ranks(own), {}
    for name in panel.columns.select_dtypes("number").columns.difference(list(skip)):
        values = finite_numbers(panel.column(name))
        step = values[rows] - values[rows - 1]
        known = np.isfinite(step)
        # A measurement both rises and falls; an age or a count does not.
        if min((step > 0).sum(), (step < 0).sum()) >= FEWEST_STEPS:
            ranks = own_ranks if known.all() else _ranks(own[:, known])
            link = np.abs(ranks @ _ranks(step[known])).max()
            # A copy of the values is no second witness.
            if CLEAR_LINK / np.sqrt(known.sum()) < link < 0.97:
                links[name] = link
    chosen = sorted(links, key=links.__getitem__, reverse=True)[:MOST_CHANNELS]
    return [_scaled(finite_numbers(panel.column(name))) for name in chosen]


def _ranks(values: Floats) -> Floats:
    """Centred and of unit length, so that the product of two is their rank correlation."""
    ranks = rankdata(values, axis=-1) - (values.shape[-1] + 1) / 2
    return divide(ranks, np.linalg.norm(ranks, axis=-1, keepdims=True), 0.0)


def _scaled(values: Floats) -> Floats:
    low, middle, high = np.nanquantile(values, [0.02, 0.5, 0.98])
    size = middle - low or high - low or 1.0
    return np.arcsinh(1 + (values - low) / size).astype(np.float32)


def channel_changes(panel: Panel, channels: list[Floats], row: Ints) -> dict[str, Floats]:
    """Each channel's latest step, and its rise over the mean of the few readings before."""
    back = np.minimum(np.arange(1, LOOK_BACK + 1)[:, None], panel.position[row])
    changes = {}
    for number, values in enumerate(channels):
        rises = (values[row] - values[row - back]).astype(float)
        changes[f"channel{number}_step"] = rises[0]
        changes[f"channel{number}_rise"] = rises[1:].mean(axis=0)
    return changes
