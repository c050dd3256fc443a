"""Answers that fit a classmate's variant, found without holding every sheet against every key."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import isclose
from typing import NamedTuple

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.course.assignment import parts_of
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.similarity import CROWD, significant_digits
from backprop_kit.grader.exercises.exercise import Exercise

FEWEST_FITTING = 4  # answers that are not right on one's own variant, and are on the other
FEWEST_UNEXPLAINED = 3  # wrong answers that follow from the other variant alone
FEWEST_DIGITS = 8  # in those together, so that chance does not give them in a class of thousands
# Round numbers agree by chance, so it takes nearly a whole sheet of them.
FEWEST_PLAIN, MOST_OF_A_SHEET = 8, 0.85
FEWEST_VOTES, MOST_CANDIDATES = 2, 3


class Borrowing(NamedTuple):
    student: str
    problem: int  # from 0
    lender: str
    fitting: list[tuple[str, str, str, str]]  # a name, what was written, and the two keys
    written: int


def is_suspect(report: Report) -> bool:
    return len(_not_right(report)) >= FEWEST_FITTING


def borrowings(
    suspects: dict[tuple[str, int], list[int]],
    students: Sequence[str],
    outcome_of: Callable[[str], Outcome],
    variant_of: Callable[[str], Exercise | None],
) -> Iterator[Borrowing]:
    """`suspects` has the prints of the answers, by student and problem."""
    holders: dict[tuple[int, int], list[str]] = {
        (n, print_): [] for (_, n), prints in suspects.items() for print_ in prints
    }
    for student in students if suspects else ():
        for n, part in enumerate(outcome_of(student).parts):
            for print_ in part.key_prints:
                if (n, print_) in holders and len(holders[n, print_]) <= CROWD:
                    holders[n, print_].append(student)
    for (student, n), prints in suspects.items():
        telling = [holders[n, print_] for print_ in prints if len(holders[n, print_]) <= CROWD]
        votes = Counter(other for others in telling if student not in others for other in others)
        likely = [id for id, count in votes.most_common(MOST_CANDIDATES) if count >= FEWEST_VOTES]
        own = outcome_of(student).parts[n].report if likely else None
        if own is None:
            continue
        if sum(map(_is_unexplained, own.marks)) < FEWEST_UNEXPLAINED:
            # Only a whole sheet can tell, and marking it against a variant is slow.
            keys = {id: set(outcome_of(id).parts[n].key_prints) for id in likely}
            likely = [id for id in likely if 2 * len(keys[id].intersection(prints)) > len(prints)]
        for other in likely:
            try:
                found = _borrowing(student, other, n, own, variant_of)
            except (OSError, KitError):
                continue
            if found:
                yield found
                break


def _is_unexplained(mark: Mark) -> bool:
    return mark.verdict == "wrong" and not mark.mistakes and significant_digits(mark.written) > 1


def _not_right(report: Report) -> dict[str, Mark]:
    return {mark.name: mark for mark in report.marks if mark.verdict in ("wrong", "carried")}


def _is_near(written: str, right: str) -> bool:
    one, other = read_number(written), read_number(right)
    return bool(one and other and isclose(one.value, other.value, rel_tol=2e-3, abs_tol=5e-4))


def _follows(mark: Mark) -> bool:
    """Whether the variant's givens lead to this answer, by right working or a known mistake."""
    return mark.verdict in ("correct", "carried", "rounded") or bool(mark.mistakes)


def _borrowing(
    student: str, other: str, n: int, own: Report, variant_of: Callable[[str], Exercise | None]
) -> Borrowing | None:
    theirs = list(parts_of(variant_of(other)).values())[n]
    written = {mark.name: mark.written for mark in own.marks if mark.written}
    key, suspect = theirs.solve(), _not_right(own)
    if sum(_is_near(m.written, key.get(m.name, "")) for m in suspect.values()) < FEWEST_FITTING:
        return None  # as for most candidates, and much quicker than marking
    there = {mark.name: mark for mark in theirs.mark(written).marks if mark.written}
    fitting = [
        m for name, m in suspect.items() if name in there and there[name].verdict == "correct"
    ]
    # A copy of a classmate's faulty work is not right on their variant, but follows from it.
    only_there = {
        mark.written
        for name, mark in suspect.items()
        if _is_unexplained(mark) and name in there and _follows(there[name])
    }
    right = sum(mark.verdict == "correct" for mark in there.values())
    wrong = sum(mark.verdict == "wrong" for mark in fitting)
    whole = (
        right >= max(MOST_OF_A_SHEET * len(written), FEWEST_PLAIN) and wrong >= FEWEST_UNEXPLAINED
    )
    digits = sum(map(significant_digits, only_there))
    in_part = len(only_there) >= FEWEST_UNEXPLAINED and digits >= FEWEST_DIGITS
    if len(fitting) < FEWEST_FITTING or not (whole or in_part):
        return None
    mine = list(parts_of(variant_of(student)).values())[n].solve()
    rows = [(mark.name, mark.written, mine[mark.name], key[mark.name]) for mark in fitting]
    return Borrowing(student, n, other, rows, len(written))
