"""Stopping before a class is graded against a key that its sheets did not come from."""

from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.collecting.work import VARIANT
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.similarity import answer_prints, is_precise
from backprop_kit.grader.course.grading.submission import SubmissionMarker
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.archives import Upload, fetch, unzipped
from backprop_kit.grader.trace.answers import read_answers

FEWEST_MISFITS, ENOUGH_FITS, MOST_TRIED = 3, 3, 40
FEWEST_RIGHT = 2  # precise answers; one could be right by chance
FEWEST_ANSWERS = 4  # fewer tell nothing


class Trial(NamedTuple):
    """One student's answers, held against their own variant."""

    fits: bool | None  # True unless there is a sign against it; None with no answers, as in a photo
    codes: set[str]  # of the variants that their files were saved from
    prints: set[int]


def check_fit(course: Course, submissions: Iterable[Submission]) -> None:
    """Try a few of these, and refuse them all if nearly all were worked from other numbers."""
    if not course.key.assignment.hand:
        return
    fits, misfits = 0, list[Trial]()
    assignment = replace(course.key.assignment, code=[])
    with closing(SubmissionMarker(assignment, course.key.secret)) as marker:
        for submission in islice(submissions, MOST_TRIED):
            if variant := course.sound_variant(submission.student.id):
                trial = _tried(marker, variant, unzipped(fetch(submission.entries)))
                if trial.fits:
                    fits += 1
                elif trial.fits is not None:
                    misfits.append(trial)
            if fits == ENOUGH_FITS and len(misfits) <= 3 * fits:
                return
    if len(misfits) >= FEWEST_MISFITS:
        strangers = _fitting_nobody(misfits, course)
        if strangers >= FEWEST_MISFITS and strangers > 3 * (fits + len(misfits) - strangers):
            raise KitError(
                f"The answers of {strangers} of the {fits + len(misfits)} students tried fit none "
                "of the key's variants, so their sheets came from another issue. Nothing was "
                "changed. Give the folder whose handouts they got; or, if this is it, add --force."
            )


def _tried(marker: SubmissionMarker, variant: Exercise, uploads: list[Upload]) -> Trial:
    heads = (upload.data[:20_000] for upload in uploads if upload.path.lower().endswith(".txt"))
    texts = [head.decode("utf-8-sig", "replace") for head in heads]
    codes = {found[1].upper() for found in map(VARIANT.search, texts) if found}
    parts = marker.mark(variant, uploads).parts
    drawn = [p for p, hand in zip(parts, marker.assignment.hand, strict=True) if not hand.fixed]
    marks = [m for part in drawn or parts if part.report for m in part.report.marks if m.written]
    precise = [mark for mark in marks if is_precise(mark.written)]
    prints = set(answer_prints({mark.name: mark.written for mark in marks}))
    right = sum(mark.verdict == "correct" for mark in precise)
    unexplained = sum(mark.verdict == "wrong" and not mark.mistakes for mark in precise)
    if variant.code in codes or right >= FEWEST_RIGHT or (marks and all(m.full for m in marks)):
        return Trial(True, codes, prints)
    # Work on other numbers goes wrong wherever a given comes in, and follows through between.
    carried = any(mark.verdict == "carried" for mark in marks)
    worked = carried and len(precise) >= FEWEST_ANSWERS and 4 * unexplained >= len(precise)
    numbers = sum(bool(read_number(value)) for text in texts for _, value in read_answers(text))
    other_names = numbers >= FEWEST_ANSWERS and not any(part.report for part in parts)
    if codes or worked or other_names:
        return Trial(False, codes, prints)
    return Trial(True if marks else None, codes, prints)


def _fitting_nobody(misfits: list[Trial], course: Course) -> int:
    """Answers to a classmate's variant are a matter for review, and no sign of a wrong key."""
    for student in course.key.students:
        if variant := course.sound_variant(student.id):
            right = {p for part in parts_of(variant).values() for p in answer_prints(part.solve())}
            misfits = [
                trial
                for trial in misfits
                if variant.code not in trial.codes
                and 4 * len(trial.prints & right) <= len(trial.prints)
            ]
    return len(misfits)
