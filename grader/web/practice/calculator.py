"""The calculator in a number's box. Only practice has it: graded answers are never worked out."""

import math
import re
from collections.abc import Mapping

from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import DIGITS_SHOWN
from backprop_kit.grader.text.formula_reader import Unreadable, read_formula, value_at

SPARE_DIGITS = 2  # beyond those that the sheet asks for
LARGEST = 1e15
_TIMES = re.compile(r"(?<=[\d)])\s*[xXхχ](?=\s*[-−\d.,(])")  # a letter, as in 0.35x0.1


def calculate(text: str, digits: int) -> str | None:
    """The number that a calculation such as 0.35*0.1 + 0.9*0.8 gives, or None."""
    try:
        value = value_at(read_formula(_TIMES.sub("*", text.rstrip("= ")), {}), {})
    except Unreadable:
        return None
    return None if math.isnan(value) or abs(value) > LARGEST else spell(round(value, digits))


def worked_out(exercise: Exercise, answers: Mapping[str, str]) -> dict[str, str]:
    """The answers with each calculation as its result. What the marker can read stays as typed."""
    digits = (exercise.digits or DIGITS_SHOWN) + SPARE_DIGITS
    numbers = {question.name for question in exercise.questions if question.form == "number"}
    results = {
        name: result
        for name, text in answers.items()
        if name in numbers and not read_number(text) and (result := calculate(text, digits))
    }
    # A class such as 1 -1 +1 is no number, and yet no calculation either.
    marks = exercise.mark(answers).marks if results else ()
    unread = {mark.name for mark in marks if mark.verdict == "unreadable"}
    return {**answers, **{name: results[name] for name in unread & results.keys()}}
