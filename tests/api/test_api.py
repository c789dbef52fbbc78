import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import hazecast
from hazecast import HazecastError
from hazecast.api import outputs, training
from hazecast.models.seasonal_naive import SeasonalNaive

MODEL = "seasonal-naive"


@pytest.fixture
def readings(city, tmp_path):
    city.to_frame().write_csv(tmp_path / "city.csv")
    return tmp_path / "city.csv"


def test_a_path_and_both_kinds_of_frame_give_one_forecast(city, readings):
    tables = [
        hazecast.forecast(source, MODEL).table.sort("station", "lead")
        for source in (readings, str(readings), city.to_frame(), city.to_frame().to_pandas())
    ]
    assert tables[0].shape == (3 * 24, 18)
    assert all(table.equals(tables[0]) for table in tables)


def test_training_saving_and_loading_equal_one_call(readings, tmp_path):
    hazecast.train(readings, "linear", target="pm10", horizon=6).save(tmp_path / "city.model")
    loaded = hazecast.load(tmp_path / "city.model").forecast(readings)
    assert loaded.table.equals(hazecast.forecast(readings, "linear", target="pm10", horizon=6).table)
    assert loaded.to_pandas()["target"].unique().tolist() == ["pm10"]


def test_a_loaded_model_reads_as_training_did(readings, tmp_path):
    options = {"tz": "Asia/Shanghai", "stamps_tz": "UTC"}
    for more in ({}, {"resample": "daily"}):
        hazecast.train(readings, MODEL, **options, **more).save(tmp_path / "city.model")
        loaded = hazecast.load(tmp_path / "city.model").forecast(readings)
        assert loaded.table.equals(hazecast.forecast(readings, MODEL, **options, **more).table)


def test_asking_a_model_for_one_station_keeps_the_others_as_inputs(readings):
    model = hazecast.train(readings, "linear")
    one = model.forecast(readings, stations=["Harbour"])
    assert one.table.equals(model.forecast(readings).table.filter(station="Harbour"))
    assert "Harbour" in model.forecast(readings, stations=["Harbour"], daily=True).html()


def test_a_model_refuses_to_forecast_what_it_was_trained_on(city):
    with pytest.raises(HazecastError, match="seen its own future"):
        hazecast.train(city, MODEL).forecast(city, at="2024-02-01")
    early = hazecast.train(city, MODEL, until="2024-02-01").forecast(city, at="2024-02-01")
    assert early.table.equals(hazecast.forecast(city, MODEL, at=datetime(2024, 2, 1)).table)


def test_rows_of_coming_weather_feed_a_forecast_and_later_readings_are_labelled(city):
    pm25 = city["pm25"].copy()
    pm25[:, -24:] = np.nan
    ahead = hazecast.forecast(replace(city, data={**city.data, "pm25": pm25}), "linear", known="ws,temp")
    hindsight = hazecast.forecast(city, "linear", known=["ws", "temp"], at="2024-02-28T23:00")
    assert ahead.table.equals(hindsight.table)
    assert ["Perfect weather" in " ".join(result.notes) for result in (ahead, hindsight)] == [False, True]


def test_daily_means_reach_the_day_after_tomorrow(city):
    table = hazecast.forecast(city, MODEL, at="2024-02-20T08:00", daily=True, index="us", thresholds="25,who").table
    assert table["day"].unique().sort().to_list() == [0, 1, 2]
    assert {"index", "category", "p_over_25", "p_over_who"} <= set(table.columns)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"quantiles": [90]}, "quantile"),
        ({"index": "mars"}, "mars"),
        ({"thresholds": "who"}, "--daily"),
        ({"known": "ws"}, "declared known"),
        ({"daily": True, "horizon": 2}, "--horizon"),
    ],
)
def test_a_request_that_must_fail_does_so_before_training(city, monkeypatch, options, words):
    monkeypatch.setattr(SeasonalNaive, "fit", lambda *_: pytest.fail("it was trained"))
    with pytest.raises(HazecastError, match=words):
        training.forecast(city, MODEL, **options)


def test_no_result_overwrites_its_input(readings, tmp_path):
    source = readings.rename(tmp_path / "scores.csv")
    before = source.read_bytes()
    (tmp_path / "link.html").symlink_to(source)
    forecast, backtest = hazecast.forecast(tmp_path.glob("*.csv"), MODEL), hazecast.backtest(source, MODEL)
    for save, path in (
        (forecast.save, source),
        (forecast.report, tmp_path / "link.html"),
        (backtest.save, tmp_path),
        (hazecast.train(source, MODEL).save, tmp_path / "link.html"),
    ):
        with pytest.raises(HazecastError, match="is an input"):
            save(path)
    assert source.read_bytes() == before


