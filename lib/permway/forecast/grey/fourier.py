"""FGM: a Fourier series on the residuals of GM(1,1) (review, section 3.4 [130]).

With T residuals, numbered k = 1 ... T, and H harmonics,

    r(k) = c + sum over h = 1 ... H of A(h) cos(2 pi h k / T) + B(h) sin(2 pi h k / T).

The terms are orthogonal over k, so least squares is the discrete Fourier transform. The series
counts readings: a date ahead becomes a number of mean intervals.
"""

import numpy as np

from permway.arrays import Floats, divide
from permway.errors import InputError
from permway.forecast.grey.gm11 import GM11Unequal
from permway.forecast.grey.hybrid import Hybrid, ResidualLearner, steps_ahead
from permway.forecast.grey.series import of_one_length
from permway.forecast.targets import Targets
from permway.panel import Panel


class FourierResidual(ResidualLearner):
    """Takes T // 2 - 1 harmonics, nearly all that there are, or at most `harmonics`."""

    def __init__(self, harmonics: int | None = None) -> None:
        if harmonics is not None and harmonics < 0:
            raise InputError("the number of harmonics must not be negative")
        self.harmonics = harmonics

    def fit(self, history: Panel, residual: Floats, seed: int) -> None:
        self._history, counts = history, history.counts - 1
        most = np.maximum(counts // 2 - 1, 0)
        if self.harmonics is not None:
            most = np.minimum(most, self.harmonics)
        self._terms = np.zeros((most.max() + 1, history.n_sections), complex)
        self._fitted = np.zeros(len(residual))
        for sections, rows in of_one_length(counts, history.first + 1):
            # The series repeats, so k = T is the transform's k = 0.
            rows, kept = np.roll(rows, 1, axis=1), most[sections[0]] + 1
            terms = np.fft.rfft(np.nan_to_num(residual[rows]), norm="forward")[:, :kept]
            self._terms[:kept, sections] = terms.T
            self._fitted[rows] = np.fft.irfft(terms, rows.shape[1], norm="forward")
        self._terms[1:] *= 2
        self._fitted[history.first] = self._fitted[history.last]

    def predict(self, targets: Targets) -> Floats:
        section = targets.section
        turns = divide(steps_ahead(self._history, targets), self._history.counts[section] - 1, 0.0)
        phase, total = np.exp(2j * np.pi * turns), np.zeros(len(section), complex)
        term = np.empty_like(total)
        for terms in self._terms[::-1]:  # Horner's rule, in place, as a long history has many
            total *= phase
            total += terms.take(section, out=term, mode="clip")
        return total.real

    def fitted(self) -> Floats:
        return self._fitted


class FourierGM(Hybrid):
    """The unequal-interval GM(1,1), with a Fourier series of its residuals [130].

    Parameters
    ----------
    harmonics
        The most harmonics to fit. By default T residuals get T // 2 - 1, nearly all that there are.
    """

    def __init__(self, harmonics: int | None = None) -> None:
        super().__init__(GM11Unequal(), FourierResidual(harmonics))
