"""`auto` beside mlforecast with LightGBM, on a line and on a national network.

Each side learns from all the sections, read 40 times, and gives point forecasts of six more runs.
Ours allows for work. It runs in a fresh process, whose peak memory includes the panel.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import nan

import numpy as np
import pandas as pd

from bench.forecasters import HORIZON, PEERS, READINGS, our_forecasts, peer_forecasts
from bench.result import REPEATS, SEED, Result
from bench.timing import alone, peak_gb, timed
from permway.arrays import Floats
from permway.clock import Clock
from permway.forecast.targets import Targets
from permway.panel import Panel
from permway.simulate.lines import PASSENGER
from permway.simulate.panel import simulate_line

LINES, WARM_UP_SECTIONS = 10, 50
LIGHTGBM = {
    "lightgbm": "mlforecast with LightGBM",
    "lightgbm_median": "mlforecast with LightGBM, absolute loss",
}


def network(sections: int) -> tuple[Targets, Floats]:
    """The targets, and all readings, a row per section. Runs are evenly spaced, for the peer."""
    runs, each = READINGS + HORIZON, max(sections // LINES, 1)
    line = replace(
        PASSENGER,
        recording=replace(PASSENGER.recording, runs=runs, interval_spread=0.0, missed_share=0.0),
    )
    places, values = [], []
    for number in range(LINES):
        part = simulate_line(line, each, SEED + number).panel
        places.append(part.sections.assign(line=str(number)))
        values.append(part.value.reshape(each, runs))
    x, days, every = np.vstack(values), part.time[:runs], np.arange(LINES * each)
    panel = Panel(
        sections=pd.concat(places, ignore_index=True),
        section=every.repeat(READINGS),
        time=np.tile(days[:READINGS], len(x)),
        value=x[:, :READINGS].ravel(),
        maintained=None,
        columns=pd.DataFrame(index=range(READINGS * len(x))),
        clock=Clock(),
    )
    return Targets(panel, every.repeat(HORIZON), np.tile(days[READINGS:], len(x)), "usual"), x


def measure(case: str, sections: int, *peers: str) -> list[Result]:
    our_forecasts("auto", network(WARM_UP_SECTIONS)[0])  # compiles the kernels
    targets, x = network(sections)
    tenth, _ = network(sections // 10)
    known, actual = np.hsplit(x, [READINGS])
    runs = [timed(lambda: our_forecasts("auto", targets)) for _ in range(REPEATS)]
    _, tenth_s = timed(lambda: our_forecasts("auto", tenth))
    found = []
    for name in peers:
        theirs, peer_seconds = peer_forecasts(name, known)
        error_ratio = float(np.abs(runs[0][0] - actual).mean() / np.abs(theirs - actual).mean())
        found += [
            Result(case, LIGHTGBM[name], ours_s, peer_s, error_ratio, peak_gb(), ours_s / tenth_s)
            for (_, ours_s), peer_s in zip(runs, peer_seconds, strict=True)
        ]
    return found


def noisy_gm11(sections: int) -> Iterator[Result]:
    """On a noisy line the search for unrecorded work takes most of the time. The peer has none."""
    targets, x = network(sections)
    tenth, _ = network(sections // 10)
    _, gb = alone(our_forecasts, "gm11", targets)
    our_forecasts("gm11", targets)
    for peer_s in peer_forecasts("gm11", x[:, :READINGS])[1]:
        ours_s, tenth_s = (timed(partial(our_forecasts, "gm11", t))[1] for t in (targets, tenth))
        case = "gm11, on a noisy line"
        yield Result(case, PEERS["gm11"][0], ours_s, peer_s, nan, gb, ours_s / tenth_s)


def results(scale: float) -> Iterator[Result]:
    yield from alone(measure, "auto, one line", round(900 * scale), *LIGHTGBM)[0]
    yield from alone(measure, "auto", round(100_000 * scale), "lightgbm")[0]
    yield from noisy_gm11(round(2000 * scale))
