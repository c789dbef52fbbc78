"""The contract that every model meets."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, ClassVar, Literal

import numpy as np

from hazecast.exhibit import Exhibit
from hazecast.features.cases import Cases
from hazecast.features.training import Training
from hazecast.runtime.arrays import Floats


def normal_scores(levels: Floats) -> Floats:
    return np.array([NormalDist().inv_cdf(level) for level in levels], np.float32)


LEVELS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
LEVEL_SCORES = normal_scores(LEVELS)


class Fitted(ABC):
    """What a model has learnt, as a frozen dataclass.

    It is saved field by field and rebuilt from its annotations, so each field is a number, a string, a NumPy
    array, another such dataclass, or a tuple, string-keyed mapping or `| None` of these.
    """

    @abstractmethod
    def predict(self, cases: Cases) -> Floats:
        """Finite concentrations [cases, horizon], or [cases, horizon, LEVELS] from a model with its own quantiles."""

    def explain(self, cases: Cases) -> Sequence[Exhibit]:
        """What a reader should see of the model, and of how it made the forecasts for `cases`."""
        return ()


class Model(ABC):
    """Settings, as a frozen dataclass in which every field has a default."""

    estimates: ClassVar[Literal["mean", "median", "both"]] = "mean"
    """The forecast column that a point prediction belongs in. Calibration supplies the rest."""

    quick: ClassVar[Mapping[str, Any]] = {}
    """Settings for a fit that is fast but still learns, for quick studies and the shared test suite."""

    search: ClassVar[Mapping[str, Sequence[Any]]] = {}
    """The values that tuning tries for each setting: up to five settings, of up to four values each."""

    @abstractmethod
    def fit(self, training: Training) -> Fitted:
        """Learn from `training`. Annotate the concrete result type: loading a saved model reads it."""
