"""What ten times the readings in each section cost every forecaster. There is no peer."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.result import SEED, Result
from bench.timing import alone, timed
from permway import METHODS, InputError, Panel, simulate_line
from permway.forecast.method import Method
from permway.simulate.lines import SMOOTH

SECTIONS, YEARS = 30, 6


def history(readings: int) -> Panel:
    """A line with no work, so that every method fits every reading."""
    recording = replace(SMOOTH.recording, runs=readings, interval_d=max(365 * YEARS / readings, 2))
    return simulate_line(replace(SMOOTH, recording=recording), SECTIONS, SEED).panel


def forecast(method: Method, panel: Panel) -> None:
    method.create().fit(panel).predict(panel.clock.from_numbers(panel.time.max() + 90))


def seconds(method: Method, *panels: Panel) -> list[float]:
    forecast(method, panels[0])  # imports and compiles
    return [timed(partial(forecast, method, panel))[1] for panel in panels]


def results(scale: float) -> Iterator[Result]:
    readings = max(round(200 * scale), 12)
    short, long = history(readings), history(10 * readings)
    for method in METHODS:
        try:
            (short_s, long_s), gb = alone(seconds, method, short, long)
        except InputError as error:
            print(f"{method.id} is not timed: {error}", file=sys.stderr)
            continue
        case = f"{method.id}, {10 * readings:,} readings in a section"
        yield Result(case, "", long_s, peak_gb=gb, tenfold_ratio=long_s / short_s)
