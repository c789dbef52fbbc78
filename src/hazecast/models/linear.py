"""Ridge regression of the change in log concentration, one equation for each lead."""

from dataclasses import dataclass

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.design import Design, Lesson
from hazecast.features.table import Table
from hazecast.features.training import Training
from hazecast.models.base import Fitted, Model
from hazecast.models.spec import require
from hazecast.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Ridge:
    """`weights` is [leads, inputs]: those of the issue time, those of the lead, then the intercept."""

    weights: Floats

    @classmethod
    def fit(cls, lesson: Lesson, penalty: float, steps_per_day: int) -> "Ridge":
        now = lesson.table.now
        shared = (now.T @ now).astype(np.float64)
        weights = []
        for lead, outcome in enumerate(lesson.change.T):
            seen = np.isfinite(outcome)
            ahead = np.column_stack([lesson.table.ahead[:, lead], np.ones_like(outcome)]) * seen[:, None]
            # Few outcomes are missing, so taking their rows back out is cheaper than a new product.
            unseen, cross = now[~seen], now.T @ ahead
            gram = np.block([[shared - unseen.T @ unseen, cross], [cross.T, ahead.T @ ahead]])
            nearness = min(1.0, (lead + 1) / steps_per_day)
            ridge = np.full(len(gram), penalty * nearness * seen.sum() / lesson.days)
            ridge[-1] = 1e-6
            outcome = np.where(seen, outcome, 0)
            weights.append(np.linalg.solve(gram + np.diag(ridge), np.concatenate([outcome @ now, outcome @ ahead])))
        return cls(np.array(weights, np.float32))

    def change(self, table: Table) -> Floats:
        split = table.now.shape[1]
        of_leads = np.einsum("nla,la->nl", table.ahead, self.weights[:, split:-1])
        return np.asarray(table.now @ self.weights[:, :split].T + of_leads + self.weights[:, -1])


@dataclass(frozen=True, eq=False)
class FittedLinear(Fitted):
    design: Design
    ridge: Ridge

    def predict(self, cases: Cases) -> Floats:
        table = self.design.table(cases)
        return self.design.concentrations(table, self.ridge.change(table))


@dataclass(frozen=True)
class Linear(Model):
    penalty: float = 100.0
    """The ridge penalty on standardised inputs a day ahead, in days of data. Nearer leads get less."""
    wavelets: bool = False
    """Add the target's causal wavelet bands to the inputs."""
    neighbours: bool = False
    """Add the stations that lead this one, at the lags that transfer entropy picks."""

    estimates = "median"
    search = {"penalty": (10.0, 30.0, 100.0, 300.0), "wavelets": (False, True)}

    def __post_init__(self) -> None:
        require(self, penalty=(1e-3, 1e6))

    def fit(self, training: Training) -> FittedLinear:
        design, lesson = Design.fit(training, self.wavelets, self.neighbours)
        return FittedLinear(design, Ridge.fit(lesson, self.penalty, training.panel.steps_per_day))
