import numpy as np
import pytest
from scipy import stats

from permway.forecast.auto.learning import JUMPS, NEVER, PRIORS, learn_dynamics
from permway.forecast.auto.switching import (
    GAP,
    OUTPUTS,
    RECORDED,
    Dynamics,
    log_densities,
    run_filter,
)

USUAL = Dynamics(**{name: centre for name, (centre, _) in PRIORS.items()})
WORK = OUTPUTS.index("work")


def inputs_of(gaps):
    inputs = np.zeros((len(gaps), 5), np.float32)
    inputs[:, GAP] = gaps
    return inputs


def test_without_jumps_it_is_the_textbook_kalman_filter():
    p = USUAL._replace(**dict.fromkeys(JUMPS, NEVER), steadiness=1e12)
    rng = np.random.default_rng(0)
    inputs = inputs_of([0, *rng.uniform(0.3, 3, 19)])
    z = rng.normal(0.3, 1, 20).cumsum()
    density, out = run_filter(z, inputs, p)
    x, see, uu = np.array([z[0], 0, 0]), np.array([1.0, 1, 0]), p.swing**2
    cov = np.array([[p.noise**2 + uu, -uu, 0], [-uu, uu, 0], [0, 0, p.rate_spread**2]])
    for k, d in enumerate(inputs[1:, GAP].astype(float), start=1):
        a, f = np.exp(-d / p.swing_time), np.exp(-d / p.rate_time)
        move = np.array([[1, 0, d], [0, a, 0], [0, 0, f]])
        new = np.diag([p.wander**2 * d, uu * (1 - a * a), p.rate_spread**2 * (1 - f * f)])
        x, cov = move @ x, move @ cov @ move.T + new
        spread = see @ cov @ see + p.noise**2
        assert density[k] == pytest.approx(stats.t.logpdf(z[k], 15, see @ x, spread**0.5), abs=1e-4)
        gain = cov @ see / spread
        x, cov = x + gain * (z[k] - see @ x), cov - np.outer(gain, gain) * spread
        np.testing.assert_allclose(out[k, :5], [*x, see @ cov @ see, cov[2, 2]], atol=1e-5)


def test_the_next_reading_tells_work_from_a_one_off():
    z = np.zeros(30)
    z[10], z[20:] = -9, -9
    out = run_filter(z, inputs_of([0] + [1] * 29), USUAL)[1]
    assert np.flatnonzero(out[:, WORK] > 0.5).tolist() == [20]
    np.testing.assert_allclose(out[[11, 21], :2].sum(axis=1), [0, -9], atol=0.3)


def test_a_record_settles_a_fall_at_once():
    z, inputs = np.array([0.0] * 9 + [-5]), inputs_of([0] + [1] * 9)
    unrecorded = run_filter(z, inputs, USUAL)[1][-1, WORK]
    inputs[-1, RECORDED] = 1
    assert unrecorded < 0.7 and run_filter(z, inputs, USUAL)[1][-1, WORK] > 0.98


def test_a_rise_is_never_work_whatever_the_records_say():
    z, inputs = np.array([0.0] * 9 + [12]), inputs_of([0] + [1] * 9)
    inputs[-1, RECORDED] = 1
    assert run_filter(z, inputs, USUAL)[1][-1, WORK] < 0.01


def test_a_section_does_not_depend_on_the_one_before():
    z = np.random.default_rng(1).normal(0, 5, 20)
    together = run_filter(z, inputs_of(([0] + [1] * 9) * 2), USUAL)[1]
    alone = [run_filter(part, inputs_of([0] + [1] * 9), USUAL)[1] for part in (z[:10], z[10:])]
    np.testing.assert_array_equal(together, np.vstack(alone))


@pytest.mark.parametrize("count", [1, 5, 23])
def test_filters_that_step_together_give_what_each_gives_alone(count):
    rng = np.random.default_rng(count)
    gaps = [[0, *rng.uniform(0.3, 3, rng.integers(0, 30))] for _ in range(40)]
    sections = [(rng.normal(0, 3, len(each)), inputs_of(each)) for each in gaps]
    pools = [Dynamics(*np.array(USUAL) * rng.uniform(0.5, 2, len(USUAL))) for _ in range(count)]
    alone = [np.concatenate([run_filter(*each, p)[0] for each in sections]) for p in pools]
    z, inputs = map(np.concatenate, zip(*sections, strict=True))
    np.testing.assert_allclose(log_densities(z, inputs, pools), alone, rtol=1e-12)


def test_planted_dynamics_are_recovered():
    rng = np.random.default_rng(2)
    steps = rng.normal(0.5, 0.2, (150, 40)) - 12 * (rng.random((150, 40)) < 0.04)
    z = steps.cumsum(axis=1) + rng.normal(0, 1, steps.shape)
    p = learn_dynamics(z.ravel(), inputs_of(([0] + [1] * 39) * 150), 6000, 8)
    assert (p.rate, p.work_fall, p.work_odds) == pytest.approx((0.5, 12, 0.04), rel=0.2)
    assert np.hypot(p.noise, p.swing) == pytest.approx(1, rel=0.2)
