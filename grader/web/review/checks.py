"""A decision is refused unless grading can use it, and it would have an effect."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.decisions.records import Decision
from backprop_kit.grader.course.grading.overrides import (
    DAYS_LATE,
    MOST_DAYS,
    MOST_WITH_BONUS,
    OVERRIDES,
    OWNERS,
    SET_ASIDE,
    TOTAL,
)
from backprop_kit.grader.course.grading.scoring import stands_for
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.web.review.answers import DeskProblem, problems_of
from backprop_kit.grader.web.review.desk import Desk

CANNOT_READ = "?"  # what a marker types in place of a number
LONGEST_TEXT = 5000
WORDS = {"doubt": ("accepted",), "flag": ("cleared", "upheld")}


def checked(desk: Desk, decision: Decision) -> Decision:
    """With its value in the form in which it is kept."""
    matter, value = decision.matter, decision.value
    if max(len(value or ""), len(decision.comment)) > LONGEST_TEXT:
        raise KitError(f"A text may have up to {LONGEST_TEXT} characters.")
    if matter.sort not in ("owner", "flag"):
        desk.check_student(matter.student)
    elif matter.student:
        raise KitError("An owner or a flag is not one student's matter.")
    if value is None:
        return decision
    if matter.sort == "answer":
        value = _answer(desk, matter.student, matter.name, value)
    elif matter.sort == "points" and value:
        value = _points(desk, matter.student, matter.name, value)
    elif matter.sort == "owner":
        _check_owner(desk, matter.name, value)
    elif matter.sort in WORDS and value not in WORDS[matter.sort]:
        raise KitError(f"A {matter.sort} can only be {' or '.join(WORDS[matter.sort])}.")
    return replace(decision, value=value)


def set_in_table(desk: Desk, student: str, problems: Sequence[DeskProblem]) -> set[str]:
    """What overrides.csv sets of a student's marks. It wins over the desk."""
    names = {each.problem for each in desk.results.table_overrides(student) if each.sets}
    return names | {
        answer.mark_name
        for problem in problems
        for answer in problem.answers
        for written in names
        if stands_for(written, problem.label, answer.mark_name.removeprefix(f"{problem.label}_"))
    }


def _answer(desk: Desk, student: str, name: str, text: str) -> str:
    variant = desk.variant(student)
    questions = {question.name: question for question in variant.questions} if variant else {}
    if name not in questions:
        raise KitError(f"{student} has no answer called {name[:60]}.")
    if questions[name].form == "number" and text not in ("", CANNOT_READ) and not read_number(text):
        raise KitError(f"That is not a number. Type {CANNOT_READ} if none can be read.")
    return ",".join(re.findall(r"[^\s,;]+", text)) if questions[name].choices else text


def _points(desk: Desk, student: str, name: str, text: str) -> str:
    problems = problems_of(desk, student)
    limits: dict[str, float] = {p.label: MOST_WITH_BONUS * p.most for p in problems}
    limits |= {TOTAL: sum(limits.values()), DAYS_LATE: MOST_DAYS}
    limits |= {a.mark_name: a.most for problem in problems for a in problem.answers}
    if name not in limits:
        raise KitError(f"{student} has no mark called {name[:60]}.")
    if name in set_in_table(desk, student, problems):
        raise KitError(f"{OVERRIDES} sets this, and wins. Change it there, or delete its row.")
    number = read_number(text)
    if not number or not 0 <= float(number.value) <= limits[name]:
        raise KitError(f"Give a number from 0 to {figure(limits[name])}.")
    return figure(float(number.value))


def _check_owner(desk: Desk, path: str, owner: str) -> None:
    if path in desk.results.table_owners:
        raise KitError(f"{OWNERS} lists this file, and wins. Change it there, or delete its row.")
    if any(stray.path == path and stray.reason == "withdrawn" for stray in desk.results.strays):
        raise KitError(f"It was withdrawn by `grade`. To bring it back, list it in {OWNERS}.")
    if owner != SET_ASIDE and desk.results.course.key.students:  # or else an id adds a student
        desk.check_student(owner)
