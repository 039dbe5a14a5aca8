# %% [markdown]
# # Strong baselines: group median, pooled drift, Theta and gradient boosting
#
# A method that beats the last value has shown that it knows something. But what? It may only have
# found that track tends to get worse, or that a high reading tends to be followed by a lower one.
# One number can know either. This page builds two such baselines, and then the two rivals that a
# forecaster from another field would try first. None of the four is in the review.

# %% tags=["remove-cell"]
from permway.plot import page

page.start()

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import permway
from permway.plot.tables import ratio_table
from permway.studies.leaderboard import run_benchmark

panel = permway.simulate_line("passenger", sections=200, seed=3).panel

# %% [markdown]
# ## Pooled drift: everything wears at one rate
#
# Add the same growth to every section's last value:
#
# $$\hat x = x_\text{last} + r\,h ,$$
#
# where $h$ is the time ahead in days and $r$ a rate in mm a day. Each *maintenance cycle*, the
# readings of one section between two works, has its own rate from its first reading to its last. We
# take the median of those, counting each cycle by how long it lasted.

# %%
from permway.maintenance import cycle_start


class Drift(permway.Forecaster):
    whole_history = True  # earlier cycles tell of the rate too

    def _fit(self, history):
        readings = pd.DataFrame({"days": history.time, "mm": history.value})
        cycles = readings.groupby(cycle_start(history))
        change = (cycles.last() - cycles.first()).query("days > 0")
        rates = change["mm"] / change["days"]
        self.rate = np.quantile(rates, 0.5, weights=change["days"], method="inverted_cdf")

    def _median(self, targets):
        return targets.last_value + self.rate * targets.ahead


drift = Drift().fit(panel)
np.testing.assert_allclose(drift.rate, permway.forecaster("pooled_drift").fit(panel).rate)
print(f"{365.25 * drift.rate:.2f} mm a year")

# %% [markdown]
# ## Group median: everything returns to one level
#
# Forget the section's own readings, and forecast the median of all readings of its group, such as
# the defects of one type on one class of track. That sounds hopeless, and on most track it is. But
# where readings scatter about a common level, a high one was partly bad luck, and the next will be
# lower. This is *regression to the mean*.

# %% tags=["needs-ras2015"]
from permway.datasets import ras2015

defects = ras2015.defect_series()
tags = defects.to_frame()
tags["level"] = tags.groupby(["type", "track_class"])["value"].transform("median")

library = permway.forecaster("group_median").fit(defects).predict("2014-06-30", quantiles=())
np.testing.assert_allclose(library["median"], tags["level"].iloc[defects.last])

# %% tags=["hide-input", "needs-ras2015"]
from permway.plot.style import INK, ORANGE

above = tags["value"] - tags["level"]
steps = pd.DataFrame({"now": above, "next": above.groupby(tags["section"]).shift(-1)}).dropna()
bands = steps.groupby(pd.qcut(steps["now"], 12)).median()
plt.plot(steps["now"], steps["next"], ".", alpha=0.15, ms=3)
plt.plot(bands["now"], bands["next"], "o-", color=ORANGE, label="Median of the next reading")
plt.axline((0, 0), slope=1, color=INK, ls="--", label="The last value's forecast")
plt.axhline(0, color=INK, ls=":", label="The group median's forecast")
plt.gca().set(xlim=(-0.4, 0.6), ylim=(-0.4, 0.6), title="RAS 2015 defects (measured)")
plt.gca().set(xlabel="A reading, above its group's median (in)", ylabel="The next reading (in)")
plt.legend()
page.show("Each defect reading against the next. The next lies near the group's median regardless.")

