"""Recording runs from a user's CSV, Excel or Parquet files."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from permway.arrays import Bools, Floats, Ints
from permway.errors import InputError
from permway.geometry import samples
from permway.geometry.channels import (
    LABELS,
    MEASURED,
    PARTS,
    PLACES,
    Column,
    ColumnMap,
    choose_columns,
    find_columns,
)
from permway.geometry.run import STANDARD_GAUGE_MM, Run
from permway.geometry.sampling import sampling
from permway.io import dates
from permway.io.chainage import in_unit, read_chainage, written_form
from permway.io.faults import Faults, naming
from permway.io.files import PARQUET, WORKBOOKS
from permway.io.headings import METRES, MILLIMETRES
from permway.io.mileage import place
from permway.io.numbers import is_empty
from permway.io.panel_joins import spelling
from permway.io.table import Dialect, Table, open_tables
from permway.parallel import Work, Workers, run_each, stream

FEWEST_ROWS = 10
"""Fewer with a date, line and track of their own are a slip of the pen, not a run."""
ALIKE_MM = 3.0
"""Two readings of one place differ by less than this."""
PARQUET_TIMES = 4
"""Runs are kept as numbers, not text, so they may be this many times a panel's limits."""
TEXT_BYTES_S, WORKBOOK_BYTES_S = 50e6, 5e6
"""How fast each kind of file is read."""
TEXT_MEMORY, WORKBOOK_MEMORY = 8, 20
"""The memory that it takes, over its size."""
_PAIRS = {
    "km": ("metres",),
    "miles": ("feet", "yards", "chains"),
    "mileage": ("metres",),
    "chainage": ("metres",),
}
"""A post, and the distances from it. Where yards and chains both stand, the chains are rounded."""


@dataclass(frozen=True)
class RunFormat:
    """Settles what a run's file leaves open."""

    dialect: Dialect = field(default_factory=Dialect)
    mapping: ColumnMap = field(default_factory=dict)
    units: str | None = None
    """Of the channels that state none."""
    chainage_unit: str | None = None
    sheet: str | None = None
    """The only one to read."""


@dataclass(frozen=True, eq=False)
class Recording:
    run: Run
    source: str
    notes: tuple[str, ...] = ()
    """What was assumed or left out."""
    repeats: tuple[Run, ...] = ()
    """The stretches that the chainage passed a second time."""


