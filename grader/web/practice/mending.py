"""After a step is mended: which of the later answers still rest on its old value."""

from collections.abc import Collection, Mapping, Sequence

from backprop_kit.grader.core.report import Report
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.web.practice.calculator import worked_out

Change = tuple[str, str]  # a step, and the answer that it had before


def outdated(
    exercise: Exercise, answers: Mapping[str, str], report: Report, changes: Sequence[Change]
) -> dict[str, str]:
    """For each wrong answer that was right until another step was changed, that other step.

    The changes are undone one by one, from the latest back.
    """
    suspects = {mark.name for mark in report.marks if mark.verdict == "wrong"}
    found: dict[str, str] = {}
    answers = dict(answers)
    for step, before in reversed(changes):
        suspects.discard(step)
        answers |= worked_out(exercise, {step: before})
        if not any(_may_use(exercise, name, step, answers) for name in suspects):
            continue
        held = {mark.name for mark in exercise.mark(answers).marks if mark.full} & suspects
        found |= dict.fromkeys(held, step)
        suspects -= held
    return found


def _may_use(exercise: Exercise, name: str, step: str, written: Collection[str]) -> bool:
    """A look at the graph spares most of the marking."""
    if not isinstance(exercise, Traced) or name not in exercise.graph.steps:
        return True
    graph = exercise.graph
    return any(step in graph.steps[own].parents for own in graph.behind([name], written))
