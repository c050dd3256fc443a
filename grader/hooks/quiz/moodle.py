"""Moodle XML: for each problem, a category of questions from which a quiz draws one."""

import itertools
from base64 import b64encode
from collections.abc import Mapping
from decimal import Decimal
from math import ceil, isclose
from pathlib import Path
from typing import NamedTuple

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.open import Open
from backprop_kit.grader.files.saving import write_new
from backprop_kit.grader.hooks.quiz.html import (
    HOW_TO_TYPE,
    PopUp,
    QuizLocale,
    QuizText,
    inert,
)
from backprop_kit.grader.hooks.quiz.pools import draw_quiz, file_at
from backprop_kit.grader.hooks.quiz.tolerances import Accepted, targets
from backprop_kit.grader.mistakes.mistake import explain
from backprop_kit.grader.render.environment import fill, legal
from backprop_kit.grader.text.blocks import Block, Markdown, Paragraph, Question
from backprop_kit.grader.text.translation import Inline, Prose, say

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


class MoodleQuestion(NamedTuple):
    name: str
    question: Text
    solution: Text
    lines: int = 0  # of an essay, which a person marks; a Cloze question has none


def export_moodle(
    assignment: Assignment, out: Path, count: int = VARIANTS, seed: str = ""
) -> list[str]:
    """Write the file, and give the lines to print."""
    pools, remarks = draw_quiz(assignment, "Moodle", count, seed)
    path = file_at(out, f"{assignment.name}-moodle.xml")
    categories = [
        (
            _category(assignment.title, f"{pool.number}. {pool.title}"),
            [_question(variant, pool.title) for variant in pool.variants],
        )
        for pool in pools
    ]
    instructions = _instructions(assignment)
    if instructions:
        remarks.insert(
            0, f"The instructions are a description, in the category {assignment.title}."
        )
    xml = fill(
        "lms/moodle.xml",
        categories=categories,
        instructions=instructions,
        home=_category(assignment.title),
    )
    write_new({path: xml})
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


def _instructions(assignment: Assignment) -> Text | None:
    text = QuizText(assignment.locale, _FOLDER)
    html = text.blocks([Markdown(assignment.instructions, assignment.images)])
    return _with_files(html, text) if assignment.instructions else None


def _category(*names: str) -> str:
    # A slash in a name is doubled, which would be ambiguous at either end.
    return "/".join(["$course$/top", *(legal(n).strip("/").replace("/", "//") for n in names)])


def _question(exercise: Exercise, title: str) -> MoodleQuestion:
    name, solution = legal(f"{title} {exercise.code}"), _text(exercise, exercise.solution())
    if isinstance(exercise, Open):
        asked = _text(exercise, [Markdown(exercise.text, exercise.images)])
        return MoodleQuestion(name, asked, solution, exercise.lines)
    sheet = exercise.sheet()
    if any(question.form == "number" for question in exercise.questions):
        sheet = [Paragraph(HOW_TO_TYPE), *sheet]
    return MoodleQuestion(name, _text(exercise, sheet, _gaps(exercise)), solution)


def _text(exercise: Exercise, blocks: list[Block], gaps: Mapping[str, str] = {}) -> Text:
    text = QuizText(exercise.locale, _FOLDER)

    def slot(question: Question) -> str:
        """A gap can hold no picture, so options that have one are listed above it."""
        if not _has_pictures([option for _, option in question.choices], exercise):
            return gaps[question.name]
        listed = "".join(f"<li>{text.line(option)}</li>" for _, option in question.choices)
        return f"<ol>{listed}</ol>{gaps[question.name]}"

    return _with_files(text.blocks(blocks, slot), text)


def _with_files(html: str, text: QuizText) -> Text:
    return Text(html, {name: b64encode(data).decode() for name, data in text.files.items()})


def _gaps(exercise: Exercise) -> dict[str, str]:
    numbers = {n: _numbers(exercise, n, target) for n, target in targets(exercise).items()}
    # A box is as wide as its longest number. One longer than all makes the boxes tell nothing.
    longest = max((len(value) for gap in numbers.values() for value, _ in gap), default=0)
    padding, recheck = "-" + "9" * max(longest, 4), _words(_RECHECK, exercise)
    gaps = {q.name: _choice(exercise, q) for q in exercise.questions if q.choices}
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


def _choice(exercise: Exercise, question: Question) -> str:
    hints = {wrong.text: wrong.mistake.hint for wrong in exercise.wrong_answers(question.name)}
    shown, right = dict(question.choices), exercise.right_options(question.name)
    if _has_pictures(list(shown.values()), exercise):
        shown = {key: key for key in shown}
    is_short = all(len(exercise.locale.text(text)) <= _LONGEST_IN_A_MENU for text in shown.values())
    is_plain = all(
        _rich(t, exercise) == _words(t, exercise) for t in [*shown.values(), *hints.values()]
    )
    form, wrong = "MULTICHOICE" if is_short and is_plain else "MULTICHOICE_V", "%0%"
    if question.form == "several":  # Moodle shares 100% out among the right ones
        form, wrong = "MULTIRESPONSE", f"%-{ceil(100 / (len(shown) - len(right)))}%"
    options = [
        ("=" if key in right else wrong)
        + (_rich(text, exercise) or key)
        + (f"#{_rich(hints[key], exercise)}" if key in hints else "")
        for key, text in shown.items()
    ]
    return f"{form}:{'~'.join(options)}"


def _has_pictures(inlines: list[Inline], exercise: Exercise) -> bool:
    text = QuizText(exercise.locale, _FOLDER)
    text.line(tuple(inlines))
    return bool(text.files)


def _rich(inline: Inline, exercise: Exercise) -> str:
    """An instructor's own words keep their maths, where options stand one under another."""
    if not isinstance(inline, Prose):
        return _words(inline, exercise)
    return QuizText(exercise.locale, _FOLDER).line(Prose(inline.source)).translate(_IN_A_GAP)


def _words(inline: Inline, exercise: Exercise) -> str:
    """Plain text, since MathJax does not reach into menus and pop-ups."""
    return inert(QuizLocale.of(exercise.locale).text(inline, PopUp())).translate(_IN_A_GAP)
