# %% [markdown]
# # Auto: a pooled switching Kalman filter, blended with simple forecasts
#
# Most methods of the review fit a trend to one section. On [measured data and noisy
# lines](../results/leaderboard.py), such trends mostly do *worse* than saying that nothing will
# change. Six months of growth are small beside the noise of a reading, and beside the tampings that
# nobody wrote down.
#
# Can anything do better? This page builds `auto`, the default of `permway forecast`. It is not in
# the review ([Liao et al., 2022](../../book/bibliography.md)). It borrows from several of its
# families, and learns everything from the panel that it is given. Then we take it apart, to see
# which parts earn their place on measured data.

# %% tags=["remove-cell"]
from permway.plot import page

page.start()

# %% [markdown]
# ## The model
#
# **A scale.** Rough track is noisier than good track, so we work on $z$, the logarithm of the
# reading's height above an *origin*. The origin is the value at which changes would vanish, and is
# estimated: near 0 mm for an SD, and near 1435 mm for a whole gauge. Another power replaces the
# logarithm if it clearly forecasts the panel's past better. We count $z$ in typical steps and time
# in usual intervals between runs, so neither has a unit.
#
# **A filter.** A reading of one section, on run $k$, is
#
# $$z = \ell + u + b_k + \varepsilon .$$
#
# The *level* $\ell$ grows at a rate $r$ that follows the seasons. The *swing* $u$ is movement that
# fades again, as when clay dries. The *bias* $b_k$ is shared by all sections of the run, and
# $\varepsilon$ is noise. A [Kalman filter](../statistical/kalman.py) tracks $\ell$, $u$ and $r$.
# Ours is a *switching* filter, which weighs five explanations of each reading: it is ordinary, a
# one-off error, the first after work, the first after a sudden fault, or the first after an
# *upturn* in the rate. How large and how common these are is learned from many sections together.
# That is *pooling*. A section's rate starts at the pool's, and leaves it only as far as its own
# readings justify. After work it may go back to the pool's.
#
# **A blend.** No one model suits every panel. So the filter's forecast is averaged with seven
# simple ones, with weights that the panel's own past decides.
#
# **The chance of work.** The blend gives a median $m$ if nothing is done, with SD $s$. A logistic
# regression gives the chance $p$ of work before the target date, from the section's state and its
# neighbours'. Work would leave the section near $m_w$. The forecast that allows for it is the
# median of the mixture, the $z$ at which
#
# $$
# (1 - p)\,\Phi\!\left(\frac{z - m}{s}\right) + p\,\Phi\!\left(\frac{z - m_w}{s_w}\right) = \frac12
# ,
# $$
#
# where $\Phi$ is the normal distribution function.
#
# **Corrections.** A regression and a set of boosted trees each learn what is still wrong, from the
# section's history, its neighbours, and up to three other *channels* that move with this one, such
# as twist. They are first fitted on the earliest 70% of the readings and tried on the rest. That
# small backtest sets their weights, and its errors set the width of the intervals. These are
# widened by how much the whole panel's growth has differed from one period to another.
#
# The rest of the page scores this object. Change it, to `without=["work_chance"]` say, and run the
# page again.

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from sklearn.base import clone

import permway
from permway import Targets
from permway.plot.tables import ratio_table, table
from permway.studies import benchmark

model = permway.forecaster(
    "auto",
    without=[],  # parts to switch off
    max_readings=6000,  # from which the filter learns its dynamics
    steps=8,  # of that learning
    max_pairs=40_000,  # from which the corrections are learned
    trees=40,
)
LINES = ["passenger", "freight", "tram"]
VIEWS = {"all": "all targets", "no_work": "no work"}

# %% [markdown]
# ## Work, or a bad reading?
#
# A reading comes in 30% low. Was the section tamped? One reading cannot say, but the next one can.
# Take a simulated line, hide its records, and plant both cases in one section.

# %% tags=["quick-only"]
simulated = permway.simulate_line("passenger", sections=200, seed=1)
frame = simulated.panel.to_frame()[["section", "date", "value", "start_m"]]
quiet = simulated.truth["work"].groupby(frame["section"]).sum().idxmin()
rows = frame.index[frame["section"] == quiet]
frame.loc[rows[10], "value"] *= 0.7  # one bad reading
frame.loc[rows[25:], "value"] *= 0.7  # a tamping
panel = permway.Panel.from_frame(frame)
model = model.fit(panel)

# %% tags=["hide-input", "quick-only"]
from permway.plot.charts import LEVEL
from permway.plot.style import BLUE, INK, ORANGE

