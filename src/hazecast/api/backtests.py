"""A backtest as users get it: score tables, a report and a folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from hazecast.api.arguments import Names, Thresholds, opened, several, target_in, variables
from hazecast.api.outputs import check_report_path, write_together
from hazecast.forecasting.decisions import check_days, check_request
from hazecast.forecasting.forecast import quantile_levels
from hazecast.models.base import Model
from hazecast.models.spec import build_model
from hazecast.panel import Moment
from hazecast.report.summary import ranking, verdict
from hazecast.runtime.cluster import on_cluster
from hazecast.runtime.errors import HazecastError
from hazecast.runtime.files import PathLike, check_outputs, write_text
from hazecast.runtime.progress import stage
from hazecast.tables import csv_chunks, is_result
from hazecast.verify.backtest import run_backtest
from hazecast.verify.events import Events, verify_events
from hazecast.verify.robustness import robustness
from hazecast.verify.scorecard import Scorecard, labelled

_TABLES = ("forecasts", "scores", "comparisons", "days", "events", "categories", "robustness")
_SIGNATURE = "Made with Hazecast."


@dataclass(frozen=True, eq=False)
class BacktestResult:
    """Every table is a Polars frame. `robustness` is None unless noise was asked for."""

    scorecard: Scorecard
    thresholds: tuple[float | str, ...]
    index: str | None
    robustness: pl.DataFrame | None
    inputs: tuple[Path, ...]

    def __repr__(self) -> str:
        return "\n".join([str(self.ranking), *self.notes, self.verdict])

    @property
    def forecasts(self) -> pl.DataFrame:
        """The forecast table of every model, plus `observed`."""
        return self.scorecard.backtest.forecasts

    @property
    def scores(self) -> pl.DataFrame:
        """A row for each model overall, best first, then for each lead and station; `scope` says which."""
        return self.scorecard.table

    @property
    def ranking(self) -> pl.DataFrame:
        """The main scores, under headings for people."""
        return ranking(self.scorecard)

    @property
    def comparisons(self) -> pl.DataFrame:
        """Diebold–Mariano tests between the models."""
        return self.scorecard.comparisons

    @property
    def days(self) -> pl.DataFrame | None:
        """The daily table of every model, plus `observed`. None if the backtest holds no whole day."""
        return None if self._events is None else self._events.days.table

    @property
    def events(self) -> pl.DataFrame | None:
        """How well days above a threshold were foreseen. None if the backtest holds no whole day."""
        return None if self._events is None else labelled(self._events.scores, self.scorecard.backtest)

    @property
    def categories(self) -> pl.DataFrame | None:
        """How often the index's category was right. None without an index or a whole day."""
        if self._events is None or self.index is None:
            return None
        return labelled(self._events.categories, self.scorecard.backtest)

    @property
    def verdict(self) -> str:
        return verdict(self.scorecard)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.scorecard.backtest.panel.notes, *self.scorecard.backtest.notes)

    def to_pandas(self) -> Any:
        """The scores. Every other table has its own `to_pandas`."""
        return self.scores.to_pandas()

    def html(self) -> str:
        from hazecast.report.backtest import backtest_page

        return backtest_page(self.scorecard, self._events, self.robustness).html()

    def report(self, path: PathLike) -> None:
        """Write the offline HTML report."""
        check_report_path(path)
        check_outputs([path], self.inputs)
        write_text(path, self.html())

    def save(self, folder: PathLike) -> None:
        """Write the tables as CSV and `report.html`, all or none. They replace any earlier backtest in the folder."""
        *table_paths, report = folder_files(folder)
        check_folder(folder, self.inputs, self.robustness is not None, self.index)
        with stage("Scoring"):
            tables = dict(zip(table_paths, (getattr(self, name) for name in _TABLES), strict=True))
            page = self.html().encode()
        contents: dict[PathLike, Iterable[bytes]] = {
            path: csv_chunks(table) for path, table in tables.items() if table is not None
        }
        with stage("Writing"):
            write_together({**contents, report: [page]})
        # A table left from the backtest that was replaced would pass for part of this one.
        for path in tables:
            if path not in contents and _is_ours(path):
                path.unlink()

    @cached_property
    def _events(self) -> Events | None:
        return verify_events(self.scorecard.backtest, self.thresholds, self.index)


def folder_files(folder: PathLike) -> list[Path]:
    """Every file that a backtest may write, the report last."""
    return [*(Path(folder, f"{name}.csv") for name in _TABLES), Path(folder, "report.html")]


def check_folder(folder: PathLike, inputs: Iterable[PathLike], noise: bool, index: str | None) -> None:
    """The user named only the folder, so no file in it is replaced unless Hazecast wrote it."""
    files, asked = folder_files(folder), {"robustness": noise, "categories": index is not None}
    check_outputs(files, inputs)
    for path in files:
        if path.exists() and not _is_ours(path) and asked.get(path.stem, True):
            raise HazecastError(f"{path}: is not from Hazecast and would be overwritten. Choose another folder.")


def _is_ours(path: Path) -> bool:
    try:
        with path.open(errors="replace") as file:
            return _SIGNATURE in file.read() if path.suffix == ".html" else is_result(file.readline().split(","))
    except OSError:
        return False


def backtest(
    source: Any,
    model: str | Model | Iterable[str | Model] = "auto",
    *,
    horizon: int | None = None,
    known: Names = (),
    test_from: Moment | None = None,
    every: int | None = None,
    refit: int | None = None,
    quantiles: Sequence[float] | None = None,
    index: str | None = None,
    thresholds: Thresholds = (),
    noise: bool = False,
    seed: int = 0,
    cluster: str | None = None,
    **reading: Any,
) -> BacktestResult:
    """Train one or several models before `test_from`, and score their forecasts after it beside persistence."""
    models = [build_model(each) for each in ([model] if isinstance(model, str | Model) else model)]
    target, levels = target_in(reading), several(thresholds)
    quantile_levels(quantiles)
    scale, _ = check_request(target, index, levels)
    with on_cluster(cluster), opened(source, reading) as (panel, files):
        if levels or scale:
            check_days(panel, scale)
        replay = run_backtest(
            panel,
            models,
            target=target,
            horizon=horizon,
            known=variables(known),
            test_from=test_from,
            every=every,
            refit_every=refit,
            quantiles=quantiles,
            seed=seed,
        )
        noisy = robustness(replay, seed=seed) if noise else None
    return BacktestResult(Scorecard(replay), levels, index, noisy, files)
