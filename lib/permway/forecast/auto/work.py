"""The chance of work before a date, and the median that allows for it.

    F(z) = (1 - p) N(z; centre, spread) + p N(z; after work, scatter)

p is a logistic regression on the inputs and the logarithm of the horizon, and the level after work
is a ridge regression. Both learn from the work that was recorded or detected in the panel.
"""

import numpy as np
from scipy.special import expit, ndtr, ndtri
from sklearn.linear_model import LogisticRegression, Ridge

from permway.arrays import Bools, Floats, divide, robust_sd

FEWEST_CASES = 30
ODDS_PENALTY, LEVEL_PENALTY = 200.0, 50.0
HORIZON_FREEDOM = 30.0  # stretching an input frees its coefficient from the penalty
HALVINGS = 16


class Upkeep:
    """`x` holds standardised inputs, `h` horizons, and `change` the change in z over each.

    Many pairs of readings span the same work. `cases` counts each once, and sets the penalties.
    """

    def __init__(self, x: Floats, h: Floats, worked: Bools, change: Floats, cases: int) -> None:
        repeats = worked.sum() / cases
        self._odds = LogisticRegression(C=1 / (ODDS_PENALTY * repeats), solver="newton-cholesky")
        self._odds.fit(_with_horizon(x, h), worked)
        self._after = Ridge(LEVEL_PENALTY * repeats).fit(x[worked], change[worked])
        self._scatter = max(robust_sd(change[worked] - self._after.predict(x[worked])), 0.1)

    @staticmethod
    def learnable(worked: Bools) -> bool:
        return bool(min(worked.sum(), (~worked).sum()) >= FEWEST_CASES)

    def chance(self, x: Floats, h: Floats) -> Floats:
        return expit(_with_horizon(x, h) @ self._odds.coef_[0] + self._odds.intercept_)

    def median(self, x: Floats, chance: Floats, growth: Floats, spread: Floats) -> Floats:
        """The median change in z, where `growth` is that without work."""
        after = np.minimum(x @ self._after.coef_ + self._after.intercept_, growth)
        return mixture_median(chance, growth, spread, after, self._scatter)


def mixture_median(p: Floats, high: Floats, high_sd: Floats, low: Floats, low_sd: float) -> Floats:
    """The median of a normal law about `high` that has chance `p` of being one about `low`."""
    middle, reach = (high + low) / 2, (high - low) / 4
    for _ in range(HALVINGS):
        below = (1 - p) * ndtr((middle - high) / high_sd) + p * ndtr((middle - low) / low_sd)
        middle, reach = middle + np.where(below < 0.5, reach, -reach), reach / 2
    return middle


def least_quantiles(undisturbed: Floats, chance: Floats, levels: Floats) -> Floats:
    """Lower bounds on upper quantiles, because the work may not come however likely it is.

    `undisturbed` has the median without work, and then a column for each level. Level q with work
    is no lower than level (q - p) / (1 - p) without, which a half-normal law reaches from q.
    """
    p, median = chance[:, None], undisturbed[:, :1]
    left = divide(levels - p, 1 - p, 0.0)
    share = divide(ndtri(np.maximum(left, 0.5)), ndtri(levels), 0.0)
    return np.where(left > 0.5, median + share * (undisturbed[:, 1:] - median), -np.inf)


def _with_horizon(x: Floats, h: Floats) -> Floats:
    return np.column_stack([x, HORIZON_FREEDOM * np.log(np.maximum(h, 1e-6))])