state, at, dates = model.state, rows.to_numpy(), frame["date"][rows]
top, bottom = plt.subplots(2, sharex=True, figsize=(7.5, 5), height_ratios=[2, 1])[1]
top.plot(dates, frame["value"][rows], "o", color=INK, label="Reading")
top.plot(dates, state.axis.value(state.get("level", at)), color=BLUE, label="Filtered level")
top.set(ylabel=LEVEL, title=f"Section {quiet} (simulated)")
top.legend()
at_once, later = state.get("work_now", at), state.get("work", at)
bottom.plot(dates, at_once, "o", color=ORANGE, mfc="white", label="On the day")
bottom.plot(dates, later, "x", color=BLUE, label="One run later")
bottom.set(xlabel="Date", ylabel="Chance of work", ylim=(-0.1, 1.1))
bottom.legend(loc="center left")
page.check(later[10] < 0.1 and later[25] > 0.8, "the next reading tells the two cases apart")
page.show(
    "Two low readings. The one that rebounds is dismissed; the one that lasts is called work."
)

# %% [markdown]
# On the day, the filter gives work a chance of {eval}`f"{at_once[10]:.0%}"` at the first fall and
# {eval}`f"{at_once[25]:.0%}"` at the second. One run later the chances are
# {eval}`f"{later[10]:.0%}"` and {eval}`f"{later[25]:.0%}"`. The sharp rise near the end is a fault.
#
# ### One step of the filter by hand
#
# The chances in that figure come from Bayes' rule. Each explanation has prior odds, and expects a
# change in $z$ of some mean and variance. Its weight is its odds times the density of the change
# that was seen. We use Student's density, whose long tails forgive a wild reading. The four rare
# events have the longest tails, all of one shape, so no size of jump can prove it a one-off.
# Work can only lower a section, and a fault or an upturn can only raise it. Take a section's second
# reading, one usual interval after its first.

# %% tags=["quick-only"]
from permway.forecast.auto import run_filter
from permway.forecast.auto.switching import OUTPUTS

pool = model.state.dynamics  # what was learned from all sections together
faded = 1 - np.exp(-1 / pool.swing_time)
# An ordinary change has the noise of two readings, some swing, and an uncertain growth.
variance = 2 * pool.noise**2 + 2 * faded * pool.swing**2 + pool.rate_spread**2 + pool.wander**2
explanations = pd.DataFrame(
    {
        "odds": [1, pool.one_off_odds, pool.work_odds, pool.fault_odds, pool.upturn_odds],
        "jump": [0, 0, -pool.work_fall, 0, 0],
        "extra_sd": [0, pool.one_off_size, pool.work_spread, pool.fault_size, pool.upturn_size],
        "freedom": [15, 3, 3, 3, 3],  # fewer degrees of freedom give longer tails
    },
    index=["Ordinary", "One-off error", "Work", "Fault", "Upturn"],
)


def posterior(change):
    """The chance of each explanation."""
    mean = pool.rate + explanations["jump"]
    sd = np.sqrt(variance + explanations["extra_sd"] ** 2)
    density = stats.t.pdf(change, explanations["freedom"], mean, sd)
    # Cut the wrong side off each one-sided law, softly, and scale up what is left.
    up = special.expit(1.7 * (change - pool.rate) / np.sqrt(variance))
    side = [1, 1, (1 - up) / stats.t.cdf(pool.work_fall / pool.work_spread, 3), 2 * up, 2 * up]
    weight = explanations["odds"] * density * side
    return weight / weight.sum()


# The library's filter on the same two readings. Its first input is the gap.
two_readings = np.zeros((2, 5), "float32")
two_readings[1, 0] = 1
_, filtered = run_filter(np.array([0.0, -8.0]), two_readings, pool)
np.testing.assert_allclose(posterior(-8)["Work"], filtered[1, OUTPUTS.index("work")], rtol=1e-5)

weighed = pd.DataFrame({f"{change:+d}": posterior(change) for change in (-8, -4, 0, 4, 8)}).T
caption = "The chance of each explanation. Simulated passenger line."
table(weighed.rename_axis("Change in z").reset_index(), caption, ".0%")

# %% [markdown]
# A large fall may be work or a bad reading, and a large rise a fault or a bad reading. The filter
# makes a Kalman update under each explanation. It merges the five into two states, "no jump" and
# "jump", and carries both forward, so that the next reading can choose between them.
#
# ### A jump, or a section that runs away
#
# One reading says almost nothing of an upturn. Even three rises in a row may be noise. So
# the filter adds up evidence: each reading that comes in $e$ SDs above its forecast updates
#
# $$R \leftarrow (1 + R)\,\exp\!\left(1.5\,e - 1.5^2/2\right),$$
#
# with $e$ held between $-3$ and 3, and the odds of an upturn are multiplied by $1 + R$. Ordinary
# readings soon bring $R$ back to nothing. The odds themselves are learned from the panel. Here are
# three endings, planted in three sections of the same line.

