"""The smoke of festival nights. They are too rare for the networks to learn, and among the worst of the year."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.festivals import EVENINGS
from hazecast.features.scaling import LogScale
from hazecast.features.training import Training
from hazecast.models.base import LEVEL_SCORES
from hazecast.panel import HOUR
from hazecast.runtime.arrays import Floats, Times

_BEFORE = np.arange(14, 18)  # hours from the midnight that starts the festival's date
_NIGHT = np.arange(18, 34)
_LIT = slice(1, 10)  # 19:00 to 03:00
_ORDINARY_NIGHTS = np.r_[-25:-1, 2:26]
_FEWEST_ORDINARY = 10
_EVIDENCE = 2.4  # a normal score that one record in a hundred passes by chance
_LAST_YEAR_SHARE = 0.75  # customs and bans change, so each older year counts for less
_UNTIL_MORNING = np.minimum(1, (_NIGHT[-1] + 1 - _NIGHT) / 7)  # by then, weather outweighs the smoke
# The wind and the crowds decide, so a night may bring a third of the usual smoke or three times as much.
_SPREAD = np.exp(0.75 * LEVEL_SCORES)


@dataclass(frozen=True, eq=False)
class Fireworks:
    """For each festival that the record shows, the usual extra concentration in each hour of its night."""

    smoke: Mapping[str, Floats]

    @classmethod
    def fit(cls, training: Training, scale: LogScale) -> "Fireworks":
        panel = training.panel
        if panel.step != HOUR:
            return cls({})
        clock = panel.local_time_at(np.arange(len(panel)))
        hour = (clock - clock[0].astype("datetime64[D]")) // HOUR
        level = np.full(hour.max() + 2, np.nan)  # the last place stands for all hours outside the record
        level[hour] = _mean(panel[training.task.target], axis=0)
        smoke = {}
        for name in EVENINGS:
            starts = (_evenings(name, clock) - clock[0].astype("datetime64[D]")) // HOUR
            hours = starts[:, None, None] + 24 * np.r_[0, _ORDINARY_NIGHTS][:, None] + np.r_[_BEFORE, _NIGHT]
            found = _usual_smoke(level[np.where((hours < 0) | (hours >= len(level)), -1, hours)], scale)
            if found is not None:
                smoke[name] = found
        return cls(smoke)

    def coming(self, cases: Cases) -> Floats:
        """[cases, horizon, LEVELS] smoke that is still to come. What has risen already is in the readings."""
        return self.median(cases)[..., None] * _SPREAD

    def median(self, cases: Cases) -> Floats:
        """[cases, horizon] the middle quantile of `coming`."""
        extra = np.zeros((len(cases), cases.horizon), np.float32)
        if not self.smoke:
            return extra
        clock, afternoons = cases.clock(np.arange(cases.horizon + 1)), cases.target.mean(len(_BEFORE))
        for name, smoke in self.smoke.items():
            for evening in _evenings(name, clock):
                hour = (clock - evening) // HOUR
                risen = np.interp(hour[:, :1], _NIGHT, np.maximum.accumulate(smoke), left=0)
                pending = np.maximum(np.interp(hour[:, 1:], _NIGHT, smoke, left=0, right=0) - risen, 0)
                if pending.any():
                    before = cases.lags(afternoons, np.maximum(hour[:, :1] - _BEFORE[-1], 0))
                    extra += pending * _turnout(cases.at(cases.target)[:, None] - before, risen, smoke.max())
        return extra


def _turnout(rise: Floats, usual_rise: Floats, peak: float) -> Floats:
    """How far tonight has lived up to other years so far. Rain or a ban shows in the first hours."""
    shortfall = np.nan_to_num(np.clip(usual_rise - rise, 0, usual_rise))
    return np.asarray(1 - shortfall / (usual_rise + 0.1 * peak))


def _evenings(name: str, clock: Times) -> Times:
    first, last = (int(time.astype("datetime64[Y]").astype(int)) + 1970 for time in (clock.min(), clock.max()))
    return np.array([EVENINGS[name](year) for year in range(first - 1, last + 1)], "datetime64[D]")


def _usual_smoke(levels: Floats, scale: LogScale) -> Floats | None:
    """From [years, nights, hours], the festival's night first. None if chance could explain its rise."""
    before, night = _mean(levels[..., : len(_BEFORE)], axis=2), levels[..., len(_BEFORE) :]
    rise = scale.apply(_mean(night[..., _LIT], axis=2)) - scale.apply(before)
    years = np.isfinite(rise[:, 0]) & (np.isfinite(rise[:, 1:]).sum(axis=1) >= _FEWEST_ORDINARY)
    if not years.any():
        return None
    festive, ordinary = rise[years, 0], rise[years, 1:]
    scores = (festive - np.nanmean(ordinary, axis=1)) / (np.nanstd(ordinary, axis=1) + 0.05)
    weight = _LAST_YEAR_SHARE ** np.arange(len(scores))[::-1]
    if weight @ scores < _EVIDENCE * np.linalg.norm(weight):
        return None
    gain = (night - before[..., None])[years]
    extra = np.maximum(gain[:, 0] - _mean(gain[:, 1:], axis=1), 0)
    # A mean of square roots lies near the median, and moves less than the median does with so few years.
    seen = np.isfinite(extra) * weight[:, None]
    typical = ((np.sqrt(np.nan_to_num(extra)) * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1e-9)) ** 2
    # Monitors often go off scale at the peak, so hours never read are bridged.
    read = seen.any(axis=0)
    typical = np.interp(_NIGHT, _NIGHT[read], typical[read])
    return np.asarray(typical * _UNTIL_MORNING * weight.sum() / (weight.sum() + 0.6), np.float32)


def _mean(values: Floats, axis: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=axis) / np.isfinite(values).sum(axis=axis))
