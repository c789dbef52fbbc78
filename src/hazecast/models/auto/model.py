"""The default model: quantile networks, whose median is blended with boosted trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from operator import call
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hazecast.exhibit import Exhibit
from hazecast.features.cases import Cases
from hazecast.features.design import Design, Lesson
from hazecast.features.table import Table
from hazecast.features.tabular import SEASONS_AFTER_DAYS
from hazecast.features.training import Training
from hazecast.models.auto.drivers import drivers
from hazecast.models.auto.fireworks import Fireworks
from hazecast.models.auto.learning import Regimen, example_weights, train_network
from hazecast.models.auto.network import Pass
from hazecast.models.auto.noise import input_noise
from hazecast.models.base import LEVELS, Fitted, Model
from hazecast.models.boosted import Boosted, Trees
from hazecast.models.spec import require
from hazecast.runtime.arrays import Floats
from hazecast.runtime.executor import run_jobs
from hazecast.runtime.threads import Threads

Networks = tuple[dict[str, Floats], ...]

_TREES = Boosted(trees=150, rate=0.09, rows=30_000)
_TREES_WITH_KNOWN = Boosted(trees=300, rate=0.07, leaves=48, rows=80_000)
_TREE_SHARE = 0.25
# Each network's units and share of the usual noise. Unlike networks err differently, which averaging rewards.
_WITH_KNOWN = ((96, 1.0), (48, 0.7), (96, 0.8), (96, 1.35), (48, 1.0), (48, 1.25))
_WITHOUT_KNOWN = ((24, 1.0), (24, 0.75), (24, 1.3), (24, 1.0))
_TRIAL_EXAMPLES = 16_000
_CASES_AT_ONCE = 256  # so that a network's working arrays stay in the processor's cache
_SHARP_AFTER_DAYS = 200
_DOUBTFUL_DAYS = 14  # what is learnt from a record this short counts for half
_MIDDLE = len(LEVELS) // 2


@dataclass(frozen=True, eq=False)
class Blend(Fitted):
    """`confidence` shrinks the median towards the baseline, and `caution` at each lead towards the present level.

    `standby` has learnt without the known variables, and takes over as far as their values are missing.
    """

    design: Design
    networks: Networks
    trees: Trees | None
    tree_share: Floats
    confidence: float
    caution: Floats
    standby: dict[str, Floats] | None
    fireworks: Fireworks

    def predict(self, cases: Cases) -> Floats:
        table = self.design.table(cases)
        return self.concentrations(table, _missing_share(self.networks[0], table)) + self.fireworks.coming(cases)

    def explain(self, cases: Cases) -> Sequence[Exhibit]:
        return [drivers(cases, self.design, self.concentrations, self.fireworks)]

    def concentrations(self, table: Table, missing: Floats | None = None) -> Floats:
        quantiles = _mean_quantiles(self.networks, table)
        if self.trees:
            quantiles += (self.tree_share * _disagreement(self.trees, table, quantiles[..., _MIDDLE]))[..., None]
        if self.standby and missing is not None and missing.any():
            quantiles += missing[..., None] * (_mean_quantiles((self.standby,), table.past_only()) - quantiles)
        median = quantiles[..., _MIDDLE].copy()
        spread = quantiles - median[..., None]
        median *= self.confidence
        unchanged = (table.anchor[:, None] - table.baseline) / self.design.usual_change
        median += self.caution * (unchanged - median)
        return self.design.concentrations(table, median[..., None] + spread)


@dataclass(frozen=True)
class Auto(Model):
    networks: int | None = None
    """How many networks to average. By default four, or six with known weather, where more of them help."""
    trees: bool | None = None
    """Blend in boosted trees. By default, only with several stations or known weather, where they help."""
    steps: int | None = None
    """Training steps for each network. By default, more for longer records."""
    noise: float | None = None
    """The noise added to standardised inputs in training. By default, more for shorter records."""

    quick = {"networks": 1, "steps": 60, "trees": False}
    search = {"steps": (200, 400, 800, 1600), "noise": (0.3, 0.5, 0.8, 1.2), "trees": (False, True)}

    def __post_init__(self) -> None:
        require(self, networks=(1, 64), steps=(1, 100_000), noise=(0, 10))

    def fit(self, training: Training) -> Blend:
        wavelets = training.days > SEASONS_AFTER_DAYS and not training.panel.daily
        design, lesson = Design.fit(training, wavelets, limit=_TRIAL_EXAMPLES if training.trial else None)
        alone = design.inputs.region.alone
        helpful = not alone or bool(training.task.known)
        weight = example_weights(lesson)
        jobs: dict[Any, Callable[[], Any]] = {}
        if (helpful if self.trees is None else self.trees) and not training.trial:
            settings = _TREES_WITH_KNOWN if training.task.known else _TREES
            jobs["trees"] = partial(Trees.fit, lesson, settings, training.seed, threads=1)
        regimens = self._regimens(training, lesson)
        jobs |= {number: partial(train_network, lesson, weight, regimen) for number, regimen in enumerate(regimens)}
        if lesson.table.known_groups:
            blind = replace(lesson, table=lesson.table.past_only())
            jobs["standby"] = partial(train_network, blind, weight, self._regimens(training, blind)[0])
        with threadpool_limits(1, "blas"):  # the members share the cores
            found = run_jobs(call, list(jobs.values()), "Training networks and trees", default=Threads())
        members = dict(zip(jobs, found, strict=True))
        hours = np.arange(1, training.task.horizon + 1) * 24 / training.panel.steps_per_day
        return Blend(
            design,
            tuple(members[number] for number in range(len(regimens))),
            trees=members.get("trees"),
            # Trees cannot follow the last readings as closely as the nearest leads need.
            tree_share=(_TREE_SHARE * np.minimum(hours / 6, 1)).astype(np.float32),
            confidence=1 / (1 + (_DOUBTFUL_DAYS / lesson.days) ** 1.5),
            caution=np.exp((1 - hours) / 2) * _first_hour_caution(lesson.days, alone),
            standby=members.get("standby"),
            fireworks=Fireworks.fit(training, design.inputs.scale),
        )

    def _regimens(self, training: Training, lesson: Lesson) -> list[Regimen]:
        known = bool(lesson.table.known_groups)
        steps = self.steps or int(np.clip(28 * lesson.days**0.5, 60, 1_000) * (1.5 if known else 1))
        kinds = _WITH_KNOWN if known else _WITHOUT_KNOWN
        count = self.networks or len(kinds)
        if training.trial:
            count, steps = 1, max(steps // 2, min(steps, 200))
        now, ahead = input_noise(lesson, self.noise)
        seeds = np.random.default_rng(training.seed).integers(2**31, size=count)
        return [
            Regimen(units, steps, share * now, share * ahead, seed) for (units, share), seed in zip(cycle(kinds), seeds)
        ]


def _first_hour_caution(days: float, alone: bool) -> float:
    """The last reading is hard to beat without neighbours, or through the heavy noise of a short record."""
    least = 0.1 if alone else 0.0
    return least + (0.55 - least) / (1 + (days / _SHARP_AFTER_DAYS) ** 2)


def _mean_quantiles(networks: Networks, table: Table) -> Floats:
    """[cases, horizon, LEVELS], in order."""
    parts = []
    for first in range(0, len(table.now), _CASES_AT_ONCE):
        part = table.subset(slice(first, first + _CASES_AT_ONCE))
        mean = np.mean([Pass(weights, part.now, part.ahead).quantiles for weights in networks], axis=0)
        parts.append(mean.transpose(2, 0, 1))
    return np.sort(np.concatenate(parts))


def _missing_share(weights: dict[str, Floats], table: Table) -> Floats | None:
    """[cases, horizon] how much of what a network draws from the known variables is missing."""
    if not table.known_groups:
        return None
    use = np.square(weights["drivers"]).sum(axis=0) * np.isin(table.ahead_groups, table.known_groups)
    # A standardised table holds its gaps at exactly zero.
    return np.asarray((table.ahead == 0) @ (use / use.sum()))


def _disagreement(trees: Trees, table: Table, median: Floats) -> Floats:
    """The trees' median less the networks'. It changes slowly with lead, so the trees run at every third one."""
    every = np.arange(median.shape[1])
    leads = every if len(every) <= 6 else np.union1d(every[2::3], every[-1])
    between = np.array([np.interp(every, leads, one) for one in np.eye(len(leads))], np.float32)
    return (trees.change(replace(table, ahead=table.ahead[:, leads])) - median[:, leads]) @ between
