"""From the rows of a file to even steps of chainage, with a word on each jump and repeat."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from permway.arrays import Floats, Ints
from permway.errors import InputError
from permway.io.mileage import place

STEPS_M = (0.01, 1.25)
"""The closest samples that are believed, and the widest that still show a wave of 3 m."""
MOST_REPEAT_M = 200.0
MOST_SAMPLES = 12_000_000
"""3,000 km at 0.25 m, gaps included."""
NAMED = 5


@dataclass(frozen=True, eq=False)
class Sampling:
    start_m: float
    step_m: float
    places: Floats
    """Where each of `rows` lies, in steps from the start. Whole numbers if evenly spaced."""
    rows: Ints | slice
    """The rows that are kept, in order of chainage. A slice if the chainage never turns back."""
    backwards: bool
    repeats: list[Ints]
    """The rows of each stretch whose chainage had been passed already."""

    def even(self, values: Floats) -> Floats:
        """A channel at every step, with NaN in the gaps."""
        size = round(self.places[-1]) + 1
        if self.places.dtype.kind == "i":
            if size == len(self.places):
                return np.ascontiguousarray(values[self.rows])
            out = np.full(size, np.nan, values.dtype)
            out[self.places.astype(int, copy=False)] = values[self.rows]
            return out
        out = np.interp(np.arange(size), self.places, values[self.rows]).astype(values.dtype)
        for at in np.flatnonzero(np.diff(self.places) > 2.5):
            out[int(self.places[at]) + 1 : int(np.ceil(self.places[at + 1]))] = np.nan
        return out


def sampling(
    chainage_m: Floats, row_numbers: pd.Index, notes: list[str], unit: str | None
) -> Sampling:
    """Of samples at a chainage that has been passed already, the first are kept.

    Messages name places in the file's `unit` of chainage.
    """
    moves = np.diff(chainage_m)
    if not moves.any():
        raise InputError("the chainage never changes, so this is not a run")
    rows: Ints | slice
    if moves.min() > 0 or moves.max() < 0:
        backwards = bool(moves[0] < 0)
        rows = slice(None, None, -1 if backwards else 1)
        grid = _on_grid(chainage_m[rows], row_numbers[rows], notes, unit)
        return Sampling(*grid, rows, backwards, [])
    if np.mean(moves == 0) > 0.45 and np.mean(np.diff(moves == 0)) > 0.2:
        raise InputError(
            "the chainage repeats all along, from "
            f"{place(chainage_m[np.argmin(moves != 0)], unit)}; "
            "it needs more decimals, or a column that tells tracks or dates apart"
        )
    backwards = bool(np.sign(moves).sum() < 0)
    way = -1 if backwards else 1
    usual_m = float(np.median(np.abs(moves[moves != 0][:: 1 + len(moves) // 100_000])))
    onward_m = way * chainage_m
    behind_m = np.maximum.accumulate(onward_m)[:-1] - onward_m[1:]
    rows = np.flatnonzero(np.r_[True, behind_m < 0])[::way]
    repeats: list[Ints] = []
    if behind_m.max() > MOST_REPEAT_M:
        rows, backwards = np.argsort(chainage_m), False
        # Rows that are only out of order leave no two samples closer than a step.
        closest_m = np.diff(chainage_m[rows]).min()
        if closest_m < (0.75 * usual_m if usual_m <= STEPS_M[1] else STEPS_M[0]):
            at = int(np.argmax(behind_m > MOST_REPEAT_M))
            raise InputError(
                f"row {row_numbers[at + 1]}: the chainage goes back from "
                f"{place(way * onward_m[: at + 1].max(), unit)} to "
                f"{place(chainage_m[at + 1], unit)}; give "
                "each pass its own file, or add a column for the line, track or date"
            )
        notes.append("the rows are not in order of chainage, and were sorted")
    elif len(rows) < len(chainage_m):
        firsts = np.flatnonzero(np.diff(behind_m >= 0, prepend=False) & (behind_m >= 0))
        named = [
            f"{place(chainage_m[at + 1], unit)} after {place(chainage_m[at], unit)} "
            f"(row {row_numbers[at + 1]})"
            for at in firsts[:NAMED]
        ]
        left_out = len(chainage_m) - len(rows)
        again = np.flatnonzero(behind_m >= 0) + 1
        repeats = [each[::way] for each in np.split(again, np.flatnonzero(np.diff(again) > 1) + 1)]
        notes.append(
            f"chainage repeats at {_listed(named, len(firsts))}; "
            f"rows left out, but for their peaks: {left_out}"
        )
    grid = _on_grid(chainage_m[rows], row_numbers[rows], notes, unit)
    return Sampling(*grid, rows, backwards, repeats)


def _on_grid(
    along_m: Floats, row_numbers: pd.Index, notes: list[str], unit: str | None
) -> tuple[float, float, Floats]:
    moves = np.diff(along_m)
    usual_m = np.median(moves[:: 1 + len(moves) // 100_000]) if len(moves) else 0.0
    if not STEPS_M[0] <= usual_m <= STEPS_M[1]:
        raise InputError(
            f"the samples are {usual_m:.3g} m apart, and a run needs {STEPS_M[0]:g} to "
            f"{STEPS_M[1]:g} m; is the chainage's unit right?"
        )
    # The mean, because chainage is often rounded: steps of 0.25 m may read 0.2, 0.3, 0.2...
    regular = (moves > 0.4 * usual_m) & (moves < 1.6 * usual_m)
    step_m = float(moves.mean(where=regular)) if regular.any() else float(usual_m)
    if abs(round(step_m, 4) - step_m) * len(along_m) < 0.5 * step_m:
        step_m = round(step_m, 4)
    jumps = np.flatnonzero(moves > 2.5 * step_m)
    jumps = jumps[np.argsort(-moves[jumps], kind="stable")]
    named = [
        f"from {place(along_m[at], unit)} to {place(along_m[at + 1], unit)} "
        f"(row {row_numbers[at : at + 2].max()})"
        for at in jumps[:NAMED]
    ]
    places = along_m - along_m[0]
    places /= step_m
    if places[-1] > MOST_SAMPLES:
        where = f"; its chainage jumps {named[0]}" if named else ""
        raise InputError(f"the run spans over the limit of {MOST_SAMPLES:,} samples{where}")
    if named:
        notes.append(f"chainage jumps {_listed(named, len(jumps))}; that is left as a gap")
    whole = (places + 0.501).astype(np.int32)
    strides = np.diff(whole)
    evenly = strides.all() and not (regular & (strides != 1)).any()
    return float(along_m[0]), step_m, whole if evenly else places


def _listed(named: list[str], count: int) -> str:
    more = f" and in {count - len(named)} more places" if count > len(named) else ""
    return ", ".join(named) + more
