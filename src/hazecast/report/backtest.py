"""The report of a backtest. It leads with the verdict and the ranking."""

import numpy as np
import polars as pl

from hazecast.exhibit import Exhibit
from hazecast.report import backtest_figures as figures
from hazecast.report import words
from hazecast.report.backtest_days import day_sections
from hazecast.report.charts import lines
from hazecast.report.comparison import comparison_figures
from hazecast.report.page import Block, Figure, Page, Section
from hazecast.report.summary import challenger, ranking, verdict
from hazecast.verify.events import Events
from hazecast.verify.scorecard import REFERENCE, Scorecard, caveats

_SKILL_TITLES = {"skill": "skill, %", "skill_low": "95% interval from", "skill_high": "to"}
_MEANINGS = (
    "Squared errors and biases score the mean; absolute errors and ratios score the median. ia is Willmott's index of "
    "1981 and ioa the refined one; dr is the mean of log10(forecast / observed); si is the centred RMSE over the mean."
)


def backtest_page(card: Scorecard, events: Events | None = None, robustness: pl.DataFrame | None = None) -> Page:
    backtest = card.backtest
    panel, task, period = backtest.panel, backtest.task, words.period(backtest.panel)
    # A section may be copied out of the page, so each carries the warning.
    mark = " (perfect weather)" * task.perfect_weather
    scored: dict[str, list[Block]] = {
        "Ranking": [_ranking(card), *backtest.notes],
        "Error by lead": figures.by_lead(card),
        "Observed against forecast": [figures.timeline(card), *figures.scatters(card)],
        "Do the intervals hold?": figures.coverage(card),
        **({} if events is None else day_sections(events, card)),
        "The models compared": _comparison(card),
        "Station by station": _stations(card),
        "Noisy inputs": [] if robustness is None else _robustness(robustness),
    }
    return Page(
        title=f"{words.pollutant(task.target)} backtest",
        subtitle=(
            f"{words.counted(len(backtest.origins), 'issue time')}, {words.counted(backtest.every, period)} apart, "
            f"from {words.moment(panel, int(backtest.origins[0]))} "
            f"to {words.moment(panel, int(backtest.origins[-1]))} · "
            f"{words.counted(task.horizon, period)} ahead · {words.counted(len(np.unique(card.station)), 'station')} · "
            f"{len(card.observed):,} values scored"
        ),
        labels=[caveat.capitalize() for caveat in caveats(backtest)],
        lead=verdict(card),
        sections=[
            *(Section(title + mark, blocks) for title, blocks in scored.items()),
            Section("What the data lacked", _gaps(card)),
            Section("Every score" + mark, [_every_score(card)], folded=True),
            *(Section(f"Inside {model}", _explained(card, model), folded=True) for model in card.models),
        ],
    )


def _ranking(card: Scorecard) -> Exhibit:
    caption = (
        "Best first. Skill is the share of persistence's mean absolute error (MAE) that a model removes; its interval "
        "comes from a block bootstrap over issue times. Pinball loss scores all the quantiles: lower is better."
    )
    return Exhibit("", caption, table=ranking(card))


def _comparison(card: Scorecard) -> list[Block]:
    if len(card.models) == 1:
        return []
    means, medians = ({model: card.values(model, name) for model in card.backtest.runs} for name in ("mean", "q50"))
    tests = card.comparisons.filter(loss="absolute").select(
        "model", "rival", pl.col("difference").alias("MAE difference"), "statistic", "p"
    )
    caption = (
        "Diebold–Mariano tests on absolute errors, with stations and leads pooled in each issue. A p below 0.05 says "
        "that the difference is unlikely to be chance."
    )
    return [
        *comparison_figures(card.observed, means, medians),
        Exhibit("Is the difference real?", caption, table=tests),
    ]


def _stations(card: Scorecard) -> list[Block]:
    model, scores = challenger(card), card.by_station
    if scores["station"].n_unique() == 1:
        return []
    reference = scores.filter(model=REFERENCE).select("station", pl.col("mae").alias("persistence's MAE"))
    table = scores.filter(model=model).join(reference, on="station").sort("skill", "station", nulls_last=True)
    table = table.select(
        "station",
        pl.col("n").alias("values"),
        pl.col("mae").alias("MAE"),
        "persistence's MAE",
        *((100 * pl.col(name)).alias(title) for name, title in _SKILL_TITLES.items()),
        "bias",
        "r",
    )
    return [Exhibit(model, "Least skill first.", table=table)]


def _robustness(table: pl.DataFrame) -> list[Block]:
    series = {str(model): part["mae"] for (model,), part in table.partition_by("model", as_dict=True).items()}
    noise = 100 * table["noise"].unique(maintain_order=True)
    caption = (
        "White noise, as a share of each variable's standard deviation, was added to every input. "
        "The forecasts are scored against the real readings."
    )
    shown = table.select(
        "model",
        pl.Series("noise", [f"{share:.0%}" for share in table["noise"]]),
        "mae",
        "rmse",
        "bias",
        "r",
        "dr",
        "si",
    )
    return [
        Figure("Error as the noise grows", lines(noise, series, "Noise, %", "MAE"), caption),
        Exhibit("", table=shown),
    ]


def _gaps(card: Scorecard) -> list[Block]:
    backtest = card.backtest
    panel, target, first = backtest.panel, backtest.task.target, int(backtest.origins[0])
    stop = int(backtest.origins[-1]) + backtest.task.horizon + 1
    rows = len(backtest.forecasts) // len(backtest.runs)
    table = pl.DataFrame(
        {"variable": panel.variables}
        | {
            f"missing in {name}, %": [100 * np.isnan(values[:, part]).mean() for values in panel.data.values()]
            for name, part in (("training", slice(first)), ("the test", slice(first, stop)))
        }
    )
    unchecked = (
        f"{rows - len(card.observed):,} of each model's {rows:,} forecast values had no {words.pollutant(target)} "
        "reading to be checked against, and are not scored."
    )
    return [unchecked, *panel.notes, figures.completeness(card), Exhibit("Gaps in each variable", table=table)]


def _every_score(card: Scorecard) -> Exhibit:
    scores = card.overall.drop("model", "target", "note")
    columns = {
        model: ["–" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4g}" for value in row]
        for model, row in zip(card.models, scores.iter_rows(), strict=True)
    }
    return Exhibit("", _MEANINGS, table=pl.DataFrame({"score": scores.columns} | columns))


def _explained(card: Scorecard, model: str) -> list[Block]:
    """The model as last trained, and its newest forecast."""
    forecast = next(forecast for forecast in reversed(card.backtest.runs[model]) if len(forecast.origin))
    return list(forecast.fitted.explain(forecast.cases.subset(forecast.origin == forecast.origin[-1])))
