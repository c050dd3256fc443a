"""The instructor's own word, in two tables that the kit starts and never rewrites."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.files.saving import figure, save_csv
from backprop_kit.grader.files.tables import DataTable, open_table

OVERRIDES, OWNERS = "overrides.csv", "owners.csv"
# A spreadsheet saves +2 as 2, so a change has a column of its own, where it needs no sign.
HEADINGS = {
    OVERRIDES: ("student", "problem", "score", "comment", "add"),
    OWNERS: ("file", "student"),
}
OPTIONAL = ("problem", "comment", "add")
EVERYONE = "*"
TOTAL, DAYS_LATE = "", "late"  # in place of a problem
SET_ASIDE = "ignore"  # as a file's owner
MOST_WITH_BONUS = 2  # times the maximum; more is taken for a slip of the finger
MOST_DAYS = 999

SCORE = re.compile(r"(?P<sign>[-+−–]|plus|minus|set)?\s*(?P<number>[\d.,][^%]*?)\s*(?P<percent>%)?")

How = Literal["comment", "set", "full", "void", "percent", "add"]


class Override(Struct, frozen=True):
    problem: str  # TOTAL, DAYS_LATE, a problem such as p2, or the name of one answer or function
    how: How
    amount: float = 0
    comment: str = ""
    source: Literal["imported", "desk", "everyone", "own"] = "own"

    @property
    def sets(self) -> bool:
        """Whether it takes the place of a score, where the others change one."""
        return self.how in ("set", "full", "void")


class OverrideRow(NamedTuple):
    where: str
    student: str  # or EVERYONE
    text: str  # of the score
    override: Override


def start_tables(results: Path) -> None:
    for name, headings in HEADINGS.items():
        if not (results / name).exists():
            save_csv(results / name, [headings])


def read_owners(results: Path, language: str) -> dict[str, str]:
    """The student that each listed file belongs to."""
    rows = (cells for _, cells in _rows(results / OWNERS, language))
    return {file: SET_ASIDE if who.lower() == SET_ASIDE else who for file, who in rows if who}


def read_overrides(
    results: Path,
    directory: Directory,
    points: Mapping[str, float],
    language: str,
    has_left: Callable[[str], bool],
) -> tuple[list[OverrideRow], list[str]]:
    """The rows, and a line on each that is not used. `points` has each problem's most."""
    rows, unused, already_set = [], [], set()
    for where, (who, problem, score, comment, change) in _rows(results / OVERRIDES, language):
        if who != EVERYONE and not directory.called(who) and has_left(who):
            unused.append(f"{where}: {who} is no longer in the class.")
            continue
        student = who if who == EVERYONE else one_student(who, directory, where)
        problem = TOTAL if problem.lower() in ("total", EVERYONE) else problem.lower()
        if re.fullmatch(r"p?\d+", problem) and problem not in points:
            raise KitError(f"{where}: the problems are {', '.join(points)}, and not {problem}.")
        if score and change:
            raise KitError(f"{where}: fill in either the score or 'add'. For both, use two rows.")
        text = score or change
        how, amount = _change(text.lower(), "plus" if change else "set", where)
        override = Override(problem, how, amount, comment, "everyone" if who == EVERYONE else "own")
        _check(override, points.get(problem, sum(points.values())), where)
        if override.sets:
            if (student, problem) in already_set:
                raise KitError(f"{where}: an earlier line sets the same mark of {who}. Keep one.")
            already_set.add((student, problem))
        rows.append(OverrideRow(where, student, text, override))
    return rows, unused


def one_student(who: str, directory: Directory, where: str) -> str:
    if len(students := directory.called(who)) != 1:
        raise KitError(
            f"{where}: {who!r} is not one student's id. Correct it, or add them to the roster."
        )
    return min(students)


def check_range(score: float, most: float, where: str) -> None:
    if not 0 <= score <= MOST_WITH_BONUS * most:
        raise KitError(
            f"{where}: the score {score:g} must be from 0 to {figure(most)}, "
            f"or with a bonus to {figure(MOST_WITH_BONUS * most)}."
        )


def _change(text: str, usual_sign: str, where: str) -> tuple[How, float]:
    words: dict[str, How] = {"": "comment", "full": "full", "void": "void"}
    if text in words:
        return words[text], 0
    found = SCORE.fullmatch(text)
    if not (found and (reading := read_number(found["number"]))):
        raise KitError(
            f"{where}: the score {text[:40]!r} must be a number, a change such as +2 or -20%, "
            "'full' or 'void'."
        )
    amount, sign = float(reading.value), found["sign"] or usual_sign
    if sign != "set":
        signed = amount if sign in ("+", "plus") else -amount
        return "percent" if found["percent"] else "add", signed
    if not found["percent"]:
        return "set", amount
    if amount == 100:
        return "full", 0
    raise KitError(
        f"{where}: {text} has no sign, perhaps because a spreadsheet dropped it. "
        f"Write {amount:g}% or -{amount:g}% in the column 'add', or set the points themselves."
    )


def _check(override: Override, most: float, where: str) -> None:
    if override.problem == DAYS_LATE:
        if override.how != "set" or override.amount > MOST_DAYS:
            raise KitError(f"{where}: for {DAYS_LATE}, the score is the number of days, or 0.")
    elif override.how == "percent" and abs(override.amount) > 100:
        raise KitError(f"{where}: a change in percent must be from -100% to +100%.")
    elif override.how == "add" and abs(override.amount) > most:
        raise KitError(f"{where}: a change must be from -{figure(most)} to +{figure(most)}.")
    elif override.how == "set":
        check_range(override.amount, most, where)


def _rows(path: Path, language: str) -> Iterator[tuple[str, list[str]]]:
    if not path.exists():
        return
    headings = HEADINGS[path.name]

    def is_complete(table: DataTable) -> bool:
        return all(table.column(h) is not None for h in headings if h not in OPTIONAL)

    if not (table := open_table(path, is_complete, language)):
        raise KitError(f"{path}: its first row must be {','.join(headings)}.")
    columns = [table.column(heading) for heading in headings]
    for row in table.rows:
        where = f"{path}, line {row.line}"
        if table.spills(row):
            raise KitError(
                f"{where}: more cells than headings. Put quotes around text with a comma."
            )
        yield where, ["" if n is None else row.cells[n] for n in columns]
