from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from permway.errors import InputError
from permway.geometry.bands import D1, D2
from permway.geometry.design import _partition, design_line
from permway.geometry.parameters import irregularities, on_chord, profile
from permway.geometry.run import Run
from permway.geometry.sections import Grid, section_statistics
from permway.geometry.twist import twist
from permway.simulate.runs import Car, simulate_runs

X = np.arange(0, 3000, 0.25)
CANT = np.interp(X, [1003, 1101, 1502, 1588], [0, 120, 120, 0])


@pytest.fixture(scope="module")
def survey():
    return simulate_runs(10_000, seed=4)


def test_a_perfect_curve_has_no_irregularity():
    clean = irregularities(Run({"cant": CANT}))
    assert list(clean.channels) == ["cross_level", "twist"]
    assert np.abs(clean["cross_level"]).max() < 0.2


@pytest.mark.parametrize("at", [500, 1050, 1300])
def test_a_deep_defect_is_not_taken_for_design(at):
    defect = 40 * np.cos(np.pi * (X - at) / 12) ** 2 * (np.abs(X - at) < 6)
    noise = np.sin(X / 2) + np.sin(X / 3.3)
    assert np.abs(design_line(CANT + defect + noise, 0.25) - CANT).max() < 2


@pytest.mark.parametrize("seed", range(5))
def test_the_cuts_between_lines_are_the_cheapest_of_all(seed):
    y = np.random.default_rng(seed).normal(size=13).cumsum()

    def cost(starts):
        parts = np.split(y, starts[1:])
        if not all(3 <= len(part) <= 7 for part in parts):
            return np.inf
        return sum(np.polyfit(range(len(p)), p, 1, full=True)[1].sum() + 0.5 for p in parts)

    every = ([0, *cuts] for count in (1, 2, 3) for cuts in combinations(range(1, 13), count))
    assert _partition(y, 0.5, 3, 7).tolist() == min(every, key=cost)


def test_cross_level_has_the_sd_that_the_true_design_would_give(survey):
    run = survey.runs[0]
    grid = Grid.of(run)
    truth = grid.sd(run["cant"] - survey.design_cant())
    assert (grid.sd(run["cant"]) / truth).max() > 10
    np.testing.assert_allclose(grid.sd(irregularities(run)["cross_level"]), truth, rtol=0.08)


def test_a_cars_own_twist_loses_the_transitions(survey):
    run = survey.runs[0]
    own = irregularities(Run({"twist": twist(run["cant"], 0.25)}))
    grid = Grid.of(run)
    np.testing.assert_allclose(
        grid.sd(own["twist"]), grid.sd(irregularities(run)["twist"]), rtol=0.1
    )


@pytest.mark.parametrize("name", ["level_left", "alignment_right"])
def test_a_chord_car_and_an_inertial_car_agree(survey, name):
    inertial, chord = survey.runs[0], simulate_runs(10_000, seed=4, car=Car(chord_m=10)).runs[0]
    grid = Grid.of(inertial)
    truth = grid.sd(profile(inertial, name))
    error = np.abs(grid.sd(irregularities(chord)[name]) / truth - 1)
    assert error[1:-1].max() < 0.05
    # At the ends, both filters have to guess what lies beyond the run.
    assert error.max() < 0.08
    assert np.median(grid.sd(profile(replace(chord, chords_m={}), name)) / truth) > 1.25
    for length in (10, 18.9):
        a, b = (grid.sd(on_chord(run, name, length)) for run in (chord, inertial))
        assert np.median(np.abs(a / b - 1)) < 0.03


def test_a_filtered_channel_is_not_filtered_again(survey):
    clean = irregularities(survey.runs[0])
    np.testing.assert_array_equal(profile(clean, "level_left", D1), clean["level_left"])
    with pytest.raises(InputError, match="3 to 25 m only"):
        profile(clean, "level_left", D2)


@pytest.mark.parametrize("seed", range(8))
def test_section_statistics_agree_with_pandas(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(1435, 2, 3000)
    values[rng.random(3000) < 0.05] = values[700:900] = np.nan
    run = Run({"z": values}, rng.uniform(-500, 500), rng.choice([0.25, 0.3048, 1.0]))
    length = rng.choice([25, 160.9344, 200])
    groups = pd.Series(values).groupby(np.floor(run.chainage_m / length).astype(int))
    enough = groups.count() >= 0.8 * int(length / run.step_m)
    ours = section_statistics(run, length)
    np.testing.assert_allclose(ours["start_m"], enough.index * length)
    np.testing.assert_allclose(ours["z_sd"], groups.std(ddof=0).where(enough))
    np.testing.assert_allclose(ours["z_peak"], groups.max())


def test_a_sample_on_a_boundary_belongs_to_the_later_section():
    run = Run({"z": np.arange(6.0)}, 0.0, 0.1)
    assert section_statistics(run, 0.3)["z_peak"].tolist() == [2, 5]
    assert run.between(0.3, 0.5)["z"].tolist() == [3, 4]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Run({}),
        lambda: Run({"a": X, "b": X[1:]}),
        lambda: Run({"a": X}, step_m=-0.25),
        lambda: Run({"a": X}, chords_m={"b": 10}),
        lambda: Run({"a": X})["b"],
        lambda: Run({"a": X}).between(5000, 6000),
        lambda: section_statistics(Run({"a": X}), 0),
        lambda: irregularities(Run({"twist": X}), twist_base_m=5),
    ],
)
def test_bad_input_is_refused(make):
    with pytest.raises(InputError):
        make()


def test_restoring_does_not_ring_beside_a_gap():
    run = simulate_runs(10_000, seed=1, car=Car(chord_m=18.9)).runs[0].select("level_left")
    broken = replace(
        run,
        channels={"level_left": np.where(run.chainage_m % 1000 < 950, run["level_left"], np.nan)},
    )
    after_gap = slice(5, None, 5)
    ours, truth = (Grid.of(run).sd(profile(r, "level_left"))[after_gap] for r in (broken, run))
    np.testing.assert_allclose(ours, truth, rtol=0.08)
