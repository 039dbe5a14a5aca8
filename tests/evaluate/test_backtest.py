import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from permway import Forecaster, InputError, Trial, backtest, simulate_line
from permway.evaluate.scores import blocks, score


class NeedsRainfall(Forecaster):
    def _fit(self, history):
        history.column("rainfall_mm")

    def _median(self, targets):
        return targets.last_value


def test_a_case_worked_by_hand(panel_of):
    panel = panel_of([10, 11, 12, 13, 14, 15, 16], [20, 21])
    result = backtest(Trial.plan(panel, origins=2, horizon=2), ["linear"])
    targets, scores = result.trial.targets, result.scores().set_index("method")
    assert list(zip(targets["origin"], targets["time"], strict=True)) == [
        (2, 3),
        (2, 4),
        (4, 5),
        (4, 6),
    ]
    assert list(targets["history"]) == [3, 3, 5, 5]
    assert list(scores.index) == ["last_value", "linear"]
    assert list(scores["mae"].round(9)) == [1.5, 0]
    assert set(scores["view"]) == {"all"}


def test_no_work_leaves_out_every_target_after_work(panel_of):
    work = np.arange(7) == 5
    trial = Trial.plan(panel_of([10, 11, 12, 13, 14, 9, 10]), origins=1, horizon=4, work=work)
    assert list(trial.targets["no_work"]) == [True, True, False, False]
    assert list(backtest(trial, []).scores()["targets"]) == [4, 2]


def test_fractional_times_fall_on_the_right_side_of_an_origin(panel_of):
    panel = panel_of(np.arange(13.0) + 1, times=np.arange(13) / 100)
    assert list(Trial.plan(panel, 3, 0.02).targets["time"]) == [0.07, 0.08, 0.09, 0.1, 0.11, 0.12]


def test_scores_agree_with_scikit_learn():
    result = backtest(simulate_line("passenger", 40).panel, ["linear"])
    pairs, ours = result.pairs("linear"), result.scores().iloc[1]
    actual, median = pairs["actual"], pairs["median"]
    assert ours["mae"] == pytest.approx(metrics.mean_absolute_error(actual, median))
    assert ours["mre"] == pytest.approx(metrics.mean_absolute_percentage_error(actual, median))
    assert ours["r2"] == pytest.approx(metrics.r2_score(actual, median))
    levels = {"q05": 0.05, "median": 0.5, "q95": 0.95}
    losses = [metrics.mean_pinball_loss(actual, pairs[q], alpha=p) for q, p in levels.items()]
    assert ours["pinball"] == pytest.approx(np.mean(losses))
    assert 0 < ours["fallback_share"] == pytest.approx(np.mean(pairs["history"] < 3))
    bands = result.scores_by("ahead", [0, 60, 1000]).query("method == 'linear'")
    assert np.average(bands["mae"], weights=bands["targets"]) == pytest.approx(ours["mae"])


def test_the_interval_covers_a_true_ratio_when_blocks_and_runs_share_errors():
    rng = np.random.default_rng(0)
    block, run = (grid.ravel() for grid in np.indices((20, 18, 5))[:2])

    def errors():
        return rng.lognormal(rng.normal(0, 0.3, 20)[block] + rng.normal(0, 0.3, 18)[run], 0.5)

    def covers():
        rows = {"median": 1.2 * errors(), "last_value": errors(), "block": block, "time": run}
        found, _ = score(pd.DataFrame(rows).assign(actual=0.0, q05=0.0, q95=0.0, fallback=False))
        return found["ratio_low"] < 1.2 < found["ratio_high"]

    assert 0.88 <= np.mean([covers() for _ in range(100)]) < 1


def test_blocks_are_runs_of_neighbours():
    np.testing.assert_array_equal(blocks(simulate_line("smooth", 200).panel), np.arange(200) // 10)


def test_a_missing_column_is_named_in_place_of_scores():
    scores = backtest(simulate_line("smooth", 5).panel, {"wet": NeedsRainfall()}).scores()
    assert scores["note"][1] == "needs rainfall_mm" and np.isnan(scores["mae"][1])


def test_the_views_agree_where_nothing_is_ever_repaired():
    scores = backtest(simulate_line("smooth", 20).panel, ["linear"]).scores().set_index("view")
    assert list(scores["coverage90"]["all"]) == list(scores["coverage90"]["no_work"])


def test_a_short_panel_is_refused(panel_of):
    with pytest.raises(InputError, match="too short"):
        backtest(panel_of([1, 2, 3]))
