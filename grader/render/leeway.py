"""How far an honest answer can be from the true one, for a marker who has only the key."""

from backprop_kit.grader.core.habits import other_results
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.find_the_mistake import FindTheMistake
from backprop_kit.grader.exercises.traced import Traced

_NOISE = 1e-13


def leeways(exercise: Exercise) -> dict[str, float]:
    """For each answer, its allowance, stretched for those who round or cut every single term."""
    found = {question.name: exercise.allowance(question.name) for question in exercise.questions}
    trace = exercise.trace if isinstance(exercise, FindTheMistake) else exercise
    if isinstance(trace, Traced) and trace.digits:
        drifts = _drifts(trace, trace.digits)
        found = {n: max(found[n], drifts.get(step_behind(exercise, n), 0)) for n in found}
    return found


def step_behind(exercise: Exercise, name: str) -> str:
    is_mended = isinstance(exercise, FindTheMistake) and name == "value"
    return exercise.solve()["step"] if is_mended else name


def _drifts(trace: Traced, digits: int) -> dict[str, float]:
    rounded, cut = dict(trace.truth), dict(trace.truth)
    for name, step in trace.graph.steps.items():
        if not step.discrete:
            rounded[name] = next(other_results([step], rounded, digits, False), rounded[name])
            ways = list(other_results([step], cut, digits, False)) or [cut[name]]
            cut[name] = ways[len(ways) // 2]  # the ways that round come first
    gaps = {n: max(abs(rounded[n] - true), abs(cut[n] - true)) for n, true in trace.truth.items()}
    return {name: float(gap) for name, gap in gaps.items() if gap > _NOISE}
