import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.pipeline import make_pipeline
from statsmodels.tsa.forecasting.theta import ThetaModel

import permway
from permway.errors import InputError
from permway.forecast.baseline import Regression


def panel_of(series, **columns):
    rows = [(name, t, v) for name, values in series.items() for t, v in enumerate(values)]
    frame = pd.DataFrame(rows, columns=["section", "time", "value"]).assign(**columns)
    return permway.Panel.from_frame(frame, time_unit="steps")


def medians(id, panel, at, **parameters):
    return permway.forecaster(id, **parameters).fit(panel).predict(at, ())["median"].tolist()


def test_group_median_goes_by_the_latest_group_of_each_section():
    series = {"a": [1, 2], "b": [3, 4], "c": [10, 30]}
    panel = panel_of(series, type=[*"xxxxyy"], depot=[*"pqqqpp"])
    assert medians("group_median", panel, 5) == [2.5, 2.5, 20]
    assert medians("group_median", panel, 5, by="depot") == [3, 3, 10]
    assert medians("group_median", panel_of(series), 5) == [3.5] * 3


def test_pooled_drift_is_the_median_rate_between_works():
    series = {"a": [1, 1.1, 1.2, 1.3], "b": [2, 2.2, 2.4, 2.6], "c": [4, 4.5, 2, 2.5]}
    # Rates of 0.1 and 0.2 last three steps each, and 0.5 two.
    assert medians("pooled_drift", panel_of(series), 5) == pytest.approx([1.7, 3.0, 2.9])


def test_theta_on_a_straight_line_goes_on_at_half_its_slope():
    panel = panel_of({"a": 10 + 0.2 * np.arange(12)})
    assert medians("theta", panel, [12, 16]) == pytest.approx([12.3, 12.7], abs=1e-3)


def test_theta_agrees_with_statsmodels_on_series_of_unlike_lengths():
    rng = np.random.default_rng(5)
    walks = {f"s{k:02}": rng.normal(0.05, 0.1, rng.integers(15, 40)).cumsum() for k in range(20)}
    series = {name: 10 + walk + rng.normal(0, 0.1, len(walk)) for name, walk in walks.items()}
    fits = [ThetaModel(x, deseasonalize=False).fit().forecast(46 - len(x)) for x in series.values()]
    expected = [np.asarray(each)[-1] for each in fits]
    assert medians("theta", panel_of(series), 45) == pytest.approx(expected, abs=2e-4)


def test_any_regressor_is_seeded_cloned_and_left_unfitted():
    trees = make_pipeline(ExtraTreesRegressor(5))
    model = clone(Regression(trees, most_rows=300))
    panel = permway.simulate_line("smooth", 20, seed=1).panel
    first, again, other = (model.fit(panel, k).predict("2022-03-01", ()) for k in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert not hasattr(trees[0], "estimators_")


@pytest.mark.parametrize("ds", [pd.date_range("2020-01-01", periods=3), [1, 2, 3]])
def test_nixtlas_columns_make_a_panel(ds):
    frame = pd.DataFrame({"unique_id": 7, "ds": ds, "y": [1.0, 2.0, 3.0], "speed_kmh": 80})
    panel = permway.Panel.from_frame(frame)
    assert panel.to_frame().iloc[:, :3].to_numpy().tolist() == [
        ["7", when, y] for when, y in zip(ds, [1, 2, 3], strict=True)
    ]
    assert list(panel.columns) == ["speed_kmh"]
    with pytest.raises(InputError, match="both 'value' and Nixtla's"):
        permway.Panel.from_frame(frame.assign(value=0))
