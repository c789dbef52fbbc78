"""What every speed benchmark shares: a timer, a process meter and one table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from hazecast.sources.simulated import simulated_city

DATA = Path(os.environ.get("HAZECAST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
HAZECAST = [sys.executable, "-m", "hazecast"]
# A process's peak memory starts from its parent's, so a small one starts the command.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Comparison:
    """Our time and a peer's for the same job, taken in the same run."""

    job: str
    seconds: float
    peer: str
    peer_seconds: float
    peak_mb: float | None = None
    remark: str = ""


def best_of(repeats: int, work: Callable[[], object]) -> float:
    """The shortest of `repeats` runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(*words: object) -> tuple[float, float]:
    """Seconds and peak memory in MB of a command, run as a new process."""
    result = subprocess.run([sys.executable, "-c", _METER, *map(str, words)], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{words} failed:\n{result.stderr}")
    seconds, peak = map(float, result.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def timed_calls(python: str, setup: str, *calls: str) -> list[float]:
    """Seconds for each of `calls`, in turn, in one new process that has run `setup`."""
    timer = "from time import perf_counter as now"
    lines = [timer, setup, "times = []", *(f"start = now(); {call}; times.append(now() - start)" for call in calls)]
    output = subprocess.check_output([python, "-c", "\n".join([*lines, "print(*times)"])], text=True)
    return [float(seconds) for seconds in output.splitlines()[-1].split()]


def print_table(comparisons: Iterable[Comparison]) -> None:
    print("| job | Hazecast, s | peer | peer, s | times as fast | peak, MB | remark |\n|---|---|---|---|---|---|---|")
    for row in comparisons:
        peak = "" if row.peak_mb is None else f"{row.peak_mb:.0f}"
        cells = [row.job, f"{row.seconds:.3g}", row.peer, f"{row.peer_seconds:.3g}"]
        print("|", " | ".join([*cells, f"{row.peer_seconds / row.seconds:.1f}", peak, row.remark]), "|", flush=True)


def peer_command(name: str) -> list[str]:
    """A general forecaster from `benchmarks/peers`, which may live in another environment (PEER_PYTHON)."""
    return [os.environ.get("PEER_PYTHON", sys.executable), "-m", f"benchmarks.peers.{name}_peer"]


def write_city(path: Path, stations: int, days: int) -> None:
    simulated_city(stations, days).to_frame().write_parquet(path)