# %% tags=["quick-only"]
endings = {
    "Three small rises": [1.06, 1.12, 1.19],
    "A jump at the last run": [1.7],
    "Accelerating": 1 + 0.012 * np.arange(1, 10) ** 2,
}
spoiled = frame.copy()
chosen = np.flatnonzero(panel.time[panel.last] == panel.time.max())[[10, 50, 90]]
for section, factors in zip(chosen, endings.values(), strict=True):
    own = np.flatnonzero(panel.section == section)
    spoiled.loc[own, "value"] = 1.3 + np.random.default_rng(0).normal(0, 0.03, len(own))
    spoiled.loc[own[-len(factors) :], "value"] = 1.3 * np.array(factors)
coming = frame["date"].max() + pd.to_timedelta([1, 30, 60, 90], unit="D")
outlooks = clone(model).fit(spoiled).predict(coming)

# %% tags=["hide-input", "quick-only"]
axes = plt.subplots(1, 3, sharey=True, figsize=(7.5, 3))[1]
ends = []
for ax, title, name in zip(axes, endings, panel.sections["section"][chosen], strict=True):
    past = spoiled[spoiled["section"] == name].tail(14)
    future = outlooks[outlooks["section"] == name]
    days, ahead = ((part["date"] - frame["date"].max()).dt.days for part in (past, future))
    ax.plot(days, past["value"], "o", color=INK, ms=3, label="Reading")
    ax.plot(ahead, future["median"], color=BLUE, label="Median")
    ax.fill_between(ahead, future["q05"], future["q95"], color=BLUE, alpha=0.2, lw=0, label="90%")
    ax.set(title=title, xlabel="Days from the last run")
    ends.append(future[["q05", "median", "q95"]].iloc[-1] / past["value"].iloc[-1])
axes[0].set(ylabel=LEVEL)
axes[0].legend(loc="upper left")
page.check(ends[0]["median"] < 1.05 and ends[2]["median"] > 1.1, "only the upturn is continued")
page.check(ends[1]["q05"] < 0.75 and ends[1]["q95"] > 1, "the band spans both fates of a jump")
page.show(
    "Three simulated sections. Three small rises are not continued, a fresh jump gets a wide band, "
    "and an accelerating section is forecast to go on rising."
)

# %% [markdown]
# The small rises start no trend. The jump may or may not last, and its band is wide. The
# accelerating section is forecast to go on rising.
#
# ### Detecting work on a whole line
#
# The simulator knows where work was really done, so we can score the detector. *Precision* is the
# share of its alarms that are true. *Recall* is the share of the work that it finds. The control is
# the rule that the other methods use: a sharp fall that lasts.

# %% tags=["quick-only"]
from permway.maintenance import detect_work

filter_alone = clone(model).set_params(without=[*model.without, "boosting", "regression"])
detections = []
for name in LINES:
    line = benchmark.simulation(name)
    no_records = line.panel.to_frame()[["section", "date", "value", "start_m"]]
    no_records = permway.Panel.from_frame(no_records)
    work, level = line.truth["work"].to_numpy(), line.truth["level_mm"].to_numpy()
    clear_work = work & (level < 0.85 * no_records.previous(level))
    detectors = {
        "Filter": filter_alone.fit(no_records).work,
        "Threshold rule": detect_work(no_records),
    }
    for detector, alarms in detectors.items():
        detections.append(
            {
                "Line": name.capitalize(),
                "Detector": detector,
                "Precision": work[alarms].mean(),
                "Recall": alarms[work].mean(),
                "Recall of falls over 15%": alarms[clear_work].mean(),
            }
        )
found = pd.DataFrame(detections)
table(found, "Finding work without records, against the truth. Simulated lines.", ".0%")

# %% tags=["remove-cell", "quick-only"]
ours, rule = (rows.set_index("Line") for _, rows in found.groupby("Detector", sort=False))
page.check((ours["Recall"] > rule["Recall"] + 0.05).all(), "the filter finds more work")
page.check(ours["Precision"].min() > 0.85, "few of its alarms are false")
page.check(
    ours["Recall"].max() < 0.8 and ours["Recall of falls over 15%"].min() > 0.88,
    "it misses small work",
)

# %% [markdown]
# The filter finds more of the work than the rule, with few false alarms. It still misses much. The
# last column says why: it finds nearly all work that made a clear difference. A machine that runs
# on over good track leaves little trace in the readings.
#
# ## The blend
#
# The filter has seven rivals, each a line of arithmetic:
#
# | Member | Its forecast of $z$, a time $h$ ahead |
# |---|---|
# | Damped filter | The filter's, with a very fast rate cut back |
# | Last value | The last reading, less its run's bias |
# | Pooled drift | That, plus $h$ times one rate for all sections |
# | Smoothing | An exponentially weighted mean of the readings since work, plus that drift |
# | Own rate | The last value, plus $h$ times the section's mean rate, shrunk towards the pool's |
# | Own level | The mean of the section's readings |
# | Group level | The median of its defect type and track class, or else of the whole panel |
#
# Each member forecasts pairs of past readings, the later from the earlier. The weights are
# positive, sum to 1, and give the least absolute error on those pairs. They are drawn towards a
# fixed set, which gives half to the two filters, so a small panel cannot go far wrong. One set
# serves short horizons and one long. The table gives their mean.

