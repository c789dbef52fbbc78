"""The network in `auto`, and its gradient.

An encoder sums up the past, and each lead then meets its own inputs. With known weather, rows of boxes carry what
happened at one lead on to the next. Straight-line paths beside both keep near leads sharp.

It is plain NumPy, as training it takes less time than importing and compiling a framework would. Cases lie on the
last axis of every array, which keeps NumPy's inner loops long.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from hazecast.models.auto.layers import Boxes, Gated
from hazecast.models.base import LEVEL_SCORES
from hazecast.runtime.arrays import Floats

Weights = Mapping[str, Floats]

HIDDEN = 128
_Z = LEVEL_SCORES
# Quantiles are a normal's plus these shapes: a shift, a width, a skew, heavier tails, and a bend at the middle.
_SHAPES = np.stack(
    [np.ones_like(_Z), 0.4 * _Z, 0.15 * (_Z**2 - 1), 0.1 * (_Z**3 - 2 * _Z), 0.5 * np.abs(_Z) - 0.25 * _Z**2 - 0.15], 1
)
_UNTRAINED = 0.74 * _Z[:, None]
_TERMS = _SHAPES.shape[1]


def initial_weights(now: int, ahead: int, horizon: int, widths: Sequence[int], random: np.random.Generator) -> Weights:
    """Each matrix is [outputs, inputs]. `widths` counts the units at each lead, then the boxes in each row."""

    def drawn(outputs: int, inputs: int, *sizes: float) -> Floats:
        """A block of `outputs` rows for each size."""
        return np.vstack([random.standard_normal((outputs, inputs)) * size / inputs**0.5 for size in sizes])

    units, *rows = widths
    weights = {
        "first": drawn(HIDDEN, now, 0.3, 0.3),
        "first_bias": np.zeros((2 * HIDDEN, 1)),
        "second": drawn(HIDDEN, HIDDEN, 1),
        "second_bias": np.zeros((HIDDEN, 1)),
        "context": drawn(units, HIDDEN, 0.5, 0.3),
        "leads": np.zeros((horizon, 2 * units, 1)),
        "drivers": drawn(units, ahead, 1, 0.5),
        "from_units": drawn(_TERMS, sum(widths), 0.1 * len(widths) ** 0.5),
        "from_past": drawn(horizon * _TERMS, HIDDEN, 0.1),
        "terms_bias": np.zeros((horizon, _TERMS, 1)),
        "straight_now": np.zeros((horizon, now)),
        "straight_ahead": np.zeros((1, ahead)),
    }
    for row, (boxes, inputs) in enumerate(zip(rows, accumulate(widths), strict=False)):
        weights |= {
            f"start{row}": drawn(boxes, HIDDEN, 0.5),
            f"boxes{row}": drawn(boxes, inputs, 0.5, 1, 1),
            # Some boxes start by remembering an hour, and some a day.
            f"boxes{row}_bias": np.pad(np.linspace(-1.5, 0.5, boxes), (0, 2 * boxes))[:, None],
        }
    return {name: values.astype(np.float32) for name, values in weights.items()}


class Pass:
    """One run of the network on `now` [cases, inputs] and `ahead` [cases, horizon, inputs].

    `quantiles` is [horizon, LEVELS, cases]; they may cross. `keep` scales the first layer's units and `jitter` all
    those of a lead, both as [units, cases], to regularise training.
    """

    def __init__(
        self, weights: Weights, now: Floats, ahead: Floats, keep: Floats | float = 1.0, jitter: Floats | None = None
    ) -> None:
        w = self._weights = weights
        self._now, self._ahead = now.T, ahead.transpose(1, 2, 0)
        self._first = Gated(w["first"] @ self._now + w["first_bias"], keep)
        self._second = np.maximum(w["second"] @ self._first.out + w["second_bias"], 0)
        self._past = self._first.out + self._second
        drive: Floats = w["drivers"] @ self._ahead
        drive += w["context"] @ self._past
        drive += w["leads"]
        # Each layer of a lead reads all the units before it, so they share one array.
        widths = [drive.shape[1] // 2, *(len(w[name]) for name in sorted(w) if name.startswith("start"))]
        self._spans = [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]
        units = self._units = np.empty((len(drive), sum(widths), len(now)), drive.dtype)
        scales = [1.0 if jitter is None else jitter[span] for span in self._spans]
        self._drivers = Gated(drive, scales[0], units[:, self._spans[0]])
        self._rows = []
        for row, span in enumerate(self._spans[1:]):
            drive = w[f"boxes{row}"] @ units[:, : span.start]
            drive += w[f"boxes{row}_bias"]
            self._rows.append(Boxes(drive, w[f"start{row}"] @ self._past, scales[row + 1], units[:, span]))
        terms = w["from_units"] @ units + w["terms_bias"]
        terms += (w["from_past"] @ self._past).reshape(terms.shape)
        terms[:, 0] += w["straight_now"] @ self._now + (w["straight_ahead"] @ self._ahead)[:, 0]
        self.quantiles: Floats = _SHAPES @ terms + _UNTRAINED

    def gradient(self, of_quantiles: Floats) -> dict[str, Floats]:
        """A loss's gradient by each weight, from its gradient by the quantiles."""
        w, terms = self._weights, _SHAPES.T @ of_quantiles
        flat_terms = terms.reshape(-1, terms.shape[-1])
        found = {
            "from_units": _outer(terms, self._units),
            "from_past": _outer(flat_terms, self._past),
            "terms_bias": _total(terms),
            "straight_now": _outer(terms[:, 0], self._now),
            "straight_ahead": _outer(terms[:, :1], self._ahead),
        }
        units, past = w["from_units"].T @ terms, w["from_past"].T @ flat_terms
        for row, span in reversed(list(enumerate(self._spans[1:]))):
            drive, start = self._rows[row].back(units[:, span])
            units[:, : span.start] += w[f"boxes{row}"].T @ drive
            past += w[f"start{row}"].T @ start
            found[f"boxes{row}"] = _outer(drive, self._units[:, : span.start])
            found[f"boxes{row}_bias"] = _total(drive).sum(axis=0)
            found[f"start{row}"] = _outer(start, self._past)
        drive = self._drivers.back(units[:, self._spans[0]])
        context = drive.sum(axis=0)
        past += w["context"].T @ context
        second = past * (self._second > 0)
        first = self._first.back(past + w["second"].T @ second)
        return found | {
            "drivers": _outer(drive, self._ahead),
            "leads": _total(drive),
            "context": _outer(context, self._past),
            "second": _outer(second, self._first.out),
            "second_bias": _total(second),
            "first": _outer(first, self._now),
            "first_bias": _total(first),
        }


def _outer(of_outputs: Floats, inputs: Floats) -> Floats:
    """The gradient by a matrix, summed over cases and over any leads."""
    product = of_outputs @ inputs.swapaxes(-1, -2)
    return product if product.ndim == 2 else product.sum(axis=0)


def _total(values: Floats) -> Floats:
    """The sum over cases, as a product: several times as fast as `sum`."""
    return values @ np.ones((values.shape[-1], 1), values.dtype)
