"""For graders that take one student at a time: answers that fit a classmate's variant."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec.structs import replace

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.grading.flags import Comparison, lenders
from backprop_kit.grader.course.grading.outcome import Outcome, Part
from backprop_kit.grader.course.grading.similarity import answer_prints
from backprop_kit.grader.course.grading.student import StudentGrader, StudentJob
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of


class Classmates:
    """Their variants are read only once somebody has enough wrong answers to be compared."""

    def __init__(
        self,
        assignment: Assignment,
        students: Sequence[str],
        variant_of: Callable[[str], Exercise | None],
    ) -> None:
        self._by_hand = replace(assignment, code=[])
        self._students, self._variant_of = students, variant_of
        self._with_key = cache(self._key_of)

    def grade(self, grader: StudentGrader, job: StudentJob) -> Outcome:
        """As `grade` does for a class: a problem whose answers fit another variant is in doubt."""
        outcome = grader(job).outcome
        if self._by_hand.varies and (borrowed := self._lenders(outcome)):
            outcome = grader(replace(job, borrowed=borrowed)).outcome
        return outcome

    def _lenders(self, outcome: Outcome) -> dict[str, str]:
        own = replace(outcome, parts=outcome.parts[: len(self._by_hand.hand)])
        comparison = Comparison(self._by_hand)
        comparison.see(own)
        flags = comparison.flags(
            self._students,
            lambda student: own if student == own.student else self._with_key(student),
            self._variant_of,
        )
        return lenders(flags).get(own.student, {})

    def _key_of(self, student: str) -> Outcome:
        problems = parts_of(self._variant_of(student)).values()
        parts = [Part(key_prints=answer_prints(problem.solve())) for problem in problems]
        return Outcome(student, "missing", None, parts)
