"""From files to forecasts and scores, through the commands."""

import contextlib
import io
import json
import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from hazecast.cli.models import setting_meanings
from hazecast.models.registry import MODELS, model_class
from hazecast.models.spec import settings_of

QUANTILES = ["q05", *(f"q{tenth}0" for tenth in range(1, 10)), "q95"]
COLUMNS = ["model", "target", "station", "issued", "time", "lead", "mean", *QUANTILES]
CUT = "2024-02-20T08:00:00"


@pytest.fixture
def readings(city, tmp_path):
    city.to_frame().write_csv(tmp_path / "city.csv", datetime_format="%Y-%m-%dT%H:%M:%S")
    return tmp_path / "city.csv"


def test_the_raw_beijing_files_give_a_day_at_twelve_stations(command, real_data, tmp_path):
    files, out, report = sorted(real_data.glob("raw/beijing-12/*.csv")), tmp_path / "f.csv", tmp_path / "f.html"
    run = command("forecast", *files, "--model", "linear", "--out", out, "--report", report)
    table = pl.read_csv(out)
    assert run.code == 0 and not run.out and "for persistence" in run.err
    assert table.columns == COLUMNS and len(table) == 12 * 24
    assert (table["station"].n_unique(), table["time"].n_unique()) == (12, 24)
    assert table["time"].min().startswith("2017-03-01T00:00")
    assert (np.diff(table.select(QUANTILES), prepend=0) >= 0).all()
    assert all(station in report.read_text("utf-8") for station in set(table["station"]))


def test_results_go_to_standard_output_and_notes_to_standard_error(command, readings, tmp_path):
    run = command("forecast", readings, "--model", "persistence", "--horizon", 2, "--quantiles", "0.25,0.75")
    assert pl.read_csv(io.StringIO(run.out)).columns == [*COLUMNS[:7], "q25", "q50", "q75"]
    assert "for persistence" in run.err
    command("forecast", readings, "--model", "persistence", "--daily", "--index", "uk", "--out", tmp_path / "f.json")
    assert json.loads((tmp_path / "f.json").read_text())[0].keys() >= {"date", "category"}


def test_scrambling_the_file_after_an_issue_time_changes_nothing_up_to_it(command, readings, tmp_path):
    table, random = pl.read_csv(readings), np.random.default_rng(0)
    later = table.filter(pl.col("time") > CUT)
    junk = {name: random.choice([-999, 0, 3.5, 400, 1e5], len(later)) for name in later.columns[2:]}
    # The reading at the cut repeats for days, which only hindsight could call a stuck sensor.
    stuck = later["station"].replace_strict(dict(table.filter(time=CUT).select("station", "pm25").rows()))
    later = later.with_columns(**junk).with_columns(pm25=pl.when(pl.col("time") < "2024-02-25").then(stuck))
    later = later.with_columns(pl.col("pm25").fill_null(pl.col("no2"))).sample(fraction=0.9, seed=0)
    scrambled = tmp_path / "scrambled.csv"
    pl.concat([table.filter(pl.col("time") <= CUT), later]).write_csv(scrambled)

    issued = [command("forecast", file, "--model", "linear", "--at", CUT) for file in (readings, scrambled)]
    assert issued[0].code == 0 and issued[0].out == issued[1].out
    replays = []
    for file in (readings, scrambled):
        options = ("--test-from", "2024-02-10T08:00", "--every", 12, "--refit", 120, "--horizon", 6)
        assert command("backtest", file, "--model", "linear", *options, "--out", tmp_path / file.stem).code == 0
        replays.append(pl.read_csv(tmp_path / file.stem / "forecasts.csv").drop("observed"))
    honest, other = (replay.filter(pl.col("issued") <= CUT) for replay in replays)
    assert honest["issued"].max() == CUT and honest.equals(other)
    assert not replays[0].equals(replays[1])


