from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from sklearn.linear_model import QuantileRegressor

from permway import Panel, simulate_line
from permway.forecast.auto.axis import Axis
from permway.forecast.auto.blend import PRIOR, simplex_weights
from permway.forecast.auto.calibration import Calibration, shared_rate_sd
from permway.forecast.auto.correction import backtest_weights, median_ridge
from permway.forecast.auto.runs import run_effects
from permway.forecast.auto.state import neighbour_rows
from permway.forecast.auto.work import mixture_median


@pytest.mark.parametrize("curve", [lambda x: 9 * x, np.exp, lambda x: 1 / (1 - 0.6 * x)])
def test_the_scale_is_the_one_that_straightens_the_series(panel_of, curve):
    panel = panel_of(*(curve(rate * np.linspace(0, 1, 12)) for rate in np.linspace(1, 1.1, 6)))
    axis = Axis.of(panel)
    steps = np.diff(axis.z(panel.value).reshape(6, 12))
    assert (np.ptp(steps, axis=1) < 0.5 * steps.mean(axis=1)).all()
    np.testing.assert_allclose(axis.value(axis.z(panel.value)), panel.value, atol=1e-5)


def log_axis(panel):
    return replace(Axis.of(panel), origin=0.0, size=1.0, knee=0.01, power=0.0)


def test_the_bias_of_simulated_runs_is_found():
    line = simulate_line("passenger", 150, seed=110)
    axis = log_axis(line.panel)
    found = run_effects(line.panel, axis.z(line.panel.value), axis)[0] * axis.step
    assert np.std(found - line.truth["run_bias"]) < 0.7 * np.std(line.truth["run_bias"])


def test_a_shared_change_that_lasts_is_no_bias(panel_of):
    rng = np.random.default_rng(0)
    panel = panel_of(*np.exp(rng.normal(0, 0.03, 60).cumsum() + rng.normal(0, 0.02, (50, 60))))
    axis = Axis.of(panel)
    assert np.std(run_effects(panel, axis.z(panel.value), axis)[0] * axis.step) < 0.01


def test_a_new_car_is_told_from_one_bad_run(panel_of):
    rng, run = np.random.default_rng(0), np.arange(30)
    logs = rng.normal(0, 0.4, (60, 1)) + rng.normal(0, 0.03, (60, 30)) + rng.normal(0, 0.01, 30)
    panel = panel_of(*np.exp(logs + 0.15 * (run == 8) + 0.15 * (run >= 20)))
    axis = log_axis(panel)
    effects = run_effects(panel, axis.z(panel.value), axis)
    bias, to_come = (axis.step * each[:30] for each in effects)
    np.testing.assert_allclose(to_come, 0.15 * (run < 20), atol=0.04)
    assert bias[8] > 0.1 and np.abs(np.delete(bias, 8)).max() < 0.05


def test_the_blend_finds_planted_weights():
    rng = np.random.default_rng(0)
    members = rng.normal(size=(2, 5000, len(PRIOR)))
    planted = np.array([rng.dirichlet(np.ones(len(PRIOR))), np.eye(len(PRIOR))[-1]])
    outcome = np.einsum("hnm,hm->hn", members, planted) + rng.laplace(0, 0.2, (2, 5000))
    errors = block_diag(*(members - outcome[..., None]))
    np.testing.assert_allclose(simplex_weights(errors, np.ones(10_000)), planted, atol=0.02)


def test_members_that_agree_keep_their_prior_weights():
    errors = block_diag(*np.random.default_rng(0).normal(size=(2, 200, 1)).repeat(len(PRIOR), 2))
    found = simplex_weights(errors, np.ones(400))
    np.testing.assert_allclose(found, [list(PRIOR.values())] * 2, atol=1e-3)


def test_a_neighbour_is_its_latest_reading_so_far_and_never_across_a_gap():
    rows = {"section": list("aabbc"), "time": [1, 3, 2, 3, 3], "start_m": [0, 0, 1, 1, 9]}
    frame = pd.concat([pd.DataFrame(rows), pd.DataFrame([["d", 3, 10]], columns=list(rows))])
    beside = neighbour_rows(Panel.from_frame(frame.assign(value=1), time_unit="days"))
    assert beside.tolist() == [[-1, 3, -1, -1, 5, -1], [-1, -1, 0, 1, -1, 4]]


@pytest.mark.parametrize("p", [0.0, 0.3, 0.7, 1.0])
def test_the_mixture_median_is_that_of_a_sample(p):
    rng, n = np.random.default_rng(0), 200_000
    sample = np.where(rng.random(n) < p, rng.normal(-6, 3, n), rng.normal(1, 2, n))
    assert mixture_median(p, 1.0, 2.0, -6.0, 3.0) == pytest.approx(np.median(sample), abs=0.04)


def test_the_regression_agrees_with_median_regression_under_skewed_errors():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(600), rng.normal(size=(600, 2))])
    y = x @ [0, 1, -0.5] + rng.normal(0, 0.5, 600) - 8 * (rng.random(600) < 0.15)
    exact = QuantileRegressor(alpha=0, fit_intercept=False).fit(x, y).coef_
    np.testing.assert_allclose(median_ridge(x, y, np.ones(600), 1e-6), exact, atol=0.06)


def test_the_backtest_trusts_only_the_learner_that_helps():
    signal, useless, noise = np.random.default_rng(0).normal(size=(3, 5000))
    weights = backtest_weights(np.column_stack([signal, useless]), signal + noise, np.ones(5000))
    assert weights[0] > 0.85 and weights[1] < 0.1


def test_a_rate_that_differs_between_years_is_measured():
    rng, rates = np.random.default_rng(0), np.array([0.3, -0.1, 0.0, 0.2, -0.4])
    year, h = np.arange(5).repeat(2000), np.tile([1.0, 4.0], 5000)
    found = shared_rate_sd(year, rates[year] * h + rng.normal(size=10_000), h)
    assert found == pytest.approx(rates.std(ddof=1), rel=0.05)


def test_calibrated_quantiles_follow_the_risk():
    rng = np.random.default_rng(0)
    risk = np.repeat([1.0, 3.0], 6000)
    found = Calibration(risk + rng.normal(0, 0.01, 12000), rng.normal(0, risk))
    expected = 1.645 * np.outer([1, 3], [-1, 1])
    np.testing.assert_allclose(found.quantiles([1, 3], np.array([0.05, 0.95])), expected, rtol=0.1)
