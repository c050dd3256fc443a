"""The work that goes card by card: doubtful boxes, and the answers to one open question."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from backprop_kit.grader.course.decisions.records import Matter
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.web.review.answers import DeskAnswer, DeskProblem, problems_of
from backprop_kit.grader.web.review.crops import crops_of
from backprop_kit.grader.web.review.desk import Desk
from backprop_kit.grader.web.review.rendering import render, standing
from backprop_kit.grader.web.review.viewing import contents_of

QUEUED = {"box", "open"}  # the sorts of doubt that the queues settle


class Queue(NamedTuple):
    """The answers to one question of a problem; or with none, its boxes, or those of all problems.

    A question is known by its place, since its name may differ from one variant to the next.
    """

    problem: str = ""
    question: str = ""  # from 1

    @classmethod
    def of(cls, problem: DeskProblem, answer: DeskAnswer) -> Self:
        if not answer.takes_points:
            return cls(problem.label)
        return cls(problem.label, str(problem.answers.index(answer) + 1))

    @property
    def title(self) -> str:
        if self.question:
            return f"Answers to {self.problem}, question {self.question}"
        return f"Doubtful boxes of {self.problem}" if self.problem else "Doubtful boxes"

    def holds(self, problem: DeskProblem, answer: DeskAnswer) -> bool:
        own = self.of(problem, answer)
        return self in (own, own._replace(problem=""))


def waiting(desk: Desk, outcome: Outcome) -> Iterator[tuple[DeskProblem, DeskAnswer]]:
    """A student's answers that are in some queue. One on which markers clash is settled apart."""
    if QUEUED.isdisjoint(doubt.sort for doubt in outcome.doubts):
        return
    for problem in problems_of(desk, outcome.student):
        for answer in problem.answers:
            clashes = map(desk.journal.clashes, _matters(outcome.student, answer))
            if answer.doubt in QUEUED and not any(clashes):
                yield problem, answer


def contents(desk: Desk, queue: Queue, students: Iterable[str]) -> dict[str, object]:
    """What the queue's script needs of these students."""
    outcomes = list(map(desk.outcome, students))
    return {
        "cards": [card for outcome in outcomes for card in _cards(desk, queue, outcome)],
        "standings": {outcome.student: standing(desk, outcome) for outcome in outcomes},
    }


def verdicts(desk: Desk, student: str) -> dict[str, str]:
    answers = (answer for problem in problems_of(desk, student) for answer in problem.answers)
    return {
        a.name: " ".join([a.mark.verdict, *(f"({id})" for id in a.mark.mistakes)])
        for a in answers
        if a.mark
    }


def used_comments(desk: Desk, problem: str) -> list[tuple[str, str]]:
    """Each with the points that it last went with, in the order of first use."""
    taken = [
        (action.time, decision.comment, decision.value)
        for student in desk.journal.students()
        for matter in desk.journal.matters(student)
        if matter.name.startswith(f"{problem}_")
        for action, decision in desk.journal.history(matter)
        if decision.comment and decision.value
    ]
    return list({comment: points for _, comment, points in sorted(taken)}.items())


def _cards(desk: Desk, queue: Queue, outcome: Outcome) -> Iterator[dict[str, object]]:
    student = outcome.student
    own = [each for each in waiting(desk, outcome) if queue.holds(*each)]
    if not own:
        return
    crops = crops_of(desk, student)
    # An open answer may go on in a photo, or on a sheet of its own.
    uploads = desk.results.uploads(student) if queue.question else ()
    files = [file for upload in uploads if (file := contents_of(upload, desk.language)).pictures]
    for problem, answer in own:
        yield {
            "student": student,
            "name": answer.name,
            "mark": answer.mark_name,
            "form": answer.form,
            "options": answer.options,
            "most": answer.most,
            "read": "" if queue.question else answer.text,
            "seen": outcome.pieces,
            "known": [id for matter in _matters(student, answer) for id in desk.known(matter)],
            "html": render(
                desk,
                "card.html",
                student=student,
                problem=problem,
                answer=answer,
                crops=crops.get(answer.name, []),
                files=files,
            ),
        }


def _matters(student: str, answer: DeskAnswer) -> tuple[Matter, Matter]:
    return Matter("answer", student, answer.name), Matter("points", student, answer.mark_name)
