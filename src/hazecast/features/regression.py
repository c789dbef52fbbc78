"""Forecasting as plain regression, for learners that know nothing of time: `svr` and `tree`."""

from dataclasses import dataclass

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.design import Design
from hazecast.features.embedding import Embedding
from hazecast.features.scaling import Affine
from hazecast.features.table import Table
from hazecast.features.training import Training
from hazecast.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class DelayDesign:
    """The dendritic papers' counterpart of a `Design`: the concentration from a delay vector, both scaled to 0..1."""

    embedding: Embedding
    scale: Affine

    def table(self, cases: Cases) -> Table:
        now = self.scale.apply(self.embedding.vectors(cases))
        lead = np.broadcast_to(np.linspace(0, 1, cases.horizon)[:, None], (len(cases), cases.horizon, 1))
        lags = tuple(f"lag {lag}" for lag in range(self.embedding.span, -1, -self.embedding.delay))
        origin = np.zeros(len(cases), np.float32)
        return Table(origin, origin, origin[:, None], np.zeros_like(origin), now, lead, lags, ("lead",))

    def concentrations(self, table: Table, change: Floats) -> Floats:
        return self.scale.undo(table.baseline + change)


@dataclass(frozen=True, eq=False)
class Regression:
    """Scaled inputs without gaps, and `outcomes` [examples, horizon], which are NaN where nothing was read."""

    design: DelayDesign | Design
    now: Floats
    ahead: Floats
    outcomes: Floats

    @classmethod
    def of(
        cls, training: Training, limit: int, as_published: bool, delay: int | None, dimension: int | None
    ) -> "Regression":
        """Up to `limit` examples. A paper's preset, a delay or a dimension asks for delay vectors as the inputs."""
        if as_published or delay or dimension:
            scale = Affine.unit(training.panel[training.task.target][..., None])
            delays, examples = (
                DelayDesign(Embedding.choose(training, delay, dimension), scale),
                training.examples(limit),
            )
            table = delays.table(examples.cases)
            return cls(delays, table.now, table.ahead, scale.apply(examples.observed))
        design, lesson = Design.fit(training, limit=limit)
        return cls(design, lesson.table.now, lesson.table.ahead, lesson.change)
