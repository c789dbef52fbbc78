"""`analyze`, `tune`, `study` and `fetch` as cold processes, beside scripts that do the same with other libraries.

python -m benchmarks.workflows
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import get_args
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import polars as pl

from benchmarks.service_rig import local_endpoint
from benchmarks.timing import DATA, HAZECAST, Comparison, best_of, peer_command, print_table, run_process, write_city
from hazecast.optimize.differential import Strategy
from hazecast.reading.units import UNITS
from hazecast.sources.open_meteo import DEFAULT_VARIABLES, VARIABLES
from hazecast.studies.dnr.protocol import PLANS, POPULATION

_LEAVES = (7, 15, 31, 63)
_DOWNLOAD = """
import sys, pandas, requests
url, stations, first, last, hourly, out = sys.argv[1:]
places = pandas.read_csv(stations)
query = {"start_date": first, "end_date": last, "hourly": hourly}
query |= {"latitude": ",".join(map(str, places.lat)), "longitude": ",".join(map(str, places.lon))}
replies = requests.get(url + "/v1/archive", query).json()
tables = (pandas.DataFrame(reply["hourly"]).assign(station=name) for name, reply in zip(places.station, replies))
pandas.concat(tables).to_csv(out, index=False)
"""


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_city(small := folder / "city.parquet", stations=5, days=120)
        for size, source in (("small", small), ("large", DATA / "bench" / "beijing-12.parquet")):
            seconds, peak = run_process(*HAZECAST, "analyze", source, "--report", folder / "analysis.html")
            theirs, _ = run_process(sys.executable, "-m", "benchmarks.peers.analysis_peer", source)
            remark = "ours adds 49 shuffles of each transfer entropy, and the report"
            yield Comparison(f"`analyze`, {size}", seconds, "NeuroKit2, dcor, pyinform", theirs, peak, remark)
            yield _tuning(size, source, folder)
        yield from (_study(folder, runs) for runs in (1, 3))
        for stations, first in ((2, "2023-10-01"), (100, "2022-01-01")):
            yield _download(folder, stations, first, "2023-12-31")


def _tuning(size: str, source: Path, folder: Path) -> Comparison:
    """Both try four tree sizes, training on the first three fifths and scoring the next fifth."""
    data = pl.read_parquet(source)
    start, stop = (data["time"].quantile(share, "nearest") for share in (0.6, 0.8))
    data.filter(pl.col("time") < stop).write_parquet(early := folder / "early.parquet")
    search = ["--model", "boosted", "--search", f"leaves={','.join(map(str, _LEAVES))}", "--test-from", stop]
    seconds, peak = run_process(*HAZECAST, "tune", source, *search)
    protocol = ["--test-from", start, "--out", folder / "unused", "--leaves", *_LEAVES]
    theirs, _ = run_process(*peer_command("mlforecast"), early, *protocol)
    return Comparison(f"`tune` of `boosted`, {size}", seconds, "MLForecast", theirs, peak, "four trials")


def _study(folder: Path, runs: int) -> Comparison:
    """The peer runs only the study's evolutionary fits, at the same size, and none of its other models."""
    from mealpy import DE, FloatVar

    from benchmarks.dendritic import NEURON, formula
    from hazecast.models.dendritic.neuron import Samples

    seconds, peak = run_process(*HAZECAST, "study", "dnr", "--quick", "--runs", runs, "--out", folder / f"{runs}")
    fits, generations, days = runs * len(PLANS) * (2 + 2 * len(get_args(Strategy))), 60, 320
    random = np.random.default_rng(0)
    samples = Samples(random.random((NEURON.inputs, days)), np.ones(days), random.random(days))
    problem = {"obj_func": partial(formula, samples), "bounds": FloatVar(*NEURON.bounds()), "log_to": None}
    theirs = best_of(1, lambda: [DE.OriginalDE(generations, POPULATION).solve(problem, seed=s) for s in range(fits)])
    remark = f"the peer runs only the {fits} evolutionary fits; ours adds ten other models and the report"
    return Comparison(f"`study dnr --quick --runs {runs}`", seconds, "mealpy", theirs, peak, remark)


def _download(folder: Path, stations: int, first: str, last: str) -> Comparison:
    """From a stand-in on this machine, which has each reply ready by the second run."""
    places, out = folder / "places.csv", folder / "weather.csv"
    number = np.arange(stations)
    pl.DataFrame({"station": [f"s{n}" for n in number], "lat": 40 + number / 4, "lon": 10.0}).write_csv(places)
    with local_endpoint() as server:
        server.answer = _weather_reply
        ours = ["open-meteo", "archive", "--coordinates", places, "--from", first, "--to", last, "--no-cache"]
        ours += ["--base-url", server.url, "--out", out]
        seconds, peak = min(run_process(*HAZECAST, "fetch", *ours) for _ in "abc")
        script = [_DOWNLOAD, server.url, places, first, last, ",".join(map(VARIABLES.get, DEFAULT_VARIABLES)), out]
        theirs, _ = min(run_process(sys.executable, "-c", *script) for _ in "abc")
    job = f"`fetch` of {stations} places from {first} to {last}"
    return Comparison(job, seconds, "Requests and pandas", theirs, peak, "a local stand-in, so no wait on the network")


@cache
def _weather_reply(path: str) -> tuple[int, bytes]:
    query = dict(parse_qsl(urlsplit(path).query))
    hours = np.arange(np.datetime64(query["start_date"], "m"), np.datetime64(query["end_date"]) + 1, 60)
    values = np.random.default_rng(0).uniform(0, 100, len(hours)).round(1).tolist()
    units = {VARIABLES[name]: UNITS[name] for name in DEFAULT_VARIABLES}
    reply = {"hourly_units": units, "hourly": {"time": hours.astype(str).tolist(), **dict.fromkeys(units, values)}}
    return 200, json.dumps([reply] * len(query["latitude"].split(","))).encode()


def main() -> None:
    print_table(comparisons())


if __name__ == "__main__":
    main()
