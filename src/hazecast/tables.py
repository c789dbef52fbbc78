"""Result tables as CSV, Parquet or JSON."""

import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from hazecast.runtime.errors import HazecastError
from hazecast.runtime.files import PathLike, whole_file

# A spreadsheet runs a cell that starts like this. One more apostrophe keeps it text, and the reader takes it off.
FORMULA = r"^'*[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"^-[0-9.]+$"
_ENDINGS = (".csv", ".parquet", ".json")
_ROWS_AT_ONCE = 500_000
_RESULTS = (
    ("model", "target", "station", "issued"),
    ("model", "target", "scope"),
    ("model", "rival", "loss"),
    ("model", "noise"),
    ("threshold", "day", "model"),
    ("day", "model", "scope"),
)


def is_result(header: Sequence[str]) -> bool:
    """Whether a table with these columns is one of Hazecast's forecasts or scores."""
    return any(tuple(header[: len(start)]) == start for start in _RESULTS)


def check_table_path(path: PathLike | None) -> None:
    """Refuse, before any work is done, an ending that names no table format."""
    if path is not None and Path(path).suffix.lower() not in _ENDINGS:
        raise HazecastError(f"{path}: the ending names no table format. End the name in {', '.join(_ENDINGS)}.")


def write_table(frame: pl.DataFrame, path: PathLike | None = None) -> None:
    """Write the format that the ending names, whole or not at all. Without a path, CSV goes to standard output."""
    check_table_path(path)
    if path is None:
        _print(frame)
        return
    ending = Path(path).suffix.lower()
    with whole_file(path) as stream:
        if ending == ".parquet":
            frame.write_parquet(stream)
        elif ending == ".json":
            stream.write(with_iso_times(frame).write_json().encode())
        else:
            stream.writelines(csv_chunks(frame))


def csv_chunks(frame: pl.DataFrame) -> Iterator[bytes]:
    """The table as UTF-8 CSV, piece by piece, with ISO times and no cell that a spreadsheet would run."""
    texts = [name for name, kind in frame.schema.items() if kind in (pl.String, pl.Categorical, pl.Enum)]
    header = {name: f"'{name}" for name in frame.columns if re.match(FORMULA, name)}
    for first in range(0, max(frame.height, 1), _ROWS_AT_ONCE):
        rows = frame.slice(first, _ROWS_AT_ONCE)
        rows = with_iso_times(rows.with_columns(_as_text(rows[name].cast(pl.String)) for name in texts))
        buffer = io.BytesIO()
        rows.rename(header).write_csv(buffer, include_header=first == 0)
        yield buffer.getvalue()


def with_iso_times(frame: pl.DataFrame) -> pl.DataFrame:
    """Times as ISO 8601 text to the second, with the offset where they have a zone."""
    return frame.with_columns(_iso(frame[name]) for name, kind in frame.schema.items() if kind == pl.Datetime)


def _iso(times: pl.Series) -> pl.Series:
    # Formatting is slow and result tables repeat their times, so each is formatted once.
    distinct = times.drop_nulls().unique()
    offset = "%:z" if getattr(times.dtype, "time_zone", None) else ""
    texts = distinct.dt.to_string(f"%Y-%m-%dT%H:%M:%S{offset}")
    spelt = times.to_physical().replace_strict(distinct.to_physical(), texts, default=None, return_dtype=pl.String)
    return spelt.cast(pl.String)


def _as_text(cells: pl.Series) -> pl.Series:
    distinct = cells.unique()
    risky = distinct.filter(distinct.str.contains(FORMULA) & ~distinct.str.contains(_NEGATIVE_NUMBER))
    return cells.replace(risky, "'" + risky) if len(risky) else cells


def _print(frame: pl.DataFrame) -> None:
    try:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(csv_chunks(frame))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader has all it wants. Python flushes once more at exit, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise HazecastError(f"Standard output cannot be written ({error.strerror}). Use --out.") from error
