"""The instructor's own word, in two tables that the kit starts and never rewrites."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.files.archives import read_file
from backprop_kit.grader.files.saving import figure, save_csv
from backprop_kit.grader.files.tables import read_table

OVERRIDES, OWNERS = "overrides.csv", "owners.csv"
HEADINGS = {OVERRIDES: ("student", "problem", "score", "comment"), OWNERS: ("file", "student")}
EVERYONE = "*"
TOTAL, DAYS_LATE = "", "late"  # in place of a problem
SET_ASIDE = "ignore"  # as a file's owner
MOST_WITH_BONUS = 2  # times the maximum; more is taken for a slip of the finger
MOST_DAYS = 999

# A spreadsheet saves +2 as 2, and leaves the words alone.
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
    for where, (who, problem, text, comment) in _rows(results / OVERRIDES, language):
        if who != EVERYONE and not directory.called(who) and has_left(who):
            unused.append(f"{where}: {who} is no longer in the class.")
            continue
        student = who if who == EVERYONE else one_student(who, directory, where)
        problem = TOTAL if problem.lower() in ("total", EVERYONE) else problem.lower()
        if re.fullmatch(r"p?\d+", problem) and problem not in points:
            raise KitError(f"{where}: the problems are {', '.join(points)}, and not {problem}.")
        how, amount = _change(text.lower(), where)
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


def _change(text: str, where: str) -> tuple[How, float]:
    words: dict[str, How] = {"": "comment", "full": "full", "void": "void"}
    if text in words:
        return words[text], 0
    found = SCORE.fullmatch(text)
    if not (found and (reading := read_number(found["number"]))):
        raise KitError(
            f"{where}: the score {text[:40]!r} must be a number, a change such as +2 or -20%, "
            "'full' or 'void'."
        )
    amount = float(reading.value)
    if found["sign"] not in (None, "set"):
        signed = amount if found["sign"] in ("+", "plus") else -amount
        return "percent" if found["percent"] else "add", signed
    if not found["percent"]:
        return "set", amount
    if amount == 100:
        return "full", 0
    raise KitError(
        f"{where}: {text} has no sign, perhaps because a spreadsheet dropped it. "
        f"Write 'plus {amount:g}%' or 'minus {amount:g}%', or the points themselves."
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
    needed = [heading for heading in headings if heading not in ("problem", "comment")]
    table = read_table(
        str(path), read_file(path), lambda table: None not in map(table.column, needed), language
    )
    if table is None:
        raise KitError(f"{path}: its first row must be {','.join(headings)}.")
    columns = [table.column(heading) for heading in headings]
    for row in table.rows:
        where = f"{path}, line {row.line}"
        if table.spills(row):
            raise KitError(
                f"{where}: more cells than headings. Put quotes around text with a comma."
            )
        yield where, ["" if column is None else row.cells[column] for column in columns]
