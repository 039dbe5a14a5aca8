"""What every registered forecaster must do. A registry entry can be exempt, with its reason."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from permway import METHODS, InputError, Panel, Targets, Trial, forecaster, simulate_line
from permway.errors import MissingColumnError
from permway.evaluate.rolling import replay
from permway.forecast.statistical import Kalman

pytestmark = pytest.mark.filterwarnings("error")
every_method = pytest.mark.parametrize("entry", METHODS, ids=lambda entry: entry.id)

AWKWARD = {
    "constant": [1.5] * 5,
    "one": [2.0],
    "two": [2.0, 2.1],
    "falling": [2.0, 1.8, 1.6, 1.42, 1.26, 1.1, 0.97, 0.85],
    "sawtooth": [1.0, 1.3, 1.6, 1.0, 1.3, 1.6, 1.0, 1.3, 1.6, 1.0],
    "empty": [np.nan, 1.0, 1.1, np.nan, 1.2, 1.3, 1.35],
    "zero first": [0.0, 0.4, 0.9, 1.3, 1.8, 2.1],
    "zero later": [1.0, 1.1, 0.0, 1.2, 1.3, 0.0],
    "all zero": [0.0] * 6,
    "wild": [1.0, 1.1, 1.1, 500.0, 1.2, 1.3],
    "wild last": [1.0, 1.1, 1.1, 1.2, 1.3, 500.0],
    "gap": [1.0, 1.05, 1.1, 1.5, 1.55, 1.6],
}
EXEMPTIONS = {"constant", "scale", "shift", "width"}
AT = pd.to_datetime(["2021-12-15", "2022-03-01", "2022-09-01"])
LEVELS = (0.05, 0.25, 0.75, 0.95)


@cache
def ordinary():
    return simulate_line("smooth", 24, seed=5).panel.to_frame()


@cache
def awkward():
    """The ordinary sections, and one for each awkward series, with the covariates of the first."""
    frame = ordinary()
    template = frame[frame["section"] == frame["section"][0]]
    extra = []
    for number, (name, values) in enumerate(AWKWARD.items(), start=24):
        rows = template.tail(len(values)).assign(section=name, value=values, start_m=200.0 * number)
        if name == "gap":
            rows["date"] -= pd.to_timedelta([730] * 3 + [0] * 3, unit="D")
        extra.append(rows)
    return pd.concat([frame, *extra], ignore_index=True)


def predict(entry, frame, at=AT, **options):
    model = entry.create(**entry.tiny).fit(Panel.from_frame(frame), seed=1)
    return model.predict(at, LEVELS, **options).set_index("section")


_kept = {}


def usual(entry, frame=ordinary):
    if (entry.id, frame) not in _kept:
        _kept[entry.id, frame] = predict(entry, frame())
    return _kept[entry.id, frame]


def numbers(forecast):
    return forecast[["q05", "q25", "median", "q75", "q95"]].to_numpy()


def unless_exempt(entry, test):
    if test in entry.exempt:
        pytest.skip(entry.exempt[test])


@every_method
def test_entry_is_complete(entry, pytestconfig):
    assert (pytestconfig.rootpath / "notebooks" / f"{entry.page}.py").is_file()
    assert set(entry.exempt) <= EXEMPTIONS
    assert all(len(reason) > 20 for reason in entry.exempt.values())
    assert [other.id for other in METHODS].count(entry.id) == 1


@every_method
def test_a_constant_stays_constant(entry):
    unless_exempt(entry, "constant")
    np.testing.assert_allclose(usual(entry, awkward)["median"]["constant"], 1.5, rtol=0.02)


def test_no_targets_give_an_empty_forecast():
    model = forecaster("svr").fit(ordinary())
    answer = model.forecast(Targets(model.panel, np.empty(0, int), np.empty(0)), LEVELS)
    assert answer.median.shape == (0,) and answer.quantiles.shape == (0, len(LEVELS))


@every_method
def test_awkward_series_give_finite_ordered_quantiles_above_zero(entry):
    values = numbers(usual(entry, awkward))
    assert len(values) == (24 + len(AWKWARD)) * len(AT)
    assert np.isfinite(values).all() and (values >= 0).all()
    assert (np.diff(values, axis=1) >= 0).all()


@every_method
def test_allowing_for_work_gives_ordered_quantiles_too(entry):
    values = numbers(predict(entry, awkward(), future_work="usual"))
    assert np.isfinite(values).all() and (np.diff(values, axis=1) >= 0).all()


@every_method
def test_too_few_readings_fall_back_to_the_last_value_and_are_counted(entry):
    forecast, fewest = usual(entry, awkward), entry.create(**entry.tiny).min_readings
    for name in ("one", "two"):
        if len(AWKWARD[name]) < fewest:
            assert forecast["fallback"][name].all()
    last = awkward().groupby("section")["value"].last()
    fallen = forecast[forecast["fallback"]]
    np.testing.assert_array_equal(fallen["median"], last[fallen.index])


@every_method
@pytest.mark.parametrize("name", ["constant", "one", "two", "all zero"])
def test_a_panel_of_one_short_section_is_forecast(entry, name):
    forecast = predict(entry, awkward().query("section == @name"))
    assert np.isfinite(numbers(forecast)).all()
    if name == "constant" and "constant" not in entry.exempt:
        np.testing.assert_allclose(forecast["median"], 1.5, rtol=0.02)


@every_method
def test_smooth_series_rarely_fall_back(entry):
    assert usual(entry)["fallback"].mean() < 0.05


@every_method
def test_same_seed_same_result_with_rows_in_any_order_and_repeated(entry):
    frame = pd.concat([ordinary(), ordinary().head(30)]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(predict(entry, frame), usual(entry), rtol=1e-9)


@every_method
def test_forecast_scales_with_the_values(entry):
    unless_exempt(entry, "scale")
    scaled = predict(entry, ordinary().assign(value=ordinary()["value"] * 25.4))
    np.testing.assert_allclose(numbers(scaled), 25.4 * numbers(usual(entry)), rtol=0.02)


@every_method
def test_forecast_moves_with_the_dates(entry):
    unless_exempt(entry, "shift")
    four_years = pd.Timedelta(days=1461)
    moved = predict(entry, ordinary().assign(date=ordinary()["date"] + four_years), AT + four_years)
    np.testing.assert_allclose(numbers(moved), numbers(usual(entry)), rtol=0.02)


@every_method
def test_a_date_before_the_last_inspection_is_refused(entry):
    last = ordinary()["date"].max().date().isoformat()
    with pytest.raises(InputError, match=f"2021-03-01.*{last}"):
        predict(entry, ordinary(), "2021-03-01")


@every_method
def test_needs_lists_exactly_the_columns_that_it_reads(entry):
    bare = ordinary()[["section", "date", "value", *entry.needs]]
    assert np.isfinite(numbers(predict(entry, bare))).all()
    for column in entry.needs:
        with pytest.raises(MissingColumnError, match=column):
            predict(entry, bare.drop(columns=column))


@every_method
def test_changing_the_future_moves_no_forecast(entry):
    panel = simulate_line("passenger", 12, seed=2).panel
    trial = Trial.plan(panel, origins=1, horizon=120)
    future = panel.time > trial.origins[0]
    columns = panel.columns.copy()
    columns.loc[future, columns.select_dtypes(float).columns] *= 3
    changed = replace(
        panel,
        value=np.where(future, panel.value * np.resize([0.3, 2.0, 0.5], len(future)), panel.value),
        maintained=panel.maintained | future,
        columns=columns,
    )
    before, after = (
        replay(replace(trial, panel=each), entry.create(**entry.tiny)) for each in (panel, changed)
    )
    pd.testing.assert_frame_equal(before, after, check_exact=True)


@cache
def held_out():
    """A passenger line up to an origin, and its next half year's readings that follow no work."""
    line = simulate_line("passenger", 40, seed=2)
    trial = Trial.plan(line.panel, 1, 183, line.truth["work"].to_numpy())
    known = line.panel.select(line.panel.time <= trial.origins[0])
    later = trial.targets.query("no_work")
    section = line.panel.locate(known)[later["section"]]
    return Targets(known, section, later["time"].to_numpy()), later["actual"].to_numpy()