# %% tags=["quick-only", "needs-ltpp", "needs-ras2015"]
from permway.forecast.auto.blend import PRIOR

blend_alone = clone(model).set_params(without=["work_chance", "regression", "boosting"])
weights = pd.DataFrame({"Before any evidence": PRIOR})
weights["Passenger"] = blend_alone.fit(panel).blend.weights.mean(axis=0)
for name in ("ltpp", "ras2015"):
    fitted = blend_alone.fit(benchmark.trial(name).panel)
    weights[benchmark.SETS[name].title] = fitted.blend.weights.mean(axis=0)
page.check(weights["RAS 2015"].idxmax() == "group_level", "the group's level leads on RAS 2015")
page.check(weights["Passenger"].idxmax() == "filter", "the filter leads on the simulated line")
members = weights.rename(index=lambda name: name.replace("_", " ").capitalize())
caption = "Each member's weight. Passenger is simulated, and the other two are measured."
table(members.rename_axis("Member").reset_index(), caption)

# %% [markdown] tags=["needs-ltpp", "needs-ras2015"]
# The simulator is built much as the filter is, and there the filter leads. The RAS 2015 defects are
# recorded only while they exceed a threshold, so they scatter about a level that their type sets.
# The blend finds that out, and gives the group {eval}`f"{weights['RAS 2015']['group_level']:.0%}"`
# of the weight.
#
# ## Two questions, two forecasts
#
# "What will it read in six months?" and "what will it read if we do nothing?" are different
# questions. A planner needs the second. Here they are for the section most likely to be tamped.

# %% tags=["quick-only"]
every = np.arange(panel.n_sections)
day = np.full(panel.n_sections, panel.time.max() + 183)
chance = model.work_chance(Targets(panel, every, day))
k = chance.argmax()
for work in ("none", "usual"):
    answer = model.forecast(Targets(panel, every, day, work))
    low, high = answer.quantiles[k]
    print(f"{work}: {answer.median[k]:.2f} mm, 90% between {low:.2f} and {high:.2f}")
print(f"Last reading {panel.value[panel.last[k]]:.2f} mm; chance of work {chance[k]:.0%}")

# %% [markdown]
# The second interval is wide, because the work may or may not come.
#
# The median of the mixture takes a few lines. Suppose that $z$ would rise by 0.05, that work would
# lower it by 0.3, and that work has a chance of 0.3.

# %% tags=["quick-only"]
from permway.forecast.auto import mixture_median


def median(p, m=0.05, s=0.06, m_w=-0.3, s_w=0.15):
    def below(z):
        return (1 - p) * stats.norm.cdf(z, m, s) + p * stats.norm.cdf(z, m_w, s_w)

    return optimize.brentq(lambda z: below(z) - 0.5, -2, 2)


np.testing.assert_allclose(median(0.3), mixture_median(0.3, 0.05, 0.06, -0.3, 0.15), atol=1e-4)
print(f"Median change in z: {median(0.3):+.3f}")

# %% [markdown]
# Most of the growth is gone, though work is still the less likely outcome. This is one reason why
# "no change" is so hard to beat. (For a section that grows faster than the pool, `auto` also widens
# $s$, since that growth may not go on.)
#
# ## Why a filter alone fails on measured data
#
# In release 0.2.0, `auto` was the filter and its corrections, shaped on our simulator. On the LTPP
# roads, the largest measured panel that we have, its error was 1.03 of the last value's: worse than
# doing nothing. The reasons are worth knowing, as any model built on a simulator may share them.
#
# We looked for them in the states with codes up to 12, and kept the others for a test.

# %% tags=["needs-ltpp"]
roads = benchmark.trial("ltpp")
in_development = roads.panel.sections["section"].str[:2].astype(int).to_numpy() <= 12


def states(chosen):
    """The benchmark's trial, on the chosen sections alone."""
    part = roads.panel.select(chosen[roads.panel.section])
    return replace(roads, panel=part, work=part.maintained, sites=roads.sites[chosen])


measured = {"Development states": states(in_development), "Other states": states(~in_development)}

# %% [markdown] tags=["needs-ltpp"]
# Take the forecast apart, on the targets with no recorded work.

# %% tags=["quick-only", "needs-ltpp"]
from permway.forecast.auto.runs import run_effects
from permway.studies.medians import origins

bare_filter = clone(model).set_params(without=["blend", "work_chance", "regression", "boosting"])
no_upturns = clone(bare_filter).set_params(without=[*bare_filter.without, "upturns"])


def no_more_faults(state):
    return replace(state, dynamics=state.dynamics._replace(fault_odds=0.0))


