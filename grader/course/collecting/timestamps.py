"""The times in a form's column of timestamps, however its spreadsheet wrote them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
MOMENT = r"(\d+)[-/.](\d+)[-/.](\d+)(?:\D+(\d+):(\d+)(?::(\d+))?[\d.]*\s*(pm|am|μ\.?μ|π\.?μ)?)?"

Times = list[datetime | None]


class Sent(NamedTuple):
    """When a row was sent. 1/2/2027 may have two readings, and an empty cell has none."""

    times: tuple[datetime, ...]
    order: float | None


def read_times(stamps: list[str]) -> list[Sent]:
    """If days and months can be swapped throughout, only a reading that rises gives an order."""
    both = [[_moment(stamp, day_first) for stamp in stamps] for day_first in (True, False)]
    fewest = min(times.count(None) for times in both)
    readings = [times for times in both if times.count(None) == fewest]
    ordering = readings
    if _ranks(readings[0]) != _ranks(readings[-1]):
        ordering = [times for times in readings if _ranks(times) == sorted(_ranks(times))]
        readings = ordering or readings
    orders = [_seconds(time) for time in ordering[0]] if ordering else [None] * len(stamps)
    return [
        Sent(tuple(dict.fromkeys(filter(None, times))), order)
        for order, *times in zip(orders, *readings, strict=True)
    ]


def _ranks(times: Times) -> list[int]:
    return [n for _, n in sorted((time, n) for n, time in enumerate(times) if time)]


def _seconds(time: datetime | None) -> float | None:
    return (time - SPREADSHEET_EPOCH).total_seconds() if time else None


def _moment(stamp: str, day_first: bool) -> datetime | None:
    if re.fullmatch(r"[4-7]\d{4}(?:[.,]\d+)?", stamp):  # a count of days
        seconds = timedelta(days=float(stamp.replace(",", "."))).total_seconds()
        return SPREADSHEET_EPOCH + timedelta(seconds=round(seconds))
    if found := re.match(MOMENT, _in_figures(stamp.lower())):
        a, b, c, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
        if a > 31:
            year, month, day = a, b, c
        else:
            year = c + 2000 if c < 100 else c
            month, day = (b, a) if day_first or found[0][len(found[1])] == "." else (a, b)
        if found[7]:
            hour = hour % 12 + (12 if found[7][0] in "pμ" else 0)
        with suppress(ValueError, OverflowError):
            return datetime(year, month, day, hour, minute, second)
    return None


def _in_figures(stamp: str) -> str:
    """A date with an English month, such as "2 Jan 2027" or "January 2, 2027", as 2027-1-2."""
    month = re.search(rf"\b(?:{'|'.join(MONTHS)})", stamp)
    numbers = re.match(r"\D*(\d\d?)\D+(\d{4}|\d\d)\b(.*)", stamp)
    if not (month and numbers):
        return stamp
    day, year, rest = numbers.groups()
    return f"20{year[-2:]}-{MONTHS.index(month[0]) + 1}-{day}{rest}"
