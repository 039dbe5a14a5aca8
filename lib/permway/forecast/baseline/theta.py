"""The Theta method, in Hyndman and Billah's form, for all sections at once.

    x(n + h) = level + b / 2 (h - 1 + (1 - (1 - alpha)^n) / alpha)

The level is smoothed from the first reading on, with the alpha of least squared error one step
ahead. b is the least-squares slope a step. statsmodels' `ThetaModel` fits the same to one series.
"""

import numpy as np

from permway.arrays import Floats, group_line
from permway.forecast.base import Forecaster
from permway.forecast.targets import Targets
from permway.panel import Panel

LEAST_ALPHA = 1e-4
GRID_POINTS, ZOOMS = 21, 4
"""Each grid is a tenth as wide as the last, so alpha is found to four places."""


class Theta(Forecaster):
    """Simple exponential smoothing, plus half the slope of a straight line through the readings.

    Each section is fitted alone, since its last work. The method knows only even steps, so a step
    is the section's mean time between readings.

    Attributes
    ----------
    alpha, level, slope : numpy.ndarray
        For each section.
    """

    min_readings = 3
    calibration_cuts = (0.7,)

    def _fit(self, history: Panel) -> None:
        every = np.arange(history.n_sections)
        self.alpha = np.full(len(every), 0.5)
        for zoom in range(ZOOMS):
            grid = self.alpha[:, None] + np.linspace(-0.5, 0.5, GRID_POINTS) / 10**zoom
            grid = grid.clip(LEAST_ALPHA, 1 - LEAST_ALPHA)
            levels, squares = _smoothed(history, grid)
            best = squares.argmin(axis=1)
            self.alpha, self.level = grid[every, best], levels[every, best]
        steps = history.position.astype(float)
        self.slope = group_line(history.section, steps, history.value, len(every))[1]
        span = history.time[history.last] - history.time[history.first]
        self.step = np.where(span > 0, span / np.maximum(history.counts - 1, 1), np.inf)

    def _median(self, targets: Targets) -> Floats:
        at = targets.section
        lag = (1 - (1 - self.alpha) ** self.history.counts) / self.alpha
        return self.level[at] + self.slope[at] / 2 * (targets.ahead / self.step[at] - 1 + lag[at])


def _smoothed(history: Panel, alpha: Floats) -> tuple[Floats, Floats]:
    """The last level and the sum of squared errors, with a row of alphas for each section."""
    longest_first = np.argsort(-history.counts, kind="stable")
    first, alpha = history.first[longest_first], alpha[longest_first]
    level = history.value[first, None].repeat(alpha.shape[1], axis=1)
    squares = np.zeros_like(level)
    for position, count in enumerate(np.bincount(history.position)):
        error = history.value[first[:count] + position, None] - level[:count]
        squares[:count] += error**2
        level[:count] += alpha[:count] * error
    back = np.argsort(longest_first)
    return level[back], squares[back]