changes = []
for origin in origins(measured["Development states"]):
    known, wanted = origin.known, origin.targets.query("no_work")
    seen = bare_filter.fit(known).state
    row = known.last[origin.panel.locate(known)[wanted["section"]]]
    when = wanted["time"].to_numpy()
    z = seen.axis.z(known.value)
    any_step, _ = run_effects(known, z, seen.axis, outlying=np.inf)
    plain = no_upturns.fit(known).state
    forecasts = {
        "Last value": z[row],
        "Less its bias, taking any shared step for one": (z - any_step)[row],
        "Less its bias, leaving out large steps that last": seen.z[row],
        "Filter, with neither upturns nor faults to come": no_more_faults(plain).centre(row, when),
        "Filter, with faults to come": plain.centre(row, when),
        "Filter, with upturns": no_more_faults(seen).centre(row, when),
        "Filter, with both": seen.centre(row, when),
    }
    values = pd.DataFrame({name: seen.axis.value(each) for name, each in forecasts.items()})
    values["Actual"] = wanted["actual"].to_numpy()
    changes.append(values.sub(known.value[row], axis=0))
changes = pd.concat(changes, ignore_index=True)
cause = changes.sub(changes["Actual"], axis=0).abs().sum() / changes["Actual"].abs().sum()
grown = changes.median()

jobs = known.maintained
effective = (seen.get("work")[jobs] > 0.5).mean()
page.check(cause.iloc[1] > 1.1 and cause.iloc[2] < 1.05, "a naive run bias spoils the last value")
page.check(grown.iloc[3] < grown["Actual"] / 2, "the rate alone misses most of the growth")
page.check(grown.iloc[4] > grown["Actual"], "the faults to come overshoot")
page.check(cause.iloc[5] < cause.iloc[3] < cause.iloc[6] < cause.iloc[4], "upturns alone do best")
page.check(effective < 0.4, "most recorded jobs do not lower a section")
caption = (
    "Error as a ratio to the last value's. LTPP roads (measured), development states, no work."
)
taken_apart = pd.DataFrame({"Ratio": cause, "Median change (m/km)": grown.round(3) + 0.0})
table(taken_apart.rename_axis("Forecast").reset_index(), caption, ".3f")

# %% [markdown] tags=["needs-ltpp"]
# 1. **Work was taken for a biased run.** A simulated run covers a whole line, so a step that its
#    sections share is the car's. A visit to a road covers one site. When the site is resurfaced,
#    all its sections fall together. Call that a bias, and the "corrected" last value scores
#    {eval}`f"{cause.iloc[1]:.2f}"` before anything is forecast. This was the main fault: with it
#    mended, the old kind of filter already beats the last value by a tenth. A large shared step now
#    counts as a bias only if the next run undoes it. One that lasts along a whole track is put down
#    to a new car, and taken out of each section's history.
# 2. **Growth was filed under faults.** Some roads start to roughen fast, and most do not. A filter
#    without upturns can only call each such rise a fault, and expects no more of them. It forecasts
#    a median rise of {eval}`f"{grown.iloc[3]:.3f}"` m/km, where the roads rose by
#    {eval}`f"{grown['Actual']:.3f}"`. Upturns recover some of that, and score
#    {eval}`f"{cause.iloc[5]:.2f}"`. We also added the faults still to come to every forecast, but
#    here that overshoots: with both, as in `auto`, the filter scores {eval}`f"{cause.iloc[6]:.2f}"`
#    before the blend. We saw how much that costs only after the model was frozen, and left it so.
# 3. **A record was taken for a reset.** Only {eval}`f"{effective:.0%}"` of the recorded jobs lower
#    a section clearly; most seal cracks. The filter now learns from the panel how far to trust a
#    record, and the chance of work is learned only from work that showed.
# 4. **One model had the whole say.** Its corrections had to rebuild, from few readings, what a
#    pooled drift or a group's median gives for nothing. Hence the blend.
#
# ## Scores on measured data
#
# We developed the model on those states, on RAS 2015 before the benchmark's first origin, and on
# other seeds of the simulator. Then we froze it, and only then scored the other states and the
# benchmark. Each group of states is fitted and scored alone. (Release 0.2.0 and the baselines had
# been scored on all states together, so we knew where it failed.)

# %% tags=["needs-ltpp", "needs-ras2015"]
measured["RAS 2015"] = benchmark.trial("ras2015")
rivals = {name: name for name in ("pooled_drift", "group_median", "boosting")}
runs = {data: permway.backtest(t, {"auto": model, **rivals}) for data, t in measured.items()}

found_rows = []
for data, run in runs.items():
    for score in run.scores().query("method != 'last_value'").itertuples():
        versus = run.compare(score.method, "last_value", score.view)
        found_rows.append(
            {
                "data": data,
                "view": score.view,
                "method": score.method,
                "mae_ratio": versus.ratio,
                "low": versus.low,
                "high": versus.high,
                "coverage90": score.coverage90,
            }
        )
on_measured = pd.DataFrame(found_rows)

