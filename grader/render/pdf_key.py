"""The marker's key: each answer, how far rounding may move it, and the commonest wrong values."""

import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.core.numbers import spell
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.render.pdf import PaperSize, booklet, typst_source
from backprop_kit.grader.text.blocks import Question
from backprop_kit.grader.text.translation import Inline, Locale, Prose, listed, say
from backprop_kit.grader.text.typesetting import PLAIN

MOST_WRONG = 3  # values beside one answer
_FEW_OPTIONS = 4  # more that share a mistake are given as a range

Meanings = dict[tuple[str, str], Inline]  # what to tell a student, by id and, if it words it, kind


class KeyRow(NamedTuple):
    name: str
    label: Inline
    answer: Inline
    allowance: str
    wrong: list[tuple[Inline, Inline]]  # each value, with what it means
    form: str
    worth: str = ""


class KeySection(NamedTuple):
    title: Inline
    remark: Inline
    rows: list[KeyRow]


def key_source(
    variant: Exercise,
    parts: Mapping[str, Exercise],
    student: str,
    name: str,
    size: PaperSize = "a4",
) -> tuple[str, Meanings]:
    """One student's key, and the mistakes that it names. `parts` are by their names' prefix."""
    meanings: Meanings = {}
    problems = [_part(n, *part, meanings) for n, part in enumerate(parts.items(), 1)]
    kicker = say("Marker's key")
    source = booklet("key.typ", variant, size, kicker, (name, student), problems=problems)
    return source, meanings


def meanings_source(title: str, meanings: Meanings, locale: Locale, size: PaperSize) -> str:
    """The key's first page, which serves every variant."""
    kicker = say("Marker's key")
    return typst_source(
        "meanings.typ",
        locale,
        size,
        title=title,
        kicker=kicker,
        byline="",
        foot=kicker,
        sitter=None,
        meanings=sorted(meanings.items()),
    )


def _part(n: int, prefix: str, exercise: Exercise, meanings: Meanings) -> KeySection:
    answers, questions = exercise.solve(), exercise.questions
    title = say("Problem {n}. {title}", n=n, title=exercise.heading) if prefix else ""
    rows = [_row(exercise, q, prefix, answers[q.name], meanings) for q in questions]
    worths = exercise.worths()
    rows = [
        row._replace(worth=exercise.locale.text(round(worths.get(question.name, 0), 2)))
        for row, question in zip(rows, questions, strict=True)
    ]
    remark = say("Each answer's points stand in brackets.")
    if any(question.topic == "design" for question in questions):
        advice = say("These weights are one example. Type a design in to have it tested.")
        return KeySection(title, (remark, " ", advice), rows)
    return KeySection(title, remark, rows)


def _row(
    exercise: Exercise, question: Question, prefix: str, right: str, legend: Meanings
) -> KeyRow:
    name, locale = prefix + question.name, exercise.locale
    label = question.label if isinstance(question.label, Formula) else ""
    wrong_answers = exercise.wrong_answers(question.name) if question.topic != "design" else []
    if question.form == "open":
        return KeyRow(name, label, Prose(right, exercise.images), "", [], question.form)
    if question.choices:
        keys: dict[str, list[Inline]] = {}
        hints = {locale.text(wrong.mistake.hint): wrong.mistake.hint for wrong in wrong_answers}
        for wrong in wrong_answers:
            keys.setdefault(locale.text(wrong.mistake.hint), []).append(
                _option(question, wrong.text)
            )
        listing = [(_options(same), hints[hint]) for hint, same in keys.items()]
        chosen = right.split(",") if question.form == "several" else [right]
        answer = listed([_option(question, key) for key in chosen])
        return KeyRow(name, label, answer, "", listing, question.form)
    values: dict[str, dict[str, None]] = {}
    for wrong in wrong_answers:
        if wrong.text in values or len(values) < MOST_WRONG:
            values.setdefault(wrong.text, {})[wrong.mistake.id] = None
            id, hint = wrong.mistake.id, wrong.mistake.hint
            usual = MISTAKES.get(id, wrong.mistake) is wrong.mistake
            legend[id, "" if usual else exercise.kind] = (
                hint if usual else (exercise.name, ": ", hint)
            )
    # An exact step's wrong value may be a fraction with no end.
    most = max(len(right.partition(".")[2]), 5)
    cut = partial(re.sub, rf"(\.\d{{{most}}})\d+", r"\1…")
    listing = [(_printed(cut(text), locale), "/".join(ids)) for text, ids in values.items()]
    allowance = _allowance(exercise.allowance(question.name), right, locale)
    return KeyRow(name, label, _printed(right, locale), allowance, listing, question.form)


def _option(question: Question, key: str) -> Inline:
    """An option as the paper shows it."""
    return key if key.isdigit() else dict(question.choices)[key]


def _options(same: list[Inline]) -> Inline:
    return listed(same, " / ") if len(same) <= _FEW_OPTIONS else (same[0], " … ", same[-1])


def _printed(typed: str, locale: Locale) -> str:
    return typed.replace("-", "−").replace(".", locale.typesetter(PLAIN).point)


def _allowance(allowance: float, right: str, locale: Locale) -> str:
    """To the nearest unit: the answer is rounded too, and so is what the student writes."""
    decimals = len(right.partition(".")[2])
    return "±" + _printed(spell(allowance, decimals), locale) if allowance else ""
