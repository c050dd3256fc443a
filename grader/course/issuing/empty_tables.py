"""The tables that an instructor types marks, or answers from paper, into."""

import csv
from collections.abc import Sequence
from pathlib import Path

from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.files.saving import save_csv, unguarded

MARKS, ANSWERS = "marks.csv", "paper-answers.csv"


def write_empty_table(
    path: Path, columns: Sequence[str], students: Sequence[Student], earlier: Sequence[Student]
) -> bool:
    """Write a row for each student, unless the table has been typed in. Says whether it did."""
    header = ["student", "name", *columns]
    own_rows = {(student.id, student.name) for student in (*students, *earlier)}
    if path.exists() and not _is_untouched(path, header, own_rows):
        return False
    blanks = [""] * len(columns)
    save_csv(path, [header, *([student.id, student.name, *blanks] for student in students)])
    return True


def _is_untouched(path: Path, header: list[str], own_rows: set[tuple[str, str]]) -> bool:
    try:
        headings, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    except (ValueError, csv.Error):  # saved in some other form, so not by the kit
        return False
    return set(headings) <= set(header) and all(
        tuple(map(unguarded, row[:2])) in own_rows and not any(row[2:]) for row in rows if row
    )