def test_a_backtest_that_cannot_be_finished_leaves_the_earlier_one_whole(city, tmp_path, monkeypatch):
    hazecast.backtest(city, "persistence").save(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def full_disk():
        yield b"<html>"
        raise OSError(28, "No space left on device")

    def with_failing_report(contents):
        outputs.write_together({**contents, tmp_path / "report.html": full_disk()})

    monkeypatch.setattr("hazecast.api.backtests.write_together", with_failing_report)
    with pytest.raises(HazecastError, match=r"report\.html: cannot be written \(No space"):
        hazecast.backtest(city, MODEL).save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_table_that_cannot_be_written_leaves_no_report(city, tmp_path):
    with pytest.raises(HazecastError, match="table format"):
        hazecast.forecast(city, MODEL).save(tmp_path / "f.doc", report=tmp_path / "f.html")
    assert not list(tmp_path.iterdir())


def test_an_input_that_has_stopped_is_named(city):
    def notes(silent_hours):
        wind = city["ws"].copy()
        wind[:, -silent_hours:] = np.nan
        return " ".join(hazecast.forecast(replace(city, data={**city.data, "ws": wind}), MODEL).notes)

    assert "Inputs have stopped: ws (last reading 2024-02-28T23:00" in notes(24)
    assert "stopped" not in notes(3)


def test_a_folder_holds_one_backtest_and_keeps_other_files(city, tmp_path):
    (tmp_path / "robustness.csv").write_text("mine")
    plain = hazecast.backtest(city, MODEL, horizon=2)
    plain.save(tmp_path)
    assert (tmp_path / "robustness.csv").read_text() == "mine"
    hazecast.backtest(city, MODEL, horizon=2, noise=True).save(tmp_path / "runs")
    assert pl.read_csv(tmp_path / "runs" / "robustness.csv")["noise"].unique().sort().to_list() == [0, 0.01, 0.03, 0.05]
    plain.save(tmp_path / "runs")
    assert not (tmp_path / "runs" / "robustness.csv").exists()


@pytest.mark.parametrize("name", ["days.csv", "events.csv", "categories.csv", "scores.csv", "report.html"])
def test_a_backtest_replaces_no_file_that_hazecast_did_not_write(city, tmp_path, name):
    (tmp_path / name).write_text("date,event\n2024-01-01,fireworks\n")
    with pytest.raises(HazecastError, match=f"{name}: is not from Hazecast"):
        hazecast.backtest(city, "persistence", index="us").save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert "fireworks" in (tmp_path / name).read_text()


def test_results_saved_among_the_readings_are_neither_read_nor_deleted(city, tmp_path):
    city.to_frame().write_csv(tmp_path / "city.csv")
    before = hazecast.read(tmp_path).to_frame()
    for name, daily in (("hours.csv", False), ("days.parquet", True)):
        hazecast.forecast(city, "persistence", daily=daily).save(tmp_path / name)
    hazecast.backtest(city, "persistence", noise=True, index="uk").save(tmp_path / "checked")
    assert hazecast.read(tmp_path).to_frame().equals(before)
    with pytest.raises(HazecastError, match="own results, not readings"):
        hazecast.read(tmp_path / "hours.csv")
    (tmp_path / "checked" / "robustness.csv").write_text("mine")
    hazecast.backtest(city, "persistence").save(tmp_path / "checked")
    assert (tmp_path / "checked" / "robustness.csv").read_text() == "mine"
    assert not (tmp_path / "checked" / "categories.csv").exists()


def test_a_forecast_from_old_readings_says_so(city):
    def issued(hours_ago):
        start = np.datetime64(datetime.now(), "h") - np.timedelta64(len(city) + hours_ago, "h")
        return hazecast.forecast(replace(city, start=start, simulated=False), "persistence")

    assert "this forecast starts 2 days ago" in " ".join(issued(50).notes)
    assert "From the past" in issued(50).html()
    assert " ago" not in " ".join(issued(5).notes)


def test_a_constant_record_has_no_infinite_scores(city):
    flat = replace(city, data={"pm25": np.full((3, len(city)), 7.3)})
    assert not re.search(r">\s*-?inf\s*<", hazecast.backtest(flat, "linear", horizon=48).html())


def test_variables_may_be_spelt_as_in_the_file(city):
    options = {"target": "PM10", "known": "TEMP", "at": city.label(len(city) - 30), "index": "uk"}
    assert hazecast.forecast(city, MODEL, **options).table["target"][0] == "pm10"
    assert hazecast.train(city, MODEL, target="PM2.5").forecast(city, target="pm 2.5").table["target"][0] == "pm25"
    assert hazecast.backtest(city, MODEL, target="PM10").scores["target"][0] == "pm10"
