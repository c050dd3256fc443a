"""One student's answers and functions, each with all that the desk knows of it."""

from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.course.grading.outcome import Part
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.scans.reading.ink import BoxReading
from backprop_kit.grader.text.blocks import Block, Question, is_given
from backprop_kit.grader.text.translation import Inline
from backprop_kit.grader.web.review.desk import Desk


class DeskAnswer(NamedTuple):
    name: str  # in the variant
    mark_name: str  # always after its problem, as in p1_J
    most: float
    question: Question | None  # None for a function
    mark: Mark | None  # None if nothing came for its problem
    reading: BoxReading | None  # None unless it was scanned
    doubt: str  # the sort of doubt that is on it, if any

    @property
    def form(self) -> str:
        return self.question.form if self.question else "code"

    @property
    def takes_points(self) -> bool:
        """Whether a marker judges it, rather than saying what is written."""
        return self.form in ("formula", "open")

    @property
    def options(self) -> list[str]:
        return [key for key, _ in self.question.choices] if self.question else []

    @property
    def text(self) -> str:
        if self.reading:
            return self.reading.read
        return self.mark.written if self.mark else ""


class DeskProblem(Struct, frozen=True, dict=True):
    label: str
    title: Inline
    most: float
    part: Part
    exercise: Exercise | None  # None for code
    answers: list[DeskAnswer]

    @cached_property
    def key(self) -> dict[str, str]:
        return self.exercise.solve() if self.exercise else {}

    @property
    def givens(self) -> list[Block]:
        """The sheet without its boxes, which the desk sets in its own way."""
        blocks = self.exercise.sheet() if self.exercise else []
        return list(filter(is_given, blocks))


def problems_of(desk: Desk, student: str) -> list[DeskProblem]:
    assignment, outcome = desk.assignment, desk.outcome(student)
    variant = desk.variant(student)
    exercises = iter(parts_of(variant).items())
    readings = {reading.name: reading for reading in outcome.readings}
    sorts = {n: doubt.sort for doubt in outcome.doubts if doubt.problem for n in doubt.names}
    problems = []
    for (label, most), title, part in zip(
        assignment.points.items(), assignment.titles(variant), outcome.parts, strict=True
    ):
        prefix, exercise = next(exercises, (f"{label}_", None))
        marks = {mark.name: mark for mark in part.report.marks} if part.report else {}
        questions = {q.name: q for q in exercise.questions} if exercise else {}
        worths = exercise.worths() if exercise and not marks else {n: marks[n].max for n in marks}
        answers = [
            DeskAnswer(
                prefix + name,
                f"{label}_{name}",
                round(worths[name], 2),
                questions.get(name),
                marks.get(name),
                readings.get(prefix + name),
                sorts.get(prefix + name, ""),
            )
            for name in questions or marks  # in the order of the sheet
            if name in worths
        ]
        problems.append(DeskProblem(label, title, most, part, exercise, answers))
    return problems
