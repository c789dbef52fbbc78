"""One set of boosted trees for all leads, with the lead as an input."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.design import Design, Lesson
from hazecast.features.table import Table
from hazecast.features.training import Training
from hazecast.models.base import Fitted, Model
from hazecast.models.spec import require
from hazecast.models.tree_text import predict_from_text
from hazecast.runtime.arrays import Floats

_FIXED = {
    "objective": "huber",
    "alpha": 0.6,
    "extra_trees": True,
    "feature_fraction": 0.2,
    "max_bin": 31,
    "bin_construct_sample_cnt": 10_000,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
_DAYS_IN_A_LEAF = 3
_FULL_DAYS = 1_000
_LEAST_SHARE = 0.05
_FEW_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Trees:
    """LightGBM's own text form of a model."""

    text: str

    @classmethod
    def fit(cls, lesson: Lesson, settings: "Boosted", seed: int, threads: int = 0) -> "Trees":
        import lightgbm

        example, lead = np.nonzero(np.isfinite(lesson.change))
        wanted = min(len(lead), settings.rows, int(settings.rows * max(lesson.days / _FULL_DAYS, _LEAST_SHARE)))
        rows = np.random.default_rng(seed).choice(len(lead), wanted, replace=False)
        example, lead = example[rows], lead[rows]
        inputs = np.hstack([lesson.table.now[example], lesson.table.ahead[example, lead]])
        options = _FIXED | {
            "learning_rate": settings.rate,
            "num_leaves": settings.leaves,
            "min_data_in_leaf": max(2, int(_DAYS_IN_A_LEAF * len(rows) / lesson.days)),
            "num_threads": threads,
            "seed": seed,
        }
        examples = lightgbm.Dataset(inputs, lesson.change[example, lead])
        return cls(lightgbm.train(options, examples, settings.trees).model_to_string())

    def change(self, table: Table) -> Floats:
        cases, leads, _ = table.ahead.shape
        if cases * leads <= _FEW_ROWS:
            rows = np.hstack([table.now.repeat(leads, axis=0), table.ahead.reshape(cases * leads, -1)])
            return predict_from_text(self.text, rows).reshape(cases, leads).astype(np.float32)
        inputs, split = np.hstack([table.now, table.ahead[:, 0]]), table.now.shape[1]
        change = np.empty((cases, leads), np.float32)
        for lead in range(leads):
            inputs[:, split:] = table.ahead[:, lead]
            change[:, lead] = self._booster.predict(inputs)
        return change

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)


@dataclass(frozen=True, eq=False)
class FittedBoosted(Fitted):
    design: Design
    trees: Trees

    def predict(self, cases: Cases) -> Floats:
        table = self.design.table(cases)
        return self.design.concentrations(table, self.trees.change(table))


@dataclass(frozen=True)
class Boosted(Model):
    trees: int = 300
    """Boosting rounds."""
    rate: float = 0.06
    """The learning rate."""
    leaves: int = 31
    """The most leaves in a tree."""
    rows: int = 150_000
    """The most (example, lead) pairs to learn from."""
    wavelets: bool = False
    """Add the target's causal wavelet bands to the inputs."""
    neighbours: bool = False
    """Add the stations that lead this one, at the lags that transfer entropy picks."""

    estimates = "median"
    quick = {"trees": 40, "rate": 0.2, "rows": 8_000}
    search = {"trees": (100, 200, 400, 800), "rate": (0.02, 0.04, 0.08, 0.16), "leaves": (7, 15, 31, 63)}

    def __post_init__(self) -> None:
        require(self, trees=(1, 20_000), rate=(1e-4, 1), leaves=(2, 1_024), rows=(100, 2_000_000))

    def fit(self, training: Training) -> FittedBoosted:
        design, lesson = Design.fit(training, self.wavelets, self.neighbours)
        return FittedBoosted(design, Trees.fit(lesson, self, training.seed))
