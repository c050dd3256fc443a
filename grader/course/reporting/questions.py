"""What each box of a variant asks. Its name does not say: `q1` is another question for everyone."""

from typing import NamedTuple

from backprop_kit.grader.exercises.exercise import Exercise


class Asked(NamedTuple):
    skill: str = ""
    wording: str = ""  # of a question that stands alone, wherever it comes on the sheet


def questions_of(problem: Exercise) -> dict[str, Asked]:
    """By the names of the boxes."""
    return {q.name: Asked(q.topic, problem.locale.text(q.unnumbered)) for q in problem.questions}
