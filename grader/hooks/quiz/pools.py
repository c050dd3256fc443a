"""Pools of variants for a quiz in Moodle or Canvas, and what cannot go into one."""

import itertools
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.hooks.quiz.tolerances import is_fair

USUAL_DIGITS = 4  # for an exercise file that names none: a quiz has to say what it wants
MOST_DIGITS = 10
REDRAWS = 30  # when so many in a row are of no use, there are no more to be had


class Pool(NamedTuple):
    """Different variants of one problem."""

    number: int
    title: str
    points: float
    variants: list[Exercise]


class Quiz(NamedTuple):
    pools: list[Pool]
    remarks: list[str]  # for the instructor


class Unfit(Exception):
    """Why a problem cannot be asked in a quiz."""


def draw_quiz(
    assignment: Assignment,
    system: str,
    count: int,
    seed: str,
    obstacle: Callable[[Exercise], str] = lambda exercise: "",
) -> Quiz:
    """Up to `count` variants of each problem. Without a seed, nobody can draw them again.

    `obstacle` says why this system, unlike others, cannot ask a variant.
    """
    secret, locale = seed or secrets.token_hex(16), assignment.locale
    pools, remarks = [], []
    for index, problem in enumerate(assignment.hand):
        name = f"problem {index + 1} ({problem.kind})"
        try:
            variants, extra = _variants(assignment, index, count, secret)
            if own := next(filter(None, map(obstacle, variants)), ""):
                raise Unfit(own)
        except Unfit as reason:
            remarks.append(f"Left out {name}: {reason}.")
            continue
        if extra:
            remarks.append(
                f"In {name}, {variants[0].digits} decimals are asked for: with fewer, "
                f"{system} would give marks for a wrong value."
            )
        if problem.kind == "open":
            remarks.append(f"You mark {name} yourself, in {system}.")
        title = locale.text(variants[0].heading)
        pools.append(Pool(index + 1, title, problem.points, variants))
    for n, code in enumerate(assignment.code, len(assignment.hand) + 1):
        remarks.append(f"Left out problem {n} ({code.program.name}): a quiz cannot run code.")
    if not pools:
        raise KitError(
            f"{assignment.name}: nothing in it can be a {system} question. {' '.join(remarks)} "
            "Use issue and grade for these."
        )
    if len(pools) < len(assignment.points):
        kept, whole = sum(pool.points for pool in pools), assignment.total
        remarks.append(f"The quiz is worth {kept:g} of the assignment's {whole:g} points.")
    return Quiz(pools, remarks)


def file_at(out: Path, name: str) -> Path:
    return out / name if out.is_dir() else out


def _variants(
    assignment: Assignment, index: int, count: int, secret: str
) -> tuple[list[Exercise], int]:
    """Fair variants, and how many more decimals it took to make them so."""
    fixed = assignment.hand[index].fixed is not None
    for extra in range(MOST_DIGITS):
        found: dict[str, Exercise] = {}
        misses = unfair = 0
        for drawn in _draws(assignment, index, secret):
            exercise = _with_digits(drawn, extra)
            fresh = exercise.code not in found
            if fresh and is_fair(exercise):
                found[exercise.code], misses = exercise, 0
            else:
                misses, unfair = misses + 1, unfair + fresh
            if fixed or len(found) == count or misses == REDRAWS:
                break
        if found and (len(found) == count or unfair < REDRAWS or not drawn.rounds()):
            return list(found.values()), extra
        if not drawn.rounds() or (exercise.digits or 0) >= MOST_DIGITS:
            break
    raise Unfit("a known wrong value is too near the right one for a tolerance to part them")


def _draws(assignment: Assignment, index: int, secret: str) -> Iterator[Exercise]:
    for n in itertools.count():
        exercise = assignment.draw(index, secret, f"quiz {n}")
        if obstacle := exercise.quiz_obstacle():
            raise Unfit(obstacle)
        yield exercise


def _with_digits(exercise: Exercise, extra: int) -> Exercise:
    if (exercise.digits and not extra) or not exercise.rounds():
        return exercise
    return replace(exercise, digits=(exercise.digits or USUAL_DIGITS) + extra)
