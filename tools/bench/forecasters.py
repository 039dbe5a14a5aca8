"""Our forecasters beside their peers, on one evenly spaced panel.

Each side fits every series and gives point forecasts, from data already in memory. Ours goes
through `fit` and `forecast`, so it also looks for unrecorded work, which no peer does.

The `gm11` loop does the same sums as ours. The other peers fit each series alone. Ours go through
every series too, but `exp_smoothing` and `arma` draw a series' constants towards the panel's, and
`kalman` fits one set of variance ratios to all. The ratio of errors shows what that does.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bench.environment import peer_python
from bench.result import REPEATS, SEED, Result
from bench.timing import alone, timed
from permway.arrays import Floats
from permway.forecast.registry import forecaster
from permway.forecast.targets import Targets
from permway.simulate.lines import SMOOTH
from permway.simulate.panel import simulate_line

READINGS, HORIZON = 40, 6
PEERS = {
    "exp_smoothing": ("statsforecast Holt", 4),
    "arma": ("statsforecast ARIMA(1,1,1) with drift", 20),
    "kalman": ("statsmodels UnobservedComponents", 40),
    "theta": ("statsforecast Theta", 4),
    "gm11": ("NumPy loop over sections", 1),
}
"""Each fits one series at a time. It is timed on one in so many, and its time is scaled to all."""


def problem(series: int) -> tuple[Targets, Floats]:
    """Targets on a simulated line with no work, so that both sides fit whole series; the truth."""
    recording = replace(SMOOTH.recording, runs=READINGS + HORIZON, interval_spread=0.0)
    panel = simulate_line(replace(SMOOTH, recording=recording), series, SEED).panel
    panel = replace(panel, columns=panel.columns[[]], maintained=None)
    later = panel.position >= READINGS
    targets = Targets(panel.select(~later), panel.section[later], panel.time[later])
    return targets, panel.value[later].reshape(series, HORIZON)


def our_forecasts(case: str, targets: Targets) -> Floats:
    # A new panel each time, since a panel remembers what has been worked out about it.
    targets = replace(targets, panel=replace(targets.panel))
    forecast = forecaster(case).fit(targets.panel).forecast(targets, quantiles=())
    return forecast.median.reshape(-1, HORIZON)


def peer_forecasts(case: str, x: Floats) -> tuple[Floats, Floats]:
    """Its forecasts, and the seconds of each repeat."""
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "series.npy"), Path(folder, "result.npz")
        np.save(given, x)
        command = [peer_python(), "-m", "bench.peers", case, given, HORIZON, REPEATS, result]
        tools = {"PYTHONPATH": str(Path(__file__).parents[1])}
        subprocess.run(list(map(str, command)), check=True, env=os.environ | tools)
        with np.load(result) as found:
            return found["forecasts"], found["seconds"]


def results(scale: float) -> Iterator[Result]:
    series = round(2000 * scale)
    targets, actual = problem(series)
    tenth, _ = problem(max(series // 10, 1))
    x = targets.panel.value.reshape(series, READINGS)
    for case, (peer, every) in PEERS.items():
        ours = our_forecasts(case, targets)[::every]  # this also compiles the kernels
        theirs, peer_seconds = peer_forecasts(case, x[::every])
        scored = np.isfinite(theirs).all(axis=1)
        if not scored.all():
            print(f"{peer} failed on {np.sum(~scored)} series; they go unscored.", file=sys.stderr)
        our_error, peer_error = (np.abs(f - actual[::every])[scored].mean() for f in (ours, theirs))
        _, gb = alone(our_forecasts, case, targets)
        for peer_s in peer_seconds * series / len(theirs):
            ours_s, tenth_s = (timed(partial(our_forecasts, case, t))[1] for t in (targets, tenth))
            yield Result(case, peer, ours_s, peer_s, our_error / peer_error, gb, ours_s / tenth_s)
