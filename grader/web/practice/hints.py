"""The help that a student can ask for at a step, ending with the answer."""

from collections.abc import Mapping
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula, Number
from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.text.blocks import TOGETHER, Block, Formulas, Paragraph, Question
from backprop_kit.grader.text.translation import Inline, Phrase, listed, say


class Hint(NamedTuple):
    offer: Phrase  # what its button says
    blocks: list[Block]
    spoken: Inline


def hints_for(
    exercise: Exercise, question: Question, answers: Mapping[str, str], marks: Mapping[str, Mark]
) -> list[Hint]:
    if question.form == "open":
        offer = say("Show a model answer")
        return [Hint(offer, exercise.solution(), offer)] if exercise.solve()[question.name] else []
    hints = exercise.hints(question.name, answers)
    offers = [say("Give me a hint"), *(say("Another hint") for _ in hints)]
    if question.form == "number" and len(hints) == 2 and isinstance(hints[0], Formula):
        offers = [say("Show the formula"), say("Put in my numbers")]
    shown = [
        Hint(offer, [Formulas([hint]) if isinstance(hint, Formula) else Paragraph(hint)], hint)
        for offer, hint in zip(offers, hints, strict=False)
    ]
    if question.topic == TOGETHER:  # the solution's heading and method have been the hint
        blocks, said = exercise.solution()[2:], say("One of many solutions")
        return [*shown, Hint(say("Show the answer"), blocks, said)]
    answer = _answer(exercise, question, marks)
    return [*shown, Hint(say("Show the answer"), [Paragraph(answer)], answer)]


def _answer(exercise: Exercise, question: Question, marks: Mapping[str, Mark]) -> Inline:
    text = exercise.solve()[question.name]
    answer = listed(question.options(text), " · ") or text
    reading = read_number(text) if question.form == "number" else None
    if reading and spell(*reading) == text:  # the class 010 is not the number 10
        answer = Number(*reading)
    said = say("The answer: {answer}", answer=answer)
    if not isinstance(exercise, Traced) or question.name not in exercise.graph.steps:
        return said
    behind = exercise.graph.behind([question.name])[:-1]
    if not any(name in marks and marks[name].verdict == "wrong" for name in behind):
        return said
    return (
        said,
        " — ",
        say("An earlier step of yours is wrong, so your numbers may lead elsewhere."),
    )
