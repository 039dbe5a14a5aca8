"""Several methods' scores on the same targets, kept so that any two can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd

from permway.arrays import Floats
from permway.errors import InputError
from permway.evaluate.comparisons import Comparison, best_set_p_values
from permway.evaluate.rolling import QUANTILES
from permway.evaluate.scores import mae_ratio, score

BEST_SET_LEVEL = 0.95
PAIRED = ["paired_ratio", "paired_low", "paired_high"]


@dataclass(frozen=True)
class Scored:
    """One method in one view."""

    scores: dict[str, float]
    totals: dict[str, Floats]
    """The `resampled_totals` of the losses behind `mae`, `mre` and `crps`."""
    ratios: list[float]
    """Its `mae_ratio` on each panel."""

    @classmethod
    def of(cls, panels: Sequence[pd.DataFrame]) -> "Scored":
        """Pool `Backtest.pairs` from panels that share nothing, such as the seeds of a line."""
        rows = panels[0]
        if len(panels) > 1:
            rows = pd.concat(panels, keys=range(len(panels)), names=["panel"]).reset_index("panel")
            for name in ("block", "time"):
                rows[name] = rows.groupby(["panel", name]).ngroup().to_numpy()
        return cls(*score(rows), [mae_ratio(each) for each in panels])


@dataclass(frozen=True)
class Standings:
    views: Mapping[str, Mapping[str, Scored | str]]
    """By view and method. Text says why a method has no scores."""

    def scores(self, against: str | None = None) -> pd.DataFrame:
        """A row for each view and method, with a paired comparison if a rival is named."""
        rows: list[dict[str, object]] = []
        for view, methods in self.views.items():
            totals = {
                k: each.totals["mae"] for k, each in methods.items() if isinstance(each, Scored)
            }
            p_values = best_set_p_values(totals) if totals else {}
            for method, each in methods.items():
                found = {"note": each} if isinstance(each, str) else {**each.scores, "note": ""}
                best = p_values.get(method, 0.0) >= round(1 - BEST_SET_LEVEL, 9)
                rows.append({"view": view, "method": method, **found, "in_best_set": best})
                if against and method in totals:
                    paired = astuple(self.compare(method, against, view))
                    rows[-1] |= dict(zip(PAIRED, paired, strict=True))
        table = pd.DataFrame(rows).astype({"targets": "Int64"})
        # New columns go last, where a program that reads the others by position is not upset.
        last = ["note", "crps", "in_best_set", *(PAIRED if against else [])]
        return table[[*table.columns.drop(last), *last]]

    def compare(self, method: str, rival: str, view: str = "all", score: str = "mae") -> Comparison:
        """One method's `mae`, `mre` or `crps` as a ratio to another's, with a paired interval."""
        if view not in self.views:
            raise InputError(f"there is no view '{view}' here; choose from {', '.join(self.views)}")
        totals = []
        for name in (method, rival):
            each = self.views[view].get(name, "it was not run")
            if isinstance(each, str):
                raise InputError(f"'{name}' has no scores: {each}")
            if score not in each.totals:
                raise InputError(f"compare by one of {', '.join(each.totals)}, not '{score}'")
            if np.isnan(each.totals[score][0]):
                raise InputError(
                    f"'{name}' has no {score}: it lacks some of {', '.join(QUANTILES)}"
                )
            totals.append(each.totals[score])
        return Comparison.of_totals(*totals)
