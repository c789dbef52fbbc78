"""Support vector regression: one machine for each lead, all on one kernel matrix."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.design import Design
from hazecast.features.regression import DelayDesign, Regression
from hazecast.features.training import Training
from hazecast.models.base import Fitted, Model
from hazecast.models.spec import require
from hazecast.runtime.arrays import Floats
from hazecast.runtime.executor import run_jobs
from hazecast.runtime.threads import Threads

KernelName = Literal["linear", "polynomial", "rbf", "sigmoid"]

_DEGREE = 3
_KERNEL_VALUES_AT_ONCE = 2_000_000
_STRETCHES_AHEAD = 3
_MOST_THREADS = 4  # each holds a copy of the kernel matrix


@dataclass(frozen=True)
class Kernel:
    """LIBSVM's four kernels; `offset` is its coef0."""

    name: KernelName
    gamma: float
    offset: float

    def between(self, rows: Floats, others: Floats) -> Floats:
        products = rows @ others.T
        if self.name == "linear":
            return products
        if self.name == "rbf":
            products -= 0.5 * np.square(rows).sum(axis=1, keepdims=True)
            products -= 0.5 * np.square(others).sum(axis=1)
            products *= 2 * self.gamma
            return np.exp(products, out=products)
        products = self.gamma * products + self.offset
        return products**_DEGREE if self.name == "polynomial" else np.tanh(products)


@dataclass(frozen=True, eq=False)
class SupportVectors(Fitted):
    """`weights` is [vectors, leads]: zero where a lead's machine does without that vector."""

    design: DelayDesign | Design
    kernel: Kernel
    vectors: Floats
    weights: Floats
    intercepts: Floats

    def predict(self, cases: Cases) -> Floats:
        table = self.design.table(cases)
        rows = _rows(self.design, table.now, table.ahead)
        blocks = np.array_split(rows, 1 + len(rows) * len(self.vectors) // _KERNEL_VALUES_AT_ONCE)
        sums = np.concatenate([self.kernel.between(block, self.vectors) @ self.weights for block in blocks])
        return self.design.concentrations(table, sums + self.intercepts)


@dataclass(frozen=True)
class Svr(Model):
    kernel: KernelName = "rbf"
    """The kernel. The polynomial is cubic."""
    cost: float = 0.5
    """The weight C of errors against flatness."""
    epsilon: float | None = None
    """Errors smaller than this cost nothing, on the scaled target. By default 0.3, or the paper's."""
    gamma: float = 0.2
    """The scale of every kernel but the linear one."""
    rows: int = 3_000
    """The most training examples; more are sampled down. Time and memory grow with its square."""
    preset: Literal["sdnn", "dnr"] | None = None
    """That paper's rival: a delay vector scaled to 0..1, and its epsilon."""
    delay: int | None = None
    """Use a delay vector with this many steps between its values. With a preset, chosen from the data by default."""
    dimension: int | None = None
    """Use a delay vector of this many values. With a preset, chosen from the data by default."""

    estimates = "median"
    quick = {"rows": 600}
    search = {
        "kernel": ("rbf", "linear", "polynomial", "sigmoid"),
        "cost": (0.15, 0.5, 1.5, 5.0),
        "epsilon": (0.01, 0.1, 0.3, 0.6),
        "gamma": (0.05, 0.1, 0.2, 0.5),
    }

    def __post_init__(self) -> None:
        require(self, cost=(1e-4, 100), epsilon=(0, 10), gamma=(1e-5, 10), rows=(20, 10_000))
        require(self, delay=(1, 1_000), dimension=(1, 50))

    def fit(self, training: Training) -> SupportVectors:
        data = Regression.of(training, self.rows, self.preset is not None, self.delay, self.dimension)
        rows, outcomes = _rows(data.design, data.now, data.ahead), data.outcomes
        # Without an offset a cubic kernel has no linear terms. The papers leave it so.
        kernel = Kernel(self.kernel, self.gamma, float(self.kernel == "polynomial" and self.preset is None))
        matrix = kernel.between(rows, rows)
        work = partial(_solved, matrix, self.cost, self._epsilon())
        found = run_jobs(work, list(outcomes.T), "Fitting each lead", default=Threads(_MOST_THREADS))
        weights, intercepts = (np.array(part).T for part in zip(*found, strict=True))
        used = weights.any(axis=1)
        return SupportVectors(data.design, kernel, rows[used], weights[used], intercepts)

    def _epsilon(self) -> float:
        if self.epsilon is not None:
            return self.epsilon
        # The DNR paper names none, which leaves LIBSVM's default.
        return {None: 0.3, "dnr": 0.1, "sdnn": 0.2 if self.kernel == "polynomial" else 0.01}[self.preset]


def _solved(matrix: Floats, cost: float, epsilon: float, outcome: Floats) -> tuple[Floats, float]:
    """One lead's weight for each example, and its intercept."""
    from sklearn import config_context
    from sklearn.svm import SVR

    weights, seen = np.zeros(len(outcome)), np.flatnonzero(np.isfinite(outcome))
    if not len(seen):
        return weights, 0.0
    machine = SVR(kernel="precomputed", C=cost, epsilon=epsilon)
    with config_context(assume_finite=True):
        machine.fit(matrix[np.ix_(seen, seen)], outcome[seen])
    weights[seen[machine.support_]] = machine.dual_coef_[0]
    return weights, float(machine.intercept_[0])


def _rows(design: DelayDesign | Design, now: Floats, ahead: Floats) -> Floats:
    if isinstance(design, DelayDesign):
        return now.astype(np.float64)
    # All leads share one matrix, so what lies ahead enters as means over a few stretches of the horizon.
    stretches = np.array_split(ahead, min(_STRETCHES_AHEAD, ahead.shape[1]), axis=1)
    rows = np.column_stack([now, *(stretch.mean(axis=1) for stretch in stretches)]).astype(np.float64)
    # Rows of about unit length let one gamma suit any number of inputs.
    return np.asarray(rows / np.sqrt(rows.shape[1]))
