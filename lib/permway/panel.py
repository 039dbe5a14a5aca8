"""Panel: inspections of many track sections, the one table that every forecaster reads."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from permway.arrays import Bools, Floats, Ints
from permway.clock import Clock
from permway.errors import InputError, MissingColumnError
from permway.panel_rows import KEYS as KEYS
from permway.panel_rows import merge_repeats, not_readings, sections_of, validated


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """Readings in flat arrays, sorted along the track and then by time.

    Build one with `Panel.from_frame` or `permway.read_panel`, which validate it. Every section has
    at least one reading. `sections` keeps its row labels when a panel is cut, so a label names the
    same section in every part of a panel.
    """

    sections: pd.DataFrame
    """A row per section: `section`, and `line`, `track` and `start_m` where given."""
    section: Ints
    """For each reading, the position of its section in `sections`."""
    time: Floats
    value: Floats
    maintained: Bools | None
    """Recorded work since the section's previous reading; None where no records are kept."""
    columns: pd.DataFrame
    """More channels and covariates, a row per reading."""
    clock: Clock
    higher_is_worse: bool = True
    notes: tuple[str, ...] = ()
    """What was merged or left out on entry."""
    set_aside: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["section", "time"])
    )
    """Those rows. No forecaster reads them, but a plan needs their sections, values and peaks."""
    zeros_measured: bool = False
    """Whether a plan takes a 0 for a reading. Recording cars write it for "not measured"."""
    unit: str | None = None
    """Of the values, where the file states it."""
    heading: str | None = None
    """Of the values in their file."""
    chainage_unit: str | None = None
    """That in which the file gave its chainage, such as `km` or `mi+yd`."""

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        time_unit: str | None = None,
        higher_is_worse: bool = True,
        zeros_measured: bool = False,
    ) -> "Panel":
        """Validate a table of `section`, `date` (or `time`, with a `time_unit`) and `value`.

        Empty values are left out. Two readings of one section at one time become their mean.
        Work recorded on a row without a value passes to the section's next reading. A forecaster
        takes 0 for a reading; a plan does so only with `zeros_measured`.

        Nixtla's `unique_id`, `ds` and `y` serve in place of the three. A `ds` of whole numbers
        counts steps, unless `time_unit` names its unit.
        """
        if "section" not in frame and {"unique_id", "ds", "y"} <= set(frame):
            if time_unit is None and pd.api.types.is_numeric_dtype(frame["ds"]):
                time_unit = "steps"
            names = {"unique_id": "section", "ds": Clock(time_unit).column, "y": "value"}
            if taken := [name for name in names.values() if name in frame]:
                raise InputError(f"the table has both '{taken[0]}' and Nixtla's columns: drop one")
            frame = frame.rename(columns=names)
        clock = Clock(time_unit)
        given = validated(frame, clock)
        keys = [key for key in KEYS if key in given]
        sections, given["_section"] = sections_of(given, keys)
        rows = given.drop(columns=[*keys, "start_m"], errors="ignore")
        rows = rows.iloc[np.lexsort([rows["time"], rows["_section"]])]
        empty = int(rows["value"].isna().sum())
        merged = merge_repeats(rows)
        if "maintained" in merged:
            merged["maintained"] = merged.groupby("_section")["maintained"].cumsum()
        merged = merged[merged["value"].notna()].reset_index(drop=True)
        maintained = None
        if "maintained" in merged:
            before = merged.groupby("_section")["maintained"].shift(fill_value=0)
            maintained = (merged.pop("maintained") > before).to_numpy()
        section, kept = pd.factorize(merged.pop("_section").to_numpy())  # the rows are sorted
        counts = {
            "empty values left out": empty,
            "repeated readings merged into their mean": len(rows) - empty - len(merged),
            "sections without a value left out": len(sections) - len(kept),
        }
        # Most tables have nothing to set aside, and looking for it takes seconds on a network's.
        aside = not_readings(given if len(merged) < len(given) else given[:0])
        return cls(
            sections=sections.iloc[kept].reset_index(drop=True),
            section=section,
            # pandas lends read-only arrays, for which numba would compile each kernel again.
            time=merged.pop("time").to_numpy(copy=True),
            value=merged.pop("value").to_numpy(copy=True),
            maintained=maintained,
            columns=merged,
            clock=clock,
            higher_is_worse=higher_is_worse,
            notes=tuple(f"{what}: {count}" for what, count in counts.items() if count),
            set_aside=aside,
            zeros_measured=zeros_measured,
        )

    def __repr__(self) -> str:
        return f"Panel({self.summary})"

    @property
    def summary(self) -> str:
        start, end = (self.clock.describe(t) for t in (self.time.min(), self.time.max()))
        return f"{self.n_sections} sections, {len(self.value)} readings, {start} to {end}"

    @property
    def n_sections(self) -> int:
        return len(self.sections)

    @cached_property
    def counts(self) -> Ints:
        """Readings per section."""
        return np.diff(np.searchsorted(self.section, np.arange(self.n_sections + 1)))

    @cached_property
    def last(self) -> Ints:
        """The row of each section's latest reading."""
        return np.cumsum(self.counts) - 1

    @cached_property
    def first(self) -> Ints:
        """The row of each section's earliest reading."""
        return self.last - self.counts + 1

    @cached_property
    def position(self) -> Ints:
        """For each reading, how many earlier readings its section has."""
        return np.arange(len(self.value)) - self.first.repeat(self.counts)

    @cached_property
    def track(self) -> Ints:
        """For each section, the number of its line and track, counted in the panel's order."""
        names = self.sections.filter(["line", "track"]).to_numpy()
        return np.cumsum(np.r_[False, (names[1:] != names[:-1]).any(axis=1)])

    @cached_property
    def never_changed(self) -> Bools:
        """For each section, whether it has several readings and they are all equal."""
        differs = self.value != self.value[self.first][self.section]
        return (np.bincount(self.section, differs) == 0) & (self.counts > 1)

    @cached_property
    def next_section(self) -> Ints:
        """The position of the adjoining section up the same track, or -1.

        A section more than one and a half usual spacings away does not adjoin.
        """
        result = np.full(self.n_sections, -1)
        if "start_m" in self.sections:
            gap_m = np.diff(self.sections["start_m"].to_numpy())
            along = (np.diff(self.track) == 0) & (gap_m > 0)
            if along.any():
                adjoining = np.flatnonzero(along & (gap_m <= 1.5 * np.median(gap_m[along])))
                result[adjoining] = adjoining + 1
        return result

    @cached_property
    def names(self) -> pd.DataFrame:
        """`section`, with `line` and `track` if it takes them to tell sections apart."""
        unique = self.sections["section"].is_unique
        return self.sections.filter(["section"] if unique else ["section", "line", "track"])

    def previous(self, values: Floats) -> Floats:
        """For each reading, the entry of `values` at its section's reading before; NaN if none."""
        return np.where(self.position > 0, np.roll(values, 1), np.nan)

    def column(self, name: str) -> Any:
        """A channel, a covariate or a property of the section, as an array over readings."""
        if name in self.columns:
            return self.columns[name].to_numpy()
        if name in self.sections:
            return self.sections[name].to_numpy()[self.section]
        raise MissingColumnError(name)

    def select(self, rows: Bools) -> "Panel":
        """The chosen readings. Sections left without any are dropped."""
        section = self.section[rows]
        kept = np.bincount(section, minlength=self.n_sections) > 0
        sections, aside = self.sections[kept], self.set_aside
        return replace(
            self,
            sections=sections,
            section=(np.cumsum(kept) - 1)[section],
            time=self.time[rows],
            value=self.value[rows],
            maintained=None if self.maintained is None else self.maintained[rows],
            columns=self.columns[rows].reset_index(drop=True),
            set_aside=aside.merge(sections.filter(KEYS)) if len(aside) else aside,
        )

    def until(self, date: Any) -> "Panel":
        """What was known at the end of `date`."""
        end, aside = self.clock.to_numbers(date)[0], self.set_aside
        known = self.time <= end
        if not known.any():
            raise InputError(f"the panel has no reading on or before {date}")
        return replace(self.select(known), set_aside=aside[aside["time"] <= end])

    def only(self, *sections: str) -> "Panel":
        """The sections with these ids."""
        if unknown := set(sections) - set(self.sections["section"]):
            raise InputError(f"the panel has no section '{min(unknown)}'")
        return self.select(self.sections["section"].isin(sections).to_numpy()[self.section])

    def locate(self, part: "Panel") -> Ints:
        """For each of our sections, its position in `part`, a cut of this panel; -1 if absent."""
        return part.sections.index.get_indexer(self.sections.index)

    def to_frame(self) -> pd.DataFrame:
        """The long table that `from_frame` reads."""
        place = self.sections.iloc[self.section].reset_index(drop=True)
        frame = place[["section"]].assign(
            **{self.clock.column: self.clock.from_numbers(self.time)}, value=self.value
        )
        if self.maintained is not None:
            frame["maintained"] = self.maintained.astype(int)
        return pd.concat([frame, place.drop(columns="section"), self.columns], axis=1)
