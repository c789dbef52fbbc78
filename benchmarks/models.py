"""Every model's forecast, training included, on a small and a large file: as a command, and through the API.

The baseline is the MLForecast peer doing the same job. python -m benchmarks.models [MODEL...]
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.timing import (
    DATA,
    HAZECAST,
    Comparison,
    peer_command,
    print_table,
    run_process,
    timed_calls,
    write_city,
)
from hazecast.models.registry import MODELS


def comparisons(models: Sequence[str] = tuple(MODELS)) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        sources = {"small": Path(name) / "city.parquet", "large": DATA / "bench" / "beijing-12.parquet"}
        write_city(sources["small"], stations=5, days=120)
        yield from _as_commands(models, sources, Path(name))
        yield from _through_the_api(models, sources, Path(name) / "forecast.csv")


def _as_commands(models: Sequence[str], sources: dict[str, Path], folder: Path) -> Iterator[Comparison]:
    out = folder / "forecast.csv"
    for size, source in sources.items():
        theirs, _ = run_process(*peer_command("mlforecast"), source, "--out", out)
        seconds, peak = run_process(*HAZECAST, "train", source, "--out", folder / "model")
        yield Comparison(f"`train`, {size}", seconds, "MLForecast", theirs, peak)
        for model in models:
            seconds, peak = run_process(*HAZECAST, "forecast", source, "--model", model, "--out", out)
            yield Comparison(f"`{model}`, {size}", seconds, "MLForecast", theirs, peak)


def _through_the_api(models: Sequence[str], sources: dict[str, Path], out: Path) -> Iterator[Comparison]:
    """Each side first makes one untimed call, which does its imports and compilation."""
    files = [str(path) for path in (sources["small"], *sources.values())]
    python, _, module = peer_command("mlforecast")
    calls = [f"sys.argv[1:] = {[file, '--out', str(out)]!r}; main()" for file in files]
    theirs = timed_calls(python, f"import sys; from {module} import main", *calls)[1:]
    for model in models:
        calls = [f"hazecast.forecast({file!r}, {model!r}).save({str(out)!r})" for file in files]
        ours = timed_calls(sys.executable, "import hazecast", *calls)[1:]
        for size, seconds, peer_seconds in zip(sources, ours, theirs, strict=True):
            yield Comparison(f"`{model}`, {size}, API", seconds, "MLForecast", peer_seconds)


def main() -> None:
    print_table(comparisons(sys.argv[1:] or tuple(MODELS)))


if __name__ == "__main__":
    main()
