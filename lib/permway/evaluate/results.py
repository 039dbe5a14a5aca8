"""The outcome of a backtest: every method's predictions of the same targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from permway.evaluate.comparisons import Comparison
from permway.evaluate.rolling import QUANTILES, Outcome, Trial
from permway.evaluate.scores import blocks, score
from permway.evaluate.standings import Scored, Standings


@dataclass(frozen=True)
class Backtest:
    trial: Trial
    outcomes: Mapping[str, Outcome]

    def scores(self, against: str | None = None) -> pd.DataFrame:
        """A row for each view and method. `note` says why a method has no scores.

        `in_best_set` marks the methods that cannot be told from the best of those given. With
        `against`, `paired_ratio`, `paired_low` and `paired_high` compare each with that method.
        """
        return self._standings(list(self.outcomes)).scores(against)

    def compare(self, method: str, rival: str, view: str = "all", score: str = "mae") -> Comparison:
        """One method's `mae`, `mre` or `crps` as a ratio to another's, with a paired interval.

        Examples
        --------
        >>> import permway
        >>> panel = permway.simulate_line("smooth", sections=40, seed=1).panel
        >>> permway.backtest(panel, ["linear", "own_median"]).compare("linear", "own_median").wins
        True
        """
        given = [name for name in self.outcomes if name in (method, rival)]
        return self._standings(given).compare(method, rival, view, score)

    def _standings(self, methods: list[str]) -> Standings:
        def scored(view: str, method: str) -> Scored | str:
            outcome = self.outcomes[method]
            return outcome if isinstance(outcome, str) else Scored.of([self.pairs(method, view)])

        return Standings(
            {view: {name: scored(view, name) for name in methods} for view in self.trial.views}
        )

    def scores_by(self, column: str, edges: Sequence[float], view: str = "all") -> pd.DataFrame:
        """Scores in bands of a target's `ahead` or `history`: above one edge, up to the next."""
        rows = []
        for method in self._scored:
            pairs = self.pairs(method, view)
            for band, part in pairs.groupby(pd.cut(pairs[column], edges), observed=True):
                place = {"method": method, "above": band.left, "up_to": band.right}
                rows.append(place | score(part)[0])
        return pd.DataFrame(rows)

    def pairs(self, method: str, view: str = "all") -> pd.DataFrame:
        """One method's predictions, each beside its target."""
        outcome = self._scored[method]
        pairs = outcome[outcome["view"] == view].join(self.trial.targets)
        sites = blocks(self.trial.panel) if self.trial.sites is None else self.trial.sites
        return pairs.assign(block=sites[pairs["section"]])

    def targets(self) -> pd.DataFrame:
        """What an outside model has to forecast: `origin`, `section` and `date`."""
        panel, targets = self.trial.panel, self.trial.targets
        names = panel.names.iloc[targets["section"]].reset_index(drop=True)
        names.insert(0, "origin", panel.clock.from_numbers(targets["origin"].to_numpy()))
        return names.assign(
            **{panel.clock.column: panel.clock.from_numbers(np.array(targets["time"]))}
        )

    def predictions(self) -> pd.DataFrame:
        """Every method's prediction of every target, with the actual value."""
        targets = self.targets().assign(actual=self.trial.targets["actual"])
        parts = [
            outcome.join(targets).assign(method=name) for name, outcome in self._scored.items()
        ]
        order = ["method", "view", *targets, "median", "q05", "q95", "fallback"]
        order += QUANTILES[1:-1]
        return pd.concat(parts, ignore_index=True).reindex(columns=order)

    @property
    def _scored(self) -> dict[str, pd.DataFrame]:
        return {name: out for name, out in self.outcomes.items() if not isinstance(out, str)}
