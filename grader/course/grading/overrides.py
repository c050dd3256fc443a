"""The instructor's own word, in two tables that the kit starts and never rewrites."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.files.archives import read_file
from backprop_kit.grader.files.saving import figure, save_csv
from backprop_kit.grader.files.tables import read_table

OVERRIDES, OWNERS = "overrides.csv", "owners.csv"
HEADINGS = {OVERRIDES: ("student", "problem", "score", "comment"), OWNERS: ("file", "student")}
TOTAL = ""
SET_ASIDE = "ignore"  # as a file's owner


class Override(Struct, frozen=True):
    problem: str  # TOTAL, a problem such as p2, or the name of one answer or function
    score: float | None  # None for a comment alone
    comment: str = ""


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
) -> tuple[dict[str, list[Override]], list[str]]:
    """Each student's overrides, and a line on each unused row. `points` has each problem's most."""
    unused = []
    overrides: dict[str, list[Override]] = {}
    most = {TOTAL: sum(points.values()), **points}
    for where, (who, problem, text, comment) in _rows(results / OVERRIDES, language):
        students, reading = directory.called(who), read_number(text)
        problem = TOTAL if problem.lower() == "total" else problem.lower()
        if not students and has_left(who):
            unused.append(f"{where}: {who} is no longer in the class.")
            continue
        if len(students) != 1:
            raise KitError(
                f"{where}: {who!r} is not one student's id. Correct it, or add them to the roster."
            )
        if re.fullmatch(r"p?\d+", problem) and problem not in most:
            raise KitError(f"{where}: the problems are {', '.join(points)}, and not {problem}.")
        if text and not (reading and 0 <= reading.value <= most.get(problem, reading.value)):
            limit = figure(most[problem]) if problem in most else "that answer's marks"
            raise KitError(f"{where}: the score {text!r} must be a number from 0 to {limit}.")
        own = overrides.setdefault(min(students), [])
        if reading and any(o.problem == problem and o.score is not None for o in own):
            raise KitError(
                f"{where}: an earlier line sets the same mark of {who}. Keep one of them."
            )
        own.append(Override(problem, float(reading.value) if reading else None, comment))
    return overrides, unused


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
