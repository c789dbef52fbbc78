"""The network in `auto`, and its gradient.

An encoder sums up the past, and each lead then meets its own inputs. With known weather, a row of small boxes is
also filled and flushed lead by lead, as a parcel of air is. Straight-line paths beside both keep near leads sharp.

It is plain NumPy, as training it takes less time than importing and compiling a framework would. Cases lie on the
last axis of every array, which keeps NumPy's inner loops long.
"""

from collections.abc import Mapping

import numpy as np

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


def initial_weights(
    now: int, ahead: int, horizon: int, units: int, boxes: bool, random: np.random.Generator
) -> Weights:
    """Each matrix is [outputs, inputs]. `units` is the width at each lead."""

    def drawn(outputs: int, inputs: int, size: float = 1.0) -> Floats:
        return random.standard_normal((outputs, inputs)) * size / inputs**0.5

    weights = {
        "first": drawn(HIDDEN, now, 0.3),
        "first_bias": np.zeros((HIDDEN, 1)),
        "second": drawn(HIDDEN, HIDDEN),
        "second_bias": np.zeros((HIDDEN, 1)),
        "context": drawn(units, HIDDEN, 0.5),
        "leads": np.zeros((horizon, units, 1)),
        "drivers": drawn(units, ahead),
        "from_drivers": drawn(_TERMS, units, 0.1),
        "from_past": drawn(horizon * _TERMS, HIDDEN, 0.1),
        "terms_bias": np.zeros((horizon, _TERMS, 1)),
        "straight_now": np.zeros((horizon, now)),
        "straight_ahead": np.zeros((1, ahead)),
    }
    if boxes:
        weights |= {
            "start": drawn(units, HIDDEN, 0.5),
            "inflow": drawn(units, units),
            "flush": drawn(units, units),
            "flush_bias": np.linspace(-3, 1, units)[:, None],
            "from_boxes": drawn(_TERMS, units, 0.1),
        }
    return {name: values.astype(np.float32) for name, values in weights.items()}


class Pass:
    """One run of the network on `now` [cases, inputs] and `ahead` [cases, horizon, inputs].

    `quantiles` is [horizon, LEVELS, cases]; they may cross. `keep` scales the first layer's units and `jitter` the
    drivers, both as [units, cases], to regularise training.
    """

    def __init__(
        self, weights: Weights, now: Floats, ahead: Floats, keep: Floats | float = 1.0, jitter: Floats | float = 1.0
    ) -> None:
        w = self._weights = weights
        self._now, self._ahead, self._keep, self._jitter = now.T, ahead.transpose(1, 2, 0), keep, jitter
        self._first = _rectified(w["first"] @ self._now + w["first_bias"]) * keep
        self._second = _rectified(w["second"] @ self._first + w["second_bias"])
        self._past = self._first + self._second
        drivers = w["drivers"] @ self._ahead
        drivers += w["context"] @ self._past
        drivers += w["leads"]
        drivers *= jitter
        self._drivers = _rectified(drivers)
        terms = w["from_drivers"] @ self._drivers + w["terms_bias"]
        terms += (w["from_past"] @ self._past).reshape(terms.shape)
        terms[:, 0] += w["straight_now"] @ self._now + (w["straight_ahead"] @ self._ahead)[:, 0]
        if "start" in w:
            terms += w["from_boxes"] @ self._run_boxes()
        self.quantiles: Floats = _SHAPES @ terms + _UNTRAINED

    def gradient(self, of_quantiles: Floats) -> dict[str, Floats]:
        """A loss's gradient by each weight, from its gradient by the quantiles."""
        w, terms = self._weights, _SHAPES.T @ of_quantiles
        flat_terms = terms.reshape(-1, terms.shape[-1])
        found = {
            "from_drivers": _outer(terms, self._drivers),
            "from_past": _outer(flat_terms, self._past),
            "terms_bias": _total(terms),
            "straight_now": _outer(terms[:, 0], self._now),
            "straight_ahead": _outer(terms[:, :1], self._ahead),
        }
        drivers, past = w["from_drivers"].T @ terms, w["from_past"].T @ flat_terms
        if "start" in w:
            found |= self._back_through_boxes(terms, drivers, past)
        drivers *= self._drivers > 0
        drivers *= self._jitter
        context = drivers.sum(axis=0)
        past += w["context"].T @ context
        second = past * (self._second > 0)
        first = (past + w["second"].T @ second) * (self._first > 0) * self._keep
        return found | {
            "drivers": _outer(drivers, self._ahead),
            "leads": _total(drivers),
            "context": _outer(context, self._past),
            "second": _outer(second, self._first),
            "second_bias": _total(second),
            "first": _outer(first, self._now),
            "first_bias": _total(first),
        }

    def _run_boxes(self) -> Floats:
        w = self._weights
        flush = -w["flush"] @ self._drivers
        flush -= w["flush_bias"]
        np.exp(np.minimum(flush, 30, out=flush), out=flush)
        flush += 1
        self._flush = np.reciprocal(flush, out=flush)
        self._moves = w["inflow"] @ self._drivers
        boxes, content = np.empty_like(flush), w["start"] @ self._past
        for move, share, after in zip(self._moves, self._flush, boxes, strict=True):
            move -= content
            move *= share
            content = np.add(content, move, out=after)
        self._boxes = _rectified(boxes)
        return self._boxes

    def _back_through_boxes(self, terms: Floats, drivers: Floats, past: Floats) -> dict[str, Floats]:
        """The gradients by the boxes' weights. What passes on is added to `drivers` and `past`."""
        w, kept = self._weights, 1 - self._flush
        boxes = w["from_boxes"].T @ terms
        boxes *= self._boxes > 0
        start = np.zeros_like(boxes[0])
        for lead in reversed(range(len(boxes))):
            boxes[lead] += start
            np.multiply(boxes[lead], kept[lead], out=start)
        kept *= self._moves
        flush, inflow = np.multiply(kept, boxes, out=kept), np.multiply(boxes, self._flush, out=boxes)
        drivers += w["flush"].T @ flush
        drivers += w["inflow"].T @ inflow
        past += w["start"].T @ start
        return {
            "from_boxes": _outer(terms, self._boxes),
            "flush": _outer(flush, self._drivers),
            "flush_bias": _total(flush).sum(axis=0),
            "inflow": _outer(inflow, self._drivers),
            "start": _outer(start, self._past),
        }


def _rectified(values: Floats) -> Floats:
    return np.maximum(values, 0, out=values)


def _outer(of_outputs: Floats, inputs: Floats) -> Floats:
    """The gradient by a matrix, summed over cases and over any leads."""
    product = of_outputs @ inputs.swapaxes(-1, -2)
    return product if product.ndim == 2 else product.sum(axis=0)


def _total(values: Floats) -> Floats:
    """The sum over cases, as a product: several times as fast as `sum`."""
    return values @ np.ones((values.shape[-1], 1), values.dtype)
