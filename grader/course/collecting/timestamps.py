"""The times in a form's column of timestamps, however its spreadsheet wrote them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

MONTHS = (
    *("jan|ιαν|янв", "feb|φεβ|фев", "mar|μαρ|мар", "apr|απρ|апр", "may|μα[ΐϊι]|ма[яй]"),
    *("jun|ιουν|июн", "jul|ιουλ|июл", "aug|αυγ|авг", "sep|σεπ|сен", "oct|οκτ|окт"),
    *("nov|νοε|ноя", "dec|δεκ|дек"),
)
# Hours east of Greenwich. A name that several zones share, such as CST or IST, tells nothing.
ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
ZONES |= {"msk": 3, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
ZONE = r"[\s.]*([a-z]*)(?:([-+])([01]?\d)(?::?(\d\d))?)?\b"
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
    return [n for _, n in sorted((_seconds(time), n) for n, time in enumerate(times) if time)]


def _seconds(time: datetime | None) -> float | None:
    if not time:
        return None
    return (time - SPREADSHEET_EPOCH.replace(tzinfo=time.tzinfo and UTC)).total_seconds()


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
            zone = _zone(found.string[found.end() :]) if found[4] else None
            return datetime(year, month, day, hour, minute, second, tzinfo=zone)
    return None


def _zone(text: str) -> timezone | None:
    """From what follows a time, as in Z, EET, GMT+3 or -05:00."""
    found = re.match(ZONE, text)
    if found and found[2]:
        hours, minutes = (int(found[2] + (part or "0")) for part in found.group(3, 4))
        return timezone(timedelta(hours=hours, minutes=minutes))
    return timezone(timedelta(hours=ZONES[found[1]])) if found and found[1] in ZONES else None


def _in_figures(stamp: str) -> str:
    """A date with a month's name, such as "2 Jan 2027" or "January 2, 2027", as 2027-1-2."""
    month = next((n for n, names in enumerate(MONTHS, 1) if re.search(rf"\b({names})", stamp)), 0)
    numbers = re.match(r"\D*(\d\d?)\D+(\d{4}|\d\d)\b(.*)", stamp)
    if not (month and numbers):
        return stamp
    day, year, rest = numbers.groups()
    return f"20{year[-2:]}-{month}-{day}{rest}"