def check_intervals(model):
    """Loose bounds on a 90% band, which catch a broken law. The leaderboard ranks sound ones."""
    targets, actual = held_out()
    forecast = model.fit(targets.panel, seed=1).forecast(targets)
    raw = model._quantiles(targets, np.array([0.05, 0.25, 0.5, 0.75, 0.95]))
    if raw is not None:
        raw, median = raw[~forecast.fallback], model._median(targets)[~forecast.fallback]
        assert np.isfinite(raw).all() and (raw > 0).all(), "raw quantiles are out of range"
        assert (np.diff(raw, axis=1) > 0).all(), "raw quantiles do not rise with their level"
        assert np.allclose(raw[:, 2], median, rtol=0.02), "raw q50 is not the median"
    low, high = forecast.quantiles.T
    assert np.mean((low <= actual) & (actual <= high)) >= 0.5, "the band is too narrow"
    assert np.median((high - low) / actual) < 1, "the band is too wide"
    assert (high < 5 * actual).all(), "the band is too wide"


@every_method
def test_raw_quantiles_are_sound_and_the_band_is_neither_too_narrow_nor_too_wide(entry):
    unless_exempt(entry, "width")
    # A network learns its quantiles, which takes more than a few steps of training.
    trained = {"steps": 400} if entry.id in ("dnn", "lstm") else {}
    check_intervals(entry.create(**{**entry.tiny, **trained}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda raw, levels: np.where(levels == 0.95, 2e6, raw), "too wide"),  # 2 km
        (lambda raw, levels: raw[:, ::-1], "do not rise"),
        (lambda raw, levels: np.where(levels == 0.05, -2e6, raw), "out of range"),
        (lambda raw, levels: raw * np.nan, "out of range"),
        (lambda raw, levels: raw + 0.5, "not the median"),
        (lambda raw, levels: 0.01 * raw + 0.99 * raw.mean(axis=1, keepdims=True), "too narrow"),
    ],
)
def test_a_broken_law_fails_though_the_base_class_tidies_it(damage, message):
    class Broken(Kalman):
        def _quantiles(self, targets, levels):
            return damage(super()._quantiles(targets, levels), levels)

    with pytest.raises(AssertionError, match=message):
        check_intervals(Broken())


