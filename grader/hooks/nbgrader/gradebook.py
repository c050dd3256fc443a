"""One assignment's records in nbgrader's gradebook. What the instructor entered is kept."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import selectinload

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.deadline import Deadline
from backprop_kit.grader.files.notebooks import CellJson
from backprop_kit.grader.hooks.nbgrader.source import MARKED, cell

NO_RESPONSE = "No response."  # nbgrader's own words


class GradebookRecord(NamedTuple):
    student: str
    timestamp: datetime | None
    scores: Mapping[str, float | None]  # by cell; None leaves a cell to the instructor
    unanswered: set[str]
    flagged: bool
    late_percent: float | None = None  # where the instructor has said how late the work was
    regraded: bool = False  # by `nbgrader autograde`, which has already entered the timestamp


class Entry(NamedTuple):
    """A record, with the row that the gradebook has had for that student's notebook."""

    record: GradebookRecord
    row: Any

    @property
    def timestamp(self) -> datetime | None:
        return self.record.timestamp or self.row.timestamp

    @property
    def is_new(self) -> bool:
        return self.record.regraded or self.timestamp != self.row.timestamp


class Book:
    def __init__(self, folders: Any, config: Any, assignment: str) -> None:
        self._config = config
        with _plain_errors(folders.db_url):
            self._book = api.Gradebook(folders.db_url, folders.course_id)
            self._db = self._book.db()
            self._db.expire_on_commit = False
            try:
                self._assignment = self._book.find_assignment(assignment)
            except api.MissingEntry:
                self.close()
                raise KitError(
                    f"{assignment} is not in the gradebook: run `nbgrader generate_assignment "
                    f"{assignment}` in {folders.root} first."
                ) from None
            self.notebooks = {notebook.name: notebook for notebook in self._assignment.notebooks}
            self.marked = [
                name
                for name, notebook in self.notebooks.items()
                if any(each.name.startswith(MARKED) for each in notebook.grade_cells)
            ]

    def close(self) -> None:
        self._book.close()

    def students(self) -> dict[str, str]:
        """Everyone's name, by id."""
        rows = self._db.query(api.Student.id, api.Student.first_name, api.Student.last_name)
        return {id: " ".join(filter(None, names)) for id, *names in rows}

    def awaiting_a_grade(self) -> list[str]:
        """The students for whom formgrader shows that a manual grade is needed."""
        submitted = api.SubmittedAssignment
        rows = self._db.query(submitted.student_id).filter(
            submitted.assignment_id == self._assignment.id, submitted.needs_manual_grade
        )
        return sorted(id for (id,) in rows)

    def edition(self) -> list[tuple[str, str, str]]:
        """Changes whenever `generate_assignment` records other cells or points."""
        notebooks = self._assignment.notebooks
        return sorted((n.name, c.name, c.checksum) for n in notebooks for c in n.source_cells)

    def due_dates(self) -> dict[str, tuple[datetime | None, timedelta | None]]:
        """The assignment's due date, with any student's extension."""
        submitted, due = api.SubmittedAssignment, self._assignment.duedate
        rows = self._db.query(submitted.student_id, submitted.extension).filter(
            submitted.assignment_id == self._assignment.id
        )
        return defaultdict(lambda: (due, None), {id: (due, extension) for id, extension in rows})

    def kernelspec(self, notebook: str) -> dict[str, Any]:
        return dict(json.loads(self.notebooks[notebook].kernelspec or "{}"))

    def master(self, name: str) -> dict[str, CellJson]:
        """The graded and locked cells as `generate_assignment` recorded them, hidden tests too."""
        notebook = self.notebooks[name]
        graded = {each.name: each.max_score for each in notebook.grade_cells}
        tasks = {each.name: each.max_score for each in notebook.task_cells}
        solutions, points = {each.name for each in notebook.solution_cells}, graded | tasks
        return {
            each.name: cell(
                each.cell_type,
                each.source,
                each.name,
                grade=each.name in graded,
                solution=each.name in solutions,
                task=each.name in tasks,
                locked=each.locked,
                checksum=each.checksum,
                **({"points": points[each.name]} if each.name in points else {}),
            )
            for each in notebook.source_cells
        }

    def record(self, name: str, records: Sequence[GradebookRecord], deadline: Deadline) -> set[str]:
        """Enter them all in one transaction, and give the students whose marks have changed.

        It works on plain rows, since nbgrader's objects would take half as long as the marking.
        """
        notebook, students = self.notebooks[name], [record.student for record in records]
        cells = {each.id: each.name for each in notebook.grade_cells + notebook.solution_cells}
        with _plain_errors(self._book.engine.url):
            self._add_submissions(students)
            handed = self._handed_in(name, students)
            entries = {handed[r.student].id: Entry(r, handed[r.student]) for r in records}
            rescored = self._enter_cells(entries, cells)
            changed = {entries[id].record.student for id in rescored}
            notebooks, submissions = [], []
            for id, entry in entries.items():
                penalty = self._penalty(entry, deadline)
                if penalty != entry.row.late_submission_penalty:
                    changed.add(entry.record.student)
                flagged = bool(entry.row.flagged or entry.record.flagged)
                notebooks.append({"id": id, "late_submission_penalty": penalty, "flagged": flagged})
                submissions.append({"id": entry.row.assignment_id, "timestamp": entry.timestamp})
            self._db.bulk_update_mappings(api.SubmittedNotebook, notebooks)
            self._db.bulk_update_mappings(api.SubmittedAssignment, submissions)
            self._db.commit()
        return changed

    def score_all(self, name: str, student: str, score: float | None) -> None:
        """For a notebook that was not handed in, 0. For one that could not be graded, None."""
        with _plain_errors(self._book.engine.url):
            own = self._notebook_of(name, student)
            for grade in own.grades:
                grade.auto_score, grade.needs_manual_grade = score, score is None
            own.late_submission_penalty = None
            own.flagged = own.flagged or score is None
            self._db.commit()

    def standing(
        self, name: str, student: str
    ) -> tuple[dict[str, dict[str, Any]], dict[str, float]]:
        """What nbgrader's feedback page takes from the gradebook: for each cell, and in all."""
        notebook, master = self.notebooks[name], self.master(name)
        graded = notebook.grade_cells + notebook.solution_cells + notebook.task_cells
        names = {each.id: each.name for each in graded}
        own = self._notebook_of(name, student)
        cells: dict[str, dict[str, Any]] = {name: {} for name in names.values()}
        for grade in own.grades:
            points = master[names[grade.cell_id]]["metadata"]["nbgrader"]["points"]
            cells[names[grade.cell_id]] |= {"score": grade.score, "points": points}
        for comment in own.comments:
            cells[names[comment.cell_id]]["comment"] = comment.comment
        score, most = (sum(c.get(key, 0) for c in cells.values()) for key in ("score", "points"))
        penalty = own.late_submission_penalty or 0
        return cells, {"score": score - penalty, "max_score": most, "late_penalty": penalty}

    def _notebook_of(self, name: str, student: str) -> Any:
        own = api.SubmittedNotebook
        query = self._db.query(own).filter_by(id=self._handed_in(name, [student])[student].id)
        parts = selectinload(own.grades), selectinload(own.comments)
        return query.options(*parts).populate_existing().one()

    def _add_submissions(self, students: list[str]) -> None:
        """What Gradebook.add_submission makes, for those who have none, without its commits."""
        submitted, rows = api.SubmittedAssignment, defaultdict[Any, list[dict[str, str]]](list)

        def add(table: Any, **values: str) -> str:
            rows[table].append({"id": api.new_uuid(), **values})
            return rows[table][-1]["id"]

        known = self._db.query(api.Student.id).filter(api.Student.id.in_(students))
        for student in set(students).difference(id for (id,) in known):
            add(api.Student, id=student)
        have = self._db.query(submitted.student_id).filter(
            submitted.assignment_id == self._assignment.id, submitted.student_id.in_(students)
        )
        for student in sorted(set(students).difference(id for (id,) in have)):
            submission = add(submitted, assignment_id=self._assignment.id, student_id=student)
            for each in self._assignment.notebooks:
                own = add(api.SubmittedNotebook, assignment_id=submission, notebook_id=each.id)
                for graded in each.grade_cells + each.task_cells:
                    add(api.Grade, notebook_id=own, cell_id=graded.id)
                for answer in each.solution_cells + each.task_cells:
                    add(api.Comment, notebook_id=own, cell_id=answer.id)
        for table, values in rows.items():
            self._db.execute(table.__table__.insert(), values)

    def _handed_in(self, name: str, students: list[str]) -> dict[str, Any]:
        """By student, the row of their notebook, joined to that of their submission."""
        submitted, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        rows = self._db.query(
            notebook.__table__, submitted.student_id, submitted.timestamp, submitted.extension
        ).filter(
            notebook.assignment_id == submitted.id,
            notebook.notebook_id == self.notebooks[name].id,
            submitted.student_id.in_(students),
        )
        return {row.student_id: row for row in rows}

    def _enter_cells(self, entries: Mapping[str, Entry], cells: Mapping[str, str]) -> set[str]:
        """Enter the scores and comments, and give the notebooks in which a score has changed."""
        grades, comments, rescored = [], [], set()
        for row in self._db.query(api.Grade.__table__).filter(api.Grade.notebook_id.in_(entries)):
            entry = entries[row.notebook_id]
            if (name := cells.get(row.cell_id, "")) not in entry.record.scores:
                continue
            score = entry.record.scores[name]
            if score != row.auto_score:
                rescored.add(row.notebook_id)
            if row.manual_score is None:
                waits = score is None
            else:  # the instructor's score stands, but may be for an earlier attempt
                waits = row.needs_manual_grade or entry.is_new or score != row.auto_score
            grades.append({"id": row.id, "auto_score": score, "needs_manual_grade": waits})
        table = api.Comment.__table__
        for row in self._db.query(table).filter(table.c.notebook_id.in_(entries)):
            is_unanswered = cells.get(row.cell_id) in entries[row.notebook_id].record.unanswered
            if (comment := NO_RESPONSE if is_unanswered else None) != row.auto_comment:
                comments.append({"id": row.id, "auto_comment": comment})
        self._db.bulk_update_mappings(api.Grade, grades)
        self._db.bulk_update_mappings(api.Comment, comments)
        return rescored

    @cached_property
    def _late_plugin(self) -> Any:
        step = AssignLatePenalties(config=self._config)
        step.init_plugin()
        return step.plugin_inst

    def _penalty(self, entry: Entry, deadline: Deadline) -> float | None:
        """The first that applies of an override, the course's plugin and the late rule."""
        late, percent = self._lateness(entry, deadline), entry.record.late_percent
        if percent is None and late <= timedelta():
            return None
        score: float = (
            self._db.query(api.SubmittedNotebook.score).filter_by(id=entry.row.id).scalar()
        )
        if percent is None:
            own = self._late_plugin.late_submission_penalty(
                entry.record.student, score, late.total_seconds()
            )
            if own is not None:
                return float(min(max(own, 0), score))
            percent = deadline.late.cost(late) if deadline.late else 0
        return round(score * percent / 100, 6) or None

    def _lateness(self, entry: Entry, deadline: Deadline) -> timedelta:
        """From the gradebook's due date or else the assignment's, and the longer extension."""
        due: datetime | None = self._assignment.duedate or parse_utc(deadline.due)
        extension = deadline.extension(entry.record.student)
        if not due or not entry.timestamp or extension is None:
            return timedelta()
        return entry.timestamp - due - max(extension, entry.row.extension or timedelta())


@contextmanager
def _plain_errors(url: object) -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        raise KitError(f"{url}: {str(error).splitlines()[0]}") from None
