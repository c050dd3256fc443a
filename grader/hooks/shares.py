"""A student's outcome as one score for each problem by hand and each function."""

from collections.abc import Mapping, Sequence
from math import isclose

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.grading.outcome import Outcome, Part


def functions_of(assignment: Assignment) -> list[dict[str, float]]:
    """Each problem's functions with their weights. A problem by hand has the one function ""."""
    functions: list[dict[str, float]] = [{"": 1} for _ in assignment.hand]
    for problem in assignment.code:
        with problem.program.opened() as code:
            functions.append(code.points)
    return functions


def shares(
    outcome: Outcome, points: Sequence[float], functions: Sequence[Mapping[str, float]]
) -> list[dict[str, float | None]]:
    """The share of its points that each earns, from 0 to 1, or None where that is in doubt.

    A score that the instructor set is spread evenly.
    """
    total = sum(part.score or 0 for part in outcome.parts)
    if outcome.score is not None and not isclose(outcome.score, total, abs_tol=1e-5):
        return [dict.fromkeys(names, min(outcome.score / sum(points), 1)) for names in functions]
    return [_of(*each) for each in zip(outcome.parts, points, functions, strict=True)]


def _of(part: Part, points: float, names: Mapping[str, float]) -> dict[str, float | None]:
    if part.score is None:
        return dict.fromkeys(names, None if part.doubt else 0.0)
    report, share = part.report, min(part.score / points, 1)
    if report and "" not in names and isclose(share, report.score / report.max, abs_tol=1e-5):
        return {mark.name: mark.score / mark.max for mark in report.marks}
    return dict.fromkeys(names, share)
