"""A results folder belongs to one issue, or its work and overrides would count for another."""

import secrets
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import derived
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.similarity import answer_prints
from backprop_kit.grader.course.grading.store import Store
from backprop_kit.grader.exercises.paper import parts_of

ASSIGNMENT, ISSUE, VARIANT, SECRET = "assignment", "issue", "variant", "secret"
NOT_ISSUED = "none"
SAMPLES = 5


def predates_keeping(kept: Store) -> bool:
    """Whether the results were written by a release that kept no files."""
    return bool(kept.fact(ASSIGNMENT)) and not kept.fact(ISSUE)


def check(course: Course, kept: Store, out: Path) -> None:
    facts = _facts(course)
    differing = [name for name, value in facts.items() if kept.fact(name) not in ("", value)]
    if ASSIGNMENT in differing:
        raise KitError(f"{out} holds the results of {kept.fact(ASSIGNMENT)}; choose another --out.")
    if differing or (predates_keeping(kept) and not _has_same_answers(course, kept)):
        raise KitError(
            f"{out} holds the results of another issue of {facts[ASSIGNMENT]}, whose work and "
            "overrides do not belong to this one. Choose another --out, or give that issue's key."
        )


def claim(course: Course, kept: Store) -> Course:
    """The course with a secret. One that was not issued gets the folder's own."""
    for name, value in _facts(course).items():
        kept.note(name, value)
    if course.folder:
        return course
    secret = course.key.secret or kept.fact(SECRET) or secrets.token_hex(16)
    kept.note(SECRET, secret)
    return Course(replace(course.key, secret=secret))


def _facts(course: Course) -> dict[str, str]:
    """What no re-issue changes. Two issues may have been given the same secret."""
    key = course.key
    facts = {ASSIGNMENT: key.assignment.name}
    if key.students and (variant := course.sound_variant(key.students[0].id)):
        facts[VARIANT] = variant.code
    return facts | {ISSUE: derived(key.secret, ISSUE) if course.folder else NOT_ISSUED}


def _has_same_answers(course: Course, kept: Store) -> bool:
    """Older results do not name their issue, but hold prints of each student's right answers."""
    stored = ((id, [set(part.key_prints) for part in kept[id].parts]) for id in kept.digests())
    samples = list(islice(((id, prints) for id, prints in stored if any(prints)), SAMPLES))
    for id, prints in samples:
        problems = parts_of(course.sound_variant(id)).values()
        pairs = zip(prints, problems, strict=False)
        if problems and all(old <= set(answer_prints(new.solve())) for old, new in pairs):
            return True
    return not samples
