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
            notebooks = self._assignment.notebooks
            self.notebooks: list[str] = [notebook.name for notebook in notebooks]
            self.marked = {
                notebook.name: notebook
                for notebook in notebooks
                if any(each.name.startswith(MARKED) for each in notebook.grade_cells)
            }

    def close(self) -> None:
        self._book.close()

    def students(self) -> dict[str, str]:
        """Everyone's name, by id."""
        rows = self._db.query(api.Student.id, api.Student.first_name, api.Student.last_name)
        return {id: " ".join(filter(None, names)) for id, *names in rows}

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
        return dict(json.loads(self.marked[notebook].kernelspec or "{}"))

    def master(self, name: str) -> dict[str, CellJson]:
        """The graded and locked cells as `generate_assignment` recorded them, hidden tests too."""
        notebook = self.marked[name]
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
        """Enter them all in one transaction, and give the students whose marks have changed."""
        notebook, ids = self.marked[name], [record.student for record in records]
        cells = {each.id: each.name for each in notebook.grade_cells + notebook.solution_cells}
        with _plain_errors(self._book.engine.url):
            known = self._db.query(api.Student.id).filter(api.Student.id.in_(ids))
            self._db.add_all(api.Student(id=id) for id in set(ids) - {id for (id,) in known})
            submissions = self._submissions(ids)
            entered, changed = [], set()
            for record in records:
                submission = submissions.get(record.student) or self._new(record.student)
                resubmitted = record.timestamp not in (None, submission.timestamp)
                submission.timestamp = record.timestamp or submission.timestamp
                own = _notebook_of(submission, notebook)
                entered.append((record, submission, own, _marks(own)))
                _enter(own, record, cells, resubmitted or record.regraded)
            self._db.flush()
            for record, submission, own, before in entered:
                own.late_submission_penalty = self._penalty(record, submission, own, deadline)
                if _marks(own) != before:
                    changed.add(submission.student_id)
            self._db.commit()
        return changed

    def score_all(self, name: str, student: str, score: float | None) -> None:
        """For a notebook that was not handed in, 0. For one that could not be graded, None."""
        with _plain_errors(self._book.engine.url):
            [notebook] = (each for each in self._assignment.notebooks if each.name == name)
            own = _notebook_of(self._submissions([student])[student], notebook)
            for grade in own.grades:
                grade.auto_score, grade.needs_manual_grade = score, score is None
            own.late_submission_penalty = None
            own.flagged = own.flagged or score is None
            self._db.commit()

    def standing(
        self, name: str, student: str
    ) -> tuple[dict[str, dict[str, Any]], dict[str, float]]:
        """What nbgrader's feedback page takes from the gradebook: for each cell, and in all."""
        notebook, master = self.marked[name], self.master(name)
        graded = notebook.grade_cells + notebook.solution_cells + notebook.task_cells
        names = {each.id: each.name for each in graded}
        own = _notebook_of(self._submissions([student])[student], notebook)
        cells: dict[str, dict[str, Any]] = {name: {} for name in names.values()}
        for grade in own.grades:
            points = master[names[grade.cell_id]]["metadata"]["nbgrader"]["points"]
            cells[names[grade.cell_id]] |= {"score": grade.score, "points": points}
        for comment in own.comments:
            cells[names[comment.cell_id]]["comment"] = comment.comment
        score, most = (sum(c.get(key, 0) for c in cells.values()) for key in ("score", "points"))
        penalty = own.late_submission_penalty or 0
        return cells, {"score": score - penalty, "max_score": most, "late_penalty": penalty}

    def _submissions(self, students: list[str]) -> dict[str, Any]:
        submitted, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        parts = selectinload(notebook.grades), selectinload(notebook.comments)
        query = (
            self._db.query(submitted)
            .filter(submitted.assignment_id == self._assignment.id)
            .filter(submitted.student_id.in_(students))
            .options(selectinload(submitted.notebooks).options(*parts))
            .populate_existing()
        )
        return {submission.student_id: submission for submission in query}

    def _new(self, student: str) -> Any:
        """What Gradebook.add_submission makes, without its commit for each student."""
        notebooks = [
            api.SubmittedNotebook(
                notebook_id=each.id,
                grades=[api.Grade(cell_id=c.id) for c in each.grade_cells + each.task_cells],
                comments=[api.Comment(cell_id=c.id) for c in each.solution_cells + each.task_cells],
            )
            for each in self._assignment.notebooks
        ]
        submission = api.SubmittedAssignment(
            assignment_id=self._assignment.id, student_id=student, notebooks=notebooks
        )
        self._db.add(submission)
        return submission

    @cached_property
    def _late_plugin(self) -> Any:
        step = AssignLatePenalties(config=self._config)
        step.init_plugin()
        return step.plugin_inst

    def _penalty(
        self, record: GradebookRecord, submission: Any, notebook: Any, deadline: Deadline
    ) -> float | None:
        """The first that applies of an override, the course's plugin and the late rule."""
        late, percent = self._lateness(submission, deadline), record.late_percent
        if percent is None and late <= timedelta():
            return None
        self._db.expire(notebook, ["score"])
        score: float = notebook.score
        if percent is None:
            own = self._late_plugin.late_submission_penalty(
                record.student, score, late.total_seconds()
            )
            if own is not None:
                return float(min(max(own, 0), score))
            percent = deadline.late.cost(late) if deadline.late else 0
        return round(score * percent / 100, 6) or None

    def _lateness(self, submission: Any, deadline: Deadline) -> timedelta:
        """From the gradebook's due date or else the assignment's, and the longer extension."""
        due = self._assignment.duedate or parse_utc(deadline.due)
        extension = deadline.extension(submission.student_id)
        if not due or not submission.timestamp or extension is None:
            return timedelta()
        longer = max(filter(None, [extension, submission.extension]), default=timedelta())
        late: timedelta = submission.timestamp - due - longer
        return late


def _notebook_of(submission: Any, notebook: Any) -> Any:
    [own] = (each for each in submission.notebooks if each.notebook_id == notebook.id)
    return own


def _marks(notebook: Any) -> list[float | None]:
    return [notebook.late_submission_penalty, *(grade.auto_score for grade in notebook.grades)]


def _enter(notebook: Any, record: GradebookRecord, cells: Mapping[str, str], anew: bool) -> None:
    """If the work is graded `anew`, manual scores may be for an earlier attempt."""
    for grade in notebook.grades:
        if (name := cells.get(grade.cell_id, "")) not in record.scores:
            continue
        score = record.scores[name]
        if grade.manual_score is None:
            grade.needs_manual_grade = score is None
        elif (
            anew or score != grade.auto_score
        ):  # the instructor's score stands, but deserves a look
            grade.needs_manual_grade = True
        grade.auto_score = score
    for comment in notebook.comments:
        comment.auto_comment = (
            NO_RESPONSE if cells.get(comment.cell_id) in record.unanswered else None
        )
    notebook.flagged = bool(notebook.flagged or record.flagged)


@contextmanager
def _plain_errors(url: object) -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        raise KitError(f"{url}: {str(error).splitlines()[0]}") from None
