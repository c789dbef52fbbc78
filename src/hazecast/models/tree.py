"""One regression tree for all leads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from hazecast.exhibit import Exhibit
from hazecast.features.cases import Cases
from hazecast.features.design import Design
from hazecast.features.regression import DelayDesign, Regression
from hazecast.features.training import Training
from hazecast.models.base import Fitted, Model
from hazecast.models.spec import require
from hazecast.runtime.arrays import Floats, Ints

_PAPER_LEAF = 25
_LEAST_LEAF_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Splits(Fitted):
    """Node n sends a row to `children[n, 1]` if its input `column[n]` exceeds `threshold[n]`, else to the other.

    A leaf is its own child, and `value` holds its outcome. `gains` is the squared error that each input removed.
    """

    design: DelayDesign | Design
    depth: int
    column: Ints
    threshold: Floats
    children: Ints
    value: Floats
    gains: Floats

    def predict(self, cases: Cases) -> Floats:
        inputs = self.design.table(cases)
        case, lead = np.ogrid[: len(cases), : cases.horizon]
        node, width = np.zeros((len(cases), cases.horizon), np.intp), inputs.now.shape[1]
        for _ in range(self.depth):
            column = self.column[node]
            now = inputs.now[case, np.minimum(column, width - 1)]
            values = np.where(column < width, now, inputs.ahead[case, lead, np.maximum(column - width, 0)])
            node = self.children[node, (values.astype(np.float32) > self.threshold[node]).astype(np.intp)]
        return self.design.concentrations(inputs, self.value[node])

    def explain(self, cases: Cases) -> Sequence[Exhibit]:
        if not self.gains.any():
            return ()
        share = "share of the gain, %"
        inputs = self.design.table(cases.subset(slice(1)))
        groups = inputs.now_groups + inputs.ahead_groups
        table = pl.DataFrame({"input": groups, share: 100 * self.gains}).filter(pl.col(share) > 0)
        table = table.group_by("input").sum().sort(share, "input", descending=[True, False])
        caption = f"{(len(self.value) + 1) // 2} leaves, at most {self.depth} questions deep."
        return [Exhibit("What the tree asks about", caption, table=table, chart="bars")]


@dataclass(frozen=True)
class Tree(Model):
    min_leaf: int | None = None
    """The fewest training rows in a leaf. By default a hundredth of the rows and at least 25; in the papers 25."""
    depth: int = 30
    """The most questions from the root to a leaf."""
    rows: int = 30_000
    """The most training rows, a row being one lead of one example; more are sampled down."""
    preset: Literal["sdnn", "dnr"] | None = None
    """The rival of both papers: a delay vector scaled to 0..1, and leaves of 25."""
    delay: int | None = None
    """Use a delay vector with this many steps between its values. With a preset, chosen from the data by default."""
    dimension: int | None = None
    """Use a delay vector of this many values. With a preset, chosen from the data by default."""

    estimates = "median"
    quick = {"rows": 3_000}
    search = {"min_leaf": (25, 100, 300, 900), "depth": (3, 5, 8, 30)}

    def __post_init__(self) -> None:
        require(self, min_leaf=(1, 1e6), depth=(1, 100), rows=(20, 1e6), delay=(1, 1_000), dimension=(1, 50))

    def fit(self, training: Training) -> Splits:
        from sklearn.tree import DecisionTreeRegressor

        # Leaves that are a share of the rows give much the same tree from fewer of them.
        rows = self.rows // 3 if training.trial and not (self.preset or self.min_leaf) else self.rows
        data = Regression.of(training, rows, self.preset is not None, self.delay, self.dimension)
        pairs = np.argwhere(np.isfinite(data.outcomes))
        if len(pairs) > rows:
            pairs = pairs[np.sort(np.random.default_rng(training.seed).choice(len(pairs), rows, replace=False))]
        case, lead = pairs.T
        leaf = self.min_leaf or max(_PAPER_LEAF, 0 if self.preset else int(_LEAST_LEAF_SHARE * len(pairs)))
        learner = DecisionTreeRegressor(max_depth=self.depth, min_samples_leaf=leaf, random_state=0)
        learner.fit(np.column_stack([data.now[case], data.ahead[case, lead]]), data.outcomes[case, lead])
        tree = learner.tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        return Splits(
            data.design,
            int(tree.max_depth),
            np.maximum(tree.feature, 0),
            tree.threshold.copy(),
            np.where(children < 0, np.arange(len(children))[:, None], children),
            tree.value[:, 0, 0].copy(),
            learner.feature_importances_,
        )
