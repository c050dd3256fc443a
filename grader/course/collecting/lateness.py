"""Recognising work that came late, and how late, as far as its source tells."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.course.collecting.lms_downloads import Label
from backprop_kit.grader.course.collecting.timestamps import read_times
from backprop_kit.grader.course.deadline import Deadline, after
from backprop_kit.grader.course.roster import Roster, enrolled, maximum_column

NONE, MOMENT, EVER = timedelta(), timedelta(seconds=1), timedelta(days=9999)
ROUNDING = timedelta(minutes=61)  # Moodle gives days and hours, and drops the minutes

IN_A_NAME = re.compile(r"(?<![^\W_])LATE(?![^\W_])")
IN_A_LABEL = re.compile(r"_(?:LATE|late)_\d|LATE_anon_")
UNITS = {
    timedelta(days=365): "year|έτ|χρόν|год|лет",
    timedelta(days=1): "day|ημέρ|μέρ|дн|ден",
    timedelta(hours=1): "hour|ώρ|ч",
    timedelta(minutes=1): "min|λεπτ|мин",
    timedelta(seconds=1): "sec|δευτ|сек",
}
YEAR = re.compile(r"\d{4}")


class Lateness(Struct, frozen=True):
    """The least and the most that a file can be late by."""

    least: timedelta
    most: timedelta
    extended: bool = False  # whether that is counted from an extension in the LMS
    received: datetime | None = None  # by when the file had certainly been handed in


LATE = Lateness(MOMENT, EVER)  # by an amount that nobody has told
UNTOLD = Lateness(NONE, EVER)


class WorksheetStatus(Struct, frozen=True):
    text: str
    read: datetime | None  # when it was given to `grade`, if it was
    sent: datetime | None = None  # when the work was handed in, by the clock that Moodle shows


class Charge(Struct, frozen=True):
    """What the deadline makes of a student's work."""

    late: timedelta | None = NONE  # beyond any extension; None if it is late by an unknown amount
    percent: float | None = 0  # None if that depends on what is not known


def of_file(
    path: str,
    label: Label | None,
    status: WorksheetStatus | None,
    received: datetime,
    sent: Sequence[datetime],
    due: datetime | None,
) -> Lateness | None:
    """None if nothing suggests that it is late. `sent` has each reading of a form's timestamp."""
    told = _in_status(status.text) if status else None
    if told and status and status.sent and due:
        told = _with_own_count(told, after(due, status.sent))
    if label and label.sender.lms == "moodle":
        if not (status and status.read and status.read >= received):
            told = replace(told or UNTOLD, most=EVER)  # no worksheet has been seen since it came
    elif sent and due and (stamped := _by_timestamp(sent, due)).most > NONE:
        told = stamped
    elif told in (None, UNTOLD):
        told = LATE if _is_called_late(path, label) else None
    return told and replace(told, received=received)


def _by_timestamp(sent: Sequence[datetime], due: datetime) -> Lateness:
    """Of 1/2 as January and as February, the one that is nearer to the due date is meant.

    Of the zones that share a name, the due date's is meant. If that is none of them, any may be.
    """
    day = min(sent, key=lambda time: abs(after(due, time))).date()
    times = [time for time in sent if time.date() == day]
    times = [time for time in times if time.utcoffset() == due.utcoffset()] or times
    delays = [after(due, time) for time in times]
    return Lateness(max(min(delays), NONE), max(delays))


def _with_own_count(told: Lateness, past_due: timedelta) -> Lateness:
    """Moodle counts from its own due date. If the assignment's is another, either may be meant."""
    if told.extended or told.least != told.most or abs(past_due - told.least) <= ROUNDING:
        return told
    return Lateness(max(min(told.least, past_due), NONE), max(told.most, past_due))


def of_earlier_file(status: WorksheetStatus | None) -> Lateness:
    """For a file of which older results say only that it was late."""
    told = _in_status(status.text) if status else None
    return told if told and told.least else LATE


def statuses(worksheet: Roster, read: datetime | None) -> dict[str, WorksheetStatus]:
    """The Status column of a Moodle worksheet, by LMS id."""
    if worksheet.lms != "moodle":
        return {}
    table = worksheet.table
    column = table.column("status", "Κατάσταση", "Статус")
    if column is None and (maximum := maximum_column(table)):
        column = maximum - 2 if maximum > 2 and "@" not in table.rows[0].at(maximum - 2) else None
    rows = enrolled(table, worksheet.lms) if column is not None else ()
    return {
        student.lms_id: WorksheetStatus(row.at(column), read, _first_time(row.cells[column:]))
        for row, student in rows
    }


def _first_time(cells: Sequence[str]) -> datetime | None:
    """After the status, which may name an extension's end, the first time is the submission's."""
    stamps = (cell for cell in cells[1:] if re.search(r"\d:\d\d", cell))
    times = read_times([next(stamps, "")])[0].times
    return times[0] if len(times) == 1 else None


def charge(deadline: Deadline, student: str, files: Iterable[Lateness]) -> Charge:
    """Work is as late as its latest file. A penalty is never guessed."""
    extra = deadline.extension(student)
    if extra is None:
        return Charge()
    least = most = NONE
    for file in files:
        if not _came_in_time(file, deadline, extra):
            least = max(least, file.least - extra)
            # Two extensions, the LMS's and the file's, may or may not be the same one.
            most = max(most, file.most if file.extended else file.most - extra)
    late = least if least in (most, NONE) else None
    if not deadline.late:
        return Charge(late)
    cost = deadline.late.cost(least)
    return Charge(late, cost if cost == deadline.late.cost(most) else None)


def _came_in_time(file: Lateness, deadline: Deadline, extra: timedelta) -> bool:
    """Work that the kit was given before the student's own deadline is on time.

    Without an extension, an LMS that says otherwise knows better.
    """
    is_told = file.least == file.most or (file.least and not extra)
    if is_told or not deadline.due or not file.received:
        return False
    return after(deadline.due, file.received.astimezone()) <= extra


def _is_called_late(path: str, label: Label | None) -> bool:
    """Canvas puts LATE into its own part of a file's name, and an instructor may do the same."""
    if label:
        return bool(IN_A_LABEL.search(path.removesuffix(label.rest)))
    return bool(IN_A_NAME.search(path))


def _in_status(status: str) -> Lateness | None:
    """As in "Submitted for grading - 2 days 3 hours late - Extension granted until: …"."""
    first, *remarks = status.lower().split(" - ")
    if first.startswith("no submission"):
        return UNTOLD
    extended = any(map(YEAR.search, remarks))
    for remark in first, *remarks:
        if re.search(r"\d|\blate\b", remark) and not YEAR.search(remark):
            amount = _duration(remark)
            return Lateness(amount, amount, extended) if amount else LATE
    return None


def _duration(text: str) -> timedelta | None:
    """None unless each number has a unit that is known here."""
    amounts = [
        int(number) * unit
        for unit, words in UNITS.items()
        for number in re.findall(rf"(\d+) ?(?:{words})", text)
    ]
    return sum(amounts, NONE) if len(amounts) == len(re.findall(r"\d+", text)) else None
