"""Registered methods, and your own forecasters, on the frozen benchmark."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from permway import settings
from permway.arrays import Floats, divide
from permway.cache import cached
from permway.errors import InputError
from permway.evaluate.comparisons import Comparison
from permway.evaluate.outside import with_predictions
from permway.evaluate.results import Backtest
from permway.evaluate.rolling import Outcome, Trial, attempt
from permway.evaluate.scores import percentile_interval
from permway.evaluate.standings import Scored, Standings
from permway.forecast.base import Forecaster
from permway.forecast.method import Method
from permway.forecast.registry import METHODS, method
from permway.io.write import csv_text
from permway.studies import benchmark
from permway.studies.peers import PEERS, Peer, predictions_csv

BASELINE = "last_value"
Entrant = Method | Peer | Forecaster
Own = Mapping[str, Forecaster]
Entrants = Own | Iterable[str | Own] | None


def leaderboard(
    methods: Entrants = None, sets: Iterable[str] | None = None, seeds: Sequence[int] | None = None
) -> pd.DataFrame:
    """Score forecasters on the benchmark's data sets, beside the last value.

    Parameters
    ----------
    methods
        Registered ids, a dict from names to your own forecasters, or a list with both. By default
        it is every registered method. An id's scores come from the cache. Your own forecaster is
        copied and fitted at each origin on every call, and is itself left as it was. The peers
        `auto_ets`, `lightgbm` and `chronos2` run only under `make full`.
    sets
        Names of data sets. By default it is every set that is available.
    seeds
        Of each simulated line. Their targets are pooled. By default there is one at the quick size
        and five at full size. `[2022]` gives the targets of version 1.

    Returns
    -------
    pandas.DataFrame
        A row for each data set, view and method, with `last_value` first.

    Examples
    --------
    >>> from permway import forecaster
    >>> calm = forecaster("exp_smoothing", alpha=0.1)
    >>> leaderboard(["linear", {"Calm": calm}], ["smooth"])["method"].unique().tolist()
    ['last_value', 'linear', 'Calm']
    """
    return run_benchmark(methods, sets, seeds).scores()


@dataclass(frozen=True)
class BenchmarkRun:
    """What `run_benchmark` found."""

    entrants: Mapping[str, Entrant]
    sets: Mapping[str, Standings]

    def scores(self) -> pd.DataFrame:
        """The table that `leaderboard` gives."""
        return pd.concat(map(self._scores, self.sets), ignore_index=True)

    def compare(
        self, method: str, rival: str, dataset: str, view: str = "all", score: str = "mae"
    ) -> Comparison:
        """One method's `mae`, `mre` or `crps` as a ratio to another's, with a paired interval."""
        if dataset not in self.sets:
            raise InputError(f"'{dataset}' was not run; choose from {', '.join(self.sets)}")
        return self.sets[dataset].compare(method, rival, view, score)

    def skill(self) -> pd.DataFrame:
        """Each method's `skill` over the measured sets and over the simulated, in each view.

        It is one less the geometric mean of its `mae_ratio`, with a 95% interval from `low` to
        `high`. On a set that a method cannot run on it counts as the last value, and `sets` says
        how many it did run on.
        """
        logs: dict[tuple[str, str, str], list[Floats | None]] = {}
        for dataset, standings in self.sets.items():
            for view, methods in standings.views.items():
                naive = methods[BASELINE]
                assert isinstance(naive, Scored)
                for name, each in methods.items():
                    found = logs.setdefault((benchmark.SETS[dataset].kind, view, name), [])
                    found.append(None if isinstance(each, str) else _log_ratio(each, naive))
        rows = []
        for key, found in logs.items():
            if scored := [log for log in found if log is not None]:
                skill = -np.expm1(np.sum(scored, axis=0) / len(found))
                rows.append((*key, skill[0], *percentile_interval(skill), len(scored)))
        return pd.DataFrame(
            rows, columns=["data", "view", "method", "skill", "low", "high", "sets"]
        )

    def _scores(self, dataset: str) -> pd.DataFrame:
        entry, standings = benchmark.SETS[dataset], self.sets[dataset]
        table = standings.scores()
        scored = [each for methods in standings.views.values() for each in methods.values()]
        ratios = pd.DataFrame(
            [dict(enumerate(each.ratios)) if isinstance(each, Scored) else {} for each in scored]
        )
        known = {name: e for name, e in self.entrants.items() if not isinstance(e, Forecaster)}
        table.insert(0, "dataset", dataset)
        table = table.assign(data=entry.kind, size=settings.size(), version=benchmark.VERSION)
        return table.assign(
            crps=table.pop("crps"),
            in_best_set=table.pop("in_best_set"),
            name=[known[id].name if id in known else id for id in table["method"]],
            family=[known[id].family if id in known else "" for id in table["method"]],
            unit=entry.unit,
            seeds=ratios.shape[1],
            seed_low=ratios.min(axis=1),
            seed_high=ratios.max(axis=1),
        )


def run_benchmark(
    methods: Entrants = None, sets: Iterable[str] | None = None, seeds: Sequence[int] | None = None
) -> BenchmarkRun:
    """As `leaderboard`, but keeping enough to `compare` any two methods and give their `skill`.

    Examples
    --------
    >>> run = run_benchmark(["linear", "own_median"], ["smooth"])
    >>> run.compare("linear", "own_median", "smooth").wins
    True
    """
    entrants = _entrants(methods)
    seeds = tuple(settings.by_size(**benchmark.SEEDS) if seeds is None else seeds)
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError("give one or more seeds, each once")
    found = {}
    for dataset in sets or benchmark.available_sets():
        used = (benchmark.SEED,) if benchmark.benchmark_set(dataset).source else seeds
        by_method = {
            name: (_kept if isinstance(entrant, Method) else _score)(dataset, entrant, used)
            for name, entrant in entrants.items()
        }
        views = by_method[BASELINE]
        found[dataset] = Standings({v: {k: by_method[k][v] for k in by_method} for v in views})
    return BenchmarkRun(entrants, found)


def benchmark_result(
    dataset: str, methods: Entrants = None, seed: int = benchmark.SEED
) -> Backtest:
    """The predictions behind `leaderboard(methods)`, for one data set and one seed of it."""
    outcomes = {name: _outcome(dataset, each, seed) for name, each in _entrants(methods).items()}
    return Backtest(benchmark.trial(dataset, seed), outcomes)


def _entrants(methods: Entrants) -> dict[str, Entrant]:
    if methods is None:
        return {entry.id: entry for entry in METHODS}
    entrants: dict[str, Entrant] = {BASELINE: method(BASELINE)}
    for given in [methods] if isinstance(methods, Mapping | str) else methods:
        named: Mapping[str, Entrant]
        if isinstance(given, str):
            named = {given: PEERS.get(given) or method(given)}
        elif isinstance(given, Mapping) and all(isinstance(f, Forecaster) for f in given.values()):
            named = given
        else:
            raise InputError(f"give ids, or named forecasters such as {{'Mine': model}}: {given!r}")
        for name, entrant in named.items():
            if entrants.setdefault(name, entrant) is not entrant:
                raise InputError(f"two methods are named '{name}'; give yours another name")
    return entrants


def _outcome(dataset: str, entrant: Entrant, seed: int) -> Outcome:
    if isinstance(entrant, Method):
        return benchmark.outcome(dataset, entrant, seed)
    trial = benchmark.trial(dataset, seed)
    return _of_peer(trial, entrant) if isinstance(entrant, Peer) else attempt(trial, entrant)


def _of_peer(trial: Trial, peer: Peer) -> Outcome:
    """It enters as any outside model does: by an export, and a file of predictions."""
    empty = Backtest(trial, {})
    panel = trial.panel.to_frame()[["section", trial.panel.clock.column, "value"]]
    try:
        answer = predictions_csv(peer.id, csv_text(panel), csv_text(empty.targets()))
    except InputError as error:
        return str(error)
    with TemporaryDirectory() as folder:
        path = Path(folder, "predictions.csv")
        path.write_text(answer, "utf-8")
        return with_predictions(empty, path).outcomes["outside"]


def _score(dataset: str, entrant: Entrant, seeds: Sequence[int]) -> dict[str, Scored | str]:
    """By view, over the targets of all the seeds."""
    results = []
    for seed in seeds:
        trial, outcome = benchmark.trial(dataset, seed), _outcome(dataset, entrant, seed)
        if isinstance(outcome, str):
            return dict.fromkeys(trial.views, outcome)
        results.append(Backtest(trial, {"": outcome}))
    return {view: Scored.of([each.pairs("", view) for each in results]) for view in trial.views}


_kept = cached(_score)


def _log_ratio(ours: Scored, rival: Scored) -> Floats:
    return np.log(divide(ours.totals["mae"], rival.totals["mae"]))
