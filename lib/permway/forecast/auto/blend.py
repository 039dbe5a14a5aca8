"""Unlike forecasts of one section, averaged with weights learned from the panel's own past.

    z forecast = sum over members of w(h) (level + growth),    w >= 0,    sum w = 1

The weights are those of least absolute error, drawn towards `PRIOR`. One set serves the shortest
horizon and one the longest, and w(h) moves from the first to the second.
"""

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from permway.arrays import Floats, Ints

PRIOR = {
    "filter": 0.3,
    "damped_filter": 0.2,
    "last_value": 0.1,
    "pooled_drift": 0.15,
    "smoothing": 0.15,
    "own_rate": 0.1,
    "own_level": 0.0,
    "group_level": 0.0,
}
"""The members, and their weights before any evidence."""
PRIOR_PAIRS = 30.0
"""The prior counts as this many pairs, on which the members differ by a typical error."""
MOST_PAIRS, REWEIGHTINGS = 12_000, 8


class Blend:
    """`facts` holds the `features` of each pair, and `change` its change in z from `level`.

    It learns from the pairs in `quiet`, which span no work.
    """

    def __init__(self, facts: pd.DataFrame, change: Floats, worth: Floats, quiet: Ints) -> None:
        some = quiet[:: 1 + len(quiet) // MOST_PAIRS]
        facts, change, worth = facts.iloc[some], change[some], worth[some]
        h = facts["horizon"].to_numpy()
        self._middle = float(np.median(h))
        rates = (change - facts["residual"].to_numpy()) / h
        self.drift = float(np.quantile(rates, 0.5, weights=worth * h, method="inverted_cdf"))
        """The one rate for all sections that has the least absolute error."""
        level, growth = self.members(facts)
        errors, far = level + growth - change[:, None], self._far(h)
        self.weights = simplex_weights(np.hstack([errors * (1 - far), errors * far]), worth)
        """A row for the shortest horizon and one for the longest; a column for each of `PRIOR`."""

    def members(self, facts: pd.DataFrame) -> tuple[Floats, Floats]:
        """Where each member puts the section, from the filter's `level`, and the growth it adds."""
        f = dict(zip(facts.columns, facts.to_numpy().T, strict=True))
        h, last, none = f["horizon"], f["residual"], np.zeros(len(facts))
        own = f["quiet_rate"] + self.drift * (1 - f["history"])
        members = {
            "filter": (f["fading"], f["growth"]),
            # Rates far above a typical step in each interval are cut back.
            "damped_filter": (f["fading"], h * np.arcsinh(f["growth"] / np.maximum(h, 1e-9))),
            "last_value": (last, none),
            "pooled_drift": (last, self.drift * h),
            "smoothing": (self.drift * f["smooth_age"] - f["over_smooth"], self.drift * h),
            "own_rate": (last, own * h),
            "own_level": (-f["over_mean"], none),
            "group_level": (-f["over_group"], none),
        }
        level, growth = zip(*(members[name] for name in PRIOR), strict=True)
        return np.column_stack(level), np.column_stack(growth)

    def predict(self, facts: pd.DataFrame) -> tuple[Floats, Floats]:
        """The change in z, and the part of it that is growth."""
        far = self._far(facts["horizon"].to_numpy())
        weights = (1 - far) * self.weights[0] + far * self.weights[1]
        level, growth = ((weights * part).sum(axis=1) for part in self.members(facts))
        return level + growth, growth

    def _far(self, h: Floats) -> Floats:
        return (h / (h + self._middle))[:, None]


def simplex_weights(errors: Floats, worth: Floats) -> Floats:
    """Two rows of weights, each summing to 1, by reweighted non-negative least squares."""
    prior = np.tile(list(PRIOR.values()), 2)
    found, sums = prior, np.kron(np.eye(2), np.ones(len(PRIOR)))
    for _ in range(REWEIGHTINGS):
        missed = np.abs(errors @ found)
        weight = worth / np.maximum(missed, 0.2 * np.median(missed) + 1e-6)
        typical = weight @ missed**2 / len(missed) + 1e-12
        penalty = PRIOR_PAIRS * np.eye(len(prior))
        gram = (errors.T * weight) @ errors / typical + penalty
        firm = 1e4 * np.trace(gram)
        root = np.linalg.cholesky(gram + firm * sums.T @ sums)
        found = nnls(root.T, np.linalg.solve(root, penalty @ prior + firm))[0]
    found = found.reshape(2, -1)
    return (found / found.sum(axis=1, keepdims=True)).round(5)
