"""`hazecast forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hazecast.cli.console import say
from hazecast.cli.options import (
    Horizon,
    IndexName,
    Known,
    ModelSpec,
    Quantiles,
    Report,
    Seed,
    TableOut,
    Thresholds,
    levels_in,
)
from hazecast.cli.source import Source, reads_files
from hazecast.runtime.errors import HazecastError
from hazecast.runtime.files import check_outputs
from hazecast.runtime.progress import showing_progress

if TYPE_CHECKING:
    from hazecast.forecasting.forecaster import Forecaster


@reads_files
def forecast(
    source: Source,
    out: TableOut = None,
    report: Report = None,
    load: Annotated[Path | None, Option(metavar="FILE", help="Use this model from `hazecast train`.")] = None,
    at: Annotated[str | None, Option(metavar="TIME", help="Issue it then, as if nothing later were known.")] = None,
    model: ModelSpec = None,
    horizon: Horizon = None,
    known: Known = None,
    quantiles: Quantiles = None,
    daily: Annotated[bool, Option("--daily", help="Daily means for today, tomorrow and the day after.")] = False,
    index: IndexName = None,
    thresholds: Thresholds = None,
    seed: Seed = 0,
) -> None:
    """Forecast the coming hours or days at every station."""
    from hazecast import api
    from hazecast.api.outputs import check_report_path
    from hazecast.report.words import track_record
    from hazecast.tables import check_table_path

    check_table_path(out)
    check_report_path(report)
    check_outputs([out, report], [*source.paths, load])
    wanted: dict[str, Any] = {"at": at, "daily": daily, "index": index, "thresholds": thresholds or ()}
    wanted |= {"quantiles": levels_in(quantiles), **source.options}
    with showing_progress():
        if load is None:
            result = api.forecast(
                source.files, model or "auto", horizon=horizon, known=known or (), seed=seed, **wanted
            )
        else:
            trained = api.load(load)
            _refuse_conflicts(load, trained.forecaster, model, horizon, known, seed)
            result = trained.forecast(source.files, **wanted)
    result.save(out, report)
    say(*result.notes, track_record(result.skill), *(f"Wrote {path}" for path in (out, report) if path))


def _refuse_conflicts(
    path: Path, saved: "Forecaster", model: str | None, horizon: int | None, known: str | None, seed: int
) -> None:
    """What training fixed cannot be changed afterwards, and must not seem to have been."""
    from hazecast.api.arguments import variables
    from hazecast.models.spec import build_model, spec_of

    settings = (
        ("--model", model and spec_of(build_model(model)), spec_of(saved.model)),
        ("--horizon", horizon, saved.task.horizon),
        ("--known", known and ",".join(sorted(set(variables(known)))), ",".join(sorted(saved.task.known))),
        ("--seed", seed or None, saved.seed),
    )
    for option, given, trained in settings:
        if given not in (None, trained):
            with_what = f"no {option}" if trained == "" else f"{option} {trained}"
            raise HazecastError(
                f"{path}: was trained with {with_what}, so it cannot take {option} {given}. "
                f"Leave out {option}, or train another model."
            )
