"""The times in a form's column of timestamps, however its spreadsheet wrote them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from itertools import chain
from typing import NamedTuple

MONTHS = (
    *("jan|ιαν|янв", "feb|φεβ|фев", "mar|μαρ|мар", "apr|απρ|апр", "may|μα[ΐϊι]|ма[яй]"),
    *("jun|ιουν|июн", "jul|ιουλ|июл", "aug|αυγ|авг", "sep|σεπ|сен", "oct|οκτ|окт"),
    *("nov|νοε|ноя", "dec|δεκ|дек"),
)
# By hours east of Greenwich. Several zones share a name such as CST or IST.
ZONES = {
    -10: "hst", -9: "akst", -8: "pst akdt", -7: "mst pdt", -6: "cst mdt", -5: "est cdt",
    -4: "ast edt", -3: "adt brt", 0: "z utc gmt wet", 1: "cet west bst ist wat",
    2: "eet cest ist cat sast", 3: "eest msk idt eat ast trt", 5: "pkt", 5.5: "ist", 6: "bst",
    7: "wib ict", 8: "cst pst hkt sgt awst", 9: "jst kst", 9.5: "acst", 10: "aest", 10.5: "acdt",
    11: "aedt", 12: "nzst", 13: "nzdt",
}  # fmt: skip
ANY_ZONE = -15, 15  # for a name that is not known here: every zone lies between these
ZONE = r"[\s.]*([^\W\d]*)(?:([-+])([01]?\d)(?::?(\d\d))?)?\b"
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
HALF_OF_DAY = r"[ap]\.?\s?m\b|[πμ]\.?\s?μ\b"
MOMENT = rf"(\d+)[-/.](\d+)[-/.](\d+)(?:\D+(\d+):(\d+)(?::(\d+))?[\d.]*\s*({HALF_OF_DAY})?)?"

Moment = tuple[datetime, ...]  # in each zone that may be meant; empty if there is no time


class Sent(NamedTuple):
    """When a row was sent. 1/2/2027 and IST have several readings, and an empty cell none."""

    times: tuple[datetime, ...]
    order: float | None


def read_times(stamps: list[str]) -> list[Sent]:
    """If days and months can be swapped throughout, only a reading that rises gives an order."""
    both = [[_moment(stamp, day_first) for stamp in stamps] for day_first in (True, False)]
    fewest = min(times.count(()) for times in both)
    readings = [times for times in both if times.count(()) == fewest]
    ordering = readings
    if _ranks(readings[0]) != _ranks(readings[-1]):
        ordering = [times for times in readings if _ranks(times) == sorted(_ranks(times))]
        readings = ordering or readings
    orders = [_seconds(time) for time in ordering[0]] if ordering else [None] * len(stamps)
    return [
        Sent(tuple(dict.fromkeys(chain(*times))), order)
        for order, *times in zip(orders, *readings, strict=True)
    ]


def _ranks(times: list[Moment]) -> list[int]:
    return [n for _, n in sorted((_seconds(time), n) for n, time in enumerate(times) if time)]


def _seconds(moment: Moment) -> float | None:
    if not moment:
        return None
    time = moment[0]
    return (time - SPREADSHEET_EPOCH.replace(tzinfo=time.tzinfo and UTC)).total_seconds()


def _moment(stamp: str, day_first: bool) -> Moment:
    if re.fullmatch(r"[4-7]\d{4}(?:[.,]\d+)?", stamp):  # a count of days
        seconds = timedelta(days=float(stamp.replace(",", "."))).total_seconds()
        return (SPREADSHEET_EPOCH + timedelta(seconds=round(seconds)),)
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
            time = datetime(year, month, day, hour, minute, second)
            offsets = _offsets(found.string[found.end() :]) if found[4] else []
            return tuple(time.replace(tzinfo=timezone(offset)) for offset in offsets) or (time,)
    return ()


def _offsets(text: str) -> list[timedelta]:
    """From what follows a time, as in Z, EET, GMT+3 or -05:00."""
    found = re.match(ZONE, text)
    if not (found and any(found.groups())):
        return []
    if found[2]:
        hours, minutes = (int(found[2] + (part or "0")) for part in found.group(3, 4))
        return [timedelta(hours=hours, minutes=minutes)]
    named = [east for east, names in ZONES.items() if found[1] in names.split()]
    return [timedelta(hours=east) for east in named or ANY_ZONE]


def _in_figures(stamp: str) -> str:
    """A date with a month's name, such as "2 Jan 2027" or "January 2, 2027", as 2027-1-2."""
    month = next((n for n, names in enumerate(MONTHS, 1) if re.search(rf"\b({names})", stamp)), 0)
    numbers = re.match(r"\D*(\d\d?)\D+(\d{4}|\d\d)\b(.*)", stamp)
    if not (month and numbers):
        return stamp
    day, year, rest = numbers.groups()
    return f"20{year[-2:]}-{month}-{day}{rest}"
