"""The overrides of one run: whose each is, and which the instructor should look at again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct, json

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.doubts import some_of
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.overrides import (
    EVERYONE,
    TOTAL,
    Override,
    OverrideRow,
    read_overrides,
)
from backprop_kit.grader.course.grading.scoring import marks_called
from backprop_kit.grader.course.grading.store import Store
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.files.saving import figure

LAST_RUN = "decisions"


class Occasion(Struct, frozen=True):
    """How things stood when a row was first applied."""

    maximum: float | None
    copies: list[str] = []  # of the student's files


class LastRun(Struct):
    overrides: list[tuple[str, Override]] = []  # each with its student
    occasions: list[Occasion] = []  # one for each of the overrides


class OverrideTable:
    """Making one reads overrides.csv, and refuses a faulty row."""

    def __init__(
        self, assignment: Assignment, students: Sequence[Student], kept: Store, out: Path
    ) -> None:
        self.assignment, self.students, self.kept, self.out = assignment, students, kept, out
        self.rows, self.unused = read_overrides(
            out, Directory(students), assignment.points, assignment.language, kept.has_known
        )
        self.last = json.decode(kept.fact(LAST_RUN) or "{}", type=LastRun)
        self._known = dict(zip(self.last.overrides, self.last.occasions, strict=False))
        self._by_student = defaultdict[str, list[Override]](list)
        for row in self.rows:
            self._by_student[row.student].append(row.override)
        self._check_signs()

    def overrides_of(self, student: str) -> list[Override]:
        return self._by_student[EVERYONE] + self._by_student.get(student, [])

    def conclude(self) -> list[str]:
        """Once everyone is graded: a line on each thing that had no effect, or a surprising one."""
        notes = [*self.unused, *self._without_effect(), *self._surprising()]
        overrides = [(row.student, row.override) for row in self.rows]
        now = LastRun(overrides, list(map(self._occasion, self.rows)))
        self.kept.note(LAST_RUN, json.encode(now).decode())
        return notes

    def _check_signs(self) -> None:
        """Refuse a row that a spreadsheet has turned from +2 into 2, or from -20% into -0.2."""
        saved_as = {
            (student, old.problem, old.amount / 100 if old.how == "percent" else old.amount): old
            for student, old in self.last.overrides
            if old.how in ("add", "percent")
            and not any(_same_change(old, new) for new in self._by_student.get(student, ()))
        }
        for where, student, text, new in self.rows:
            if (old := saved_as.get((student, new.problem, new.amount))) and read_number(text):
                unit = "%" if old.how == "percent" else ""
                was = f"{'plus' if old.amount > 0 else 'minus'} {abs(old.amount):g}{unit}"
                meant = f"set {text}" if new.sets else f"minus {text.lstrip('-')}"
                raise KitError(
                    f"{where}: {text} was {old.amount:+g}{unit} in the last run, and spreadsheets "
                    f"make that change unasked. Write '{was}', or '{meant}' if you mean it."
                )

    def _without_effect(self) -> Iterator[str]:
        ids = {student.id.lower() for student in self.students}
        for id in self.assignment.deadline.extensions:
            if id.lower() not in ids:
                yield f"The extension of {id}: no student has that id."
        for where, student, _, override in self.rows:
            those = [s.id for s in self.students] if student == EVERYONE else [student]
            if not any(override.problem in self.kept[id].overridden for id in those):
                yield f"{where}: there is no such mark to change."

    def _surprising(self) -> Iterator[str]:
        for row in (row for row in self.rows if row.override.how == "set"):
            if (row.student, row.override) in self._known:
                yield from self._overtaken(row)
            elif most := _with_total(self.assignment.points).get(row.override.problem):
                yield from self._perhaps_a_bonus(row, most)

    def _overtaken(self, row: OverrideRow) -> Iterator[str]:
        """A row stands through every regrade, so its writer has to hear of what has changed."""
        then, advice = self._occasion(row), "Change the score, or else its comment."
        was, now = then.maximum, self._maximum(row)
        if was and now and figure(was) != figure(now):
            yield (
                f"{row.where}: {row.text} was written when the maximum was {figure(was)}, and "
                f"now counts out of {figure(now)}. {advice}"
            )
        if new := [path for path, copy in self._links(row).items() if copy not in then.copies]:
            yield (
                f"{row.where}: {row.text} was written before {row.student} handed in "
                f"{some_of(new)}, and still counts. {advice}"
            )

    def _occasion(self, row: OverrideRow) -> Occasion:
        known = self._known.get((row.student, row.override))
        return known or Occasion(self._maximum(row), list(self._links(row).values()))

    def _links(self, row: OverrideRow) -> dict[str, str]:
        return {} if row.student == EVERYONE else self.kept[row.student].links

    def _maximum(self, row: OverrideRow) -> float | None:
        """What the row's total, problem, answer or function is now worth, if there is one."""
        points, name = self.assignment.points, row.override.problem
        if name in (TOTAL, *points) or row.student == EVERYONE:
            return _with_total(points).get(name)
        parts = dict(zip(points, self.kept[row.student].parts, strict=True))
        return next((mark.max for _, _, mark in marks_called(name, parts)), None)

    def _perhaps_a_bonus(self, row: OverrideRow, most: float) -> Iterator[str]:
        """A +2 that was typed into a spreadsheet comes as 2 from the start."""
        earned, who = most, "everyone"
        if row.student != EVERYONE:
            parts = zip(self.assignment.points, self.kept[row.student].parts, strict=True)
            reports = [part.report for p, part in parts if row.override.problem in (p, TOTAL)]
            earned = sum(report.score for report in reports if report)
            who = f"{row.student}, who earned {figure(earned)},"
        if 0 < 2 * row.override.amount < earned and read_number(row.text):
            yield f"{row.where} sets {who} to {row.text}. To add that, write 'plus {row.text}'."


def _same_change(one: Override, other: Override) -> bool:
    return (one.problem, one.how, one.amount) == (other.problem, other.how, other.amount)


def _with_total(points: dict[str, float]) -> dict[str, float]:
    return {TOTAL: sum(points.values()), **points}
