"""Answers that fit a classmate's variant, found without holding every sheet against every key."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.course.assignment import parts_of
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.similarity import CROWD, is_precise
from backprop_kit.grader.exercises.exercise import Exercise

FEWEST_FITTING = 4  # answers that are not right on one's own variant, and are on the other
FEWEST_UNEXPLAINED = 3  # of those, precise ones that follow from nothing on the student's sheet
FEWEST_PLAIN = 8  # small whole numbers agree by chance, so it takes a whole sheet of them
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
        for other in likely:
            try:
                found = own and _borrowing(student, other, n, own, variant_of)
            except (OSError, KitError):
                continue
            if found:
                yield found
                break


def _not_right(report: Report) -> dict[str, Mark]:
    return {mark.name: mark for mark in report.marks if mark.verdict in ("wrong", "carried")}


def _borrowing(
    student: str, other: str, n: int, own: Report, variant_of: Callable[[str], Exercise | None]
) -> Borrowing | None:
    theirs = list(parts_of(variant_of(other)).values())[n]
    written = {mark.name: mark.written for mark in own.marks if mark.written}
    right = [mark.name for mark in theirs.mark(written).marks if mark.verdict == "correct"]
    suspect = _not_right(own)
    fitting = [suspect[name] for name in right if name in suspect]
    slips = [mark for mark in fitting if mark.verdict == "wrong"]
    unexplained = {m.written for m in slips if not m.mistakes and is_precise(m.written)}
    in_part = len(unexplained) >= FEWEST_UNEXPLAINED
    whole = len(right) == len(written) >= FEWEST_PLAIN and len(slips) >= FEWEST_UNEXPLAINED
    if len(fitting) < FEWEST_FITTING or not (in_part or whole):
        return None
    mine, key = list(parts_of(variant_of(student)).values())[n].solve(), theirs.solve()
    rows = [(mark.name, mark.written, mine[mark.name], key[mark.name]) for mark in fitting]
    return Borrowing(student, n, other, rows, len(written))
