"""The inputs of many cases, side by side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from hazecast.runtime.arrays import Floats

Columns = Iterator[tuple[str, Floats]]
"""Inputs, each with the name of the group that a reader knows it by: [cases] of the issue time, or [cases, horizon]."""

_VALUES_AT_ONCE = 4_096


@dataclass(frozen=True, eq=False)
class Table:
    """`now` is [cases, inputs] and `ahead` is [cases, horizon, inputs]; NaN marks a gap.

    `anchor` is the scaled present level and `usual` the recent level. `baseline` [cases, horizon] is what models
    predict the change from: the anchor, moved by a rule of thumb where the record is too short to learn much.
    `departure` is how much farther than usual the anchor lies above the station's peers.
    """

    anchor: Floats
    usual: Floats
    baseline: Floats
    departure: Floats
    now: Floats
    ahead: Floats
    now_groups: tuple[str, ...]
    ahead_groups: tuple[str, ...]

    @classmethod
    def of(
        cls, anchor: Floats, usual: Floats, baseline: Floats, departure: Floats, columns: Iterable[tuple[str, Floats]]
    ) -> "Table":
        named = list(columns)
        now_groups, now = zip(*(pair for pair in named if pair[1].ndim == 1), strict=True)
        ahead_groups, ahead = zip(*(pair for pair in named if pair[1].ndim == 2), strict=True)
        return cls(anchor, usual, baseline, departure, _stacked(now), _stacked(ahead), now_groups, ahead_groups)

    @property
    def known_groups(self) -> list[str]:
        return [group for group in self.ahead_groups if group.startswith("coming")]

    def past_only(self) -> "Table":
        """Without the inputs that come from known variables."""
        now, ahead = (~np.isin(groups, self.known_groups) for groups in (self.now_groups, self.ahead_groups))
        return replace(
            self,
            now=self.now.compress(now, axis=-1),
            ahead=self.ahead.compress(ahead, axis=-1),
            now_groups=tuple(compress(self.now_groups, now)),
            ahead_groups=tuple(compress(self.ahead_groups, ahead)),
        )

    def subset(self, rows: slice) -> "Table":
        arrays = (self.anchor, self.usual, self.baseline, self.departure, self.now, self.ahead)
        anchor, usual, baseline, departure, now, ahead = (values[rows] for values in arrays)
        return Table(anchor, usual, baseline, departure, now, ahead, self.now_groups, self.ahead_groups)


def _stacked(columns: tuple[Floats, ...]) -> Floats:
    """Along a new last axis, a few cases at a time so that the transposition stays in the processor's cache."""
    stacked = np.empty((*columns[0].shape, len(columns)), np.float32)
    size = max(1, _VALUES_AT_ONCE // columns[0][0].size)
    for first in range(0, len(stacked), size):
        rows = slice(first, first + size)
        stacked[rows] = np.moveaxis(np.array([column[rows] for column in columns], np.float32), 0, -1)
    return stacked
