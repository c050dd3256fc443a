"""Answers that fit a classmate's variant, found without holding every sheet against every key."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import isclose
from typing import NamedTuple

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.similarity import CROWD, significant_digits
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of

FEWEST_FITTING = 4  # answers that are not right on one's own variant, and are on the other
FEWEST_UNEXPLAINED = 3  # wrong answers that follow from the other variant alone
FEWEST_OUTRIGHT = 2  # of those, that are right on it
FEWEST_DIGITS = 8  # in all of them, so that chance does not give them in a class of thousands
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


def _is_whole_copy(fitting: list[Mark], there: dict[str, Mark]) -> bool:
    """`there` has the same answers, as marked on the classmate's variant."""
    right = sum(mark.verdict == "correct" for mark in there.values())
    wrong = sum(mark.verdict == "wrong" for mark in fitting)
    return right >= max(MOST_OF_A_SHEET * len(there), FEWEST_PLAIN) and wrong >= FEWEST_UNEXPLAINED


def _is_beyond_chance(own: Report, there: dict[str, Mark]) -> bool:
    """A copy of a classmate's faulty work is not all right on their variant, but follows from it.

    Some must be right outright, since a step that was refused follow-through follows anywhere.
    """
    marks = [there[m.name] for m in own.marks if _is_unexplained(m) and m.name in there]
    following = {mark.written for mark in marks if _follows(mark)}
    return (
        len({mark.written for mark in marks if mark.verdict == "correct"}) >= FEWEST_OUTRIGHT
        and len(following) >= FEWEST_UNEXPLAINED
        and sum(map(significant_digits, following)) >= FEWEST_DIGITS
    )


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
        m for m in suspect.values() if m.name in there and there[m.name].verdict == "correct"
    ]
    if len(fitting) < FEWEST_FITTING:
        return None
    if not (_is_whole_copy(fitting, there) or _is_beyond_chance(own, there)):
        return None
    mine = list(parts_of(variant_of(student)).values())[n].solve()
    rows = [(mark.name, mark.written, mine[mark.name], key[mark.name]) for mark in fitting]
    return Borrowing(student, n, other, rows, len(written))
