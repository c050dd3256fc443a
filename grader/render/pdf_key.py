"""The marker's key: each answer, how far rounding may move it, and the commonest wrong values."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.core.numbers import spell
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.render.pdf import PaperSize, booklet, typst_source
from backprop_kit.grader.text.blocks import TOGETHER, Question
from backprop_kit.grader.text.translation import Inline, Locale, Prose, listed, say
from backprop_kit.grader.text.typesetting import PLAIN

MOST_WRONG = 3  # values beside one answer
_FEW_OPTIONS = 4  # more that share a mistake are given as a range

Meanings = dict[tuple[str, str], Inline]  # what to tell a student, by id and any own problem
Wrong = Sequence[tuple[Inline, Inline]]  # values, each with what it means


class KeyRow(NamedTuple):
    form: str
    name: str  # with its points
    label: Inline
    answer: Inline
    allowance: str
    wrong: Wrong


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
    problems = [_section(n, *part, meanings) for n, part in enumerate(parts.items(), 1)]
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


def _section(n: int, prefix: str, exercise: Exercise, meanings: Meanings) -> KeySection:
    answers, worths, locale = exercise.solve(), exercise.worths(), exercise.locale
    rows = []
    for question in exercise.questions:
        worth = locale.text(round(worths.get(question.name, 0), 2))
        name = f"{prefix}{question.name}\N{NO-BREAK SPACE}[{worth}]"
        label = question.label if isinstance(question.label, Formula) else ""
        cells = _cells(exercise, question, answers[question.name], meanings)
        rows.append(KeyRow(question.form, name, label, *cells))
    title = say("Problem {n}. {title}", n=n, title=exercise.heading) if prefix else ""
    remark = say("Each answer's points stand in brackets.")
    if any(question.topic == TOGETHER for question in exercise.questions):
        advice = say("These weights are one example. Type a design in to have it tested.")
        return KeySection(title, (remark, " ", advice), rows)
    return KeySection(title, remark, rows)


def _cells(
    exercise: Exercise, question: Question, right: str, meanings: Meanings
) -> tuple[Inline, str, Wrong]:
    """A row's answer, allowance and wrong values. Their mistakes are added to `meanings`."""
    locale = exercise.locale
    if question.form == "open":
        return Prose(right, exercise.images), "", []
    wrong_answers = exercise.wrong_answers(question.name) if question.topic != TOGETHER else []
    if question.choices:
        by_hint: dict[str, tuple[list[Inline], Inline]] = {}
        for mistake, key in wrong_answers:
            same, _ = by_hint.setdefault(locale.text(mistake.hint), ([], mistake.hint))
            same.append(_option(question, key))
        options = [_option(question, key) for key in exercise.right_options(question.name)]
        answer = listed(options) if question.form == "several" else listed(options, " / ")
        return answer, "", [(_options(same), hint) for same, hint in by_hint.values()]
    by_value: dict[str, dict[str, None]] = {}
    for mistake, text in wrong_answers:
        if text in by_value or len(by_value) < MOST_WRONG:
            by_value.setdefault(text, {})[mistake.id] = None
            if MISTAKES.get(mistake.id, mistake) is mistake:
                meanings[mistake.id, ""] = mistake.hint
            else:
                heading = locale.text(exercise.heading)
                meanings[mistake.id, heading] = (heading, ": ", mistake.hint)
    # An exact step's wrong value may be a fraction with no end.
    decimals = len(right.partition(".")[2])
    cut = partial(re.sub, rf"(\.\d{{{max(decimals, 5)}}})\d+", r"\1…")
    wrong = [(_printed(cut(text), locale), "/".join(ids)) for text, ids in by_value.items()]
    # To the nearest unit: the answer is rounded too, and so is what the student writes.
    allowance = exercise.allowance(question.name)
    margin = "±" + _printed(spell(allowance, decimals), locale) if allowance else ""
    return _printed(right, locale), margin, wrong


def _option(question: Question, key: str) -> Inline:
    """An option as the paper shows it."""
    return key if key.isdigit() else dict(question.choices)[key]


def _options(same: list[Inline]) -> Inline:
    return listed(same, " / ") if len(same) <= _FEW_OPTIONS else (same[0], " … ", same[-1])


def _printed(typed: str, locale: Locale) -> str:
    return typed.replace("-", "−").replace(".", locale.typesetter(PLAIN).point)
