"""One training period and one set of test rows, on which any model's own point forecasts can be compared."""

from dataclasses import dataclass

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.task import Task
from hazecast.features.training import Training, outcomes
from hazecast.forecasting.curves import MEAN_LEVELS, Spread, values_at
from hazecast.forecasting.fitting import check_examples, make_task
from hazecast.forecasting.forecaster import batches
from hazecast.forecasting.inputs import reporting_cases
from hazecast.models.base import LEVELS, Fitted, Model, normal_scores
from hazecast.panel import Panel
from hazecast.runtime.arrays import Floats, Ints
from hazecast.runtime.errors import HazecastError

_MEAN_SCORES = normal_scores(MEAN_LEVELS)


@dataclass(frozen=True, eq=False)
class Split:
    """Models learn from `past`, and forecast `panel` from each (`station`, `origin`) pair.

    Unlike a backtest it calibrates nothing, so a model is fitted once, to all of `past`.
    """

    past: Panel
    panel: Panel
    task: Task
    station: Ints
    origin: Ints

    @classmethod
    def at(
        cls,
        panel: Panel,
        target: str,
        horizon: int | None,
        test_from: int,
        every: int = 1,
        known: tuple[str, ...] = (),
    ) -> "Split":
        """Train before the position `test_from`, and test from there on. Stations that start later are left out."""
        trained = np.isfinite(panel[target][:, : max(0, test_from)]).any(axis=1)
        if not trained.any():
            raise HazecastError(f"There is no {target} reading before {panel.label(test_from)} to train on.")
        panel = panel.with_stations([panel.stations[row] for row in np.flatnonzero(trained)])
        past = panel.between(0, test_from)
        panel = panel.with_variables([name for name in panel.variables if name in known or past.last_seen(name) >= 0])
        past = past.with_variables(panel.variables)
        task = make_task(past, target, horizon, known)
        check_examples(past, task, past)
        cases = reporting_cases(panel, task, np.arange(test_from - 1, len(panel) - 1, every))
        cases = cases.subset(np.isfinite(outcomes(panel, task, cases.station, cases.origin)).sum(axis=1) > 0)
        if not len(cases):
            raise HazecastError(f"There is no {target} reading from {panel.label(test_from)} on to test against.")
        return cls(past, panel, task, cases.station, cases.origin)

    @property
    def cases(self) -> Cases:
        return Cases(self.panel, self.task, self.station, self.origin, hindsight=True)

    @property
    def observed(self) -> Floats:
        """[cases, horizon], NaN where nothing was read."""
        return outcomes(self.panel, self.task, self.station, self.origin)

    def training(self, seed: int = 0) -> Training:
        return Training(self.past, self.task, seed)

    def predict(self, model: Model, seed: int = 0, median: bool = False) -> Floats:
        return self.points(model.fit(self.training(seed)), median)

    def points(self, fitted: Fitted, median: bool = False) -> Floats:
        """[cases, horizon] forecasts, never negative. Quantiles give their mean, or their `median`."""
        parts = []
        for cases in map(self.cases.subset, batches(self.cases)):
            prediction = fitted.predict(cases)
            if prediction.ndim == 3:
                prediction = prediction[..., len(LEVELS) // 2] if median else self._mean(prediction, cases)
            parts.append(np.maximum(prediction, 0).astype(np.float32))
        return np.concatenate(parts)

    def _mean(self, quantiles: Floats, cases: Cases) -> Floats:
        spread = Spread.fit(self.past[self.task.target])
        scores = np.broadcast_to(_MEAN_SCORES, (*quantiles.shape[:2], len(_MEAN_SCORES)))
        return np.asarray(spread.scale.undo(values_at(spread.curves(quantiles, cases), scores)).mean(axis=-1))