# %% tags=["hide-input", "needs-ltpp", "needs-ras2015"]
by_method = on_measured.set_index(["data", "view", "method"])
real = by_method.xs("auto", level="method")
held_out = real["mae_ratio"]["Other states"]
shown = pd.DataFrame({"Data": [f"{data}, {VIEWS[view]}" for data, view in real.index]})
shown["Auto"] = [f"{r.mae_ratio:.3f} ({r.low:.3f} to {r.high:.3f})" for r in real.itertuples()]
for name in rivals:
    shown[name.replace("_", " ").capitalize()] = by_method.xs(name, level=2)["mae_ratio"].to_numpy()
shown["Auto's coverage"] = real["coverage90"].to_numpy()
page.check(real["high"].max() < 1, "auto beats the last value on each measured set")
caption = (
    "Error as a ratio to the last value's, with a 95% interval, and the share of readings inside "
    "the 90% band. Measured: two groups of LTPP roads, and railway defects."
)
table(shown, caption, dict.fromkeys(shown, ".3f") | {"Auto's coverage": ".1%"})

# %% [markdown] tags=["needs-ltpp", "needs-ras2015"]
# On the states that it had never seen, `auto` scores {eval}`f"{held_out['all']:.3f}"` over all
# targets and {eval}`f"{held_out['no_work']:.3f}"` where no work was recorded. Both fall a little
# short of the 0.94 and 0.89 that we set for the whole panel. It has the lowest error in every row,
# but the intervals are wide, and one pooled drift gives much of the gain on the roads. On RAS 2015
# it only draws level with the group's median, which is a constant.
#
# ### Ablation: what each part gains
#
# Now switch the parts off, one after another. Each row also lacks the parts above it, so the last
# is a plain pooled Kalman filter. Another order would share out the gains differently.

# %%
STEPS = {
    "No boosted trees": ["boosting"],
    "No regression": ["regression"],
    "No neighbours or other channels": ["neighbours", "channels"],
    "No chance of work": ["work_chance"],
    "No blend": ["blend"],
    "No run bias": ["run_bias"],
    "No upturns": ["upturns"],
    "No jumps or one-offs": ["jumps"],
}
ablated, off = {}, list(model.without)
for step, parts in STEPS.items():
    off = off + parts
    ablated[step] = clone(model).set_params(without=off)

# %% tags=["needs-ltpp", "needs-ras2015"]
from permway.studies.full_size import store

ablations = []
for data, trial in measured.items():
    whole = runs[data].scores().query("method == 'auto'").assign(method="All parts")
    rest = permway.backtest(trial, ablated).scores().query("method != 'last_value'")
    ablations.append(pd.concat([whole, rest]).assign(data=data))
ablation = pd.concat(ablations)[["data", "view", "method", "mae_ratio"]]
ablation = ablation.rename(columns={"method": "step"})
# A part's gain is the rise in the ratio when it is switched off.
ablation["gain"] = ablation.groupby(["data", "view"])["mae_ratio"].diff()
store("auto_targets", {"measured": on_measured, "parts": ablation})

# %% tags=["hide-input", "needs-ltpp", "needs-ras2015"]
columns = ablation["data"] + ", " + ablation["view"].map(VIEWS)
ratio, gain = (
    ablation.pivot_table(figure, "step", columns, sort=False) for figure in ("mae_ratio", "gain")
)
small = gain.loc[["No boosted trees", "No regression", "No chance of work"]]
page.check(small.abs().max().max() < 0.01, "three parts are worth under 0.01 each")
developed, tested = (gain[f"{group} states, no work"] for group in ("Development", "Other"))
page.check(0.02 < developed["No blend"] < developed["No upturns"], "upturns lead in development")
page.check(tested["No upturns"] < 0.02 and tested["No blend"] < 0, "the gains shrink in the test")
caption = "Error as a ratio to the last value's, as parts are switched off. Measured."
table(ratio.rename_axis("Forecaster").reset_index(), caption, ".3f")

# %% [markdown] tags=["needs-ltpp", "needs-ras2015"]
# The blend is worth {eval}`f"{gain['RAS 2015, all targets']['No blend']:.2f}"` on RAS 2015, and
# about 0.03 on the development states. Upturns seem to be worth still more there, but most of that
# only offsets the faults to come, as we saw above. **On the other states these gains shrink.**
# There upturns are worth about 0.01, and with no work the filter alone does as well as the whole
# model. Parts that were designed on some data tend to look best on those data.
#
# The trees, the regression and the chance of work each move the ratio by less than 0.01, and not
# always the right way. These panels have about ten readings a section, which is little to learn
# from. The roads have no chainage and no second channel, and a visit covers one site, so the
# table says little of neighbours, channels or the run bias. They are there for a railway, whose car
# reads a whole line every month.

# %% [markdown]
# ## Scores on simulated lines

# %%
from permway.studies.leaderboard import leaderboard

board = leaderboard(["linear", "kalman", "pooled_drift", {"Auto": model}], [*LINES, "failing"])
scores = board.query("method == 'Auto'").set_index(["view", "dataset"])
ratio_table(board)