@cache
def close_readings():
    """Sections that were read on a few consecutive days, after the ordinary ones' last run."""
    frame = ordinary()
    template = frame[frame["section"] == frame["section"][0]]
    days = frame["date"].max() - pd.to_timedelta(np.arange(4, -1, -1), unit="D")
    rising = np.array([1.4, 1.46, 1.5, 1.58, 1.66])
    parts = [
        template.tail(5).assign(section=name, date=days, value=values, start_m=200.0 * number)
        for number, (name, values) in enumerate(
            [("up", rising), ("down", rising[::-1]), ("two", [np.nan] * 3 + [1.4, 1.5])], start=24
        )
    ]
    return pd.concat(parts, ignore_index=True)


@every_method
@pytest.mark.parametrize("alone", [False, True])
def test_close_readings_do_not_support_a_sure_forecast_a_year_ahead(entry, alone):
    close = close_readings()
    frame = close if alone else pd.concat([ordinary(), close])
    last = close.groupby("section")["value"].last()
    forecast = predict(entry, frame, close["date"].max() + pd.Timedelta(days=365)).loc[last.index]
    assert alone or (forecast["median"] < 3 * last).all()
    assert (forecast["q05"] <= last).all() and (forecast["q95"] > 1.05 * last).all()


def test_no_two_ids_forecast_alike():
    medians = {
        entry.id: entry.create(**entry.tiny)
        .fit(Panel.from_frame(ordinary()))
        .predict(AT, ())["median"]
        for entry in METHODS
    }
    twins = [
        (a, b) for a, b in combinations(medians, 2) if np.allclose(medians[a], medians[b], 1e-4)
    ]
    assert not twins
