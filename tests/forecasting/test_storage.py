import json
import zipfile

import numpy as np
import pytest

from hazecast.forecasting.storage import FORMAT, load
from hazecast.models.registry import MODELS
from hazecast.runtime.errors import HazecastError
from tests.forecasting.saved_models import FOLDER, forecast_with

SAVED = sorted(FOLDER.glob("format-*/*.model"))


def test_the_current_format_has_a_file_for_every_model():
    assert {path.stem for path in SAVED if path.parent.name == f"format-{FORMAT}"} >= set(MODELS)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_file_from_an_earlier_release_gives_the_same_forecast(path):
    np.testing.assert_allclose(forecast_with(path), np.loadtxt(path.with_suffix(".txt")), rtol=5e-3, atol=0.02)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda index: index.update(format=FORMAT + 1), "newer Hazecast"),
        (lambda index: index.update(format=2), "before the first release"),
        (lambda index: index["forecaster"].pop("spread"), "damaged"),
        (lambda index: index["forecaster"]["task"].update(horizon="os.system"), "damaged"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, edit, message):
    with zipfile.ZipFile(FOLDER / "format-4" / "linear.model") as source, zipfile.ZipFile(tmp_path / "m", "w") as copy:
        edit(index := json.loads(source.read("model.json")))
        for name in source.namelist():
            copy.writestr(name, json.dumps(index) if name == "model.json" else source.read(name))
    with pytest.raises(HazecastError, match=message):
        load(tmp_path / "m")