class RunTable:
    """A file or a sheet, of which only the head has been read. It may hold several runs."""

    def __init__(self, table: Table, layout: RunFormat, name: Path) -> None:
        self.source = f"{name}, sheet '{table.sheet.name}'" if table.sheet.name else str(name)
        self.table, self._layout = table, layout
        self.given: dict[str, str] = {}
        """A `date`, `line` or `track` that overrules the file's."""
        found = find_columns(table.header, layout.mapping)
        if lacking := _lacking(found):
            seen = ", ".join(table.header)[:80]
            raise InputError(
                f"there is no column for {', nor for '.join(lacking)}; the header seems to be "
                f"{seen!r}; a --map file can name the columns"
            )
        if table.head.empty:
            raise InputError("there are no rows below the header")
        found = [replace(each, unit=each.unit or table.stated_units[each.at]) for each in found]
        self._columns = choose_columns([each for each in found if not each.is_gradient])

    def first_date(self) -> pd.Timestamp:
        """Near enough to put files in order before they are read."""
        if "date" in self._labelled():
            cells, order = self.table.head[self._columns["date"].at], self._layout.dialect.dates
            days = dates.parse_dates(cells, order, Faults(), [], self.table.sheet.epoch).dropna()
            return days.min() if len(days) else pd.Timestamp.max
        try:
            return self._only_date()[0]
        except InputError:  # `read` refuses it, along with any other faults
            return pd.Timestamp.min

    def read(self) -> Iterator[Recording]:
        """A run for each date, line and track, the earliest first."""
        notes, faults = self.table.notes, self.table.faults
        measured = {name: self._columns[name].at for name in MEASURED if name in self._columns}
        labelled = {name: self._columns[name].at for name in self._labelled()}
        places = self._places()
        single = list(measured.values())
        used = [*single, *labelled.values(), *(column.at for column in places)]
        numeric = [column.at for column in places if not written_form(self.table.head[column.at])]
        if unused := [h for at, h in enumerate(self.table.header) if h and at not in used]:
            notes.append(f"columns not used: {', '.join(unused)[:200]}")
        with naming(self.source):
            with faults.refused():
                columns = self.table.read(used, [*single, *numeric], single)
                rows = columns[used[0]].index
                channels = {name: _single(columns.pop(at)) for name, at in measured.items()}
                with faults.noted():
                    units = samples.settle_units(self._columns, channels, self._layout.units, notes)
                placed = np.ones(len(rows), bool)
                with faults.noted():
                    chainage_m, notation = self._chainage(places, columns)
                    placed = self._placed(chainage_m, channels, rows, places[0])
                labels = pd.DataFrame({name: columns[at] for name, at in labelled.items()}, rows)
                passes = self._passes(labels, placed)
            del columns, labels
            # pyarrow would keep the table's memory, where NumPy cannot use it.
            pa.default_memory_pool().release_unused()
            for key, part in passes:
                parts = {name: values[part] for name, values in channels.items()}
                run, *repeats = self._runs(chainage_m[part], rows[part], parts, units, notation)
                repeats = [replace(each, **key) for each in repeats]
                yield Recording(replace(run, **key), self.source, tuple(notes), tuple(repeats))
                notes.clear()

    def _labelled(self) -> list[str]:
        return [name for name in LABELS if name in self._columns and name not in self.given]

    def _only_date(self) -> tuple[pd.Timestamp, str]:
        if "date" in self.given:
            return pd.Timestamp(self.given["date"]), ""
        return self.table.stated_date()

    def _places(self) -> list[Column]:
        """The chainage's column; or a post, a distance, and any decimal milepost beside them."""
        columns, head = self._columns, self.table.head
        for post, parts in _PAIRS.items():
            part = next((columns[name] for name in parts if name in columns), None)
            if post in columns and part:
                unit = columns[post].unit or ("km" if post == "mileage" else None)
                whole = head[columns[post].at].str.fullmatch(r"-?\d*(?:[.,]0*)?")
                if unit in ("km", "mi") and whole.mean() > 0.9:
                    witness = [columns["milepost"]] if "milepost" in columns else []
                    return [replace(columns[post], unit=unit), part, *witness]
        found = [columns[name] for name in (*PLACES, *PARTS) if name in columns]
        # A column such as `Location` may hold the names of places.
        return [max(found, key=lambda column: head[column.at].str.contains(r"\d").any())]

    def _chainage(
        self, places: list[Column], columns: dict[int, pd.Series]
    ) -> tuple[Floats, str | None]:
        """Each row's place in metres, and the unit that it was written in."""
        table, cells = self.table, [columns[column.at] for column in places]
        units = [column.unit for column in places[:2]]
        chainage = read_chainage(table, cells[:2], units, self._layout.chainage_unit, table.faults)
        if chainage.unit is None:
            chainage = in_unit(chainage, *_unit_by_steps(chainage.parts), table.notes)
        if chainage.unit == "mi+ft" and _counts_down(chainage.parts, cells[2:], table.notes):
            table.notes.append("the feet count down from each milepost")
            chainage = replace(chainage, parts=[chainage.parts[0], -chainage.parts[1]])
        return chainage.metres, chainage.unit

    def _placed(
        self, chainage_m: Floats, channels: dict[str, Floats], rows: pd.Index, column: Column
    ) -> Bools:
        placed = np.isfinite(chainage_m)
        if not placed.any():
            raise InputError(f"column '{column.heading}' is empty")
        unplaced = np.flatnonzero(~placed)
        measured = np.any([np.isfinite(values[unplaced]) for values in channels.values()], axis=0)
        if (lost := rows[unplaced[measured]]).size:
            note = f"rows without a chainage left out: {len(lost)}, from row {lost[0]}"
            self.table.notes.append(note)
        return placed

    def _passes(
        self, labels: pd.DataFrame, placed: Bools
    ) -> list[tuple[dict[str, Any], Ints | slice]]:
        """Each date, line and track, with the positions of its rows."""
        fixed: dict[str, Any] = dict(self.given)
        labels = labels if placed.all() else labels[placed]
        for name in list(labels):
            labels[name] = self._label(name, labels[name].rename(self._columns[name].heading))
            distinct = labels[name].dropna().unique()
            if len(distinct) < 2:
                del labels[name]
                fixed |= {name: distinct[0]} if len(distinct) else {}
        if "date" in self.given or not ("date" in fixed or "date" in labels):
            fixed["date"], where = self._only_date()
            if where:
                self.table.notes.append(f"the date is from {where}")
        if labels.empty:
            return [(fixed, slice(None) if placed.all() else np.flatnonzero(placed))]
        positions = np.flatnonzero(placed)
        groups = labels.reset_index(drop=True).groupby(list(labels))
        passes = [(dict(zip(labels, key, strict=True)), group.index) for key, group in groups]
        if strays := [rows[0] for _, rows in passes if len(rows) < FEWEST_ROWS]:
            about = (
                f"too few rows share the {' and '.join(labels)} of row {labels.index[min(strays)]}"
            )
            if len(strays) > len(passes) - len(strays):
                raise InputError(f"{about}; is that column right?")
            self.table.notes.append(f"{about} to make a run; such groups left out: {len(strays)}")
        return [(fixed | key, positions[rows]) for key, rows in passes if len(rows) >= FEWEST_ROWS]

    def _label(self, name: str, cells: pd.Series) -> pd.Series:
        """A column of dates, or of names in their first spelling. Empty cells become NaN."""
        codes, unique = pd.factorize(cells)
        empty = is_empty(pd.Series(unique)).to_numpy()
        if name == "date":
            filled = self.table.times(cells[~empty[codes]]) if not empty.all() else cells[:0]
        else:
            names = pd.Series(unique)
            names = names.groupby(spelling(names)).transform("first").mask(empty)
            filled = pd.Series(names.array.take(codes), cells.index)
        if empty.any() and filled.nunique() > 1:
            reason = f"is empty, though other rows name their {name}"
            self.table.faults.rows(cells, empty[codes], reason)
        return filled.reindex(cells.index)

    def _runs(
        self,
        chainage_m: Floats,
        rows: pd.Index,
        raw: dict[str, Floats],
        units: dict[str, str],
        notation: str | None,
    ) -> list[Run]:
        """The run in millimetres at even steps, and then each stretch that it repeats."""
        notes = self.table.notes
        grid = sampling(chainage_m, rows, notes, notation)
        if grid.backwards:
            notes.append("recorded backwards")
        channels, nominal_mm = {}, STANDARD_GAUGE_MM
        again = np.concatenate([np.empty(0, int), *grid.repeats])
        order = np.r_[grid.rows, again] if len(again) else grid.rows
        for name, values in raw.items():
            heading, unit_mm = self._columns[name].heading, MILLIMETRES[units[name]]
            # On straight track, and through a long curve, the cant may well not change.
            marked = samples.unmeasured(values[order], unit_mm, grid.step_m, name == "cant")
            bad = np.arange(len(values))[order][marked] if marked.any() else again[:0]
            values[bad] = np.nan
            if np.isnan(values).all():
                notes.append(f"column '{heading}' holds no measurement")
                continue
            if len(bad):
                notes.append(
                    f"'{heading}' is frozen or holds a mark for no value at "
                    f"{place(chainage_m[bad[0]], notation)}; "
                    f"samples taken as not measured: {len(bad)}"
                )
            values *= unit_mm
            if name == "gauge":
                nominal_mm, datum_mm = samples.nominal_gauge(values)
                values -= datum_mm
            channels[name] = values
        if not channels:
            raise InputError("no channel holds a measurement")
        columns = [self._columns[name] for name in channels]
        run = Run(
            {name: grid.even(values) for name, values in channels.items()},
            grid.start_m,
            grid.step_m,
            chords_m={column.name: column.chord_m for column in columns if column.chord_m},
            bands_m={column.name: column.band_m for column in columns if column.band_m},
            nominal_gauge_mm=nominal_mm,
            chainage_unit=notation,
        )
        differs = _differs(run, chainage_m, channels, again)
        repeats = [
            replace(
                run, channels={n: z[at] for n, z in channels.items()}, start_m=chainage_m[at[0]]
            )
            for at in grid.repeats
            # A standstill, or a step or two back, adds nothing unless it reads otherwise.
            if np.ptp(chainage_m[at]) > max(FEWEST_ROWS, len(at) / 2) * grid.step_m
            or differs[at].any()
        ]
        return [run, *repeats]


