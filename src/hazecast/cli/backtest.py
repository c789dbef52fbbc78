"""`hazecast backtest`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hazecast.cli.console import print_table, say
from hazecast.cli.options import Cluster, Horizon, IndexName, Known, Quantiles, Seed, Thresholds, levels_in
from hazecast.cli.source import Source, reads_files
from hazecast.runtime.progress import showing_progress


@reads_files
def backtest(
    source: Source,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for forecasts.csv, scores.csv and report.html.")],
    models: Annotated[
        list[str] | None,
        Option("--model", help="A model, with any settings. Repeatable; persistence is always added. [default: auto]"),
    ] = None,
    test_from: Annotated[
        str | None, Option(metavar="TIME", help="The first issue time. [default: the last fifth, at most a year]")
    ] = None,
    every: Annotated[
        int | None, Option(metavar="STEPS", help="Steps between issue times. [default: 23 hourly, 1 daily]")
    ] = None,
    refit: Annotated[int | None, Option(metavar="STEPS", help="Train again this often. [default: never]")] = None,
    horizon: Horizon = None,
    known: Known = None,
    quantiles: Quantiles = None,
    index: IndexName = None,
    thresholds: Thresholds = None,
    noise: Annotated[bool, Option("--noise", help="Also score with 1, 3 and 5% noise on the inputs.")] = False,
    seed: Seed = 0,
    cluster: Cluster = None,
) -> None:
    """Replay the past, and score models beside persistence."""
    from hazecast import api
    from hazecast.api.backtests import check_folder

    check_folder(out, source.paths, noise, index)
    with showing_progress():
        result = api.backtest(
            source.files,
            models or "auto",
            horizon=horizon,
            known=known or (),
            test_from=test_from,
            every=every,
            refit=refit,
            quantiles=levels_in(quantiles),
            index=index,
            thresholds=thresholds or (),
            noise=noise,
            seed=seed,
            cluster=cluster,
            **source.options,
        )
        result.save(out)
    say(*result.notes)
    print_table(result.ranking)
    say(result.verdict, f"Wrote {out}; open {out / 'report.html'}")
