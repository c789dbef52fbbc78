"""Daily means and tomorrow's exceedance chances on the five benchmark sets, 72 hours ahead.

python -m benchmarks.decisions [--model auto] [SET...]
"""

import argparse
import time

import polars as pl

from benchmarks.tasks import HISTORY
from benchmarks.timing import DATA
from hazecast.reading import read
from hazecast.verify.backtest import run_backtest
from hazecast.verify.days import STATIONS
from hazecast.verify.events import Events, verify_events

TEST_FROM = {task.name: task.test_from for task in HISTORY}


def tomorrow(events: Events, model: str, scope: str) -> list[str]:
    level = events.thresholds[0]
    scores = events.scores.filter(day=1, scope=scope, threshold=level.name).rows_by_key(
        "model", named=True, unique=True
    )
    ours, mqi = scores[model], events.days.errors.filter(model=model, day=1, scope=scope)["mqi"].item()
    briers = [f"{scores[rival]['brier']:.3f}" for rival in (model, "persistence", "yesterday", "climatology")]
    rates = [f"{rate or 0:.2f}" for rate in (ours["hit_rate"], ours["false_alarm_ratio"], mqi)]
    return [f"{level.level:g}", f"{ours['events'] / ours['n']:.0%}", *briers, *rates]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(TEST_FROM))
    parser.add_argument("--model", default="auto")
    arguments = parser.parse_args()
    print(
        "| set | above | days passing | Brier | persistence | yesterday | climatology | hit rate | false alarms | MQI |"
    )
    print("|---" * 10 + "|")
    coverage, seconds, places = [], {}, {}
    for name in arguments.sets:
        panel = read(DATA / "bench" / f"{name}.parquet")
        backtest = run_backtest(panel, [arguments.model], horizon=72, test_from=TEST_FROM[name])
        start = time.perf_counter()
        events = verify_events(backtest)
        seconds[name] = round(time.perf_counter() - start, 2)
        model = next(iter(backtest.runs))
        for scope in events.scores["scope"].unique(maintain_order=True):
            label = name if scope == STATIONS else f"{name}, {scope}"
            print("|", " | ".join([label, *tomorrow(events, model, scope)]), "|", flush=True)
            coverage.append(events.days.errors.filter(model=model, scope=scope).with_columns(set=pl.lit(label)))
        if len(panel.stations) > 1:
            places[name] = events.days.places.filter(day=1).drop("day").rows(named=True)
    days = pl.concat(coverage)
    print("\nCoverage of the daily means' 80 % intervals\n\n| set | today | tomorrow | day after |\n|---|---|---|---|")
    for (name,), rows in days.group_by("set", maintain_order=True):
        print(f"| {name} |", " | ".join(f"{share:.3f}" for share in rows["cover80"]), "|")
    days = days.filter(scope=STATIONS)
    pooled = (days["cover80"] * days["n"]).sum() / days["n"].sum()
    print(f"\nPooled: {pooled:.3f} over all station-days, {days['cover80'].mean():.3f} with the sets weighted alike.")
    print(f"Tomorrow's worst station, rightly named: {places}")
    print(f"Seconds to verify: {seconds}")


if __name__ == "__main__":
    main()
