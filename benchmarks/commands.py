"""The main commands as cold processes, beside the general forecasters on the same job.

python -m benchmarks.commands [--no-chronos]
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.service_rig import Site
from benchmarks.tasks import HISTORY, TRACKS
from benchmarks.timing import DATA, HAZECAST, Comparison, peer_command, print_table, run_process
from hazecast.reading import read

PEERS = {"mlforecast": "MLForecast", "chronos": "Chronos-2 with covariates"}


def comparisons(peers: tuple[str, ...] = tuple(PEERS)) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for task, rivals in ((HISTORY[0], peers), (HISTORY[2], peers[:1]), (TRACKS["weather"][2], peers[1:])):
            protocol = [DATA / "bench" / f"{task.name}.parquet", "--test-from", task.test_from, "--every", task.every]
            known, switch = (
                (["--known", ",".join(task.known(task.data()))], ["--weather"]) if task.weather else ((), ())
            )
            seconds, peak = run_process(*HAZECAST, "backtest", *protocol, *known, "--out", folder / task.label)
            for peer in rivals:
                theirs, their_peak = run_process(*peer_command(peer), *protocol, *switch, "--out", folder / "peer.csv")
                remark = f"training, scores and report included; the peer peaks at {their_peak:.0f} MB"
                yield Comparison(f"`backtest` of {task.label}", seconds, PEERS[peer], theirs, peak, remark)
        if "chronos" in peers:
            source, model, out = DATA / "bench" / "beijing-12.parquet", folder / "model", folder / "forecast.csv"
            run_process(*HAZECAST, "train", source, "--out", model)
            seconds, peak = min(run_process(*HAZECAST, "forecast", source, "--load", model, "--out", out) for _ in "ab")
            theirs, _ = min(run_process(*peer_command("chronos"), source, "--out", out) for _ in "ab")
            yield Comparison("`forecast --load` of beijing-12", seconds, PEERS["chronos"], theirs, peak, "cold process")
            seconds, peak = _cycle(folder / "site", source)
            yield Comparison("`run` of beijing-12", seconds, PEERS["chronos"], theirs, peak, "a cycle without training")
        yield from _against_pandas(folder)
        for limit, words in (
            (30, ["demo", "--out", folder / "demo"]),
            (0.5, ["--help"]),
            (1, ["models"]),
            (1, ["aqi", 35]),
        ):
            seconds, peak = run_process(*HAZECAST, *words)
            yield Comparison(f"`{words[0]}`", seconds, "none: a stated limit", limit, peak)


def _cycle(folder: Path, source: Path) -> tuple[float, float]:
    """One more hour arrives at a site that has trained already."""
    panel = read(source, tz="Asia/Shanghai")
    site, trained = Site(folder, panel, 'model = "auto"'), set()
    for origin in (len(panel) - 2, len(panel) - 1):
        site.feed(origin)
        cost = run_process(*HAZECAST, "run", site.file, "--now", site.after(origin).isoformat())
        trained.add(site.config.beside_archive(".model").stat().st_mtime_ns)
    assert len(trained) == 1, "the second cycle trained again"
    return cost


def _against_pandas(folder: Path) -> Iterator[Comparison]:
    """The commands without a peer, beside a pandas script on the same files."""
    files = sorted((DATA / "raw" / "beijing-12").glob("*.csv"))
    script = "import sys, pandas; table = pandas.concat(map(pandas.read_csv, sys.argv[2:])); "
    for command, options, baseline, rest in (
        ("inspect", [], "pandas: read and describe", "print(table.describe())"),
        ("convert", ["--out", folder / "tidy.csv"], "pandas: read and write", "table.to_csv(sys.argv[1])"),
    ):
        seconds, peak = min(run_process(*HAZECAST, command, *files, *options) for _ in "ab")
        theirs, _ = min(run_process(sys.executable, "-c", script + rest, folder / "peer.csv", *files) for _ in "ab")
        yield Comparison(f"`{command}` of raw beijing-12", seconds, baseline, theirs, peak, "cold process")


def main() -> None:
    print_table(comparisons(("mlforecast",) if "--no-chronos" in sys.argv else tuple(PEERS)))


if __name__ == "__main__":
    main()
