"""What each box of a variant asks. Its name does not say: `q1` is another question for everyone."""

from typing import NamedTuple

from backprop_kit.grader.exercises.exercise import Exercise


class Asked(NamedTuple):
    skill: str = ""
    wording: str = ""  # of a question that stands alone, wherever it comes on the sheet
    answer: str = ""  # its right option, since several may be worded "Which is true?"


def questions_of(problem: Exercise) -> dict[str, Asked]:
    """By the names of the boxes."""
    asked = {question.name: Asked(question.topic) for question in problem.questions}
    if worded := [question for question in problem.questions if question.unnumbered]:
        text = problem.locale.text
        for q in worded:
            right = (dict(q.choices)[key] for key in problem.right_options(q.name))
            answer = "; ".join(sorted(map(text, right)))
            asked[q.name] = Asked(q.topic, text(q.unnumbered), answer)
    return asked
