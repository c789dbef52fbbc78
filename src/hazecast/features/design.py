"""Tabular inputs and outcomes in the standard form that the general-purpose models learn from."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.scaling import Affine
from hazecast.features.table import Table
from hazecast.features.tabular import OTHER_STATIONS, Tabular
from hazecast.features.training import Training
from hazecast.runtime.arrays import Floats

_MOST_VALUES = 1_200_000  # examples × leads; more stations than this adds little that is new


@dataclass(frozen=True, eq=False)
class Lesson:
    """What to learn: `change` [examples, horizon] from the baseline, in units of each lead's `usual_change`.

    It is NaN where nothing was read. `days` is the length of the record.
    """

    table: Table
    change: Floats
    usual_change: Floats
    days: float


@dataclass(frozen=True, eq=False)
class Design:
    """Standardises a `Tabular`'s inputs, with gaps at the centre, and turns changes back into concentrations."""

    inputs: Tabular
    now_scale: Affine
    ahead_scale: Affine
    usual_change: Floats

    @classmethod
    def fit(
        cls, training: Training, wavelets: bool = False, neighbours: bool = False, limit: int | None = None
    ) -> tuple["Design", Lesson]:
        inputs = Tabular.fit(training, wavelets, neighbours)
        affordable = training.affordable(_MOST_VALUES)
        examples = training.examples(min(limit or affordable, affordable))
        table = inputs.table(examples.cases)
        change = inputs.scale.apply(examples.observed) - table.baseline
        few = slice(None, None, 1 + len(change) // 5_000)
        usual_change = np.maximum(
            np.sqrt(np.nansum(change**2, axis=0) / np.maximum(np.isfinite(change).sum(axis=0), 1)), 1e-3
        )
        design = cls(
            inputs, Affine.standard(table.now), Affine.standard(table.ahead[few]), usual_change.astype(np.float32)
        )
        return design, Lesson(design._standardised(table), change / usual_change, design.usual_change, training.days)

    def table(self, cases: Cases) -> Table:
        return self._standardised(self.inputs.table(cases))

    def concentrations(self, table: Table, change: Floats) -> Floats:
        """From `change` [cases, horizon], perhaps with a last axis of quantiles."""
        return self.inputs.scale.undo((table.baseline.T + change.T * self.usual_change[:, None]).T)

    def _standardised(self, table: Table) -> Table:
        """In place, as a fresh table is the largest thing in memory."""
        self.now_scale.dense(table.now, out=table.now)
        self.ahead_scale.dense(table.ahead, out=table.ahead)
        return table


def without(table: Table, groups: Collection[str]) -> Table:
    """A standardised table with the inputs of `groups` at their usual values."""
    now, ahead = (~np.isin(names, list(groups)) for names in (table.now_groups, table.ahead_groups))
    departure = table.departure * (OTHER_STATIONS not in groups)
    return replace(table, departure=departure, now=table.now * now, ahead=table.ahead * ahead)
