"""The default model: quantile networks, whose median is blended with boosted trees and a Gaussian process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hazecast.exhibit import Exhibit
from hazecast.features.cases import Cases
from hazecast.features.design import Design
from hazecast.features.scaling import Affine
from hazecast.features.table import Table
from hazecast.features.tabular import SEASONS_AFTER_DAYS
from hazecast.features.training import Training
from hazecast.models.auto.drivers import drivers
from hazecast.models.auto.fireworks import Fireworks
from hazecast.models.auto.learning import train_network
from hazecast.models.auto.network import Pass
from hazecast.models.auto.overreach import Overreach
from hazecast.models.auto.process import Opinion, Process
from hazecast.models.auto.team import regimens
from hazecast.models.base import LEVEL_SCORES, LEVELS, Fitted, Model
from hazecast.models.boosted import Boosted, Trees
from hazecast.models.spec import require
from hazecast.runtime.arrays import Floats
from hazecast.runtime.executor import run_jobs
from hazecast.runtime.threads import Threads

Networks = tuple[dict[str, Floats], ...]

_TREES = Boosted(trees=150, rate=0.09, rows=30_000)
_TREES_WITH_KNOWN = Boosted(trees=300, rate=0.07, leaves=48, rows=80_000)
_TREE_SHARE = 0.2
_TRIAL_EXAMPLES = 16_000
_CASES_AT_ONCE = 256  # so that a network's working arrays stay in the processor's cache
_MOST_EXPLAINED = 150
_SHARP_AFTER_DAYS = 200
_DOUBTFUL_DAYS = 14  # what is learnt from a record this short counts for half
# For each deviation that the air stands above its mean: a shift down, in deviations, and a longer lower side.
_FALL = 0.025
_LOWER_TAIL = 0.1
_MIDDLE = len(LEVELS) // 2


@dataclass(frozen=True, eq=False)
class Blend(Fitted):
    """`confidence` shrinks the median towards the baseline, and `caution` at each lead towards the present level.

    `overreach` then takes out what the median wrongly keeps of a station's departure from its peers.
    `standby` has learnt without the known variables, and takes over as far as their values are missing, each
    by its share in `reliance`. `heights` standardises the present level, as training saw it.
    """

    design: Design
    networks: Networks
    trees: Trees | None
    tree_share: Floats
    confidence: float
    process: Process
    caution: Floats
    overreach: Overreach
    heights: Affine
    standby: dict[str, Floats] | None
    reliance: Floats
    fireworks: Fireworks

    def predict(self, cases: Cases) -> Floats:
        table, opinion = self.design.table(cases), self.process.opinion(cases, self.design.inputs)
        # A standardised table holds its gaps at exactly zero.
        missing = (table.ahead == 0) @ self.reliance if self.standby else None
        return self._concentrations(table, opinion, missing) + self.fireworks.coming(cases)

    def explain(self, cases: Cases) -> Sequence[Exhibit]:
        few = cases.subset(np.unique(np.linspace(0, len(cases) - 1, _MOST_EXPLAINED).astype(int)))
        table, opinion = self.design.table(few), self.process.opinion(few, self.design.inputs)
        return [drivers(cases, table, opinion, self._concentrations, self.fireworks)]

    def departures_and_medians(self, cases: Cases) -> tuple[Floats, Floats]:
        table = self.design.table(cases)
        quantiles = self._concentrations(table, self.process.opinion(cases, self.design.inputs))
        return table.departure, self.design.inputs.scale.apply(quantiles[..., _MIDDLE])

    def _concentrations(self, table: Table, opinion: Opinion, missing: Floats | None = None) -> Floats:
        quantiles = _mean_quantiles(self.networks, table)
        if self.trees:
            quantiles += (self.tree_share * _disagreement(self.trees, table, quantiles[..., _MIDDLE]))[..., None]
        if self.standby and missing is not None and missing.any():
            quantiles += missing[..., None] * (_mean_quantiles((self.standby,), table.past_only()) - quantiles)
        median = quantiles[..., _MIDDLE].copy()
        height = self.heights.dense(table.anchor, limit=2)
        spread = _ready_to_fall((quantiles - median[..., None]) * opinion.widening[..., None], height)
        median *= self.confidence
        median += opinion.share * ((opinion.levels - table.baseline) / self.design.usual_change - median)
        unchanged = (table.anchor[:, None] - table.baseline) / self.design.usual_change
        median += self.caution * (unchanged - median)
        # A departure that has lasted, far above anything in training, is no passing one.
        median -= (1 - opinion.strangeness) * self.overreach.of(table.departure) / self.design.usual_change
        return self.design.concentrations(table, median[..., None] + spread)


@dataclass(frozen=True)
class Auto(Model):
    networks: int | None = None
    """How many networks to average. By default two, or six with known weather, where more of them help."""
    trees: bool | None = None
    """Blend in boosted trees. By default, only with several stations or known weather, where they help."""
    steps: int | None = None
    """Training steps for each network. By default, more for longer records and for several stations."""
    noise: float | None = None
    """The noise added to standardised inputs in training. By default, more for shorter records and longer horizons."""

    quick = {"networks": 1, "steps": 60, "trees": False}
    search = {"steps": (200, 400, 800, 1600), "noise": (0.3, 0.5, 0.8, 1.2), "trees": (False, True)}

    def __post_init__(self) -> None:
        require(self, networks=(1, 64), steps=(1, 100_000), noise=(0, 10))

    def fit(self, training: Training) -> Blend:
        wavelets = training.days > SEASONS_AFTER_DAYS and not training.panel.daily
        design, lesson = Design.fit(training, wavelets, limit=_TRIAL_EXAMPLES if training.trial else None)
        alone = design.inputs.region.alone
        helpful = not alone or bool(training.task.known)
        jobs: dict[Any, Callable[[], Any]] = {}
        if (helpful if self.trees is None else self.trees) and not training.trial:
            settings = _TREES_WITH_KNOWN if training.task.known else _TREES
            jobs["trees"] = partial(Trees.fit, lesson, settings, training.seed, threads=1)
        team = regimens(training, lesson, self.networks, self.steps, self.noise)
        jobs |= {number: partial(train_network, lesson, regimen) for number, regimen in enumerate(team)}
        if lesson.table.known_groups:
            blind = replace(lesson, table=lesson.table.past_only())
            jobs["standby"] = partial(train_network, blind, *regimens(training, blind, 1, self.steps, self.noise))
        with threadpool_limits(1, "blas"):  # the members share the cores
            found = run_jobs(call, list(jobs.values()), "Training networks and trees", default=Threads())
        members = dict(zip(jobs, found, strict=True))
        hours = np.arange(1, training.task.horizon + 1) * 24 / training.panel.steps_per_day
        blend = Blend(
            design,
            tuple(members[number] for number in range(len(team))),
            trees=members.get("trees"),
            # Trees cannot follow the last readings as closely as the nearest leads need.
            tree_share=(_TREE_SHARE * np.minimum(hours / 6, 1)).astype(np.float32),
            confidence=1 / (1 + (_DOUBTFUL_DAYS / lesson.days) ** 1.5),
            process=Process.fit(training, design.inputs),
            caution=np.exp((1 - hours) / 2) * _first_hour_caution(lesson.days, alone),
            overreach=Overreach.none(len(hours)),
            heights=Affine.standard(lesson.table.anchor[:, None]),
            standby=members.get("standby"),
            reliance=_reliance(members[0], lesson.table),
            fireworks=Fireworks.fit(training, design.inputs.scale),
        )
        if alone:
            return blend
        return replace(blend, overreach=Overreach.fit(training, design.inputs, blend.departures_and_medians))


def _first_hour_caution(days: float, alone: bool) -> float:
    """The last reading is hard to beat without neighbours, or through the heavy noise of a short record."""
    least = 0.1 if alone else 0.0
    return least + (0.55 - least) / (1 + (days / _SHARP_AFTER_DAYS) ** 2)


def _ready_to_fall(spread: Floats, height: Floats) -> Floats:
    """Training noise blurs how high the air stands, so the networks understate how far an episode can fall."""
    deviation = (spread[..., -2:-1] - spread[..., 1:2]) / (LEVEL_SCORES[-2] - LEVEL_SCORES[1])
    return np.asarray(spread + height[:, None, None] * (_LOWER_TAIL * np.minimum(spread, 0) - _FALL * deviation))


def _mean_quantiles(networks: Networks, table: Table) -> Floats:
    """[cases, horizon, LEVELS], in order."""
    parts = []
    for first in range(0, len(table.now), _CASES_AT_ONCE):
        part = table.subset(slice(first, first + _CASES_AT_ONCE))
        mean = np.mean([Pass(weights, part.now, part.ahead).quantiles for weights in networks], axis=0)
        parts.append(mean.transpose(2, 0, 1))
    return np.sort(np.concatenate(parts))


def _reliance(weights: dict[str, Floats], table: Table) -> Floats:
    """Each lead input's share in what a network draws from the known variables. One that never varied has none."""
    known = np.isin(table.ahead_groups, table.known_groups) & table.ahead[:, -1].any(axis=0)
    use = np.square(weights["drivers"]).sum(axis=0) * known
    return np.asarray(use / (use.sum() or 1))


def _disagreement(trees: Trees, table: Table, median: Floats) -> Floats:
    """The trees' median less the networks'. It changes slowly with lead, so the trees run at every third one."""
    every = np.arange(median.shape[1])
    leads = every if len(every) <= 6 else np.union1d(every[2::3], every[-1])
    between = np.array([np.interp(every, leads, one) for one in np.eye(len(leads))], np.float32)
    return (trees.change(replace(table, ahead=table.ahead[:, leads])) - median[:, leads]) @ between