def _differs(run: Run, chainage_m: Floats, channels: dict[str, Floats], again: Ints) -> Bools:
    """For each row, whether it is one of those passed `again`, and unlike the first pass."""
    differs = np.zeros(len(chainage_m), bool)
    there = np.rint((chainage_m[again] - run.start_m) / run.step_m).astype(int)
    for name, values in channels.items():
        alike = np.abs(values[again] - run[name].take(there, mode="clip")) <= ALIKE_MM
        differs[again] |= np.isfinite(values[again]) & ~alike
    return differs


def _single(cells: pd.Series) -> Floats:
    return cells.to_numpy().clip(-1e30, 1e30).astype(np.float32, copy=False)


def _unit_by_steps(parts: list[Floats]) -> tuple[str | None, float]:
    """Cars sample about every 0.25 m. A step of 1 could be a metre, a foot or a yard."""
    steps = np.abs(np.diff(parts[-1][np.isfinite(parts[-1])][:10_000]))
    step = float(np.median(steps)) if len(steps) else 0.0
    if 0.1 <= round(step, 6) <= 0.3:
        return "km+m" if len(parts) == 2 else "m", step
    return "km" if abs(step - 0.00025) < 5e-6 and len(parts) == 1 else None, step


def _counts_down(parts: list[Floats], milepost: list[pd.Series], notes: list[str]) -> bool:
    """Some US cars count feet back from the post. A decimal milepost or a change shows it."""
    miles, feet = parts
    if milepost:
        beyond_ft = (milepost[0].to_numpy() - miles) * METRES["mi"] / METRES["ft"]
        if np.nanmax(np.abs(beyond_ft), initial=0) > 3:
            return np.nansum(np.abs(beyond_ft + feet)) < np.nansum(np.abs(beyond_ft - feet))
    change = np.diff(miles)
    at_post = np.abs(change) == 1
    if not at_post.any():
        notes.append("the run passes no milepost; its feet are taken to count up from the post")
    return np.nansum(np.sign(change * np.diff(feet))[at_post]) > 0