def test_a_saved_model_forecasts_the_same_and_loads_no_heavy_library(command, readings, tmp_path):
    saved = tmp_path / "city.model"
    assert "for persistence" in command("train", readings, "--model", "linear", "--out", saved).err
    arguments = ["-X", "importtime", "-m", "hazecast", "forecast", readings, "--load", saved]
    cold = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    assert cold.stdout == command("forecast", readings, "--model", "linear").out
    imported = {line.rpartition("|")[2].strip() for line in cold.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"jax", "scipy", "pandas", "plotly", "jinja2", "numba", "lightgbm", "sklearn"}


@pytest.mark.parametrize(
    ("option", "same", "other"),
    [("--model", "persistence", "linear"), ("--horizon", 6, 12), ("--target", "pm25", "pm10"), ("--known", "", "ws")],
)
def test_a_loaded_model_refuses_other_settings(command, readings, tmp_path, option, same, other):
    command("train", readings, "--model", "persistence", "--horizon", 6, "--out", tmp_path / "m")
    assert command("forecast", readings, "--load", tmp_path / "m", option, same).code == 0
    run = command("forecast", readings, "--load", tmp_path / "m", option, other)
    assert run.code == 2 and f"Leave out {option}" in run.err


def test_a_backtest_writes_its_folder_and_labels_perfect_weather(command, readings, tmp_path):
    out = tmp_path / "out"
    models = ("--model", "linear", "--model", "seasonal-naive")
    run = command("backtest", readings, *models, "--known", "ws", "--threshold", 30, "--noise", "--out", out)
    assert run.code == 0 and run.out.splitlines()[1].startswith("linear") and "perfect weather" in run.out
    assert pl.read_csv(out / "forecasts.csv").columns == [*COLUMNS, "observed"]
    for name in ("scores", "comparisons", "events", "robustness"):
        table = pl.read_csv(out / f"{name}.csv", infer_schema=False)
        assert set(table["note"]) == {"perfect weather"} and "linear" in table["model"]
    assert "Perfect weather" in (out / "report.html").read_text("utf-8")


def test_a_backtest_verifies_the_categories_and_the_worst_station(command, readings, tmp_path):
    asked = ("--horizon", 48, "--index", "us", "--threshold", 15)
    assert command("backtest", readings, "--model", "persistence", *asked, "--out", tmp_path).code == 0
    assert set(pl.read_csv(tmp_path / "categories.csv")["scope"]) == {"stations", "worst station"}
    assert "Moderate or worse" in pl.read_csv(tmp_path / "events.csv")["threshold"]
    assert {"category", "observed", "observed_category"} < set(pl.read_csv(tmp_path / "days.csv").columns)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(title in page for title in ("Categories of the US", "Where it was worst", "At what chance to warn"))


def test_the_demo_is_labelled_as_simulated(command, tmp_path):
    run = command("demo", "--out", tmp_path, "--model", "seasonal-naive")
    assert run.code == 0 and "simulated" in run.out
    for page in ("forecast.html", "backtest/report.html"):
        assert "Simulated data" in (tmp_path / page).read_text("utf-8")
    assert pl.read_csv(tmp_path / "forecast.csv")["model"].to_list() == ["seasonal-naive"] * 5 * 24


def test_models_lists_the_registry_and_each_models_settings(command):
    assert [line.split()[0] for line in command("models").out.splitlines()] == list(MODELS)
    kind = model_class("linear")
    listing = command("models", "linear").out
    assert settings_of(kind()) and all(f"{key}=" in listing for key in settings_of(kind()))
    assert all(meaning in listing for meaning in setting_meanings(kind).values())


@pytest.mark.parametrize("name", MODELS)
def test_every_setting_is_explained(name):
    assert settings_of(model_class(name)()).keys() <= setting_meanings(model_class(name)).keys()


def test_progress_is_drawn_on_a_terminal_and_stays_out_of_the_results(readings):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "hazecast", "forecast", readings, "--model", "persistence", "--horizon", "1"]
    environment = {name: value for name, value in os.environ.items() if name != "CI"} | {"TERM": "xterm"}
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=terminal, env=environment) as process:
        os.close(terminal)
        drawn = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                drawn += chunk
        os.close(screen)
        assert pl.read_csv(process.stdout.read()).columns == COLUMNS
    assert b"Training persistence" in drawn
