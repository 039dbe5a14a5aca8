"""`permway sections` and `peaks` on two long runs, beside the time that pyarrow needs to read them.

Each side runs in a process of its own, so that its peak memory is its own. Start-up is timed on
neither side.
"""

import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from bench.result import REPEATS, SEED, Result
from bench.timing import alone, timed
from permway.cli import main
from permway.simulate.runs import simulate_runs

COMMANDS = {"sections": [], "peaks": ["--limit", "level=6", "--limit", "twist=6"]}
PEER = "pyarrow, only reading the files"


def write_runs(folder: Path, length_km: float) -> list[Path]:
    """Two runs with six channels to 0.01 mm, every 0.25 m. The second is off, and stretched."""
    folder.mkdir(exist_ok=True)
    paths = []
    for run in simulate_runs(1000 * length_km, 2, seed=SEED).runs:
        channels = {f"{name}_mm": np.round(values, 2) for name, values in run.channels.items()}
        paths.append(folder / f"{run.date:%Y%m%d}.csv")
        csv.write_csv(pa.table({"chainage_m": run.chainage_m, **channels}), paths[-1])
    return paths


def work(case: str, paths: list[Path]) -> None:
    if case == PEER:
        for path in paths:
            csv.read_csv(path)
        return
    files = [*map(str, paths), "--out", str(paths[0].with_name(f"{case}.csv"))]
    with redirect_stderr(StringIO()) as messages:
        if main([case, *files, *COMMANDS[case], "--jobs", "1"]):
            raise RuntimeError(messages.getvalue())


def measure(case: str, tenth: list[Path], paths: list[Path]) -> tuple[list[float], float]:
    """Processor seconds of each repeat, and for a tenth of the length."""
    work(case, tenth)  # imports and compiles
    _, tenth_s = timed(partial(work, case, tenth))
    return [timed(partial(work, case, paths))[1] for _ in range(REPEATS)], tenth_s


def results(scale: float) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        tenth = write_runs(Path(folder, "tenth"), 100 * scale)
        long, _ = alone(write_runs, Path(folder, "long"), 1000 * scale)
        (peer_seconds, _), _ = alone(measure, PEER, tenth, long)
        for case in COMMANDS:
            (seconds, tenth_s), gb = alone(measure, case, tenth, long)
            for ours_s, peer_s in zip(seconds, peer_seconds, strict=True):
                yield Result(case, PEER, ours_s, peer_s, peak_gb=gb, tenfold_ratio=ours_s / tenth_s)