# %% [markdown]
# ## The Theta method
#
# Theta is a standard entrant in forecasting competitions. It comes to [exponential
# smoothing](../statistical/exponential_smoothing.py) plus *half* the slope of a straight line, so
# it hedges between "no trend" and "the trend goes on". For $n$ readings and $h$ steps ahead,
#
# $$\hat x = \ell + \frac{b}{2} \left(h - 1 + \frac{1 - (1 - \alpha)^n}{\alpha}\right) ,$$
#
# where $\ell$ is the smoothed level, $\alpha$ the weight of the newest reading in it, and $b$ the
# least-squares slope a step. $\alpha$ is chosen for the least squared error one step ahead. Here is
# the formula beside statsmodels, and beside the forecaster `theta`, which fits all sections at once
# on their readings since the last work.

# %%
from statsmodels.tsa.forecasting.theta import ThetaModel

from permway.forecast import Targets

one_section = permway.simulate_line("smooth", sections=1, seed=2).panel
x = one_section.value
fitted = ThetaModel(x, deseasonalize=False).fit()
alpha, n, h = fitted.params["alpha"], len(x), np.arange(1, 4)

level = pd.Series(x).ewm(alpha=alpha, adjust=False).mean().iloc[-1]
slope = np.polyfit(np.arange(n), x, 1)[0]
by_hand = level + slope / 2 * (h - 1 + (1 - (1 - alpha) ** n) / alpha)
np.testing.assert_allclose(by_hand, fitted.forecast(3), rtol=1e-4)
days = one_section.time[-1] + h * np.diff(one_section.time).mean()
ours = permway.forecaster("theta").fit(one_section).forecast(Targets(one_section, 0 * h, days), ())
np.testing.assert_allclose(by_hand, ours.median, rtol=1e-4)
print(f"alpha = {alpha:.2f}; forecasts {by_hand.round(3)} mm")

# %% [markdown]
# ## Gradient boosting, or any scikit-learn regressor
#
# The other usual move is to turn the panel into a table. Each row joins a reading to a later one of
# the same cycle. Its inputs are what was known at the first: the level, recent and long-run rates,
# the age of the cycle, some covariates and the horizon. Its output is the growth of the logarithm.
# `Regression` builds that table, and hands it to whichever regressor you give it.
#
# *Gradient boosting* adds small decision trees, each fitted to what the earlier ones got wrong.
# With the absolute loss it forecasts the median, which is what the MAE rewards.

# %%
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

from permway.forecast.baseline import Regression

trees = Regression(HistGradientBoostingRegressor(loss="absolute_error"))
ours, registered = (
    model.fit(panel).predict("2025-01-01", quantiles=())["median"]
    for model in (trees, permway.forecaster("boosting"))
)
np.testing.assert_allclose(ours, registered)

# %% [markdown]
# ## The scores
#
# To score a regressor of your own, put it where `Ridge()` stands.

# %%
run = run_benchmark(
    ["group_median", {"Drift": Drift()}, "theta", "boosting", {"Ridge": Regression(Ridge())}]
)
board = run.scores()
ratio_table(board, "no_work")

# %%
ratio_table(board)

# %% tags=["remove-cell"]
ratios = board.set_index(["dataset", "view", "method"])["mae_ratio"]
drift_gain = 1 - ratios["passenger", "no_work", "Drift"]
page.check(drift_gain > 0.05, "one rate gains on the passenger line")
page.check(ratios["passenger", "all", "group_median"] > 2, "the group median fails on a line")

# %% [markdown]
# Where no work follows, one rate for the whole simulated passenger line already cuts the last
# value's error by {eval}`f"{drift_gain:.0%}"`. A model has to gain more than that before its
# equations have earned anything. The group median fails there, since sections differ far more than
# they change.

# %% tags=["remove-cell", "needs-ras2015"]
constant = run.compare("group_median", "last_value", "ras2015")
page.check(run.compare("group_median", "boosting", "ras2015").wins, "a constant beats boosting")

# %% [markdown] tags=["needs-ras2015"]
# On the measured defects it is the best of these, at {eval}`f"{constant}"` with its 95% interval.
# A defect is recorded only above a threshold and is repaired when it grows, so its own past says
# little. Any model that pulls towards the middle will seem to forecast well on such data.