# %% [markdown]
# The `failing` line has wet spots that run away, lasting faults, a new recording car and tamping
# that does nothing. The [leaderboard](../results/leaderboard.py) has five seeds of every line at
# full size, and every other method.
#
# ## How much better could any method be?
#
# We build an *oracle*: a rival that is given the simulator's hidden state at the last reading. That
# is the true level, rate, wear and growth law, and the true levels nearby.

# %%
from permway.simulate import LINES as SETTINGS
from permway.simulate import growth_curve
from permway.simulate.degradation import PEAK_DAY


def seasonal_wear(day):
    """The wear, in years, by which a season of unit strength is ahead of the average on a day."""
    return np.sin(2 * np.pi * (day - PEAK_DAY) / 365.25) / (2 * np.pi)


def hidden_state(name, line, targets):
    """For each target, the truth at its section's last reading, and where growth alone leads."""
    panel, truth = line.panel, line.truth
    section, time = targets["section"].to_numpy(), targets["time"].to_numpy()
    origins, which = np.unique(targets["origin"], return_inverse=True)
    known = np.array([np.bincount(panel.section, panel.time <= day) for day in origins], int)

    def last_row(offset):
        """The last known reading of the section `offset` places along the line."""
        other = np.clip(section + offset, 0, panel.n_sections - 1)
        return panel.first[other] + known[which, other] - 1

    row, level = last_row(0), truth["level_mm"].to_numpy()
    law = truth["law"].cat.codes.to_numpy()[row]
    rate, wear = truth[["rate_mm_y", "wear_y"]].to_numpy()[row].T
    years = (time - panel.time[row]) / 365.25
    season = SETTINGS[name].growth.season * (seasonal_wear(time) - seasonal_wear(panel.time[row]))
    rise = rate * (growth_curve(law, wear + years + season) - growth_curve(law, wear))
    columns = {
        "expected": level[row] + rise,
        "growth": rise / level[row],
        "growth_so_far": rate * growth_curve(law, wear) / level[row],
        "last_step": np.log(level / panel.previous(level))[row],
        "years": years,
        "wear": wear,
    }
    return pd.DataFrame(columns | {f"level{k}": level[last_row(k)] for k in (-3, -2, -1, 0, 1)})


# %% [markdown]
# Boosted trees then learn, from a much longer line, what faults and tamping add to that. The oracle
# lacks only the future, so its error is roughly the *floor*.

# %%
from sklearn.ensemble import HistGradientBoostingRegressor

trees = HistGradientBoostingRegressor(
    loss="absolute_error",
    learning_rate=0.2,
    max_iter=40,
    max_leaf_nodes=12,
    min_samples_leaf=300,
    early_stopping=False,
    random_state=0,
)
floors = {}
for name in LINES:
    trial = benchmark.trial(name)
    long_line = permway.simulate_line(name, sections=2500, seed=199)
    readings = replace(long_line.panel, columns=long_line.panel.columns[[]])
    work = long_line.truth["work"].to_numpy()
    train = permway.Trial.plan(readings, 4, trial.horizon, work).targets
    train = train.sample(min(60_000, len(train)), random_state=0)
    x_train = hidden_state(name, long_line, train)
    y_train = np.log(train["actual"].to_numpy() / x_train["expected"].to_numpy())
    for view in ("all", "no_work"):
        kept = train["no_work"].to_numpy() | (view == "all")
        trees.fit(x_train[kept], y_train[kept])
        test = trial.targets[trial.targets["no_work"] | (view == "all")]
        x_test = hidden_state(name, benchmark.simulation(name), test)
        forecast = x_test["expected"].to_numpy() * np.exp(trees.predict(x_test))
        baseline = (test["actual"] - test["last_value"]).abs().sum()
        floors[name, view] = (test["actual"] - forecast).abs().sum() / baseline
floors = pd.Series(floors)

# %% tags=["hide-input"]
auto = scores["mae_ratio"].swaplevel().sort_index()
page.check(auto.max() < 1, "auto beats the last value on every line")
page.check((floors < auto[floors.index]).all(), "the floor lies below auto")
page.check(floors[:, "all"].min() > 0.75, "most of the error cannot be removed")
grid = pd.DataFrame({"Line": [name.capitalize() for name in LINES]})
for view, words in VIEWS.items():
    for who, ratios in (("Auto", auto), ("Floor", floors)):
        grid[f"{who}, {words}"] = [ratios[name, view] for name in LINES]
table(grid, "Error as a ratio to the last value's. Simulated lines.")

