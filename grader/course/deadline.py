"""When an assignment is due, what lateness costs, and who has longer."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

from msgspec import Struct

from backprop_kit.grader.text.translation import Inline, say

DAY = timedelta(days=1)
EXCUSED = "excused"
PERCENTAGE = re.compile(r"\s*-?(\d+(?:[.,]\d+)?)\s*%\s*")
PERIOD = re.compile(r"\s*\+?(\d{1,3}(?:\.\d+)?)\s*(day|hour)s?\s*", re.IGNORECASE)


class LateRule(Struct, frozen=True):
    """Percentages of the mark that the work earned."""

    penalty: float = 0  # for being late at all
    per_day: float = 0  # for each day that has begun
    at_most: float = 100
    grace_minutes: float = 0

    def cost(self, late: timedelta) -> float:
        """The percentage that work loses when it is so late."""
        if late <= timedelta(minutes=self.grace_minutes):
            return 0
        return min(self.penalty + self.per_day * math.ceil(late / DAY), self.at_most)


class LateTable(Struct, frozen=True):
    """The late rule as an assignment file gives it."""

    penalty: str | float = "0%"
    per_day: str | float = "0%"
    at_most: str | float = "100%"
    grace_minutes: float = 0


class Deadline(Struct, frozen=True):
    due: datetime | None = None
    late: LateRule | None = None
    extensions: dict[str, timedelta | None] = {}  # how much longer each has; None for no limit

    def extension(self, student: str) -> timedelta | None:
        own = (extra for id, extra in self.extensions.items() if id.lower() == student.lower())
        return next(own, timedelta())

    def sentences(self, student: str = "") -> list[Inline]:
        """What a sheet says of it. With a student's id, the date is their own."""
        extra = self.extension(student)
        if extra is None:
            return []
        said: list[Inline] = []
        if self.due:
            when = f"{self.due + extra:%Y-%m-%d %H:%M %Z}".strip()
            said.append(say("Hand this in by {when}.", when=when))
        rule = self.late or LateRule()
        if rule.penalty:
            said.append(say("Late work loses {share}% of its mark.", share=rule.penalty))
        if rule.per_day:
            daily = say(
                "Each day of lateness, or part of one, costs {share}% of the mark.",
                share=rule.per_day,
            )
            said.append(daily)
        if rule.per_day and rule.at_most < 100:
            said.append(say("Lateness costs at most {share}%.", share=rule.at_most))
        return said


def read_deadline(
    due: object, late: LateTable | None, extensions: Mapping[str, object]
) -> Deadline:
    """From an assignment file's keys. Raises ValueError, with the key and the mend."""
    moment = None if due is None else _moment(due)
    if due is not None and moment is None:
        raise ValueError("due: write a date and a time, as in due = 2027-03-05 23:59:00")
    longer = {id: _extension(id, written, moment) for id, written in extensions.items()}
    return Deadline(moment, _rule(late) if late else None, longer)


def _rule(table: LateTable) -> LateRule:
    shares = {}
    for key in "penalty", "per_day", "at_most":
        found = PERCENTAGE.fullmatch(str(getattr(table, key)))
        if not found or (share := float(found[1].replace(",", "."))) > 100:
            raise ValueError(f'late.{key}: write a percentage up to 100, as in {key} = "10%"')
        shares[key] = share
    if table.grace_minutes < 0:
        raise ValueError("late.grace_minutes: write 0 or more")
    return LateRule(**shares, grace_minutes=table.grace_minutes)


def _moment(written: object) -> datetime | None:
    """A date alone means the end of that day."""
    text = str(written).strip()
    try:
        if len(text) <= len("2027-03-05"):
            return datetime.combine(date.fromisoformat(text), time(23, 59, 59))
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _extension(student: str, written: object, due: datetime | None) -> timedelta | None:
    if str(written).lower() == EXCUSED:
        return None
    if period := PERIOD.fullmatch(str(written)):
        return timedelta(**{f"{period[2].lower()}s": float(period[1])})
    until = _moment(written)
    if until is None:
        raise ValueError(
            f'extensions.{student}: write a date, a period such as "2 days", or "{EXCUSED}". '
            "An id with a dot or an @ goes in quotes"
        )
    if due is None:
        raise ValueError(f'extensions.{student}: a date needs `due`; add it, or write "2 days"')
    if (extra := after(due, until)) < timedelta():
        raise ValueError(f"extensions.{student}: this is before `due`; write a later date")
    return extra


def after(due: datetime, moment: datetime) -> timedelta:
    """How long after `due` a moment is. A time with no zone is in the zone of the other."""
    if due.tzinfo and moment.tzinfo:
        return moment - due
    return moment.replace(tzinfo=None) - due.replace(tzinfo=None)
