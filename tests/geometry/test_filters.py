"""Sine waves through each measuring system, against its transfer function."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from permway.errors import InputError
from permway.geometry.bands import D1, D2, D3, Band, band_gain, band_pass, design_filter
from permway.geometry.chords import mid_chord, restore
from permway.geometry.twist import twist, warp

STEP = 0.25
X = np.arange(0, 8000, STEP)
MIDDLE = slice(12_000, 20_000)


def wave(wavelength, phase=0.7):
    return np.sin(2 * np.pi * X / wavelength + phase)


@pytest.mark.parametrize("band", [D1, D2, D3])
@pytest.mark.parametrize("wavelength", [2.5, 3, 8, 25, 42, 70, 100, 150, 220])
def test_a_band_scales_a_wave_by_the_butterworth_formula_and_does_not_move_it(band, wavelength):
    f, f1, f2 = np.tan(np.pi * STEP / np.array([wavelength, band.longest_m, band.shortest_m]))
    gain = 1 / (1 + (np.sqrt(2) - 1) * ((f**2 - f1 * f2) / (f * (f2 - f1))) ** 8)
    out = band_pass(wave(wavelength), STEP, band)
    np.testing.assert_allclose(out[MIDDLE], gain * wave(wavelength)[MIDDLE], atol=1e-4)
    assert band_gain(wavelength, STEP, band) == pytest.approx(gain, abs=1e-6)
    if wavelength in band:
        assert gain == pytest.approx(0.5**0.5)


@pytest.mark.parametrize("band", [D1, D3])
@pytest.mark.parametrize("size", [1, 2, 300, 20_000])
def test_a_band_is_scipys_filter_right_to_the_ends(band, size):
    z = np.random.default_rng(size).normal(size=size).cumsum()
    padding = min(size - 1, round(6 * band.longest_m / STEP))
    level = z - np.linspace(z[0], z[-1], size)
    expected = signal.sosfiltfilt(design_filter(STEP, band), level, padlen=padding)
    np.testing.assert_allclose(band_pass(z, STEP, band), expected, atol=1e-8)


def test_a_series_with_a_gap_is_filtered_like_an_array():
    z = np.where(abs(X - 100) < 5, np.nan, wave(9))
    np.testing.assert_array_equal(band_pass(pd.Series(z, X), STEP), band_pass(z, STEP))


def test_a_gradient_and_a_datum_change_nothing():
    np.testing.assert_allclose(
        band_pass(wave(9) + 52_000 + 12 * X, STEP), band_pass(wave(9), STEP), atol=1e-6
    )


@pytest.mark.parametrize("through", [band_pass, lambda z, step: restore(z, step, 10)])
def test_a_gap_stays_a_gap_and_does_not_spread(through):
    whole = wave(9) + 100
    broken = whole.copy()
    broken[:7] = broken[16_000:16_200] = broken[-3:] = np.nan
    out = through(broken, STEP)
    np.testing.assert_array_equal(np.isnan(out), np.isnan(broken))
    np.testing.assert_allclose(out[17_000:20_000], through(whole, STEP)[17_000:20_000], atol=0.01)
    assert np.nanmax(np.abs(out)) < 3
    assert np.isnan(through(np.full(50, np.nan), STEP)).all()
    assert len(through(np.ones(1), STEP)) == 1


@pytest.mark.parametrize(("step", "band"), [(2.0, D1), (0.25, Band(25, 3)), (0.25, Band(0, 3))])
def test_impossible_bands_are_refused(step, band):
    with pytest.raises(InputError):
        band_pass(X, step, band)


@pytest.mark.parametrize("chord", [10, 18.8976])
@pytest.mark.parametrize("wavelength", [5, 9.4488, 10, 20, 60])
def test_a_chord_scales_a_wave_by_one_less_a_cosine(chord, wavelength):
    gain = 1 - np.cos(np.pi * chord / wavelength)
    out = mid_chord(wave(wavelength), STEP, chord)
    np.testing.assert_allclose(out[MIDDLE], gain * wave(wavelength)[MIDDLE], atol=0.01)
    assert np.isnan(out).sum() == 2 * np.ceil(chord / 2 / STEP)


def test_the_offset_on_a_circle_is_the_chord_squared_over_eight_radii():
    x = np.arange(-50, 50, STEP)
    assert mid_chord(1000 * np.sqrt(800**2 - x**2), STEP, 20)[200] == pytest.approx(62.5, rel=1e-3)


@pytest.mark.parametrize(("band", "wavelength"), [(D1, 3.5), (D1, 8), (D1, 20), (D2, 45), (D3, 99)])
def test_restoring_offsets_gives_the_filtered_profile(band, wavelength):
    restored = restore(mid_chord(wave(wavelength), STEP, 10), STEP, 10, band)
    expected = band_pass(wave(wavelength), STEP, band)
    np.testing.assert_allclose(restored[MIDDLE], expected[MIDDLE], atol=0.01)


def test_restoring_does_not_blow_up_where_the_chord_is_blind():
    largest = [np.abs(restore(wave(w), STEP, 10)[MIDDLE]).max() for w in np.linspace(4.6, 5.4, 17)]
    assert 5 < max(largest) <= 10.1


@pytest.mark.parametrize("base", [2.4, 3, 9])
@pytest.mark.parametrize("wavelength", [3, 6, 30])
def test_twist_scales_a_wave_by_twice_a_sine(base, wavelength):
    expected = 2 * np.sin(np.pi * base / wavelength) * wave(wavelength, 0.7 + np.pi / 2)
    np.testing.assert_allclose(
        twist(wave(wavelength), STEP, base)[MIDDLE], expected[MIDDLE], atol=0.05
    )


@pytest.mark.parametrize("wavelength", [10, 60, 200])
def test_the_largest_warp_of_a_wave(wavelength):
    expected = 2 * np.sin(np.pi * min(18.75 / wavelength, 0.5))
    assert warp(wave(wavelength), STEP).max() == pytest.approx(expected, abs=0.01)


def test_warp_is_the_worst_pair_less_than_the_span_apart():
    cant = np.random.default_rng(0).normal(size=200).cumsum()
    cant[50:54] = np.nan
    pairs = [np.nanmax(np.abs(cant[k:] - cant[:-k])) for k in range(1, 10)]
    assert np.nanmax(warp(cant, 1.0, 10)) == max(pairs)
    assert np.nanmax(warp(np.arange(50.0), 1.0, 10)) == 9
