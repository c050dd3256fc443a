"""`open`: a question that is answered in the student's own words, and marked by a person."""

from collections.abc import Collection, Mapping
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.text.blocks import Block, Boxes, Heading, Markdown, Paragraph, Question
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.answers import Answers
from backprop_kit.grader.trace.reading.open_answers import OPEN_NAME

BY_A_PERSON = "an open answer waits for a person to mark it"


class Open(Exercise, frozen=True, kw_only=True):
    kind = "open"
    name = say("Open question")
    about = say("A question of your own, which a person marks.")
    skills = {"open": name}

    text: Annotated[str, Meta(min_length=1)]
    answer: str = ""  # a model answer, for the key and the solution
    lines: Annotated[int, Meta(ge=1, le=25)] = 8  # of room

    def sheet(self) -> list[Block]:
        box = Question(OPEN_NAME, say("Your answer"), "open", topic="open", lines=self.lines)
        return [Markdown(self.text, self.images), Boxes([box])]

    def solution(self) -> list[Block]:
        if not self.answer:
            return [Paragraph(say("This question has no model answer."))]
        return [Heading(say("A model answer")), Markdown(self.answer, self.images)]

    def solve(self) -> dict[str, str]:
        return {OPEN_NAME: self.answer.strip()}

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        return [Mark(name, "open", written=text) for name, text in written.items()]

    def asked(self, given: Collection[str]) -> list[str]:
        return [OPEN_NAME]

    def mark(self, answers: Answers) -> Report:
        return awaiting_a_person(super().mark(answers), [OPEN_NAME])

    def marking_scheme(self) -> Inline:
        return say("A person marks this answer. Points: {points}.", points=self.points or 1)


def awaiting_a_person(report: Report, names: Collection[str]) -> Report:
    """An empty box waits too: a sketch or a derivation may have been handed in another way."""
    marks = (replace(m, doubt=BY_A_PERSON) if m.name in names else m for m in report.marks)
    return Report.of(marks, report.notes)
