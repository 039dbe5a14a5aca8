"""`read_panel` beside pandas, on a CSV file with day-first dates and on a workbook."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bench.result import REPEATS, SEED, Result
from bench.timing import alone, timed
from permway import read_panel
from permway.io.write import write_table

RUNS, WORKBOOK_SHARE = 40, 0.1


def readings(rows: int) -> pd.DataFrame:
    """As a recording car's office exports them: run after run, to 0.001 mm."""
    sections = max(rows // RUNS, 1)
    number = np.tile(np.arange(sections), RUNS)
    return pd.DataFrame(
        {
            "track": np.where(number % 2, "Up", "Down"),
            "section": pd.Series(number).map("S{:06}".format),
            "start_m": 200 * (number // 2),
            "date": pd.date_range("2021-01-13", periods=RUNS, freq="29D").repeat(sections),
            "value": np.random.default_rng(SEED).lognormal(0.4, 0.4, len(number)).round(3),
        }
    )


def _pandas_csv(path: Path) -> pd.Series:
    return pd.to_datetime(pd.read_csv(path)["date"], dayfirst=True)


def _pandas_workbook(path: Path) -> pd.DataFrame:
    return pd.read_excel(path, engine="calamine")


def _write(path: Path, rows: int) -> Path:
    if path.suffix == ".csv":
        readings(rows).to_csv(path, index=False, date_format="%d/%m/%Y")
    else:
        write_table(readings(round(WORKBOOK_SHARE * rows)), path)
    return path


def results(scale: float) -> Iterator[Result]:
    rows = round(1_000_000 * scale)
    with tempfile.TemporaryDirectory() as folder:
        for case, peer, read, suffix in (
            ("read_panel, CSV", "pandas read_csv and to_datetime", _pandas_csv, "csv"),
            ("read_panel, workbook", "pandas read_excel with calamine", _pandas_workbook, "xlsx"),
        ):
            path = _write(Path(folder, f"panel.{suffix}"), rows)
            tenth = _write(Path(folder, f"tenth.{suffix}"), rows // 10)
            _, gb = alone(read_panel, path)
            for _ in range(REPEATS):
                ours_s, peer_s = (timed(partial(each, path))[1] for each in (read_panel, read))
                tenfold = ours_s / timed(partial(read_panel, tenth))[1]
                yield Result(case, peer, ours_s, peer_s, peak_gb=gb, tenfold_ratio=tenfold)
