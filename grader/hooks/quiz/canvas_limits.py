"""Keeping within the lengths that Canvas takes, by showing less."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.hooks.quiz.html import QuizText
from backprop_kit.grader.text.blocks import Block, Formulas, Paragraph
from backprop_kit.grader.text.translation import Inline, Locale, say

LONGEST_QUESTION, LONGEST_COMMENT = 16_384, 5_120  # characters of HTML
_ROOM = 0.9  # Canvas measures after it has rewritten the HTML and the pictures' addresses
FOLDER = "%24IMS-CC-FILEBASE%24/images"

T = TypeVar("T")


def fits(blocks: Sequence[Block], locale: Locale, longest: int) -> bool:
    return len(QuizText(locale, FOLDER).blocks(blocks)) <= _ROOM * longest


def ever_fewer(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """All the items, then their last half, their last quarter, and so on down to none."""
    count = len(items)
    while count:
        yield items[-count:]
        count //= 2
    yield []


def steps_behind(exercise: Exercise, name: str) -> list[str]:
    """The steps that an answer rests on, ending with itself; none if it is no step."""
    if isinstance(exercise, Traced) and name in exercise.graph.steps:
        return list(exercise.graph.behind([name]))
    return []


def solution_that_fits(exercise: Exercise, name: str, answer: Inline) -> list[Block]:
    """The whole solution, or else the last steps that lead to this answer, or else the answer."""

    def versions() -> Iterator[list[Block]]:
        yield exercise.solution()
        if isinstance(exercise, Traced):
            worked = set(exercise.workings())
            steps = [step for step in steps_behind(exercise, name) if step in worked]
            for last in filter(None, ever_fewer(steps)):
                yield [Formulas([exercise.worked(step) for step in last])]
        if answer:
            yield [Paragraph(say("The right answer is: {answer}", answer=answer))]

    return next((v for v in versions() if fits(v, exercise.locale, LONGEST_COMMENT)), [])


def comment_that_fits(hint: Inline, locale: Locale) -> Inline:
    """An instructor's own explanation is cut short if it has to be."""
    while not fits([Paragraph(hint)], locale, LONGEST_COMMENT):
        text = locale.text(hint)
        hint = text[: len(text) * 3 // 4] + "…"
    return hint