def _lacking(found: Sequence[Column]) -> list[str]:
    needs = {"chainage": (*PLACES, *PARTS), "level, alignment, gauge, cant or twist": MEASURED}
    return [what for what, names in needs.items() if not any(c.name in names for c in found)]


def open_runs(path: Path, layout: RunFormat, folder: Path = Path()) -> list[RunTable]:
    """`folder` is where a relative path starts, for a worker whose own folder is another."""

    def score(row: Sequence[str]) -> float:
        return 1 - len(_lacking(find_columns(row, layout.mapping))) / 2

    times = PARQUET_TIMES if path.suffix.lower() in PARQUET else math.inf
    with naming(path):
        tables, others = open_tables(folder / path, score, layout.dialect, layout.sheet, times)
        if others:
            tables[0].notes.append(f"sheets left out, as hidden or no run: {', '.join(others)}")
        return [RunTable(table, layout, path) for table in tables]


def read_runs(path: str | Path, layout: RunFormat | None = None) -> list[Recording]:
    """Every run in a file, in millimetres and at even steps of rising chainage."""
    return list(chain(*map(_read, open_runs(Path(path), layout or RunFormat()))))


def open_all(paths: Sequence[Path], layout: RunFormat, workers: Workers) -> list[RunTable]:
    """Only workbooks take time to open, as they are read whole."""
    sizes = [path.stat().st_size * (path.suffix.lower() in WORKBOOKS) for path in paths]
    work = Work("opening", "files", sum(sizes) / WORKBOOK_BYTES_S, WORKBOOK_MEMORY * max(sizes))
    task = partial(open_runs, layout=layout, folder=Path.cwd())
    return list(chain(*run_each(task, paths, work, workers if any(sizes) else None)))


@contextmanager
def recordings(tables: Sequence[RunTable], workers: Workers) -> Iterator[Iterator[Recording]]:
    """The runs of each table in turn, read side by side."""
    sizes = [each.table.sheet.unread_bytes for each in tables]
    work = Work("runs", "files", sum(sizes) / TEXT_BYTES_S, TEXT_MEMORY * max(sizes))
    with stream(_read, tables, work, workers) as read:
        yield chain.from_iterable(read)


def _read(table: RunTable) -> list[Recording]:
    return list(table.read())
