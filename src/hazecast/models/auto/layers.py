"""The layers of `auto`'s network, each run when it is made and able to pass a gradient back.

Units lie on the last axis but one, and cases on the last. `drive` is a layer's weighted input, a block for each role.
"""

import numpy as np

from hazecast.runtime.arrays import Floats


class Gated:
    """Values, each let through by a gate, so that one input can scale another's effect. `jitter` scales the units."""

    def __init__(self, drive: Floats, jitter: Floats | float, out: Floats | None = None) -> None:
        values, gates = _blocks(drive, 2)
        self._open = _opening(gates)
        self._passed = self._open * jitter
        self.out: Floats = np.multiply(values, self._passed, out=out)

    def back(self, of_out: Floats, of_drive: Floats | None = None) -> Floats:
        """The gradient by the drive, from that by the output."""
        if of_drive is None:
            of_drive = np.empty((*of_out.shape[:-2], 2 * of_out.shape[-2], of_out.shape[-1]), of_out.dtype)
        of_values, of_gates = _blocks(of_drive, 2)
        np.multiply(of_out, self._passed, out=of_values)
        np.multiply(of_out, self.out, out=of_gates)
        of_gates *= 2 - 2 * self._open
        return of_drive


class Boxes:
    """Boxes that are flushed and refilled lead by lead, as a parcel of air is, and then read through gates.

    `drive` [horizon, 3 × boxes, cases] holds the flushing, the inflow and the gates. It is overwritten.
    """

    def __init__(self, drive: Floats, start: Floats, jitter: Floats | float, out: Floats) -> None:
        flush, inflow, _ = _blocks(drive, 3)
        self._flush, self._moves = _opening(flush), np.empty_like(inflow)
        content = start
        for box, share, move in zip(inflow, self._flush, self._moves, strict=True):
            np.subtract(box, content, out=move)
            move *= share
            content = np.add(content, move, out=box)
        self._read = Gated(drive[:, len(start) :], jitter, out)

    def back(self, of_out: Floats) -> tuple[Floats, Floats]:
        """The gradients by the drive and by the start."""
        horizon, boxes, cases = of_out.shape
        of_drive, kept = np.empty((horizon, 3 * boxes, cases), of_out.dtype), 1 - self._flush
        of_flush, of_content, _ = _blocks(of_drive, 3)
        self._read.back(of_out, of_drive[:, boxes:])
        of_start = np.zeros_like(of_out[0])
        for lead in reversed(range(horizon)):
            of_content[lead] += of_start
            np.multiply(of_content[lead], kept[lead], out=of_start)
        kept *= self._moves
        kept += kept
        np.multiply(kept, of_content, out=of_flush)
        of_content *= self._flush
        return of_drive, of_start


def _blocks(values: Floats, count: int) -> list[Floats]:
    size = values.shape[-2] // count
    return [values[..., first : first + size, :] for first in range(0, count * size, size)]


def _opening(drive: Floats) -> Floats:
    """From 0 to 1. It is a logistic curve, by way of `tanh`, which cannot overflow."""
    opening = np.tanh(drive)
    opening += 1
    opening *= 0.5
    return np.asarray(opening)
