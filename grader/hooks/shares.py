"""A student's outcome as one score for each problem by hand and each function."""

from collections.abc import Mapping, Sequence
from math import isclose

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.grading.outcome import Outcome, Part

Shares = list[dict[str, float | None]]  # for each problem, by function


def functions_of(assignment: Assignment) -> list[dict[str, float]]:
    """Each problem's functions with their weights. A problem by hand has the one function ""."""
    functions: list[dict[str, float]] = [{"": 1} for _ in assignment.hand]
    for problem in assignment.code:
        with problem.program.opened() as code:
            functions.append(code.points)
    return functions


def shares(
    outcome: Outcome, points: Sequence[float], functions: Sequence[Mapping[str, float]]
) -> Shares:
    """The share of its points that each earns, from 0 to 1, or None where that is in doubt.

    It is before any late penalty. A total that the instructor changed is spread evenly, and a
    bonus is cut off at the maximum.
    """
    if outcome.score is not None:
        total = outcome.score + outcome.penalty
        fitting = (min(p.score or 0, most) for p, most in zip(outcome.parts, points, strict=True))
        if not isclose(total, sum(fitting), abs_tol=1e-5) or any(p.doubt for p in outcome.parts):
            return [dict.fromkeys(names, min(total / sum(points), 1)) for names in functions]
    return [_of(*each) for each in zip(outcome.parts, points, functions, strict=True)]


def doubt_to_show(outcome: Outcome, index: int) -> str:
    """Why a problem has no score, for a page that the student may see. It names no classmate."""
    if f"p{index + 1}" in outcome.borrowed:
        return "the answers fit another student's variant"
    return outcome.parts[index].doubt


def _of(part: Part, points: float, names: Mapping[str, float]) -> dict[str, float | None]:
    report = None if "" in names else part.report  # only code has a score for each of its marks
    if part.score is None:
        if report and report.doubt:  # the grader fell short on some functions; the rest stand
            return {m.name: None if m.doubt else m.score / m.max for m in report.marks}
        return dict.fromkeys(names, None if part.doubt else 0.0)
    share = min(part.score / points, 1)
    if report and isclose(share, report.score / report.max, abs_tol=1e-5):
        return {mark.name: mark.score / mark.max for mark in report.marks}
    return dict.fromkeys(names, share)
