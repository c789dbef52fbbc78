"""Every score of a backtest: overall, by lead and by station, beside persistence."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hazecast.forecasting.forecast import quantile_name
from hazecast.runtime.arrays import Floats, Ints
from hazecast.runtime.threads import Threads
from hazecast.verify.backtest import Backtest
from hazecast.verify.scores import Groups, point_sums, quantile_terms, ratio, scores_from
from hazecast.verify.significance import pooled_diebold_mariano, skill_interval

REFERENCE = "persistence"
_SCOPES = ("overall", "lead", "station")
_MOST_THREADS = 2  # each holds several arrays as long as the backtest
_LOSSES = ("absolute", "squared", "pinball")


class _Scope(NamedTuple):
    """One way to group the scores: as groups of cells, of rows, and of rows within each issue."""

    of_cells: Groups
    of_rows: Groups
    by_issue: Groups


@dataclass(frozen=True, eq=False)
class _Tally:
    """One model's `scores` by scope, its `losses` [issues] by kind, and its `misses` [issues, groups] by scope."""

    scores: dict[str, dict[str, Floats]]
    losses: dict[str, Floats]
    misses: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Scorecard:
    """All models are scored on the same rows: those with a real observation.

    The values are those of the forecast table, so anyone can check the scores from `forecasts.csv`.
    """

    backtest: Backtest

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each model overall, best first, then for each lead and each station."""
        leads, stations = range(1, self.backtest.task.horizon + 1), self.backtest.panel.stations
        keys: dict[str, dict[str, Any]] = {"overall": {}, "lead": {"lead": leads}, "station": {"station": stations}}
        parts = [
            pl.DataFrame({"model": model, "scope": scope, **keys[scope]} | self._scores(model, scope))
            for scope in _SCOPES
            for model in self.models
        ]
        table = pl.concat(parts, how="diagonal").filter(pl.col("n") > 0).fill_nan(None)
        target = pl.lit(self.backtest.task.target).alias("target")
        first = ("scope", "lead", "station")
        return labelled(table.select("model", target, *first, pl.exclude("model", *first)), self.backtest)

    @property
    def overall(self) -> pl.DataFrame:
        return self.table.filter(scope="overall").drop("scope", "lead", "station")

    @property
    def by_lead(self) -> pl.DataFrame:
        return self.table.filter(scope="lead").drop("scope", "station")

    @property
    def by_station(self) -> pl.DataFrame:
        return self.table.filter(scope="station").drop("scope", "lead")

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """Diebold–Mariano tests for each pair of models and each loss. A negative difference favours `model`."""
        counts, rows = np.bincount(self.issue, minlength=len(self.backtest.origins)), []
        for model, rival in combinations(self.models, 2):
            for loss in _LOSSES:
                differences = self._tallies[model].losses[loss] - self._tallies[rival].losses[loss]
                rows.append((model, rival, loss, *pooled_diebold_mariano(differences, counts, self._overlap)))
        texts, numbers = ("model", "rival", "loss"), ("difference", "statistic", "p")
        schema = dict.fromkeys(texts, pl.String) | dict.fromkeys(numbers, pl.Float64)
        return labelled(pl.DataFrame(rows, schema, orient="row").fill_nan(None), self.backtest)

    @cached_property
    def models(self) -> list[str]:
        """Best first, by mean absolute error."""
        return sorted(self.backtest.runs, key=lambda model: self._tallies[model].losses["absolute"].sum())

    def values(self, model: str, column: str) -> Floats:
        """A column of the forecast table, on the scored rows."""
        return self._rows[model][column].to_numpy()

    @cached_property
    def observed(self) -> Floats:
        return self.values(REFERENCE, "observed")

    @cached_property
    def lead(self) -> Ints:
        return self.values(REFERENCE, "lead").astype(np.intp)

    @cached_property
    def station(self) -> Ints:
        """Each scored row's position among the panel's stations."""
        codes = self._rows[REFERENCE]["station"].cast(pl.Enum(self.backtest.panel.stations)).to_physical()
        return codes.to_numpy().astype(np.intp)

    @cached_property
    def issue(self) -> Ints:
        """Each scored row's position among the backtest's origins."""
        origin = np.concatenate([forecast.origin for forecast in self.backtest.runs[REFERENCE]])
        issue = np.searchsorted(self.backtest.origins, origin).repeat(self.backtest.task.horizon)
        return issue[self.backtest.forecasts["observed"][: len(issue)].is_not_null().to_numpy()]

    @property
    def levels(self) -> Floats:
        return self.backtest.runs[REFERENCE][0].levels

    @cached_property
    def _rows(self) -> Mapping[str, pl.DataFrame]:
        forecasts, models = self.backtest.forecasts, self.backtest.runs
        scored = forecasts.drop("model", "target", "issued", "time").drop_nulls("observed").rechunk()
        return dict(zip(models, scored.iter_slices(len(scored) // len(models)), strict=True))

    @property
    def _overlap(self) -> int:
        # Errors within a day share its weather, however short the horizon.
        return -(-max(self.backtest.task.horizon, self.backtest.panel.steps_per_day) // self.backtest.every)

    @cached_property
    def _tallies(self) -> dict[str, _Tally]:
        stations, horizon, issues = len(self.backtest.panel.stations), self.backtest.task.horizon, self.backtest.origins
        # Rows are summed once, for each station and lead; every scope then adds up those cells.
        cells = Groups(self.station * horizon + self.lead - 1, stations * horizon)
        station, lead = np.divmod(np.arange(cells.count), horizon)
        groupings, scopes = (Groups.single(cells.count), Groups(lead, horizon), Groups(station, stations)), {}
        for name, of_cells in zip(_SCOPES, groupings, strict=True):
            of_rows = Groups(of_cells.index[cells.index], of_cells.count)
            by_issue = Groups(self.issue * of_rows.count + of_rows.index, len(issues) * of_rows.count)
            scopes[name] = _Scope(of_cells, of_rows, by_issue)
        models = list(self._rows)
        tallies = dict(Threads(_MOST_THREADS).finished(lambda model: self._tally(model, cells, scopes), models))
        return {model: tallies[number] for number, model in enumerate(models)}

    def _tally(self, model: str, cells: Groups, scopes: Mapping[str, _Scope]) -> _Tally:
        observed, mean, median = (self.values(model, column) for column in ("observed", "mean", "q50"))
        quantiles = [self.values(model, quantile_name(level)) for level in self.levels]
        terms, miss = quantile_terms(observed, quantiles, self.levels), np.abs(median - observed)
        by_cell = point_sums(cells, observed, mean, median) | {name: cells.sum(term) for name, term in terms.items()}
        scores, misses = {}, {}
        for name, scope in scopes.items():
            sums = {key: scope.of_cells.sum(values) for key, values in by_cell.items()}
            scores[name] = scores_from(sums, scope.of_rows, observed, mean)
            scores[name] |= {key: ratio(sums[key], sums["n"]) for key in terms}
            misses[name] = scope.by_issue.sum(miss).reshape(-1, scope.of_rows.count)
        losses = map(scopes["overall"].by_issue.sum, (miss, (mean - observed) ** 2, terms["pinball"]))
        return _Tally(scores, dict(zip(_LOSSES, losses, strict=True)), misses)

    def _scores(self, model: str, scope: str) -> dict[str, Floats]:
        own, reference = self._tallies[model], self._tallies[REFERENCE]
        skill = skill_interval(own.misses[scope], reference.misses[scope], self._overlap)
        others = {
            f"skill_{name}": 1 - ratio(own.scores[scope][name], reference.scores[scope][name])
            for name in ("rmse", "pinball")
        }
        return own.scores[scope] | dict(zip(("skill", "skill_low", "skill_high"), skill, strict=True)) | others


def caveats(backtest: Backtest) -> list[str]:
    """What must stand beside every score of this backtest."""
    holds = {"perfect weather": backtest.task.perfect_weather, "simulated data": backtest.panel.simulated}
    return [caveat for caveat, true in holds.items() if true]


def labelled(scores: pl.DataFrame, backtest: Backtest) -> pl.DataFrame:
    """`scores` to seven digits, with the caveats in a last column, `note`."""
    note = pl.Series(["; ".join(caveats(backtest)) or None] * len(scores), dtype=pl.String)
    return scores.with_columns(pl.col(pl.Float64).round_sig_figs(7), note=note)
