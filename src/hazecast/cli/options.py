"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hazecast.runtime.errors import HazecastError

ModelSpec = Annotated[
    str | None,
    Option("--model", help="A name from `hazecast models`, with any settings: sdnn:branches=7. [default: auto]"),
]
Horizon = Annotated[int | None, Option(help="Steps to forecast. [default: 24 hourly, 3 daily]")]
Known = Annotated[str | None, Option(help="Columns whose coming values are in the data: temp,ws,wd.")]
Quantiles = Annotated[str | None, Option(help="Levels to give: 0.1,0.5,0.9. [default: 0.05, each tenth, 0.95]")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
TableOut = Annotated[Path | None, Option("--out", help="A .csv, .parquet or .json file. [default: standard output]")]
Report = Annotated[Path | None, Option(help="Also write a report to this .html file.")]
IndexName = Annotated[
    str | None, Option(metavar="NAME", help="An air-quality index: us, china-2012, china-2026, uk, eu, india or korea.")
]
Thresholds = Annotated[
    list[str] | None,
    Option(
        "--threshold", metavar="LEVEL", help="A concentration, or a daily limit such as who or eu-2030. Repeatable."
    ),
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]


def names_in(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def levels_in(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(level) for level in names_in(text)]
    except ValueError:
        raise HazecastError(f"--quantiles cannot be {text!r}. Give shares like 0.1,0.5,0.9.") from None
