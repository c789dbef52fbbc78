"""The model file: a zip of versioned JSON, named arrays and text. Opening one runs no code from it."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from hazecast.forecasting.forecaster import Forecaster
from hazecast.models.registry import model_class, name_of
from hazecast.runtime.errors import HazecastError
from hazecast.runtime.files import PathLike, whole_file

FORMAT = 4
LARGEST_BYTES = 2**30
_INDEX = "model.json"
_LONGEST_INLINE_TEXT = 2_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, AttributeError, RuntimeError)


def save(forecaster: Forecaster, path: PathLike) -> None:
    members: dict[str, bytes] = {}
    index = {"format": FORMAT, "name": name_of(forecaster.model), "forecaster": _encode(forecaster, "", members)}
    with whole_file(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, content in {_INDEX: json.dumps(index, indent=1).encode(), **members}.items():
            # A fixed date, so that the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def load(path: PathLike) -> Forecaster:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_BYTES:
                raise HazecastError(f"{path}: unpacks to over {LARGEST_BYTES >> 20} MB, more than any model needs.")
            index = json.loads(archive.read(_INDEX))
            if index["format"] > FORMAT:
                raise HazecastError(f"{path}: was saved by a newer Hazecast (format {index['format']}). Upgrade.")
            if index["format"] < FORMAT:
                raise HazecastError(f"{path}: was saved before the first release. Run `hazecast train` again.")
            kind = model_class(index["name"])
            hints = get_type_hints(Forecaster) | {"model": kind, "fitted": get_type_hints(kind.fit)["return"]}
            stored = index["forecaster"]
            return Forecaster(**{name: _decode(stored[name], hint, archive) for name, hint in hints.items()})
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise HazecastError(
            f"{path}: cannot be opened ({error.strerror}). Name a file from `hazecast train`."
        ) from None
    except (OSError, *_DAMAGE) as error:
        raise HazecastError(
            f"{path}: is damaged or is not a Hazecast model ({error}). Restore it, or run `hazecast train` again."
        ) from error


def _encode(value: Any, place: str, members: dict[str, bytes]) -> Any:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: _encode(item, f"{place}{key}.", members) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_encode(item, f"{place}{number}.", members) for number, item in enumerate(value)]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        return _attach(members, place, "npy", buffer.getvalue())
    if isinstance(value, str) and len(value) > _LONGEST_INLINE_TEXT:
        return _attach(members, place, "txt", value.encode())
    return value


def _attach(members: dict[str, bytes], place: str, ending: str, content: bytes) -> dict[str, str]:
    # Keys may be users' column names, which must not become paths.
    name = f"{len(members):03}-" + "".join(c if c.isalnum() or c in "._" else "_" for c in place) + ending
    members[name] = content
    return {"file": name}


def _decode(stored: Any, hint: Any, archive: zipfile.ZipFile) -> Any:
    """The annotations decide what is built; the file supplies only numbers and text."""
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        if stored is None and NoneType in parts:
            return None
        for part in parts[:-1]:
            try:
                return _decode(stored, part, archive)
            except (TypeError, KeyError):
                continue
        return _decode(stored, parts[-1], archive)
    if isinstance(origin, type) and is_dataclass(origin):
        hints = get_type_hints(origin)
        return origin(**{f.name: _decode(stored[f.name], hints[f.name], archive) for f in fields(origin)})
    if origin in (np.ndarray, NDArray):  # NumPy 2.5 stopped resolving the alias
        return np.load(io.BytesIO(archive.read(stored["file"])), allow_pickle=False)
    if origin in (Mapping, dict):
        return {key: _decode(item, parts[1], archive) for key, item in stored.items()}
    if origin is tuple:
        kinds = [parts[0]] * len(stored) if parts[-1] is Ellipsis else parts
        return tuple(_decode(item, kind, archive) for item, kind in zip(stored, kinds, strict=True))
    if origin is str and isinstance(stored, dict):
        return archive.read(stored["file"]).decode()
    allowed = (int, float) if origin is float else origin or NoneType
    if not (stored in parts if origin is Literal else isinstance(stored, allowed)):
        raise TypeError(f"found {type(stored).__name__} in place of {hint}")
    return stored
