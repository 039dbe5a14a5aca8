"""The other side of each forecasting case. It runs in the peers' environment, without permway.

    python -m bench.peers CASE SERIES.npy HORIZON REPEATS RESULT.npz

Each peer starts from a bare array, and is asked for no intervals.
"""

import sys
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from bench.timing import timed

WARM_UP_SERIES = 5


def exp_smoothing(x: Any, horizon: int) -> Any:
    from statsforecast.models import Holt

    return [Holt().forecast(series, horizon)["mean"] for series in x]


def arma(x: Any, horizon: int) -> Any:
    from statsforecast.models import ARIMA

    model = ARIMA(order=(1, 1, 1), include_drift=True)
    forecasts = np.full((len(x), horizon), np.nan)
    for row, series in enumerate(x):
        with suppress(ValueError):  # it fails on a few series, which are counted and not scored
            forecasts[row] = model.forecast(series, horizon)["mean"]
    return forecasts


def kalman(x: Any, horizon: int) -> Any:
    from statsmodels.tsa.statespace.structural import UnobservedComponents

    models = (UnobservedComponents(series, "local linear trend") for series in x)
    return [model.fit(disp=False, cov_type="none").forecast(horizon) for model in models]


def theta(x: Any, horizon: int) -> Any:
    from statsforecast.models import Theta

    return [Theta().forecast(series, horizon)["mean"] for series in x]


def gm11(x: Any, horizon: int) -> Any:
    """The textbook's steps, for one section after another."""
    forecasts = []
    for series in x:
        total = np.cumsum(series)
        z = (total[1:] + total[:-1]) / 2
        a, b = np.linalg.lstsq(np.column_stack([-z, np.ones(len(z))]), series[1:])[0]
        k = np.arange(len(series) - 1, len(series) + horizon)
        forecasts.append(np.diff((series[0] - b / a) * np.exp(-a * k) + b / a))
    return forecasts


def lightgbm(x: Any, horizon: int, objective: str = "l2") -> Any:
    """One model for all series, on the steps of their logarithms, fed its own forecasts."""
    import pandas as pd
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import ExpandingMean, RollingMean
    from mlforecast.target_transforms import Differences

    model = MLForecast(
        LGBMRegressor(objective=objective, verbose=-1, n_jobs=1, random_state=0),
        freq=1,
        lags=[1, 2, 3],
        lag_transforms={1: [RollingMean(6, min_samples=1), ExpandingMean()]},
        target_transforms=[Differences([1])],
    )
    series, step = np.indices(x.shape).reshape(2, -1)
    table = pd.DataFrame({"unique_id": series, "ds": step, "y": np.log(x).ravel()})
    found = model.fit(table).predict(horizon)["LGBMRegressor"]
    return np.exp(found.to_numpy()).reshape(len(x), horizon)


def lightgbm_median(x: Any, horizon: int) -> Any:
    """It aims at the median, as our forecasts do."""
    return lightgbm(x, horizon, "l1")


def main(case: str, series: str, horizon: str, repeats: str, result: str) -> None:
    peers = (exp_smoothing, arma, kalman, theta, gm11, lightgbm, lightgbm_median)
    peer = {each.__name__: each for each in peers}[case]
    x = np.load(series)
    with warnings.catch_warnings(record=True):  # a search that stops short still answers
        peer(x[:WARM_UP_SERIES], int(horizon))
        runs = [timed(lambda: peer(x, int(horizon))) for _ in range(int(repeats))]
    np.savez(result, forecasts=runs[0][0], seconds=[seconds for _, seconds in runs])


if __name__ == "__main__":
    main(*sys.argv[1:])
