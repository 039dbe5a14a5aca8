"""Scores of forecasts, and the bootstrap that says how far to trust them."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from permway.arrays import Floats, Ints, divide
from permway.evaluate.rolling import LEVELS, QUANTILES
from permway.panel import Panel

RESAMPLES = 1000
BLOCK_SECTIONS = 10


def pinball(actual: Floats, quantile: Floats, level: float) -> Floats:
    """The loss whose mean is least for the true quantile at `level`."""
    return np.maximum(level * (actual - quantile), (level - 1) * (actual - quantile))


def crps(actual: Floats, quantiles: Floats) -> Floats:
    """The continuous ranked probability score of each forecast, in the unit of the readings.

    It is twice the pinball loss, averaged over all levels. `quantiles` has a column for each of
    5%, 15% and so on to 95%, which stand for them. For a forecast without spread it is the
    absolute error.
    """
    losses = [pinball(actual, q, level) for q, level in zip(quantiles.T, LEVELS, strict=True)]
    return 2 * np.mean(losses, axis=0)


def mean_relative_error(actual: Floats, forecast: Floats) -> float:
    """The papers' MRE: the mean of |error| / actual. It has no value where the actual is zero."""
    return float(pd.Series(divide(np.abs(actual - forecast), actual)).mean())


def r_squared(actual: Floats, forecast: Floats) -> float:
    """One less the squared error over the variance, pooled over sections as in the papers."""
    return 1 - float(divide(np.mean((actual - forecast) ** 2), float(np.var(actual))))


def mae_ratio(rows: pd.DataFrame) -> float:
    """The error of the `median` over that of the `last_value`."""
    actual = rows["actual"].to_numpy()
    errors = (np.abs(actual - rows[name].to_numpy()).sum() for name in ("median", "last_value"))
    return float(divide(*errors))


def blocks(panel: Panel) -> Ints:
    """For each section, its block of neighbours: up to ten in a row on one track.

    A short panel gets smaller blocks, so that there are still ten or more to resample.
    """
    if "start_m" not in panel.sections:
        return np.arange(panel.n_sections)
    size = int(np.clip(panel.n_sections // 10, 1, BLOCK_SECTIONS))
    along = np.arange(panel.n_sections) - np.searchsorted(panel.track, panel.track)
    return np.cumsum(along % size == 0) - 1


def resampled_totals(losses: Floats, block: Ints, time: Floats, seed: int = 0) -> Floats:
    """For each row of `losses`, its sum over the targets, and then over each resample of them.

    Neighbours share work and a run shares a bias, so targets are not independent. Blocks of
    sections and run dates are each resampled, and a target counts as often as its block was drawn
    times as often as its date was. The same targets get the same draws, whatever the method.
    """
    rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (block, time))
    by_block, by_date = _draws((rows.max() + 1, columns.max() + 1), seed)
    cells = (coo_array((loss, (rows, columns))) for loss in losses)
    return np.array([((by_block @ each) * by_date).sum(axis=1) for each in cells])


@lru_cache(maxsize=2)
def _draws(counts: tuple[int, int], seed: int) -> list[Floats]:
    """How often each block, and each date, is drawn. The first row takes each once."""
    rng = np.random.default_rng(seed)
    drawn = [rng.multinomial(n, np.full(n, 1 / n), RESAMPLES) for n in counts]
    return [np.vstack([np.ones(each.shape[1]), each]) for each in drawn]


def percentile_interval(resampled: Floats) -> tuple[float, float]:
    """The middle 95% of a figure's resamples. The first entry, the figure itself, is left out."""
    low, high = pd.Series(resampled[1:]).quantile([0.025, 0.975])
    return low, high


def score(rows: pd.DataFrame) -> tuple[dict[str, float], dict[str, Floats]]:
    """Every score of one method, from its predictions joined to their targets and `block`.

    With them come the `resampled_totals` of the losses behind `mae`, `mre` and `crps`.
    """
    actual, median, low, high = (
        rows[name].to_numpy() for name in ("actual", "median", "q05", "q95")
    )
    error, baseline = np.abs(actual - median), np.abs(actual - rows["last_value"].to_numpy())
    losses = {
        "mae": error,
        "mre": divide(error, actual, 0.0),
        "crps": crps(actual, rows.reindex(columns=QUANTILES).to_numpy()),
    }
    *totals, baseline_totals = resampled_totals(
        np.array([*losses.values(), baseline]), rows["block"].to_numpy(), rows["time"].to_numpy()
    )
    least, most = percentile_interval(divide(totals[0], baseline_totals))
    pinballs = [pinball(actual, q, p) for q, p in ((low, 0.05), (median, 0.5), (high, 0.95))]
    has_intervals = np.isfinite(low).all() and np.isfinite(high).all()
    scores = {
        "mae": float(error.mean()),
        "mae_ratio": mae_ratio(rows),
        "coverage90": float(np.mean((low <= actual) & (actual <= high)))
        if has_intervals
        else np.nan,
        "fallback_share": float(rows["fallback"].mean()),
        "ratio_low": least,
        "ratio_high": most,
        "mre": mean_relative_error(actual, median),
        "r2": r_squared(actual, median),
        "pinball": float(np.mean(pinballs)),
        "targets": len(rows),
        "crps": float(np.mean(losses["crps"])),
    }
    return scores, dict(zip(losses, totals, strict=True))
