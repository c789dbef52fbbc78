"""The nights on which fireworks or bonfires are lit somewhere in the world."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from math import radians, sin

_FIRST_NEW_MOON_OF_2000 = datetime(2000, 1, 6, 14, 20)  # the mean one, in UTC
_LUNATION_DAYS = 29.530588861


def new_moon_after(moment: datetime) -> datetime:
    """In UTC, to a few minutes: the largest terms in chapter 49 of Meeus, Astronomical Algorithms."""
    count = int((moment - _FIRST_NEW_MOON_OF_2000) / timedelta(days=_LUNATION_DAYS) // 1)
    return min(found for found in map(_new_moon, range(count, count + 3)) if found >= moment)


def _new_moon(count: int) -> datetime:
    sun, moon = radians(2.5534 + 29.1053567 * count), radians(201.5643 + 385.81693528 * count)
    latitude = radians(160.7108 + 390.67050284 * count)
    days = _LUNATION_DAYS * count - 0.4072 * sin(moon) + 0.17241 * sin(sun) + 0.01608 * sin(2 * moon)
    days += 0.01039 * sin(2 * latitude) + 0.00739 * sin(moon - sun) - 0.00514 * sin(moon + sun) + 0.00208 * sin(2 * sun)
    return _FIRST_NEW_MOON_OF_2000 + timedelta(days=days)


def _lunar_new_year(day: int) -> Callable[[int], date]:
    """Day 1 has the first new moon from 21 January on, by China's clock."""
    china = timedelta(hours=8)
    return lambda year: (new_moon_after(datetime(year, 1, 21) - china) + china + timedelta(days=day - 1)).date()


def _diwali(year: int) -> date:
    """The last dusk in India before the first new moon from 18 October on."""
    india, dusk = timedelta(hours=5.5), timedelta(hours=18)
    return (new_moon_after(datetime(year, 10, 18) - india) + india - dusk).date()


EVENINGS: Mapping[str, Callable[[int], date]] = {
    "New Year's Eve": lambda year: date(year, 12, 31),
    "Lunar New Year's Eve": _lunar_new_year(0),
    "the eve of the God of Wealth's day": _lunar_new_year(4),
    "the Lantern Festival": _lunar_new_year(15),
    "the Fourth of July": lambda year: date(year, 7, 4),
    "Diwali": _diwali,
    "Bonfire Night": lambda year: date(year, 11, 5),
    "Christmas Eve": lambda year: date(year, 12, 24),
}
"""For each festival, the date in a given year on which its night starts."""