# %% tags=["remove-cell", "needs-ltpp"]
on_roads = run.compare("boosting", "Drift", "ltpp", "no_work")
page.check(not on_roads.wins, "boosting does not beat one rate on the roads")

# %% [markdown] tags=["needs-ltpp"]
# On the [measured roads](road_roughness.py), boosting's error with no work is {eval}`f"{on_roads}"`
# times the drift's. A hundred trees have not beaten one number.

# %% [markdown]
# So beside any score, ask for these. If the group median does as well, the gain is regression to
# the mean. If the pooled drift does, the model has learned only that track wears.
#
# ## Exercises
#
# ```{exercise} The mean rate
# :label: baselines-mean
# `Drift` takes the median of the cycles' rates. Will their mean be larger or smaller? Divide the
# total change over all cycles of `panel` by their total duration, and store it, in mm a year, in
# `mean_rate`.
# ```

# %% tags=["solution"]
cycles = pd.DataFrame({"days": panel.time, "mm": panel.value}).groupby(cycle_start(panel))
total = (cycles.last() - cycles.first()).sum()
mean_rate = 365.25 * total["mm"] / total["days"]
print(f"Mean {mean_rate:.2f}, median {365.25 * drift.rate:.2f} mm a year")

# %% tags=["solution", "remove-cell"]
page.check(mean_rate > 365.25 * drift.rate, "the mean rate is the larger")

# %% tags=["self-check"]
from permway.answers import expect

expect(
    "mean_rate",
    {
        "Give it in mm a year, not a day.": mean_rate / 365.25,
        "That is the median. Sum the changes, and sum the durations.": 365.25 * drift.rate,
    },
)

# %% [markdown]
# ```{solution} baselines-mean
# :class: dropdown
# It is larger, since a few sections decay very fast. The absolute error rewards the median, so the
# mean rate would overshoot on most sections.
# ```
#
# ```{exercise} A gain from pure noise
# :label: baselines-noise
# Every section is at the same constant level, and each reading has independent normal noise. No
# model can know anything. What ratio to the last value does the group median score on a long
# panel? Work it out, and store it in `noise_ratio`.
# ```

# %% tags=["solution"]
noise_ratio = 1 / np.sqrt(2)
print(f"{noise_ratio:.2f}")

# %% tags=["self-check"]
expect("noise_ratio", {"Variances add, but the MAE goes with the SD.": 1 / 2}, rtol=0.02)

# %% [markdown]
# ```{solution} baselines-noise
# :class: dropdown
# The last value's error holds two readings' noise, and the median's only one. So a gain of
# {eval}`f"{1 - noise_ratio:.0%}"` can be had with no trend at all. Set that beside the RAS 2015
# column above.
# ```
#
# ```{exercise} Your own regressor
# :label: baselines-neighbours
# Backtest scikit-learn's `KNeighborsRegressor(50)` on `panel`. Store its `mae_ratio` with no work
# in `neighbours_ratio`. Then use the result's `compare` to see whether it beats `"pooled_drift"`.
# ```

# %% tags=["solution"]
from sklearn.neighbors import KNeighborsRegressor

entrants = {"Neighbours": Regression(KNeighborsRegressor(50)), "Drift": "pooled_drift"}
result = permway.backtest(panel, entrants)
neighbours_ratio = result.compare("Neighbours", "last_value", "no_work").ratio
paired = result.compare("Neighbours", "Drift", "no_work")
print(f"{neighbours_ratio:.2f} of the last value's error, and {paired} of the drift's")

# %% tags=["self-check"]
over_all = result.compare("Neighbours", "last_value").ratio
expect("neighbours_ratio", {"Take the view `no_work`.": over_all})

# %% [markdown]
# ```{solution} baselines-neighbours
# :class: dropdown
# It scores {eval}`f"{neighbours_ratio:.2f}"`, which looks like skill. Against the drift it scores
# {eval}`f"{paired}"`, and that is a win only if the whole interval lies below 1.
# ```
