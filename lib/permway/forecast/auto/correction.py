"""Two learners of what the filter gets wrong, weighted by a backtest inside the training period.

Both aim at the median: a ridge regression and gradient-boosted trees, each under absolute loss.
They are first fitted on the earlier pairs of readings and tried on the later ones. That sets their
weights and gives errors for the intervals. Then they are fitted again on all pairs.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from permway.arrays import Bools, Floats

FEWEST_FOR_REGRESSION, FEWEST_FOR_TREES = 100, 1000
MOST_FOR_REGRESSION = 15_000
PRIOR_SHARE, PRIOR_RANGE = 0.08, (100, 2000)
"""The ridge penalty, as rows that say "no correction": their share of all rows, and its limits."""
REWEIGHTINGS = 4
BLOCK_ROWS = 512
"""So many rows stay in the processor's cache."""
THINNING = 2
"""The trees see one pair in this many: pairs from one reading say much the same."""
PAIRS_PER_FACT = 10.0
"""Pairs share readings, runs and work sites, so this many count as one in the backtest."""
DOUBT = 2.0
"""The log odds against a whole correction, before the backtest has spoken."""
_SHARES = np.linspace(0, 1, 6)
WEIGHTS = np.array([(a, b) for a in _SHARES for b in _SHARES if a + b < 1.3])


@dataclass(frozen=True)
class Examples:
    x: Floats
    """Standardised inputs. The last is the horizon."""
    error: Floats
    worth: Floats
    """The weight of each row: what a unit of its error costs."""

    def __getitem__(self, rows: Bools) -> "Examples":
        return Examples(self.x[rows], self.error[rows], self.worth[rows])


class Learners:
    """A learner that is switched off, or has too few rows, corrects nothing."""

    def __init__(self, rows: Examples, regression: bool, trees: int, seed: int) -> None:
        self._line, self._trees = None, None
        if regression and len(rows.x) >= FEWEST_FOR_REGRESSION:
            prior_rows = np.clip(PRIOR_SHARE * len(rows.x), *PRIOR_RANGE)
            thin = 1 + len(rows.x) // MOST_FOR_REGRESSION
            x, error, worth = (each[::thin] for each in (rows.x, rows.error, rows.worth))
            self._line = median_ridge(_design(x), error, worth, prior_rows / thin)
        if trees and len(rows.x) >= FEWEST_FOR_TREES:
            # Drawing rows by worth weights them, and spares the trees a slow weighted median.
            turns = np.cumsum(rows.worth / rows.worth.mean())
            drawn = np.searchsorted(turns, np.arange(0.5, len(turns) - 1, THINNING))
            # The order changes no tree, but like rows one after another are slow to count.
            drawn = np.random.default_rng(0).permutation(drawn)
            x = _binned(rows.x[drawn])
            self._trees = HistGradientBoostingRegressor(
                loss="absolute_error",
                learning_rate=min(5 / trees, 0.3),
                max_iter=trees,
                max_leaf_nodes=12,
                min_samples_leaf=60,
                max_features=0.3,
                max_bins=int(np.clip(np.ptp(x) + 1, 2, 255)),
                early_stopping=False,
                random_state=seed,
            )
            self._trees.fit(x, rows.error[drawn])

    def predict(self, x: Floats) -> Floats:
        """A column for the regression and one for the trees."""
        out = np.zeros((len(x), 2))
        if self._line is not None:
            plain, by_horizon = np.split(self._line[1:], [x.shape[1]])
            out[:, 0] = self._line[0] + x @ plain + x[:, :-1] @ by_horizon * x[:, -1]
        if self._trees is not None and len(x):
            out[:, 1] = self._trees.predict(_binned(x))
        return out


class Correction:
    def __init__(
        self, rows: Examples, early: Bools, late: Bools, regression: bool, trees: int, seed: int
    ) -> None:
        # Half as many trees, each with a longer step, tell the backtest as much.
        self._early = Learners(rows[early], regression, (trees + 1) // 2, seed)
        tried = self._early.predict(rows.x[late])
        self.weights = backtest_weights(tried, rows.error[late], rows.worth[late])
        self._learners = Learners(rows, self.weights[0] > 0, trees if self.weights[1] else 0, seed)

    def predict(self, x: Floats) -> Floats:
        return self._learners.predict(x) @ self.weights

    def trial(self, x: Floats) -> Floats:
        """The correction by the learners that saw only the early rows."""
        return self._early.predict(x) @ self.weights


def backtest_weights(tried: Floats, error: Floats, worth: Floats) -> Floats:
    """The posterior mean of `WEIGHTS` under Laplace errors; zero for a learner never tried."""
    if not len(error):
        return np.zeros(2)
    loss = np.log(worth @ np.abs(error[:, None] - tried @ WEIGHTS.T) + 1e-12)
    belief = np.exp(-(loss - loss.min()) * len(error) / PAIRS_PER_FACT - DOUBT * WEIGHTS.sum(1))
    return belief @ WEIGHTS / belief.sum() * tried.any(axis=0)


def median_ridge(x: Floats, y: Floats, worth: Floats, prior_rows: float) -> Floats:
    """Coefficients of least absolute error under a ridge penalty, by reweighted least squares."""
    found, floor = np.zeros(x.shape[1]), 0.2 * float(np.median(np.abs(y))) + 1e-9
    for _ in range(REWEIGHTINGS):
        weight = worth / np.maximum(np.abs(y - x @ found), floor)
        gram, moments = prior_rows * weight.mean() * np.eye(len(found)), np.zeros(len(found))
        for first in range(0, len(x), BLOCK_ROWS):
            rows = slice(first, first + BLOCK_ROWS)
            root = np.sqrt(weight[rows])
            rooted = x[rows] * root[:, None]
            gram += rooted.T @ rooted
            moments += (root * y[rows]) @ rooted
        found = np.linalg.solve(gram, moments)
    return found


def _binned(x: Floats) -> Floats:
    """With so few distinct values the trees need not search for bins of their own."""
    scaled = 4 * x
    return np.rint(scaled, out=scaled)


def _design(x: Floats) -> Floats:
    """Each input's effect may change with the horizon."""
    return np.hstack([np.ones((len(x), 1)), x, x[:, :-1] * x[:, -1:]])
