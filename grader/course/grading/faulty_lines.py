"""The second pass of grading, which adds faulty lines to feedback whose marks are written."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from backprop_kit.grader.course.grading.outcome import Outcome, Part
from backprop_kit.grader.course.grading.student import Graded, StudentGrader, StudentJob, Terms

MOST_ALIKE = 50  # submissions that a worker is given at once


class LineSearcher:
    """A worker's tool. It remembers what it has found, so like work is given to it together."""

    def __init__(self, terms: Terms) -> None:
        self._grade = StudentGrader(terms, lines=True)
        self.close = self._grade.close

    def __call__(self, jobs: list[StudentJob]) -> list[Graded]:
        return list(map(self._grade, jobs))


def awaiting_search(outcomes: Iterable[Outcome], first_in_code: int) -> list[list[str]]:
    """The students whose code has lost marks and is not yet searched, grouped by its likeness."""
    alike: dict[object, list[str]] = defaultdict(list)
    for outcome in outcomes:
        parts = [part for part in outcome.parts[first_in_code:] if _may_have_lines(part)]
        if parts and not outcome.searched:
            alike[tuple(map(_unsettled, parts))].append(outcome.student)
    return [
        ids[n : n + MOST_ALIKE] for ids in alike.values() for n in range(0, len(ids), MOST_ALIKE)
    ]


def _may_have_lines(part: Part) -> bool:
    return bool(part.report and any(mark.may_have_lines for mark in part.report.marks))


def _unsettled(part: Part) -> frozenset[object]:
    settled = {mark.name for mark in part.report.marks if mark.full} if part.report else ()
    return frozenset(each for each in part.definitions if each.name not in settled)


def without_lines(outcome: Outcome) -> Outcome:
    """As it was before the search."""
    parts = [
        replace(part, report=part.report.without_lines()) if part.report else part
        for part in outcome.parts
    ]
    return replace(outcome, parts=parts, searched=False)