# %% [markdown]
# On the passenger line `auto` scores {eval}`f"{auto['passenger', 'all']:.2f}"` and the floor is
# {eval}`f"{floors['passenger', 'all']:.2f}"`. Most of the error comes from things that have not
# happened yet. Be wary of anyone who promises to halve it.
#
# ## Summary
#
# `auto` removes each run's bias, filters each section with dynamics that the panel shares, blends
# that with simple forecasts, allows for work, and corrects what is left. The gain over "no change"
# is modest, and which part earns it depends on the panel. With 200 sections the ratio moves by
# several hundredths from seed to seed.
#
# Choose it when you have tens of sections or more, and no strong reason for another method. It has
# limits. It cannot foresee a fault or a new recording car. It learns no seasons from less than a
# year of readings, and widens its intervals for them instead. It takes the future maintenance
# policy to be the past one. It learns from horizons of about nine readings, or a quarter of a long
# history, and goes on in a straight line after that. And it has no physics: for traffic that the
# line has never carried, use [a law with a learned residual](physics_guided.py). [Choosing a
# method](../results/choosing.py) sets it beside the other families, and the [deep
# networks](deep_learning.py) are tried against it too.
#
# ## Exercises
#
# ```{exercise} The median of a mixture
# :label: pooled-forecaster-mixture
# As the chance of work rises from 0 to 1, does the median fall evenly from $m$ to $m_w$, as the
# mean does? Predict. Then use `median` from above to fill a dictionary `by_chance`, from each of
# the chances 0, 0.2, 0.4, 0.6, 0.8 and 1 to the median change in $z$.
# ```

# %% tags=["solution"]
by_chance = {p: median(p) for p in (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)}
for p, change in by_chance.items():
    print(f"p = {p}: median {change:+.2f}, mean {0.05 - 0.35 * p:+.2f}")

# %% [markdown]
# ```{solution} pooled-forecaster-mixture
# :class: dropdown
# No. It stays near the likelier outcome, and crosses over quickly around one half. The mean is a
# value that the track will seldom take, and absolute error punishes it.
# ```

# %% tags=["self-check"]
from permway.answers import expect

expect(
    "by_chance",
    {
        "That is the mean, which does fall evenly.": {
            p: (1 - p) * by_chance[0] + p * by_chance[1] for p in by_chance
        }
    },
    atol=0.002,
)

# %% [markdown]
# ```{exercise} A biased run
# :label: pooled-forecaster-bias
# The car is badly calibrated on its latest run, and reads 10% high everywhere. The last value
# passes all of that on. How much does `auto` pass on? With `without=["boosting"]`, to save time,
# fit it to `frame` as it is and so spoiled, and store in `passed` the median rise of its forecasts
# for `day`, as a fraction (0.1 would be all of it). What would it do if the whole line had really
# worsened by 10%?
# ```

# %% tags=["solution"]
latest = frame["date"] == frame["date"].max()
medians = []
for factor in (1.0, 1.1):
    read = permway.Panel.from_frame(frame.assign(value=frame["value"] * factor**latest))
    fitted = clone(model).set_params(without=["boosting"]).fit(read)
    medians.append(fitted.forecast(Targets(read, every, day)).median)
passed = np.median(medians[1] / medians[0]) - 1
print(f"The forecasts rise by {passed:.1%}")

# %% tags=["solution", "remove-cell"]
page.check(passed < 0.07, "only part of a run's bias is passed on")

# %% [markdown]
# ```{solution} pooled-forecaster-bias
# :class: dropdown
# Only a part, because earlier changes that all sections shared were mostly gone by the next run. It
# would do just the same if the change were real. Until the next run, the readings cannot tell the
# two apart.
# ```

# %% tags=["self-check"]
expect("passed", {"Subtract 1, to leave the rise.": passed + 1}, rtol=0.05)

# %% [markdown]
# ```{exercise} How the interval widens
# :label: pooled-forecaster-width
# If a section wandered at random, four times the horizon would double the width of its interval. Is
# that so for `model`, if nothing is done? Predict. Then fill a dictionary `widths`, from 7, 28, 112
# and 448 days after the latest run to the width of the 90% interval (mm), as a median over the
# sections.
# ```

# %% tags=["solution"]
widths = {}
for days in (7, 28, 112, 448):
    band = model.predict(frame["date"].max() + pd.Timedelta(days=days))
    widths[days] = (band["q95"] - band["q05"]).median()
    print(f"{days:3} days: {widths[days]:.2f} mm")

# %% tags=["solution", "remove-cell"]
short, long = widths[28] / widths[7], widths[448] / widths[112]
page.check(short < 1.6 < long, "the interval widens slowly at first, and then faster")

# %% [markdown]
# ```{solution} pooled-forecaster-width
# :class: dropdown
# Not at first. From one week to four the width is multiplied by only {eval}`f"{short:.1f}"`,
# because most of it is the noise of a reading, which is the same at any horizon. From 112 days to
# 448 the factor is {eval}`f"{long:.1f}"`. By then what the track may do outweighs what the car may
# get wrong.
# ```

# %% tags=["self-check"]
expect(
    "widths",
    {"Give the whole width, from `q05` to `q95`.": {days: mm / 2 for days, mm in widths.items()}},
    rtol=0.02,
)
