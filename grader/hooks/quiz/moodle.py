"""Moodle XML: for each problem, a category of Cloze questions from which a quiz draws one."""

import itertools
from base64 import b64encode
from decimal import Decimal
from math import isclose
from pathlib import Path
from typing import NamedTuple

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.saving import write_new
from backprop_kit.grader.hooks.quiz.html import HOW_TO_TYPE, QuizLocale, inert, legal, quiz_html
from backprop_kit.grader.hooks.quiz.pools import Pool, draw_quiz, file_at
from backprop_kit.grader.hooks.quiz.tolerances import Accepted, targets
from backprop_kit.grader.mistakes.mistake import explain
from backprop_kit.grader.render.environment import fill
from backprop_kit.grader.text.blocks import Paragraph, Question
from backprop_kit.grader.text.translation import Inline, say

VARIANTS = 30
_FOLDER = "@@PLUGINFILE@@"
_LONGEST_IN_A_MENU = 15
_MOST_TYPED = 8  # decimals
# Moodle takes one layer of entities off what stands in a gap, after it has split the gap up.
_IN_A_GAP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "#": "&#35;", "~": "&#126;"})
_RECHECK = say("This is not the right value. Check this step, and the steps that it rests on.")


class Text(NamedTuple):
    html: str
    files: dict[str, str]  # in base64


class Cloze(NamedTuple):
    name: str
    question: Text
    solution: Text


def export_moodle(
    assignment: Assignment, out: Path, count: int = VARIANTS, seed: str = ""
) -> list[str]:
    """Write the file, and give the lines to print."""
    pools, remarks = draw_quiz(assignment, "Moodle", count, seed)
    path = file_at(out, f"{assignment.name}-moodle.xml")
    categories = [
        (_category(assignment, pool), [_cloze(exercise, pool.title) for exercise in pool.variants])
        for pool in pools
    ]
    write_new({path: fill("lms/moodle.xml", categories=categories)})
    return [
        f"Wrote {path}. It holds the answers, so keep it from students.",
        "Import it into the question bank as Moodle XML. Then add to a quiz one random question "
        "from each category:",
        *(
            f"  {pool.number}. {pool.title}: {len(pool.variants)} to draw from; "
            f"set its maximum mark to {pool.points:g}"
            for pool in pools
        ),
        *remarks,
    ]


def _category(assignment: Assignment, pool: Pool) -> str:
    names = [assignment.title, f"{pool.number}. {pool.title}"]
    # A slash in a name is doubled, which would be ambiguous at either end.
    return "/".join(["$course$/top", *(legal(n).strip("/").replace("/", "//") for n in names)])


def _cloze(exercise: Exercise, title: str) -> Cloze:
    gaps, sheet = _gaps(exercise), exercise.sheet()
    if any(question.form == "number" for question in exercise.questions):
        sheet = [Paragraph(HOW_TO_TYPE), *sheet]
    question = quiz_html(sheet, exercise.locale, _FOLDER, lambda q: gaps[q.name])
    solution = quiz_html(exercise.solution(), exercise.locale, _FOLDER)
    return Cloze(legal(f"{title} {exercise.code}"), _text(*question), _text(*solution))


def _text(html: str, files: dict[str, str]) -> Text:
    return Text(html, {name: b64encode(svg.encode()).decode() for name, svg in files.items()})


def _gaps(exercise: Exercise) -> dict[str, str]:
    answers = exercise.solve()
    numbers = {n: _numbers(exercise, n, target) for n, target in targets(exercise).items()}
    # A box is as wide as its longest number. One longer than all makes the boxes tell nothing.
    longest = max((len(value) for gap in numbers.values() for value, _ in gap), default=0)
    padding, recheck = "-" + "9" * max(longest, 4), _words(_RECHECK, exercise)
    gaps = {q.name: _choice(exercise, q, answers[q.name]) for q in exercise.questions if q.choices}
    for name, gap in numbers.items():
        known = "~%0%".join(value + rest for value, rest in gap)
        gaps[name] = f"NUMERICAL:={known}~%0%{padding}:0#{recheck}~%0%*#{recheck}"
    weights = _weights(exercise)
    return {name: f"{{{weights[name]}:{gap}}}" for name, gap in gaps.items()}


def _weights(exercise: Exercise) -> dict[str, int]:
    """A gap's weight is a whole number. These are the smallest in proportion to the points."""
    worths = exercise.worths([question.name for question in exercise.questions])
    ratios = {name: worth / min(worths.values()) for name, worth in worths.items()}
    scale = next(
        scale
        for scale in itertools.count(1)
        if all(isclose(round(r * scale), r * scale, rel_tol=0.005) for r in ratios.values())
    )
    return {name: round(ratio * scale) for name, ratio in ratios.items()}


def _numbers(exercise: Exercise, name: str, target: Accepted) -> list[tuple[str, str]]:
    """The right value and then the known wrong ones, each with its tolerance and feedback."""
    right, tolerance = target
    wrong_answers = [(Decimal(wrong.text), wrong.mistake) for wrong in exercise.wrong_answers(name)]
    found = [(f"{right:f}", f":{tolerance:f}")]
    for value in dict.fromkeys(value for value, _ in wrong_answers):
        # The first match wins, so its feedback has to cover every mistake within its reach.
        near = dict.fromkeys(
            mistake for other, mistake in wrong_answers if abs(other - value) <= tolerance
        )
        hint = _words(explain(tuple(near)), exercise)
        if not tolerance and value != round(value, _MOST_TYPED):  # a third, say, which gets rounded
            found.append((f"{value:.3f}", f":0.001#{hint}"))
        else:
            found.append((f"{value:f}", f":{tolerance:f}#{hint}"))
    return found


def _choice(exercise: Exercise, question: Question, right: str) -> str:
    hints = {wrong.text: wrong.mistake.hint for wrong in exercise.wrong_answers(question.name)}
    options = [
        ("=" if key == right else "%0%")
        + (_words(text, exercise) or key)
        + (f"#{_words(hints[key], exercise)}" if key in hints else "")
        for key, text in question.choices
    ]
    longest = max(len(exercise.locale.text(text)) for _, text in question.choices)
    form = "MULTICHOICE" if longest <= _LONGEST_IN_A_MENU else "MULTICHOICE_V"
    return f"{form}:{'~'.join(options)}"


def _words(inline: Inline, exercise: Exercise) -> str:
    """Plain text, since MathJax does not reach into menus and pop-ups."""
    return inert(QuizLocale.of(exercise.locale).text(inline)).translate(_IN_A_GAP)
