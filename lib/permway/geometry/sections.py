"""Statistics of each section, on a grid of chainage that is the same for every run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from permway.arrays import Floats, Ints
from permway.compiled import compiled
from permway.errors import InputError
from permway.geometry.run import Run

SECTION_M = 200.0
LEAST_SHARE = 0.8
"""A section with a smaller share of its samples gets no mean or SD."""


@dataclass(frozen=True, eq=False)
class Grid:
    """The sections that a run touches. Section k starts at chainage k times the length."""

    number: Ints
    length_m: float
    first: Ints
    """Each section's first sample."""
    fewest: float
    """The samples that a section needs."""

    @classmethod
    def of(cls, run: Run, length_m: float = SECTION_M, least_share: float = LEAST_SHARE) -> "Grid":
        if not 2 * run.step_m <= length_m < np.inf:
            raise InputError(f"a section must hold two samples, which are {run.step_m:g} m apart")
        if not 0 < least_share <= 1:
            raise InputError("the least share of samples must be above 0 and at most 1")
        # A sample on a boundary belongs to the later section, however its chainage was rounded.
        start_m = run.start_m + 1e-6 * run.step_m
        end_m = start_m + (len(run) - 1) * run.step_m
        number = np.arange(int(start_m // length_m), int(end_m // length_m) + 1)
        first = np.ceil((number * length_m - start_m) / run.step_m).clip(0).astype(int)
        fewest = max(2, least_share * int(length_m / run.step_m + 1e-6))
        return cls(number, length_m, first, fewest)

    @property
    def start_m(self) -> Floats:
        return self.number * float(self.length_m)

    def mean(self, values: Floats) -> Floats:
        return self._moments(values)[0]

    def sd(self, values: Floats) -> Floats:
        """The root mean square about the section's own mean."""
        return self._moments(values)[1]

    def peak(self, values: Floats) -> Floats:
        """The largest distance from zero, however few the samples: a measured peak is a fact."""
        return np.fmax.reduceat(np.abs(values), self.first)

    def _moments(self, values: Floats) -> tuple[Floats, Floats]:
        edges = np.append(self.first, len(values))
        kind = np.float32 if np.asarray(values).dtype == np.float32 else float
        return _mean_and_sd(np.ascontiguousarray(values, kind), edges, float(self.fewest))


@compiled(fastmath={"reassoc"})
def _mean_and_sd(values: Floats, edges: Ints, fewest: float) -> tuple[Floats, Floats]:
    """Of the finite values between each edge and the next; NaN if they are under `fewest`."""
    mean, sd = np.full(len(edges) - 1, np.nan), np.full(len(edges) - 1, np.nan)
    for k in range(len(mean)):
        section = values[edges[k] : edges[k + 1]]
        count, total, squares = 0, 0.0, 0.0
        for i in range(len(section)):
            known = abs(section[i]) < np.inf
            count += known
            total += section[i] if known else 0.0
        if count < fewest:
            continue
        centre = total / count
        for i in range(len(section)):
            squares += (section[i] - centre) ** 2 if abs(section[i]) < np.inf else 0.0
        mean[k], sd[k] = centre, np.sqrt(squares / count)
    return mean, sd


def section_statistics(
    run: Run, length_m: float = SECTION_M, least_share: float = LEAST_SHARE
) -> pd.DataFrame:
    """The standard deviation and the peak of each channel in each section.

    Parameters
    ----------
    run
        Its channels are taken as they are: pass a raw run through `irregularities` first.
    length_m
        Of a section. Sections start at multiples of it.
    least_share
        Of a section's samples that an SD needs. A peak needs only one.

    Returns
    -------
    DataFrame
        `start_m`, then `<channel>_sd` and `<channel>_peak` in mm, indexed by section number.

    Examples
    --------
    >>> run = Run({"level": np.tile([2.0, -2.0], 400)}, start_m=0.0, step_m=0.25)
    >>> section_statistics(run, length_m=100)["level_sd"].tolist()
    [2.0, 2.0]
    """
    grid = Grid.of(run, length_m, least_share)
    columns = {"start_m": grid.start_m}
    for name, values in run.channels.items():
        columns[f"{name}_sd"] = grid.sd(values)
        columns[f"{name}_peak"] = grid.peak(values)
    return pd.DataFrame(columns, index=pd.Index(grid.number, name="section"))
