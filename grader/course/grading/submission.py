"""Marking one student's files. Where it is unclear what to mark, nothing is marked."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Self

from msgspec import Struct

from backprop_kit.grader.course.assignment import Assignment, derived, parts_of
from backprop_kit.grader.course.collecting.choosing import Choice, by_hand, in_code
from backprop_kit.grader.course.collecting.unread import with_unread_files
from backprop_kit.grader.course.collecting.work import Work, read_work
from backprop_kit.grader.course.grading.outcome import Fate, Part
from backprop_kit.grader.course.grading.similarity import definitions
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.files.archives import Upload, unzipped
from backprop_kit.grader.trace.answers import plain_name

ANOTHER = "another attempt counts"


class Marking(Struct, frozen=True):
    parts: list[Part]  # one for each problem, with the marks under their names on the sheet
    notes: tuple[str, ...]  # remarks on the answer file as a whole
    files: list[Fate]


class SubmissionMarker:
    """Marks any number of students for one assignment. Close it, or use it in a `with`."""

    def __init__(
        self, assignment: Assignment, secret: str, trusted: bool = False, lines: bool = False
    ) -> None:
        self.assignment, self.lines = assignment, lines
        with ExitStack() as stack:
            self._checkers = [
                stack.enter_context(
                    problem.program.checking(
                        derived(secret, "probes"), assignment.locale, trusted, problem.points
                    )
                )
                for problem in assignment.code
            ]
            self.close = stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def mark(self, variant: Exercise | None, uploads: list[Upload], student: str = "") -> Marking:
        names = set(map(plain_name, variant.names())) if variant else set()
        language = self.assignment.language
        works = [read_work(file, names, language, variant) for file in unzipped(uploads)]
        hand = list(by_hand(variant, works, student)) if variant else []
        code = [
            in_code(partial(check, lines=self.lines), _defined_as(code.functions), works)
            for code, check in self._checkers
        ]
        choices = with_unread_files(hand, code, works)
        hand, code = choices[: len(hand)], choices[len(hand) :]
        prefixes = zip(hand, parts_of(variant), strict=True)
        parts = [_hand_part(choice, variant, prefix) for choice, prefix in prefixes]
        parts += map(_code_part, code)
        reports = [c.report for c in hand if c.report] if isinstance(variant, Paper) else []
        notes = tuple(dict.fromkeys(note for report in reports for note in report.notes))
        return Marking(parts, notes, _fates(works, choices))


def _defined_as(functions: Sequence[str]) -> list[str]:
    """The names that follow `def` in a file, which for a method lack its class."""
    return [name.rpartition(".")[2] for name in functions]


def _hand_part(choice: Choice, variant: Exercise | None, prefix: str) -> Part:
    if choice.report and isinstance(variant, Paper):
        return Part(variant.part_of(choice.report, prefix))
    return Part(choice.report, doubt=choice.doubt)


def _code_part(choice: Choice) -> Part:
    if not choice.counted:
        return Part(doubt=choice.doubt)
    found, excerpt = definitions("\n".join(work.text for work in choice.counted))
    return Part(choice.report, definitions=found, excerpt=excerpt)


def _fates(works: list[Work], choices: Sequence[Choice]) -> list[Fate]:
    doubts = (choice.report.doubt if choice.report else choice.doubt for choice in choices)
    if doubt := "; ".join(dict.fromkeys(filter(None, doubts))):
        return [Fate(work.upload.path, "needs-review", doubt) for work in works]
    counted = {work for choice in choices for work in choice.counted}
    rivals = {work for choice in choices for work in choice.rivals}
    return [
        Fate(work.upload.path, "graded")
        if work in counted
        else Fate(work.upload.path, "set-aside", ANOTHER if work in rivals else work.why_unused)
        for work in works
    ]
